"""What replaced what."""

from collections.abc import Iterable, Mapping

from memkit.model.links import Link
from memkit.model.record import Record
from memkit.text.groups import grouped

_MOST_SHOWN = 40


class Versions:
    def __init__(self, links: Iterable[Link]) -> None:
        pairs = dict.fromkeys(
            (link.target, link.source) if link.relation == "supersedes" else (link.source, link.target)
            for link in links
            if link.target and link.relation in ("supersedes", "superseded_by")
        )
        self.newer = grouped(iter(pairs))
        self.older = grouped((new, old) for old, new in pairs)
        self._holding: dict[Record, list[Record]] = {}

    def holding(self, record: Record) -> list[Record]:
        """Return the live records that stand in its place, however many versions lie between."""
        if record not in self._holding:
            later = [record]
            seen = {record}
            for version in later:
                fresh = [r for r in self._holding.get(version, self.newer.get(version, ())) if r not in seen]
                seen.update(fresh)
                later += fresh
            self._holding[record] = [version for version in later[1:] if version.live]
        return self._holding[record]

    def around(self, record: Record) -> list[Record]:
        """List a record and its nearest versions before and after, oldest first. The list is empty if it has none."""
        if record not in self.older and record not in self.newer:
            return []
        found = dict.fromkeys([*reversed(_walk(record, self.older)), *_walk(record, self.newer)])
        return list(found) if len(found) > 1 else []


def _walk(start: Record, steps: Mapping[Record, list[Record]]) -> list[Record]:
    found = [start]
    for record in found:
        found += [r for r in steps.get(record, ())[: _MOST_SHOWN - len(found)] if r not in found]
    return found
