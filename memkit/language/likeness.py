"""Find texts that share words, in time proportional to their size."""

import re
import zlib
from array import array
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memkit.language.terms import STOP_WORDS
from memkit.storage.cache import recall_each
from memkit.text.words import CJK

Ids = NDArray[np.int64]
_LOWER_WORDS = bytes(n if bytes([n]).isalnum() else ord(" ") for n in range(256)).lower()
_STOP_BYTES = {word.encode() for word in STOP_WORDS}
_WORD = re.compile(rf"[{CJK}]|[^\W_{CJK}]+")
_CJK_PAIR = re.compile(rf"(?=([{CJK}]{{2}}))")
# A pair with 80% of its words in common shares one of these bands 99.8% of the time.
_BANDS, _ROWS = 12, 4
# Within a bucket each text meets only its neighbours, so a crowded bucket is not quadratic.
_WINDOW = 6
_RARE_WORDS = 8


def content_words(text: str) -> set[str]:
    text = text.lower()
    if text.isascii():
        return set(text.encode().translate(_LOWER_WORDS).decode().split()) - STOP_WORDS
    pairs = _CJK_PAIR.findall(text)
    return {word for word in _WORD.findall(text) if not (pairs and len(word) == 1)}.union(pairs) - STOP_WORDS


def _packed(text: str) -> bytes:
    """Its words as hashes. Python's own string hash changes between runs, and findings must not."""
    if text.isascii():
        words = set(text.encode().translate(_LOWER_WORDS).split()) - _STOP_BYTES
    else:
        words = {word.encode() for word in content_words(text)}
    return array("I", map(zlib.crc32, words or [text.encode()])).tobytes()


class Lexicon(dict[str, bytes]):
    """Whoever shares one splits each text only once."""

    def packed(self, texts: Sequence[str]) -> list[bytes]:
        new = [text for text in texts if text not in self]
        self.update(zip(new, recall_each("words", new, str, _packed), strict=True))
        return list(map(self.__getitem__, texts))


class WordSets:
    """All texts' word hashes in one array; text `n` is the slice from `_starts[n]` to `_starts[n + 1]`."""

    def __init__(self, texts: Sequence[str], lexicon: Lexicon) -> None:
        packed = lexicon.packed(texts)
        self._words = np.frombuffer(b"".join(packed), np.uint32)
        self._sizes = np.array(list(map(len, packed)), np.int64) // self._words.itemsize
        self._starts = np.concatenate([[0], np.cumsum(self._sizes)]).astype(np.int64)

    def _set(self, text: int) -> set[int]:
        return set(self._words[self._starts[text] : self._starts[text + 1]].tolist())

    def overlap(self, first: int, second: int) -> float:
        """Shared words as a part of all their words."""
        a, b = self._set(first), self._set(second)
        return len(a & b) / len(a | b)

    def near_pairs(self, threshold: float) -> list[tuple[int, int, float]]:
        """By MinHash: texts are compared only if a band of their signatures is equal."""
        if len(self._sizes) < 2:
            return []
        # Narrower bands match more often, which a low threshold needs.
        rows = _ROWS if threshold >= 0.75 else 2
        # Multiplying by an odd number shuffles 32-bit hashes. A signature is a text's least hash under each
        # shuffle, and two texts agree in one place as often as their words overlap.
        multipliers = np.random.default_rng(0).integers(1 << 31, size=_BANDS * _ROWS, dtype=np.uint32) * 2 + 1
        signatures = np.stack(
            [np.minimum.reduceat(self._words * m, self._starts[:-1]) for m in multipliers], axis=1
        )
        found = []
        for band in range(0, _BANDS * _ROWS, rows):
            # One number for the band, so that sorting brings equal bands together.
            keys = (
                signatures[:, band : band + rows].astype(np.uint64)
                * multipliers[:rows].astype(np.uint64) ** 2
            ).sum(axis=1)
            order = np.argsort(keys, kind="stable")
            first, second = _neighbours(keys[order], order)
            # Whole signatures estimate the overlap; the margin allows for their error.
            alike = (signatures[first] == signatures[second]).mean(axis=1) >= threshold - 0.25
            # A pair is packed into one number, so that `unique` can drop those that several bands find.
            found.append(first[alike] * len(keys) + second[alike])
        pairs = (divmod(code, len(signatures)) for code in np.unique(np.concatenate(found)).tolist())
        return [(a, b, overlap) for a, b in pairs if (overlap := self.overlap(a, b)) >= threshold]

    def related_pairs(self, at_least: int = 2) -> list[tuple[int, int]]:
        """Texts that share several of their rarest words, those that share most first."""
        total = len(self._sizes)
        if total < 2:
            return []
        # Two parallel arrays, with a place for each word of each text. `spread` counts the texts with a word.
        _, word, spread = np.unique(self._words, return_inverse=True, return_counts=True)
        text = np.repeat(np.arange(total), self._sizes)
        shared = spread[word] > 1
        word, text = word[shared], text[shared]
        # Renumber the words from the rarest, sort by text and then word, and keep each text's first few.
        rarity = np.argsort(np.argsort(spread, kind="stable"))
        text, word = np.divmod(np.sort(text * len(spread) + rarity[word]), len(spread))
        rarest = np.arange(len(text)) - np.searchsorted(text, text) < _RARE_WORDS * (4 if total < 2000 else 1)
        # Sort by word instead: neighbours under one word share it. Then count how often each pair meets.
        word, text = np.divmod(np.sort(word[rarest] * total + text[rarest]), total)
        first, second = _neighbours(word, text)
        codes, counts = np.unique(first * total + second, return_counts=True)
        codes, counts = codes[counts >= at_least], counts[counts >= at_least]
        # As in a cosine, so that long texts do not lead by size alone.
        weight = counts / np.sqrt(self._sizes[codes // total] * self._sizes[codes % total])
        return [divmod(code, total) for code in codes[np.argsort(-weight, kind="stable")].tolist()]


def _neighbours(keys: NDArray[np.integer], texts: Ids) -> tuple[Ids, Ids]:
    """Pairs of texts that stand close together under one key. The keys are sorted."""
    same = [(step, keys[step:] == keys[:-step]) for step in range(1, _WINDOW + 1)]
    return (
        np.concatenate([texts[:-step][mask] for step, mask in same]),
        np.concatenate([texts[step:][mask] for step, mask in same]),
    )


def groups_of(pairs: Sequence[tuple[int, int]]) -> list[list[int]]:
    """What the pairs connect, by union-find."""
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
