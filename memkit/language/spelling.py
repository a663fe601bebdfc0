"""The known word that an unknown one stands for. `assets/terms.js` has the same rules."""

import re
from collections.abc import Iterator, Mapping

ENDINGS = (
    r"(?:[bdgmnprt]?(?:ed|ing)|e|ly|ness|ful|e?ment|(?:at|izat)?ion|[ai]ble|[ae]n(?:t|ce|cy)"
    r"|er|al|ic|ity|ive|ous|ate|ize){0,2}s?"
)
_ENDINGS = re.compile(ENDINGS)


def bases(word: str) -> Iterator[str]:
    """What an English word may be a form of, longest first. This spares the browser a stemmer."""
    for cut in range(len(word), 2, -1):
        if _ENDINGS.fullmatch(word, cut):
            base = word[:cut]
            yield from (base, re.sub("y$", "i", base), re.sub("i$", "y", base))
            if word[cut:].startswith(("e", "i", "a")):
                yield f"{base}e"


def nearest(word: str, known: Mapping[str, int], may_be_unfinished: bool) -> str | None:
    """Of words with the same first letter and how common each is, the one that takes the fewest slips."""
    if len(word) < 3 or not word.isalpha():
        return None
    most, letters = (len(word) > 4) + (len(word) > 8), set(word)
    found = []
    for other, commonness in known.items():
        if may_be_unfinished and other.startswith(word):
            found.append((0, -commonness, len(other), other))
        elif abs(len(other) - len(word)) <= most and len(letters.difference(other)) <= most:
            if (slips := _slips(word, other, most)) <= most:
                found.append((slips, -commonness, len(other), other))
    return min(found)[-1] if found else None


def _slips(a: str, b: str, most: int) -> int:
    """Letters added, dropped, changed or swapped. Any number above `most` means too many."""
    while a and b and a[0] == b[0]:
        a, b = a[1:], b[1:]
    if not (a and b and most):
        return max(len(a), len(b))
    rests = [(a[1:], b), (a, b[1:]), (a[1:], b[1:]), *[(a[2:], b[2:])] * (a[:2] == b[1::-1])]
    return 1 + min(_slips(*rest, most - 1) for rest in rests)


def is_near(word: str, meant: str) -> bool:
    """Whether it is that word, or is so but for one slip."""
    return abs(len(word) - len(meant)) <= 1 and _slips(word, meant, 1) <= 1
