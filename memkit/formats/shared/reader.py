"""How a format's files become records."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from memkit.formats.shared.finder import SKIPPED_FOLDERS
from memkit.model.contents import Contents, File, has_private_text
from memkit.model.finding import Finding
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.privacy.decision import why_private
from memkit.privacy.ignored import note_ignored
from memkit.privacy.marks import Mark, mark_in
from memkit.privacy.reasons import Reason
from memkit.storage.cache import cache_key, recall
from memkit.text.encoding import line_with_stray_byte, printable
from memkit.text.fields import Fields
from memkit.text.limits import MAX_BYTES, MAX_FOLDER_DEPTH, UnreadableError, folder_too_deep, too_large

_Entry = os.DirEntry[str] | OSError | UnreadableError | None
Listed = tuple[str, _Entry]
"""A path in a store, with its entry, or with why a folder was not listed."""
Blob = bytes | OSError | UnreadableError
"""A file's bytes, or why they could not be had."""


class _Parsed(NamedTuple):
    """The fields of a `File` that reading sets."""

    records: list[Record]
    problems: list[Finding]
    withheld: Reason | None
    readable: bool
    document: bool
    hidden_lines: dict[int, Reason]
    lead_ins: dict[int, str] | None


class Reader:
    """Turns a format's files into records.

    `read` sees one file alone, so that history and plans can read one version of it.
    """

    unpublished_keys: tuple[str, ...] = ()
    """Fields in which memkit keeps text from elsewhere, which may be private there."""

    modelled_keys: tuple[str, ...] = ()
    """Its own names for what a record's columns already hold."""
    summary_file: str | None = None
    """The file of an organisation's store that sums up the rest."""

    def ignores(self, name: str) -> bool:
        """Tell whether a file or folder of this name is never memory, wherever in the store it lies."""
        return not name or name[0] == "." or name in SKIPPED_FOLDERS

    def enters(self, store: Store, folder: str) -> bool:
        return True

    def wants(self, store: Store, path: str) -> bool:
        return is_markdown(path)

    def read(self, file: File) -> Iterable[Record]:
        """Return the file's records. Its problems are reported to the file."""
        raise NotImplementedError

    def mark(self, file: File) -> Mark | None:
        """Return what shows that its author meant a file to be private."""
        return mark_in(file.text)

    def identity(self, store: Store) -> str:
        """Return all that `read` depends on, besides a file's path and bytes. Its results are kept under this."""
        return store.identity

    def finish(self, contents: Contents) -> Contents:
        """Settle what depends on several files."""
        return contents

    def is_index(self, file: File) -> bool:
        """Tell whether its lines are there to lead to other files, and so tell of them."""
        return "index" in file.path.lower() and file.stem.lower()[-6:] in ("index", "-index", "_index")

    def aliases(self, record: Record) -> Iterable[str]:
        """Return other names by which the store's records refer to this one."""
        return ()

    def reference_id(self, ref: str) -> str:
        """Return the id or alias that a declared reference means."""
        return ref

    def relocated(self, path: str) -> str:
        """Return where a cited file is once it is archived, if references still count there."""
        return path

    def history_paths(self, contents: Contents) -> list[str]:
        """Return the files or folders whose commits are the store's history."""
        return [""]

    def led_to(self, contents: Contents, loaded: Iterable[Record]) -> set[str] | None:
        """Return the files that an agent can learn of from these records. None if it can look up any."""
        return None

    def boundary(self, path: str) -> bytes | None:
        """Return a mark at which a long file can be cut, with each part reading as it does in the whole."""
        return None

    def committer(self, subject: str) -> tuple[str | None, str | None]:
        """Return the agent and the host that the owner's commit subject names."""
        return None, None

    def covers(self, store: Store, path: str) -> bool:
        """Tell whether a path, on disk or not, is one of the store's files."""
        parts = path.split("/")
        return (
            not any(self.ignores(part) or part == ".." for part in parts)
            and all(self.enters(store, "/".join(parts[:n])) for n in range(1, len(parts)))
            and self.wants(store, path)
        )

    def read_store(self, store: Store, blobs: dict[str, bytes] | None = None) -> Contents:
        """Read from disk, or from the bytes of a past version."""
        if blobs is None:
            listed = list(self.paths(store))
            note_ignored(store, (path for path, _ in listed))
            files = self.read_files(store, {path: _from_disk(path, entry) for path, entry in listed})
        else:
            files = self.read_files(store, blobs)
        return self.settled(
            Contents(store, {file.path: file for file in sorted(files, key=attrgetter("path"))})
        )

    def settled(self, contents: Contents) -> Contents:
        if len(contents.by_id) < len(contents.records):
            contents = contents.replacing(_numbered_repeats(contents.records))
        contents = self.finish(contents)
        return contents.replacing(self._superseded(contents))

    def read_files(self, store: Store, blobs: Mapping[str, Blob]) -> list[File]:
        """Read several files. The cache has the records of those that it has seen before."""
        identity = cache_key("reader", self.identity(store))

        def read(path: str, data: Blob) -> File:
            if not isinstance(data, bytes):
                return self.unread_file(store, path, data)
            work = partial(self._parsed, store, path, data)
            may_keep = partial(_may_be_kept, store, path, data)
            parsed = recall("file", (identity, path, data), _Parsed, work, may_keep=may_keep)
            return File(store, path, data, **parsed._asdict())

        return [read(printable(path), data) for path, data in blobs.items()]

    def _parsed(self, store: Store, path: str, data: bytes) -> _Parsed:
        file = self.read_file(store, path, data)
        return _Parsed(*(getattr(file, name) for name in _Parsed._fields))

    def read_file(self, store: Store, path: str, data: bytes) -> File:
        file = File(store, path, data, [], [], why_private(store, path))
        try:
            if len(data) > MAX_BYTES and not path.lower().endswith(".jsonl"):
                raise too_large("file")
            if not path.lower().endswith((".json", ".jsonl")) and (mark := self.mark(file)):
                file.withhold(file.reason_from(mark))
            file.records = list(self.read(file))
            if file.records and is_markdown(path) and (line := line_with_stray_byte(data, file.text)):
                file.invalid(line, "this line has a byte that is not UTF-8", "Type that character again.")
        except UnreadableError as error:
            file.unreadable(error)
            file.readable = path.lower().endswith(".json") and len(data) <= MAX_BYTES and b"\0" not in data
        if len(file.records) == 1:
            if file.records[0].private and file.records[0].shape == "file":
                file.withhold(file.records[0].withheld)
        elif numbered := _numbered_repeats(file.records):
            file.records = [numbered.get(record, record) for record in file.records]
        return file

    def paths(self, store: Store, prefix: str = "") -> Iterator[Listed]:
        """Yield the store's files on disk, and each folder that could not be listed."""
        if prefix.count("/") > MAX_FOLDER_DEPTH:
            yield prefix.partition("/")[0], folder_too_deep()
            return
        try:
            with os.scandir(os.path.join(store.root, prefix)) as listing:
                entries = [entry for entry in listing if not self.ignores(entry.name)]
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                yield (prefix.rstrip("/") or ".", error)
            return
        for entry in entries:
            path = prefix + entry.name
            if entry.is_dir(follow_symlinks=False):
                if self.enters(store, path):
                    yield from self.paths(store, path + "/")
            elif not entry.is_symlink():
                if self.wants(store, path):
                    yield path, entry
            elif self.wants(store, path) or (entry.is_dir() and self.enters(store, path)):
                if not self._is_alias(store, entry):
                    yield (path, entry)

    def unread_file(self, store: Store, path: str, error: OSError | UnreadableError) -> File:
        if isinstance(error, OSError):
            error = UnreadableError(f"cannot be opened: {error.strerror}", "Check its permissions.")
        file = File(store, path, b"", withheld=why_private(store, path), readable=False)
        file.unreadable(error)
        return file

    def _is_alias(self, store: Store, entry: os.DirEntry[str]) -> bool:
        """Tell whether a symlink leads to something that is read under its own name."""
        target = os.path.relpath(os.path.realpath(entry.path), store.root).replace(os.sep, "/")
        return os.path.exists(entry) and self.covers(store, f"{target}/a.md" if entry.is_dir() else target)

    def index(self, contents: Contents) -> dict[str, Record]:
        """Return the records by id, and by each alias that only one of them has."""
        pairs = [(alias, record) for record in contents.records for alias in set(self.aliases(record))]
        uses = Counter(alias for alias, _ in pairs)
        return {alias: record for alias, record in pairs if uses[alias] == 1} | contents.by_id

    def _superseded(self, contents: Contents) -> dict[Record, Record]:
        refs = [
            ref
            for record in contents.records
            for relation, ref in record.cites
            if relation == "supersedes"
            and record.status != "proposed"
            and Fields(record.meta).text("status").lower() != "rejected"
        ]
        if not refs:
            return {}
        ids = set(map(self.reference_id, refs))
        if ids <= contents.by_id.keys():
            index = contents.by_id
        else:
            index = self.index(contents)
        named = {index[name].id for name in ids if name in index}
        # An owner that goes by ID hides every record that shares it.
        return {
            record: record.but(status="superseded")
            for record in contents.records
            if record.status in ("active", "review") and (record.id in named or record.base_id in named)
        }


def _may_be_kept(store: Store, path: str, data: bytes, parsed: _Parsed) -> bool:
    """Tell whether the cache may have a copy of a file's records. It would outlast a secret or a private note."""
    file = File(store, path, data, **parsed._asdict())
    return not (has_private_text(file) or file.secrets or file.secrets_in_path)


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown"))


def _from_disk(path: str, entry: _Entry) -> Blob:
    if not isinstance(entry, os.DirEntry):
        return entry or FileNotFoundError(path)
    try:
        return _read_bytes(entry)
    except (OSError, UnreadableError) as error:
        return error


def _read_bytes(entry: os.DirEntry[str]) -> bytes:
    if entry.is_symlink():
        raise UnreadableError(
            "a symlink that leads out of the store is not followed", "Put the file itself here."
        )
    if not entry.is_file():
        raise UnreadableError("this is not a regular file", "Move it out of the store.")
    if entry.stat().st_size > MAX_BYTES and not entry.name.lower().endswith(".jsonl"):
        raise too_large("file")
    with open(entry, "rb") as stream:
        return stream.read()


def _numbered_repeats(records: list[Record]) -> dict[Record, Record]:
    taken = {record.id for record in records}
    numbered: dict[Record, Record] = {}
    seen: Counter[str] = Counter()
    if len(taken) == len(records):
        return numbered
    # An archived file shares its id with a newer one of the same name, which keeps the plain id.
    for record in sorted(records, key=lambda record: record.path.startswith("archive/")):
        seen[record.id] += 1
        if seen[record.id] > 1:
            while f"{record.id}~{seen[record.id]}" in taken:
                seen[record.id] += 1
            numbered[record] = record.with_id(f"{record.id}~{seen[record.id]}")
    return numbered
