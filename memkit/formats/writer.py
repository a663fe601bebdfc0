"""How a format is written. Each method edits a draft, or refuses with the reason."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memkit.errors import RefusedError
from memkit.formats.model import Record, Store
from memkit.text.locks import Lock

if TYPE_CHECKING:
    from memkit.formats.draft import Draft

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
        summary, body = (self.summary or "").strip(), (self.body or "").strip()
        return body if summary in body else f"{summary}\n\n{body}".strip()

    def option(self, name: str, default: str = "") -> str:
        value = self.meta.get(name)
        return default if value is None else str(value)

    def only(self, what: str, *names: str) -> None:
        """Refuse `meta` that has no place, which would otherwise be dropped in silence."""
        if unknown := sorted(self.meta.keys() - set(names)):
            raise RefusedError(
                f"{what} has no place for `{unknown[0]}`. It takes: {', '.join(names) or 'no meta'}."
            )


class Writer:
    retire_deletes = False
    """Retiring removes the file, so it also applies to a record that is already out of use."""

    def why_read_only(self, store: Store) -> str | None:
        return None

    def guard(self, draft: Draft, store: Store, path: str) -> None:
        """Refuse a path that this role may not write."""

    def is_fixed(self, record: Record) -> bool:
        """Whether its text stays as it was first written, so that no suggestion touches it."""
        return False

    def may_repeat(self, record: Record) -> bool:
        """Whether it stays even if another record says the same."""
        return self.is_fixed(record)

    def is_finished(self, record: Record) -> bool:
        """Whether it is a closed thread that agents still have to read."""
        return False

    def add(self, draft: Draft, store: Store, entry: Entry) -> str:
        """Returns the path that it wrote."""
        raise NotImplementedError

    def edit(self, draft: Draft, record: Record, entry: Entry) -> None:
        raise unsupported(record, "edited", "supersede it")

    def supersede(self, draft: Draft, records: Sequence[Record], entry: Entry) -> None:
        raise NotImplementedError

    def retire(self, draft: Draft, record: Record, reason: str) -> None:
        self.archive(draft, [record])

    def archive(self, draft: Draft, records: Sequence[Record]) -> None:
        raise unsupported(records[0], "archived", "retire it")

    def restore(self, draft: Draft, record: Record) -> None:
        raise unsupported(record, "restored", "add its text again")

    def drop_copies(self, draft: Draft, copies: Mapping[Record, Record]) -> None:
        """Take exact duplicates out of use. Each is given with the record that stays."""
        self.archive(draft, list(copies))

    def retract(self, draft: Draft, record: Record, replaced: Record | None) -> None:
        """Undo an append. `replaced` is what the record superseded, which should be live again."""
        self.retire(draft, record, "undone")

    def kind_for(self, store: Store, record: Record) -> str:
        """This format's word for a record that is promoted into it."""
        raise NotImplementedError

    def promoted(self, store: Store, record: Record) -> dict[str, Any]:
        """The `meta` that it can take from such a record."""
        return {}

    def promotion(self, store: Store, record: Record, given: Entry) -> Entry:
        """A record as a new entry of `store`. What the user gave comes first."""
        return Entry(
            body=record.body if given.body is None else given.body,
            kind=given.kind or self.kind_for(store, record),
            title=given.title or (record.title if record.titled and record.title != record.id else None),
            summary=given.summary or (record.summary if given.body is None else None) or None,
            tags=record.tags if given.tags is None else given.tags,
            meta=({} if "file" in given.meta else self.promoted(store, record)) | dict(given.meta),
            origin=record.path if record.is_event and record.store == store.name else record.uid,
        )

    def owns_merge(self, store: Store, path: Path) -> bool:
        """Whether a merge decision at this path is about this store."""
        return False

    def merge_entries(self, draft: Draft, store: Store, path: Path) -> Iterable[Entry]:
        """The approved updates of a merge decision. Each is added before the next is looked for."""
        raise ValueError(f"{store.name} takes no merge decisions. Name an OACP project store with `to`.")

    def add_pattern(self, draft: Draft, store: Store, title: str, events: Sequence[Record]) -> None:
        """Draft a curated entry that cites events on one subject."""
        raise RefusedError(f"{store.name} has no place for what its events have in common.")

    def add_pointers(self, draft: Draft, store: Store, paths: Sequence[str]) -> None:
        """Lead agents to these files."""
        raise RefusedError(f"{store.name} has no index.")

    def over_budget(self, draft: Draft, store: Store) -> str | None:
        """The file that `shrink` would shorten, if it needs that."""
        return None

    def shrink(self, draft: Draft, store: Store) -> None:
        """Move text out of that file, losing none."""
        raise NotImplementedError

    def locks(self, store: Store) -> Iterable[Lock]:
        return ()

    def stage(self, path: Path) -> Path:
        """Where a file is written before it takes its name."""
        return path.with_name(f".{path.name[:200]}.memkit.tmp")

    def derive(self, store: Store) -> None:
        """Rebuild derived files, while the locks are still held."""

    def advice(self, store: Store, paths: list[str]) -> str | None:
        """What the user has to do next."""
        return None

    def caveat(self, path: str) -> str | None:
        """What the user should know about a file that was just created."""
        return None

    def scaffold(self, folder: Path, project: str | None) -> Mapping[Path, str]:
        """The files of an empty store in a project's folder."""
        raise NotImplementedError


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
