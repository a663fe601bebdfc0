"""Findings as GitHub's annotations and as SARIF. Neither leaves any out."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from memkit.formats.model import Finding
from memkit.health.baseline import key_of
from memkit.health.catalogue import all_checks
from memkit.sources.snapshot import Snapshot
from memkit.text.terminal import safe


def _file(snapshot: Snapshot, finding: Finding) -> str | None:
    """From the top of the repository, which is where a code host looks for it. None for another's file."""
    if not finding.path or finding.store not in snapshot.by_name:
        return None
    store = snapshot.by_name[finding.store].store
    top = os.environ.get("GITHUB_WORKSPACE") or (store.repository.root if store.repository else Path.cwd())
    path = store.root / finding.path
    return path.relative_to(top).as_posix() if path.is_relative_to(top) else None


def annotation(snapshot: Snapshot, finding: Finding, old: bool) -> str:
    def escaped(text: str, special: str = "") -> str:
        return re.sub(f"[%\r\n{special}]", lambda found: f"%{ord(found[0]):02X}", text)

    file = _file(snapshot, finding)
    fields: dict[str, object] = {"file": file, "line": finding.line or 1} if file else {}
    fields["title"] = f"{finding.check} in {finding.store}"
    level = "notice" if old or finding.severity == "note" else finding.severity
    properties = ",".join(f"{name}={escaped(str(value), ':,')}" for name, value in fields.items())
    place = "" if file or not finding.path else f"{finding.path}:{finding.line or 1}: "
    return safe(f"::{level} {properties}::{escaped(f'{place}{finding.message}. {finding.fix}')}") + "\n"


def sarif(snapshot: Snapshot, rows: Sequence[tuple[Finding, bool]]) -> str:
    rules = [
        {
            "id": name,
            "shortDescription": {"text": check.description},
            "help": {"text": check.fix},
            "defaultConfiguration": {"level": check.severity},
        }
        for name, check in all_checks().items()
    ]
    results, seen = [], Counter[str]()
    for finding, old in rows:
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
                "partialFingerprints": {"memkit/v1": f"{key}:{seen[key]}"},
                "suppressions": [{"kind": "external", "justification": "In the baseline"}] * old,
            }
        )
    run = {"tool": {"driver": {"name": "memkit", "rules": rules}}, "results": results}
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=1) + "\n"
