"""Takes memkit's own locks, and those of the tools that own a store."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from memkit.errors import MemkitError

_STALE_SECONDS = 300
_POLL_SECONDS = 0.02
_descriptors: dict[tuple[int, Path], int] = {}
"""By thread and path, those of the data files that are locked."""


class Lock(NamedTuple):
    path: Path
    kind: Literal["file", "passing", "data", "folder", "pid"] = "file"
    """`file` is a file that serves only as a lock, and `passing` one that is removed afterwards. `data` and
    `folder` lock that very file or folder. `pid` is held by creating a file with a process id."""


@contextmanager
def holding(locks: Iterable[Lock], seconds: float = 120) -> Iterator[None]:
    """Hold the locks within a block. They are taken in one order, so two holders cannot wait for each other."""
    takers = {
        "file": _lock_file,
        "passing": _passing_file,
        "data": _data_file,
        "folder": _folder,
        "pid": _pid_file,
    }
    with ExitStack() as stack:
        for lock in sorted(set(locks)):
            lock.path.parent.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(takers[lock.kind](lock.path, seconds))
            except TimeoutError:
                raise MemkitError(
                    f"Another process holds {lock.path}. Try again once it has finished."
                ) from None
        yield


def opened(path: Path, mode: str) -> IO[Any]:
    """Open a file, through the handle that holds this thread's lock on it if any. Windows shuts out every other."""
    held = _descriptors.get((threading.get_ident(), path))
    if held is None:
        return open(path, mode)
    os.lseek(held, 0, os.SEEK_SET)
    return open(held, mode, closefd=False)


@contextmanager
def _lock_file(path: Path, seconds: float) -> Iterator[None]:
    from filelock import FileLock  # It is slow to import, and reading takes no lock.

    with FileLock(path, seconds, poll_interval=_POLL_SECONDS):
        yield


@contextmanager
def _passing_file(path: Path, seconds: float) -> Iterator[None]:
    with _lock_file(path, seconds):
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()


@contextmanager
def _data_file(path: Path, seconds: float) -> Iterator[None]:
    """Lock a file that has content, which a lock file's own handling could empty."""
    with open(path, "a+b") as stream:
        _lock_descriptor(stream.fileno(), seconds)
        _descriptors[threading.get_ident(), path] = stream.fileno()
        try:
            yield
        finally:
            del _descriptors[threading.get_ident(), path]


@contextmanager
def _folder(path: Path, seconds: float) -> Iterator[None]:
    """Lock a folder, unless the system cannot, as on Windows and NFS."""
    with ExitStack() as stack:
        try:
            descriptor = os.open(path, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            _lock_descriptor(descriptor, seconds)
        except TimeoutError:
            raise
        except OSError:
            pass
        yield


def _lock_descriptor(descriptor: int, seconds: float) -> None:
    from filelock import lock_descriptor

    _wait_until(lambda: lock_descriptor(descriptor, blocking=False), seconds)


@contextmanager
def _pid_file(path: Path, seconds: float) -> Iterator[None]:
    """Take Overdeck's kind of lock. filelock's soft lock has other content, and other rules for a stale one."""

    def create() -> bool:
        if _is_abandoned(path):
            path.unlink(missing_ok=True)
        with suppress(FileExistsError), open(path, "x") as stream:
            stream.write(f"{os.getpid()}\n")
            return True
        return False

    _wait_until(create, seconds)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)


def _is_abandoned(path: Path) -> bool:
    with suppress(OSError, ValueError, OverflowError):
        age = time.time() - path.stat().st_mtime
        process_id = path.read_text()
        if age > (_STALE_SECONDS if process_id else 2):
            return True
        if os.name == "posix":
            try:
                os.kill(int(process_id), 0)
            except ProcessLookupError:
                return path.read_text() == process_id
    return False


def _wait_until(attempt: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not attempt():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(_POLL_SECONDS)
