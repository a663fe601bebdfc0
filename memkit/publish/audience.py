"""Which agents get each record, and how."""

from functools import cache, partial
from typing import NamedTuple

from memkit.formats import FORMATS, INSTRUCTIONS
from memkit.formats.agents import NEVER, ON_DEMAND, REACHES, Verdict, agent_viewer
from memkit.formats.model import Record, Store
from memkit.publish.wording import store_label
from memkit.sources.snapshot import Snapshot
from memkit.tables.public import counterpart


class Way(NamedTuple):
    tool: str
    reach: str
    reason: str


Ways = tuple[Way, ...]


def tool_label(tool: str, store: Store) -> str:
    if tool == store.format and store.agent:
        return store_label(store)
    return agent_viewer().tools.get(tool) or (FORMATS[tool].label if tool in FORMATS else tool)


def audience(snapshot: Snapshot) -> dict[Record, Ways]:
    """For each public record, the surest way first. Most of a store's records share one answer."""
    files = snapshot.whole.files
    unnamed = {file.name for file in files if file.private} - {
        file.name for file in files if not file.private
    }

    @cache
    def shown(reason: str) -> str:
        return "" if any(name in reason for name in unnamed) else snapshot.mask(reason)

    @cache
    def ways(format: str, tools: tuple[str, ...], *verdicts: Verdict) -> Ways:
        found = [
            Way(tool, reach, shown(reason)) for tool, (reach, reason) in zip(tools, verdicts, strict=True)
        ]
        # memkit does not model the tools that keep plain notes, so it cannot say that none reads them.
        if format != INSTRUCTIONS and not FORMATS[format].viewer:
            found.append(Way("The tool that keeps it", ON_DEMAND, ""))
        return tuple(
            sorted(found, key=lambda w: (REACHES.index(w.reach), w.reach == NEVER and w.tool != format))
        )

    found = {}
    for contents, by_tool in agent_viewer().verdicts(snapshot.whole.stores, shared=True):
        records = contents.records
        each = (map(verdicts.__getitem__, records) for verdicts in by_tool.values())
        answers = map(partial(ways, contents.store.format, tuple(by_tool)), *each)
        for whole, answer in zip(records, answers, strict=True):
            if record := counterpart(snapshot, whole):
                found[record] = answer
    return found
