"""Agent view: what each tool is told in each project, what that costs, and what it is not told."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

from memkit.formats import view as states
from memkit.formats.agents import ALWAYS, CONDITIONAL, CUT, NEVER, Reach, agent_viewer
from memkit.formats.view import Budget, View
from memkit.publish import urls, wording
from memkit.publish.model import Page
from memkit.publish.rows import Rows
from memkit.tables.context import store_view
from memkit.tables.told import project_folders, session_view
from memkit.text.groups import grouped
from memkit.text.templates import render
from memkit.text.words import estimate_tokens

_MOST_NAMED = 200


class Told(NamedTuple):
    url: str
    project: str
    label: str
    view: View
    budget: Budget | None
    ways: dict[str, list[Reach]]

    @property
    def when(self) -> str:
        """When its text is loaded."""
        if ALWAYS in self.ways:
            return "at start"
        return "when it is used" if CONDITIONAL in self.ways else "if it were loaded"

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.view.text.strip())


class AgentPages:
    def __init__(self, rows: Rows) -> None:
        self.rows, self.model, self.snapshot = rows, rows.model, rows.model.snapshot

    def _ways(self, ways: Iterable[Reach]) -> dict[str, list[Reach]]:
        """A note stands for its index line, unless that line is loaded."""
        parts = self.model.things.part_of
        return grouped(
            (way.reach, way)
            for way in ways
            if way.record.live
            and (
                way.reach in (ALWAYS, CONDITIONAL) or way.record.kind != "pointer" or way.record not in parts
            )
        )

    @cached_property
    def _sessions(self) -> list[Told]:
        stores, found = self.snapshot.by_name, []
        # A subagent's store is no part of the main session.
        every = (
            way for r, ways in self.model.audience.items() if not stores[r.store].store.agent for way in ways
        )
        ways = grouped(((stores[way.record.store].store.project, way.tool), way) for way in every)
        for project, folder in {name: top for top, name in project_folders(self.snapshot).items()}.items():
            for tool, label in agent_viewer().tools.items():
                if any(way.reach != NEVER for way in ways.get((project, tool), ())):
                    view = session_view(self.snapshot, tool, folder, None, None)
                    budget = max((b for b in view.budgets if b.limit), key=lambda b: b.share, default=None)
                    url = urls.project_url(project, f"told-{tool}")
                    found.append(Told(url, project, label, view, budget, self._ways(ways[project, tool])))
        return found

    @cached_property
    def _stores(self) -> dict[str, Told]:
        found = {}
        for name, contents in self.snapshot.by_name.items():
            view, store = store_view(self.snapshot, name), contents.store
            ways = self._ways(
                ways[0]._replace(reach=CUT, reason="")
                if view.states.get(r) == states.CUT and ways[0].reach == NEVER
                else ways[0]
                for r in contents.records
                if (ways := self.model.audience.get(r))
            )
            url, label = urls.store_url(name, "agent"), f"{wording.store_label(store)} (store)"
            found[name] = Told(url, store.project, label, view, view.tightest(name), ways)
        return found

    @cached_property
    def by_project(self) -> dict[str, list[Told]]:
        """Each tool's session, and then the stores that are part of none."""
        within = {way.record.store for told in self._sessions for way in told.ways.get(ALWAYS, ())}
        apart = [told for name, told in self._stores.items() if name not in within and told.ways]
        return dict(sorted(grouped((told.project, told) for told in (*self._sessions, *apart)).items()))

    @cached_property
    def withheld(self) -> set[str]:
        """The projects whose instruction files are read, but not published."""
        stores = (contents.store for contents in self.snapshot.whole.stores if contents.records)
        return {store.project for store in stores if store.unpublished and store.private}

    def pages(self) -> Iterator[Page]:
        values = {"projects": self.by_project, "withheld": self.withheld, "wording": wording, "urls": urls}
        yield Page("agents.html", "Agent view", partial(render, "site/agents.html", **values))
        for told in (*self._sessions, *self._stores.values()):
            title = f"What agents get in {told.project}: {told.label}"
            yield Page(told.url, title, partial(self._page, title, told))

    def _page(self, title: str, told: Told) -> str:
        lists = {
            # What is cut is a fault, so all of it is named.
            reach: grouped(
                (way.reason, self.rows.link(way.record))
                for way in ways[: None if reach == CUT else _MOST_NAMED]
            )
            for reach in wording.REACHES
            if reach != ALWAYS and (ways := told.ways.get(reach))
        }
        files = [(file.name, estimate_tokens(file.text)) for file in told.view.files]
        values = {
            "lists": lists,
            "files": files,
            "most": _MOST_NAMED,
            "withheld": told.project in self.withheld,
        }
        return render("site/agent.html", title=title, told=told, wording=wording, urls=urls, **values)
