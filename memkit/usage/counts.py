"""Matches what sessions did with the files of memory."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from memkit.formats.shared.agents import NEVER, agent_viewer
from memkit.model.contents import File
from memkit.model.record import DEFINITIONS, SUBAGENT, Record
from memkit.sources.snapshot import Snapshot
from memkit.text.words import estimate_tokens
from memkit.usage.ids import Checkout, skill_id, subagent_id
from memkit.usage.sessions import Session, Sessions, serves
from memkit.usage.transcripts.tally import Tally

ENOUGH_SESSIONS = 10
"""With fewer, nothing is called unused or much used."""


@dataclass
class FileUse:
    """The sessions that did each thing with a file."""

    loaded: dict[Session, int | None] = field(default_factory=dict)
    """Each with the last line that it got, if the file was cut."""
    offered: set[Session] = field(default_factory=set)
    opened: set[Session] = field(default_factory=set)
    written: set[Session] = field(default_factory=set)
    last_opened: datetime | None = None
    last_written: datetime | None = None
    tokens: int = 0
    """Its size, once for each request that had it."""

    def loaded_with(self, record: Record) -> set[Session]:
        return {session for session, last in self.loaded.items() if last is None or record.line <= last}

    def told_of(self, record: Record) -> set[Session]:
        """Return the sessions that had a record before them, by either way."""
        return self.loaded_with(record) | self.opened


class Usage:
    """What the sessions did with each file."""

    def __init__(self, snapshot: Snapshot, sessions: Sessions) -> None:
        self.snapshot = snapshot
        self.sessions = sessions
        self.files: dict[File, FileUse] = defaultdict(FileUse)
        self.tokens: Counter[Session] = Counter()
        """What memory took of each session's input."""
        self._by_id: dict[tuple[str | None, int], list[File]] = defaultdict(list)
        if sessions.all:
            for tool, id, file in self._ids():
                self._by_id[tool, id].append(file)
        for session in sessions.all:
            for tally in session.tallies:
                self._count(session, tally)

    def of(self, record: Record) -> FileUse:
        file = self.snapshot.by_name[record.store].files.get(record.path)
        return self.files[file] if file else FileUse()

    def times_told(self) -> dict[str, int]:
        """Count, for each uid of which that is known, the sessions that had the record before them."""
        counts: dict[str, int] = {}
        for contents in self.snapshot.stores:
            is_known = any(session.records_loads for session in self.sessions.of(contents.store))
            told = {record.uid: len(self.of(record).told_of(record)) for record in contents.records}
            counts |= {uid: times for uid, times in told.items() if times or is_known}
        return counts

    def opened_uids(self) -> frozenset[str]:
        return frozenset(
            record.uid for file, use in self.files.items() if use.opened for record in file.records
        )

    def files_with(self, id: int, session: Session) -> list[File]:
        named = (*self._by_id.get((None, id), ()), *self._by_id.get((session.tool, id), ()))
        return [file for file in named if serves(file.store, session.project)]

    @cached_property
    def file_ids(self) -> dict[File, int]:
        ids: dict[File, int] = {}
        for contents in self.snapshot.stores:
            store = contents.store
            checkout = Checkout(store.base or store.root)
            ids |= {file: checkout.file_id(str(store.root / path)) for path, file in contents.files.items()}
        return ids

    def _ids(self) -> Iterator[tuple[str | None, int, File]]:
        """Yield each file by its path, and each definition also by its name, for the tools that know it so."""
        yield from ((None, id, file) for file, id in self.file_ids.items())
        for record, tool, reach, _ in agent_viewer().reach(self.snapshot.stores):
            if record.kind in DEFINITIONS and reach != NEVER:
                named = subagent_id if record.kind == SUBAGENT else skill_id
                file = self.snapshot.by_name[record.store].files[record.path]
                names = agent_viewer().names_of(record)
                yield from ((tool, named(name), file) for name in names)

    def _count(self, session: Session, tally: Tally) -> None:
        for id, load in tally.loads.items():
            for file in self.files_with(id, session):
                self.files[file].loaded[session] = load.last_line
        for id in (*tally.listed, *tally.pointed_to):
            for file in self.files_with(id, session):
                self.files[file].offered.add(session)
        for id, load in (*tally.loads.items(), *tally.listed.items()):
            self._charge(session, id, load.tokens, tally.requests - load.request)
        self._count_calls(session, tally)

    def _charge(self, session: Session, id: int, size: int | None, requests: int) -> None:
        """Add what a text took. Several files with one id are links to that text, so only the first pays."""
        for file in self.files_with(id, session)[:1]:
            tokens = requests * (file.once(_size_of) if size is None else size)
            self.files[file].tokens += tokens
            self.tokens[session] += tokens

    def _count_calls(self, session: Session, tally: Tally) -> None:
        held_until: dict[int, int] = {}
        for call in tally.calls.values():
            time = call.time or session.started
            for id in call.opened:
                files = self.files_with(id, session)
                for file in files:
                    use = self.files[file]
                    use.opened.add(session)
                    use.last_opened = max(time, use.last_opened or time)
                # A subagent's prompt goes to that subagent. Other text stays until the conversation is summarised.
                if not any(record.kind == SUBAGENT for file in files for record in file.records[:1]):
                    end = min([tally.requests, *(at for at in tally.compactions if at >= call.request)])
                    self._charge(session, id, None, max(end - max(call.request, held_until.get(id, 0)), 0))
                    held_until[id] = end
            for file in (file for id in call.written for file in self.files_with(id, session)):
                use = self.files[file]
                use.written.add(session)
                use.last_written = max(time, use.last_written or time)


def _size_of(file: File) -> int:
    return estimate_tokens(file.text)
