"""The commands that memory forbids outright, and whether a command is one of them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memkit.model.passages import Passage, passages_of
from memkit.model.record import DEFINITIONS, Record

_CODE = r"`[^`\n]{2,80}`"
_COMMANDS = rf"(?P<commands>{_CODE}(?:(?:,|,? or|,? nor| ?/) ?{_CODE})*)"
# A rule with a condition, as in "never run `git push` without asking", cannot be judged from a command alone.
_OUTRIGHT = r"(?: directly| here| at all)?[*_]*\s*(?:$|[.;:!—–(]|- |, (?:use|it|since)|because|since)"
_PROHIBITIONS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        rf"\b(?:never|do not|don['’]t|must not)[*_]* (?:ever )?(?:(?:run|use|call|pass) )?{_COMMANDS}{_OUTRIGHT}",
        rf"\b(?:use|run)[*_]* {_CODE},? (?:not|never|instead of) {_COMMANDS}{_OUTRIGHT}",
        rf"{_COMMANDS} (?:is|are) [*_]*(?:forbidden|banned|prohibited|not allowed){_OUTRIGHT}",
    )
]
_CONDITION = re.compile(r"\b(?:if|when|while|unless|except|until|during|in|on|for)\b", re.IGNORECASE)
_WORD = re.compile(r"[\w./:@=+-]+")
_FIRST_WORD = re.compile(r"--[a-z][\w-]+|[a-z][\w.-]*")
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
        shapes = (shape for pattern in _PROHIBITIONS for shape in _shapes(pattern, passage.text))
        yield from (Ban(passage, shape) for shape in dict.fromkeys(shapes))


def _shapes(pattern: re.Pattern[str], text: str) -> Iterator[Shape]:
    for found in pattern.finditer(text):
        opening = re.split(r"[.!?]\s|\n", text[: found.start()])[-1]
        if _CONDITION.search(opening):
            continue
        for code in re.findall(_CODE, found["commands"]):
            words = [word for word in code.strip("`").split() if not word.startswith(("<", "..."))]
            if words and _FIRST_WORD.fullmatch(words[0]) and all(map(_WORD.fullmatch, words)):
                yield tuple(words)


def has_shape(words: list[str], shape: Shape) -> bool:
    """Tell whether a command begins with the shape's plain words, and has all its options."""
    while words[:1] == ["git"] and words[1:2] and words[1] in _GITS_OWN_OPTIONS:
        words = ["git", *words[3:]]
    if words[:1] == ["sudo"] and shape[0] != "sudo":
        words = words[1:]
    wanted = [word for word in shape if not word.startswith("-")]
    plain = [word for word in words if not word.startswith("-")]
    return plain[: len(wanted)] == wanted and all(word in words for word in shape)
