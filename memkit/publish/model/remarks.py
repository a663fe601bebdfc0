"""Findings as pages show them: with the place, the other side, and the command that mends each."""

from itertools import islice, zip_longest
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


class Ruled(NamedTuple):
    """A verdict on a passage, as a page shows it."""

    state: str
    reason: str
    evidence: str
    judge: str
    day: str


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
        """Return a finding's remark. It is kept, since a finding is shown on up to five pages."""
        if id(finding) not in self._remarks:
            self._remarks[id(finding)] = self._remark(finding)
        return self._remarks[id(finding)]

    def _remark(self, finding: Finding) -> Remark:
        model = self.model
        anchor = f"finding-{digest(f'{finding.check} {finding.line} {finding.message}', 6)}"
        url, title = self._page_of(finding, anchor)
        forge = model.forges.get(finding.store)
        return Remark(
            severity=finding.severity,
            check=finding.check,
            message=clip(finding.message, 600),
            fix=finding.fix,
            command=model.publication.commands.get(id(finding), ""),
            anchor=anchor,
            url=url,
            title=title,
            place=self._place(finding),
            sides=self._sides(finding),
            commit_url=commit_url(forge, finding.commit[:7]) if forge and finding.commit else "",
        )

    def _page_of(self, finding: Finding, anchor: str) -> tuple[str | None, str]:
        """Return the address and the title of the record, document or store that a finding is about."""
        model = self.model
        record = model.snapshot.by_uid.get(finding.uid or "")
        if record:
            return f"{model.urls[record]}#{anchor}", model.groups.title(record)
        contents = model.snapshot.by_name.get(finding.store)
        if contents is None:
            return None, ""
        file = contents.files.get(finding.path or "")
        if file and file.document and file.records:
            return urls.document_url(finding.store, file.path), model.places[finding.store]
        return urls.store_url(finding.store), model.places[finding.store]

    def _place(self, finding: Finding) -> str:
        where = finding.path
        if where and finding.line:
            where += f":{finding.line}"
        return " · ".join(filter(None, [self.model.places.get(finding.store), where]))

    def _sides(self, finding: Finding) -> list[Side]:
        """List the passages that contradict each other."""
        if not finding.is_of(contradiction):
            return []
        places = zip_longest((finding.uid, *finding.others), (finding.line, *finding.other_lines))
        sides = []
        for uid, line in islice(places, _MOST_SIDES):
            record = self.model.snapshot.by_uid.get(uid or "")
            if record:
                text = (self.passage(record, line) or record).text
                excerpt = clip(flattened(text[:600]), 300)
                sides.append(Side(self.model.urls[record], self.model.places[record.store], excerpt))
        return sides
