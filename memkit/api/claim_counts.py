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


def claim_counts(gate: Gate, claims: Claims) -> ClaimCounts:
    """Count the claims that may be seen. Those of a repository without verdicts depend on its stores alone."""
    whole = gate.whole
    total = ClaimCounts({}, {})
    for top, stores in stores_by_top(whole).items():
        count = partial(_counted, gate, claims, top)
        if top in claims.audited or gate.audience != PUBLIC:
            counts = count()
        else:
            shown = [gate.view.by_name[c.store.name] for c in stores if c.store.name in gate.view.by_name]
            keys = [contents.key for contents in (*stores, *shown)]
            counts = recall("claim counts", (whole.mask.key, *keys), ClaimCounts, count, is_shareable=True)
        total.judged.update(counts.judged)
        total.unjudged.update(counts.unjudged)
    return total


def _counted(gate: Gate, claims: Claims, top: Path) -> ClaimCounts:
    rows = gate.claims(rows_of(claims.of(top)))
    firsts = {(row.passage.record.project, row.claim): row for row in reversed(rows)}
    unjudged = Counter(row.passage.record.uid for row in firsts.values() if row.state == UNJUDGED)
    return ClaimCounts(judged_by_store(rows), dict(unjudged))
