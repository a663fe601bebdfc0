"""What each commit did to each record."""

import hashlib
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from functools import cached_property
from typing import NamedTuple

import msgspec

from memkit.formats import FORMATS
from memkit.git.cached_log import state_of
from memkit.git.log import Commit, FileChange, commits
from memkit.git.repository import Repository
from memkit.language.likeness import content_words, overlap
from memkit.model.contents import Contents, File
from memkit.model.record import Record
from memkit.sources.differing import differing_parts
from memkit.sources.snapshot import Snapshot
from memkit.storage.cache import is_cache_open, recall
from memkit.text.encoding import printable

_BATCH_BYTES = 48_000_000
_TRIM_ABOVE = 4096
_SAME_ENTRY = 0.25
"""The overlap of words from which a new entry is taken for an edit of one that went."""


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
    may_be_private: bool = False
    """Of a removed record. An index line may be, since it is as private as the note that it named."""
    utc_offset: int = 0

    @property
    def local_time(self) -> datetime:
        """The time by its author's clock, whose day is the one that git shows."""
        return self.time.astimezone(timezone(timedelta(minutes=self.utc_offset)))


class _Version(NamedTuple):
    """What history needs of a record."""

    uid: str
    path: str
    line: int
    state: bytes
    entry: str | None
    """Its text, if it is one entry of a file."""
    replaces: list[str]
    is_superseded: bool
    """By its own fields, rather than by another record."""
    may_be_private: bool


_Versions = tuple[list[_Version], list[_Version]]


def _version(r: Record, file: File) -> _Version:
    return _Version(
        r.uid,
        r.path,
        r.line,
        hashlib.sha256(msgspec.json.encode((r.path, r.body, r.summary, r.meta))).digest()[:8],
        r.body if r.shape == "entry" else None,
        [ref for relation, ref in r.cites if relation == "supersedes" and r.status != "proposed"],
        bool(r.meta.get("superseded_by")) or r.meta.get("status") == "superseded",
        file.private or r.private or r.kind == "pointer",
    )


def read_changes(snapshot: Snapshot, names: Container[str]) -> list[Change]:
    """List the changes of the stores with these names, oldest first.

    It reads one log for each repository, and blobs in batches.
    """
    groups: dict[tuple[Repository, str], list[Contents]] = defaultdict(list)
    for contents in snapshot.stores:
        if contents.store.repository and contents.store.commit and contents.store.name in names:
            groups[contents.store.repository.fetching, contents.store.commit].append(contents)
    found = [
        change
        for (repository, head), stores in groups.items()
        for change in _recalled(repository, head, stores)
    ]
    return sorted(found, key=lambda change: change.time)


def _recalled(repository: Repository, head: str, stores: list[Contents]) -> Iterable[Change]:
    """Return a repository's changes, from the cache if it has them.

    Files that git does not have take no part, so one more of them leaves a repository's history as it was.
    """
    stores = [_tracked_part(repository, contents) for contents in stores]
    if not is_cache_open() or (state := state_of(repository, head)) is None:
        return _changes(repository, head, stores)
    identities = [FORMATS[c.store.format].reader.identity(c.store) for c in stores]
    inputs = ascii([state, len(repository.tracked), identities, [contents.key for contents in stores]])
    return recall("history", (inputs,), list[Change], lambda: list(_changes(repository, head, stores)))


def _tracked_part(repository: Repository, contents: Contents) -> Contents:
    if contents.store.read_only or contents.store.among_code:
        return contents  # A past version has other files, and instruction files say which paths to follow.
    prefix = repository.prefix(contents.store.root)
    tracked = repository.tracked
    kept = {p: file for p, file in contents.files.items() if prefix + p in tracked or not p.isascii()}
    return replace(contents, files=kept)


class _Timeline:
    """One store, followed through its commits."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.store = contents.store
        self.reader = FORMATS[self.store.format].reader
        self.alive: dict[str, bytes] = {}
        self.paths: dict[str, str] = {}
        self.superseded: set[str] = set()
        self._last: dict[str, tuple[str | None, list[_Version]]] = {}
        self._identity = self.reader.identity(self.store)

    @cached_property
    def index(self) -> dict[str, Record]:
        return self.reader.index(self.contents)

    def current(self, path: str, blob: str, size: int) -> memoryview | None:
        """Return the blob, where the loaded file is or starts with it: hashing is far cheaper than asking git."""
        file = self.contents.files.get(path)
        if file is None or size > len(file.data):
            return None
        start = memoryview(file.data)[:size]
        digest = hashlib.new(
            "sha1" if len(blob) == 40 else "sha256", b"blob %d\0" % size, usedforsecurity=False
        )
        digest.update(start)
        if digest.hexdigest() == blob:
            return start
        return None

    def versions(self, path: str, change: FileChange, blobs: dict[str, memoryview]) -> _Versions:
        old, new = (blobs.get(blob or "", memoryview(b"")) for blob in (change.old_blob, change.new_blob))
        mark = self.reader.boundary(path)
        if mark and min(len(old), len(new)) > _TRIM_ABOVE and (parts := differing_parts(old, new, mark)):
            before, after = (self._read(path, part) for part in parts)
            if not self._may_repeat(before, after):
                return before, after
        file = self.contents.files.get(path)
        if file is not None and new.obj is file.data and len(new) == len(file.data) and not change.old_blob:
            return [], [_version(record, file) for record in file.records]

        def differences() -> _Versions:
            last_blob, before = self._last.get(path, ("", []))
            if last_blob != change.old_blob:
                before = self._read(path, bytes(old))
            after = self._read(path, bytes(new))
            self._last[path] = change.new_blob, after
            same = {(v.uid, v.state) for v in before} & {(v.uid, v.state) for v in after}
            removed = [version for version in before if (version.uid, version.state) not in same]
            return removed, [version for version in after if (version.uid, version.state) not in same]

        blobs_read = f"{change.old_blob} {len(old)} {change.new_blob} {len(new)}"
        return recall("versions", (self._identity, path, blobs_read), _Versions, differences)

    def _may_repeat(self, before: list[_Version], after: list[_Version]) -> bool:
        """Tell whether an id may be repeated in the rest of the file.

        Repeats of an id are numbered through the whole file, so a part cannot tell their uids.
        """
        old, new = ({record.uid for record in records} for records in (before, after))
        return any(f"{uid}~2" in self.alive for uid in old | new) or any(
            uid in self.alive for uid in new - old
        )

    def _read(self, path: str, data: bytes) -> list[_Version]:
        file = self.reader.read_file(self.store, path, data) if data else None
        if not file:
            return []
        return [_version(record, file) for record in file.records]

    def apply(self, commit: Commit, old: list[_Version], new: list[_Version]) -> Iterator[Change]:
        agent, host = self.reader.committer(commit.subject)

        def row(uid: str, change: str, previous: str | None = None) -> Change:
            who = agent or commit.author
            return Change(
                commit.id,
                commit.time,
                who,
                host,
                self.store.name,
                uid,
                change,
                previous,
                self.paths[uid],
                utc_offset=commit.utc_offset,
            )

        before, after = ({record.uid: record for record in records} for records in (old, new))
        gone = [record for uid, record in before.items() if uid not in after and uid in self.alive]
        replaced = []
        for uid, record in after.items():
            state = record.state
            was = before.get(uid)
            # `alive` keeps a merge from repeating what its parents' commits already did.
            if self.alive.get(uid) == state or (was and was.state == state):
                continue
            self.paths[uid] = record.path
            if uid in self.alive:
                retired = (
                    record.is_superseded and not (was and was.is_superseded) and uid not in self.superseded
                )
                if retired:
                    self.superseded.add(uid)
                yield row(uid, "superseded" if retired else "edited")
            elif earlier := _predecessor(record, gone):
                gone.remove(earlier)
                del self.alive[earlier.uid]
                yield row(uid, "edited", earlier.uid)
            else:
                yield row(uid, "added")
            replaced += [ref for ref in record.replaces if not (was and ref in was.replaces)]
            self.alive[uid] = state
        for record in gone:
            del self.alive[record.uid]
            self.superseded.discard(record.uid)
            yield row(record.uid, "removed")._replace(may_be_private=record.may_be_private)
        for name in map(self.reader.reference_id, replaced):
            named = self.contents.by_id.get(name) or self.index.get(name)
            uid = named.uid if named else f"{self.store.name}/{name}"
            if uid in self.alive and uid not in self.superseded:
                self.superseded.add(uid)
                yield row(uid, "superseded")


def _predecessor(record: _Version, gone: list[_Version]) -> _Version | None:
    """Return the removed entry that this one is an edit of: the most alike among those near its place."""
    if record.entry is None or not gone:
        return None
    words = content_words(record.entry or "")

    def likeness(other: _Version) -> float:
        return overlap(words, content_words(other.entry or ""))

    near = sorted((r for r in gone if r.path == record.path), key=lambda r: abs(r.line - record.line))[:20]
    best = max(near, key=likeness, default=None)
    if best and likeness(best) >= _SAME_ENTRY:
        return best
    return None


def _changes(repository: Repository, head: str, stores: list[Contents]) -> Iterator[Change]:
    timelines: dict[str, list[_Timeline]] = defaultdict(list)
    for contents in stores:
        timelines[repository.prefix(contents.store.root)].append(_Timeline(contents))
    # Matching paths costs git more than it saves where the repository is mostly memory.
    mostly_memory = len(repository.tracked) < 2 * sum(len(contents.files) for contents in stores)
    places = {
        prefix + path
        for prefix, group in timelines.items()
        for t in group
        for path in t.reader.history_paths(t.contents)
    }
    options = ["--full-history", "--diff-merges=separate"]
    log = [
        (
            commit,
            [(t, path, change) for change in commit.changes for t, path in _owners(change.path, timelines)],
        )
        for commit in _without_carried_over(
            commits(repository, head, [] if mostly_memory else sorted(places), options=options)
        )
    ]
    sizes = repository.sizes(
        blob
        for _, touched in log
        for *_, change in touched
        for blob in (change.old_blob, change.new_blob)
        if blob
    )
    loaded: dict[str, memoryview | None] = {}
    start = 0
    wanted: set[str] = set()
    size = 0
    for end, (_, touched) in enumerate(log, 1):
        for timeline, path, change in touched:
            for blob in (change.old_blob, change.new_blob):
                if blob in sizes and blob not in loaded:
                    loaded[blob] = timeline.current(path, blob, sizes[blob])
                if blob in sizes and loaded[blob] is None and blob not in wanted:
                    wanted.add(blob)
                    size += sizes[blob]
        if size > _BATCH_BYTES or end == len(log):
            blobs = {
                blob: memoryview(data)
                for blob, data in repository.blobs(sorted(wanted, key=sizes.__getitem__)).items()
            }
            blobs |= {blob: data for blob, data in loaded.items() if data is not None}
            yield from _replay(repository, log[start:end], blobs)
            start = end
            wanted = set()
            size = 0


def _without_carried_over(log: list[Commit]) -> Iterator[Commit]:
    """Yield each commit once, with only its own changes.

    A merge comes once for each parent. What it only carries over from the other is left out unread.
    """
    latest: dict[str, str | None] = {}
    outdated: set[tuple[str, str | None]] = set()
    for commit in log:
        changes = [
            change
            for change in commit.changes
            if change.new_blob != latest.get(change.path)
            or (change.old_blob and (change.path, change.old_blob) not in outdated)
        ]
        for change in changes:
            latest[change.path] = change.new_blob
            outdated.add((change.path, change.old_blob))
            outdated.discard((change.path, change.new_blob))
        yield commit._replace(changes=changes)


def _owners(path: str, timelines: dict[str, list[_Timeline]]) -> Iterator[tuple[_Timeline, str]]:
    cut = 0
    for part in path.split("/"):
        for timeline in timelines.get(path[:cut], ()):
            inner = printable(path[cut:])
            if inner in timeline.contents.files or timeline.reader.covers(timeline.store, inner):
                yield timeline, inner
        cut += len(part) + 1


def _replay(
    repository: Repository,
    batch: list[tuple[Commit, list[tuple[_Timeline, str, FileChange]]]],
    blobs: dict[str, memoryview],
) -> Iterator[Change]:
    for commit, touched in batch:
        versions: dict[_Timeline, _Versions] = defaultdict(lambda: ([], []))
        for timeline, path, change in touched:
            for records, more in zip(versions[timeline], timeline.versions(path, change, blobs), strict=True):
                records += more
        for timeline, (old, new) in versions.items():
            rows = list(timeline.apply(commit, old, new))
            # A shallow clone's first commit seems to add everything.
            if commit.id not in repository.shallow_commits:
                yield from rows
