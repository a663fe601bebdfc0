"""What each verb of a plan does to a draft, whatever the format."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from memkit.errors import RefusedError
from memkit.formats.draft import Draft, writer_of
from memkit.formats.model import Record, Store, is_event
from memkit.formats.oacp import merges
from memkit.formats.oacp.layout import DECISIONS, PROJECT_FILES
from memkit.formats.writer import Entry
from memkit.text.secrets import mask_secrets
from memkit.text.words import comparable


def add(draft: Draft, store: Store, entry: Entry) -> None:
    if not entry.text and not entry.meta.get("detail"):
        raise ValueError("A record needs some text. Give a `body` or a `summary`.")
    refuse_secret_names(entry)
    writer_of(store).add(draft, store, entry)


def refuse_secret_names(entry: Entry) -> None:
    """A title may end up only in a file's name, in lower case, where no later scan would know it."""
    given = f"{entry.title} {entry.meta.get('id')} {entry.meta.get('slug')} {entry.tags}"
    if mask_secrets(given) != given:
        raise RefusedError(
            "The title or a tag holds what looks like a credential, so nothing was written. Leave it out."
        )


def supersede(draft: Draft, records: Sequence[Record], entry: Entry) -> None:
    first = records[0]
    if not entry.text:
        raise ValueError("What replaces a record needs some text. To only take it out of use, retire it.")
    if len({record.store for record in records}) > 1:
        raise RefusedError(
            "A record can replace only records of its own store. Promote it, then retire the others."
        )
    if dead := [record for record in records if record.status == "superseded"]:
        raise RefusedError(f"{dead[0].uid} is already superseded. Supersede what replaced it.")
    refuse_secret_names(entry)
    store = draft.store_of(first)
    if (
        first.private
        and first.shape == "file"
        and first.kind != "user"
        and not store.private
        and first.kind != "debrief"
    ):
        entry = replace(entry, meta={"private": True, **entry.meta})
    entry = replace(
        entry, kind=entry.kind or first.kind, tags=first.tags if entry.tags is None else entry.tags
    )
    writer_of(store).supersede(draft, [draft.current(record) for record in records], entry)


def promote(draft: Draft, record: Record, store: Store, given: Entry) -> None:
    writer = writer_of(store)
    text = comparable(record.text)
    for other in draft.stores[store.name].records:
        if other.live and other is not record and text and comparable(other.text) == text:
            return
    entry = Entry(
        body=record.body if given.body is None else given.body,
        kind=given.kind or writer.kind_for(store, record),
        title=given.title or (record.title if record.titled and record.title != record.id else None),
        summary=given.summary or (record.summary if given.body is None else None) or None,
        tags=record.tags if given.tags is None else given.tags,
        meta=({} if "file" in given.meta else writer.promoted(store, record)) | dict(given.meta),
        origin=record.path if is_event(record) and record.store == store.name else record.uid,
    )
    if store.format == "prd" and given.body is None:
        # Only the claim leaves a session: the rest of an observation may be raw output.
        entry = replace(entry, body=None if record.summary else record.body, title=None, tags=given.tags)
    add(draft, store, entry)


def higher_store(draft: Draft, record: Record) -> Store:
    """The store one tier up in the same tool, where there is exactly one."""
    own = draft.store_of(record)
    family = [c.store for c in draft.stores.values() if c.store.format == own.format]
    above = [s for s in family if s.tier == ("org" if own.tier in ("project", "org") else "project")]
    above = [s for s in above if s.tier == "org" or (s.project == own.project and not s.scope)]
    if len(above) != 1:
        raise ValueError(f"It is not clear where {record.uid} should go. Name the store with `to`.")
    return above[0]


def promote_merge(draft: Draft, store: Store, path: Path) -> None:
    for target, text in merges.approved_updates(path):
        file = draft.file(store, target)
        if merges.entry_key(text) not in {
            merges.entry_key(record.body) for record in (file.records if file else ())
        }:
            meta = {"source": f"merges/{path.name}"} if target == DECISIONS else {}
            add(draft, store, Entry(re.sub(r"^\*\*(.*)\*\*$", r"\1", text), PROJECT_FILES[target], meta=meta))
