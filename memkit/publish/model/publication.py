"""All that the site is made from. It has passed the gate, and nothing in this package can reach behind that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from memkit.checks.scores import Judged
from memkit.claims.rows import ClaimRow
from memkit.formats.shared.agents import ByTool
from memkit.model.finding import Finding
from memkit.model.links import Link
from memkit.model.store import Store
from memkit.model.view import View
from memkit.publish.model.related import Relative
from memkit.sources.changes import Change
from memkit.sources.pages import Screened
from memkit.sources.snapshot import Snapshot

TREND_DAYS = 28


class LeftOut(NamedTuple):
    """What the gate held back or changed, as numbers."""

    records: int = 0
    instructions: int = 0
    """How many of those records are in instruction files that a setting would publish."""
    findings: int = 0
    unreadable: int = 0
    masked: int = 0


class Past(NamedTuple):
    changes: list[Change]
    """Of the records that are shown, with moves."""
    renames: list[Change]
    """The edits that gave an entry a new uid."""
    removals: list[Change]
    """Without uids and paths."""
    lost: Sequence[Change] = ()
    """The removals in stores that are gone. Each names another store of its repository."""
    lines: Mapping[tuple[str, str], list[str]] = {}
    """What an edit wrote and its record still has, by commit and uid."""


class Start(NamedTuple):
    """A way in which an agent is started."""

    project: str
    tool: str
    subagent: str = ""
    folder: str = ""
    """From the project's top."""


@dataclass(eq=False)
class Publication:
    """The public view, with the results of what took the whole memory to work out."""

    view: Snapshot
    now: datetime
    links: list[Link]
    related: dict[str, list[Relative]] = field(default_factory=dict)
    """By uid."""
    findings: list[Finding] = field(default_factory=list)
    claims: list[ClaimRow] = field(default_factory=list)
    """Those with a verdict."""
    unjudged: dict[str, int] = field(default_factory=dict)
    """How many claims without one each record is the first to state, by uid."""
    categories: dict[str, str] = field(default_factory=dict)
    """Those that a judge gave, by uid."""
    judged: dict[str, Judged] = field(default_factory=dict)
    commands: dict[int, str] = field(default_factory=dict)
    """The command that mends a finding, by the finding's identity."""
    past: Past = field(default_factory=lambda: Past([], [], []))
    verdicts: list[tuple[Store, ByTool]] = field(default_factory=list)
    sessions: dict[Start, View] = field(default_factory=dict)
    """For each tool that a project's records reach, each subagent, and each folder with instructions of its own."""
    earlier_tokens: dict[Start, int] = field(default_factory=dict)
    """What each tool was told `TREND_DAYS` ago in a project's top folder, where git knows."""
    store_views: dict[str, View] = field(default_factory=dict)
    unpublished_instructions: set[str] = field(default_factory=set)
    """The projects whose instruction files are read, but not published."""
    left_out: LeftOut = field(default_factory=LeftOut)


class Outlet(Protocol):
    """The front of the gate."""

    @property
    def view(self) -> Snapshot: ...

    @property
    def is_public(self) -> bool:
        """Whether the view is for everyone, and not one with private records included."""

    def publication(self, now: datetime) -> Publication: ...

    def draft(self, now: datetime) -> Publication:
        """Return a quick publication, without findings, reach, related records or history."""

    def screen(self, folder: Path) -> Callable[[Path], Screened]:
        """Return the judge of the files that a site generator finds in a team's docs folder."""

    def mask(self, text: str) -> str:
        """Mask text from elsewhere, such as a notebook's output."""

    def kernel_environment(self, scratch: Path) -> dict[str, str]:
        """Return the environment in which a notebook sees only the public view."""
