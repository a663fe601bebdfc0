"""`@path` imports, which Claude Code and Gemini CLI each read in their own way."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from posixpath import splitext
from typing import Any, NamedTuple

import pyromark

from memkit.markdown.claude_stripping import split_frontmatter

_CODE = re.compile(
    r"^[ \t>]*(`{3,}|~{3,})[^`\n]*\n(?s:.*?)(?:^[ \t>]*\1|\Z)|(`+)[^`\n][^\n]*?\2", re.MULTILINE
)
_COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)
_CLAUDE = re.compile(r"(?<!\S)@((?:[^\s\\]|\\ )+)")
_INLINE_TAGS = ("Emphasis", "Strong", "Link", "Image")
_GEMINI = re.compile(r"(?<!\S)@([A-Za-z./]\S*)")
_UNREAD_BY_GEMINI = re.compile(r"(?<!\S)@([~\d]\S*\.md)")


class Import(NamedTuple):
    target: str
    line: int
    start: int = 0
    end: int = 0
    """Its columns in that line. Only Gemini CLI, which replaces it in place, needs them."""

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


def _searched_spans(data: bytes) -> list[tuple[int, int]]:
    """Each run of plain text, the source of a list item's own text, and what follows a block comment."""
    spans: list[tuple[int, int]] = []
    tags: list[str] = []
    joins = False
    event: Any
    for event, span in pyromark.events_with_range(data.decode()):
        kind, start, end = event if isinstance(event, str) else next(iter(event)), span["start"], span["end"]
        tag = (
            ""
            if kind != "Start"
            else event[kind]
            if isinstance(event[kind], str)
            else next(iter(event[kind]))
        )
        is_inline = tag in _INLINE_TAGS or kind in ("Text", "Code", "InlineHtml")
        if kind == "Text" and tags[-1] not in ("CodeBlock", "HtmlBlock", "Image"):
            if data[start - 1 : start] == b"\\":
                spans.append((start + 1, end))
            else:
                spans.append((spans.pop()[0] if joins else start, end))
            joins = True
            continue
        joins = False
        if (
            is_inline
            and kind != "Text"
            and "Item" in (tags[-2:] if tags[-1:] == ["Paragraph"] else tags[-1:])
        ):
            spans.append((start, end))
        if tag == "HtmlBlock" and (comment := _COMMENT.match(data[start:end].lstrip())):
            spans.append((data.index(b"<!--", start) + comment.end(), end))
        if tag:
            tags.append(tag)
        elif kind == "End":
            tags.pop()
    return spans


@lru_cache(maxsize=256)
def claude_imports(text: str) -> tuple[Import, ...]:
    if "@" not in text:
        return ()
    _, body, first = split_frontmatter(text)
    data, imports = body.encode(), []
    starts = list(accumulate((len(line) + 1 for line in data.split(b"\n")), initial=0))
    for start, end in _searched_spans(data):
        lines = data[start:end].decode(errors="ignore").split("\n")
        for number, line in enumerate(lines, first + bisect_right(starts, start) - 1):
            for found in _CLAUDE.finditer(line):
                written = found[1].partition("#")[0].replace("\\ ", " ")
                # Punctuation is taken for the sentence's only after a file's ending.
                bare = written.rstrip(".,;:!?)]}")
                target = bare if splitext(bare)[1] else written
                if re.match(r"[\w./-]|~/", target, re.ASCII):
                    imports.append(Import(target, number))
    return tuple(dict.fromkeys(imports))


def gemini_imports(text: str) -> Iterator[Import]:
    return (Import(found[1], number, *found.span()) for number, found in _matches(_GEMINI, text, _CODE))


def imports_gemini_misses(text: str) -> Iterator[Import]:
    return (
        Import(found[1], number, *found.span()) for number, found in _matches(_UNREAD_BY_GEMINI, text, _CODE)
    )
