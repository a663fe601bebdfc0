"""OSTwin's five MCP tools. Their docstrings are what an agent reads."""

import sys

from memkit.formats.ostwin.api import Ledger
from memkit.formats.ostwin.context import MAX_ENTRIES
from memkit.formats.ostwin.layout import QUERY_CAP
from memkit.integrations.mcp_tools import PAGE_ROWS, ToolSet, page, text_page
from memkit.tables.export import plain_rows


class OstwinTools(ToolSet):
    reading = ("memory_search", "memory_query", "memory_get_context", "memory_list_memories")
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
        """For agents in an OSTwin room: add an entry to the shared ledger, and return `published:<id>`.

        It creates a ledger if there is none, so any other agent should use `memory_save`.
        `kind` is artifact, decision, interface, convention, warning or code. `summary` may have 4 KB and
        `detail` 16 KB. To replace an entry, give its id as `supersedes`.
        """
        fields = {"room_id": room_id, "author_role": author_role, "ref": ref, "detail": detail}
        ledger = self.served.whole().ledger(store, with_others=True)
        id = ledger.publish(kind, summary, tags, **fields, supersedes=supersedes)
        return f"published:{id}"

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
        limit: int = QUERY_CAP,
        offset: int = 0,
    ) -> list[str]:
        """Live entries that match all filters, and any of `tags`, as JSON, the ledger's first.

        To answer a question, use `memory_search`. Page with `limit` and `offset`.
        """
        found = self._ledger(store).query(
            kind=kind,
            tags=tags,
            ref=ref,
            room_id=room_id,
            author_role=author_role,
            exclude_room=exclude_room,
            last_n=last_n,
            cap=sys.maxsize,
        )
        return page(found["meta"], limit, offset) + self.served.caveats()

    def memory_search(
        self,
        text: str,
        kind: str | None = None,
        exclude_room: str | None = None,
        max_results: int = 10,
        store: str | None = None,
        offset: int = 0,
        meaning: bool | None = None,
    ) -> list[str]:
        """Start here: search all of the project's memory by keywords. Returns entries as JSON, best first.

        A long `detail` is shortened, and `memory_get` gives all of it. `offset` skips that many results.
        With `meaning`, it also finds entries that say it in other words, or fails if the server has no model.
        """
        found = self._ledger(store).search(
            text, kind=kind, exclude_room=exclude_room, max_results=offset + max_results, meaning=meaning
        )
        return page(found["meta"], max(max_results, 1), offset) + self.served.caveats()

    def memory_get_context(
        self,
        room_id: str,
        brief_keywords: list[str] | None = None,
        max_entries: int = MAX_ENTRIES,
        store: str | None = None,
        offset: int = 0,
    ) -> list[str]:
        """What other rooms and stores know, as markdown: the best matches for the keywords, or else the latest."""
        context = self._ledger(store).context(room_id, brief_keywords or (), max_entries)
        return text_page(context, offset) + self.served.caveats()

    def memory_list_memories(
        self, kind: str | None = None, store: str | None = None, limit: int = PAGE_ROWS, offset: int = 0
    ) -> list[str]:
        """Live entries as JSON, with the start of each summary and no detail. Page with `limit` and `offset`.

        There may be thousands, so try `memory_search` first.
        """
        return page(plain_rows(self._ledger(store).list(kind=kind)), limit, offset) + self.served.caveats()


TOOLS = OstwinTools
