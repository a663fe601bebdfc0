"""How OpenClaw fits a file into a budget: it keeps both ends. Sizes are in UTF-16 units."""

import re
from typing import NamedTuple

from memkit.text.encoding import utf16_length

_URGENT = "AGENTS[.]md|scoped|required|must|never|do not|before subtree|security|secret|credential"
_FIRST_CHOICE = re.compile(rf"\b(?:{_URGENT})\b", re.IGNORECASE | re.ASCII)
_RULE_LIKE = re.compile(
    rf"^(?:#{{1,6}}|[-*+]|\d+[.)]) \S|\b(?:{_URGENT}|owner|test|validation|command|commit|push|github|pr)\b",
    re.IGNORECASE | re.ASCII,
)
_DIGEST_LINE = 240


class Piece(NamedTuple):
    text: str
    row: int | None = None
    """Which line of the file it comes from, counted from 0. A marker comes from none."""


def _head(text: str, units: int) -> str:
    return text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore")


def _ends(text: str, head: int, middle: list[Piece], tail: int) -> list[Piece]:
    end = ""
    if tail:
        end = text.encode("utf-16-le")[-2 * tail :].decode("utf-16-le", "ignore")
    first = text.count("\n") - end.count("\n")
    return [*_lines(_head(text, head), 0), *middle, *_lines(end, first)]


def _lines(text: str, first: int) -> list[Piece]:
    if not text:
        return []
    return [Piece(line, row) for row, line in enumerate(text.split("\n"), first)]


def size(pieces: list[Piece]) -> int:
    return utf16_length("\n".join(piece.text for piece in pieces))


def fit(name: str, text: str, limit: int) -> list[Piece]:
    """Return the lines that the agent is shown."""
    if utf16_length(text) <= limit:
        return _lines(text, 0)
    if name == "AGENTS.md":
        return _with_digest(name, text, limit)
    return _without_middle(name, text, limit)


def _markers(name: str, text: str, kept: str) -> tuple[Piece, Piece]:
    return (
        Piece(f"[...truncated, read {name} for full content...]"),
        Piece(f"…(truncated {name}: kept {kept} chars of {utf16_length(text)})…"),
    )


def _without_middle(name: str, text: str, limit: int) -> list[Piece]:
    def marker(head: int, tail: int) -> list[Piece]:
        return [Piece(""), *_markers(name, text, f"{head}+{tail}"), Piece("")]

    head = tail = 0
    # The marker states the sizes, and so changes them.
    for _ in range(3):
        room = max(0, limit - size(marker(head, tail)) - bool(head) - bool(tail))
        head = room * 3 // 4
        tail = room // 4
    return _ends(text, head, marker(head, tail), tail)


def _with_digest(name: str, text: str, limit: int) -> list[Piece]:
    head = int(limit * 0.45)
    tail = int(limit * 0.15)
    digest, omitted = _digest(text, int(limit * 0.35))
    while True:
        opening, closing = _markers(name, text, f"{head}+policy {size(digest)}+{tail}")
        middle = [opening, *([Piece(f"[Policy digest from {name}]"), *digest] if digest else ())]
        if omitted:
            middle.append(Piece(f"[...{omitted} more policy lines omitted...]"))
        pieces = _ends(text, head, [*middle, closing], tail)
        excess = size(pieces) - limit
        if excess <= 0 or not (tail or head):
            return pieces
        if tail:
            tail = max(0, tail - excess)
        else:
            head = max(0, head - excess)


def _digest(text: str, room: int) -> tuple[list[Piece], int]:
    """Return the rule-like lines that fit, the most urgent first, and how many do not."""
    lines = [" ".join(line.split()) for line in text.split("\n")]
    lines = [_head(s, _DIGEST_LINE - 1) + "…" if utf16_length(s) > _DIGEST_LINE else s for s in lines]
    rows = [row for row, line in enumerate(lines) if _RULE_LIKE.search(line)]
    chosen: list[int] = []
    for row in sorted(rows, key=lambda row: not _FIRST_CHOICE.search(lines[row])):
        cost = utf16_length(lines[row]) + bool(chosen)
        if cost <= room:
            chosen.append(row)
            room -= cost
    return [Piece(lines[row], row) for row in sorted(chosen)], len(rows) - len(chosen)
