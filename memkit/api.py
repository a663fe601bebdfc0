"""The public functions."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from memkit.curate.scaffold import scaffold
from memkit.curate.undo import preview_undo, undo_last
from memkit.errors import MemkitError
from memkit.folders import cache_folder
from memkit.formats.policy import SyncPolicy
from memkit.git.locations import work_tree
from memkit.memory import Memory, read
from memkit.publish.building import BuildOptions, BuildResult, build_site
from memkit.publish.site_kernel import site_request
from memkit.sources.loading import find_stores, local_part, locate
from memkit.sources.settings import Source, find_settings
from memkit.sources.snapshot import Request
from memkit.syncing.result import SyncResult
from memkit.syncing.session import Session
from memkit.syncing.stores import each_store, own_on_push, run_on_push, stores_to_sync
from memkit.text.words import digest

_log = logging.getLogger("memkit")
StrPath = str | os.PathLike[str]


def load(
    *sources: StrPath, local: bool = False, at: str | date | None = None, allow_missing: bool = False
) -> Memory:
    """Read agent memory. Reading changes nothing.

    A source is a store, a folder to search, or a git URL with an optional `#ref`. Without any, the
    sources in memkit.toml are read, or else all that is found from here and in the home folder.
    `local` also reads the PRD plugin's `local/`. `at` is a git ref or a date to read instead of the
    work tree. `allow_missing` turns a source that cannot be reached into a problem row.
    """
    request = request_for(sources, local=local, at=at, allow_missing=allow_missing)
    if published := site_request():
        return read(request if sources or at else published).public()
    memory = read(request)
    if not memory._snapshot.stores:
        _log.warning(memory._snapshot.nothing_found())
    return memory


def demo() -> Memory:
    """Six months of a fictional organisation's memory, in every format, with a few flaws to find."""
    from memkit.sample.unpack import demo_request

    memory = read(demo_request())
    return memory.public() if site_request() else memory


def build(
    memory: Memory,
    output: StrPath = "public",
    *,
    now: str | date | None = None,
    mkdocs: StrPath | None = None,
    include_private: bool = False,
) -> BuildResult:
    """Write the site of `memory.public()`. A failed build leaves the last site whole.

    `mkdocs` names your own mkdocs.yml; by default the one beside memkit.toml is used. With
    `include_private`, private records are published too, though secrets are still masked.
    """
    options = BuildOptions(now, Path(mkdocs) if mkdocs else None, include_private)
    return build_site(memory._snapshot, Path(output), options)


def sync(
    *sources: StrPath,
    pull: bool = True,
    push: bool = True,
    merge: bool = False,
    agent: str | None = None,
    on_push: str | None = None,
) -> list[SyncResult]:
    """Pull, then push, every store that has sync on. Returns one result for each store.

    With neither `pull` nor `push` it only reports, offline. `merge` keeps both sides' entries where
    both only added. `on_push` is a shell command to run after a push. If anything changed and
    memkit.toml sets `site.dir`, the site is rebuilt; a rebuild that fails is logged as a warning.
    """
    request = request_for(sources)
    return sync_stores(
        request,
        lambda policy: Session(policy, agent).run(pull=pull, push=push, merge=merge),
        on_push,
        remote_too=pull,
    )


def init(format: str | None = None, folder: StrPath = ".", *, project: str | None = None) -> list[Path]:
    """Scaffold an empty store and a memkit.toml, overwriting nothing. Returns the files that it created.

    For `oacp` the folder is the home, and `project` adds that project's four files.
    """
    return scaffold(Path(folder).expanduser().resolve(), format, project)


def undo(*sources: StrPath, dry_run: bool = False) -> list[str]:
    """Undo the last apply, unless a file has changed since. An append is undone by a retraction.

    With `sources`, it is the last apply to their stores, if they have had one. With `dry_run`, nothing
    is written, and the first item is the diff. Returns what was taken back.
    """
    circles = store_circles(request_for(sources)) if sources else []
    return (preview_undo if dry_run else undo_last)(circles)


def store_circles(request: Request) -> list[set[Path]]:
    """The folders of the stores that a request means: this project's own, then all that it finds."""
    local = replace(local_part(request), allow_missing=not request.sources)
    stores = find_stores(local).stores
    if request.sources:
        return [{store.root for store in stores}]
    top = work_tree(request.here) or request.here
    own = [*find_stores(replace(request, project_only=True)).stores, *stores]
    inside = {store.root for store in own if store.root.is_relative_to(top) or store.base == top}
    return [inside, {store.root for store in own if not store.personal}]


def request_for(
    sources: tuple[StrPath, ...],
    *,
    local: bool = False,
    at: str | date | None = None,
    allow_missing: bool = False,
) -> Request:
    named = tuple(Source.named(source if isinstance(source, str) else Path(source)) for source in sources)
    return Request(Path.cwd().resolve(), named, local, at, allow_missing)


def sync_stores(
    request: Request,
    act: Callable[[SyncPolicy], SyncResult],
    on_push: str | None,
    *,
    remote_too: bool = False,
    warn: Callable[[str], None] = _log.warning,
) -> list[SyncResult]:
    def work() -> list[SyncResult]:
        return each_store(stores_to_sync(locate(local_part(request))), act)

    return with_follow_up(request, work, on_push, remote_too=remote_too, warn=warn)


def with_follow_up(
    request: Request,
    work: Callable[[], list[SyncResult]],
    on_push: str | None,
    *,
    remote_too: bool = False,
    warn: Callable[[str], None] = _log.warning,
) -> list[SyncResult]:
    """Sync, then run `on_push` and rebuild. With `remote_too`, a change in a URL source also rebuilds."""
    # Settled before the pull, which could bring another settings file.
    settings = request.settings or find_settings(request.here)
    own, ignored = (on_push, None) if on_push else own_on_push(settings)
    results = work()
    if any(result.pushed for result in results) and (trouble := run_on_push(own) if own else ignored):
        warn(trouble)
    if folder := settings.site.dir:
        sources = (request.sources or settings.sources) if remote_too else ()
        # What changed before a rebuild that failed would otherwise wait for the next change.
        rebuild_due = cache_folder() / "rebuilds" / digest(str(folder), 16)
        try:
            if (
                any(r.changed for r in results)
                or (remote_too and rebuild_due.exists())
                or _any_moved(sources)
            ):
                rebuild(replace(request, settings=settings), folder)
                rebuild_due.unlink(missing_ok=True)
        except (MemkitError, OSError, ValueError) as error:
            warn(f"The site in {folder} was not rebuilt: {error}")
            with suppress(OSError):
                rebuild_due.parent.mkdir(parents=True, exist_ok=True)
                rebuild_due.touch()
    return results


def _any_moved(sources: tuple[Source, ...]) -> bool:
    from concurrent.futures import ThreadPoolExecutor

    from memkit.sources.remote import has_moved

    with ThreadPoolExecutor(8) as pool:
        return any(pool.map(lambda source: source.url and has_moved(source.url, source.ref), sources))


def rebuild(request: Request, folder: Path) -> None:
    """The site has every source in memkit.toml, whichever of them were synced."""
    settings = request.settings or find_settings(request.here)
    whole = replace(request, sources=() if settings.sources else request.sources)
    _log.info("%s", build_site(read(whole)._snapshot, folder, BuildOptions()))
