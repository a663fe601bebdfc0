"""Write a site's files, taking from the last build those that would come out the same."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from memkit.folders import cache_folder
from memkit.text.files import write_atomically
from memkit.text.words import digest


@cache
def _code_version() -> str:
    """Any change to memkit or to what it renders with makes every key differ."""
    from importlib.metadata import version

    package = Path(__file__).parents[1]
    files = sorted(
        path for folder in ("publish", "templates", "text") for path in (package / folder).rglob("*.*")
    )
    content = b"".join(path.read_bytes() for path in files if path.suffix != ".pyc")
    return hashlib.sha256(content).hexdigest() + "".join(
        map(version, ("pyromark", "nh3", "Pygments", "pagefind_bin"))
    )


def _signature(path: str) -> str:
    status = os.stat(path)
    return f"{status.st_size}:{status.st_mtime_ns}"


class Output:
    """The cache holds only hashes and file times. The content comes from the last site, if it is untouched."""

    def __init__(self, folder: Path, last: Path | None) -> None:
        self.folder = folder
        self._last = last
        self._made: dict[str, list[str]] = {}
        self._folders: set[str] = set()
        self._known: dict[str, Any] = {}
        with suppress(OSError, ValueError, KeyError, TypeError):
            if last and (saved := json.loads(self._manifest().read_bytes()))["code"] == _code_version():
                self._known = dict(saved["files"])

    @property
    def is_rebuild(self) -> bool:
        return bool(self._known) and self._last is not None and self._last.exists()

    def _manifest(self) -> Path:
        return cache_folder() / "sites" / f"{digest(str(self._last), 16)}.json"

    def _place(self, path: str) -> str:
        if (parent := path.rpartition("/")[0]) not in self._folders:
            (self.folder / parent).mkdir(parents=True, exist_ok=True)
            self._folders.add(parent)
        return f"{self.folder}/{path}"

    def _is_reusable(self, path: str, key: str) -> bool:
        try:
            return path in self._known and bool(
                self._known[path] == [key, _signature(f"{self._last}/{path}")]
            )
        except OSError:
            return False

    def _reuse(self, path: str) -> bool:
        try:
            os.link(f"{self._last}/{path}", self._place(path))
        except OSError:
            return False
        self._made[path] = self._known[path]
        return True

    def write(self, path: str, key: str, make: Callable[[], str]) -> None:
        key = digest(key, 20)
        if not (self._is_reusable(path, key) and self._reuse(path)):
            place = self._place(path)
            with open(place, "wb") as stream:
                stream.write(make().encode())
            self._made[path] = [key, _signature(place)]

    def reuse_folder(self, folder: str, key: str) -> bool:
        """All of a folder's files or none. Its key includes their number, so a lost entry is noticed."""
        paths = [path for path in self._known if path.startswith(f"{folder}/")]
        key = digest(f"{key} {len(paths)}", 20)
        return (
            bool(paths)
            and all(self._is_reusable(path, key) for path in paths)
            and all(map(self._reuse, paths))
        )

    def note_folder(self, folder: str, key: str) -> None:
        """Remember files that another program wrote."""
        files = [path for path in (self.folder / folder).rglob("*") if path.is_file()]
        key = digest(f"{key} {len(files)}", 20)
        self._made |= {
            path.relative_to(self.folder).as_posix(): [key, _signature(str(path))] for path in files
        }

    def save(self) -> None:
        if self._last:
            with suppress(OSError):
                write_atomically(
                    self._manifest(), json.dumps({"code": _code_version(), "files": self._made}).encode()
                )
