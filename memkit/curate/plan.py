"""`Plan`: shows its steps, lets a person pick among them, and writes them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Self

from memkit.curate import applying, diffs, dismissals, saved, transactions
from memkit.curate.step import MENDING, Step
from memkit.curate.summary import Summary
from memkit.curate.verbs import Verbs
from memkit.display.templates import render
from memkit.errors import NotFoundError, RefusedError, UsageError
from memkit.gate.audience import readers_of_pull_request
from memkit.gate.gate import Gate
from memkit.model.finding import Finding
from memkit.storage.folders import StrPath, user_path
from memkit.tables.deferred import pd
from memkit.tables.frames import findings_frame, frame, text_columns
from memkit.text.groups import grouped
from memkit.text.words import count, listing

_SURE = (*MENDING, "retire", "merge", "archive", "repoint", "shelve", "shrink")
"""The actions whose result no person must still word or confirm."""


class Plan(Verbs):
    """Changes to memory that are not written yet. Made by `Memory.plan`, `suggest` and `load_plan`.

    Each verb returns the plan, and raises `RefusedError` at once if the step breaks a rule. `records`
    is a uid, a list of them, or a DataFrame with a `uid` column.

    >>> plan = memory.scratch().plan().add("rides.claude", "Fares are in cents.", title="Fares")
    >>> plan.apply()
    """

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
        """For each agent, its tokens and rules before and after, and the lines that it gains and loses."""
        return self._summary().effects(self._gate)

    def summary(self, format: str = "text", *, everything: bool = False) -> str:
        """Return the effects, then the steps by store and action. `everything` lists every step of a long group.

        `format` is text, or markdown for a pull request, which leaves out what is private.

        >>> print(memory.suggest().summary("markdown"))
        """
        if format not in ("text", "markdown"):
            raise UsageError(f"{format!r} is no format. Use text or markdown.")
        if format == "markdown":
            return self._summary().markdown(everything, self._reviewers())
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
        """Return a new plan of just some steps. Each of `ids` is a step's id, an action, a store, or `store:action`.

        >>> plan = memory.suggest()
        >>> plan.only(plan.steps["id"][:2])
        >>> plan.only("index")
        """
        wanted = self._known(ids)
        plan = self._with(())
        plan._run([replace(step) for step in (*self._steps, *self._offers) if step.id in wanted])
        return plan

    def for_pull_request(self) -> Plan:
        """Return a new plan of the steps that rest on no guess and tell of nothing private.

        It changes only the current repository. It also mends instruction files, since a pull request is reviewed.

        >>> print(memory.suggest().for_pull_request().summary("markdown"))
        """
        made = [step for step in self._steps if step.action in _SURE]
        offered = [step for step in self._offers if step.mends and step.action in MENDING]
        gate = self._reviewers()
        shown = self._summary().shown([*made, *offered], gate)
        own = {step.id for step in shown if self._repository_of(step) == gate.audience.repository}
        plan = self._with(step for step in (*made, *offered) if step.id in own)
        plan._review = []
        return plan

    def _repository_of(self, step: Step) -> Path | None:
        repository = self._snapshot.store(step.store).store.repository
        return repository.root if repository else None

    def _reviewers(self) -> Gate:
        return Gate(self._snapshot, readers_of_pull_request(self._snapshot))

    def _with(self, steps: Iterable[Step]) -> Plan:
        """Return a new plan of these steps. One that no longer works without the others is left to a person."""
        plan = Plan(self._snapshot, self._draft.role, self._draft.agent, self._gate)
        plan._draft.now = self._draft.now
        plan._draft.previews = self._draft.previews
        plan._review = list(self._review)
        plan._run([replace(step) for step in steps], plan._leave_to_person)
        return plan

    def _leave_to_person(self, step: Step, refusal: RefusedError) -> None:
        finding = Finding(step.action, "note", step.store, None, None, step.reason, str(refusal), step.uid)
        # A refusal may quote any entry of the files that the step would have changed.
        has_private = any(record.private for record in self._snapshot.store(step.store).records)
        self._review.append(replace(finding, private=step.private or has_private))

    def dismiss(self, ids: str | Iterable[str]) -> Plan:
        """Return a new plan without the suggestions with these `ids`, which then stay away until their text changes.

        >>> plan = memory.suggest()
        >>> plan.dismiss(plan.steps["id"][0])
        """
        unwanted = self._known(ids)
        dismissals.remember(unwanted)
        plan = self._with(step for step in self._steps if step.id not in unwanted)
        plan._offers = [step for step in self._offers if step.id not in unwanted]
        return plan

    def diff(self, after: Plan | None = None) -> str:
        """Return every change, as a unified diff. With `after`, return only what it adds to that smaller plan.

        >>> print(memory.suggest().diff())
        """
        edits = list(self._draft.edits.values())
        earlier = after._draft.edits if after is not None else {}
        if self._gate is None:
            return diffs.unified(diffs.beyond(edits, earlier))
        shown = self._summary().shown_edits(self._gate)
        withheld = f"Not shown: changes to {count(len(edits) - len(shown), 'private file')}.\n"
        return self._gate.mask(diffs.unified(diffs.beyond(shown, earlier))) + (
            withheld if len(shown) < len(edits) else ""
        )

    def save(self, path: StrPath) -> None:
        """Write the plan to `path` as JSON, for review. It holds the changed files whole, private ones too.

        >>> memory.scratch().suggest().save("plan.json")
        """
        if self._draft.new_stores:
            raise RefusedError(
                "A saved plan cannot move a store to a new folder. Apply the `reattach` step by itself first."
            )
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
        messages = transactions.after_writing(edits)
        if not self._gate:
            return messages
        return list(map(self._gate.message, messages))

    def _load(self, path: Path) -> Self:
        self._steps = [Step(**step) for step in saved.load(path, self._draft)]
        return self

    def _known(self, ids: str | Iterable[str]) -> set[str]:
        given = {ids} if isinstance(ids, str) else set(ids)
        groups = (((s.id, s.action, s.store, f"{s.store}:{s.action}"), s.id) for s in self._steps)
        named = grouped((name, id) for names, id in groups for name in names) | {
            s.id: [s.id] for s in self._offers
        }
        unknown = given - named.keys()
        if unknown:
            raise NotFoundError(
                f"The plan has no step {unknown.pop()!r}. Give an id, a store or an action from its list."
            )
        return {id for name in given for id in named[name]}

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
