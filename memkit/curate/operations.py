"""What each verb of a plan does to a draft, whatever the format."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from memkit.curate.readback import Intent, proving
from memkit.errors import RefusedError, UsageError
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Entry, TakesMerges, writer_of
from memkit.language.sameness import comparable
from memkit.language.terms import split_words
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.privacy.reasons import Privacy
from memkit.secrets.finder import mask_secrets


def add(draft: Draft, store: Store, entry: Entry) -> None:
    if not entry.text and not entry.meta.get("detail"):
        raise UsageError("A record needs some text. Give a `body` or a `summary`.")
    refuse_secret_names(entry)
    with proving(draft, Intent(text=entry.text, entries=1)):
        writer_of(store).add(draft, store, entry)


def edit(draft: Draft, record: Record, entry: Entry) -> None:
    with proving(draft, Intent([record], entry.text, entries=1)):
        writer_of(draft.store_of(record)).edit(draft, record, entry)


def retire(draft: Draft, record: Record, reason: str) -> None:
    writer = writer_of(draft.store_of(record))
    if not writer.retire_deletes:
        refuse_if_gone(record)
    with proving(draft, Intent([record], entries=1)):
        writer.retire(draft, record, reason)


def archive(draft: Draft, records: Sequence[Record]) -> None:
    """Archive records of one store. A pointer that is chosen with its topic has already left with it."""
    archived = next((record for record in records if record.status == "archived"), None)
    if archived:
        raise RefusedError(f"{archived.uid} is already archived.")
    for is_pointer in (False, True):
        group = [r for r in records if (r.kind == "pointer") == is_pointer]
        group = [draft.current(r) for r in group if not is_pointer or draft.find(r)]
        if group:
            with proving(draft, Intent(group, keeps_words=True)):
                writer_of(draft.store_of(group[0])).archive(draft, group)


def restore(draft: Draft, record: Record) -> None:
    if record.live or record.status == "proposed":
        raise RefusedError(f"{record.uid} is not archived, so there is nothing to restore.")
    with proving(draft, Intent([record], entries=1, keeps_words=True)):
        writer_of(draft.store_of(record)).restore(draft, record)


def refuse_secret_names(entry: Entry) -> None:
    """Refuse a credential in a title or a tag.

    A title may end up only in a file's name, in lower case, where no later scan would know it.
    """
    given = f"{entry.title} {entry.meta.get('id')} {entry.meta.get('slug')} {entry.tags}"
    if mask_secrets(given) != given:
        raise RefusedError(
            "The title or a tag holds what looks like a credential, so nothing was written. Leave it out."
        )


def supersede(draft: Draft, records: Sequence[Record], entry: Entry) -> None:
    first = records[0]
    if not entry.text:
        raise UsageError("What replaces a record needs some text. To only take it out of use, retire it.")
    if len({record.store for record in records}) > 1:
        raise RefusedError(
            "A record can replace only records of its own store. Promote it, then retire the others."
        )
    for record in records:
        refuse_if_gone(record)
    refuse_secret_names(entry)
    store = draft.store_of(first)
    is_private_anyway = store.private or first.kind == "user" or first.privacy != Privacy.PRIVATE
    if first.private and first.shape != "entry" and not is_private_anyway:
        entry = replace(entry, meta={"private": True, **entry.meta})
    entry = replace(
        entry, kind=entry.kind or first.kind, tags=first.tags if entry.tags is None else entry.tags
    )
    current = [draft.current(record) for record in records]
    with proving(draft, Intent(current, entry.text, entries=len(records))):
        writer_of(store).supersede(draft, current, entry)


def refuse_if_gone(record: Record) -> None:
    if record.status == "superseded":
        raise RefusedError(f"{record.uid} is already superseded. Choose the record that replaced it.")
    if record.status == "archived":
        raise RefusedError(f"{record.uid} is already archived. To change it, restore it first.")


def promote(draft: Draft, record: Record, store: Store, given: Entry) -> None:
    """Copy a record into a store, unless that already has this text."""
    if record.store == store.name and not record.is_event and record.tier == store.tier and not given.meta:
        raise RefusedError(f"{record.uid} is already in {store.name}. Name another store with `to`.")
    entry = writer_of(store).promotion(store, record, given)
    text = comparable(entry.text)
    words = _words(entry.text)
    for other in draft.stores[store.name].records:
        if not other.live or other is record or (record.store == store.name and other.is_event):
            continue
        # An earlier promotion has its title and origin written around the text.
        is_copy = (entry.origin or record.uid) in f"{other.body} {other.cites}" and words in _words(
            other.text
        )
        if text and (is_copy or comparable(other.text) == text):
            return
    add(draft, store, entry)


def _words(text: str) -> str:
    return " ".join(split_words(text.casefold()))


def higher_store(draft: Draft, record: Record) -> Store:
    """Return the store one tier up in the same tool, where there is exactly one."""
    own = draft.store_of(record)
    family = [c.store for c in draft.stores.values() if c.store.format == own.format]
    above = [s for s in family if s.tier == ("org" if own.tier in ("project", "org") else "project")]
    above = [s for s in above if s.tier == "org" or (s.project == own.project and not s.scope)]
    if len(above) != 1:
        raise UsageError(f"It is not clear where {record.uid} should go. Name the store with `to`.")
    return above[0]


def promote_merge(draft: Draft, store: Store, path: Path) -> None:
    writer = writer_of(store)
    if not isinstance(writer, TakesMerges) or store.tier != "project":
        raise UsageError(f"{store.name} takes no merge decisions. Name an OACP project store with `to`.")
    for entry in writer.merge_entries(draft, store, path):
        add(draft, store, entry)
