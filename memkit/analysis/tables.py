"""`Analysis`: tidy tables about a memory. The site's charts come from the same ones."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property

import pandas as pd

from memkit.errors import UsageError
from memkit.formats.links import cited_events
from memkit.formats.model import Finding
from memkit.formats.view import CUT
from memkit.health.run import run_checks, score
from memkit.sources.changes import Change, read_changes
from memkit.sources.snapshot import Snapshot
from memkit.tables.context import store_view
from memkit.tables.frames import NUMBER, TEXT, TIME, Schema, frame, text_columns
from memkit.tables.public import public_changes, public_links
from memkit.tables.query import moment_or_now
from memkit.text.dates import When
from memkit.text.groups import grouped

_GROUPS = {"agent": "author"} | {name: name for name in ("author", "project", "category", "store")}
CHANGES = ("added", "edited", "superseded", "removed")


def _counts(*names: str) -> Schema:
    return dict.fromkeys(names, "int64")


def period_start(moment: datetime, period: str) -> datetime:
    day = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    return {"day": day, "week": day - timedelta(day.weekday()), "month": day.replace(day=1)}[period]


def _check_period(period: str) -> None:
    if period not in ("day", "week", "month"):
        raise UsageError(f"{period!r} is no period. Use day, week or month.")


def health_table(snapshot: Snapshot, findings: Sequence[Finding]) -> pd.DataFrame:
    by_store, rows = grouped((finding.store, finding.severity) for finding in findings), []
    for name, contents in snapshot.by_name.items():
        size, tally = len(contents.records), Counter(by_store.get(name, ()))
        rows.append((name, size, tally["error"], tally["warning"], tally["note"], score(size, tally)))
    return frame({"store": TEXT, **_counts("records", "errors", "warnings", "notes", "score")}, rows)


class Analysis:
    """Tidy tables, as `memory.analysis`. Each has a chart of the same name on `memory.plot`.

    >>> memory.analysis.health().sort_values("score")
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @cached_property
    def _changes(self) -> list[Change]:
        changes = read_changes(self._snapshot.whole)
        return public_changes(self._snapshot, changes) if self._snapshot.origin else changes

    def activity(self, by: str = "category", period: str = "week") -> pd.DataFrame:
        """Records written in each `period` (day, week or month), `by` agent, project, category or store.

        >>> memory.analysis.activity("project", "month")
        """
        _check_period(period)
        if by not in _GROUPS:
            raise UsageError(f"Activity cannot be split by {by!r}. Use agent, project, category or store.")
        counts = Counter(
            (period_start(when, period), getattr(record, _GROUPS[by]) or "unknown")
            for record in self._snapshot.records
            if (when := record.created or record.updated)
        )
        return frame(
            {"period": TIME, by: TEXT, "records": "int64"}, [(*key, n) for key, n in sorted(counts.items())]
        )

    def growth(self, period: str = "week") -> pd.DataFrame:
        """From git: records added, edited, superseded and removed in each `period`, and the running `total`.

        >>> memory.analysis.growth("month")
        """
        _check_period(period)
        counts: dict[datetime, Counter[str]] = defaultdict(Counter)
        for change in self._changes:
            counts[period_start(change.time, period)][change.change] += 1
        rows = [(start, *(tally[name] for name in CHANGES)) for start, tally in sorted(counts.items())]
        table = frame({"period": TIME, **_counts(*CHANGES)}, rows)
        return table.assign(total=(table["added"] - table["removed"]).cumsum())

    def age(self, now: When = None) -> pd.DataFrame:
        """Days from each live record's last change until `now`; missing where it is undated.

        >>> memory.analysis.age().nlargest(5, "days")
        """
        today = moment_or_now(now)
        rows = [
            (r.uid, r.store, r.category, r.date and max(0, (today - r.date).days))
            for r in self._snapshot.records
            if r.live
        ]
        return frame({**text_columns("uid", "store", "category"), "days": NUMBER}, rows)

    def budgets(self) -> pd.DataFrame:
        """For each store with a budget: the tightest one, the `share` of it needed, and the records `cut` off.

        >>> memory.analysis.budgets()
        """
        rows = []
        for name in self._snapshot.by_name:
            view = store_view(self._snapshot, name)
            if (budget := view.tightest(name)) and budget.limit:
                cut = sum(state == CUT and record.store == name for record, state in view.states.items())
                rows.append((*budget, budget.share, cut))
        return frame(
            {"store": TEXT, **_counts("used", "limit"), "unit": TEXT, "share": "float64", "cut": "int64"},
            rows,
        )

    def health(self, now: When = None) -> pd.DataFrame:
        """Each store's findings by severity, and its `score` from 0 to 100. Ages are counted to `now`.

        >>> memory.analysis.health()
        """
        return health_table(
            self._snapshot, run_checks(self._snapshot, self._snapshot.settings.check, moment_or_now(now))
        )

    def curation(self) -> pd.DataFrame:
        """For each project: its OACP events, how many of them curated memory cites, and that `share`.

        >>> memory.analysis.curation()
        """
        cited = cited_events(public_links(self._snapshot))
        events = [record for record in self._snapshot.records if record.is_event]
        totals, reached = Counter(r.project for r in events), Counter(r.project for r in events if r in cited)
        rows = [(project, n, reached[project], reached[project] / n) for project, n in sorted(totals.items())]
        return frame({"project": TEXT, **_counts("events", "curated"), "share": "float64"}, rows)
