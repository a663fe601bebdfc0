"""Codex's transcripts."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Raw, Struct
from msgspec.json import Decoder

from memkit.usage.transcripts.reader import Arguments, Moment, Reader

_INSTRUCTIONS = re.compile(r"# AGENTS\.md instructions for (.+)\n")
_AFTER_PERSONAL = "--- project-doc ---"
_REFUSAL = re.compile(rb"rejected by|aborted by user", re.IGNORECASE)
_CALLED_SKILL = re.compile(r"<skill>\s*<name>[^<]*</name>\s*<path>([^<]+)</path>")
_SKILL_ROOT = re.compile(r"(?m)^- `(r\d+)` = `(.+)`$")
_LISTED_SKILL = re.compile(r"(?m)^- .*\(file: (.+)\)$")
_COMMAND_IN_SCRIPT = re.compile(r"""\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")""")


class _Tokens(Struct):
    input_tokens: int = 0
    output_tokens: int = 0


class _Usage(Struct):
    total_token_usage: _Tokens
    last_token_usage: _Tokens | None = None


class _Payload(Struct):
    type: str = ""
    id: str | None = ""
    session_id: str | None = ""
    cwd: str | None = ""
    role: str = ""
    content: Raw = Raw(b"[]")
    name: str = ""
    call_id: str | None = ""
    arguments: Raw = Raw(b'""')
    input: Raw = Raw(b'""')
    output: Raw = Raw(b"")
    info: _Usage | None = None


class _Line(Struct):
    type: str
    timestamp: Moment | None = None
    payload: _Payload | None = None


class _Part(Struct):
    text: str = ""


_line = Decoder(_Line).decode
_parts = Decoder(list[_Part]).decode
_text = Decoder(str).decode
_arguments = Decoder(Arguments).decode


class CodexReader(Reader):
    tool = "codex"

    @classmethod
    def find(cls, home: Path) -> Iterable[Path]:
        return [*home.glob("sessions/**/rollout-*.jsonl"), *home.glob("archived_sessions/**/rollout-*.jsonl")]

    @classmethod
    def folder_of(cls, path: Path, lines: Iterator[bytes]) -> str | None:
        for line in lines:
            with suppress(ValueError, RecursionError):
                payload = _line(line).payload
                if payload and payload.cwd:
                    return payload.cwd
        return None

    def take(self, line: bytes) -> None:
        entry = _line(line)
        payload = entry.payload or _Payload()
        self.note_time(entry.timestamp)
        if entry.type == "session_meta":
            self.name_session(payload.session_id or payload.id or "")
            if payload.session_id and payload.id and payload.session_id != payload.id:
                self.tally.subagent = 0
        elif entry.type == "compacted":
            self.tally.compactions.append(self.tally.requests)
        elif payload.type == "token_count" and payload.info:
            self._take_tokens(payload.info)
        elif entry.type == "response_item":
            self._take_item(payload)

    def _take_tokens(self, usage: _Usage) -> None:
        """Count what the running total has grown by. A forked session's total starts with its parent's."""
        total = usage.total_token_usage
        tally = self.tally
        last = usage.last_token_usage or _Tokens(
            total.input_tokens - tally.input_tokens, total.output_tokens - tally.output_tokens
        )
        self.note_request(str(total.input_tokens), last.input_tokens, last.output_tokens)

    def _take_item(self, item: _Payload) -> None:
        id = item.call_id or ""
        if item.type == "message" and item.role in ("user", "developer"):
            for part in _parts(item.content):
                self._take_text(part.text)
        elif item.type == "function_call":
            arguments = _arguments(_text(item.arguments))
            command = arguments.cmd or arguments.command
            # A list is a shell and its script, or else a program and its arguments.
            if isinstance(command, list):
                command = command[-1] if command[1:2] in (["-lc"], ["-c"]) else " ".join(command)
            self.note_command(id, command, arguments.workdir or "")
            self.note_other_tool(id, item.name, arguments)
        elif _REFUSAL.search(memoryview(item.output)[:200]):
            self.forget_call(id)
        elif item.type == "custom_tool_call":
            script = _text(item.input)
            commands = "\n".join(map(json.loads, _COMMAND_IN_SCRIPT.findall(script)))
            self.note_command(id, script if script.startswith("*** ") else commands)

    def _take_text(self, text: str) -> None:
        if found := _INSTRUCTIONS.match(text):
            self.tally.records_loads = True
            personal, _, own = text[found.end() :].rpartition(_AFTER_PERSONAL)
            home = next(folder for folder in self.path.parents if folder.name.endswith("sessions")).parent
            if personal:
                self.note_load(str(_instruction_file(home)), personal)
            files = list(self._instruction_files(Path(found[1])))
            for file in files:
                self.note_load(str(file), own if len(files) == 1 else None)
        elif found := _CALLED_SKILL.match(text):
            self.note_call("", opened=self.file_ids([found[1]]))
        elif text.startswith("<skills_instructions>"):
            self.tally.records_loads = True
            roots = dict(_SKILL_ROOT.findall(text))
            for listed in _LISTED_SKILL.finditer(text):
                root, _, rest = listed[1].partition("/")
                self.note_listed(self.checkout.file_id(f"{roots.get(root, root)}/{rest}"), listed[0])

    def _instruction_files(self, folder: Path) -> Iterator[Path]:
        """Yield the file of each folder down to this one. The transcript has their text, but not their paths."""
        top = Path(self.checkout.top)
        for place in (place for place in (*reversed(folder.parents), folder) if place.is_relative_to(top)):
            file = _instruction_file(place)
            if place == top or file.is_file():
                yield file


def _instruction_file(folder: Path) -> Path:
    override = folder / "AGENTS.override.md"
    return override if override.is_file() else folder / "AGENTS.md"
