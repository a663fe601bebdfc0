"""`Ledger`: what OSTwin's own tools would return."""

from collections.abc import Sequence

import pandas as pd

from memkit.formats.contents import Contents
from memkit.formats.ostwin import ranking
from memkit.formats.ostwin.layout import QUERY_CAP
from memkit.sources.snapshot import Snapshot
from memkit.tables.frames import TEXT, frame, records_frame, scored_frame, text_columns


class Ledger:
    """An OSTwin ledger under OSTwin's own rules and caps. Made by `Memory.ledger`."""

    def __init__(self, snapshot: Snapshot, contents: Contents) -> None:
        self._snapshot = snapshot
        self._records = contents.records

    def query(
        self,
        *,
        kind: str | None = None,
        tags: Sequence[str] | None = None,
        ref: str | None = None,
        room_id: str | None = None,
        author_role: str | None = None,
        exclude_room: str | None = None,
        last_n: int | None = None,
        cap: int = QUERY_CAP,
    ) -> pd.DataFrame:
        """`memory_query`. The cap keeps the oldest matches; `attrs["cut"]` says how many it dropped."""
        if cap < 0:
            raise ValueError(f"`cap` cannot be negative. OSTwin documents {QUERY_CAP}, and applies 20.")
        exact = {"kind": kind, "ref": ref, "room_id": room_id, "author_role": author_role}
        wanted = [tags] if isinstance(tags, str) else tags
        found, cut = ranking.query(
            self._records, tags=wanted, exclude_room=exclude_room, last_n=last_n, cap=cap, **exact
        )
        table = records_frame(self._snapshot, found)
        table.attrs["cut"] = cut
        return table

    def search(
        self, text: str, *, kind: str | None = None, exclude_room: str | None = None, max_results: int = 10
    ) -> pd.DataFrame:
        """`memory_search`: the records' columns and `score`."""
        candidates, _ = ranking.query(self._records, kind=kind, exclude_room=exclude_room, cap=None)
        return scored_frame(self._snapshot, ranking.search(candidates, text, max_results))

    def list(self, *, kind: str | None = None) -> pd.DataFrame:
        """`memory_list_memories`: every live entry, without its detail."""
        schema = {
            **text_columns("id", "ts", "kind", "room_id", "ref"),
            "tags": "object",
            "summary_preview": TEXT,
        }
        found, _ = ranking.query(self._records, kind=kind, cap=None)
        return frame(schema, [tuple(ranking.listed(record.meta).values()) for record in found])
