"""Each text's nearest texts by TF-IDF, in time proportional to their number."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from memkit.language.terms import query_terms, split_words
from memkit.language.word_lists.common import MOOD_WORDS, STOP_WORDS
from memkit.storage.cache import remembered
from memkit.text.groups import Numbering

Ids = NDArray[np.int64]
Weights = NDArray[np.float64]
Pair = tuple[float, int, int]
_ENDING = re.compile(r"(?<=...)(?:ing|ed|ies|es|(?<!s)s|e|y|ly)$")
# A text asks with its strongest terms, and a term answers with its strongest texts. That bounds the work.
_TERMS = 24
_TEXTS = 60
_BLOCK = 1000


@lru_cache(maxsize=1 << 17)
def stems(word: str) -> tuple[str, ...]:
    """Return a word's terms, cut short.

    Cutting a word short needs no knowledge of its language, and suits Turkish well.
    """
    terms = [term.replace("ı", "i") for term in query_terms(word)]
    if len(terms) > 1 and word.isascii():
        return (terms[0], *(stem for part in terms[1:] for stem in stems(part)))
    return tuple(
        _ENDING.sub("", term)[:6] if term.isalpha() else term
        for term in terms
        if len(term) > 1 and term not in STOP_WORDS and term not in MOOD_WORDS
    )


@remembered
def terms_of(text: str) -> dict[str, int]:
    """Count each term of a text."""
    return dict(Counter(chain.from_iterable(map(stems, split_words(text)))))


def _ranks(keys: Ids) -> Ids:
    """Return each item's place among those with its key. The keys are sorted."""
    return np.arange(len(keys)) - np.searchsorted(keys, keys)


def _strongest(keys: Ids, weights: Weights, most: int) -> Ids:
    """Return the positions of each key's greatest weights, by key."""
    order = np.lexsort((-weights, keys))
    return order[_ranks(keys[order]) < most]


class Vectors:
    """A sparse matrix of unit rows, as three parallel arrays."""

    def __init__(self, bags: Iterable[Mapping[str, float]]) -> None:
        numbers = Numbering()
        terms: list[int] = []
        counts: list[float] = []
        sizes: list[int] = []
        for bag in bags:
            terms += map(numbers.__getitem__, bag)
            counts += bag.values()
            sizes.append(len(bag))
        term = np.array(terms, np.int64)
        text = np.repeat(np.arange(len(sizes)), sizes)
        spread = np.bincount(term)
        # The constant keeps a word's weight up in a memory of a few lines, where every word is common.
        rarity = np.log((len(sizes) + 30) / spread)
        weight = np.sqrt(np.array(counts)) * rarity[term]
        weight /= np.sqrt(np.bincount(text, weight**2))[text]
        shared = spread[term] > 1
        self._text = text[shared]
        self._term = term[shared]
        self._weight = weight[shared]
        self._size = len(sizes)
        self.rarity: dict[str, float] = dict(zip(numbers, rarity.tolist(), strict=True))

    def telling_terms(self) -> list[list[str]]:
        """List, for each text, the strongest of its terms that another text has too."""
        names = list(self.rarity)
        chosen = _strongest(self._text, self._weight.round(6), _TERMS)
        found: list[list[str]] = [[] for _ in range(self._size)]
        for text, term in zip(self._text[chosen].tolist(), self._term[chosen].tolist(), strict=True):
            found[text].append(names[term])
        return found

    def nearest(
        self, asking: Sequence[bool], among: Sequence[bool], homes: Sequence[int], most: int, least: float
    ) -> list[Pair]:
        """List each asking text's nearest neighbours with their cosines, best first.

        Texts of one home count half, since they share words anyway.
        """
        text = self._text
        term = self._term
        weight = self._weight
        home = np.array(homes, np.int64)
        asks, answers = (np.flatnonzero(np.array(mask, bool)[text]) for mask in (asking, among))
        asks = asks[_strongest(text[asks], weight[asks], _TERMS)]
        answers = answers[_strongest(term[answers], weight[answers], _TEXTS)]
        starts = np.searchsorted(term[answers], np.arange(len(self.rarity) + 1))
        found: dict[tuple[int, int], float] = {}
        for block in np.split(asks, np.searchsorted(text[asks], np.arange(_BLOCK, self._size, _BLOCK))):
            sizes = starts[term[block] + 1] - starts[term[block]]
            ours = np.repeat(block, sizes)
            offsets = np.repeat(starts[term[block]] - np.cumsum(sizes) + sizes, sizes)
            theirs = answers[offsets + np.arange(len(ours))]
            # A pair is packed into one number, so that its products can be added up.
            codes, places = np.unique(text[ours] * self._size + text[theirs], return_inverse=True)
            first, second = np.divmod(codes, self._size)
            score = np.bincount(places, weight[ours] * weight[theirs]) / (1 + (home[first] == home[second]))
            kept = np.flatnonzero((score >= least) & (first != second))
            kept = kept[_strongest(first[kept], score[kept], most)]
            for a, b, value in zip(*(array[kept].tolist() for array in (first, second, score)), strict=True):
                pair = (a, b) if a < b else (b, a)
                # Rounded, so that the last bits of a sum cannot change the order between machines.
                found[pair] = max(round(value, 6), found.get(pair, 0))
        return sorted(((value, a, b) for (a, b), value in found.items()), reverse=True)
