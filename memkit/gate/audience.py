"""Who is outside the gate, and which private files they may see all the same."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memkit.environment import in_ci
from memkit.git.locations import work_tree
from memkit.git.repository import Repository
from memkit.model.contents import Contents, File, has_private_text
from memkit.model.store import Store
from memkit.privacy.ignored import is_tracked
from memkit.privacy.reasons import Privacy, privacy_of, strongest
from memkit.sources.snapshot import Snapshot


class Audience(NamedTuple):
    sees_private: bool = False
    """As under `--include-private`. Secrets and local paths are masked even so."""
    repository: Path | None = None
    """A repository that they can read anyway, as the readers of a CI job's log can read the job's own."""
    kept_back: frozenset[Path] = frozenset()
    """Its files whose private text they are not shown all the same, as when it is newer than the last commit."""

    def can_read(self, store: Store, path: str) -> bool:
        """Tell whether they may see this file whether or not it is private."""
        if store.local:
            return False
        if self.sees_private:
            return True
        if not self.can_read_history(store):
            return False
        if store.is_from_git:
            return True
        return is_tracked(store, path) and store.root / path not in self.kept_back

    def can_read_history(self, store: Store) -> bool:
        return store.repository is not None and store.repository.root == self.repository

    def can_read_outside(self, path: Path) -> bool:
        """Tell whether they may see a file that is in no store."""
        if self.sees_private:
            return True
        if self.repository is None or not path.is_relative_to(self.repository):
            return False
        return path.relative_to(self.repository).as_posix() in Repository(self.repository).tracked


PUBLIC = Audience()


def readers_of_log(whole: Snapshot) -> Audience:
    """Return those who read the log of the job that loaded this memory, or a report on its pull request."""
    top = _jobs_repository(whole)
    return Audience(repository=top, kept_back=frozenset(_changed_private_files(whole, top)))


def readers_of_pull_request(whole: Snapshot) -> Audience:
    """Return those who review a cleanup. They are shown the team's instruction files, and nothing private."""
    private = (file.store.root / file.path for file in whole.files if has_private_text(file))
    return Audience(repository=_jobs_repository(whole), kept_back=frozenset(private))


def _jobs_repository(whole: Snapshot) -> Path | None:
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or whole.request.here).resolve()
    top = work_tree(workspace)
    if top:
        return top
    # The job put its checkouts into folders of their own. Others than its own may be private.
    name = os.environ.get("GITHUB_REPOSITORY", "").casefold()
    if not name:
        return work_tree(whole.request.here)
    for contents in whole.stores:
        repository = contents.store.repository
        if repository and repository.root.is_relative_to(workspace):
            if repository.identity.casefold().endswith(f"/{name}"):
                return repository.root
    return None


def _changed_private_files(whole: Snapshot, top: Path | None) -> Iterator[Path]:
    for file in whole.files:
        store = file.store
        repository = file.store.repository
        if repository is None or repository.root != top or store.is_from_git:
            continue
        reasons = [file.withheld, *file.hidden_lines.values(), *(record.withheld for record in file.records)]
        if privacy_of(strongest(*reasons)) >= Privacy.PRIVATE and is_tracked(store, file.path):
            if repository.prefix(store.root) + file.path in repository.changes:
                yield store.root / file.path


def admitted(contents: Contents, audience: Audience) -> Contents:
    """Return the store with nothing private in the files that this audience can read."""
    if audience == PUBLIC:
        return contents
    readable = {path for path in contents.files if audience.can_read(contents.store, path)}
    if contents.store.local or not (readable or audience.sees_private):
        return contents
    store = replace(contents.store, is_admitted=True)

    def lifted(file: File) -> File:
        if file.path not in readable:
            return file.but(store=store)
        records = [record.but(withheld=None) if record.private else record for record in file.records]
        return file.but(store=store, withheld=None, hidden_lines={}, records=records)

    return replace(contents, store=store, files={path: lifted(file) for path, file in contents.files.items()})


def is_for_others(is_report: bool, include_private: bool) -> bool:
    """Tell whether output may be read by others: a report for a pull request is, and in CI all of it is."""
    return not include_private and (is_report or in_ci())
