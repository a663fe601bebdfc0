"""Made-up transcripts for the demo, in the form that Claude Code writes."""

import json
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from memkit.storage.files import read_if_present, write_atomically

_SESSIONS = 24
_LAST_START = datetime(2026, 12, 23, 9, tzinfo=UTC)
_NOTES = ".claude/memory"
_CHANCES: list[tuple[float, str, dict[str, str]]] = [
    (0.8, "Read", {"file_path": f"{_NOTES}/real-postgres-in-tests.md"}),
    (0.3, "Read", {"file_path": f"{_NOTES}/gps-drift.md"}),
    (0.2, "Read", {"file_path": f"{_NOTES}/concurrent-indexes.md"}),
    (0.2, "Edit", {"file_path": f"{_NOTES}/backfill-progress.md"}),
    (0.2, "Skill", {"skill": "new-fare"}),
    *[(0.9, "Read", {"file_path": "rides/trips.py"})] * 12,
]
"""How likely a session is to make each call."""


def demo_homes(top: Path) -> dict[str, Path]:
    """Write the transcripts beside the demo, and return the folder that stands for Claude Code's own."""
    home = top.with_name(f"{top.name}-claude")
    for number in range(_SESSIONS):
        path = home / f"projects/rides/demo-{number:02}.jsonl"
        data = "".join(f"{json.dumps(line)}\n" for line in _session(top / "rides", number)).encode()
        if read_if_present(path) != data:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, data)
    return {"claude": home}


def _session(project: Path, number: int) -> Iterator[dict[str, Any]]:
    chance = random.Random(number)
    start = _LAST_START - timedelta(hours=27 * (_SESSIONS - 1 - number))

    def line(type: str, minute: int, **fields: Any) -> dict[str, Any]:
        time = (start + timedelta(minutes=minute)).isoformat()
        return {
            "type": type,
            "timestamp": time,
            "cwd": str(project),
            "sessionId": f"demo-{number:02}",
            **fields,
        }

    paths = (project / name for name in ("CLAUDE.md", "AGENTS.md", f"{_NOTES}/MEMORY.md"))
    files = [{"path": str(path), "content": path.read_text("utf-8")} for path in paths]
    yield line("attachment", 0, attachment={"type": "instructions", "files": files})
    yield line("attachment", 0, attachment={"type": "skill_listing", "names": ["new-fare"]})
    calls = [(name, arguments) for likelihood, name, arguments in _CHANCES if chance.random() < likelihood]
    for minute, (name, arguments) in enumerate(calls, 1):
        call = {"type": "tool_use", "id": f"call-{minute}", "name": name, "input": arguments}
        used = {"input_tokens": 14_000 + 900 * minute, "output_tokens": chance.randint(80, 600)}
        yield line("assistant", minute, message={"id": f"request-{minute}", "content": [call], "usage": used})
