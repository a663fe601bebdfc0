"""Makes a cleanup: the kinds of steps in their order, each tried, and its result checked."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from memkit.checks.agreement.repeats import contradiction, duplicate
from memkit.curate.plan import Plan
from memkit.curate.step import MENDING, Step
from memkit.curate.suggesting import events, indexes, mends, repeats
from memkit.curate.suggesting.outcome import still_standing
from memkit.curate.suggesting.situation import Situation
from memkit.errors import RefusedError
from memkit.formats import INSTRUCTIONS
from memkit.model.checks import over_budget
from memkit.model.finding import Finding
from memkit.sources.snapshot import Snapshot

Kind = Callable[[Situation], Iterable[Step]]
_OF_INDEXES: tuple[Kind, ...] = (indexes.dead_pointers, indexes.tidying, indexes.shrinking, indexes.pointers)
_ORDER: tuple[Kind, ...] = (
    # What is wrong is put right where it stands,
    mends.corrections,
    repeats.conflicts,
    mends.quotes,
    mends.links,
    mends.renames,
    mends.replacements,
    # what says nothing goes,
    indexes.dead_pointers,
    repeats.judged_repeats,
    repeats.copies,
    # what is over is put away,
    events.closed_threads,
    events.patterns,
    events.old_events,
    indexes.tidying,
    # and only then does anything move to make room.
    indexes.shrinking,
    indexes.pointers,
    # Last, since the steps above edit a store where it now lies.
    indexes.stranded,
)


class Suggester:
    def __init__(
        self,
        snapshot: Snapshot,
        findings: list[Finding],
        now: datetime,
        plan: Plan,
        opened: frozenset[str] = frozenset(),
        within: Container[str] | None = None,
    ) -> None:
        """Prepare to fill a plan. `within` names the only stores to change."""
        # The demo or a remote source alone can still show what would be done. A public view hides text.
        plan._draft.previews = not snapshot.is_view and all(c.store.read_only for c in snapshot.stores)
        self._situation = Situation(snapshot, findings, now, plan, opened, within)

    def fill(self) -> Plan:
        """Return the plan with every step that works."""
        situation = self._situation
        plan = situation.plan
        offers = []
        for kind in _ORDER:
            steps = self._steps_of(kind)
            offers += [step for step in steps if step.by_id_only]
            plan._run([step for step in steps if not step.by_id_only], plan._leave_to_person)
        plan = self._checked(plan)
        plan._offers = list(self._working(offers, plan))
        merged = {step.uid for step in plan._steps if step.action == "merge"}
        mended = {id(finding) for step in (*plan._steps, *plan._offers) for finding in step.mends}
        left = (f for f in situation.findings if f.is_of(over_budget, duplicate, contradiction))
        plan._review = [f for f in left if id(f) not in mended and f.uid not in merged] + plan._review
        return plan

    def mending_steps(self) -> list[Step]:
        """List the steps that answer a finding. To be quick, it tries only those that depend on an index's room."""
        situation = self._situation
        plan = situation.plan
        skipped: list[Kind] = [events.closed_threads, events.patterns, events.old_events]
        if not any(finding.is_of(duplicate) for finding in situation.findings):
            skipped.append(repeats.copies)
        untried = []
        for kind in (kind for kind in _ORDER if kind not in skipped):
            steps = self._steps_of(kind)
            if kind in _OF_INDEXES:
                plan._run([step for step in steps if not step.by_id_only], plan._leave_to_person)
            else:
                untried += steps
        return [step for step in (*untried, *self._checked(plan)._steps) if step.mends]

    def _steps_of(self, kind: Kind) -> list[Step]:
        situation = self._situation
        steps = {step.id: step for step in kind(situation) if step.id not in situation.dismissed}
        for step in steps.values():
            # A team wrote these by hand, and every session obeys them. Only a judge's evidence outweighs that.
            is_instruction = situation.snapshot.store(step.store).store.format == INSTRUCTIONS
            step.by_id_only |= is_instruction and step.action != "correct"
        return list(steps.values())

    def _checked(self, plan: Plan) -> Plan:
        """Return the plan without the steps that are there to mend a finding and would leave it standing."""
        standing = still_standing(plan, self._situation.findings, self._situation.now)
        failed = set()
        for step in plan._steps:
            claimed = step.mends
            step.mends = [finding for finding in claimed if id(finding) not in standing]
            if claimed and not step.mends and step.action in MENDING:
                failed.add(step.id)
                plan._leave_to_person(step, RefusedError("The finding would still stand. Mend it by hand."))
        if not failed:
            return plan
        return plan._with(step for step in plan._steps if step.id not in failed)

    def _working(self, offers: Sequence[Step], plan: Plan) -> Iterator[Step]:
        """Yield the offers that work. Those that mend are tried together, and the others when they are picked."""
        trial = self._checked(plan._with(s for s in offers if s.mends and s.action in MENDING))
        plan._review = trial._review
        tried = {step.id: step for step in trial._steps}
        for step in offers:
            if step.id in tried or not (step.mends and step.action in MENDING):
                yield replace(tried.get(step.id, step))
