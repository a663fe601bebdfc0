"""Hide the index lines that tell of a private file, however they name it."""

import re
from collections.abc import Callable
from functools import partial
from urllib.parse import unquote

from memkit.formats.contents import Contents, File
from memkit.formats.links import StoreLinks
from memkit.text import frontmatter
from memkit.text.blocks import split_blocks
from memkit.text.references import find_references

_DEFINITION = re.compile(r"^ {0,3}(\[[^\]\n]+\]):.*", re.MULTILINE)


def hide_private_pointers(contents: Contents, links: StoreLinks) -> None:
    """A file that cannot be read may be private, so it counts as such."""
    hidden = {file for file in contents.files.values() if file.private or not file.readable}
    if not hidden or contents.store.private:
        return
    public_names = {file.name.lower() for file in contents.files.values() if file not in hidden}
    names = {name for file in hidden for name in (file.path.lower(), file.name.lower())} - public_names
    by_name = re.compile(rf"(?<![a-z0-9_-])(?:{'|'.join(map(re.escape, names)) or '(?!)'})(?![a-z0-9])")

    def tells(file: File, text: str) -> bool:
        references = find_references(text.replace("<!--", ""))
        named = any(links.named_by(file.path, reference) in hidden for reference in references)
        return named or by_name.search(unquote(text).lower()) is not None

    for file in contents.files.values():
        if file.document and not file.private:
            _hide_lines(file, partial(tells, file))
        elif file.stem.lower() == "index" and tells(file, file.text):
            # A folder's own index is one record, so it is hidden whole.
            file.private = True
            for record in file.records:
                record.private = True


def _hide_lines(file: File, tells: Callable[[str], bool]) -> None:
    text = file.text
    labels = [found[1].lower() for found in _DEFINITION.finditer(text) if tells(found[0])]

    def is_private(part: str) -> bool:
        return tells(part) or any(label in part.lower() for label in labels)

    lines, note = text.split("\n"), frontmatter.parse(text)
    private = {number for number, line in enumerate(lines, 1) if is_private(line)}
    for block in split_blocks(note.body, note.body_line):
        span = range(block.line, block.end_line + 1)
        if not private.isdisjoint(span) or is_private(block.text) or any(map(is_private, block.headings)):
            private.update(span)
    file.hidden_lines = frozenset(private)
    for record in file.records:
        record.private |= not private.isdisjoint(range(record.line, record.end_line + 1))
