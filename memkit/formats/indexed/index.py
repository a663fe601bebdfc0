"""New lines of an index, and how much of it agents are shown."""

import re
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

from memkit.errors import RefusedError
from memkit.formats import FORMATS
from memkit.formats.indexed.layout import INDEX
from memkit.formats.indexed.rules import section_opened_by
from memkit.formats.shared import documents
from memkit.formats.shared.categories import category_of_name
from memkit.markdown.blocks import blocks_of
from memkit.markdown.plain_text import headline
from memkit.model.contents import Contents
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.model.view import View
from memkit.text.words import clip, one_line

_HEADINGS = {"rule": "Rules", "decision": "Decisions", "thread": "Open work", "log": "Session logs"}


def link_label(title: str) -> str:
    return re.sub(r"([\[\]])", r"\\\1", one_line(title))


def pointer_line(path: str, title: str, hook: str) -> str:
    label = link_label(title)
    target = re.sub(r"[\s()#%<>]", lambda found: quote(found[0]), path)
    return f"- [{label}]({target})" + (f" — {clip(one_line(hook), 150)}" if hook else "")


def pointer_to(note: Record) -> str:
    hook = note.summary or (headline(note.body) if not note.body.startswith("#") else "")
    return pointer_line(note.path, note.title, "" if hook == note.title else hook)


def fitting_heading(pointers: Sequence[tuple[str, Record | None]], note: Record) -> str | None:
    """Choose the heading that has similar notes, given each entry's heading and note.

    An index without sections has none.
    """
    headings = [heading for heading, _ in pointers if heading and not section_opened_by(heading)]
    if not headings:
        return None

    def sort(record: Record) -> tuple[str, str]:
        return record.path.rpartition("/")[0], record.kind if record.category == "fact" else record.category

    sizes = Counter(headings)
    alike = Counter(
        heading for heading, other in pointers if heading in sizes and other and sort(other) == sort(note)
    )
    named = (h for h in sizes if h.lower() == note.kind or category_of_name(h) == note.category)
    mostly = (heading for heading, number in alike.most_common() if 2 * number >= sizes[heading])
    return next(named, None) or next(mostly, None) or _HEADINGS.get(note.category, "Notes")


def index_view(store: Store, data: bytes) -> View:
    format = FORMATS[store.format]
    assert format.viewer is not None
    return format.viewer.view(Contents(store, {INDEX: format.reader.read_file(store, INDEX, data)}))


def with_note(text: str, line: str, heading: str | None = None) -> str:
    """Add a line to an index, but never inside a rule section, where octo would take it for a rule."""
    if heading and section_opened_by(heading):
        raise RefusedError(f"octo reads bullets under {heading!r} as rules. Choose another heading.")
    blocks = blocks_of(text)
    in_rules = False
    last = None
    for block in blocks:
        # octo knows no underlined headings.
        if block.kind == "heading" and block.line == block.end_line:
            in_rules = bool(section_opened_by(block.text))
        if not in_rules:
            last = block
    if heading or not blocks:
        return documents.add_under(text, heading, line)
    if last:
        return documents.add_after(text, last, line)
    return documents.add_under(text, "Notes", line)
