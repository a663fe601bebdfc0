"""Cuts a text into stretches of one passage or a few sentences each, which is what a model embeds best."""

import re
from typing import NamedTuple

from memkit.markdown.plain_text import flattened, rough_passages
from memkit.storage.cache import remembered

_PIECE = re.compile(r".{1,400}$|.{100,399}[.!?] |.{1,400} |.{1,400}")
"""A long passage is cut, at the end of a sentence where it can be. A result can then show all of a piece."""


class Stretch(NamedTuple):
    text: str
    """As it reads, without markdown."""
    line: int
    """Counted from 0."""
    start: int
    """Its place among the characters of all the passages, joined by spaces."""


@remembered
def stretches_of(text: str) -> list[Stretch]:
    """Cut a text into stretches. There is at least one."""
    found: list[Stretch] = []
    line = 0
    start = 0
    for passage in rough_passages(text):
        first_line = line + len(passage) - len(passage.lstrip("\n"))
        line += passage.count("\n")
        plain = flattened(passage)
        if not plain:
            continue
        pieces = _PIECE.finditer(plain)
        found += [Stretch(piece[0].rstrip(), first_line, start + piece.start()) for piece in pieces]
        start += len(plain) + 1
    return found or [Stretch("", 0, 0)]
