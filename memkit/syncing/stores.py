"""Sync a set of stores: each synced folder once, with one result for each store in it."""

import subprocess
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from memkit.formats import FORMATS
from memkit.formats.shared.policy import SyncPolicy
from memkit.git.command import GitError, kill_group
from memkit.git.repository import find_repository
from memkit.model.store import Store
from memkit.secrets.finder import MASK, find_secrets
from memkit.sources.loading import Located
from memkit.sources.naming import name_stores
from memkit.sources.settings import Settings
from memkit.syncing.result import SyncResult
from memkit.text.words import count

_ON_PUSH_SECONDS = 300


def policy_of(store: Store) -> SyncPolicy | None:
    kind = FORMATS[store.format].sync_policy
    if kind and not store.read_only:
        return kind.of(store)
    return None


def policy_kinds() -> list[type[SyncPolicy]]:
    return [format.sync_policy for format in FORMATS.values() if format.sync_policy]


def stores_to_sync(found: Located) -> list[Store]:
    """List the stores, each further clone, though it is read only once, and any synced home that has no store yet."""
    stores = list(found.stores)
    for store in filter(policy_of, found.copies):
        name_stores([store], found.repositories)
        stores.append(store)
    roots = {policy.root for policy in map(policy_of, stores) if policy}
    others = [
        kind(path) for path in dict.fromkeys(found.searched) if path not in roots for kind in policy_kinds()
    ]
    return stores + list(filter(None, (policy.first_store() for policy in others)))


def each_store(stores: Sequence[Store], act: Callable[[SyncPolicy], SyncResult]) -> list[SyncResult]:
    done: dict[Path, SyncResult] = {}
    results = []
    roots = {(store.name, store.root) for store in stores}
    namesakes = Counter(name for name, _ in roots)
    for store in stores:
        policy = policy_of(store)
        if policy is None:
            results.append(_in_code_repository(store))
            continue
        if policy.root not in done:
            done[policy.root] = act(policy)
        result = done[policy.root]
        place = f" (in {policy.root})" if namesakes[store.name] > 1 else ""
        # A name is made from a folder's, in a spelling that no longer looks like a secret.
        is_secret = any(map(find_secrets, store.root.relative_to(policy.root).parts))
        name = f"{MASK}.{store.format}" if is_secret else store.name
        results.append(replace(result, store=name, message=result.message + place))
    return results


def _in_code_repository(store: Store) -> SyncResult:
    """Report on a store in a code repository, which is never committed for the user."""
    if store.repository is None or store.private or store.read_only:
        return SyncResult(store.name, "disabled", "this store has no sync")
    prefix = store.repository.prefix(store.root)
    try:
        changed = [path for path in store.repository.changes if path.startswith(prefix)]
        if not changed and not any(path.startswith(prefix) for path in store.repository.tracked):
            return SyncResult(
                store.name, "in-repository", f"git has none of {prefix or 'it'}: it is empty or ignored"
            )
    except GitError as error:
        return SyncResult(store.name, "failed", str(error))
    if not changed:
        return SyncResult(store.name, "in-repository", "committed with its repository")
    message = f"{count(len(changed), 'file')} not committed; commit {prefix or 'them'} with your code"
    return SyncResult(store.name, "in-repository", message, uncommitted=len(changed))


def own_on_push(settings: Settings) -> tuple[str | None, str | None]:
    """Return the command, or why it is ignored: a file that git tracks may have come with a clone or a pull."""
    if settings.on_push is None or settings.path is None:
        return None, None
    for path in {settings.path, settings.path.resolve()}:
        repository = find_repository(path.parent)
        try:
            # On a disk that ignores case, a pull could bring it under another spelling.
            name = ""
            if repository:
                name = (repository.prefix(path.parent) + path.name).lower()
            tracked = repository is not None and name in map(str.lower, repository.tracked)
        except GitError:
            tracked = True
        if tracked:
            advice = "Pass --on-push instead."
            return None, f"`on_push` in {settings.path} is ignored, because git tracks that file. {advice}"
    return settings.on_push, None


def run_on_push(command: str) -> str | None:
    """Run the user's own command in a shell. Return what went wrong, if anything."""
    with subprocess.Popen(
        command, shell=True, stdin=subprocess.DEVNULL, stdout=2, start_new_session=True
    ) as process:
        try:
            status = process.wait(_ON_PUSH_SECONDS)
        except BaseException as error:
            kill_group(process)
            if isinstance(error, subprocess.TimeoutExpired):
                return f"on_push did not finish in {_ON_PUSH_SECONDS} s."
            raise
    if not status:
        return None
    return f"on_push exited with status {status}."
