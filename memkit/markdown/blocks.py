"""Markdown split into the pieces that can be records: list items, table rows and paragraphs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from memkit.markdown import frontmatter
from memkit.markdown.document import Document, parse

CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7}|\|{7})(?: .*)?$|^={7}$", re.MULTILINE)
MARKER = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])(?:[ \t]+|$)")
_ONLY_COMMENTS = re.compile(r"(?>\s*<!--.*?-->)++\s*", re.DOTALL)
_KINDS = {
    "Item": "item",
    "TableRow": "row",
    "TableHead": "columns",
    "Heading": "heading",
    "CodeBlock": "code",
    "Rule": "rule",
}
_CONTAINERS = ("List", "Table")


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
    """List the top-level blocks in order. A fenced block joins the item or paragraph before it."""
    document = parse(_as_meant(text))
    lines = document.text.split("\n")
    blocks: list[Block] = []
    headings: list[Block] = []
    columns: list[str] = []
    for kind, start, end in _top_level(document):
        while end > start + 1 and not lines[end - 1].strip():
            end -= 1
        block = _block(kind, lines[start:end], start + first_line)
        if kind == "columns":
            columns = split_cells(block.text)
            continue
        if block.kind == "code" and blocks and blocks[-1].kind in ("item", "paragraph", "code"):
            blocks[-1].text += "\n" * (block.line - blocks[-1].end_line) + block.text
            blocks[-1].end_line = block.end_line
            continue
        if block.kind == "row":
            block.cells = _named_cells(block.text, columns)
        if block.kind == "heading":
            headings = [*(above for above in headings if above.level < block.level), block]
        block.headings = tuple(heading.text for heading in headings if heading.level > 1)
        blocks.append(block)
    return blocks


def blocks_of(text: str) -> list[Block]:
    """List the blocks of a whole file, after its frontmatter."""
    note = frontmatter.parse(text)
    return split_blocks(note.body, note.body_line)


def _as_meant(text: str) -> str:
    """Take out git's conflict markers, and the no-break space that follows a marker pasted from a web page."""
    if "<<<<<<<" in text:
        text = CONFLICT_MARKER.sub("", text)
    if "\xa0" in text:
        text = re.sub(r"(?m)^([ \t]*(?:[-*+]|#+|\d+\.))\xa0", r"\1 ", text)
    return text


def _named_cells(row: str, columns: list[str]) -> dict[str, str]:
    cells: dict[str, str] = {}
    for number, cell in enumerate(split_cells(row)):
        name = columns[number] if number < len(columns) else ""
        if not name or name in cells:
            name = f"Column {number + 1}"
        cells[name] = cell
    return cells


def _top_level(document: Document) -> Iterator[tuple[str, int, int]]:
    """Yield each block's kind and its slice of the lines. Lists and tables count by their items and rows."""
    for node in document.nodes:
        if node.parent is None:
            if node.tag in _CONTAINERS:
                continue
        elif node.parent.tag not in _CONTAINERS or node.parent.parent is not None:
            continue
        kind = _KINDS.get(node.tag, "paragraph")
        first = document.line_at(node.start) - 1
        end = document.line_at(node.end - 1)
        # An item's range can run into the indent of the next line.
        if kind == "item" and end - 1 > first and node.end < document.line_starts[end] - 1:
            end -= 1
        yield kind, first, end


def _block(kind: str, lines: list[str], line: int) -> Block:
    block = Block(kind, line, line + len(lines) - 1, "\n".join(lines).rstrip())
    if kind == "item":
        block.text = _item_text(lines)
    elif kind == "heading":
        _read_heading(block, lines)
    elif _ONLY_COMMENTS.fullmatch(block.text):
        block.kind = "comment"
    return block


def _item_text(lines: list[str]) -> str:
    """Take off an item's marker, and as much indent from its further lines."""
    marker = MARKER.match(lines[0])
    width = marker.end() if marker else 0
    rest = (re.sub(rf"^(?: {{1,{max(width, 1)}}}|\t)", "", line) for line in lines[1:])
    return "\n".join([lines[0][width:], *rest]).strip()


def _read_heading(block: Block, lines: list[str]) -> None:
    """Set a heading's level and take off its hashes or its underline."""
    hashes = re.match(r"\s*(#{1,6})", block.text)
    if hashes and len(lines) == 1:
        block.level = len(hashes[1])
        block.text = block.text[hashes.end() :].strip()
        unclosed = block.text.rstrip("#")
        if unclosed[-1:] in ("", " ", "\t"):
            block.text = unclosed.rstrip()
        return
    block.text = "\n".join(lines[:-1]).strip()
    block.level = 1 if "=" in lines[-1] else 2
    # A sentence with a rule right under it is not meant as a heading.
    if len(lines) > 2 or len(block.text) > 80 or block.text.endswith("."):
        block.kind = "paragraph"
        block.end_line -= 1
