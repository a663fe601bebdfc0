"""Bring an index under its budget by moving the least that will do: logs, finished work, and then judged details."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

from memkit.formats.indexed.entries import Index
from memkit.formats.indexed.index import index_view, pointer_to
from memkit.formats.indexed.layout import INDEX
from memkit.formats.indexed.shelves import Shelf, by_shelf, index_after, shelve
from memkit.formats.indexed.units import Outline, Sort, Unit
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Known, Move
from memkit.markdown.plain_text import plain
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.text.encoding import rewrite
from memkit.text.words import clip, count, listing

_WHY = {
    Sort.LOG: "it is a log of past work",
    Sort.FINISHED: "it is marked as finished, or replaced",
    Sort.DETAIL: "a judge found no rule or open work in it",
}
_BY_USAGE = "; pointers to notes that your transcripts show as opened stay"
_NEW_HEADING = "\n## Session logs\n\n"
"""The most that a new pointer needs beside its own line."""


def share_used(index: Index, text: str, to_list: Sequence[Record] = ()) -> float:
    """Return how much of its tightest budget an index would use with this text, and with pointers to more notes."""
    if to_list:
        text += _NEW_HEADING + "\n".join(map(pointer_to, to_list))
    old = index.draft.data(index.store, INDEX)
    # Only line ends can change the size, and only a file that has such is worth the slow way of keeping them.
    data = rewrite(old, text) if old and b"\r" in old else text.encode()
    return max((budget.share for budget in index_view(index.store, data).budgets), default=0)


def shrinking(draft: Draft, store: Store, known: Known, to_list: Sequence[Record]) -> Iterator[Move]:
    """Yield a move for each file that takes text. They make room for pointers to the notes in `to_list` too."""
    index = Index(draft, store)
    if share_used(index, index.text, to_list) <= 1:
        return

    def fits(room_for: Sequence[Record], units: list[Unit]) -> bool:
        return share_used(index, index_after(index, by_shelf(index, units, known)), room_for) <= 1

    movable = Outline(index).movable(known)
    if to_list and not fits(to_list, movable):
        to_list = ()  # No text moves for the sake of pointers that would not fit even so.
    is_cut = share_used(index, index.text) > 1
    unopened = [unit for unit in movable if not _leads_to_any(index, unit, known.opened)]
    goes_by_usage = len(unopened) < len(movable) and fits(to_list, unopened)
    if goes_by_usage:
        movable = unopened
    leaving = _least(index, movable, partial(fits, to_list)) if is_cut or to_list else []
    for shelf, units in by_shelf(index, leaving, known).items():
        yield Move(
            "shrink",
            _reason(shelf, units, is_cut) + (_BY_USAGE if goes_by_usage else ""),
            [INDEX, shelf.path],
            "\n".join(index.source(*unit.span) for unit in units),
            partial(shelve, store=store, shelf=shelf, chosen=units),
            private=index.is_private or any(index.is_hidden(e) for u in units for e in u.entries),
        )


def _leads_to_any(index: Index, unit: Unit, uids: Collection[str]) -> bool:
    notes = map(index.target, unit.entries) if uids else ()
    return any(note and note.uid in uids for note in notes)


def _least(index: Index, movable: list[Unit], fits: Callable[[list[Unit]], bool]) -> list[Unit]:
    """Choose what leaves. Where nothing makes the index fit, the past still makes room for some of what is cut."""
    past = [unit for unit in movable if unit.sort < Sort.DETAIL]
    past.sort(key=lambda unit: (unit.sort, unit.day.timestamp() if unit.day else 0))
    if fits(past):
        return _shortest_run(past, fits)
    details = [unit for unit in movable if unit.sort == Sort.DETAIL]
    if not fits(past + details):
        return past if any(_is_loaded(index, unit) for unit in past) else []
    details.sort(key=lambda unit: len(index.source(*unit.span)))
    # The smallest section that is enough by itself, or else the fewest.
    enough = bisect_left(details, True, key=lambda unit: fits([*past, unit]))
    return past + (
        details[enough : enough + 1] or _shortest_run(details[::-1], lambda some: fits(past + some))
    )


def _is_loaded(index: Index, unit: Unit) -> bool:
    return share_used(index, index.source(1, unit.span[0])) <= 1


def _shortest_run(units: list[Unit], fits: Callable[[list[Unit]], bool]) -> list[Unit]:
    """Take units from the start until they are enough, and then give back the first ones that are not needed.

    A pointer can outweigh one small unit, so the run may be a unit longer than it must be. It always fits.
    """
    end = bisect_left(range(len(units)), True, key=lambda end: fits(units[:end]))
    start = bisect_left(range(1, end + 1), True, key=lambda start: not fits(units[start:end]))
    return units[start:end]


def _reason(shelf: Shelf, units: list[Unit], is_cut: bool) -> str:
    names = [f'"{clip(plain(unit.heading.text), 60)}"' for unit in units if unit.heading]
    loose = len(units) - len(names)
    what = " and ".join(filter(None, [listing(names, 3), count(loose, "entry") if loose else ""]))
    lines = count(sum(unit.span[1] - unit.span[0] + 1 for unit in units), "line")
    need = "is over its budget" if is_cut else "has no room for the notes that it lacks"
    why = ", or ".join(dict.fromkeys(_WHY[unit.sort] for unit in units))
    return f"move {what} ({lines}) to {shelf.path}, since {INDEX} {need}: {why}"
