"""Carry out a request: find the stores, name them and read them."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from memkit.claims.categories import with_judged_categories
from memkit.errors import SourceError, UsageError
from memkit.formats import FORMATS, INSTRUCTIONS, PLAIN_NOTES
from memkit.git.command import GitError
from memkit.git.locations import work_tree
from memkit.git.repository import Repository
from memkit.model.checks import git_failed, undated, unreachable
from memkit.model.contents import Contents
from memkit.model.finding import Finding
from memkit.model.links import Linker
from memkit.model.store import Store
from memkit.privacy.ignored import is_tracked
from memkit.privacy.lines import with_lines_hidden
from memkit.privacy.reasons import GIT_FAILED, IGNORED, Privacy
from memkit.sources import discovery, privacy
from memkit.sources.dating import with_dates
from memkit.sources.naming import Repositories, distinct, name_stores
from memkit.sources.settings import INSTRUCTION_MODES, Settings, Source, find_settings
from memkit.sources.snapshot import Request, Snapshot
from memkit.sources.surroundings import note_wholly_personal, with_personal_imports
from memkit.sources.unmatched import unmatched_patterns
from memkit.storage.cache import open_cache
from memkit.text.dates import try_date

Progress = Callable[[str, int, int], None]
"""Told a step's name, how much of it is done, and its size."""


def no_progress(step: str, done: int, total: int) -> None:
    pass


@contextmanager
def garbage_collection_paused() -> Iterator[None]:
    """Pause garbage collection, which many new long-lived objects set off, and which would free nothing."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            if not gc.get_freeze_count():
                # Moves them to the oldest generation at once, instead of by two passes over them all.
                gc.freeze()
                gc.unfreeze()
            gc.enable()


@dataclass
class Located:
    settings: Settings
    stores: list[Store] = field(default_factory=list)
    copies: list[Store] = field(default_factory=list)
    """Further clones and worktrees of those stores. They are not named or read."""
    searched: list[Path] = field(default_factory=list)
    notices: list[Finding] = field(default_factory=list)
    seen: discovery.SearchNotes = field(default_factory=discovery.SearchNotes)
    linked_roots: dict[Store, Path] = field(default_factory=dict)
    """The path by which a store was named, where that goes through a symlink."""
    past: dict[Store, str | date] = field(default_factory=dict)
    repositories: Repositories = field(default_factory=Repositories)
    covering: list[Settings] = field(default_factory=list)
    """Every settings file that has a say in what is private."""


def find_stores(request: Request) -> Located:
    """Return the stores, before any is named. Local sources need no git process."""
    found = Located(request.settings or find_settings(request.here))
    if request.stores is not None:
        found.stores = [replace(store, withheld_files=dict(store.withheld_files)) for store in request.stores]
        return found
    sources = request.sources or (() if request.project_only else found.settings.sources)
    if request.git_only and not request.sources:
        sources = _sources_here(sources, request.here)
    if not sources:
        if request.project_only:
            look = discovery.project_places
        else:
            look = discovery.default_places
        places = look(request.here)
        found.searched += [path for path, _ in places]
        found.stores += discovery.stores_at(places, request.here, found.seen)
    for source in _fetched(sources, request, found):
        if request.only is None or source.path in request.only:
            found.stores += _stores_of(source, request, found)
    for store in found.stores:
        for source in found.settings.sources:
            if source.path and store.root.is_relative_to(source.path):
                _configure(store, source)
        store.read_only = request.read_only or store.read_only
    found.notices += discovery.passed_over(found.seen, found.stores)
    folders = [folder for store in found.stores for folder in (store.root, store.base) if folder]
    found.seen.settings_files |= privacy.settings_above(
        [request.here, *folders, *found.linked_roots.values()]
    )
    found.stores = [store for store in found.stores if request.local or not store.local]
    found.stores = [s for s in found.stores if s.format != INSTRUCTIONS or _mode(request, found) != "off"]
    return found


def _sources_here(sources: tuple[Source, ...], here: Path) -> tuple[Source, ...]:
    """Pick the sources in the repository around `here`.

    Failing that, take the others on this machine, or else that repository.
    """
    top = work_tree(here) or here
    present = [source for source in sources if source.path and source.path.exists()]
    inside = [source for source in present if source.path and source.path.is_relative_to(top)]
    return tuple(inside or present or [Source(top)])


def _mode(request: Request, found: Located) -> str:
    mode = request.instructions or found.settings.instructions or "read"
    if mode not in INSTRUCTION_MODES:
        raise UsageError(f"`instructions` is read, publish or off, not {mode!r}.")
    return mode


def local_part(request: Request) -> Request:
    """Return the same request without its remote sources."""
    settings = request.settings or find_settings(request.here)
    sources = request.sources or settings.sources
    local = tuple(source for source in sources if source.path)
    return replace(
        request, sources=local, settings=settings, stores=() if sources and not local else request.stores
    )


def locate(request: Request) -> Located:
    found = find_stores(request)
    every = {(store.format, store.root): store for store in reversed(found.stores)}
    others, problems = privacy.read_covering(dict.fromkeys(found.seen.settings_files))
    found.notices += problems
    found.covering = [found.settings, *others]
    for store in found.stores:
        store.repository = _repository_of(store, request, found)
        places = [store.root, found.linked_roots.get(store, store.root)]
        if store.repository is None and not store.published and privacy.is_behind_ignored_link(places[1]):
            store.withheld = store.withheld or IGNORED
        store.private_globs = privacy.globs_for(store, dict.fromkeys(places), found.covering)
        if _mode(request, found) == "publish":
            store.publishes_instructions = not privacy.keeps_instructions_back(store, others, found.settings)
    found.stores = distinct(found.stores)
    found.notices += name_stores(found.stores, found.repositories)
    for store in found.stores:
        store.withheld = store.withheld or privacy.pattern_over(store)
    kept = set(found.stores)
    found.copies = [store for store in every.values() if store not in kept]
    return found


def _repository_of(store: Store, request: Request, found: Located) -> Repository | None:
    """Return a store's repository.

    Only git knows what is shared. If it refuses, the load ends, or else all of the store is private.
    """
    repository = found.repositories.around(store.root)
    try:
        _ = repository and repository.commit
    except GitError as error:
        assert repository is not None
        message = f"Git cannot read {repository.root}, so memkit cannot tell what is private there: {error}"
        if not request.allow_missing:
            raise SourceError(message) from None
        store.withheld = GIT_FAILED
        notice = git_failed.at(None, message, private=True, subject="refused")
        if notice not in found.notices:
            found.notices.append(notice)
        return None
    return repository


def _fetched(sources: tuple[Source, ...], request: Request, found: Located) -> list[Source]:
    """Return each source with a path on this machine. Remote ones are fetched side by side."""
    if not any(source.url for source in sources):
        return list(sources)
    from concurrent.futures import ThreadPoolExecutor

    from memkit.sources.remote import fetch_source

    def fetch(source: Source) -> Source | SourceError:
        try:
            if not source.url:
                return source
            return replace(source, path=fetch_source(source.url, source.ref, source.code))
        except SourceError as error:
            return error

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(fetch, sources))
    _missing([str(result) for result in results if isinstance(result, SourceError)], request, found)
    return [result for result in results if isinstance(result, Source)]


def _missing(messages: list[str], request: Request, found: Located) -> None:
    if messages and not request.allow_missing:
        raise SourceError("\n".join([*messages, "To go on without such sources, pass --allow-missing."]))
    found.notices += [unreachable.at(None, message) for message in messages]


def _stores_of(source: Source, request: Request, found: Located) -> list[Store]:
    path = source.path
    assert path is not None
    if not path.exists():
        if not request.allow_missing:
            raise FileNotFoundError(
                f"The source {path} does not exist. Name a folder that holds agent memory."
            )
        _missing([f"The source {path.name} does not exist."], request, found)
        return []
    if not path.is_dir():
        raise NotADirectoryError(f"The source {path} is a file. Name the folder that holds it: {path.parent}")
    found.searched.append(path)
    declared = next((other.format for other in found.settings.sources if other.path == path), None)
    stores = discovery.stores_in_source(
        path, source.format or declared, found.seen, _mode(request, found) != "off"
    )
    at = request.at or (None if source.url else source.ref)
    if at and not (source.format or declared) and (repository := found.repositories.around(path)):
        from memkit.sources.past import commit_at, stores_at_commit

        commit = commit_at(repository, at)
        if commit is None and not request.at:
            _missing([f"The source {path.name} has no ref {at!r}."], request, found)
        then = list(stores_at_commit(repository.fetching, commit, path) if commit else ())
        if then:
            only_instructions = all(store.among_code for store in then)
            now = [
                s
                for s in stores
                if only_instructions or s.personal or (s.format, s.root) != (PLAIN_NOTES, path)
            ]
            stores = discovery.then_and_now(then, now)
    if source.url and not stores:
        from memkit.sources.remote import label

        _missing(
            [f"{label(source.url, source.ref)} has no memory on that branch. Set `ref`."], request, found
        )
    for store in stores:
        _configure(store, source)
        # A source's options also hold where its address is named on the command line.
        store.published |= any(s.publish and s.url and s.url == source.url for s in found.settings.sources)
        store.found_under = path
        if source.written not in (None, path) and source.written and store.root.is_relative_to(path):
            found.linked_roots[store] = source.written / store.root.relative_to(path)
        if source.url:
            store.read_only = "it is a cached copy of a remote source; clone it to edit it"
            store.is_from_git = True
        if at:
            found.past[store] = at
    return stores


def _configure(store: Store, source: Source) -> None:
    assert source.path is not None
    if source.project and (not store.named_by_owner or store.root == source.path):
        store.project = source.project
    store.personal &= not source.publish
    store.published |= source.publish


def load_snapshot(request: Request, progress: Progress = no_progress) -> Snapshot:
    found = locate(request)
    stores: list[Contents] = []
    with open_cache(), garbage_collection_paused():
        for done, store in enumerate(found.stores):
            progress("Reading stores", done, len(found.stores))
            at = request.at or found.past.get(store)
            if at:
                stores += _read_past(store, at, found)
            else:
                store.commit = store.repository.commit if store.repository else None
                stores.append(FORMATS[store.format].reader.read_store(store))
        stores = _each_file_once(with_personal_imports(stores))
        for contents in stores:
            note_wholly_personal(contents)
        stores = with_lines_hidden(Linker(stores))
        stores = with_dates(_without_personal_files(stores) if request.git_only else stores)
    if not (request.at or request.project_only or request.stores is not None):
        all_read = not (
            request.sources or request.git_only or any(n.is_of(unreachable) for n in found.notices)
        )
        found.notices += unmatched_patterns(found.covering, stores, all_read)
    progress("Reading stores", len(found.stores), len(found.stores))
    if (
        request.at
        and found.stores
        and try_date(request.at) is None
        and not any(s.commit for s in found.stores)
    ):
        raise UsageError(f"{request.at!r} is neither a date nor a ref in any store's git repository.")
    snapshot = Snapshot(request, found.settings, stores, found.searched, found.notices)
    with open_cache(), garbage_collection_paused():
        return with_judged_categories(snapshot)


def _each_file_once(stores: list[Contents]) -> list[Contents]:
    """Leave to the memory each file that is also an instruction file, or is imported by one."""
    by_root = {c.store.root: c for c in stores if not c.store.among_code}

    def is_memory(path: Path) -> bool:
        return any(
            path.relative_to(up).as_posix() in by_root[up].files for up in path.parents if up in by_root
        )

    kept = []
    for contents in stores:
        if contents.store.format == INSTRUCTIONS:
            files = contents.files.items()
            own = {
                p: f
                for p, f in files
                if not (contents.store.among_code and is_memory(contents.store.root / p))
            }
            contents = replace(contents, files=own)
        if contents.files or contents.store.format != INSTRUCTIONS:
            kept.append(contents)
    return kept


def _without_personal_files(stores: list[Contents]) -> list[Contents]:
    """Leave out the personal files that git does not track, which no commit will hold."""
    kept = []
    for contents in stores:
        store = contents.store
        files = {
            path: file
            for path, file in contents.files.items()
            if file.privacy < Privacy.PERSONAL or is_tracked(store, path) or store.is_from_git
        }
        if files or not contents.files:
            kept.append(replace(contents, files=files))
    return kept


def _read_past(store: Store, at: str | date, found: Located) -> list[Contents]:
    from memkit.sources.past import commit_at, hide_as_then_and_now, read_at

    store.read_only = "it is a past version; load the memory without `at` or `ref`"
    store.commit = commit_at(store.repository, at) if store.repository else None
    if store.commit is None:
        message = "left out: it is not in git"
        if store.repository:
            message = f"left out: it has no commit at {at}"
        found.notices.append(undated.at(store, message, private=store.private))
        return []
    found.notices += hide_as_then_and_now(store, store.commit)
    store.is_from_git = True
    contents = read_at(store, store.commit)
    return [contents] if contents.files else []
