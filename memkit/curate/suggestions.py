"""Findings turned into steps. None loses text or rewrites an entry of a decision log."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, cast

from memkit.checks.agreement.promotion import Pattern, uncovered_patterns
from memkit.checks.agreement.repeats import contradiction, duplicate, exact_groups
from memkit.checks.waivers import without_waived
from memkit.claims.claim import Claims
from memkit.claims.passage_keys import has_hidden_lines
from memkit.curate.anchors import following_anchors
from memkit.curate.corrections import correcting_steps
from memkit.curate.dismissals import dismissed
from memkit.curate.judged import judged_steps
from memkit.curate.mending import (
    Rename,
    drop_copies,
    files_by_loose_name,
    follow_renames,
    loose_name,
    may_repeat,
    mend_links,
    path_from,
    place_of_copy,
    runs_in,
    type_prefix,
)
from memkit.curate.operations import archive
from memkit.curate.plan import Plan
from memkit.curate.readback import Intent, proving
from memkit.curate.step import Step, suggested
from memkit.errors import RefusedError
from memkit.formats import INSTRUCTIONS
from memkit.formats.shared.draft import Draft, is_damaged
from memkit.formats.shared.reader import is_markdown
from memkit.formats.shared.writer import (
    Indexes,
    KeepsHistory,
    Move,
    Shrinks,
    Tidies,
    is_fixed,
    why_unwritable,
    writer_of,
)
from memkit.markdown.frontmatter_edit import requoted
from memkit.markdown.links import addresses_in
from memkit.markdown.references import file_part
from memkit.model.checks import (
    CODE_CHECKS,
    Check,
    broken_link,
    false_claim,
    invalid_record,
    missing_source,
    orphan,
    over_budget,
    stranded_memory,
)
from memkit.model.contents import Contents
from memkit.model.finding import Cause, Finding
from memkit.model.links import cited_events
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.privacy.reasons import Privacy
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped
from memkit.text.words import digest


class Suggester:
    def __init__(self, snapshot: Snapshot, findings: list[Finding], now: datetime, plan: Plan) -> None:
        self.snapshot = snapshot
        self.findings = findings
        self.now = now
        self.plan = plan
        self.draft = plan._draft
        self._dismissed = dismissed()
        # The demo or a remote source alone can still show what would be done. A public view hides text.
        self.draft.previews = not snapshot.is_view and all(c.store.read_only for c in snapshot.stores)
        self._by_store = grouped(((finding.store, finding.check), finding) for finding in findings)
        self.writable = {
            c.store.name: c
            for c in snapshot.stores
            if not why_unwritable(c.store) and (self.draft.previews or not c.store.read_only)
        }

    @cached_property
    def patterns(self) -> list[Pattern]:
        snapshot = self.snapshot
        return uncovered_patterns(snapshot.records, snapshot.links, snapshot.settings.check.promotion_events)

    def _kinds(self, *skipped: Callable[[], Iterable[Step]]) -> Iterator[list[Step]]:
        """Yield the steps of each kind in turn, since one kind may settle, or call for, a step of a later kind."""
        unwanted = set(self._dismissed)
        kinds = (
            self._corrections,
            self._quotes,
            self._judged,
            self._copies,
            self._closed_threads,
            self._links,
            self._renames,
            self._topical,
            self._old_events,
            self._tidying,
            self._orphans,
            self._budgets,
            # A section that left may have named a rule, and sizes are only estimated.
            self._orphans,
            self._budgets,
            # Last, since the steps above edit a store where it now lies.
            self._stranded,
        )
        for kind in (kind for kind in kinds if kind not in skipped):
            steps = [step for step in kind() if step.id not in unwanted]
            unwanted.update(step.id for step in steps)
            for step in steps:
                # A team wrote these by hand, and every session obeys them. Only evidence outweighs that.
                is_instruction = self.snapshot.store(step.store).store.format == INSTRUCTIONS
                step.by_id_only |= is_instruction and step.action != "correct"
            yield steps

    def mending_steps(self) -> list[Step]:
        """List the steps that answer a finding. They are not tried, so a few may yet be refused."""
        skipped: list[Callable[[], Iterable[Step]]] = [self._closed_threads, self._topical, self._old_events]
        if not any(finding.is_of(duplicate) for finding in self.findings):
            skipped.append(self._copies)
        kinds = self._kinds(*skipped)
        return [step for steps in kinds for step in steps if step.mends]

    def mendable(self) -> list[Finding]:
        return [finding for step in self.mending_steps() for finding in step.mends]

    def fill(self) -> Plan:
        for steps in self._kinds():
            self.plan._offers += [step for step in steps if step.by_id_only]
            self.plan._run([step for step in steps if not step.by_id_only], self._leave_to_person)
        merged = {step.uid for step in self.plan._steps if step.action == "merge"}
        mended = {id(finding) for step in (*self.plan._steps, *self.plan._offers) for finding in step.mends}
        left = (f for f in self.findings if f.is_of(duplicate, contradiction) and id(f) not in mended)
        self.plan._review += [finding for finding in left if finding.uid not in merged]
        return self.plan

    def _leave_to_person(self, step: Step, refusal: RefusedError) -> None:
        finding = Finding(step.action, "note", step.store, None, None, step.reason, str(refusal), step.uid)
        # A refusal may quote any entry of the files that the step would have changed.
        has_private = any(record.private for record in self.snapshot.store(step.store).records)
        self.plan._review.append(replace(finding, private=step.private or has_private))

    def _about(self, check: Check) -> Iterator[tuple[Finding, Contents]]:
        return (
            (f, self.writable[f.store]) for f in self.findings if f.is_of(check) and f.store in self.writable
        )

    def _in(self, contents: Contents, check: Check) -> list[Finding]:
        return self._by_store.get((contents.store.name, check.name), [])

    @cached_property
    def _correcting(self) -> list[Step]:
        return list(correcting_steps(Claims(self.snapshot), self.writable))

    def _corrections(self) -> Iterator[Step]:
        untrue = (f for f in self.findings if f.is_of(false_claim) or f.check in CODE_CHECKS)
        found = grouped(((finding.uid, finding.line), finding) for finding in untrue)
        for step in self._correcting:
            passage, correction = step.item
            mends = [f for f in found.get((step.uid, step.line), ()) if f.subject not in correction]
            yield replace(step, mends=mends, private=has_hidden_lines(self.snapshot, [passage]))

    def _quotes(self) -> Iterator[Step]:
        for finding, _ in self._about(invalid_record):
            record = self.snapshot.by_uid.get(finding.uid or "")
            if (
                record
                and finding.cause is Cause.NEEDS_QUOTES
                and not is_fixed(self.draft.store_of(record), record)
            ):
                yield suggested(
                    "quote",
                    record,
                    "strict YAML readers misread its frontmatter",
                    _requote,
                    record,
                    mends=[finding],
                )

    def _links(self) -> Iterator[Step]:
        broken = grouped(((f.uid, f.subject), f) for f, _ in self._about(broken_link))
        names = cache(files_by_loose_name)
        written = cache(lambda file: {address.target for address in addresses_in(file.text)})
        for link in self.snapshot.links:
            record = link.source
            if (record.uid, link.ref) not in broken or link.relation not in ("link", "wikilink"):
                continue
            if record.shape not in ("file", "entry") or is_fixed(self.draft.store_of(record), record):
                continue
            contents = self.writable[record.store]
            targets = names(contents).get(loose_name(file_part(link.ref)), [])
            if (
                len(targets) == 1
                and targets != [record.path]
                and link.ref in written(contents.files[record.path])
            ):
                # The line may be about a private note that is gone, and pointing it elsewhere would publish it.
                is_guess = type_prefix(file_part(link.ref)) not in ("", type_prefix(targets[0]))
                is_guess |= contents.files[targets[0]].privacy == Privacy.PERSONAL > record.privacy
                if not is_guess and self.draft.data(contents.store, targets[0]) is not None:
                    reason = f"the link to {link.ref} can only mean {path_from(record.path, targets[0])}"
                    step = suggested(
                        "mend",
                        record,
                        reason,
                        mend_links,
                        (link, targets[0]),
                        link.ref,
                        broken[record.uid, link.ref],
                    )
                    yield replace(step, private=any(r.private for r in contents.records_in(targets[0])))

    def _renames(self) -> Iterator[Step]:
        corrected = {(step.uid, step.line) for step in self._correcting}
        for finding, contents in self._about(missing_source):
            record = self.snapshot.by_uid.get(finding.uid or "")
            if (finding.uid, finding.line) in corrected:
                continue
            if not (record and finding.commit and finding.new_path and is_markdown(record.path)):
                continue
            rename = Rename(record, finding.cited, finding.new_path)
            if rename.is_safe and not is_fixed(contents.store, record):
                reason = f"git shows that {finding.cited} is now {finding.new_path}"
                yield suggested("rename", record, reason, follow_renames, rename, finding.cited, [finding])

    def _judged(self) -> Iterator[Step]:
        found = grouped(
            (uid, f) for f in self.findings if f.is_of(contradiction, duplicate) for uid in (f.uid, *f.others)
        )
        corrected = {step.item[0] for step in self._correcting}
        for step in judged_steps(self.snapshot, self.writable):
            if step.item[0] not in corrected:
                yield replace(step, mends=found.get(step.uid, ()))

    def _copies(self) -> list[Step]:
        steps = []
        runs = cache(runs_in)
        cited = {link.target for link in self.snapshot.links if link.source.shape != "entry"}
        found = grouped((finding.uid, finding) for finding, _ in self._about(duplicate))
        for group in exact_groups(self.snapshot.records):
            if len(group) == 1:
                continue
            alike: dict[tuple[object, ...], list[Record]] = defaultdict(list)
            for r in group:
                if r.store in self.writable and not may_repeat(self.draft, r):
                    place = place_of_copy(r, self.writable[r.store].files[r.path], runs)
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

    def _closed_threads(self) -> Iterator[Step]:
        for contents in self.writable.values():
            writer = writer_of(contents.store)
            if not isinstance(writer, KeepsHistory):
                continue
            for record in filter(writer.is_finished, reversed(contents.records)):
                yield suggested(
                    "archive", record, "the thread is closed, but agents still read it", archive, record
                )

    def _topical(self) -> Iterator[Step]:
        for pattern in self.patterns:
            last = pattern.events[-1]
            if last.store in self.writable and not any(event.private for event in pattern.events):
                reason = f"{len(pattern.events)} events are about {', '.join(pattern.words[:3])}"
                yield suggested("promote", last, reason, _draft_entries, pattern)

    def _old_events(self) -> Iterator[Step]:
        """Yield steps that archive old events.

        A decision or rule that nothing curated has taken up stays live, and so does a pattern's event.
        """
        days = self.snapshot.settings.archive_days
        cited = cited_events(self.snapshot.links)
        drafted = {step.uid for step in self.plan._steps if step.action == "promote"}
        waiting = {event for p in self.patterns if p.events[-1].uid not in drafted for event in p.events}
        cited |= {event for p in self.patterns if p.events[-1].uid in drafted for event in p.events}
        waiting |= self._deciding()
        for contents in self.writable.values():
            # The projects with a decision that stays. It would seem to hold if a later one left.
            standing = set[str | None]()
            events = (r for r in contents.records if r.is_event and r.status != "archived")
            for record in sorted(events, key=lambda r: r.created or self.now):
                is_old = self.now - (record.created or self.now) > timedelta(days)
                decides = record.live and record.category == "decision"
                settled = record.category == "event" or record in cited or not record.live
                if (
                    is_old
                    and settled
                    and record not in waiting
                    and not (decides and record.project in standing)
                ):
                    yield suggested("archive", record, f"the event is over {days} days old", archive, record)
                elif decides:
                    standing.add(record.project)

    def _deciding(self) -> set[Record]:
        """Return the live decisions that replace or contradict another.

        Archived, they would leave the other standing.
        """
        links = self.snapshot.links
        by_uid = self.snapshot.by_uid
        found = [link.source for link in links if link.relation == "supersedes"]
        found += [link.target for link in links if link.relation == "superseded_by" and link.target]
        opposed = (uid for f in self.findings if f.is_of(contradiction) for uid in (f.uid, *f.others))
        found += [by_uid[uid] for uid in opposed if uid in by_uid]
        return {record for record in found if record.live and record.category in ("decision", "rule")}

    def _tidied(self) -> Iterator[tuple[Contents, Tidies, dict[str | None, list[Finding]]]]:
        """Yield each store with an index, and its orphans by their paths."""
        for contents in self.writable.values():
            writer = writer_of(contents.store)
            if isinstance(writer, Tidies) and self._is_sound(contents):
                yield (contents, writer, grouped((f.path, f) for f in self._in(contents, orphan)))

    def _tidying(self) -> Iterator[Step]:
        old = self.now - timedelta(self.snapshot.settings.archive_days)
        for contents, writer, found in self._tidied():
            for move in writer.tidying(self.draft, contents.store, old):
                yield _moving(contents, move, [f for path in move.indexed for f in found.get(path, ())])

    def _orphans(self) -> Iterator[Step]:
        """Yield steps that index the orphans which earlier steps leave."""
        for contents, writer, found in self._tidied():
            for path, reason in writer.unreached(self.draft.contents(contents.store)).items():
                for note in contents.records_in(path)[:1]:
                    step = suggested("index", note, reason, _index, note, mends=found.get(path, ()))
                    if without_waived(self.snapshot, [orphan.at(note, reason, line=1)]):
                        yield step

    def _stranded(self) -> Iterator[Step]:
        """Yield the steps that move a store to where its renamed project's agent looks for it."""
        for contents in self.writable.values():
            for finding in self._in(contents, stranded_memory):
                if finding.new_path:
                    store = contents.store
                    yield Step(
                        digest(f"reattach {store.root} {finding.new_path}"),
                        "reattach",
                        store.name,
                        None,
                        finding.message,
                        _reattach,
                        (store, Path(finding.new_path)),
                        mends=[finding],
                        by_id_only=finding.cause == Cause.GUESSED,
                        private=True,
                    )

    def _is_sound(self, contents: Contents) -> bool:
        """Tell whether a store's indexes are undamaged.

        A damaged one is left alone, and `check` says how to mend it.
        """
        return not any(is_damaged(file) for file in contents.files.values() if file.document)

    def _budgets(self) -> Iterator[Step]:
        untrue = {f.uid or "" for f in self.findings if f.check in CODE_CHECKS and f.cited}
        for contents in self.writable.values():
            writer = writer_of(contents.store)
            if isinstance(writer, Shrinks) and self._is_sound(contents):
                mends = self._in(contents, over_budget)
                for move in writer.shrinking(self.draft, contents.store, untrue):
                    # A stored dismissal may have an id that stands for every move out of this file.
                    whole_file = digest(f"shrink {contents.store.name} {contents.text(move.files[0])}")
                    if whole_file in self._dismissed:
                        break
                    yield _moving(contents, move, mends)


def _requote(draft: Draft, records: list[Record]) -> None:
    for record in records:
        store = draft.store_of(record)
        with proving(draft, Intent([record], keeps_words=True)):
            draft.write(store, record.path, requoted(draft.text(store, record.path)))


def _index(draft: Draft, records: list[Record]) -> None:
    store = draft.store_of(records[0])
    with proving(draft, Intent(entries=len(records))):
        cast(Indexes, writer_of(store)).add_pointers(draft, store, [record.path for record in records])


def _move(store: Store, move: Move, draft: Draft, _: list[Any]) -> None:
    records = [r for path in move.files if (file := draft.file(store, path)) for r in file.records]
    # Each line may go to another index, each new file gets a pointer, and so may each note.
    intent = Intent(records, entries=2 * len(records) + len(move.indexed) + 2, keeps_words=True)
    with following_anchors(draft, store), proving(draft, intent):
        move.run(draft)


def _moving(contents: Contents, move: Move, mends: Sequence[Finding]) -> Step:
    store = contents.store
    # A move keeps marked text private by itself, but only git knows whether a new file is ignored.
    sources = (record for path in (*move.files, *move.indexed) for record in contents.records_in(path))
    personal = next((record for record in sources if record.privacy == Privacy.PERSONAL), None)
    step_id = digest(f"{move.action} {store.name} {move.text}")
    step = Step(step_id, move.action, store.name, None, move.reason, partial(_move, store, move))
    return replace(step, defers_budget=True, mends=mends, private=move.private, must_stay_private=personal)


def _draft_entries(draft: Draft, patterns: list[Pattern]) -> None:
    for events, words in patterns:
        store = draft.store_of(events[-1])
        with proving(draft, Intent(entries=1)):
            cast(KeepsHistory, writer_of(store)).add_pattern(
                draft, store, f"Recurring: {', '.join(words[:3])}", events
            )


def _reattach(draft: Draft, moves: list[tuple[Store, Path]]) -> None:
    for store, root in moves:
        draft.move_store(store, root, "MEMORY.md")
