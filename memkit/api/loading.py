"""`load` and `demo`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Literal

from memkit.folders import StrPath
from memkit.memory import Memory, read
from memkit.publish.site_kernel import site_request
from memkit.sources.loading import Progress, no_progress
from memkit.sources.settings import Source
from memkit.sources.snapshot import Request
from memkit.text.dates import When
from memkit.text.terminal import in_ci

_log = logging.getLogger("memkit")


def load(
    *sources: StrPath,
    local: bool = False,
    at: When = None,
    allow_missing: bool = False,
    instructions: Literal["read", "publish", "off"] | None = None,
    progress: Progress = no_progress,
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

    >>> memkit.load(".").stores
    """
    request = request_for(sources, local=local, at=at, allow_missing=allow_missing)
    request = replace(request, instructions=instructions)
    if published := site_request():
        return read(request if sources or at else published).public()
    memory = read(request, progress)
    for notice in memory._snapshot.notices:
        if not memory._snapshot.stores or not (notice.store or (notice.private and in_ci())):
            _log.warning("%s", f"{notice.store} {notice.message.rstrip('.')}. {notice.fix}".strip())
    if not memory._snapshot.stores:
        _log.warning(memory._snapshot.nothing_found())
    return memory


def demo(*, at: When = None) -> Memory:
    """Six months of a fictional organisation's memory, in every format, with a few flaws to find.

    `at` is a date at which to read it.

    >>> memkit.demo(at="2026-09-01").records
    """
    from memkit.sample.unpack import demo_request

    memory = read(replace(demo_request(), at=at))
    return memory.public() if site_request() else memory


def request_for(
    sources: tuple[StrPath, ...],
    *,
    local: bool = False,
    at: When = None,
    allow_missing: bool = False,
) -> Request:
    named = tuple(Source.named(source if isinstance(source, str) else Path(source)) for source in sources)
    return Request(Path.cwd().resolve(), named, local, at, allow_missing)
