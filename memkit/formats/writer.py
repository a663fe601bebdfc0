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
    tags: list[str] | None = None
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
    def why_read_only(self, store: Store) -> str | None:
        return None

    def guard(self, draft: Draft, store: Store, path: str) -> None:
        """Refuse a path that this role may not write."""

    def add(self, draft: Draft, store: Store, entry: Entry) -> str:
        """Returns the path that it wrote."""
        raise NotImplementedError

    def edit(self, draft: Draft, record: Record, entry: Entry) -> None:
        raise unsupported(record, "edited", "supersede it")

    def supersede(self, draft: Draft, records: Sequence[Record], entry: Entry) -> None:
        raise NotImplementedError

    def retire(self, draft: Draft, record: Record, reason: str) -> None:
        self.archive(draft, record)

    def archive(self, draft: Draft, record: Record) -> None:
        raise unsupported(record, "archived", "retire it")

    def restore(self, draft: Draft, record: Record) -> None:
        raise unsupported(record, "restored", "add its text again")

    def drop_copy(self, draft: Draft, record: Record, kept: Record) -> None:
        """Take an exact duplicate out of use."""
        self.archive(draft, record)

    def retract(self, draft: Draft, record: Record, replaced: Record | None) -> None:
        """Undo an append. `replaced` is what the record superseded, which should be live again."""
        self.retire(draft, record, "undone")

    def kind_for(self, store: Store, record: Record) -> str:
        """This format's word for a record that is promoted into it."""
        raise NotImplementedError

    def promoted(self, store: Store, record: Record) -> dict[str, Any]:
        """The `meta` that it can take from such a record."""
        return {}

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
