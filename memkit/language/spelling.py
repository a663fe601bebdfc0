"""The known word that an unknown one stands for. `assets/terms.js` has the same rules."""

import re
from collections.abc import Iterable, Iterator, Mapping

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

ENDINGS = (
    r"(?:[bdgmnprt]?(?:ed|ing)|e|ly|ness|ful|e?ment|(?:at|izat)?ion|[ai]ble|[ae]n(?:t|ce|cy)"
    r"|er|al|ic|ity|ive|ous|ate|ize){0,2}s?"
)
_ENDINGS = re.compile(ENDINGS)
SILENT = r"gh|e$|c(?=k)|(.)(?=\1)"
"""Letters that are not heard, so that people who write by ear leave them out or add them."""
_SILENT = re.compile(SILENT)


def bases(word: str) -> Iterator[str]:
    """Yield what an English word may be a form of, longest first. This spares the browser a stemmer."""
    for cut in range(len(word), 2, -1):
        if _ENDINGS.fullmatch(word, cut):
            base = word[:cut]
            yield from (base, re.sub("y$", "i", base), re.sub("i$", "y", base))
            if word[cut:].startswith(("e", "i", "a")):
                yield f"{base}e"


def nearest(word: str, known: Mapping[str, int], may_be_unfinished: bool) -> str | None:
    """Choose the known word that takes the fewest slips.

    `known` has those with the same first letter, each with how common it is.
    """
    if len(word) < 3 or not word.isalpha():
        return None
    most = (len(word) > 4) + (len(word) > 8)
    sound = _sound(word)
    found = []
    for other, commonness in known.items():
        is_finished_by_it = may_be_unfinished and other.startswith(word)
        slips = 0
        if not is_finished_by_it:
            slips = OSA.distance(word, other, score_cutoff=most)
        if slips > 1 and most and _sound(other) == sound:
            slips = 1
        if slips <= most:
            found.append((slips, -commonness, len(other), other))
    return min(found)[-1] if found else None


def _sound(word: str) -> str:
    """Spell a word as it sounds, so that `playwrite` and `playwright` are the same."""
    return _SILENT.sub("", word).replace("ph", "f")


def is_near(word: str, meant: str) -> bool:
    """Tell whether it is that word, but for at most one letter added, dropped, changed or swapped."""
    return OSA.distance(word, meant, score_cutoff=1) <= 1


def nearest_name(name: str, names: Iterable[str], least: int = 50) -> str | None:
    """Choose the name that a mistyped one most likely stands for, if any is `least` per cent like it."""
    best = process.extractOne(name, list(names), scorer=fuzz.ratio, score_cutoff=least)
    return best[0] if best else None
