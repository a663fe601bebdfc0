"""What the coding agents are told, taking instruction files and memory together."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from memkit.formats import FORMATS, INSTRUCTIONS
from memkit.model.contents import Contents, File
from memkit.model.record import Record
from memkit.model.view import View, Viewer

REACHES = ALWAYS, CONDITIONAL, ON_DEMAND, CUT, NEVER = "always", "conditional", "on-demand", "cut", "never"
"""From the surest way of reaching an agent to the least sure."""


Verdict = tuple[str, str]
"""A reach and its reason."""
ByTool = dict[str, dict[Record, Verdict]]


class Reach(NamedTuple):
    record: Record
    tool: str
    reach: str
    reason: str


class AgentViewer(Viewer):
    tools: Mapping[str, str]
    """The label of each tool whose text can be worked out."""

    def start(
        self,
        stores: Sequence[Contents],
        tool: str,
        folder: Path,
        file: Path | None,
        subagent: str | None,
        shared: bool = False,
    ) -> View:
        """Return the text of a session in `folder`, once `file` has been read. If `shared`, it is a teammate's."""
        raise NotImplementedError

    def home_of(self, tool: str) -> Path:
        """Return a tool's own folder on this machine."""
        raise NotImplementedError

    def names_of(self, definition: Record) -> set[str]:
        """Return the names by which a tool may call a skill, a subagent or a command."""
        raise NotImplementedError

    def held_back(self, stores: Sequence[Contents], tool: str, folder: Path) -> set[File]:
        """Return the instruction files that a tool loads only later, or that one of its settings keeps out."""
        raise NotImplementedError

    def verdicts(self, stores: Sequence[Contents], shared: bool) -> Iterable[tuple[Contents, ByTool]]:
        raise NotImplementedError

    def reach(self, stores: Sequence[Contents], shared: bool = False) -> Iterator[Reach]:
        for _, by_tool in self.verdicts(stores, shared):
            for tool, verdicts in by_tool.items():
                yield from (Reach(record, tool, *verdict) for record, verdict in verdicts.items())


def agent_viewer() -> AgentViewer:
    return cast(AgentViewer, FORMATS[INSTRUCTIONS].viewer)
