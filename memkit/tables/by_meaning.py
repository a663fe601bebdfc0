"""Mixes the ranking by words with closeness in meaning. `assets/meaning.js` does the like in the browser."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from memkit.meaning.embedded import Embedded
from memkit.meaning.model import Model, unit
from memkit.meaning.stretches import Stretch
from memkit.model.record import Record
from memkit.sources.loading import Progress
from memkit.sources.snapshot import Snapshot
from memkit.tables.search import Query, SearchIndex

MIX = {
    "meaning": 0.6,  # Its share of a score. The words have the rest.
    "whole": 0.4,  # Of that, the share of the record as a whole. Its closest stretch has the rest.
    "added": 20,  # At most so many records are found by meaning alone,
    "near": 0.6,  # each at least this close, as a share of the closest.
    "sure": 0.3,  # If memory has few of a query's words, each must also have a stretch that is this close.
}


class Ranking(NamedTuple):
    scores: list[tuple[Record, float]]
    """The best first."""
    closest: dict[Record, Stretch]
    """What to show of each record, but for those in which the very words stand."""


class MeaningIndex:
    """The vectors of a memory's records. It holds no model, so it can be pickled."""

    def __init__(self, snapshot: Snapshot, model: Model, progress: Progress) -> None:
        self._records = snapshot.records
        texts = [(record.context, record.text) for record in snapshot.masked(self._records)]
        self._embedded = Embedded(model, texts, progress)

    def ranking(
        self, model: Model, words: SearchIndex, query: Query, keep: Callable[[Record], bool]
    ) -> Ranking:
        """Rank the records that match by their words, together with those that are close in meaning."""
        by_words = dict(words.ranked(query, keep))
        is_understood = query.is_mostly_known or model.knows_a_word_of(query.text)
        if query.is_literal or not is_understood:
            return Ranking(list(by_words.items()), {})
        embedded = self._embedded
        asked = unit(model.vector(query.as_meant) - embedded.mean)
        of_stretches = embedded.of_stretches @ asked
        of_best_stretch = np.maximum.reduceat(of_stretches, embedded.bounds[:-1])
        closeness = (1 - MIX["whole"]) * of_best_stretch + MIX["whole"] * (embedded.of_texts @ asked)
        kept = {record: number for number, record in enumerate(self._records) if keep(record)}
        nearest = sorted(kept, key=lambda record: -closeness[kept[record]])[: int(MIX["added"])]
        most_close = max([1e-9, *(float(closeness[kept[record]]) for record in nearest)])
        added = [record for record in nearest if closeness[kept[record]] >= MIX["near"] * most_close]
        if not query.is_mostly_known:
            added = [record for record in added if of_best_stretch[kept[record]] >= MIX["sure"]]

        literal = words.literal_matches(query)
        most_worded = max(by_words.values(), default=1)
        scores = {}
        closest = {}
        for record in dict.fromkeys([*by_words, *added]):
            number = kept[record]
            meant = max(float(closeness[number]), 0) / most_close
            # Squared, since nearly every record has a common word or two of a question.
            worded = (by_words.get(record, 0) / most_worded) ** 2
            scores[record] = literal.get(record, 0) + MIX["meaning"] * meant + (1 - MIX["meaning"]) * worded
            if record not in literal:
                own = of_stretches[embedded.bounds[number] : embedded.bounds[number + 1]]
                closest[record] = embedded.stretches[number][int(own.argmax())]
        return Ranking(sorted(scores.items(), key=lambda pair: -pair[1]), closest)
