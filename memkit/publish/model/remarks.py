"""Findings as pages show them: with the place, the other side, and the command that mends each."""

from collections.abc import Iterable
from typing import NamedTuple

from memkit.checks.agreement.repeats import contradiction
from memkit.claims.verdict_file import FALSE
from memkit.display.templates import day
from memkit.git.locations import commit_url
from memkit.markdown.plain_text import flattened
from memkit.model.checks import false_claim, recheck
from memkit.model.finding import Finding, Side
from memkit.model.passages import Passage, passages_of
from memkit.model.record import Record
from memkit.publish.model import urls, wording
from memkit.publish.model.site_model import SiteModel
from memkit.text.words import clip, digest

_MOST_SIDES = 12


class ShownSide(NamedTuple):
    url: str
    place: str
    text: str
    day: str
    reach: str
    ruling: str
    """`wrong`, `holds`, or nothing where no judge has said."""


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
    sides: list[ShownSide]
    is_judged: bool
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

    def on(self, records: Iterable[Record]) -> list[tuple[Record, int, Remark | Ruled]]:
        """List the findings and verdicts on some records, each with the record and the line that it is about."""
        found: dict[object, tuple[Record, int, Remark | Ruled]] = {}
        for record in records:
            told = set()
            for finding in self.model.findings_of.get(record.uid, ()):
                own = [side.line for side in finding.sides if side.uid == record.uid]
                line = own[0] if own else (finding.line or 0) * (finding.uid == record.uid)
                found.setdefault(id(finding), (record, line, self.of(finding)))
                if finding.is_of(false_claim, recheck):
                    told.add(line)
            for claim in self.model.claims_of.get(record.uid, ()):
                line = claim.passage.line
                if line not in told:
                    ruled = Ruled(claim.state, claim.reason, claim.evidence, claim.judge, claim.time[:10])
                    found[record, line] = record, line, ruled
        return list(found.values())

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
            message=clip(finding.ruling or finding.message, 600),
            fix=finding.fix,
            command=model.publication.commands.get(id(finding), ""),
            anchor=anchor,
            url=url,
            title=title,
            place=self._place(finding),
            sides=self._sides(finding),
            is_judged=finding.ruling is not None,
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

    def _sides(self, finding: Finding) -> list[ShownSide]:
        """List the passages that contradict each other."""
        if not finding.is_of(contradiction):
            return []
        model = self.model
        sides = finding.sides or [Side(uid, 0) for uid in (finding.uid, *finding.others) if uid]
        is_settled = any(side.is_wrong for side in sides)
        shown = []
        for side in sides[:_MOST_SIDES]:
            record = model.snapshot.by_uid.get(side.uid)
            if record is None:
                continue
            text = (self.passage(record, side.line) or record).text
            updates = model.changes.of[record]
            ways = model.audience.get(record)
            shown.append(
                ShownSide(
                    url=model.place_url(record, side.line),
                    place=f"{model.places[record.store]} · {record.path}:{side.line or record.line}",
                    text=clip(flattened(text[:600]), 300),
                    day=day(updates[0].time if updates else record.date),
                    reach=wording.REACHES[ways[0].reach][0] if ways else "",
                    ruling=self._ruling_on(side) if is_settled else "",
                )
            )
        return shown

    def _ruling_on(self, side: Side) -> str:
        """Say what became of a side. One that wins a conflict may still be false of the code."""
        claims = self.model.claims_of.get(side.uid, ())
        is_false = any(claim.passage.line == side.line and claim.state == FALSE for claim in claims)
        return "wrong" if side.is_wrong or is_false else "holds"
