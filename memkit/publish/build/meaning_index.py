"""What the site needs to search by meaning without a model, as static files. `assets/meaning.js` reads them.

A query's vector is the weighted sum of its words' vectors. Of a text's vector only the signs are kept, which is a
thirty-second of its size. A page fetches those of every whole record, and those of the stretches only for the
records that may come first.
"""

from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from memkit.language.word_lists.common import STOP_WORDS
from memkit.meaning.embedded import Embedded
from memkit.meaning.model import Model, Vectors
from memkit.sources.loading import Progress
from memkit.tables.by_meaning import MIX
from memkit.tables.postings import Postings, shard_of

_RULES = MIX | {
    "meaning": 0.55,  # Sums of words say less than a model's vector of the whole query.
    "sure": 0.25,  # Sums of words and signs are never as close as a model's own vectors.
    "examined": 60,  # For how many records the stretches are fetched.
}
_RECORDS_A_FILE = 4
_WORDS_A_FILE = 64
_COMMON_DIRECTIONS = 5
_STEPS_A_DEVIATION = 2
_MOST_STEPS = 7


def meaning_files(
    model: Model,
    texts: Sequence[tuple[str, str]],
    postings: Postings,
    stored: Callable[[Any], str],
    progress: Progress,
) -> dict[str, Any]:
    """Store the files for these titles and texts, and return the part of the manifest that names them."""
    embedded = Embedded(model, texts, progress)
    stretches = [
        ([stretch.start for stretch in own], _signs(embedded.of_stretches[first : first + len(own)]))
        for own, first in zip(embedded.stretches, embedded.bounds.tolist(), strict=False)
    ]
    starts = range(0, len(stretches), _RECORDS_A_FILE)
    return {
        "rules": _RULES | {"recordsAFile": _RECORDS_A_FILE, "size": model.size},
        "wholes": stored(_signs(embedded.of_texts)),
        "stretches": [stored(stretches[start : start + _RECORDS_A_FILE]) for start in starts],
        "words": list(map(stored, _word_shards(_word_vectors(model, postings, progress)))),
    }


def _signs(vectors: Vectors) -> str:
    return b64encode(np.packbits(vectors > 0, axis=1).tobytes()).decode()


def _word_vectors(model: Model, postings: Postings, progress: Progress) -> dict[str, str]:
    """Return the vectors of the model's own words, and of those that the site has several times.

    Each number is one hexadecimal digit, with 8 for zero.
    """
    common, of_common = model.vocabulary
    repeated = (term for term in postings.stems if term.isalpha() and len(postings.of(term)[0]) > 1)
    own = sorted(set(repeated) - set(common))
    of_own = model.vectors(own, partial(progress, "Embedding words"))
    # Single words have much in common that no passage has, so their mean and their main directions are taken off.
    mean = of_common.mean(axis=0)
    directions = np.linalg.eigh(np.cov(of_common.T))[1][:, -_COMMON_DIRECTIONS:]
    vectors = np.concatenate([of_common, of_own]) - mean
    vectors = vectors - vectors @ directions @ directions.T
    steps = np.rint(vectors * _STEPS_A_DEVIATION / vectors[: len(common)].std()).clip(
        -_MOST_STEPS, _MOST_STEPS
    )
    digits = np.frombuffer(b"0123456789abcdef", np.uint8)[steps.astype(np.intp) + 8]
    pairs = zip([*common, *own], digits, strict=True)
    return {word: row.tobytes().decode() for word, row in pairs if word not in STOP_WORDS}


def _word_shards(vectors: dict[str, str]) -> list[dict[str, str]]:
    """Spread words over files by a hash. Their number is a power of two, so that it seldom changes."""
    shards: list[dict[str, str]] = [{} for _ in range(1 << (len(vectors) // _WORDS_A_FILE).bit_length())]
    for word, vector in vectors.items():
        shards[shard_of(word, len(shards))][word] = vector
    return shards
