"""Tell whether two near-identical statements disagree."""

import re
from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple

from memkit.language.terms import STOP_WORDS
from memkit.text.words import CJK

_NEGATION = re.compile(
    r"\b(?:never|not|no(?: longer)?|cannot|without|avoid|\w+n['’]t|dont)\b|不要|不得|不能|不可|不必|禁止|无需|不|别|勿"
)
# Dates and the numbers of tickets, steps and the like name things; they claim nothing.
_LABEL = re.compile(
    r"\d{4}-\d\d-\d\d(?:t[\d:]+z?)?|#\d+|\b[a-z]+[-_]\d+\b(?!\.\d)"
    r"|\b(?:pr|issue|step|phase|round|item|note|rule|fact|entry|case|line|number|task|room|decision) \d+\b"
)
_NUMBER = re.compile(r"(?<![a-z\d.])v?((?:(?<= )-)?\d+(?:[.,]\d+)*)")
_WORD = re.compile(rf"[{CJK}]|[^\W_{CJK}]+(?:\+\+|#)?")
_LONG_WORD = re.compile(r"[a-z]{8,}")  # Longer than any negation, number or filler.
_LONG_TEXT = 40
_NUMBER_WORDS = {"once": "1", "twice": "2"} | {
    word: str(n)
    for n, word in enumerate(
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 1
    )
}
_FILLER = STOP_WORDS | {"always", "must", "may", "ever", "times", "time", "必", "须", "要", "需"}


class Statement(NamedTuple):
    words: tuple[str, ...]
    """Without negations, numbers and filler."""
    negations: int
    numbers: tuple[str, ...]
    labels: tuple[str, ...]


def parse_statement(text: str) -> Statement:
    text = text.lower()
    labels = _LABEL.findall(text)
    text, negations = _NEGATION.subn(" ", _LABEL.sub(" ", text) if labels else text)
    numbers = [number.replace(",", "") for number in _NUMBER.findall(text)]
    words = _WORD.findall(_NUMBER.sub(" ", text) if numbers else text)
    numbers += [_NUMBER_WORDS[word] for word in words if word in _NUMBER_WORDS]
    kept = (word.removesuffix("s") for word in words if word not in _FILLER and word not in _NUMBER_WORDS)
    return Statement(tuple(kept), negations, tuple(numbers), tuple(labels))


def rough_key(text: str) -> frozenset[str]:
    """Its long words: the same for statements with the same words, and much cheaper than parsing them."""
    return frozenset(
        word.removesuffix("s") for word in _LONG_WORD.findall(text.lower()) if len(word.removesuffix("s")) > 7
    )


def restates(first: Statement, second: Statement, similarity: float) -> bool:
    """Sharing words is not enough: a short text must have the same figures, and its words in much the same order."""
    if len(first.words) > _LONG_TEXT:
        return True
    same_figures = (first.numbers, first.labels) == (second.numbers, second.labels)
    order = SequenceMatcher(None, first.words, second.words, autojunk=False)
    return same_figures and len(first.words) >= 3 and order.ratio() > similarity


def disagreement(first: Statement, second: Statement) -> str | None:
    """What they differ by, if it is little but a negation or a number."""
    a, b = Counter(first.words), Counter(second.words)
    if first.labels != second.labels or (a - b).total() + (b - a).total() > min(3, len(first.words) // 6):
        return None
    if (first.negations - second.negations) % 2:
        return "a negation"
    changed = set(first.numbers) - set(second.numbers) and set(second.numbers) - set(first.numbers)
    return "a number or version" if changed and not (a - b and b - a) else None
