"""What the pages are made from: a publication, indexed by record."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from memkit.checks.scores import StoreHealth, health_by_store
from memkit.claims.rows import ClaimRow
from memkit.claims.verdict_file import UNCHECKABLE
from memkit.formats import FORMATS
from memkit.formats.shared.categories import UNTYPED
from memkit.formats.shared.documents import ARCHIVED_FROM
from memkit.git.locations import web_url
from memkit.model.contents import File
from memkit.model.finding import Finding
from memkit.model.links import Link
from memkit.model.record import DEFINITIONS, INSTRUCTION, Record
from memkit.model.store import Store
from memkit.publish.model.changes import RecordChanges, Update
from memkit.publish.model.publication import Publication
from memkit.publish.model.reach import Routes, audience
from memkit.publish.model.record_groups import RecordGroups
from memkit.publish.model.urls import document_url, record_url
from memkit.publish.model.versions import Versions
from memkit.publish.model.wording import store_label
from memkit.text.fields import Fields
from memkit.text.groups import grouped


class Page(NamedTuple):
    url: str
    title: str
    render: Callable[[], str]
    """Its content, with links as from two folders deep."""
    key: str | None = None
    """All that the content depends on. A page with the same key as in the last build is not made again."""


def target_url(link: Link) -> str | None:
    if link.file and link.file.document:
        if not link.file.records:
            return None
        return document_url(link.file.store.name, link.file.path)
    if not link.target:
        return None
    return record_url(link.target.uid)


class SiteModel:
    def __init__(self, publication: Publication) -> None:
        self.publication = publication
        self.snapshot = publication.view
        self.now = publication.now
        self.findings = publication.findings
        self._links = publication.links
        self._in_force: dict[tuple[str, ...], list[Record]] = {}

    @cached_property
    def records(self) -> list[Record]:
        """All records, the last changed first."""
        changed = {r: updates[0].time.timestamp() for r, updates in self.changes.of.items() if updates}
        return sorted(self.snapshot.records, key=lambda record: -changed.get(record, 0))

    @cached_property
    def listed(self) -> list[Record]:
        """The records that lists show: one for each group, the live ones first."""
        return sorted((r for r in self.records if r not in self.groups.part_of), key=lambda r: not r.live)

    def in_force(self, *categories: str) -> list[Record]:
        """List the records of some categories that hold now. Those whose category is known come first."""
        if categories not in self._in_force:
            judged = self.publication.categories
            chosen = (
                r for r in self.listed if judged.get(r.uid, r.category) in categories and _is_in_force(r)
            )
            self._in_force[categories] = sorted(chosen, key=self.is_guessed)
        return self._in_force[categories]

    def is_guessed(self, record: Record) -> bool:
        """Tell whether a record's category comes from its name or its place, and not from a type or a judge."""
        return record.kind in (*UNTYPED, INSTRUCTION) and record.uid not in self.publication.categories

    def project_of(self, uid: str | None, store: str) -> str:
        record = self.snapshot.by_uid.get(uid or "")
        contents = self.snapshot.by_name.get(store)
        if record:
            return record.project
        return contents.store.project if contents else ""

    def file_of(self, record: Record) -> File:
        return self.snapshot.by_name[record.store].files[record.path]

    def place_url(self, record: Record, line: int | None = None) -> str:
        """Return the address of a record in its file, which for a note is the note's own page."""
        if not self.file_of(record).document:
            return self.urls[record]
        return f"{document_url(record.store, record.path)}#L{line or record.line}"

    def projects_of(self, record: Record) -> list[str]:
        sources = self.groups.sources(record)
        return list(filter(None, dict.fromkeys(map(attrgetter("project"), sources))))

    @cached_property
    def places(self) -> dict[str, str]:
        """What a reader calls each store."""
        stores = (contents.store for contents in self.snapshot.stores)
        alike = grouped((f"{store.project} · {store_label(store)}", store) for store in stores)
        return {
            store.name: label if len(same) == 1 else f"{label} ({self.snapshot.mask(_folder_of(store))})"
            for label, same in alike.items()
            for store in same
        }

    @cached_property
    def forges(self) -> dict[str, str | None]:
        """The web page of each committed store's repository."""
        stores = (contents.store for contents in self.snapshot.stores)
        return {s.name: web_url(s.repository.remote) for s in stores if s.repository and s.commit}

    @cached_property
    def urls(self) -> dict[Record, str]:
        return {record: record_url(record.uid) for record in self.snapshot.records}

    @cached_property
    def findings_of(self) -> dict[str, list[Finding]]:
        return grouped((uid, f) for f in self.findings for uid in (f.uid, *f.others) if uid)

    @cached_property
    def health(self) -> dict[str, StoreHealth]:
        return {
            row.store: row for row in health_by_store(self.snapshot, self.findings, self.publication.judged)
        }

    @cached_property
    def claims_of(self) -> dict[str, list[ClaimRow]]:
        """The claims of each record that were checked against the code, by its uid."""
        checked = (claim for claim in self.publication.claims if claim.state != UNCHECKABLE)
        return grouped((claim.passage.record.uid, claim) for claim in checked)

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
    def connected(self) -> set[Record]:
        """The records that have to do with another. Most events have not."""
        linked = {end for link in self._links if link.target for end in (link.source, link.target)}
        related = (self.snapshot.by_uid[uid] for uid in self.publication.related)
        return linked.union(self.groups.part_of, self.groups.parts, related)

    @cached_property
    def groups(self) -> RecordGroups:
        return RecordGroups(self.snapshot, self.outgoing)

    @cached_property
    def versions(self) -> Versions:
        return Versions(self._links)

    @cached_property
    def changes(self) -> RecordChanges:
        return RecordChanges(self.snapshot, self.versions, self.now, self.publication.past)

    @cached_property
    def updates(self) -> list[Update]:
        """The updates without the coming of index lines, which only repeats what happened to their notes."""
        parts = self.groups.part_of

        def is_repeat(update: Update) -> bool:
            return update.record in parts and update.record.kind == "pointer" and update.change != "edited"

        return [update for update in self.changes.updates if not is_repeat(update)]

    @cached_property
    def audience(self) -> dict[Record, Routes]:
        return audience(self.publication.verdicts)

    @property
    def redirects(self) -> dict[str, str]:
        """The new address for each that an entry had before it was edited, or archived in a file of its own."""
        former = dict(self.changes.former_uids)
        for record in self.snapshot.records:
            if not record.live and (path := Fields(record.meta).text(ARCHIVED_FROM)):
                store = self.snapshot.by_name[record.store].store
                for entry in (
                    FORMATS[store.format].reader.read_file(store, path, record.body.encode()).records
                ):
                    former[entry.uid] = record.uid
        return {
            record_url(old): record_url(new) for old, new in former.items() if old not in self.snapshot.by_uid
        }


def _is_in_force(record: Record) -> bool:
    """Tell whether a record holds now. A skill, a subagent or a command holds only while it is used."""
    return record.live and not record.is_housekeeping and record.kind not in DEFINITIONS


def _folder_of(store: Store) -> str:
    """Return what tells a store from another of the same tool and project."""
    return (store.repository and store.repository.prefix(store.root).rstrip("/")) or store.name
