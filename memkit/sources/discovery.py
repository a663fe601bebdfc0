"""Find the stores in folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from memkit.formats import FORMATS
from memkit.formats.finder import SKIPPED_FOLDERS, Folder
from memkit.formats.model import Store
from memkit.formats.reader import is_markdown
from memkit.git.locations import work_tree

SITE_MARKER = ".memkit-site"
# A virtual environment, a cache, or a site that memkit built.
_NOT_SEARCHED = frozenset({"pyvenv.cfg", "CACHEDIR.TAG", SITE_MARKER})
_UNLIMITED = 1000


def stores_below(top: Path, depth: int = _UNLIMITED) -> Iterator[Store]:
    """Symlinks are not followed: one in a repository could lead to private memory."""
    finders = [format.finder for format in FORMATS.values()]
    pending = [(top, 0)]
    while pending:
        path, level = pending.pop()
        try:
            with os.scandir(path) as listing:
                is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
        except OSError:
            continue
        if level and not _NOT_SEARCHED.isdisjoint(is_folder):
            continue
        folder = Folder(path, is_folder.keys())
        for finder in finders:
            yield from finder.recognise(folder)
        if level < depth:
            skipped = SKIPPED_FOLDERS.union(*(finder.skipped(folder) for finder in finders))
            names = sorted(
                (name for name, deeper in is_folder.items() if deeper and name not in skipped), reverse=True
            )
            pending += [(path / name, level + 1) for name in names]


def stores_in_source(path: Path, format: str | None) -> list[Store]:
    """A named folder that holds no store is itself one, of notes, if it has any markdown."""
    found = [store for store in stores_below(path) if format in (None, store.format)]
    if found:
        return found
    if format is None and not _has_markdown(path):
        return []
    store = FORMATS[format or "notes"].finder.adopt(path)
    store.personal |= any(other.private for other in stores_below(path, 0))
    return [store]


def _has_markdown(path: Path) -> bool:
    for _, folders, names in os.walk(path):
        folders[:] = [name for name in folders if name not in SKIPPED_FOLDERS and not name.startswith(".")]
        if any(map(is_markdown, names)):
            return True
    return False


def project_places(here: Path) -> list[tuple[Path, int]]:
    """Where the tools keep what an agent in this folder is given. Each place has a depth to search."""
    return [(path, 0) for format in FORMATS.values() for path in format.finder.for_project(here)]


def default_places(here: Path) -> list[tuple[Path, int]]:
    top = work_tree(here) or here
    # Started in the home folder, a full search would crawl the whole disk.
    depth = 3 if Path.home().resolve().is_relative_to(top) else _UNLIMITED
    homes = [(path, 3) for format in FORMATS.values() for path in format.finder.in_home(here)]
    return [(top, depth), *project_places(here), *homes]


def stores_at(places: Iterable[tuple[Path, int]], here: Path) -> Iterator[Store]:
    project = work_tree(here) or here
    for path, depth in places:
        real = path.resolve()
        for store in stores_below(real, depth):
            # A tool's setting or a symlink led here, so nobody chose to share this folder.
            if store.format == "claude" and not store.root.is_relative_to(project):
                store.personal = True
            yield store


def memory_paths(paths: Iterable[str]) -> list[str]:
    """Of a repository's files, those that may belong to a store."""
    paths = list(paths)
    anchors = [f"/{anchor}/" for format in FORMATS.values() for anchor in format.finder.anchors]
    roots = set()
    for path in paths:
        padded = f"/{path}/"
        for anchor in anchors:
            if (at := padded.find(anchor)) >= 0 and "/node_modules/" not in padded:
                is_file = padded.endswith(anchor)
                roots.add(padded[1 : at + 1] if is_file else padded[1 : at + len(anchor)])
    prefixes = tuple(roots) or ("",)
    return [
        path
        for path in paths
        if path.startswith(prefixes) and path.lower().endswith((".md", ".markdown", ".json", ".jsonl"))
    ]
