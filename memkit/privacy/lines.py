"""Which lines of a shared file are private: those that tell of a note which is not known to be public."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from memkit.formats.shared.reader import is_markdown
from memkit.formats.shared.records import LEAD_IN
from memkit.markdown import frontmatter
from memkit.markdown.blocks import Block, blocks_of
from memkit.markdown.document import line_at
from memkit.markdown.frontmatter_fields import key_spans
from memkit.markdown.links import definitions_in, labels_in
from memkit.markdown.references import Reference
from memkit.model.contents import Contents, File
from memkit.model.links import Linker
from memkit.privacy.reasons import Privacy, Reason
from memkit.privacy.targets import Targets, private_names

_Lines = dict[int, Reason]
_COPIED = Reason(Privacy.PRIVATE, "it is a copy of an index line, which memkit keeps to restore the note")
_HEADS_PRIVATE = Reason(Privacy.PRIVATE, "all that stands under it is private")
_SERVES_PRIVATE = Reason(Privacy.PRIVATE, "only private lines use this address")
_ITEM_WITH_REFERENCE = re.compile(
    r"""^(?P<indent>[ \t]*+)(?P<first>(?:[-*+|]|\d+[.)])[ \t]+[*`@]*(?:\[|<a\ |mem:|[\w./-]+\.md\b).*)
    (?:\n++(?P=indent)[ \t]+\S.* | \n(?![-*+|\#\s\d]).+)*+  # and the lines that belong to it""",
    re.MULTILINE | re.VERBOSE,
)


def with_lines_hidden(linker: Linker) -> list[Contents]:
    """Hide the private lines of each shared file.

    In an index, any line may be hidden. In another note, a list item that leads with a private file is.
    """
    names = {name for links in linker.stores for name in private_names(links.contents)}
    stores = []
    for links in linker.stores:
        contents = links.contents
        targets = Targets(linker, links, names)
        changed = {}
        for file in contents.files.values():
            if file.private or not file.records or not is_markdown(file.path):
                continue
            lines = _lines_of_keys(file, links.reader.unpublished_keys)
            if links.reader.is_index(file):
                lines |= _index_lines(file, targets)
            elif not file.document:
                lines |= _list_items(file, targets)
            if lines or file.hidden_lines:
                file = file.hiding(lines)
                changed[file.path] = file.hiding(_left_bare(file))
        stores.append(replace(contents, files=contents.files | changed) if changed else contents)
    return stores


def _span(block: Block) -> range:
    return range(block.line, block.end_line + 1)


def _lines_of_keys(file: File, keys: tuple[str, ...]) -> _Lines:
    if not keys or file.document or file.records[0].meta.keys().isdisjoint(keys):
        return {}
    note = frontmatter.parse(file.text)
    spans = key_spans((note.head or "").split("\n"))
    return {
        note.head_line + n: _COPIED for key, start, end in spans if key in keys for n in range(start, end)
    }


def _list_items(file: File, targets: Targets) -> _Lines:
    hidden: _Lines = {}
    if not targets.may_name_a_private_note(file):
        return hidden
    text = file.text
    for item in _ITEM_WITH_REFERENCE.finditer(text):
        reason = targets.why_known_private(file, item["first"])
        if reason:
            first = line_at(text, item.start())
            hidden |= dict.fromkeys(range(first, first + item[0].count("\n") + 1), reason)
    return hidden


def _index_lines(file: File, targets: Targets) -> _Lines:
    """Find an index's private lines.

    A block is hidden whole, and so is all that stands under a heading or a label that points somewhere.
    """
    text = file.text
    by_label = {
        label: targets.why_not_public(file, Reference("link", definition.target))
        for label, definition in definitions_in(text).items()
    }

    @cache
    def why_hidden(part: str) -> Reason | None:
        of_labels = map(by_label.get, labels_in(part)) if by_label else ()
        return next(filter(None, of_labels), None) or targets.why_line_is_private(file, part)

    hidden: _Lines = {}
    lines = text.split("\n")
    outside_blocks = set(range(1, len(lines) + 1))
    label = ""
    for block in blocks_of(text):
        outside_blocks.difference_update(_span(block))
        # A line such as `**me.md**` heads what follows, as a heading would.
        if block.kind == "paragraph" and LEAD_IN.fullmatch(block.text):
            label = block.text
        elif block.kind in ("heading", "rule"):
            label = ""
        reason = next(filter(None, map(why_hidden, (block.text, label, *block.headings))), None)
        if reason:
            hidden |= dict.fromkeys(_span(block), reason)
    for number in outside_blocks:
        if lines[number - 1] and (reason := why_hidden(lines[number - 1])):
            hidden[number] = reason
    return hidden


def _left_bare(file: File) -> _Lines:
    """Return the headings, introductions, table heads and addresses that serve only hidden lines, and so tell of
    them.
    """
    private = file.private_lines()
    bare = dict.fromkeys(_bare_headers(file, private), _HEADS_PRIVATE)
    text = file.text
    shown = "\n".join("" if n in private or n in bare else line for n, line in enumerate(text.split("\n"), 1))
    uses = labels_in(shown)
    uses_before = labels_in(text)
    for label, definition in definitions_in(text).items():
        # A definition has its own label once.
        if uses.count(label) == 1 < uses_before.count(label):
            span = range(line_at(text, definition.start), line_at(text, definition.end) + 1)
            bare |= dict.fromkeys(span, _SERVES_PRIVATE)
    return bare


def _bare_headers(file: File, private: set[int]) -> Iterator[int]:
    """Yield the lines that head only private ones.

    From the last block up, since a heading may have only subheadings under it.
    """
    blocks = [block for block in blocks_of(file.text) if block.kind != "rule"]
    is_hidden = [block.line in private for block in blocks]
    for at in reversed(range(len(blocks))):
        block = blocks[at]
        served = range(at + 1, _end_of_what_it_heads(blocks, at))
        content = [n for n in served if blocks[n].kind != "comment"]
        if content and all(is_hidden[n] for n in content):
            is_hidden[at] = True
            yield from range(block.line, blocks[served[-1]].end_line + 1)
        if block.kind == "row" and not (at and _continues_table(blocks[at - 1], block)):
            end = at + 1
            while end < len(blocks) and _continues_table(blocks[end - 1], blocks[end]):
                end += 1
            if all(is_hidden[at:end]):
                yield from (block.line - 2, block.line - 1)


def _continues_table(row: Block, following: Block) -> bool:
    return row.kind == following.kind == "row" and following.line == row.end_line + 1


def _end_of_what_it_heads(blocks: list[Block], at: int) -> int:
    """Return the index of the first block that a block does not head.

    A heading heads its section, and an introduction its list or table.
    """
    block = blocks[at]
    end = at + 1
    if block.kind == "heading":
        while end < len(blocks) and not (blocks[end].kind == "heading" and blocks[end].level <= block.level):
            end += 1
    elif block.kind == "paragraph" and LEAD_IN.fullmatch(block.text):
        while end < len(blocks) and blocks[end].kind in ("item", "row"):
            end += 1
    return end
