"""Where each term occurs. `memory.search` reads this in memory, and the site's pages from files."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain

import numpy as np
import Stemmer
from numpy.typing import NDArray

from memkit.language.terms import expand, split_words
from memkit.storage.cache import recall
from memkit.text.groups import Numbering, grouped

Numbers = NDArray[np.int32]
_Occurrences = tuple[str, bytes, bytes, list[int]]
_BATCH = 200
_expand = lru_cache(maxsize=1 << 16)(expand)


def _occurrences(texts: Sequence[str]) -> _Occurrences:
    """Return the distinct terms; each occurrence's term, by its number among those, and its place; and each text's
    count.
    """
    # Each distinct word is expanded once, and arrays do the rest.
    words = Numbering()
    terms = Numbering()
    written = array("i")
    counts = []
    for text in map(split_words, texts):
        written.extend(map(words.__getitem__, text))
        counts.append(len(text))
    expansions = list(map(_expand, words))
    sizes = np.fromiter(map(len, expansions), np.int32)
    stream = np.frombuffer(written, np.int32)
    repeats = sizes[stream]
    numbers = np.fromiter(map(terms.__getitem__, chain.from_iterable(expansions)), np.int32)
    term_at = numbers[np.repeat(_starts(sizes)[stream], repeats) + _counting(repeats)]
    places = np.repeat(_counting(np.array(counts, np.int32)), repeats)
    lengths = np.bincount(np.repeat(np.arange(len(counts)), counts), repeats, len(counts))
    return "\0".join(terms), term_at.tobytes(), places.tobytes(), lengths.astype(int).tolist()


class Postings:
    """Where each term occurs. Texts are numbered from 0, and so are the places of the words in each."""

    def __init__(self, texts: Iterable[str]) -> None:
        terms = Numbering()
        lengths: list[int] = []
        parts = [np.zeros(0, np.int32)]
        places = []
        for batch in _batches(tuple(texts)):
            work = partial(_occurrences, batch)
            own, numbers, more_places, more_lengths = recall("postings", batch, _Occurrences, work)
            renumbered = np.fromiter(map(terms.__getitem__, own.split("\0") if own else ()), np.int32)
            parts.append(renumbered[np.frombuffer(numbers, np.int32)])
            places.append(more_places)
            lengths += more_lengths
        term_at = np.concatenate(parts)
        self.lengths = np.array(lengths, np.int64)
        """How many terms each text has."""
        # With its place packed beside each term, a plain sort is a stable one, and several times quicker.
        order = np.sort(term_at.astype(np.int64) << 32 | np.arange(len(term_at))).astype(np.int32)
        self._texts = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[order]
        self._places = np.frombuffer(b"".join(places), np.int32)[order]
        self._bounds = [0, *np.bincount(term_at).cumsum().tolist()]
        self._numbers = dict(terms)
        self.size = len(order)
        self.stems: dict[str, str] = dict(
            zip(terms, Stemmer.Stemmer("english", 0).stemWords(list(terms)), strict=True)
        )
        self.forms = grouped(zip(self.stems.values(), self.stems, strict=True))

    def of(self, term: str) -> tuple[Numbers, Numbers]:
        """Return the text and the place of each occurrence, in order."""
        number = self._numbers.get(term)
        if number is None:
            span = slice(0)
        else:
            span = slice(*self._bounds[number : number + 2])
        return self._texts[span], self._places[span]

    def steps(self) -> Callable[[str], tuple[memoryview, memoryview]]:
        """Return a function like `of`, which gives each text after a term's first by its distance from the one
        before.
        """
        steps = np.diff(self._texts, prepend=np.int32(0))
        firsts = self._bounds[:-1]
        steps[firsts] = self._texts[firsts]
        texts = steps.data
        places = self._places.data
        bounds = self._bounds

        def of(term: str) -> tuple[memoryview, memoryview]:
            start = bounds[number := self._numbers[term]]
            end = bounds[number + 1]
            return texts[start:end], places[start:end]

        return of

    @cached_property
    def by_initial(self) -> dict[str, dict[str, int]]:
        """How common each term is, so roughly that one more record seldom changes it."""
        found: dict[str, dict[str, int]] = {}
        for number, term in enumerate(self._numbers):
            occurrences = self._bounds[number + 1] - self._bounds[number]
            found.setdefault(term[0], {})[term] = occurrences.bit_length()
        return found


def shard_of(word: str, shards: int) -> int:
    """Return which of the site's files has a word. `assets/postings.js` has the same hash."""
    return int.from_bytes(word.encode()) % 1_000_003 % shards


def _batches(texts: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Cut texts into batches. They come oldest first, so a new one leaves the earlier batches in the cache."""
    return (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))


def _starts(sizes: Numbers) -> Numbers:
    return np.asarray(sizes.cumsum() - sizes, np.int32)


def _counting(sizes: Numbers) -> Numbers:
    """Count up to each size: 0, 1, 2, 0, 1 for the sizes 3 and 2."""
    return np.arange(sizes.sum(), dtype=np.int32) - np.repeat(_starts(sizes), sizes)
