"""A record's native fields, looked up whatever their letter case or type."""

import json
import re
from functools import lru_cache
from typing import Any

_SEPARATORS = re.compile(r"[,;，、]")


@lru_cache(maxsize=4096)
def fold_key(key: str) -> str:
    """`Created-At`, `createdAt` and `created at` are one key."""
    return re.sub(r"[\s_-]+", "", key).lower()


@lru_cache(maxsize=4096)
def _spellings(keys: tuple[str, ...]) -> dict[str, str]:
    return {fold_key(key): key for key in reversed(keys)}


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return "" if value is None else json.dumps(value, ensure_ascii=False)


class Fields:
    __slots__ = ("_spelled", "raw")

    def __init__(self, raw: dict[str, Any]) -> None:
        self.raw = raw
        self._spelled = _spellings(tuple(raw))

    def key(self, *names: str) -> str | None:
        """The file's own spelling of the first of these keys that has a value."""
        for name in names:
            key = name if name in self.raw else self._spelled.get(fold_key(name))
            if key is not None and self.raw[key] not in (None, ""):
                return key
        return None

    def get(self, *names: str) -> Any:
        key = self.key(*names)
        return None if key is None else self.raw[key]

    def text(self, *names: str) -> str:
        key = self.key(*names)
        return "" if key is None else as_text(self.raw[key])

    def items(self, *names: str) -> list[str]:
        """A list, also where it was written as one value or as `a, b`."""
        value = self.get(*names)
        if value is None:
            return []
        if not isinstance(value, list):
            value = _SEPARATORS.split(value) if isinstance(value, str) else [value]
        return [text for item in value if (text := as_text(item))]

    def flag(self, name: str) -> bool:
        return self.text(name).lower() in ("true", "yes", "on", "1", "y")
