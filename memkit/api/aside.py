"""The part of a build's work that needs none of the rest. For a large memory, another process does it."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import NamedTuple

from memkit.api.claim_counts import ClaimCounts, claim_counts
from memkit.checks.run import Checkup
from memkit.gate.audience import PUBLIC, Audience
from memkit.gate.gate import Gate
from memkit.model.finding import Finding
from memkit.publish.build.background import in_another_process
from memkit.publish.model.publication import Past
from memkit.publish.model.related import Relative, relatives
from memkit.sources.changes import read_changes
from memkit.sources.edited_lines import edited_lines
from memkit.sources.loading import garbage_collection_paused
from memkit.sources.lost_stores import removals_with_their_stores
from memkit.sources.moves import with_moves
from memkit.sources.snapshot import Snapshot
from memkit.storage.cache import open_cache, shareable

_LARGE = 2_000_000
"""In bytes of memory. Less takes no longer than starting a process."""


class Aside(NamedTuple):
    compared: list[Finding]
    """What comparing the view's records finds."""
    compared_in_all: int
    """How many findings comparing all records gives."""
    past: Past
    claim_counts: ClaimCounts
    related: dict[str, list[Relative]]


@contextmanager
def working_aside(gate: Gate, now: datetime) -> Iterator[Callable[[], Aside]]:
    """Start the work, and give a function that waits for its result."""
    if sum(len(file.data) for file in gate.whole.files) < _LARGE:
        yield partial(_work, gate, now)
        return
    # Pickled here, since the pool would do it in a thread while the build goes on changing the memory's caches.
    with in_another_process(partial(_work_on_copy, pickle.dumps((gate.whole, gate.audience)), now)) as result:
        yield result


def share_public_texts(gate: Gate) -> None:
    """Let the cache of a CI job keep what is worked out from the texts that are published anyway."""
    if gate.audience == PUBLIC:
        with open_cache() as cache:
            cache.public_texts.update(text for r in gate.view.records for text in (r.text, r.body))


def _work_on_copy(pickled: bytes, now: datetime) -> Aside:
    with open_cache(), garbage_collection_paused():
        memory: tuple[Snapshot, Audience] = pickle.loads(pickled)
        gate = Gate(*memory)
        share_public_texts(gate)
        return _work(gate, now)


def _work(gate: Gate, now: datetime) -> Aside:
    checkup = Checkup(gate.whole, gate.whole.settings.check, now)
    compared = checkup.of_records(gate.view)
    # Where the view has every record as it is, the records need not be compared a second time.
    differs = gate.view.left_out or gate.masked_records
    in_all = checkup.of_records(gate.whole) if differs else compared
    with shareable(gate.audience == PUBLIC):
        related = relatives(gate.view)
    return Aside(compared, len(in_all), _past(gate), claim_counts(gate, checkup.claims), related)


def _past(gate: Gate) -> Past:
    whole = gate.whole
    view = gate.view
    changes = read_changes(whole, view.by_name)
    moved = list(with_moves(whole, changes))
    renames = gate.changes([change for change in changes if change.previous_uid])
    shown = gate.changes(moved)
    stores = [whole.store(name).store for name in view.by_name if name in whole.by_name]
    lost = gate.with_people_masked(list(removals_with_their_stores(whole, stores)))
    return Past(shown, renames, gate.removals(moved), lost, edited_lines(whole, view, shown))
