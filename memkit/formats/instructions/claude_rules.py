"""How Claude Code reads a rule's `paths`, and the patterns in `claudeMdExcludes`."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pathspec import GitIgnoreSpec

from memkit.markdown import strict_yaml
from memkit.markdown.claude_stripping import split_frontmatter
from memkit.markdown.frontmatter_edit import quote
from memkit.text.fields import as_list
from memkit.text.globs import expand_braces, glob_matches, split_patterns
from memkit.text.limits import UnreadableError

_FIELD = re.compile(r"^([A-Za-z_-]+):[ \t]+(\S.*)$", re.MULTILINE)
_SPECIAL = re.compile(r"[{}\[\]*&#!|>%@`]|: ")


class Scope(NamedTuple):
    patterns: Sequence[str] = ()
    slip: str | None = None
    """Why there are none, if the author meant there to be."""


def _quoted(field: re.Match[str]) -> str:
    key = field[1]
    value = field[2].rstrip()
    is_quoted = value[0] == value[-1] and value[0] in "\"'"
    if is_quoted or not _SPECIAL.search(value):
        return field[0]
    return f"{key}: {quote(value)}"


def _fields(head: str) -> Any:
    """Read frontmatter as YAML, or failing that with its awkward values in quotes and its tabs as spaces."""
    try:
        return strict_yaml.typed(head) or strict_yaml.typed(_FIELD.sub(_quoted, head).expandtabs(2))
    except UnreadableError:
        return None


@lru_cache(maxsize=1024)
def claude_fields(text: str) -> dict[str, Any]:
    """Return the fields that Claude Code finds in a file. There are none if it cannot parse them."""
    fields = _fields(split_frontmatter(text)[0])
    return fields if isinstance(fields, dict) else {}


@lru_cache(maxsize=256)
def scope_of(text: str) -> Scope:
    head = split_frontmatter(text)[0]
    if "paths" not in head and "globs" not in head:
        return Scope()
    fields = _fields(head)
    if not isinstance(fields, dict):
        if re.search(r"(?m)^[ \t]*- \*", head):
            return Scope(slip="an item of `paths` starts with `*` and has no quotes")
        return Scope(slip="its frontmatter is not YAML")
    written = fields.get("paths")
    items = [item for item in as_list(written) if isinstance(item, str)]
    patterns = [pattern for item in items for pattern in split_patterns(item)]
    if all(pattern.removesuffix("/**") in ("", "**") for pattern in patterns):
        return Scope(slip="it says `globs`, not `paths`" if not patterns and fields.get("globs") else None)
    return Scope(patterns)


@lru_cache(maxsize=256)
def _compiled(patterns: tuple[str, ...]) -> GitIgnoreSpec:
    forms = [form.lower().removesuffix("/**") for pattern in patterns for form in expand_braces(pattern)]
    try:
        return GitIgnoreSpec.from_lines(forms)
    except ValueError:
        return GitIgnoreSpec.from_lines([])


def in_scope(patterns: Iterable[str], base: Path, touched: Path | None) -> bool:
    """Match a file as `.gitignore` does, so `!` takes nothing back from a folder that matches. Case is ignored."""
    if touched is None or not touched.is_relative_to(base):
        return False
    spec = _compiled(tuple(patterns))
    inner = touched.relative_to(base)
    names = [inner.as_posix(), *(f"{folder.as_posix()}/" for folder in inner.parents[:-1])]
    return any(spec.match_file(name.lower()) for name in names)


def is_excluded(patterns: Iterable[str], path: Path) -> bool:
    """Tell whether a pattern matches the whole absolute path."""
    return any(glob_matches(pattern, path.as_posix()) for pattern in patterns)
