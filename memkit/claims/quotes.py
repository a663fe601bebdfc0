"""Finds a quote in a file, whatever a formatter has done to its white space."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memkit.text.encoding import decode
from memkit.text.limits import UnreadableError

_WORD = re.compile(r"\w+")
_TOKEN = re.compile(r"\w+|\S")
_SPLITS_A_WORD = re.compile(r"(?<=\w)\w")
_WHOLE_NUMBER = re.compile(r"(?<![\w.])\d+$")
_FRACTION = re.compile(r"\.\d")
_OPERATOR = re.compile(r"[ \t]*(?:[*+%|&.-]|/(?![/*]))")
_COMMENT = re.compile(r"[ \t]*(?:#|//)")
_LONGEST_LINE = 1000


class Occurrence(NamedTuple):
    start: int
    is_commented_out: bool
    goes_on: bool
    """An operator follows it, as one follows `LIMIT = 5` in `LIMIT = 5 * 60`."""


def pattern_for(quote: str) -> re.Pattern[str]:
    """Return the pattern of a quote, in which only the white space between two words must stay."""
    parts: list[str] = []
    follows_a_word = False
    for token in _TOKEN.findall(quote):
        is_word = bool(_WORD.match(token))
        if parts:
            parts.append(r"\s++" if is_word and follows_a_word else r"\s*+")
        parts.append(re.escape(token))
        follows_a_word = is_word
    return re.compile("".join(parts))


def may_have(text: str, quote: str) -> bool:
    """Tell quickly whether a text has all of a quote's words."""
    return all(word in text for word in _WORD.findall(quote))


def occurrences(text: str, quote: str) -> Iterator[Occurrence]:
    """Yield where a quote stands and splits no word or number. `RETRIES = 3` is not in `RETRIES = 30`, or in `3.5`."""
    quote = quote.strip()
    if not quote or not may_have(text, quote):
        return
    for start, end in _spans(text, quote):
        splits_a_number = _FRACTION.match(text, end) and _WHOLE_NUMBER.search(quote)
        if not (splits_a_number or _SPLITS_A_WORD.match(text, start) or _SPLITS_A_WORD.match(text, end)):
            line_start = text.rfind("\n", max(start - _LONGEST_LINE, 0), start) + 1
            yield Occurrence(start, bool(_COMMENT.match(text, line_start)), bool(_OPERATOR.match(text, end)))


def _spans(text: str, quote: str) -> Iterator[tuple[int, int]]:
    """Yield the exact matches first. Mostly one of them serves, and that spares compiling a pattern."""
    start = text.find(quote)
    while start >= 0:
        yield start, start + len(quote)
        start = text.find(quote, start + 1)
    yield from (match.span() for match in pattern_for(quote).finditer(text))


def text_of(data: bytes) -> str:
    """Return a file's text. A binary file has none."""
    try:
        return decode(data)
    except UnreadableError:
        return ""
