"""Lessons that several agents or projects have each learnt for themselves."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from memkit.claims.passage_keys import project_of
from memkit.language.likeness import groups_of, overlap
from memkit.language.neighbours import Pair, Vectors, terms_of
from memkit.model.record import Record
from memkit.storage.cache import recall
from memkit.text.groups import Numbering

LEARNERS = 3
_NEAR = 0.25
"""The cosine that makes two notes worth comparing. Notes that merely share a subject reach it too."""
_SHARED_WORDS = 0.5
"""The share of their words that any two wordings of one lesson have in common."""
_OPENING = 600


def _is_lesson(record: Record) -> bool:
    is_claim = record.live and record.category in ("rule", "fact", "decision") and not record.is_housekeeping
    # Patterns in events are found by their own test.
    return is_claim and not record.is_instruction and not record.is_event and len(record.text) >= 30


def _learner(record: Record) -> tuple[str, str]:
    return record.project, record.author or ""


def shared_lessons(records: Sequence[Record]) -> Iterator[list[Record]]:
    """Yield each lesson as one record from each learner, unless what every project reads already says it."""
    lessons = list(filter(_is_lesson, records))
    own = [record for record in lessons if project_of(record)]
    if min(len({record.store for record in own}), len(set(map(_learner, own)))) < LEARNERS:
        return
    # A note opens with its lesson. The rest is the story, which differs.
    openings = [f"{r.title if r.titled else ''} {r.text[:_OPENING]}" for r in lessons]
    words = cache(lambda n: set(terms_of(openings[n])))

    def are_alike(a: int, b: int) -> bool:
        return overlap(words(a), words(b)) >= _SHARED_WORDS

    stores = Numbering()
    homes = [stores[record.store] for record in lessons]
    work = partial(_near, openings, homes)
    near = recall("lessons", (str(homes), *openings), list[Pair], work, is_shareable=True)
    pairs = [(a, b) for _, a, b in near if lessons[a].store != lessons[b].store and are_alike(a, b)]
    for members in groups_of(pairs):
        if not all(project_of(lessons[n]) for n in members):
            continue
        # Likeness does not carry along a chain, so each note must be like all the others.
        chosen: dict[tuple[str, str], int] = {}
        for n in members:
            if all(are_alike(n, other) for other in chosen.values()):
                chosen.setdefault(_learner(lessons[n]), n)
        each = [lessons[n] for n in chosen.values()]
        if len({record.store for record in each}) >= LEARNERS:
            yield each


def _near(openings: list[str], homes: list[int]) -> list[Pair]:
    everyone = [True] * len(openings)
    return Vectors(map(terms_of, openings)).nearest(everyone, everyone, homes, 6, _NEAR)
