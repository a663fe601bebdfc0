"""`Answers`: what takes the whole memory to work out, as its owner sees it."""

import logging
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from memkit.checks.run import Checkup
from memkit.checks.scores import Judged, judged_by_store
from memkit.claims.claim import Claims
from memkit.claims.rows import ClaimRow, rows_of
from memkit.formats import FORMATS
from memkit.formats.shared.agents import ByTool, Reach, agent_viewer
from memkit.gate.gate import Gates
from memkit.model.finding import Finding
from memkit.model.links import Link
from memkit.model.passages import Passage
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.model.view import View
from memkit.review.changed import changed_since
from memkit.review.verdicts import Verdict, record_verdict
from memkit.sources.changes import Change, read_changes
from memkit.sources.loading import load_snapshot
from memkit.sources.settings import CheckSettings
from memkit.sources.snapshot import Request, Snapshot
from memkit.storage.folders import StrPath
from memkit.tables import sessions
from memkit.tables.context import store_view
from memkit.tables.scratch import copy_stores


class Answers:
    """Answers the questions that take the whole memory. `GatedAnswers` does so for an audience outside."""

    def __init__(self, gates: Gates) -> None:
        self.gates = gates
        self._whole = gates.whole

    @property
    def snapshot(self) -> Snapshot:
        """The records and stores that the answers speak of."""
        return self._whole

    def findings(self, settings: CheckSettings, now: datetime, network: bool = False) -> list[Finding]:
        return Checkup(self._whole, settings, now, network).all()

    def claims(self) -> list[ClaimRow]:
        return list(rows_of(Claims(self._whole).all))

    def judged(self) -> dict[str, Judged]:
        """Return how much of each store is judged. Without a verdict, no passage is looked at."""
        return judged_by_store(self.claims()) if Claims(self._whole).audited else {}

    def changes(self) -> list[Change]:
        return read_changes(self._whole, self.snapshot.by_name)

    def changed_since(self, ref: str) -> set[tuple[str, int]]:
        """Return the uid and the line of each passage that the ref does not have."""
        return changed_since(self._whole, ref)

    def projects(self) -> dict[Path, str]:
        """Return the top folder of each project that an agent could be started in, with its name."""
        return sessions.project_folders(self._whole)

    def working_folder(self, given: StrPath | None) -> Path:
        may_be_absent = any(contents.store.read_only for contents in self._whole.stores)
        return sessions.working_folder(self.projects(), given, may_be_absent)

    def store_view(self, name: str, **options: Any) -> View:
        return store_view(self._whole, name, **options)

    def session_view(
        self, tool: str, folder: Path, file: StrPath | None = None, subagent: str | None = None
    ) -> View:
        return sessions.session_view(self._whole, tool, folder, file, subagent, shared=False)

    def verdicts(self) -> Iterable[tuple[Store, ByTool]]:
        """Yield, for each store, how each of its records reaches each tool."""
        return (
            (contents.store, by_tool)
            for contents, by_tool in agent_viewer().verdicts(self._whole.stores, False)
        )

    def reach(self) -> list[Reach]:
        return [
            Reach(record, tool, *verdict)
            for _, by_tool in self.verdicts()
            for tool, verdicts in by_tool.items()
            for record, verdict in verdicts.items()
        ]

    def links(self) -> list[Link]:
        return self._whole.links

    def mask(self, value: Any) -> Any:
        return self._whole.mask.value(value)

    def message(self, text: str) -> str:
        return self._whole.mask(text)

    def copy_to(self, folder: Path) -> Request:
        return copy_stores(self._whole, folder, None)

    def record_verdict(self, verdict: Verdict, passages: Sequence[Passage]) -> Path:
        return record_verdict(self._whole, verdict, passages)

    def at(self, moment: datetime, projects: Container[str] | None = None) -> "Answers":
        """Return the answers of the memory as it was then. With `projects`, only their sources are read.

        That a store had no commit yet is no news, so nothing is logged.
        """
        request = replace(self._whole.request, at=moment)
        if projects is not None:
            stores = (contents.store for contents in self._whole.stores)
            sources = frozenset(s.found_under for s in stores if s.found_under and s.project in projects)
            request = replace(request, only=sources)
        logger = logging.getLogger("memkit")
        was_disabled = logger.disabled
        logger.disabled = True
        try:
            return self._of(load_snapshot(request))
        finally:
            logger.disabled = was_disabled

    def records_now(self, name: str) -> list[Record]:
        """Return a store's records as they are on disk at this moment, unless it is read-only."""
        store = self._whole.store(name).store
        if store.read_only:
            return self.snapshot.store(name).records
        contents = FORMATS[store.format].reader.read_store(store)
        return self._of(replace(self._whole, stores=[contents], notices=[])).snapshot.records

    def _of(self, whole: Snapshot) -> "Answers":
        """Return answers of the same kind about another load."""
        return Answers(Gates(whole))
