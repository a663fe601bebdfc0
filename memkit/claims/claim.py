"""Each live passage as a judge sees it, with the verdict that is in force on it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec

from memkit.claims.evidence import Evidence, Tester
from memkit.claims.passage_keys import is_shared, stores_by_top, texts_by_claim
from memkit.claims.verdict_file import (
    FALSE,
    HOLDS,
    UNCHECKABLE,
    ClaimVerdict,
    claim_verdict,
    lines_of,
    private_file,
    team_file,
)
from memkit.git.codebase import Codebase
from memkit.model.passages import Passage
from memkit.sources.codebases import Codebases
from memkit.sources.snapshot import Snapshot
from memkit.storage.cache import open_cache, recall
from memkit.text.groups import grouped

UNJUDGED = "unjudged"
RECHECK = "recheck"
STATES = (HOLDS, FALSE, RECHECK, UNCHECKABLE, UNJUDGED)
ID_LENGTH = 8


@dataclass(eq=False, slots=True)
class Claim:
    """One text in one repository. It may stand in several places."""

    id: str
    key: str
    top: Path
    passages: list[Passage]
    code: Codebase | None
    is_private: bool
    """No place of it is one that the whole team can read."""
    verdict: ClaimVerdict | None = None
    broken: list[tuple[Evidence, str]] = field(default_factory=list)
    """The evidence that no longer holds, each with why."""
    is_untested: bool = False
    """The code that its evidence rests on is not at hand."""
    is_disputed: bool = False
    """Another verdict says the opposite, and has evidence too, as after a merge of two branches."""

    @property
    def state(self) -> str:
        if self.verdict is None:
            return UNJUDGED
        if self.broken or self.is_disputed:
            return RECHECK
        return self.verdict.verdict

    @property
    def is_open(self) -> bool:
        return self.state in (UNJUDGED, RECHECK)

    @property
    def reason(self) -> str:
        """Why it is in its state."""
        if self.verdict is None:
            return ""
        if self.is_disputed:
            return "Two verdicts on it disagree."
        if self.broken:
            was = "found false" if self.verdict.verdict == FALSE else "found to hold"
            return f"It was {was}, but now {'; '.join(dict.fromkeys(why for _, why in self.broken))}."
        return self.verdict.reason


class Claims:
    """The claims of a whole memory. Make a new one to see later verdicts, or later changes of the code."""

    def __init__(self, whole: Snapshot, codebases: Codebases | None = None) -> None:
        self.whole = whole
        self._codebases = codebases or Codebases()
        self._stores = stores_by_top(whole)
        self._untested: dict[Path, list[Claim]] = {}
        self._tested: set[Path] = set()

    @cached_property
    def all(self) -> list[Claim]:
        with open_cache():
            return _with_distinct_ids([claim for top in self._stores for claim in self.of(top)])

    @cached_property
    def judged(self) -> list[Claim]:
        """The claims that have a verdict. In a repository without a verdict file, no passage is even looked at."""
        return [claim for top in self.audited for claim in self.of(top) if claim.verdict]

    @cached_property
    def audited(self) -> list[Path]:
        """The repositories that have verdicts."""
        return [top for top in self._stores if self._lines[top, False] or self._lines[top, True]]

    def of(self, top: Path) -> list[Claim]:
        """List one repository's claims, with their evidence tested."""
        claims = self.untested(top)
        if top not in self._tested:
            checked = (c for c in claims if c.verdict and any(v.evidence for v in self._verdicts_on(c)))
            with open_cache():
                for code, members in grouped((claim.code, claim) for claim in checked).items():
                    self._test(code, members)
            self._tested.add(top)
        return claims

    def untested(self, top: Path) -> list[Claim]:
        """List one repository's claims with their newest verdicts, without testing any evidence."""
        if top not in self._untested:
            texts = texts_by_claim(self.whole, top).items()
            self._untested[top] = _with_distinct_ids([self._claim(top, *text) for text in texts])
        return self._untested[top]

    def _claim(self, top: Path, key: str, passages: list[Passage]) -> Claim:
        shared = [passage for passage in passages if is_shared(self.whole, passage)]
        store = self.whole.by_name[(shared or passages)[0].record.store].store
        code = self._codebases.of(store)
        # Evidence from another repository would be committed to this one.
        own_code = code if code and code.repository.root == top else None
        claim = Claim(key[:ID_LENGTH], key, top, passages, own_code, is_private=not shared)
        claim.verdict = max(self._verdicts_on(claim), key=lambda verdict: verdict.time, default=None)
        return claim

    def _verdicts_on(self, claim: Claim) -> list[ClaimVerdict]:
        """List a claim's verdicts. What was said of a private text does not become the team's with the text."""
        found = self._lines[claim.top, False].get(claim.key, [])
        if claim.is_private:
            return found + self._lines[claim.top, True].get(claim.key, [])
        return found

    @cached_property
    def _lines(self) -> dict[tuple[Path, bool], dict[str, list[ClaimVerdict]]]:
        """The verdicts of each top's two files, by their claims' keys."""
        found = {}
        for top in self._stores:
            for is_private, path in ((False, team_file(top)), (True, private_file(top))):
                verdicts = filter(None, map(claim_verdict, lines_of(path)))
                found[top, is_private] = grouped((verdict.claim, verdict) for verdict in verdicts)
        return found

    def _test(self, code: Codebase | None, claims: list[Claim]) -> None:
        """Give each claim the newest verdict whose evidence holds, or else the newest."""
        lines = {
            claim: sorted(self._verdicts_on(claim), key=lambda v: v.time, reverse=True) for claim in claims
        }
        faults = _faults(code, (e for verdicts in lines.values() for v in verdicts for e in v.evidence))
        for claim, verdicts in lines.items():
            sound = [v for v in verdicts if v.evidence and not any(map(faults.get, v.evidence))]
            claim.verdict = verdict = (sound or verdicts)[0]
            claim.broken = [(e, why) for e in verdict.evidence if (why := faults.get(e))]
            claim.is_untested = any(evidence not in faults for evidence in verdict.evidence)
            claim.is_disputed = len({other.verdict for other in sound}) > 1


def _with_distinct_ids(claims: list[Claim]) -> list[Claim]:
    """Give its whole key as an id to each claim whose key starts like another's."""
    starts = Counter(key[:ID_LENGTH] for key in {claim.key for claim in claims})
    for claim in claims:
        if starts[claim.key[:ID_LENGTH]] > 1:
            claim.id = claim.key
    return claims


def _faults(code: Codebase | None, evidence: Iterable[Evidence]) -> dict[Evidence, str]:
    """Say why each piece of evidence fails, or nothing. One that cannot be tested is left out."""
    pieces = list(dict.fromkeys(evidence))
    if code is None:
        return {}

    def test_all() -> list[str | None]:
        tester = Tester(code)
        tester.read(path for piece in pieces for path in tester.searched_by(piece))
        return [None if tester.cannot_read(piece) else tester.fault(piece) for piece in pieces]

    if code.repository.is_partial:
        results = test_all()  # What it lacks today may be fetched tomorrow.
    else:
        results = recall("evidence", (code.state, msgspec.msgpack.encode(pieces)), list[str | None], test_all)
    return {piece: why for piece, why in zip(pieces, results, strict=True) if why is not None}
