import re
from collections.abc import Iterator, Sequence
from typing import Any

from memkit.formats.openclaw.cuts import Piece, fit, size
from memkit.formats.openclaw.layout import AT_START
from memkit.formats.shared.finder import text_if_readable
from memkit.model.contents import Contents, File
from memkit.model.store import Store
from memkit.model.view import CUT, LOADED, Budget, View, Viewer
from memkit.text.encoding import utf16_length

_MAX_FILE = 20_000
_MAX_PROFILE = 4_000
_MAX_TOTAL = 60_000
_LEAST_ROOM = 64


def _limits(store: Store) -> tuple[int, int]:
    """Return the limits for one file and for all. The settings are JSON5, and single agents have such keys too."""
    text = re.sub(r"(?m)^\s*//.*", "", text_if_readable(store.root.parent / "openclaw.json"))

    def setting(key: str, default: int) -> int:
        for block in re.split(r"""\bdefaults["']?\s*:\s*\{""", text)[1:]:
            found = re.search(rf"""\b{key}["']?\s*:\s*([1-9]\d{{0,8}})""", block)
            if found and _is_at_top(block[: found.start()]):
                return int(found[1])
        return default

    return setting("bootstrapMaxChars", _MAX_FILE), setting("bootstrapTotalMaxChars", _MAX_TOTAL)


def _is_at_top(start: str) -> bool:
    """Tell whether the start of an object's text ends among that object's own keys."""
    depth = 0
    for brace in re.findall("[{}]", start):
        depth = depth + (1 if brace == "{" else -1)
        if depth < 0:
            return False
    return depth == 0


def file_views(contents: Contents) -> Iterator[tuple[File, View]]:
    """Yield each file that loads at start. Its budget is its own limit, or what the earlier files left."""
    most, room = _limits(contents.store)
    for file in (contents.files[name] for name in AT_START if name in contents.files):
        text = file.text.rstrip()
        limit = min(room, most, _MAX_PROFILE if file.path == "USER.md" else most)
        pieces = fit(file.path, text, limit) if room >= _LEAST_ROOM else []
        room = max(0, room - size(pieces))
        view = View(file.path, budgets=[Budget(contents.store.name, utf16_length(text), limit, "characters")])
        _quote(view, file, pieces)
        yield file, view


def _quote(view: View, file: File, pieces: list[Piece]) -> None:
    lines = file.text.split("\n")
    hidden = file.private_lines()
    whole = {row + 1 for text, row in pieces if row is not None and text.split() == lines[row].split()}
    lost = {number for number, line in enumerate(lines, 1) if line.strip()} - whole
    # Part of a secret is no longer recognised, so the public view has no part of a line or of a key.
    if lost:
        for secret in file.secrets:
            first, last = (file.text.count("\n", 0, at) + 1 for at in (secret.start, secret.end))
            hidden.update(range(first, last + 1))
    hidden |= lost
    if pieces:
        for text, row in [Piece(f"## {file.path}\n"), *pieces, Piece("")]:
            view.say(f"{text}\n", file.private or (row is not None and row + 1 in hidden))
    for record in file.records:
        if lost.isdisjoint(range(record.line, record.end_line + 1)):
            view.states[record] = LOADED
        else:
            view.states[record] = CUT


class OpenClawViewer(Viewer):
    def view(self, contents: Contents, loaded: Sequence[Contents] = (), **options: Any) -> View:
        view = View("The workspace files that OpenClaw loads in a private session")
        for _, part in file_views(contents):
            view.parts += part.parts
            view.states |= part.states
            view.budgets += part.budgets
        used = sum(budget.used for budget in view.budgets)
        view.budgets.append(Budget(contents.store.name, used, _limits(contents.store)[1], "characters"))
        view.rest_on_demand(contents)
        return view


VIEWER = OpenClawViewer()
