"""A plan as a file that can be reviewed, and applied later or on another machine."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from memkit.curate.journal import pack, unpack
from memkit.errors import ChangedError, MemkitError, RefusedError, UsageError
from memkit.formats import FORMATS
from memkit.formats.shared.draft import Draft, Edit, refuse_secrets
from memkit.formats.shared.writer import is_fixed
from memkit.storage.files import read_regular, write_atomically
from memkit.text.encoding import decode, is_utf8, split_lines

_FORMAT = "memkit-plan"
_VERSION = 1


def _sha(data: bytes | None) -> str | None:
    if data is None:
        return None
    return hashlib.sha256(data).hexdigest()


def _content(data: bytes | None) -> dict[str, Any]:
    """Encode a file's bytes, as lines where possible, so that a reviewer reads what will be written."""
    if data is not None and is_utf8(data):
        return {"lines": split_lines(data.decode())}
    return {"base64": pack(data)}


def save(path: Path, steps: list[dict[str, Any]], diff: str, edits: Sequence[Edit]) -> None:
    changes = [
        {
            "store": e.store.name,
            "path": e.path,
            "mode": e.mode,
            "before_sha256": _sha(e.before),
            **_content(e.after),
        }
        for e in edits
    ]
    value = {
        "format": _FORMAT,
        "version": _VERSION,
        "steps": steps,
        "diff": diff.splitlines(),
        "changes": changes,
    }
    write_atomically(path, (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode())


def load(path: Path, draft: Draft) -> list[dict[str, Any]]:
    """Put the file's changes into the draft, under the same rules as any other write. Returns its steps."""
    try:
        value = json.loads(decode(read_regular(path)))
        if (value["format"], value["version"]) != (_FORMAT, _VERSION):
            raise UsageError(f"it is not a {_FORMAT} of version {_VERSION}")
        moved = "\n".join(
            draft.text(draft.stores[c["store"]].store, c["path"])
            for c in value["changes"]
            if c["store"] in draft.stores and c["before_sha256"]
        )
        for change in value["changes"]:
            _restore(draft, change, moved)
        return [
            {key: step[key] for key in ("id", "action", "store", "uid", "reason", "paths")}
            | {"private": bool(step.get("private"))}
            for step in value["steps"]
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise MemkitError(
            f"{path} is not a saved plan that this memkit can read ({error}). Save the plan again."
        ) from None


def _restore(draft: Draft, change: dict[str, Any], moved: str) -> None:
    if change["store"] not in draft.stores:
        raise RefusedError(
            f"The plan changes {change['store']}, which is not loaded. Name its folder as a source."
        )
    store = draft.stores[change["store"]].store
    path = change["path"]
    mode = change["mode"]
    data = "".join(change["lines"]).encode() if "lines" in change else unpack(change["base64"])
    if mode not in ("write", "publish", "append") or not FORMATS[store.format].reader.covers(store, path):
        raise RefusedError(f"The plan writes {path!r}, which is not one of {store.name}'s memory files.")
    if path.endswith(".jsonl") != (mode == "append"):
        raise RefusedError(f"The plan would rewrite {path}, or append to it, against its format's rules.")
    file = draft.file(store, path)
    records = file.records if file else []
    if mode == "write" and data and any(r.shape == "file" and is_fixed(store, r) for r in records):
        raise RefusedError(f"The plan would rewrite {path}, which is never changed once it is written.")
    now = draft.data(store, path)
    if mode == "append" and data:
        is_outdated = data in (now or b"")
    else:
        is_outdated = _sha(now) != change["before_sha256"]
    if is_outdated:
        raise ChangedError(
            f"{store.root / path} changed after the plan was saved, or it was applied. Make the plan again."
        )
    refuse_secrets(store, path, decode(data or b""), moved)
    draft.put(store, path, mode, data)
