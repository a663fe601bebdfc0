"""Finds the `private` patterns that match nothing, since a typo in one publishes what it was to hide."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from memkit.formats.shared.finder import SKIPPED_FOLDERS
from memkit.git.command import GitError
from memkit.git.repository import find_repository
from memkit.language.spelling import nearest_name
from memkit.model.checks import unmatched_pattern
from memkit.model.contents import Contents
from memkit.model.finding import Finding
from memkit.privacy.patterns import PrivateGlob, matching
from memkit.sources.settings import Settings, Source
from memkit.storage.files import walk


def unmatched_patterns(
    covering: Iterable[Settings], stores: Sequence[Contents], all_sources_read: bool
) -> Iterator[Finding]:
    """Report each pattern that is not in use.

    A pattern is in use if it matches a file that was read, or any path in the folders that it is for.
    """
    for settings in {settings.path: settings for settings in covering if settings.path}.values():
        assert settings.path is not None
        everywhere = [Source(settings.path.parent), *settings.sources]
        scopes = [(pattern, everywhere) for pattern in settings.private]
        scopes += [(pattern, [source]) for source in settings.sources for pattern in source.private]
        for pattern, sources in scopes:
            if _matches_memory(pattern, stores) or any(_matches_below(pattern, s.path) for s in sources):
                continue
            if not all_sources_read and any(not (s.path and s.path.exists()) for s in sources):
                continue  # It may be meant for a source that is not at hand.
            if any(_git_ignores(pattern, source.path) for source in sources):
                continue  # A fresh checkout lacks what it is meant for.
            message = f"the private pattern `{pattern}` in {settings.path.name} matches no file"
            nearest = _nearest_name(pattern, stores)
            if nearest:
                message += f"; the nearest name is `{nearest}`"
            yield unmatched_pattern.at(None, message, private=True, outside=settings.path, subject=pattern)


def _matches_memory(pattern: str, stores: Sequence[Contents]) -> bool:
    for contents in stores:
        # A pattern that was written from a subfolder has that folder put before it.
        own = [glob for glob in contents.store.private_globs if glob.pattern.endswith(pattern)]
        if own and any(matching(own, path) for path in contents.files):
            return True
    return False


def _matches_below(pattern: str, folder: Path | None) -> bool:
    if folder is None or Path.home().resolve().is_relative_to(folder):
        return False
    globs = [PrivateGlob(str(Path(pattern).expanduser()) if pattern.startswith("~/") else pattern)]
    above = folder if pattern.startswith(("/", "~", "..")) else Path(folder.name)
    paths = (above / path.relative_to(folder) for path in walk(folder, SKIPPED_FOLDERS.__contains__))
    return any(matching(globs, path.as_posix()) for path in paths)


def _git_ignores(pattern: str, folder: Path | None) -> bool:
    repository = find_repository(folder) if folder and folder.is_dir() else None
    if folder is None or repository is None or pattern.startswith(("/", "~")) or ".." in pattern:
        return False
    example = repository.prefix(folder) + pattern.replace("*", "any").strip("/")
    try:
        return bool(repository.ignored([example, f"{example}/any"]))
    except GitError:
        return False  # The finding is then given, which is the safe side.


def _nearest_name(pattern: str, stores: Sequence[Contents]) -> str | None:
    """Find the nearest name among the folders and files that are published, which are what a typo puts at risk."""
    names: dict[str, str] = {}
    for contents in stores:
        for file in contents.files.values():
            if not file.private:
                folders = [contents.store.root.name, *file.path.split("/")[:-1]]
                names |= {folder: f"{folder}/" for folder in folders} | {file.name: file.name}
    written = (part for part in pattern.split("/") if part.strip("*.") and part not in names)
    nearest = (nearest_name(part, names) for part in written)
    return next((names[name] for name in nearest if name), None)
