"""Steps for tools that keep events and threads. None rewrites an entry of a decision log."""

from collections.abc import Iterator
from datetime import timedelta
from typing import cast

from memkit.checks.agreement.promotion import Pattern
from memkit.checks.agreement.repeats import contradiction
from memkit.curate.operations import archive
from memkit.curate.readback import Intent, proving
from memkit.curate.step import Step, suggested
from memkit.curate.suggesting.situation import Situation
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import (
    KeepsHistory,
    writer_of,
)
from memkit.model.links import cited_events
from memkit.model.record import Record


def closed_threads(situation: Situation) -> Iterator[Step]:
    for contents in situation.writable.values():
        writer = writer_of(contents.store)
        if not isinstance(writer, KeepsHistory):
            continue
        for record in filter(writer.is_finished, reversed(contents.records)):
            yield suggested(
                "archive", record, "the thread is closed, but agents still read it", archive, record
            )


def patterns(situation: Situation) -> Iterator[Step]:
    for pattern in situation.patterns:
        last = pattern.events[-1]
        if last.store in situation.writable and not any(event.private for event in pattern.events):
            reason = f"{len(pattern.events)} events are about {', '.join(pattern.words[:3])}"
            yield suggested("promote", last, reason, _draft_entries, pattern)


def old_events(situation: Situation) -> Iterator[Step]:
    """Yield steps that archive old events.

    A decision or rule that nothing curated has taken up stays live, and so does a pattern's event.
    """
    days = situation.snapshot.settings.archive_days
    cited = cited_events(situation.snapshot.links)
    drafted = {step.uid for step in situation.steps if step.action == "promote"}
    waiting = {event for p in situation.patterns if p.events[-1].uid not in drafted for event in p.events}
    cited |= {event for p in situation.patterns if p.events[-1].uid in drafted for event in p.events}
    waiting |= _deciding(situation)
    for contents in situation.writable.values():
        # The projects with a decision that stays. It would seem to hold if a later one left.
        standing = set[str | None]()
        events = (r for r in contents.records if r.is_event and r.status != "archived")
        for record in sorted(events, key=lambda r: r.created or situation.now):
            is_old = situation.now - (record.created or situation.now) > timedelta(days)
            decides = record.live and record.category == "decision"
            settled = record.category == "event" or record in cited or not record.live
            if is_old and settled and record not in waiting and not (decides and record.project in standing):
                yield suggested("archive", record, f"the event is over {days} days old", archive, record)
            elif decides:
                standing.add(record.project)


def _deciding(situation: Situation) -> set[Record]:
    """Return the live decisions that replace or contradict another.

    Archived, they would leave the other standing.
    """
    links = situation.snapshot.links
    by_uid = situation.snapshot.by_uid
    found = [link.source for link in links if link.relation == "supersedes"]
    found += [link.target for link in links if link.relation == "superseded_by" and link.target]
    opposed = (uid for f in situation.findings if f.is_of(contradiction) for uid in (f.uid, *f.others))
    found += [by_uid[uid] for uid in opposed if uid in by_uid]
    return {record for record in found if record.live and record.category in ("decision", "rule")}


def _draft_entries(draft: Draft, patterns: list[Pattern]) -> None:
    for events, words in patterns:
        store = draft.store_of(events[-1])
        with proving(draft, Intent(entries=1)):
            cast(KeepsHistory, writer_of(store)).add_pattern(
                draft, store, f"Recurring: {', '.join(words[:3])}", events
            )
