"""Each thing once: a note with its index line, and a decision with the other places that state it."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from memkit.checks.agreement.repeats import exact_groups
from memkit.formats import FORMATS
from memkit.formats.shared.records import first_heading
from memkit.markdown.links import leading_link
from memkit.markdown.plain_text import flattened, headline, plain
from memkit.model.links import Link
from memkit.model.record import DEFINITIONS, Record
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped
from memkit.text.words import clip, one_line

_BEFORE_HOOK = re.compile(r"^\**[\s:—–-]*")
_SLUG = re.compile(r"[\w./]*[_./-][\w./-]*|[a-z\d]+", re.ASCII)


class IndexLine(NamedTuple):
    record: Record
    title: str
    hook: str


class RecordGroups:
    def __init__(self, snapshot: Snapshot, outgoing: Mapping[Record, list[Link]]) -> None:
        self._snapshot = snapshot
        self._outgoing = outgoing
        self.index_lines: dict[Record, IndexLine] = {}
        self.part_of: dict[Record, Record] = {}
        """The record that stands in lists for each of these."""
        for topic, line in self._index_lines():
            self.index_lines.setdefault(topic, line)
            self.part_of[line.record] = topic
        for part, whole in self._restatements():
            if part not in self.part_of and self.whole(whole) is not part:
                self.part_of[part] = whole
        self.title = cache(self._title)
        self.parts = grouped((self.whole(part), part) for part in self.part_of)

    def whole(self, record: Record) -> Record:
        while record in self.part_of:
            record = self.part_of[record]
        return record

    def sources(self, record: Record) -> list[Record]:
        """Return every record that states what this one does, itself included."""
        parts = self.parts.get(whole := self.whole(record))
        if parts:
            return [whole, *(part for part in parts if part.kind != "pointer")]
        return [whole]

    def _title(self, record: Record) -> str:
        if record.shape != "file" or record.kind in DEFINITIONS or not _SLUG.fullmatch(record.title):
            return record.title
        line = self.index_lines.get(record)
        better = (line.title if line else "", first_heading(record.body), headline(record.summary))
        return next((title for title in better if title and not _SLUG.fullmatch(title)), record.title)

    def excerpt(self, record: Record) -> str:
        """Return what follows the title."""
        line = self.index_lines.get(record)
        title = self.title(record)
        text = (line and line.hook) or one_line(record.summary[:340]).replace("`", "")
        text = text or (one_line if record.shape in ("line", "json") else flattened)(record.body[:340])
        rest = text.removeprefix(title.removesuffix("…"))
        # A title may also be the subject of the first sentence.
        if rest != text and not (record.titled and re.match(r"\w| [a-z]", rest) and title[-1:] != "…"):
            text = rest.lstrip(" .:—-。")
            if title.endswith("…") and text:
                text = f"… {text}"
        return clip(text, 180)

    def heading(self, record: Record) -> str:
        """Return what it stands under in its store's index or document."""
        line = self.index_lines.get(record)
        entry = line.record if line else record
        if entry.titled:
            return ""
        return plain(entry.heading)

    def _targets(self, record: Record) -> list[Record]:
        links = self._outgoing.get(record, ())
        named = (k.target for k in links if k.relation != "related" and not (k.file and k.file.document))
        return list(dict.fromkeys(filter(None, named)))

    def _index_lines(self) -> Iterator[tuple[Record, IndexLine]]:
        """Yield each note with an index line that opens with a link to it."""
        for record in self._snapshot.records:
            opening = leading_link(record.body) if record.kind == "pointer" else None
            if opening is None:
                continue
            links = (link for link in self._outgoing.get(record, ()) if link.ref == opening.target)
            topic = next((link.target for link in links if link.file and not link.file.document), None)
            if topic and topic.kind != "pointer" and topic.store == record.store:
                title = plain(record.body[opening.label]) if opening.form == "link" else ""
                yield topic, IndexLine(record, title, _hook(record.body[opening.end :]))

    def _restatements(self) -> Iterator[tuple[Record, Record]]:
        """Yield each record that restates another, with that other.

        A summary's line gives way to what it sums up, an event to what was curated from it, a copy to the first.
        """
        stated = [r for r in self._snapshot.records if r.live and r.category in ("rule", "decision")]
        for record in stated:
            same = [r for r in self._targets(record) if r.live and r.category == record.category]
            reader = FORMATS[self._snapshot.by_name[record.store].store.format].reader
            if record.path == reader.summary_file:
                yield from ((record, other) for other in same if len(same) == 1)
            elif not record.is_event:
                yield from ((other, record) for other in same if other.is_event)
        for first, *copies in exact_groups(stated):
            yield from ((copy, first) for copy in copies if copy.category == first.category)


def _hook(after_link: str) -> str:
    """Return what an index line says of its note. A line that only lists several notes says nothing."""
    hook = _BEFORE_HOOK.sub("", after_link)[:340]
    if hook.lstrip("·,|/ ").startswith("["):
        return ""
    return flattened(hook)
