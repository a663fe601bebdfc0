"""A record's native fields, looked up whatever their letter case or type."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

_SEPARATORS = re.compile(r"[,;，、]")
_LIST_AS_TEXT = re.compile(r"\s*\[([^\[\]]*)\]\s*")


@lru_cache(maxsize=4096)
def fold_key(key: str) -> str:
    """Fold a key's case and separators, so that `Created-At`, `createdAt` and `created at` are one key."""
    return re.sub(r"[\s_-]+", "", key).lower()


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    if value is None:
        return ""
    return json.dumps(value, ensure_ascii=False)


def as_items(value: Any) -> list[str]:
    """Return a list, also where it was written as one value, as `a, b` or as `'["a", "b"]'`."""
    if isinstance(value, str) and (inner := _LIST_AS_TEXT.fullmatch(value)):
        value = [item.strip().strip("\"'") for item in _SEPARATORS.split(inner[1])]
    if not isinstance(value, list):
        value = _SEPARATORS.split(value) if isinstance(value, str) else [value]
    return [*filter(None, map(as_text, value))]


def as_tags(items: Iterable[str]) -> tuple[str, ...]:
    """Split items into tags. `#billing #tax` is two tags, while `C#` and `PR #43` are one each."""
    tags: list[str] = []
    for item in items:
        tags += re.split(r"(?:^|\s+)#", item) if item.startswith("#") else [item]
    return tuple(filter(None, tags))


class Fields:
    """Looks up a record's own fields. Where several names are given, the first that has a value counts."""

    def __init__(self, raw: Mapping[str, Any]) -> None:
        self.raw = raw
        self._by_folded_key = {fold_key(key): key for key in reversed(list(raw))}

    def key(self, *names: str) -> str | None:
        """Return the file's own spelling of the name."""
        return next(self._filled_keys(names), None)

    def get(self, *names: str) -> Any:
        key = self.key(*names)
        return None if key is None else self.raw[key]

    def text(self, *names: str) -> str:
        texts = (as_text(self.raw[key]) for key in self._filled_keys(names))
        return next(filter(None, texts), "")

    def items(self, *names: str) -> list[str]:
        lists = (as_items(self.raw[key]) for key in self._filled_keys(names))
        return next(filter(None, lists), [])

    def flag(self, name: str) -> bool:
        return self.text(name).lower() in ("true", "yes", "on", "1", "y")

    def _filled_keys(self, names: Iterable[str]) -> Iterator[str]:
        for name in names:
            key = name if name in self.raw else self._by_folded_key.get(fold_key(name))
            if key is not None and self.raw[key] not in (None, ""):
                yield key


def as_list(value: Any) -> list[Any]:
    """Return a list as it is, and any other value as a list of one."""
    return value if isinstance(value, list) else [value]


def objects_in(value: Any) -> list[dict[str, Any]]:
    """List the JSON objects in a list. Any other value has none."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, dict)]
