"""`Analysis`: tidy tables about a memory. The site's charts come from the same ones."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import pandas as pd
from msgspec import structs

from memkit.analysis.costs import costs_of, totals_of
from memkit.analysis.usage import UsageTables
from memkit.answers.whole import Answers
from memkit.checks.agreement.lessons import shared_lessons
from memkit.checks.scores import StoreHealth, health_by_store
from memkit.errors import UsageError
from memkit.formats import FORMATS
from memkit.language.neighbours import terms_of
from memkit.markdown.plain_text import flattened
from memkit.model.checks import CODE_CHECKS
from memkit.model.links import cited_events
from memkit.model.record import Record
from memkit.model.view import CUT
from memkit.review.topics import Topic, find_topics, topics_frame
from memkit.sources.changes import Change
from memkit.sources.snapshot import Snapshot
from memkit.tables.frames import NUMBER, TEXT, TIME, Schema, frame, text_columns, with_project
from memkit.tables.query import moment_or_now
from memkit.text.dates import When
from memkit.text.groups import grouped
from memkit.text.words import clip
from memkit.usage.counts import Usage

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


def _gist(record: Record) -> str:
    return clip(flattened(record.summary or record.body[:1000]), 200)


class Analysis(UsageTables):
    """Tidy tables, as `memory.analysis`. Most have a chart of the same name on `memory.plot`.

    >>> memory.analysis.health().sort_values("score")
    """

    def __init__(
        self, snapshot: Snapshot, answers: Callable[[], Answers], usage: Callable[[When], Usage]
    ) -> None:
        self._usage = usage
        self._snapshot = snapshot
        self._answers = answers
        self._past_costs: dict[datetime, Counter[tuple[str, str]]] = {}

    @cached_property
    def _changes(self) -> list[Change]:
        return self._answers().changes()

    def _frame(self, schema: Schema, rows: Iterable[Sequence[Any]]) -> pd.DataFrame:
        return with_project(self._snapshot, frame(schema, rows))

    def _writer(self, record: Record) -> str:
        """Name a record's writer. Most notes name no author, and then their tool is the best answer."""
        return record.author or FORMATS[self._snapshot.by_name[record.store].store.format].label

    def _latest(self, days: int) -> list[Change]:
        """List the latest changes, counted back from the last one, so that a quiet repository still has an answer."""
        return [c for c in self._changes if c.time > self._changes[-1].time - timedelta(days)]

    def writers(self, days: int = 30) -> pd.DataFrame:
        """Return each writer's live records in each store, their commonest category, and how many came in the last
        `days`.

        The days end at the last change to memory. Pointers are not counted.

        >>> memory.analysis.writers()
        """
        new = {change.uid for change in self._latest(days) if change.change == "added"}
        live = (r for r in self._snapshot.records if r.live and r.category != "pointer")
        rows = [
            (
                *key,
                Counter(r.category for r in group).most_common(1)[0][0],
                len(group),
                sum(r.uid in new for r in group),
            )
            for key, group in grouped(((self._writer(r), r.store), r) for r in live).items()
        ]
        schema = {**text_columns("writer", "store", "mostly"), **_counts("records", "new")}
        return self._frame(schema, sorted(rows, key=lambda row: (-row[4], -row[3])))

    def costs(self) -> pd.DataFrame:
        """Return the `tokens` of each file that each agent is given at every start, in a project's top folder.

        >>> memory.analysis.costs().groupby(["project", "agent"]).tokens.sum()
        """
        return frame(
            {**text_columns("project", "agent", "file"), "tokens": "int64"}, list(costs_of(self._answers()))
        )

    def cost_history(self, points: int = 5) -> pd.DataFrame:
        """Return each agent's `tokens` at start, at up to this many `points` from memory's first commit until now.

        The last point is the memory as it was loaded. For each other, it is read again from git.

        >>> memory.analysis.cost_history(2)
        """
        times = sorted({change.time for change in self._changes})
        picked = {times[n * len(times) // (points - 1)] for n in range(points - 1) if times}
        answers = self._answers()
        self._past_costs |= {time: totals_of(answers.at(time)) for time in picked - self._past_costs.keys()}
        totals = {time: self._past_costs[time] for time in sorted(picked)}
        if times:
            # Memory that was loaded as of an earlier time ends there.
            end = times[-1] if self._snapshot.request.at else max(moment_or_now(None), times[-1])
            totals[end] = totals_of(answers)
        rows = [(time, *agent, tokens) for time, then in totals.items() for agent, tokens in then.items()]
        return frame({"time": TIME, **text_columns("project", "agent"), "tokens": "int64"}, rows)

    def untrue(self) -> pd.DataFrame:
        """Return each name or path that live memory cites and the code has lost, with the commit in its `message`.

        >>> memory.analysis.untrue().groupby(["store", "path"]).size()
        """
        settings = structs.replace(self._snapshot.settings.check, select=CODE_CHECKS, ignore=())
        found = [f for f in self._answers().findings(settings, moment_or_now(None)) if f.cited]
        rows = [
            (f.store, f.path, f.line, f.cited, f.new_path or None, f.severity, f.message, f.uid)
            for f in found
        ]
        schema = {
            **text_columns("store", "path"),
            "line": NUMBER,
            **text_columns("cited", "moved_to", "severity", "message", "uid"),
        }
        return self._frame(
            schema, [[self._snapshot.mask(v) if isinstance(v, str) else v for v in row] for row in rows]
        )

    def about(self, subject: str, limit: int = 3) -> pd.DataFrame:
        """Return the rows of `memory.topics()` for the `limit` topics that say most about a `subject`, best first.

        >>> memory.analysis.about("retry payments")
        """
        wanted = set(terms_of(subject))

        def score(topic: Topic) -> tuple[int, float]:
            hits = [len(wanted.intersection(terms_of(p.text))) for p in topic.passages]
            return max(hits), sum(hits) / len(hits) ** 0.5

        scored = sorted(
            ((score(topic), topic) for topic in self._topics), key=lambda pair: pair[0], reverse=True
        )
        best_topics = [topic for (best, _), topic in scored[:limit] if best]
        return with_project(self._snapshot, topics_frame(self._snapshot, best_topics))

    @cached_property
    def _topics(self) -> list[Topic]:
        return find_topics(self._snapshot)

    def lessons(self) -> pd.DataFrame:
        """Return what three or more agents or projects have each written down: a row for each of their notes.

        >>> memory.analysis.lessons()
        """
        groups = enumerate(map(self._snapshot.masked, shared_lessons(self._snapshot.records)), 1)
        rows = [
            (n, r.project, self._writer(r), r.title, _gist(r), r.uid) for n, group in groups for r in group
        ]
        return frame({"lesson": "int64", **text_columns("project", "writer", "title", "words", "uid")}, rows)

    def changes(self, days: int = 30) -> pd.DataFrame:
        """Return each record that changed in the `days` up to the last change, newest first, with its present words.

        What is gone has only its file's name, and one row for each file.

        >>> memory.analysis.changes()
        """
        snapshot = self._snapshot
        rows = []
        gone = set()
        for history in grouped((change.uid, change) for change in self._latest(days)).values():
            last = history[-1]
            record = snapshot.by_uid.get(history[-1].uid)
            if last.change == "edited" and history[0].change == "added":
                change = "added"
            else:
                change = last.change
            if record and record.category != "pointer":
                (shown,) = snapshot.masked([record])
                rows.append(
                    (last.time, last.author, change, last.store, shown.title, _gist(shown), shown.uid)
                )
            elif change == "removed" and (last.store, last.path) not in gone:
                gone.add((last.store, last.path))
                is_part = last.store in snapshot.by_name and last.path in snapshot.by_name[last.store].files
                title = snapshot.mask(last.path)
                if is_part:
                    title = f"entries of {title}"
                rows.append((last.time, last.author, change, last.store, title, "", snapshot.mask(last.uid)))
        schema = {"time": TIME, **text_columns("author", "change", "store", "title", "words", "uid")}
        return self._frame(schema, sorted(rows, reverse=True))

    def activity(self, by: str = "category", period: str = "week") -> pd.DataFrame:
        """Count the records written in each `period` (day, week or month), `by` agent, project, category or store.

        >>> memory.analysis.activity("project", "month")
        """
        _check_period(period)
        if by not in _GROUPS:
            raise UsageError(f"Activity cannot be split by {by!r}. Use agent, project, category or store.")
        counts = Counter(
            (period_start(when, period), getattr(record, _GROUPS[by]) or self._writer(record))
            for record in self._snapshot.records
            if (when := record.created or record.updated)
        )
        return frame(
            {"period": TIME, by: TEXT, "records": "int64"}, [(*key, n) for key, n in sorted(counts.items())]
        )

    def growth(self, period: str = "week") -> pd.DataFrame:
        """Count, from git, the records added, edited, superseded and removed in each `period`, and the running
        `total`.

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
        """Count the days from each live record's last change until `now`; missing where it is undated.

        >>> memory.analysis.age().nlargest(5, "days")
        """
        today = moment_or_now(now)
        rows = [
            (r.uid, r.store, r.category, r.date and max(0, (today - r.date).days))
            for r in self._snapshot.records
            if r.live
        ]
        return self._frame({**text_columns("uid", "store", "category"), "days": NUMBER}, rows)

    def budgets(self) -> pd.DataFrame:
        """Return, for each store with a budget: the tightest one, the `share` of it needed, and the records `cut`
        off.

        >>> memory.analysis.budgets()
        """
        rows = []
        answers = self._answers()
        for name in self._snapshot.by_name:
            view = answers.store_view(name)
            budget = view.tightest(name)
            if budget and budget.limit:
                cut = sum(state == CUT and record.store == name for record, state in view.states.items())
                rows.append((*budget, budget.share, cut))
        return self._frame(
            {"store": TEXT, **_counts("used", "limit"), "unit": TEXT, "share": "float64", "cut": "int64"},
            rows,
        )

    def health(self, now: When = None) -> pd.DataFrame:
        """Return each store's findings by severity, its `score` from 0 to 100, and the share of claims `judged`.

        Ages are counted to `now`.

        >>> memory.analysis.health()
        """
        schema = {"store": TEXT, **_counts(*StoreHealth._fields[1:-1]), "judged": "float64"}
        findings = self._answers().findings(self._snapshot.settings.check, moment_or_now(now))
        rows = health_by_store(self._snapshot, findings, self._answers().judged())
        return self._frame(schema, ((*row[:-1], row.judged.share) for row in rows))

    def curation(self) -> pd.DataFrame:
        """Return, for each project: its OACP events, how many of them curated memory cites, and that `share`.

        >>> memory.analysis.curation()
        """
        cited = cited_events(self._snapshot.links)
        events = [record for record in self._snapshot.records if record.is_event]
        totals = Counter(r.project for r in events)
        reached = Counter(r.project for r in events if r in cited)
        rows = [(project, n, reached[project], reached[project] / n) for project, n in sorted(totals.items())]
        return frame({"project": TEXT, **_counts("events", "curated"), "share": "float64"}, rows)
