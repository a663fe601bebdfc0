"""Findings turned into steps. None loses text or rewrites an entry of a decision log."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache, cached_property
from typing import Any, cast

from memkit.curate.dismissals import dismissed
from memkit.curate.plan import Plan, Step
from memkit.curate.readback import Intent, proving
from memkit.curate.steps import archive
from memkit.errors import RefusedError
from memkit.formats.checks import Check, broken_link, invalid_record, orphan, over_budget
from memkit.formats.contents import Contents, File
from memkit.formats.documents import blocks_of
from memkit.formats.draft import Draft
from memkit.formats.links import Link, cited_events, fold_name
from memkit.formats.model import Cause, Finding, Record, Store
from memkit.formats.records import without_extension
from memkit.formats.writer import (
    DropsCopies,
    Indexes,
    KeepsHistory,
    Shrinks,
    is_fixed,
    why_unwritable,
    writer_of,
)
from memkit.health.promotion import Pattern, uncovered_patterns
from memkit.health.repeats import contradiction, duplicate, exact_groups
from memkit.sources.snapshot import Snapshot
from memkit.text.frontmatter_edit import requoted
from memkit.text.groups import grouped
from memkit.text.references import file_part
from memkit.text.words import digest

_WRITTEN_LINK = re.compile(
    r"(?P<lead>(?P<wiki>\[\[ {0,9})|\]\(<?|\]: )"
    r"""(?P<ref>(?(wiki)[^\[\]|\n]{1,200}?(?= {0,9}(?:\||\]\]))|[^()<>\n]{1,300}?(?=[)>\n]| ["']|$)))"""
)


class Suggester:
    def __init__(self, snapshot: Snapshot, findings: list[Finding], now: datetime, plan: Plan) -> None:
        self.snapshot, self.findings, self.now, self.plan = snapshot, findings, now, plan
        self.draft = plan._draft
        # The demo or a remote source alone can still show what would be done. A public view hides text.
        self.draft.previews = snapshot.origin is None and all(c.store.read_only for c in snapshot.stores)
        self.writable = {
            c.store.name: c
            for c in snapshot.stores
            if not why_unwritable(c.store) and (self.draft.previews or not c.store.read_only)
        }

    @cached_property
    def patterns(self) -> list[Pattern]:
        snapshot = self.snapshot
        return uncovered_patterns(snapshot.records, snapshot.links, snapshot.settings.check.promotion_events)

    def _kinds(self) -> Iterator[Iterator[Step]]:
        """In this order, since each kind of step may settle, or call for, one of a later kind."""
        unwanted = dismissed()
        kinds = (
            self._quotes,
            self._copies,
            self._closed_threads,
            self._links,
            self._topical,
            self._old_events,
            self._orphans,
            self._budgets,
        )
        return ((step for step in kind() if step.id not in unwanted) for kind in kinds)

    def mendable(self) -> list[Finding]:
        """The findings that steps are meant for. They are not tried, so a few may yet be refused."""
        return [finding for steps in self._kinds() for step in steps for finding in step.mends]

    def fill(self) -> Plan:
        for steps in self._kinds():
            self.plan._run(steps, self._leave_to_person)
        merged = {step.uid for step in self.plan._steps if step.action == "merge"}
        self.plan._review += [
            f for f in self.findings if f.is_of(duplicate, contradiction) and f.uid not in merged
        ]
        return self.plan

    def _leave_to_person(self, step: Step, refusal: RefusedError) -> None:
        self.plan._review.append(
            Finding(step.action, "note", step.store, None, None, step.reason, str(refusal), step.uid)
        )

    def _about(self, check: Check) -> Iterator[tuple[Finding, Contents]]:
        return (
            (f, self.writable[f.store]) for f in self.findings if f.is_of(check) and f.store in self.writable
        )

    def _quotes(self) -> Iterator[Step]:
        for finding, _ in self._about(invalid_record):
            record = self.snapshot.by_uid.get(finding.uid or "")
            if (
                record
                and finding.cause is Cause.NEEDS_QUOTES
                and not is_fixed(self.draft.store_of(record), record)
            ):
                yield _step(
                    "quote",
                    record,
                    "strict YAML readers misread its frontmatter",
                    _requote,
                    record,
                    mends=[finding],
                )

    def _links(self) -> Iterator[Step]:
        broken = grouped(((f.uid, f.subject), f) for f, _ in self._about(broken_link))
        names = cache(_files_by_loose_name)
        written = cache(lambda file: {found["ref"] for found in _WRITTEN_LINK.finditer(file.text)})
        for link in self.snapshot.links:
            record = link.source
            if (record.uid, link.ref) not in broken or link.relation not in ("link", "wikilink"):
                continue
            if record.shape not in ("file", "entry") or is_fixed(self.draft.store_of(record), record):
                continue
            contents = self.writable[record.store]
            targets = names(contents).get(_loose_name(file_part(link.ref)), [])
            if (
                len(targets) == 1
                and targets != [record.path]
                and link.ref in written(contents.files[record.path])
            ):
                # The line may be about a private note that is gone, and pointing it elsewhere would publish it.
                is_guess = _type_prefix(file_part(link.ref)) not in ("", _type_prefix(targets[0]))
                if not is_guess and self.draft.data(contents.store, targets[0]) is not None:
                    reason = f"{link.ref} can only mean {targets[0]}"
                    yield _step(
                        "mend",
                        record,
                        reason,
                        _mend,
                        (link, targets[0]),
                        link.ref,
                        broken[record.uid, link.ref],
                    )

    def _copies(self) -> list[Step]:
        steps, runs = [], cache(_runs)
        cited = {link.target for link in self.snapshot.links if link.source.shape != "entry"}
        found = grouped((finding.uid, finding) for finding, _ in self._about(duplicate))
        for group in exact_groups(self.snapshot.records):
            alike: dict[tuple[object, ...], list[Record]] = defaultdict(list)
            for r in group if len(group) > 1 else ():
                if r.store in self.writable and not _may_repeat(self.draft, r):
                    place = _place(r, self.writable[r.store].files[r.path], runs)
                    alike[r.store, place, r.kind, r.private, *sorted(r.tags)].append(r)
            for copies in alike.values():
                kept, *others = sorted(copies, key=lambda record: record not in cited)
                for copy in reversed(others):
                    if copy.shape != "file" or copy not in cited:
                        reason = f"the same text as {kept.path}:{kept.line}"
                        steps.append(
                            _step("merge", copy, reason, _drop, (copy, kept), mends=found.get(copy.uid, ()))
                        )
        return sorted(steps, key=lambda step: step.store)

    def _closed_threads(self) -> Iterator[Step]:
        for contents in self.writable.values():
            writer = writer_of(contents.store)
            for record in (
                filter(writer.is_finished, contents.records[::-1]) if isinstance(writer, KeepsHistory) else ()
            ):
                yield _step(
                    "archive", record, "the thread is closed, but agents still read it", archive, record
                )

    def _topical(self) -> Iterator[Step]:
        for pattern in self.patterns:
            last = pattern.events[-1]
            if last.store in self.writable and not any(event.private for event in pattern.events):
                reason = f"{len(pattern.events)} events are about {', '.join(pattern.words[:3])}"
                yield _step("promote", last, reason, _draft_entries, pattern)

    def _old_events(self) -> Iterator[Step]:
        """A decision or rule that nothing curated has taken up stays live, and so does a pattern's event."""
        days, cited = self.snapshot.settings.archive_days, cited_events(self.snapshot.links)
        drafted = {step.uid for step in self.plan._steps if step.action == "promote"}
        waiting = {event for p in self.patterns if p.events[-1].uid not in drafted for event in p.events}
        cited |= {event for p in self.patterns if p.events[-1].uid in drafted for event in p.events}
        for contents in self.writable.values():
            for record in (r for r in contents.records if r.is_event):
                is_old = record.created is not None and self.now - record.created > timedelta(days)
                settled = record.category == "event" or record in cited or not record.live
                if is_old and settled and record.status != "archived" and record not in waiting:
                    yield _step("archive", record, f"the event is over {days} days old", archive, record)

    def _orphans(self) -> Iterator[Step]:
        mended = (step.item for step in self.plan._steps if step.action == "mend")
        linked = {(link.source.store, target) for link, target in mended if link.source.live}
        for finding, contents in self._about(orphan):
            path = finding.path or ""
            if (finding.store, path) not in linked and self.draft.data(contents.store, path) is not None:
                record = contents.records_in(path)[0]
                yield _step(
                    "index", record, "nothing in the index leads to it", _index, record, mends=[finding]
                )

    def _budgets(self) -> Iterator[Step]:
        for name, contents in self.writable.items():
            writer = writer_of(contents.store)
            if isinstance(writer, Shrinks) and (path := writer.over_budget(self.draft, contents.store)):
                step_id, reason = digest(f"shrink {name} {contents.text(path)}"), f"{path} is over its budget"
                mends = [finding for finding, about in self._about(over_budget) if about is contents]
                yield Step(
                    step_id,
                    "shrink",
                    name,
                    None,
                    reason,
                    _shrink,
                    (contents.store, path),
                    defers_budget=True,
                    mends=mends,
                )


def _step(
    action: str,
    record: Record,
    reason: str,
    run: Callable[[Draft, list[Any]], object],
    item: Any,
    detail: str = "",
    mends: Sequence[Finding] = (),
) -> Step:
    step_id = digest(f"{action} {record.uid} {detail} {record.text}")
    private = record if record.private and action in ("archive", "merge") else None
    return Step(
        step_id, action, record.store, record.uid, reason, run, item, private, defers_budget=True, mends=mends
    )


def _may_repeat(draft: Draft, record: Record) -> bool:
    return isinstance(writer := writer_of(draft.store_of(record)), KeepsHistory) and writer.may_repeat(record)


def _place(record: Record, file: File, runs: Callable[[File], dict[int, int]]) -> object:
    """Copies are merged only within one place, since a folder or an introduction may set them apart."""
    if record.shape == "entry":
        return record.path, runs(file).get(record.line, -record.line)
    return record.shape, os.path.dirname(record.path)


def _runs(file: File) -> dict[int, int]:
    """For each bullet or row, the line of the paragraph that introduces it, or 0. A numbered step has none."""
    found, lines, introduction = dict[int, int](), file.text.split("\n"), 0
    for block in blocks_of(file.text):
        if block.kind not in ("item", "row"):
            introduction = 0 if block.kind == "heading" else block.line
        elif block.kind == "row":
            found[block.line] = found.get(block.line - 1, block.line)
        elif not lines[block.line - 1].lstrip()[:1].isdigit():
            found[block.line] = introduction
    return found


def _requote(draft: Draft, records: list[Record]) -> None:
    for record in records:
        store = draft.store_of(record)
        with proving(draft, Intent([record], keeps_words=True)):
            draft.write(store, record.path, requoted(draft.text(store, record.path)))


def _type_prefix(path: str) -> str:
    found = re.match(r"(?:user|feedback|project|reference)-", fold_name(path.rpartition("/")[2]))
    return found[0] if found else ""


def _loose_name(path: str) -> str:
    """The same for names that differ just in case, separators, folder or a `type_` prefix."""
    return fold_name(path.rpartition("/")[2]).removeprefix(_type_prefix(path))


def _files_by_loose_name(contents: Contents) -> dict[str, list[str]]:
    live = (path for path, file in contents.files.items() if any(record.live for record in file.records))
    return grouped((_loose_name(path), path) for path in live)


def _mend(draft: Draft, mends: list[tuple[Link, str]]) -> None:
    by_file: dict[str, dict[str, str]] = defaultdict(dict)
    for link, target in mends:
        path = link.source.path
        if link.relation == "wikilink":
            new = without_extension(target)
        else:
            new = os.path.relpath(target, os.path.dirname(path) or ".").replace("\\", "/").replace(" ", "%20")
        by_file[path][link.ref] = new + "".join(link.ref.partition("#")[1:])
    store = draft.store_of(mends[0][0].source)
    for path, new_refs in by_file.items():
        _mend_file(draft, store, path, new_refs)


def _mend_file(draft: Draft, store: Store, path: str, new_refs: dict[str, str]) -> None:
    def has(record: Record, refs: Collection[str]) -> bool:
        return any(found["ref"] in refs for found in _WRITTEN_LINK.finditer(record.text))

    text, file = draft.text(store, path), draft.file(store, path)
    targets = [record for record in (file.records if file else ()) if has(record, new_refs)]
    with proving(draft, Intent(targets, entries=len(targets))):
        mended = _WRITTEN_LINK.sub(
            lambda found: found["lead"] + new_refs.get(found["ref"], found["ref"]), text
        )
        draft.write(store, path, mended)
    # A mended line may now repeat one that was right all along.
    file, right = draft.file(store, path), set(new_refs.values())
    runs = _runs(file) if file else {}
    repeats = [
        (copy, kept)
        for kept, *copies in exact_groups([r for r in (file.records if file else ()) if has(r, right)])
        for copy in copies
        if (copy.kind, copy.tags, runs.get(copy.line)) == (kept.kind, kept.tags, runs.get(kept.line, -1))
        and not _may_repeat(draft, copy)
    ]
    if repeats:
        _drop(draft, repeats)


def _drop(draft: Draft, pairs: list[tuple[Record, Record]]) -> None:
    copies = {draft.current(copy): kept for copy, kept in pairs}
    with proving(draft, Intent(copies, entries=len(copies))):
        if isinstance(writer := writer_of(draft.store_of(pairs[0][0])), DropsCopies):
            writer.drop_copies(draft, copies)
        else:
            writer.archive(draft, list(copies))
    if gone := next((kept for _, kept in pairs if draft.find(kept) is None), None):
        raise RefusedError(f"{gone.uid} would not remain, so its copy is left alone.")


def _index(draft: Draft, records: list[Record]) -> None:
    store = draft.store_of(records[0])
    with proving(draft, Intent(entries=len(records))):
        cast(Indexes, writer_of(store)).add_pointers(draft, store, [record.path for record in records])


def _shrink(draft: Draft, places: list[tuple[Store, str]]) -> None:
    for store, path in places:
        records = file.records if (file := draft.file(store, path)) else []
        with proving(draft, Intent(records, entries=len(records) + 2, keeps_words=True)):
            cast(Shrinks, writer_of(store)).shrink(draft, store)


def _draft_entries(draft: Draft, patterns: list[Pattern]) -> None:
    for events, words in patterns:
        store = draft.store_of(events[-1])
        with proving(draft, Intent(entries=1)):
            cast(KeepsHistory, writer_of(store)).add_pattern(
                draft, store, f"Recurring: {', '.join(words[:3])}", events
            )
