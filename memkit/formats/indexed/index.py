"""New lines of an index, and how much of it agents are shown."""

import re
from urllib.parse import quote

from memkit.errors import RefusedError
from memkit.formats import FORMATS, documents
from memkit.formats.contents import Contents
from memkit.formats.indexed.layout import INDEX
from memkit.formats.indexed.rules import section_opened_by
from memkit.formats.model import Store
from memkit.formats.view import View
from memkit.text.words import clip, one_line


def pointer_line(path: str, title: str, hook: str) -> str:
    label = re.sub(r"([\[\]])", r"\\\1", one_line(title))
    target = re.sub(r"[\s()#%<>]", lambda found: quote(found[0]), path)
    return f"- [{label}]({target})" + (f" — {clip(one_line(hook), 150)}" if hook else "")


def index_view(store: Store, data: bytes) -> View:
    format = FORMATS[store.format]
    assert format.viewer is not None
    return format.viewer.view(Contents(store, {INDEX: format.reader.read_file(store, INDEX, data)}))


def with_note(text: str, line: str, heading: str | None = None) -> str:
    """Never inside a rule section, where octo would take the line for a rule."""
    if heading and section_opened_by(heading):
        raise RefusedError(f"octo reads bullets under {heading!r} as rules. Choose another heading.")
    blocks = documents.blocks_of(text)
    in_rules, last = False, None
    for block in blocks:
        # octo knows no underlined headings.
        if block.kind == "heading" and block.line == block.end_line:
            in_rules = bool(section_opened_by(block.text))
        last = last if in_rules else block
    if heading or not blocks:
        return documents.add_under(text, heading, line)
    return documents.add_after(text, last, line) if last else documents.add_under(text, "Notes", line)
