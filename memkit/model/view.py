"""What an agent is shown at start, and what that leaves out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

from memkit.model.contents import Contents, File
from memkit.model.record import Record
from memkit.text.words import estimate_tokens

LOADED = "loaded"
ON_DEMAND = "on-demand"
CUT = "cut"


class Option(NamedTuple):
    """A keyword of `Memory.context`, and a flag of `memkit context`."""

    help: str
    type: type = str


class Budget(NamedTuple):
    store: str
    used: int
    """What all of it would take, so it can pass the limit."""
    limit: int | None
    unit: str

    @property
    def share(self) -> float:
        if not self.limit:
            return 0.0
        return self.used / self.limit


class LoadedFile(NamedTuple):
    name: str
    bytes: int
    tokens: int
    reason: str
    private: bool

    @classmethod
    def of(cls, name: str, text: str, reason: str, private: bool) -> "LoadedFile":
        """Describe a loaded file. Only its size is kept, since the text of a public file may have private lines."""
        return cls(name, len(text.encode()), estimate_tokens(text), reason, private)


class Part(NamedTuple):
    text: str
    public: str
    """What a public view shows instead."""


@dataclass
class View:
    label: str
    parts: list[Part] = field(default_factory=list)
    states: dict[Record, str] = field(default_factory=dict)
    budgets: list[Budget] = field(default_factory=list)
    files: list[LoadedFile] = field(default_factory=list)
    """Where the text comes from several files."""
    uncounted: list[str] = field(default_factory=list)
    """What else the agent gets, which is either fixed or cannot be known from files."""

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    def say(self, text: str, private: bool = False, public: str | None = None) -> None:
        if private:
            public = ""
        elif public is None:
            public = text
        self.parts.append(Part(text, public))

    def mark(self, records: Iterable[Record], state: str) -> None:
        self.states.update(dict.fromkeys(records, state))

    def rest_on_demand(self, contents: Contents) -> None:
        self.mark([record for record in contents.records if record not in self.states], ON_DEMAND)

    def quote(self, file: File, lines: Sequence[tuple[int, str]], kept: str) -> None:
        """Show `kept`, a prefix of these numbered lines. A record counts as loaded only if all of it is."""
        hidden = file.private_lines()
        shown = kept.split("\n")
        # Secrets cannot be recognised in UTF-16 that a tool reads as UTF-8.
        private = file.private or "\0" in kept
        lost: set[int] = set()
        for at, (number, whole) in enumerate(lines):
            span = span_of(number, whole)
            text = shown[at] if at < len(shown) else ""
            if text.rstrip() != whole.rstrip():
                lost.update(span)
            if at < len(shown):
                end = "\n" if at + 1 < len(shown) else ""
                public = text if text == whole else whole_words(text)
                self.say(text + end, private or not hidden.isdisjoint(span), public + end)
        for record in file.records:
            if lost.isdisjoint(range(record.line, record.end_line + 1)):
                self.states[record] = LOADED
            else:
                self.states[record] = CUT

    def tightest(self, store: str) -> Budget | None:
        return max(
            (budget for budget in self.budgets if budget.store == store), key=lambda b: b.share, default=None
        )


def _height(line: str) -> int:
    """Count the lines that a tool sees. A bare CR ends a line for memkit's records, but not for the tools."""
    return 1 + line.removesuffix("\r").count("\r")


def span_of(number: int, line: str) -> range:
    return range(number, number + _height(line))


def whole_words(text: str) -> str:
    """Cut a text at a word's end.

    Half a secret is no longer recognised, so the public view drops a word that was cut.
    """
    if not text[-1:].strip():
        return text
    return text.removesuffix(text.rsplit(maxsplit=1)[-1])


def numbered(text: str) -> list[tuple[int, str]]:
    lines = text.split("\n")
    return list(zip(accumulate(map(_height, lines), initial=1), lines, strict=False))


class Viewer:
    options: Mapping[str, Option] = {}

    def view(self, contents: Contents, loaded: Sequence[Contents] = (), **options: Any) -> View:
        """Work out what the tool shows of a store.

        `loaded` is every store at hand: a tool may show several together.
        """
        raise NotImplementedError
