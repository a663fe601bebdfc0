"""The code that each store speaks of."""

from pathlib import Path

from memkit.git.codebase import Codebase
from memkit.git.locations import is_repository, work_tree
from memkit.git.repository import Repository
from memkit.model.store import Store


class Codebases:
    """Finds each store's code. Stores of one repository share it. Make a new one to see later changes."""

    def __init__(self) -> None:
        self._made: dict[tuple[Path, str | None], Codebase | None] = {}
        self._by_store: dict[Store, Codebase | None] = {}

    def of(self, store: Store) -> Codebase | None:
        """Return the repository of a store's project, also where the store itself lies in a home folder."""
        if store not in self._by_store:
            self._by_store[store] = self._find(store)
        return self._by_store[store]

    def _find(self, store: Store) -> Codebase | None:
        repository = store.repository
        if store.base is None:
            return None
        if repository and store.base.is_relative_to(repository.root):
            return self._at(repository, store.commit if store.is_from_git else None)
        root = work_tree(store.base)
        if root is None or store.is_from_git or not is_repository(root):
            return None
        return self._at(Repository(root), None)

    def _at(self, repository: Repository, commit: str | None) -> Codebase | None:
        """Return the code at a commit, or else on disk. A repository without a commit has none."""
        key = (repository.root, commit)
        if key not in self._made:
            head = commit or repository.commit
            self._made[key] = Codebase(repository, head, on_disk=commit is None) if head else None
        return self._made[key]
