"""Claude Code's hooks. The prompt and tool hooks run all the time, so they import almost nothing."""

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memkit.folders import state_folder

MAX_CHARACTERS = 10_000
_KEPT_SECONDS = 14 * 86_400
_PULL_REQUEST = re.compile(r"(?<![\w-])gh\s+pr\s+(?:create|merge)(?![\w-])")
_NUDGE = (
    "A pull request was just opened or merged. If this work settled a lasting decision, a rejected approach "
    "or a constraint, save it to memory now, for example with `memkit add`. If not, carry on."
)


def run_hook() -> int:
    """Always 0: any other status could block the user's prompt."""
    try:
        if os.environ.get("MEMKIT_NO_MEMORY", "0") not in ("", "0"):
            return 0
        payload = json.loads(sys.stdin.buffer.read())
        event = payload["hook_event_name"]
        handler = {"SessionStart": _start, "UserPromptSubmit": _prompt, "PostToolUse": _tool}.get(event)
        with _conversation(str(payload.get("session_id", ""))) as state:
            text = handler(payload, state) if handler else ""
        if text:
            print(json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}))
    except Exception as error:
        print(f"memkit: the hook was skipped: {type(error).__name__}: {error}", file=sys.stderr)
    return 0


@contextmanager
def _conversation(session: str) -> Iterator[dict[str, Any]]:
    """What has been delivered so far. If that cannot be kept, a rule is repeated, not lost."""
    path = state_folder() / "conversations" / f"{re.sub(r'[^A-Za-z0-9-]', '_', session)[:120]}.json"
    state: dict[str, Any] = {}
    with suppress(OSError, ValueError, TypeError):
        state.update(json.loads(path.read_bytes()))
    before = dict(state)
    yield state
    if state != before:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            path.write_text(json.dumps(state))


def _here(payload: dict[str, Any]) -> Path:
    return Path(payload.get("cwd") or os.getcwd()).resolve()


def _start(payload: dict[str, Any], state: dict[str, Any]) -> str:
    from memkit.integrations.hook_start import start_text

    if payload.get("source") != "resume":
        state.clear()
    for path in (state_folder() / "conversations").glob("*.json"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()
    return start_text(_here(payload), MAX_CHARACTERS)


def _prompt(payload: dict[str, Any], state: dict[str, Any]) -> str:
    from memkit.integrations.hook_rules import reminder

    state.pop("nudged", None)
    text, fired = reminder(
        _here(payload), str(payload.get("prompt", "")), state.get("fired", []), MAX_CHARACTERS
    )
    if fired:
        state["fired"] = [*state.get("fired", []), *fired]
    return text


def _tool(payload: dict[str, Any], state: dict[str, Any]) -> str:
    given, response = payload.get("tool_input"), payload.get("tool_response")
    command = given.get("command", "") if isinstance(given, dict) else ""
    result = response if isinstance(response, dict) else {}
    signs = ("exit_code", "exitCode", "returncode", "is_error", "isError", "error", "interrupted")
    failed = any(map(result.get, signs)) or result.get("success") is False
    if (
        failed
        or state.get("nudged")
        or payload.get("tool_name") != "Bash"
        or not _PULL_REQUEST.search(command)
    ):
        return ""
    state["nudged"] = True
    return _NUDGE
