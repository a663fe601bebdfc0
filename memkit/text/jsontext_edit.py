"""Change one value in JSON source, leaving the rest as it was typed."""

import json
import re
from collections.abc import Sequence
from typing import Any

from memkit.text.jsontext import spans

Pointer = Sequence[str | int]


def locate(text: str, pointer: Pointer) -> tuple[int, int]:
    start = len(text) - len(text.lstrip())
    end = len(text.rstrip())
    for step in pointer:
        members = enumerate(spans(text, start))
        start, end = [(a, b) for n, (key, _, a, b) in members if step == (n if key is None else key)][-1]
    return start, end


def put(text: str, container: Pointer, key: str | None, value: Any) -> str:
    """Set a key of an object, or append to an array (`key` is None)."""
    start, end = locate(text, container)
    members = list(spans(text, start))
    for name, begin, value_start, value_end in reversed(members):
        if key is not None and name == key:
            inline = "\n" not in text[value_start:value_end]
            return text[:value_start] + _dump(text, value, _indent_at(text, begin), inline) + text[value_end:]
    label = "" if key is None else f"{json.dumps(key)}: "
    if not members:
        outer = _indent_at(text, start)
        unit = _indent_unit(text)
        if unit is None and container:
            return text[: start + 1] + label + _dump(text, value, "", True) + text[end - 1 :]
        inner = outer + (unit or "  ")
        return (
            f"{text[: start + 1]}\n{inner}{label}{_dump(text, value, inner, False)}\n{outer}{text[end - 1 :]}"
        )
    _, begin, value_start, last_end = members[-1]
    indent = _indent_at(text, begin)
    own_line = text[:begin].endswith("\n" + indent)
    inline = not own_line or (key is None and "\n" not in text[value_start:last_end])
    gap = f"\n{indent}" if own_line else " "
    return f"{text[:last_end]},{gap}{label}{_dump(text, value, indent, inline)}{text[last_end:]}"


def remove(text: str, container: Pointer, key: str) -> str:
    """Remove a key of an object, with its comma."""
    start, end = locate(text, container)
    members = list(spans(text, start))
    for n, (name, begin, _, value_end) in enumerate(members):
        if name == key:
            if n + 1 < len(members):
                return remove(text[:begin] + text[members[n + 1][1] :], container, key)
            if n:
                return text[: members[n - 1][3]] + text[value_end:]
            return text[: start + 1] + text[end - 1 :]
    return text


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _indent_unit(text: str) -> str | None:
    found = re.search(r"\n([ \t]+)\S", text)
    return found[1] if found else None


def _dump(text: str, value: Any, indent: str, inline: bool) -> str:
    escaped = text.isascii() and "\\u" in text
    unit = None if inline else _indent_unit(text) or "  "
    return json.dumps(value, ensure_ascii=escaped, indent=unit).replace("\n", "\n" + indent)
