"""Ranking by BM25, and by how closely the words stand. `assets/ranking.js` mirrors it, and a test holds them equal."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memkit.language.spelling import bases, nearest
from memkit.language.terms import fold, is_compound, is_run, literal, query_terms, split_words, word_pattern
from memkit.meaning.stretches import Stretch
from memkit.model.record import Record
from memkit.sources.snapshot import Snapshot
from memkit.tables.postings import Postings
from memkit.text.groups import grouped

TUNING = {
    "saturation": 1.5,  # BM25's k1.
    "length": 0.8,  # BM25's b.
    "rescored": 30,  # How many of the best are scored again for closeness.
    "window": 30,  # Words this close count as one passage.
    "together": 0.15,  # Of their weights, what the words of the best passage add,
    "adjacent": 0.1,  # and what two add that follow each other as in the query.
    "short": 3,  # A query of more words is a question, in which a rare word is neither a slip nor a demand.
}
QUESTION_FRAME = r"^\s*(?:what do (?:we|you|i) know|tell me) (?:about|of)\b"
_QUOTED = re.compile(r'["“]([^"“”]+)["”]')
_CHUNK = re.compile(r"[^\s`\"(),;?!？]+")
_PLACES = 1 << 32


def searchable(record: Record) -> str:
    """Return the text that finds a record. A title that only repeats the start of the text is not counted again."""
    # The name of a file of entries, such as MEMORY.md, says nothing of any one of them.
    name = record.path.rpartition("/")[2] if record.shape == "file" or record.is_instruction else ""
    return " ".join([record.context, record.summary, *record.tags, record.body, name])


def oldest_first(records: Iterable[Record]) -> list[Record]:
    """Sort records oldest first, so that a new one leaves the others their numbers, and most of a site's index as
    it was. One without a date is mostly a note that is not committed yet.
    """
    return sorted(records, key=lambda record: record.created.timestamp() if record.created else math.inf)


def topics_of(snapshot: Snapshot) -> dict[Record, Record]:
    """Return, for each pointer that leads to one note, that note."""
    if any(record.kind == "pointer" for record in snapshot.records):
        links = snapshot.links
    else:
        links = []
    led_to = grouped((link.source, link.target) for link in links if link.source.kind == "pointer")
    return {
        pointer: topic
        for pointer, (topic, *others) in led_to.items()
        if topic and topic.shape == "file" and topic.kind != "pointer" and set(others) <= {topic}
    }


@dataclass
class Query:
    text: str
    stems: list[str] = field(default_factory=list)
    forms: dict[str, str] = field(default_factory=dict)
    """Each term that matches, with its stem."""
    weights: dict[str, float] = field(default_factory=dict)
    """By stem: the rarer, the more."""
    exact: list[str] = field(default_factory=list)
    """Phrases and identifiers whose holders come first."""
    corrected: dict[str, str] = field(default_factory=dict)
    words: int = 0
    """How many it has, without stop words."""
    unknown: int = 0
    """How many of those no record has."""

    @property
    def is_short(self) -> bool:
        return self.words <= TUNING["short"]

    @property
    def is_mostly_known(self) -> bool:
        return 2 * self.unknown < self.words

    @property
    def is_literal(self) -> bool:
        """Whether it asks for these very words: all of it stands in quotation marks, or it is one identifier."""
        is_identifier = bool(self.exact) and self.text.isascii() and len(self.text.split()) == 1
        return is_identifier or not _QUOTED.sub("", self.text).strip()

    @property
    def as_meant(self) -> str:
        """Its text with the misspelt words corrected."""
        return word_pattern(self.text).sub(lambda word: self.corrected.get(fold(word[0]), word[0]), self.text)


class Found(NamedTuple):
    query: Query
    hits: list[tuple[Record, float]]
    closest: Mapping[Record, Stretch]
    """Of a record that was found by its meaning, the stretch that is closest to the query."""


class SearchIndex:
    def __init__(self, records: Iterable[Record], topics: Mapping[Record, Record] | None = None) -> None:
        self._records = oldest_first(records)
        self.topics = topics or {}
        self._postings = Postings(map(searchable, self._records))
        lengths = self._postings.lengths
        b = TUNING["length"]
        average = (self._postings.size / len(lengths)) if self._postings.size else 1
        self._damping = TUNING["saturation"] * (1 - b + b * lengths / average)

    def parse(self, text: str, corrects: Callable[[str], bool] = bool) -> Query:
        """Read a query. `corrects` tells whether a word that no record has may be a slip."""
        text = re.sub(QUESTION_FRAME, "", text, flags=re.IGNORECASE) or text
        words = [word for word in split_words(text) if literal(word)]
        query = Query(text, exact=_QUOTED.findall(text), words=len(words))
        postings = self._postings
        if len(text.split()) <= TUNING["short"]:
            query.exact += filter(_is_identifier, _CHUNK.findall(_QUOTED.sub(" ", text)))
        for word in words:
            stems_before = len(query.stems)
            may_be_slip = query.is_short and not is_compound(word) and not is_run(word)
            for term in query_terms(word):
                stem = self._stem(term)
                if not stem and may_be_slip and corrects(term):
                    meant = nearest(term, postings.by_initial.get(term[0], {}), text.endswith(word))
                    if meant:
                        query.corrected[term] = meant
                        stem = postings.stems[meant]
                if stem:
                    query.stems.append(stem)
            query.unknown += len(query.stems) == stems_before
        for stem, times in Counter(query.stems).items():
            query.forms |= dict.fromkeys(postings.forms[stem], stem)
            holders = np.count_nonzero(self._counts(stem))
            query.weights[stem] = times * math.log(1 + (len(self._records) - holders + 0.5) / (holders + 0.5))
        return query

    def _stem(self, term: str) -> str | None:
        stems = self._postings.stems
        forms = self._postings.forms
        return next((stems.get(b, b) for b in chain([term], bases(term)) if b in stems or b in forms), None)

    def _counts(self, stem: str) -> NDArray[np.intp]:
        texts = np.concatenate([self._postings.of(term)[0] for term in self._postings.forms[stem]])
        return np.bincount(texts, minlength=len(self._records))

    def search(
        self, text: str | Query, limit: int | None, keep: Callable[[Record], bool]
    ) -> list[tuple[Record, float]]:
        """Return the best of the records that match, with their scores."""
        query = self.parse(text) if isinstance(text, str) else text
        return self.results(self.ranked(query, keep), limit, keep)

    def results(
        self, ranked: Iterable[tuple[Record, float]], limit: int | None, keep: Callable[[Record], bool]
    ) -> list[tuple[Record, float]]:
        """Return the head of a ranking. A pointer counts for its topic, unless `keep` leaves the topic out."""
        found: dict[Record, float] = {}
        for record, score in ranked:
            if len(found) == limit:
                break
            topic = self.topics.get(record)
            found.setdefault(topic if topic and keep(topic) else record, score)
        return list(found.items())

    def literal_matches(self, query: Query) -> dict[Record, int]:
        """Count, for each record, the query's phrases and identifiers that it has. All of a short query is one more."""
        counts = np.zeros(len(self._records), np.int64)
        for phrase in query.exact:
            counts[self._holders(phrase)] += 1
        if query.is_short and query.weights and not query.unknown:
            counts += np.all([self._counts(stem) for stem in query.weights], axis=0)
        return {self._records[at]: int(counts[at]) for at in np.flatnonzero(counts).tolist()}

    def ranked(self, query: Query, keep: Callable[[Record], bool]) -> Iterator[tuple[Record, float]]:
        """Yield every record that has a word of the query, the best first."""
        scores = np.zeros(len(self._records))
        for stem, weight in query.weights.items():
            counts = self._counts(stem)
            scores += weight * counts / (counts + self._damping)
        for phrase in query.exact:
            # More than any record can score without it.
            scores[self._holders(phrase)] += 2 * sum(query.weights.values())
        hits = np.flatnonzero(scores)[::-1]  # Of equals, the newest.
        order = hits[np.argsort(-scores[hits].astype(np.float32), kind="stable")].tolist()
        ranked = (at for at in order if keep(self._records[at]))
        # Only the head is rescored, and only upward, so the limit never changes the order.
        head = list(islice(ranked, int(TUNING["rescored"])))
        for at, occurrences in self._occurrences(query, head).items():
            scores[at] += _closeness(query, sorted(occurrences))
        head.sort(key=lambda at: -np.float32(scores[at]))
        return ((self._records[at], float(scores[at])) for at in chain(head, ranked))

    def _holders(self, phrase: str) -> NDArray[np.int64]:
        """Return the records that have its words in a row. A stop word in it stands for any word."""
        starts = [
            texts.astype(np.int64) * _PLACES + (places + np.int64(_PLACES // 2 - offset))
            for offset, word in enumerate(split_words(phrase))
            for texts, places in map(self._postings.of, literal(word))
        ]
        if starts:
            return np.unique(reduce(np.intersect1d, starts) // _PLACES)
        return np.zeros(0, np.int64)

    def _occurrences(self, query: Query, among: list[int]) -> dict[int, list[tuple[int, str]]]:
        found: dict[int, list[tuple[int, str]]] = {at: [] for at in among}
        for term, stem in query.forms.items():
            texts, places = self._postings.of(term)
            wanted = np.isin(texts, np.array(among, int), kind="table")
            for at, place in zip(texts[wanted].tolist(), places[wanted].tolist(), strict=True):
                found[at].append((place, stem))
        return found


def _is_identifier(chunk: str) -> bool:
    words = split_words(chunk)
    return len(words) > 1 or any(is_compound(word) or is_run(word) for word in words)


def _closeness(query: Query, occurrences: list[tuple[int, str]]) -> float:
    weights = query.weights
    window: Counter[str] = Counter()
    first = 0
    total = 0.0
    best = 0.0
    for place, stem in occurrences:
        if not window[stem]:
            total += weights[stem]
        window[stem] += 1
        while occurrences[first][0] <= place - TUNING["window"]:
            left = occurrences[first][1]
            window[left] -= 1
            total -= 0 if window[left] else weights[left]
            first += 1
        best = max(best, total)
    present = set(occurrences)
    adjacent = sum(
        min(weights[a], weights[b])
        for a, b in dict.fromkeys(pairwise(query.stems))
        if any(s == a and ((p + 1, b) in present or (p + 2, b) in present) for p, s in occurrences)
    )
    return TUNING["together"] * best + TUNING["adjacent"] * adjacent
