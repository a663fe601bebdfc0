"""`Tracker`: the PRD plugin's tracking branches and requests."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from memkit.curate.transactions import transact
from memkit.errors import NotFoundError, RefusedError, UsageError
from memkit.formats.prd import branches, requests, state
from memkit.formats.prd.layout import BRANCHES, FOLDER, ID, REQUESTS
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import default_agent
from memkit.model.record import Record
from memkit.sources.snapshot import Snapshot
from memkit.storage.folders import StrPath, user_path

T = TypeVar("T")


class Tracker:
    """One repository's tracking branches and requests. Made by `Memory.tracker`.

    Each call reads the files afresh and writes at once, all or nothing, under the store's lock. Where the
    plugin's registry counts ids, a call that creates records takes theirs as `id` or `ids`.

    >>> memory.tracker("rider-app.prd").find("DEC")
    """

    def __init__(
        self, snapshot: Snapshot, store: str | None, agent: str | None, read: Callable[[str], list[Record]]
    ) -> None:
        """Set up the tracker.

        `read` gives a store's records as they are now, and as this tracker's user may see them.
        """
        self._store = snapshot.sole("prd", store).store
        self._read = read
        self._agent = agent or snapshot.settings.agent or default_agent()

    def open(self, owner: str, *, id: str | None = None) -> dict[str, Any]:
        """Open a tracking branch for the worker `owner`, and return it. `id` is the branch's, if you allot it.

        >>> memory.scratch().tracker().open("qa")
        """
        return self._write(lambda draft: branches.open_branch(draft, self._store, owner, id))

    def update(self, id: str, changes: Mapping[str, Any] | Iterable[Mapping[str, Any]]) -> dict[str, Any]:
        """Propose `changes` on the branch `id`. Each is `{"target": "memory", "record": {...}}`.

        >>> tracker = memory.scratch().tracker()
        >>> tracker.update(tracker.open("qa")["id"], {"target": "changelog", "record": {"summary": "Maps."}})
        """
        listed = [changes] if isinstance(changes, Mapping) else list(changes)
        return transact(
            self._store, self._agent, lambda draft: branches.update_branch(draft, self._store, id, listed)
        )

    def promote(self, id: str, *, ids: Iterable[str] = ()) -> dict[str, Any]:
        """Return the changes of the branch `id` new ids, or these `ids`. A repeat returns the same `promoted_ids`.

        >>> tracker = memory.scratch().tracker()
        >>> tracker.promote(tracker.open("qa")["id"])
        """
        return self._write(lambda draft: branches.promote_branch(draft, self._store, id), ids)

    def status(self) -> dict[str, Any]:
        """Return this session's role, and each branch's owner and state.

        >>> memory.tracker().status()
        """
        rows = [
            {key: record.meta.get(key) for key in ("owner", "status", "promoted_ids")} | {"id": record.id}
            for record in self._records()
            if record.path.startswith(BRANCHES)
        ]
        role = "worker" if state.is_worker() else "lead"
        return {
            "store": self._store.name,
            "role": role,
            "branch": os.environ.get("PRD_TRACKING_BRANCH_ID"),
            "branches": rows,
        }

    def find(self, kind: str | None = None, text: str | None = None) -> list[dict[str, Any]]:
        """Find records by `kind`, which is an id's prefix such as DBR or REQ, and by a part of their `text`.

        >>> memory.tracker().find("MEM", "scanner")
        """
        records = self._records()
        return [
            _as_written(record, records)
            for record in records
            if (not kind or record.id.startswith(f"{kind.upper()}-"))
            and (text or "").casefold() in f"{record.title} {record.text}".casefold()
        ]

    def get(self, id: str) -> dict[str, Any]:
        """Return the record `id`, as its file has it.

        >>> memory.tracker().get("DEC-001")
        """
        records = self._records()
        for record in records:
            if record.id == id:
                return _as_written(record, records)
        raise NotFoundError(f"{self._store.name} has no record {id!r}. `memkit prd find` lists them.")

    def request(
        self, title: str, text: str = "", *, visibility: str = "private", id: str | None = None
    ) -> dict[str, Any]:
        """File a request, or add a message to the thread of the one that it repeats.

        Args:
            title, text: The request's title, and its first message.
            visibility: Who may read the message: `private`, `upstream` or `public`.
            id: The request's id, if you allot it.

        >>> memory.scratch().tracker().request("Dark mode", "The map glares at night.")
        """
        return self._write(
            lambda draft: requests.submit(draft, self._store, title, text, visibility), [id] if id else []
        )

    def accept(self, id: str, links: str | Iterable[str] = ()) -> dict[str, Any]:
        """Accept the request `id`. It needs `links` to a tracking or changelog record, a branch or a document.

        >>> tracker = memory.scratch().tracker()
        >>> tracker.accept(tracker.request("Dark mode")["id"], links="CHG-001")
        """
        listed = [links] if isinstance(links, str) else list(links)
        return self._write(lambda draft: requests.accept(draft, self._store, id, listed))

    def export(self, id: str, *, to: str | None = None) -> Path:
        """Write the request `id`, sanitised, to `outbox/`; or at the hub, to the mailbox of the repository `to`.

        >>> tracker = memory.scratch().tracker()
        >>> tracker.export(tracker.request("Dark mode", "It glares.", visibility="upstream")["id"])
        """
        folder = requests.mailbox(to) if to else "outbox"
        return self._store.root / self._write(
            lambda draft: requests.write_package(draft, self._store, id, folder)
        )

    def stage(self, package: StrPath) -> Path:
        """Put a `package` from another repository's outbox into the hub's `inbox/`.

        >>> app, hub = memory.scratch().tracker(), memory.scratch().tracker()
        >>> hub.stage(app.export(app.request("Dark mode", "It glares.", visibility="upstream")["id"]))
        """
        return self._store.root / self._write(
            lambda draft: requests.stage(draft, self._store, user_path(package))
        )

    def intake(self, *, ids: Iterable[str] = ()) -> dict[str, list[str]]:
        """Join the staged packages to the hub's requests. New ones get `ids`, and other files are `unread`.

        >>> memory.scratch().tracker().intake()
        """
        return self._write(
            lambda draft: requests.import_folder(draft, self._store, self._store.root / "inbox"), ids
        )

    def pull(self, hub: StrPath, *, ids: Iterable[str] = ()) -> dict[str, list[str]]:
        """Read this repository's own mailbox in the checkout `hub`, and nothing else. New requests get `ids`.

        >>> memkit.init("prd", "hub")
        >>> memory.scratch().tracker().pull("hub")
        """
        top = user_path(hub)
        if top.name != FOLDER:
            top = top / FOLDER
        if not top.is_dir():
            raise FileNotFoundError(f"{top} does not exist. Name the folder of the hub's repository.")

        def run(draft: Draft) -> dict[str, list[str]]:
            return requests.import_folder(
                draft, self._store, top / requests.mailbox(requests.repository_id(draft, self._store))
            )

        return self._write(run, ids)

    def _write(self, change: Callable[[Draft], T], ids: Iterable[str] = ()) -> T:
        if state.is_worker():
            raise RefusedError(
                "A worker writes only its own tracking branch, with `memkit prd update`. Leave this to the lead."
            )
        given = [ids] if isinstance(ids, str) else list(ids)
        odd = next((name for name in given if not ID.fullmatch(name)), None)
        if odd:
            raise UsageError(f"{odd!r} is no id. Write it like REQ-007.")

        def with_ids(draft: Draft) -> T:
            draft.given_ids = list(given)
            return change(draft)

        return transact(self._store, self._agent, with_ids)

    def _records(self) -> list[Record]:
        return self._read(self._store.name)


def _as_written(record: Record, records: list[Record]) -> dict[str, Any]:
    """Return a record as its file has it.

    A request's messages are read as records of their own, so they are put back in its thread.
    """
    item = {"id": record.id, **record.meta}
    if record.path == REQUESTS and record.kind != "message" and isinstance(item.get("thread"), dict):
        thread = (r.meta for r in records if r.kind == "message" and r.meta.get("request") == record.id)
        messages = [{key: value for key, value in meta.items() if key != "request"} for meta in thread]
        item["thread"] = {**item["thread"], "messages": messages}
    return copy.deepcopy(item)
