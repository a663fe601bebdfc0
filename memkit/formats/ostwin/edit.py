import json
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memkit.errors import RefusedError
from memkit.formats.ostwin.layout import INDEX, KINDS, LEDGER, LIMITS
from memkit.formats.ostwin.read import READER
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Entry, Storage, Writer, choose_kind, promoted_entry
from memkit.markdown.plain_text import headline
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.storage.files import read_if_present, write_atomically
from memkit.storage.locks import Lock
from memkit.text.dates import stamp
from memkit.text.fields import Fields
from memkit.text.words import clip

_KIND_OF_CATEGORY = {"rule": "convention", "decision": "decision", "debt": "warning", "thread": "warning"}
_last_time = 0


def _new_id(kind: str) -> str:
    global _last_time
    _last_time = max(time.time_ns(), _last_time + 1)
    return f"mem-{kind[:3]}-{_last_time}-{os.getpid()}"


def _context_of(record: Record) -> dict[str, Any]:
    fields = Fields(record.meta)
    return {
        "room_id": fields.text("room_id"),
        "ref": fields.text("ref"),
        "supersedes": fields.text("id") or record.id,
        "private": record.private,
    }


def kind_for(record: Record) -> str:
    if record.kind in KINDS:
        return record.kind
    return _KIND_OF_CATEGORY.get(record.category, "artifact")


class OstwinStorage(Storage):
    def locks(self, store: Store) -> Iterable[Lock]:
        return [Lock(store.root / LEDGER, "data")]

    def derive(self, store: Store) -> None:
        ledger = READER.read_store(store, {LEDGER: read_if_present(store.root / LEDGER) or b""})
        live = [record.meta for record in ledger.records if record.live]
        index = {"updated_at": stamp(datetime.now(UTC)), "count": len(live), "entries": live}
        write_atomically(
            store.root / INDEX, json.dumps(index, indent=2).encode(), stage=self.stage(store.root / INDEX)
        )


class OstwinWriter(Writer):
    storage = OstwinStorage()

    def why_read_only(self, store: Store) -> str | None:
        if store.tier == "room":
            return "a channel belongs to its own room"
        return None

    def scaffold(self, folder: Path, project: str | None) -> Mapping[Path, str]:
        return {folder / ".agents/memory" / LEDGER: ""}

    def promotion(self, store: Store, record: Record, given: Entry) -> Entry:
        return promoted_entry(store, record, given, kind_for(record))

    def add(self, draft: Draft, store: Store, entry: Entry) -> str:
        entry.only("A ledger entry", "room_id", "author_role", "ref", "supersedes", "detail", "private")
        kind = choose_kind(entry, KINDS, "decision", store)
        body = entry.body or ""
        summary = (
            entry.summary or entry.title or (headline(body) if entry.origin and len(body) > 400 else body)
        )
        if entry.title and entry.title not in summary:
            summary = f"{entry.title}: {summary}"
        texts = {
            "summary": summary,
            "detail": "\n\n".join(filter(None, ["" if body == summary else body, entry.option("detail")])),
        }
        for key, text in texts.items():
            size = len(text.encode())
            if size > LIMITS[key]:
                raise RefusedError(
                    f"The {key} has {size:,} bytes; OSTwin's limit is {LIMITS[key]:,}. Shorten or split it."
                )
        line: dict[str, Any] = {
            "id": _new_id(kind),
            "ts": stamp(draft.now),
            "kind": kind,
            "room_id": entry.option("room_id", "memkit"),
            "author_role": entry.option("author_role", draft.agent),
            "ref": entry.option("ref", entry.origin or ""),
            "tags": [tag.strip().lower() for tag in entry.tags or ()],
            "summary": summary,
        }
        optional = {"detail": texts["detail"], "supersedes": entry.option("supersedes")}
        line |= {key: text for key, text in optional.items() if text}
        if Fields(entry.meta).flag("private"):
            line |= {"private": True}
        draft.append(store, LEDGER, json.dumps(line))
        return LEDGER

    def supersede(self, draft: Draft, records: Sequence[Record], entry: Entry) -> None:
        first, *others = records
        self.add(draft, draft.store_of(first), replace(entry, meta=_context_of(first) | dict(entry.meta)))
        for other in others:
            self.retire(draft, other, f"merged into the entry that replaces {first.id}")

    def retire(self, draft: Draft, record: Record, reason: str) -> None:
        summary = f"Retracted {record.id}" + (f": {clip(reason, 500)}" if reason else ".")
        entry = Entry(
            summary=summary, kind="warning", tags=["retraction", "ledger"], meta=_context_of(record)
        )
        self.add(draft, draft.store_of(record), entry)

    def drop_copies(self, draft: Draft, copies: Mapping[Record, Record]) -> None:
        for copy, kept in copies.items():
            self.retire(draft, copy, f"a duplicate of {kept.id}")

    def retract(self, draft: Draft, record: Record, replaced: Record | None) -> None:
        if replaced is None:
            self.retire(draft, record, "undone")
        else:
            # Nothing makes a superseded entry live again, so its text is published anew.
            meta = _context_of(replaced) | {"supersedes": record.id, "author_role": replaced.author}
            entry = Entry(replaced.body, replaced.kind, None, replaced.summary, replaced.tags, meta)
            self.add(draft, draft.store_of(record), entry)


WRITER = OstwinWriter()
