"""Write a site's files, taking from the last build those that would come out the same."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from memkit.publish.workers import Workers
from memkit.storage.cache import Memo

Make = Callable[[], str | bytes]
_Signature = tuple[int, int]
_Due = tuple[bytes, str, Make]
_BATCH = 100
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:16]


def _signature(path: str) -> _Signature:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def _written(files: list[_Due]) -> dict[bytes, _Signature]:
    for _, place, make in files:
        content = make()
        data = memoryview(content.encode() if isinstance(content, str) else content)
        # For a small file, a file object costs as much as the write.
        descriptor = os.open(place, _WRITING, 0o666)
        try:
            while data:
                data = data[os.write(descriptor, data) :]
        finally:
            os.close(descriptor)
    return {name: _signature(place) for name, place, _ in files}


class Output:
    """The memo holds only hashes and file times. The content comes from the `last` site, if it is untouched."""

    def __init__(self, folder: Path, last: Path | None = None, memo: Memo | None = None) -> None:
        self.folder, self._last, self._memo = folder, last, memo
        self._folders: set[str] = set()
        self._linked: set[str] = set()
        # By a hash of the path and the key, since a path may tell of a private record.
        self._made: dict[bytes, _Signature] = {}
        self._known: dict[bytes, _Signature] = (memo and memo.get("files")) or {}

    def _place(self, path: str) -> str:
        if (parent := path.rpartition("/")[0]) not in self._folders:
            (self.folder / parent).mkdir(parents=True, exist_ok=True)
            self._folders.add(parent)
        return f"{self.folder}/{path}"

    def _reuse(self, path: str, name: bytes) -> bool:
        try:
            if name not in self._known or self._known[name] != _signature(last := f"{self._last}/{path}"):
                return False
            os.link(last, self._place(path))
        except OSError:
            return False
        self._linked.add(path)
        self._made[name] = self._known[name]
        return True

    def write(self, path: str, key: str, make: Make) -> None:
        """`key` is all that the content depends on, besides memkit's own code."""
        self._made.update(_written(self._due(path, key, make)))

    @contextmanager
    def writing_aside(self) -> Iterator[Callable[[str, str, Make], None]]:
        """Gives a `write` for a picklable `make`. Its files are there once the block ends."""
        batch: list[_Due] = []

        def write(path: str, key: str, make: Make) -> None:
            batch.extend(self._due(path, key, make))
            if len(batch) == _BATCH:
                workers.submit(partial(_written, batch.copy()))
                batch.clear()

        with closing(Workers[dict[bytes, _Signature]]()) as workers:
            yield write
            for made in (_written(batch), *workers.results()):
                self._made |= made

    def _due(self, path: str, key: str, make: Make) -> list[_Due]:
        name = _hash(f"{path}\0{key}")
        if name in self._made or self._reuse(path, name):
            return []
        if path in self._linked:
            os.unlink(self._place(path))  # Writing through the link would change the last site.
            self._linked.remove(path)
        return [(name, self._place(path), make)]

    def reuse(self, paths: Sequence[str], key: str) -> bool:
        """All of these files, or none."""
        for done, path in enumerate(paths):
            if not self._reuse(path, _hash(f"{path}\0{key} {len(paths)}")):
                for linked in paths[:done]:
                    os.unlink(self._place(linked))
                    self._linked.remove(linked)
                return False
        return bool(paths)

    def note(self, paths: Sequence[str], key: str) -> None:
        """Remember files that were written in another way."""
        self._made |= {_hash(f"{path}\0{key} {len(paths)}"): _signature(self._place(path)) for path in paths}

    def save(self) -> None:
        if self._memo:
            self._memo.put("files", self._made)
