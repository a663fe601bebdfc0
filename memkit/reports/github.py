"""Findings as GitHub's annotations and as SARIF."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from urllib.parse import quote

from memkit.checks.catalogue import all_checks
from memkit.display.terminal import safe
from memkit.model.finding import SEVERITIES, Finding
from memkit.reports.baseline import key_of
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped
from memkit.text.words import count, digest

_SHOWN_OF_A_LEVEL = 10
"""GitHub shows this many of a step's annotations of each level, and drops the rest without a word."""


def _file(snapshot: Snapshot, finding: Finding) -> str | None:
    """Return a finding's file from the top of the repository, where a code host looks for it, or None for
    another's file.
    """
    if not finding.path or finding.store not in snapshot.by_name:
        return None
    store = snapshot.by_name[finding.store].store
    top = os.environ.get("GITHUB_WORKSPACE") or (store.repository.root if store.repository else Path.cwd())
    path = store.root / finding.path
    if not path.is_relative_to(top):
        return None
    return path.relative_to(top).as_posix()


def _level(finding: Finding, old: bool) -> str:
    if old or finding.severity == "note":
        return "notice"
    return finding.severity


def as_annotations(snapshot: Snapshot, rows: Sequence[tuple[Finding, bool]], everything: bool) -> str:
    """Write as many annotations as GitHub shows, the worst first and the baseline's last, and then count the rest."""
    ordered = sorted(_taking_turns(rows), key=lambda row: (row[1], SEVERITIES.index(row[0].severity)))
    by_level = grouped((_level(*row), row) for row in ordered)
    if everything or all(len(same) <= _SHOWN_OF_A_LEVEL for same in by_level.values()):
        return "".join(_annotation(snapshot, *row) for row in ordered)
    lines = []
    rest = []
    for level, same in by_level.items():
        # The count is a notice itself.
        room = _SHOWN_OF_A_LEVEL - (level == "notice")
        lines += [_annotation(snapshot, *row) for row in same[:room]]
        if len(same) > room:
            rest.append(count(len(same) - room, f"more {level}"))
    summary = f"{len(rows) - len(lines):,} findings have no annotation"
    return (
        "".join(lines)
        + f"::notice title=memkit::{summary}: {', '.join(rest)}. `memkit check --all` lists them.\n"
    )


def _taking_turns(rows: Sequence[tuple[Finding, bool]]) -> list[tuple[Finding, bool]]:
    """Order findings so that each check has a turn, and a hundred dead links do not crowd out one secret."""
    by_check = grouped((row[0].check, row) for row in rows)
    return [row for turn in zip_longest(*by_check.values()) for row in turn if row]


def _annotation(snapshot: Snapshot, finding: Finding, old: bool) -> str:
    def escaped(text: str, special: str = "") -> str:
        return re.sub(f"[%\r\n{special}]", lambda found: f"%{ord(found[0]):02X}", text)

    file = _file(snapshot, finding)
    fields: dict[str, object] = {"file": file, "line": finding.line or 1} if file else {}
    fields["title"] = f"{finding.check} in {finding.store}"
    properties = ",".join(f"{name}={escaped(str(value), ':,')}" for name, value in fields.items())
    if file or not finding.path:
        place = ""
    else:
        place = f"{finding.path}:{finding.line or 1}: "
    return (
        safe(f"::{_level(finding, old)} {properties}::{escaped(f'{place}{finding.message}. {finding.fix}')}")
        + "\n"
    )


def sarif(snapshot: Snapshot, findings: Sequence[Finding]) -> str:
    """Write findings as SARIF.

    GitHub passes over `suppressions`, so what the baseline excuses must not be among the findings.
    """
    rules = [
        {
            "id": name,
            "shortDescription": {"text": check.description},
            "fullDescription": {"text": f"{check.description} For example: {check.example}."},
            "help": {"text": check.fix},
            "defaultConfiguration": {"level": check.severity},
        }
        for name, check in all_checks().items()
    ]
    results = []
    seen: Counter[str] = Counter()
    for finding in findings:
        key = ":".join(key_of(finding))
        seen[key] += 1
        # SARIF reads brackets in a message as a link, and braces as a placeholder.
        text = re.sub(r"([{}])", r"\1\1", re.sub(r"([\[\]])", r"\\\1", f"{finding.message}. {finding.fix}"))
        # GitHub refuses a result without a file, so a finding about a whole store stands at the top.
        place = {
            "artifactLocation": {"uri": quote(_file(snapshot, finding) or ".", errors="replace")},
            "region": {"startLine": finding.line or 1},
        }
        results.append(
            {
                "ruleId": finding.check,
                "level": finding.severity,
                "message": {"text": text},
                "locations": [{"physicalLocation": place, "logicalLocations": [{"name": finding.store}]}],
                # GitHub follows an alert by this fingerprint alone.
                "partialFingerprints": {"primaryLocationLineHash": f"{digest(key, 16)}:{seen[key]}"},
            }
        )
    run = {"tool": {"driver": {"name": "memkit", "rules": rules}}, "results": results}
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=1) + "\n"
