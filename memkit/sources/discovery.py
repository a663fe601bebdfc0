"""Find the stores in folders."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memkit.formats import FORMATS, INSTRUCTIONS, PLAIN_NOTES
from memkit.formats.shared.finder import NOT_SEARCHED, SKIPPED_FOLDERS, Folder
from memkit.formats.shared.reader import is_markdown
from memkit.git.locations import is_repository, work_tree
from memkit.git.repository import Repository
from memkit.model.checks import unreadable
from memkit.model.finding import Finding
from memkit.model.store import Store
from memkit.sources.settings import FILE_NAME
from memkit.storage.files import walk
from memkit.text.limits import MAX_FOLDER_DEPTH

_NOTES_SHARE = 0.8
_ATTACHMENT = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|pdf)$|README\.md$|LICENSE|memkit\.toml$")


@dataclass
class SearchNotes:
    """What a search met besides stores."""

    settings_files: set[Path] = field(default_factory=set)
    links: list[Path] = field(default_factory=list)
    """Symlinks that lead to memory."""
    closed: list[Path] = field(default_factory=list)
    """Folders that could not be opened."""
    too_deep: list[Path] = field(default_factory=list)
    """Folders below which the search met the depth limit."""


def stores_below(
    top: Path, depth: int = MAX_FOLDER_DEPTH, seen: SearchNotes | None = None, declared: str | None = None
) -> Iterator[Store]:
    """Yield the stores at or below a folder.

    Symlinks are not followed: one in a repository could lead to private memory.
    """
    finders = [format.finder for format in FORMATS.values()]
    pending = [(top, 0)]
    seen = seen or SearchNotes()
    while pending:
        path, level = pending.pop()
        try:
            with os.scandir(path) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            seen.closed += [path] * isinstance(error, PermissionError)
            continue
        if level and not NOT_SEARCHED.isdisjoint(entries):
            continue
        if FILE_NAME in entries:
            seen.settings_files.add(path / FILE_NAME)
        folder = Folder(path, entries.keys(), top)
        for finder in finders:
            for store in finder.recognise(folder):
                if not (finder.is_general and any(other.owns(folder) for other in finders)):
                    yield store
                elif store.format == declared:
                    store.personal |= _is_personal(path) or _is_an_assistants(path)
                    yield store
        if level == MAX_FOLDER_DEPTH and any(entry.is_dir() for entry in entries.values()):
            seen.too_deep.append(top / path.relative_to(top).parts[0])
        if level < depth:
            skipped = SKIPPED_FOLDERS.union(*(finder.skipped(folder) for finder in finders))
            deeper = [entry for name, entry in entries.items() if name not in skipped]
            seen.links += [
                path / e.name for e in deeper if e.is_symlink() and _leads_to_memory(path / e.name)
            ]
            names = sorted((e.name for e in deeper if e.is_dir(follow_symlinks=False)), reverse=True)
            pending += [(path / name, level + 1) for name in names]


def _is_personal(path: Path) -> bool:
    return any(format.finder.is_personal(path) for format in FORMATS.values())


def _is_an_assistants(path: Path) -> bool:
    finders = (format.finder for format in FORMATS.values() if format.finder.serves_one_person)
    return any(finder.owns(Folder(path, os.listdir(path))) for finder in finders)


def _leads_to_memory(link: Path) -> bool:
    """Tell whether a symlink leads to memory. The link itself may be the store, a tool's folder, or a project."""
    if not os.path.isdir(link):
        return False
    anchors = [anchor for format in FORMATS.values() for anchor in format.finder.anchors]
    return any(not store.among_code for store in stores_below(link, 0)) or any(
        os.path.exists(link / anchor.removeprefix(f"{link.name}/")) for anchor in anchors
    )


def stores_in_source(path: Path, format: str | None, seen: SearchNotes, instructions: bool) -> list[Store]:
    """List a source's stores. A named folder that holds no store is itself one, of notes, if it has any markdown."""
    links = len(seen.links)
    found = [s for s in stores_below(path, seen=seen, declared=format) if format in (None, s.format)]
    found = [store for store in found if instructions or store.format != INSTRUCTIONS]
    if found and (format or not all(store.among_code for store in found) or not _is_mostly_markdown(path)):
        return found
    # A project whose memory is behind a symlink is not a folder of notes.
    if format is None and (len(seen.links) > links or not _has_markdown(path)):
        return found
    store = FORMATS[format or PLAIN_NOTES].finder.adopt(path)
    store.personal |= _is_personal(path)
    # Read as another format, a store is no more shared than it was.
    rivals = (other for other in stores_below(path, 0) if not other.among_code)
    if not FORMATS[store.format].finder.serves_one_person:
        store.personal |= any(other.private for other in rivals) or _is_an_assistants(path)
    return [*found, store]


def then_and_now(then: list[Store], now: list[Store]) -> list[Store]:
    """Combine the stores of a past tree with those of today.

    A past tree is searched in a scratch copy, which tells less of whose a folder is than its real place.
    """
    personal = {store.root for store in now if store.personal}
    specific = {store.root for store in now if not FORMATS[store.format].finder.is_general}
    return [
        store
        for store in then
        if store.root not in personal
        and not (FORMATS[store.format].finder.is_general and store.root in specific)
    ] + now


def passed_over(seen: SearchNotes, stores: Sequence[Store]) -> Iterator[Finding]:
    """Report what the search left out. A store tells of the links and closed folders inside it itself."""
    roots = {store.root for store in stores if not store.among_code}
    reached = {above for root in roots for above in (root, *root.parents)}
    links = [link for link in seen.links if link.resolve() not in reached]
    for paths, cause, fix in (
        (links, "is a symlink to memory, and is not followed", "To read it, name it as a source."),
        (seen.closed, "cannot be opened, so any memory in it is left out", "Check its permissions."),
        (
            seen.too_deep,
            f"has folders nested past the limit of {MAX_FOLDER_DEPTH}, and is not searched below that",
            "Name any memory there as a source.",
        ),
    ):
        for path in dict.fromkeys(paths):
            if path not in roots and path.parent not in roots:
                yield unreadable.at(None, f"{path} {cause}", severity="warning", fix=fix, private=True)


def _is_mostly_markdown(path: Path) -> bool:
    """Tell a collection of notes that has instruction files from a project that has documents."""
    if is_repository(path):
        paths: Iterable[str] = Repository(path).tracked
    else:
        paths = (str(file.relative_to(path)) for file in walk(path) if not os.path.isdir(file))
    visible = [name for name in paths if not re.search(r"(?:^|[/\\])\.", name)]
    others = set(visible).difference(FORMATS[INSTRUCTIONS].finder.claims(visible))
    notes = [name for name in others if is_markdown(name) and os.path.basename(name) != "README.md"]
    return len(notes) > _NOTES_SHARE * len([name for name in others if not _ATTACHMENT.search(name)])


def _has_markdown(path: Path) -> bool:
    below = walk(path, lambda name: name in SKIPPED_FOLDERS or name.startswith("."))
    return any(is_markdown(file.name) for file in below)


def project_places(here: Path) -> list[tuple[Path, int]]:
    """Return where the tools keep what an agent in this folder is given. Each place has a depth to search."""
    return [(path, 0) for format in FORMATS.values() for path in format.finder.for_project(here)]


def default_places(here: Path) -> list[tuple[Path, int]]:
    top = work_tree(here) or here
    # Started in the home folder, a full search would crawl the whole disk.
    depth = 3 if Path.home().resolve().is_relative_to(top) else MAX_FOLDER_DEPTH
    homes = [(path, 3) for format in FORMATS.values() for path in format.finder.in_home(here)]
    return [(top, depth), *project_places(here), *homes]


def stores_at(places: Iterable[tuple[Path, int]], here: Path, seen: SearchNotes) -> Iterator[Store]:
    project = work_tree(here) or here
    for path, depth in places:
        real = path.resolve()
        for store in stores_below(real, depth, seen):
            # A tool's setting or a symlink led here, so nobody chose to share this folder.
            if real.is_relative_to(project):
                store.found_under = project
            else:
                store.personal |= FORMATS[store.format].finder.moves_with_settings or _is_personal(real)
            yield store


def memory_paths(paths: Collection[str]) -> list[str]:
    """Pick those of a repository's files that may belong to a store. Without any store, it may be all notes."""
    paths = [path for path in paths if path.count("/") <= MAX_FOLDER_DEPTH]
    claims = {name: format.finder.claims(paths) for name, format in FORMATS.items()}
    claimed = set().union(*claims.values())
    has_store = any(claims[name] for name in claims if name != INSTRUCTIONS)
    return [path for path in paths if path in claimed or (not has_store and is_markdown(path))]
