"""A project's page: the one to send to a new colleague."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property, partial
from typing import NamedTuple

from memkit.checks.scores import Judged, score
from memkit.display.templates import render
from memkit.model.finding import Finding
from memkit.model.record import Record
from memkit.publish.model import urls, wording
from memkit.publish.model.changes import Update
from memkit.publish.model.remarks import Remarks
from memkit.publish.model.site_model import Page
from memkit.publish.pages.agents import AgentPages
from memkit.publish.pages.lists import SECTIONS, Lists
from memkit.text.groups import grouped

_FEW = 6
_NOTES_OF_A_STORE = 40


class Summary(NamedTuple):
    name: str
    size: int
    changed: datetime | None
    score: int
    judged: Judged


class ProjectPages:
    def __init__(self, lists: Lists, agents: AgentPages, remarks: Remarks) -> None:
        self.model = lists.model
        self.lists = lists
        self.agents = agents
        self.remarks = remarks

    def _project(self, record: Record | None, store: str) -> str:
        contents = self.model.snapshot.by_name.get(store)
        if record:
            return record.project
        if not contents:
            return ""
        return contents.store.project

    @cached_property
    def findings(self) -> dict[str, list[Finding]]:
        records = self.model.snapshot.by_uid
        found = grouped((self._project(records.get(f.uid or ""), f.store), f) for f in self.model.findings)
        return {name: found.get(name, []) for name in self.lists.projects}

    @cached_property
    def _updates(self) -> dict[str, list[Update]]:
        return grouped((self._project(update.record, update.store), update) for update in self.model.updates)

    @cached_property
    def _sizes(self) -> Counter[str]:
        return Counter(record.project for record in self.model.snapshot.records)

    @cached_property
    def _ranks(self) -> dict[str, dict[Record, int]]:
        return {store: {r: n for n, r in enumerate(records)} for store, records in self.lists.stores.items()}

    def _in_order(self, store: str, notes: dict[str, list[Record]]) -> list[Record]:
        """Sort a store's notes as its own page has them."""
        ranks = self._ranks[store]
        return sorted(filter(ranks.__contains__, notes.get(store, ())), key=ranks.__getitem__)

    def summary(self, name: str) -> Summary:
        findings = self.findings[name]
        changed = next((u.time for u in self._updates.get(name, ())), None)
        own = [
            self.model.health[store].judged
            for store in {record.store for record in self.lists.projects[name]}
        ]
        judged = Judged(sum(one.claims for one in own), sum(one.of for one in own))
        return Summary(
            name, len(self.lists.projects[name]), changed, score(self._sizes[name], findings), judged
        )

    def pages(self) -> Iterator[Page]:
        for name in self.lists.projects:
            yield Page(urls.list_url("project", name), name, partial(self._page, name))

    def _page(self, name: str) -> str:
        lists = self.lists
        rows = self.lists.rows
        sections = {key: lists.sections[key].get(name, []) for key in SECTIONS}
        stated = set[Record]().union(*sections.values())
        notes = grouped(
            (r.store, r) for r in lists.projects[name] if r.live and not r.is_housekeeping and r not in stated
        )
        stores = [
            (
                store,
                wording.store_label(self.model.snapshot.by_name[store].store),
                self._in_order(store, notes),
            )
            for store in sorted({record.store for record in lists.projects[name]})
        ]
        worst = [
            self.remarks.of(finding) for finding in self.findings[name][:4] if finding.severity != "note"
        ]
        return render(
            "site/project.html",
            project=self.summary(name),
            sections=[
                (key, SECTIONS[key], len(found), rows.records(found[:_FEW]))
                for key, found in sections.items()
            ],
            stores=[
                (store, label, len(own) - _NOTES_OF_A_STORE, lists.by_heading(own[:_NOTES_OF_A_STORE]))
                for store, label, own in stores
            ],
            told=self.agents.by_project.get(name, []),
            withheld=name in self.agents.withheld,
            worst=worst,
            changes=rows.changes(self._updates.get(name, [])[:_FEW]),
            title=name,
            urls=urls,
        )
