"""OSTwin's five MCP tools. Their docstrings are what an agent reads."""

from memkit.formats.ostwin.api import Ledger
from memkit.formats.ostwin.context import MAX_ENTRIES
from memkit.integrations.mcp_tools import ToolSet, as_json
from memkit.tables.export import plain_rows


class OstwinTools(ToolSet):
    reading = ("memory_query", "memory_search", "memory_get_context", "memory_list_memories")
    writing = ("memory_publish",)

    def _ledger(self, store: str | None) -> Ledger:
        return self.served.public().ledger(store, with_others=True)

    def memory_publish(
        self,
        kind: str,
        summary: str,
        tags: list[str],
        room_id: str,
        author_role: str,
        ref: str,
        detail: str | None = None,
        supersedes: str | None = None,
        store: str | None = None,
    ) -> str:
        """Add an entry to the shared ledger, and return `published:<id>`.

        `kind` is artifact, decision, interface, convention, warning or code. `summary` may have 4 KB and
        `detail` 16 KB. To replace an entry, give its id as `supersedes`.
        """
        fields = {"room_id": room_id, "author_role": author_role, "ref": ref, "detail": detail}
        ledger = self.served.whole().ledger(store, with_others=True)
        return f"published:{ledger.publish(kind, summary, tags, **fields, supersedes=supersedes)}"

    def memory_query(
        self,
        tags: list[str] | None = None,
        kind: str | None = None,
        ref: str | None = None,
        room_id: str | None = None,
        author_role: str | None = None,
        exclude_room: str | None = None,
        last_n: int | None = None,
        store: str | None = None,
    ) -> list[str]:
        """Live entries that match all filters, and any of `tags`, as JSON: at most 50, the ledger's first."""
        found = self._ledger(store).query(
            kind=kind,
            tags=tags,
            ref=ref,
            room_id=room_id,
            author_role=author_role,
            exclude_room=exclude_room,
            last_n=last_n,
        )
        note = f"{found.attrs['cut']} later matches were cut. Narrow the filters, or use last_n."
        return [as_json(list(found["meta"])), *[note] * bool(found.attrs["cut"])]

    def memory_search(
        self,
        text: str,
        kind: str | None = None,
        exclude_room: str | None = None,
        max_results: int = 10,
        store: str | None = None,
    ) -> str:
        """Search every store by relevance and recency. Returns entries as JSON, best first."""
        found = self._ledger(store).search(
            text, kind=kind, exclude_room=exclude_room, max_results=max_results
        )
        return as_json(list(found["meta"]))

    def memory_get_context(
        self,
        room_id: str,
        brief_keywords: list[str] | None = None,
        max_entries: int = MAX_ENTRIES,
        store: str | None = None,
    ) -> str:
        """What other rooms and stores know, as markdown: the best matches for the keywords, or else the latest."""
        return self._ledger(store).context(room_id, brief_keywords or (), max_entries)

    def memory_list_memories(self, kind: str | None = None, store: str | None = None) -> str:
        """Every live entry as JSON, with the start of its summary and without its detail."""
        return as_json(list(plain_rows(self._ledger(store).list(kind=kind))))


TOOLS = OstwinTools
