"""Turn sync on for a folder, or fetch one that another machine shares."""

import shutil
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

from memkit.errors import MemkitError, RefusedError, UsageError
from memkit.formats.shared.policy import SyncPolicy
from memkit.git.command import GitError, operand, run
from memkit.git.operations import refuse_unfinished
from memkit.git.remotes import Remote
from memkit.git.repository import Repository, find_repository
from memkit.secrets.finder import without_credentials
from memkit.sources.discovery import stores_below
from memkit.sources.settings import find_settings
from memkit.storage.locks import holding
from memkit.syncing.result import SyncResult
from memkit.syncing.session import Session
from memkit.syncing.stores import policy_kinds, policy_of

_CLONE_SECONDS = 300.0


def policy_to_set_up(folder: Path | None, flags: Collection[str], here: Path) -> SyncPolicy:
    """Choose the policy of the named folder, or else of the one synced source in memkit.toml, or else of the
    tool's own place.
    """
    flagged = [kind for kind in policy_kinds() if kind.flag and kind.flag[0] in flags]
    if len(flagged) < len(flags):
        raise UsageError(f"No kind of synced folder is called {', '.join(flags)}.")
    if folder:
        folders = [folder]
    else:
        folders = [source.path for source in find_settings(here).sources if source.path]
    stores = [store for place in folders for store in stores_below(place, 3)]
    found = {p.root: p for p in map(policy_of, stores) if p and (type(p) in flagged or not flagged)}
    if len(found) > 1:
        raise UsageError(f"Several folders could be meant. Name one of: {', '.join(map(str, found))}.")
    if found:
        return found.popitem()[1]
    if stores and folder and not flagged:
        raise UsageError(
            f"{folder} is no folder that syncs by itself. Its memory travels with its own repository."
        )
    named = [kind for kind in policy_kinds() if folder and kind(folder).is_named_for_it()]
    kind = [*flagged, *named, *(kind for kind in policy_kinds() if not kind.flag)][0]
    return kind(folder or kind.usual_root(here))


def _remote(policy: SyncPolicy, url: str) -> Remote:
    """Ask a remote about itself. Git must run somewhere, and the folder may not exist yet."""
    return Remote(next(folder for folder in policy.root.parents if folder.is_dir()), url)


def initialise(policy: SyncPolicy, url: str | None, agent: str | None) -> SyncResult:
    root = policy.root
    repository = Repository(policy.root)
    branch = None
    is_repository = (root / ".git").exists()
    if url is None and policy.needs_reachable_remote and not is_repository:
        raise UsageError("This store syncs through a private remote that you create. Pass --remote URL.")
    refuse_unfinished(root)
    outer = None if is_repository else find_repository(root)
    if outer and any(path.startswith(outer.prefix(root)) for path in outer.tracked):
        raise RefusedError(
            f"{root} is tracked by the repository at {outer.root}, and travels with it. "
            "To sync it by itself, move it out first."
        )
    if url is not None:
        if is_repository and repository.remote not in (None, without_credentials(url)):
            raise RefusedError(
                f"{root} already syncs with {repository.remote}. Change that with `git remote set-url`."
            )
        try:
            remote = _remote(policy, url)
            branch = remote.default_branch()
        except GitError as error:
            if policy.needs_reachable_remote:
                raise RefusedError(
                    f"{without_credentials(url)} cannot be reached, so nothing was changed: {error}"
                ) from None
    try:
        root.mkdir(parents=True, exist_ok=True)
        if not is_repository:
            options = [f"--initial-branch={policy.branch or branch or 'main'}"]
            if branch:
                options.append(f"--object-format={remote.object_format}")
            run(root, "init", "--quiet", *options)
        with holding(policy.locks()):
            notes = policy.set_up()
            if url is not None and not (is_repository and repository.remote):
                repository.run("remote", "add", "origin", "--", url)
    except (GitError, OSError) as error:
        raise MemkitError(
            f"Sync may be half set up in {root}, and nothing was sent: {error}. Mend that, and run this again."
        ) from None
    session = Session(policy, agent)
    session.notes += notes
    return session.run(pull=True, push=True, merge=branch is not None and repository.resolve("HEAD") is None)


def clone(policy: SyncPolicy, url: str, force: bool) -> SyncResult:
    """Clone beside the folder and then rename, so that a failure leaves what was there."""
    root = policy.root
    label = without_credentials(operand(url, "git URL"))
    occupied = root.exists() and any(root.iterdir())
    if occupied and not force:
        raise RefusedError(f"{root} is not empty. Pass --force to move it aside first.")
    refuse_unfinished(root)
    now = f"{datetime.now(UTC):%Y%m%d%H%M%S}"
    fresh = root.with_name(f".{root.name}.clone-{now}")
    backup = root.with_name(f"{root.name}.backup-{now}")
    try:
        branch = _remote(policy, url).default_branch()
        if branch is None:
            raise GitError("it is empty; run `memkit sync init --remote URL` where the memory is")
        root.parent.mkdir(parents=True, exist_ok=True)
        options = ("--quiet", "--origin=origin", f"--branch={branch}")
        run(root.parent, "clone", *options, "--", url, str(fresh), timeout=_CLONE_SECONDS)
        if not type(policy)(fresh).enabled():
            raise GitError(f"its branch {branch} holds no synced memory")
        if occupied:
            root.rename(backup)
        elif root.exists():
            root.rmdir()
        try:
            fresh.rename(root)
        except OSError:
            if occupied:
                backup.rename(root)
            raise
    except (GitError, OSError) as error:
        raise MemkitError(f"{label} could not be cloned, and nothing was changed: {error}") from None
    finally:
        shutil.rmtree(fresh, ignore_errors=True)
    moved = f"; what was here is now {backup}" if occupied else ""
    return SyncResult("", "synced", f"cloned {label}{moved}", pulled=True)
