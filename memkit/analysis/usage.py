"""The tables of `Analysis` that rest on transcripts."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import pandas as pd

from memkit.answers.whole import Answers
from memkit.model.contents import File
from memkit.model.record import DEFINITIONS, Record
from memkit.model.view import LOADED
from memkit.sources.snapshot import Snapshot
from memkit.tables.frames import NUMBER, TEXT, TIME, Schema, frame, text_columns
from memkit.text.dates import When
from memkit.text.groups import grouped
from memkit.usage.counts import ENOUGH_SESSIONS, Usage
from memkit.usage.ids import id_of, subagent_id
from memkit.usage.sessions import Session, serves

_OFTEN = 0.5
_PLACE = text_columns("uid", "project", "store", "path")
_BASIS: Schema = {"transcripts": "int64", "first_day": TIME, "last_day": TIME}
"""What a row's figures rest on. Every table ends with these."""


def sessions_frame(usage: Usage) -> pd.DataFrame:
    schema = {**text_columns("session", "tool", "project"), "started": TIME, "ended": TIME}
    schema |= dict.fromkeys(("input_tokens", "output_tokens", "memory_tokens"), NUMBER) | {
        "transcripts": "int64"
    }
    rows = [
        (
            *(s.id, s.tool, s.project, s.started, s.ended, s.input_tokens, s.output_tokens),
            usage.tokens[s] if s.records_loads else None,
            len(s.tallies),
        )
        for s in usage.sessions.all
    ]
    return frame(schema, rows)


def usage_frame(usage: Usage) -> pd.DataFrame:
    """Return a row for each live record of a project that has sessions."""
    schema = {**text_columns("uid", "project"), "sessions": "int64", "loaded": NUMBER}
    schema |= {"opened": "int64", "written": "int64", "last_opened": TIME, "last_written": TIME}
    schema |= {"last_loaded": TIME, "offered": NUMBER, "recording": "int64"}
    schema |= text_columns("store", "path", "kind")
    rows = []
    for contents in usage.snapshot.stores:
        sessions = usage.sessions.of(contents.store)
        recording = sum(session.records_loads for session in sessions)
        has_listing = any(tally.records_listing for session in sessions for tally in session.tallies)
        for record in (record for record in contents.records if record.live and sessions):
            use = usage.of(record)
            loaded = use.loaded_with(record)
            knows_offers = has_listing if record.kind in DEFINITIONS else recording
            row = (
                *(record.uid, record.project, len(sessions)),
                len(loaded) if recording or loaded else None,
                *(len(use.opened), len(use.written), use.last_opened, use.last_written),
                max((session.started for session in loaded), default=None),
                len(use.offered) if knows_offers else None,
                *(recording, record.store, record.path, record.kind),
            )
            rows.append((record.store, row))
    return _table(usage, schema, rows)


def _table(usage: Usage, schema: Schema, rows: Iterable[tuple[str, Sequence[Any]]]) -> pd.DataFrame:
    """Make a table of rows, each given with its store, and add what they rest on."""
    basis = cache(lambda name: _basis(usage.sessions.of(usage.snapshot.by_name[name].store)))
    mask = cache(usage.snapshot.mask)
    masked = (
        [mask(cell) if isinstance(cell, str) else cell for cell in (*row, *basis(name))] for name, row in rows
    )
    return frame(schema | _BASIS, masked)


def _basis(sessions: list[Session]) -> tuple[Any, ...]:
    transcripts = sum(len(session.tallies) for session in sessions)
    return transcripts, min(s.started for s in sessions), max(s.ended for s in sessions)


def _place(record: Record) -> tuple[str, ...]:
    return record.uid, record.project, record.store, record.path


def _ranked(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return table.sort_values(column, ascending=False, kind="stable", ignore_index=True)


class UsageTables:
    """The part of `Analysis` that reads transcripts. Each table ends with the transcripts and days that it rests on."""

    _snapshot: Snapshot
    _answers: Callable[[], Answers]
    _usage: Callable[[When], Usage]

    def spending(self, since: When = None) -> pd.DataFrame:
        """Return the input `tokens` that each file took in the sessions `since` a date, and that `share` of all input.

        A file counts once for each request that had it, whether it was loaded, listed or opened.

        >>> memory.analysis.spending().head()
        """
        usage = self._usage(since)
        all_input = cache(lambda store: sum(s.input_tokens or 0 for s in usage.sessions.of(store)))
        rows = [
            (file.store.name, (*_place(file.records[0]), use.tokens, use.tokens / all_input(file.store)))
            for file, use in usage.files.items()
            if use.tokens and file.records
        ]
        return _ranked(_table(usage, _PLACE | {"tokens": "int64", "share": "float64"}, rows), "tokens")

    def unused(self, since: When = None) -> pd.DataFrame:
        """Return the notes and skills that ten or more sessions `since` a date were `offered`, and that none opened.

        >>> memory.analysis.unused()
        """
        usage = self._usage(since)
        rows = [
            (note.store, (*_place(note), note.kind, len(use.offered)))
            for note in _whole_files(usage)
            if len((use := usage.of(note)).offered) >= ENOUGH_SESSIONS and not use.told_of(note)
        ]
        return _ranked(_table(usage, _PLACE | {"kind": TEXT, "offered": "int64"}, rows), "offered")

    def often_opened(self, since: When = None) -> pd.DataFrame:
        """Return the notes that belong in the index: half of ten or more sessions `since` a date `opened` them.

        >>> memory.analysis.often_opened()
        """
        usage = self._usage(since)
        rows = []
        for note in (note for note in _whole_files(usage) if not note.is_instruction):
            use = usage.of(note)
            store = usage.snapshot.by_name[note.store].store
            # A subagent's note can be opened only where that subagent runs.
            chances = use.offered | use.opened if store.agent else usage.sessions.of(store)
            read = use.opened - use.written
            if len(chances) >= ENOUGH_SESSIONS and len(read) >= _OFTEN * len(chances):
                rows.append((note.store, (*_place(note), len(read), len(chances))))
        return _ranked(_table(usage, _PLACE | {"opened": "int64", "sessions": "int64"}, rows), "opened")

    def false_loaded(self, since: When = None) -> pd.DataFrame:
        """Return the claims that an audit found false, with how many sessions `since` a date were `told` each.

        >>> memory.analysis.false_loaded()[["text", "told"]]
        """
        usage = self._usage(since)
        rows = []
        for claim in self._answers().claims() if usage.sessions.all else ():
            record = claim.passage.record
            told = usage.of(record).told_of(record) if claim.state == "false" else ()
            if told:
                rows.append(
                    (record.store, (*_place(record), claim.passage.line, claim.passage.text, len(told)))
                )
        return _ranked(_table(usage, _PLACE | {"line": "int64", "text": TEXT, "told": "int64"}, rows), "told")

    def surprises(self, since: When = None) -> pd.DataFrame:
        """Return the files on which a tool's latest start differs from what memkit `predicted`.

        `loaded` and `sessions` count its starts in the project's top folder `since` a date.

        >>> memory.analysis.surprises()
        """
        usage = self._usage(since)
        answers = self._answers()
        folders = {name: folder for folder, name in answers.projects().items()}
        rows = []
        for (project, tool), starts in grouped(_starts(usage)).items():
            if project not in folders:
                continue
            states = answers.session_view(tool, folders[project]).states
            predicted = {_in_any_checkout(usage, r) for r, state in states.items() if state == LOADED}
            tally = Counter(file for files in starts for file in files)
            for file in (
                file for file in usage.snapshot.files if file.records and serves(file.store, project)
            ):
                is_predicted = _in_any_checkout(usage, file.records[0]) in predicted
                if file.records[0].kind not in DEFINITIONS and is_predicted != (file in starts[-1]):
                    cells = tool, is_predicted, tally[file], len(starts)
                    rows.append((file.store.name, (*_place(file.records[0]), *cells)))
        schema = _PLACE | {"tool": TEXT, "predicted": "bool", "loaded": "int64", "sessions": "int64"}
        return _table(usage, schema, rows)

    def broken_rules(self, since: When = None) -> pd.DataFrame:
        """Return each `command` that memory forbids and agents ran `since` a date, in the rule's own words.

        It has the number of `runs` and `sessions`, and how many of those were `told` the rule.

        >>> memory.analysis.broken_rules()[["command", "runs"]]
        """
        usage = self._usage(since)
        rows = []
        for passage, shape in usage.sessions.bans:
            record = passage.record
            store = usage.snapshot.by_name[record.store].store
            command = " ".join(shape)
            id = id_of(command)
            runs = Counter(
                session
                for session in usage.sessions.of(store)
                for tally in session.tallies
                if not store.agent or tally.subagent == subagent_id(store.agent)
                for call in tally.calls.values()
                if id in call.bans
            )
            if runs:
                is_known = any(session.records_loads for session in runs)
                told = len(usage.of(record).told_of(record) & runs.keys()) if is_known else None
                rows.append(
                    (store.name, (*_place(record), passage.line, command, runs.total(), len(runs), told))
                )
        schema = (
            _PLACE | {"line": "int64", "command": TEXT} | dict.fromkeys(("runs", "sessions", "told"), NUMBER)
        )
        return _ranked(_table(usage, schema, rows), "runs")


def _in_any_checkout(usage: Usage, record: Record) -> int:
    """Return the id of a record's file, which is the same in all worktrees."""
    return usage.file_ids[usage.snapshot.by_name[record.store].files[record.path]]


def _whole_files(usage: Usage) -> list[Record]:
    return [record for record in usage.snapshot.records if record.live and record.shape == "file"]


def _starts(usage: Usage) -> Iterator[tuple[tuple[str, str], set[File]]]:
    """Yield the project and tool of each session that began in the top folder, with the files that it got then."""
    for session in usage.sessions.all:
        for tally in session.tallies:
            if tally.subagent is None and tally.starts_at_top and tally.records_loads:
                ids = (id for id, load in tally.loads.items() if not load.is_later)
                yield (
                    (session.project, session.tool),
                    {f for id in ids for f in usage.files_with(id, session)},
                )
