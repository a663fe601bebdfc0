"""Run steps on a draft, those of one kind together, and tell which files each changed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby

from memkit.curate.step import Step
from memkit.errors import RefusedError
from memkit.formats.shared.draft import Draft
from memkit.model.record import Record
from memkit.secrets.finder import mask_secrets

Refused = Callable[[Step, RefusedError], None]
_BATCHED = ("archive", "merge", "mend", "rename", "update", "index", "quote")


def run_steps(
    draft: Draft, by_uid: Mapping[str, Record], steps: Iterable[Step], refused: Refused | None
) -> Iterator[Step]:
    """Run steps, and yield those that changed a file.

    One that breaks a rule goes to `refused`, if given, and the rest run.
    """
    pending = [list(group) for _, group in groupby(steps, _batch_key)][::-1]
    while pending:
        batch = pending.pop()
        try:
            paths = _run_batch(draft, batch)
        except RefusedError as refusal:
            if refused is None:
                raise
            if len(batch) == 1:
                refused(batch[0], refusal)
            else:
                pending += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            continue
        for step, own in zip(batch, _share_out(draft, by_uid, paths, batch), strict=True):
            step.paths = own
            step.reason = mask_secrets(step.reason)
            if own:
                yield step


def _batch_key(step: Step) -> object:
    """Return what the steps of one batch have in common.

    Edits and promotions are proved one at a time, and may turn out to change nothing.
    """
    privacy = step.must_stay_private and step.must_stay_private.privacy
    if step.action in _BATCHED:
        return (step.run, step.store, privacy)
    return step.id


def _run_batch(draft: Draft, batch: list[Step]) -> list[str]:
    first = batch[0]
    if first.run is None:
        raise RefusedError("A saved plan is applied whole. Pick its steps before saving it.")
    with draft.step(first.must_stay_private) as paths:
        first.run(draft, [step.item for step in batch])
    return paths


def _share_out(
    draft: Draft, by_uid: Mapping[str, Record], paths: list[str], batch: list[Step]
) -> list[list[str]]:
    """Return each step's files: its record's, those made for that record, and any that serve them all."""
    if len(batch) == 1:
        return [paths]
    records = [by_uid[step.uid or ""] for step in batch]
    owners: dict[str | None, set[str]] = defaultdict(set)
    places = {record.path for record in records}
    changed = set(paths)
    for path in changed - places:
        owners[draft.made_for.get((batch[0].store, path))].add(path)
    return [sorted(owners[r.uid] | owners[None] | ({r.path} & changed)) for r in records]
