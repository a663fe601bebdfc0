"""A store's score, and beside it how much of the store a judge has read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from memkit.claims.claim import RECHECK, UNJUDGED
from memkit.claims.rows import ClaimRow
from memkit.model.checks import UNTRUE_CHECKS
from memkit.model.finding import Finding
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped

_WEIGHTS = {"error": 10, "warning": 3, "note": 0}
_LEAST_SIZE = 20


def score(records: int, findings: Iterable[Finding]) -> int:
    """Score a store: the lower of `100 N / (N + all faults)` and `2000 / (20 + the faults of untruth)`.

    N is the records, but at least 20. The second has no N, so no moving or adding of text makes up for an untruth.
    """
    weights = [(_WEIGHTS[finding.severity], finding.check in UNTRUE_CHECKS) for finding in findings]
    size = max(records, _LEAST_SIZE)
    order = 100 * size // (size + sum(weight for weight, _ in weights))
    truth = 100 * _LEAST_SIZE // (_LEAST_SIZE + sum(weight for weight, is_untrue in weights if is_untrue))
    return min(order, truth)


class Judged(NamedTuple):
    """How many claims have a verdict that stands, and of how many."""

    claims: int = 0
    of: int = 0

    @property
    def share(self) -> float:
        return self.claims / self.of if self.of else 0.0

    def __str__(self) -> str:
        """Round down, so that only all of them are 100%."""
        return f"{100 * self.claims // max(self.of, 1)}%"


def judged_by_store(claims: Iterable[ClaimRow]) -> dict[str, Judged]:
    """Count each store's claims. A log is asked about only on request, so it counts only once it is judged."""
    counted = (c for c in claims if c.state != UNJUDGED or c.category not in ("log", "event"))
    states = grouped(
        (claim.passage.record.store, claim.state not in (UNJUDGED, RECHECK)) for claim in counted
    )
    return {store: Judged(sum(are_judged), len(are_judged)) for store, are_judged in states.items()}


class StoreHealth(NamedTuple):
    store: str
    records: int
    errors: int
    warnings: int
    notes: int
    score: int
    judged: Judged


def health_by_store(
    snapshot: Snapshot, findings: Sequence[Finding], judged: Mapping[str, Judged]
) -> Iterator[StoreHealth]:
    by_store = grouped((finding.store, finding) for finding in findings)
    for name, contents in snapshot.by_name.items():
        size = len(contents.records)
        own = by_store.get(name, [])
        tally = Counter(finding.severity for finding in own)
        counts = tally["error"], tally["warning"], tally["note"]
        yield StoreHealth(name, size, *counts, score(size, own), judged.get(name, Judged()))
