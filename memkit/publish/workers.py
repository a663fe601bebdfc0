"""Share slow, independent jobs with further processes.

They are started afresh, and so work on a terminal, in Jupyter and beside threads. `multiprocessing` would run
the user's script again in each.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

from memkit.storage.code_version import code_version

T = TypeVar("T")
_WORTH_SECONDS = 0.25
"""Work is done here until it has taken about as long as a process takes to start."""
_MOST_PROCESSES, _MOST_WAITING = 3, 100
_PROGRAM = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from memkit.publish.workers import serve; serve()"
)


def _spare_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min((cores or 1) - 1, _MOST_PROCESSES)


class Workers(Generic[T]):
    """A job must be picklable and safe to repeat. One that fails elsewhere is done here, and so is its error raised."""

    def __init__(self) -> None:
        self._results: list[T] = []
        self._waiting: deque[Callable[[], T]] = deque()
        self._changed, self._is_open = threading.Condition(), True
        self._feeders: list[threading.Thread] = []
        self._spent = 0.0

    def submit(self, job: Callable[[], T]) -> None:
        if self._spent < _WORTH_SECONDS or len(self._waiting) >= _MOST_WAITING:
            start = time.monotonic()
            self._results.append(job())
            self._spent += time.monotonic() - start
            return
        for _ in range(_spare_cores() - len(self._feeders)):
            self._feeders.append(feeder := threading.Thread(target=self._feed))
            feeder.start()
        self._put(job)

    def results(self) -> list[T]:
        """In no order. What no process has begun is done here."""
        for _ in ("before the processes end", "what they gave back"):
            while job := self._take(wait=False):
                self._results.append(job())
            self.close()
        return self._results

    def close(self) -> None:
        """Afterwards no process is left, so nothing more is written."""
        with self._changed:
            self._is_open = False
            self._changed.notify_all()
        for feeder in self._feeders:
            feeder.join()

    def _put(self, job: Callable[[], T]) -> None:
        with self._changed:
            self._waiting.append(job)
            self._changed.notify()

    def _take(self, wait: bool) -> Callable[[], T] | None:
        with self._changed:
            if wait:
                self._changed.wait_for(lambda: self._waiting or not self._is_open)
            return self._waiting.popleft() if self._waiting and (self._is_open or not wait) else None

    def _feed(self) -> None:
        pipes: dict[str, Any] = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.DEVNULL,
        }
        job = None
        # -P keeps the working folder, which is the user's repository, from supplying a module.
        with (
            suppress(Exception),
            subprocess.Popen([sys.executable, "-P", "-c", _PROGRAM], **pipes) as process,
        ):

            def answer(question: object) -> Any:
                assert process.stdin is not None
                assert process.stdout is not None
                process.stdin.write(pickle.dumps(question))
                process.stdin.flush()
                return pickle.load(process.stdout)

            # memkit may have been upgraded since this process imported it.
            if answer(sys.path) == code_version():
                while job := self._take(wait=True):
                    self._results.append(answer(job))
        if job:
            self._put(job)


def serve() -> None:
    """In a worker. It ends when its input does, as it will if the build is killed."""
    answer: object = code_version()
    while True:
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        answer = pickle.load(sys.stdin.buffer)()
