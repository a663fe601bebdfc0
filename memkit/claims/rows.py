"""A claim in one of its places, as tables and pages show it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memkit.claims.claim import Claim
from memkit.model.passages import Passage


class ClaimRow(NamedTuple):
    claim: str
    passage: Passage
    state: str
    reason: str
    category: str
    evidence: str = ""
    """The places that it was checked against, without what they say."""
    judge: str = ""
    time: str = ""
    commit: str = ""


def rows_of(claims: Iterable[Claim]) -> Iterator[ClaimRow]:
    for claim in claims:
        verdict = claim.verdict
        for passage in claim.passages:
            row = ClaimRow(claim.id, passage, claim.state, claim.reason, passage.record.category)
            if verdict:
                row = row._replace(
                    category=verdict.category or row.category,
                    evidence=", ".join(dict.fromkeys(evidence.place for evidence in verdict.evidence)),
                    judge=verdict.judge,
                    time=verdict.time,
                    commit=verdict.commit,
                )
            yield row
