"""Steps that settle conflicts and drop repeats."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from memkit.checks.agreement.repeats import contradiction, duplicate, exact_groups
from memkit.curate.judged import judged_steps
from memkit.curate.mending import (
    drop_copies,
    may_repeat,
    place_of_copy,
    runs_in,
)
from memkit.curate.step import Step, suggested
from memkit.curate.suggesting.situation import Situation
from memkit.model.record import Record
from memkit.review.verdicts import CONFLICT, REPEAT
from memkit.text.groups import grouped


def conflicts(situation: Situation) -> Iterator[Step]:
    return _judged(situation, CONFLICT)


def judged_repeats(situation: Situation) -> Iterator[Step]:
    return _judged(situation, REPEAT)


def _judged(situation: Situation, verdict: str) -> Iterator[Step]:
    found = grouped(
        (uid, f)
        for f in situation.findings
        if f.is_of(contradiction, duplicate)
        for uid in (f.uid, *f.others)
    )
    corrected = {step.item[0] for step in situation.correcting}
    for step in judged_steps(situation.snapshot, situation.writable, verdict):
        if step.item[0] not in corrected:
            yield replace(step, mends=found.get(step.uid, ()))


def copies(situation: Situation) -> list[Step]:
    steps = []
    runs = cache(runs_in)
    cited = {link.target for link in situation.snapshot.links if link.source.shape != "entry"}
    found = grouped((finding.uid, finding) for finding, _ in situation.about(duplicate))
    for group in exact_groups([r for contents in situation.writable.values() for r in contents.records]):
        if len(group) == 1:
            continue
        alike: dict[tuple[object, ...], list[Record]] = defaultdict(list)
        for r in group:
            if not may_repeat(situation.draft, r):
                place = place_of_copy(r, situation.writable[r.store].files[r.path], runs)
                alike[r.store, place, r.kind, r.private, *sorted(r.tags)].append(r)
        for copies in alike.values():
            kept, *others = sorted(copies, key=lambda record: record not in cited)
            for copy in reversed(others):
                if copy.shape != "file" or copy not in cited:
                    reason = f"the same text as {kept.path}:{kept.line}"
                    steps.append(
                        suggested(
                            "merge",
                            copy,
                            reason,
                            drop_copies,
                            (copy, kept),
                            mends=found.get(copy.uid, ()),
                        )
                    )
    return sorted(steps, key=lambda step: step.store)
