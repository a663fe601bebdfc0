"""What makes a store's files private from outside it: a personal file that imports them, or git."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from memkit.formats import FORMATS, INSTRUCTIONS
from memkit.model.contents import Contents
from memkit.model.store import Store
from memkit.privacy.ignored import ignored_among
from memkit.privacy.reasons import IGNORED, PERSONAL_IMPORT, Privacy


def with_personal_imports(stores: Sequence[Contents]) -> list[Contents]:
    """Make personal each file that only a personal instruction file leads to, whichever format reads it.

    The project's instruction files have their say even if they were not asked for.
    """
    loaded = {c.store.root: c.store for c in stores if c.store.among_code and not c.store.is_from_git}

    @cache
    def imported_in(top: Path, like: Store) -> list[Path]:
        if top not in loaded:
            store = replace(FORMATS[INSTRUCTIONS].finder.adopt(top), repository=like.repository)
            loaded[top] = FORMATS[INSTRUCTIONS].reader.read_store(store).store
        return [
            top / path for path, reason in loaded[top].withheld_files.items() if reason == PERSONAL_IMPORT
        ]

    decided = []
    for contents in stores:
        store = contents.store
        if store.among_code or store.private:
            places = []
        else:
            places = imported_in(_project_top(store), store)
        paths = {
            place.relative_to(store.root).as_posix() for place in places if place.is_relative_to(store.root)
        }
        decided.append(_withholding(contents, paths & contents.files.keys()))
    return decided


def _project_top(store: Store) -> Path:
    """Return a store's project folder, but never the home folder, which holds many projects and takes long to
    search.
    """
    tops = (store.repository and store.repository.root, store.base)
    home = Path.home().resolve()
    usable = (top for top in tops if top and store.root.is_relative_to(top) and not home.is_relative_to(top))
    return next(usable, store.root)


def _withholding(contents: Contents, imported: set[str]) -> Contents:
    """Withhold the imported files.

    People import the team's index from their own file too. So an index, and what it leads to, stay shared.
    """
    if not imported:
        return contents
    indexes = [file for file in contents.files.values() if file.document and not file.private]
    reader = FORMATS[contents.store.format].reader
    shared = reader.led_to(contents, [record for file in indexes for record in file.records]) or set()
    personal = imported - shared - {file.path for file in indexes}
    contents.store.withheld_files |= dict.fromkeys(personal, PERSONAL_IMPORT)
    return replace(
        contents, files=contents.files | {p: contents.files[p].withholding(None) for p in personal}
    )


def note_wholly_personal(contents: Contents) -> None:
    """Make a store private if teammates have none of its files, since its name is then not theirs to know either."""
    store = contents.store
    files = contents.files.values()
    if store.withheld or store.among_code:
        return
    if files and all(file.privacy == Privacy.PERSONAL for file in files):
        store.withheld = next(iter(files)).withheld
    elif not files and not store.published and ignored_among(store, ["note.md"]):
        store.withheld = IGNORED
