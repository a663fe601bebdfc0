"""Give each store its name, and count worktrees and clones of one store once."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from memkit.git.locations import is_repository, primary_checkout, work_tree
from memkit.git.repository import Repository
from memkit.model import checks
from memkit.model.finding import Finding
from memkit.model.store import Store
from memkit.privacy.reasons import GIT_FAILED, of_tier
from memkit.text.encoding import printable
from memkit.text.words import digest, listing


class Repositories:
    """One object for each work tree, so that git is asked each thing once."""

    def __init__(self) -> None:
        self._known: dict[Path, Repository] = {}

    def around(self, folder: Path) -> Repository | None:
        root = work_tree(folder)
        if root and is_repository(root):
            return self._known.setdefault(root, Repository(root))
        return None


def _part(text: str) -> str:
    return re.sub(r"[\x00-\x20/\\]+", "-", printable(text)).strip(".-")


def _is_one_checkouts(store: Store) -> bool:
    """Tell whether a clone's store of the same name may hold other files.

    This decides names, and so must stay as it is.
    """
    is_unpublished = store.among_code and not store.publishes_instructions
    return store.personal or of_tier(store.tier) is not None or is_unpublished


def _identity(store: Store) -> tuple[str, ...]:
    repository = store.repository
    if repository is None or _is_one_checkouts(store):
        return store.format, str(store.root)
    return store.format, repository.identity, repository.prefix(store.root), store.project


def distinct(stores: list[Store]) -> list[Store]:
    """Keep the first of each store, but a primary checkout before its linked worktrees."""
    by_root: dict[tuple[str, Path], Store] = {}
    for store in stores:
        first = by_root.setdefault((store.format, store.root), store)
        first.private_globs += store.private_globs
        if first.found_under and store.found_under and store.found_under.is_relative_to(first.found_under):
            first.found_under = store.found_under

    def is_linked(store: Store) -> bool:
        return (
            store.repository is not None and primary_checkout(store.repository.root) != store.repository.root
        )

    kept: dict[tuple[str, ...], Store] = {}
    for store in sorted(by_root.values(), key=is_linked):
        first = kept.setdefault(_identity(store), store)
        first.private_globs = tuple(dict.fromkeys(first.private_globs + store.private_globs))
    return list(kept.values())


def _difference(store: Store, namesakes: list[Store]) -> str:
    """Return what sets a store apart: its place in the project if that is enough, since an absolute path differs
    between machines.
    """
    if (
        store.base
        and all(other.base == store.base for other in namesakes)
        and store.root.is_relative_to(store.base)
    ):
        return store.root.relative_to(store.base).as_posix()
    return "/".join(_identity(store))


class _Project(NamedTuple):
    name: str
    address: str
    """Its repository's identity, or its folder."""


def _told_apart(projects: dict[Store, _Project]) -> dict[Store, str]:
    """Name each store's project.

    Of several projects with one name, the first keeps it, and each other gets its owner's before it.
    """
    # A project with shared memory comes first, so that no name on a site depends on a private store.
    in_order = sorted(projects, key=lambda store: (store.personal, projects[store].address))
    names: dict[str, str] = {}
    plain = {project.name for project in projects.values()}
    for name, address in map(projects.__getitem__, in_order):
        if address.casefold() in names:
            continue
        if name in names.values():
            owner = _part(address.replace("\\", "/").rpartition("/")[0].rpartition("/")[2])
            is_free = f"{owner}-{name}" not in {*plain, *names.values()} and not Path(address).is_absolute()
            name = f"{owner}-{name}" if is_free else f"{name}-{digest(address, 6)}"
        names[address.casefold()] = name
    return {store: names[project.address.casefold()] for store, project in projects.items()}


def name_stores(stores: list[Store], repositories: Repositories) -> list[Finding]:
    """Set each store's name and sort the list by it. Return a problem for each name that needed a suffix."""
    namesakes: dict[str, list[Store]] = defaultdict(list)
    projects: dict[Store, _Project] = {}
    for store in stores:
        if not store.project and store.base is not None:
            repository = None
            if store.withheld != GIT_FAILED:
                repository = repositories.around(store.base)
            # A home folder that is kept in git holds many projects.
            if repository and not Path.home().resolve().is_relative_to(repository.root):
                projects[store] = _Project(_part(repository.name), repository.identity)
            else:
                projects[store] = _Project(_part(store.base.name), store.base.as_posix())
            if repository and repository.root == store.base:
                store.project = repository.name
            else:
                store.project = store.base.name
        store.project = _part(store.project) or "project"
        store.name = ".".join(filter(None, [store.project, store.format, _part(store.scope)]))
        namesakes[store.name].append(store)
    problems = []
    for name, group in namesakes.items():
        for store in sorted(
            group, key=lambda store: (_is_one_checkouts(store), not store.in_usual_place, _identity(store))
        )[1:]:
            store.name = f"{name}-{digest(_difference(store, group), 6)}"
            message = f"another store is also called {name}, so this one is {store.name}"
            problems.append(
                checks.store_name.at(store, f"{message}; set `project` for its [[source]] in memkit.toml")
            )
    project_names = _told_apart(projects)
    for store in stores:
        # A store is named after its own folder, wherever in the project that lies.
        store.project = project_names.get(store) or store.project
        if store.other_bases:
            folders = listing([str(folder) for folder in (store.base, *store.other_bases)])
            message = f"{folders} share this store, as their paths differ only in punctuation"
            fix = "Rename one of the folders, or set `autoMemoryDirectory` in one of them."
            problems.append(checks.store_name.at(store, message, fix=fix, private=True))
    stores.sort(key=lambda store: store.name)
    return problems
