"""The public functions."""

import logging
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from memkit.curate.scaffold import scaffold
from memkit.curate.undo import preview_undo, undo_last
from memkit.errors import MemkitError, UsageError
from memkit.folders import StrPath, cache_folder, user_path
from memkit.git.locations import work_tree
from memkit.memory import Memory, read
from memkit.publish.building import BuildOptions, BuildResult, build_site
from memkit.publish.site_kernel import site_request
from memkit.sample.unpack import demo_request
from memkit.sources.loading import Progress, find_stores, local_part, locate, no_progress
from memkit.sources.remote import has_moved
from memkit.sources.settings import Source, find_settings
from memkit.sources.snapshot import Request, Snapshot
from memkit.syncing import setup
from memkit.syncing.result import SyncResult
from memkit.syncing.session import Session
from memkit.syncing.stores import each_store, own_on_push, run_on_push, stores_to_sync
from memkit.text.dates import When
from memkit.text.words import digest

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
        if not memory._snapshot.stores or not (notice.store or (notice.private and os.environ.get("CI"))):
            _log.warning("%s", f"{notice.store} {notice.message.rstrip('.')}. {notice.fix}".strip())
    if not memory._snapshot.stores:
        _log.warning(memory._snapshot.nothing_found())
    return memory


def demo(*, at: When = None) -> Memory:
    """Six months of a fictional organisation's memory, in every format, with a few flaws to find.

    `at` is a date at which to read it.

    >>> memkit.demo(at="2026-09-01").records
    """
    memory = read(replace(demo_request(), at=at))
    return memory.public() if site_request() else memory


def build(
    memory: Memory,
    output: StrPath | None = "public",
    *,
    now: When = None,
    mkdocs: StrPath | None = None,
    include_private: bool = False,
    progress: Progress = no_progress,
) -> BuildResult:
    """Write the site of `memory.public()`. A failed build leaves the last site whole.

    Args:
        memory: What to publish.
        output: The site's folder. None means `site.dir` in memkit.toml.
        now: The moment that ages are counted to.
        mkdocs: Your own mkdocs.yml. By default the one beside memkit.toml is used.
        include_private: Publish private records too. Secrets are still masked.
        progress: As in `load`.

    >>> print(memkit.build(memory, "public"))
    """
    options = BuildOptions(now, user_path(mkdocs) if mkdocs else None, include_private, progress)
    snapshot = _to_publish(memory, include_private)
    return build_site(snapshot, Path(output or snapshot.settings.site.dir or "public"), options)


def _to_publish(memory: Memory, include_private: bool) -> Snapshot:
    """The build makes the public view itself, with its memo. One that is given may have private records."""
    return (memory.public() if memory._snapshot.origin and not include_private else memory)._snapshot


def serve(
    memory: Memory,
    port: int = 8000,
    *,
    now: When = None,
    mkdocs: StrPath | None = None,
    include_private: bool = False,
) -> None:
    """Preview the site on loopback until interrupted, and rebuild it when a local store changes.

    Args:
        port: The port to listen on. 0 takes any free one.
        memory, now, mkdocs, include_private: As in `build`.

    >>> memkit.serve(memory, port=0)  # doctest: +SKIP
    """
    from memkit.publish.following import Follower
    from memkit.publish.serving import serving  # The HTTP server is slow to import.

    def read_again() -> Snapshot:
        return _to_publish(memory.reload(), include_private)

    options = BuildOptions(now, user_path(mkdocs) if mkdocs else None, include_private)
    with tempfile.TemporaryDirectory(prefix="memkit-serve-") as scratch:
        follower = Follower(read_again, memory._snapshot.request, folder := Path(scratch, "site"), options)
        with serving(folder, port) as preview:
            _log.info("Serving at %s until you press Ctrl+C.", preview.url)
            follower.follow(preview)


def sync(
    *sources: StrPath,
    pull: bool = True,
    push: bool = True,
    merge: bool = False,
    agent: str | None = None,
    on_push: str | None = None,
) -> list[SyncResult]:
    """Pull, then push, every store that has sync on. Returns one result for each store.

    If anything changed and memkit.toml sets `site.dir`, the site is rebuilt; a failure there is a warning.

    Args:
        *sources: As in `load`.
        pull, push: Which way to sync. With neither it only reports, offline.
        merge: Keep both sides' entries where both only added.
        agent: The name in commit messages.
        on_push: A shell command to run after a push.

    >>> memkit.set_up_sync("init", "shared")
    >>> memkit.sync("shared", pull=False, push=False)
    """
    request = request_for(sources)

    def work() -> list[SyncResult]:
        stores = stores_to_sync(locate(replace(local_part(request), instructions="off")))
        return each_store(
            stores, lambda policy: Session(policy, agent).run(pull=pull, push=push, merge=merge)
        )

    return _with_follow_up(request, work, on_push, remote_too=pull)


def set_up_sync(
    action: Literal["init", "clone", "disable"],
    folder: StrPath | None = None,
    *,
    remote: str | None = None,
    force: bool = False,
    agent: str | None = None,
    on_push: str | None = None,
    **kind: bool,
) -> SyncResult:
    """Turn sync on or off, or fetch a store that another machine shares.

    Args:
        action: `init`, `clone` or `disable`.
        folder: An OACP home. By default the tool's own.
        remote: The git URL to share through.
        force: Let `clone` move an existing folder aside.
        agent, on_push: As in `sync`.
        **kind: `operator=True` means Overdeck's operator store instead.

    >>> memkit.set_up_sync("init", "shared").message
    """
    if action not in ("init", "clone", "disable"):
        raise UsageError(f"{action!r} is no action. Use init, clone or disable.")
    if (force and action != "clone") or (remote and action == "disable"):
        raise UsageError("`force` goes only with clone, and `remote` only with init or clone.")
    request = request_for(())
    url = str(Path(remote).resolve()) if remote and Path(remote).exists() else remote
    named = user_path(folder).resolve() if folder else None
    policy = setup.policy_to_set_up(named, [name for name in kind if kind[name]], request.here)

    def work() -> list[SyncResult]:
        if action == "disable":
            policy.disable()
            message = "sync is off; the repository is kept, and `memkit sync init` turns it on again"
            return [SyncResult("", "disabled", message)]
        if action == "init":
            return [setup.initialise(policy, url, agent)]
        if url is None:
            raise UsageError("Give the remote: memkit sync clone URL [FOLDER].")
        return [setup.clone(policy, url, force)]

    return replace(_with_follow_up(request, work, on_push)[0], store=str(policy.root))


def init(format: str | None = None, folder: StrPath = ".", *, project: str | None = None) -> list[Path]:
    """Scaffold an empty store and a memkit.toml, overwriting nothing. Returns the files that it created.

    Args:
        format: The store's format. Without one, only memkit.toml is written.
        folder: The project's folder, or for `oacp` the home.
        project: For `oacp`, a project whose four files are added.

    >>> memkit.init("oacp", "team", project="billing")
    """
    return scaffold(user_path(folder).resolve(), format, project)


def undo(*sources: StrPath, nearby: bool = False, dry_run: bool = False) -> list[str]:
    """Undo the last apply, unless a file has changed since. Returns what was taken back.

    An append is undone by a retraction.

    Args:
        *sources: Take the last apply to these sources' stores, if they have had one.
        nearby: The same, for the stores of the project that you are in.
        dry_run: Write nothing. The first item returned is then the diff.

    >>> memory.scratch().suggest().apply()
    >>> memkit.undo()
    """
    circles = _store_circles(request_for(sources)) if sources or nearby else []
    return (preview_undo if dry_run else undo_last)(circles)


def _store_circles(request: Request) -> list[set[Path]]:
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
    at: When = None,
    allow_missing: bool = False,
) -> Request:
    named = tuple(Source.named(source if isinstance(source, str) else Path(source)) for source in sources)
    return Request(Path.cwd().resolve(), named, local, at, allow_missing)


def _with_follow_up(
    request: Request, work: Callable[[], list[SyncResult]], on_push: str | None, *, remote_too: bool = False
) -> list[SyncResult]:
    """Sync, then run `on_push` and rebuild. With `remote_too`, a change in a URL source also rebuilds."""
    # Settled before the pull, which could bring another settings file.
    settings = request.settings or find_settings(request.here)
    own, ignored = (on_push, None) if on_push else own_on_push(settings)
    results = work()
    if any(result.pushed for result in results) and (trouble := run_on_push(own) if own else ignored):
        _log.warning(trouble)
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
            _log.warning("The site in %s was not rebuilt: %s", folder, error)
            with suppress(OSError):
                rebuild_due.parent.mkdir(parents=True, exist_ok=True)
                rebuild_due.touch()
    return results


def _any_moved(sources: tuple[Source, ...]) -> bool:
    with ThreadPoolExecutor(8) as pool:
        return any(pool.map(lambda source: source.url and has_moved(source.url, source.ref), sources))


def rebuild(request: Request, folder: Path) -> None:
    """The site has every source in memkit.toml, whichever of them were synced."""
    settings = request.settings or find_settings(request.here)
    whole = replace(request, sources=() if settings.sources else request.sources)
    _log.info("%s", build_site(read(whole)._snapshot, folder, BuildOptions()))
