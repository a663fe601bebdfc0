"""`Report`: the findings of one run, and the forms that they take."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

import pandas as pd

from memkit.errors import UsageError
from memkit.folders import StrPath, user_path
from memkit.formats.model import SEVERITIES, Finding
from memkit.health.baseline import baselined, default_baseline, key_of, write_baseline
from memkit.health.for_machines import annotation, sarif
from memkit.health.for_people import Overview, Rows
from memkit.health.run import score
from memkit.health.shared_log import for_this_job
from memkit.sources.snapshot import Snapshot
from memkit.tables.export import to_csv, to_json
from memkit.tables.frames import findings_frame
from memkit.tables.public import masked_finding
from memkit.text.groups import grouped
from memkit.text.terminal import in_ci
from memkit.text.words import count

_FORMATS = ("table", "json", "csv", "github", "markdown", "sarif")
_FOR_SHARED_LOG = ("github", "markdown", "sarif")


class Report:
    """The findings of one run, from `memory.report()`. It does all that `memkit check` does.

    >>> memory.report().findings
    """

    def __init__(
        self,
        snapshot: Snapshot,
        findings: list[Finding],
        baseline: Path | None,
        mendable: Callable[[], Iterable[Finding]] = list,
        is_scored: bool = True,
    ) -> None:
        self._is_scored = is_scored
        self._snapshot, self._findings, self._baseline, self._mendable = (
            snapshot,
            findings,
            baseline,
            mendable,
        )

    def __repr__(self) -> str:
        return f"<Report: {count(len(self._findings), 'finding')}>"

    @property
    def findings(self) -> pd.DataFrame:
        """The table of `memory.check()`, with the column `baselined` if there is a baseline."""
        return self._table(self._findings)

    def failed(self, level: str | None = None) -> bool:
        """Whether a finding outside the baseline is of this `level` or worse, so that `memkit check` exits 1.

        The levels are error, warning, note and never. The default is `fail_on` in memkit.toml, or else error.

        >>> memory.report().failed("note")
        True
        """
        level = level or self._snapshot.settings.check.fail_on
        if level not in (*SEVERITIES, "never"):
            raise UsageError(f"{level!r} is no level. Use error, warning, note or never.")
        failing = () if level == "never" else SEVERITIES[: SEVERITIES.index(level) + 1]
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
        """The findings as `memkit check` prints them, with secrets masked and without colours.

        Args:
            format: One of table, json, csv, github (annotations), markdown (a job summary) and sarif.
            include_private: Keep findings about private memory in what is meant for a shared log: the last
                three formats, and a table where `CI` is set.
            everything: List every finding in a table or in markdown, and not just examples of each check.

        >>> print(memory.report().text("markdown"))
        """
        shown = self._shown(format, include_private, everything)
        if format in ("json", "csv"):
            table = self._table([masked_finding(finding, self._snapshot.mask) for finding in self._findings])
            return to_json(table) if format == "json" else to_csv(table)
        if format == "github":
            return "".join(annotation(self._snapshot, *row) for row in shown.rows)
        if format == "sarif":
            return sarif(self._snapshot, shown.rows)
        if format == "markdown":
            return shown.markdown(self._totals(len(shown.rows)))
        return "".join(text for text, _ in shown.styled())

    def styled(self, *, include_private: bool = False, everything: bool = False) -> list[tuple[str, str]]:
        """The table as pieces for `rich.text.Text.assemble`. `include_private` and `everything` are as in `text`.

        >>> pieces = memory.report().styled()
        """
        return list(self._shown("table", include_private, everything).styled())

    def summary(self, format: str = "table", *, include_private: bool = False) -> str:
        """The totals by severity, and how many findings `text` leaves out for this `format` and `include_private`.

        >>> memory.report().summary()
        """
        return self._totals(len(self._shown(format, include_private).rows))

    @cached_property
    def _rows(self) -> Rows:
        """Each finding, and whether the baseline has it. That is read late, as it may be yet to be written."""
        known = baselined(self._baseline, self._findings) if self._baseline else [False] * len(self._findings)
        return list(zip(self._findings, known, strict=True))

    @cached_property
    def _log_rows(self) -> Rows:
        allowed = for_this_job(self._snapshot, self._findings)
        return [(finding, old) for finding, (_, old) in zip(allowed, self._rows, strict=True) if finding]

    def _shown(self, format: str, include_private: bool, everything: bool = False) -> Overview:
        """The findings and the stores' scores that this format may show."""
        if format not in _FORMATS:
            raise UsageError(f"{format!r} is no format. Use one of: {', '.join(_FORMATS)}.")
        is_log = not include_private and (format in _FOR_SHARED_LOG or (format == "table" and in_ci()))
        rows = self._log_rows if is_log else self._rows
        named = {finding.store for finding, _ in rows}
        severities = grouped((finding.store, finding.severity) for finding in self._findings)
        scores = {
            name: score(len(contents.records), Counter(severities.get(name, ())))
            for name, contents in self._snapshot.by_name.items()
            if self._is_scored and (not is_log or name in named or not contents.store.private)
        }
        return Overview(rows, scores, lambda finding: key_of(finding) in self._mended, everything)

    @cached_property
    def _mended(self) -> set[tuple[str, str, str]]:
        return set(map(key_of, self._mendable()))

    def _table(self, findings: list[Finding]) -> pd.DataFrame:
        table, known = findings_frame(findings), [old for _, old in self._rows]
        return table.assign(baselined=pd.array(known, dtype=bool)) if self._baseline else table

    def _totals(self, shown: int) -> str:
        tally, old = Counter(f.severity for f in self._findings), sum(old for _, old in self._rows)
        totals = ", ".join(count(tally[severity], severity) for severity in SEVERITIES)
        totals += f" in {count(len(self._snapshot.records), 'record')}"
        totals += f"; {old:,} in the baseline." if old else "."
        if withheld := len(self._findings) - shown:
            totals += (
                f" Not shown: {withheld:,} about private memory; run `memkit check` on your own machine."
            )
        return totals
