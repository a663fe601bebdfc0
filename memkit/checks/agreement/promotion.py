"""Patterns in events, and lessons, that belong where more agents read them."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from memkit.checks.agreement.lessons import shared_lessons
from memkit.checks.survey import CommonChecker, Survey
from memkit.language.likeness import alike_pairs, content_words, groups_of
from memkit.language.word_lists.common import STOP_WORDS
from memkit.model.checks import Findings
from memkit.model.links import cited_events
from memkit.model.record import Record
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped
from memkit.text.words import digest, listing

CHECKER = CommonChecker()
_ALIKE = 0.35
_KEY_WORDS = 6


class Pattern(NamedTuple):
    events: list[Record]
    words: list[str]


def uncovered_patterns(snapshot: Snapshot, at_least: int) -> list[Pattern]:
    """List the patterns in events that nothing curated covers.

    Events are alike if their texts are, or if their names share a phrase and their texts some words.
    """
    records = snapshot.records
    events = [record for record in records if record.is_event and record.live and record.body]
    pairs = alike_pairs([event.body for event in events], _ALIKE)
    candidates = [group for group in [*groups_of(pairs), *_by_name(events)] if len(group) >= at_least]
    patterns = [
        (group, words) for group in candidates if len(words := _key_words([events[n] for n in group])) >= 2
    ]
    if not patterns:
        return []
    cited = cited_events(snapshot.links)
    curated = [content_words(f"{r.title} {r.text}") for r in records if r.shape == "entry" and r.live]
    found = []
    taken: set[int] = set()
    for group, words in sorted(patterns, key=lambda pattern: -len(pattern[0])):
        members = [events[n] for n in group]
        is_new = 2 * len(taken.intersection(group)) < len(group)
        taken.update(group)
        if (
            is_new
            and cited.isdisjoint(members)
            and not any(len(text.intersection(words)) >= 0.75 * len(words) for text in curated)
        ):
            found.append(Pattern(members, words))
    return found


def _slug_words(event: Record) -> list[str]:
    return [word for word in event.id.split("-")[2:] if word.isalpha() and word not in STOP_WORDS]


def _by_name(events: list[Record]) -> list[list[int]]:
    phrases = grouped(
        (phrase, n)
        for n, event in enumerate(events)
        for phrase in dict.fromkeys(pairwise(_slug_words(event)))
    )
    return [
        group
        for phrase, group in phrases.items()
        if len(group) > 1 and set(phrase) & set(_key_words([events[n] for n in group]))
    ]


def _key_words(events: list[Record]) -> list[str]:
    """Return the words that nearly all of them have, those in their names first."""
    counts = Counter(word for event in events for word in content_words(event.body))
    named = Counter(word for event in events for word in _slug_words(event))
    common = [word for word, n in counts.items() if n >= 0.8 * len(events) and not word.isdigit()]
    return sorted(common, key=lambda word: (-named[word], -len(word), word))[:_KEY_WORDS]


@CHECKER.view(
    "note",
    "three events about timestamps, and no curated entry",
    fix="Add a topical entry that cites them; `memkit curate` drafts one.",
)
def promotion_due(survey: Survey) -> Findings:
    """A pattern in several events that no curated file covers, or a lesson of three agents or projects."""
    for events, words in uncovered_patterns(survey.snapshot, survey.settings.promotion_events):
        message = (
            f"{len(events)} events are about {', '.join(words[:4])}, "
            f"and no curated file covers that: {listing([e.id for e in events], 3)}"
        )
        others = tuple(event.uid for event in events[:-1])
        yield promotion_due.at(
            events[-1], message, others=others, subject=digest(others[0] if others else "")
        )


@CHECKER.view.adds_to(promotion_due)
def _learnt_apart(survey: Survey) -> Findings:
    for first, *others in shared_lessons(survey.snapshot.records):
        learners = len(others) + 1
        projects = len({record.project for record in (first, *others)})
        who = f"{learners} projects" if projects == learners else f"{learners} agents"
        places = listing([f"{record.store} {record.path}:{record.line}" for record in others], 3)
        message = f"{who} have each learnt this; the others are at {places}"
        fix = (
            "Say it once where all of them read it: `memkit promote UID --to STORE`, or an instruction file."
        )
        uids = tuple(record.uid for record in others)
        yield promotion_due.at(first, message, fix=fix, others=uids, subject=digest(uids[0]))
