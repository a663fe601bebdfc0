"""Markdown split into the pieces that can be records: list items, table rows and paragraphs."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import pyromark

from memkit.markdown import frontmatter
from memkit.markdown.document import GFM

CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7}|\|{7})(?: .*)?$|^={7}$", re.MULTILINE)
MARKER = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])(?:[ \t]+|$)")
_ONLY_COMMENTS = re.compile(r"(?>\s*<!--.*?-->)++\s*", re.DOTALL)
_KINDS = {
    "Item": "item",
    "TableRow": "row",
    "TableHead": "columns",
    "Heading": "heading",
    "CodeBlock": "code",
}


@dataclass(slots=True)
class Block:
    kind: str
    """`heading`, `item`, `row`, `paragraph`, `code`, `rule` or `comment`."""
    line: int
    end_line: int
    text: str
    """Without the list marker or the heading's hashes."""
    headings: tuple[str, ...] = ()
    level: int = 0
    cells: dict[str, str] = field(default_factory=dict)


def split_cells(row: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", row.strip()))
    return [cell.strip().replace("\\|", "|") for cell in cells]


def split_blocks(text: str, first_line: int = 1) -> list[Block]:
    """Top-level blocks in order. A fenced block joins the item or paragraph before it."""
    if "<<<<<<<" in text:
        text = CONFLICT_MARKER.sub("", text)
    if "\xa0" in text:
        # Pasted from a web page, a marker is often followed by a no-break space.
        text = re.sub(r"(?m)^([ \t]*(?:[-*+]|#+|\d+\.))\xa0", r"\1 ", text)
    lines = text.split("\n")
    blocks: list[Block] = []
    trail: list[Block] = []
    columns: list[str] = []
    for kind, start, end in _top_level(text):
        while end > start + 1 and not lines[end - 1].strip():
            end -= 1
        block = _block(kind, lines[start:end], start + first_line)
        if kind == "columns":
            columns = split_cells(block.text)
            continue
        if block.kind == "row":
            names = [*columns, *[""] * block.text.count("|")]
            for number, cell in enumerate(split_cells(block.text)):
                name = names[number] if number < len(names) else ""
                block.cells[name if name and name not in block.cells else f"Column {number + 1}"] = cell
        if block.kind == "code" and blocks and blocks[-1].kind in ("item", "paragraph", "code"):
            blocks[-1].text += "\n" * (block.line - blocks[-1].end_line) + block.text
            blocks[-1].end_line = block.end_line
            continue
        if block.kind == "heading":
            trail = [*(above for above in trail if above.level < block.level), block]
        block.headings = tuple(heading.text for heading in trail if heading.level > 1)
        blocks.append(block)
    return blocks


def blocks_of(text: str) -> list[Block]:
    """The blocks of a whole file, after its frontmatter."""
    note = frontmatter.parse(text)
    return split_blocks(note.body, note.body_line)


def html_blocks(text: str, first_line: int = 1) -> list[tuple[int, int]]:
    """The first and last line of each block of HTML that is inside no other block."""
    starts = list(accumulate((len(line) + 1 for line in text.encode().split(b"\n")), initial=0))
    blocks, depth = [], 0
    event: Any
    for event, span in pyromark.events_with_range(text, options=GFM):
        if not depth and event == {"Start": "HtmlBlock"}:
            first, last = (
                bisect_right(starts, at) - 1 + first_line for at in (span["start"], span["end"] - 1)
            )
            blocks.append((first, last))
        depth += ("Start" in event) - ("End" in event)
    return blocks


def _top_level(text: str) -> Iterator[tuple[str, int, int]]:
    """Kinds and line ranges. Lists and tables count by their items and rows."""
    starts = list(accumulate((len(line) + 1 for line in text.encode().split(b"\n")), initial=0))
    depth = 0
    event: Any
    for event, span in pyromark.events_with_range(text, options=GFM):
        kind = None
        if event == "Rule":
            kind = None if depth else "rule"
        elif "Start" in event:
            tag = event["Start"] if isinstance(event["Start"], str) else next(iter(event["Start"]))
            if depth == 0 and tag in ("List", "Table"):
                continue
            kind = None if depth else _KINDS.get(tag, "paragraph")
            depth += 1
        elif "End" in event and depth:
            depth -= 1
        if kind:
            end = bisect_right(starts, span["end"] - 1)
            first = bisect_right(starts, span["start"]) - 1
            # An item's range can run into the indent of the next line.
            if kind == "item" and end - 1 > first and span["end"] < starts[end] - 1:
                end -= 1
            yield kind, first, end


def _block(kind: str, lines: list[str], line: int) -> Block:
    block = Block(kind, line, line + len(lines) - 1, "\n".join(lines).rstrip())
    if kind == "item":
        marker = MARKER.match(lines[0])
        width = marker.end() if marker else 0
        rest = (re.sub(rf"^(?: {{1,{max(width, 1)}}}|\t)", "", other) for other in lines[1:])
        block.text = "\n".join([lines[0][width:], *rest]).strip()
    elif kind == "heading":
        if len(lines) == 1 and (hashes := re.match(r"\s*(#{1,6})", block.text)):
            title = block.text[hashes.end() :].strip()
            bare = title.rstrip("#")
            block.level, block.text = len(hashes[1]), bare.rstrip() if bare[-1:] in ("", " ", "\t") else title
        else:
            block.text, block.level = "\n".join(lines[:-1]).strip(), 1 if "=" in lines[-1] else 2
            # A sentence with a rule right under it is not meant as a heading.
            if len(lines) > 2 or len(block.text) > 80 or block.text.endswith("."):
                block.kind, block.end_line = "paragraph", block.end_line - 1
    elif block.text.lstrip().startswith("<!--") and _ONLY_COMMENTS.fullmatch(block.text):
        block.kind = "comment"
    return block
