"""The part of `Memory` that gives its tables."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import memkit
from memkit.analysis import display
from memkit.display.progress import progress_bars
from memkit.errors import UsageError
from memkit.memory.base import MemoryBase
from memkit.model.links import cited_events
from memkit.sources.loading import Progress, garbage_collection_paused
from memkit.tables import frames
from memkit.tables.deferred import pd
from memkit.tables.query import matcher
from memkit.text.dates import When

Choice = str | Iterable[str] | None
_NO_FILTERS = ("self", "text", "limit", "meaning", "progress")


def _filters_among(arguments: dict[str, Any]) -> dict[str, Any]:
    """Pick the filters out of a method's arguments.

    The usual filters are parameters of their own, so that an editor completes them.
    """
    named = {name: value for name, value in arguments.items() if name not in _NO_FILTERS}
    return {**named.pop("filters"), **named}


class Tables(MemoryBase):
    """Lists, filters and searches the records."""

    @property
    def records(self) -> pd.DataFrame:
        """One row a record, live or not."""
        with garbage_collection_paused():
            return frames.records_frame(self._snapshot, self._snapshot.records)

    @property
    def stores(self) -> pd.DataFrame:
        """One row a store."""
        return frames.shown(self._snapshot, frames.stores_frame(self._snapshot))

    @property
    def links(self) -> pd.DataFrame:
        """What each record points to. `target` is missing where that is not a loaded record."""
        return self._shown(frames.links_frame(self._answers().links()), "source")

    @property
    def problems(self) -> pd.DataFrame:
        """What could not be read as written. Once usage has been asked for, that includes transcripts."""
        problems = self._snapshot.problems
        if "_sessions" in vars(self):
            problems += self._sessions.problems
        return self._shown(frames.findings_frame(problems, frames.PROBLEMS))

    @property
    def withheld(self) -> pd.DataFrame:
        """Each record or line that the public view leaves out: `store`, `path`, `line`, `uid` and `reason`."""
        return self._shown(frames.withheld_frame(self._snapshot))

    @property
    def left_out(self) -> int:
        """How many private records a view from `public` or `for_log` does not have."""
        return self._snapshot.left_out

    def history(self) -> pd.DataFrame:
        """Return one row for each commit and each record that it added, edited, superseded or removed; oldest first.

        >>> memory.history().tail()
        """
        rows = (change[: len(frames.HISTORY)] for change in self.analysis._changes)
        return self._shown(frames.frame(frames.HISTORY, rows))

    def _shown(self, table: pd.DataFrame, uids: str = "uid") -> pd.DataFrame:
        return frames.shown(self._snapshot, frames.with_project(self._snapshot, table, uids))

    @cached_property
    def analysis(self) -> memkit.Analysis:
        """Tidy tables that answer the usual questions: who writes, what it costs, what is untrue, what changed."""
        return memkit.Analysis(self._snapshot, self._answers, self._usage)

    @property
    def plot(self) -> memkit.Charts:
        """Charts of the tables in `analysis`."""
        return memkit.Charts(self.analysis)

    def record(self, uid: str) -> display.RecordView:
        """Return one record, by its `uid`, or by its id if no other has that.

        >>> memory.record("billing.overdeck/refund-timing")
        """
        return display.RecordView(self._snapshot, self._snapshot.record(uid))

    def query(
        self,
        *,
        kind: Choice = None,
        category: Choice = None,
        tags: Choice = None,
        store: Choice = None,
        format: Choice = None,
        project: Choice = None,
        tier: Choice = None,
        author: Choice = None,
        status: Choice = None,
        since: When = None,
        until: When = None,
        private: bool | None = None,
        **filters: Any,
    ) -> pd.DataFrame:
        """Return the live records that match every filter; a list matches any of its values.

        Args:
            kind, category, tags, store, format, project, tier, author: Values of that column of `records`.
            status: `"all"`, or one or more statuses, to include records that are not live.
            since, until: The first and the last day.
            private: True for only the private records, and False for only the others.
            **filters: Any other column, or a native field such as `room_id`.

        >>> memory.query(category="decision", project=["rides", "docks"], since="2026-09-01")
        """
        keep = matcher(self._snapshot, _filters_among(locals()))
        return frames.records_frame(self._snapshot, list(filter(keep, self._snapshot.records)))

    def search(
        self,
        text: str,
        limit: int | None = 10,
        *,
        meaning: bool | None = None,
        progress: Progress | None = None,
        kind: Choice = None,
        category: Choice = None,
        tags: Choice = None,
        store: Choice = None,
        format: Choice = None,
        project: Choice = None,
        tier: Choice = None,
        author: Choice = None,
        status: Choice = None,
        since: When = None,
        until: When = None,
        private: bool | None = None,
        **filters: Any,
    ) -> pd.DataFrame:
        """Return the best matches first, with the records' columns, a `score`, a `snippet` and its `match_line`.

        Args:
            text: Words, a "quoted phrase" or a question. The result's `attrs["matched"]` has the words to mark,
                and `attrs["corrected"]` the known word that was used for each misspelt one.
            limit: The most rows to return, or None for all.
            meaning: Also find records that say it in other words. It needs the extra `meaning`. By default
                memkit.toml decides, and else it is off.
            progress: As in `load`, while passages are embedded. By default a terminal or a notebook shows a bar.
            kind, category, tags, store, format, project, tier, author: Values of that column of `records`.
            status, since, until, private, **filters: As in `query`.

        >>> memory.search("how long do refunds take?", 3, project="billing")[["uid", "snippet"]]
        """
        if limit is not None and limit < 0:
            raise UsageError("`limit` cannot be negative. Pass None for no limit.")
        keep = matcher(self._snapshot, _filters_among(locals()))
        from memkit.tables.snippets import results_frame

        with progress_bars() as bars:
            found = self._searcher.search(text, limit, keep, meaning, progress or bars)
        return results_frame(self._snapshot, self._searcher.words, found)

    def uncurated(self, since: When = None) -> pd.DataFrame:
        """Return the live events that nothing curated cites, optionally only those `since` a date.

        >>> memory.uncurated(since="2026-11-01")
        """
        cited = cited_events(self._snapshot.links)
        keep = matcher(self._snapshot, {"since": since})
        events = [r for r in self._snapshot.records if r.is_event and keep(r) and r not in cited]
        return frames.records_frame(self._snapshot, events)

    def show(self, table: pd.DataFrame, rows: int = 20) -> display.TableView:
        """Return the first `rows` of any `table`, for reading in a notebook: text is wrapped, and secrets are
        masked.

        >>> memory.show(memory.search("retry"))
        """
        return display.TableView(self._snapshot, table, rows)
