"""What the MCP server offers for every format. A format adds its own tools in its `tools.py`."""

import json
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memkit.audit.audit import Audit
from memkit.errors import RefusedError, UsageError
from memkit.formats import FORMATS, INSTRUCTIONS
from memkit.memory.whole import Memory
from memkit.privacy.reasons import IGNORED
from memkit.tables.export import plain_rows
from memkit.text.words import listing

PAGE_ROWS = 100
_PAGE_CHARACTERS = 40_000
"""Claude Code replaces a result of 137,000 characters with an error."""
_IGNORED_STORE = (
    "Git ignores a memory store here, so it counts as private and is not served. To serve it, start the server as "
    "`memkit mcp --include-private`, or set `publish = true` on its source in memkit.toml."
)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def page(rows: Iterable[Any], limit: int, offset: int) -> list[str]:
    """Return a JSON list of at most `limit` rows that fit in one answer, and then how to get the rest."""
    if limit < 1 or offset < 0:
        raise UsageError("`limit` must be at least 1, and `offset` cannot be negative.")
    rows = list(rows)
    shown: list[str] = []
    room = _PAGE_CHARACTERS
    for row in rows[offset : offset + limit]:
        text = as_json(row)
        if len(text) + 2 > _PAGE_CHARACTERS:
            text = as_json({"id": str(row.get("id"))[:500], "cut": "Too long for a list. Get it by its id."})
        room = room - len(text) - 2
        if room < 0:
            break
        shown.append(text)
    end = offset + len(shown)
    note = f"{len(rows) - end} later matches were cut. Narrow the request, or repeat it with offset={end}."
    answer = f"[{', '.join(shown)}]"
    return [answer, note] if end < len(rows) else [answer]


def text_page(text: str, offset: int) -> list[str]:
    """Return as much of a text as fits in one answer, and then how to get the rest."""
    if offset < 0:
        raise UsageError("`offset` cannot be negative.")
    end = offset + _PAGE_CHARACTERS
    note = f"{len(text) - end} more characters were cut. For them, repeat the request with offset={end}."
    answer = text[offset:end]
    return [answer, note] if end < len(text) else [answer]


class Served:
    """A memory that is read again whenever a file has changed."""

    def __init__(self, memory: Memory, include_private: bool) -> None:
        self._memory = memory
        self._include_private = include_private
        self._lock = threading.Lock()

    def whole(self) -> Memory:
        """Return all of the memory, which is only for writing to."""
        with self._lock:
            self._memory = self._memory.refreshed()
            return self._memory

    def public(self) -> Memory:
        return self.whole().public(include_private=self._include_private)

    def audit(self) -> Audit:
        """Return the audit. It sends the team's instruction files, which the agent's own repository has anyway."""
        return self.whole().audit(include_private=self._include_private)

    def caveats(self) -> list[str]:
        """Return what an agent must know beside an answer, lest it take memory that is not served for none at all."""
        withheld = self.whole().withheld
        ignored = set(withheld["store"][withheld["reason"] == IGNORED.text])
        stores = self.whole().stores
        of_memory = stores["store"][stores["format"] != INSTRUCTIONS]
        not_served = set(of_memory) - set(self.public().stores["store"])
        if ignored & not_served:
            return [_IGNORED_STORE]
        return []


class ToolSet:
    """Each tool is a method, whose docstring is what an agent reads."""

    reading: tuple[str, ...] = ()
    writing: tuple[str, ...] = ()
    needs_format: str | None = None
    """The tools are offered only where a store of this format is loaded."""

    def __init__(self, served: Served) -> None:
        self.served = served


class CommonTools(ToolSet):
    reading = ("memory_get", "memory_check", "memory_audit_next")
    writing = ("memory_save", "memory_audit_record")
    _saving = threading.Lock()

    def memory_get(self, uid: str, offset: int = 0) -> list[str]:
        """One whole record as JSON, live or not, by its uid or by the `id` that `memory_search` returned.

        A very long one comes in pieces, and `offset` is the character to go on from.
        """
        memory = self.served.public()
        row = next(plain_rows(memory.query(uid=memory.record(uid).uid, status="all")))
        return text_page(as_json(row), offset)

    def memory_check(self, store: str | None = None, limit: int = PAGE_ROWS, offset: int = 0) -> list[str]:
        """Health findings as JSON, worst first, each with its place and fix. Page with `limit` and `offset`."""
        memory = self.served.public()
        table = memory.check()
        if store:
            memory.context(store)  # Refuses an unknown name.
            table = table[table["store"] == store]
        return page(plain_rows(table), limit, offset)

    def memory_audit_next(self, part: int = 1) -> str:
        """The next packet of memory and instruction files to check against the code, with its instructions.

        A long packet comes in parts. Read them all, then give your answer to `memory_audit_record`.
        """
        packets = self.served.audit().packets
        if not packets:
            return "Nothing is left to judge."
        return packets[0].part(part, "call this tool again with part={}")

    def memory_audit_record(self, answer: dict[str, Any], judge: str = "an agent") -> list[str]:
        """Verify and record the answer to a packet from `memory_audit_next`. Give your own name as `judge`.

        It returns what was refused and why. Correct those entries, and record them once more.
        """
        return text_page(str(self.served.audit().record(answer, judge=judge)), 0)[:1]

    def memory_save(self, title: str, text: str, kind: str | None = None, store: str | None = None) -> str:
        """Save a lasting decision, constraint or fact to this project's memory, and return `saved:<uid>`.

        Call `memory_search` first, so as not to save what is already there. The note is written in the
        store's own format. Leave out `kind` and `store` unless you need another than the usual one.
        """
        with self._saving:
            memory = self.served.whole()
            store = self._target(memory, store)
            before = set(memory.query(store=store, status="all")["uid"])
            messages = memory.plan(role="agent").add(store, text, title=title, kind=kind).apply()
            after = self.served.whole().query(store=store, status="all")
        new = after[~after["uid"].isin(before) & (after["category"] != "pointer")]["uid"]
        return self.served.public().mask("\n".join([f"saved:{next(iter(new), store)}", *messages]))

    def _target(self, memory: Memory, named: str | None) -> str:
        """Choose the store to save to: the named one, or else the one that a tool would use here, Claude Code's
        first.
        """
        stores = memory.stores
        stores = stores[stores["writable"] & stores["store"].isin(self.served.public().stores["store"])]
        # What one session is talked into saving must not become an order to every other.
        stores = stores[stores["format"] != INSTRUCTIONS]
        if named in set(stores["store"]):
            return str(named)
        # A PRD record needs sources and a session, which its own tools ask for.
        own = {
            row["store"]: row["format"]
            for row in plain_rows(stores[(stores["tier"] == "project") & (stores["format"] != "prd")])
            if Path(row["root"]) in map(Path.resolve, FORMATS[row["format"]].finder.for_project(Path.cwd()))
        }
        chosen = [name for name, format in own.items() if format == "claude"] or list(own)
        if len(chosen) == 1 and not named:
            return str(chosen[0])
        caveats = self.served.caveats()
        if caveats:
            raise RefusedError(" ".join(["Nothing was saved.", *caveats]))
        if stores.empty:
            raise RefusedError(
                "Nothing was saved, since no writable store is served here. `memkit init claude` makes one."
            )
        make = " Or make the project a store of its own with `memkit init claude`."
        if own:
            make = ""
        raise RefusedError(
            f"Nothing was saved. Name one of these as `store`: {listing(list(stores['store']), 20)}.{make}"
        )
