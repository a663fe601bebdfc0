"""Everything that one load read. The dataframes, checks and site are all views of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

from memkit.errors import NotFoundError
from memkit.formats import FORMATS
from memkit.model.contents import Contents, File
from memkit.model.finding import Finding
from memkit.model.links import Link, Linker
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.sources.masking import PublicMasker, SecretMasker
from memkit.sources.settings import Settings, Source
from memkit.text.words import listing


@dataclass(frozen=True)
class Request:
    """What was asked for, so that it can be read again."""

    here: Path
    sources: tuple[Source, ...] = ()
    local: bool = False
    at: str | date | None = None
    allow_missing: bool = False
    instructions: str | None = None
    """`read`, `publish` or `off`. By default the settings decide, and else it is `read`."""
    project_only: bool = False
    """Only what an agent working in `here` is given."""
    git_only: bool = False
    """Only what a commit here could hold: no other repository, and no personal file that git does not track."""
    only: frozenset[Path] | None = None
    """The folders of the only sources to read."""
    read_only: str | None = None
    settings: Settings | None = None
    """Used instead of looking for `memkit.toml`."""
    demo: bool = False
    stores: tuple[Store, ...] | None = None
    """Read as they are, with no search: the stores of a scratch copy."""


class _Keys(dict[Record, str]):
    """Works out each record's key once. Unlike `functools.cache`, it can be pickled with its memory."""

    def __missing__(self, record: Record) -> str:
        self[record] = key = record.key()
        return key


@dataclass(eq=False)
class Snapshot:
    request: Request
    settings: Settings
    stores: list[Contents]
    searched: list[Path] = field(default_factory=list)
    notices: list[Finding] = field(default_factory=list)
    is_view: bool = False
    """It has passed the gate: it is masked already, and has nothing of what its readers may not see."""
    left_out: int = 0
    """Of a view, how many private records did not pass."""
    hides_secrets: bool = False
    """Its tables and texts come masked, for printing."""

    @cached_property
    def mask(self) -> SecretMasker:
        """The masker for whatever is shown. It hides secrets, and in a public view local paths too."""
        if self.is_view:
            return PublicMasker(self.stores, ())
        return SecretMasker(self.stores)

    @cached_property
    def keys(self) -> dict[Record, str]:
        """`Record.key`, worked out once for each record."""
        return _Keys()

    @property
    def key(self) -> Callable[[Record], str]:
        return self.keys.__getitem__

    def masked(self, records: Iterable[Record]) -> list[Record]:
        return list(records if self.is_view else map(self.mask.record, records))

    @property
    def files(self) -> list[File]:
        return [file for contents in self.stores for file in contents.files.values()]

    @cached_property
    def records(self) -> list[Record]:
        return [record for contents in self.stores for record in contents.records]

    @cached_property
    def by_uid(self) -> dict[str, Record]:
        return {record.uid: record for record in self.records}

    @cached_property
    def by_name(self) -> dict[str, Contents]:
        return {contents.store.name: contents for contents in self.stores}

    @property
    def problems(self) -> list[Finding]:
        return [*self.notices, *(problem for contents in self.stores for problem in contents.problems)]

    @cached_property
    def links(self) -> list[Link]:
        return Linker(self.stores).links()

    def store(self, name: str) -> Contents:
        if name not in self.by_name:
            raise NotFoundError(
                f"No store is called {name!r}. The stores are: {listing(list(self.by_name), 12) or 'none'}."
            )
        return self.by_name[name]

    def sole(self, format: str, name: str | None) -> Contents:
        """Return a project's store of one format.

        Of several, it is the named one, or else the one that is used here.
        """
        stores = [c for c in self.stores if c.store.format == format and c.store.tier == "project"]
        chosen = [contents for contents in stores if name in (None, contents.store.name)]
        if len(chosen) > 1:
            chosen = [contents for contents in chosen if contents.store.root == self.nearest(format)]
        if len(chosen) != 1:
            names = listing([c.store.name for c in stores], 12) or f"none; `memkit init {format}` makes one"
            raise NotFoundError(f"Name one {format} store. Those loaded are: {names}.")
        return chosen[0]

    def nearest(self, format: str) -> Path:
        """Return where the owning tool would keep its store for an agent that works here."""
        return next(iter(FORMATS[format].finder.for_project(self.request.here))).resolve()

    def record(self, uid: str) -> Record:
        """Find a record by uid, or by id if only one record has it."""
        if uid in self.by_uid:
            return self.by_uid[uid]
        matches = [contents.by_id[uid] for contents in self.stores if uid in contents.by_id]
        if len(matches) == 1:
            return matches[0]
        hint = "`memkit ls` lists the uids."
        if matches:
            hint = f"Give one of: {listing([r.uid for r in matches])}."
        raise NotFoundError(f"No record has the uid {uid!r}. {hint}")

    def nothing_found(self) -> str:
        places = "".join(f"\n  {path}" for path in dict.fromkeys(self.searched))
        return (
            f"No agent memory was found. Looked in:{places}\n"
            "Name a folder that holds some, or try the demo: `memkit ls --demo`, or `memkit.demo()`."
        )
