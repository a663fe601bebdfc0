"""Finds the texts that share most of their words."""

from collections.abc import Iterable, Sequence, Set
from functools import lru_cache

from memkit.language.neighbours import Vectors
from memkit.language.terms import literal, split_words
from memkit.storage.cache import recall, remembered

_CANDIDATES = 8
"""How many of a text's nearest neighbours are compared with it word for word."""
_LEAST_COSINE = 0.05
"""Far below that of any near duplicate. It only spares sorting the many pairs that share a common word."""
_literal = lru_cache(maxsize=1 << 17)(literal)


@remembered
def content_words(text: str) -> set[str]:
    """Return a text's words as they are spelt, without case, accents and stop words."""
    return {term for word in set(split_words(text)) for term in _literal(word)}


def overlap(first: Set[str], second: Set[str]) -> float:
    """Return the shared words as a part of all the words of both."""
    shared = len(first & second)
    if not shared:
        return 0.0
    return shared / (len(first) + len(second) - shared)


def alike_pairs(texts: Sequence[str], least: float) -> list[tuple[int, int]]:
    """List the numbers of the texts whose `overlap` is at least this, in order."""
    shape = list[tuple[int, int]]
    return recall("alike", (str(least), *texts), shape, lambda: _alike_pairs(texts, least))


def _alike_pairs(texts: Sequence[str], least: float) -> list[tuple[int, int]]:
    words = list(map(content_words, texts))
    vectors = Vectors(dict.fromkeys(sorted(own), 1.0) for own in words)
    everyone = [True] * len(texts)
    candidates = vectors.nearest(everyone, everyone, range(len(texts)), _CANDIDATES, _LEAST_COSINE)
    return sorted((a, b) for _, a, b in candidates if overlap(words[a], words[b]) >= least)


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
