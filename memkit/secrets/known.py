"""Secrets that were found in a whole text, to be recognised in any piece or copy of it.

A key's second paragraph, or a password without its table's header, no longer looks like a secret.
"""

import re
from collections.abc import Iterable

from memkit.secrets.finder import MASK, find_secrets
from memkit.secrets.values import Found

_SHORTEST = 6
# Shorter lines of a key are its headers, such as `Version:`.
_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]{16,}")
_LINE_OF_SECRET = re.compile(r"(?m)^([ \t>]*)\S.*")
# Masking a password such as `postgres` everywhere would hide the word, and give the password away.
_READS_AS_WORDS = re.compile(r"[A-Za-z][a-z]*(?:[-_. ][A-Za-z][a-z]*)*\d{0,2}|\d+")
_ANCHOR = re.compile(r"[^\W_]+")


def values_in(text: str, spans: Iterable[Found] | None = None) -> set[str]:
    values = set[str]()
    if spans is None:
        spans = find_secrets(text)
    for found in spans:
        value = text[found.start : found.end]
        values.update(_KEY_LINE.findall(value) if re.search(r"\s", value) and len(value) > 60 else [value])
    return {value for value in values if len(value) >= _SHORTEST and not _READS_AS_WORDS.fullmatch(value)}


def mask_by_line(text: str) -> str:
    """Mask secrets a line at a time.

    Each line keeps its number and its indent, so that the text splits into records as it did.
    """
    parts = []
    position = 0
    for found in find_secrets(text):
        parts += [
            text[position : found.start],
            _LINE_OF_SECRET.sub(rf"\1{MASK}", text[found.start : found.end]),
        ]
        position = found.end
    return "".join([*parts, text[position:]])


class KnownSecrets:
    def __init__(self, values: Iterable[str]) -> None:
        self.values = sorted(sorted(set(values)), key=len, reverse=True)
        # Each is looked up by its longest word, so that many secrets cost no more than one.
        self._by_anchor: dict[str, list[tuple[str, int]]] = {}
        for value in self.values:
            anchor = max(_ANCHOR.finditer(value), key=lambda word: len(word[0]), default=None)
            if anchor:
                self._by_anchor.setdefault(anchor[0], []).append((value, anchor.start()))

    def _may_be_in(self, text: str) -> bool:
        if len(self._by_anchor) < 50:
            return any(anchor in text for anchor in self._by_anchor)
        return not self._by_anchor.keys().isdisjoint(_ANCHOR.findall(text))

    def spans(self, text: str) -> list[tuple[int, int]]:
        found = []
        if not self._may_be_in(text):
            return []
        for word in _ANCHOR.finditer(text):
            for value, offset in self._by_anchor.get(word[0], ()):
                if word.start() >= offset and text.startswith(value, word.start() - offset):
                    found.append((word.start() - offset, word.start() - offset + len(value)))
                    break
        return found

    def mask(self, text: str) -> str:
        if not self.values:
            return text
        parts = []
        position = 0
        for start, end in sorted(self.spans(text)):
            if start >= position:
                parts += [text[position:start], MASK]
            position = max(position, end)
        if not parts:
            return text
        return "".join([*parts, text[position:]])
