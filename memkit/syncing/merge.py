"""A merge worked out beside the repository, so that one that fails has changed nothing."""

import os
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from memkit.formats.shared.policy import SyncPolicy
from memkit.git.command import GitError, names, nul_joined
from memkit.git.repository import Repository


class ConflictError(Exception):
    """A merge has stopped. Its argument lists the paths that a person must settle."""


class Entry(NamedTuple):
    mode: str
    blob: str

    @property
    def is_file(self) -> bool:
        """Whether it is a regular file, and not a symlink or a submodule."""
        return self.mode.startswith("100")


def entries(repository: Repository, commit: str) -> dict[str, Entry]:
    rows = (row.split("\t", 1) for row in names(repository.run("ls-tree", "-rz", commit)))
    return {path: Entry(*info.split()[::2]) for info, path in rows}


def merge_commit(
    repository: Repository, policy: SyncPolicy, other: str, message: str, env: Mapping[str, str]
) -> str:
    """Make a new commit with HEAD and `other` as parents. No branch, index or file is touched."""
    with tempfile.TemporaryDirectory() as scratch:
        merged = _Merge(repository, policy, Path(scratch)).with_commit(other)
        env = {**env, "GIT_INDEX_FILE": os.path.join(scratch, "index")}
        rows = [f"{mode} {blob}\t{path}" for path, (mode, blob) in sorted(merged.items())]
        repository.run("update-index", "-z", "--index-info", stdin=nul_joined(rows), env=env)
        tree = repository.run("write-tree", env=env).decode().strip()
    arguments = ("commit-tree", tree, "-p", "HEAD", "-p", other)
    return repository.run(*arguments, stdin=message.encode(), env=env).decode().strip()


class _Merge:
    def __init__(self, repository: Repository, policy: SyncPolicy, scratch: Path) -> None:
        self.repository = repository
        self.policy = policy
        self.scratch = scratch

    def with_commit(self, other: str) -> dict[str, Entry]:
        base = self._base(other)
        ours = entries(self.repository, "HEAD")
        theirs = entries(self.repository, other)
        merged: dict[str, Entry] = {}
        contested = {}
        for path in sorted({*ours, *theirs}):
            old, mine, yours = sides = base.get(path), ours.get(path), theirs.get(path)
            if old != mine != yours != old:
                contested[path] = sides
            elif kept := (yours if mine == old else mine):
                merged[path] = kept
        blobs = self.repository.blobs(side.blob for sides in contested.values() for side in sides if side)
        taken = {*base, *ours, *theirs}
        stuck = []
        for path, sides in contested.items():
            files = None
            if all(side.is_file for side in sides if side):
                files = self._settled(path, taken, *(blobs[side.blob] if side else None for side in sides))
            if files is None:
                stuck.append(path)
                continue
            modes = [side.mode for side in sides if side]
            mode = next((changed for changed in modes if changed != modes[0]), modes[0])
            for name, data in files.items():
                blob = self.repository.run("hash-object", "-w", "--stdin", stdin=data).decode().strip()
                merged[name] = Entry(mode, blob)
                taken.add(name)
        # Given a file and a folder of one name, git would keep one and say nothing.
        folders = {str(folder) for path in merged for folder in PurePosixPath(path).parents}
        stuck = stuck + sorted(folders & merged.keys())
        if stuck:
            raise ConflictError(stuck)
        return merged

    def _base(self, other: str) -> dict[str, Entry]:
        """Return only what all common ancestors agree on, so that in doubt a file counts as new."""
        bases = self.repository.run("merge-base", "--all", "HEAD", other, ok=(0, 1)).decode().split()
        trees = [set(entries(self.repository, commit).items()) for commit in bases]
        if not trees:
            return {}
        return dict(set.intersection(*trees))

    def _settled(self, path: str, taken: set[str], *sides: bytes | None) -> Mapping[str, bytes] | None:
        """Return the first proposal that is shown to keep both sides."""
        base, ours, theirs = (self.policy.statements(path, side or b"") for side in sides)
        # A side may lack only what the other one removed.
        required = (ours - (base - theirs)) | (theirs - (base - ours))
        for files in self._proposals(path, taken, *sides):
            kept = (self.policy.statements(path, data) for data in files.values())
            if required <= sum(kept, Counter[Hashable]()):
                return files
        return None

    def _proposals(self, path: str, taken: set[str], *sides: bytes | None) -> Iterator[Mapping[str, bytes]]:
        base, ours, theirs = sides
        if ours is not None and theirs is not None:
            if ours == theirs or base in (ours, theirs):  # The rest is a change of mode.
                yield {path: theirs if ours == base else ours}
            if self.policy.always_merges and base is not None:
                with suppress(GitError):
                    yield {path: self._combined(base, ours, theirs)}
        files = self.policy.resolve(path, base, ours, theirs, taken)
        if files is not None:
            yield files

    def _combined(self, base: bytes, ours: bytes, theirs: bytes) -> bytes:
        sides = {self.scratch / "ours": ours, self.scratch / "base": base, self.scratch / "theirs": theirs}
        for path, data in sides.items():
            path.write_bytes(data)
        return self.repository.run("merge-file", "--stdout", *map(str, sides))
