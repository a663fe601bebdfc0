"""Runs slow, independent jobs on spare cores while the build goes on."""

from collections.abc import Callable, Iterator, Sequence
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
    if len(jobs) < _FEWEST:
        yield (job() for job in jobs)
        return
    # Unlike the standard library's pool, this one does not run the user's script again in each process.
    import loky

    spare_cores = min(loky.cpu_count() - 1, _MOST_PROCESSES)
    if not spare_cores:
        yield (job() for job in jobs)
        return
    pool = loky.ProcessPoolExecutor(spare_cores)
    try:
        batches = [jobs[start : start + _BATCH] for start in range(0, len(jobs), _BATCH)]
        started = [(batch, pool.submit(_run, batch)) for batch in batches]
        # From the last, since the pool works from the first.
        done = (_run(batch) if future.cancel() else future.result() for batch, future in reversed(started))
        yield (result for results in done for result in results)
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown()


@contextmanager
def in_another_process(job: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Start one picklable job on a spare core, if there is one, and give a function that returns its result."""
    import loky

    if loky.cpu_count() == 1:
        yield job
        return
    pool = loky.ProcessPoolExecutor(1)
    try:
        yield pool.submit(job).result
    finally:
        pool.shutdown(kill_workers=True)
