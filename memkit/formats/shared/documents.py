"""Edits of the entries in a markdown document, shared by the formats that have such files."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from memkit.errors import RefusedError
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Entry
from memkit.markdown.blocks import MARKER, Block, blocks_of
from memkit.markdown.document import code_block_lines, line_at
from memkit.markdown.frontmatter_edit import compose
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.text.groups import grouped
from memkit.text.words import one_line

ARCHIVED_FROM = "archived_from"


def bullet(text: str, marker: str = "- ") -> str:
    """Make one list item of a text, however many lines and whatever markdown it has."""
    first, *rest = text.strip().split("\n")
    # octo takes any line that starts with `#` for a heading, indented or not.
    code = code_block_lines(text.strip())
    rest = [
        line if number in code else re.sub(r"^(\s*)#", r"\1\\#", line) for number, line in enumerate(rest, 2)
    ]
    return "\n".join([marker + first, *(" " * len(marker) + line if line else "" for line in rest)])


def entry_text(entry: Entry) -> str:
    """Join title, text, tags and origin in one run of prose, for an entry that has no fields."""
    text = entry.text
    if entry.title and one_line(entry.title).casefold() not in one_line(text).casefold():
        text = f"**{one_line(entry.title)}** {text}".strip()
    notes = [f"tags: {', '.join(entry.tags)}"] if entry.tags else []
    if entry.origin:
        notes.append(f"from [[{entry.origin}]]")
    gap = "\n\n" if line_at(text, len(text)) in code_block_lines(text) else " "
    return text + (f"{gap}({one_line('; '.join(notes))})" if notes else "")


def heading_of(record: Record) -> str:
    return str(record.meta.get("heading", "")).rpartition(" / ")[2]


def source_lines(text: str, record: Record) -> str:
    return "\n".join(text.split("\n")[record.line - 1 : record.end_line])


def insert_after(text: str, line: int, new: str) -> str:
    lines = text.split("\n")
    return "\n".join([*lines[:line], new, *(lines[line:] or [""])])


def replace_lines(text: str, start: int, end: int, new: str) -> str:
    lines = text.split("\n")
    return "\n".join([*lines[: start - 1], new, *lines[end:]])


def without(text: str, spans: Sequence[tuple[int, int]]) -> str:
    """Remove lines, and a blank one where two would meet."""
    lines = text.split("\n")
    gone = {number for start, end in spans for number in range(start, end + 1)}
    kept: list[str] = []
    for number, line in enumerate(lines, 1):
        doubled = number - 1 in gone and not line.strip() and (not kept or not kept[-1].strip())
        if number not in gone and not doubled:
            kept.append(line)
    return "\n".join(kept)


def append_block(text: str, new: str) -> str:
    if not text or text.endswith("\n\n"):
        gap = ""
    elif text.endswith("\n"):
        gap = "\n"
    else:
        gap = "\n\n"
    return f"{text}{gap}{new}\n"


def add_under(text: str, heading: str | None, new: str) -> str:
    """Add text at the end of a section, which is created if need be.

    Without a heading, add it at the end of the text.
    """
    blocks = blocks_of(text)
    if heading:
        heading = one_line(heading)
        headings = (n for n, block in enumerate(blocks) if block.kind == "heading")
        start = next((n for n in headings if blocks[n].text.casefold() == heading.casefold()), None)
        if start is None:
            return append_block(text, f"## {heading}\n\n{new}")
        end = next(
            (n for n in range(start + 1, len(blocks)) if blocks[n].kind in ("heading", "rule")), len(blocks)
        )
        blocks = blocks[start:end]
    if blocks:
        return add_after(text, blocks[-1], new)
    return append_block(text, new)


def add_after(text: str, block: Block, new: str) -> str:
    joins = (block.kind == "item" and new.startswith("- ")) or (block.kind == "row" and new.startswith("|"))
    following = text.split("\n")[block.end_line : block.end_line + 1]
    gap = "\n" if not joins and any(following) else ""
    return insert_after(text, block.end_line, new if joins else f"\n{new}{gap}")


def reword(draft: Draft, record: Record, entry: Entry) -> None:
    """Replace an entry's text, in the same place and under the same marker."""
    store = draft.store_of(record)
    if entry.body is None or entry.kind not in (None, record.kind):
        raise RefusedError(
            f"{record.uid} is an entry of {record.path}, so only its text can be edited. Give `body`."
        )
    entry.only("An entry of a document")
    text = draft.text(store, record.path)
    first = source_lines(text, record).partition("\n")[0]
    new = entry_text(entry)
    marker = MARKER.match(first)
    if marker:
        new = bullet(new, marker[0])
    elif first.lstrip().startswith("|"):
        if new.partition("\n\n- **")[2] not in ("", record.body.partition("\n\n- **")[2]):
            raise RefusedError(
                f"{record.uid} is a table row, and its text is the first cell. Name other cells in `meta`."
            )
        new = re.sub(
            r"^(\s*\|\s*+)(?:\s*+(?:\\\||[^|\s]))*?(?=\s*\|)",
            lambda found: found[1] + cell(new.partition("\n\n- **")[0]),
            first,
            count=1,
        )
    draft.write(store, record.path, replace_lines(text, record.line, record.end_line, new))


def cell(text: str) -> str:
    return one_line(text).replace("|", "\\|")


def remove_entries(draft: Draft, records: Iterable[Record]) -> None:
    for store, path, group in by_file(draft, records):
        draft.write(store, path, without(draft.text(store, path), [(r.line, r.end_line) for r in group]))


def by_file(draft: Draft, records: Iterable[Record]) -> Iterator[tuple[Store, str, list[Record]]]:
    groups = grouped(((record.store, record.path), record) for record in records)
    return ((draft.store_of(group[0]), path, group) for (_, path), group in groups.items())


def archive_entries(draft: Draft, records: Sequence[Record], stem: Callable[[Record], str]) -> None:
    """Move each entry into a file of its own, which remembers where it came from."""
    for store, path, group in by_file(draft, records):
        lines = draft.text(store, path).split("\n")
        for record in group:
            fields = {
                "title": record.title,
                ARCHIVED_FROM: record.path,
                "heading": None if record.titled else heading_of(record),
                "private": record.private or None,
            }
            target = draft.free_path(store, stem(record))
            draft.write(store, target, compose(fields, "\n".join(lines[record.line - 1 : record.end_line])))
            draft.made_for[store.name, target] = record.uid
    remove_entries(draft, records)


def drop_repeats(draft: Draft, copies: Mapping[Record, Record]) -> list[Record]:
    """Remove the entries that repeat their twin to the letter. Returns the other copies, to be archived."""
    same = {
        c for c, kept in copies.items() if c.shape == "entry" and (c.body, c.meta) == (kept.body, kept.meta)
    }
    remove_entries(draft, [copy for copy in copies if copy in same])
    return [draft.current(copy) for copy in copies if copy not in same]


def moved_out(text: str, spans: Sequence[tuple[int, int]]) -> tuple[str, str]:
    """Return the text without these entries and the headings that they leave empty, and the entries with theirs."""
    lines = text.split("\n")
    leaving = {start for start, _ in spans}
    blocks = blocks_of(text)
    moved: list[str] = []
    emptied: list[tuple[int, int]] = []
    heading: Block | None = None
    for position, block in enumerate(blocks):
        if block.kind == "heading" and block.line not in leaving:
            heading = block
            section = []
            needed = block.level == 1
            for other in blocks[position + 1 :]:
                if other.kind == "heading":
                    # It still heads what follows: a subsection, or an underlined heading that octo misses.
                    needed |= other.level > block.level or other.line != other.end_line
                    break
                section.append(other.line)
            if section and leaving.issuperset(section) and not needed:
                emptied.append((block.line, block.end_line))
        elif block.line in leaving:
            if heading and heading.level > 1:
                moved.append(f"\n## {heading.text}\n")
            heading = None
            piece = "\n".join(lines[block.line - 1 : block.end_line])
            if block.kind == "row":
                piece = bullet("; ".join(f"{name}: {value}" for name, value in block.cells.items() if value))
            moved.append(piece if block.kind in ("item", "row") else f"\n{piece}\n")
    return without(text, [*spans, *emptied]), "\n".join(moved).strip("\n")


def fewest(count: int, enough: Callable[[int], bool], store: Store, path: str) -> int:
    """Return the least number of entries to move, by bisection."""

    least = bisect_left(range(count + 1), True, key=enough)
    if least > count:
        raise RefusedError(
            f"{store.root / path} stays over budget with only its rules left. Shorten them by hand."
        )
    return least
