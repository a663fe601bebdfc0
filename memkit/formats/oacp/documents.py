"""OACP's free-form markdown, split into entries."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import groupby

from memkit.formats.shared.records import (
    document_blocks,
    entry_record,
    has_text,
    heading_slug,
    without_extension,
)
from memkit.markdown.blocks import Block
from memkit.markdown.plain_text import headline, plain
from memkit.model.contents import File
from memkit.model.record import Record
from memkit.text.dates import try_date
from memkit.text.fields import Fields

PLACEHOLDER = re.compile(
    r"^[_*(]*none yet\.?[_*)]*$|<agent name>|(?<![/.@`])<domain>(?![/.]\w)", re.IGNORECASE
)
BOILERPLATE = ("Project workspace initialized.", "Shared handoff protocol version: v0.2.0")
PROVENANCE = re.compile(
    r" \((?P<agent>[^()]+?), (?P<at>\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)(?:, source: (?P<source>.*))?\)$"
)
OPENED = re.compile(r"\(opened ([^,()]+?)(?:, (?!closed)([^,()]+))?(?:, closed ([^,()]+))?\)")
_CAPTURED = re.compile(r"\*\*(?P<decision>.+?)\*\*(?: Why: (?P<why>.*))?")
_REPLACES = re.compile(r"(?:^| )Replaces: (.+)\.$")
_SETTLED = re.compile(r"[\W_]*(?:paid|resolved|closed|fixed|done)(?![\w-])", re.IGNORECASE)
_CLOSED = re.compile(r"(?<!not )(?<!not yet )\b(?:closed|resolved)\b", re.IGNORECASE)
_HOUSEKEEPING = re.compile(
    r"archiv|curat|\bmove|prun|clean|updat|maintain|housekeep|this file|\bkeep", re.IGNORECASE
)
_DAY = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}")
_ATTRIBUTE = re.compile(r"\*\*([^*:\n]{1,40})(?:\*\*:|:\*\*)\s*(.*)", re.DOTALL)
_ATTRIBUTE_NAMES = frozenset({"source", "sources", "decided by", "promoted", "enforcement"})
_CURATED = re.compile(r"Last curated: (\S+)(?: by (\S+))?")


def is_placeholder(block: Block) -> bool:
    text = next(iter(block.cells.values()), block.text)
    return block.kind in ("item", "row", "paragraph") and len(text) < 120 and bool(PLACEHOLDER.search(text))


def _memory_blocks(blocks: list[Block]) -> list[Block]:
    """List the blocks without placeholders, and without a closing line of housekeeping."""
    kept = [block for block in blocks if block.kind != "comment" and not is_placeholder(block)]
    if [block.kind for block in kept[-2:]] == ["rule", "paragraph"]:
        last = kept[-1]
        if last.line == last.end_line and not last.text.startswith("**") and _HOUSEKEEPING.search(last.text):
            kept.pop()
    return kept


def read_project_file(file: File, kind: str) -> Iterator[Record]:
    blocks = document_blocks(file)
    table = next((block.line for block in blocks if block.kind == "row"), 0)
    day = None
    for block in _memory_blocks(blocks):
        if block.kind == "heading" and block.level <= 2 and kind == "decision":
            day = _heading_date(file, block)
        introduces_table = kind == "debt" and block.kind == "paragraph" and block.line < table
        if not has_text(block) or (introduces_table and not block.headings):
            continue
        record = entry_record(file, block, kind)
        if kind == "decision":
            record = _as_decision(record, day)
        elif kind == "thread":
            record = _as_thread(file, record, block)
        elif kind == "debt":
            record = _as_debt(file, record, block)
        if record.body in BOILERPLATE:
            record = record.but(meta={**record.meta, "boilerplate": True}, is_housekeeping=True)
        yield record


def _heading_date(file: File, heading: Block) -> datetime | None:
    found = _DAY.search(heading.text)
    if found:
        return file.parse_date("the heading", found[0], heading.line)
    return try_date(heading.text)


def _as_decision(record: Record, day: datetime | None) -> Record:
    suffix = PROVENANCE.search(record.body)
    if not suffix:
        return record.but(created=day, updated=day)
    moment = try_date(suffix["at"]) or day
    captured = _CAPTURED.fullmatch(record.body[: suffix.start()])
    parts = suffix.groupdict()
    if captured:
        parts |= captured.groupdict()
        record = record.but(title=headline(captured["decision"]), claim_keys=("decision", "why"))
    if suffix["source"]:
        record = record.but(cites=(("source", suffix["source"]),))
    meta = {**record.meta, **{key: value for key, value in parts.items() if value}}
    return record.but(author=suffix["agent"], created=moment, updated=moment, meta=meta)


def with_replacements(log: Sequence[Record]) -> dict[Record, Record]:
    """Mark the decisions that later ones replace.

    The log has no links, so a decision names by their titles the earlier ones that it replaces.
    """
    found = {}
    for at, record in enumerate(log):
        named = _REPLACES.search(Fields(record.meta).text("why"))
        if named:
            earlier = {r.title: r.id for r in reversed(log[at + 1 :]) if f"; {r.title};" in f"; {named[1]};"}
            cites = tuple(("supersedes", id) for id in earlier.values())
            found[record] = record.but(cites=record.cites + cites)
    return found


def _as_thread(file: File, record: Record, block: Block) -> Record:
    opened = OPENED.search(record.body)
    if opened:
        created = file.parse_date("opened", opened[1], block.line)
        updated = created
        meta = {**record.meta, "opened": opened[1]}
        if opened[3]:
            updated = file.parse_date("closed", opened[3], block.line)
            meta["closed"] = opened[3]
        title = headline(record.body[: opened.start()]) or record.title
        record = record.but(title=title, author=opened[2], created=created, updated=updated, meta=meta)
    is_closed = (opened and opened[3]) or any(map(_CLOSED.search, block.headings))
    if not is_closed:
        return record
    return record.but(status="closed")


def _as_debt(file: File, record: Record, block: Block) -> Record:
    cells = Fields(block.cells)
    found = None
    if any(char.isdigit() for char in cells.text("date found")):
        found = file.date(cells, "date found", at=block.line)
    if not _SETTLED.match(cells.text("status")):
        return record.but(created=found, updated=found)
    day = _DAY.search(cells.text("status"))
    return record.but(status="closed", created=found, updated=try_date(day[0]) if day else found)


def kind_named(name: str) -> str:
    return next((kind for kind in ("rule", "decision", "convention") if kind in name.lower()), "fact")


def read_recent(file: File) -> Iterator[Record]:
    blocks = document_blocks(file)
    curated = next(filter(None, (_CURATED.search(b.text) for b in blocks if b.kind == "comment")), None)
    for block in filter(has_text, _memory_blocks(blocks)):
        record = entry_record(file, block, kind_named(" ".join(block.headings)))
        yield record.but(updated=try_date(curated[1]), author=curated[2]) if curated else record


def read_topical(file: File) -> Iterator[Record]:
    kind = kind_named(file.stem)
    lines = file.text.split("\n")
    for heading, blocks in _sections(_memory_blocks(document_blocks(file))):
        entries = [block for block in blocks if has_text(block)]
        attributes = {
            found[1].lower(): found[2]
            for b in entries
            if b.kind == "item" and (found := _ATTRIBUTE.match(b.text))
        }
        if heading and (any(b.kind != "item" for b in entries) or _ATTRIBUTE_NAMES & attributes.keys()):
            body = "\n".join(lines[heading.end_line : entries[-1].end_line]).strip()
            yield _section(file, heading, entries[-1].end_line, kind, body, attributes)
        else:
            yield from (entry_record(file, block, kind) for block in entries)


def _sections(blocks: list[Block]) -> Iterator[tuple[Block | None, list[Block]]]:
    current: Block | None = None

    def heading_of(block: Block) -> Block | None:
        nonlocal current
        if block.kind == "heading" and block.level <= 2:
            current = block if block.level == 2 else None
        return current

    return ((heading, list(group)) for heading, group in groupby(blocks, heading_of))


def _section(
    file: File, heading: Block, end: int, kind: str, body: str, attributes: dict[str, str]
) -> Record:
    dated = re.search(r"(?<!\s)\s*\((\d{4}-\d\d-\d\d)\)$", heading.text)
    title = plain(heading.text[: dated.start()] if dated else heading.text)
    day = _DAY.search(dated[1] if dated else attributes.get("promoted", ""))
    author = re.search(
        r"(?:^|by )([A-Za-z][\w.-]*)", attributes.get("decided by") or attributes.get("promoted", "")
    )
    decided = try_date(day[0]) if day else None
    return file.record(
        f"{without_extension(file.path)}-{heading_slug(title)}",
        kind,
        title=title,
        titled=True,
        body=body,
        shape="entry",
        author=author[1] if author else None,
        created=decided,
        updated=decided,
        line=heading.line,
        end_line=end,
        body_line=end - body.count("\n"),
        meta={**attributes, "heading": heading.text},
    )
