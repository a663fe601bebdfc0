"""Keeps links to a heading working when a step moves that heading to another file."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, unquote

from memkit.curate.mending import path_from
from memkit.formats.shared.draft import Draft, Edit
from memkit.formats.shared.reader import is_markdown
from memkit.markdown.blocks import blocks_of
from memkit.markdown.links import addresses_in, anchor_of, readdressed
from memkit.markdown.plain_text import plain
from memkit.markdown.references import is_url
from memkit.model.store import Store
from memkit.text.encoding import decode

_ANCHOR = re.compile(r"#[^\s#]")
"""A file with no `#` but those of its headings need not be parsed."""
_Moved = dict[tuple[str, str], str]
"""The new file of each heading, by its old file and its anchor."""


@contextmanager
def following_anchors(draft: Draft, store: Store) -> Iterator[None]:
    """Point a store's links at where their headings now are, after the edits that a block makes."""
    with draft.watching() as edits:
        yield
    edits = [edit for edit in edits if is_markdown(edit.path)]
    moved = _moved_headings(edits)
    sources = [edit for edit in edits if edit.before]
    created = {edit.path for edit in edits if edit.before is None}
    # Unless a heading moved, only a link that moved can have lost its heading.
    for file in (file for file in draft.files(store) if moved or file.path in created):
        if not (file.readable and is_markdown(file.path) and _ANCHOR.search(file.text)):
            continue
        new_targets = {}
        for address in addresses_in(file.text):
            path, _, anchor = map(unquote, address.target.partition("#"))
            if not anchor or is_url(path):
                continue
            if path:
                named = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), path))
            else:
                named = file.path
            meant = named
            if not path and file.path in created and anchor not in _anchors(file.data):
                # The link came here with its text, and means a heading of the file that the text left.
                meant = next((edit.path for edit in sources if anchor in _anchors(edit.before)), named)
            now = moved.get((meant, anchor), meant)
            if now != named:
                new_targets[address.target] = (
                    f"{quote(path_from(file.path, now))}#{address.target.partition('#')[2]}"
                )
        if new_targets:
            draft.write(store, file.path, readdressed(file.text, new_targets))


def _anchors(data: bytes | None) -> set[str]:
    blocks = blocks_of(decode(data or b""))
    return {anchor_of(plain(block.text)) for block in blocks if block.kind == "heading"}


def _moved_headings(edits: list[Edit]) -> _Moved:
    versions = [(edit.path, _anchors(edit.before), _anchors(edit.after)) for edit in edits]
    arrived = {anchor: path for path, before, after in versions for anchor in after - before}
    return {
        (path, anchor): arrived[anchor]
        for path, before, after in versions
        for anchor in before - after
        if anchor in arrived
    }
