"""How a format's stores are found."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from memkit.model.store import Store
from memkit.storage.files import read_regular
from memkit.text.encoding import decode
from memkit.text.limits import MAX_BYTES, UnreadableError

SKIPPED_FOLDERS = frozenset(
    {".git", ".hg", ".svn", "node_modules", "__pycache__", "site-packages", ".venv", ".tox", ".cache"}
)
SITE_MARKER = ".memkit-site"
NOT_SEARCHED = frozenset({"pyvenv.cfg", "CACHEDIR.TAG", SITE_MARKER})
"""What marks a virtual environment, a cache, or a site that memkit built."""
BESIDE_A_SITE = re.compile(r"(?:^|/)\.[^/]+\.memkit-(?:lock|new|old)(?:/|$)")
"""In a path that a running build has made, or a killed one has left."""


def beside_site(folder: Path, word: Literal["lock", "new", "old"]) -> Path:
    return folder.with_name(f".{folder.name}.memkit-{word}")


class Folder(NamedTuple):
    path: Path
    names: Collection[str]
    top: Path | None = None
    """Where the search began."""


class Finder:
    anchors: tuple[str, ...] = ()
    """Names that mark a store in a list of paths, so that a remote source can leave the rest unfetched."""
    suffixes: tuple[str, ...] = (".md", ".markdown")
    """The endings of its files."""
    moves_with_settings = False
    """A user's own settings can put a project's store anywhere."""
    telling_files: tuple[str, ...] = ()
    """The names of the files that `recognise` reads."""
    serves_one_person = False
    """It is a personal assistant, whose memory is private unless its source says `publish = true`."""
    is_general = False
    """Other tools use its file names too, so it gives way where another format `owns` the folder."""

    def claims(self, paths: Collection[str]) -> list[str]:
        """Pick those of a repository's files that may be this format's."""
        roots = set()
        for padded in (f"/{path}/" for path in paths if "node_modules/" not in path):
            for anchor in (f"/{anchor}/" for anchor in self.anchors if anchor in padded):
                at = padded.find(anchor)
                if at >= 0:
                    roots.add(padded[1 : at + 1] if padded.endswith(anchor) else padded[1 : at + len(anchor)])
        prefixes = tuple(roots)
        return [path for path in paths if path.startswith(prefixes) and path.lower().endswith(self.suffixes)]

    def recognise(self, folder: Folder) -> Iterable[Store]:
        """Return the stores whose root is this very folder."""
        raise NotImplementedError

    def owns(self, folder: Folder) -> bool:
        """Tell whether the folder is, or lies in, a store that a general format would mistake for its own."""
        return False

    def is_personal(self, path: Path) -> bool:
        """Tell whether it lies in the tool's home folder, and so is private in whichever format it is read."""
        return False

    def adopt(self, root: Path) -> Store:
        """Return the store in a folder that a source declares to be of this format."""
        raise NotImplementedError

    def skipped(self, folder: Folder) -> Collection[str]:
        """Name the subfolders that hold no memory of any format."""
        return ()

    def for_project(self, here: Path) -> Iterable[Path]:
        """Return where the tool keeps what an agent working in `here` is given."""
        return ()

    def in_home(self, here: Path) -> Iterable[Path]:
        """Return where the tool keeps the rest of the user's memory."""
        return ()

    def given_to(self, tool: str, here: Path, subagent: str | None) -> Iterable[tuple[Path, str]]:
        """Return the stores that a coding agent loads by itself when it starts in `here`, each with the reason."""
        return ()

    def why_not_given(self, tool: str, store: Store) -> str | None:
        """Return why an agent does not load a store that looks as if it would."""
        return None

    def user_store(self, home: Path) -> Path | None:
        """Return where the tool keeps, in a home folder, the memory that goes with a user to every project."""
        return None


def variable(name: str) -> Path | None:
    value = os.environ.get(name)
    if not value:
        return None
    return Path(value).expanduser()


def is_at(path: Path, name: str) -> bool:
    """Tell whether an environment variable names this folder."""
    named = variable(name)
    return named is not None and named.resolve() == path


def text_if_readable(path: Path) -> str:
    """Return the text of a file that says something about a store; none if it cannot be read."""
    try:
        return decode(read_regular(path, MAX_BYTES))
    except (OSError, UnreadableError):
        return ""


def nearest(here: Path, relative: str) -> list[Path]:
    """Return the closest such path at or above a folder, if there is one."""
    return [above / relative for above in (here, *here.parents) if os.path.exists(above / relative)][:1]


def project_folder(root: Path) -> Path:
    """Return the folder that holds a store's `.claude`, `.agents` or the like."""
    for folder in (root, *root.parents[:3]):
        if folder.name.startswith("."):
            return folder.parent
        if os.path.exists(folder / ".git"):
            return folder
    if root.name.lower() in ("memory", "memories", "memory-bank"):
        return root.parent
    return root
