"""What the MCP server offers for every format. A format adds its own tools in its `tools.py`."""

import json
import threading
from typing import Any

from memkit.memory import Memory
from memkit.tables.export import plain_rows

_MOST_FINDINGS = 100


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


class Served:
    """A memory that is read again whenever a file has changed."""

    def __init__(self, memory: Memory, include_private: bool) -> None:
        self._memory, self._include_private, self._lock = memory, include_private, threading.Lock()

    def whole(self) -> Memory:
        """Only to write to."""
        with self._lock:
            self._memory = self._memory.refreshed()
            return self._memory

    def public(self) -> Memory:
        return self.whole().public(include_private=self._include_private)


class ToolSet:
    """Each tool is a method, whose docstring is what an agent reads."""

    reading: tuple[str, ...] = ()
    writing: tuple[str, ...] = ()

    def __init__(self, served: Served) -> None:
        self.served = served


class CommonTools(ToolSet):
    reading = ("memory_get", "memory_check")

    def memory_get(self, uid: str) -> str:
        """One whole record as JSON, live or not, by its uid or by the `id` that another tool returned."""
        memory = self.served.public()
        return as_json(next(plain_rows(memory.query(uid=memory.record(uid).uid, status="all"))))

    def memory_check(self, store: str | None = None) -> list[str]:
        """Health findings as JSON, worst first, each with its place and fix. At most 100."""
        memory = self.served.public()
        table = memory.check()
        if store:
            memory.context(store)  # Refuses an unknown name.
            table = table[table["store"] == store]
        note = f"{len(table) - _MOST_FINDINGS} more were cut. Name a store."
        return [
            as_json(list(plain_rows(table.head(_MOST_FINDINGS)))),
            *[note] * (len(table) > _MOST_FINDINGS),
        ]
