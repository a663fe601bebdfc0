"""Matches what sessions did with the files of memory."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from memkit.formats.instructions.definitions import name_by_path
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
        """Count, for each uid, the sessions that had the record before them."""
        return {record.uid: len(self.of(record).told_of(record)) for record in self.snapshot.records}

    def opened_uids(self) -> frozenset[str]:
        return frozenset(
            record.uid for file, use in self.files.items() if use.opened for record in file.records
        )

    def files_with(self, id: int, session: Session) -> list[File]:
        named = (*self._by_id.get((None, id), ()), *self._by_id.get((session.tool, id), ()))
        return [file for file in named if serves(file.store, session.project)]

    def _ids(self) -> Iterator[tuple[str | None, int, File]]:
        """Yield each file by its path, and each definition also by its name, for the tools that know it so."""
        for contents in self.snapshot.stores:
            store = contents.store
            checkout = Checkout(store.base or store.root)
            for file in contents.files.values():
                yield None, checkout.file_id(str(store.root / file.path)), file
        for record, tool, reach, _ in agent_viewer().reach(self.snapshot.stores):
            if record.kind in DEFINITIONS and reach != NEVER:
                named = subagent_id if record.kind == SUBAGENT else skill_id
                file = self.snapshot.by_name[record.store].files[record.path]
                names = {name_by_path(record.path), record.title, str(record.meta.get("name"))}
                yield from ((tool, named(name), file) for name in names)

    def _count(self, session: Session, tally: Tally) -> None:
        for id, load in tally.loads.items():
            for number, file in enumerate(self.files_with(id, session)):
                use = self.files[file]
                use.loaded[session] = load.last_line
                size = file.once(_size_of) if load.tokens is None else load.tokens
                # Several files with one id are links to one text, which was paid for once.
                use.tokens += 0 if number else size * (tally.requests - load.request)
        for id, load in tally.listed.items():
            for file in self.files_with(id, session)[:1]:
                self.files[file].tokens += (load.tokens or 0) * (tally.requests - load.request)
        for id in (*tally.listed, *tally.pointed_to):
            for file in self.files_with(id, session):
                self.files[file].offered.add(session)
        self._count_calls(session, tally)

    def _count_calls(self, session: Session, tally: Tally) -> None:
        held_until: dict[int, int] = {}
        for call in tally.calls.values():
            time = call.time or session.started
            for id in call.opened:
                # An opened file stays before the model until the conversation is summarised.
                end = min([tally.requests, *(at for at in tally.compactions if at >= call.request)])
                requests = max(end - max(call.request, held_until.get(id, 0)), 0)
                held_until[id] = end
                for number, file in enumerate(self.files_with(id, session)):
                    use = self.files[file]
                    use.opened.add(session)
                    use.last_opened = max(time, use.last_opened or time)
                    is_paid_here = not number and all(record.kind != SUBAGENT for record in file.records)
                    use.tokens += file.once(_size_of) * requests * is_paid_here
            for file in (file for id in call.written for file in self.files_with(id, session)):
                use = self.files[file]
                use.written.add(session)
                use.last_written = max(time, use.last_written or time)


def _size_of(file: File) -> int:
    return estimate_tokens(file.text)
