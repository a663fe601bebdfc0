"""All that the tools' loaders and listings learn of the disk, of the environment and of other stores.

They may look nowhere else, or the cache would not notice a change. Paths are strings here, to be saved as they are.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from memkit.errors import SourceError
from memkit.formats import FORMATS, INSTRUCTIONS
from memkit.formats.instructions.places import TOOLS
from memkit.formats.instructions.read import READER
from memkit.formats.shared.finder import text_if_readable
from memkit.git.locations import primary_checkout, work_tree
from memkit.model.contents import Contents, File
from memkit.model.store import Store
from memkit.privacy.ignored import note_ignored
from memkit.storage.files import read_regular, walk
from memkit.storage.observing import Observer, observed
from memkit.text.groups import grouped
from memkit.text.limits import MAX_BYTES, MAX_RULE_ENTRIES


class Surroundings(Observer):
    def __init__(self, stores: Sequence[Contents]) -> None:
        super().__init__()
        self._stores = stores

    @cached_property
    def _by_root(self) -> dict[str, list[Contents]]:
        return grouped((str(contents.store.root), contents) for contents in self._stores)

    @observed
    def loaded_file(self, path: str) -> File | None:
        """Find a file by its real path, in the nearest store that has it."""
        folder = path
        while (above := os.path.dirname(folder)) != folder:
            folder = above
            inner = path[len(folder) :].replace(os.sep, "/").lstrip("/")
            for contents in self._by_root.get(folder, ()):
                if inner in contents.files:
                    return contents.files[inner]
        return None

    @observed
    def loaded_memory(self, root: str) -> Contents | None:
        return next((c for c in self._by_root.get(root, ()) if c.store.format != INSTRUCTIONS), None)

    @observed
    def memory_on_disk(self, format: str, root: str) -> Contents | None:
        """Read a store that was not loaded. It counts as personal."""
        if not os.path.isdir(root):
            return None
        store = FORMATS[format].finder.adopt(Path(root))
        return FORMATS[format].reader.read_store(replace(store, personal=True))

    @observed
    def memory_places(self, tool: str, folder: str, subagent: str) -> list[tuple[str, Path, str]]:
        """List the stores that a tool loads by itself, each with its format and the reason."""
        return [
            (name, place, reason)
            for name, format in FORMATS.items()
            for place, reason in format.finder.given_to(tool, Path(folder), subagent or None)
        ]

    @observed
    def real(self, path: str) -> str:
        return os.path.realpath(path)

    @observed
    def exists(self, path: str) -> bool:
        return os.path.exists(path)

    @observed
    def is_file(self, path: str) -> bool:
        return os.path.isfile(path)

    @observed
    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    @observed
    def names_in(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(folder))
        except (OSError, ValueError):
            return []

    @observed
    def rules_below(self, folder: str) -> list[Path]:
        """List the files in a folder of rules, at any depth."""
        # A rules folder may link to a huge tree.
        met = list(islice(walk(Path(folder), follows_links=True), MAX_RULE_ENTRIES + 1))
        if len(met) > MAX_RULE_ENTRIES:
            raise SourceError(
                f"{folder} leads to more than the limit of {MAX_RULE_ENTRIES:,} files and folders. "
                "Remove the link in it that leads to a large tree."
            )
        return sorted(filter(os.path.isfile, met))

    @observed
    def personal_file(self, path: str) -> File | None:
        """Read a file that was not loaded, and that counts as private."""
        data = _bytes_of(path)
        if data is None:
            return None
        place = Path(path)
        store = Store(INSTRUCTIONS, Path(place.anchor), name="", tier="operator")
        return READER.read_file(store, place.as_posix().lstrip("/"), data)

    @observed
    def project_file(self, root: str, path: str) -> File | None:
        """Read a project's file that was not loaded, as under `instructions = "off"`. Git says if it is private."""
        data = _bytes_of(os.path.join(root, path))
        if data is None:
            return None
        repositories = filter(None, (contents.store.repository for contents in self._stores))
        repository = next((one for one in repositories if one.root == Path(root)), None)
        store = Store(INSTRUCTIONS, Path(root), among_code=True, repository=repository)
        note_ignored(store, [path])
        return READER.read_file(store, path, data)

    @observed
    def text(self, path: str) -> str:
        return text_if_readable(Path(path))

    @observed
    def checkouts(self, folder: str) -> tuple[Path, ...]:
        """Return the work tree around a folder and its repository's main one. Outside git there are none."""
        root = work_tree(Path(folder))
        return (root, primary_checkout(root)) if root else ()

    @observed
    def home_of(self, tool: str) -> Path:
        return TOOLS[tool].home_folder()

    @observed
    def expanded(self, path: str) -> str:
        """Put a home folder in place of a leading `~`."""
        return os.path.expanduser(path)

    @observed
    def variable(self, name: str) -> str | None:
        return os.environ.get(name)


def _bytes_of(path: str) -> bytes | None:
    try:
        return read_regular(Path(path), MAX_BYTES + 1) if os.path.isfile(path) else None
    except (OSError, ValueError):
        return None
