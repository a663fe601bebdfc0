"""Claude Code's hooks. The prompt and tool hooks run all the time, so they import almost nothing."""

import json
import os
import re
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from memkit.integrations.hooks.shell import opens_or_merges
from memkit.storage.folders import state_folder

MAX_CHARACTERS = 10_000
_KEPT_SECONDS = 14 * 86_400
_NUDGE = (
    "A pull request was just opened or merged. If this work settled a lasting decision, a rejected approach "
    "or a constraint, save it to memory now, for example with `memkit add`. If not, carry on."
)


def run_hook() -> int:
    """Answer the event on standard input. The status is always 0, since any other could block the user's prompt."""
    if os.environ.get("MEMKIT_NO_MEMORY", "0") not in ("", "0"):
        return 0
    output: dict[str, Any] = {}
    warnings: list[str] = []
    try:
        payload = json.loads(sys.stdin.buffer.read())
        event = payload["hook_event_name"]
        handler = {"UserPromptSubmit": _prompt, "PostToolUse": _tool}.get(event, lambda _: "")
        if event == "SessionStart":
            text = _start(payload, warnings)
        else:
            text = handler(payload)
        if text:
            output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": text}
    except Exception as error:
        warnings.append(f"the hook was skipped: {type(error).__name__}: {error}")
    if warnings:
        # The user never sees the standard error of a hook that exits 0.
        output["systemMessage"] = "\n".join(f"memkit: {warning}" for warning in warnings)
    if output:
        print(json.dumps(output))
    return 0


def _state(payload: dict[str, Any], name: str) -> Path:
    """Return a file of what this conversation was told. If it cannot be kept, text is repeated, not lost."""
    folder = state_folder() / "conversations"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder / f"{re.sub(r'[^A-Za-z0-9-]', '_', str(payload.get('session_id')))[:120]}.{name}"


def _forget(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _remember(path: Path, rules: list[str]) -> None:
    if rules:
        with suppress(OSError), open(path, "ab") as stream:
            stream.write("".join(f"\n{rule}" for rule in rules).encode())


def _here(payload: dict[str, Any]) -> Path:
    """Return the project's folder. `cwd` follows the agent's shell, which may be in another repository by now."""
    return Path(os.environ.get("CLAUDE_PROJECT_DIR") or payload.get("cwd") or os.getcwd()).resolve()


def _start(payload: dict[str, Any], warnings: list[str]) -> str:
    from memkit.integrations.hooks.start import start
    from memkit.storage.cache import open_cache

    fired = _state(payload, "fired")
    # After `clear` or `compact` the agent no longer has the rules that it was given.
    if payload.get("source") != "resume":
        _forget(fired)
    with suppress(OSError):
        for path in fired.parent.iterdir():
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                _forget(path)
    with open_cache():
        found = start(_here(payload), MAX_CHARACTERS)
    _remember(fired, found.loaded_rules)
    warnings += found.warnings
    return found.text


def _prompt(payload: dict[str, Any]) -> str:
    from memkit.integrations.hooks.rules import reminder

    _forget(_state(payload, "nudged"))
    path = _state(payload, "fired")
    delivered: list[str] = []
    with suppress(OSError):
        delivered = path.read_bytes().decode(errors="replace").split("\n")
    text, fired = reminder(_here(payload), str(payload.get("prompt", "")), delivered, MAX_CHARACTERS)
    _remember(path, fired)
    return text


def _tool(payload: dict[str, Any]) -> str:
    given = payload.get("tool_input")
    response = payload.get("tool_response")
    command = str(given.get("command")) if isinstance(given, dict) else ""
    result = response if isinstance(response, dict) else {}
    signs = ("exit_code", "exitCode", "returncode", "is_error", "isError", "error", "interrupted")
    failed = any(map(result.get, signs)) or result.get("success") is False
    if failed or payload.get("tool_name") != "Bash" or not opens_or_merges(command):
        return ""
    with suppress(OSError):
        try:
            # Tool calls run side by side, and only one of their hooks can create the file.
            _state(payload, "nudged").touch(exist_ok=False)
        except FileExistsError:
            return ""
    return _NUDGE
