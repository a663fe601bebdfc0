"""Sync a set of stores: each synced folder once, with one result for each store in it."""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from memkit.formats import FORMATS
from memkit.formats.model import Store
from memkit.formats.policy import SyncPolicy
from memkit.git.command import GitError
from memkit.git.repository import find_repository
from memkit.sources.settings import Settings
from memkit.syncing.result import SyncResult
from memkit.text.words import count

_ON_PUSH_SECONDS = 300


def policy_of(store: Store) -> SyncPolicy | None:
    make = FORMATS[store.format].sync_policy
    return make(store) if make and not store.read_only else None


def each_store(stores: Sequence[Store], act: Callable[[SyncPolicy], SyncResult]) -> list[SyncResult]:
    done: dict[Path, SyncResult] = {}
    results = []
    for store in stores:
        if (policy := policy_of(store)) is None:
            results.append(_travelling(store))
            continue
        if policy.root not in done:
            done[policy.root] = act(policy)
        results.append(replace(done[policy.root], store=store.name))
    return results


def _travelling(store: Store) -> SyncResult:
    """A store in a code repository is reported on, and never committed for the user."""
    if store.repository is None or store.private or store.read_only:
        return SyncResult(store.name, "disabled", "this store has no sync")
    prefix = store.repository.prefix(store.root)
    try:
        changed = [path for path in store.repository.changes if path.startswith(prefix)]
    except GitError as error:
        return SyncResult(store.name, "failed", str(error))
    todo = f"{count(len(changed), 'file')} not committed; commit {prefix or 'them'} with your code"
    return SyncResult(store.name, "in-repository", todo if changed else "committed with its repository")


def own_on_push(settings: Settings) -> tuple[str | None, str | None]:
    """The command, or why it is ignored: a file that git tracks may have come with a clone or a pull."""
    if settings.on_push is None or settings.path is None:
        return None, None
    for path in {settings.path, settings.path.resolve()}:
        repository = find_repository(path.parent)
        try:
            tracked = (
                repository is not None and repository.prefix(path.parent) + path.name in repository.tracked
            )
        except GitError:
            tracked = True
        if tracked:
            return (
                None,
                f"`on_push` in {settings.path} is ignored, because git tracks that file. Pass --on-push instead.",
            )
    return settings.on_push, None


def run_on_push(command: str) -> str | None:
    """Returns what went wrong, if anything. The command is the user's own, so a shell runs it."""
    try:
        status = subprocess.run(
            command, shell=True, stdin=subprocess.DEVNULL, stdout=2, timeout=_ON_PUSH_SECONDS
        ).returncode
    except subprocess.TimeoutExpired:
        return f"on_push did not finish in {_ON_PUSH_SECONDS} s."
    return f"on_push exited with status {status}." if status else None
