"""Parses a markdown text once, into nodes with offsets. Blocks, code, comments and links all come from those."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

import msgspec
import pyromark

GFM = (
    pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
)
COMMONMARK = pyromark.Options(0)
IN_A_LINK = "in a link"
"""The `detail` of a code span in a link's label."""
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_KEPT_DOCUMENTS = 6000
_SHORT = 800


class Node(msgspec.Struct, eq=False, gc=False):
    """One element of the text, with offsets in characters that take in its marks."""

    tag: str
    """The parser's name for it, such as `Item`, `Link` or `Text`."""
    start: int
    end: int
    parent: Node | None
    value: Any = None
    """The text of a leaf, or what the parser knows of an element, such as a link's address."""

    def is_inside(self, *tags: str) -> bool:
        """Tell whether any element around it has one of these tags."""
        above = self.parent
        while above is not None and above.tag not in tags:
            above = above.parent
        return above is not None


class Kind(Enum):
    PROSE = auto()
    """Running text, or HTML that is no comment."""
    CODE_SPAN = auto()
    CODE_BLOCK = auto()
    COMMENT = auto()
    LINK = auto()
    """With its label, whose prose is no piece of its own."""


CODE = (Kind.CODE_SPAN, Kind.CODE_BLOCK)


class Piece(NamedTuple):
    """A stretch of prose or code, a comment or a link."""

    kind: Kind
    start: int
    end: int
    text: str
    """What it holds, without marks or escapes. Of a link, that is its address."""
    detail: str = ""
    """A code block's language, or a link's form, such as `Inline`, `Reference` or `Email`."""


class Definition(NamedTuple):
    """A line such as `[label]: address`."""

    target: str
    start: int
    end: int


class Document:
    """A parsed text. Get one from `parse`, so that all who ask about a text share it."""

    def __init__(self, text: str, options: pyromark.Options) -> None:
        self.text = text
        self._options = options

    @cached_property
    def nodes(self) -> list[Node]:
        """Every element, in the order in which they start."""
        nodes = _nodes_by_byte(self.text, self._options)
        if not self.text.isascii():
            offsets = self._character_offsets(at for node in nodes for at in (node.start, node.end))
            for node in nodes:
                node.start = offsets[node.start]
                node.end = offsets[node.end]
        return nodes

    @cached_property
    def pieces(self) -> list[Piece]:
        """The prose, code, comments and links, in the order in which they start."""
        pieces: list[Piece] = []
        link_end = 0
        for node in self.nodes:
            is_in_link = node.start < link_end
            if node.tag == "Text":
                if node.parent and node.parent.tag == "CodeBlock":
                    pieces[-1] = pieces[-1]._replace(text=pieces[-1].text + node.value)
                elif not is_in_link:
                    pieces.append(Piece(Kind.PROSE, node.start, node.end, node.value))
            elif node.tag == "Code":
                detail = IN_A_LINK if is_in_link else ""
                pieces.append(Piece(Kind.CODE_SPAN, node.start, node.end, node.value, detail))
            elif node.tag == "CodeBlock":
                language = "" if node.value == "Indented" else node.value["Fenced"]
                pieces.append(Piece(Kind.CODE_BLOCK, node.start, node.end, "", language))
            elif node.tag == "Link":
                address = node.value["dest_url"]
                pieces.append(Piece(Kind.LINK, node.start, node.end, address, node.value["link_type"]))
                link_end = node.end
            elif node.tag == "InlineHtml" and node.value.startswith("<!--"):
                pieces.append(Piece(Kind.COMMENT, node.start, node.end, node.value))
            elif node.tag == "HtmlBlock":
                pieces += self._html_pieces(node)
        return pieces

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        """The link definitions by label, in lower case. The first of a label holds."""
        if "]:" not in self.text:
            return {}
        found = pyromark.reference_definitions(self.text, options=self._options)
        spans = [entry["span"] for entry in found.values()]
        offsets = self._character_offsets(at for span in spans for at in (span["start"], span["end"]))
        return {
            label.casefold(): Definition(entry["dest"], offsets[span["start"]], offsets[span["end"]])
            for (label, entry), span in zip(found.items(), spans, strict=True)
        }

    @cached_property
    def line_starts(self) -> list[int]:
        """The offset of each line, and one more past the end."""
        return list(accumulate((len(line) + 1 for line in self.text.split("\n")), initial=0))

    def line_at(self, offset: int) -> int:
        """Return the number of the line that holds an offset. The first is 1."""
        return bisect_right(self.line_starts, offset)

    def lines_of(self, part: Node | Piece | Definition) -> range:
        """Return the numbers of the lines that a part lies on."""
        return range(self.line_at(part.start), self.line_at(part.end - 1) + 1)

    def _character_offsets(self, byte_offsets: Iterable[int]) -> dict[int, int]:
        """Convert the parser's offsets, which count UTF-8 bytes."""
        data = self.text.encode()
        offsets = {}
        byte = 0
        character = 0
        for offset in sorted(set(byte_offsets)):
            character += len(data[byte:offset].decode())
            offsets[offset] = character
            byte = offset
        return offsets

    def _html_pieces(self, block: Node) -> Iterator[Piece]:
        """Split a block of HTML into its comments and what lies between them."""
        position = block.start
        for comment in _COMMENT.finditer(self.text, block.start, block.end):
            yield Piece(Kind.PROSE, position, comment.start(), self.text[position : comment.start()])
            yield Piece(Kind.COMMENT, comment.start(), comment.end(), comment[0])
            position = comment.end()
        yield Piece(Kind.PROSE, position, block.end, self.text[position : block.end])


_kept_short = lru_cache(maxsize=_KEPT_DOCUMENTS)(Document)
_kept_long = lru_cache(maxsize=_KEPT_DOCUMENTS)(Document)


def parse(text: str, options: pyromark.Options = GFM) -> Document:
    """Return the model of a text, by default as GitHub reads it."""
    # Kept apart, or the many passages would push out the records, which several checks read in turn.
    kept = _kept_short if len(text) < _SHORT else _kept_long
    return kept(text, options)


def _nodes_by_byte(text: str, options: pyromark.Options) -> list[Node]:
    nodes = []
    parent: Node | None = None
    event: Any
    for event, span in pyromark.events_with_range(text, options=options, merge_text=True):
        if isinstance(event, str):
            nodes.append(Node(event, span["start"], span["end"], parent))
            continue
        ((name, value),) = event.items()
        if name == "End":
            parent = parent and parent.parent
        elif name != "Start":
            nodes.append(Node(name, span["start"], span["end"], parent, value))
        else:
            tag, details = (value, None) if isinstance(value, str) else value.popitem()
            parent = Node(tag, span["start"], span["end"], parent, details)
            nodes.append(parent)
    return nodes


def pieces_among(text: str, *kinds: Kind) -> list[Piece]:
    """List a text's pieces of these kinds."""
    return [piece for piece in parse(text).pieces if piece.kind in kinds]


def replaced(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """Put new text in place of each span from a start to an end. Of spans that overlap, the first counts."""
    parts = []
    position = 0
    for start, end, new in sorted(changes, key=lambda change: change[0]):
        if start >= position:
            parts += [text[position:start], new]
            position = end
    return "".join(parts) + text[position:]


def blanked(text: str, *kinds: Kind, filler: str = " ") -> str:
    """Put `filler` in place of each character of these pieces. Offsets and line numbers stay."""

    def blank(piece: Piece) -> str:
        lines = text[piece.start : piece.end].split("\n")
        return "\n".join(filler * len(line) for line in lines)

    return replaced(text, ((piece.start, piece.end, blank(piece)) for piece in pieces_among(text, *kinds)))


def line_at(text: str, offset: int) -> int:
    """Return the number of the line that holds an offset, in a text that need not be markdown."""
    return text.count("\n", 0, offset) + 1


def code_block_lines(text: str) -> set[int]:
    """Return the numbers of the lines that are in a code block, with its fences."""
    document = parse(text)
    return {line for block in pieces_among(text, Kind.CODE_BLOCK) for line in document.lines_of(block)}


def ends_open(text: str) -> bool:
    """Tell whether a text ends inside a code fence or a comment, which would swallow whatever followed."""
    return _last_piece_with_more(text).start != len(text) + 2


def closing_fence(text: str) -> str:
    """Return the line that closes a code fence in which the text was cut off, or else nothing."""
    last = _last_piece_with_more(text)
    fence = re.match(r"`{3,}|~{3,}", text[last.start :])
    if last.kind is not Kind.CODE_BLOCK or fence is None:
        return ""
    indent = last.start - text.rfind("\n", 0, last.start) - 1
    return f"\n{' ' * indent}{fence[0]}"


def _last_piece_with_more(text: str) -> Piece:
    """Return the piece that a further paragraph would be, or would fall into."""
    pieces = Document(f"{text}\n\nLater", GFM).pieces
    return next(piece for piece in reversed(pieces) if piece.end > piece.start)
