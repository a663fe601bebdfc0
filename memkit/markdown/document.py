"""The one parse that says where a markdown text has code, comments and links."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

import pyromark

GFM = (
    pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LABEL = re.compile(r"\[([^\[\]\n]{1,200})\]")


class Kind(Enum):
    PROSE = auto()
    """Running text, or HTML that is no comment."""
    CODE_SPAN = auto()
    CODE_BLOCK = auto()
    COMMENT = auto()
    LINK = auto()
    """With its label, whose prose is no piece of its own."""


class Piece(NamedTuple):
    kind: Kind
    start: int
    end: int
    """Offsets in characters. They take in the marks, such as backticks and fences."""
    text: str
    """What it holds, without marks or escapes. Of a link, that is its address."""
    detail: str = ""
    """A code block's language, or a link's form, such as `Inline`, `Reference` or `Email`."""


class Definition(NamedTuple):
    """A line such as `[label]: address`."""

    target: str
    start: int
    end: int


CODE = (Kind.CODE_SPAN, Kind.CODE_BLOCK)
IN_A_LINK = "in a link"
"""The `detail` of a code span in a link's label."""


@lru_cache(maxsize=256)
def pieces_of(text: str) -> tuple[Piece, ...]:
    """The text's prose, code, comments and links, in the order in which they start."""
    pieces = _pieces_by_byte(text)
    if not text.isascii():
        offsets = _character_offsets(text, (at for piece in pieces for at in (piece.start, piece.end)))
        pieces = [piece._replace(start=offsets[piece.start], end=offsets[piece.end]) for piece in pieces]
    if "<!--" in text:
        pieces = [part for piece in pieces for part in _with_comments_apart(piece)]
    return tuple(pieces)


def _pieces_by_byte(text: str) -> list[Piece]:
    data = text.encode()
    pieces: list[Piece] = []
    link_end = 0
    in_block = False
    event: Any
    for event, span in pyromark.events_with_range(text, options=GFM, merge_text=True):
        if isinstance(event, str):
            continue
        ((name, value),) = event.items()
        start, end = span["start"], span["end"]
        if name == "Text":
            if in_block:
                pieces[-1] = pieces[-1]._replace(text=pieces[-1].text + value)
            elif start >= link_end:
                pieces.append(Piece(Kind.PROSE, start, end, value))
        elif name == "End":
            in_block = False
        elif name == "Code":
            pieces.append(Piece(Kind.CODE_SPAN, start, end, value, IN_A_LINK if start < link_end else ""))
        elif name == "InlineHtml" and value.startswith("<!--"):
            pieces.append(Piece(Kind.COMMENT, start, end, value))
        elif name != "Start":
            continue
        elif value == "HtmlBlock":
            pieces.append(Piece(Kind.PROSE, start, end, data[start:end].decode(), "html"))
        elif isinstance(value, str):
            continue
        elif "CodeBlock" in value:
            form = value["CodeBlock"]
            pieces.append(
                Piece(Kind.CODE_BLOCK, start, end, "", "" if form == "Indented" else form["Fenced"])
            )
            in_block = True
        elif "Link" in value:
            pieces.append(Piece(Kind.LINK, start, end, value["Link"]["dest_url"], value["Link"]["link_type"]))
            link_end = end
    return pieces


def _character_offsets(text: str, byte_offsets: Iterable[int]) -> dict[int, int]:
    """The parser counts UTF-8 bytes."""
    data = text.encode()
    offsets: dict[int, int] = {}
    byte = character = 0
    for offset in sorted(set(byte_offsets)):
        character += len(data[byte:offset].decode())
        offsets[offset] = character
        byte = offset
    return offsets


def _with_comments_apart(piece: Piece) -> Iterator[Piece]:
    """Split a block of HTML into its comments and what lies between them."""
    if piece.kind is not Kind.PROSE or piece.detail != "html":
        yield piece
        return

    def part(kind: Kind, start: int, end: int) -> Piece:
        return Piece(kind, piece.start + start, piece.start + end, piece.text[start:end])

    position = 0
    for comment in _COMMENT.finditer(piece.text):
        yield part(Kind.PROSE, position, comment.start())
        yield part(Kind.COMMENT, *comment.span())
        position = comment.end()
    yield part(Kind.PROSE, position, len(piece.text))


def pieces_among(text: str, *kinds: Kind) -> list[Piece]:
    return [piece for piece in pieces_of(text) if piece.kind in kinds]


def blanked(text: str, *kinds: Kind, filler: str = " ") -> str:
    """The text with `filler` for each character of these pieces. Offsets and line numbers stay."""
    parts = []
    position = 0
    for piece in pieces_among(text, *kinds):
        if piece.start >= position:
            lines = text[piece.start : piece.end].split("\n")
            parts += [text[position : piece.start], "\n".join(filler * len(line) for line in lines)]
            position = piece.end
    return "".join(parts) + text[position:]


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def code_block_lines(text: str) -> set[int]:
    """The numbers of the lines that are in a code block, with its fences."""
    numbers = set[int]()
    line, position = 1, 0
    for block in pieces_among(text, Kind.CODE_BLOCK):
        line += text.count("\n", position, block.start)
        numbers.update(range(line, line + text.count("\n", block.start, block.end - 1) + 1))
        position = block.start
    return numbers


def ends_open(text: str) -> bool:
    """Whether it ends inside a code fence or a comment, which would swallow whatever followed."""
    if not any(sign in text for sign in ("```", "~~~", "<")):
        return False
    return pieces_of(f"{text}\n\nLater")[-1].start != len(text) + 2


def closing_fence(text: str) -> str:
    """The line that closes a code fence in which the text was cut off, or else nothing."""
    last = pieces_of(f"{text}\n\nLater")[-1]
    fence = re.match(r"`{3,}|~{3,}", text[last.start :])
    if last.kind is not Kind.CODE_BLOCK or fence is None:
        return ""
    indent = last.start - text.rfind("\n", 0, last.start) - 1
    return f"\n{' ' * indent}{fence[0]}"


def definitions_in(text: str) -> dict[str, Definition]:
    """By label, in lower case. The first of a label holds."""
    if "]:" not in text:
        return {}
    found = pyromark.reference_definitions(text, options=GFM)
    spans = [entry["span"] for entry in found.values()]
    offsets = _character_offsets(text, (at for span in spans for at in (span["start"], span["end"])))
    return {
        label.casefold(): Definition(entry["dest"], offsets[span["start"]], offsets[span["end"]])
        for (label, entry), span in zip(found.items(), spans, strict=True)
    }


def labels_in(text: str) -> list[str]:
    """Whatever stands in brackets outside code, and so uses a definition if its file has one."""
    return [" ".join(label.casefold().split()) for label in _LABEL.findall(blanked(text, *CODE))]


def with_definitions(text: str, source: str) -> str:
    """The text, followed by the definitions from `source` that its links need and that it lacks."""
    available = definitions_in(source)
    if not available:
        return text
    own = definitions_in(text)
    needed = [available[label] for label in dict.fromkeys(labels_in(text)) if label in available.keys() - own]
    if not needed:
        return text
    lines = "\n".join(source[definition.start : definition.end] for definition in needed)
    body = text.rstrip("\n")
    return f"{body}\n\n{lines}{text[len(body) :]}"


def anchor_of(heading: str) -> str:
    """The fragment by which GitHub links to a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
