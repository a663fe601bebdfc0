"""What steps are suggested from."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from memkit.checks.agreement.promotion import Pattern, uncovered_patterns
from memkit.claims.categories import judged_categories
from memkit.claims.claim import Claims
from memkit.curate.corrections import correcting_steps
from memkit.curate.dismissals import dismissed
from memkit.curate.plan import Plan
from memkit.curate.step import Step
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Known, why_unwritable
from memkit.model.checks import UNTRUE_CHECKS, Check
from memkit.model.contents import Contents
from memkit.model.finding import Finding
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped


@dataclass
class Situation:
    snapshot: Snapshot
    findings: list[Finding]
    now: datetime
    plan: Plan
    opened: frozenset[str]
    """The uids of the notes that sessions have opened, if usage was asked for."""
    within: Container[str] | None
    """The names of the only stores to change."""

    @property
    def draft(self) -> Draft:
        """The memory as the steps so far leave it."""
        return self.plan._draft

    @property
    def steps(self) -> list[Step]:
        return self.plan._steps

    @cached_property
    def dismissed(self) -> set[str]:
        return dismissed() | set(self.snapshot.settings.dismiss)

    @cached_property
    def writable(self) -> dict[str, Contents]:
        return {
            c.store.name: c
            for c in self.snapshot.stores
            if self.within is None or c.store.name in self.within
            if not why_unwritable(c.store) and (self.draft.previews or not c.store.read_only)
        }

    def about(self, check: Check) -> Iterator[tuple[Finding, Contents]]:
        """Yield a check's findings in the stores that can be written."""
        return (
            (f, self.writable[f.store]) for f in self.findings if f.is_of(check) and f.store in self.writable
        )

    def found_in(self, contents: Contents, check: Check) -> list[Finding]:
        return self._by_store.get((contents.store.name, check.name), [])

    @cached_property
    def _by_store(self) -> dict[tuple[str, str], list[Finding]]:
        return grouped(((finding.store, finding.check), finding) for finding in self.findings)

    @cached_property
    def patterns(self) -> list[Pattern]:
        return uncovered_patterns(self.snapshot, self.snapshot.settings.check.promotion_events)

    @cached_property
    def _claims(self) -> Claims:
        return Claims(self.snapshot)

    @cached_property
    def correcting(self) -> list[Step]:
        return list(correcting_steps(self._claims, self.writable))

    @cached_property
    def known(self) -> Known:
        categories = {record.uid: category for record, category in judged_categories(self._claims).items()}
        untrue = {uid for f in self.findings if f.check in UNTRUE_CHECKS for uid in (f.uid, *f.others) if uid}
        return Known(categories, untrue, self.opened)
