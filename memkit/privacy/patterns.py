"""The `private` patterns of memkit.toml. They match generously, since a miss would publish a file."""

import unicodedata
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from memkit.errors import UsageError
from memkit.text.globs import expand_braces
from memkit.text.limits import MAX_EXPANSIONS


class PrivateGlob(NamedTuple):
    pattern: str
    above: str = ""
    """The folders between the settings file and the store, which the pattern may name too."""


def matching(globs: Iterable[PrivateGlob], path: str) -> str | None:
    """Return the first pattern that names this path of a store, or any folder above it, in any letter case."""
    for pattern, above in globs:
        parts = _parts(f"{above}/{path}")
        runs = ["/".join(parts[start:end]) for end in range(1, len(parts) + 1) for start in range(end)]
        if any(run == form or fnmatchcase(run, form) for form in _forms(pattern) for run in runs):
            return pattern or "*"
    return None


def _parts(path: str) -> list[str]:
    folded = unicodedata.normalize("NFC", path).casefold().replace("\\", "/")
    return [part for part in folded.split("/") if part not in ("", ".", "..")]


@lru_cache(maxsize=1024)
def _forms(pattern: str) -> set[str]:
    expanded = expand_braces(pattern.strip())
    if len(expanded) > MAX_EXPANSIONS:
        raise UsageError(
            f"The private pattern `{pattern}` stands for more than the limit of {MAX_EXPANSIONS:,} patterns. "
            "Use `*` in place of some of its braces."
        )
    plain = ["/".join(_parts(form)) or "*" for form in expanded]
    return {*plain, *(form.replace("**/", "") for form in plain)}
