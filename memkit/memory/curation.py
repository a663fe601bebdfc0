"""The part of `Memory` that plans changes."""

from __future__ import annotations

import memkit
from memkit.memory.base import MemoryBase
from memkit.storage.folders import StrPath, user_path
from memkit.tables.query import moment_or_now
from memkit.text.dates import When


class Curation(MemoryBase):
    """Makes plans."""

    def plan(self, *, role: str | None = None, agent: str | None = None) -> memkit.Plan:
        """Return an empty plan. `role` is `agent` or `coordinator`; `agent` is the name that new records get.

        >>> print(memory.scratch().plan().retire("billing.overdeck/refund-timing").diff())
        """
        return memkit.Plan(self._source._snapshot, role, agent, self._gate_for(False))

    def suggest(
        self, now: When = None, *, role: str | None = None, agent: str | None = None, by_usage: bool = False
    ) -> memkit.Plan:
        """Return a plan that mends findings without losing text, with a reason for each step.

        Args:
            now: The moment that ages are counted to.
            role, agent: As in `plan`.
            by_usage: Read the transcripts. Where an index must shrink, pointers to notes that were opened then stay.

        >>> memory.suggest().steps
        """
        from memkit.curate.suggesting.suggester import Suggester

        source = self._source
        plan = self.plan(role=role, agent=agent)
        opened = self._usage().opened_uids() if by_usage else frozenset()
        return Suggester(source._snapshot, source._findings(now), moment_or_now(now), plan, opened).fill()

    def load_plan(self, path: StrPath, *, role: str | None = None) -> memkit.Plan:
        """Return the plan that `Plan.save` wrote to `path`, to apply as `role`. Refused if its files have changed.

        >>> copy = memory.scratch()
        >>> copy.suggest().save("plan.json")
        >>> copy.load_plan("plan.json").apply()
        """
        return self.plan(role=role)._load(user_path(path))
