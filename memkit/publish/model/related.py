"""For each record, the records of its project that are on the same topic, and the passage that shows it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from memkit.formats import FORMATS
from memkit.language.neighbours import Vectors, terms_of
from memkit.language.terms import fold
from memkit.markdown.plain_text import flattened, rough_passages
from memkit.model.record import Record, file_numbers
from memkit.sources.snapshot import Snapshot
from memkit.storage.cache import recall
from memkit.text.groups import grouped
from memkit.text.words import clip

_MOST = 4
_NEAR = 0.06
_FEWEST_SHARED = 2
_MOST_SHARED = 6
_HEADINGS = re.compile(r"\A\n*(?:#+ .*\n+)*")


_Neighbours = dict[int, list[tuple[int, list[str]]]]
"""By a record's number: the numbers of those that are near it, each with the terms that they share."""


class Relative(NamedTuple):
    uid: str
    terms: list[str]
    """The most telling of those that the two have in common."""


def relatives(snapshot: Snapshot) -> dict[str, list[Relative]]:
    """Find each record's relatives, by its uid.

    A project at a time, so that the work is about linear, and an edit costs only its own project's.
    """
    found: dict[str, list[Relative]] = {}
    stated = (
        (file.store.project, record)
        for file in snapshot.files
        for record in file.records
        if _has_topic(record) and (file.document or not FORMATS[file.store.format].reader.is_index(file))
    )
    for records in grouped(stated).values():
        near = recall("related", tuple(map(snapshot.key, records)), _Neighbours, partial(_nearest, records))
        found |= {records[n].uid: [Relative(records[m].uid, terms) for m, terms in near[n]] for n in near}
    return found


def _has_topic(record: Record) -> bool:
    """Tell whether a record takes part.

    Events are most of a large memory and nearly all that is new in it, and they name their own relations.
    """
    return record.live and not (record.is_event or record.is_housekeeping or record.kind == "pointer")


def _nearest(records: Sequence[Record]) -> _Neighbours:
    texts = [f"{r.title if r.titled else r.scope} {r.text}" for r in records]
    bags = list(map(terms_of, texts))
    vectors = Vectors(bags)
    homes = file_numbers(records)
    is_log = [record.category == "log" for record in records]
    stands = [not log for log in is_log]
    # Logs are compared apart, or they would be all the neighbours that a rule has.
    pairs = vectors.nearest(stands, stands, homes, _MOST, _NEAR)
    pairs += vectors.nearest(is_log, [True] * len(records), homes, _MOST, _NEAR)
    telling = vectors.telling_terms()
    found = defaultdict[int, list[tuple[int, list[str]]]](list)
    for _, a, b in sorted(pairs, reverse=True):
        for one, other in ((a, b), (b, a)):
            if len(found[one]) < _MOST and (is_log[one] or stands[other]):
                shared = [term for term in telling[one] if term in bags[other]][:_MOST_SHARED]
                if len(shared) >= _FEWEST_SHARED:
                    found[one].append((other, sorted(shared)))
    return dict(found)


@lru_cache(maxsize=1024)
def _passages(text: str) -> list[tuple[str, str]]:
    starts = (_HEADINGS.sub("", passage, 1)[:400] for passage in rough_passages(text))
    return [(start, fold(start)) for start in starts]


def shared_passage(text: str, terms: Sequence[str]) -> str:
    """Return the first passage that has most of the terms, which are the starts of words."""
    best, _ = max(_passages(text), key=lambda p: sum(map(p[1].__contains__, terms)), default=("", ""))
    return clip(flattened(best), 160)
