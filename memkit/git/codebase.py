"""The files that git tracks in one version of a repository."""

import os
from collections.abc import Iterable
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from memkit.git.command import names
from memkit.git.removals import present_blobs
from memkit.git.repository import Repository
from memkit.storage.files import read_regular
from memkit.text.globs import matching
from memkit.text.limits import MAX_BYTES

_REGULAR = "100"


class _Entry(NamedTuple):
    mode: str
    blob: str


class Codebase:
    """A commit's files. With `on_disk`, they are the work tree's, with its uncommitted edits."""

    def __init__(self, repository: Repository, commit: str, on_disk: bool) -> None:
        self.repository = repository
        self.commit = commit
        self.on_disk = on_disk
        self._matches: dict[str, list[str]] = {}

    @cached_property
    def files(self) -> list[str]:
        """Every tracked path, in order. Symlinks and submodules are among them."""
        return sorted(self._entries)

    @cached_property
    def folders(self) -> set[str]:
        found: set[str] = set()
        for path in self._entries:
            while (path := path.rpartition("/")[0]) and path not in found:
                found.add(path)
        return found

    @cached_property
    def state(self) -> str:
        """A hash of all its files, for what is derived from them."""
        edits = ascii([(path, self._edited[path], self._is_there(path)) for path in sorted(self._touched)])
        return sha256(self._listing + edits.encode()).hexdigest()

    def state_of(self, paths: Iterable[str]) -> str:
        listed = "\0".join(f"{path} {self.version_of(path)}" for path in paths)
        return sha256(os.fsencode(listed)).hexdigest()

    def version_of(self, path: str) -> str:
        """Return an id that changes with a file's bytes."""
        return self._edited.get(path) or self._entries[path].blob

    def has(self, path: str) -> bool:
        return path in self._entries or path in self.folders

    def is_file(self, path: str) -> bool:
        """Tell whether it is a regular file. A symlink may lead anywhere, so it is never read."""
        return path in self._entries and self._entries[path].mode.startswith(_REGULAR)

    def is_out_of_sight(self, path: str) -> bool:
        """Tell whether a path lies within a submodule or behind a symlink, so that git cannot say if it exists."""
        while path := path.rpartition("/")[0]:
            if path in self._entries:
                return not self.is_file(path)
        return False

    def matching(self, pattern: str) -> list[str]:
        if pattern not in self._matches:
            self._matches[pattern] = matching(pattern, self.files)
        return self._matches[pattern]

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Return the bytes of these regular files. One that is too large, or that git lacks, is left out."""
        found = {}
        in_git = {}
        for path in filter(self.is_file, paths):
            data = self._from_disk(path) if self.on_disk else None
            if data is None:
                in_git[path] = self._entries[path].blob
            elif len(data) <= MAX_BYTES:
                found[path] = data
        blobs = self.blobs(in_git.values())
        return found | {path: blobs[blob] for path, blob in in_git.items() if blob in blobs}

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        """Return those of the blobs that are at hand and not too large. Nothing is fetched."""
        sizes = self.repository.sizes(present_blobs(self.repository, ids))
        return self.repository.blobs(blob for blob, size in sizes.items() if size <= MAX_BYTES)

    def lacks(self, paths: Iterable[str]) -> bool:
        """Tell whether any of these files is neither on disk nor in git, as in a clone made with `--filter`."""
        absent = (
            path for path in paths if not (self.on_disk and os.path.isfile(self.repository.root / path))
        )
        ids = {self._entries[path].blob for path in absent if self.is_file(path)}
        return len(present_blobs(self.repository, ids)) < len(ids)

    def _from_disk(self, path: str) -> bytes | None:
        file = self.repository.root / path
        if os.path.islink(file):
            return None
        try:
            return read_regular(file, min(os.path.getsize(file), MAX_BYTES) + 1)
        except OSError:
            return None  # It may lie outside a sparse checkout.

    def _is_there(self, path: str) -> bool:
        return os.path.lexists(self.repository.root / path)

    @cached_property
    def _listing(self) -> bytes:
        if self.on_disk:
            return self.repository.run("ls-files", "--stage", "-z")
        return self.repository.run("ls-tree", "-rz", self.commit)

    @cached_property
    def _entries(self) -> dict[str, _Entry]:
        entries = {}
        for line in names(self._listing):
            details, _, path = line.partition("\t")
            mode, *rest = details.split()
            entries[path] = _Entry(mode, rest[0] if self.on_disk else rest[1])
        for path in self._touched:
            if not self._is_there(path):
                entries.pop(path, None)
        return entries

    @cached_property
    def _touched(self) -> set[str]:
        """The paths that may differ from the index."""
        if not self.on_disk:
            return set()
        return set(names(self.repository.run("diff-files", "--name-only", "--ignore-submodules", "-z")))

    @cached_property
    def _edited(self) -> dict[str, str]:
        return {path: sha256(self._from_disk(path) or b"").hexdigest() for path in self._touched}
