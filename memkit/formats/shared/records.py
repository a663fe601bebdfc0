"""The ways of making a record that formats share."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from memkit.language.word_lists.common import VAGUE_HEADING
from memkit.markdown.blocks import Block, split_blocks
from memkit.markdown.frontmatter import Note
from memkit.markdown.plain_text import headline, plain
from memkit.model.contents import File
from memkit.model.record import STATUSES, Record
from memkit.privacy.marks import mark_among
from memkit.secrets.finder import mask_secrets
from memkit.secrets.home_paths import mask_home_paths
from memkit.text.fields import Fields, as_tags
from memkit.text.words import digest, one_line, slugify

ENTRY_BLOCKS = ("item", "row", "paragraph", "code")
_SHORT_TITLE = 24
_RETIRED = frozenset({"retired", "deprecated", "rejected", "deleted", "obsolete"})
_NOTHING = frozenset({"none", "n/a", "null", "false", "-"})
_FIRST_HEADING = re.compile(r"\s*(?:<!--.*?-->\s*)?#{1,6}[ \t]+([^\n]*\S)", re.DOTALL)
LEAD_IN = re.compile(r"\*\*[^*\n]+\*\*|.{1,200}[:：]\**")
_RELATIONS = (
    ("supersedes", ("supersedes",)),
    ("superseded_by", ("superseded_by",)),
    ("related", ("related", "relates_to")),
    ("source", ("source", "promoted_from")),
)


def without_extension(path: str) -> str:
    return path.rpartition(".")[0]


def references(fields: Fields, *keys: str) -> list[str]:
    """List the references under these keys, without the words that people write for "none"."""
    return [ref for ref in fields.items(*keys) if ref.lower() not in _NOTHING]


def declared(fields: Fields) -> tuple[tuple[str, str], ...]:
    return tuple((relation, ref) for relation, keys in _RELATIONS for ref in references(fields, *keys))


def lifecycle(fields: Fields) -> str:
    """Return the status that a record's own fields give it. An unknown word is live."""
    word = fields.text("status").lower()
    if references(fields, "superseded_by"):
        return "superseded"
    if word in _RETIRED:
        return "archived"
    return word if word in STATUSES else "active"


def first_heading(body: str) -> str:
    found = _FIRST_HEADING.match(body)
    return plain(found[1]) if found else ""


def first_line(text: str, start: int) -> int:
    """Return the first filled line of a text that begins on line `start`."""
    return start + len(text) - len(text.lstrip("\n"))


def note_fields(note: Note) -> Fields:
    """Return the top-level keys, and those that Claude Code nests under `metadata`."""
    fields = Fields(note.fields)
    nested = fields.get("metadata")
    if not isinstance(nested, dict):
        return fields
    return Fields(note.fields | {key: value for key, value in nested.items() if fields.key(key) is None})


def note_record(file: File, note: Note, kind: str = "note", title: str = "") -> Record:
    """Make the record of a whole markdown file, with whatever its frontmatter says."""
    fields = note_fields(note)
    body = note.body.strip("\n").rstrip()
    return file.record(
        without_extension(file.path),
        fields.text("type", "kind").lower() or kind,
        title=title or one_line(fields.text("title", "name")) or first_heading(body) or file.stem,
        titled=True,
        summary=fields.text("description", "summary"),
        body=body,
        body_line=first_line(note.body, note.body_line),
        shape="file",
        status=lifecycle(fields),
        tags=as_tags(fields.items("tags")),
        author=fields.text("author", "agent") or None,
        created=file.date(fields, "created", "created_at", "date", at=note),
        updated=file.date(fields, "updated", "modified", "updated_at", "last_updated", at=note),
        meta=fields.raw,
        cites=declared(fields),
    )


def read_note(file: File) -> list[Record]:
    """Read a file as one record, or as none if it is empty."""
    note = file.note()
    if note.fields or note.body.strip():
        return [note_record(file, note)]
    return []


def document_blocks(file: File) -> list[Block]:
    """Mark a file as a document, and split what follows its frontmatter."""
    note = file.note()
    file.document = True
    blocks = []
    for block, following in pairwise([*split_blocks(note.body, note.body_line), None]):
        assert block is not None
        blocks.append(block)
        is_empty = following is None or (following.kind == "heading" and following.level <= block.level)
        if block.kind == "heading" and block.level > 1 and is_empty and len(block.text.split()) >= 4:
            # A sentence with nothing under it is the entry itself, not the name of a section.
            blocks.append(replace(block, kind="paragraph", headings=block.headings[:-1]))
    file.lead_ins = dict(_lead_ins(blocks))
    return blocks


def _lead_ins(blocks: list[Block]) -> Iterator[tuple[int, str]]:
    title = label = ""
    has_several_titles = sum(block.kind == "heading" and block.level == 1 for block in blocks) > 1
    for block in blocks:
        if block.kind == "heading" and block.level == 1 and has_several_titles:
            title = block.text
        if block.kind not in ("item", "row", "comment"):
            label = ""
            if block.kind == "paragraph" and LEAD_IN.fullmatch(block.text):
                label = block.text
        lead_in = f"{title} {label if block.kind in ('item', 'row') else ''}".strip()
        if lead_in:
            yield block.line, lead_in


def heading_slug(title: str) -> str:
    """Make a heading's part of an id. In a slug, a secret would be published and no longer be recognised."""
    is_plain = title.isascii() and mask_secrets(mask_home_paths(title)) == title
    return (slugify(title) if is_plain else "") or digest(title)


def entry_id(path: str, text: str) -> str:
    return f"{without_extension(path)}-{digest(one_line(unicodedata.normalize('NFC', text)))}"


def entry_record(file: File, block: Block, kind: str) -> Record:
    """Make the record of one list item, table row or paragraph."""
    cells = [(name, cell) for name, cell in block.cells.items() if cell]
    body = block.text
    if cells:
        body = "\n\n".join(
            [cells[0][1], "\n".join(f"- **{name}:** {cell}" for name, cell in cells[1:])]
        ).strip()
    return file.record(
        entry_id(file.path, body),
        kind,
        title=_standing_alone(headline(body), block.headings) or file.stem,
        body=body,
        shape="entry",
        line=block.line,
        end_line=block.end_line,
        body_line=0 if cells else block.line,
        lead_in=(file.lead_ins or {}).get(block.line, ""),
        meta=block.cells | heading_field(block),
    )


def heading_field(block: Block) -> dict[str, str]:
    """Return the part of a record's `meta` that says what its block stands under."""
    if not block.headings:
        return {}
    return {"heading": " / ".join(block.headings)}


def _standing_alone(title: str, headings: tuple[str, ...]) -> str:
    """Put the nearest heading that names a subject before a title of a word or two, which says little without it."""
    if not title or len(title) > _SHORT_TITLE or title.count(" ") > 1:
        return title
    subject = next(
        (
            h
            for h in map(plain, reversed(headings))
            if any(map(str.isalpha, h)) and not VAGUE_HEADING.fullmatch(h)
        ),
        "",
    ).rstrip(":")
    if subject and subject.lower() not in title.lower() and len(subject) <= 60:
        return f"{subject}: {title}"
    return title


def has_text(block: Block) -> bool:
    return block.kind in ENTRY_BLOCKS and bool(any(block.cells.values()) if block.cells else block.text)


def line_record(
    file: File, fields: Fields, line: int, kind: str, summary: str, body: str, /, **more: Any
) -> Record:
    """Make the record of one JSON object.

    Without an id of its own it gets one from its content, which outlasts moves.
    """
    return file.record(
        fields.text("id") or digest(json.dumps(fields.raw, sort_keys=True), 12),
        kind,
        title=headline(summary or body) or kind,
        summary=summary,
        body=body,
        shape="line",
        tags=as_tags(fields.items("tags")),
        line=line,
        end_line=line,
        meta=fields.raw,
        withheld=file.reason_from(mark_among(fields, line)),
        **more,
    )
