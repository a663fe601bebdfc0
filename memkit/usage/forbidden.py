"""The commands that memory forbids outright, and whether a command is one of them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memkit.model.command_rules import forbidden
from memkit.model.passages import Passage, passages_of
from memkit.model.record import DEFINITIONS, Record

_WORD = re.compile(r"[\w./:@=+-]+")
_ONLY_LOOKING = frozenset({"list", "show", "status", "--help", "--version", "--dry-run"})
_GITS_OWN_OPTIONS = ("-C", "-c")

Shape = tuple[str, ...]
"""The words of a forbidden command, as the rule gives them."""


class Ban(NamedTuple):
    passage: Passage
    shape: Shape


def bans_in(record: Record) -> Iterator[Ban]:
    """Yield what a record forbids. A skill's rules hold only while it is used, and a log's are past."""
    if not record.live or record.kind in DEFINITIONS or record.category == "log" or "`" not in record.text:
        return
    for passage in passages_of(record):
        for command in dict.fromkeys(rule.command for rule in forbidden(passage)):
            shape = tuple(word for word in command.split() if not word.startswith(("<", "...")))
            if all(map(_WORD.fullmatch, shape)):
                yield Ban(passage, shape)


def has_shape(words: list[str], shape: Shape) -> bool:
    """Tell whether a command begins with the shape's plain words, has all its options, and does more than look."""
    while words[:1] == ["git"] and words[1:2] and words[1] in _GITS_OWN_OPTIONS:
        words = ["git", *words[3:]]
    if words[:1] == ["sudo"] and shape[0] != "sudo":
        words = words[1:]
    wanted = [word for word in shape if not word.startswith("-")]
    plain = [word for word in words if not word.startswith("-")]
    following = [*plain[len(wanted) :][:1], *(word for word in words if word.startswith("-"))]
    if _ONLY_LOOKING.intersection(following).difference(shape):
        return False
    return plain[: len(wanted)] == wanted and all(word in words for word in shape)
