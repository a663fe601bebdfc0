"""A project's files, from disk or from a commit, so that both are read by the same code."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memkit.formats.instructions.places import FIRST_PARTS, TOOLS, folder_served
from memkit.formats.shared.finder import NOT_SEARCHED, SKIPPED_FOLDERS
from memkit.git.command import names
from memkit.git.repository import Repository
from memkit.model.store import Store
from memkit.storage.files import walk
from memkit.text.limits import MAX_BYTES, MAX_FOLDER_DEPTH

_LINK_MODE = "120000"


class Tree:
    """A project's files, on disk or in git. Paths are relative to the store's folder."""

    def candidates(self) -> Iterable[str]:
        """List at least the instruction files, and the symlinks that could stand for them or their folders."""
        raise NotImplementedError

    def link(self, path: str) -> str | None:
        """Return where a symlink leads, as it is written."""
        raise NotImplementedError

    def below(self, folder: str) -> list[str]:
        raise NotImplementedError

    def read(self, paths: Iterable[str]) -> dict[str, bytes | OSError]:
        """Read those of the paths that are files."""
        raise NotImplementedError


class DiskTree(Tree):
    def __init__(self, store: Store) -> None:
        self._store = store
        self._root = str(store.root)

    def candidates(self) -> Iterable[str]:
        if self._store.scope:
            return list(self._personal_candidates())
        found: list[str] = []
        pending = [""]
        while pending:
            prefix = pending.pop()
            if prefix.count("/") > MAX_FOLDER_DEPTH:
                continue  # The search for stores has said so.
            with suppress(OSError), os.scandir(f"{self._root}/{prefix}") as listing:
                entries = {entry.name: entry for entry in listing}
                if prefix and (".git" in entries or not NOT_SEARCHED.isdisjoint(entries)):
                    continue
                in_tools_folder = not FIRST_PARTS.isdisjoint(prefix.split("/"))
                names = entries.keys() if in_tools_folder else FIRST_PARTS & entries.keys()
                found += [prefix + name for name in names]
                folders = (name for name, entry in entries.items() if entry.is_dir(follow_symlinks=False))
                pending += [f"{prefix}{name}/" for name in folders if name not in SKIPPED_FOLDERS]
        return self._without_ignored_folders(found)

    def _personal_candidates(self) -> Iterator[str]:
        for place in TOOLS[self._store.scope].personal:
            if place.endswith("/"):
                yield from self.below(place[:-1])
            else:
                yield place

    def _without_ignored_folders(self, paths: list[str]) -> list[str]:
        """Leave out what a build or a package manager put there, which is not the project's."""
        folders = {path: folder_served(path) or "" for path in paths}
        repository = self._store.repository
        asked = sorted(f"{f}/" for f in set(folders.values()) if f)
        if repository is None or repository.root != self._store.root or not asked:
            return paths
        ignored = repository.ignored(asked)
        return [path for path in paths if f"{folders[path]}/" not in ignored or path in repository.tracked]

    def link(self, path: str) -> str | None:
        with suppress(OSError, ValueError):
            return os.readlink(f"{self._root}/{path}")
        return None

    def below(self, folder: str) -> list[str]:
        top = Path(self._root, folder)
        return [path.relative_to(self._root).as_posix() for path in walk(top, _is_skipped)]

    def read(self, paths: Iterable[str]) -> dict[str, bytes | OSError]:
        found: dict[str, bytes | OSError] = {}
        for path in paths:
            if os.path.isfile(f"{self._root}/{path}"):
                try:
                    with open(f"{self._root}/{path}", "rb") as stream:
                        found[path] = stream.read(MAX_BYTES + 1)
                except OSError as error:
                    found[path] = error
        return found


class GitTree(Tree):
    def __init__(self, repository: Repository, commit: str) -> None:
        self._repository = repository
        listed = (entry.split("\t", 1) for entry in names(repository.run("ls-tree", "-rz", commit)))
        self._entries = {path: info.split() for info, path in listed if " blob " in info}

    def candidates(self) -> Iterable[str]:
        parts = ((path, path.split("/")) for path in self._entries)
        return [path for path, p in parts if not FIRST_PARTS.isdisjoint(p) and SKIPPED_FOLDERS.isdisjoint(p)]

    @cached_property
    def _links(self) -> set[str]:
        return {path for path, (mode, _, _) in self._entries.items() if mode == _LINK_MODE}

    def link(self, path: str) -> str | None:
        target = self.read([path]).get(path) if path in self._links else None
        if not isinstance(target, bytes):
            return None
        return os.fsdecode(target)

    def below(self, folder: str) -> list[str]:
        return [path for path in self._entries if path.startswith(f"{folder}/")]

    def read(self, paths: Iterable[str]) -> dict[str, bytes | OSError]:
        ids = {path: self._entries[path][2] for path in paths if path in self._entries}
        blobs = self._repository.blobs(ids.values())
        return {
            path: blobs.get(blob, OSError(0, "git does not have its content")) for path, blob in ids.items()
        }


def _is_skipped(folder: str) -> bool:
    """Tell whether a folder holds a skill's installed packages, or the skills that come with Codex."""
    return folder in SKIPPED_FOLDERS or folder == ".system"


def tree_of(store: Store) -> Tree:
    """Choose where a store is read from.

    A remote source's copy on disk lacks symlinks and imported files, so it too is read from git.
    """
    if store.is_from_git and store.repository and store.commit and store.repository.root == store.root:
        return GitTree(store.repository.fetching, store.commit)
    return DiskTree(store)
