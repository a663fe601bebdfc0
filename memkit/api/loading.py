"""`load` and `demo`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Literal

from memkit.environment import in_ci
from memkit.memory.whole import Memory, read
from memkit.model.checks import git_failed
from memkit.publish.notebooks.kernel import KernelTask, kernel_task
from memkit.sources.loading import Progress, no_progress
from memkit.sources.settings import Source
from memkit.sources.snapshot import Request
from memkit.storage.folders import StrPath
from memkit.text.dates import When

_log = logging.getLogger("memkit")


def load(
    *sources: StrPath,
    local: bool = False,
    at: When = None,
    allow_missing: bool = False,
    instructions: Literal["read", "publish", "off"] | None = None,
    progress: Progress = no_progress,
    git_only: bool = False,
) -> Memory:
    """Read agent memory. Reading changes nothing.

    Args:
        *sources: Stores, folders to search, or git URLs with an optional `#ref`. Without any, those in
            memkit.toml, or else all that is found from here and in the home folder.
        local: Also read the PRD plugin's `local/`.
        at: A git ref or a date to read instead of the work tree.
        allow_missing: Turn a source that cannot be reached into a row of `problems`.
        instructions: What to do with files such as CLAUDE.md: `read` them but keep them private, `publish`
            them too, or leave them `off`. By default memkit.toml decides, and else they are read.
        progress: Called with a stage's name, the amount done and the total.
        git_only: Read only what a commit here could hold: no remote source, and no personal file outside git.

    >>> memkit.load(".").stores
    """
    request = request_for(sources, local=local, at=at, allow_missing=allow_missing)
    request = replace(request, instructions=instructions, git_only=git_only)
    kernel = kernel_task()
    if kernel:
        return _for_kernel(read(request if sources or at else kernel.site_request or request), kernel)
    memory = read(request, progress)
    _warn(memory)
    return memory


def _warn(memory: Memory) -> None:
    """Log what the load met outside any store. If it found none, the last warning says where it looked."""
    snapshot = memory._snapshot
    notices = [notice for notice in snapshot.notices if not (snapshot.stores and notice.store)]
    if notices and (gate := memory._gate_for(in_ci())):
        # Git's refusal names only a repository, and without it nobody could tell why that one is missing.
        refusals = [notice for notice in notices if notice.is_of(git_failed)]
        notices = [*refusals, *gate.findings(notice for notice in notices if notice not in refusals)]
    for notice in notices:
        _log.warning("%s", f"{notice.store} {notice.message.rstrip('.')}. {notice.fix}".strip())
    if not snapshot.stores:
        _log.warning(snapshot.nothing_found())


def _for_kernel(memory: Memory, task: KernelTask) -> Memory:
    """Return the view that a notebook may see.

    A listed notebook gets the public view. One that is merely run in CI gets what the job's log may show.
    """
    if task.site_request:
        return memory.public()
    return memory.for_log()


def demo(*, at: When = None) -> Memory:
    """Load six months of a fictional organisation's memory, in every format, with a few flaws to find.

    `at` is a date at which to read it.

    >>> memkit.demo(at="2026-09-01").records
    """
    from memkit.sample.unpack import demo_request

    memory = read(replace(demo_request(), at=at))
    kernel = kernel_task()
    if not kernel:
        return memory
    return _for_kernel(memory, kernel)


def request_for(
    sources: tuple[StrPath, ...],
    *,
    local: bool = False,
    at: When = None,
    allow_missing: bool = False,
) -> Request:
    named = tuple(Source.named(source if isinstance(source, str) else Path(source)) for source in sources)
    return Request(Path.cwd().resolve(), named, local, at, allow_missing)
