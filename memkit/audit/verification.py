"""Turns an answer into verdicts. Whatever code can check of it is checked first."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import msgspec

from memkit.audit.answers import Answer, ClaimEntry, GroupEntry
from memkit.audit.hints import Hints
from memkit.claims.claim import UNJUDGED, Claim
from memkit.claims.evidence import VERDICT_FILE, Evidence, Tester
from memkit.claims.passage_keys import has_private_text
from memkit.claims.verdict_file import FALSE, HOLDS, UNCHECKABLE, ClaimVerdict
from memkit.display.terminal import safe
from memkit.errors import UsageError
from memkit.gate.audience import Audience
from memkit.gate.gate import Gates
from memkit.model.record import CATEGORIES
from memkit.review.verdicts import CONFLICT, REPEAT, Verdict
from memkit.secrets.finder import MASK
from memkit.secrets.invisible import find_hidden, revealed
from memkit.text.groups import grouped
from memkit.text.words import clip, one_line

_LONGEST_REASON = 400
_MOST_EVIDENCE = 50
_MOST_GROWTH = 2000
"""How many characters longer than its passage a correction may be."""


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
        self._gates = gates
        self._by_id = grouped((claim.id, claim) for claim in claims)
        self._sections = cache(sections)
        self._hints = hints
        self._tester = cache(Tester)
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
        # A section's verdict is given after its file's, and so replaces it.
        for entry in sorted(answer.claims, key=lambda entry: not _bare(entry.claim).startswith("F")):
            try:
                verified.claims |= self._verdicts(entry, answered)
            except UsageError as error:
                verified.refused.append(f"{clip(entry.claim, 40)}: {error}")
        for kind, entries in ((CONFLICT, answer.conflicts), (REPEAT, answer.repeats)):
            for group in entries:
                try:
                    verified.groups.append(self._group(kind, group))
                except UsageError as error:
                    verified.refused.append(f"the {kind} of {clip(', '.join(group.claims), 60)}: {error}")
        verified.refused = [self._whole.mask(one_line(line)) for line in verified.refused]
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
        category = entry.category or ""
        if category and category not in CATEGORIES:
            raise UsageError(f"the category must be one of: {', '.join(CATEGORIES)}")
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
        return {c: ClaimVerdict(2, c.key, "uncheckable", category) for c in members if c.state == UNJUDGED}

    def _verdict(self, claim: Claim, entry: ClaimEntry, category: str) -> ClaimVerdict:
        reason = self._reason(entry.reason, [claim])
        if entry.verdict == UNCHECKABLE:
            return ClaimVerdict(2, claim.key, "uncheckable", category, reason)
        given = entry.evidence or []
        if not 0 < len(given) <= _MOST_EVIDENCE:
            raise UsageError(f"`{entry.verdict}` needs evidence, of at most {_MOST_EVIDENCE} pieces")
        evidence = tuple(dict.fromkeys(self._verified(claim, piece.well_formed()) for piece in given))
        if entry.verdict == HOLDS:
            despite = tuple(sorted(finding.subject for finding in self._hints.findings_on(claim)))
            return ClaimVerdict(2, claim.key, "holds", category, reason, None, evidence, despite)
        assert entry.verdict == FALSE
        return ClaimVerdict(2, claim.key, "false", category, reason, self._correction(claim, entry), evidence)

    def _verified(self, claim: Claim, evidence: Evidence) -> Evidence:
        code = claim.code
        if code is None:
            raise UsageError(
                "its project has no git repository with a commit, so no evidence can be verified"
            )
        if self._whole.mask(f"{evidence.path}\n{evidence.text}") != f"{evidence.path}\n{evidence.text}":
            raise UsageError("the evidence holds what looks like a secret; quote another part of the line")
        tester = self._tester(code)
        if tester.cannot_read(evidence):
            raise UsageError(f"this clone lacks the contents of `{evidence.path}`")
        fault = tester.fault(evidence)
        if fault and evidence.quote:
            raise UsageError(f"{fault}; it must be exact, and of whole words: {clip(evidence.quote, 60)}")
        if fault:
            raise UsageError(fault)
        if evidence.missing:
            path = evidence.path
            on_disk = os.path.lexists(code.repository.root / path)
            if on_disk or code.is_out_of_sight(path) or code.repository.ignored([path, f"{path}/"]):
                raise UsageError(f"git does not keep track of `{path}`, so its absence shows nothing")
        self._refuse_circle(claim, evidence, tester)
        return msgspec.structs.replace(evidence, line=tester.line_of(evidence))

    def _refuse_circle(self, claim: Claim, evidence: Evidence, tester: Tester) -> None:
        """Refuse evidence that is the claim itself, or that would take private memory into the team's file."""
        own = {self._whole.by_name[p.record.store].store.root / p.record.path for p in claim.passages}
        private = set() if claim.is_private else self._private_files
        root = tester.code.repository.root
        if evidence.path.endswith(VERDICT_FILE) or root / evidence.path in private:
            raise UsageError("verdicts and private memory are no evidence; give some from the code")
        searched = tester.searched_by(evidence) if evidence.quote else []
        if tester.first_with(
            evidence.quote, [path for path in searched if root / path in own or root / path in private]
        ):
            raise UsageError(
                "the quote is from the claim's own file or from private memory; give one from code"
            )

    @cached_property
    def _private_files(self) -> set[Path]:
        return {file.store.root / file.path for file in self._whole.files if has_private_text(file)}

    def _reason(self, given: str | None, claims: list[Claim]) -> str:
        """Return a reason that is fit for the verdict file. One that names private memory is dropped."""
        gate = self._gates(Audience(repository=claims[0].top))
        reason = one_line(given or "")
        if not any(claim.is_private for claim in claims):
            reason = gate.reason(reason)
        return clip(revealed(safe(self._whole.mask(reason))), _LONGEST_REASON)

    def _correction(self, claim: Claim, entry: ClaimEntry) -> str | None:
        if entry.correction is None:
            return None
        text = entry.correction.replace("\r\n", "\n").replace(f"[?{claim.id}] ", "").strip()
        old = claim.passages[0].text
        if MASK in old + text or self._whole.mask(text) != text:
            raise UsageError(
                "a passage with a secret cannot be corrected from here; leave the correction out"
            )
        if safe(text) != text or any(find_hidden(text)):
            raise UsageError("the correction has characters that a reviewer cannot see")
        if len(text) > len(old) + _MOST_GROWTH:
            raise UsageError("the correction is far longer than the passage")
        if one_line(text) == one_line(old):
            raise UsageError("the correction changes nothing")
        gate = self._gates(Audience(repository=claim.top))
        if not claim.is_private and gate.names_withheld(text) and not gate.names_withheld(old):
            raise UsageError("the correction names private memory")
        return text

    def _group(self, kind: str, entry: GroupEntry) -> tuple[Verdict, list[Claim]]:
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
        if {*wrong} == {*claims}:
            wrong = []  # No side is right, so a cleanup has none to keep.
        keys, wrong_keys, keep_keys = (sorted({c.key for c in some}) for some in (claims, wrong, keep))
        reason = self._reason(entry.reason, claims)
        return Verdict("", kind, reason, keys, wrong_keys, "".join(keep_keys), [], claims[0].top), claims


def _bare(id: str) -> str:
    """Take off the marks that a packet writes around an id."""
    return id.strip("[]<>? ")
