"""What the readers of all tools share: they turn what a line tells into counts and hashes."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Annotated, ClassVar

import msgspec

from memkit.markdown.references import file_part, find_references
from memkit.text.words import digest, estimate_tokens
from memkit.usage import shell
from memkit.usage.forbidden import Shape, has_shape
from memkit.usage.ids import Checkout, id_of
from memkit.usage.transcripts.tally import Call, Load, Tally

Moment = Annotated[datetime, msgspec.Meta(tz=True)]
_LATEST_REQUESTS = 16
_MAY_BE_MEMORY = re.compile(r"\.(?:mdc?|txt|toml)\b|\.\w+rules\b|(?:ledger|memory)\.json")
_PLAIN_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
_SERENAS_TOOL = re.compile(r"serena.*(read|write|edit)_memory$")
_MOST_MATCHES = 1000
_LARGEST_COUNT = 10**9


class Arguments(msgspec.Struct):
    """Those of a tool call that say what it touches, under any tool's names for them."""

    file_path: str = ""
    absolute_path: str = ""
    command: str | list[str] = ""
    cmd: str = ""
    workdir: str | None = None
    dir_path: str = ""
    skill: str = ""
    name: str = ""
    subagent_type: str = ""
    memory_name: str = ""
    memory_file_name: str = ""


class Reader:
    """Adds the lines of one transcript to its tally."""

    tool: ClassVar[str]

    @classmethod
    def find(cls, home: Path) -> Iterable[Path]:
        """List the transcripts in the tool's own folder."""
        raise NotImplementedError

    @classmethod
    def folder_of(cls, path: Path, lines: Iterator[bytes]) -> str | None:
        """Return the folder in which the agent was started. It takes no more lines than it needs.

        That is empty where the transcript names none, and None where no line could be understood.
        """
        raise NotImplementedError

    def __init__(self, path: Path, tally: Tally, checkout: Checkout, shapes: Sequence[Shape]) -> None:
        self.path = path
        self.tally = tally
        self.checkout = checkout
        self._shapes = shapes

    def take(self, line: bytes) -> None:
        """Add one line. Raises `ValueError` if it has another shape than is known."""
        raise NotImplementedError

    def name_session(self, name: str) -> None:
        if name and not self.tally.session:
            self.tally.session = name if _PLAIN_ID.fullmatch(name) else digest(name, 16)

    def note_time(self, moment: datetime | None) -> None:
        tally = self.tally
        if moment and 2000 < moment.year < 2200:
            tally.started = min(tally.started or moment, moment)
            tally.ended = max(tally.ended or moment, moment)

    def note_request(self, id: str, input_tokens: int, output_tokens: int) -> None:
        """Count a request to the model. Of several lines about one, the last has the right figures."""
        tally = self.tally
        if not (0 < input_tokens < _LARGEST_COUNT and 0 <= output_tokens < _LARGEST_COUNT):
            return
        key = id_of(id or str(tally.requests))
        tally.requests += key not in tally.latest
        earlier_input, earlier_output = tally.latest.get(key, (0, 0))
        tally.input_tokens += input_tokens - earlier_input
        tally.output_tokens += output_tokens - earlier_output
        tally.latest[key] = input_tokens, output_tokens
        if len(tally.latest) > _LATEST_REQUESTS:
            del tally.latest[next(iter(tally.latest))]

    def note_load(self, path: str, text: str | None, is_later: bool = False) -> Load:
        """Count a loaded file, and the notes that its text leads to."""
        tally = self.tally
        load = Load(tally.requests, None if text is None else estimate_tokens(text), is_later=is_later)
        if text and os.path.basename(path) == "MEMORY.md":
            folder = os.path.dirname(path)
            tally.pointed_to.update(self.checkout.file_id(os.path.join(folder, to)) for to in _targets(text))
        return tally.loads.setdefault(self.checkout.file_id(path), load)

    def note_listed(self, id: int, line: str) -> None:
        self.tally.records_listing = True
        self.tally.listed.setdefault(id, Load(self.tally.requests, estimate_tokens(line)))

    def note_call(
        self, id: str, opened: Sequence[int] = (), written: Sequence[int] = (), bans: Sequence[int] = ()
    ) -> None:
        if opened or written or bans:
            tally = self.tally
            call = Call(tally.ended, tally.requests, list(opened), list(written), list(bans))
            tally.calls[id_of(id or str(len(tally.calls)))] = call

    def forget_call(self, id: str) -> None:
        """Take back a call that was refused, or failed."""
        self.tally.calls.pop(id_of(id), None)

    def file_ids(self, paths: Iterable[str], folder: str = "") -> list[int]:
        ids: list[int] = []
        for path in filter(_MAY_BE_MEMORY.search, paths):
            whole = os.path.join(self.checkout.folder, folder, _from_home(path))
            matches = islice(glob.iglob(whole), _MOST_MATCHES) if "*" in path else [whole]
            ids += map(self.checkout.file_id, matches)
        return ids

    def note_command(self, id: str, line: str, folder: str = "") -> None:
        """Count what a shell command or a patch reads and writes, and the forbidden commands that it has."""
        suspected = [shape for shape in self._shapes if all(word in line for word in shape)]
        if not (suspected or _MAY_BE_MEMORY.search(line)):
            return
        opened = []
        written = self.file_ids(shell.files_patched(line), folder)
        bans = []
        for words in () if line.startswith("*** ") else shell.simple_commands(line):
            if words[:1] == ["cd"] and words[1:]:
                folder = os.path.join(folder, _from_home(words[1]))
            opened += self.file_ids(shell.files_read(words), folder)
            written += self.file_ids(shell.files_written(words), folder)
            bans += [id_of(" ".join(shape)) for shape in suspected if has_shape(words, shape)]
        self.note_call(id, opened, written, bans)

    def note_other_tool(self, id: str, tool: str, arguments: Arguments) -> None:
        """Count a call of Serena's tools, which name a note and not its file."""
        verb = _SERENAS_TOOL.search(tool)
        name = (arguments.memory_name or arguments.memory_file_name).removesuffix(".md")
        if verb and name:
            files = self.file_ids([f"{name}.md"], f"{self.checkout.top}/.serena/memories")
            if verb[1] == "read":
                self.note_call(id, opened=files)
            else:
                self.note_call(id, written=files)


def _from_home(path: str) -> str:
    return os.path.expanduser(path.replace("$HOME/", "~/", 1))


@lru_cache(maxsize=16)
def _targets(index: str) -> list[str]:
    targets = (file_part(reference.target) for reference in find_references(index))
    return [target if target.endswith(".md") else f"{target}.md" for target in targets]
