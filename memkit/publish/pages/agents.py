"""Agent view: what each tool is told in each project, what that costs, and what it is not told."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

from memkit.display.templates import render
from memkit.formats.shared.agents import ALWAYS, CONDITIONAL, CUT, NEVER, Reach, agent_viewer
from memkit.model import view as states
from memkit.model.view import Budget, View
from memkit.publish.model import urls, wording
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

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.view.text.strip())


class AgentPages:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.model = rows.model
        self.snapshot = rows.model.snapshot
        self.withheld = self.model.publication.unpublished_instructions

    def _ways(self, ways: list[Reach]) -> tuple[dict[str, list[Reach]], str]:
        """Return the live records by reach, where a note stands for its index line, and when the text is loaded."""
        parts = self.model.groups.part_of
        reaches = {way.reach for way in ways}
        named = (w for w in ways if w.record.live and not (w.record.kind == "pointer" and w.record in parts))
        when = next((words for reach, words in _WHEN.items() if reach in reaches), "if it were loaded")
        return grouped((way.reach, way) for way in named), when

    @cached_property
    def _sessions(self) -> list[AgentText]:
        stores = self.snapshot.by_name
        found = []
        # A subagent's store is no part of the main session.
        records = grouped(
            (store.project, r) for r in self.model.audience if not (store := stores[r.store].store).agent
        )
        for (project, tool), view in self.model.publication.sessions.items():
            own = ((record, self.model.audience[record]) for record in records.get(project, ()))
            told = [Reach(record, *way) for record, ways in own for way in ways if way.tool == tool]
            budget = max((b for b in view.budgets if b.limit), key=lambda b: b.share, default=None)
            url = urls.project_url(project, f"told-{tool}")
            label = agent_viewer().tools[tool]
            found.append(AgentText(url, project, label, view, budget, *self._ways(told)))
        return found

    @cached_property
    def _stores(self) -> dict[str, AgentText]:
        found = {}
        for name, contents in self.snapshot.by_name.items():
            view = self.model.publication.store_views[name]
            store = contents.store
            ways = [
                Reach(record, way.tool, CUT, "")
                if way.reach == NEVER and view.states.get(record) == states.CUT
                else Reach(record, *way)
                for record in contents.records
                for way in self.model.audience.get(record, ())[:1]
            ]
            # Its label must differ from that of the same tool's whole session.
            label = wording.store_label(store)
            if store.format in agent_viewer().tools and not store.agent:
                label += " memory"
            url = urls.store_url(name, "agent")
            found[name] = AgentText(url, store.project, label, view, view.tightest(name), *self._ways(ways))
        return found

    @cached_property
    def by_project(self) -> dict[str, list[AgentText]]:
        """Each tool's session, and then the stores that are part of none."""
        shown = {(told.project, told.label) for told in self._sessions}
        tools = agent_viewer().tools
        stores = self.snapshot.by_name
        within = {
            store
            for store, ways in {(record.store, ways) for record, ways in self.model.audience.items()}
            for way in ways
            if way.reach == ALWAYS and (stores[store].store.project, tools.get(way.tool)) in shown
        }
        apart = [told for name, told in self._stores.items() if name not in within and told.ways]
        every = sorted((*self._sessions, *apart), key=lambda told: told.project.casefold())
        return grouped((told.project, told) for told in every)

    def pages(self) -> Iterator[Page]:
        values = {"projects": self.by_project, "withheld": self.withheld, "wording": wording, "urls": urls}
        yield Page("agents.html", "Agent view", partial(render, "site/agents.html", **values))
        for told in (*self._sessions, *self._stores.values()):
            title = f"What agents get in {told.project}: {told.label}"
            yield Page(told.url, title, partial(self._page, title, told))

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
        files = [(file.name, file.tokens) for file in told.view.files]
        values = {
            "lists": lists,
            "files": files,
            "most": _MOST_NAMED,
            "withheld": told.project in self.withheld,
        }
        return render("site/agent.html", title=title, told=told, wording=wording, urls=urls, **values)
