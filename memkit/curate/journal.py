"""The record of an apply, written before any store is touched. It finishes or undoes that apply."""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memkit.errors import MemkitError
from memkit.folders import state_folder
from memkit.formats.draft import Edit
from memkit.formats.model import Store
from memkit.text.files import read_if_present, write_atomically

_VERSION = 1
_STORE_FIELDS = ("format", "project", "scope", "tier", "name")


class Journal(NamedTuple):
    edits: Sequence[Edit]
    purpose: str
    """`apply`, which can be undone; `undo`; or `agent`, which leaves a person's last apply undoable."""
    new_folders: Sequence[str] = ()


def pending_path() -> Path:
    return state_folder() / "journal/pending.json"


def last_path() -> Path:
    return state_folder() / "journal/last.json"


def progress_path() -> Path:
    return state_folder() / "journal/progress"


def pack(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()


def unpack(text: str | None) -> bytes | None:
    return None if text is None else base64.b64decode(text, validate=True)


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
    value = {
        "version": _VERSION,
        "purpose": journal.purpose,
        "new_folders": journal.new_folders,
        "edits": edits,
    }
    write_atomically(path, json.dumps(value).encode(), stage=path.with_suffix(".tmp"))


def read(path: Path) -> Journal | None:
    if (data := read_if_present(path)) is None:
        return None
    stores: dict[str, Store] = {}

    def store(fields: dict[str, Any]) -> Store:
        return stores.setdefault(fields["name"], Store(**{**fields, "root": Path(fields["root"])}))

    try:
        value = json.loads(data)
        if value["version"] != _VERSION:
            raise ValueError(f"version {value['version']} needs a newer memkit")
        edits = [
            Edit(store(e["store"]), e["path"], e["mode"], unpack(e["before"]), unpack(e["after"]))
            for e in value["edits"]
        ]
        return Journal(edits, value["purpose"], value["new_folders"])
    except (ValueError, KeyError, TypeError) as error:
        raise MemkitError(
            f"The journal {path} cannot be read ({error}). Check your stores, then delete it."
        ) from None
