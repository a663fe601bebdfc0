"""What a project's memory says and Claude Code does not load, as one text of a limited size."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from memkit.formats import FORMATS, INSTRUCTIONS
from memkit.formats.indexed.layout import INDEX
from memkit.formats.shared.agents import agent_viewer
from memkit.language.sameness import comparable
from memkit.markdown import frontmatter
from memkit.markdown.blocks import split_blocks
from memkit.markdown.document import closing_fence
from memkit.markdown.links import links_in
from memkit.model.contents import Contents, File
from memkit.model.record import Record
from memkit.model.view import CUT, LOADED
from memkit.sources.snapshot import Snapshot
from memkit.storage.cache import remembered
from memkit.tables.briefing import briefing_lines
from memkit.text.encoding import utf16_length
from memkit.text.groups import grouped
from memkit.text.words import clip, one_line

_TITLE = "# Project memory that is not in your context yet (from memkit)\n"
_LONGEST_POINTER = 300
_LONGEST_PASSAGE = 1500
_UNLOADED, _PAST_THE_CUT, _SUBAGENT, _OTHER_TOOL, _INSTRUCTIONS, _UNLISTED = range(6)
"""The kinds of section, the most valuable first."""


@dataclass
class _Section:
    rank: int
    heading: str
    passages: list[str]
    rest: str
    """How to get what is left out."""
    shown: int = 0

    @property
    def text(self) -> str:
        left = len(self.passages) - self.shown
        ending = f"({left:,} more left out; {self.rest}.)\n" if left else ""
        return f"\n## {self.heading}\n{''.join(self.passages[: self.shown])}{ending}"

    def grow(self, room: int) -> int:
        """Show more passages, in order. Returns the room that they took."""
        taken = 0
        for passage in self.passages[self.shown :]:
            if taken + utf16_length(passage) > room:
                break
            taken = taken + utf16_length(passage)
            self.shown = self.shown + 1
        return taken


@remembered
def _sentences(text: str) -> set[str]:
    """Return a text's sentences as keys. Wrapping, list markers and emphasis make no difference."""
    blocks = (one_line(block.text) for block in split_blocks(text))
    return {comparable(part) for block in blocks for part in re.split(r"(?<=[.!?])\s|(?<=。)", block)} - {""}


class UnloadedMemory:
    """Gathers the memory that a session has not loaded.

    `prompted` are the rules that prompts will bring. Without `personal`, private records are left out.
    """

    def __init__(self, snapshot: Snapshot, here: Path, prompted: Collection[str], personal: bool) -> None:
        self._snapshot = snapshot
        self._here = here
        self._prompted = prompted
        self._personal = personal
        view = agent_viewer().start(snapshot.stores, "claude", here, None, None)
        self._states = view.states
        self._loaded = _sentences(view.text)
        self._sentences_given = self._loaded.union(*map(_sentences, prompted))

    def is_loaded(self, text: str) -> bool:
        return _sentences(text) <= self._loaded

    def text(self, projects: Collection[str], limit: int) -> str:
        sections = [section for section in self._sections(projects) if section.passages]
        room = limit - len(_TITLE)
        dropped = ""
        while sum(utf16_length(section.text) for section in sections) > limit // 2:
            sections.pop()
            dropped = "\nFurther stores were left out; `memkit search WORDS` covers them.\n"
        room -= len(dropped) + sum(utf16_length(section.text) for section in sections)
        # Half of the room is shared evenly, so that one long index does not hide all the rest.
        sharing = [section for section in sections if section.rank != _UNLISTED]
        room -= sum(section.grow(room // (2 * len(sharing))) for section in sharing)
        for section in sections:
            room -= section.grow(room)
        if not sections:
            return ""
        return _TITLE + "".join(section.text for section in sections) + dropped

    def _sections(self, projects: Collection[str]) -> Iterator[_Section]:
        stores = [c for c in self._snapshot.stores if self._personal or not c.store.private]
        indexed = [c for c in stores if c.store.format in ("claude", "octo")]
        for contents in sorted((c for c in indexed if INDEX in c.files), key=self._rank):
            rank = self._rank(contents)
            index = contents.files[INDEX]
            folder = self._name(contents.store.root)
            what = {
                _PAST_THE_CUT: "the lines past the part that you loaded",
                _SUBAGENT: f"what the subagent {contents.store.root.name} has learned",
            }.get(rank, "a memory index")
            heading = f"{folder}/{INDEX}: {what}\nThe files that it names are in {folder}/."
            yield _Section(rank, heading, self._passages(index, index.records), "read the file for them")
        others = [r for c in stores if c not in indexed for r in c.records]
        yield self._listed(_OTHER_TOOL, "Memory that other tools keep", others, projects)
        for file, records in self._instructions().items():
            heading = f"{self._name(file.store.root / file.path)}: instructions that other coding agents load"
            yield _Section(_INSTRUCTIONS, heading, self._passages(file, records), "read the file for them")
        unlisted = [record for contents in indexed for record in _unlisted(contents)]
        yield self._listed(_UNLISTED, "Notes that no index lists", unlisted, projects)

    def _rank(self, contents: Contents) -> int:
        if any(self._states.get(record) == CUT for record in contents.files[INDEX].records):
            return _PAST_THE_CUT
        if contents.store.root.parent.name.startswith("agent-memory"):
            return _SUBAGENT
        if contents.store.format == "claude":
            return _UNLOADED
        return _OTHER_TOOL

    def _name(self, path: Path) -> str:
        return (path.relative_to(self._here) if path.is_relative_to(self._here) else path).as_posix()

    def _lacks(self, record: Record) -> bool:
        is_prompted = record.category == "rule" and record.body in self._prompted
        is_allowed = self._personal or not record.private
        return record.live and is_allowed and not is_prompted and self._states.get(record) != LOADED

    def _instructions(self) -> dict[File, list[Record]]:
        """Return what another tool loads at every start here, unless Claude Code loads it later or is set not to."""
        viewer = agent_viewer()
        own = [c for c in self._snapshot.stores if c.store.format == INSTRUCTIONS and c.store.among_code]
        given = {r for tool in viewer.tools for r in viewer.start(own, tool, self._here, None, None).states}
        lacking = set(filter(self._lacks, given))
        if not lacking:
            return {}
        held_back = viewer.held_back(own, "claude", self._here)
        files = (file for contents in own for file in contents.files.values() if file not in held_back)
        by_depth = sorted(files, key=lambda file: file.path.count("/"))
        return grouped((file, record) for file in by_depth for record in file.records if record in lacking)

    def _passages(self, file: File, records: Iterable[Record]) -> list[str]:
        """Return the blocks of these records as they are written, each after its headings if those are new."""
        wanted = {n for r in filter(self._lacks, records) for n in range(r.line, r.end_line + 1)}
        note = frontmatter.parse(file.text)
        lines = ["", *file.text.split("\n")]
        mask = self._snapshot.mask
        passages: list[str] = []
        new_sentences: set[str] = set()
        headings: tuple[str, ...] = ()
        columns: list[str] = []
        for block in split_blocks(note.body, note.body_line):
            text = "\n".join(lines[n].rstrip() for n in range(block.line, block.end_line + 1) if n in wanted)
            if (
                block.kind in ("heading", "comment", "rule")
                or (sentences := _sentences(text)) <= self._sentences_given
            ):
                continue
            lead = ""
            if block.headings and block.headings != headings:
                lead = f"### {clip(mask(' / '.join(block.headings)), _LONGEST_POINTER)}\n"
                columns = []
            if block.cells and list(block.cells) != columns:
                lead += mask(f"| {' | '.join(block.cells)} |\n")
            headings = block.headings
            columns = list(block.cells)
            passages.append(f"{lead}{_shortened(mask(text), block.kind == 'item' and file.name == INDEX)}\n")
            new_sentences |= sentences
        # Within one file, the same words under another heading may mean something else.
        self._sentences_given |= new_sentences
        return passages

    def _listed(self, rank: int, heading: str, records: list[Record], projects: Collection[str]) -> _Section:
        passages = []
        for record, line in briefing_lines(self._snapshot, filter(self._lacks, records), projects).items():
            sentences = _sentences(record.summary or record.body or record.title)
            if not sentences <= self._sentences_given:
                passages.append(line)
                self._sentences_given |= sentences
        heading += "\n`memkit show UID` prints a whole record."
        return _Section(rank, heading, passages, "`memkit search WORDS` finds them")


def _unlisted(contents: Contents) -> list[Record]:
    index = contents.records_in(INDEX)
    listed = FORMATS[contents.store.format].reader.led_to(contents, index) or ()
    return [record for record in contents.records if record.path != INDEX and record.path not in listed]


def _shortened(text: str, may_point: bool) -> str:
    """Shorten a passage. A pointer keeps its links, since the agent needs them to read on."""
    paths = (link.target.partition("#")[0] for link in links_in(text.lstrip()))
    links = dict.fromkeys(path for path in paths if path.endswith(".md"))
    short = clip(text, _LONGEST_POINTER if links and may_point else _LONGEST_PASSAGE)
    if short != text:
        short += closing_fence(short)
    return short + clip("".join(f" ({link})" for link in links if link not in short), _LONGEST_PASSAGE)
