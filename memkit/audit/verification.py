"""Turns an answer into verdicts. Whatever code can check of it is checked first."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from memkit.audit.answers import Answer, ClaimEntry, GroupEntry
from memkit.audit.evidence_rules import EvidenceRules
from memkit.audit.hints import Hints
from memkit.audit.wording_rules import WordingRules
from memkit.claims.claim import UNJUDGED, Claim
from memkit.claims.evidence import Evidence
from memkit.claims.verdict_file import FALSE, HOLDS, UNCHECKABLE, ClaimVerdict
from memkit.errors import UsageError
from memkit.gate.gate import Gates
from memkit.model.record import CATEGORIES
from memkit.review.verdicts import CONFLICT, REPEAT, Verdict
from memkit.text.groups import grouped
from memkit.text.words import clip, count, one_line

_MOST_EVIDENCE = 50
_MOST_REFUSALS = 300
_OF_THE_PAST = ("log", "event", "thread")


@dataclass
class Verified:
    """The verdicts of an answer that may be recorded, still unsigned, and why the others may not."""

    claims: dict[Claim, ClaimVerdict] = field(default_factory=dict)
    groups: list[tuple[Verdict, list[Claim]]] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


class Verifier:
    def __init__(
        self,
        gates: Gates,
        claims: Iterable[Claim],
        sections: Callable[[], dict[str, list[Claim]]],
        hints: Hints,
    ) -> None:
        """Set it up for the claims that may be judged. `sections` gives the claims of each section and file."""
        self._whole = gates.whole
        self._by_id = grouped((claim.id, claim) for claim in claims)
        self._sections = cache(sections)
        self._hints = hints
        self._evidence = EvidenceRules(gates.whole)
        self._wording = WordingRules(gates, self._evidence.secrets)
        self._votes: Counter[Path] = Counter()

    def verify(self, answer: Answer, top: Path | None) -> Verified:
        """Verify each entry. `top` is the repository that was asked about, where that is known."""
        verified = Verified(refused=[f"{clip(id, 40)}: {why}" for id, why in answer.malformed])
        ids = [
            *(e.claim for e in answer.claims),
            *(id for e in answer.conflicts + answer.repeats for id in e.claims),
        ]
        self._votes = Counter([top] if top else (c.top for id in ids for c in self._by_id.get(_bare(id), ())))
        answered = {
            _bare(id) for id in (*(e.claim for e in answer.claims), *(id for id, _ in answer.malformed))
        }
        words = grouped((_bare(entry.claim), entry.verdict) for entry in answer.claims)
        # A section's verdict is given after its file's, and so replaces it.
        for entry in sorted(answer.claims, key=lambda entry: not _bare(entry.claim).startswith("F")):
            try:
                if {HOLDS, FALSE} <= {*words[_bare(entry.claim)]}:
                    raise UsageError("it is called both `holds` and `false`")
                verified.claims |= self._verdicts(entry, answered)
                if entry.category and entry.category not in CATEGORIES:
                    raise UsageError(f"only its category, which must be one of: {', '.join(CATEGORIES)}")
            except UsageError as error:
                verified.refused.append(f"{clip(entry.claim, 40)}: {error}")
        for kind, entries in ((CONFLICT, answer.conflicts), (REPEAT, answer.repeats)):
            for group in entries:
                try:
                    verified.groups.append(self._group(kind, group, verified.claims))
                except UsageError as error:
                    verified.refused.append(f"the {kind} of {clip(', '.join(group.claims), 60)}: {error}")
        more = len(verified.refused) - _MOST_REFUSALS
        verified.refused = [self._whole.mask(one_line(line)) for line in verified.refused[:_MOST_REFUSALS]]
        if more > 0:
            verified.refused.append(count(more, "further entry"))
        return verified

    def _claim(self, id: str) -> Claim:
        """Find a claim. Two repositories may have one text, and the answer is about the one with most of its ids."""
        found = self._by_id.get(_bare(id))
        if not found:
            raise UsageError(
                f"no claim here has the id {clip(id, 40)}; it may have been edited since, or be private"
            )
        return max(found, key=lambda claim: (self._votes[claim.top], claim.is_open))

    def _verdicts(self, entry: ClaimEntry, answered: set[str]) -> dict[Claim, ClaimVerdict]:
        category = next((name for name in CATEGORIES if name == entry.category), "")
        id = _bare(entry.claim)
        if not id.startswith(("S", "F")):
            claim = self._claim(id)
            return {claim: self._verdict(claim, entry, category)}
        if id not in self._sections():
            raise UsageError("no section or file has this id; one of its passages may have changed since")
        if entry.verdict != UNCHECKABLE:
            raise UsageError("a section can only be `uncheckable`; judge its passages one by one")
        members = (self._claim(claim.id) for claim in self._sections()[id] if claim.id not in answered)
        # A claim that once had evidence is checkable, so it stays open until it is judged by name.
        passed_over = ClaimEntry(id, "uncheckable")
        return {c: self._verdict(c, passed_over, category) for c in members if c.state == UNJUDGED}

    def _verdict(self, claim: Claim, entry: ClaimEntry, category: str) -> ClaimVerdict:
        evidence = self._evidence_of(claim, entry)
        reason = self._wording.reason(entry.reason, [claim], _quotes(evidence))
        correction = None
        despite: tuple[str, ...] = ()
        if entry.verdict == FALSE and entry.correction is not None:
            correction = self._wording.correction(claim, entry.correction)
        if entry.verdict == HOLDS or (entry.verdict == UNCHECKABLE and category in _OF_THE_PAST):
            despite = tuple(sorted(finding.subject for finding in self._hints.findings_on(claim)))
        return ClaimVerdict(2, claim.key, entry.verdict, category, reason, correction, evidence, despite)

    def _evidence_of(self, claim: Claim, entry: ClaimEntry) -> tuple[Evidence, ...]:
        if entry.verdict == UNCHECKABLE:
            return ()
        given = entry.evidence or []
        if not 0 < len(given) <= _MOST_EVIDENCE:
            raise UsageError(f"`{entry.verdict}` needs evidence, of at most {_MOST_EVIDENCE} pieces")
        return tuple(dict.fromkeys(self._evidence.verified(claim, piece.as_evidence()) for piece in given))

    def _group(
        self, kind: str, entry: GroupEntry, new: dict[Claim, ClaimVerdict]
    ) -> tuple[Verdict, list[Claim]]:
        """Verify a conflict or a repeat. `new` has the verdicts of the same answer."""
        wrong = [self._claim(id) for id in entry.wrong or ()] if kind == CONFLICT else []
        keep = [self._claim(entry.keep)] if entry.keep and kind == REPEAT else []
        claims = list(dict.fromkeys(map(self._claim, entry.claims)))
        places = len(claims) if kind == CONFLICT else sum(len(claim.passages) for claim in claims)
        if places < 2:
            raise UsageError("it needs two passages")
        if not {*wrong, *keep} <= {*claims}:
            raise UsageError("`wrong` and `keep` must be among its `claims`")
        if len({claim.top for claim in claims}) > 1:
            raise UsageError("its passages are in different repositories")
        verdicts = {claim: verdict for claim in claims if (verdict := new.get(claim, claim.verdict))}
        if any(claim in verdicts and verdicts[claim].verdict == HOLDS for claim in wrong):
            raise UsageError("`wrong` names a passage that holds")
        if {*wrong} == {*claims}:
            wrong = []  # No side is right, so a cleanup has none to keep.
        keys, wrong_keys, keep_keys = (sorted({c.key for c in some}) for some in (claims, wrong, keep))
        quotes = [quote for verdict in verdicts.values() for quote in _quotes(verdict.evidence)]
        reason = self._wording.reason(entry.reason, claims, quotes)
        return Verdict("", kind, reason, keys, wrong_keys, "".join(keep_keys), [], claims[0].top), claims


def _quotes(evidence: Iterable[Evidence]) -> list[str]:
    return [piece.quote for piece in evidence if piece.quote]


def _bare(id: str) -> str:
    """Take off the marks that a packet writes around an id."""
    return id.strip("[]<>? ")
