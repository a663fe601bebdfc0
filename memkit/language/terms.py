"""Text as search terms. `assets/terms.js` splits it in the browser by the same rules."""

import re
import unicodedata
from functools import cache

from memkit.language.chinese import simplified
from memkit.language.word_lists.common import STOP_WORDS
from memkit.text.words import CJK

UNSPACED = f"{CJK}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
"""Scripts that put no space between words: also Thai, Lao, Burmese and Khmer."""
ACCENTS = "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u20d0-\u20ff\ufe00-\ufe0f]"
"""Marks that people leave out when they type. The vowel signs of Indian scripts are not among them."""
PLAIN_LETTERS = dict(zip("đðøłħıςßæœ", [*"ddolhiσ", "ss", "ae", "oe"], strict=True))

_LANGUAGE = r"[CcFfGg](?:\+\+|#)"
_ASCII_WORD = re.compile(rf"{_LANGUAGE}|[A-Za-z0-9]+(?:_+[A-Za-z0-9]+)*")
_PART = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|_")
_PLAIN_LETTERS = str.maketrans(PLAIN_LETTERS)


@cache
def _any_word() -> re.Pattern[str]:
    # `re` has no class for combining marks, and `\w` leaves them out.
    marks = "".join(c for c in map(chr, range(0x300, 0xFE30)) if unicodedata.category(c)[0] == "M")
    letters = rf"[^\W_{UNSPACED}]+(?:[{marks}]+[^\W_{UNSPACED}]*)*"
    return re.compile(rf"{_LANGUAGE}|{letters}(?:_+{letters})*|[{UNSPACED}]+")


def word_pattern(text: str) -> re.Pattern[str]:
    if text.isascii():
        return _ASCII_WORD
    return _any_word()


def split_words(text: str) -> list[str]:
    """Split text into words and identifiers as written, and unbroken runs of a script without spaces."""
    return word_pattern(text).findall(unicodedata.normalize("NFKC", text))


def is_run(word: str) -> bool:
    return not word.isascii() and re.match(f"[{UNSPACED}]", word) is not None


def is_compound(word: str) -> bool:
    return _COMPOUND.search(word) is not None


def fold(text: str) -> str:
    """Return text in lower case and without accents."""
    if text.isascii():
        return text.lower()
    return re.sub(ACCENTS, "", unicodedata.normalize("NFKD", text)).lower().translate(_PLAIN_LETTERS)


def literal(word: str) -> list[str]:
    """Return the terms that a text has where it has this very word. For a run, they are its pairs of characters."""
    if is_run(word):
        run = simplified(word)
        return [run[n : n + 2] for n in range(max(len(run) - 1, 1))]
    if word.lower() in STOP_WORDS:
        return []
    return list(filter(None, [fold(word)]))


def query_terms(word: str) -> list[str]:
    """Return the word itself, and an identifier's other spelling and its parts."""
    terms = literal(word)
    if terms and is_compound(word):
        parts = _PART.findall(word) if word.isascii() else word.split("_")
        terms += [terms[0].replace("_", ""), *(term for part in parts for term in literal(part))]
        return list(dict.fromkeys(terms))
    return terms


def expand(word: str) -> list[str]:
    """Return all terms that find a word. A run is also found by each of its characters, and C++ by its letter."""
    if word.endswith(("+", "#")):
        return [word.lower(), word[0].lower()]
    return [*query_terms(word), *(simplified(word) if len(word) > 1 and is_run(word) else ())]
