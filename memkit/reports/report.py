"""`Report`: the findings of one run, and the forms that they take."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memkit.checks.scores import Judged, health_by_store
from memkit.errors import UsageError
from memkit.gate.audience import is_for_others
from memkit.gate.gate import GateFor, masked_finding
from memkit.model.finding import SEVERITIES, Finding
from memkit.reports.baseline import baselined, default_baseline, key_of, write_baseline
from memkit.reports.github import as_annotations, sarif
from memkit.reports.overview import Overview, Rows
from memkit.sources.snapshot import Snapshot
from memkit.storage.folders import StrPath, user_path
from memkit.tables.deferred import pd
from memkit.tables.export import to_csv, to_json
from memkit.tables.frames import findings_frame
from memkit.text.words import count

_FORMATS = ("table", "json", "csv", "github", "markdown", "sarif")
_FOR_SHARED_LOG = ("github", "markdown", "sarif")


class _Passed(NamedTuple):
    """What some readers may see of a report."""

    snapshot: Snapshot
    rows: Rows
    originals: dict[int, Finding]
    """By the identity of each finding that is shown. Baselines and plans know only the unmasked one."""


class Report:
    """The findings of one run, from `memory.report()`. It does all that `memkit check` does.

    >>> memory.report().findings
    """

    def __init__(
        self,
        snapshot: Snapshot,
        findings: list[Finding],
        baseline: Path | None,
        gate_for: GateFor,
        mendable: Callable[[], Iterable[Finding]] = list,
        judged: Callable[[], Mapping[str, Judged]] | None = dict,
    ) -> None:
        """Set it up. Without `judged`, the findings are only a part of all, and no store is scored."""
        self._snapshot = snapshot
        self._findings = findings
        self._baseline = baseline
        self._gate_for = gate_for
        self._mendable = mendable
        self._judged = judged
        self._passed: dict[bool, _Passed] = {}

    def __repr__(self) -> str:
        return f"<Report: {count(len(self._findings), 'finding')}>"

    @property
    def findings(self) -> pd.DataFrame:
        """The table of `memory.check()`, with the column `baselined` if there is a baseline."""
        return self._table(self._for_readers(False).rows)

    @property
    def total(self) -> int:
        """How many findings there are, with those that a log may not show."""
        return len(self._findings)

    def failed(self, level: str | None = None) -> bool:
        """Tell whether a finding outside the baseline is of this `level` or worse, so that `memkit check` exits 1.

        The levels are error, warning, note and never. The default is `fail_on` in memkit.toml, or else error.

        >>> memory.report().failed("note")
        True
        """
        level = level or self._snapshot.settings.check.fail_on
        if level not in (*SEVERITIES, "never"):
            raise UsageError(f"{level!r} is no level. Use error, warning, note or never.")
        if level == "never":
            return False
        failing = SEVERITIES[: SEVERITIES.index(level) + 1]
        return any(finding.severity in failing and not old for finding, old in self._rows)

    def write_baseline(self, path: StrPath | None = None) -> Path:
        """Save these findings as known, so that they no longer fail later reports. Returns the file.

        `path` is by default the report's baseline, or else `memkit-baseline.json` beside memkit.toml.

        >>> memory.report(baseline=memory.report().write_baseline("known.json")).failed("note")
        False
        """
        path = user_path(path or self._baseline or default_baseline(self._snapshot))
        write_baseline(path, self._findings)
        return path

    def text(self, format: str = "table", *, include_private: bool = False, everything: bool = False) -> str:
        """Return the findings as `memkit check` prints them, with secrets masked and without colours.

        Args:
            format: One of table, json, csv, github (annotations), markdown (a job summary) and sarif.
            include_private: Keep findings about private memory in what is meant for a shared log: the last
                three formats, and all of them where `CI` is set.
            everything: List every finding in a table, in markdown or as annotations, and not just the first.

        >>> print(memory.report().text("markdown"))
        """
        passed = self._for_format(format, include_private)
        if format in ("json", "csv"):
            table = self._table(
                [(masked_finding(found, passed.snapshot.mask), old) for found, old in passed.rows]
            )
            if format == "json":
                return to_json(table)
            return to_csv(table)
        if format == "github":
            return as_annotations(passed.snapshot, passed.rows, everything)
        if format == "sarif":
            return sarif(passed.snapshot, [finding for finding, old in passed.rows if not old])
        shown = self._overview(passed, everything)
        if format == "markdown":
            return shown.markdown(self._totals(len(shown.rows)))
        return "".join(text for text, _ in shown.styled())

    def styled(self, *, include_private: bool = False, everything: bool = False) -> list[tuple[str, str]]:
        """Return the table as pieces for `rich.text.Text.assemble`.

        `include_private` and `everything` are as in `text`.
        >>> pieces = memory.report().styled()
        """
        return list(self._overview(self._for_format("table", include_private), everything).styled())

    def summary(self, format: str = "table", *, include_private: bool = False) -> str:
        """Return the totals by severity, and how many findings `text` leaves out for this `format` and
        `include_private`.

        >>> memory.report().summary()
        """
        return self._totals(len(self._for_format(format, include_private).rows))

    @cached_property
    def _rows(self) -> Rows:
        """Each finding, and whether the baseline has it. That is read late, as it may be yet to be written."""
        if self._baseline:
            known = baselined(self._baseline, self._findings)
        else:
            known = [False] * len(self._findings)
        return list(zip(self._findings, known, strict=True))

    def _for_format(self, format: str, include_private: bool) -> _Passed:
        if format not in _FORMATS:
            raise UsageError(f"{format!r} is no format. Use one of: {', '.join(_FORMATS)}.")
        return self._for_readers(is_for_others(format in _FOR_SHARED_LOG, include_private))

    def _for_readers(self, are_others: bool) -> _Passed:
        if are_others not in self._passed:
            gate = self._gate_for(are_others)
            rows = []
            originals = {}
            for finding, old in self._rows:
                shown = gate.finding(finding) if gate else finding
                if shown:
                    rows.append((shown, old))
                    originals[id(shown)] = finding
            self._passed[are_others] = _Passed(gate.view if gate else self._snapshot, rows, originals)
        return self._passed[are_others]

    def _overview(self, passed: _Passed, everything: bool) -> Overview:
        """Prepare the findings for a reader.

        A store's score counts all its findings, whether or not they are shown.
        """
        scores = {}
        if self._judged:
            rows = health_by_store(self._snapshot, self._findings, self._judged())
            scores = {row.store: row for row in rows if row.store in passed.snapshot.by_name}

        def is_mendable(finding: Finding) -> bool:
            return key_of(passed.originals[id(finding)]) in self._mended

        return Overview(passed.rows, scores, is_mendable, everything)

    @cached_property
    def _mended(self) -> set[tuple[str, str, str]]:
        return set(map(key_of, self._mendable()))

    def _table(self, rows: Rows) -> pd.DataFrame:
        table = findings_frame(finding for finding, _ in rows)
        known = [old for _, old in rows]
        if not self._baseline:
            return table
        return table.assign(baselined=pd.array(known, dtype=bool))

    def _totals(self, shown: int) -> str:
        tally = Counter(f.severity for f in self._findings)
        old = sum(old for _, old in self._rows)
        totals = ", ".join(count(tally[severity], severity) for severity in SEVERITIES)
        totals += f" in {count(len(self._snapshot.records), 'record')}"
        totals += f"; {old:,} in the baseline." if old else "."
        withheld = len(self._findings) - shown
        if withheld:
            totals += (
                f" Not shown: {withheld:,} about private memory; run `memkit check` on your own machine."
            )
        return totals
