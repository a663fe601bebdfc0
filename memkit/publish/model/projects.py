"""Each project's figures, with the rows behind each, and what is most worth doing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from memkit.checks.agreement.repeats import contradiction
from memkit.checks.scores import Judged, score
from memkit.claims.claim import UNJUDGED
from memkit.claims.rows import ClaimRow
from memkit.formats.shared.agents import CUT, NEVER
from memkit.model.finding import SEVERITIES, Finding
from memkit.model.record import Record
from memkit.publish.model.changes import Update
from memkit.publish.model.site_model import SiteModel
from memkit.publish.model.wording import TASKS
from memkit.text.groups import grouped

WEEK = 7
_SOUND = 90


class Task(NamedTuple):
    """The findings of one check in one project, worst first."""

    project: str
    check: str
    findings: list[Finding]

    @property
    def severity(self) -> str:
        return self.findings[0].severity

    @property
    def rank(self) -> tuple[bool, int, int, int]:
        """Orders tasks by harm: a false claim is a warning and an orphan an error, but the first misleads."""
        harm = list(TASKS).index(self.check) if self.check in TASKS else len(TASKS)
        return self.severity == "note", harm, SEVERITIES.index(self.severity), -len(self.findings)


@dataclass
class Project:
    model: SiteModel
    name: str
    records: list[Record]
    findings: list[Finding]
    claims: dict[str, list[ClaimRow]]
    """Those with a verdict, by state. A claim that stands in several places comes once."""
    updates: list[Update]

    @cached_property
    def score(self) -> int:
        return score(len(self.records), self.findings)

    @cached_property
    def judged(self) -> Judged:
        own = [self.model.health[store].judged for store in {record.store for record in self.records}]
        return Judged(sum(one.claims for one in own), sum(one.of for one in own))

    @cached_property
    def unjudged(self) -> dict[Record, int]:
        """How many claims without a verdict each record has, where it has any."""
        counts = self.model.publication.unjudged
        return {record: counts[record.uid] for record in self.records if record.uid in counts}

    def count_of(self, state: str) -> int:
        """Count the claims in a state."""
        if state == UNJUDGED:
            return sum(self.unjudged.values())
        return len(self.claims.get(state, ()))

    @cached_property
    def severities(self) -> Counter[str]:
        return Counter(finding.severity for finding in self.findings)

    @cached_property
    def conflicts(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_of(contradiction)]

    @cached_property
    def unreached(self) -> list[Record]:
        """The live records that no tool gives to an agent, or leads it to."""
        ways = self.model.audience
        return [r for r in self.records if r.live and ways.get(r) and ways[r][0].reach in (CUT, NEVER)]

    @property
    def this_week(self) -> int:
        return sum(is_of_this_week(update, self.model.now) for update in self.updates)

    @property
    def changed(self) -> datetime | None:
        return self.updates[0].time if self.updates else None

    @property
    def has_withheld_instructions(self) -> bool:
        return self.name in self.model.publication.unpublished_instructions

    @cached_property
    def tasks(self) -> list[Task]:
        by_check = grouped((finding.check, finding) for finding in self.findings)
        return sorted((Task(self.name, *item) for item in by_check.items()), key=lambda task: task.rank)


def is_of_this_week(update: Update, now: datetime) -> bool:
    return (now.date() - update.time.date()).days < WEEK


def projects_of(model: SiteModel, names: Iterable[str]) -> dict[str, Project]:
    records = grouped((record.project, record) for record in model.snapshot.records)
    findings = grouped((model.project_of(f.uid, f.store), f) for f in model.findings)
    updates = grouped(
        (model.project_of(u.record.uid if u.record else None, u.store), u) for u in model.updates
    )
    distinct = {(c.passage.record.project, c.claim): c for c in reversed(model.publication.claims)}
    claims = grouped((project, claim) for (project, _), claim in reversed(distinct.items()))
    return {
        name: Project(
            model,
            name,
            records.get(name, []),
            findings.get(name, []),
            grouped((claim.state, claim) for claim in claims.get(name, ())),
            updates.get(name, []),
        )
        for name in names
    }


def worst_first(projects: Iterable[Project]) -> list[Project]:
    return sorted(projects, key=lambda p: (p.score, -p.severities["error"], -p.severities["warning"]))


def most_worth_doing(projects: Iterable[Project], most: int) -> list[Task]:
    """Choose the most pressing tasks. Each project that needs care gets one before any gets a second."""
    turns = [
        (n > 0 or project.score >= _SOUND, task)
        for project in projects
        for n, task in enumerate(project.tasks)
    ]
    chosen = sorted(turns, key=lambda turn: (turn[1].severity == "note", turn[0], turn[1].rank))[:most]
    return sorted((task for _, task in chosen), key=lambda task: task.rank)
