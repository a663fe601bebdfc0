"""Append to and update the PRD plugin's JSON, in whatever container and style a file has."""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from memkit.errors import RefusedError
from memkit.formats.prd.layout import ID, MAX_CLAIM, PROVENANCE, is_keyed, is_local_reference, record_lists
from memkit.formats.shared.draft import Draft
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.secrets.home_paths import find_home_paths
from memkit.storage.files import walk
from memkit.text import jsontext_edit
from memkit.text.fields import Fields
from memkit.text.jsontext import parse_json, unescape
from memkit.text.words import listing

_KNOWN_PREFIXES = {"state/memory.json": "MEM", "state/requests.json": "REQ"}


def is_worker() -> bool:
    return os.environ.get("PRD_WORKER_SESSION") == "1"


def as_file(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"


def next_id(draft: Draft, store: Store, prefix: str, instead: str | None = None) -> str:
    """Return an id that is one more than the highest in committed state. Mere mentions count too, so none is reused."""
    if is_worker():
        raise RefusedError(
            "A worker allocates no ids. Put the change on your tracking branch: `memkit prd update`."
        )
    given = next((name for name in draft.given_ids if name.startswith(f"{prefix}-")), None)
    if given:
        draft.given_ids.remove(given)
        return given
    registries = [
        path
        for path in walk(store.root)
        if "registry" in path.name.lower() and "local" not in path.relative_to(store.root).parts
    ]
    if registries and instead:
        return instead
    if registries:
        raise RefusedError(
            f"The plugin counts ids in {registries[0]}, so one from memkit could collide. Give each new {prefix} "
            f"id yourself: --id {prefix}-123 to `memkit prd`, --meta id= to `memkit add`, or `id` or `ids` in code."
        )
    pattern = re.compile(rf"\b{prefix}-(\d{{1,12}})\b")
    numbers = [
        int(number) for file in draft.files(store) for number in pattern.findall(f"{file.name} {file.text}")
    ]
    return f"{prefix}-{max(numbers, default=0) + 1:03d}"


def prefix_for(draft: Draft, store: Store, path: str, given: str | None) -> str:
    used = [found[1] for record in draft.records(store, path) if (found := ID.fullmatch(record.id))]
    prefix = given or _KNOWN_PREFIXES.get(path) or (used[-1] if used else "")
    if not re.fullmatch("[A-Z]+", prefix):
        raise RefusedError(f"The id prefix of {path} is not known. Give `prefix`, such as DEC.")
    return prefix


def check_shareable(item: Mapping[str, Any], needs_provenance: bool) -> None:
    """Enforce the parts of the promotion rule that can be tested. Secrets are refused with every write."""
    fields = Fields(item)
    text = unescape(json.dumps(item, ensure_ascii=False))
    if needs_provenance:
        required = [key for key in ("claim", *PROVENANCE) if key != "created_at"]
    else:
        required = []
    missing = [key for key in required if fields.get(key) in (None, [])]
    if missing:
        raise RefusedError(f"Promoted memory needs its provenance. Give {listing(missing)}.")
    if len(fields.text("claim")) > MAX_CLAIM:
        raise RefusedError(
            f"A claim must be concise. Keep it under {MAX_CLAIM:,} characters, and cite the detail."
        )
    if fields.text("confidence") not in ("", "high", "medium", "low"):
        raise RefusedError("`confidence` is high, medium or low.")
    if find_home_paths(text):
        raise RefusedError(
            "Committed state may not name a home folder. Use a path relative to the repository."
        )
    if is_local_reference(text) or any(map(is_local_reference, fields.items("source_refs"))):
        raise RefusedError(
            "Committed state may not cite .prd_plugin/local/, which nobody else has. Cite a committed file."
        )


def append_record(draft: Draft, store: Store, path: str, item: Mapping[str, Any]) -> None:
    text = draft.text(store, path)
    value = parse_json(text)
    if any(record.id == item["id"] for file in draft.files(store) for record in file.records):
        raise RefusedError(f"{store.name} already has {item['id']}. Ids are never reused.")
    lists = record_lists(value, path.rpartition("/")[2].removesuffix(".json"))
    if value in (None, {}):
        text = as_file({"records": [item]})
    elif len(lists) == 1:
        text = jsontext_edit.put(text, lists[0], None, item)
    elif is_keyed(value):
        text = jsontext_edit.put(text, (), item["id"], item)
    else:
        raise RefusedError(
            f"It is not clear which list in {store.root / path} holds the records. Add this one by hand."
        )
    draft.write(store, path, text)


def update_record(draft: Draft, record: Record, changes: Mapping[str, Any]) -> None:
    store = draft.store_of(record)
    fields = Fields(record.meta)
    text = draft.text(store, record.path)
    for key, value in changes.items():
        name = fields.key(key) or key
        if value is None:
            text = jsontext_edit.remove(text, record.pointer, name)
        else:
            text = jsontext_edit.put(text, record.pointer, name, value)
    draft.write(store, record.path, text)
