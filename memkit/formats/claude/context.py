import re
from collections.abc import Sequence
from typing import Any

from memkit.formats.indexed.layout import INDEX, MAX_LINES
from memkit.markdown.claude_stripping import stripped_lines, without_comments
from memkit.model.contents import Contents, File
from memkit.model.view import Budget, View, Viewer
from memkit.text.encoding import as_saved, split_lines, utf16_length

MAX_UNITS = 25_000


def counted_lines(text: str, verbatim: bool = False) -> list[tuple[int, str]]:
    """Return the index without its frontmatter and block comments, which cost nothing."""
    if verbatim:
        lines = list(enumerate(text.rstrip().split("\n"), 1))
    else:
        lines = stripped_lines(text.rstrip())
    filled = [at for at, (_, line) in enumerate(lines) if re.search(r"\S", line)]
    if not filled:
        return []
    return lines[filled[0] : filled[-1] + 1]


def _with_returns(file: File | None) -> set[int]:
    """Return the lines that end in CRLF, which costs two units."""
    if file is None or not file.readable or b"\r\n" not in file.data:
        return set()
    lines = split_lines(as_saved(file.data)[0])
    return {number for number, line in enumerate(lines, 1) if line.endswith("\r\n")}


class ClaudeViewer(Viewer):
    def view(self, contents: Contents, loaded: Sequence[Contents] = (), **options: Any) -> View:
        view = View("The part of MEMORY.md that Claude Code loads")
        text = contents.text(INDEX)
        # A subagent's index is not parsed at all. Another loses its carriage returns with its comments.
        verbatim = contents.store.root.parent.name in ("agent-memory", "agent-memory-local")
        lines = counted_lines(text, verbatim)
        returns = _with_returns(contents.files.get(INDEX))
        if returns and not verbatim and without_comments(text) != list(enumerate(text.split("\n"), 1)):
            returns = set()
        sent = [f"{line}\r" if number in returns else line for number, line in lines[:-1]]
        sent += [line for _, line in lines[-1:]]
        kept = "\n".join(sent[:MAX_LINES])
        if utf16_length(kept) > MAX_UNITS:
            head = kept.encode("utf-16-le")[: 2 * MAX_UNITS].decode("utf-16-le", "ignore")
            end = kept.rfind("\n", 0, len(head) + 1)
            kept = kept[:end] if end >= 0 else head
        if INDEX in contents.files:
            view.quote(contents.files[INDEX], lines, kept.replace("\r", ""))
        view.rest_on_demand(contents)
        name = contents.store.name
        size = utf16_length("\n".join(sent))
        view.budgets = [
            Budget(name, len(lines), MAX_LINES, "lines"),
            Budget(name, size, MAX_UNITS, "characters"),
        ]
        return view


VIEWER = ClaudeViewer()
