"""Grouping that, unlike `itertools.groupby`, needs no sorting."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    """Group values by their keys. Both keep the order in which they came."""
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)


class Numbering(dict[str, int]):
    """Gives each text the next number when it is first looked up."""

    def __missing__(self, key: str) -> int:
        self[key] = number = len(self)
        return number
