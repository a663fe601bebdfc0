"""What each commit did to each record."""

import hashlib
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

from memkit.formats import FORMATS
from memkit.formats.contents import Contents
from memkit.formats.model import Record
from memkit.git.log import Commit, FileChange, commits
from memkit.git.repository import Repository
from memkit.sources.snapshot import Snapshot
from memkit.text.encoding import printable

_BATCH_BYTES = 48_000_000
_TRIM_ABOVE = 4096
_SAME_ENTRY = 0.4


class Change(NamedTuple):
    commit: str
    time: datetime
    author: str
    host: str | None
    store: str
    uid: str
    change: str
    previous_uid: str | None
    path: str


def read_changes(snapshot: Snapshot) -> list[Change]:
    """Oldest first. One log for each repository, and blobs in batches."""
    groups: dict[tuple[Repository, str], list[Contents]] = defaultdict(list)
    for contents in snapshot.stores:
        if contents.store.repository and contents.store.commit:
            groups[contents.store.repository, contents.store.commit].append(contents)
    found = [
        change
        for (repository, head), stores in groups.items()
        for change in _changes(repository, head, stores)
    ]
    return sorted(found, key=lambda change: change.time)


class _Timeline:
    """One store, followed through its commits."""

    def __init__(self, contents: Contents) -> None:
        self.contents, self.store = contents, contents.store
        self.reader = FORMATS[self.store.format].reader
        self.alive: dict[str, int] = {}
        self.index = self.reader.index(contents)
        self._last: dict[str, tuple[str, list[Record]]] = {}

    def current(self, path: str, blob: str | None) -> bytes | None:
        """The loaded bytes, where they are this very blob."""
        file = self.contents.files.get(path)
        if file is None or blob is None:
            return None
        header = b"blob %d\0" % len(file.data)
        return (
            file.data if hashlib.sha1(header + file.data, usedforsecurity=False).hexdigest() == blob else None
        )

    def versions(
        self, path: str, change: FileChange, blobs: dict[str, bytes]
    ) -> tuple[list[Record], list[Record]]:
        old, new = (blobs.get(blob or "", b"") for blob in (change.old_blob, change.new_blob))
        if (
            (mark := self.reader.boundary(path))
            and min(len(old), len(new)) > _TRIM_ABOVE
            and b"\0" not in new[:9]
        ):
            old, new = _differing(old, new, mark)
            return self._read(path, old), self._read(path, new)
        cached_blob, before = self._last.get(path, ("", []))
        before = before if cached_blob == change.old_blob else self._read(path, old)
        file = self.contents.files.get(path)
        after = file.records if file and new is file.data else self._read(path, new)
        self._last[path] = (change.new_blob or "", after)
        return before, after

    def _read(self, path: str, data: bytes) -> list[Record]:
        return self.reader.read_file(self.store, path, data).records if data else []

    def apply(self, commit: Commit, old: list[Record], new: list[Record]) -> Iterator[Change]:
        agent, host = self.reader.committer(commit.subject)

        def row(record: Record, change: str, previous: str | None = None) -> Change:
            who = agent or commit.author
            return Change(
                commit.id, commit.time, who, host, self.store.name, record.uid, change, previous, record.path
            )

        before, after = ({record.uid: record for record in records} for records in (old, new))
        gone = [record for uid, record in before.items() if uid not in after and uid in self.alive]
        reported, replaced = set(), []
        for uid, record in after.items():
            state = _state(record)
            # `alive` keeps a merge from repeating what its parents' commits already did.
            if self.alive.get(uid) == state or (
                uid in before and uid in self.alive and _state(before[uid]) == state
            ):
                continue
            if uid in self.alive:
                retired = record.status == "superseded" and _says_so(record) and not _says_so(before.get(uid))
                yield row(record, "superseded" if retired else "edited")
                reported.add(uid)
            elif earlier := _predecessor(record, gone):
                gone.remove(earlier)
                del self.alive[earlier.uid]
                yield row(record, "edited", earlier.uid)
            else:
                yield row(record, "added")
            known = before[uid].cites if uid in before else []
            replaced += [cite[1] for cite in record.cites if cite[0] == "supersedes" and cite not in known]
            self.alive[uid] = state
        for record in gone:
            del self.alive[record.uid]
            yield row(record, "removed")
        for ref in replaced:
            target = self.index.get(self.reader.reference_id(ref))
            if target and target.uid in self.alive and target.uid not in reported:
                yield row(target, "superseded")


def _state(record: Record) -> int:
    return hash((record.path, record.body, record.summary, repr(record.meta)))


def _says_so(record: Record | None) -> bool:
    """Whether its own fields, rather than another record, mark it as superseded."""
    return record is not None and (
        "superseded_by" in record.meta or record.meta.get("status") == "superseded"
    )


def _predecessor(record: Record, gone: list[Record]) -> Record | None:
    """The removed entry that this one is an edit of: the most alike among those near its place."""
    if record.shape != "entry" or not gone:
        return None
    words = _words(record)

    def likeness(other: Record) -> float:
        theirs = _words(other)
        return 2 * len(words & theirs) / (len(words) + len(theirs) or 1)

    near = sorted((r for r in gone if r.path == record.path), key=lambda r: abs(r.line - record.line))[:20]
    best = max(near, key=likeness, default=None)
    return best if best and likeness(best) >= _SAME_ENTRY else None


def _words(record: Record) -> set[str]:
    return set(re.findall(r"[a-z0-9]+|\w", record.body.lower()))


def _differing(old: bytes, new: bytes, mark: bytes) -> tuple[bytes, bytes]:
    """Without the records that both versions start and end with, so that an append costs its own size."""
    limit = min(len(old), len(new))
    head = limit if new.startswith(old) else _longest(limit, lambda n: old[:n] == new[:n])
    start = old.rfind(mark, 0, head) + 1
    tail = _longest(limit - head, lambda n: old[len(old) - n :] == new[len(new) - n :])
    cut = old.find(mark, len(old) - tail)
    kept = 0 if cut < 0 else len(old) - cut - 1
    return old[start : len(old) - kept], new[start : len(new) - kept]


def _longest(limit: int, matches: Callable[[int], bool]) -> int:
    return bisect_left(range(limit + 1), True, key=lambda n: not matches(n)) - 1


def _changes(repository: Repository, head: str, stores: list[Contents]) -> Iterator[Change]:
    timelines: dict[str, list[_Timeline]] = defaultdict(list)
    for contents in stores:
        timelines[repository.prefix(contents.store.root)].append(_Timeline(contents))
    batch: list[tuple[Commit, list[tuple[_Timeline, str, FileChange]]]] = []
    size = 0
    for commit in commits(repository, head, sorted(timelines)):
        touched = [
            (timeline, path, change)
            for change in commit.changes
            for timeline, path in _owners(change.path, timelines)
        ]
        batch.append((commit, touched))
        size += sum(
            len(t.contents.files[path].data) if path in t.contents.files else 5000 for t, path, _ in touched
        )
        if size > _BATCH_BYTES:
            yield from _replay(repository, batch)
            batch, size = [], 0
    yield from _replay(repository, batch)


def _owners(path: str, timelines: dict[str, list[_Timeline]]) -> Iterator[tuple[_Timeline, str]]:
    for cut in (0, *(found.end() for found in re.finditer("/", path))):
        for timeline in timelines.get(path[:cut], ()):
            inner = printable(path[cut:])
            if inner in timeline.contents.files or timeline.reader.covers(timeline.store, inner):
                yield timeline, inner


def _replay(
    repository: Repository, batch: list[tuple[Commit, list[tuple[_Timeline, str, FileChange]]]]
) -> Iterator[Change]:
    blobs: dict[str, bytes] = {}
    wanted: list[str] = []
    for _, touched in batch:
        for timeline, path, change in touched:
            wanted += filter(None, (change.old_blob, change.new_blob))
            if (
                change.old_blob is None
                and change.new_blob
                and (data := timeline.current(path, change.new_blob))
            ):
                blobs[change.new_blob] = data
    blobs |= repository.blobs(blob for blob in wanted if blob not in blobs)
    for commit, touched in batch:
        versions: dict[_Timeline, tuple[list[Record], list[Record]]] = defaultdict(lambda: ([], []))
        for timeline, path, change in touched:
            for records, more in zip(versions[timeline], timeline.versions(path, change, blobs), strict=True):
                records += more
        for timeline, (old, new) in versions.items():
            rows = list(timeline.apply(commit, old, new))
            # A shallow clone's first commit seems to add everything.
            if commit.id not in repository.shallow_commits:
                yield from rows
