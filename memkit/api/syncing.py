"""`sync` and `set_up_sync`, and the rebuild that follows them."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from memkit.api.loading import request_for
from memkit.errors import MemkitError, UsageError
from memkit.memory.whole import read
from memkit.publish.build.folder import BuildOptions, build_site
from memkit.sources.loading import local_part, locate
from memkit.sources.remote import has_moved
from memkit.sources.settings import Source, find_settings
from memkit.sources.snapshot import Request
from memkit.storage.folders import StrPath, state_folder, user_path
from memkit.syncing import setup
from memkit.syncing.result import SyncResult
from memkit.syncing.session import Session
from memkit.syncing.stores import each_store, own_on_push, run_on_push, stores_to_sync
from memkit.text.words import digest

_log = logging.getLogger("memkit")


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
    url = remote
    if remote and Path(remote).exists():
        url = str(Path(remote).resolve())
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
    folder = settings.site.dir
    if folder:
        sources = (request.sources or settings.sources) if remote_too else ()
        # What changed before a rebuild that failed would otherwise wait for the next change.
        rebuild_due = state_folder() / "rebuilds" / digest(str(folder), 16)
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
    """Build the site again. The site has every source in memkit.toml, whichever of them were synced."""
    from memkit.api.outlet import SiteOutlet  # Most syncs build nothing.

    settings = request.settings or find_settings(request.here)
    whole = replace(request, sources=() if settings.sources else request.sources)
    _log.info("%s", build_site(SiteOutlet(read(whole)._snapshot), folder, BuildOptions()))
