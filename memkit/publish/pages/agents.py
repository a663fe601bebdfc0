"""What each agent is told in each project, what that costs, and what it is not told."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

from memkit.display.templates import render
from memkit.formats.shared.agents import ALWAYS, CONDITIONAL, CUT, NEVER, Reach, agent_viewer
from memkit.model import view as states
from memkit.model.record import INSTRUCTION
from memkit.model.view import Budget, View
from memkit.publish.model import urls, wording
from memkit.publish.model.publication import Start
from memkit.publish.model.site_model import Page
from memkit.publish.pages.rows import Rows
from memkit.text.groups import grouped
from memkit.text.words import estimate_tokens

_MOST_NAMED = 200
_WHEN = {ALWAYS: "at start", CONDITIONAL: "when it is called for"}


class AgentText(NamedTuple):
    url: str
    project: str
    label: str
    view: View
    budget: Budget | None
    ways: dict[str, list[Reach]]
    when: str
    """When its text is loaded."""
    start: Start | None = None
    """None for a store that is shown by itself."""
    trend: int = 0
    """How many tokens it has gained lately."""

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.view.text)

    @property
    def is_main(self) -> bool:
        return self.start is not None and not (self.start.subagent or self.start.folder)


class AgentPages:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.model = rows.model
        self.snapshot = rows.model.snapshot
        self.withheld = self.model.publication.unpublished_instructions

    def _by_reach(self, ways: list[Reach]) -> dict[str, list[Reach]]:
        """Group live records by reach. A note stands for its index line."""
        parts = self.model.groups.part_of
        named = (w for w in ways if w.record.live and not (w.record.kind == "pointer" and w.record in parts))
        return grouped((way.reach, way) for way in named)

    @cached_property
    def _routes(self) -> dict[Start, list[Reach]]:
        """How the records of each project reach each tool, and those of each subagent's store that subagent."""
        return grouped(
            (Start(store.project, way.tool, store.agent or ""), Reach(record, *way))
            for record, ways in self.model.audience.items()
            for store in [self.snapshot.by_name[record.store].store]
            for way in ways
        )

    def _session(self, start: Start, view: View) -> AgentText:
        # An instruction file may be cut in one folder, and whole in another.
        cut = [Reach(r, start.tool, CUT, "") for r, state in view.states.items() if state == states.CUT]
        ways = [way for way in cut if way.record.kind == INSTRUCTION or start.folder]
        ways += (
            w for w in self._routes.get(start, ()) if not (w.reach == CUT and w.record.kind == INSTRUCTION)
        )
        name = f"told-{start.tool}"
        label = agent_viewer().tools[start.tool]
        if start.subagent:
            name += f"-as-{start.subagent}"
            label += f", {start.subagent}"
        if start.folder:
            name += f"-in-{start.folder}"
            label += f" in {start.folder}/"
        tokens = estimate_tokens(view.text)
        return AgentText(
            url=urls.project_url(start.project, urls.segment(name)),
            project=start.project,
            label=label,
            view=view,
            budget=max((b for b in view.budgets if b.limit), key=lambda b: b.share, default=None),
            ways=self._by_reach(ways),
            when=_WHEN[ALWAYS],
            start=start,
            trend=tokens - self.model.publication.earlier_tokens.get(start, tokens),
        )

    @cached_property
    def _sessions(self) -> dict[Start, AgentText]:
        return {start: self._session(start, view) for start, view in self.model.publication.sessions.items()}

    def _store(self, name: str) -> AgentText:
        """Return what a store gives. That of a subagent is shown within all that the subagent is told."""
        contents = self.snapshot.by_name[name]
        store = contents.store
        url = urls.store_url(name, "agent")
        session = self._sessions.get(Start(store.project, "claude", store.agent)) if store.agent else None
        view = self.model.publication.store_views[name]
        if session and any(record in session.view.states for record in contents.records):
            return session._replace(url=url)
        ways = [
            Reach(record, way.tool, CUT, "")
            if way.reach == NEVER and view.states.get(record) == states.CUT
            else Reach(record, *way)
            for record in contents.records
            for way in self.model.audience.get(record, ())[:1]
        ]
        reaches = {way.reach for way in ways}
        when = next((words for reach, words in _WHEN.items() if reach in reaches), "if it were loaded")
        # Its label must differ from that of the same tool's whole session.
        tool, _, rest = self.model.places[name].partition(" · ")[2].partition(" (")
        label = f"{tool} memory" if store.format in agent_viewer().tools else tool
        label += rest and f" ({rest}"
        return AgentText(url, store.project, label, view, view.tightest(name), self._by_reach(ways), when)

    @cached_property
    def _stores(self) -> dict[str, AgentText]:
        return {name: self._store(name) for name in self.snapshot.by_name}

    @cached_property
    def by_project(self) -> dict[str, list[AgentText]]:
        """Each way of starting an agent, and then the stores that are part of none."""
        within = {record.store for told in self._sessions.values() for record in told.view.states}
        apart = [told for name, told in self._stores.items() if name not in within and told.ways]
        every = sorted((*self._sessions.values(), *apart), key=lambda told: told.project.casefold())
        return grouped((told.project, told) for told in every)

    def pages(self) -> Iterator[Page]:
        values = {"projects": self.by_project, "withheld": self.withheld, "wording": wording, "urls": urls}
        yield Page("agents.html", "What agents are told", partial(render, "site/agents.html", **values))
        for told in (*self._sessions.values(), *self._stores.values()):
            title = f"What agents get in {told.project}: {told.label}"
            yield Page(told.url, title, partial(self._page, title, told))
        for project, all_told in self.by_project.items():
            title = f"What agents are told in {project}"
            own = values | {"projects": {project: all_told}, "withheld": project in self.withheld}
            draw = partial(render, "site/compare.html", title=title, project=project, **own)
            yield Page(urls.project_url(project, "agents"), title, draw)

    def _page(self, title: str, told: AgentText) -> str:
        lists = {
            # What is cut is a fault, so all of it is named.
            reach: grouped(
                (way.reason, self.rows.link(way.record))
                for way in ways[: None if reach == CUT else _MOST_NAMED]
            )
            for reach in wording.REACHES
            if reach != ALWAYS and (ways := told.ways.get(reach))
        }
        values = {"lists": lists, "most": _MOST_NAMED, "withheld": told.project in self.withheld}
        values["files"] = [(file, self._file_url(told, file.name)) for file in told.view.files]
        return render("site/agent.html", title=title, told=told, wording=wording, urls=urls, **values)

    def _file_url(self, told: AgentText, name: str) -> str | None:
        """Return the page of a loaded file, whose name is its path from the project's top."""
        for record in told.view.states:
            store = self.snapshot.by_name[record.store].store
            path = store.root / record.path
            if store.base and path == store.base / name:
                return self.model.place_url(record).partition("#")[0]
        return None
