"""Text as search terms. `assets/search.js` splits a query in the browser by the same rules."""

import re
import unicodedata
from itertools import filterfalse

from memkit.text.words import CJK, CJK_CHAR

_WORD = re.compile(rf"[{CJK}]+|[^\W_{CJK}]+(?:_+[^\W_{CJK}]+)*")
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]*[.,]?")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+\d*|\d+")
_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|\w_\w")

STOP_WORDS = frozenset(
    """a about an and any are as at be been being but by can could did do does doing for from had has have
    he her him his how i if in into is it its me my of on or our s she should so such t than that
    the their them then there these they this those to us was we were what when where which who whom
    whose why will with would you your""".split()
)


def split_words(text: str) -> list[str]:
    """Words and identifiers as written, and each unbroken run of Chinese, Japanese or Korean."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    return _WORD.findall(text)


def expand(word: str) -> list[str]:
    """All that finds a word: itself, an identifier's parts, or a run's characters and their pairs."""
    if CJK_CHAR.match(word):
        return [*word, *(word[n : n + 2] for n in range(len(word) - 1))]
    if not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    whole = word.casefold().replace("_", "")
    if not _COMPOUND.search(word):
        return [whole]
    parts = _PART.findall(word) if word.isascii() else word.split("_")
    return [whole, *(part.casefold() for part in parts)]


def query_terms(word: str) -> list[str]:
    """Like `expand`, but a run of several characters is asked for by its pairs alone."""
    terms = expand(word)
    return terms[len(word) :] if len(word) > 1 and CJK_CHAR.match(word) else terms


def hidden_terms(text: str) -> list[str]:
    """The terms inside identifiers, paths, versions and unbroken runs, which splitting at spaces would miss."""
    chunks = dict.fromkeys(filterfalse(_PLAIN_WORD.fullmatch, text.split()))
    return list(
        dict.fromkeys(
            term
            for chunk, whole in zip(chunks, map(str.lower, chunks), strict=True)
            for word in split_words(chunk)
            for term in expand(word)
            if term != whole
        )
    )
