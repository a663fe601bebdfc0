"""`Memory`: the root object. It only delegates."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from memkit.analysis import display
from memkit.analysis.charts import Charts
from memkit.analysis.tables import Analysis
from memkit.curate.applying import unfinished
from memkit.curate.plan import Plan
from memkit.curate.suggestions import Suggester
from memkit.curate.tracking import Tracker
from memkit.formats.contents import Contents
from memkit.formats.model import Finding, Record
from memkit.formats.view import ViewOptions
from memkit.formats.writer import default_agent
from memkit.health.baseline import baselined
from memkit.health.run import run_checks
from memkit.sources.loading import Progress, garbage_collection_paused, load_snapshot, no_progress
from memkit.sources.snapshot import Request, Snapshot
from memkit.tables import frames
from memkit.tables.briefing import DEFAULT_BUDGET, briefing
from memkit.tables.context import Context, store_view
from memkit.tables.ledger import Ledger
from memkit.tables.public import public_snapshot
from memkit.tables.query import matcher, moment_or_now
from memkit.tables.scratch import copy_stores
from memkit.text.words import listing

if TYPE_CHECKING:
    from memkit.tables.search import SearchIndex


def read(request: Request, progress: Progress = no_progress) -> "Memory":
    snapshot = load_snapshot(request, progress)
    snapshot.notices += unfinished([contents.store for contents in snapshot.stores])
    return Memory(snapshot)


class Memory:
    """A snapshot of agent memory. Made by `memkit.load` and `memkit.demo`.

    Each table is a new DataFrame, so changing one never changes the memory.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    @property
    def records(self) -> pd.DataFrame:
        """One row a record, live or not."""
        with garbage_collection_paused():
            return frames.records_frame(self._snapshot, self._snapshot.records)

    @property
    def stores(self) -> pd.DataFrame:
        """One row a store."""
        return frames.stores_frame(self._snapshot)

    @property
    def links(self) -> pd.DataFrame:
        """What each record points to. `target` is missing where that is not a loaded record."""
        return frames.links_frame(self._snapshot)

    @property
    def problems(self) -> pd.DataFrame:
        """What could not be read as written."""
        return frames.findings_frame(self._snapshot.problems, frames.PROBLEMS)

    @cached_property
    def analysis(self) -> Analysis:
        """Tidy tables of activity, growth, age, budgets, health and curation."""
        return Analysis(self._snapshot)

    @property
    def plot(self) -> Charts:
        """A chart of each table in `analysis`."""
        return Charts(self.analysis)

    def record(self, uid: str) -> display.RecordView:
        """One record, by its uid, or by its id if no other has that."""
        return display.RecordView(self._snapshot, self._snapshot.record(uid))

    def query(self, **filters: Any) -> pd.DataFrame:
        """Live records that match every filter; a list matches any of its values.

        A filter is a column (`kind`, `category`, `tags`, `store`, `format`, `project`, `tier`, `author`,
        `private`), a date (`since`, `until`) or a native field such as `room_id`. `status="all"`, or a
        list of statuses, includes the records that are not live.
        """
        return frames.records_frame(self._snapshot, self._select(filters))

    def search(self, text: str, limit: int | None = 10, **filters: Any) -> pd.DataFrame:
        """The best matches for words or a question, with a `score`. It takes the filters of `query`."""
        return frames.scored_frame(self._snapshot, self._hits(text, limit, filters))

    def check(
        self,
        now: str | date | None = None,
        *,
        select: Iterable[str] | None = None,
        ignore: Iterable[str] | None = None,
        against: str | None = None,
        baseline: str | os.PathLike[str] | None = None,
        network: bool = False,
    ) -> pd.DataFrame:
        """Findings, worst first. The arguments override `[check]` in memkit.toml.

        `against` is the git ref for `vanished`. `baseline` adds the column `baselined`. Nothing is
        fetched unless `network` is true.
        """
        findings = self._findings(now, select, ignore, against, network)
        table = frames.findings_frame(findings)
        return (
            table
            if baseline is None
            else table.assign(baselined=pd.array(baselined(Path(baseline), findings), dtype=bool))
        )

    def context(
        self,
        store: str,
        *,
        prompt: str | None = None,
        room: str | None = None,
        keywords: str | Iterable[str] = (),
        recall: bool = False,
        limit: int | None = None,
    ) -> Context:
        """What the owning tool shows an agent at start.

        For octo, `prompt` adds the rules that it would bring. For OSTwin, `room` and `keywords` choose
        `limit` entries. For OACP, `recall` gives the output of `agent-memory recall`, cut at `limit`.
        """
        words = tuple(keywords.split() if isinstance(keywords, str) else keywords)
        return Context(
            self._snapshot,
            store,
            store_view(self._snapshot, store, ViewOptions(prompt, room, words, recall, limit)),
        )

    def briefing(
        self, project: str | None = None, *, budget: int = DEFAULT_BUDGET, about: str | None = None
    ) -> Context:
        """One briefing from every store, within `budget` characters: rules, then what is `about` and recent."""
        projects = sorted(
            {record.project for record in self._snapshot.records}
            | {c.store.project for c in self._snapshot.stores}
        )
        if project is not None and project not in projects:
            raise KeyError(
                f"No project is called {project!r}. The projects are: {listing(projects, 12) or 'none'}."
            )
        relevant = [record for record, _ in self._hits(about, None, {})] if about else []
        return Context(
            self._snapshot, "", briefing(self._snapshot, [project] if project else [], budget, relevant)
        )

    def ledger(self, store: str | None = None) -> Ledger:
        """An OSTwin ledger, to query by OSTwin's own rules. The name may be left out if there is only one."""
        return Ledger(self._snapshot, self._sole("ostwin", store))

    def tracker(self, store: str | None = None, *, agent: str | None = None) -> Tracker:
        """A PRD plugin store's tracking branches and requests."""
        return Tracker(
            self._snapshot,
            self._sole("prd", store).store,
            agent or self._snapshot.settings.agent or default_agent(),
        )

    def history(self) -> pd.DataFrame:
        """One row for each commit and each record that it added, edited, superseded or removed; oldest first."""
        return frames.history_frame(self.analysis._changes)

    def public(self) -> "Memory":
        """This memory without private records, and with secrets, store locations and home folders masked."""
        return self._public

    def reload(self) -> "Memory":
        """The same sources, read again."""
        memory = read(self._snapshot.request)
        return memory.public() if self._snapshot.origin else memory

    def scratch(self, folder: str | os.PathLike[str] | None = None) -> "Memory":
        """A writable copy without git history, in a new folder; by default a temporary one, removed at exit."""
        if folder is None:
            folder = tempfile.mkdtemp(prefix="memkit-scratch-")
            weakref.finalize(Memory, shutil.rmtree, folder, ignore_errors=True)
        return read(copy_stores(self._snapshot, Path(folder).expanduser().resolve()))

    def plan(self, *, role: str | None = None, agent: str | None = None) -> Plan:
        """An empty plan. `role` is `agent` or `coordinator`; `agent` is the name that new records get."""
        return Plan(self._snapshot, role, agent)

    def suggest(
        self, now: str | date | None = None, *, role: str | None = None, agent: str | None = None
    ) -> Plan:
        """A plan that mends findings without losing text, with a reason for each step."""
        return Suggester(
            self._snapshot, self._findings(now), moment_or_now(now), self.plan(role=role, agent=agent)
        ).fill()

    def load_plan(self, path: str | os.PathLike[str], *, role: str | None = None) -> Plan:
        """A plan from `Plan.save`. It is refused if a file that it changes is no longer the same."""
        return self.plan(role=role)._load(Path(path))

    @cached_property
    def _public(self) -> "Memory":
        with garbage_collection_paused():
            return self if self._snapshot.origin else Memory(public_snapshot(self._snapshot))

    @cached_property
    def _index(self) -> "SearchIndex":
        from memkit.tables.search import SearchIndex

        with garbage_collection_paused():
            return SearchIndex(self._snapshot.records)

    def _select(self, filters: dict[str, Any]) -> list[Record]:
        return list(filter(matcher(self._snapshot, filters), self._snapshot.records))

    def _hits(self, text: str, limit: int | None, filters: dict[str, Any]) -> list[tuple[Record, float]]:
        if limit is not None and limit < 0:
            raise ValueError("`limit` cannot be negative. Pass None for no limit.")
        return self._index.search(text, limit, matcher(self._snapshot, filters))

    def _findings(
        self,
        now: str | date | None,
        select: Iterable[str] | None = None,
        ignore: Iterable[str] | None = None,
        against: str | None = None,
        network: bool = False,
    ) -> list[Finding]:
        given = {"select": select, "ignore": ignore, "against": against}
        overrides: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        return run_checks(
            self._snapshot, replace(self._snapshot.settings.check, **overrides), moment_or_now(now), network
        )

    def _sole(self, format: str, name: str | None) -> Contents:
        stores = [c for c in self._snapshot.stores if c.store.format == format and c.store.tier == "project"]
        chosen = [contents for contents in stores if name in (None, contents.store.name)]
        if len(chosen) != 1:
            names = (
                listing([contents.store.name for contents in stores], 12)
                or f"none; `memkit init {format}` makes one"
            )
            raise KeyError(f"Name one {format} store. Those loaded are: {names}.")
        return chosen[0]

    def __repr__(self) -> str:
        return f"<Memory: {display.describe(self._snapshot)}>"

    def _repr_html_(self) -> str:
        return display.memory_html(self._snapshot)
