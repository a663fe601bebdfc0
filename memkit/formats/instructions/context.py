from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from memkit.formats.instructions import codex
from memkit.formats.instructions.places import TOOLS
from memkit.formats.instructions.reach import LOADERS, Project, all_verdicts, given_memory, workspace_around
from memkit.formats.instructions.workspace import Given, Session, Workspace
from memkit.formats.shared.agents import ALWAYS, CONDITIONAL, AgentViewer, ByTool
from memkit.model.contents import Contents, File
from memkit.model.view import CUT, LOADED, Budget, LoadedFile, View, Viewer, whole_words


class InstructionsViewer(AgentViewer):
    tools = {name: TOOLS[name].label for name in LOADERS}  # noqa: RUF012

    def view(self, contents: Contents, loaded: Sequence[Contents] = (), **options: Any) -> View:
        """Return the text of the tool that gets most of this store."""
        workspace = Workspace(contents.store.root, loaded or [contents], on_disk=False)
        tool = max(LOADERS, key=lambda name: sum(len(g.lines) for g in Project(workspace, name).at_start))
        view = _view(workspace, tool, Project(workspace, tool).at_start)
        view.budgets = [Budget(contents.store.name, len(view.text), None, "characters")]
        view.rest_on_demand(contents)
        return view

    def start(
        self,
        stores: Sequence[Contents],
        tool: str,
        folder: Path,
        file: Path | None,
        subagent: str | None,
        shared: bool = False,
    ) -> View:
        workspace = workspace_around(folder, stores, shared)
        givens = LOADERS[tool](workspace, Session(folder, file, subagent))
        view = _view(workspace, tool, [])
        memories = list(given_memory(workspace, tool, folder, subagent))
        usual = given_memory(workspace, tool, folder, None) if subagent else memories
        common = {contents.store.root for contents, _, _ in usual}
        # A subagent's own store is part of its system prompt, and so comes first.
        _add_memory(view, workspace, [m for m in memories if m[0].store.root not in common])
        _add_files(view, workspace, [given for given in givens if not given.late])
        _add_memory(view, workspace, [m for m in memories if m[0].store.root in common])
        _add_files(view, workspace, [given for given in givens if given.late])
        project = [g for g in givens if g.path.is_relative_to(workspace.root) and (g.lines or g.cut_at)]
        if tool == "codex":
            cap = codex.cap_of(codex.settings_for(workspace, folder))
            view.budgets = [Budget("", sum(len(given.file.data) for given in project), cap, "bytes")]
        else:
            view.budgets.append(Budget("", len(view.text), None, "characters"))
        known = {contents.store.name for contents in stores}
        view.states = {record: state for record, state in view.states.items() if record.store in known}
        return view

    def held_back(self, stores: Sequence[Contents], tool: str, folder: Path) -> set[File]:
        best = Project(workspace_around(folder, stores), tool).best
        return {file for file, given in best.items() if given.reach == CONDITIONAL or given.is_turned_off}

    def verdicts(self, stores: Sequence[Contents], shared: bool) -> Iterable[tuple[Contents, ByTool]]:
        return all_verdicts(stores, shared)


def _view(workspace: Workspace, tool: str, givens: list[Given]) -> View:
    view = View(f"What {TOOLS[tool].label} is told")
    _add_files(view, workspace, givens)
    return view


def _add_memory(view: View, workspace: Workspace, memories: list[tuple[Contents, Viewer, str]]) -> None:
    for contents, viewer, reason in memories:
        memory = viewer.view(contents, workspace.stores)
        if memory.text.strip():
            name = workspace.name(contents.store.root / "MEMORY.md")
            gap = "\n\n" if view.parts else ""
            is_private = contents.store.private or contents.files["MEMORY.md"].private
            view.say(f"{gap}Contents of {name}:\n\n", is_private)
            view.parts += memory.parts
            view.files.append(LoadedFile.of(name, memory.text, reason, is_private))
        view.states = memory.states | view.states
        view.budgets += memory.budgets


def _add_files(view: View, workspace: Workspace, givens: list[Given]) -> None:
    texts = dict[Path, list[str]]()
    for given in givens:
        file = given.file
        hidden = given.file.private_lines()
        if given.reach == ALWAYS and given.lines:
            view.say(given.opening if view.parts else given.opening.lstrip("\n"), file.private)
            for at, (number, line) in enumerate(given.lines, 1):
                text = f"{line}\n" if at < len(given.lines) else line
                view.say(
                    text,
                    file.private or number in hidden,
                    whole_words(text) if number == given.cut_at else None,
                )
            texts.setdefault(given.path, []).append("\n".join(line for _, line in given.lines))
        if given.reach != ALWAYS and not given.cut_at:
            continue
        for record in file.records:
            if given.cut_at and record.end_line >= given.cut_at:
                view.states[record] = CUT
            else:
                view.states[record] = LOADED
    first = {given.path: given for given in reversed(givens) if given.lines}
    for path, given in ((path, first[path]) for path in texts):
        reason = given.reason + (f"; cut at line {given.cut_at}" if given.cut_at else "")
        view.files.append(
            LoadedFile.of(workspace.name(path), "".join(texts[path]), reason, given.file.private)
        )


VIEWER = InstructionsViewer()
