"""The passage of a record that matches a query best. `assets/snippets.js` chooses by the same rules."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from memkit.language.chinese import simplified
from memkit.language.terms import expand, fold, is_run, split_words, word_pattern
from memkit.markdown.plain_text import rough_passages
from memkit.meaning.stretches import Stretch
from memkit.model.record import Record
from memkit.sources.snapshot import Snapshot
from memkit.tables import frames
from memkit.tables.deferred import pd
from memkit.tables.search import Found, Query, SearchIndex, searchable
from memkit.text.groups import grouped
from memkit.text.words import one_line

_WIDTH = 200
_LEAD = 40


class Snippet(NamedTuple):
    text: str
    line: int
    matched: list[str]


def _snippet(record: Record, query: Query, pointers: list[Record]) -> Snippet:
    """Choose a record's best passage.

    What a pointer says of the record is shown only if the record itself has no match.
    """
    line = record.body_line
    candidates = [(record.summary, 0)] if record.summary else []
    for passage in rough_passages(record.body):
        if passage.strip():
            candidates.append((passage, line))
        if line:
            line += passage.count("\n")
    scored = [(_worth(text, query), text, line) for text, line in candidates]
    if not any(worth for worth, _, _ in scored):
        scored += [(_worth(pointer.text, query), pointer.text, 0) for pointer in pointers]
    _, passage, line = max(scored, key=lambda row: row[0], default=(0, "", 0))
    first, text, matched = _excerpt(one_line(passage), query)
    if line:
        for row in passage.split("\n")[:-1]:
            first -= len(one_line(row)) + bool(row.strip())
            line += first >= 0
    return Snippet(text, line or record.line, matched)


def _excerpt(text: str, query: Query) -> tuple[int, str, list[str]]:
    """Return where a text matches best, the part around that, and the words in it that match."""
    spans = list(_matches(text, query))[:200]

    def variety(start: int) -> float:
        stems = {stem for a, b, stem in spans if start <= a and b <= start + _WIDTH - _LEAD}
        return sum(query.weights[stem] for stem in sorted(stems))

    first = min(_exact(text, query), default=max((a for a, _, _ in spans), key=variety, default=0))
    if first < _LEAD or len(text) <= _WIDTH:
        start = 0
    else:
        start = text.find(" ", first - _LEAD, first) + 1 or first
    end = start + _WIDTH
    matched = dict.fromkeys(text[a:b] for a, b, _ in spans if start <= a and b <= end)
    opening = "…" if start else ""
    closing = "…" if end < len(text) else ""
    return first, opening + text[start:end] + closing, list(matched)


def _worth(text: str, query: Query) -> float:
    stems = {
        query.forms[term] for word in set(split_words(text)) for term in _terms(word) if term in query.forms
    }
    exact = len(_exact(one_line(text), query)) if query.exact else 0
    return sum(weight * ((stem in stems) + exact) for stem, weight in query.weights.items())


def _exact(text: str, query: Query) -> list[int]:
    return [at for phrase in query.exact if (at := text.lower().find(phrase.lower())) >= 0]


@lru_cache(maxsize=20_000)
def _terms(word: str) -> list[str]:
    return [term for normal in split_words(word) for term in expand(normal)]


def _matches(text: str, query: Query) -> Iterator[tuple[int, int, str]]:
    for word in word_pattern(text).finditer(text):
        for term in filter(query.forms.__contains__, _terms(word[0])):
            at = simplified(word[0]).find(term) if is_run(term) else -1
            if at < 0:
                start, end = word.span()
            else:
                start = word.start() + at
                end = word.start() + at + len(term)
            yield start, end, query.forms[term]


def _snippet_of_stretch(record: Record, query: Query, stretch: Stretch) -> Snippet:
    """Show all of a stretch that matches by its meaning, since nothing tells which of its words do."""
    text = stretch.text
    matched = list(dict.fromkeys(text[start:end] for start, end, _ in _matches(text, query)))
    lines_before_body = record.text.count("\n") - record.body.count("\n")
    line = record.line
    if record.body_line and record.body and stretch.line >= lines_before_body:
        line = record.body_line + stretch.line - lines_before_body
    return Snippet(text, line, matched)


def results_frame(snapshot: Snapshot, index: SearchIndex, found: Found) -> pd.DataFrame:
    query, hits, closest = found
    pointers = grouped((topic, pointer) for pointer, topic in index.topics.items())
    shown = [[record, *pointers.get(record, ())] for record, _ in hits]
    corrected = query.corrected
    if snapshot.hides_secrets:
        shown = list(map(snapshot.masked, shown))
        # The nearest word to a guess could be a secret.
        visible = ""
        if corrected:
            visible = " ".join(fold(searchable(r)) for group in shown for r in group)
        corrected = {word: meant if meant in visible else "…" for word, meant in corrected.items()}
    snippets = []
    for (hit, _), (record, *others) in zip(hits, shown, strict=True):
        if hit in closest:
            snippets.append(_snippet_of_stretch(record, query, closest[hit]))
        else:
            snippets.append(_snippet(record, query, others))
    table = frames.scored_frame(snapshot, hits)
    table["snippet"] = pd.array([snippet.text for snippet in snippets], dtype=frames.TEXT)
    table["match_line"] = pd.array([snippet.line for snippet in snippets], dtype="int64")
    table.attrs = {
        "matched": sorted({word for snippet in snippets for word in snippet.matched}),
        "corrected": corrected,
    }
    return table
