"""`Ledger`: what OSTwin's own tools would return."""

import json
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import pandas as pd

from memkit.curate import operations
from memkit.curate.transactions import transact
from memkit.errors import UsageError
from memkit.formats import PLAIN_NOTES
from memkit.formats.ostwin import ranking
from memkit.formats.ostwin.context import MAX_ENTRIES, cross_room
from memkit.formats.ostwin.edit import kind_for
from memkit.formats.ostwin.layout import KINDS, LEDGER, LIMITS, QUERY_CAP
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Entry, default_agent
from memkit.git.locations import work_tree
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.sources.snapshot import Snapshot
from memkit.syncing.stores import policy_of
from memkit.tables.frames import TEXT, frame, records_frame, scored_frame, text_columns
from memkit.tables.search import SearchIndex
from memkit.tables.searcher import Searcher
from memkit.text.dates import stamp
from memkit.text.words import clip


class Ledger:
    """An OSTwin ledger under OSTwin's own rules and caps. Made by `Memory.ledger`.

    >>> memory.ledger("docks.ostwin").list()
    """

    def __init__(self, snapshot: Snapshot, searcher: Searcher, store: str | None, with_others: bool) -> None:
        self._snapshot = snapshot
        self._searcher = searcher
        self._name = store
        self._with_others = with_others
        if not with_others:
            snapshot.sole("ostwin", store)

    @cached_property
    def _records(self) -> tuple[list[Record], list[Record]]:
        """The agent's own ledger in its order, and every other live record as an entry, oldest first."""
        snapshot = self._snapshot
        if not self._with_others:
            return snapshot.sole("ostwin", self._name).records, []
        stores = [snapshot.store(self._name)] if self._name else snapshot.stores
        ledgers = [contents for contents in stores if _is_ledger(contents.store)]
        if len(ledgers) == 1:
            own = ledgers
        else:
            own = [c for c in ledgers if c.store.root == snapshot.nearest("ostwin")]
        others = [
            record if contents in ledgers else _as_entry(record)
            for contents in stores
            if contents not in own
            for record in contents.records
            if record.live and record.category != "pointer"
        ]
        others.sort(key=lambda record: record.date.timestamp() if record.date else 0)
        return [record for contents in own for record in contents.records], others

    def query(
        self,
        *,
        kind: str | None = None,
        tags: Sequence[str] | None = None,
        ref: str | None = None,
        room_id: str | None = None,
        author_role: str | None = None,
        exclude_room: str | None = None,
        last_n: int | None = None,
        cap: int = QUERY_CAP,
    ) -> pd.DataFrame:
        """Return the live entries that match every filter, as `memory_query` does.

        Args:
            kind, ref, room_id, author_role: Exact values of these fields.
            tags: Any of these tags.
            exclude_room: A room to leave out.
            last_n: Only this many of the latest.
            cap: The most rows. It keeps the oldest matches; `attrs["cut"]` says how many it dropped.

        >>> memory.ledger().query(tags=["firmware"], last_n=3)
        """
        if cap < 0:
            raise UsageError(f"`cap` cannot be negative. OSTwin documents {QUERY_CAP}, and applies 20.")
        exact = {"kind": kind, "ref": ref, "room_id": room_id, "author_role": author_role}
        wanted = [tags] if isinstance(tags, str) else tags
        own, others = (
            ranking.query(records, tags=wanted, exclude_room=exclude_room, last_n=last_n, **exact)
            for records in self._records
        )
        if last_n and last_n > 0:
            # Other stores only fill the places that the ledger leaves.
            others = others[max(0, len(own) + len(others) - last_n) :]
        table = records_frame(self._snapshot, (own + others)[:cap])
        table.attrs["cut"] = len(own) + len(others) - len(table)
        return table

    def search(
        self,
        text: str,
        *,
        kind: str | None = None,
        exclude_room: str | None = None,
        max_results: int = 10,
        meaning: bool | None = None,
    ) -> pd.DataFrame:
        """Search as `memory_search` does. The table has the records' columns and `score`.

        Args:
            text: The words to look for.
            kind, exclude_room: As in `query`.
            max_results: The most rows.
            meaning: Rank as `Memory.search` does with it, and not by OSTwin's rules.

        >>> memory.ledger().search("station reconnect")
        """
        candidates = ranking.query(chain(*self._records), kind=kind, exclude_room=exclude_room)
        if self._snapshot.settings.search.uses_meaning(meaning):
            entries = {entry.uid: entry for entry in candidates}
            pointers = self._searcher.words.topics

            def is_candidate(record: Record) -> bool:
                return pointers.get(record, record).uid in entries

            found = self._searcher.search(text, max(max_results, 0), is_candidate, meaning=True)
            return scored_frame(self._snapshot, [(entries[hit.uid], score) for hit, score in found.hits])
        hits = ranking.search(candidates, text, max_results)
        if self._with_others and not hits and not text.isascii():
            # OSTwin's tokens are ASCII only.
            hits = SearchIndex(candidates).search(text, max(max_results, 0), bool)
        return scored_frame(self._snapshot, hits)

    def context(self, room: str, keywords: Sequence[str] = (), limit: int = MAX_ENTRIES) -> str:
        """Return what other rooms know, as markdown, as `memory_get_context` does.

        Args:
            room: The agent's own room, which is left out.
            keywords: The words that choose entries. Without any, the latest are shown.
            limit: The most entries.

        >>> print(memory.ledger().context("room-003", ["firmware"]))
        """
        own, others = self._records
        words = keywords if isinstance(keywords, str) else " ".join(keywords)
        return cross_room(others + own, "", room, words, limit).text

    def publish(self, kind: str, summary: str, tags: Sequence[str] = (), **fields: str | None) -> str:
        """Append an entry at once and return its id, as `memory_publish` does.

        Args:
            kind: artifact, decision, interface, convention, warning or code.
            summary, tags: The entry's fields of these names.
            **fields: `room_id`, `author_role`, `ref`, `detail` and `supersedes`.

        >>> memory.scratch().ledger().publish("warning", "Modems sleep.", room_id="room-003", ref="EPIC-3")
        """
        if kind not in KINDS:
            raise UsageError(f"invalid kind {kind!r}. Use one of: {', '.join(KINDS)}")
        if not summary.strip():
            raise UsageError("The summary is empty.")
        store = (None if self._name else self._new_ledger()) or self._snapshot.sole(
            "ostwin", self._name
        ).store

        def append(draft: Draft) -> str:
            operations.add(draft, store, Entry(kind=kind, summary=summary, tags=tags, meta=fields))
            return str(json.loads(draft.edits[store.name, LEDGER].after or b"")["id"])

        return transact(store, fields.get("author_role") or default_agent(), append)

    def _new_ledger(self) -> Store | None:
        """Return the ledger that a first publish creates, as in OSTwin, but only where it will be read back."""
        request = self._snapshot.request
        nearest = self._snapshot.nearest("ostwin")
        stores = [contents.store for contents in self._snapshot.stores]
        ledgers = [store.root for store in stores if _is_ledger(store)]
        if request.read_only or self._snapshot.is_view or nearest in ledgers or not self._with_others:
            return None
        sources = request.sources or self._snapshot.settings.sources
        paths = [source.path for source in sources if source.path and source.format is None]
        if not sources or any(map(nearest.is_relative_to, paths)):
            project = work_tree(request.here)
            is_first = not any(not project or root.is_relative_to(project) for root in ledgers)
            if not is_first:
                return None
            return Store("ostwin", nearest, name="ledger")
        # A ledger has no place inside another tool's store or synced folder.
        taken = {s.root for s in stores if s.format != PLAIN_NOTES and not s.among_code} | {
            p.root for p in map(policy_of, stores) if p
        }
        free = [path for path in paths if path not in taken]
        if free and not ledgers:
            return Store("ostwin", free[0] / ".agents/memory", name="ledger")
        return None

    def list(self, *, kind: str | None = None) -> pd.DataFrame:
        """List every live entry, or those of one `kind`, without its detail, as `memory_list_memories` does.

        >>> memory.ledger().list(kind="decision")
        """
        schema = {
            **text_columns("id", "ts", "kind", "room_id", "ref"),
            "tags": "object",
            "summary_preview": TEXT,
        }
        found = ranking.query(chain(*self._records), kind=kind)
        return frame(schema, [tuple(ranking.listed(record.meta).values()) for record in found])


def _is_ledger(store: Store) -> bool:
    return (store.format, store.tier) == ("ostwin", "project")


def _as_entry(record: Record) -> Record:
    kind = kind_for(record)
    summary = clip(record.summary or (record.title if record.titled else record.body), LIMITS["summary"] // 4)
    detail = ""
    if summary != record.body:
        detail = clip(record.body, LIMITS["detail"] // 4)
    entry = {
        "id": record.uid,
        "ts": record.date and stamp(record.date),
        "kind": kind,
        "room_id": record.store,
    }
    entry |= {"author_role": record.author or "", "ref": record.uid}
    meta = {**entry, "tags": list(record.tags), "summary": summary, **({"detail": detail} if detail else {})}
    return record.but(kind=kind, summary=summary, body=record.body if detail else "", meta=meta)
