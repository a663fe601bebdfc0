"""Gemini CLI's transcripts."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from memkit.storage.files import read_small
from memkit.text.limits import UnreadableError
from memkit.usage.ids import skill_id
from memkit.usage.transcripts.reader import Arguments, Moment, Reader

_CONTEXT = re.compile(r"(?ms)^--- Context from: ([^\n]+) ---\n(.*?)^--- End of Context from: ")


class _Tokens(Struct):
    input: int = 0
    output: int = 0


class _Call(Struct):
    id: str = ""
    name: str = ""
    args: Raw = Raw(b"{}")
    status: str = "success"


class _Line(Struct, rename="camel"):
    """The header, a message or an update. An older transcript is one header with all its messages."""

    session_id: str = ""
    kind: str = ""
    id: str = ""
    type: str = ""
    timestamp: Moment | None = None
    content: Raw = Raw(b"[]")
    tokens: _Tokens | None = None
    tool_calls: list[_Call] = []
    messages: list["_Line"] = []
    update: "_Line | None" = field(default=None, name="$set")


class _Part(Struct):
    text: str = ""


class _Projects(Struct):
    projects: dict[str, str] = {}


_line = Decoder(_Line).decode
_parts = Decoder(list[_Part]).decode
_arguments = Decoder(Arguments).decode


class GeminiReader(Reader):
    tool = "gemini"

    @classmethod
    def find(cls, home: Path) -> Iterable[Path]:
        return [path for path in home.glob("tmp/*/chats/**/*.json*") if path.suffix in (".json", ".jsonl")]

    @classmethod
    def folder_of(cls, path: Path, lines: Iterator[bytes]) -> str | None:
        """Look the folder up beside the transcript, which does not name it."""
        own = next(folder for folder in path.parents if folder.name == "chats").parent
        with suppress(OSError, ValueError, UnreadableError):
            return read_small(own / ".project_root").decode().strip()
        with suppress(OSError, ValueError, UnreadableError):
            projects = Decoder(_Projects).decode(read_small(own.parent.parent / "projects.json")).projects
            return next((folder for folder, name in projects.items() if name == own.name), "")
        return ""

    def take(self, line: bytes) -> None:
        entry = _line(line)
        if not (entry.session_id or entry.type or entry.update):
            raise ValueError("It is no header, message or update.")
        if entry.kind == "subagent":
            self.tally.subagent = 0
        if self.path.parent.name != "chats":
            self.name_session(self.path.parent.name)
        self.name_session(entry.session_id)
        # An update that lists the messages repeats them, unless it is the first that tells of any.
        updated = entry.update.messages if entry.update and not self.tally.requests else []
        for message in (entry, *entry.messages, *updated):
            self._take_message(message)

    def _take_message(self, message: _Line) -> None:
        self.note_time(message.timestamp)
        if message.tokens:
            self.note_request(message.id, message.tokens.input, message.tokens.output)
        for call in message.tool_calls:
            if call.status == "success":
                self._take_call(call.id, call.name, _arguments(call.args))
        if message.type == "user" and b"<session_context>" in bytes(memoryview(message.content)[:60]):
            self.tally.records_loads = True
            for part in _parts(message.content):
                for path, text in _CONTEXT.findall(part.text):
                    self.note_load(path, text)

    def _take_call(self, id: str, tool: str, arguments: Arguments) -> None:
        files = self.file_ids([arguments.file_path or arguments.absolute_path])
        if tool == "read_file":
            self.note_call(id, opened=files)
        elif tool in ("write_file", "replace"):
            self.note_call(id, written=files)
        elif tool == "activate_skill":
            self.note_call(id, opened=[skill_id(arguments.name)])
        elif tool == "run_shell_command":
            self.note_command(id, str(arguments.command), arguments.dir_path)
        else:
            self.note_other_tool(id, tool, arguments)
