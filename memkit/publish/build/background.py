"""Runs slow, independent jobs on spare cores while the build goes on."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
_BATCH = 50
_FEWEST = 300
"""Fewer jobs than this take less time than starting a process."""
_MOST_PROCESSES = 3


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
def in_another_process(job: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Start one picklable job on a spare core, if there is one, and give a function that returns its result."""
    if not _spare_cores(1):
        yield job
        return
    with _pool(1) as pool:
        yield pool.submit(job).result


def _spare_cores(most: int) -> int:
    import loky

    return int(min(loky.cpu_count() - 1, most))


@contextmanager
def _pool(processes: int) -> Iterator[Executor]:
    """Give a pool whose processes end with the block. They are killed, since a tidy exit only frees memory."""
    # Unlike the standard library's pool, this one does not run the user's script again in each process.
    import loky

    pool = loky.ProcessPoolExecutor(processes)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)
