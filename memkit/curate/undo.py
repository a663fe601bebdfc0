"""Take back the last apply to some stores."""

from collections.abc import Collection, Sequence
from pathlib import Path

from memkit.curate import diffs, journal
from memkit.curate.applying import commit, exclusively, recover, remove_empty
from memkit.curate.journal import Journal
from memkit.curate.transactions import after_writing
from memkit.errors import ChangedError, RefusedError
from memkit.formats import FORMATS
from memkit.formats.shared.draft import Draft, Edit
from memkit.formats.shared.writer import Retracts, default_agent, new_draft, writer_of
from memkit.storage.files import read_if_present
from memkit.text.words import listing


def undo_last(folder_sets: Sequence[Collection[Path]] = ()) -> list[str]:
    """Undo the last apply to the first of these sets of store folders that has had one, or else the last of all."""
    with exclusively():
        recover()
        path, last = _choose(folder_sets)
        edits = commit(_reversed(last), "undo", undoes=path.relative_to(journal.folder()).as_posix())
        remove_empty(last.new_folders)
    return [*map(_what_was_done, edits), f"Took back {_described(last)}.", *after_writing(edits)]


def _what_was_done(edit: Edit) -> str:
    place = edit.store.root / edit.path
    if edit.mode != "write":
        return f"Added a retraction: {place}"
    if edit.after is None:
        return f"Removed {place}"
    return f"Restored {place}"


def preview_undo(folder_sets: Sequence[Collection[Path]] = ()) -> list[str]:
    """Return the diff, then a sentence."""
    last = _choose(folder_sets)[1]
    return [diffs.unified(_reversed(last)), f"This would take back {_described(last)}. Nothing was written."]


def _choose(folder_sets: Sequence[Collection[Path]]) -> tuple[Path, Journal]:
    finished = list(journal.finished())
    own = (item for roots in folder_sets for item in finished if not item[1].roots.isdisjoint(roots))
    chosen = next(own, finished[0] if finished else None)
    if chosen is None or chosen[1].purpose == "undone":
        raise RefusedError("There is no apply to undo. Only a store's last one can be, and only once.")
    return chosen


def _described(entry: Journal) -> str:
    places = {f"{edit.store.name} in {edit.store.root}" for edit in entry.edits}
    stores = listing(sorted(places))
    return f"the last apply to {stores}" + (f" ({entry.summary})" if entry.summary else "")


def _reversed(entry: Journal) -> list[Edit]:
    stores = {edit.store.name: edit.store for edit in entry.edits}
    contents = {name: FORMATS[store.format].reader.read_store(store) for name, store in stores.items()}
    draft = new_draft(contents, "coordinator", default_agent())
    for edit in entry.edits:
        _reverse(draft, edit)
    return list(draft.edits.values())


def _reverse(draft: Draft, edit: Edit) -> None:
    store = edit.store
    reader = FORMATS[edit.store.format].reader
    now = read_if_present(store.root / edit.path)
    if edit.mode == "append":
        is_intact = (edit.after or b"") in (now or b"")
    else:
        is_intact = now == edit.after
    if not is_intact:
        raise ChangedError(
            f"{store.root / edit.path} has changed since the last apply, so nothing was undone. Edit it by hand."
        )
    if edit.mode == "write":
        draft.put(store, edit.path, "write", edit.before)
        return
    contents = draft.stores[store.name]
    added = {record.id for record in reader.read_file(store, edit.path, edit.after or b"").records}
    for record in (contents.by_id[name] for name in sorted(added)):
        if record.status == "superseded" and not any(
            ("supersedes", record.id) in contents.by_id[other].cites for other in added
        ):
            raise ChangedError(
                f"{record.uid} has been superseded since the last apply, so nothing was undone."
            )
        if record.status != "superseded":
            refs = [reader.reference_id(ref) for relation, ref in record.cites if relation == "supersedes"]
            replaced = None
            if refs and refs[0] not in added:
                replaced = contents.by_id.get(refs[0])
            writer = writer_of(store)
            assert isinstance(writer, Retracts), "a format that appends must also retract"
            writer.retract(draft, record, replaced)
