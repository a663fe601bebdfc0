"""Refuses a step that would make a private record's words less private."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from memkit.errors import RefusedError
from memkit.formats import FORMATS
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.privacy.decision import why_private
from memkit.privacy.ignored import is_ignored, is_tracked, note_ignored
from memkit.privacy.reasons import Privacy, privacy_of
from memkit.text.groups import grouped

if TYPE_CHECKING:
    from memkit.formats.shared.draft import Draft, Edit


def refuse_exposure(draft: Draft, source: Record, touched: Mapping[tuple[str, str], Edit | None]) -> None:
    """Refuse a step that writes anything from a private record which is less private than that record."""
    for name, paths in grouped(touched).items():
        store = draft.stores[name].store
        if source.privacy == Privacy.PERSONAL:
            note_ignored(store, paths)
        for path in paths:
            for record in _new_records(draft, store, path, touched[name, path]):
                exposure = _exposure(draft, source, record)
                if exposure:
                    raise RefusedError(
                        f"{source.uid} is private, and this would {exposure}. "
                        "If that is meant, pass make_public=True (--make-public); for `retire`, use `archive`."
                    )


def _new_records(draft: Draft, store: Store, path: str, earlier: Edit | None) -> list[Record]:
    """List the records that a step has added or changed.

    A note that was private counts as new, since an edit may have taken its mark away.
    """
    old = draft.stores[store.name].records_in(path)
    if earlier and earlier.after:
        old = old + FORMATS[store.format].reader.read_file(store, path, earlier.after).records
    known = {record.id for record in old if not record.private or record.shape == "entry"}
    new = [record for record in draft.records(store, path) if record.id not in known]
    as_it_was = {(record.id, record.privacy, record.text) for record in old}
    return [record for record in new if (record.id, record.privacy, record.text) not in as_it_was]


def _exposure(draft: Draft, source: Record, new: Record) -> str | None:
    store = draft.store_of(new)
    privacy = privacy_of(why_private(store, new.path, new.withheld))
    if new.kind == "pointer":
        # It is as private as its target, which is judged by itdraft.
        privacy = max(privacy, Privacy.PRIVATE)
    if privacy < min(source.privacy, Privacy.PRIVATE):
        return "make it public"
    home = draft.store_of(source)
    # A store with only ignored files is personal as a whole, yet git may well add a new file to it.
    leaves_ignored = is_ignored(home, source.path) and not is_ignored(store, new.path)
    if (
        (privacy < source.privacy or leaves_ignored)
        and store.repository
        and not is_tracked(home, source.path)
    ):
        return f"put its words into {new.path}, which git does not ignore"
    return None
