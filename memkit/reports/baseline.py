"""A file of known findings. They no longer fail the gate, and are still shown."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from memkit.errors import MemkitError
from memkit.model.checks import CODE_CHECKS, git_failed
from memkit.model.finding import SEVERITIES, Finding
from memkit.sources.snapshot import Snapshot
from memkit.storage.files import read_small, write_atomically
from memkit.storage.folders import StrPath, user_path
from memkit.text.encoding import decode
from memkit.text.words import digest

_VERSION = 1


def default_baseline(snapshot: Snapshot) -> Path:
    settings = snapshot.settings.path
    return (settings.parent if settings else snapshot.request.here) / "memkit-baseline.json"


def baseline_for(snapshot: Snapshot, given: StrPath | None) -> Path | None:
    """Choose the baseline: the one given, or else the one in the settings, or else the default if it exists."""
    default = default_baseline(snapshot)
    usual = snapshot.settings.check.baseline or (default if default.exists() else None)
    return user_path(given) if given else usual


def key_of(finding: Finding) -> tuple[str, str, str]:
    """Make a finding's key, which has no line number and no number from its message.

    A private file's name is only in the hash.
    """
    detail = finding.subject or ("" if finding.uid else re.sub(r"\d+", "", finding.message))
    return (
        finding.check,
        finding.store,
        digest("\n".join([finding.uid or finding.path or "", finding.severity, detail]), 16),
    )


def write_baseline(path: Path, findings: Sequence[Finding]) -> None:
    entries = [
        json.dumps(dict(zip(("check", "store", "key"), key, strict=True)))
        for key in sorted(map(key_of, findings))
    ]
    listed = ",".join(f"\n    {entry}" for entry in entries)
    write_atomically(path, f'{{\n  "version": {_VERSION},\n  "findings": [{listed}\n  ]\n}}\n'.encode())


def baselined(path: Path, findings: Sequence[Finding]) -> list[bool]:
    """Tell for each finding whether the baseline has it.

    Each entry excuses one finding, so a second of the same kind in the same place is new.
    """
    try:
        saved = json.loads(decode(read_small(path)))
        if saved["version"] != _VERSION:
            raise MemkitError(
                f"{path} is a baseline of version {saved['version']}. Upgrade memkit to read it."
            )
        left = Counter((entry["check"], entry["store"], entry["key"]) for entry in saved["findings"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = "does not exist"
        if not isinstance(error, FileNotFoundError):
            cause = f"cannot be read ({error})"
        raise MemkitError(
            f"The baseline {path} {cause}. Write it with `memkit check --write-baseline`."
        ) from None
    return _excused(findings, left)


def new_among(findings: Sequence[Finding], earlier: Sequence[Finding]) -> list[Finding]:
    known = _excused(findings, Counter(map(key_of, earlier)))
    return [finding for finding, is_known in zip(findings, known, strict=True) if not is_known]


def _excused(findings: Sequence[Finding], left: Counter[tuple[str, str, str]]) -> list[bool]:
    known = []
    for finding in findings:
        # An entry still excuses a finding that has become milder, as when an upgrade lowers a severity.
        severities: Sequence[str] = SEVERITIES[SEVERITIES.index(finding.severity) :: -1]
        if finding.check in CODE_CHECKS:
            severities = SEVERITIES  # A baseline may be from when these were notes.
        keys = (key_of(replace(finding, severity=severity)) for severity in severities)
        key = next((key for key in keys if left[key] > 0), None)
        if finding.is_of(git_failed) and finding.severity == "error":
            key = None  # It stands for findings that nobody has seen.
        known.append(key is not None)
        left.subtract([key] if key else [])
    return known
