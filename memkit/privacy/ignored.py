"""Which of a store's files git neither tracks nor would add."""

import posixpath
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from memkit.git.locations import is_repository
from memkit.git.repository import Repository
from memkit.model.store import Store
from memkit.privacy.reasons import IGNORED
from memkit.storage.files import refuse_pipe
from memkit.text.encoding import printable
from memkit.text.groups import grouped


def note_ignored(store: Store, paths: Iterable[str]) -> None:
    """Ask git about these paths, and keep its answer for `why_private`. A failure of git is raised."""
    # `publish = true` speaks for a source's memory, and never for one person's instructions.
    if store.among_code or not store.published:
        store.withheld_files |= dict.fromkeys(map(printable, ignored_among(store, paths)), IGNORED)


def is_ignored(store: Store, path: str) -> bool:
    """Tell whether git ignores a path that `note_ignored` has asked about."""
    return store.withheld_files.get(path) == IGNORED


def is_tracked(store: Store, path: str) -> bool:
    repository = store.repository
    return repository is not None and repository.prefix(store.root) + path in repository.tracked


def ignored_among(store: Store, paths: Iterable[str]) -> list[str]:
    """List the paths that the nearest repository ignores, or that lie in a repository which is itself ignored."""
    if store.repository is None:
        return []
    own = store.repository

    @cache
    def nearest_top(folder: str) -> Path:
        place = store.root / folder
        refuse_pipe(place / ".gitignore")
        if not folder:
            return own.root
        if is_repository(place):
            return place
        return nearest_top(posixpath.dirname(folder))

    ignored = []
    for top, inside in grouped((nearest_top(posixpath.dirname(path)), path) for path in paths).items():
        if _is_ignored_from_outside(top, store.found_under):
            ignored += inside
        elif top == own.root:
            prefix = own.prefix(store.root)
            ignored += [path[len(prefix) :] for path in own.left_out([prefix + path for path in inside])]
        else:
            prefix = f"{top.relative_to(store.root).as_posix()}/"
            ignored += [
                prefix + path for path in Repository(top).left_out([p[len(prefix) :] for p in inside])
            ]
    return ignored


def _is_ignored_from_outside(top: Path, found_under: Path | None) -> bool:
    """Tell whether a repository around this one ignores it.

    Only repositories within the searched folder have a say, so a clone that is named itself counts as shared.
    """
    if found_under is None:
        return False
    for above in top.parents:
        # A home folder that is kept in git ignores nearly everything.
        if above.is_relative_to(found_under) and above != Path.home().resolve() and is_repository(above):
            if Repository(above).left_out([top.relative_to(above).as_posix()]):
                return True
    return False
