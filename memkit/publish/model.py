"""What the pages are made from: a public snapshot, indexed by record."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from memkit.analysis.tables import Analysis
from memkit.formats.links import Link
from memkit.formats.model import Finding, Record
from memkit.health.run import run_checks
from memkit.health.similar import Lexicon, WordSets
from memkit.publish.urls import document_url, record_url
from memkit.sources.changes import Change
from memkit.sources.snapshot import Snapshot
from memkit.tables.public import public_links
from memkit.text.groups import grouped
from memkit.text.words import digest

_SIMILAR, _SIMILAR_OVERLAP = 4, 0.08
_LONGEST_CHAIN = 20
_FIELDS = attrgetter(*(field.name for field in fields(Record) if field.name != "body"))


@dataclass(frozen=True, slots=True)
class Page:
    url: str
    title: str
    render: Callable[[], str]
    """Its content, with links as from two folders deep."""
    key: str | None = None
    """All that the content depends on. A page with the same key as in the last build is not made again."""


class Update(NamedTuple):
    time: datetime
    change: str
    author: str | None
    record: Record


def target_url(link: Link) -> str | None:
    if link.file and link.file.document:
        return document_url(link.file.store.name, link.file.path)
    return record_url(link.target.uid) if link.target else None


def _key(record: Record) -> str:
    """Of every field, so that a page can show any of them."""
    return digest(record.body + repr(_FIELDS(record)), 20)


def _similar(records: list[Record], lexicon: Lexicon) -> dict[str, list[str]]:
    records = [record for record in records if record.live and record.kind != "pointer"]
    sets = WordSets([record.text for record in records], lexicon)
    found: dict[str, list[str]] = defaultdict(list)
    for a, b in sets.related_pairs():
        uids = records[a].uid, records[b].uid
        wanting = [(one, other) for one, other in (uids, uids[::-1]) if len(found[one]) < _SIMILAR]
        if wanting and sets.overlap(a, b) >= _SIMILAR_OVERLAP:
            for one, other in wanting:
                found[one].append(other)
    return dict(found)


class SiteModel:
    def __init__(self, snapshot: Snapshot, now: datetime) -> None:
        assert snapshot.origin is not None, "only a public view is published"
        self.snapshot = snapshot
        self.now = now
        self.analysis = Analysis(snapshot)

    @cached_property
    def records(self) -> list[Record]:
        """Newest first."""
        return sorted(self.snapshot.records, key=lambda r: -r.date.timestamp() if r.date else 0)

    @cached_property
    def urls(self) -> dict[Record, str]:
        return {record: record_url(record.uid) for record in self.snapshot.records}

    @cached_property
    def keys(self) -> dict[Record, str]:
        """A hash of all that pages show of each record itself."""
        return {record: _key(record) for record in self.snapshot.records}

    @cached_property
    def _reviewed(self) -> tuple[list[Finding], dict[str, list[str]]]:
        """The findings, and each record's similar ones. Both compare every record's words."""
        lexicon = Lexicon()
        findings = run_checks(self.snapshot, self.snapshot.settings.check, self.now, lexicon=lexicon)
        return findings, _similar(self.snapshot.records, lexicon)

    @property
    def findings(self) -> list[Finding]:
        return self._reviewed[0]

    def similar(self, record: Record) -> list[Record]:
        return [self.snapshot.by_uid[uid] for uid in self._reviewed[1].get(record.uid, ())]

    @cached_property
    def findings_of(self) -> dict[str, list[Finding]]:
        return grouped((uid, f) for f in self.findings for uid in (f.uid, *f.others) if uid)

    @cached_property
    def _links(self) -> list[Link]:
        return public_links(self.snapshot)

    @cached_property
    def outgoing(self) -> dict[Record, list[Link]]:
        return grouped((link.source, link) for link in self._links)

    @cached_property
    def backlinks(self) -> dict[Record, list[Record]]:
        found: dict[Record, dict[Record, None]] = defaultdict(dict)
        for link in self._links:
            if link.target and link.target is not link.source and not (link.file and link.file.document):
                found[link.target][link.source] = None
        return {record: list(sources) for record, sources in found.items()}

    @cached_property
    def _succession(self) -> tuple[dict[Record, Record], dict[Record, Record]]:
        pairs = [
            (link.target, link.source) if link.relation == "supersedes" else (link.source, link.target)
            for link in self._links
            if link.target and link.relation in ("supersedes", "superseded_by")
        ]
        return dict(pairs), {new: old for old, new in pairs}

    def chain(self, record: Record) -> list[Record]:
        """The versions before and after it, oldest first; empty if it has none."""
        newer, older = self._succession
        chain = [record]
        while chain[-1] in newer and newer[chain[-1]] not in chain and len(chain) < _LONGEST_CHAIN:
            chain.append(newer[chain[-1]])
        while chain[0] in older and older[chain[0]] not in chain and len(chain) < 2 * _LONGEST_CHAIN:
            chain.insert(0, older[chain[0]])
        return chain if len(chain) > 1 else []

    @cached_property
    def _present_uid(self) -> dict[str, str]:
        """What each uid of the past is called now."""
        present = {uid: uid for uid in self.snapshot.by_uid}
        for change in reversed(self.analysis._changes):
            if change.previous_uid and change.uid in present:
                present.setdefault(change.previous_uid, present[change.uid])
        return present

    @cached_property
    def history(self) -> dict[str, list[Change]]:
        """Newest first, by present uid."""
        present = self._present_uid
        return grouped((present[c.uid], c) for c in reversed(self.analysis._changes) if c.uid in present)

    @property
    def redirects(self) -> dict[str, str]:
        return {record_url(old): record_url(new) for old, new in self._present_uid.items() if old != new}

    @cached_property
    def updates(self) -> list[Update]:
        """Each record's last change, newest first: its own date, unless git has a later edit."""
        found = []
        for record in self.snapshot.records:
            last = self.history.get(record.uid, [None])[0]
            if last and last.change != "added" and (record.date is None or last.time >= record.date):
                found.append(Update(last.time, last.change, last.author, record))
            elif record.date:
                is_new = record.created is None or record.created.date() == record.date.date()
                author = record.author or (last and last.author)
                found.append(Update(record.date, "added" if is_new else "edited", author, record))
        return sorted(found, key=lambda update: update.time, reverse=True)
