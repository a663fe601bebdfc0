"""What Gemini CLI loads."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

from memkit.formats.instructions.gemini_settings import GeminiSettings
from memkit.formats.instructions.imports import gemini_imports, imports_gemini_misses
from memkit.formats.instructions.settings import nested_value
from memkit.formats.instructions.workspace import Given, Loss, Session, Workspace, once, stretch
from memkit.formats.shared.agents import NEVER
from memkit.model.contents import File
from memkit.text.fields import as_items
from memkit.text.limits import MAX_IMPORTS

_NAME = "GEMINI.md"
_MOST_HOPS = 5


def load(workspace: Workspace, session: Session) -> list[Given]:
    settings = GeminiSettings(workspace, session.folder)
    names = list(dict.fromkeys([*settings.strongest("context", "fileName"), _NAME]))
    personal = list(_personal(workspace, settings, names))
    project = list(_project(workspace, session, settings, names))
    if not settings.is_trusted:
        loss = Loss("Trust the folder with `/permissions` in Gemini CLI.")
        return [*personal, *(g.withheld(NEVER, "you have not trusted this folder", loss) for g in project)]
    givens = []
    for given in once([*personal, *project]):
        given = replace(given, opening=f"\n\n--- Context from: {workspace.name(given.path)} ---\n")
        givens += _expanded(workspace, given)
    is_used = bool(project) or ".gemini/settings.json" in (workspace.own.settings if workspace.own else ())
    fix = None
    if is_used:
        fix = "Import it from GEMINI.md with `@./AGENTS.md`, or add it to `context.fileName`."
    unread = workspace.never(
        workspace.root / "AGENTS.md", "Gemini CLI reads AGENTS.md only if it is set to", fix
    )
    return givens + [given for given in unread if all(given.file is not other.file for other in givens)]


def _project(
    workspace: Workspace, session: Session, settings: GeminiSettings, names: list[str]
) -> Iterator[Given]:
    reasons = dict.fromkeys(
        workspace.down_to(session.folder, from_root=True), "in the working folder or above it"
    )
    for written in settings.merged("context", "includeDirectories"):
        folder = Path(os.path.normpath(session.folder / workspace.around.expanded(written)))
        for above in workspace.down_to(folder, from_root=True) or [folder]:
            reasons.setdefault(above, "in a folder that `includeDirectories` names")
    for path in sorted((folder / name for folder in reasons for name in names), key=str):
        yield from workspace.given(path, reasons.get(path.parent, "named by `context.fileName`"))
    for folder in session.deeper:
        for name in names:
            yield from workspace.given(folder / name, f"a file in {workspace.name(folder)}/ was read")


def _personal(workspace: Workspace, settings: GeminiSettings, names: list[str]) -> Iterator[Given]:
    home = settings.home
    if not home:
        return
    for name in names:
        yield from workspace.given(home / name, "your own file, for every project")
    project = nested_value(workspace.settings(home / "projects.json"), "projects", str(workspace.root))
    if project:
        indexes = (home / "tmp" / str(project) / "memory" / name for name in ("MEMORY.md", _NAME))
        index = next(filter(workspace.file, indexes), None)
        if index:
            yield from workspace.given(index, "your private memory of this project")
    for folder, manifest in settings.extensions.items():
        for name in sorted(as_items(manifest.get("contextFileName")) or [_NAME]):
            yield from workspace.given(folder / name, "from an extension")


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
    position = (1, 0)
    trail = (*trail, given.file)

    for found in gemini_imports(text):
        if next(imports) > MAX_IMPORTS:
            raise _TooManyImportsError
        path = Path(os.path.normpath(folder / found.target))
        imported = workspace.given(path, f"imported by {name}")
        # The file at the top does not count as seen, so it can be imported once more.
        is_new = bool(imported) and imported[0].file not in trail[1:]
        yield stretch(given, position, found)
        position = (found.line, found.end)
        if is_new and workspace.real(path).is_relative_to(top) and len(trail) <= _MOST_HOPS:
            yield from _with_imports(
                workspace,
                replace(imported[0], opening=f"<!-- Imported from: {found.target} -->\n"),
                trail,
                imports,
            )
            given = replace(given, opening=f"\n<!-- End of import from: {found.target} -->")
            continue
        given = replace(given, opening=f"<!-- Import failed: {found.target} -->")
        if is_new:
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
    yield stretch(given, position, None)
    for found in imports_gemini_misses(text):
        loss = Loss("Write the path as `@./…`, inside the project.", found.line)
        yield replace(
            given, lines=(), opening="", loss=loss, reason=f"`@{found.target}` is plain text to Gemini CLI"
        )
