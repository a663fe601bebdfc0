"""File patterns as people write them."""

import re

from memkit.text.limits import MAX_EXPANSIONS

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def expand_braces(pattern: str) -> list[str]:
    """`*.{ts,tsx}` as `*.ts` and `*.tsx`. It stops at the first form past the limit."""
    done, pending = list[str](), [pattern]
    while pending and len(done) <= MAX_EXPANSIONS:
        pattern = pending.pop()
        if found := _BRACES.search(pattern):
            before, after = pattern[: found.start()], pattern[found.end() :]
            pending += [before + choice + after for choice in reversed(found[1].split(","))]
        else:
            done.append(pattern)
    return done


def split_patterns(text: str) -> list[str]:
    """Patterns that are separated by commas, but for the commas inside braces."""
    return [part.strip() for part in re.findall(r"(?:\{[^{}]*\}|[^,])+", text) if part.strip()]
