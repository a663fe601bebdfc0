"""OSTwin's own query, list and search, with its rules and caps."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from memkit.model.record import Record
from memkit.text.dates import STAMP
from memkit.text.fields import Fields

_HALF_LIVES = {"artifact": 1800, "code": 7200, "interface": 7200, "convention": 86_400, "warning": 86_400}


def field(record: Record, key: str) -> str:
    return Fields(record.meta).text(key)


def query(
    records: Iterable[Record],
    *,
    tags: Sequence[str] | None = None,
    exclude_room: str | None = None,
    last_n: int | None = None,
    **exact: str | None,
) -> list[Record]:
    """Return the live matches, in ledger order."""
    wanted = {tag.strip().removeprefix("#").lower() for tag in tags or ()}
    matches = [
        record
        for record in records
        if record.live
        and all(_value(record, key) == value for key, value in exact.items() if value)
        and not (exclude_room and field(record, "room_id") == exclude_room)
        and not (wanted and wanted.isdisjoint(tag.lower() for tag in record.tags))
    ]
    if last_n and last_n > 0:
        return matches[-last_n:]
    return matches


def _value(record: Record, key: str) -> str:
    if key == "kind":
        return record.kind
    if key == "author_role":
        return record.author or ""
    return field(record, key)


def listed(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Return a row of `memory_list_memories`."""
    row = {key: entry.get(key) for key in ("id", "ts", "kind", "room_id", "ref", "tags")}
    return {**row, "summary_preview": str(entry.get("summary") or "")[:200]}


def _tokens(text: str) -> list[str]:
    return re.findall(r"[a-z0-9_-]+", text.lower())


def search(records: Sequence[Record], text: str, limit: int) -> list[tuple[Record, float]]:
    """Rank records by seven parts BM25, with substrings as a fallback, to three parts recency."""
    documents = [
        Counter(_tokens(" ".join([r.summary, *r.tags, field(r, "ref"), r.kind, r.body]))) for r in records
    ]
    lengths = [document.total() for document in documents]
    average = sum(lengths) / len(lengths) if any(lengths) else 1.0
    relevance = [0.0] * len(records)
    for token in dict.fromkeys(_tokens(text)):
        counts = [doc[token] or next((n for word, n in doc.items() if token in word), 0) for doc in documents]
        spread = sum(token in document for document in documents) or sum(map(bool, counts))
        rarity = math.log((len(records) - spread + 0.5) / (spread + 0.5) + 1)
        for at, count in enumerate(counts):
            relevance[at] += rarity * count * 2.5 / (count + 1.5 * (0.25 + 0.75 * lengths[at] / average))
    times = [_time(record) for record in records]
    newest = max(filter(None, times), default=0.0)
    best = max(relevance, default=0.0)
    scored = []
    for at in sorted((at for at, value in enumerate(relevance) if value), key=lambda at: -relevance[at]):
        recency = 0.5 ** ((newest - (times[at] or newest)) / _HALF_LIVES.get(records[at].kind, 3600))
        scored.append((records[at], min(1.0, 0.7 * relevance[at] / best + 0.3 * recency)))
    return sorted(scored, key=lambda pair: -pair[1])[: max(limit, 0)]


def _time(record: Record) -> float | None:
    """Return an entry's time. OSTwin ranks a `ts` in any other spelling as brand new."""
    if record.date is None or not STAMP.fullmatch(field(record, "ts")):
        return None
    return record.date.timestamp()
