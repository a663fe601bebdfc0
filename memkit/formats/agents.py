"""What the coding agents are told, taking instruction files and memory together."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from memkit.formats import FORMATS, INSTRUCTIONS
from memkit.formats.contents import Contents
from memkit.formats.model import Record
from memkit.formats.view import View, Viewer

REACHES = ALWAYS, CONDITIONAL, ON_DEMAND, CUT, NEVER = "always", "conditional", "on-demand", "cut", "never"
"""From the surest way of reaching an agent to the least sure."""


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
        """The text of a session in `folder`, once `file` has been read. If `shared`, it is a teammate's."""
        raise NotImplementedError

    def reach(self, stores: Sequence[Contents], shared: bool = False) -> Iterable[Reach]:
        raise NotImplementedError


def agent_viewer() -> AgentViewer:
    return cast(AgentViewer, FORMATS[INSTRUCTIONS].viewer)
