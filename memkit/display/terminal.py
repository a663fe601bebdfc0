"""Text that is fit for a terminal or a log."""

import re
from collections.abc import Iterable, Sequence
from typing import IO

from memkit.environment import in_ci
from memkit.secrets.finder import mask_secrets
from memkit.text.words import one_line

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


# The same, but for the carriage returns that end the rows of CSV.
_OBEYED = re.compile(rf"(?!\r\n){_CONTROL.pattern}")
# GitHub's runner obeys a line that starts with two colons. It also obeys `##[` anywhere, and Azure's `##vso[`.
_RUNNER_COMMAND = re.compile(r"^([^\S\n]*)::", re.MULTILINE)


def safe(text: object) -> str:
    """Return text without secrets, and without the characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", mask_secrets(str(text)))


def inert(text: str, stream: IO[str]) -> str:
    """Escape what a terminal or a CI runner would obey. A file or a pipe elsewhere gets the text as it is."""
    if in_ci():
        text = (
            _RUNNER_COMMAND.sub(r"\1'::", text).replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b")
        )
    if in_ci() or stream.isatty():
        # JSON reads these escapes back as the characters.
        text = _OBEYED.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return text


def markdown_table(rows: Sequence[Sequence[object]]) -> str:
    """Write a table for a pull request or a job summary, where a cell must neither format, link nor mention anyone."""

    def line(cells: Iterable[object]) -> str:
        escaped = (re.sub(r"([\\`*_\[\]<>|&~$@!])", r"\\\1", one_line(safe(cell))) for cell in cells)
        return f"| {' | '.join(escaped)} |"

    return "\n".join([line(rows[0]), line(["---"] * len(rows[0])), *map(line, rows[1:])])
