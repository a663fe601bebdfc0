"""One hash for all that git can be asked about a work tree, so that answers can be kept until it changes."""

import os
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path

from memkit.git.cached_log import state_of
from memkit.git.code import LARGEST
from memkit.git.codebase import Codebase
from memkit.git.command import names
from memkit.git.locations import common_folder
from memkit.git.repository import Repository
from memkit.storage.cache import is_cache_open, once_in_a_run
from memkit.storage.files import read_regular


def state_of_code(code: Codebase | None) -> bytes | None:
    """Hash the history, the uncommitted edits and the rules for what is ignored. None where that cannot be told.

    Other ignored files are no part of it. It is only for the cache, so it is None where that is not open.
    """
    if code is None or not is_cache_open():
        return None
    return once_in_a_run((state_of_code, code.repository, code.commit, code.on_disk), partial(_hash, code))


def _hash(code: Codebase) -> bytes | None:
    repository = code.repository
    if repository.is_partial or repository.commit is None:
        return None  # What a partial clone lacks today, it may fetch at any time.
    history = state_of(repository, repository.commit)
    if history is None:
        return None
    # A repository answers as of its load, and a codebase as of now. The checks ask both.
    return sha256(ascii([history, code.commit, code.state, *_parts(repository)]).encode()).digest()


def _parts(repository: Repository) -> Iterator[object]:
    yield repository.root
    yield repository.run("count-objects", "-v")  # A clone that lacked objects may have fetched them.
    for path, status in repository.changes.items():
        yield path, status, _version(repository.root / path)
    for file in (*map(repository.root.joinpath, repository.unwatched), *_ignore_files(repository)):
        version = _version(file)
        if version:
            yield file, version
    yield repository.settings(r"^core\.")


def _ignore_files(repository: Repository) -> Iterator[Path]:
    """Yield the places of the ignore rules that `git status` does not show."""
    root = repository.root
    yield Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
    yield from (root / os.path.expanduser(path) for _, path in repository.settings(r"^core\.excludesfile$"))
    yield common_folder(root) / "info/exclude"
    # Tools such as venv write a .gitignore that ignores itself.
    for path in names(
        repository.run("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
    ):
        if path.endswith(("/", ".gitignore")):
            yield root / path.removesuffix(".gitignore") / ".gitignore"


def _version(path: Path) -> object:
    """Return what changes with a file's bytes. A large file is no code, and its size and time will do."""
    try:
        status = path.stat()
        if status.st_size > LARGEST:
            return status.st_size, status.st_mtime_ns
        return sha256(read_regular(path, LARGEST)).digest()
    except OSError:
        return os.path.lexists(path)
