"""Tell whether two near-identical statements disagree."""

import re
from collections import Counter
from typing import NamedTuple

from rapidfuzz.distance import Indel

from memkit.language.terms import is_run, split_words
from memkit.language.word_lists.common import FILLER_WORDS, NUMBER_WORDS
from memkit.language.word_lists.rules import NEGATION
from memkit.storage.cache import remembered

# Dates and the numbers of tickets, steps and the like name things; they claim nothing.
_LABEL = re.compile(
    r"\d{4}-\d\d-\d\d(?:t[\d:]+z?)?|#\d+|\b[a-z]+[-_]\d+\b(?!\.\d)"
    r"|\b(?:pr|issue|step|phase|round|item|note|rule|fact|entry|case|line|number|task|room|decision) \d+\b"
)
_NUMBER = re.compile(r"(?<![a-z\d.])v?((?:(?<= )-)?\d+(?:[.,]\d+)*)")
_LONG_TEXT = 40


class Statement(NamedTuple):
    words: tuple[str, ...]
    """Without negations, numbers and filler."""
    negations: int
    numbers: tuple[str, ...]
    labels: tuple[str, ...]


@remembered
def parse_statement(text: str) -> Statement:
    text = text.lower()
    labels = _LABEL.findall(text)
    text, negations = NEGATION.subn(" ", _LABEL.sub(" ", text) if labels else text)
    numbers = [number.replace(",", "") for number in _NUMBER.findall(text)]
    words = _words(_NUMBER.sub(" ", text))
    numbers += [NUMBER_WORDS[word] for word in words if word in NUMBER_WORDS]
    kept = (word.removesuffix("s") for word in words if word not in FILLER_WORDS and word not in NUMBER_WORDS)
    return Statement(tuple(kept), negations, tuple(numbers), tuple(labels))


def _words(text: str) -> list[str]:
    """Split a text into words. In a script without spaces, each character counts as one."""
    words: list[str] = []
    for word in split_words(text):
        words += list(word) if is_run(word) else filter(None, word.split("_"))
    return words


def restates(first: Statement, second: Statement, similarity: float) -> bool:
    """Tell whether two texts that share most words say the same.

    A short one must have the same figures, and its words in much the same order.
    """
    if len(first.words) > _LONG_TEXT:
        return True
    same_figures = (first.numbers, first.labels) == (second.numbers, second.labels)
    order = Indel.normalized_similarity(first.words, second.words)
    return same_figures and len(first.words) >= 3 and order > similarity


def disagreement(first: Statement, second: Statement) -> str | None:
    """Return what they differ by, if it is little but a negation or a number."""
    leeway = min(3, len(first.words) // 6)
    if first.labels != second.labels or abs(len(first.words) - len(second.words)) > leeway:
        return None
    if (first.negations, first.numbers) == (second.negations, second.numbers):
        return None
    a = Counter(first.words)
    b = Counter(second.words)
    if (a - b).total() + (b - a).total() > leeway:
        return None
    if (first.negations - second.negations) % 2:
        return "a negation"
    changed = set(first.numbers) - set(second.numbers) and set(second.numbers) - set(first.numbers)
    if changed and not (a - b and b - a):
        return "a number or version"
    return None
