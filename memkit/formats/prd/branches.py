"""Tracking branches: one worker's proposals, which get ids only when the lead promotes them."""

import json
import re
from collections.abc import Mapping
from typing import Any

from memkit.errors import NotFoundError, RefusedError, UsageError
from memkit.formats.prd import state
from memkit.formats.prd.edit import FILES, WRITER
from memkit.formats.prd.layout import BRANCHES, MEMORY, TEXT_KEYS
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Entry
from memkit.language.sameness import comparable
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.text import jsontext_edit
from memkit.text.dates import stamp
from memkit.text.fields import Fields

TARGETS = {"memory": None, "decisions": "decision", "changelog": "changelog", "tracking": "tracking"}


def open_branch(draft: Draft, store: Store, owner: str, branch_id: str | None) -> dict[str, Any]:
    if not owner.strip():
        raise UsageError("A tracking branch needs an owner.")
    branch_id = branch_id or state.next_id(draft, store, "DBR")
    path = f"{BRANCHES}{branch_id}.json"
    if not re.fullmatch(r"DBR-[\w-]{1,100}", branch_id) or draft.data(store, path) is not None:
        raise RefusedError(f"{branch_id} is taken, or is not of the form DBR-001. Choose another id.")
    branch = {
        "id": branch_id,
        "owner": owner,
        "status": "open",
        "created_at": stamp(draft.now),
        "changes": [],
        "promoted_ids": [],
    }
    draft.write(store, path, state.as_file(branch))
    return branch


def _own_branch(draft: Draft, store: Store, branch_id: str) -> Record:
    path = f"{BRANCHES}{branch_id}.json"
    draft.text(store, path)
    file = draft.file(store, path)
    if file is None or not file.records:
        raise NotFoundError(f"No tracking branch is called {branch_id!r}. `memkit prd status` lists them.")
    meta = file.records[0].meta
    changes = meta.get("changes")
    if not (
        meta.get("status") in ("open", "promoted")
        and isinstance(meta.get("promoted_ids"), list)
        and isinstance(changes, list)
        and all(
            isinstance(c, dict) and c.get("target") in list(TARGETS) and isinstance(c.get("record"), dict)
            for c in changes
        )
    ):
        raise RefusedError(f"{store.root / path} is not in memkit's shape, so it is left to the PRD plugin.")
    return file.records[0]


def _as_change(given: Mapping[str, Any]) -> dict[str, Any]:
    """Read a change: `{"target": ..., "record": {...}}`, or a record's fields with an optional `target` among them."""
    if not isinstance(given, Mapping):
        raise UsageError('A change is a mapping, such as {"target": "memory", "record": {...}}.')
    given = json.loads(json.dumps(dict(given)))
    target = given.get("target", "memory")
    if "record" in given:
        record = given["record"]
    else:
        record = {key: value for key, value in given.items() if key != "target"}
    if target not in list(TARGETS) or not isinstance(record, dict) or not Fields(record).text(*TEXT_KEYS):
        raise UsageError(
            f"A change has a `target` ({', '.join(TARGETS)}) and a `record` with a `claim` or `summary`."
        )
    if "id" in record and state.is_worker():
        raise RefusedError("Ids are allocated at promotion. Leave `id` out of the change.")
    if target == "memory":
        text_key = Fields(record).key(*TEXT_KEYS)
        record = {"claim" if key == text_key else key: value for key, value in record.items()}
    state.check_shareable(record, needs_provenance=target == "memory")
    return {"target": target, "record": record}


def _path_of(change: dict[str, Any]) -> str:
    return FILES.get(TARGETS[change["target"]] or "", MEMORY)


def _require_free(draft: Draft, store: Store, record_id: Any, changes: list[dict[str, Any]]) -> None:
    taken = [record.id for file in draft.files(store) for record in file.records]
    if record_id and record_id in [*taken, *(change["record"].get("id") for change in changes)]:
        raise RefusedError(f"{record_id} is taken. Leave `id` out, and one is allocated at promotion.")


def _require_prefix(draft: Draft, store: Store, change: dict[str, Any]) -> None:
    """Refuse a change that would block the promotion, since a change cannot be taken back."""
    if not change["record"].get("id"):
        state.prefix_for(draft, store, _path_of(change), change["record"].get("prefix"))


def update_branch(
    draft: Draft, store: Store, branch_id: str, changes: list[Mapping[str, Any]]
) -> dict[str, Any]:
    WRITER.guard(draft, store, f"{BRANCHES}{branch_id}.json")
    branch = _own_branch(draft, store, branch_id)
    if branch.meta["status"] != "open":
        raise RefusedError(f"{branch_id} is already promoted. Ask the lead to open another branch.")
    text = draft.text(store, branch.path)
    known = list(branch.meta["changes"])
    for change in map(_as_change, changes):
        if change not in known:
            _require_free(draft, store, change["record"].get("id"), known)
            known.append(change)
            _require_prefix(draft, store, next(c for c in known if c["target"] == change["target"]))
            text = jsontext_edit.put(text, ("changes",), None, change)
    draft.write(store, branch.path, text)
    return dict(_own_branch(draft, store, branch_id).meta)


def promote_branch(draft: Draft, store: Store, branch_id: str) -> dict[str, Any]:
    """Promote a branch's changes.

    Each record is stamped with its branch and place there, so an interrupted promotion resumes.
    """
    branch = _own_branch(draft, store, branch_id)
    if branch.meta["status"] == "promoted":
        return dict(branch.meta)
    ids = []
    for position, change in enumerate(branch.meta["changes"], 1):
        mark = {"tracking_branch": branch_id, "tracking_change": position}
        kind = TARGETS[change["target"]]
        meta = dict(change["record"])
        path = _path_of(change)
        earlier = _stamped(draft, store, path, mark) or (None if kind else _same_claim(draft, store, meta))
        if earlier is None:
            text = str(meta.pop(Fields(meta).key(*TEXT_KEYS) or "", ""))
            WRITER.add(draft, store, Entry(text, kind, meta=meta | mark))
        ids.append(earlier or _stamped(draft, store, path, mark))
    state.update_record(draft, branch, {"status": "promoted", "promoted_ids": ids})
    return dict(_own_branch(draft, store, branch_id).meta)


def _same_claim(draft: Draft, store: Store, meta: dict[str, Any]) -> str | None:
    """Find the live record that this session already promoted with the same words."""
    if meta.get("supersedes"):
        return None
    claim = comparable(Fields(meta).text("claim"))
    for record in draft.records(store, MEMORY):
        same_session = record.meta.get("created_from_session") == meta.get("created_from_session")
        if record.live and same_session and comparable(record.summary) == claim:
            return record.id
    return None


def _stamped(draft: Draft, store: Store, path: str, mark: dict[str, Any]) -> str | None:
    return next(
        (r.id for r in draft.records(store, path) if all(r.meta.get(k) == v for k, v in mark.items())),
        None,
    )
