"""What the site says of claims. Nearly all are unjudged, and of those it needs only the numbers."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memkit.checks.scores import Judged, judged_by_store
from memkit.claims.claim import UNJUDGED, Claims
from memkit.claims.passage_keys import stores_by_top
from memkit.claims.rows import rows_of
from memkit.gate.audience import PUBLIC
from memkit.gate.gate import Gate
from memkit.storage.cache import recall


class ClaimCounts(NamedTuple):
    judged: dict[str, Judged]
    """By store."""
    unjudged: dict[str, int]
    """By uid. A claim that stands in several places of a project counts for the first."""


class _Tally(NamedTuple):
    """One repository's part."""

    judged: dict[str, Judged]
    unjudged: list[tuple[str, str, str]]
    """The project, the id and the record's uid of each place of a claim without a verdict."""


def claim_counts(gate: Gate, claims: Claims) -> ClaimCounts:
    """Count the claims that may be seen. Those of a repository without verdicts depend on its stores alone."""
    judged: dict[str, Judged] = {}
    firsts: dict[tuple[str, str], str] = {}
    for top, stores in stores_by_top(gate.whole).items():
        work = partial(_tally, gate, claims, top)
        if top in claims.audited or gate.audience != PUBLIC:
            tally = work()
        else:
            shown = [gate.view.by_name[c.store.name] for c in stores if c.store.name in gate.view.by_name]
            keys = [contents.key for contents in (*stores, *shown)]
            tally = recall("claim counts", (gate.whole.mask.key, *keys), _Tally, work, is_shareable=True)
        judged |= tally.judged
        for project, claim, uid in tally.unjudged:
            firsts.setdefault((project, claim), uid)
    return ClaimCounts(judged, dict(Counter(firsts.values())))


def _tally(gate: Gate, claims: Claims, top: Path) -> _Tally:
    rows = gate.claims(rows_of(claims.of(top)))
    unjudged = ((row.passage.record, row.claim) for row in rows if row.state == UNJUDGED)
    return _Tally(judged_by_store(rows), [(record.project, claim, record.uid) for record, claim in unjudged])
