"""Findings as pages show them: with the place, the other side, and the command that mends each."""

import re
from typing import NamedTuple

from memkit.checks.agreement.repeats import contradiction
from memkit.git.locations import commit_url
from memkit.markdown.plain_text import flattened
from memkit.model.finding import Finding
from memkit.model.passages import Passage, passages_of
from memkit.model.record import Record
from memkit.publish.model import urls
from memkit.publish.model.site_model import SiteModel
from memkit.text.words import clip, digest

_MOST_SIDES = 4
_REMOVAL = re.compile(r", which is gone: commit ([0-9a-f]{7}) ")


class Side(NamedTuple):
    url: str
    title: str
    text: str


class Remark(NamedTuple):
    severity: str
    check: str
    message: str
    fix: str
    command: str
    anchor: str
    url: str | None
    title: str
    place: str
    sides: list[Side]
    commit_url: str
    """Of the commit that removed what is cited."""


class Remarks:
    def __init__(self, model: SiteModel) -> None:
        self.model = model
        self._passages: dict[Record, list[Passage]] = {}
        self._remarks: dict[int, Remark] = {}

    def passage(self, record: Record, line: int | None) -> Passage | None:
        if not line or not record.body_line:
            return None
        if record not in self._passages:
            self._passages[record] = [p for p in passages_of(record) if p.line >= record.body_line]
        return next((p for p in self._passages[record] if p.line <= line <= p.end_line), None)

    def of(self, finding: Finding) -> Remark:
        """A finding is shown on up to five pages."""
        if id(finding) not in self._remarks:
            self._remarks[id(finding)] = self._remark(finding)
        return self._remarks[id(finding)]

    def _remark(self, finding: Finding) -> Remark:
        model, records = self.model, self.model.snapshot.by_uid
        anchor = f"finding-{digest(f'{finding.check} {finding.line} {finding.message}', 6)}"
        url, title = None, model.places.get(finding.store, "")
        if record := records.get(finding.uid or ""):
            url, title = f"{model.urls[record]}#{anchor}", model.things.title(record)
        elif contents := model.snapshot.by_name.get(finding.store):
            file = contents.files.get(finding.path or "")
            is_page = file and file.document and file.records
            url = (
                urls.document_url(finding.store, file.path)
                if file and is_page
                else urls.store_url(finding.store)
            )
        where = f"{finding.path}{f':{finding.line}' if finding.line else ''}" if finding.path else ""
        place = " · ".join(filter(None, [model.places.get(finding.store), where]))
        both = (finding.uid, *finding.others)[:_MOST_SIDES] if finding.is_of(contradiction) else ()
        sides = [self._side(records[uid], finding) for uid in both if uid in records]
        said = finding.severity, finding.check, clip(finding.message, 600), finding.fix
        forge, removal = model.forges.get(finding.store), _REMOVAL.search(finding.message)
        commit = commit_url(forge, removal[1]) if forge and removal else ""
        return Remark(
            *said, model.publication.commands.get(id(finding), ""), anchor, url, title, place, sides, commit
        )

    def _side(self, record: Record, finding: Finding) -> Side:
        # A finding has one line of its own, and its message names the others'.
        named = re.search(rf"{re.escape(f'{record.store} {record.path}')}:(\d+)", finding.message)
        line = finding.line if finding.uid == record.uid else named and int(named[1])
        text = (self.passage(record, line) or record).text
        return Side(
            self.model.urls[record], self.model.places[record.store], clip(flattened(text[:600]), 300)
        )
