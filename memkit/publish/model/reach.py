"""Which agents get each record, and how."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from memkit.formats import FORMATS, INSTRUCTIONS
from memkit.formats.shared.agents import NEVER, ON_DEMAND, REACHES, ByTool, Verdict, agent_viewer
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.publish.model.wording import store_label
from memkit.text.groups import grouped


class Route(NamedTuple):
    tool: str
    reach: str
    reason: str


Routes = tuple[Route, ...]


def tool_label(tool: str, store: Store) -> str:
    if tool == store.format and store.agent:
        return store_label(store)
    return agent_viewer().tools.get(tool) or (FORMATS[tool].label if tool in FORMATS else tool)


def audience(verdicts: Iterable[tuple[Store, ByTool]]) -> dict[Record, Routes]:
    """Return the ways in which each record reaches agents, the surest first."""

    @cache
    def ways(format: str, tools: tuple[str, ...], *verdicts: Verdict) -> Routes:
        found = [Route(tool, reach, reason) for tool, (reach, reason) in zip(tools, verdicts, strict=True)]
        # memkit does not model the tools that keep plain notes, so it cannot say that none reads them.
        if format != INSTRUCTIONS and not FORMATS[format].viewer:
            found.append(Route("The tool that keeps it", ON_DEMAND, ""))
        return tuple(
            sorted(found, key=lambda w: (REACHES.index(w.reach), w.reach == NEVER and w.tool != format))
        )

    found = {}
    for store, by_tool in verdicts:
        for record in next(iter(by_tool.values())):
            found[record] = ways(store.format, tuple(by_tool), *(each[record] for each in by_tool.values()))
    return found


@lru_cache(maxsize=64)
def by_reach(ways: Routes, store: Store) -> list[tuple[str, str, str]]:
    """List each reach with the tools that it holds for, and its reason."""
    same = grouped(((way.reach, way.reason * (way.reach != NEVER)), way.tool) for way in ways)
    return [
        (reach, ", ".join(tool_label(tool, store) for tool in tools), reason)
        for (reach, reason), tools in same.items()
    ]
