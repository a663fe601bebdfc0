"""Ranking by BM25 over stemmed words, with a bonus for words that stand together as in the query."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, pairwise

import bm25s
import numpy as np
import Stemmer

from memkit.formats.model import Record
from memkit.text.terms import STOP_WORDS, expand, query_terms, split_words
from memkit.text.words import CJK, one_line

_QUESTION_FRAME = re.compile(r"(?i)^\s*(?:what do (?:we|you|i) know|tell me) (?:about|of)\b")
_PHRASE_BONUS = 0.1
_RESCORED = 30
_WORD = re.compile(rf"[{CJK}]+|[^\W{CJK}]+")


def searchable(record: Record) -> str:
    """A title that only repeats the start of the text is not counted again."""
    return " ".join(
        [record.title if record.titled else record.heading, record.summary, *record.tags, record.body]
    )


class _Vocabulary(dict[str, tuple[int, ...]]):
    """Each distinct word is split and stemmed once."""

    def __init__(self) -> None:
        self.stem = Stemmer.Stemmer("english", 0).stemWord
        self.ids: dict[str, int] = {"": 0}

    def __missing__(self, word: str) -> tuple[int, ...]:
        terms = [term for term in expand(word) if term not in STOP_WORDS]
        self[word] = tuple(self.ids.setdefault(self.stem(term), len(self.ids)) for term in terms)
        return self[word]


class SearchIndex:
    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records
        self._words = words = _Vocabulary()
        documents = [
            list(chain.from_iterable(map(words.__getitem__, split_words(searchable(record))))) or [0]
            for record in records
        ]
        self._documents = [np.array(document, np.int32) for document in documents]
        self._ranker = bm25s.BM25()
        if records:
            self._ranker.index(bm25s.tokenization.Tokenized(documents, dict(words.ids)), show_progress=False)

    def _terms(self, query: str) -> list[str]:
        query = _QUESTION_FRAME.sub("", query) or query
        terms = (term for word in split_words(query) for term in query_terms(word))
        return [self._words.stem(term) for term in terms if term not in STOP_WORDS]

    def search(
        self, query: str, limit: int | None, keep: Callable[[Record], bool]
    ) -> list[tuple[Record, float]]:
        ids = [self._words.ids[term] for term in self._terms(query) if term in self._words.ids]
        if not ids:
            return []
        scores = self._ranker.get_scores(ids).astype(float)
        hits = np.flatnonzero(scores > 0)
        ranked = (
            at for at in hits[np.argsort(-scores[hits], kind="stable")].tolist() if keep(self._records[at])
        )
        best = list(islice(ranked, limit and max(limit, _RESCORED)))
        pairs = set(pairwise(ids))
        # Only the head is rescored, and only upward, so the limit never changes the order.
        for at in best[:_RESCORED] if pairs else ():
            together = pairs.intersection(pairwise(self._documents[at].tolist()))
            scores[at] *= 1 + _PHRASE_BONUS * len(together) / len(pairs)
        best.sort(key=lambda at: -scores[at])
        return [(self._records[at], float(scores[at])) for at in best[:limit]]

    def snippet(self, record: Record, query: str, width: int = 200) -> tuple[str, list[str]]:
        """The stretch of text with the most matches, and those matches."""
        text = one_line(record.text)
        spans = list(self._matches(text, set(self._terms(query))))[:200]

        def variety(start: int) -> int:
            return len({text[a:b].lower() for a, b in spans if start <= a and b <= start + width - 40})

        first = max((start for start, _ in spans), key=variety, default=0)
        start = 0 if first < 40 else text.find(" ", first - 40, first) + 1 or first
        lead, end = "…" if start else "", start + width
        matched = dict.fromkeys(text[a:b] for a, b in spans if start <= a and b <= end)
        return lead + text[start:end] + ("…" if end < len(text) else ""), list(matched)

    def _matches(self, text: str, terms: set[str]) -> Iterator[tuple[int, int]]:
        for word in _WORD.finditer(text):
            if re.match(f"[{CJK}]", word[0]):
                for term in terms:
                    yield from (
                        (word.start() + m.start(), word.start() + m.end())
                        for m in re.finditer(re.escape(term), word[0])
                    )
            elif any(self._words.stem(term) in terms for term in expand(word[0])):
                yield word.span()
