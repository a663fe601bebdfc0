"""The files around a working folder as a tool would find them, and what a tool does with each."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pathspec import GitIgnoreSpec

from memkit.formats.instructions.gathering import followed
from memkit.formats.instructions.imports import Import
from memkit.formats.instructions.settings import parse_settings
from memkit.formats.instructions.surroundings import Surroundings
from memkit.formats.shared.agents import ALWAYS, NEVER
from memkit.markdown import frontmatter
from memkit.model.contents import Contents, File
from memkit.privacy.reasons import Privacy
from memkit.storage.cache import Part, is_cache_open, once_in_a_run
from memkit.text.encoding import decode
from memkit.text.globs import expand_braces

T = TypeVar("T")
Lines = list[tuple[int, str]]


class Loss(NamedTuple):
    """Something that its author meant a tool to read, and that the tool drops without a word."""

    fix: str
    line: int = 1


class Stage(Enum):
    """Where a file stands in a session's text."""

    PROMPT = auto()
    START = auto()
    AFTER_MEMORY = auto()
    ON_READ = auto()


class Scope(NamedTuple):
    """The files for which a tool loads a rule."""

    patterns: Sequence[str]
    base: Path
    """The folder that the patterns start from."""
    holds: Callable[[Path], bool]


@dataclass(frozen=True)
class Given:
    """One file, or a stretch of it, and what a tool does with it."""

    path: Path
    """By the name under which the tool meets it."""
    file: File
    reason: str
    reach: str = ALWAYS
    """`always` means that it is in the text of the session that was asked about."""
    lines: Sequence[tuple[int, str]] = ()
    cut_at: int | None = None
    """The first line that is not there whole."""
    opening: str = "\n\n"
    """What the tool puts before it."""
    is_turned_off: bool = False
    """One of the tool's settings keeps it out."""
    loss: Loss | None = None
    scope: Scope | None = None
    stage: Stage = Stage.START

    def withheld(self, reach: str, reason: str, loss: Loss | None = None) -> "Given":
        return replace(self, reach=reach, reason=reason, loss=loss, lines=())


@lru_cache(maxsize=1024)
def all_lines(file: File) -> Lines:
    return list(enumerate(file.text.split("\n"), 1))


@lru_cache(maxsize=1024)
def body_lines(file: File) -> Lines:
    return lines_after_frontmatter(file.text)


def lines_after_frontmatter(text: str) -> Lines:
    note = frontmatter.parse(text)
    skipped = 0 if note.head is None else note.head_line + note.head.count("\n")
    return list(enumerate(text.split("\n"), 1))[skipped:]


def stretch(given: Given, start: tuple[int, int], before: Import | None) -> Given:
    """Return the part of a whole file from a line and a column up to an import, or else to its end."""
    first, column = start
    last = before.line if before else len(given.lines)
    rows = []
    for number, row in given.lines[first - 1 : last]:
        left = column if number == first else 0
        right = before.start if before and number == last else None
        rows.append((number, row[left:right]))
    return replace(given, lines=rows)


def cut_to(given: Given, limit: int) -> Given:
    """Cut a file to its first `limit` bytes. A character that is split becomes U+FFFD."""
    if len(given.file.data) <= limit:
        return given
    kept = given.file.data[:limit].decode(errors="replace").replace("\r\n", "\n").split("\n")
    is_whole = False
    if len(kept) <= len(given.lines):
        is_whole = kept[-1] == given.lines[len(kept) - 1][1]
    return replace(given, lines=list(enumerate(kept, 1)), cut_at=len(kept) + is_whole)


def matches(patterns: Iterable[str], base: Path, touched: Path | None, anchored: bool = True) -> bool:
    """Tell whether a pattern matches the touched file.

    Unless `anchored`, a pattern without a slash matches at any depth, as in `.gitignore`.
    """
    path = path_from(base, touched) if touched and patterns else None
    if path is None:
        return False
    spec = _spec(tuple(patterns), anchored)
    return spec is not None and spec.match_file(path)


@lru_cache(maxsize=1024)
def path_from(base: Path, path: Path) -> str | None:
    """Return a path as seen from a folder, if it lies there. Every rule asks this of the same few files."""
    return path.relative_to(base).as_posix() if path.is_relative_to(base) else None


@lru_cache(maxsize=1024)
def _spec(patterns: tuple[str, ...], anchored: bool) -> GitIgnoreSpec | None:
    forms = [form for pattern in patterns for form in expand_braces(pattern)]
    try:
        return GitIgnoreSpec.from_lines(f"/{form.removeprefix('./')}" if anchored else form for form in forms)
    except ValueError:
        return None


class Workspace:
    """The files that a tool can see around a project.

    Loaded files come from the snapshot. Others come from disk, unless the memory is remote or past.
    A `shared` one is a teammate's: it has no personal files, so nothing said of it can tell of them.
    """

    def __init__(self, root: Path, stores: Sequence[Contents], on_disk: bool, shared: bool = False) -> None:
        self.around = once_in_a_run((Surroundings, root, *stores), lambda: Surroundings(stores))
        self.root = root
        self.stores = stores
        self.on_disk = on_disk
        self.shared = shared
        self.own = next(
            (c for c in stores if c.store.root == root and c.store.format == "instructions"), None
        )
        # Each tool asks the same things again for every folder that it is started in.
        self.real = cache(self._real)
        self.file = cache(self._file)
        self.below = cache(self._below)
        self.children = cache(self._children)
        self.name = cache(self._name)
        self.settings = cache(self._settings)
        self.known: dict[object, Any] = {}
        self._read = cache(lambda real: self.around.loaded_file(str(real)) or self._from_disk(real))

    def recall(
        self,
        kind: str,
        parts: tuple[Part, ...],
        shape: Any,
        work: Callable[[], T],
        may_keep: Callable[[T], bool] | None = None,
    ) -> T:
        """Return the result of work on this workspace, from the cache if all that it looked at is unchanged."""
        if not is_cache_open():
            return work()  # The key is itself work.
        own = ascii([self.root, self.on_disk, self.shared, self.own and self.own.key])
        return self.around.recall(kind, (own, *parts), shape, work, may_keep)

    def home(self, tool: str) -> Path | None:
        if self.on_disk and not self.shared:
            return self.around.home_of(tool)
        return None

    def checkouts(self, folder: Path) -> tuple[Path, ...]:
        """Return the work tree around a folder and its repository's main one, if it is in one on this disk."""
        return self.around.checkouts(str(folder)) if self.on_disk else ()

    def _name(self, path: Path) -> str:
        if path.is_relative_to(self.root):
            return path.relative_to(self.root).as_posix()
        home = Path(self.around.real(self.around.expanded("~")))
        if path.is_relative_to(home):
            return f"~/{path.relative_to(home).as_posix()}"
        return str(path)

    def _real(self, path: Path) -> Path:
        if self.on_disk:
            return Path(self.around.real(str(path)))
        path = Path(os.path.normpath(path))
        inner = None
        if self.own and path.is_relative_to(self.root):
            inner = followed(self.name(path), self.own.links.get)
        if inner is None:
            return path
        return self.root / inner

    def _file(self, path: Path) -> File | None:
        file = self._read(real := self.real(path))
        if self.shared and file:
            # A personal name may be a symlink to a shared file.
            is_own_name = path != real and path.name.endswith(".local.md")
            if file.privacy >= Privacy.PRIVATE or (is_own_name and not file.store.is_admitted):
                return None
        return file

    def given(self, path: Path, reason: str) -> list[Given]:
        """Return the whole file, if it is there."""
        file = self.file(path)
        if not file:
            return []
        return [Given(path, file, reason, lines=all_lines(file))]

    def never(self, path: Path, reason: str, fix: str | None = None) -> list[Given]:
        return [
            given.withheld(NEVER, reason, Loss(fix) if fix else None) for given in self.given(path, reason)
        ]

    @property
    def own_paths(self) -> list[str]:
        """The project's instruction files that were loaded, and the symlinks to them."""
        if self.own is None:
            return []
        return [*self.own.files, *self.own.links]

    def _below(self, folder: Path) -> list[Path]:
        """Return the files in a folder of rules, at any depth."""
        if self.on_disk:
            return self.around.rules_below(str(folder))
        real = self.real(folder)
        inside = [self.root / path for path in self.own_paths]
        return sorted(folder / path.relative_to(real) for path in inside if real in path.parents)

    def _children(self, folder: Path) -> list[Path]:
        """List what lies directly in a folder, in the order of the names."""
        if self.on_disk:
            return [folder / name for name in self.around.names_in(str(folder))]
        return [folder / name for name in sorted(self._own_names.get(self.real(folder), ()))]

    @cached_property
    def _own_names(self) -> dict[Path, set[str]]:
        """The names in each folder, as far as the loaded files show them."""
        names: dict[Path, set[str]] = {}
        for path in (self.root / inner for inner in self.own_paths):
            for part in (path, *path.parents[:-1]):
                names.setdefault(part.parent, set()).add(part.name)
        return names

    def down_to(self, folder: Path, from_root: bool = False) -> list[Path]:
        """List the folders from the top of the disk, or of the project, down to a folder."""
        chain = [*reversed(folder.parents), folder]
        if from_root or not self.on_disk:
            return [f for f in chain if f.is_relative_to(self.root)]
        return chain

    def _settings(self, path: Path | None) -> dict[str, Any]:
        if path is None:
            return {}
        return parse_settings(path.as_posix(), self.text(path))

    def text(self, path: Path | None) -> str:
        if path and self.shared and path.name == "settings.local.json":
            return ""
        if path and self.own and (data := self.own.settings.get(self.name(path))) is not None:
            return decode(data)
        if path and self.on_disk:
            return self.around.text(str(path))
        return ""

    def _from_disk(self, path: Path) -> File | None:
        if not self.on_disk:
            return None
        if self.shared and path.is_relative_to(self.root):
            return self.around.project_file(str(self.root), self.name(path))
        return self.around.personal_file(str(path))


ANY_FILE = "\1"
"""The name of a file that stands for any in its folder. No pattern for certain files matches it."""


class Session(NamedTuple):
    folder: Path
    touched: Path | None = None
    """A file that the agent has read."""
    subagent: str | None = None

    @property
    def deeper(self) -> list[Path]:
        """The folders below the working one that lead to the touched file."""
        if not self.touched:
            return []
        return [f for f in reversed(self.touched.parents) if self.folder in f.parents]


def once(givens: Iterable[Given]) -> list[Given]:
    """Keep each file once, under the first name by which it is reached."""
    givens = list(givens)
    first = {given.file: given for given in reversed(givens) if given.reach == ALWAYS}
    return [given for given in givens if first.get(given.file, given) is given]
