"""Ask what the code has, and which commit removed what it has not. Each blob's and commit's names are cached."""

import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from memkit.git.code import LARGEST, Hasher, is_code, key_of, unpacked, with_parts, words_in
from memkit.git.command import NotFetchedError
from memkit.git.locations import primary_checkout
from memkit.git.log import Commit
from memkit.git.removals import Removed, changes_of, endings, is_removal, present_blobs, read_removals
from memkit.git.repository import Repository
from memkit.storage.cache import cache_key, open_cache, shareable

_BLOBS_AT_ONCE = 1000
_MOST_MOVES = 8


class Removal(NamedTuple):
    commit: str
    day: str
    old_path: str = ""
    new_path: str = ""


class _Present(NamedTuple):
    words: list[bytes]
    """The hashes of the names in each file of code."""
    is_whole: bool


class _Past(NamedTuple):
    removed: dict[str, Removed]
    is_whole: bool


class CodeHistory:
    """Answers questions about the code up to a commit. With `on_disk`, what the work tree adds is there too."""

    def __init__(self, repository: Repository, head: str, on_disk: bool) -> None:
        self.repository = repository
        self.head = head
        self.on_disk = on_disk
        self._hasher = Hasher()
        self._changes: dict[str, Commit] = {}

    @cached_property
    def files(self) -> frozenset[str]:
        if not self.on_disk:
            return frozenset(self._tree)
        changed = self.repository.changes
        root = self.repository.root
        return self.repository.tracked.difference(changed) | {p for p in changed if os.path.lexists(root / p)}

    @cached_property
    def places(self) -> set[str]:
        return endings(self.files)

    @property
    def lacks_blobs(self) -> bool:
        """Whether answers have to do without some of the code."""
        return not (self._present.is_whole and self._past.is_whole)

    def absent(self, names: Iterable[str]) -> set[str]:
        """Return the names that neither the code nor a file's name holds."""
        keys = {key_of(name): name for name in names}
        left = set(keys)
        if not keys:
            return set()
        for hashes in self._present.words:
            left.difference_update(unpacked(hashes))
        return {keys[key] for key in left}

    def removed_names(self, names: Iterable[str]) -> dict[str, Removal]:
        absent = self.absent(names)
        # Without all of today's code, a name that moved would pass for one that is gone.
        if not absent or (not self._present.is_whole and self.repository.is_partial):
            return {}
        return self._last(absent, "names")

    def removals_of(self, names: Iterable[str]) -> dict[str, Removal]:
        """Find the last commit that took each name out of any line, whether or not other lines still have it."""
        return self._last(names, "names")

    def once_defined(self, names: Iterable[str]) -> set[str]:
        """Return the names of which a commit removed a definition, and not just a use."""
        return set(self._last(names, "definitions"))

    def removed_paths(self, paths: Iterable[str]) -> dict[str, Removal]:
        """Find the commit that removed each path.

        Each is an ending that is not in `places`. A file is followed through its renames to where it is.
        """
        found = self._moves(paths)
        for _ in range(_MOST_MOVES):
            astray = {path: f"/{r.new_path}" for path, r in found.items() if r.new_path}
            astray = {path: new for path, new in astray.items() if new not in self.places}
            later = self._moves(astray.values())
            for path, new in astray.items():
                found[path] = found[path]._replace(new_path=later[new].new_path if new in later else "")
        # Of several copies, git may call any the renamed one. A change of case is the likeliest.
        by_case = {path.casefold(): path for path in self.files} if found else {}
        new_paths = {p: by_case.get(r.old_path.casefold(), r.new_path) for p, r in found.items()}
        return {
            p: found[p]._replace(new_path=new * (f"/{new}" in self.places)) for p, new in new_paths.items()
        }

    def _moves(self, paths: Iterable[str]) -> dict[str, Removal]:
        found = self._last(paths, "paths")
        unseen = {removal.commit for removal in found.values()} - self._changes.keys()
        self._changes |= {commit.id: commit for commit in changes_of(self.repository, unseen)}
        moves = {id: self._moves_in(id) for id in {removal.commit for removal in found.values()}}
        return {path: _located(path, removal, moves[removal.commit]) for path, removal in found.items()}

    def _moves_in(self, id: str) -> dict[str, str]:
        """Return each file that a commit took away, with its new path if it has one."""
        changes = self._changes[id].changes
        renames = dict(self._past.removed[id].renames)
        born = {key_of(change.path): change.path for change in changes if renames and not change.old_blob}
        return {
            c.old_path: c.path if c.path != c.old_path else born.get(renames.get(key_of(c.path), 0), "")
            for c in filter(is_removal, changes)
        }

    def _last(self, texts: Iterable[str], field: str) -> dict[str, Removal]:
        keys = {key_of(text): text for text in texts}
        left = set(keys)
        found: dict[str, Removal] = {}
        if not keys:
            return found
        for id, removed in self._past.removed.items():
            for key in left.intersection(unpacked(getattr(removed, field))):
                found[keys[key]] = Removal(id, removed.day)
                left.remove(key)
        return found

    @cached_property
    def _past(self) -> _Past:
        """What each commit removed, newest first.

        Commits are cached by id, so a rebase costs only those that it made.
        """
        listed = (
            self.repository.run("rev-list", "--no-merges", "--date-order", self.head, "--").decode().split()
        )
        # Where a shallow clone is cut, a commit seems to remove nothing.
        ids = [id for id in listed if id not in self.repository.shallow_commits]
        known = self._load("commits", Removed)
        arrived = present_blobs(
            self.repository, {removed.lacks for removed in known.values() if removed.lacks}
        )
        new = [id for id in ids if id not in known or known[id].lacks in arrived]
        if new:
            try:
                known |= read_removals(self.repository, new, self._hasher)
            except NotFetchedError:
                # A clone without trees cannot even say which files a commit changed.
                return _Past({}, is_whole=False)
            self._save("commits", known)
        return _Past({id: known[id] for id in ids}, is_whole=not any(known[id].lacks for id in ids))

    @cached_property
    def _tree(self) -> dict[str, str]:
        return self.repository.tree(self.head)

    @cached_property
    def _present(self) -> _Present:
        paths = {blob: path for path, blob in self._tree.items() if is_code(path)}
        known = {blob: hashes for blob, hashes in self._load("files", bytes).items() if blob in paths}
        new = list(present_blobs(self.repository, paths.keys() - known.keys()))
        if new:
            known |= dict.fromkeys(new, b"")
            small = [blob for blob, size in self.repository.sizes(new).items() if size <= LARGEST]
            for start in range(0, len(small), _BLOBS_AT_ONCE):
                blobs = self.repository.blobs(small[start : start + _BLOBS_AT_ONCE])
                known |= {blob: self._packed(paths[blob], text) for blob, text in blobs.items()}
            self._save("files", known)
        found = [*known.values(), self._packed("", os.fsencode("\n".join(self.files)))]
        edited = self.repository.changes if self.on_disk else {}
        for path in filter(is_code, edited):
            with suppress(OSError):
                file = self.repository.root / path
                if file.is_file() and file.stat().st_size <= LARGEST:
                    found.append(self._packed(path, file.read_bytes()))
        return _Present(found, is_whole=len(known) == len(paths))

    def _packed(self, path: str, text: bytes) -> bytes:
        return self._hasher.packed(with_parts(words_in(path, text)))

    def _load(self, kind: str, shape: Any) -> dict[str, Any]:
        with open_cache() as cache, shareable():
            return cache.get(self._key(kind), dict[str, shape]) or {}

    def _save(self, kind: str, hashes: dict[str, Any]) -> None:
        with open_cache() as cache, shareable():
            cache.put(self._key(kind), hashes)

    def _key(self, kind: str) -> bytes:
        return cache_key(f"code in {kind}", str(primary_checkout(self.repository.root)))


def _located(ending: str, removal: Removal, moves: dict[str, str]) -> Removal:
    """Add a path's old and new place to its removal.

    A folder went where most of its files did. An ending that fits several places has no one new path.
    """
    needle = f"/{ending.lstrip('/')}/"
    olds = []
    news: Counter[str] = Counter()
    for old, new in moves.items():
        at = f"/{old}/".find(needle)
        if at == 0 or (at > 0 and not ending.startswith("/")):
            olds.append(old[: at + len(needle) - 2])
            rest = old[len(olds[-1]) :]
            news[new.removesuffix(rest) if new.endswith(rest) else ""] += 1
    if not olds:
        return removal
    ((new, votes),) = news.most_common(1)
    is_clear = len(set(olds)) == 1 and 2 * votes > len(olds)
    return removal._replace(old_path=olds[0], new_path=new if is_clear else "")
