"""Files as a judge reads them: whole, with an id before each passage, in sections that can be passed over."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from memkit.claims.claim import Claim
from memkit.claims.verdict_file import UNCHECKABLE
from memkit.formats.shared.reader import is_markdown
from memkit.markdown.blocks import MARKER
from memkit.model.contents import File, has_private_text
from memkit.model.passages import Passage
from memkit.privacy.reasons import Privacy
from memkit.sources.snapshot import Snapshot
from memkit.text.words import digest, estimate_tokens

_MOST_PASSAGES = 25
_MOST_CHARACTERS = 8_000
_LONGEST_PASSAGE = 24_000
_ID_TOKENS = 6
_OTHER_FIELD = re.compile(r"(?!name:|description:)[\w-]+: .{1,200}$")


@dataclass(eq=False)
class Item:
    """A passage with the lines around it."""

    claim: Claim
    passage: Passage
    before: str
    """What stands between it and the last one, such as headings."""
    text: str

    def written(self, is_asked: bool) -> str:
        state = self.claim.state
        if is_asked:
            label = f"[?{self.claim.id}]"
        elif self.claim.is_open or state == UNCHECKABLE:
            label = f"[{self.claim.id}]"
        else:
            label = f"[{self.claim.id} {state}]"
        marker = MARKER.match(self.text)
        at = marker.end() if marker else 0
        return f"{self.before}{self.text[:at]}{label} {self.text[at:]}"


@dataclass(eq=False)
class Section:
    items: list[Item]

    @cached_property
    def id(self) -> str:
        return _id("S", self.items)

    @cached_property
    def tokens(self) -> int:
        return sum(estimate_tokens(item.before + item.text) + _ID_TOKENS for item in self.items) + _ID_TOKENS

    @property
    def claims(self) -> list[Claim]:
        return [item.claim for item in self.items]


@dataclass(eq=False)
class Document:
    """The passages of one file that may be sent together: its shared ones, or its private ones."""

    file: File
    is_private: bool
    sections: list[Section]

    @cached_property
    def id(self) -> str:
        return _id("F", [item for section in self.sections for item in section.items])

    @cached_property
    def tokens(self) -> int:
        return sum(section.tokens for section in self.sections)

    @cached_property
    def claims(self) -> list[Claim]:
        return [claim for section in self.sections for claim in section.claims]


def _id(letter: str, items: list[Item]) -> str:
    """Make an id from the passages, so that it cannot cover one that was added since the judge read them."""
    return letter + digest(" ".join(item.claim.key for item in items), 7)


def document_of(
    whole: Snapshot, file: File, places: list[tuple[Claim, Passage]], is_private: bool
) -> Document:
    """Make a document of these passages of a file."""
    places = sorted(places, key=lambda place: place[1].line)
    starts = [passage.line for _, passage in places if not _is_description(passage)]
    is_line_for_line = is_markdown(file.path) and len(set(starts)) == len(starts)
    # What lies between the shared passages of a partly private file may be private too.
    is_mixed = has_private_text(file) and file.privacy < Privacy.PRIVATE
    if is_line_for_line and all(record.live for record in file.records) and not is_mixed:
        items = list(_from_source(whole.mask.text(file).split("\n"), places))
    else:
        items = list(_from_passages(places))
    for item in items:
        if len(item.before + item.text) > _LONGEST_PASSAGE:
            item.before = item.before[-_MOST_CHARACTERS:]
            item.text = f"{item.text[:_LONGEST_PASSAGE]}\n[The rest of this passage is too long to show.]"
    return Document(file, is_private, [Section(run) for run in _runs(items)])


def _is_description(passage: Passage) -> bool:
    return passage.text == passage.record.summary and passage.line == passage.record.line


def _from_source(lines: list[str], places: list[tuple[Claim, Passage]]) -> Iterator[Item]:
    end = 0
    for claim, passage in places:
        record = passage.record
        if _is_description(passage):
            head = lines[record.line : record.body_line - 1]
            fields = "".join(f"{line}\n" for line in head if _OTHER_FIELD.match(line))
            yield Item(claim, passage, f"{fields}description: ", passage.text)
            end = max(end, record.body_line - 1)
            continue
        between = "".join(f"{line}\n" for line in lines[end : passage.line - 1])
        yield Item(claim, passage, between, "\n".join(lines[passage.line - 1 : passage.end_line]))
        end = max(end, passage.end_line)


def _from_passages(places: list[tuple[Claim, Passage]]) -> Iterator[Item]:
    headings: tuple[str, ...] = ()
    for claim, passage in places:
        before = "\n"
        if passage.headings != headings:
            before += f"## {' / '.join(passage.headings)}\n"
        headings = passage.headings
        yield Item(claim, passage, before, passage.text)


def _runs(items: list[Item]) -> Iterator[list[Item]]:
    """Split items at each heading, and wherever a run grows long."""
    for _, under_one_heading in groupby(items, lambda item: item.passage.headings):
        run: list[Item] = []
        size = 0
        for item in under_one_heading:
            size += len(item.text)
            if run and (len(run) == _MOST_PASSAGES or size > _MOST_CHARACTERS):
                yield run
                run = []
                size = len(item.text)
            run.append(item)
        yield run
