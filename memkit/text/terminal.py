"""Text that is fit for a terminal or a log."""

import os
import re
from collections.abc import Iterable, Sequence

from memkit.text.secrets import mask_secrets
from memkit.text.words import one_line

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def in_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def safe(text: object) -> str:
    """Without secrets, and without the characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", mask_secrets(str(text)))


def markdown_table(rows: Sequence[Sequence[object]]) -> str:
    """For a pull request or a job summary, where a cell must neither format, link nor mention anyone."""

    def line(cells: Iterable[object]) -> str:
        escaped = (re.sub(r"([\\`*_\[\]<>|&~$@!])", r"\\\1", one_line(safe(cell))) for cell in cells)
        return f"| {' | '.join(escaped)} |"

    return "\n".join([line(rows[0]), line(["---"] * len(rows[0])), *map(line, rows[1:])])
