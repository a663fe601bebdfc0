"""Searches one memory, by words or also by meaning."""

from collections.abc import Callable
from functools import cached_property

from memkit.meaning.model import wanted_model
from memkit.model.record import Record
from memkit.sources.loading import Progress, garbage_collection_paused, no_progress
from memkit.sources.snapshot import Snapshot
from memkit.tables.by_meaning import MeaningIndex
from memkit.tables.search import Found, SearchIndex, topics_of


class Searcher:
    """Makes each index when it is first needed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._vectors: MeaningIndex | None = None

    @cached_property
    def words(self) -> SearchIndex:
        with garbage_collection_paused():
            return SearchIndex(self._snapshot.records, topics_of(self._snapshot))

    def search(
        self,
        text: str,
        limit: int | None,
        keep: Callable[[Record], bool],
        meaning: bool | None,
        progress: Progress = no_progress,
    ) -> Found:
        """Find the best records. Where `meaning` is None, the settings decide."""
        model = wanted_model(self._snapshot.settings, meaning)
        words = self.words
        query = words.parse(text, corrects=lambda word: not (model and model.knows_a_word_of(word)))
        if model is None or not self._snapshot.records:
            return Found(query, words.search(query, limit, keep), {})
        self._vectors = self._vectors or MeaningIndex(self._snapshot, model, progress)
        ranking = self._vectors.ranking(model, words, query, keep)
        return Found(query, words.results(ranking.scores, limit, keep), ranking.closest)
