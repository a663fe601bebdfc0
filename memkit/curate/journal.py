"""The records of applies. Each is written before any store is touched, and finishes or undoes its apply.

In the state folder, `pending*.json` are under way, `last.json` is the newest that finished, and
`earlier/` keeps the last one of each other store.
"""

import base64
import glob
import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from memkit.errors import MemkitError, UsageError
from memkit.formats.shared.draft import Edit
from memkit.model.checks import unfinished_apply
from memkit.model.finding import Finding
from memkit.model.store import Store
from memkit.storage.files import read_if_present, write_atomically
from memkit.storage.folders import state_folder

_VERSION = 1
_MOST_KEPT = 30
_STORE_FIELDS = ("format", "project", "scope", "tier", "name")


class Journal(NamedTuple):
    edits: Sequence[Edit]
    purpose: str
    """`apply`, which can be undone; `undo`; `undone`; or `agent`, which leaves a person's last apply undoable."""
    new_folders: Sequence[str] = ()
    summary: str = ""
    """When it was made, and what it did."""
    undoes: str = "last.json"
    """Of an undo, the journal that it takes back."""

    @property
    def roots(self) -> set[Path]:
        return {edit.store.root for edit in self.edits}


def folder() -> Path:
    return state_folder() / "journal"


def last_path() -> Path:
    return folder() / "last.json"


def new_pending_path() -> Path:
    """Choose the file for a new apply's journal.

    Progress notes must outlast their apply's last step, so they are cleared away only here.
    """
    for path in set(folder().glob("progress*")) - set(map(progress_path, pending_paths())):
        path.unlink()
    return folder() / f"pending-{time.time_ns()}.json"


def progress_path(pending: Path) -> Path:
    return pending.with_name(pending.stem.replace("pending", "progress"))


def pending_paths() -> list[Path]:
    return sorted(map(Path, glob.glob(f"{glob.escape(str(folder()))}/pending*.json")))


def finished() -> Iterator[tuple[Path, Journal]]:
    """Yield the journals of finished applies, newest first."""
    for path in [last_path(), *sorted(folder().glob("earlier/*.json"), reverse=True)]:
        entry = read(path)
        if entry:
            yield path, entry


def keep_for_undo(pending: Path, roots: set[Path]) -> None:
    """Keep a journal as the last one.

    The last rename ends the apply. Journals that only concern stores with a newer one go first.
    """
    newer = set(roots)
    with suppress(OSError, MemkitError):
        for position, (path, entry) in enumerate(finished()):
            if entry.roots <= newer or position >= _MOST_KEPT:
                path.unlink()
            newer |= entry.roots
    if last_path().exists():
        (folder() / "earlier").mkdir(exist_ok=True)
        os.replace(last_path(), folder() / f"earlier/{time.time_ns()}.json")
    os.replace(pending, last_path())


def mark_undone(name: str) -> None:
    """Mark a journal as undone.

    Its stores are remembered, so that a second undo there does not go on to another repository's.
    """
    entry = read(folder() / name)
    if entry:
        edits = [replace(edit, before=None, after=None) for edit in entry.edits]
        write(folder() / name, entry._replace(edits=edits, purpose="undone"))


def pack(data: bytes | None) -> str | None:
    if data is None:
        return None
    return base64.b64encode(data).decode()


def unpack(text: str | None) -> bytes | None:
    if text is None:
        return None
    return base64.b64decode(text, validate=True)


def write(path: Path, journal: Journal) -> None:
    edits = [
        {
            "store": {
                "root": str(edit.store.root),
                **{name: getattr(edit.store, name) for name in _STORE_FIELDS},
            },
            "path": edit.path,
            "mode": edit.mode,
            "before": pack(edit.before),
            "after": pack(edit.after),
        }
        for edit in journal.edits
    ]
    value = {"version": _VERSION, **journal._asdict(), "edits": edits}
    write_atomically(path, json.dumps(value).encode(), stage=path.with_suffix(".tmp"))


def read(path: Path) -> Journal | None:
    data = read_if_present(path)
    if data is None:
        return None
    stores: dict[str, Store] = {}

    def store(fields: dict[str, Any]) -> Store:
        return stores.setdefault(fields["name"], Store(**{**fields, "root": Path(fields["root"])}))

    try:
        value = json.loads(data)
        if value["version"] != _VERSION:
            raise UsageError(f"version {value['version']} needs a newer memkit")
        edits = [
            Edit(store(e["store"]), e["path"], e["mode"], unpack(e["before"]), unpack(e["after"]))
            for e in value["edits"]
        ]
        optional = {key: value[key] for key in ("summary", "undoes") if key in value}
        return Journal(edits, value["purpose"], value["new_folders"], **optional)
    except (ValueError, KeyError, TypeError) as error:
        raise MemkitError(
            f"The journal {path} cannot be read ({error}). Check your stores, then delete it."
        ) from None


def unfinished(stores: Iterable[Store]) -> list[Finding]:
    """Report each store that an interrupted apply touched.

    Reading changes nothing, so a load only tells of an interrupted apply.
    """
    try:
        roots = {root for entry in map(read, pending_paths()) if entry for root in entry.roots}
    except (MemkitError, OSError):
        return []
    message = "an apply was interrupted, so these files may be half changed"
    return [unfinished_apply.at(s, message, private=True) for s in stores if s.root in roots]
