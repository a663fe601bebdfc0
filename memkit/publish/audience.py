"""Which agents get each record, and how."""

from functools import cache

from memkit.formats import FORMATS, INSTRUCTIONS
from memkit.formats.agents import NEVER, ON_DEMAND, REACHES, Reach, agent_viewer
from memkit.formats.model import Record, Store
from memkit.publish.wording import store_label
from memkit.sources.snapshot import Snapshot
from memkit.tables.public import counterpart
from memkit.text.groups import grouped


def tool_label(tool: str, store: Store) -> str:
    if tool == store.format and store.agent:
        return store_label(store)
    return agent_viewer().tools.get(tool) or (FORMATS[tool].label if tool in FORMATS else tool)


def audience(snapshot: Snapshot) -> dict[Record, list[Reach]]:
    """For each public record, the surest way first."""
    files = [file for contents in snapshot.whole.stores for file in contents.files.values()]
    unnamed = {file.name for file in files if file.private} - {
        file.name for file in files if not file.private
    }

    @cache
    def shown(reason: str) -> str:
        return "" if any(name in reason for name in unnamed) else snapshot.mask(reason)

    found = grouped(
        (record, Reach(record, tool, reach, shown(reason)))
        for whole, tool, reach, reason in agent_viewer().reach(snapshot.whole.stores, shared=True)
        if (record := counterpart(snapshot, whole))
    )
    for record, ways in found.items():
        store = snapshot.by_name[record.store].store
        # memkit does not model the tools that keep plain notes, so it cannot say that none reads them.
        if store.format != INSTRUCTIONS and not FORMATS[store.format].viewer:
            ways.append(Reach(record, "The tool that keeps it", ON_DEMAND, ""))
        ways.sort(key=lambda way: (REACHES.index(way.reach), way.reach == NEVER and way.tool != store.format))
    return found
