"""Work on the second core, for a rebuild. In a clean build Pagefind already keeps that core busy."""

import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


def can_fork() -> bool:
    """A child has only the forking thread, so another one's lock could stay held for good."""
    return sys.platform == "linux" and threading.active_count() == 1 and (os.cpu_count() or 1) > 1


class Job(Generic[T]):
    """`result` does the work itself if no child was started, or if the child failed."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._work = work
        self._child: tuple[int, int] | None = None

    def start(self) -> None:
        reading, writing = os.pipe()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pid = os.fork()  # The warning is about numpy's and Arrow's idle pools, which handle a fork.
        if pid == 0:
            status = 1
            try:
                os.close(reading)
                with open(writing, "wb") as pipe:
                    pickle.dump(self._work(), pipe)
                status = 0
            finally:
                os._exit(status)
        os.close(writing)
        self._child = pid, reading

    def result(self) -> T:
        if self._child:
            (pid, reading), self._child = self._child, None
            with open(reading, "rb") as pipe:
                data = pipe.read()
            if os.waitpid(pid, 0)[1] == 0:
                result: T = pickle.loads(data)
                return result
        return self._work()

    def cancel(self) -> None:
        if self._child:
            (pid, reading), self._child = self._child, None
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            os.close(reading)
