"""What an agent is shown, as text and as a table."""

from __future__ import annotations

from typing import Any

from memkit.errors import UsageError
from memkit.formats import FORMATS
from memkit.model.record import Record
from memkit.model.view import LOADED, Budget, View
from memkit.sources.snapshot import Snapshot
from memkit.tables.deferred import pd
from memkit.tables.frames import NUMBER, TEXT, frame, records_frame


def store_view(snapshot: Snapshot, name: str, **options: Any) -> View:
    """Work out what a store's tool shows. It takes the whole memory, since private lines use up the budget too."""
    contents = snapshot.store(name)
    format = FORMATS[contents.store.format]
    usable = format.viewer.options if format.viewer else ()
    unknown = next((option for option in options if option not in usable), None)
    if unknown:
        raise UsageError(
            f"`{unknown}` means nothing to {name}. Its options are: {', '.join(usable) or 'none'}."
        )
    if options.get("limit", 0) < 0:
        raise UsageError("`limit` cannot be negative. Leave it out for the tool's own.")
    if format.viewer is None:
        view = View("Notes are read on demand; none is loaded at start")
        view.rest_on_demand(contents)
    else:
        view = format.viewer.view(contents, snapshot.stores, **options)
    return view


class Context:
    """What an agent is shown at start. Made by `Memory.context` and `Memory.briefing`.

    >>> print(memory.context("rides.claude").text)
    """

    def __init__(self, snapshot: Snapshot, store: str, view: View) -> None:
        self._snapshot = snapshot
        self._store = store
        self._view = view
        self._budget = view.tightest(store) or Budget(store, 0, None, "characters")

    @property
    def text(self) -> str:
        """The text itself."""
        if self._snapshot.hides_secrets:
            return self._snapshot.mask(self._view.text)
        return self._view.text

    @property
    def records(self) -> pd.DataFrame:
        """The records, with `loaded` (true or false) and `visibility`: `loaded`, `on-demand` or `cut`."""
        records: list[Record] = list(self._view.states)
        states = pd.array(list(self._view.states.values()), dtype=TEXT)
        return records_frame(self._snapshot, records).assign(
            loaded=pd.Series(states) == LOADED, visibility=states
        )

    @property
    def used(self) -> int:
        """How much of the store's tightest budget its memory needs. It can pass `limit`."""
        return self._budget.used

    @property
    def limit(self) -> int | None:
        """That budget, or None where the tool sets none."""
        return self._budget.limit

    @property
    def unit(self) -> str:
        """What `used` and `limit` count: `lines`, `characters`, `bytes` or `entries`."""
        return self._budget.unit

    @property
    def budgets(self) -> pd.DataFrame:
        """Every budget that applies, of each store in the text: `store`, `used`, `limit`, `unit`."""
        return frame({"store": TEXT, "used": "int64", "limit": NUMBER, "unit": TEXT}, self._view.budgets)

    @property
    def files(self) -> pd.DataFrame:
        """Of `context_for`: each file in the order of the text, with its `bytes`, `tokens` and `reason`.

        A folder of skills, subagents or commands is one row, for the lines that list them.

        >>> memory.context_for("claude", "rides").files
        """
        rows = [(file.name, file.bytes, file.tokens, file.reason) for file in self._view.files]
        return frame({"path": TEXT, "bytes": "int64", "tokens": "int64", "reason": TEXT}, rows)

    @property
    def uncounted(self) -> list[str]:
        """Of `context_for`: what else the agent gets. Each line starts with `fixed:` or `unknown:`.

        >>> memory.context_for("codex", "rides").uncounted
        ["fixed: Codex's own prompt, tools and bundled skills"]
        """
        return list(map(self._snapshot.mask, self._view.uncounted))

    @property
    def usage(self) -> str:
        """A line on the budget, and on how many records are loaded, on demand and cut off."""
        states = list(self._view.states.values())
        if self.limit is not None:
            size = f"{self.used:,} of {self.limit:,} {self.unit}"
        else:
            size = f"{self.used:,} {self.unit}, no limit"
        return (
            f"{size}; {states.count(LOADED):,} loaded, "
            f"{states.count('on-demand'):,} on demand, {states.count('cut'):,} cut off"
        )

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Context of {self._store or 'all stores'}: {self.usage}>"

    def _repr_html_(self) -> str:
        from memkit.display.templates import render

        cut = [record for record, state in self._view.states.items() if state == "cut"]
        values = {
            "store": self._store,
            "view": self._view,
            "budget": self._budget,
            "usage": self.usage,
            "cut": self._snapshot.masked(cut),
            "text": self._snapshot.mask(self.text),
        }
        return render("display/context.html", **values)
