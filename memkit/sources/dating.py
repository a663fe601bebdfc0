"""Dates for the records that state none, from git and then from file names."""

import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import datetime
from functools import partial
from itertools import filterfalse

from memkit.git.cached_log import recall_of_history
from memkit.git.command import GitError, NotFetchedError
from memkit.git.log import Commit, added_lines, followed
from memkit.git.repository import Repository
from memkit.model import checks
from memkit.model.contents import Contents, File
from memkit.model.finding import Cause
from memkit.model.record import Record
from memkit.text.dates import date_in_name
from memkit.text.encoding import as_saved, is_utf16
from memkit.text.words import one_line

_GITS_AT_ONCE = 3
_Dates = dict[str, datetime | None]
_Times = tuple[datetime | None, datetime | None]
_Undated = list[tuple[Contents, File, list[Record]]]


def with_dates(stores: list[Contents]) -> list[Contents]:
    """Date records from git. That takes a few processes for a repository, however many files it has."""
    groups: dict[tuple[Repository | None, str | None], _Undated] = defaultdict(list)
    for contents in stores:
        undated_paths = dict.fromkeys(r.path for r in contents.records if not (r.created and r.updated))
        for file in map(contents.files.__getitem__, undated_paths):
            records = [record for record in file.records if _needs_dates(record, file)]
            if records:
                groups[contents.store.repository, contents.store.commit].append((contents, file, records))
    dated: dict[Contents, dict[Record, Record]] = defaultdict(dict)
    # Nearly all of the time is git's, so repositories are asked side by side.
    with ThreadPoolExecutor(_GITS_AT_ONCE) as pool:
        asked = [
            pool.submit(copy_context().run, _ask_git, repository, head, undated)
            for (repository, head), undated in groups.items()
        ]
    for undated, answer in zip(groups.values(), asked, strict=True):
        from_git = answer.result()
        for contents, file, records in undated:
            for record in records:
                new = from_git.get(record, record)
                if new.shape == "file" and new.date is None and (day := date_in_name(file.name)):
                    new = new.but(created=day)
                dated[contents][record] = new
    return [contents.replacing(dated[contents]) for contents in stores]


def _ask_git(repository: Repository | None, head: str | None, undated: _Undated) -> dict[Record, Record]:
    """Return the records that git can date. If it fails, their first store gets a notice."""
    if not (repository and head):
        return {}
    first = undated[0][0]
    try:
        # A past version or a remote source was asked for by name, and may be fetched.
        return _from_git(repository.fetching if first.store.read_only else repository, head, undated)
    except NotFetchedError:
        _hint_at_filter(first)
    except GitError as error:
        first.notices.append(checks.git_failure(first.store, "dates are unknown", error))
    return {}


def _needs_dates(record: Record, file: File) -> bool:
    if record.created is not None and (record.updated is not None or record.shape != "file"):
        return False
    # A date that is stated but unreadable stays unknown: git's would pass for the author's.
    return not any(
        problem.cause is Cause.BAD_DATE and (record.shape == "file" or problem.line == record.line)
        for problem in file.problems
    )


def _from_git(repository: Repository, head: str, undated: _Undated) -> dict[Record, Record]:
    records = [record for _, _, own in undated for record in own]
    files = [(repository.prefix(contents.store.root), file.key) for contents, file, _ in undated]
    work = partial(_times_of, repository, head, undated)
    # These are bare times, so unlike the log they may be kept in CI.
    times = recall_of_history(repository, head, ("times", files), list[_Times], work, is_shareable=True)
    dated = {record: _dated(record, *own) for record, own in zip(records, times, strict=True)}
    if repository.shallow_commits:
        for contents in {c for c, _, own in undated if any(dated[r].created is None for r in own)}:
            fix = "Run `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`."
            _hint(contents, f"some dates are unknown because this is a shallow clone. {fix}", fix)
    return dated


def _times_of(repository: Repository, head: str, undated: _Undated) -> list[_Times]:
    """List when git first and last saw each of the records change."""
    prefixes = {contents: repository.prefix(contents.store.root) for contents, _, _ in undated}
    whole = [item for item in undated if item[2][0].shape == "file"]
    split = [item for item in undated if item[2][0].shape != "file"]
    suffixes = tuple({os.path.splitext(file.path)[1] for _, file, _ in undated})
    # A file of entries is named itself, so that git can skip the thousands of dated files beside it.
    places = {prefixes[contents] for contents, _, _ in whole}
    paths = [prefixes[contents] + file.path for contents, file, _ in split]
    log = followed(repository, head, sorted(places.union(paths)), suffixes)
    first, last = _file_dates(repository, log)
    try:
        work = partial(_line_dates, repository, head, paths, log)
        lines = recall_of_history(repository, head, ("lines", sorted(places), paths), dict[str, _Dates], work)
    except NotFetchedError:
        lines = {}
        _hint_at_filter(split[0][0])
    times: list[_Times] = []
    for contents, file, records in undated:
        path = prefixes[contents] + file.path
        if records[0].shape == "file":
            times += [(first.get(path), last.get(path))] * len(records)
        else:
            times += [(time, time) for time in _entry_times(file, records, lines.get(path, {}))]
    return times


def _entry_times(file: File, entries: list[Record], introduced: _Dates) -> Iterator[datetime | None]:
    """Yield when each entry's newest line was introduced. If one of its lines never was, that is unknown."""
    text = file.text.split("\n")
    for entry in entries:
        keys = filter(None, map(_line_key, text[entry.line - 1 : entry.end_line]))
        dates = [introduced.get(key) for key in keys]
        yield None if None in dates else max(filter(None, dates), default=None)


def _dated(record: Record, first: datetime | None, last: datetime | None) -> Record:
    """Date one record. A stated date wins, and git's are used only where they agree with it."""
    created = record.created
    if created is None and first and (record.updated is None or first.date() <= record.updated.date()):
        created = min(first, record.updated or first)
    return record.but(created=created, updated=record.updated or (last and max(last, created or last)))


def _file_dates(repository: Repository, log: list[Commit]) -> tuple[_Dates, _Dates]:
    first: _Dates = {}
    last: _Dates = {}
    # A file that one branch removes may be kept by the merge, so only adding it anew resets its date.
    removed = set[str]()
    for commit in log:
        time = None if commit.id in repository.shallow_commits else commit.time
        for change in commit.changes:
            is_new = change.path in removed and change.old_blob is None and not change.in_merge
            removed.add(change.old_path)
            if change.new_blob is None:
                continue
            removed.discard(change.path)
            first[change.path] = time if is_new else first.get(change.old_path, time)
            if change.old_blob == change.new_blob:
                last[change.path] = last.get(change.old_path, time)
            else:
                last[change.path] = time
    return first, last


def _line_key(line: str) -> str:
    return one_line(line).lstrip("\ufeff").rstrip(",")


def _line_dates(repository: Repository, head: str, paths: list[str], log: list[Commit]) -> dict[str, _Dates]:
    today = {path: path for path in paths}
    for change in (change for commit in reversed(log) for change in commit.changes):
        if change.path in today:
            today.setdefault(change.old_path, today[change.path])
    dates: dict[str, _Dates] = defaultdict(dict)
    if not paths:
        return dates
    for addition in added_lines(repository, head, list(today)):
        time = None
        if addition.commit not in repository.shallow_commits:
            time = addition.time
        known = dates[today.get(addition.path, addition.path)]
        # Git cuts UTF-16 into lines in the middle of a character.
        for line in filterfalse(is_utf16, addition.lines):
            known.setdefault(_line_key(as_saved(line)[0]), time)
    return dates


def _hint(contents: Contents, message: str, fix: str) -> None:
    contents.notices.append(checks.undated.at(contents.store, message, fix=fix))


def _hint_at_filter(contents: Contents) -> None:
    _hint(
        contents,
        "some dates are unknown because this clone was made with `--filter`",
        checks.USE_A_FULL_CLONE,
    )
