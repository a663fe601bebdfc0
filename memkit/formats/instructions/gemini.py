"""What Gemini CLI loads."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from memkit.formats.instructions.imports import gemini_imports, imports_gemini_misses
from memkit.formats.instructions.workspace import Given, Loss, Session, Workspace, nested_value, once
from memkit.formats.shared.agents import NEVER
from memkit.model.contents import File
from memkit.text.fields import as_items
from memkit.text.limits import MAX_IMPORTS

_NAME = "GEMINI.md"
_MOST_HOPS = 5


def load(workspace: Workspace, session: Session) -> list[Given]:
    home = workspace.home("gemini")
    settings = [workspace.root / ".gemini/settings.json", home and home / "settings.json"]
    named = (as_items(nested_value(workspace.settings(path), "context", "fileName")) for path in settings)
    names = list(dict.fromkeys([*next(filter(None, named), []), _NAME]))
    walk = workspace.down_to(session.folder, from_root=True)
    project = [
        *(
            g
            for path in sorted((f / n for f in walk for n in names), key=str)
            for g in workspace.given(path, "in the working folder or above it")
        ),
        *(
            g
            for f in session.deeper
            for n in names
            for g in workspace.given(f / n, f"a file in {workspace.name(f)}/ was read")
        ),
    ]
    personal = list(_personal(workspace, home, names)) if home else []
    if home and _is_distrusted(workspace, home):
        loss = Loss("Trust the folder with `/permissions` in Gemini CLI.")
        return [
            *personal,
            *(g.withheld(NEVER, "you have not trusted this folder", loss) for g in project),
        ]
    givens = [
        part
        for given in once([*personal, *project])
        for part in _expanded(
            workspace, replace(given, opening=f"\n\n--- Context from: {workspace.name(given.path)} ---\n")
        )
    ]
    is_used = bool(project) or ".gemini/settings.json" in (workspace.own.settings if workspace.own else ())
    fix = None
    if is_used:
        fix = "Import it from GEMINI.md with `@./AGENTS.md`, or add it to `context.fileName`."
    unread = workspace.never(
        workspace.root / "AGENTS.md", "Gemini CLI reads AGENTS.md only if it is set to", fix
    )
    return givens + [given for given in unread if all(given.file is not other.file for other in givens)]


def _personal(workspace: Workspace, home: Path, names: list[str]) -> list[Given]:
    project = nested_value(workspace.settings(home / "projects.json"), "projects", str(workspace.root))
    if project:
        indexes = [home / "tmp" / str(project) / "memory" / name for name in ("MEMORY.md", _NAME)]
    else:
        indexes = []
    return [
        *(
            given
            for name in names
            for given in workspace.given(home / name, "your own file, for every project")
        ),
        *[
            given
            for path in indexes
            for given in workspace.given(path, "your private memory of this project")
        ][:1],
        *(
            g
            for path in sorted(home.glob(f"extensions/*/{_NAME}"))
            for g in workspace.given(path, "from an extension")
        ),
    ]


def _is_distrusted(workspace: Workspace, home: Path) -> bool:
    return workspace.settings(home / "trustedFolders.json").get(str(workspace.root)) == "DO_NOT_TRUST"


class _TooManyImportsError(Exception):
    pass


def _expanded(workspace: Workspace, given: Given) -> list[Given]:
    """Return a file with its imports. Gemini CLI repeats each, so files that import each other multiply."""
    try:
        return list(_with_imports(workspace, given, (), count(1)))
    except _TooManyImportsError:
        reason = f"its imports multiply past memkit's limit of {MAX_IMPORTS:,}, and are not counted here"
        return [replace(given, reason=reason, loss=Loss("Import each file from one place only."))]


def _with_imports(
    workspace: Workspace, given: Given, trail: tuple[File, ...], imports: Iterator[int]
) -> Iterator[Given]:
    """Yield a file and its imports.

    An import is replaced where it stands, so the file comes in stretches around it.
    """
    text = given.file.text
    folder = workspace.real(given.path).parent
    name = workspace.name(given.path)
    top = workspace.root if given.path.is_relative_to(workspace.root) else folder
    lines = list(given.lines)
    line = 1
    column = 0
    trail = (*trail, given.file)

    def stretch(last: int, end: int | None) -> Given:
        rows = []
        for number, row in lines[line - 1 : last]:
            start = column if number == line else 0
            stop = end if number == last else None
            rows.append((number, row[start:stop]))
        return replace(given, lines=rows)

    for found in gemini_imports(text):
        if next(imports) > MAX_IMPORTS:
            raise _TooManyImportsError
        path = Path(os.path.normpath(folder / found.target))
        imported = workspace.given(path, f"imported by {name}")
        yield stretch(found.line, found.start)
        line = found.line
        column = found.end
        if (
            imported
            and workspace.real(path).is_relative_to(top)
            and len(trail) <= _MOST_HOPS
            and imported[0].file not in trail
        ):
            yield from _with_imports(
                workspace,
                replace(imported[0], opening=f"<!-- Imported from: {found.target} -->\n"),
                trail,
                imports,
            )
            given = replace(given, opening=f"\n<!-- End of import from: {found.target} -->")
            continue
        given = replace(given, opening=f"<!-- Import failed: {found.target} -->")
        if imported and imported[0].file not in trail:
            cause = "past the fifth hop"
            if len(trail) <= _MOST_HOPS:
                cause = "from outside the project"
            yield from workspace.never(path, f"{name} imports it {cause}", "Import it from nearer by.")
        elif found.target[-1] in ".,;:)":
            reason = f"`@{found.target}` in {name} keeps its `{found.target[-1]}`, and so fails"
            yield from workspace.never(folder / found.target[:-1], reason, "Put a space after the import.")
        elif not imported and not found.names_a_file and given.path.name == _NAME:
            loss = Loss("Put it in backticks.", found.line)
            yield replace(
                given,
                lines=(),
                opening="",
                loss=loss,
                reason=f"`@{found.target}` is taken for an import, and replaced by an error",
            )
    yield stretch(len(lines), None)
    for found in imports_gemini_misses(text):
        loss = Loss("Write the path as `@./…`, inside the project.", found.line)
        yield replace(
            given, lines=(), opening="", loss=loss, reason=f"`@{found.target}` is plain text to Gemini CLI"
        )
