"""Finds the transcripts of the loaded projects, and gathers them into sessions."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from pathlib import Path

from memkit.formats.shared.agents import agent_viewer
from memkit.model.finding import Finding
from memkit.model.store import HOME_PROJECT, Store
from memkit.sources.snapshot import Snapshot
from memkit.storage.cache import Cache, without_cache
from memkit.text.groups import grouped
from memkit.usage.forbidden import Ban, Shape, bans_in
from memkit.usage.ids import Checkout
from memkit.usage.transcripts.claude import ClaudeReader
from memkit.usage.transcripts.codex import CodexReader
from memkit.usage.transcripts.gemini import GeminiReader
from memkit.usage.transcripts.streaming import tally_of
from memkit.usage.transcripts.tally import Tally

_READERS = (ClaudeReader, CodexReader, GeminiReader)
_MOST_ODD = 0.1
_FEW_ODD = 3
"""A few odd lines are usual. More than this share and this number suggest that the format has changed."""


@dataclass(eq=False)
class Session:
    """One conversation, with those of its subagents."""

    id: str
    tool: str
    project: str
    started: datetime
    ended: datetime
    tallies: list[Tally]

    @property
    def input_tokens(self) -> int | None:
        return sum(tally.input_tokens for tally in self.tallies) or None

    @property
    def output_tokens(self) -> int | None:
        return sum(tally.output_tokens for tally in self.tallies) if self.input_tokens else None

    @property
    def records_loads(self) -> bool:
        return any(tally.records_loads for tally in self.tallies)


@dataclass
class Sessions:
    """What the transcripts on this machine tell of the loaded projects. With no arguments, there are none."""

    all: list[Session] = field(default_factory=list)
    bans: list[Ban] = field(default_factory=list)
    problems: list[Finding] = field(default_factory=list)

    def since(self, moment: datetime) -> "Sessions":
        return replace(self, all=[session for session in self.all if session.ended >= moment])

    def of(self, store: Store) -> list[Session]:
        """List the sessions that could have used a store. A person's or an organisation's serves all."""
        return [session for session in self.all if serves(store, session.project)]


def serves(store: Store, project: str) -> bool:
    return store.project in (project, HOME_PROJECT) or store.tier == "org"


def own_homes() -> dict[str, Path]:
    return {reader.tool: agent_viewer().home_of(reader.tool) for reader in _READERS}


def read_sessions(snapshot: Snapshot, homes: Mapping[str, Path]) -> Sessions:
    """Read the transcripts in each tool's home folder."""
    stores = (contents.store for contents in snapshot.stores)
    folders = {store.base: store.project for store in stores if store.base and store.project != HOME_PROJECT}
    projects = {Checkout(folder).id: project for folder, project in folders.items()}
    bans = [ban for record in snapshot.records for ban in bans_in(record)]

    def project_of(tally: Tally) -> str | None:
        return next((projects[id] for id in tally.projects if id in projects), None)

    @cache
    def shapes_in(project: str | None) -> list[Shape] | None:
        if project is None:
            return None
        own = (ban for ban in bans if serves(snapshot.by_name[ban.passage.record.store].store, project))
        return sorted({ban.shape for ban in own})

    found = Sessions(bans=bans)
    tallies = []
    # Nothing that is worked out from a transcript's text may be cached, other than its tally.
    with closing(Cache()) as kept, without_cache():
        for reader in (reader for reader in _READERS if reader.tool in homes):
            for path in sorted(reader.find(homes[reader.tool])):
                try:
                    tally = tally_of(path, reader, lambda tally: shapes_in(project_of(tally)), kept)
                except OSError as error:
                    found.problems.append(
                        _problem(reader.tool, path, f"it cannot be read ({error.strerror})")
                    )
                    continue
                if tally.odd_lines > tally.lines * _MOST_ODD and tally.odd_lines >= min(
                    tally.lines, _FEW_ODD
                ):
                    cause = f"{tally.odd_lines / tally.lines:.0%} of its lines have an unknown form"
                    found.problems.append(_problem(reader.tool, path, cause))
                if project := project_of(tally):
                    tallies.append(((tally.session or path.stem, reader.tool, project), tally))
    found.all = sorted(_gathered(grouped(tallies)), key=lambda session: session.started)
    return found


def _gathered(groups: Mapping[tuple[str, str, str], list[Tally]]) -> Iterator[Session]:
    for key, tallies in groups.items():
        times = [time for tally in tallies for time in (tally.started, tally.ended) if time]
        if times:
            yield Session(*key, min(times), max(times), tallies)


def _problem(tool: str, path: Path, cause: str) -> Finding:
    """Name only the file, since its folder's name is the path of a project."""
    message = f"this transcript of {agent_viewer().tools[tool]} is not counted in full: {cause}"
    return Finding(
        "invalid-record", "note", "", path.name, None, message, "A newer memkit may know its form."
    )
