"""The pieces in which text may leave an index, and why each may."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum

from memkit.formats.indexed.entries import Index, day_of
from memkit.formats.indexed.layout import MAX_LINES
from memkit.formats.indexed.rules import RULE_KINDS
from memkit.formats.shared.categories import category_of_name
from memkit.formats.shared.writer import Known
from memkit.language.word_lists.progress import (
    FINISHED_HEADING,
    FINISHED_MARK,
    LESSON_MARK,
    LOG_DEED,
    LOG_OPENING,
    NOT_SAID_OF_WORK,
    OPEN_MARK,
    STANDING_MARK,
)
from memkit.markdown.blocks import Block, blocks_of
from memkit.model.record import Record
from memkit.secrets.finder import find_secrets

_LARGE_LINES = MAX_LINES // 2
"""A longer section is divided at its subheadings."""
_MOST = 0.8
"""So much of a section must be of one sort for all of it to go."""


class Sort(IntEnum):
    """What an entry is, in the order in which such entries leave."""

    LOG = 0
    FINISHED = 1
    DETAIL = 2
    """A judge called it a fact or a decision, which an agent can look up."""
    UNKNOWN = 3
    STANDING = 4
    """A rule, or open work."""


@dataclass(eq=False)
class Unit:
    """A whole section, or one entry."""

    blocks: list[Block]
    above: tuple[Block, ...]
    """The headings that it stands under, outermost first."""
    entries: list[Record]
    sort: Sort = Sort.UNKNOWN
    day: datetime | None = None
    target: Record | None = None
    """The note that it leads to, if it is a pointer."""

    @property
    def heading(self) -> Block | None:
        return self.blocks[0] if self.blocks[0].kind == "heading" else None

    @property
    def span(self) -> tuple[int, int]:
        return self.blocks[0].line, self.blocks[-1].end_line

    @property
    def subject(self) -> Block | None:
        """The outermost heading that it has or stands under."""
        return self.above[0] if self.above else self.heading

    @property
    def key(self) -> tuple[str, ...]:
        """What finds it again after other steps have moved or mended its lines."""
        own = self.target.path if self.target else self.blocks[0].text
        return (*(heading.text for heading in self.above), self.blocks[0].kind, own)


class Outline:
    """An index as sections within sections."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._entries = {entry.line: entry for entry in index.entries}
        self._targets = {entry: index.target(entry) for entry in index.entries}
        blocks = blocks_of(index.text)
        first = next((block for block in blocks if block.kind == "heading"), None)
        self._blocks = [block for block in blocks if not (block is first and block.level == 1)]

    def every_unit(self) -> Iterator[Unit]:
        """Yield each section and each entry that could leave by itself, whatever its sort."""
        pending = list(self._within(self._blocks, ()))
        while pending:
            unit = pending.pop()
            yield unit
            pending += self._parts_of(unit)

    def movable(self, known: Known) -> list[Unit]:
        """List what may leave, in the order of the index. A section stays whole wherever it can."""
        sorts = {entry: self._sort_of(entry, known) for entry in self.index.entries}
        found = []
        pending = list(self._within(self._blocks, ()))
        while pending:
            unit = pending.pop()
            unit.sort = _sort_of_all([sorts[entry] for entry in unit.entries])
            if unit.heading and (unit.sort >= Sort.UNKNOWN or self._is_divided(unit)):
                pending += self._parts_of(unit)
            elif self._may_leave(unit):
                days = (day_of(self._targets[entry] or self.index.loaded(entry)) for entry in unit.entries)
                unit.day = max(filter(None, days), default=None)
                found.append(unit)
        return sorted(found, key=lambda unit: unit.span)

    def _may_leave(self, unit: Unit) -> bool:
        # One fact among others makes no sense elsewhere, and a secret is not copied to a second place.
        stands_alone = unit.sort < Sort.DETAIL or unit.heading or unit.target or not unit.above
        return (
            unit.sort <= Sort.DETAIL
            and bool(stands_alone)
            and not find_secrets(self.index.source(*unit.span))
        )

    def _is_divided(self, section: Unit) -> bool:
        """Tell whether a section comes apart without harm: a list of pointers does, and a long one at its headings."""
        pointers = sum(self._targets[entry] is not None for entry in section.entries)
        start, end = section.span
        has_subsections = any(block.kind == "heading" for block in section.blocks[1:])
        return pointers >= _MOST * len(section.entries) or (has_subsections and end - start > _LARGE_LINES)

    def _parts_of(self, unit: Unit) -> Iterator[Unit]:
        if unit.heading:
            yield from self._within(unit.blocks[1:], (*unit.above, unit.heading))

    def _within(self, blocks: list[Block], above: tuple[Block, ...]) -> Iterator[Unit]:
        """Yield the list items before the first heading, and then each outermost section."""
        own, *sections = _sections_of(blocks)
        for block in own:
            entry = self._entries.get(block.line)
            is_bullet = self.index.lines[block.line - 1].lstrip()[:1] in "-*+"
            if entry and block.kind == "item" and is_bullet:
                yield Unit([block], above, [entry], target=self._targets[entry])
        for section in sections:
            # A lone comment at its end closes a marked region, or belongs to the next section.
            last = max(n for n, block in enumerate(section) if block.kind not in ("comment", "rule"))
            if not any(block.kind == "comment" for block in section[:last]):
                section = section[: last + 1]
            lines = range(section[0].line, section[-1].end_line + 1)
            yield Unit(section, above, [self._entries[line] for line in lines if line in self._entries])

    def _sort_of(self, entry: Record, known: Known) -> Sort:
        """Tell what an entry is. A judge's word counts first. Without one, only plain marks do."""
        note = self._targets[entry] or entry
        judged = known.categories.get(note.uid) or known.categories.get(entry.uid)
        if entry.kind in RULE_KINDS or OPEN_MARK.search(entry.body) or self._leads_to_an_index(entry):
            return Sort.STANDING
        if not note.live:
            return Sort.FINISHED
        if known.categories.get(entry.uid) == "log" or judged in ("log", "event"):
            return Sort.LOG
        if (judged or note.category) in ("rule", "thread", "debt") and not _is_finished_thread(
            entry, note, judged
        ):
            return Sort.STANDING
        if judged in ("fact", "decision"):
            return Sort.DETAIL
        return _plain_sort(entry, note)

    def _leads_to_an_index(self, entry: Record) -> bool:
        return entry.kind == "pointer" and "](MEMORY" in entry.body


def _is_finished_thread(entry: Record, note: Record, judged: str | None) -> bool:
    """Tell whether a note only seems open by its name, such as `plan-x.md`, and its line says that it is done."""
    return not judged and note.category == "thread" and bool(FINISHED_MARK.search(entry.body))


def _plain_sort(entry: Record, note: Record) -> Sort:
    if STANDING_MARK.search(entry.body) or LESSON_MARK.search(f"{entry.heading} {entry.body}"):
        return Sort.UNKNOWN
    headings = entry.heading.split(" / ")
    is_logged = "log" in (note.category, *map(category_of_name, headings)) and note.category != "decision"
    if is_logged or (LOG_OPENING.match(entry.body) and LOG_DEED.search(entry.body)):
        return Sort.LOG
    if any(FINISHED_HEADING.search(heading) and not NOT_SAID_OF_WORK.search(heading) for heading in headings):
        return Sort.FINISHED
    if FINISHED_MARK.search(entry.body) and (note is not entry or entry.body.startswith("[")):
        return Sort.FINISHED
    return Sort.UNKNOWN


def _sort_of_all(sorts: list[Sort]) -> Sort:
    """Return the sort that covers most of these entries. One that must stay keeps them all."""
    if not sorts or Sort.STANDING in sorts:
        return Sort.STANDING
    tally = Counter(sorts)
    if tally[Sort.LOG] + tally[Sort.FINISHED] >= _MOST * len(sorts):
        return Sort.LOG if tally[Sort.LOG] >= tally[Sort.FINISHED] else Sort.FINISHED
    return Sort.DETAIL if tally[Sort.UNKNOWN] <= (1 - _MOST) * len(sorts) else Sort.UNKNOWN


def _sections_of(blocks: list[Block]) -> Iterator[list[Block]]:
    """Yield what precedes the first heading, which may be nothing, and then each outermost section."""
    section: list[Block] = []
    for block in blocks:
        inside = section and section[0].kind == "heading" and block.level > section[0].level
        if block.kind == "heading" and not inside:
            yield section
            section = []
        section.append(block)
    yield section
