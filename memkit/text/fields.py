"""A record's native fields, looked up whatever their letter case or type."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

_SEPARATORS = re.compile(r"[,;，、]")
_LIST_AS_TEXT = re.compile(r"\s*\[([^\[\]]*)\]\s*")


@lru_cache(maxsize=4096)
def fold_key(key: str) -> str:
    """`Created-At`, `createdAt` and `created at` are one key."""
    return re.sub(r"[\s_-]+", "", key).lower()


class _Spellings(dict[str, str | None]):
    """How one set of keys spells each name. Thousands of records share a set, so each is worked out once."""

    def __init__(self, keys: tuple[str, ...]) -> None:
        super().__init__({key: key for key in keys})
        self._folded = {fold_key(key): key for key in reversed(keys)}

    def __missing__(self, name: str) -> str | None:
        self[name] = self._folded.get(fold_key(name))
        return self[name]


_spellings = lru_cache(maxsize=4096)(_Spellings)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def as_items(value: Any) -> list[str]:
    """A list, also where it was written as one value, as `a, b` or as `'["a", "b"]'`."""
    if isinstance(value, str) and (inner := _LIST_AS_TEXT.fullmatch(value)):
        value = [item.strip().strip("\"'") for item in _SEPARATORS.split(inner[1])]
    if not isinstance(value, list):
        value = _SEPARATORS.split(value) if isinstance(value, str) else [value]
    return [*filter(None, map(as_text, value))]


def as_tags(items: Iterable[str]) -> tuple[str, ...]:
    """`#billing #tax` is two tags, while `C#` and `PR #43` are one each."""
    tags: list[str] = []
    for item in items:
        tags += re.split(r"(?:^|\s+)#", item) if item.startswith("#") else [item]
    return tuple(filter(None, tags))


class Fields:
    """Where several names are given, the first that has a value counts."""

    __slots__ = ("_spelled", "raw")

    def __init__(self, raw: Mapping[str, Any]) -> None:
        self.raw = raw
        self._spelled = _spellings(tuple(raw))

    def key(self, *names: str) -> str | None:
        """The file's own spelling."""
        for name in names:
            if (
                (key := self._spelled[name]) is not None
                and (value := self.raw[key]) is not None
                and value != ""
            ):
                return key
        return None

    def has_any(self, names: tuple[str, ...]) -> bool:
        """Whether any is a key, even with no value. One question spares several about fields that are rare."""
        return any(map(self._spelled.__getitem__, names))

    def get(self, *names: str) -> Any:
        key = self.key(*names)
        return None if key is None else self.raw[key]

    def text(self, name: str, *others: str) -> str:
        if (key := self._spelled[name]) is not None:
            value = self.raw[key]
            if text := value.strip() if type(value) is str else as_text(value):
                return text
        return self.text(*others) if others else ""

    def items(self, name: str, *others: str) -> list[str]:
        items = [] if (key := self._spelled[name]) is None else as_items(self.raw[key])
        return items if items or not others else self.items(*others)

    def flag(self, name: str) -> bool:
        return self._spelled[name] is not None and self.text(name).lower() in ("true", "yes", "on", "1", "y")
