"""Passages: the paragraphs, list items, table rows and code blocks by which long records are compared and cited."""

from collections.abc import Iterator
from typing import NamedTuple

from memkit.markdown.blocks import split_blocks
from memkit.model.record import Record
from memkit.storage.cache import remembered


class Passage(NamedTuple):
    record: Record
    line: int
    end_line: int
    """In the record's file. Where the text is not there line for line, as in JSON, they are the record's."""
    text: str
    headings: tuple[str, ...]
    """Outermost first: the record's own title if its author gave one, then what the passage stands under."""
    lead_in: str = ""
    """Of a list item or a row, the paragraph that introduces it."""


def passages_of(record: Record) -> Iterator[Passage]:
    """Yield a record's passages.

    A record's description is its first passage. An entry of a document is a single one.
    """
    own = (record.title,) if record.titled else ()
    outer = tuple(dict.fromkeys([*filter(None, record.heading.split(" / ")), *own]))
    if record.summary:
        yield Passage(record, record.line, record.line, record.summary, outer)
    if record.shape == "entry" and not record.titled:
        yield Passage(record, record.line, record.end_line, record.body, outer, record.lead_in)
        return
    if record.body == record.summary:
        return
    for part in _parts(record.body):
        lines = record.line, record.end_line
        if record.body_line:
            lines = record.body_line + part.line, record.body_line + part.end_line
        yield Passage(record, *lines, part.text, tuple(dict.fromkeys([*outer, *part.headings])), part.lead_in)


class _Part(NamedTuple):
    """A passage of a body, whose lines are counted from 0."""

    line: int
    end_line: int
    text: str
    headings: tuple[str, ...]
    lead_in: str


@remembered
def _parts(body: str) -> list[_Part]:
    parts = []
    lead_in = ""
    for block in split_blocks(body, 0):
        if block.kind not in ("item", "row"):
            lead_in = ""
        if block.text and block.kind not in ("heading", "rule", "comment"):
            parts.append(_Part(block.line, block.end_line, block.text, block.headings, lead_in))
        if block.kind == "paragraph":
            lead_in = block.text
    return parts


def line_of(record: Record, text: str) -> int:
    """Return the line of its file on which a record first has this text."""
    at = record.body.find(text) if record.body_line else -1
    if at < 0:
        return record.line
    return record.body_line + record.body.count("\n", 0, at)
