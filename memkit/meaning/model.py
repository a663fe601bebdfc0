"""An embedding model, which turns a text into a vector. Texts that mean the same point the same way."""

import os
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from memkit.errors import MemkitError, missing_extra
from memkit.language.terms import expand, fold, split_words
from memkit.meaning.model_files import model_files
from memkit.sources.settings import Settings
from memkit.storage.cache import open_cache, recall

Vectors = NDArray[np.float32]
_MOST_TOKENS = 256
_MOST_WORDS = 30_000
"""A multilingual model knows ten times as many. The first are the commonest."""
_BATCH = 512
_TEXTS_A_REPORT = 50


class Model:
    """Made by `load_model`."""

    def __init__(self, name: str) -> None:
        # ONNX Runtime reports to its makers unless this is set before it starts.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import onnxruntime
            import tokenizers
        except ImportError:
            raise missing_extra("Searches by meaning", "meaning") from None
        files = model_files(name)
        network = files.network.read_bytes()
        self.key = sha256(network + files.tokenizer.read_bytes()).digest()
        """A hash of its files, for what is derived from it."""
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer))
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(files.network, providers=["CPUExecutionProvider"])
            self._inputs = [given.name for given in self._session.get_inputs()]
            self.size = len(self.vector(""))
        except Exception as error:  # Neither library's errors have a base of their own.
            raise MemkitError(
                f"{files.network.parent} is no embedding model that memkit can run: {error}. "
                "Download it again, or name a sentence-transformers model in ONNX form."
            ) from None

    def vector(self, text: str) -> Vectors:
        """Embed one text. In a batch, a quantised network would make its vector depend on the others."""
        found: Vectors = self._run([self._tokens(text)])[0]
        return found

    def vectors(self, texts: Sequence[str], progress: Callable[[int, int], None]) -> Vectors:
        """Embed each text that the cache does not have. `progress` is told how many are done, and of how many."""
        found = np.zeros((len(texts), self.size), np.float32)
        with open_cache():
            for number, text in enumerate(texts):
                if number % _TEXTS_A_REPORT == 0:
                    progress(number, len(texts))
                found[number] = _unpacked(
                    recall("vector", (self.key, text), bytes, partial(self._packed_vector, text))
                )
        progress(len(texts), len(texts))
        return found

    def _packed_vector(self, text: str) -> bytes:
        return _packed(self.vector(text))

    def knows_a_word_of(self, text: str) -> bool:
        """Tell whether a text has a word that the model has learnt. It would give any row of letters a meaning."""
        terms = (term for word in split_words(text) for term in expand(word))
        return any(self._is_word(term) for term in terms if len(term) > 2 or not term.isascii())

    @cached_property
    def vocabulary(self) -> tuple[list[str], Vectors]:
        """The common words that it has learnt, with their vectors."""
        with open_cache():
            words, packed = recall("vocabulary", (self.key,), tuple[list[str], bytes], self._embed_vocabulary)
        return words, _unpacked(packed).reshape(len(words), self.size)

    def _embed_vocabulary(self) -> tuple[list[str], bytes]:
        spelt = (self._tokenizer.decode([n]).strip() for n in range(self._tokenizer.get_vocab_size()))
        candidates = dict.fromkeys(word for word in spelt if word.isalpha() and word == fold(word))
        words = [word for word in candidates if len(word) > 2 and self._is_word(word)][:_MOST_WORDS]
        # Each is one token, and the batches are always the same.
        batches = (words[start : start + _BATCH] for start in range(0, len(words), _BATCH))
        return words, b"".join(_packed(self._run(list(map(self._tokens, batch)))) for batch in batches)

    def _is_word(self, word: str) -> bool:
        tokens = self._tokenizer.encode(word, add_special_tokens=False).ids
        return len(tokens) == 1 and self._tokenizer.decode(tokens).strip() == word

    def _tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(text.encode(errors="replace").decode()).ids

    def _run(self, texts: Sequence[list[int]]) -> Vectors:
        """Return the mean of each text's tokens. The texts have one length."""
        tokens = np.array(texts, np.int64)
        known = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        by_token = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        return unit(by_token.mean(axis=1))


@cache
def load_model(name: str) -> Model:
    """Return a model by its name on the hub, or by its absolute folder."""
    return Model(name)


def wanted_model(settings: Settings, meaning: bool | None) -> Model | None:
    """Return the model that the settings name, if `meaning` is true, or if it is None and they ask for one."""
    if not settings.search.uses_meaning(meaning):
        return None
    return load_model(settings.search.model)


def unit(vectors: Vectors) -> Vectors:
    """Scale each vector to a length of one."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


def _packed(vectors: Vectors) -> bytes:
    return vectors.astype(np.float16).tobytes()


def _unpacked(packed: bytes) -> Vectors:
    return np.frombuffer(packed, np.float16).astype(np.float32)
