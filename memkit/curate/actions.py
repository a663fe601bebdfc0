"""Writes that need no snapshot: one transaction on a store, undo, and what follows every write."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from memkit.curate import journal
from memkit.curate.applying import commit, exclusively, recover, remove_empty
from memkit.errors import ChangedError, RefusedError
from memkit.formats import FORMATS
from memkit.formats.draft import Draft, Edit, refuse_read_only, writer_of
from memkit.formats.model import Store
from memkit.formats.writer import default_agent
from memkit.syncing.session import Session
from memkit.syncing.stores import policy_of
from memkit.text.files import read_if_present

T = TypeVar("T")
_TRIES = 50


def retrying(attempt: Callable[[], T]) -> T:
    """For a step that reads afresh each time. Other memkit processes wait; other tools may still race it."""
    with exclusively():
        recover()
        for _ in range(_TRIES):
            try:
                return attempt()
            except ChangedError:
                continue
        return attempt()


def transact(store: Store, agent: str, change: Callable[[Draft], T]) -> T:
    """Read one store, change it and write it, in the agent role."""

    def attempt() -> T:
        draft = Draft({store.name: FORMATS[store.format].reader.read_store(store)}, "agent", agent)
        result = change(draft)
        commit(list(draft.edits.values()), "agent")
        return result

    refuse_read_only(store)
    writer_of(store)
    return retrying(attempt)


def after_writing(edits: Sequence[Edit]) -> list[str]:
    """Sync the stores that do so after each write. Returns what the user should know."""
    messages = [writer_of(e.store).caveat(e.path) for e in edits if e.mode == "write" and e.before is None]
    for store in {edit.store.name: edit.store for edit in edits}.values():
        messages.append(
            writer_of(store).advice(store, [edit.path for edit in edits if edit.store.name == store.name])
        )
        if (policy := policy_of(store)) and policy.after_write and policy.enabled():
            result = Session(policy).run(pull=True, push=True)
            messages.append(f"{store.name}: {result.message}" + ("" if result.ok else ". The write stands."))
    return list(filter(None, messages))


def undo_last() -> list[str]:
    with exclusively():
        recover()
        if (last := journal.read(journal.last_path())) is None:
            raise RefusedError("There is no apply to undo. Only the last one can be, and only once.")
        stores = {edit.store.name: edit.store for edit in last.edits}
        draft = Draft(
            {name: FORMATS[s.format].reader.read_store(s) for name, s in stores.items()},
            "coordinator",
            default_agent(),
        )
        for edit in last.edits:
            _reverse(draft, edit)
        edits = commit(list(draft.edits.values()), "undo")
        remove_empty(last.new_folders)
    done = [
        f"{'Added a retraction:' if e.mode != 'write' else 'Removed' if e.after is None else 'Restored'} "
        f"{e.store.root / e.path}"
        for e in edits
    ]
    return [*done, *after_writing(edits)]


def _reverse(draft: Draft, edit: Edit) -> None:
    store, reader = edit.store, FORMATS[edit.store.format].reader
    now = read_if_present(store.root / edit.path)
    if (edit.after or b"") not in (now or b"") if edit.mode == "append" else now != edit.after:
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
            replaced = contents.by_id.get(refs[0]) if refs and refs[0] not in added else None
            writer_of(store).retract(draft, record, replaced)
