"""The part of `Plan` that takes steps. Each is worked out at once, on a draft."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Self, TypeAlias

from memkit.curate import operations
from memkit.curate.batches import Refused, run_steps
from memkit.curate.step import Step
from memkit.errors import UsageError
from memkit.formats import FORMATS
from memkit.formats.shared.draft import Draft, refuse_read_only
from memkit.formats.shared.writer import Entry, TakesMerges, default_agent, new_draft
from memkit.gate.gate import Gate
from memkit.model.finding import Finding
from memkit.model.record import Record
from memkit.sources.settings import ROLES
from memkit.sources.snapshot import Snapshot
from memkit.storage.folders import StrPath, user_path
from memkit.tables.deferred import pd
from memkit.text.words import digest

Selection: TypeAlias = "str | Iterable[str] | pd.DataFrame | pd.Series"
"""A uid, several, a DataFrame with a `uid` column, or one of its rows."""


class Verbs:
    """Adds steps to a plan."""

    def __init__(
        self, snapshot: Snapshot, role: str | None = None, agent: str | None = None, gate: Gate | None = None
    ) -> None:
        """Start an empty plan.

        With a `gate`, it shows only the steps and changes that pass, but still makes them all.
        """
        self._gate = gate
        role = role or snapshot.settings.role
        if role not in ROLES:
            raise UsageError(f"{role!r} is no role. Use agent or coordinator.")
        self._snapshot = snapshot
        self._draft = new_draft(snapshot.by_name, role, agent or snapshot.settings.agent or default_agent())
        self._steps: list[Step] = []
        self._offers: list[Step] = []
        self._review: list[Finding] = []
        self._applied = False

    def add(
        self,
        store: str,
        body: str = "",
        *,
        kind: str | None = None,
        title: str | None = None,
        summary: str | None = None,
        tags: Iterable[str] | None = None,
        meta: Mapping[str, Any] | None = None,
    ) -> Self:
        """Add a record.

        Args:
            store: The store's name.
            body: The text.
            kind: One of the format's own kinds. Each format has a default.
            title, summary, tags: The record's columns of these names.
            meta: The format's own fields, such as an event's `project`.

        >>> memory.scratch().plan().add("billing.oacp", "Fares are in cents.", kind="fact")
        """
        target = self._snapshot.store(store).store
        entry = _entry(body, kind, title, summary, tags, meta)
        return self._do("add", store, None, lambda draft: operations.add(draft, target, entry))

    def edit(
        self,
        records: Selection,
        body: str | None = None,
        *,
        kind: str | None = None,
        title: str | None = None,
        summary: str | None = None,
        tags: Iterable[str] | None = None,
        meta: Mapping[str, Any] | None = None,
        make_public: bool = False,
    ) -> Self:
        """Change only what is given.

        Args:
            records: A uid, a list of them, or a DataFrame with a `uid` column.
            body, kind, title, summary, tags: As in `add`.
            meta: Native fields. None removes one: `{"review": None}` clears a review marker.
            make_public: Allow a private record to become public.

        >>> memory.scratch().plan().edit("billing.overdeck/refund-timing", "Refunds take three days.")
        """
        entry = _entry(body, kind, title, summary, tags, meta)
        if entry == Entry():
            raise UsageError("Nothing to edit. Give a body, kind, title, summary, tags or meta.")
        return self._each("edit", records, _one_by_one(partial(operations.edit, entry=entry)), make_public)

    def supersede(
        self,
        records: Selection,
        body: str = "",
        *,
        kind: str | None = None,
        title: str | None = None,
        summary: str | None = None,
        tags: Iterable[str] | None = None,
        meta: Mapping[str, Any] | None = None,
        make_public: bool = False,
    ) -> Self:
        """Replace records of one store with one new record.

        Args:
            records, make_public: As in `edit`.
            body, kind, title, summary, tags, meta: As in `add`. By default it has the first one's kind and tags.

        >>> memory.scratch().plan().supersede("billing.oacp/decision_log-4cc3c166", "Days start at 03:00.")
        """
        old = self._records(records)
        entry = _entry(body, kind, title, summary, tags, meta)
        if not old:
            return self
        private = None
        if not make_public:
            private = next((record for record in old if record.private), None)
        return self._do(
            "supersede",
            old[0].store,
            old[0].uid,
            lambda draft: operations.supersede(draft, old, entry),
            private,
        )

    def promote(
        self,
        records: Selection,
        to: str | None = None,
        *,
        body: str | None = None,
        kind: str | None = None,
        title: str | None = None,
        summary: str | None = None,
        tags: Iterable[str] | None = None,
        meta: Mapping[str, Any] | None = None,
        make_public: bool = False,
    ) -> Self:
        """Copy records into another store, noting where each came from.

        Args:
            records, make_public: As in `edit`.
            to: The store's name. By default, the one a tier up.
            body, kind, title, summary, tags, meta: What the copy should have instead of the original's.

        >>> memory.scratch().plan().promote("billing.overdeck/refund-timing", to="rides.claude")
        """
        entry = _entry(body, kind, title, summary, tags, meta)
        target = to and self._snapshot.store(to).store

        def run(draft: Draft, record: Record) -> None:
            operations.promote(draft, record, target or operations.higher_store(draft, record), entry)

        return self._each("promote", records, _one_by_one(run), make_public)

    def promote_merge(self, path: StrPath, to: str | None = None) -> Self:
        """Add the approved "Durable Memory Updates" of the OACP merge decision at `path`, if they are new.

        `to` names the store; by default it is that of the project in which the file lies.

        >>> memory.plan().promote_merge("projects/billing/merges/fares.md")  # doctest: +SKIP
        """
        file = user_path(path).resolve()
        beside = [
            c.store
            for c in self._snapshot.stores
            if isinstance(writer := FORMATS[c.store.format].writer, TakesMerges)
            and writer.owns_merge(c.store, file)
        ]
        store = self._snapshot.store(to).store if to else next(iter(beside), None)
        if store is None:
            raise UsageError(f"No loaded OACP project store lies beside {file}. Name one with `to`.")
        return self._do(
            "promote", store.name, None, lambda draft: operations.promote_merge(draft, store, file)
        )

    def retire(self, records: Selection, reason: str = "") -> Self:
        """Take `records` out of use, in their tool's own way. Only Overdeck's way deletes a file.

        The `reason` is kept where the format has a place for it.

        >>> memory.scratch().plan().retire("billing.oacp/open_threads-7ac43844", "The rate is set.")
        """

        def run(draft: Draft, chosen: list[Record]) -> None:
            for record in chosen:
                # A pointer that is chosen with its topic has already left with it.
                if record.kind != "pointer" or draft.find(record):
                    operations.retire(draft, draft.current(record), reason)

        return self._each("retire", records, run, False, reason)

    def archive(self, records: Selection, *, make_public: bool = False) -> Self:
        """Take `records` out of use so that `restore` can bring them back. `make_public` is as in `edit`.

        >>> memory.scratch().plan().archive("billing.overdeck/refund-timing")
        """
        return self._each("archive", records, operations.archive, make_public)

    def restore(self, records: Selection, *, make_public: bool = False) -> Self:
        """Bring archived `records` back. `make_public` is as in `edit`.

        >>> copy = memory.scratch()
        >>> copy.plan().restore(copy.query(status="archived", store="billing.overdeck"))
        """
        return self._each("restore", records, _one_by_one(operations.restore), make_public)

    def _records(self, selection: Selection) -> list[Record]:
        uids: Any = selection
        if isinstance(selection, pd.DataFrame) or (
            isinstance(selection, pd.Series) and "uid" in selection.index
        ):
            uids = selection["uid"]
        return [
            self._snapshot.record(uid) for uid in dict.fromkeys([uids] if isinstance(uids, str) else uids)
        ]

    def _each(
        self,
        action: str,
        selection: Selection,
        run: Callable[[Draft, list[Record]], None],
        may_publish: bool,
        reason: str = "",
    ) -> Self:
        """Plan a step for each record. If one record is refused, none is planned."""
        removes = action in ("archive", "retire")
        planned = len(self._steps)
        new: list[Step] = []
        for record in sorted(self._records(selection), key=lambda r: removes and r.kind == "pointer"):
            if action != "promote":
                refuse_read_only(self._snapshot.store(record.store).store)
            step_id = digest(f"{planned + len(new)} {action} {record.store} {record.uid}")
            private = record if record.private and not may_publish else None
            new.append(Step(step_id, action, record.store, record.uid, reason, run, record, private))
        try:
            with self._draft.step():
                self._run(new)
        except BaseException:
            del self._steps[planned:]
            raise
        return self

    def _do(
        self,
        action: str,
        store: str,
        uid: str | None,
        run: Callable[[Draft], object],
        private: Record | None = None,
    ) -> Self:
        refuse_read_only(self._snapshot.store(store).store)
        step_id = digest(f"{len(self._steps)} {action} {store} {uid}")
        self._run([Step(step_id, action, store, uid, "", lambda draft, _: run(draft), None, private)])
        return self

    def _run(self, new: Iterable[Step], refused: Refused | None = None) -> None:
        self._steps.extend(run_steps(self._draft, self._snapshot.by_uid, new, refused))


def _one_by_one(run: Callable[[Draft, Record], None]) -> Callable[[Draft, list[Record]], None]:
    def each(draft: Draft, records: list[Record]) -> None:
        for record in records:
            run(draft, draft.current(record))

    return each


def _entry(
    body: str | None,
    kind: str | None,
    title: str | None,
    summary: str | None,
    tags: Iterable[str] | None,
    meta: Mapping[str, Any] | None,
) -> Entry:
    for name, value in (("body", body), ("kind", kind), ("title", title), ("summary", summary)):
        if not isinstance(value, str | None):
            raise TypeError(f"`{name}` must be text, not {type(value).__name__}.")
    listed = None
    if tags is not None:
        listed = [str(tag).strip() for tag in (tags.split(",") if isinstance(tags, str) else tags)]
    body = body and body.replace("\r\n", "\n").replace("\r", "\n")
    return Entry(body, kind, title, summary, listed and list(filter(None, listed)), dict(meta or {}))
