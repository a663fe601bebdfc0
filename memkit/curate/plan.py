"""`Plan`: steps that are worked out at once, shown as a diff, and written only by `apply`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeAlias

from memkit.curate import actions, applying, diffs, dismissals, saved, steps
from memkit.curate.batches import Refused, run_steps
from memkit.curate.step import Step
from memkit.curate.summary import Summary
from memkit.display.templates import render
from memkit.errors import NotFoundError, RefusedError, UsageError
from memkit.formats import FORMATS
from memkit.formats.shared.draft import Draft, refuse_read_only
from memkit.formats.shared.writer import Entry, TakesMerges, default_agent, new_draft
from memkit.gate.audience import PUBLIC
from memkit.gate.gate import Gate
from memkit.model.finding import Finding
from memkit.model.record import Record
from memkit.sources.settings import ROLES
from memkit.sources.snapshot import Snapshot
from memkit.storage.folders import StrPath, user_path
from memkit.tables.deferred import pd
from memkit.tables.frames import findings_frame, frame, text_columns
from memkit.text.groups import grouped
from memkit.text.words import count, digest, listing

Selection: TypeAlias = "str | Iterable[str] | pd.DataFrame | pd.Series"
"""A uid, several, a DataFrame with a `uid` column, or one of its rows."""


class Plan:
    """Changes to memory that are not written yet. Made by `Memory.plan`, `suggest` and `load_plan`.

    Each verb returns the plan, and raises `RefusedError` at once if the step breaks a rule. `records`
    is a uid, a list of them, or a DataFrame with a `uid` column.

    >>> plan = memory.scratch().plan().add("rides.claude", "Fares are in cents.", title="Fares")
    >>> plan.apply()
    """

    def __init__(
        self, snapshot: Snapshot, role: str | None = None, agent: str | None = None, gate: Gate | None = None
    ) -> None:
        """With a `gate`, it shows only the steps and changes that pass. It still makes them all."""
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
        target, entry = self._snapshot.store(store).store, _entry(body, kind, title, summary, tags, meta)
        return self._do("add", store, None, lambda draft: steps.add(draft, target, entry))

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
        return self._each("edit", records, _one_by_one(partial(steps.edit, entry=entry)), make_public)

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
        old, entry = self._records(records), _entry(body, kind, title, summary, tags, meta)
        if not old:
            return self
        private = None if make_public else next((record for record in old if record.private), None)
        return self._do(
            "supersede", old[0].store, old[0].uid, lambda draft: steps.supersede(draft, old, entry), private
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
        entry, target = _entry(body, kind, title, summary, tags, meta), to and self._snapshot.store(to).store

        def run(draft: Draft, record: Record) -> None:
            steps.promote(draft, record, target or steps.higher_store(draft, record), entry)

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
        return self._do("promote", store.name, None, lambda draft: steps.promote_merge(draft, store, file))

    def retire(self, records: Selection, reason: str = "") -> Self:
        """Take `records` out of use, in their tool's own way. Only Overdeck's way deletes a file.

        The `reason` is kept where the format has a place for it.

        >>> memory.scratch().plan().retire("billing.oacp/open_threads-7ac43844", "The rate is set.")
        """

        def run(draft: Draft, chosen: list[Record]) -> None:
            for record in chosen:
                # A pointer that is chosen with its topic has already left with it.
                if record.kind != "pointer" or draft.find(record):
                    steps.retire(draft, draft.current(record), reason)

        return self._each("retire", records, run, False, reason)

    def archive(self, records: Selection, *, make_public: bool = False) -> Self:
        """Take `records` out of use so that `restore` can bring them back. `make_public` is as in `edit`.

        >>> memory.scratch().plan().archive("billing.overdeck/refund-timing")
        """
        return self._each("archive", records, steps.archive, make_public)

    def restore(self, records: Selection, *, make_public: bool = False) -> Self:
        """Bring archived `records` back. `make_public` is as in `edit`.

        >>> copy = memory.scratch()
        >>> copy.plan().restore(copy.query(status="archived", store="billing.overdeck"))
        """
        return self._each("restore", records, _one_by_one(steps.restore), make_public)

    @property
    def steps(self) -> pd.DataFrame:
        """One row a step: `id`, `action`, `store`, `uid`, `files` and `reason`."""
        return _table(self._summary().shown(self._steps, self._gate))

    @property
    def offers(self) -> pd.DataFrame:
        """Suggestions that touch an instruction file, like `steps`. They are made only if `only` names their ids."""
        return _table(self._summary().shown(self._offers, self._gate))

    @property
    def effects(self) -> pd.DataFrame:
        """What the plan does for each agent: its tokens at start and the rules that it reaches, before and after."""
        return self._summary().effects(self._gate)

    def summary(self, format: str = "text", *, everything: bool = False) -> str:
        """The effects, then the steps by store and action. `everything` lists every step of a long group.

        `format` is text, or markdown for a pull request, which leaves out what is private.

        >>> print(memory.suggest().summary("markdown"))
        """
        if format not in ("text", "markdown"):
            raise UsageError(f"{format!r} is no format. Use text or markdown.")
        if format == "markdown":
            return self._summary().markdown(everything, Gate(self._snapshot, PUBLIC))
        return self._summary().text(everything, self._gate)

    def _summary(self) -> Summary:
        return Summary(self._snapshot, self._draft, self._steps, self._offers)

    @property
    def review(self) -> pd.DataFrame:
        """Findings that `suggest` leaves to a person: near duplicates, contradictions, and steps that were refused."""
        return findings_frame(self._gate.findings(self._review) if self._gate else self._review)

    @property
    def is_preview(self) -> bool:
        """Whether it only shows what would be done, because the memory is read-only."""
        return self._draft.previews

    def only(self, ids: str | Iterable[str]) -> Plan:
        """A new plan of just some steps. Each of `ids` is a step's id, an action, a store, or `store:action`.

        >>> plan = memory.suggest()
        >>> plan.only(plan.steps["id"][:2])
        >>> plan.only("index")
        """
        wanted = self._known(ids)
        plan = Plan(self._snapshot, self._draft.role, self._draft.agent, self._gate)
        plan._draft.now, plan._draft.previews = self._draft.now, self._draft.previews
        plan._review = list(self._review)
        plan._run([replace(step) for step in (*self._steps, *self._offers) if step.id in wanted])
        return plan

    def dismiss(self, ids: str | Iterable[str]) -> Plan:
        """A new plan without the suggestions with these `ids`, which then stay away until their text changes.

        >>> plan = memory.suggest()
        >>> plan.dismiss(plan.steps["id"][0])
        """
        unwanted = self._known(ids)
        dismissals.remember(unwanted)
        plan = self.only(step.id for step in self._steps if step.id not in unwanted)
        plan._offers = [step for step in self._offers if step.id not in unwanted]
        return plan

    def diff(self) -> str:
        """Every change, as a unified diff.

        >>> print(memory.suggest().diff())
        """
        edits = list(self._draft.edits.values())
        if self._gate is None:
            return diffs.unified(edits)
        shown = self._summary().shown_edits(self._gate)
        withheld = f"Not shown: changes to {count(len(edits) - len(shown), 'private file')}.\n"
        return self._gate.mask(diffs.unified(shown)) + (withheld if len(shown) < len(edits) else "")

    def save(self, path: StrPath) -> None:
        """Write the plan to `path` as JSON, for review. It holds the changed files whole, private ones too.

        >>> memory.scratch().suggest().save("plan.json")
        """
        keys = ("id", "action", "store", "uid", "reason", "paths", "private")
        rows = [{key: getattr(step, key) for key in keys} for step in self._steps]
        edits = list(self._draft.edits.values())
        saved.save(user_path(path), rows, diffs.unified(edits), edits)

    def apply(self) -> list[str]:
        """Write everything or nothing. Returns messages for the user, such as a git command to run.

        >>> memory.scratch().suggest().apply()
        """
        if self._applied:
            raise RefusedError("This plan was already applied. Reload the memory, and make another.")
        what = listing([f"{step.action} {step.uid or step.store}" for step in self._steps], 3)
        edits = applying.commit(list(self._draft.edits.values()), "apply", what)
        self._applied = bool(edits)
        messages = actions.after_writing(edits)
        return list(map(self._gate.message, messages)) if self._gate else messages

    def _load(self, path: Path) -> Self:
        self._steps = [Step(**step) for step in saved.load(path, self._draft)]
        return self

    def _known(self, ids: str | Iterable[str]) -> set[str]:
        given = {ids} if isinstance(ids, str) else set(ids)
        groups = (((s.id, s.action, s.store, f"{s.store}:{s.action}"), s.id) for s in self._steps)
        named = grouped((name, id) for names, id in groups for name in names) | {
            s.id: [s.id] for s in self._offers
        }
        if unknown := given - named.keys():
            raise NotFoundError(
                f"The plan has no step {unknown.pop()!r}. Give an id, a store or an action from its list."
            )
        return {id for name in given for id in named[name]}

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
        """If one record is refused, none is planned."""
        removes, planned, new = action in ("archive", "retire"), len(self._steps), list[Step]()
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

    def __len__(self) -> int:
        return len(self._steps)

    def _headline(self) -> str:
        state = "applied" if self._applied else "not applied"
        return f"{count(len(self), 'step')} on {count(len(self._draft.edits), 'file')}, {state}"

    def __repr__(self) -> str:
        rows = "".join(
            f"\n  {s.id}  {s.action} {s.uid or s.store}{s.reason and f': {s.reason}'}"
            for s in self._summary().shown(self._steps, self._gate)[:20]
        )
        return f"<Plan: {self._headline()}>{rows}" + ("\n  ..." if len(self) > 20 else "")

    def _repr_html_(self) -> str:
        return render(
            "display/plan.html",
            headline=self._headline(),
            effects=self._summary().effect_rows(self._gate),
            steps=self._summary().shown(self._steps, self._gate),
            diff=self.diff().splitlines(),
        )


def _table(planned: list[Step]) -> pd.DataFrame:
    rows = [(s.id, s.action, s.store, s.uid, ", ".join(s.paths), s.reason) for s in planned]
    return frame(text_columns("id", "action", "store", "uid", "files", "reason"), rows)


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
    listed = (
        None
        if tags is None
        else [str(tag).strip() for tag in (tags.split(",") if isinstance(tags, str) else tags)]
    )
    body = body and body.replace("\r\n", "\n").replace("\r", "\n")
    return Entry(body, kind, title, summary, listed and list(filter(None, listed)), dict(meta or {}))
