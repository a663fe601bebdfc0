"""One hash for all that git can be asked about a work tree, so that answers can be kept until it changes."""

import os
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from weakref import WeakKeyDictionary

from memkit.git.cached_log import state_of
from memkit.git.code import LARGEST
from memkit.git.locations import common_folder
from memkit.git.repository import Repository
from memkit.storage.files import read_regular

_KNOWN: WeakKeyDictionary[Repository, bytes | None] = WeakKeyDictionary()


def work_tree_state(repository: Repository) -> bytes | None:
    """Hash the history, the uncommitted edits and the rules for what is ignored. None where that cannot be told.

    Ignored files are no part of it.
    """
    if repository not in _KNOWN:
        _KNOWN[repository] = _hash(repository)
    return _KNOWN[repository]


def _hash(repository: Repository) -> bytes | None:
    if repository.is_partial or repository.commit is None:
        return None  # What a partial clone lacks today, it may fetch at any time.
    history = state_of(repository, repository.commit)
    if history is None:
        return None
    return sha256(ascii([history, *_parts(repository)]).encode()).digest()


def _parts(repository: Repository) -> Iterator[object]:
    yield repository.root
    yield repository.run("count-objects", "-v")  # A clone that lacked objects may have fetched them.
    for path, status in repository.changes.items():
        yield path, status, _version(repository.root / path)
    yield from map(_version, _ignore_files(repository))


def _ignore_files(repository: Repository) -> list[Path]:
    """List the files of ignore rules that no commit holds."""
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
    named = [os.path.expanduser(path) for _, path in repository.settings(r"^core\.excludesfile$")]
    return [
        usual,
        *(repository.root / path for path in named),
        common_folder(repository.root) / "info/exclude",
    ]


def _version(path: Path) -> object:
    """Return what changes with a file's bytes. A large file is no code, and its size and time will do."""
    try:
        status = path.stat()
        if status.st_size > LARGEST:
            return status.st_size, status.st_mtime_ns
        return sha256(read_regular(path, LARGEST)).digest()
    except OSError:
        return os.path.lexists(path)
