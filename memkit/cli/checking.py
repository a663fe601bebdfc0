"""`check`, and the forms that its report takes."""

import os
import re
from argparse import Namespace
from collections import Counter
from itertools import groupby
from pathlib import Path

from memkit.analysis.tables import health_table
from memkit.cli.arguments import memory_of
from memkit.cli.output import console, emit, print_rows, print_table, safe, tell
from memkit.formats.model import SEVERITIES, Finding
from memkit.git.locations import work_tree
from memkit.health.baseline import baselined, write_baseline
from memkit.health.catalogue import all_checks
from memkit.sources.snapshot import Snapshot
from memkit.tables.frames import findings_frame
from memkit.tables.public import for_shared_log, masked_finding
from memkit.text.words import count, one_line

_DEFAULT_BASELINE = "memkit-baseline.json"
_COLOURS = {"error": "red", "warning": "yellow", "note": "blue"}
_MOST_IN_SUMMARY = 300
_Rows = list[tuple[Finding, bool]]


def check(arguments: Namespace) -> int:
    if arguments.list:
        print_rows(("check", "finds"), all_checks().items())
        return 0
    memory = memory_of(arguments)
    snapshot, settings = memory._snapshot, memory._snapshot.settings.check
    select, ignore = (given and ",".join(given).split(",") for given in (arguments.select, arguments.ignore))
    findings = memory._findings(arguments.now, select, ignore, arguments.against, arguments.network)
    default = (
        snapshot.settings.path.parent if snapshot.settings.path else snapshot.request.here
    ) / _DEFAULT_BASELINE
    baseline = Path(arguments.baseline) if arguments.baseline else settings.baseline
    if arguments.write_baseline:
        write_baseline(baseline or default, findings)
        tell(f"Saved {count(len(findings), 'finding')} to {baseline or default}.")
        return 0
    baseline = baseline or (default if default.exists() else None)
    known = baselined(baseline, findings) if baseline else [False] * len(findings)
    rows = list(zip(findings, known, strict=True))
    if arguments.format in ("json", "csv"):
        table = findings_frame(masked_finding(finding, snapshot.mask) for finding in findings)
        print_table(table.assign(baselined=known) if baseline else table, arguments.format)
        tell(_totals(snapshot, rows))
    else:
        is_log = arguments.format != "table" or os.environ.get("CI", "").lower() not in ("", "0", "false")
        shown, scores = rows, _scores(snapshot, rows)
        if is_log and not arguments.include_private:
            own = work_tree(Path(os.environ.get("GITHUB_WORKSPACE") or snapshot.request.here).resolve())
            allowed = zip(for_shared_log(snapshot, findings, own), known, strict=True)
            shown = [(finding, old) for finding, old in allowed if finding]
            named = {finding.store for finding, _ in shown}
            scores = {n: s for n, s in scores.items() if n in named or not snapshot.store(n).store.private}
        totals = _totals(snapshot, rows, len(rows) - len(shown))
        if arguments.format == "github":
            _annotations(snapshot, shown)
        elif arguments.format == "markdown":
            _summary(shown, scores, totals)
        else:
            _report(shown, scores)
        tell(totals)
    level = arguments.fail_on or settings.fail_on
    failing = SEVERITIES[: SEVERITIES.index(level) + 1] if level in SEVERITIES else ()
    return int(any(finding.severity in failing and not old for finding, old in rows))


def _totals(snapshot: Snapshot, rows: _Rows, withheld: int = 0) -> str:
    tally, old = Counter(finding.severity for finding, _ in rows), sum(old for _, old in rows)
    totals = ", ".join(count(tally[severity], severity) for severity in SEVERITIES)
    totals += f" in {count(len(snapshot.records), 'record')}" + (
        f"; {old:,} in the baseline." if old else "."
    )
    hint = f" Not shown: {withheld:,} about private memory; run `memkit check` on your own machine."
    return totals + (hint if withheld else "")


def _place(finding: Finding) -> str:
    return (finding.path or "") + (f":{finding.line}" if finding.line else "")


def _scores(snapshot: Snapshot, rows: _Rows) -> dict[str, int]:
    table = health_table(snapshot, [finding for finding, _ in rows])
    return dict(zip(table["store"], table["score"], strict=True))


def _report(rows: _Rows, scores: dict[str, int]) -> None:
    from rich.text import Text

    out = console()
    for store, group in groupby(sorted(rows, key=lambda row: row[0].store), lambda row: row[0].store):
        text = Text.assemble(
            (safe(store or "sources"), "bold"),
            (f"  score {scores[store]}\n" if store in scores else "\n", "dim"),
        )
        for finding, old in group:
            text.append(f"  {finding.severity:<7} ", _COLOURS[finding.severity])
            text.append(finding.check, "bold").append(
                safe(f"  {_place(finding)}{'  (baseline)' if old else ''}".rstrip())
            )
            text.append(f"\n          {safe(one_line(finding.message))}\n").append(
                f"          fix: {safe(one_line(finding.fix))}\n", "dim"
            )
        out.print(text)


def _annotations(snapshot: Snapshot, rows: _Rows) -> None:
    def escaped(text: str, special: str = "") -> str:
        return re.sub(f"[%\r\n{special}]", lambda found: f"%{ord(found[0]):02X}", text)

    for finding, old in rows:
        level = "notice" if old or finding.severity == "note" else finding.severity
        fields: dict[str, object] = {}
        if finding.path and finding.store in snapshot.by_name:
            store = snapshot.by_name[finding.store].store
            top = os.environ.get("GITHUB_WORKSPACE") or (
                store.repository.root if store.repository else Path.cwd()
            )
            path = store.root / finding.path
            fields = {
                "file": path.relative_to(top).as_posix() if path.is_relative_to(top) else finding.path,
                "line": finding.line or 1,
            }
        fields["title"] = f"{finding.check} in {finding.store}"
        properties = ",".join(f"{name}={escaped(str(value), ':,')}" for name, value in fields.items())
        emit(safe(f"::{level} {properties}::{escaped(f'{finding.message}. {finding.fix}')}") + "\n")


def _summary(rows: _Rows, scores: dict[str, int], totals: str) -> None:
    def row(*cells: object) -> str:
        return (
            "| "
            + " | ".join(re.sub(r"([\\`*_\[\]<>|&~$@!])", r"\\\1", one_line(safe(cell))) for cell in cells)
            + " |"
        )

    lines = ["## Memory health", "", totals, "", row("Store", "Score"), "|---|--:|"]
    lines += [row(*item) for item in sorted(scores.items(), key=lambda item: item[1])]
    if rows:
        lines += ["", row("Severity", "Check", "Place", "Finding", "Fix"), "|---|---|---|---|---|"]
    for f, old in rows[:_MOST_IN_SUMMARY]:
        lines.append(
            row(
                f.severity + (" (baseline)" if old else ""),
                f.check,
                f"{f.store} {_place(f)}",
                f.message,
                f.fix,
            )
        )
    if len(rows) > _MOST_IN_SUMMARY:
        lines += ["", f"And {len(rows) - _MOST_IN_SUMMARY:,} more; `memkit check` prints them all."]
    emit("\n".join(lines) + "\n")
