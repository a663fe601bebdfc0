"""Plain notes have no index and no archive, so their frontmatter says what became of them."""

from collections.abc import Sequence
from dataclasses import replace

from memkit.errors import RefusedError
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.records import without_extension
from memkit.formats.shared.writer import Entry, Writer, promoted_entry
from memkit.markdown.frontmatter_edit import compose, with_body, with_fields
from memkit.markdown.plain_text import headline
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.text.fields import Fields
from memkit.text.words import digest, slugify


class NotesWriter(Writer):
    def why_read_only(self, store: Store) -> str | None:
        if store.personal:
            return "its tool generates these notes, or keeps an index of them"
        return None

    def promotion(self, store: Store, record: Record, given: Entry) -> Entry:
        return promoted_entry(store, record, given, record.category)

    def add(self, draft: Draft, store: Store, entry: Entry) -> str:
        title = entry.title or headline(entry.text)
        meta = dict(entry.meta)
        path = draft.free_path(store, slugify(str(meta.pop("id", title))) or f"note-{digest(entry.text)}")
        kind = None if entry.kind == "note" else entry.kind
        fields = {"title": title, "description": entry.summary, "type": kind, "tags": entry.tags}
        draft.write(store, path, compose({**fields, "source": entry.origin, **meta}, entry.body or ""))
        return path

    def edit(self, draft: Draft, record: Record, entry: Entry) -> None:
        store = draft.store_of(record)
        fields = Fields(record.meta)
        names = {"title": fields.key("title", "name"), "description": fields.key("description", "summary")}
        given = {
            names[key] or key: value for key, value in zip(names, (entry.title, entry.summary), strict=True)
        }
        text = draft.text(store, record.path)
        changes = entry.changes(**given, type=entry.kind, tags=entry.tags)
        if changes:
            text = with_fields(text, changes)
        draft.write(store, record.path, text if entry.body is None else with_body(text, entry.body))

    def supersede(self, draft: Draft, records: Sequence[Record], entry: Entry) -> None:
        meta = {"supersedes": [record.id for record in records], **entry.meta}
        entry = replace(entry, title=entry.title or records[0].title, meta=meta)
        heir = without_extension(self.add(draft, draft.store_of(records[0]), entry))
        for record in records:
            self.edit(draft, record, Entry(meta={"superseded_by": heir}))

    def retire(self, draft: Draft, record: Record, reason: str) -> None:
        self.edit(draft, record, Entry(meta={"status": "retired", "retired_because": reason or None}))

    def archive(self, draft: Draft, records: Sequence[Record]) -> None:
        for record in records:
            self.retire(draft, record, "")

    def restore(self, draft: Draft, record: Record) -> None:
        if record.status != "archived":
            raise RefusedError(f"{record.uid} is not retired. Edit its `superseded_by` instead.")
        self.edit(draft, record, Entry(meta={"status": None, "retired_because": None}))


WRITER = NotesWriter()
