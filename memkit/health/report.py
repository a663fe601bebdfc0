"""`Report`: the findings of one run, and the forms that they take."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from pathlib import Path

import pandas as pd

from memkit.errors import UsageError
from memkit.folders import StrPath, user_path
from memkit.formats.model import SEVERITIES, Finding
from memkit.git.locations import work_tree
from memkit.health.baseline import baselined, default_baseline, write_baseline
from memkit.health.run import score
from memkit.sources.snapshot import Snapshot
from memkit.tables.export import to_csv, to_json
from memkit.tables.frames import findings_frame
from memkit.tables.public import for_shared_log, masked_finding
from memkit.text.groups import grouped
from memkit.text.terminal import safe
from memkit.text.words import count, one_line

_FORMATS = ("table", "json", "csv", "github", "markdown")
_COLOURS = {"error": "red", "warning": "yellow", "note": "blue"}
_MOST_IN_SUMMARY = 300
_Rows = list[tuple[Finding, bool]]


class Report:
    """The findings of one run, from `memory.report()`. It does all that `memkit check` does.

    >>> memory.report().findings
    """

    def __init__(self, snapshot: Snapshot, findings: list[Finding], baseline: Path | None) -> None:
        self._snapshot, self._findings, self._baseline = snapshot, findings, baseline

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

    def text(self, format: str = "table", *, include_private: bool = False) -> str:
        """The findings as `memkit check` prints them, with secrets masked and without colours.

        `format` is table, json, csv, github (annotations) or markdown (a job summary). The last two, and a table
        where `CI` is set, are for a shared log: only `include_private` keeps findings about private memory there.

        >>> print(memory.report().text("markdown"))
        """
        rows, scores = self._shown(format, include_private)
        if format in ("json", "csv"):
            table = self._table([masked_finding(finding, self._snapshot.mask) for finding in self._findings])
            return to_json(table) if format == "json" else to_csv(table)
        if format == "github":
            return "".join(_annotation(self._snapshot, *row) for row in rows)
        if format == "markdown":
            return _markdown(rows, scores, self._totals(len(rows)))
        return "".join(text for text, _ in _styled(rows, scores))

    def styled(self, *, include_private: bool = False) -> list[tuple[str, str]]:
        """The table as pieces for `rich.text.Text.assemble`. `include_private` is as in `text`.

        >>> pieces = memory.report().styled()
        """
        return list(_styled(*self._shown("table", include_private)))

    def summary(self, format: str = "table", *, include_private: bool = False) -> str:
        """The totals by severity, and how many findings `text` leaves out for this `format` and `include_private`.

        >>> memory.report().summary()
        """
        return self._totals(len(self._shown(format, include_private)[0]))

    @cached_property
    def _rows(self) -> _Rows:
        """Each finding, and whether the baseline has it. That is read late, as it may be yet to be written."""
        known = baselined(self._baseline, self._findings) if self._baseline else [False] * len(self._findings)
        return list(zip(self._findings, known, strict=True))

    @cached_property
    def _log_rows(self) -> _Rows:
        own = work_tree(Path(os.environ.get("GITHUB_WORKSPACE") or self._snapshot.request.here).resolve())
        allowed = for_shared_log(self._snapshot, self._findings, own)
        return [(finding, old) for finding, (_, old) in zip(allowed, self._rows, strict=True) if finding]

    def _shown(self, format: str, include_private: bool) -> tuple[_Rows, dict[str, int]]:
        """The findings and the stores' scores that this format may show."""
        if format not in _FORMATS:
            raise UsageError(f"{format!r} is no format. Use one of: {', '.join(_FORMATS)}.")
        in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
        is_log = not include_private and (format in ("github", "markdown") or (format == "table" and in_ci))
        rows = self._log_rows if is_log else self._rows
        named = {finding.store for finding, _ in rows}
        severities = grouped((finding.store, finding.severity) for finding in self._findings)
        return rows, {
            name: score(len(contents.records), Counter(severities.get(name, ())))
            for name, contents in self._snapshot.by_name.items()
            if not is_log or name in named or not contents.store.private
        }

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


def _place(finding: Finding) -> str:
    return (finding.path or "") + (f":{finding.line}" if finding.line else "")


def _styled(rows: _Rows, scores: dict[str, int]) -> Iterator[tuple[str, str]]:
    for store, group in groupby(sorted(rows, key=lambda row: row[0].store), lambda row: row[0].store):
        yield safe(store or "sources"), "bold"
        yield f"  score {scores[store]}\n" if store in scores else "\n", "dim"
        for finding, old in group:
            yield f"  {finding.severity:<7} ", _COLOURS[finding.severity]
            yield finding.check, "bold"
            yield safe(f"  {_place(finding)}{'  (baseline)' if old else ''}".rstrip()), ""
            yield f"\n          {safe(one_line(finding.message))}\n", ""
            yield f"          fix: {safe(one_line(finding.fix))}\n", "dim"
        yield "\n", ""


def _annotation(snapshot: Snapshot, finding: Finding, old: bool) -> str:
    def escaped(text: str, special: str = "") -> str:
        return re.sub(f"[%\r\n{special}]", lambda found: f"%{ord(found[0]):02X}", text)

    fields: dict[str, object] = {}
    if finding.path and finding.store in snapshot.by_name:
        store = snapshot.by_name[finding.store].store
        top = os.environ.get("GITHUB_WORKSPACE") or (
            store.repository.root if store.repository else Path.cwd()
        )
        path = store.root / finding.path
        fields["file"] = path.relative_to(top).as_posix() if path.is_relative_to(top) else finding.path
        fields["line"] = finding.line or 1
    fields["title"] = f"{finding.check} in {finding.store}"
    level = "notice" if old or finding.severity == "note" else finding.severity
    properties = ",".join(f"{name}={escaped(str(value), ':,')}" for name, value in fields.items())
    return safe(f"::{level} {properties}::{escaped(f'{finding.message}. {finding.fix}')}") + "\n"


def _markdown(rows: _Rows, scores: dict[str, int], totals: str) -> str:
    def row(*cells: object) -> str:
        escaped = (re.sub(r"([\\`*_\[\]<>|&~$@!])", r"\\\1", one_line(safe(cell))) for cell in cells)
        return f"| {' | '.join(escaped)} |"

    lines = ["## Memory health", "", totals, "", row("Store", "Score"), "|---|--:|"]
    lines += [row(*item) for item in sorted(scores.items(), key=lambda item: item[1])]
    if rows:
        lines += ["", row("Severity", "Check", "Place", "Finding", "Fix"), "|---|---|---|---|---|"]
    for f, old in rows[:_MOST_IN_SUMMARY]:
        severity = f.severity + (" (baseline)" if old else "")
        lines.append(row(severity, f.check, f"{f.store} {_place(f)}", f.message, f.fix))
    if len(rows) > _MOST_IN_SUMMARY:
        lines += ["", f"And {len(rows) - _MOST_IN_SUMMARY:,} more; `memkit check` prints them all."]
    return "\n".join(lines) + "\n"
