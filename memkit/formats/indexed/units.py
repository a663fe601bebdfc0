"""The pieces in which text may leave an index, and what each is worth to an agent at start."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum

from memkit.formats.indexed.entries import Index, day_of
from memkit.formats.indexed.layout import MAX_LINES
from memkit.formats.indexed.rules import RULE_KINDS
from memkit.formats.shared.categories import category_of_name
from memkit.markdown.blocks import Block, blocks_of
from memkit.markdown.references import find_references
from memkit.model.record import Record

_FINISHED = re.compile(r"\b(?:done|completed?|finished|shipped|merged|resolved|history)\b|[✓✅]|已完成", re.I)
_UNFINISHED = re.compile(r"\b(?:not|to|be|of|when|before|until)\b", re.IGNORECASE)
# A section this large is divided at its subheadings, or else between its pointers.
_LARGE_LINES = MAX_LINES // 2
_LARGE_CHARACTERS = 12_500
_BRIEF = 100


class Worth(IntEnum):
    LOG, FINISHED, UNTRUE, NOTE, DECISION, RULE, SIGNPOST, PINNED = range(8)


@dataclass(eq=False)
class Unit:
    blocks: list[Block]
    under: Block | None
    """The heading that it stands under."""
    entries: list[Record] = field(default_factory=list)
    worth: Worth = Worth.NOTE
    day: datetime | None = None
    is_links: bool = False
    """It is nothing but pointers."""

    @property
    def is_section(self) -> bool:
        return self.blocks[0].kind == "heading"

    @property
    def heading(self) -> Block | None:
        """Its section's heading.

        Loose text has none, nor has a section so brief that its pointer would save nothing.
        """
        if len(self.blocks) == 2 and len(self.blocks[1].text) < _BRIEF and "\n" not in self.blocks[1].text:
            return None
        if self.blocks[0].kind == "heading" and self.blocks[1:]:
            return self.blocks[0]
        return None

    @property
    def span(self) -> tuple[int, int]:
        # The two lines that head a table are no blocks.
        return self.blocks[0].line - 2 * (self.blocks[0].kind == "row"), self.blocks[-1].end_line


def sections_of(blocks: list[Block]) -> Iterator[list[Block]]:
    """Yield what precedes the first heading, which may be nothing, and then each outermost section."""
    section: list[Block] = []
    for block in blocks:
        inside = section and section[0].kind == "heading" and block.level > section[0].level
        if block.kind == "heading" and not inside:
            yield section
            section = []
        section.append(block)
    yield section


def runs_of(blocks: list[Block], index: Index) -> Iterator[list[Block]]:
    """Group the blocks that make no sense apart: a table, numbered steps, or a list with the line that introduces
    it.
    """
    run: list[Block] = []
    for block in blocks:
        last = run[-1] if run else block
        steps = all(index.lines[b.line - 1].lstrip()[:1].isdigit() for b in (last, block))
        follows = (block.kind == last.kind == "row" and block.line == last.end_line + 1) or steps
        introduced = run and run[0].kind == "paragraph" and block.kind in ("item", "row")
        if run and not (follows or introduced or last.text.rstrip("*").endswith((":", "："))):
            yield run
            run = []
        run.append(block)
    if run:
        yield run


class Units:
    def __init__(self, index: Index, untrue: Collection[str]) -> None:
        self.index = index
        self.untrue = untrue
        self._entries = {entry.line: entry for entry in index.entries}
        self._targets = {entry: index.target(entry) for entry in index.entries}

    def all(self) -> list[Unit]:
        blocks = blocks_of(self.index.text)
        first = next((block for block in blocks if block.kind == "heading"), None)
        title = first if first and first.level == 1 else None
        return list(self._within([block for block in blocks if block is not title], None))

    def _within(self, blocks: list[Block], under: Block | None) -> Iterator[Unit]:
        own, *sections = sections_of(blocks)
        if own and own[0].kind == "heading":
            own, sections = [], [own, *sections]
        if own and under and not self._is_mostly_links(whole := self._unit(own, under)):
            own = []
            yield whole
        for run in runs_of([b for b in own if b.kind not in ("comment", "rule")], self.index):
            unit = self._unit(run, under)
            pointers = [self._unit([block], under) for block in run if block.kind == "item"]
            is_long_list = len(pointers) > 10 and all(pointer.is_links for pointer in pointers)
            if is_long_list or unit.is_links:
                yield from pointers
            elif under is None:
                yield unit
        for section in sections:
            # A lone comment at its end closes a marked region, or belongs to the next section.
            last = max(n for n, block in enumerate(section) if block.kind not in ("comment", "rule"))
            comments = [n for n, block in enumerate(section) if block.kind == "comment"]
            if comments and comments[0] > last:
                section = section[: last + 1]
            unit = self._unit(section, under)
            if self._is_divided(unit):
                yield from self._within(section[1:], section[0])
            else:
                yield unit

    def _is_mostly_links(self, unit: Unit) -> bool:
        return sum(self._targets[entry] is not None for entry in unit.entries) >= 0.8 * len(unit.entries)

    def _is_divided(self, unit: Unit) -> bool:
        """Tell whether a unit may be divided.

        A list of pointers can be divided without harm, and so can a section at its subheadings.
        """
        if not unit.heading or not (
            self._is_mostly_links(unit) or any(b.kind == "heading" for b in unit.blocks[1:])
        ):
            return False
        start, end = unit.span
        is_large = end - start > _LARGE_LINES or len(self.index.source(start, end)) > _LARGE_CHARACTERS
        return is_large or len({self._worth(entry) >= Worth.DECISION for entry in unit.entries}) > 1

    def _unit(self, blocks: list[Block], under: Block | None) -> Unit:
        lines = range(blocks[0].line, blocks[-1].end_line + 1)
        unit = Unit(blocks, under, [self._entries[line] for line in lines if line in self._entries])
        targets = [self._targets[entry] for entry in unit.entries]
        unit.is_links = bool(targets) and all(targets)
        days = (day_of(t or self.index.loaded(e)) for e, t in zip(unit.entries, targets, strict=True))
        unit.day = max(filter(None, days), default=None)
        worths = sorted(map(self._worth, unit.entries)) or [Worth.PINNED]
        # One rule in ten entries keeps a section, and one untrue entry costs it its place among the notes.
        if Worth.PINNED in worths:
            best = worths[-1]
        else:
            best = worths[-1 - (len(worths) - 1) // 10]
        unit.worth = best if best > Worth.NOTE else worths[(len(worths) - 1) // 2]
        if unit.worth == Worth.NOTE and Worth.UNTRUE in worths:
            unit.worth = Worth.UNTRUE
        return unit

    def _worth(self, entry: Record) -> Worth:
        if entry.kind in RULE_KINDS:
            return Worth.PINNED
        note = self._targets[entry] or entry
        named = next(filter(None, map(category_of_name, reversed(entry.heading.split(" / ")))), None)
        if note.category in ("fact", "pointer") and named:
            category = named
        else:
            category = note.category
        if note is entry and entry.kind == "pointer" and self._leads_to_more(entry):
            return Worth.SIGNPOST
        if category == "log":
            return Worth.LOG
        if not note.live or (_FINISHED.search(entry.heading) and not _UNFINISHED.search(entry.heading)):
            if note.live and category == "rule":
                return Worth.RULE
            return Worth.FINISHED
        if category == "rule":
            return Worth.RULE
        if note.uid in self.untrue:
            return Worth.UNTRUE
        if category == "decision":
            return Worth.DECISION
        return Worth.NOTE

    def _leads_to_more(self, entry: Record) -> bool:
        """Tell whether it points to a second index, or to a file that this plan makes."""
        index = self.index
        files = (index.draft.file(index.store, ref.target) for ref in find_references(entry.body)[:1])
        return any(file and (file.document or file.path not in index.contents.files) for file in files)
