"""Claude Code's transcripts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Raw, Struct
from msgspec.json import Decoder

from memkit.storage.files import read_small
from memkit.text.limits import UnreadableError
from memkit.usage.forbidden import Shape
from memkit.usage.ids import Checkout, skill_id, subagent_id
from memkit.usage.transcripts.reader import Arguments, Moment, Reader
from memkit.usage.transcripts.tally import Tally

_WRITING = ("Write", "Edit", "MultiEdit")
_TYPED_COMMAND = re.compile(rb"<command-name>/?([^<\\]{1,200})</command-name>")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CUT_NOTICE = re.compile(r"\s*^\W*WARNING: MEMORY\.md is ", re.MULTILINE)
_SUBAGENTS_STORE = re.compile(r"file-based memory system at `([^`]*agent-memory[^`]*)`")
_SUBAGENTS_INDEX = "\n## MEMORY.md\n"


class _Tokens(Struct):
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = 0
    cache_read_input_tokens: int | None = 0
    output_tokens: int = 0


class _Message(Struct):
    id: str = ""
    content: Raw = Raw(b"[]")
    usage: _Tokens | None = None


class _Line(Struct, rename="camel"):
    type: str
    subtype: str = ""
    timestamp: Moment | None = None
    cwd: str = ""
    session_id: str = ""
    message: _Message | None = None
    attachment: Raw = Raw(b"{}")


class _Block(Struct):
    type: str = ""
    id: str = ""
    name: str = ""
    input: Raw = Raw(b"{}")
    tool_use_id: str = ""
    is_error: bool | None = False
    content: Raw = Raw(b"")


class _Kind(Struct):
    type: str = ""


class _File(Struct):
    path: str = ""
    content: str | None = None


class _Attachment(Struct, rename="camel"):
    path: str = ""
    content: str | _File = ""
    files: list[_File] = []
    names: list[str] = []
    added_types: list[str] = []
    added_lines: list[str] = []
    system_prompt: list[str] = []


class _Subagent(Struct, rename="camel"):
    agent_type: str = ""


_line = Decoder(_Line).decode
_blocks = Decoder(list[_Block]).decode
_kind = Decoder(_Kind).decode
_attachment = Decoder(_Attachment).decode
_arguments = Decoder(Arguments).decode


class ClaudeReader(Reader):
    tool = "claude"

    @classmethod
    def find(cls, home: Path) -> Iterable[Path]:
        return [*home.glob("projects/*/*.jsonl"), *home.glob("projects/*/*/subagents/**/agent-*.jsonl")]

    @classmethod
    def folder_of(cls, path: Path, lines: Iterator[bytes]) -> str | None:
        folder = None
        for line in lines:
            with suppress(ValueError, RecursionError):
                folder = _line(line).cwd
                if folder:
                    break
        return folder

    def __init__(self, path: Path, tally: Tally, checkout: Checkout, shapes: Sequence[Shape]) -> None:
        super().__init__(path, tally, checkout, shapes)
        self._own_session = path.stem if _UUID.fullmatch(path.stem) else ""
        if path.name.startswith("agent-"):
            tally.subagent = 0
            with suppress(OSError, ValueError, UnreadableError):
                about = Decoder(_Subagent).decode(read_small(path.with_suffix(".meta.json")))
                tally.subagent = subagent_id(about.agent_type)

    def take(self, line: bytes) -> None:
        entry = _line(line)
        # A resumed session may begin with a copy of the one before it.
        if self._own_session and entry.session_id not in ("", self._own_session):
            return
        if entry.subtype == "compact_boundary":
            self.tally.compactions.append(self.tally.requests)
        if entry.type not in ("user", "assistant", "attachment"):
            return
        self.name_session(entry.session_id)
        self.note_time(entry.timestamp)
        if entry.type == "attachment":
            self._take_attachment(entry.attachment)
        elif entry.message and entry.type == "assistant":
            self._take_answer(entry.message, entry.cwd)
        elif entry.message:
            self._take_prompt(entry.message.content)

    def _take_attachment(self, raw: Raw) -> None:
        kind = _kind(raw).type
        if kind == "instructions":
            self.tally.records_loads = True
            for file in _attachment(raw).files:
                self._note_file(file.path, file.content)
        elif kind == "nested_memory":
            nested = _attachment(raw)
            text = nested.content.content if isinstance(nested.content, _File) else nested.content
            self.note_load(nested.path, text or None, is_later=True)
        elif kind == "skill_listing":
            listing = _attachment(raw)
            lines = {line[2:].partition(": ")[0]: line for line in str(listing.content).split("\n")}
            for name in listing.names:
                self.note_listed(skill_id(name), lines.get(name, name))
        elif kind == "agent_listing_delta":
            listing = _attachment(raw)
            for name, line in zip(listing.added_types, listing.added_lines, strict=False):
                self.note_listed(subagent_id(name), line)
        elif kind == "prompt_snapshot":
            # A version that writes this also writes its instructions, if it has any.
            self.tally.records_loads = True
            if self.tally.subagent is not None and not self.tally.requests:
                self._note_subagents_index("".join(_attachment(raw).system_prompt[:1]))

    def _note_subagents_index(self, prompt: str) -> None:
        store = _SUBAGENTS_STORE.search(prompt)
        if store and _SUBAGENTS_INDEX in prompt:
            self._note_file(f"{store[1]}/MEMORY.md", prompt.partition(_SUBAGENTS_INDEX)[2].lstrip("\n"))

    def _note_file(self, path: str, text: str | None) -> None:
        cut = _CUT_NOTICE.search(text) if text and "WARNING" in text else None
        if text and cut:
            # The notice quotes the first line that was left out.
            kept = text[: cut.start()]
            self.note_load(path, kept).last_line = kept.count("\n") + 1
        else:
            self.note_load(path, text)

    def _take_answer(self, message: _Message, folder: str) -> None:
        if used := message.usage:
            cached = (used.cache_creation_input_tokens or 0) + (used.cache_read_input_tokens or 0)
            self.note_request(message.id, used.input_tokens + cached, used.output_tokens)
        for block in _blocks(message.content):
            if block.type == "tool_use":
                self._take_call(block.id, block.name, _arguments(block.input), folder)

    def _take_call(self, id: str, tool: str, arguments: Arguments, folder: str) -> None:
        if tool == "Read":
            self.note_call(id, opened=self.file_ids([arguments.file_path], folder))
        elif tool in _WRITING:
            self.note_call(id, written=self.file_ids([arguments.file_path], folder))
        elif tool == "Bash":
            self.note_command(id, str(arguments.command), folder)
        elif tool == "Skill":
            self.note_call(id, opened=[skill_id((arguments.skill or str(arguments.command)).lstrip("/"))])
        elif tool in ("Agent", "Task"):
            self.note_call(id, opened=[subagent_id(arguments.subagent_type)])
        else:
            self.note_other_tool(id, tool, arguments)

    def _take_prompt(self, content: Raw) -> None:
        opening = bytes(memoryview(content)[:600])
        if b"tool_result" not in opening:
            if typed := _TYPED_COMMAND.search(opening):
                self.note_call("", opened=[skill_id(typed[1].decode())])
        elif self.tally.calls:
            for block in _blocks(content):
                # A command that fails has still been run.
                if block.is_error and b"Exit code" not in bytes(memoryview(block.content)[:60]):
                    self.forget_call(block.tool_use_id)
