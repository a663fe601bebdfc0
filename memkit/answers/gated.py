"""`GatedAnswers`: each question is worked out on the whole memory, and only its result passes the gate."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from memkit.answers.whole import Answers
from memkit.checks.run import Checkup, worst_first
from memkit.claims.rows import ClaimRow
from memkit.formats.shared.agents import ByTool, Verdict, agent_viewer
from memkit.gate.gate import Gate, Gates
from memkit.model.finding import Finding
from memkit.model.links import Link
from memkit.model.store import Store
from memkit.model.view import View
from memkit.sources.changes import Change
from memkit.sources.settings import CheckSettings
from memkit.sources.snapshot import Request, Snapshot
from memkit.storage.folders import StrPath
from memkit.tables import sessions
from memkit.tables.context import store_view
from memkit.tables.scratch import copy_stores


class GatedAnswers(Answers):
    def __init__(self, gates: Gates, gate: Gate) -> None:
        super().__init__(gates)
        self.gate = gate

    @property
    def snapshot(self) -> Snapshot:
        return self.gate.view

    def findings(self, settings: CheckSettings, now: datetime, network: bool = False) -> list[Finding]:
        """Return the findings that may be seen.

        Records are compared within the view, so that a private copy does not hide two public ones.
        """
        checkup = Checkup(self._whole, settings, now, network)
        return worst_first([*self.gate.findings(checkup.of_files), *checkup.of_records(self.snapshot)])

    def claims(self) -> list[ClaimRow]:
        return self.gate.claims(super().claims())

    def changes(self) -> list[Change]:
        return self.gate.changes(super().changes())

    def changed_since(self, ref: str) -> set[tuple[str, int]]:
        return {(uid, line) for uid, line in super().changed_since(ref) if uid in self.snapshot.by_uid}

    def projects(self) -> dict[Path, str]:
        shown = {contents.store.project for contents in self.snapshot.stores}
        return {folder: name for folder, name in super().projects().items() if name in shown}

    def store_view(self, name: str, **options: Any) -> View:
        self.snapshot.store(name)  # Its refusal lists only the stores that are shown.
        return self.gate.agent_text(store_view(self.gate.admitted, name, **options))

    def session_view(
        self, tool: str, folder: Path, file: StrPath | None = None, subagent: str | None = None
    ) -> View:
        return self.gate.agent_text(
            sessions.session_view(self.gate.admitted, tool, folder, file, subagent, shared=True)
        )

    def verdicts(self) -> Iterator[tuple[Store, ByTool]]:
        @cache
        def passed(verdict: Verdict) -> Verdict:
            return verdict[0], self.gate.reason(verdict[1])

        for contents, by_tool in agent_viewer().verdicts(self.gate.admitted.stores, shared=True):
            if contents.store.name in self.snapshot.by_name:
                shown = {record: own for record in contents.records if (own := self.gate.record(record))}
                by_tool = {
                    tool: {own: passed(verdicts[record]) for record, own in shown.items()}
                    for tool, verdicts in by_tool.items()
                }
                yield self.snapshot.by_name[contents.store.name].store, by_tool

    def links(self) -> list[Link]:
        return self.gate.links()

    def mask(self, value: Any) -> Any:
        return self.gate.mask.value(value)

    def message(self, text: str) -> str:
        return self.gate.message(text)

    def copy_to(self, folder: Path) -> Request:
        return copy_stores(self._whole, folder, self.gate)

    def _of(self, whole: Snapshot) -> "GatedAnswers":
        gates = Gates(whole)
        return GatedAnswers(gates, gates(self.gate.audience))
