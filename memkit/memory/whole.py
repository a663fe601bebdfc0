"""`Memory`: the root object. It only delegates.

A first `load` must not wait for the checks, curation or charts. So classes are reached through `memkit`, which
imports each on first use, and a method imports what only it needs.
"""

from __future__ import annotations

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar, cast

from msgspec import structs

import memkit
from memkit.analysis import display
from memkit.curate.journal import unfinished
from memkit.errors import NotFoundError, UsageError
from memkit.model.finding import Finding
from memkit.model.links import cited_events
from memkit.sources.loading import Progress, garbage_collection_paused, load_snapshot, no_progress
from memkit.sources.snapshot import Request, Snapshot
from memkit.storage.folders import StrPath, user_path
from memkit.tables import frames
from memkit.tables.briefing import DEFAULT_BUDGET, briefing
from memkit.tables.deferred import pd
from memkit.tables.query import matcher, moment_or_now
from memkit.text.dates import When
from memkit.text.words import listing

if TYPE_CHECKING:
    from memkit.answers.whole import Answers
    from memkit.gate.audience import Audience
    from memkit.gate.gate import Gate, Gates
    from memkit.review.topics import Topic
    from memkit.tables.search import SearchIndex

T = TypeVar("T")
Choice = str | Iterable[str] | None


def _filters_among(arguments: dict[str, Any]) -> dict[str, Any]:
    """The usual filters are parameters of their own, so that an editor completes them."""
    named = {name: value for name, value in arguments.items() if name not in ("self", "text", "limit")}
    return {**named.pop("filters"), **named}


def read(request: Request, progress: Progress = no_progress) -> Memory:
    snapshot = load_snapshot(request, progress)
    snapshot.notices += unfinished([contents.store for contents in snapshot.stores])
    return Memory(snapshot)


class Memory:
    """A snapshot of agent memory. Made by `memkit.load` and `memkit.demo`.

    Each table is a new DataFrame, so changing one never changes the memory.

    >>> memory = memkit.demo()
    >>> memory.records.groupby("store").size()
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._public: dict[bool, Memory] = {}
        self._fingerprint: int | None = None

    @property
    def records(self) -> pd.DataFrame:
        """One row a record, live or not."""
        with garbage_collection_paused():
            return frames.records_frame(self._snapshot, self._snapshot.records)

    @property
    def stores(self) -> pd.DataFrame:
        """One row a store."""
        return frames.shown(self._snapshot, frames.stores_frame(self._snapshot))

    @property
    def links(self) -> pd.DataFrame:
        """What each record points to. `target` is missing where that is not a loaded record."""
        return frames.shown(self._snapshot, frames.links_frame(self._answers().links()))

    @property
    def problems(self) -> pd.DataFrame:
        """What could not be read as written."""
        return frames.shown(self._snapshot, frames.findings_frame(self._snapshot.problems, frames.PROBLEMS))

    @property
    def withheld(self) -> pd.DataFrame:
        """Each record or line that the public view leaves out: `store`, `path`, `line`, `uid` and `reason`."""
        return frames.shown(self._snapshot, frames.withheld_frame(self._snapshot))

    @property
    def left_out(self) -> int:
        """How many private records a view from `public` or `for_log` does not have."""
        return self._snapshot.left_out

    @cached_property
    def analysis(self) -> memkit.Analysis:
        """Tidy tables that answer the usual questions: who writes, what it costs, what is untrue, what changed."""
        return memkit.Analysis(self._snapshot, self._answers)

    @property
    def plot(self) -> memkit.Charts:
        """Charts of the tables in `analysis`."""
        return memkit.Charts(self.analysis)

    def record(self, uid: str) -> display.RecordView:
        """One record, by its `uid`, or by its id if no other has that.

        >>> memory.record("billing.overdeck/refund-timing")
        """
        return display.RecordView(self._snapshot, self._snapshot.record(uid))

    def query(
        self,
        *,
        kind: Choice = None,
        category: Choice = None,
        tags: Choice = None,
        store: Choice = None,
        format: Choice = None,
        project: Choice = None,
        tier: Choice = None,
        author: Choice = None,
        status: Choice = None,
        since: When = None,
        until: When = None,
        private: bool | None = None,
        **filters: Any,
    ) -> pd.DataFrame:
        """Live records that match every filter; a list matches any of its values.

        Args:
            kind, category, tags, store, format, project, tier, author: Values of that column of `records`.
            status: `"all"`, or one or more statuses, to include records that are not live.
            since, until: The first and the last day.
            private: True for only the private records, and False for only the others.
            **filters: Any other column, or a native field such as `room_id`.

        >>> memory.query(category="decision", project=["rides", "docks"], since="2026-09-01")
        """
        keep = matcher(self._snapshot, _filters_among(locals()))
        return frames.records_frame(self._snapshot, list(filter(keep, self._snapshot.records)))

    def search(
        self,
        text: str,
        limit: int | None = 10,
        *,
        kind: Choice = None,
        category: Choice = None,
        tags: Choice = None,
        store: Choice = None,
        format: Choice = None,
        project: Choice = None,
        tier: Choice = None,
        author: Choice = None,
        status: Choice = None,
        since: When = None,
        until: When = None,
        private: bool | None = None,
        **filters: Any,
    ) -> pd.DataFrame:
        """The best matches first, with the records' columns, a `score`, a `snippet` and its `match_line`.

        Args:
            text: Words, a "quoted phrase" or a question. The result's `attrs["matched"]` has the words to mark,
                and `attrs["corrected"]` the known word that was used for each misspelt one.
            limit: The most rows to return, or None for all.
            kind, category, tags, store, format, project, tier, author: Values of that column of `records`.
            status, since, until, private, **filters: As in `query`.

        >>> memory.search("how long do refunds take?", 3, project="billing")[["uid", "snippet"]]
        """
        if limit is not None and limit < 0:
            raise UsageError("`limit` cannot be negative. Pass None for no limit.")
        keep = matcher(self._snapshot, _filters_among(locals()))
        from memkit.tables.snippets import results_frame

        query = self._index.parse(text)
        return results_frame(self._snapshot, self._index, query, self._index.search(query, limit, keep))

    def uncurated(self, since: When = None) -> pd.DataFrame:
        """The live events that nothing curated cites, optionally only those `since` a date.

        >>> memory.uncurated(since="2026-11-01")
        """
        cited, keep = cited_events(self._snapshot.links), matcher(self._snapshot, {"since": since})
        events = [r for r in self._snapshot.records if r.is_event and keep(r) and r not in cited]
        return frames.records_frame(self._snapshot, events)

    def export(
        self,
        path: StrPath | BinaryIO,
        format: str | None = None,
        *,
        include_private: bool = False,
    ) -> int:
        """Write the public records, and return how many there were.

        Args:
            path: A file, or a binary stream.
            format: `csv`, `jsonl`, `json` or `parquet`. By default the file's ending decides.
            include_private: Write private records too. Secrets are still masked.

        >>> memory.export("records.csv")
        """
        from memkit.tables.export import export

        table = self.public(include_private=include_private).records
        export(table, user_path(path) if isinstance(path, str | os.PathLike) else path, format)
        return len(table)

    def check(
        self,
        now: When = None,
        *,
        select: Iterable[str] | None = None,
        ignore: Iterable[str] | None = None,
        against: str | None = None,
        baseline: StrPath | None = None,
        network: bool = False,
    ) -> pd.DataFrame:
        """Findings, worst first. The arguments override `[check]` in memkit.toml.

        Args:
            now: The moment that ages are counted to.
            select, ignore: The names of the only checks to run, and of those to skip.
            against: The git ref for `vanished`.
            baseline: A file of known findings. It adds the column `baselined`.
            network: Fetch, to check remotes.

        >>> memory.check(select=["secret", "contradiction"])
        """
        findings = self._source._findings(now, select, ignore, against, network)
        known = None if baseline is None else user_path(baseline)
        return memkit.Report(self._source._snapshot, findings, known, self._gate_for).findings

    def report(
        self,
        now: When = None,
        *,
        select: Iterable[str] | None = None,
        ignore: Iterable[str] | None = None,
        against: str | None = None,
        baseline: StrPath | None = None,
        network: bool = False,
    ) -> memkit.Report:
        """The findings of `check`, with the verdict and the texts of `memkit check`.

        Args:
            now, select, ignore, against, network: As in `check`.
            baseline: By default the one in memkit.toml, or else `memkit-baseline.json` if it exists.

        >>> memory.report(select=["unreachable"]).failed()
        False
        """
        from memkit.curate.suggestions import Suggester
        from memkit.reports.baseline import baseline_for

        snapshot = self._source._snapshot
        findings = self._source._findings(now, select, ignore, against, network)

        def mendable() -> list[Finding]:
            return Suggester(snapshot, findings, moment_or_now(now), self.plan()).mendable()

        return memkit.Report(snapshot, findings, baseline_for(snapshot, baseline), self._gate_for, mendable)

    def topics(self) -> pd.DataFrame:
        """Passages about one thing: `topic`, `label`, `uid`, `store`, `path`, `line`, `end_line` and `text`.

        A topic has at most 25 passages of one project, and a passage may be in several. Secrets are masked.

        >>> memory.topics().groupby("label").size()
        """
        from memkit.review.topics import topics_frame

        with garbage_collection_paused():
            return topics_frame(self._snapshot, self._topics)

    def review(
        self, since: str | None = None, *, limit: int | None = 10, judged: bool = False
    ) -> memkit.Review:
        """The topics most worth reading, for a person or their agent to judge.

        Args:
            since: A git ref or a date. Only topics with a passage that is new or changed since then are kept.
            limit: The most topics to show, or None for all.
            judged: Also show the topics that have a verdict.

        >>> print(memory.review(limit=2).text())
        """
        source = self._source
        return memkit.Review(
            source._snapshot, source._answers, self._gate_for, source._topics, since, limit, judged
        )

    def compare(self, ref: str, now: When = None) -> memkit.Comparison:
        """What the current branch and its uncommitted edits did to memory since they left the git `ref`.

        Ages on both sides are counted to `now`.

        >>> memory.compare("origin/main").findings  # doctest: +SKIP
        """
        return memkit.Comparison(
            self._source._snapshot, ref, moment_or_now(now), self._gate_for(False) is not None
        )

    def show(self, table: pd.DataFrame, rows: int = 20) -> display.TableView:
        """The first `rows` of any `table`, for reading in a notebook: text is wrapped, and secrets are masked.

        >>> memory.show(memory.search("retry"))
        """
        return display.TableView(self._snapshot, table, rows)

    def context(
        self,
        store: str,
        *,
        prompt: str | None = None,
        room: str | None = None,
        keywords: str | Iterable[str] = (),
        recall: bool = False,
        limit: int | None = None,
        **options: Any,
    ) -> memkit.Context:
        """What the owning tool shows an agent at start.

        Args:
            store: The store's name.
            prompt: For octo, adds the rules that this prompt would bring.
            room, keywords: For OSTwin, the agent's own room, and the words that choose entries.
            recall: For OACP, gives the output of `agent-memory recall`.
            limit: The most entries for OSTwin, or characters for `recall`.
            **options: Any other option that the store's format declares.

        >>> memory.context("rides.claude").usage
        """
        words = keywords if isinstance(keywords, str) else " ".join(keywords)
        options |= {
            "prompt": prompt,
            "room": room,
            "keywords": words or None,
            "recall": recall or None,
            "limit": limit,
        }
        given = {name: value for name, value in options.items() if value is not None}
        return memkit.Context(self._snapshot, store, self._answers().store_view(store, **given))

    def context_for(
        self,
        tool: str,
        folder: StrPath | None = None,
        file: StrPath | None = None,
        subagent: str | None = None,
    ) -> memkit.Context:
        """All that a coding agent is told at start, in its own order: instruction files and memory index.

        On this machine that includes your personal files, whether or not they were loaded.

        Args:
            tool: `claude`, `codex`, `gemini`, `cursor` or `copilot`.
            folder: Where it starts. It may begin with a project's name. By default, here or the only project.
            file: A file that the agent reads, which brings the rules that are scoped to it.
            subagent: For Claude Code, a subagent, which gets its own store as well.

        >>> print(memory.context_for("claude", "rides", file="rides/fares.py").text)
        """
        answers = self._answers()
        view = answers.session_view(tool, answers.working_folder(folder), file, subagent)
        return memkit.Context(self._snapshot, "", view)

    def start_costs(self, folder: StrPath | None = None, file: StrPath | None = None) -> pd.DataFrame:
        """For each project and tool: the `files` and `tokens` that every session starts with, and records `cut`.

        `folder` and `file` are those of `context_for`. By default each project's top folder is taken,
        and projects in which no tool is told anything are left out.

        >>> memory.start_costs()
        """
        from memkit.analysis.costs import start_costs

        return start_costs(self._answers(), folder, file)

    def reach(self) -> pd.DataFrame:
        """How each record reaches each tool: `uid`, `tool`, `reach` and `reason`.

        `reach` is `always`, `conditional`, `on-demand`, `cut` or `never`. The tools are the five of
        `context_for`, and for other formats also the tool that owns the store.

        >>> memory.reach().query("tool == 'claude' and reach == 'cut'")
        """
        mask = cache(self._snapshot.mask)
        rows = [
            (record.uid, tool, reach, mask(reason)) for record, tool, reach, reason in self._answers().reach()
        ]
        return frames.frame(frames.text_columns("uid", "tool", "reach", "reason"), rows)

    def briefing(
        self, project: str | None = None, *, budget: int = DEFAULT_BUDGET, about: str | None = None
    ) -> memkit.Context:
        """One briefing from every store: the best matches for `about`, then rules, then what is recent.

        Args:
            project: The project to brief on. By default, all of them.
            budget: The most characters.
            about: The task at hand, in words.

        >>> print(memory.briefing("billing", budget=2000, about="refunds").text)
        """
        projects = sorted(
            {record.project for record in self._snapshot.records}
            | {c.store.project for c in self._snapshot.stores}
        )
        if project is not None and project not in projects:
            raise NotFoundError(
                f"No project is called {project!r}. The projects are: {listing(projects, 12) or 'none'}."
            )
        relevant = (
            [record for record, _ in self._index.search(about, None, lambda record: record.live)]
            if about
            else []
        )
        return memkit.Context(
            self._snapshot, "", briefing(self._snapshot, [project] if project else [], budget, relevant)
        )

    def ledger(self, store: str | None = None, *, with_others: bool = False) -> memkit.Ledger:
        """An OSTwin ledger, to query by OSTwin's own rules. The name may be left out if there is only one.

        `with_others` adds the live records of every other store, in the shape of entries. `store` may
        then name a store of any format, to see that one alone.

        >>> memory.ledger().query(kind="warning")
        """
        return memkit.Ledger(self._snapshot, store, with_others)

    def tracker(self, store: str | None = None, *, agent: str | None = None) -> memkit.Tracker:
        """The branches and requests of a PRD plugin `store`, which may be left out if there is only one.

        `agent` is the name that new records get.

        >>> tracker = memory.scratch().tracker(agent="claude")
        """
        return memkit.Tracker(
            self._source._snapshot, store, agent, lambda name: self._answers().records_now(name)
        )

    def history(self) -> pd.DataFrame:
        """One row for each commit and each record that it added, edited, superseded or removed; oldest first.

        >>> memory.history().tail()
        """
        rows = (change[: len(frames.HISTORY)] for change in self.analysis._changes)
        return frames.shown(self._snapshot, frames.frame(frames.HISTORY, rows))

    def public(self, *, include_private: bool = False) -> Memory:
        """This memory without private records, and with secrets, store locations and home folders masked.

        `include_private` keeps the private records, and only masks.

        The view holds nothing private, so it can be pickled and handed on. Its `check` and `context` are worked
        out on this load, and only their results pass the gate.

        >>> memory.public().records
        """
        from memkit.memory.views import PublicMemory

        if include_private not in self._public:
            with garbage_collection_paused():
                self._public[include_private] = PublicMemory(self._gates, self._audience(include_private))
        return self._public[include_private]

    def for_log(self) -> Memory:
        """This memory as a CI job's log may show it: what is public, or tracked by the job's own repository.

        Its plans and reports cover all of the memory, but only count what they may not show.

        >>> memory.for_log().left_out
        """
        from memkit.memory.views import LoggedMemory

        return LoggedMemory(self)

    def masked(self) -> Memory:
        """All of this memory, but with secrets masked in every table and text, as the command prints them.

        >>> memory.masked().search("token")
        """
        return self if self._snapshot.is_view else Memory(replace(self._snapshot, hides_secrets=True))

    def message(self, text: str) -> str:
        """An error's or a warning's `text` as this memory's readers may see it. A view names nothing private.

        >>> memory.public().message("Nothing was changed.")
        """
        return self._answers().message(text)

    def mask(self, value: T) -> T:
        """A text, or any JSON-like `value`, masked as this memory's own records would be.

        >>> memory.mask({"note": "Text from elsewhere, which may quote a key."})
        """
        return cast(T, self._answers().mask(value))

    def reload(self) -> Memory:
        """The same sources, read again.

        >>> memory = memory.reload()
        """
        memory = read(self._request)
        return memory.masked() if self._snapshot.hides_secrets else memory

    def refreshed(self) -> Memory:
        """Like `reload`, but cheap in a loop: what it returned returns itself until a local change or commit.

        >>> memory = memory.refreshed()
        """
        from memkit.sources.watching import fingerprint

        if (now := fingerprint(self._request)) == self._fingerprint:
            return self
        memory = self.reload()
        memory._fingerprint = now
        return memory

    def scratch(self, folder: StrPath | None = None) -> Memory:
        """A writable copy without git history, in a new `folder`; by default a temporary one, removed at exit.

        >>> memory.scratch().suggest().apply()
        """
        if folder is None:
            folder = tempfile.mkdtemp(prefix="memkit-scratch-")
            weakref.finalize(Memory, shutil.rmtree, folder, ignore_errors=True)
        return read(self._answers().copy_to(user_path(folder).resolve()))

    def plan(self, *, role: str | None = None, agent: str | None = None) -> memkit.Plan:
        """An empty plan. `role` is `agent` or `coordinator`; `agent` is the name that new records get.

        >>> print(memory.scratch().plan().retire("billing.overdeck/refund-timing").diff())
        """
        return memkit.Plan(self._source._snapshot, role, agent, self._gate_for(False))

    def suggest(self, now: When = None, *, role: str | None = None, agent: str | None = None) -> memkit.Plan:
        """A plan that mends findings without losing text, with a reason for each step.

        Args:
            now: The moment that ages are counted to.
            role, agent: As in `plan`.

        >>> memory.suggest().steps
        """
        from memkit.curate.suggestions import Suggester

        source, plan = self._source, self.plan(role=role, agent=agent)
        return Suggester(source._snapshot, source._findings(now), moment_or_now(now), plan).fill()

    def load_plan(self, path: StrPath, *, role: str | None = None) -> memkit.Plan:
        """The plan that `Plan.save` wrote to `path`, to apply as `role`. Refused if its files have changed.

        >>> copy = memory.scratch()
        >>> copy.suggest().save("plan.json")
        >>> copy.load_plan("plan.json").apply()
        """
        return self.plan(role=role)._load(user_path(path))

    @property
    def _request(self) -> Request:
        return self._snapshot.request

    @property
    def _source(self) -> Memory:
        """The memory that plans, reports and reviews are made on."""
        return self

    @cached_property
    def _gates(self) -> Gates:
        from memkit.gate.gate import Gates

        return Gates(self._snapshot)

    @cached_property
    def _answers(self) -> Callable[[], Answers]:
        from memkit.answers.whole import Answers

        return partial(Answers, self._gates)

    def _audience(self, include_private: bool) -> Audience:
        """Whom this memory is published for."""
        from memkit.gate.audience import Audience

        return Audience(sees_private=include_private)

    def _gate_for(self, is_for_others: bool) -> Gate | None:
        if not is_for_others:
            return None
        from memkit.gate.audience import readers_of_log

        return self._gates(readers_of_log(self._snapshot))

    @cached_property
    def _index(self) -> SearchIndex:
        from memkit.tables.search import SearchIndex, topics_of

        with garbage_collection_paused():
            return SearchIndex(self._snapshot.records, topics_of(self._snapshot))

    @cached_property
    def _topics(self) -> list[Topic]:
        from memkit.review.topics import find_topics

        with garbage_collection_paused():
            return find_topics(self._snapshot)

    def _findings(
        self,
        now: When,
        select: Iterable[str] | None = None,
        ignore: Iterable[str] | None = None,
        against: str | None = None,
        network: bool = False,
    ) -> list[Finding]:
        given = {"select": select, "ignore": ignore, "against": against}
        overrides: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        settings = structs.replace(self._snapshot.settings.check, **overrides)
        return self._answers().findings(settings, moment_or_now(now), network)

    def __repr__(self) -> str:
        return f"<Memory: {display.describe(self._snapshot)}>"

    def _repr_html_(self) -> str:
        return display.memory_html(self._snapshot)
