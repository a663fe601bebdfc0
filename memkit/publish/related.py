"""For each record, the passages of other records that are on the same topics."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import permutations

from memkit.formats.contents import Contents
from memkit.formats.model import Record
from memkit.health.neighbours import terms_of
from memkit.health.topics import find_topics
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped
from memkit.text.memo import recall
from memkit.text.words import clip, flattened

_MOST, _FEWEST_SHARED = 4, 2
Related = dict[str, list[tuple[str, str]]]
"""By uid: the other record's uid, and its passage."""


def related_passages(snapshot: Snapshot, keys: Mapping[Record, str]) -> Related:
    """A project at a time, so that the work is about linear, and an edit costs only its own project's."""
    found: Related = {}
    for stores in grouped((contents.store.project, contents) for contents in snapshot.stores).values():
        part = replace(snapshot, stores=list(map(_without_events, stores)))
        found |= recall("related " + "".join(map(keys.__getitem__, part.records)), partial(_related, part))
    return found


def _without_events(contents: Contents) -> Contents:
    """Events are most of a large memory and nearly all that is new in it, and they name their own relations."""
    kept = {path: file for path, file in contents.files.items() if not any(r.is_event for r in file.records)}
    return replace(contents, files=kept)


def _related(snapshot: Snapshot) -> Related:
    weights: dict[str, Counter[str]] = defaultdict(Counter)
    texts: dict[tuple[str, str], str] = {}
    terms = cache(lambda text: set(terms_of(text[:600])))
    for topic in find_topics(snapshot):
        said = {p.record.uid: p.text for p in topic.passages if p.record.kind != "pointer"}
        for one, other in permutations(said, 2):
            # A topic is a chain of likenesses, whose two ends may have nothing in common.
            shared = len(terms(said[one]) & terms(said[other]))
            if shared >= _FEWEST_SHARED and shared > weights[one][other]:
                weights[one][other], texts[one, other] = shared, said[other]
    return {
        one: [
            (other, clip(flattened(texts[one, other][:400]), 160)) for other, _ in others.most_common(_MOST)
        ]
        for one, others in weights.items()
    }
