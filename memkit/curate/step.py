"""One step of a plan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from memkit.formats.shared.draft import Draft
from memkit.model.finding import Finding
from memkit.model.record import Record
from memkit.privacy.reasons import Privacy
from memkit.text.words import digest

MENDING = ("correct", "quote", "mend", "rename", "update", "drop", "index")
"""The actions that have one sure result, and no other purpose than to mend a finding."""


@dataclass
class Step:
    id: str
    action: str
    store: str
    uid: str | None
    reason: str
    run: Callable[[Draft, list[Any]], object] | None = None
    """Given the `item` of each step in a row that shares it, so that a long file is rewritten once."""
    item: Any = None
    must_stay_private: Record | None = None
    paths: list[str] = field(default_factory=list)
    mends: Sequence[Finding] = ()
    by_id_only: bool = False
    """Suggested, but no part of a plan until it is picked by its id."""
    needs: tuple[str, ...] = ()
    """The actions whose steps in its store make room for it."""
    line: int = 0
    """Of the passage that it changes, where that is only a part of its record."""
    private: bool = False
    """Its reason tells of something private, other than its own record."""


def suggested(
    action: str,
    record: Record,
    reason: str,
    run: Callable[[Draft, list[Any]], object],
    item: Any,
    detail: str = "",
    mends: Sequence[Finding] = (),
) -> Step:
    """Make a suggested step. Its id lasts as long as the record's text, which is how long it stays dismissed."""
    step_id = digest(f"{action} {record.uid} {detail} {record.text}")
    is_moved = record.private and action in ("archive", "merge", "retire")
    private = record if is_moved or record.privacy == Privacy.PERSONAL else None
    return Step(step_id, action, record.store, record.uid, reason, run, item, private, mends=mends)
