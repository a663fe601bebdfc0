"""Write a site's files, taking from the last build those that would come out the same."""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from memkit.text.memo import Memo


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:16]


def _signature(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


class Output:
    """The memo holds only hashes and file times. The content comes from the `last` site, if it is untouched."""

    def __init__(self, folder: Path, last: Path | None = None, memo: Memo | None = None) -> None:
        self.folder, self._last, self._memo = folder, last, memo
        self._folders: set[str] = set()
        self._linked: set[str] = set()
        # By a hash of the path and the key, since a path may tell of a private record.
        self._made: dict[bytes, tuple[int, int]] = {}
        self._known: dict[bytes, tuple[int, int]] = (memo and memo.get("files")) or {}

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

    def write(self, path: str, key: str, make: Callable[[], str | bytes]) -> None:
        """`key` is all that the content depends on, besides memkit's own code."""
        if not self._reuse(path, name := _hash(f"{path}\0{key}")):
            place, content = self._place(path), make()
            if path in self._linked:
                os.unlink(place)  # Writing through the link would change the last site.
            with open(place, "wb") as stream:
                stream.write(content.encode() if isinstance(content, str) else content)
            self._made[name] = _signature(place)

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
