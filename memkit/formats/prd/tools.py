"""The MCP tools for tracking branches. Their docstrings are what an agent reads."""

from collections.abc import Callable
from typing import Any

from memkit.formats.prd.api import Tracker
from memkit.integrations.mcp_tools import PAGE_ROWS, ToolSet, as_json, page, text_page


class PrdTools(ToolSet):
    reading = ("prd_status", "prd_find", "prd_get")
    writing = ("prd_open_tracking_branch", "prd_update_tracking_branch", "prd_promote_tracking_branch")
    needs_format = "prd"

    def _tracker(self, store: str | None) -> Tracker:
        return self.served.public().tracker(store)

    def _write(self, store: str | None, change: Callable[[Tracker], Any]) -> str:
        name = self._tracker(store).status()["store"]
        answer = change(self.served.whole().tracker(name))
        return as_json(self.served.public().mask(answer))

    def prd_open_tracking_branch(self, owner: str, store: str | None = None, id: str | None = None) -> str:
        """For the lead: open a tracking branch for one worker, and return it. Give `id` if the plugin allots ids."""
        return self._write(store, lambda tracker: tracker.open(owner, id=id))

    def prd_update_tracking_branch(
        self, id: str, changes: list[dict[str, Any]], store: str | None = None
    ) -> str:
        """For a worker: propose changes on your own branch.

        Each is {"target": "memory" | "decisions" | "changelog" | "tracking", "record": {...}}. A memory
        record needs claim, source_refs, created_from_session and created_by_agent, and no id.
        """
        return self._write(store, lambda tracker: tracker.update(id, changes))

    def prd_promote_tracking_branch(
        self, id: str, store: str | None = None, ids: list[str] | None = None
    ) -> str:
        """For the lead: give a merged branch's changes their ids, from `ids` if the plugin allots them."""
        return self._write(store, lambda tracker: tracker.promote(id, ids=ids or ()))

    def prd_status(self, store: str | None = None, offset: int = 0) -> list[str]:
        """This session's role, and each tracking branch's owner and state."""
        return text_page(as_json(self._tracker(store).status()), offset)

    def prd_find(
        self,
        kind: str | None = None,
        text: str | None = None,
        store: str | None = None,
        limit: int = PAGE_ROWS,
        offset: int = 0,
    ) -> list[str]:
        """PRD records by their id's prefix, such as DBR or REQ, and by a part of their text, a page at a time."""
        return page(self._tracker(store).find(kind, text), limit, offset)

    def prd_get(self, id: str, store: str | None = None, offset: int = 0) -> list[str]:
        """One PRD record by its id."""
        return text_page(as_json(self._tracker(store).get(id)), offset)


TOOLS = PrdTools
