"""`@path` imports, which Claude Code and Gemini CLI each read in their own way."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_CODE = re.compile(
    r"^[ \t>]*(`{3,}|~{3,})[^`\n]*\n(?s:.*?)(?:^[ \t>]*\1|\Z)|(`+)[^`\n][^\n]*?\2", re.MULTILINE
)
_COMMENT = re.compile(r"^ {0,3}<!--(?s:.*?)(?:-->|\Z)", re.MULTILINE)
_CLAUDE = re.compile(r"(?<!\S)([*_]{0,3})@((?:[^\s\\]|\\ )+)")
_GEMINI = re.compile(r"(?<!\S)@([A-Za-z./]\S*)")
_UNREAD_BY_GEMINI = re.compile(r"(?<!\S)@([~\d]\S*\.md)")


class Import(NamedTuple):
    target: str
    line: int
    start: int
    end: int
    """Its columns in that line."""

    @property
    def names_a_file(self) -> bool:
        """Unlike `@someone`, `@param` or `@scope/package`."""
        return re.search(r"\.(?:mdc?|txt|json|ya?ml|toml)\W?$|^(?:\.{1,2}|~)/", self.target) is not None


def _matches(
    pattern: re.Pattern[str], text: str, *blanked: re.Pattern[str]
) -> Iterator[tuple[int, re.Match[str]]]:
    for other in blanked if "@" in text else ():
        text = other.sub(lambda found: re.sub(r"[^\n]", "\0", found[0]), text)
    for number, line in enumerate(text.split("\n") if "@" in text else (), 1):
        yield from ((number, found) for found in pattern.finditer(line))


def claude_imports(text: str) -> Iterator[Import]:
    for number, found in _matches(_CLAUDE, text, _CODE, _COMMENT):
        written = found[2].partition("\0")[0]
        written = written.partition(found[1])[0] if found[1] else written
        target = written.partition("#")[0].replace("\\ ", " ").rstrip(".,")
        if re.match(r"[\w./~-]", target):
            yield Import(target, number, *found.span())


def gemini_imports(text: str) -> Iterator[Import]:
    return (Import(found[1], number, *found.span()) for number, found in _matches(_GEMINI, text, _CODE))


def imports_gemini_misses(text: str) -> Iterator[Import]:
    return (
        Import(found[1], number, *found.span()) for number, found in _matches(_UNREAD_BY_GEMINI, text, _CODE)
    )
