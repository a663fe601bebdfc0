"""The library's search index as static files, of which a page fetches the few that a query needs.

`index.json` names the rest. They are gzipped JSON, named by their content, so no page can mix two builds.
"""

import gzip
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

import msgspec

from memkit import __version__
from memkit.formats import FORMATS
from memkit.language.chinese import variants_among
from memkit.language.spelling import ENDINGS, SILENT
from memkit.language.terms import ACCENTS, PLAIN_LETTERS, UNSPACED
from memkit.language.word_lists.common import STOP_WORDS
from memkit.markdown.plain_text import flattened, rough_passages
from memkit.meaning.model import Model
from memkit.model.record import Record
from memkit.publish.build.meaning_index import meaning_files
from memkit.publish.build.output import Output
from memkit.publish.model.site_model import SiteModel
from memkit.publish.model.wording import noun
from memkit.sources.loading import Progress
from memkit.tables.postings import Postings, shard_of
from memkit.tables.search import QUESTION_FRAME, TUNING, oldest_first, searchable, topics_of

_OCCURRENCES_A_SHARD = 4000
_WORD_LISTS = 128
_RECORDS_A_FILE = 16
_CHARACTERS_A_FILE = 12_000
_RULES = {
    "tuning": TUNING,
    "frame": QUESTION_FRAME,
    "endings": ENDINGS,
    "silent": SILENT,
    "accents": ACCENTS,
    "letters": PLAIN_LETTERS,
    "unspaced": UNSPACED,
    "stopWords": sorted(STOP_WORDS),
    "wordLists": _WORD_LISTS,
}
_json = msgspec.json.Encoder().encode


class Facets(NamedTuple):
    source: str
    kind: str
    label: str
    status: str = "active"
    category: str = "page"
    project: str = ""
    tool: str = ""


class Document(NamedTuple):
    url: str
    title: str
    text: str
    indexed: str
    facets: Facets
    context: str
    """What its passages stand under."""


def page_document(url: str, title: str, text: str, kind: str) -> Document:
    return Document(url, title, text, f"{title} {text}", Facets("pages", kind, kind.capitalize()), title)


def _record_document(model: SiteModel, r: Record) -> Document:
    tool = FORMATS[model.snapshot.by_name[r.store].store.format].label
    label = f"{noun(r, model.is_guessed(r))} · {model.places[r.store]}"
    facets = Facets("records", r.kind, label, r.status, r.category, r.project, tool)
    return Document(model.urls[r], model.groups.title(r), r.text, searchable(r), facets, r.context)


def write_index(
    model: SiteModel,
    pages: Sequence[Document],
    output: Output,
    folder: str,
    embedder: Model | None,
    progress: Progress,
) -> None:
    snapshot = model.snapshot

    def stored(value: Any, shape: Callable[[Any], Any] = lambda value: value) -> str:
        """Write a value, and return its file's name.

        A file is named by what it is made from, so one that the last build has is not made again.
        """
        key = sha256(__version__.encode() + msgspec.msgpack.encode(value)).hexdigest()
        output.make(f"{folder}{key[:10]}.bin", key, lambda: gzip.compress(_json(shape(value)), 4, mtime=0))
        return key[:10]

    records = oldest_first(snapshot.records)
    documents = [*pages, *(_record_document(model, record) for record in records)]
    postings = Postings(document.indexed for document in documents)
    numbers = {record: number for number, record in enumerate(records, len(pages))}
    kinds: dict[Facets, int] = {}
    table = {
        "pages": len(pages),
        "lengths": postings.lengths.tolist(),
        "facetsOf": [kinds.setdefault(document.facets, len(kinds)) for document in documents],
        "facets": [facets._asdict() for facets in kinds],
        "topics": {numbers[pointer]: numbers[topic] for pointer, topic in topics_of(snapshot).items()},
    }
    manifest = {
        "rules": _RULES | {"simplified": variants_among(postings.by_initial)},
        "documents": stored(table),
        "words": {number: stored(words) for number, words in _word_lists(postings).items()},
        "shards": [stored(shard, _as_lists) for shard in _shards(postings)],
        "texts": [[len(texts), stored(texts, _as_passages)] for texts in _texts(documents)],
    }
    if embedder and documents:
        texts = [(document.context, document.text) for document in documents]
        manifest["meaning"] = meaning_files(embedder, texts, postings, stored, progress)
    output.write(f"{folder}index.json", _json(manifest))


def _word_lists(postings: Postings) -> dict[int, list[tuple[str, int, str]]]:
    """List terms by first letter: each term, how common it is, and its stem where that differs."""
    lists: dict[int, list[tuple[str, int, str]]] = {}
    for initial, terms in sorted(postings.by_initial.items()):
        rows = [(t, n, "" if (stem := postings.stems[t]) == t else stem) for t, n in sorted(terms.items())]
        lists.setdefault(ord(initial) % _WORD_LISTS, []).extend(rows)
    return lists


def _shards(postings: Postings) -> Iterator[dict[str, Any]]:
    """Yield each term's steps from text to text and its places, in shards by a hash of its stem.

    Their number is a power of two, so that it seldom changes.
    """
    shards: list[list[str]] = [[] for _ in range(1 << (postings.size // _OCCURRENCES_A_SHARD).bit_length())]
    for stem in sorted(postings.forms):
        shards[shard_of(stem, len(shards))] += sorted(postings.forms[stem])
    steps_of = postings.steps()
    for terms in shards:
        yield {term: steps_of(term) for term in terms}


def _as_lists(shard: dict[str, tuple[memoryview, memoryview]]) -> dict[str, Any]:
    return {term: (steps.tolist(), places.tolist()) for term, (steps, places) in shard.items()}


def _as_passages(texts: list[tuple[str, str, str]]) -> list[list[str]]:
    return [[url, title, *filter(None, map(flattened, rough_passages(text)))] for url, title, text in texts]


def _texts(documents: Sequence[Document]) -> Iterator[list[Any]]:
    """Yield what results show, a few to a file. A long record moves only the cuts that are near it."""
    for start in range(0, len(documents), _RECORDS_A_FILE):
        texts: list[Any] = []
        size = 0
        for document in documents[start : start + _RECORDS_A_FILE]:
            if texts and size + len(document.text) > _CHARACTERS_A_FILE:
                yield texts
                texts = []
                size = 0
            texts.append((document.url, document.title, document.text))
            size += len(document.text)
        yield texts
