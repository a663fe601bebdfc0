import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from memkit.errors import RefusedError
from memkit.formats.prd import state
from memkit.formats.prd.layout import BRANCHES, FOLDER, MEMORY, REQUESTS, SUMMARIES, TEXT_KEYS
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Entry, Storage, Writer, promoted_entry, unsupported
from memkit.language.sameness import comparable
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.storage.locks import Lock
from memkit.text.dates import stamp
from memkit.text.fields import Fields
from memkit.text.words import digest

FILES = {
    "decision": "state/decisions.json",
    "changelog": "state/changelog.json",
    "tracking": "state/tracking.json",
}
_PROMOTED = ("source_refs", "source_observations", "created_from_session", "created_by_agent", "confidence")


class PrdStorage(Storage):
    def locks(self, store: Store) -> Iterable[Lock]:
        return [Lock(store.root / "local/memkit.lock", "pid")]

    def advice(self, store: Store, paths: list[str], created: list[str]) -> list[str]:
        return [
            f"The plugin's file shapes were not available to memkit, so the shape of the new {path} is a guess."
            for path in created
            if path.startswith("state/") and not path.startswith(BRANCHES)
        ]


class PrdWriter(Writer):
    storage = PrdStorage()

    def why_read_only(self, store: Store) -> str | None:
        if store.local:
            return "local sessions belong to the plugin; promote from them instead"
        return None

    def scaffold(self, folder: Path, project: str | None) -> Mapping[Path, str]:
        return {
            folder / FOLDER / MEMORY: state.as_file({"records": []}),
            folder / FOLDER / ".gitignore": "local/\n",
        }

    def guard(self, draft: Draft, store: Store, path: str) -> None:
        if not state.is_worker() or not path.startswith("state/"):
            return
        branch = os.environ.get("PRD_TRACKING_BRANCH_ID", "")
        file = draft.stores[store.name].files.get(path)
        owner = None
        if file and file.records:
            owner = Fields(file.records[0].meta).text("owner")
        if path != f"{BRANCHES}{branch}.json" or owner != os.environ.get("PRD_TRACKING_BRANCH_OWNER"):
            raise RefusedError(
                f"A worker writes only its own tracking branch, not {path}. Check PRD_TRACKING_BRANCH_ID and "
                "PRD_TRACKING_BRANCH_OWNER, and leave the rest to the lead."
            )

    def promotion(self, store: Store, record: Record, given: Entry) -> Entry:
        """Make an entry of a record. Only the fields of a memory record leave a session."""
        fields = Fields(record.meta)
        meta = {key: fields.get(key) for key in _PROMOTED if fields.key(key)}
        if record.tier == "session" and record.path.startswith("sessions/"):
            meta.setdefault(
                "created_from_session", fields.text("session_id", "session") or record.path.split("/")[1]
            )
            meta.setdefault("created_by_agent", fields.text("agent_id", "agent") or None)
            if record.id.startswith("OBS-"):
                meta |= {"source_observations": [record.id]}
        entry = promoted_entry(store, record, given, "repo_fact", **meta)
        if given.body is not None:
            return entry
        # Only the claim leaves a session: the rest of an observation may be raw output.
        return replace(entry, body=None if entry.summary else record.body, title=given.title, tags=given.tags)

    def add(self, draft: Draft, store: Store, entry: Entry) -> str:
        meta = {key: value for key, value in entry.meta.items() if value is not None}
        prefix = meta.pop("prefix", None)
        fields = Fields(meta)
        if entry.kind == "session-summary":
            path = SUMMARIES
        else:
            path = FILES.get(entry.kind or "", MEMORY)
        item: dict[str, Any] = {"id": None}
        item |= (
            {"type": entry.kind or "repo_fact", "claim": entry.text}
            if path == MEMORY
            else {"summary": entry.text}
        )
        item |= {key: value for key, value in (("title", entry.title), ("tags", entry.tags)) if value}
        item |= meta | {
            key: fields.items(key) for key in ("source_refs", "source_observations") if key in meta
        }
        if path == MEMORY:
            item.setdefault("confidence", "medium")
        item |= {
            "status": meta.get("status", "active"),
            "created_at": meta.get("created_at", stamp(draft.now)),
        }
        if entry.origin and ".prd.local/" not in entry.origin:
            item |= {"promoted_from": entry.origin}
        state.check_shareable(item, needs_provenance=path == MEMORY)
        if path == SUMMARIES:
            draft.append(
                store, path, json.dumps(item | {"id": item["id"] or f"summary-{digest(repr(item))}"})
            )
        elif "supersedes" in meta or "tracking_branch" in meta or not _already_promoted(draft, store, item):
            item["id"] = item["id"] or state.next_id(
                draft, store, state.prefix_for(draft, store, path, prefix)
            )
            state.append_record(draft, store, path, item)
        return path

    def _update(self, draft: Draft, record: Record, changes: Mapping[str, Any]) -> None:
        if record.shape != "json":
            raise unsupported(record, "changed", "supersede or retire it")
        if record.path.startswith(BRANCHES):
            raise RefusedError(
                f"{record.uid} is a tracking branch. Use `memkit prd update` or `memkit prd promote`."
            )
        if str(changes.get("status")).lower() == "accepted" and record.kind == "request":
            raise RefusedError("A request is accepted only once it is linked. Use `memkit prd accept`.")
        state.check_shareable(changes, needs_provenance=False)
        state.update_record(draft, record, {**changes, "updated_at": stamp(draft.now)})

    def edit(self, draft: Draft, record: Record, entry: Entry) -> None:
        text_key = Fields(record.meta).key(*(key for key in TEXT_KEYS if key != "title")) or "summary"
        given = {text_key: entry.text or None, "type": entry.kind, "title": entry.title, "tags": entry.tags}
        self._update(
            draft,
            record,
            {key: value for key, value in given.items() if value is not None} | dict(entry.meta),
        )

    def supersede(self, draft: Draft, records: Sequence[Record], entry: Entry) -> None:
        first = records[0]
        store = draft.store_of(records[0])
        if first.path == REQUESTS or first.path.startswith(BRANCHES):
            raise RefusedError(
                f"{first.uid} is a proposal, which no record replaces. See `memkit prd --help`."
            )
        inherited = {key: first.meta[key] for key in _PROMOTED if key in first.meta}
        kind = next(
            (kind for kind, path in FILES.items() if path == first.path),
            "session-summary" if first.shape == "line" else entry.kind,
        )
        meta = inherited | {"supersedes": [record.id for record in records]} | dict(entry.meta)
        file = draft.file(store, self.add(draft, store, replace(entry, kind=kind, meta=meta)))
        assert file is not None
        for record in records:
            if record.shape == "json":
                self._update(
                    draft,
                    draft.current(record),
                    {"status": "superseded", "superseded_by": file.records[-1].id},
                )

    def retire(self, draft: Draft, record: Record, reason: str) -> None:
        if record.shape == "line":
            self.supersede(
                draft,
                [record],
                Entry(
                    f"Retracted {record.id}: {reason or 'no longer holds'}",
                    meta={"status": "retired", "private": record.private or None},
                ),
            )
        else:
            self._update(
                draft, record, {"status": "retired", **({"retired_because": reason} if reason else {})}
            )

    def retract(self, draft: Draft, record: Record, replaced: Record | None) -> None:
        if replaced is None:
            self.retire(draft, record, "undone")
        else:
            self.supersede(draft, [record], Entry(replaced.text, meta={"private": replaced.private or None}))

    def archive(self, draft: Draft, records: Sequence[Record]) -> None:
        for record in records:
            self._update(draft, record, {"status": "archived"})

    def restore(self, draft: Draft, record: Record) -> None:
        if record.status == "superseded":
            raise RefusedError(f"{record.uid} was replaced by another record. Supersede that one instead.")
        self._update(draft, record, {"status": "active", "retired_because": None})


def _already_promoted(draft: Draft, store: Store, item: Mapping[str, Any]) -> bool:
    session = item.get("created_from_session")
    return "claim" in item and any(
        record.meta.get("created_from_session") == session
        and comparable(record.summary) == comparable(item["claim"])
        for record in draft.records(store, MEMORY)
    )


WRITER = PrdWriter()
