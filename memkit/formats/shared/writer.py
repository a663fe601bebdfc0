"""How a format is written. Each method edits a draft, or refuses with the reason."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

from memkit.errors import RefusedError
from memkit.formats import FORMATS
from memkit.formats.shared.draft import Draft
from memkit.model.contents import Contents
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.storage.locks import Lock

_AGENT_VARIABLES = ("AGENT_MEMORY_AGENT", "OACP_AGENT", "AGENT_NAME", "USER")


@dataclass(frozen=True)
class Entry:
    """What a user gave for a new record, or for an edit. None means not given."""

    body: str | None = None
    kind: str | None = None
    title: str | None = None
    summary: str | None = None
    tags: Sequence[str] | None = None
    meta: Mapping[str, Any] = field(default_factory=dict)
    origin: str | None = None
    """The uid of the record that it is promoted from."""

    @property
    def text(self) -> str:
        """Summary and body, for a format that has one place for both."""
        summary = (self.summary or "").strip()
        body = (self.body or "").strip()
        if summary in body:
            return body
        return f"{summary}\n\n{body}".strip()

    def option(self, name: str, default: str = "") -> str:
        value = self.meta.get(name)
        return default if value is None else str(value)

    def changes(self, **fields: Any) -> dict[str, Any]:
        """Return what an edit sets in frontmatter: those of these fields that were given, then `meta`."""
        return {key: value for key, value in fields.items() if value is not None} | dict(self.meta)

    def only(self, what: str, *names: str) -> None:
        """Refuse `meta` that has no place, which would otherwise be dropped in silence."""
        unknown = sorted(self.meta.keys() - set(names))
        if unknown:
            raise RefusedError(
                f"{what} has no place for `{unknown[0]}`. It takes: {', '.join(names) or 'no meta'}."
            )


class Storage:
    """What applying a plan must know of a tool's files on disk."""

    def locks(self, store: Store) -> Iterable[Lock]:
        return ()

    def stage(self, path: Path) -> Path:
        """Return where a file is written before it takes its name."""
        return path.with_name(f".{path.name[:200]}.memkit.tmp")

    def other_name(self, path: str, mark: str) -> str | None:
        """Return what a new file may be called if someone else has just taken its name."""
        return None

    def derive(self, store: Store) -> None:
        """Rebuild derived files, while the locks are still held."""

    def advice(self, store: Store, paths: list[str], created: list[str]) -> list[str]:
        """Return what the user should know, or has to do next."""
        return []


class Writer:
    """The verbs of a plan. What only some tools have is in the protocols below."""

    storage = Storage()
    retire_deletes = False
    """Retiring removes the file, so it also applies to a record that is already out of use."""

    def why_read_only(self, store: Store) -> str | None:
        return None

    def guard(self, draft: Draft, store: Store, path: str) -> None:
        """Refuse a path that this role may not write."""

    def add(self, draft: Draft, store: Store, entry: Entry) -> str:
        """Add a record, and return the path that it was written to."""
        raise NotImplementedError

    def edit(self, draft: Draft, record: Record, entry: Entry) -> None:
        raise unsupported(record, "edited", "supersede it")

    def supersede(self, draft: Draft, records: Sequence[Record], entry: Entry) -> None:
        raise NotImplementedError

    def promotion(self, store: Store, record: Record, given: Entry) -> Entry:
        """Return a record as a new entry of `store`. `promoted_entry` does most of that."""
        raise NotImplementedError

    def retire(self, draft: Draft, record: Record, reason: str) -> None:
        self.archive(draft, [record])

    def archive(self, draft: Draft, records: Sequence[Record]) -> None:
        raise unsupported(records[0], "archived", "retire it")

    def restore(self, draft: Draft, record: Record) -> None:
        raise unsupported(record, "restored", "add its text again")


@runtime_checkable
class Scaffolds(Protocol):
    def scaffold(self, folder: Path, project: str | None) -> Mapping[Path, str]:
        """Return the files of an empty store in a project's folder."""


@runtime_checkable
class Retracts(Protocol):
    def retract(self, draft: Draft, record: Record, replaced: Record | None) -> None:
        """Undo an append. `replaced` is what the record superseded, which should be live again."""


@runtime_checkable
class DropsCopies(Protocol):
    def drop_copies(self, draft: Draft, copies: Mapping[Record, Record]) -> None:
        """Take exact duplicates out of use, otherwise than by archiving. Each comes with the record that stays."""


@runtime_checkable
class Indexes(Protocol):
    def add_pointers(self, draft: Draft, store: Store, paths: Sequence[str]) -> None:
        """Lead agents to these files."""


@dataclass(frozen=True)
class Move:
    """A suggested change that only a format can work out. It loses no word, and needs no other move first."""

    action: str
    reason: str
    files: Sequence[str]
    """The files whose records it may change."""
    text: str
    """What it is about. A move that was dismissed comes back when this changes."""
    run: Callable[[Draft], None]
    indexed: Collection[str] = ()
    """The files that it leads agents to."""
    private: bool = False
    """Its reason tells of something private."""
    loses_words: bool = False
    """It is the exception: what it removes has nothing left to say."""


class Known(NamedTuple):
    """What checks and judges have found out about records, by their uids."""

    categories: Mapping[str, str]
    """Only those that a judge gave."""
    untrue: Collection[str]
    opened: Collection[str]
    """Those that agents' sessions have opened, if the transcripts were read."""


class Unreached(NamedTuple):
    """A note that needs a pointer."""

    path: str
    reason: str
    is_optional: bool = False
    """Its pointer is only offered."""


@runtime_checkable
class Tidies(Protocol):
    def dropping(self, draft: Draft, store: Store, dead: Collection[str]) -> Iterable[Move]:
        """Clear the indexes of pointers that have one of these dead links."""

    def tidying(self, draft: Draft, store: Store, old: datetime, known: Known) -> Iterable[Move]:
        """Clear an index of pointers to what is superseded, and to logs from before `old`."""

    def unreached(self, draft: Draft, store: Store) -> Iterable[Unreached]:
        """List the files that need a pointer."""


@runtime_checkable
class Shrinks(Protocol):
    def shrinking(
        self, draft: Draft, store: Store, known: Known, to_list: Sequence[Record]
    ) -> Iterable[Move]:
        """Bring what agents load under its budget, with room for pointers to the notes in `to_list`."""


@runtime_checkable
class KeepsHistory(Protocol):
    """A tool with events or logs, which are summed up rather than changed."""

    def is_fixed(self, record: Record) -> bool:
        """Tell whether a record's text stays as it was first written, so that no suggestion touches it."""

    def may_repeat(self, record: Record) -> bool:
        """Tell whether a record stays even if another record says the same."""

    def is_finished(self, record: Record) -> bool:
        """Tell whether a record is a closed thread that agents still have to read."""

    def add_pattern(self, draft: Draft, store: Store, title: str, events: Sequence[Record]) -> None:
        """Draft a curated entry that cites events on one subject."""


@runtime_checkable
class TakesMerges(Protocol):
    def owns_merge(self, store: Store, path: Path) -> bool:
        """Tell whether a merge decision at this path is about this store."""

    def merge_entries(self, draft: Draft, store: Store, path: Path) -> Iterable[Entry]:
        """Return the approved updates of a merge decision. Each is added before the next is looked for."""


def why_unwritable(store: Store) -> str | None:
    format = FORMATS[store.format]
    if format.writer:
        return format.writer.why_read_only(store)
    return f"{format.label} stores are read-only"


def writer_of(store: Store) -> Writer:
    writer = FORMATS[store.format].writer
    reason = why_unwritable(store)
    if reason or writer is None:
        raise RefusedError(f"{store.name} cannot be written: {reason}.")
    return writer


def new_draft(stores: Mapping[str, Contents], role: str, agent: str) -> Draft:
    return Draft(stores, role, agent, _guard)


def _guard(draft: Draft, store: Store, path: str) -> None:
    writer_of(store).guard(draft, store, path)


def is_fixed(store: Store, record: Record) -> bool:
    writer = writer_of(store)
    return isinstance(writer, KeepsHistory) and writer.is_fixed(record)


def promoted_entry(store: Store, record: Record, given: Entry, kind: str, **meta: Any) -> Entry:
    """Make an entry of a record. `kind` and `meta` are what the format makes of it. What the user gave comes first."""
    body = given.body
    summary = given.summary
    if body is None:
        body = record.body
        summary = summary or record.summary
    title = given.title
    if not title and record.titled and record.title != record.id:
        title = record.title
    is_own_event = record.is_event and record.store == store.name
    return Entry(
        body=body,
        kind=given.kind or kind,
        title=title or None,
        summary=summary or None,
        tags=record.tags if given.tags is None else given.tags,
        meta=meta | dict(given.meta),
        origin=record.path if is_own_event else record.uid,
    )


def unsupported(record: Record, done: str, instead: str) -> RefusedError:
    return RefusedError(
        f"{record.uid} cannot be {done}: its tool only ever adds such records. Instead, {instead}."
    )


def choose_kind(entry: Entry, kinds: Sequence[str], default: str, store: Store) -> str:
    kind = entry.kind or default
    if kind not in kinds:
        raise RefusedError(f"{store.name} has no kind {kind!r}. Use one of: {', '.join(kinds)}.")
    return kind


def default_agent() -> str:
    return next(filter(None, map(os.environ.get, _AGENT_VARIABLES)), "unknown")
