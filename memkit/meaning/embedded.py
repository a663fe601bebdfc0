"""The vectors of a set of texts, stretch by stretch."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from memkit.meaning.model import Model, Vectors, unit
from memkit.meaning.stretches import stretches_of
from memkit.sources.loading import Progress
from memkit.storage.cache import open_cache


class Embedded:
    """Texts, each with its title, as vectors. What all have in common is taken off, since it tells none apart."""

    def __init__(self, model: Model, texts: Sequence[tuple[str, str]], progress: Progress) -> None:
        with open_cache():
            self.stretches = [stretches_of(text) for _, text in texts]
            sentences = [
                ": ".join(filter(None, [title, stretch.text]))
                for (title, _), own in zip(texts, self.stretches, strict=True)
                for stretch in own
            ]
            vectors = model.vectors(sentences, partial(progress, "Embedding passages"))
        self.bounds = np.cumsum([0, *map(len, self.stretches)])
        """The number of each text's first stretch, and then how many there are."""
        # Few texts have little in common but what they are about, so their mean counts for less.
        self.mean: Vectors = vectors.sum(axis=0) / np.float32(len(vectors) + 20)
        self.of_stretches = unit(vectors - self.mean)
        self.of_texts = unit(np.add.reduceat(self.of_stretches, self.bounds[:-1]))
