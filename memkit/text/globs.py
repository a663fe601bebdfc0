"""File patterns as people write them."""

import re
from itertools import islice

import bracex

from memkit.text.limits import MAX_EXPANSIONS


def expand_braces(pattern: str) -> list[str]:
    """List the forms of a pattern, as `*.ts` and `*.tsx` for `*.{ts,tsx}`. It stops at the first past the limit."""
    if "{" not in pattern:
        return [pattern]
    return list(islice(bracex.iexpand(pattern, keep_escapes=True, limit=0), MAX_EXPANSIONS + 1))


def split_patterns(text: str) -> list[str]:
    """Split patterns at their commas, but for the commas inside braces."""
    return [part.strip() for part in re.findall(r"(?:\{[^{}]*\}|[^,])+", text) if part.strip()]
