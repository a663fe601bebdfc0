"""Finds characters that a person cannot see and a model reads."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memkit.secrets.finder import mask_secrets

_TAG_OFFSET = 0xE0000
_BLACK_FLAG = "\U0001f3f4"
_RUN = re.compile(
    # A region's flag is a black flag, up to six tags for its code, and a cancel tag.
    r"(?P<flag>\U0001f3f4[\U000e0030-\U000e0039\U000e0061-\U000e007a]{3,6}\U000e007f)"
    r"|(?P<tags>[\U000e0000-\U000e007f]+)"
    # One selector chooses a glyph, and emoji and some scripts need a joiner or two.
    r"|(?P<selectors>[\ufe00-\ufe0f\U000e0100-\U000e01ef]{4,})"
    r"|(?P<zero_width>[\u200b-\u200d\u2060-\u2064\ufeff]{8,})"
    r"|(?P<override>[\u202d\u202e])"
)
_ANY_INVISIBLE = re.compile(
    r"[\u200b-\u200d\u202d\u202e\u2060-\u2064\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]"
)
"""Several times quicker to look for than a run."""
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


class Hidden(NamedTuple):
    start: int
    end: int
    what: str
    spelt: str = ""
    """What it says, where that can be told."""


def find_hidden(text: str) -> Iterator[Hidden]:
    """Yield each run of invisible characters that no emoji or script calls for."""
    for found in _runs(text):
        run = found[0]
        if found.lastgroup == "tags":
            yield Hidden(
                *found.span(), "tag characters", _printable(bytes(ord(c) - _TAG_OFFSET for c in run))
            )
        elif found.lastgroup == "selectors":
            yield Hidden(*found.span(), "variation selectors", _printable(bytes(map(_selected_byte, run))))
        elif found.lastgroup == "zero_width":
            yield Hidden(*found.span(), f"{len(run):,} characters without width")
        elif found.lastgroup == "override" and not _is_near_right_to_left(text, found.start()):
            yield Hidden(*found.span(), "a character that changes the order in which text is shown")


def _runs(text: str) -> Iterator[re.Match[str]]:
    position = len(text) if text.isascii() else 0
    while invisible := _ANY_INVISIBLE.search(text, position):
        start = invisible.start()
        is_after_flag = text[start - 1 : start] == _BLACK_FLAG
        found = (is_after_flag and _RUN.match(text, start - 1)) or _RUN.match(text, start)
        position = found.end() if found else start + 1
        if found:
            yield found


def _selected_byte(selector: str) -> int:
    """Return a selector's number. There are 256, so a run of them can spell any bytes."""
    code = ord(selector)
    return code - 0xFE00 if code <= 0xFE0F else code - 0xE0100 + 16


def _printable(data: bytes) -> str:
    text = data.decode(errors="ignore")
    return "".join(character if character.isprintable() else " " for character in text).strip()


def _is_near_right_to_left(text: str, position: int) -> bool:
    return _RIGHT_TO_LEFT.search(text, max(0, position - 200), position + 200) is not None


def revealed(text: str, escape: Callable[[str], str] = str) -> str:
    """Put a visible notice in the place of each hidden run."""
    parts = []
    position = 0
    for hidden in find_hidden(text):
        parts += [
            text[position : hidden.start],
            f"⟦invisible text: {escape(mask_secrets(hidden.spelt)) or hidden.what}⟧",
        ]
        position = hidden.end
    return "".join([*parts, text[position:]])
