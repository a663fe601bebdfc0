import re
from collections.abc import Sequence
from typing import Any

from memkit.formats.contents import Contents
from memkit.formats.indexed.layout import INDEX, MAX_LINES
from memkit.formats.view import Budget, View, Viewer
from memkit.text import frontmatter
from memkit.text.blocks import split_blocks
from memkit.text.encoding import utf16_length

MAX_UNITS = 25_000


def counted_lines(text: str) -> list[tuple[int, str]]:
    """The index without its frontmatter and block comments, which cost nothing."""
    note = frontmatter.parse(text)
    body, first = (note.body, note.body_line) if note.head is not None else (text, 1)
    comments = (
        [block for block in split_blocks(body, first) if block.kind == "comment"] if "<!--" in body else []
    )
    free = {line for block in comments for line in range(block.line, block.end_line + 1)}
    lines = [(n, line) for n, line in enumerate(body.rstrip().split("\n"), first) if n not in free]
    filled = [at for at, (_, line) in enumerate(lines) if re.search(r"\S", line)]
    return lines[filled[0] : filled[-1] + 1] if filled else []


class ClaudeViewer(Viewer):
    def view(self, contents: Contents, loaded: Sequence[Contents] = (), **options: Any) -> View:
        view = View("The part of MEMORY.md that Claude Code loads")
        lines = counted_lines(contents.text(INDEX))
        kept = "\n".join(line for _, line in lines[:MAX_LINES])
        if utf16_length(kept) > MAX_UNITS:
            head = kept.encode("utf-16-le")[: 2 * MAX_UNITS].decode("utf-16-le", "ignore")
            end = kept.rfind("\n", 0, len(head) + 1)
            kept = kept[:end] if end >= 0 else head
        if INDEX in contents.files:
            view.quote(contents.files[INDEX], lines, kept)
        view.rest_on_demand(contents)
        name, size = contents.store.name, utf16_length("\n".join(line for _, line in lines))
        view.budgets = [
            Budget(name, len(lines), MAX_LINES, "lines"),
            Budget(name, size, MAX_UNITS, "characters"),
        ]
        return view


VIEWER = ClaudeViewer()
