"""Writes that need no snapshot: one transaction on a store, and what follows every write."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from memkit.curate.applying import commit, exclusively, recover
from memkit.errors import ChangedError
from memkit.formats import FORMATS
from memkit.formats.shared.draft import Draft, Edit, refuse_read_only
from memkit.formats.shared.writer import new_draft, writer_of
from memkit.model.store import Store
from memkit.syncing.session import Session
from memkit.syncing.stores import policy_of

T = TypeVar("T")
_TRIES = 50


def retrying(attempt: Callable[[], T]) -> T:
    """Run a step that reads afresh, again whenever another tool has raced it. Other memkit processes wait."""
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
        draft = new_draft({store.name: FORMATS[store.format].reader.read_store(store)}, "agent", agent)
        result = change(draft)
        commit(list(draft.edits.values()), "agent")
        return result

    refuse_read_only(store)
    writer_of(store)
    return retrying(attempt)


def after_writing(edits: Sequence[Edit]) -> list[str]:
    """Sync the stores that do so after each write. Returns what the user should know."""
    messages = []
    for store in {edit.store.name: edit.store for edit in edits}.values():
        own = [edit for edit in edits if edit.store.name == store.name]
        created = [edit.path for edit in own if edit.mode == "write" and edit.before is None]
        messages += writer_of(store).storage.advice(store, [edit.path for edit in own], created)
        policy = policy_of(store)
        if policy and policy.after_write and policy.enabled():
            result = Session(policy).run(pull=True, push=True)
            messages.append(f"{store.name}: {result.message}" + ("" if result.ok else ". The write stands."))
    return messages
