"""The kinds of lock that owning tools take, and memkit's own."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from memkit.errors import MemkitError

_STALE_SECONDS = 300
# Windows reports a held lock as a lack of permission.
_BUSY = (BlockingIOError, FileExistsError, *([PermissionError] if os.name == "nt" else []))
_descriptors: dict[tuple[int, Path], int] = {}


class Lock(NamedTuple):
    path: Path
    kind: Literal["flock", "passing", "pid", "folder"] = "flock"
    """`flock` locks the file itself, and `passing` then removes it; `pid` is held by creating the file;
    `folder` locks a folder, and makes no file."""


@contextmanager
def holding(locks: Iterable[Lock], seconds: float = 120) -> Iterator[None]:
    """Always in one order, so that two holders cannot wait for each other."""
    with ExitStack() as stack:
        for lock in sorted(set(locks)):
            lock.path.parent.mkdir(parents=True, exist_ok=True)
            take = {"flock": _flock, "passing": _passing, "pid": _pid_file, "folder": _folder}[lock.kind]
            stack.enter_context(take(lock.path, seconds))
        yield


def opened(path: Path, mode: str) -> IO[Any]:
    """Through the handle that holds this thread's lock on it, if any: Windows shuts out every other."""
    held = _descriptors.get((threading.get_ident(), path))
    if held is not None:
        os.lseek(held, 0, os.SEEK_SET)
    return open(path if held is None else held, mode, closefd=held is None)


def _wait(path: Path, seconds: float, attempt: Callable[[], None]) -> None:
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except _BUSY:
            if time.monotonic() > deadline:
                raise MemkitError(f"Another process holds {path}. Try again once it has finished.") from None
            time.sleep(0.02)


@contextmanager
def _flock(path: Path, seconds: float) -> Iterator[None]:
    with open(path, "a+b") as stream, ExitStack() as stack:
        if sys.platform == "win32":
            import msvcrt

            stream.seek(0)
            _wait(path, seconds, lambda: msvcrt.locking(stream.fileno(), msvcrt.LK_NBLCK, 1))
        else:
            import fcntl

            _wait(path, seconds, lambda: fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB))
        _descriptors[threading.get_ident(), path] = stream.fileno()
        stack.callback(_descriptors.pop, (threading.get_ident(), path))
        yield


@contextmanager
def _passing(path: Path, seconds: float) -> Iterator[None]:
    if sys.platform == "win32":  # An open file cannot be removed there.
        with _flock(path, seconds):
            yield
        with suppress(OSError):
            path.unlink()
        return
    import fcntl

    def take() -> None:
        with ExitStack() as attempt:
            try:
                descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o666)
            except PermissionError:  # Another user made it. Only NFS needs more than reading.
                descriptor = os.open(path, os.O_CREAT | os.O_RDONLY, 0o666)
            attempt.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.fstat(descriptor).st_nlink:
                raise BlockingIOError  # Its last holder has removed it meanwhile.
            stack.push(attempt.pop_all())

    with ExitStack() as stack:
        _wait(path, seconds, take)
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()


@contextmanager
def _folder(path: Path, seconds: float) -> Iterator[None]:
    """Skipped where a folder cannot be locked, as on Windows and NFS."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                descriptor = os.open(path, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                _wait(path, seconds, lambda: fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB))
        yield


@contextmanager
def _pid_file(path: Path, seconds: float) -> Iterator[None]:
    def create() -> None:
        if _is_abandoned(path):
            path.unlink(missing_ok=True)
        with open(path, "x") as stream:
            stream.write(f"{os.getpid()}\n")

    _wait(path, seconds, create)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)


def _is_abandoned(path: Path) -> bool:
    with suppress(OSError, ValueError, OverflowError):
        age, process_id = time.time() - path.stat().st_mtime, path.read_text()
        if age > (_STALE_SECONDS if process_id else 2):
            return True
        if os.name == "posix":
            try:
                os.kill(int(process_id), 0)
            except ProcessLookupError:
                return path.read_text() == process_id
    return False
