"""Checks what a plan would leave, so that no step claims a finding that would still be there."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from msgspec import structs

from memkit.checks.run import Checkup
from memkit.curate.plan import Plan
from memkit.model.checks import over_budget
from memkit.model.finding import Finding
from memkit.text.groups import grouped

_Key = tuple[str, str, str | None, str]


def _key(finding: Finding) -> _Key:
    """Name a finding in a way that outlasts an edit, which changes lines and uids."""
    if finding.is_of(over_budget):
        return finding.check, finding.store, None, ""
    return finding.check, finding.store, finding.path, finding.subject


def still_standing(plan: Plan, before: Sequence[Finding], now: datetime) -> set[int]:
    """Return the identities of the findings that a plan's steps claim to mend, and do not."""
    claimed = {id(finding): finding for step in plan._steps for finding in step.mends}
    draft = plan._draft
    names = {finding.store for finding in claimed.values()} - draft.moved_stores
    if not names:
        return set()
    whole = plan._snapshot
    after = replace(
        whole, stores=[draft.contents(whole.store(name).store) for name in sorted(names)], notices=[]
    )
    settings = structs.replace(
        whole.settings.check, select=tuple({f.check for f in claimed.values()}), ignore=()
    )
    left = Counter(map(_key, Checkup(after, settings, now).all()))
    unclaimed = Counter(_key(finding) for finding in before if id(finding) not in claimed)
    by_key = grouped((_key(finding), number) for number, finding in claimed.items())
    return {number for key, numbers in by_key.items() if left[key] > unclaimed[key] for number in numbers}
