"""What a piece of markdown points to: links, wikilinks and file names."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote

from memkit.markdown.document import IN_A_LINK, Kind, definitions_in, pieces_of
from memkit.storage.cache import remembered

WIKILINK = re.compile(r"\[\[([^\s\[\]|][^\[\]|\n]{0,200})(?:\|([^\[\]\n]{0,200}))?\]\]")
_MENTION = re.compile(r"(?<![\w./~@:-])[\w.][\w./-]{0,300}\.md(?![A-Za-z0-9_/-]|\.\w)")
# Chinese and Japanese put no space before a file's name.
_AFTER_PROSE = re.compile(r"(?<=[^\x00-\u2fff])[A-Za-z0-9][A-Za-z0-9_./-]{0,300}\.md(?![A-Za-z0-9_/-])")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:(?!\d)|//")
_CODE_PATH = re.compile(r"(?:\./)?[\w.@-]+(?:/[\w.@-]+)+\.[A-Za-z]\w{0,7}(?::\d+(?:-\d+)?|#[\w-]+)?")
_SPACED_LINK = re.compile(r"\]\(([^()<>\n]{1,200}\.md)\)")
# How Serena names another memory.
_MEMORY_NAME = re.compile(r"(?<![\w:/-])mem:([A-Za-z][\w/-]{0,200}+)(?![<*{:])")
_SIGNS = ("](", "[[", ".md", "]:", "mem:")


class Reference(NamedTuple):
    kind: str
    """`link`, `wikilink`, `mention` (a markdown file's name) or `path` (another file, in a code span)."""
    target: str


def find_references(text: str) -> list[Reference]:
    """In order, without repeats. A comment points nowhere, and code is no link, though it may name a file."""
    if not (any(map(text.__contains__, _SIGNS)) or ("`" in text and "/" in text)):
        return []
    return list(map(Reference._make, _references(text)))


@remembered
def _references(text: str) -> list[tuple[str, str]]:
    found: list[Reference] = []
    for piece in pieces_of(text):
        if piece.kind is Kind.PROSE:
            found += _in_prose(piece.text)
        elif piece.kind is Kind.CODE_SPAN and piece.detail != IN_A_LINK:
            found += _in_code(piece.text)
        elif piece.kind is Kind.LINK and piece.detail != "Email":
            named = _MEMORY_NAME.match(piece.text)
            found.append(Reference("wikilink", named[1]) if named else Reference("link", piece.text))
    return [(*reference,) for reference in dict.fromkeys(found)]


def _in_code(code: str) -> list[Reference]:
    if named := _MEMORY_NAME.match(code):
        return [Reference("wikilink", named[1])]
    if code.endswith(".md") and "*" not in code and " " not in code:
        return [Reference("mention", code)]
    return [Reference("path", code)] if _CODE_PATH.fullmatch(code) else []


def _in_prose(text: str) -> list[Reference]:
    found = [Reference("wikilink", link[1].strip()) for link in WIKILINK.finditer(text)]
    found += [Reference("wikilink", name) for name in _MEMORY_NAME.findall(text)] if "mem:" in text else []
    if ".md" in text:
        # Markdown refuses a bare space in a link's address; people write it all the same.
        found += [Reference("link", target) for target in _SPACED_LINK.findall(text)]
        rest = _SPACED_LINK.sub("", WIKILINK.sub("", text))
        found += [Reference("mention", name) for name in _MENTION.findall(rest) + _AFTER_PROSE.findall(rest)]
    return found


class Address(NamedTuple):
    """Where a link's address is written."""

    start: int
    end: int
    target: str


def addresses_in(text: str) -> list[Address]:
    """Those of the links, wikilinks and definitions that can be changed in place, in order."""
    found = []

    def look_for(target: str, start: int, end: int) -> None:
        # An address with escapes is not in the text as it reads.
        if target and (at := text.find(target, start, end)) >= 0:
            found.append(Address(at, at + len(target), target))

    for piece in pieces_of(text):
        if piece.kind is Kind.LINK and piece.detail == "Inline":
            look_for(piece.text, text.rfind("](", piece.start, piece.end), piece.end)
        elif piece.kind is Kind.PROSE:
            for pattern in (WIKILINK, _SPACED_LINK):
                for link in pattern.finditer(text, piece.start, piece.end):
                    look_for(link[1].rstrip("\\ "), *link.span(1))
    for definition in definitions_in(text).values():
        look_for(definition.target, text.index("]:", definition.start), definition.end)
    return sorted(found)


def readdressed(text: str, new_targets: Mapping[str, str]) -> str:
    """The text with other addresses in its links. Code and comments stay as they are."""
    parts = []
    position = 0
    for address in addresses_in(text):
        if address.target in new_targets and address.start >= position:
            parts += [text[position : address.start], new_targets[address.target]]
            position = address.end
    return "".join(parts) + text[position:]


def is_url(target: str) -> bool:
    return _SCHEME.match(target) is not None


def file_part(target: str) -> str:
    """A reference without its `#fragment` or `:line`."""
    return re.sub(r":\d+(?:[-:]\d+)?$", "", unquote(target.partition("#")[0])).replace("\\", "/").strip()
