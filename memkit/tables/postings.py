"""Where each term occurs. `memory.search` reads this in memory, and the site's pages from files."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain

import numpy as np
import Stemmer
from numpy.typing import NDArray

from memkit.text.groups import grouped
from memkit.text.terms import expand, split_words

Numbers = NDArray[np.int32]


class _Numbering(dict[str, int]):
    def __missing__(self, key: str) -> int:
        self[key] = len(self)
        return self[key]


class Postings:
    """Texts are numbered from 0, and so are the places of the words in each."""

    def __init__(self, texts: Iterable[str]) -> None:
        # Each distinct word is expanded once, and arrays do the rest.
        words, terms = _Numbering(), _Numbering()
        written = [np.fromiter(map(words.__getitem__, split_words(text)), np.int32) for text in texts]
        expansions = [[terms[term] for term in expand(word)] for word in words]
        sizes = np.fromiter(map(len, expansions), np.int32)
        stream, counts = np.concatenate([np.zeros(0, np.int32), *written]), [len(w) for w in written]
        repeats = sizes[stream]
        term_at = np.fromiter(chain.from_iterable(expansions), np.int32)[
            np.repeat(_starts(sizes)[stream], repeats) + _counting(repeats)
        ]
        texts_at = np.repeat(np.repeat(np.arange(len(counts), dtype=np.int32), counts), repeats)
        order = np.argsort(term_at, kind="stable")
        self._texts = texts_at[order]
        self._places = np.repeat(_counting(np.array(counts, np.int32)), repeats)[order]
        self._bounds = [0, *np.bincount(term_at).cumsum().tolist()]
        self._numbers = dict(terms)
        self.size = len(order)
        self.lengths = np.bincount(texts_at, minlength=len(counts))
        """How many terms each text has."""
        self.stems: dict[str, str] = dict(
            zip(terms, Stemmer.Stemmer("english", 0).stemWords(list(terms)), strict=True)
        )
        self.forms = grouped((stem, term) for term, stem in self.stems.items())

    def of(self, term: str) -> tuple[Numbers, Numbers]:
        """The text and the place of each occurrence, in order."""
        number = self._numbers.get(term)
        span = slice(0) if number is None else slice(*self._bounds[number : number + 2])
        return self._texts[span], self._places[span]

    @cached_property
    def by_initial(self) -> dict[str, dict[str, int]]:
        """How common each term is, so roughly that one more record seldom changes it."""
        found: dict[str, dict[str, int]] = {}
        for number, term in enumerate(self._numbers):
            occurrences = self._bounds[number + 1] - self._bounds[number]
            found.setdefault(term[0], {})[term] = occurrences.bit_length()
        return found


def _starts(sizes: Numbers) -> Numbers:
    return np.asarray(sizes.cumsum() - sizes, np.int32)


def _counting(sizes: Numbers) -> Numbers:
    """0, 1, 2, 0, 1 for the sizes 3 and 2."""
    return np.arange(sizes.sum(), dtype=np.int32) - np.repeat(_starts(sizes), sizes)
