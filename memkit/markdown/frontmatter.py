"""Splits a markdown file into its frontmatter and its body."""

import re
from typing import Any

import msgspec

from memkit.markdown import strict_yaml
from memkit.markdown.frontmatter_fields import KEY, read_fields
from memkit.text.fields import fold_key
from memkit.text.limits import MAX_FRONTMATTER, UnreadableError

_OPENING = r"\A\s*^[ \t]{0,3}-{3,}[ \t]*\n"
_CLOSING = r"(?<=\n)(?:-{3,}|\.\.\.)[ \t]*$"
_BOUNDARY = re.compile(f"{_OPENING}|{_CLOSING}", re.MULTILINE)


class Note(msgspec.Struct):
    """A markdown file split in two. `head` is None where there is no frontmatter."""

    fields: dict[str, Any]
    body: str
    head: str | None = None
    head_line: int = 1
    body_line: int = 1
    fault: str | None = None
    """Why a strict YAML reader rejects the frontmatter."""

    def line_of(self, key: str) -> int:
        for number, line in enumerate((self.head or "").split("\n"), self.head_line):
            if fold_key(line.partition(":")[0]) == fold_key(key):
                return number
        return 1


def parse(text: str) -> Note:
    """Split a file into its frontmatter and its body, and read the fields."""
    opening = _BOUNDARY.match(text)
    if opening is None:
        return Note({}, text)
    from frontmatter.default_handlers import (
        YAMLHandler,  # It imports YAML, which the prompt hook does without.
    )

    head_line = opening[0].count("\n") + 1
    try:
        head, rest = YAMLHandler(fm_boundary=_BOUNDARY).split(text)
    except ValueError:
        return _unclosed(text, opening.end(), head_line)
    if head.strip() and not _starts_with_key(head):
        return Note({}, text)
    if len(head.encode()) > MAX_FRONTMATTER:
        raise UnreadableError("the frontmatter is over the 64 KB limit", "Move the text into the body.", 1)
    fault = strict_yaml.fault(head)
    stray: list[str] = []
    fields = read_fields(head, stray)
    body = "\n".join([*stray, rest.removeprefix("\n")])
    body_line = head_line + head.count("\n") + 1 - len(stray)
    return Note(fields, body, head, head_line, body_line, fault)


def _starts_with_key(head: str) -> bool:
    """Tell frontmatter from prose between two horizontal rules."""
    lines = [line.strip() for line in head.split("\n") if line.strip() and not line.lstrip().startswith("#")]
    return any(KEY.match(line) for line in lines[:3])


def _unclosed(text: str, start: int, head_line: int) -> Note:
    """Keep the whole text, but still honour the keys: one of them may say that it is private."""
    head = text[start : start + MAX_FRONTMATTER].partition("\n\n")[0]
    if not _starts_with_key(head):
        return Note({}, text)
    return Note(read_fields(head, []), text, head_line=head_line, fault="it has no closing `---`")
