"""What all parts of `Memory` share.

A first `load` must not wait for the checks, curation or charts. So the parts reach classes through `memkit`, which
imports each on first use, and a method imports what only it needs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from msgspec import structs

from memkit.model.finding import Finding
from memkit.sources.loading import garbage_collection_paused
from memkit.sources.snapshot import Request, Snapshot
from memkit.storage.cache import open_cache
from memkit.tables.query import moment_or_now, period
from memkit.text.dates import When

if TYPE_CHECKING:
    from memkit.answers.whole import Answers
    from memkit.gate.audience import Audience
    from memkit.gate.gate import Gate, Gates
    from memkit.review.topics import Topic
    from memkit.tables.searcher import Searcher
    from memkit.usage.counts import Usage
    from memkit.usage.sessions import Sessions


class MemoryBase:
    """Holds a snapshot, and what has been worked out from it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._usages: dict[When, Usage] = {}

    @property
    def _request(self) -> Request:
        return self._snapshot.request

    @property
    def _source(self) -> MemoryBase:
        """The memory that plans, reports and reviews are made on."""
        return self

    @cached_property
    def _gates(self) -> Gates:
        from memkit.gate.gate import Gates

        return Gates(self._snapshot)

    @cached_property
    def _answers(self) -> Callable[[], Answers]:
        from memkit.answers.whole import Answers

        return partial(Answers, self._gates)

    def _audience(self, include_private: bool) -> Audience:
        """Return whom this memory is published for."""
        from memkit.gate.audience import Audience

        return Audience(sees_private=include_private)

    def _gate_for(self, is_for_others: bool) -> Gate | None:
        if not is_for_others:
            return None
        from memkit.gate.audience import readers_of_log

        return self._gates(readers_of_log(self._snapshot))

    @cached_property
    def _searcher(self) -> Searcher:
        from memkit.tables.searcher import Searcher

        return Searcher(self._snapshot)

    @cached_property
    def _topics(self) -> list[Topic]:
        from memkit.review.topics import find_topics

        with garbage_collection_paused():
            return find_topics(self._snapshot)

    @cached_property
    def _sessions(self) -> Sessions:
        """What transcripts tell. They are read on first use, and never for a view."""
        from memkit.sample.transcripts import demo_homes
        from memkit.usage.sessions import Sessions, own_homes, read_sessions

        snapshot = self._snapshot
        if snapshot.is_view:
            return Sessions()
        homes = demo_homes(snapshot.request.here) if snapshot.request.demo else own_homes()
        return read_sessions(snapshot, homes)

    def _usage(self, since: When = None) -> Usage:
        from memkit.usage.counts import Usage

        if since not in self._usages:
            self._usages[since] = Usage(self._snapshot, self._sessions.since(period(since)[0]))
        return self._usages[since]

    def _findings(
        self,
        now: When,
        select: Iterable[str] | None = None,
        ignore: Iterable[str] | None = None,
        against: str | None = None,
        network: bool = False,
    ) -> list[Finding]:
        given = {"select": select, "ignore": ignore, "against": against}
        overrides: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        settings = structs.replace(self._snapshot.settings.check, **overrides)
        with open_cache():
            return self._answers().findings(settings, moment_or_now(now), network)
