"""Sections of instruction files. A tool loads every word of them, so what is retired is taken out."""

from collections.abc import Sequence
from dataclasses import replace

from memkit.errors import RefusedError
from memkit.formats.instructions.gathering import definition_kind
from memkit.formats.instructions.places import owner_of
from memkit.formats.shared import documents
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Entry, Writer, choose_kind, promoted_entry
from memkit.markdown.blocks import Block, blocks_of
from memkit.markdown.frontmatter_edit import with_body, with_fields
from memkit.markdown.plain_text import headline
from memkit.model.record import DEFINITIONS, INSTRUCTION, Record
from memkit.model.store import Store
from memkit.text.words import one_line

_USUAL_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md")


class InstructionsWriter(Writer):
    retire_deletes = True

    def guard(self, draft: Draft, store: Store, path: str) -> None:
        if owner_of(path) is None and definition_kind(store, path) is None:
            raise RefusedError(f"{path} is no instruction file by its name. Edit it as any other document.")

    def promotion(self, store: Store, record: Record, given: Entry) -> Entry:
        return promoted_entry(store, record, replace(given, tags=()), INSTRUCTION)

    def add(self, draft: Draft, store: Store, entry: Entry) -> str:
        """Add a section at the end of `meta["file"]`, or else of the project's main file."""
        choose_kind(entry, (INSTRUCTION, "rule"), INSTRUCTION, store)
        entry.only("A section of an instruction file", "file")
        usual = next((path for path in _USUAL_FILES if draft.file(store, path)), _USUAL_FILES[0])
        path = entry.option("file", usual)
        title = one_line(entry.title or headline(entry.text))
        if path in draft.stores[store.name].links or (
            not draft.file(store, path) and (store.root / path).exists()
        ):
            raise RefusedError(
                f"{store.root / path} is a symlink, or was not read. Name the real file in `meta`."
            )
        draft.write(
            store, path, documents.append_block(draft.text(store, path), f"## {title}\n\n{entry.text}")
        )
        return path

    def edit(self, draft: Draft, record: Record, entry: Entry) -> None:
        store = draft.store_of(record)
        choose_kind(entry, (record.kind,), record.kind, store)
        if record.kind in DEFINITIONS:
            _edit_definition(draft, record, entry)
            return
        entry.only("A section of an instruction file")
        text = draft.text(store, record.path)
        heading = _heading_of(text, record)
        if entry.summary or entry.tags or (entry.title and not heading):
            raise RefusedError(
                f"{record.uid} is a section of {record.path}. Give `body`, or `title` for its heading."
            )
        if entry.body is not None:
            text = documents.replace_lines(text, record.body_line, record.end_line, entry.body.strip("\n"))
        if entry.title and heading:
            lines = text.split("\n")
            # An underlined heading keeps its underline.
            hashes = "" if heading.end_line > heading.line else f"{'#' * heading.level} "
            lines[heading.line - 1] = hashes + one_line(entry.title)
            text = "\n".join(lines)
        draft.write(store, record.path, text)

    def supersede(self, draft: Draft, records: Sequence[Record], entry: Entry) -> None:
        self.edit(draft, records[0], replace(entry, body=entry.text, summary=None))
        for record in records[1:]:
            self.retire(draft, draft.current(record), "")

    def retire(self, draft: Draft, record: Record, reason: str) -> None:
        store = draft.store_of(record)
        if record.kind in DEFINITIONS:
            draft.delete(store, record.path)
            return
        text = draft.text(store, record.path)
        headings = [b for b in blocks_of(text) if b.kind == "heading" and b.line >= record.line]
        # A heading that has subsections stays for them.
        following = next((block for block in headings if block.line > record.end_line), None)
        stays = following and _heading_of(text, record) and following.level > headings[0].level
        draft.write(
            store,
            record.path,
            documents.without(text, [(record.body_line if stays else record.line, record.end_line)]),
        )

    def archive(self, draft: Draft, records: Sequence[Record]) -> None:
        raise RefusedError(
            f"Instruction files have no archive. Retire {records[0].uid}; an undo brings it back."
        )


def _edit_definition(draft: Draft, record: Record, entry: Entry) -> None:
    if entry.title or entry.tags or record.path.endswith(".toml"):
        raise RefusedError(
            f"memkit changes only the `body` and `summary` of a {record.kind} in markdown. Edit {record.path} by hand."
        )
    store = draft.store_of(record)
    text = draft.text(store, record.path)
    changes = entry.changes(description=entry.summary)
    if changes:
        text = with_fields(text, changes)
    draft.write(store, record.path, text if entry.body is None else with_body(text, entry.body))


def _heading_of(text: str, record: Record) -> Block | None:
    """Return a section's heading. What stands before a file's first heading has none."""
    first = next((block for block in blocks_of(text) if block.line == record.line), None)
    if first and first.kind == "heading" and record.line < record.body_line:
        return first
    return None


WRITER = InstructionsWriter()
