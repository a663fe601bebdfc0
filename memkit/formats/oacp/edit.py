import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from memkit.errors import RefusedError, UsageError
from memkit.formats.oacp import entries, layout, merges
from memkit.formats.oacp.events import write_debrief, write_event
from memkit.formats.oacp.sync import home_lock
from memkit.formats.shared import documents
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import (
    Entry,
    Known,
    Move,
    Storage,
    Writer,
    choose_kind,
    promoted_entry,
    unsupported,
)
from memkit.markdown.blocks import split_cells
from memkit.markdown.frontmatter_edit import compose, with_body, with_fields
from memkit.markdown.plain_text import headline
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.storage.locks import Lock
from memkit.text.fields import Fields, fold_key
from memkit.text.words import digest, one_line, slugify

_ADDERS = {
    "fact": (layout.FACTS, entries.with_fact),
    "rule": (layout.FACTS, entries.with_fact),
    "decision": (layout.DECISIONS, entries.with_decision),
    "thread": (layout.THREADS, entries.with_thread),
    "debt": (layout.DEBT, entries.with_debt),
}
_ARCHIVABLE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")


class OacpStorage(Storage):
    def locks(self, store: Store) -> Iterable[Lock]:
        home = layout.home_of(store)
        if not (home / ".git").exists():
            return ()
        return [home_lock(home)]

    def stage(self, path: Path) -> Path:
        return path.with_name(f".stage.{path.name[:200]}.memkit")

    def other_name(self, path: str, mark: str) -> str | None:
        if not path.startswith("events/"):
            return None
        return f"{path[:-3][:77].rstrip('-')}-{mark}.md"


class OacpWriter(Writer):
    storage = OacpStorage()

    def scaffold(self, folder: Path, project: str | None) -> Mapping[Path, str]:
        org = folder / layout.ORG_FOLDER
        files = {org / name: entries.TITLES[name] for name in layout.ORG_FILES}
        files[org / layout.RECENT] += "".join(
            f"\n## {heading}\n" for heading in entries.RECENT_SECTIONS.values()
        )
        files |= {org / name / ".gitkeep": "" for name in ("events", "debriefs")}
        if project:
            if not layout.PROJECT.fullmatch(project):
                raise UsageError(
                    f"{project!r} is no OACP project name: it may not start with a dot or hold a slash."
                )
            memory = folder / "projects" / project / "memory"
            files |= {memory / name: entries.TITLES[name] for name in layout.PROJECT_FILES}
            files[memory / layout.DEBT] += f"\n{entries.DEBT_TABLE}\n"
        return files

    def guard(self, draft: Draft, store: Store, path: str) -> None:
        if (
            layout.is_org(store)
            and not path.startswith(("events/", "debriefs/"))
            and draft.role != "coordinator"
        ):
            raise RefusedError(
                f"Only the coordinator edits {path}. Propose the change as a `rule` or `decision` event, "
                "or act as coordinator: --role coordinator, or `role` in memkit.toml."
            )

    def is_fixed(self, record: Record) -> bool:
        return record.is_event or record.kind == "debrief" or record.path == layout.DECISIONS

    def may_repeat(self, record: Record) -> bool:
        """Tell whether a record is, or was, in `recent.md`, which is a summary of the other files."""
        return self.is_fixed(record) or record.path in (layout.RECENT, entries.EARLIER)

    def is_finished(self, record: Record) -> bool:
        return record.path == layout.THREADS and record.status == "closed"

    def shrinking(
        self, draft: Draft, store: Store, known: Known, to_list: Sequence[Record]
    ) -> Iterable[Move]:
        file = draft.file(store, layout.RECENT) if layout.is_org(store) else None
        if file and file.records and not entries.fits_recent(file.text):
            reason = f"{file.path} is over its budget"
            yield Move("shrink", reason, [file.path], file.text, partial(entries.shrink_recent, store=store))

    def owns_merge(self, store: Store, path: Path) -> bool:
        return store.root == path.parent.parent / "memory"

    def merge_entries(self, draft: Draft, store: Store, path: Path) -> Iterable[Entry]:
        return merges.missing_entries(draft, store, path)

    def add_pattern(self, draft: Draft, store: Store, title: str, events: Sequence[Record]) -> None:
        """Draft an entry in the newest event's own words, of which a person makes a rule."""
        body = f"A draft from {len(events)} events. The latest says:\n\n> {one_line(events[-1].body)}"
        file = "decisions.md"
        if any(event.kind == "rule" for event in events):
            file = "rules.md"
        meta = {"file": file, "sources": [event.path for event in events]}
        self.add(draft, store, Entry(body, title=title, meta=meta))

    def promotion(self, store: Store, record: Record, given: Entry) -> Entry:
        if record.kind == "debrief" and layout.is_org(store) and given.body is None and not given.summary:
            raise RefusedError(
                f"A debrief's raw text never goes into events or curated files. Give what {record.uid} "
                "taught as the `summary`."
            )
        if record.kind == "debrief":
            if given.summary:
                given = replace(given, body=given.body or "")
        if not layout.is_org(store):
            return promoted_entry(
                store, record, given, record.category if record.category in _ADDERS else "fact"
            )
        meta = {"project": record.project}
        if record.store == store.name and record.is_event:
            meta = {"file": "rules.md" if record.kind == "rule" else "decisions.md"}
        kind = record.category if record.category in layout.EVENT_TYPES else "event"
        return promoted_entry(store, record, given, kind, **({} if "file" in given.meta else meta))

    def add(self, draft: Draft, store: Store, entry: Entry) -> str:
        if layout.is_org(store):
            if "file" in entry.meta:
                return self._add_curated(draft, store, entry)
            kind = choose_kind(entry, (*layout.EVENT_TYPES, "debrief"), "event", store)
            if kind == "debrief":
                return write_debrief(draft, store, entry)
            return write_event(draft, store, kind, entry)
        kind = choose_kind(entry, (*_ADDERS, "note"), "fact", store)
        if kind == "note":
            path = draft.free_path(store, slugify(entry.title or headline(entry.text)) or digest(entry.text))
            fields = {"title": entry.title, "tags": entry.tags, "source": entry.origin, **entry.meta}
            needs_head = any(fields.values()) or entry.text.startswith("---")
            draft.write(store, path, compose(fields, entry.text) if needs_head else entry.text + "\n")
            return path
        path, adder = _ADDERS[kind]
        draft.write(store, path, adder(draft, entries.opened(draft, store, path), entry))
        return path

    def _add_curated(self, draft: Draft, store: Store, entry: Entry) -> str:
        path = entry.option("file")
        if not _ARCHIVABLE.fullmatch(path) or not path.endswith(".md"):
            raise RefusedError(f"{path!r} is no name for a topical file. Use one like `rules.md`.")
        text = entries.opened(draft, store, path)
        if path == layout.RECENT:
            entry.only("An entry of recent.md", "file", "heading")
            heading = entry.option("heading") or entries.RECENT_SECTIONS.get(
                entry.kind or "", "Current State"
            )
            draft.write(
                store, path, documents.add_under(text, heading, documents.bullet(documents.entry_text(entry)))
            )
        else:
            draft.write(store, path, entries.with_section(draft, text, entry))
        return path

    def edit(self, draft: Draft, record: Record, entry: Entry) -> None:
        store = draft.store_of(record)
        if self.is_fixed(record):
            raise unsupported(record, "edited", "supersede it")
        text = draft.text(store, record.path)
        if record.shape == "file":
            text = with_fields(
                text, entry.changes(title=entry.title, description=entry.summary, tags=entry.tags)
            )
            draft.write(store, record.path, text if entry.body is None else with_body(text, entry.body))
        elif record.titled:
            entry.only("A topical entry")
            if entry.title:
                heading = f"## {one_line(entry.title)}"
            else:
                heading = text.split("\n")[record.line - 1]
            new = f"{heading}\n\n{entries.section_prose(entry.text or record.body)}"
            draft.write(store, record.path, documents.replace_lines(text, record.line, record.end_line, new))
        elif entry.meta and (row := documents.source_lines(text, record)).lstrip().startswith("|"):
            row = _changed_row(row, record, entry)
            draft.write(store, record.path, documents.replace_lines(text, record.line, record.line, row))
        else:
            documents.reword(draft, record, entry)

    def supersede(self, draft: Draft, records: Sequence[Record], entry: Entry) -> None:
        first, *others = records
        store = draft.store_of(first)
        if first.is_event:
            meta = {
                "project": first.project,
                "supersedes": f"event/{first.id}",
                "private": first.private or None,
            }
            self.add(draft, store, replace(entry, meta=meta | dict(entry.meta)))
        elif first.path == layout.DECISIONS:
            # The log has no links: a later entry overrides an earlier one in prose.
            why = f"{entry.option('why')} Replaces: {'; '.join(record.title for record in records)}."
            self.add(draft, store, replace(entry, meta={**entry.meta, "why": why}))
            return
        elif first.kind == "debrief":
            self.add(draft, store, replace(entry, meta={"project": first.project, **entry.meta}))
        else:
            self.archive(draft, [first])
            place = {}
            heading = documents.heading_of(first)
            if layout.is_org(store):
                place["file"] = first.path
            if heading and entry.kind == first.kind and first.path in (layout.FACTS, layout.RECENT):
                place["heading"] = heading
            kind = "note" if first.shape == "file" and entry.kind == first.kind else entry.kind
            title = entry.title or (first.title if first.titled else None)
            path = self.add(
                draft, store, replace(entry, kind=kind, title=title, meta=place | dict(entry.meta))
            )
            if first.titled and first.shape == "entry":
                _name_successor(draft, first, path)
        for other in others:
            self.retire(draft, draft.current(other), f"merged into what replaces {first.id}")

    def retire(self, draft: Draft, record: Record, reason: str) -> None:
        if record.is_event or record.kind == "debrief":
            body = f"Retracted {record.id}" + (f": {reason}" if reason else ".")
            kind = "event" if record.is_event else "debrief"
            self.supersede(draft, [record], Entry(body, kind, "Retraction"))
        elif record.kind == "debt" and Fields(record.meta).key("status"):
            status = f"Closed {draft.today}" + (f" ({reason})" if reason else "")
            self.edit(draft, record, Entry(meta={"status": status}))
        else:
            self.archive(draft, [record])

    def retract(self, draft: Draft, record: Record, replaced: Record | None) -> None:
        if replaced is None:
            self.retire(draft, record, "undone")
        else:
            meta = {"project": replaced.project, "private": replaced.private or None}
            self.supersede(draft, [record], Entry(replaced.body, replaced.kind, meta=meta))

    def archive(self, draft: Draft, records: Sequence[Record]) -> None:
        prefix = f"archive/{draft.now:%Y%m%dT%H%M%SZ}_"
        for record in records:
            if self.is_fixed(record) and not record.is_event:
                raise unsupported(record, "removed", "supersede it")
            if record.is_event:
                draft.move_record(record, f"events/archive/{record.path.rpartition('/')[2]}")
            elif record.shape == "file" and _ARCHIVABLE.fullmatch(record.path):
                draft.move_record(record, prefix + record.path)
            elif record.shape == "file":
                raise RefusedError(
                    f"OACP archives only names of letters, digits, `.`, `_` and `-`. Rename {record.path} first."
                )
        documents.archive_entries(
            draft,
            [record for record in records if record.shape == "entry"],
            lambda r: prefix + (("" if r.private else slugify(r.title, 50)) or digest(r.body)),
        )

    def drop_copies(self, draft: Draft, copies: Mapping[Record, Record]) -> None:
        self.archive(draft, documents.drop_repeats(draft, copies))

    def restore(self, draft: Draft, record: Record) -> None:
        store = draft.store_of(record)
        fields = Fields(record.meta)
        name = record.path.rpartition("/")[2]
        if record.path.startswith("events/archive/"):
            draft.move_record(record, f"events/{name}")
        elif not record.path.startswith("archive/"):
            raise RefusedError(
                f"{record.uid} is {record.status}, not archived. Edit it, or add its text again."
            )
        elif not layout.ARCHIVE_PREFIX.match(name):
            raise RefusedError(f"{record.uid} has no timestamp prefix. Move it by hand.")
        elif origin := fields.text(documents.ARCHIVED_FROM):
            if not _ARCHIVABLE.fullmatch(origin) or not origin.endswith(".md"):
                raise RefusedError(
                    f"`{documents.ARCHIVED_FROM}` in {record.path} is not a file of this store. Correct it."
                )
            text = entries.opened(draft, store, origin)
            is_row = record.body.startswith("|")
            if is_row:
                text = entries.with_row(text, record.body)
            else:
                text = documents.add_under(text, fields.text("heading"), record.body)
            draft.write(store, origin, text)
            draft.delete(store, record.path)
        else:
            draft.move_record(record, layout.ARCHIVE_PREFIX.sub("", name, count=1))


def _name_successor(draft: Draft, old: Record, path: str) -> None:
    """Name a section's successor in its archived copy.

    The successor is the last in the file, and keeps its id when edited.
    """
    store = draft.store_of(old)
    copy = next(made for (_, made), uid in reversed(draft.made_for.items()) if uid == old.uid)
    file = draft.file(store, path)
    if file and file.records:
        draft.write(store, copy, with_fields(draft.text(store, copy), {"superseded_by": file.records[-1].id}))


def _changed_row(row: str, record: Record, entry: Entry) -> str:
    """Change only the named cells of a row, so that the others keep their padding."""
    columns = [fold_key(name) for name in record.meta if name != "heading"][: len(split_cells(row))]
    values = {fold_key(key): entry.option(key) for key in entry.meta} | (
        {columns[0]: entry.body} if entry.body else {}
    )
    unknown = values.keys() - set(columns)
    if unknown:
        raise RefusedError(f"The table has no column {unknown.pop()!r}. It has: {', '.join(columns)}.")
    cells = re.split(r"(?<!\\)\|", row)
    for name, value in values.items():
        cells[columns.index(name) + 1] = f" {documents.cell(value)} "
    return "|".join(cells)


WRITER = OacpWriter()
