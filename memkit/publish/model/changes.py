"""What changed, when and by whom: the one account that Home, the timeline, the feed and record pages give."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from memkit.model.record import Record
from memkit.publish.model.publication import Past
from memkit.publish.model.versions import Versions
from memkit.sources.changes import Change
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped


class Update(NamedTuple):
    time: datetime
    change: str
    """`added`, `edited`, `moved`, `replaced` or `removed`."""
    author: str | None
    store: str
    record: Record | None = None
    commit: str = ""
    removed: int = 0
    """What is gone is only counted: its removal may be a redaction."""
    is_store_gone: bool = False
    """Then `store` is another of the same repository."""


class RecordChanges:
    def __init__(self, snapshot: Snapshot, versions: Versions, now: datetime, past: Past) -> None:
        self._snapshot = snapshot
        self._versions = versions
        self._now = now
        self._past = past
        self.former_uids = _former_uids(snapshot, past.renames)
        """What each uid of the past is called now. A file's earlier name is not among them, and is never shown."""

    @cached_property
    def of(self) -> dict[Record, list[Update]]:
        """Each record's updates, newest first.

        Commits date a change; a record's own dates serve only where there is none.
        """
        snapshot = self._snapshot
        changes = self._past.changes
        now_called = _former_uids(snapshot, changes)
        commits = grouped((now_called.get(c.uid, c.uid), c) for c in reversed(changes))
        found = {
            r: list(self._committed(r, commits.get(r.uid, []))) or self._stated(r) for r in snapshot.records
        }
        for old, newer in self._versions.newer.items():
            if old.status == "superseded" and all(update.change != "replaced" for update in found[old]):
                born = [found[new][-1] for new in newer if found[new] and new.status != "proposed"]
                told = [
                    update._replace(change="replaced", store=old.store, record=old) for update in born[:1]
                ]
                found[old] = sorted([*told, *found[old]], key=lambda update: update.time, reverse=True)
        return found

    @cached_property
    def updates(self) -> list[Update]:
        """All updates, newest first. Of a record's edits in one day, only the last is kept."""
        days = {
            (record, update.change, update.time.date()): update
            for record, updates in self.of.items()
            for update in reversed(updates)
        }
        return sorted([*days.values(), *self._removals()], key=lambda update: update.time, reverse=True)

    def _stated(self, record: Record) -> list[Update]:
        dates = {"edited": record.updated, "added": record.created}
        if record.created and record.updated and record.created.date() >= record.updated.date():
            del dates["edited"]
        return [
            Update(time, change, record.author, record.store, record)
            for change, time in dates.items()
            if time and time.date() <= self._now.date()
        ]

    def _removals(self) -> Iterator[Update]:
        for changes, is_store_gone in ((self._past.removals, False), (self._past.lost, True)):
            for (store, _), same in grouped(((c.store, c.local_time.date()), c) for c in changes).items():
                authors = ", ".join(sorted({change.author for change in same}))
                yield Update(
                    same[-1].local_time, "removed", authors, store, None, "", len(same), is_store_gone
                )

    def _committed(self, record: Record, changes: list[Change]) -> Iterator[Update]:
        """Yield a record's updates from its commits.

        It is here now, so a removal was undone, and so was a replacement if it is live.
        """
        # A person may add a note to a subagent's folder, so only an author that the note names counts.
        names_its_author = record.author != self._snapshot.by_name[record.store].store.agent
        for change in changes:
            word = "replaced" if change.change == "superseded" else change.change
            if word != "removed" and not (word == "replaced" and record.live):
                author = record.author if word == "added" and names_its_author else None
                yield Update(
                    change.local_time, word, author or change.author, record.store, record, change.commit
                )


def _former_uids(snapshot: Snapshot, changes: list[Change]) -> dict[str, str]:
    found: dict[str, str] = {}
    for change in reversed(changes):
        present = change.uid if change.uid in snapshot.by_uid else found.get(change.uid)
        if present and change.previous_uid and change.previous_uid not in snapshot.by_uid:
            found.setdefault(change.previous_uid, present)
    return found
