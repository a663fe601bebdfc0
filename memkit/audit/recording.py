"""Writes verified verdicts to their files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import msgspec

from memkit.audit.verification import Verified
from memkit.claims.claim import Claim
from memkit.claims.verdict_file import Signature, add_lines, claim_verdict, private_file, team_file
from memkit.git.repository import find_repository
from memkit.review.verdicts import CONFLICT, Verdict, group_verdict, overrules
from memkit.text.groups import grouped
from memkit.text.words import count


@dataclass
class Recorded:
    """What `Audit.record` or `Audit.run` made of a judge's answers.

    >>> memory.scratch().audit().record({"claims": []}).refused
    []
    """

    claims: int = 0
    """How many claims got a verdict."""
    conflicts: int = 0
    repeats: int = 0
    refused: Sequence[str] = ()
    """Each entry that was not recorded, with why."""
    files: Sequence[Path] = ()
    """The verdict files that were written."""
    tokens: int = 0
    """What a run spent."""

    def __str__(self) -> str:
        counts = f"{count(self.claims, 'verdict')}, {count(self.conflicts, 'conflict')}"
        lines = [f"Recorded {counts} and {count(self.repeats, 'repeat')}."]
        return "\n".join([*lines, *(f"Refused {line}" for line in self.refused)])

    def __add__(self, other: "Recorded") -> "Recorded":
        return Recorded(
            self.claims + other.claims,
            self.conflicts + other.conflicts,
            self.repeats + other.repeats,
            [*self.refused, *other.refused],
            list(dict.fromkeys([*self.files, *other.files])),
            self.tokens + other.tokens,
        )


def write_verdicts(verified: Verified, judge: str | None) -> Recorded:
    @cache
    def signature(claim_top: Path) -> Signature:
        return Signature.now(judge, find_repository(claim_top))

    of_claims = grouped((_file_for([claim]), claim) for claim in verified.claims)
    of_groups = grouped((_file_for(claims), verdict) for verdict, claims in verified.groups)
    paths = list(of_claims | of_groups)
    for path in paths:
        claims = of_claims.get(path, [])
        groups = of_groups.get(path, [])
        signed = (msgspec.structs.replace(verified.claims[c], **signature(c.top)._asdict()) for c in claims)
        lines = [msgspec.json.encode(verdict).decode() for verdict in signed]
        lines += [verdict.as_line(signature(verdict.top)) for verdict in groups]
        add_lines(path, lines, partial(_is_replaced, {claim.key for claim in claims}, groups, path.parent))
    conflicts = sum(verdict.verdict == CONFLICT for verdict, _ in verified.groups)
    return Recorded(
        len(verified.claims), conflicts, len(verified.groups) - conflicts, verified.refused, paths
    )


def _file_for(claims: list[Claim]) -> Path:
    top = claims[0].top
    if any(claim.is_private for claim in claims):
        return private_file(top)
    return team_file(top)


def _is_replaced(keys: set[str], groups: list[Verdict], top: Path, line: str) -> bool:
    on_claim = claim_verdict(line)
    if on_claim:
        return on_claim.claim in keys
    old = group_verdict(line, top)
    return any(overrules(new, old) for new in groups)
