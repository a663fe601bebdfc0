"""The files that take what leaves an index. Text keeps its headings there, and the index gets one pointer to each."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from memkit.errors import RefusedError
from memkit.formats.indexed.entries import Index
from memkit.formats.indexed.index import pointer_line, pointer_to, with_note
from memkit.formats.indexed.layout import INDEX
from memkit.formats.indexed.units import Outline, Sort, Unit
from memkit.formats.shared import documents
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Known
from memkit.markdown.blocks import Block, blocks_of
from memkit.markdown.frontmatter_edit import compose
from memkit.markdown.links import with_definitions
from memkit.markdown.plain_text import headline, plain
from memkit.markdown.references import file_part, find_references
from memkit.model.links import fold_name
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.text.groups import grouped
from memkit.text.words import listing, slugify

_MOST_SUBJECTS = 3
"""So many subjects get a file of their own. The rest share one."""
_MOST_NAMED = 3
_MORE = "More topics"
_UNLISTED = "Logs that no index listed"
_ARCHIVE = re.compile(r"MEMORY[-_.](?:archive|old|history)\.md", re.IGNORECASE)


class Shelf(NamedTuple):
    path: str
    title: str
    is_of_one_subject: bool = False


_LOGS = Shelf("MEMORY-logs.md", "Past sessions and logs")
_FINISHED = Shelf("MEMORY-finished.md", "Finished work")
_DETAILS = Shelf("MEMORY-details.md", "More details")


def shelf_for_the_past(index: Index, sort: Sort) -> Shelf:
    """Choose where logs or finished work go. An archive that the store already has takes both."""
    shelf = _LOGS if sort == Sort.LOG else _FINISHED
    archives = (file for path, file in index.contents.files.items() if _ARCHIVE.fullmatch(path))
    path = next((file.path for file in archives if file.withheld == index.withheld), None)
    return Shelf(path, "Archive of older entries") if path else shelf


def by_shelf(index: Index, units: list[Unit], known: Known) -> dict[Shelf, list[Unit]]:
    """Share units out among a few files."""
    details = grouped((u.subject.text, u) for u in units if u.sort == Sort.DETAIL and u.subject)
    sizes = Counter({name: sum(len(unit.entries) for unit in own) for name, own in details.items()})
    own_shelves = {
        name: _shelf_for(index, name, details[name], known) for name, _ in sizes.most_common(_MOST_SUBJECTS)
    }
    of_the_past = {sort: shelf_for_the_past(index, sort) for sort in (Sort.LOG, Sort.FINISHED)}

    def shelf_of(unit: Unit) -> Shelf:
        if unit.sort in of_the_past:
            return of_the_past[unit.sort]
        return own_shelves.get(unit.subject.text if unit.subject else "") or _DETAILS

    return grouped((shelf_of(unit), unit) for unit in sorted(units, key=lambda unit: (unit.sort, unit.span)))


def _shelf_for(index: Index, heading: str, units: list[Unit], known: Known) -> Shelf | None:
    """Choose the file for one subject: the note that is named after it, or else a new second index."""
    entries = [entry for unit in units for entry in unit.entries]
    title = plain(heading)
    if not slugify(title) or any(map(index.is_hidden, entries)):
        return None
    # Only in an index does a line stay a pointer, and keep the findings that it has.
    fits_a_note = not any(entry.kind == "pointer" or entry.uid in known.untrue for entry in entries)
    for note in index.contents.records if fits_a_note else ():
        names = (fold_name(note.path), fold_name(note.title))
        if (
            note.shape == "file"
            and note.live
            and note.withheld == index.withheld
            and fold_name(title) in names
        ):
            return Shelf(note.path, title, is_of_one_subject=True)
    return Shelf(f"MEMORY-{slugify(title, 50)}.md", title, is_of_one_subject=True)


def index_after(index: Index, moves: dict[Shelf, list[Unit]]) -> str:
    """Return the index without these units, and with a pointer to each shelf that it does not lead to yet."""
    linked = {file_part(ref.target).removeprefix("./") for ref in find_references(index.text)}
    pointers = {
        shelf: _pointer(index, shelf, units) for shelf, units in moves.items() if shelf.path not in linked
    }
    # A pointer takes the place of the first text that leaves for its shelf, and so is seen wherever that was.
    in_place = {min(moves[s], key=lambda unit: unit.span): line for s, line in pointers.items() if moves[s]}
    leaving = [unit for units in moves.values() for unit in units if unit not in in_place]
    lines = list(index.lines)
    spans = [*(unit.span for unit in leaving), *_left_bare(index, leaving)]
    for unit, line in in_place.items():
        below_heading = unit.blocks[1:] if unit.heading else []
        start = (below_heading or unit.blocks)[0].line
        lines[start - 1] = line
        spans.append((start + 1, unit.span[1]))
    text = documents.without("\n".join(lines), spans)
    others = [line for line in pointers.values() if line not in in_place.values()]
    if others:
        has_sections = any(entry.heading for entry in index.entries)
        text = with_note(text, "\n".join(others), _MORE if has_sections else None)
    return text.rstrip("\n") + "\n"


def _left_bare(index: Index, leaving: list[Unit]) -> list[tuple[int, int]]:
    """Return the headings that these units would leave with nothing under them."""
    gone = {block.line for unit in leaving for block in unit.blocks}
    above = {heading.line for unit in leaving for heading in unit.above}
    bare = []
    following: Block | None = None
    for block in reversed([block for block in blocks_of(index.text) if block.line not in gone]):
        ends_here = following is None or (following.kind == "heading" and following.level <= block.level)
        if block.line in above and ends_here:
            bare.append((block.line, block.end_line))
        elif block.kind != "rule":
            following = block
    return bare


def _pointer(index: Index, shelf: Shelf, units: list[Unit]) -> str:
    """Write a shelf's pointer. Its words are the text's own: the first sentence of one subject, or the headings."""
    public = [unit for unit in units if not any(map(index.is_hidden, unit.entries))]
    headings = dict.fromkeys(plain(unit.subject.text) for unit in public if unit.subject and not unit.target)
    if shelf.is_of_one_subject:
        return pointer_line(shelf.path, shelf.title, headline(units[0].entries[0].body))
    return pointer_line(shelf.path, shelf.title, listing(list(headings), _MOST_NAMED))


def shelve(
    draft: Draft, store: Store, shelf: Shelf, chosen: list[Unit], unlisted: Sequence[Record] = ()
) -> None:
    """Move units to a shelf, as far as the index still has them. `unlisted` are notes to list there as well."""
    index = Index(draft, store)
    units = _found_again(index, chosen)
    if not (units or unlisted):
        return
    existing = draft.file(store, shelf.path)
    if existing and existing.private != index.is_private:
        raise RefusedError(f"Only one of {INDEX} and {shelf.path} is private, so no text moves between them.")
    text = draft.text(store, shelf.path) or _new_file(index, shelf)
    if unlisted:
        text = documents.add_under(text, _UNLISTED, "\n".join(map(pointer_to, unlisted)))
    for subject, members in grouped((unit.subject and unit.subject.line, unit) for unit in units).items():
        moved = _with_headings(index, members)
        text = documents.append_block(text, moved) if subject else _with_lines(text, moved)
    draft.write(store, shelf.path, with_definitions(text, index.text))
    draft.write(store, INDEX, index_after(index, {shelf: units}))


def _found_again(index: Index, chosen: list[Unit]) -> list[Unit]:
    """Find units in the index as it now is. Of several with one key, those with the same text come first."""
    by_key = grouped((unit.key, unit) for unit in Outline(index).every_unit())
    found = []
    for key, wanted in grouped((unit.key, unit) for unit in chosen).items():
        texts = {tuple(block.text for block in unit.blocks) for unit in wanted}
        alike = sorted(
            by_key.get(key, ()), key=lambda u: tuple(block.text for block in u.blocks) not in texts
        )
        found += alike[: len(wanted)]
    return sorted(found, key=lambda unit: unit.span)


def _new_file(index: Index, shelf: Shelf) -> str:
    title = f"# {shelf.title}\n"
    return compose({"private": True}, title) if index.is_private else title


def _with_lines(text: str, lines: str) -> str:
    """Add lines that have no heading, and so must not come to stand under one."""
    blocks = blocks_of(text)
    before = list(takewhile(lambda block: block.kind != "heading" or block.level == 1, blocks))
    if before:
        return documents.add_after(text, before[-1], lines)
    return documents.add_under(text, _MORE, lines)


def _with_headings(index: Index, units: list[Unit]) -> str:
    """Join units as they were written, each under the headings that it had."""
    text = ""
    written: set[int] = set()
    last: Unit | None = None
    for unit in units:
        headings = [heading for heading in unit.above if heading.line not in written]
        written.update(heading.line for heading in headings)
        is_next_item = last and not (last.heading or unit.heading or headings)
        text += "\n" if is_next_item else "\n\n"
        text += "".join(f"{index.source(heading.line, heading.end_line)}\n\n" for heading in headings)
        text += index.source(*unit.span)
        last = unit
    return text.strip("\n")
