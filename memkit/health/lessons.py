"""Lessons that several agents or projects have each learnt for themselves."""

from collections.abc import Iterator, Sequence

from memkit.formats.model import INSTRUCTION, Record
from memkit.health.neighbours import Vectors, terms_of
from memkit.health.said import project_of
from memkit.health.similar import groups_of
from memkit.text.groups import grouped
from memkit.text.memo import recall

LEARNERS = 3
_ALIKE = 0.25
_OPENING = 600


def _is_lesson(record: Record) -> bool:
    is_claim = record.live and record.category in ("rule", "fact", "decision") and not record.is_housekeeping
    # Patterns in events are found by their own test.
    return is_claim and record.kind != INSTRUCTION and not record.is_event and len(record.text) >= 30


def _learner(record: Record) -> tuple[str, str]:
    return record.project, record.author or ""


def shared_lessons(records: Sequence[Record]) -> Iterator[list[Record]]:
    """One record from each learner. There are none if what every project reads already says it."""
    lessons = list(filter(_is_lesson, records))
    own = [record for record in lessons if project_of(record)]
    if min(len({record.store for record in own}), len(set(map(_learner, own)))) < LEARNERS:
        return
    # A note opens with its lesson. The rest is the story, which differs.
    openings = [f"{r.title if r.titled else ''} {r.text[:_OPENING]}" for r in lessons]
    stores = {name: n for n, name in enumerate(dict.fromkeys(record.store for record in lessons))}
    everyone, homes = [True] * len(lessons), [stores[record.store] for record in lessons]
    near = recall(
        f"lessons {homes} {openings}",
        lambda: Vectors(dict(terms_of(text)) for text in openings).nearest(
            everyone, everyone, homes, 6, _ALIKE
        ),
    )
    pairs = [(a, b) for _, a, b in near if lessons[a].store != lessons[b].store]
    for members in groups_of(pairs):
        group = [lessons[n] for n in members]
        each = [same[0] for same in grouped((_learner(record), record) for record in group).values()]
        if len({record.store for record in each}) >= LEARNERS and all(map(project_of, group)):
            yield each
