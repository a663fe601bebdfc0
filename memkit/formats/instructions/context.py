from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from memkit.formats.instructions import codex
from memkit.formats.instructions.definitions import name_by_path
from memkit.formats.instructions.places import TOOLS
from memkit.formats.instructions.reach import LOADERS, Project, all_verdicts, workspace_around
from memkit.formats.instructions.session_text import files_text, session_text
from memkit.formats.instructions.workspace import Session, Workspace
from memkit.formats.shared.agents import CONDITIONAL, AgentViewer, ByTool
from memkit.model.contents import Contents, File
from memkit.model.record import Record
from memkit.model.view import Budget, View
from memkit.secrets.finder import find_secrets


class _Started(NamedTuple):
    """A session's view as the cache can keep it."""

    view: View
    """Without its states."""
    states: list[tuple[str, str, str]]
    """Each record's store, id and state."""


def _started(workspace: Workspace, tool: str, session: Session) -> _Started:
    givens = LOADERS[tool](workspace, session)
    view = session_text(workspace, tool, session, givens)
    project = [g for g in givens if g.path.is_relative_to(workspace.root) and (g.lines or g.cut_at)]
    if tool == "codex":
        cap = codex.cap_of(codex.settings_for(workspace, session.folder))
        view.budgets = [Budget("", sum(len(given.file.data) for given in project), cap, "bytes")]
    else:
        view.budgets.append(Budget("", len(view.text), None, "characters"))
    states = [(record.store, record.id, state) for record, state in view.states.items()]
    return _Started(replace(view, states={}), states)


def _has_no_secret(started: _Started) -> bool:
    return not find_secrets(started.view.text)


class InstructionsViewer(AgentViewer):
    tools = {name: TOOLS[name].label for name in LOADERS}  # noqa: RUF012

    def view(self, contents: Contents, loaded: Sequence[Contents] = (), **options: Any) -> View:
        """Return the text of the tool that gets most of this store."""
        workspace = Workspace(contents.store.root, loaded or [contents], on_disk=False)
        tool = max(LOADERS, key=lambda name: sum(len(g.lines) for g in Project(workspace, name).at_start))
        view = files_text(workspace, tool, Project(workspace, tool).at_start)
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
        session = Session(folder, file, subagent)
        work = partial(_started, workspace, tool, session)
        if shared:
            started = workspace.recall(
                "session", (tool, ascii(session)), _Started, work, may_keep=_has_no_secret
            )
        else:
            started = work()  # It has the text of personal files, which the cache should not.
        names = {store for store, _, _ in started.states}
        by_id = {contents.store.name: contents.by_id for contents in stores if contents.store.name in names}
        # The tool may also be given a store that was not loaded.
        states = {by_id[store][id]: state for store, id, state in started.states if store in by_id}
        return replace(started.view, states=states)

    def home_of(self, tool: str) -> Path:
        return TOOLS[tool].home_folder()

    def names_of(self, definition: Record) -> set[str]:
        return {name_by_path(definition.path), definition.title}

    def held_back(self, stores: Sequence[Contents], tool: str, folder: Path) -> set[File]:
        best = Project(workspace_around(folder, stores), tool).best
        return {file for file, given in best.items() if given.reach == CONDITIONAL or given.is_turned_off}

    def verdicts(self, stores: Sequence[Contents], shared: bool) -> Iterable[tuple[Contents, ByTool]]:
        return all_verdicts(stores, shared)


VIEWER = InstructionsViewer()
