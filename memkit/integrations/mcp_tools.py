"""The MCP server's tools, as plain methods. Their docstrings are what an agent reads."""

import json
import threading
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from memkit.curate.actions import transact
from memkit.curate.tracking import Tracker
from memkit.formats import FORMATS
from memkit.formats.draft import Draft, writer_of
from memkit.formats.model import Record, Store
from memkit.formats.oacp.layout import home_of
from memkit.formats.ostwin import ranking
from memkit.formats.ostwin.context import MAX_ENTRIES, cross_room
from memkit.formats.ostwin.edit import WRITER
from memkit.formats.ostwin.layout import KINDS, LEDGER, LIMITS, QUERY_CAP
from memkit.formats.view import ViewOptions
from memkit.formats.writer import Entry, default_agent
from memkit.git.locations import work_tree
from memkit.memory import Memory, read
from memkit.sources.snapshot import Request
from memkit.sources.watching import fingerprint
from memkit.tables.export import plain_rows
from memkit.tables.frames import records_frame
from memkit.tables.public import with_private_included
from memkit.text.dates import stamp
from memkit.text.words import clip

_MOST_FINDINGS = 100


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _is_ledger(store: Store) -> bool:
    return (store.format, store.tier) == ("ostwin", "project")


class Tools:
    def __init__(self, request: Request, include_private: bool) -> None:
        self._request, self._include_private = request, include_private
        self._lock = threading.Lock()
        self._seen: int | None = None
        self._refresh()

    def _refresh(self) -> Memory:
        """What may be served, read again if any file has changed."""
        with self._lock:
            if (now := fingerprint(self._request)) != self._seen:
                self._whole = read(self._request)
                self._served = (
                    Memory(with_private_included(self._whole._snapshot))
                    if self._include_private
                    else self._whole
                ).public()
                self._seen = now
            return self._served

    def _nearest(self, format: str) -> Path:
        """Where the owning tool would keep its store for an agent that works here."""
        return next(iter(FORMATS[format].finder.for_project(self._request.here))).resolve()

    def _entries(self, store: str | None) -> tuple[list[Record], list[Record]]:
        """The agent's own ledger in its order, and every other live record as an entry, oldest first."""
        snapshot = self._refresh()._snapshot
        stores = [snapshot.store(store)] if store else snapshot.stores
        ledgers = [contents for contents in stores if _is_ledger(contents.store)]
        nearest = self._nearest("ostwin")
        home = ledgers if len(ledgers) == 1 else [c for c in ledgers if c.store.root == nearest]
        others = [
            record if _is_ledger(contents.store) else _as_entry(contents.store, record)
            for contents in stores
            if contents not in home
            for record in contents.records
            if record.live and record.category != "pointer"
        ]
        others.sort(key=lambda record: record.date.timestamp() if record.date else 0)
        return [record for contents in home for record in contents.records if record.live], others

    def _ledger(self, name: str | None) -> Store:
        self._refresh()
        if name is None:
            stores = [contents.store for contents in self._whole._snapshot.stores]
            nearest = self._nearest("ostwin")
            if found := [store for store in stores if _is_ledger(store) and store.root == nearest]:
                return found[0]
            if not self._request.read_only and (root := self._new_ledger(stores, nearest)):
                return Store("ostwin", root, name="ledger")
        return self._whole._sole("ostwin", name).store

    def _new_ledger(self, stores: list[Store], nearest: Path) -> Path | None:
        """Like OSTwin, the first publish creates the ledger, but only where it will be read back."""
        sources = self._request.sources or self._whole._snapshot.settings.sources
        paths = [source.path for source in sources if source.path and source.format is None]
        ledgers = [store.root for store in stores if _is_ledger(store)]
        if not sources or any(map(nearest.is_relative_to, paths)):
            project = work_tree(self._request.here)
            return None if any(not project or root.is_relative_to(project) for root in ledgers) else nearest
        # A ledger has no place inside another tool's store or home.
        taken = {s.root for s in stores if s.format != "notes"}
        taken |= {home_of(s) for s in stores if s.format == "oacp"}
        free = [path for path in paths if path not in taken]
        return free[0] / ".agents/memory" if free and not ledgers else None

    def memory_publish(
        self,
        kind: str,
        summary: str,
        tags: list[str],
        room_id: str,
        author_role: str,
        ref: str,
        detail: str | None = None,
        supersedes: str | None = None,
        store: str | None = None,
    ) -> str:
        """Add an entry to the shared ledger, and return `published:<id>`.

        `kind` is artifact, decision, interface, convention, warning or code. `summary` may have 4 KB and
        `detail` 16 KB. To replace an entry, give its id as `supersedes`.
        """
        if kind not in KINDS:
            return f"error:invalid kind {kind!r}. Use one of: {', '.join(KINDS)}"
        ledger = self._ledger(store)
        meta = {
            "room_id": room_id,
            "author_role": author_role,
            "ref": ref,
            "detail": detail,
            "supersedes": supersedes,
        }

        def publish(draft: Draft) -> str:
            if not summary.strip():
                raise ValueError("The summary is empty.")
            writer_of(ledger).add(draft, ledger, Entry(kind=kind, summary=summary, tags=tags, meta=meta))
            return f"published:{json.loads(draft.edits[ledger.name, LEDGER].after or b'')['id']}"

        return transact(ledger, author_role, publish)

    def memory_query(
        self,
        tags: list[str] | None = None,
        kind: str | None = None,
        ref: str | None = None,
        room_id: str | None = None,
        author_role: str | None = None,
        exclude_room: str | None = None,
        last_n: int | None = None,
        store: str | None = None,
    ) -> list[str]:
        """Live entries that match all filters, and any of `tags`, as JSON: at most 50, the ledger's first."""
        exact = {"kind": kind, "ref": ref, "room_id": room_id, "author_role": author_role}
        own, others = (
            ranking.query(records, tags=tags, exclude_room=exclude_room, last_n=last_n, cap=None, **exact)[0]
            for records in self._entries(store)
        )
        if last_n and last_n > 0:
            # Other stores only fill the places that the ledger leaves.
            others = others[max(0, len(own) + len(others) - last_n) :]
        found, cut = (own + others)[:QUERY_CAP], max(0, len(own) + len(others) - QUERY_CAP)
        note = [f"{cut} later matches were cut. Narrow the filters, or use last_n."] if cut else []
        return [_json([record.meta for record in found]), *note]

    def memory_search(
        self,
        text: str,
        kind: str | None = None,
        exclude_room: str | None = None,
        max_results: int = 10,
        store: str | None = None,
    ) -> str:
        """Search every store by relevance and recency. Returns entries as JSON, best first."""
        candidates, _ = ranking.query(
            chain(*self._entries(store)), kind=kind, exclude_room=exclude_room, cap=None
        )
        found = [record for record, _ in ranking.search(candidates, text, max_results)]
        if not found and not text.isascii():
            # OSTwin's tokens are ASCII only.
            by_uid = {record.uid: record for record in candidates}
            found = [by_uid[r.uid] for r, _ in self._served._hits(text, None, {}) if r.uid in by_uid][
                : max(max_results, 0)
            ]
        return _json([record.meta for record in found])

    def memory_get_context(
        self,
        room_id: str,
        brief_keywords: list[str] | None = None,
        max_entries: int = MAX_ENTRIES,
        store: str | None = None,
    ) -> str:
        """What other rooms and stores know, as markdown: the best matches for the keywords, or else the latest."""
        options = ViewOptions(room=room_id, keywords=tuple(brief_keywords or ()), limit=max_entries)
        own, others = self._entries(store)
        return cross_room(others + own, options).text

    def memory_list_memories(self, kind: str | None = None, store: str | None = None) -> str:
        """Every live entry as JSON, with the start of its summary and without its detail."""
        return _json(
            [
                ranking.listed(record.meta)
                for record in ranking.query(chain(*self._entries(store)), kind=kind, cap=None)[0]
            ]
        )

    def memory_get(self, uid: str) -> str:
        """One whole record as JSON, live or not, by its uid or by the `id` that another tool returned."""
        snapshot = self._refresh()._snapshot
        return _json(next(plain_rows(records_frame(snapshot, [snapshot.record(uid)]))))

    def memory_check(self, store: str | None = None) -> list[str]:
        """Health findings as JSON, worst first, each with its place and fix. At most 100."""
        table = self._refresh().check()
        if store:
            table = table[table["store"] == self._served._snapshot.store(store).store.name]
        note = (
            [f"{len(table) - _MOST_FINDINGS} more were cut. Name a store."]
            if len(table) > _MOST_FINDINGS
            else []
        )
        return [_json(list(plain_rows(table.head(_MOST_FINDINGS)))), *note]

    def _tracker(self, store: str | None) -> Tracker:
        self._refresh()
        snapshot = self._whole._snapshot
        view = snapshot if self._include_private else self._served._snapshot
        nearest = self._nearest("prd")
        near = (c.store.name for c in snapshot.stores if (c.store.format, c.store.root) == ("prd", nearest))
        target = self._served._sole("prd", store or next(near, None)).store.name
        return Tracker(view, snapshot.store(target).store, snapshot.settings.agent or default_agent())

    def _masked(self, value: Any) -> str:
        return _json(self._served._snapshot.mask.value(value))

    def prd_open_tracking_branch(self, owner: str, store: str | None = None) -> str:
        """For the lead: open a tracking branch for one worker. Returns it, with its DBR id."""
        return self._masked(self._tracker(store).open(owner))

    def prd_update_tracking_branch(
        self, id: str, changes: list[dict[str, Any]], store: str | None = None
    ) -> str:
        """For a worker: propose changes on your own branch.

        Each is {"target": "memory" | "decisions" | "changelog" | "tracking", "record": {...}}. A memory
        record needs claim, source_refs, created_from_session and created_by_agent, and no id.
        """
        return self._masked(self._tracker(store).update(id, changes))

    def prd_promote_tracking_branch(self, id: str, store: str | None = None) -> str:
        """For the lead: give a merged branch's changes their ids. A repeat returns the same result."""
        return self._masked(self._tracker(store).promote(id))

    def prd_status(self, store: str | None = None) -> str:
        """This session's role, and each tracking branch's owner and state."""
        return self._masked(self._tracker(store).status())

    def prd_find(self, kind: str | None = None, text: str | None = None, store: str | None = None) -> str:
        """PRD records by their id's prefix, such as DBR or REQ, and by a part of their text."""
        return self._masked(self._tracker(store).find(kind, text))

    def prd_get(self, id: str, store: str | None = None) -> str:
        """One PRD record by its id."""
        return self._masked(self._tracker(store).get(id))

    def reading(self) -> list[Callable[..., Any]]:
        memory = (
            self.memory_query,
            self.memory_search,
            self.memory_get_context,
            self.memory_list_memories,
            self.memory_get,
            self.memory_check,
        )
        return [*memory, self.prd_status, self.prd_find, self.prd_get]

    def writing(self) -> list[Callable[..., Any]]:
        return [
            self.memory_publish,
            self.prd_open_tracking_branch,
            self.prd_update_tracking_branch,
            self.prd_promote_tracking_branch,
        ]


def _as_entry(store: Store, record: Record) -> Record:
    kind = WRITER.kind_for(store, record)
    summary = clip(record.summary or (record.title if record.titled else record.body), LIMITS["summary"] // 4)
    detail = "" if summary == record.body else clip(record.body, LIMITS["detail"] // 4)
    entry = {
        "id": record.uid,
        "ts": record.date and stamp(record.date),
        "kind": kind,
        "room_id": record.store,
    }
    entry |= {"author_role": record.author or "", "ref": record.uid}
    meta = {**entry, "tags": record.tags, "summary": summary, **({"detail": detail} if detail else {})}
    return replace(record, kind=kind, summary=summary, body=record.body if detail else "", meta=meta)
