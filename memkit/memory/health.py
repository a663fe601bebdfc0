"""The part of `Memory` that finds what is wrong."""

from __future__ import annotations

from collections.abc import Iterable

import memkit
from memkit.memory.base import MemoryBase
from memkit.model.finding import Finding
from memkit.sources.loading import garbage_collection_paused
from memkit.storage.cache import open_cache
from memkit.storage.folders import StrPath, user_path
from memkit.tables.deferred import pd
from memkit.tables.frames import with_project
from memkit.tables.query import moment_or_now
from memkit.text.dates import When


class Health(MemoryBase):
    """Checks, reviews and compares the memory."""

    def check(
        self,
        now: When = None,
        *,
        select: Iterable[str] | None = None,
        ignore: Iterable[str] | None = None,
        against: str | None = None,
        baseline: StrPath | None = None,
        network: bool = False,
        by_usage: bool = False,
        since: When = None,
    ) -> pd.DataFrame:
        """Run the checks, and return their findings, worst first. The arguments override `[check]` in memkit.toml.

        Args:
            now: The moment that ages are counted to.
            select, ignore: The names of the only checks to run, and of those to skip.
            against: The git ref for `vanished`.
            baseline: A file of known findings. It adds the column `baselined`.
            network: Fetch, to check remotes.
            by_usage, since: Read the transcripts since a date, add how many sessions were `told` each finding's
                record, and put the most told first.

        >>> memory.check(select=["secret", "contradiction"])
        """
        findings = self._source._findings(now, select, ignore, against, network)
        known = None if baseline is None else user_path(baseline)
        table = memkit.Report(self._source._snapshot, findings, known, self._gate_for).findings
        table = with_project(self._snapshot, table)
        if not by_usage:
            return table
        table["told"] = table["uid"].map(self._usage(since).times_told()).astype("Int64")
        return table.sort_values("told", ascending=False, kind="stable", ignore_index=True)

    def report(
        self,
        now: When = None,
        *,
        select: Iterable[str] | None = None,
        ignore: Iterable[str] | None = None,
        against: str | None = None,
        baseline: StrPath | None = None,
        network: bool = False,
    ) -> memkit.Report:
        """Return the findings of `check`, with the verdict and the texts of `memkit check`.

        Args:
            now, select, ignore, against, network: As in `check`.
            baseline: By default the one in memkit.toml, or else `memkit-baseline.json` if it exists.

        >>> memory.report(select=["unreachable"]).failed()
        False
        """
        from memkit.curate.suggesting.remedies import remedies
        from memkit.reports.baseline import baseline_for

        snapshot = self._source._snapshot
        findings = self._source._findings(now, select, ignore, against, network)

        def mendable() -> list[Finding]:
            with open_cache():
                return [finding for finding, _ in remedies(snapshot, findings, moment_or_now(now))]

        known = baseline_for(snapshot, baseline)
        return memkit.Report(
            snapshot, findings, known, self._gate_for, mendable, lambda: self._source._answers().judged()
        )

    def claims(self) -> pd.DataFrame:
        """List every live passage with its `state`: unjudged, holds, false, recheck or uncheckable.

        The other columns are `claim` (its id), `uid`, `store`, `project`, `path`, `line`, `end_line`, `text`, `reason`,
        `category`, the places of its `evidence`, and `judge`, `judged` and `commit`. Evidence is tested on each call.

        >>> memory.claims().query("state == 'false'")[["text", "reason"]]
        """
        from memkit.tables.claims import claims_frame

        with garbage_collection_paused():
            return claims_frame(self._snapshot, self._answers().claims())

    def audit(
        self, *, size: int = 30_000, logs: bool = False, include_private: bool = False, by_usage: bool = False
    ) -> memkit.Audit:
        """Return the audit of what is not judged yet, for a person or their coding agent to answer.

        Args:
            size: The most tokens in a packet.
            logs: Also ask about files that are only logs. They come last.
            include_private: Also send private records. Their verdicts stay on this machine.
            by_usage: Read the transcripts, and ask first about what most sessions were told.

        >>> memory.audit().packets
        """
        told = self._usage().times_told() if by_usage else {}
        return memkit.Audit(self._source._snapshot, self._gate_for(False), size, logs, include_private, told)

    def topics(self) -> pd.DataFrame:
        """Group passages about one thing: `topic`, `label`, `uid`, `store`, `path`, `line`, `end_line` and `text`.

        A topic has at most 25 passages of one project, and a passage may be in several. Secrets are masked.

        >>> memory.topics().groupby("label").size()
        """
        from memkit.review.topics import topics_frame

        with garbage_collection_paused():
            return with_project(self._snapshot, topics_frame(self._snapshot, self._topics))

    def review(
        self, since: str | None = None, *, limit: int | None = 10, judged: bool = False
    ) -> memkit.Review:
        """Return the topics most worth reading, for a person or their agent to judge.

        Args:
            since: A git ref or a date. Only topics with a passage that is new or changed since then are kept.
            limit: The most topics to show, or None for all.
            judged: Also show the topics that have a verdict.

        >>> print(memory.review(limit=2).text())
        """
        source = self._source
        return memkit.Review(
            source._snapshot, source._answers, self._gate_for, source._topics, since, limit, judged
        )

    def compare(self, ref: str, now: When = None) -> memkit.Comparison:
        """Return what the current branch and its uncommitted edits did to memory since they left the git `ref`.

        Ages on both sides are counted to `now`.

        >>> memory.compare("origin/main").findings  # doctest: +SKIP
        """
        return memkit.Comparison(
            self._source._snapshot, ref, moment_or_now(now), self._gate_for(False) is not None
        )
