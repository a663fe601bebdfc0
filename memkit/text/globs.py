"""File patterns as people write them."""

import re
from bisect import bisect_left
from fnmatch import fnmatchcase
from itertools import islice

import bracex

from memkit.text.limits import MAX_EXPANSIONS

_WILDCARD = re.compile(r"\[.*\]|[*?]")


def expand_braces(pattern: str) -> list[str]:
    """List the forms of a pattern, as `*.ts` and `*.tsx` for `*.{ts,tsx}`. It stops at the first past the limit."""
    if "{" not in pattern:
        return [pattern]
    return list(islice(bracex.iexpand(pattern, keep_escapes=True, limit=0), MAX_EXPANSIONS + 1))


def split_patterns(text: str) -> list[str]:
    """Split patterns at their commas, but for the commas inside braces."""
    parts = [""]
    depth = 0
    for piece in re.split("([{},])", text):
        depth = max(0, depth + (piece == "{") - (piece == "}"))
        if piece == "," and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts if part.strip()]


def glob_matches(pattern: str, path: str) -> bool:
    """Tell whether a pattern matches a whole path. `*` stays within a folder, and `**` crosses any number."""
    names = path.split("/")
    for form in expand_braces(pattern):
        reached = {0}
        for part in form.split("/"):
            if part != "**":
                reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
            elif reached:
                reached = set(range(min(reached), len(names) + 1))
        if len(names) in reached:
            return True
    return False


def matching(pattern: str, paths: list[str]) -> list[str]:
    """List the paths that a pattern matches. They must be sorted, so that only those below its folder are tried."""
    found: set[str] = set()
    for form in expand_braces(pattern):
        literals = _WILDCARD.split(form)
        folder = literals[0].rstrip("/")
        ending = literals[-1].lstrip("/")
        below = paths[bisect_left(paths, folder) : bisect_left(paths, f"{folder}\U0010ffff")]
        found.update(path for path in below if path.endswith(ending) and glob_matches(form, path))
    return sorted(found)
