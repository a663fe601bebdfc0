"""What Copilot loads, as its command-line client does. Where VS Code differs, the reason says so."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from memkit.formats.instructions.imports import claude_imports
from memkit.formats.instructions.workspace import Given, Loss, Session, Workspace, body_lines, matches, once
from memkit.formats.shared.agents import ALWAYS, CONDITIONAL, NEVER
from memkit.markdown import frontmatter
from memkit.model.contents import File
from memkit.text.fields import as_items
from memkit.text.globs import split_patterns

_SHARED_NAMES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_MOST_HOPS = 4


def load(workspace: Workspace, session: Session) -> list[Given]:
    home = workspace.home("copilot")
    root = workspace.root
    if home:
        givens = workspace.given(home / "copilot-instructions.md", "your own file, for every project")
    else:
        givens = []
    givens += workspace.given(root / ".github/copilot-instructions.md", "the repository's file, always on")
    for folder in (*workspace.down_to(session.folder, from_root=True), *session.deeper):
        givens += [
            g
            for name in _SHARED_NAMES
            for g in workspace.given(folder / name, "in the folder being worked in, or above it")
        ]
    givens = [part for given in givens for part in _with_imports(workspace, given, _MOST_HOPS)]
    for folder in filter(None, (home and home / "instructions", root / ".github/instructions")):
        for path in workspace.below(folder):
            if path.name.endswith(".instructions.md"):
                givens += [_rule(given, "applyTo", root, session) for given in workspace.given(path, "")]
            elif path.suffix == ".md":
                fix = None if path.stem.isupper() else "Rename it so that it ends in `.instructions.md`."
                givens += workspace.never(path, "Copilot reads only `*.instructions.md` there", fix)
    rules = [path for path in workspace.below(root / ".claude/rules") if path.suffix == ".md"]
    givens += [_rule(given, "paths", root, session) for path in rules for given in workspace.given(path, "")]
    first = {given.file.data: given for given in reversed(once(givens)) if given.reach == ALWAYS}
    return [
        given
        if first.get(given.file.data, given) is given
        else given.withheld(NEVER, "it is a copy of a file that Copilot has already loaded")
        for given in once(givens)
    ]


def _with_imports(
    workspace: Workspace, given: Given, hops: int, followed: dict[File, int] | None = None
) -> Iterator[Given]:
    """Yield a file and its imports.

    `followed` has the hops that were left when each file was met. Meeting it again with no more adds nothing.
    """
    if followed is None:
        followed = {}
    if followed.get(given.file, -1) >= hops:
        return
    followed[given.file] = hops
    yield given
    if not hops:
        return
    for found in claude_imports(given.file.text):
        path = Path(os.path.normpath(workspace.real(given.path).parent / found.target))
        if path.is_relative_to(workspace.root):
            for imported in workspace.given(path, f"imported by {workspace.name(given.path)}"):
                yield from _with_imports(workspace, imported, hops - 1, followed)


# Reach asks about each rule once for every folder.
_parsed = lru_cache(maxsize=256)(frontmatter.parse)


def _rule(given: Given, key: str, root: Path, session: Session) -> Given:
    written = _parsed(given.file.text).fields.get(key)
    if isinstance(written, str):
        patterns = split_patterns(written)
    else:
        patterns = as_items(written)
    if not patterns or "**" in patterns:
        differs = ""
        if key == "applyTo" and not patterns:
            differs = ", though VS Code applies it to no path"
        given = replace(given, reason=f"a rule for every file{differs}", lines=body_lines(given.file))
    elif matches(patterns, root, session.touched):
        given = replace(given, reason=f"a rule for {', '.join(patterns)}", lines=body_lines(given.file))
    else:
        given = given.withheld(CONDITIONAL, f"once a file matching {', '.join(patterns)} is worked on")
    if key == "applyTo" and isinstance(written, list) and written:
        loss = Loss("Write `applyTo` as one string, with commas between the patterns.")
        return replace(given, reason="`applyTo` is a list, which VS Code discards", loss=loss)
    return given
