"""The part of a build's work that needs none of the rest. For a large memory, another process does it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from functools import partial
from typing import NamedTuple

from memkit.api.claim_counts import ClaimCounts, claim_counts
from memkit.checks.run import Checkup
from memkit.gate.audience import PUBLIC
from memkit.gate.gate import Gate
from memkit.model.finding import Finding
from memkit.publish.build.background import here, in_another_process
from memkit.publish.model.publication import Past
from memkit.publish.model.related import Relative, relatives
from memkit.sources.changes import read_changes
from memkit.sources.edited_lines import edited_lines
from memkit.sources.lost_stores import removals_with_their_stores
from memkit.sources.moves import with_moves
from memkit.storage.cache import open_cache, shareable

_LARGE = 2_000_000
"""In bytes of memory. Less takes no longer than starting a process."""


class Rest(NamedTuple):
    """The results that only the pages wait for."""

    compared_in_all: int | None
    """How many findings comparing all records gives. None if the view has every record as it is."""
    past: Past
    claim_counts: ClaimCounts
    related: dict[str, list[Relative]]


class Aside(NamedTuple):
    """Functions that wait for the results."""

    compared: Callable[[], list[Finding]]
    """What comparing the view's records finds. It comes first, since the cleanup steps wait for it."""
    rest: Callable[[], Rest]


@contextmanager
def working_aside(gate: Gate, now: datetime) -> Iterator[Aside]:
    """Start the work."""
    is_large = sum(len(file.data) for file in gate.whole.files) >= _LARGE
    with in_another_process(gate) if is_large else nullcontext(here(gate)) as start:
        yield Aside(start(partial(_compared, now)), start(partial(_rest, now)))


@contextmanager
def sharing_public_texts(gate: Gate) -> Iterator[None]:
    """Open the cache, and let that of a CI job keep what is worked out from the texts that are published anyway."""
    with open_cache() as cache:
        if gate.audience == PUBLIC:
            cache.public_texts.update(text for r in gate.view.records for text in (r.text, r.body))
        yield


def _compared(now: datetime, gate: Gate) -> list[Finding]:
    with sharing_public_texts(gate):
        return Checkup(gate.whole, gate.whole.settings.check, now).of_records(gate.view)


def _rest(now: datetime, gate: Gate) -> Rest:
    with sharing_public_texts(gate):
        checkup = Checkup(gate.whole, gate.whole.settings.check, now)
        differs = gate.view.left_out or gate.masked_records
        in_all = len(checkup.of_records(gate.whole)) if differs else None
        with shareable(gate.audience == PUBLIC):
            related = relatives(gate.view)
        return Rest(in_all, _past(gate), claim_counts(gate, checkup.claims), related)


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
