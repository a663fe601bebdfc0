"""Runs slow, independent jobs on spare cores while the build goes on."""

import gc
import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any, Protocol, TypeVar

T = TypeVar("T")
S = TypeVar("S")
Subject = TypeVar("Subject", covariant=True)
_BATCH = 50
_FEWEST = 300
"""Fewer jobs than this take less time than starting a process."""
_MOST_PROCESSES = 3
_unpickled = lru_cache(maxsize=1)(pickle.loads)
"""Each job brings its subject along, so that none rests on an earlier one."""


class Start(Protocol[Subject]):
    def __call__(self, job: Callable[[Subject], T], /) -> Callable[[], T]:
        """Start a picklable job, and return a function that waits for its result."""


def _run(jobs: Sequence[Callable[[], T]]) -> list[T]:
    return [job() for job in jobs]


@contextmanager
def in_background(jobs: Sequence[Callable[[], T]]) -> Iterator[Iterator[T]]:
    """Start the jobs, which must be picklable, and give an iterator over their results, in no order.

    What no other process has begun by the time that the results are read is done in this one.
    """
    processes = _spare_cores(_MOST_PROCESSES) if len(jobs) >= _FEWEST else 0
    if not processes:
        yield (job() for job in jobs)
        return
    with _pool(processes) as pool:
        batches = [jobs[start : start + _BATCH] for start in range(0, len(jobs), _BATCH)]
        started = [(batch, pool.submit(_run, batch)) for batch in batches]
        # From the last, since the pool works from the first.
        done = (_run(batch) if future.cancel() else future.result() for batch, future in reversed(started))
        yield (result for results in done for result in results)


@contextmanager
def in_another_process(subject: S) -> Iterator[Start[S]]:
    """Copy the subject to a process on a spare core, and give a function that starts a job on it there.

    Jobs run in the order in which they are started. Without a spare core they run here.
    """
    if not _spare_cores(1):
        yield here(subject)
        return
    with _pool(1) as pool:
        pool.submit(_prepare, type(subject))
        # Pickled now, since the pool would do it in a thread while this one goes on changing the subject's caches.
        pickled = pickle.dumps(subject)
        yield lambda job: pool.submit(_on_copy, pickled, job).result


def here(subject: S) -> Start[S]:
    """Return a function like that of `in_another_process`, whose jobs run in this one when their results are wanted."""
    return lambda job: partial(job, subject)


def _prepare(_: type) -> None:
    """Have the process start, and import the subject's class, while the subject is being pickled."""
    gc.disable()  # All that it makes lives until it is killed.


def _on_copy(pickled: bytes, job: Callable[[Any], T]) -> T:
    return job(_unpickled(pickled))


def _spare_cores(most: int) -> int:
    import loky

    return int(min(loky.cpu_count() - 1, most))


@contextmanager
def _pool(processes: int) -> Iterator[Executor]:
    """Give a pool whose processes end with the block. They are killed, since a tidy exit only frees memory."""
    # Unlike the standard library's pool, this one does not run the user's script again in each process.
    import loky

    # It would take what a process has loaded for a leak, and replace that process with a warning.
    pool = loky.ProcessPoolExecutor(processes, env={"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"})
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)
