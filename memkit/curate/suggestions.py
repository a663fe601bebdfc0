"""Findings turned into steps. None loses text or rewrites an entry of a decision log."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial

from memkit.curate.dismissals import dismissed
from memkit.curate.plan import Plan, Step
from memkit.errors import RefusedError
from memkit.formats import FORMATS
from memkit.formats.contents import Contents
from memkit.formats.draft import Draft, writer_of
from memkit.formats.links import Link, cited_events, loosely
from memkit.formats.model import Finding, Record, Store, is_event
from memkit.formats.records import without_extension
from memkit.formats.writer import Writer
from memkit.health.promotion import Pattern, uncovered_patterns
from memkit.health.repeats import exact_groups
from memkit.sources.snapshot import Snapshot
from memkit.text.frontmatter_edit import requoted
from memkit.text.references import file_part
from memkit.text.words import digest


class Suggester:
    def __init__(self, snapshot: Snapshot, findings: list[Finding], now: datetime, plan: Plan) -> None:
        self.snapshot, self.findings, self.now, self.plan = snapshot, findings, now, plan
        self.draft = plan._draft
        # The demo or a remote source alone can still show what would be done. A public view hides text.
        self.draft.previews = snapshot.origin is None and all(c.store.read_only for c in snapshot.stores)
        self.writable = {
            c.store.name: c
            for c in snapshot.stores
            if _has_writer(c.store) and (self.draft.previews or not c.store.read_only)
        }
        self.patterns = uncovered_patterns(
            snapshot.records, snapshot.links, snapshot.settings.check.promotion_events
        )
        self.linked: set[tuple[str, str]] = set()

    def fill(self) -> Plan:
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
        for step in (step for kind in kinds for step in kind() if step.id not in unwanted):
            step.defers_budget = True
            try:
                self.plan._run(step)
            except RefusedError as refusal:
                self.plan._review.append(
                    Finding(step.action, "note", step.store, None, None, step.reason, str(refusal), step.uid)
                )
        merged = {step.uid for step in self.plan._steps if step.action == "merge"}
        self.plan._review += [
            f for f in self.findings if f.check in ("duplicate", "contradiction") and f.uid not in merged
        ]
        return self.plan

    def _about(self, check: str) -> Iterator[tuple[Finding, Contents]]:
        return (
            (f, self.writable[f.store])
            for f in self.findings
            if f.check == check and f.store in self.writable
        )

    def _writer(self, record: Record) -> Writer:
        return writer_of(self.draft.store_of(record))

    def _quotes(self) -> Iterator[Step]:
        for finding, contents in self._about("invalid-record"):
            record = self.snapshot.by_uid.get(finding.uid or "")
            if record and "double quotes" in finding.fix and not self._writer(record).is_fixed(record):
                run = partial(_requote, store=contents.store, path=record.path)
                yield _step("quote", record, "strict YAML readers misread its frontmatter", run)

    def _links(self) -> Iterator[Step]:
        broken = {(f.uid, f.subject) for f, _ in self._about("broken-link")}
        for link in self.snapshot.links:
            record = link.source
            if (record.uid, link.ref) not in broken or link.relation not in ("link", "wikilink"):
                continue
            if record.shape not in ("file", "entry") or self._writer(record).is_fixed(record):
                continue
            contents = self.writable[record.store]
            target = _one_target(link, contents)
            if target and target != record.path and self.draft.file(contents.store, target):
                run = partial(_mend, link=link, target=target)
                step = _step("mend", record, f"{link.ref} can only mean {target}", run, link.ref)
                yield step
                if step.paths and record.live:
                    self.linked.add((record.store, target))

    def _copies(self) -> Iterator[Step]:
        cited = {link.target for link in self.snapshot.links if link.source.shape != "entry"}
        for group in exact_groups(self.snapshot.records):
            alike: dict[tuple[object, ...], list[Record]] = defaultdict(list)
            for r in group if len(group) > 1 else ():
                if r.store in self.writable and not self._writer(r).may_repeat(r):
                    alike[r.store, r.kind, r.shape, r.private, *sorted(r.tags)].append(r)
            for copies in alike.values():
                # The shortest path keeps a line in the main index, not in a secondary one.
                kept, *others = sorted(
                    copies, key=lambda r: (r not in cited, r.shape == "entry" and len(r.path))
                )
                for copy in reversed(others):
                    if copy.shape != "file" or copy not in cited:
                        yield _step(
                            "merge",
                            copy,
                            f"the same text as {kept.path}:{kept.line}",
                            partial(_drop, copy=copy, kept=kept),
                        )

    def _closed_threads(self) -> Iterator[Step]:
        for contents in self.writable.values():
            for record in reversed(contents.records):
                if self._writer(record).is_finished(record):
                    yield _step(
                        "archive",
                        record,
                        "the thread is closed, but agents still read it",
                        partial(_archive, record=record),
                    )

    def _topical(self) -> Iterator[Step]:
        for pattern in self.patterns:
            last = pattern.events[-1]
            if last.store in self.writable and not any(event.private for event in pattern.events):
                reason = f"{len(pattern.events)} events are about {', '.join(pattern.words[:3])}"
                yield _step("promote", last, reason, partial(_draft_entry, pattern=pattern))

    def _old_events(self) -> Iterator[Step]:
        """A decision or rule that nothing curated has taken up stays live, and so does a pattern's event."""
        days, cited = self.snapshot.settings.archive_days, cited_events(self.snapshot.links)
        drafted = {step.uid for step in self.plan._steps if step.action == "promote"}
        waiting = {event for p in self.patterns if p.events[-1].uid not in drafted for event in p.events}
        cited |= {event for p in self.patterns if p.events[-1].uid in drafted for event in p.events}
        for contents in self.writable.values():
            for record in filter(is_event, contents.records):
                is_old = record.created is not None and self.now - record.created > timedelta(days)
                settled = record.category == "event" or record in cited or not record.live
                if is_old and settled and record.status != "archived" and record not in waiting:
                    yield _step(
                        "archive",
                        record,
                        f"the event is over {days} days old",
                        partial(_archive, record=record),
                    )

    def _orphans(self) -> Iterator[Step]:
        for finding, contents in self._about("orphan"):
            writer, path = writer_of(contents.store), finding.path or ""
            if (finding.store, path) not in self.linked and self.draft.file(contents.store, path):
                run = partial(writer.add_pointer, store=contents.store, path=path)
                yield _step("index", contents.records_in(path)[0], "nothing in the index leads to it", run)

    def _budgets(self) -> Iterator[Step]:
        for name, contents in self.writable.items():
            writer = writer_of(contents.store)
            if path := writer.over_budget(self.draft, contents.store):
                step_id = digest(f"shrink {name} {contents.text(path)}")
                run = partial(writer.shrink, store=contents.store)
                yield Step(step_id, "shrink", name, None, f"{path} is over its budget", run)


def _has_writer(store: Store) -> bool:
    writer = FORMATS[store.format].writer
    return writer is not None and not writer.why_read_only(store)


def _step(action: str, record: Record, reason: str, run: Callable[[Draft], object], detail: str = "") -> Step:
    step_id = digest(f"{action} {record.uid} {detail} {record.text}")
    return Step(
        step_id,
        action,
        record.store,
        record.uid,
        reason,
        run,
        record if record.private and action in ("archive", "merge") else None,
    )


def _requote(draft: Draft, store: Store, path: str) -> None:
    draft.write(store, path, requoted(draft.text(store, path)))


def _one_target(link: Link, contents: Contents) -> str | None:
    """The only live file whose name differs just in case, separators, folder or a `type_` prefix."""

    def key(path: str) -> str:
        return re.sub(r"^(?:user|feedback|project|reference)-", "", loosely(path.rpartition("/")[2]))

    wanted = key(file_part(link.ref))
    matches = [
        path
        for path, file in contents.files.items()
        if key(path) == wanted and any(r.live for r in file.records)
    ]
    return matches[0] if len(matches) == 1 else None


def _mend(draft: Draft, link: Link, target: str) -> None:
    path, store = link.source.path, draft.store_of(link.source)
    if link.relation == "wikilink":
        new, before, after = without_extension(target), r"\[\[\s*", r"\s*(?:\||\]\])"
    else:
        new = os.path.relpath(target, os.path.dirname(path) or ".").replace("\\", "/").replace(" ", "%20")
        before, after = r"\]\(<?|\]: ", r"[)>\s]|$"
    new += "".join(link.ref.partition("#")[1:])
    text = draft.text(store, path)
    mended = re.sub(rf"({before}){re.escape(link.ref)}(?={after})", lambda found: found[1] + new, text)
    if mended == text:
        return
    draft.write(store, path, mended)
    # A mended line may now repeat one that was right all along.
    writer, file = writer_of(store), draft.file(store, path)
    for kept, *copies in exact_groups([r for r in (file.records if file else ()) if new in r.body]):
        for copy in reversed(copies):
            if copy.kind == kept.kind and copy.tags == kept.tags and not writer.may_repeat(copy):
                _drop(draft, copy, kept)


def _drop(draft: Draft, copy: Record, kept: Record) -> None:
    writer_of(draft.store_of(copy)).drop_copy(draft, draft.current(copy), kept)


def _archive(draft: Draft, record: Record) -> None:
    writer_of(draft.store_of(record)).archive(draft, draft.current(record))


def _draft_entry(draft: Draft, pattern: Pattern) -> None:
    store = draft.store_of(pattern.events[-1])
    writer_of(store).add_pattern(draft, store, f"Recurring: {', '.join(pattern.words[:3])}", pattern.events)
