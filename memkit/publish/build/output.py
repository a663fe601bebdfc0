"""Writes a site's files, and takes from the last build those that would come out the same."""

import os
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memkit.storage.cache import cache_key, open_cache, shareable

_Signature = tuple[int, int]
"""A file's size and time."""


class Written(NamedTuple):
    name: bytes
    signature: _Signature
    packed: bytes
    """Its content, for the cache."""


class Output:
    """Writes files, or links them from the `last` site if it is untouched.

    A scheduled job starts without that folder, so the files that are slow to make are kept in the cache too.
    """

    def __init__(self, folder: Path, last: Path | None = None) -> None:
        self.folder = folder
        self._last = last
        self._folders: set[str] = set()
        self._made: dict[bytes, _Signature] = {}
        self._known: dict[bytes, _Signature] = {}
        if last:
            with open_cache() as cache, shareable():
                self._known = cache.get(self._key, dict[bytes, _Signature]) or {}

    def write(self, path: str, content: bytes) -> None:
        """Write a file, unless the last site has it."""
        name = cache_key("file", path, content)
        if not self._reuse(path, name):
            self._made[name] = _write(self._place(path), content)

    def make(self, path: str, key: str, make: Callable[[], bytes]) -> None:
        """Write a file that is slow to make. `key` is all that it depends on, besides memkit's code."""
        job = self.job(path, key, make)
        if job:
            self.done(job())

    def job(self, path: str, key: str, make: Callable[[], bytes]) -> Callable[[], Written] | None:
        """Return what `make` would do, for another process to call. Give its result to `done`."""
        name = cache_key("file", path, key)
        if name in self._made or self._reuse(path, name) or self._restore(path, name):
            return None
        return partial(_make, name, self._place(path), make)

    def done(self, written: Written) -> None:
        self._made[written.name] = written.signature
        if self._last:
            with open_cache() as cache:
                cache.put(written.name, written.packed)

    def reuse(self, paths: Sequence[str], key: str) -> bool:
        """Take all of these files from the last site, or none. Tell which it was."""
        for done, path in enumerate(paths):
            if not self._reuse(path, cache_key("file", path, key, str(len(paths)))):
                for linked in paths[:done]:
                    self._place(linked).unlink()
                return False
        return bool(paths)

    def note(self, paths: Sequence[str], key: str) -> None:
        """Remember files that were written in another way, for a later `reuse`."""
        for path in paths:
            self._made[cache_key("file", path, key, str(len(paths)))] = _signature(self._place(path))

    def save(self) -> None:
        """Remember this site's files for the next build, and forget those that only the last one had."""
        with open_cache() as cache, shareable():
            cache.put(self._key, self._made)
            cache.drop(self._known.keys() - self._made.keys())

    @property
    def _key(self) -> bytes:
        return cache_key("site", str(self._last))

    def _place(self, path: str) -> Path:
        parent = path.rpartition("/")[0]
        if parent not in self._folders:
            (self.folder / parent).mkdir(parents=True, exist_ok=True)
            self._folders.add(parent)
        return self.folder / path

    def _reuse(self, path: str, name: bytes) -> bool:
        if self._last is None or name not in self._known:
            return False
        earlier = self._last / path
        try:
            if self._known[name] != _signature(earlier):
                return False
            os.link(earlier, self._place(path))
        except OSError:
            return False
        self._made[name] = self._known[name]
        return True

    def _restore(self, path: str, name: bytes) -> bool:
        if self._last is None:
            return False
        with open_cache() as cache:
            packed = cache.get(name, bytes)
        if packed is None:
            return False
        self._made[name] = _write(self._place(path), zlib.decompress(packed))
        return True


def _make(name: bytes, place: Path, make: Callable[[], bytes]) -> Written:
    content = make()
    return Written(name, _write(place, content), zlib.compress(content, 1))


def _write(place: Path, content: bytes) -> _Signature:
    place.unlink(missing_ok=True)  # Writing through a link would change the last site.
    place.write_bytes(content)
    return _signature(place)


def _signature(path: Path) -> _Signature:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
