"""The table of claims."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from memkit.claims.rows import ClaimRow
from memkit.sources.snapshot import Snapshot
from memkit.tables.deferred import pd
from memkit.tables.frames import TIME, frame, text_columns
from memkit.text.dates import try_date

_COLUMNS = {
    **text_columns("claim", "uid", "store", "project", "path"),
    "line": "int64",
    "end_line": "int64",
    **text_columns("text", "state", "reason", "category", "evidence", "judge"),
    "judged": TIME,
    **text_columns("commit"),
}


def claims_frame(snapshot: Snapshot, claims: Iterable[ClaimRow]) -> pd.DataFrame:
    """Make the table, in the order of the files. Secrets are masked."""
    mask = cache(snapshot.mask)
    date = cache(try_date)
    rows = []
    for claim in sorted(
        claims, key=lambda c: (c.passage.record.store, c.passage.record.path, c.passage.line)
    ):
        passage = claim.passage
        record = passage.record
        place = (
            mask(record.uid),
            record.store,
            record.project,
            mask(record.path),
            passage.line,
            passage.end_line,
        )
        reason, evidence, judge = (mask(text) or None for text in (claim.reason, claim.evidence, claim.judge))
        verdict = (
            claim.state,
            reason,
            claim.category,
            evidence,
            judge,
            date(claim.time),
            claim.commit or None,
        )
        rows.append((claim.claim, *place, passage.text, *verdict))
    return frame(_COLUMNS, rows)
