"""What an audit finds at one moment: the claims that it may send, and those of them that are open."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from memkit.audit.agenda import LOGS, Reading, readings_of
from memkit.audit.hints import Hints
from memkit.audit.packets import Packer, Packet
from memkit.audit.status import Status
from memkit.checks.run import Checkup
from memkit.claims.claim import Claim
from memkit.claims.passage_keys import is_shared
from memkit.errors import RefusedError
from memkit.gate.gate import Gate
from memkit.model.passages import Passage
from memkit.sources.snapshot import Snapshot
from memkit.storage.cache import open_cache
from memkit.tables.query import moment_or_now


class Round:
    def __init__(
        self, whole: Snapshot, gate: Gate | None, logs: bool, include_private: bool, told: Mapping[str, int]
    ) -> None:
        """Set it up.

        `gate` is that of a CI job's log, if packets may end up in one. `told` counts the sessions that had each uid.
        """
        self._told = told
        self.whole = whole
        self._gate = gate
        self._logs = logs
        self._include_private = include_private
        self._checkup = Checkup(whole, whole.settings.check, moment_or_now(None))
        self.hints = Hints(whole, self._checkup, whole.mask)

    def again(self) -> "Round":
        """Return a round that reads the verdicts and the code afresh."""
        later = Round(self.whole, self._gate, self._logs, self._include_private, self._told)
        later.hints = self.hints
        return later

    @cached_property
    def claims(self) -> list[Claim]:
        """The claims that a judge may be shown."""
        return [claim for claim in self._in_reach if any(map(self._may_send, claim.passages))]

    @cached_property
    def wanted(self) -> set[Claim]:
        """The open claims, but for those that only logs have."""
        readings = (reading for reading in self._readings if self._logs or reading.rank != LOGS)
        return {claim for reading in readings for claim in reading.document.claims if claim.is_open}

    def sections(self) -> dict[str, list[Claim]]:
        """Return the claims of each section and file, by its id."""
        documents = [reading.document for reading in self._readings]
        sections = [section for document in documents for section in document.sections]
        return {d.id: d.claims for d in documents} | {section.id: section.claims for section in sections}

    def packets(
        self, size: int, most_cost: float = math.inf, sent: Collection[tuple[Path, str]] = ()
    ) -> list[Packet]:
        wanted = {claim for claim in self.wanted if (claim.top, claim.id) not in sent}
        return Packer(self._readings, wanted, self.hints, size, most_cost).packets()

    def status(self, packets: list[Packet]) -> Status:
        projects: dict[str, Counter[str]] = {}
        for claim in self.claims:
            projects.setdefault(claim.passages[0].record.project, Counter())[claim.state] += 1
        return Status(
            projects,
            to_judge=len(self.wanted),
            packets=len(packets),
            tokens=sum(packet.cost for packet in packets),
            in_logs=sum(claim.is_open for claim in self.claims) - len(self.wanted),
            private=len(self._in_reach) - len(self.claims),
            without_git=sum(claim.code is None for claim in self.wanted),
            elsewhere=len(self._checkup.claims.all) - len(self._in_reach),
        )

    def refuse_if_read_only(self) -> None:
        reasons = [contents.store.read_only for contents in self.whole.stores]
        if reasons and all(reasons):
            raise RefusedError(f"No verdict can be recorded on this memory: {reasons[0]}.")

    @cached_property
    def _in_reach(self) -> list[Claim]:
        """The claims that can be judged from here. A log may quote only the code of its own repository."""
        stores = self.whole.by_name
        claims = self._checkup.claims.all
        if not self.whole.request.demo:
            claims = [claim for claim in claims if not stores[claim.passages[0].record.store].store.read_only]
        return [
            claim for claim in claims if self._gate is None or claim.top == self._gate.audience.repository
        ]

    def _may_send(self, passage: Passage) -> bool:
        if self._gate and not self._gate.shows_passage(passage):
            return False
        return self._include_private or is_shared(self.whole, passage)

    @cached_property
    def _readings(self) -> list[Reading]:
        with open_cache():
            readings = readings_of(self.whole, self.claims, self._may_send)
        return sorted(readings, key=self._times_told, reverse=True) if self._told else readings

    def _times_told(self, reading: Reading) -> int:
        uids = (passage.record.uid for claim in reading.document.claims for passage in claim.passages)
        return max((self._told.get(uid, 0) for uid in uids), default=0)
