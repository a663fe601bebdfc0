"""Passages about one thing, brought together by their words and by the names that they share."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import pandas as pd

from memkit.claims.passage_keys import key_of, live_passages, project_of
from memkit.language.neighbours import Vectors, stems, terms_of
from memkit.language.terms import split_words
from memkit.language.word_lists.rules import ADVICE
from memkit.markdown.document import Kind, pieces_among
from memkit.model.passages import Passage
from memkit.model.record import file_numbers
from memkit.review.clusters import CORE, MOST_PASSAGES, Group, clusters_of, widened
from memkit.sources.snapshot import Snapshot
from memkit.tables.frames import frame, text_columns
from memkit.text.groups import grouped
from memkit.text.words import cjk_char, clip, digest, one_line

_NEIGHBOURS = 10
_NEAR = 0.1
_NEAR_LOG = 0.25
_HEADING = 0.3
_BARE_NAME = re.compile(r"(?<![\w/.-])(?:--[a-z]+-[a-z-]+|[A-Z]{2,}(?:_[A-Z\d]+)+|[\w-]{3,60}\.[a-z]{2,4}\b)")
_COMMAND = re.compile(r"[a-z][\w-]*(?: run)? [a-z][\w:-]*")
_COLUMNS = {
    **text_columns("topic", "label", "uid", "store", "path"),
    "line": "int64",
    "end_line": "int64",
    **text_columns("text"),
}


@dataclass
class Topic:
    id: str
    """From its texts alone, so it lasts until they change."""
    passages: list[Passage]
    closeness: float
    """The cosine of its closest two passages that are not copies."""
    rarity: dict[str, float]
    name: str = ""
    """The identifier or command that all its passages have, if that is what brought them together."""

    def label(self, passages: Sequence[Passage] | None = None) -> str:
        """Return its most telling words as they are written, taken only from the `passages` that are shown."""
        if self.name:
            return self.name
        counts: Counter[str] = Counter()
        written: dict[str, str] = {}
        for text in dict.fromkeys(passage.text[:600] for passage in passages or self.passages):
            words = dict(pair for word in reversed(split_words(text)) for pair in _label_words(word))
            counts.update(words.keys())
            written = words | written
        best = sorted(counts, key=lambda stem: (-(counts[stem] - 0.9) * self.rarity.get(stem, 0), stem))
        # In the order of the first text, they often read as a phrase.
        chosen = list(dict.fromkeys(written[stem] for stem in best[:8]))[:4]
        first = (passages or self.passages)[0].text
        chosen.sort(key=lambda word: (word not in first, first.find(word)))
        return ", ".join(clip(word, 30) for word in chosen) or "untitled"


def _label_words(word: str) -> list[tuple[str, str]]:
    """Pair each of a word's stems that could label a topic with how the label would write it."""
    if cjk_char().match(word):
        return [(stem, stem if len(word) > 6 else word) for stem in stems(word)]
    if word[0].isdigit() or len(word) <= 2:
        return []
    return [(stem, word) for stem in stems(word)[:1]]


def find_topics(snapshot: Snapshot) -> list[Topic]:
    texts = _distinct(live_passages(snapshot))
    heading_terms = cache(terms_of)

    def bag(passage: Passage) -> dict[str, float]:
        around = heading_terms(" ".join([*passage.headings, passage.lead_in[:200]]))
        return {**dict.fromkeys(around, _HEADING), **terms_of(passage.text)}

    vectors = Vectors(bag(copies[0]) for copies in texts)
    homes = file_numbers(p.record for p, *_ in texts)
    is_log = [p.record.category == "log" for p, *_ in texts]
    stands = [not log for log in is_log]
    # Logs are compared apart, or they would be all the neighbours that a rule has.
    pairs = vectors.nearest(stands, stands, homes, _NEIGHBOURS, _NEAR)
    log_pairs = vectors.nearest(is_log, is_log, homes, _NEIGHBOURS // 2, _NEAR_LOG)
    mixed = vectors.nearest(is_log, stands, homes, 1, _NEAR_LOG)

    def alone(n: int) -> Group:
        return Group([n], len(texts[n]), project_of(texts[n][0].record), is_log[n] * len(texts[n]))

    singles = list(map(alone, range(len(texts))))
    groups = clusters_of(list(map(alone, range(len(texts)))), [*pairs, *log_pairs])
    groups = widened(groups, singles, _by_name(texts, singles, homes), [*pairs, *mixed], is_log)
    near = grouped((a, (b, score)) for score, a, b in (*pairs, *mixed, *log_pairs))
    topics: dict[str, Topic] = {}
    for group in groups:
        members = set(group.texts)
        closeness = max((s for a in members for b, s in near.get(a, ()) if b in members), default=0.0)
        passages = [passage for n in sorted(members) for passage in texts[n]]
        id = digest(" ".join(sorted({key_of(texts[n][0]) for n in members})))
        while id in topics:  # The same texts again, as in another project.
            id = digest(id)
        topics[id] = Topic(id, passages, closeness, vectors.rarity, group.name)
    return list(topics.values())


def _distinct(passages: Iterable[Passage]) -> list[list[Passage]]:
    """Group the copies of each passage. A brief text, such as `Why:`, says something only under its own headings."""
    copies = grouped(
        ((project_of(p.record), p.record.category == "log", text, p.headings if len(text) < 30 else ()), p)
        for p in passages
        if not (text := one_line(p.text)).rstrip("*").endswith((":", "：")) or len(text) > 60
    )
    return [same[n : n + CORE] for same in copies.values() for n in range(0, len(same), CORE)]


def names_in(text: str) -> set[str]:
    """Return a text's identifiers, files and flags, and each command by its first words."""
    names = set(_BARE_NAME.findall(text))
    spans = (span.text for span in pieces_among(text, Kind.CODE_SPAN))
    for code in (span for span in spans if len(span) <= 120):
        command = _COMMAND.match(code)
        if command:
            names.add(command[0])
        elif " " not in code:
            names.add(code.rstrip("/()").rpartition("/")[2])
    return {name for name in names if len(name) > 3}


def _by_name(texts: list[list[Passage]], singles: list[Group], homes: list[int]) -> Iterator[Group]:
    """Yield the texts that share a name across files. Of too many, those that give an order, a file at a time."""
    citing = grouped(
        (name, n)
        for n, (passage, *_) in enumerate(texts)
        if not singles[n].logs and passage.record.kind != "pointer"
        for name in sorted(names_in(passage.text))
    )
    orders = cache(lambda n: bool(ADVICE.search(texts[n][0].text)))
    found: list[tuple[float, int, Group]] = []
    for name, all_citing in citing.items():
        by_project = grouped((singles[n].project, n) for n in all_citing)
        everywhere = by_project.pop("", [])[:MOST_PASSAGES]
        for project, own in (by_project or {"": []}).items():
            files = grouped((homes[n], n) for n in sorted([*own, *everywhere], key=lambda n: not orders(n)))
            turns = sorted((not orders(n), turn, n) for same in files.values() for turn, n in enumerate(same))
            group = Group([], 0, project, name=name)
            if len(files) < 2:
                continue
            for *_, n in turns:
                if group.fits(singles[n], MOST_PASSAGES):
                    group.take(singles[n])
            if len(group.texts) > 1:
                found.append((-sum(map(orders, group.texts)) / (group.size + 3), len(found), group))
    return (group for *_, group in sorted(found))


def topics_frame(snapshot: Snapshot, topics: Iterable[Topic]) -> pd.DataFrame:
    mask = cache(snapshot.mask)
    rows = (
        (topic.id, label, mask(p.record.uid), p.record.store, mask(p.record.path), p.line, p.end_line, p.text)
        for topic in topics
        for label in [topic.label()]
        for p in topic.passages
    )
    return frame(_COLUMNS, rows)
