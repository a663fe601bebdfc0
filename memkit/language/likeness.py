"""Finds the texts that share most of their words."""

from collections.abc import Iterable, Sequence, Set
from functools import lru_cache, partial
from hashlib import blake2b
from itertools import chain

from memkit.language.neighbours import Vectors
from memkit.language.terms import literal, split_words
from memkit.storage.cache import recall, remembered

_CANDIDATES = 8
"""How many of a text's nearest neighbours are compared with it word for word."""
_LEAST_COSINE = 0.05
"""Far below that of any near duplicate. It only spares sorting the many pairs that share a common word."""
_SAMPLE = 64
"""How many of a text's words are used to find its nearest neighbours."""
_literal = lru_cache(maxsize=1 << 17)(literal)


@remembered
def content_words(text: str) -> set[str]:
    """Return a text's words as they are spelt, without case, accents and stop words."""
    return _words(text)


def _words(text: str) -> set[str]:
    return set(chain.from_iterable(map(_literal, set(split_words(text)))))


@remembered
def _sample(text: str) -> list[str]:
    """Return the words that come first in one shuffled order, so that texts which are alike have like samples."""
    return sorted(sorted(_words(text), key=_place_when_shuffled)[:_SAMPLE])


@lru_cache(maxsize=1 << 17)
def _place_when_shuffled(word: str) -> int:
    return int.from_bytes(blake2b(word.encode(), digest_size=6).digest())


def overlap(first: Set[str], second: Set[str]) -> float:
    """Return the shared words as a part of all the words of both."""
    shared = len(first & second)
    if not shared:
        return 0.0
    return shared / (len(first) + len(second) - shared)


def alike_pairs(texts: Sequence[str], least: float) -> list[tuple[int, int]]:
    """List the numbers of the texts whose `overlap` is at least this, in order."""
    work = partial(_alike_pairs, texts, least)
    return recall("alike", (str(least), *texts), list[tuple[int, int]], work, is_shareable=True)


def _alike_pairs(texts: Sequence[str], least: float) -> list[tuple[int, int]]:
    samples = list(map(_sample, texts))
    vectors = Vectors(dict.fromkeys(sample, 1.0) for sample in samples)
    everyone = [True] * len(texts)
    candidates = vectors.nearest(everyone, everyone, range(len(texts)), _CANDIDATES, _LEAST_COSINE)

    def are_alike(a: int, b: int) -> bool:
        # Samples differ by chance, but not by half.
        if overlap(set(samples[a]), set(samples[b])) < least / 2:
            return False
        return overlap(content_words(texts[a]), content_words(texts[b])) >= least

    return sorted((a, b) for _, a, b in candidates if are_alike(a, b))


def groups_of(pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    """Group the numbers that the pairs connect, by union-find."""
    parent: dict[int, int] = {}

    def root(node: int) -> int:
        while parent.setdefault(node, node) != node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    for first, second in pairs:
        top = root(first)
        parent[root(second)] = top
    groups: dict[int, list[int]] = {}
    for node in sorted(parent):
        groups.setdefault(root(node), []).append(node)
    return list(groups.values())
