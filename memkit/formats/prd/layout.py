"""The PRD plugin's paths, and where the records are in a JSON file of unknown shape."""

import re
from collections.abc import Mapping
from typing import Any

from memkit.text.fields import Fields

FOLDER = ".prd_plugin"
MEMORY = "state/memory.json"
REQUESTS = "state/requests.json"
HEALTH = "state/health.json"
BRANCHES = "state/tracking-branches/"
SUMMARIES = "state/sessions/shared/promoted-session-summaries.jsonl"
ID = re.compile(r"([A-Z]+)-(\d+)")
TEXT_KEYS = ("claim", "summary", "title", "decision", "message", "body", "text", "description", "content")
PROVENANCE = ("source_refs", "created_from_session", "created_by_agent", "created_at")
MAX_CLAIM = 1000
_SINGLE = ("project", "session", "scratch", "handoff")

Pointer = tuple[str | int, ...]


def is_shared(message: Mapping[str, Any]) -> bool:
    return Fields(message).text("visibility").lower() in ("upstream", "public")


def record_lists(value: Any, stem: str) -> list[Pointer]:
    """Return the lists whose items are records."""
    if isinstance(value, list):
        return [()]
    if not isinstance(value, dict) or isinstance(Fields(value).get("id"), str):
        return []
    fields = Fields(value)
    for name in ("records", stem, "memories", "items", "entries", "findings"):
        key = fields.key(name)
        if key and isinstance(value[key], list):
            return [(key,)]
    return [(key,) for key, items in value.items() if _has_ids(items)]


def is_keyed(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and bool(value)
        and all(ID.fullmatch(k) and isinstance(v, dict) for k, v in value.items())
    )


def objects(value: Any, stem: str) -> list[tuple[Pointer, Any]]:
    """Return each would-be record with its place in the file."""
    if isinstance(value, dict) and (stem in _SINGLE or stem.startswith("DBR-")):
        return [((), value)] if value else []
    lists = record_lists(value, stem)
    if lists:
        return [
            ((*pointer, n), item)
            for pointer in lists
            for n, item in enumerate(value[pointer[0]] if pointer else value)
        ]
    if is_keyed(value):
        return [((key,), item) for key, item in value.items()]
    if value not in (None, {}):
        return [((), value)]
    return []


def is_local_reference(ref: str) -> bool:
    return ".prd_plugin/local" in ref.replace("\\", "/") or ref.startswith("local/sessions/")


def passed_over(value: Any, stem: str) -> list[str]:
    """Return the keys of other lists whose items have ids."""
    read = record_lists(value, stem)
    if not isinstance(value, dict) or not read or stem in _SINGLE or stem.startswith("DBR-"):
        return []
    return [key for key, items in value.items() if (key,) not in read and _has_ids(items)]


def _has_ids(items: Any) -> bool:
    return (
        isinstance(items, list)
        and bool(items)
        and all(isinstance(i, dict) and Fields(i).key("id") for i in items)
    )
