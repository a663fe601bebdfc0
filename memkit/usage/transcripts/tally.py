"""All that is kept of a transcript: counts, times and hashes."""

from datetime import datetime

import msgspec


class Load(msgspec.Struct, array_like=True):
    """A file's text, or a skill's line, that the tool put before the model."""

    request: int
    """How many requests had been made by then."""
    tokens: int | None = None
    """None where the transcript does not tell it apart from other text."""
    last_line: int | None = None
    """Of an index that was cut, the last line that was loaded."""
    is_later: bool = False
    """It came with a file that the agent read, and not at start."""


class Call(msgspec.Struct, array_like=True):
    """A tool call that may have touched memory, or broken a rule."""

    time: datetime | None
    request: int
    opened: list[int] = []
    written: list[int] = []
    bans: list[int] = []


class Tally(msgspec.Struct, array_like=True):
    session: str = ""
    subagent: int | None = None
    """The id of its name, or 0 if that is unknown. None in a session's main transcript."""
    projects: list[int] = []
    """The ids that its project could have, nearest first."""
    starts_at_top: bool = False
    started: datetime | None = None
    ended: datetime | None = None
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    latest: dict[int, tuple[int, int]] = {}
    """The tokens of the last few requests, by their ids, since a tool may write of one several times."""
    compactions: list[int] = []
    """After how many requests the conversation was replaced by a summary."""
    records_loads: bool = False
    """This version of the tool writes down what it loads."""
    records_listing: bool = False
    loads: dict[int, Load] = {}
    listed: dict[int, Load] = {}
    """The skills, commands and subagents that it was told of."""
    pointed_to: set[int] = set()
    """The files that loaded text leads to."""
    calls: dict[int, Call] = {}
    lines: int = 0
    odd_lines: int = 0
    """Those of its lines that have no known form."""
