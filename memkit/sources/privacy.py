"""Which files of a store the settings keep private.

Every memkit.toml that covers a store has its say, wherever the command was started. A file other than
the command's own can only hide: nothing else in it is obeyed.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from memkit.errors import MemkitError
from memkit.git.locations import work_tree
from memkit.git.repository import find_repository, remote_identity
from memkit.model.checks import unreadable
from memkit.model.finding import Finding
from memkit.model.store import Store
from memkit.privacy.decision import of_pattern
from memkit.privacy.patterns import PrivateGlob, matching
from memkit.privacy.reasons import Reason
from memkit.sources.settings import FILE_NAME, Settings, read_settings


def settings_above(folders: Iterable[Path]) -> set[Path]:
    above = {parent for folder in folders for parent in (folder, *folder.parents)}
    return {folder / FILE_NAME for folder in above if os.path.lexists(folder / FILE_NAME)}


def read_covering(files: Mapping[Path, bytes | None]) -> tuple[list[Settings], list[Finding]]:
    """Read the settings files that cover some stores.

    A file that cannot be read may have hidden anything, so it hides everything below it.
    """
    settings = []
    problems = []
    for path, content in sorted(files.items()):
        try:
            settings.append(read_settings(path, content))
        except MemkitError as error:
            settings.append(Settings(path, private=("*",)))
            message = f"{error} Until then, all memory below that file counts as private"
            problems.append(unreadable.at(None, message, severity="warning", private=_is_ignored(path)))
    return settings, problems


def _is_ignored(path: Path) -> bool:
    repository = find_repository(path.parent)
    return bool(repository and repository.left_out([repository.prefix(path.parent) + path.name]))


def is_behind_ignored_link(written: Path) -> bool:
    """Tell whether a path leads through a symlink that git ignores, as one to a person's own folder often is."""
    for link in filter(Path.is_symlink, [written, *written.parents]):
        top = work_tree(link.parent.resolve())
        # A home folder that is kept in git ignores nearly everything.
        if top not in (None, Path.home().resolve()) and _is_ignored(link.parent.resolve() / link.name):
            return True
    return False


def globs_for(store: Store, places: Iterable[Path], covering: Iterable[Settings]) -> tuple[PrivateGlob, ...]:
    """Gather a store's private patterns.

    `places` are the paths by which the store was reached: its own, and any through a symlink.
    """
    found = [glob for place in places for settings in covering for glob in _globs(store, place, settings)]
    return tuple(dict.fromkeys([*store.private_globs, *found]))


def keeps_instructions_back(store: Store, covering: Iterable[Settings], own: Settings) -> bool:
    """Tell whether a source's own settings say in so many words that its instruction files are not published."""
    refusing = (
        s.path for s in covering if s.path and s.path != own.path and s.instructions in ("read", "off")
    )
    top = store.repository.root if store.repository else store.base
    return any(path.parent in (store.root, top) for path in refusing)


def pattern_over(store: Store) -> Reason | None:
    """Return the reason that a pattern gives if it covers the whole store."""
    pattern = matching(store.private_globs, "\0")
    return of_pattern(pattern) if pattern else None


def _globs(store: Store, place: Path, settings: Settings) -> Iterator[PrivateGlob]:
    home = settings.path.parent if settings.path else place
    scopes = [(home, settings.private), *((s.path, settings.private + s.private) for s in settings.sources)]
    for source in settings.sources:
        patterns = settings.private + source.private
        if patterns and source.url and store.repository:
            if remote_identity(source.url).casefold() == store.repository.identity.casefold():
                yield from (PrivateGlob(p, store.repository.prefix(store.root)) for p in patterns)
    for folder, patterns in scopes:
        if folder is None:
            continue
        for pattern in patterns:
            yield from _from_folder(pattern, folder, home, place)


def _from_folder(pattern: str, folder: Path, home: Path, place: Path) -> Iterator[PrivateGlob]:
    """Yield the forms of a pattern for one store.

    A pattern may be written from the settings file, from its source, from the store, or in full.
    """
    if not (place.is_relative_to(folder) or folder.is_relative_to(place)):
        return
    pattern = os.path.expanduser(pattern)
    if os.path.isabs(pattern) and len(Path(pattern).parts) > 2:
        yield PrivateGlob(pattern, place.as_posix())
    shared = next((above for above in (folder, *folder.parents) if home.is_relative_to(above)), folder)
    above = ""
    if place.is_relative_to(shared):
        above = place.relative_to(shared).as_posix()
    if place.is_relative_to(folder):
        yield PrivateGlob(pattern, above)
    else:
        inside = folder.relative_to(place).as_posix()
        yield from (PrivateGlob(f"{inside}/{gap}{pattern}") for gap in ("", "*/"))
        if "/" in pattern.strip("/"):
            yield PrivateGlob(pattern, above)
