"""Asks an installed coding agent one question, with no way to write. Only this file names a command to run."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from memkit.errors import MemkitError, UsageError
from memkit.git.command import kill_group, operand
from memkit.secrets.finder import mask_secrets
from memkit.text.limits import MAX_BYTES
from memkit.text.words import clip, one_line


class Reply(NamedTuple):
    text: str
    tokens: int = 0
    """What the program says that it read and wrote. Text that it read again from its cache does not count."""
    error: str = ""


class Program(NamedTuple):
    label: str
    arguments: tuple[str, ...]
    """They make it read its prompt from standard input."""
    reply: Callable[[str], Reply]
    environment: Mapping[str, str] = {}
    files: Mapping[str, str] = {}
    """Settings to put into the folder that it starts in."""


def _claude_reply(output: str) -> Reply:
    data = json.loads(output)
    if isinstance(data, list):  # With the `verbose` setting it lists every message.
        data = data[-1]
    usage = data.get("usage", {})
    tokens = sum(
        usage.get(name, 0) for name in ("input_tokens", "cache_creation_input_tokens", "output_tokens")
    )
    text = data.get("result", "")
    return Reply(text, tokens, (text or data["subtype"]) if data["is_error"] else "")


def _codex_reply(output: str) -> Reply:
    reply = Reply("")
    for event in _json_lines(output):
        if event["type"] == "item.completed" and event["item"]["type"] == "agent_message":
            reply = reply._replace(text=event["item"]["text"])
        elif event["type"] == "turn.completed":
            usage = event["usage"]
            tokens = usage["input_tokens"] - usage.get("cached_input_tokens", 0) + usage["output_tokens"]
            reply = reply._replace(tokens=reply.tokens + tokens)
        elif event["type"] == "turn.failed":
            reply = reply._replace(error=event["error"]["message"])
    return reply


def _json_lines(output: str) -> Iterator[Any]:
    return (json.loads(line) for line in output.split("\n") if line.startswith("{"))


def _gemini_reply(output: str) -> Reply:
    data = json.loads(output[output.index("{") :])
    if data.get("error"):
        return Reply("", error=data["error"]["message"])
    counts = [model["tokens"] for model in data.get("stats", {}).get("models", {}).values()]
    return Reply(data["response"], sum(tokens["total"] - tokens["cached"] for tokens in counts))


_GEMINI_SETTINGS = {
    "tools": {"core": ["read_file", "grep_search", "glob", "list_directory"]},
    # No file has this name, so none is loaded as instructions.
    "context": {"fileName": "memkit-no-instructions.md"},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
}
PROGRAMS = {
    "claude": Program(
        "Claude Code",
        (
            *("--print", "--output-format", "json", "--no-session-persistence"),
            *("--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"),
            *("--strict-mcp-config", "--disable-slash-commands", "--setting-sources", "user"),
            *("--settings", json.dumps({"disableAllHooks": True})),
        ),
        _claude_reply,
        environment={"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"},
    ),
    "codex": Program(
        "Codex",
        (
            "exec",
            "--json",
            "--ephemeral",
            "--sandbox",
            "read-only",
            "--skip-git-repo-check",
            "--ignore-rules",
        ),
        _codex_reply,
    ),
    "gemini": Program(
        "Gemini CLI",
        (
            *("--output-format", "json", "--approval-mode", "default", "--skip-trust"),
            *("--extensions", "none", "--allowed-mcp-server-names", "none"),
        ),
        _gemini_reply,
        files={".gemini/settings.json": json.dumps(_GEMINI_SETTINGS)},
    ),
}


class Judge:
    """An installed program."""

    def __init__(self, name: str, model: str | None, seconds: float) -> None:
        if name not in PROGRAMS:
            raise UsageError(f"{name!r} is no agent that memkit can run. Use one of: {', '.join(PROGRAMS)}.")
        self._program = PROGRAMS[name]
        path = shutil.which(name)
        if path is None:
            raise MemkitError(
                f"`{name}` is not on PATH. Install {self._program.label}, or use --next and --record."
            )
        self._command = [os.path.abspath(path), *self._program.arguments]
        if model:
            self._command += ["--model", operand(model, "model")]
        self._seconds = seconds
        self.name = f"{name} ({model})" if model else name

    def ask(self, prompt: str, folder: Path) -> Reply:
        """Run it in a folder, and return its reply. It is killed, with all that it started, if it outlives the call."""
        program = self._program
        for name, text in program.files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            status = self._run(prompt, folder, stdout, stderr)
            output, errors = _end_of(stdout), _end_of(stderr)
        reply = Reply("", error="its output was not understood")
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            reply = program.reply(output.decode(errors="replace"))
        if status or reply.error:
            said = one_line(mask_secrets(f"{reply.error}. {errors.decode(errors='replace')[-2000:]}"))
            raise MemkitError(
                f"{program.label} failed: {clip(said.strip('. '), 600)}. Check that it is up to date and signed in."
            )
        return reply

    def _run(self, prompt: str, folder: Path, stdout: IO[bytes], stderr: IO[bytes]) -> int:
        environment = {**os.environ, **self._program.environment, "PWD": str(folder)}
        streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": stderr}
        with subprocess.Popen(
            self._command, cwd=folder, env=environment, start_new_session=True, **streams
        ) as process:
            try:
                process.communicate(prompt.encode(errors="replace"), self._seconds)
            except subprocess.TimeoutExpired:
                raise MemkitError(
                    f"{self._program.label} gave no answer in {self._seconds:g} s. Raise --timeout, or lower --size."
                ) from None
            finally:
                kill_group(process)
        return process.returncode


def _end_of(stream: IO[bytes]) -> bytes:
    """Read the last of what a program wrote, which is where its answer is."""
    stream.seek(max(stream.seek(0, os.SEEK_END) - MAX_BYTES, 0))
    return stream.read()
