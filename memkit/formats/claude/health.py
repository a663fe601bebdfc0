"""Checks on stores that Claude Code no longer gives to any agent."""

import os
from enum import IntEnum
from pathlib import Path

from memkit.formats.claude.find import (
    auto_memory_folder,
    dashed,
    encode,
    settings_files,
    subagent_definition,
)
from memkit.formats.indexed import health
from memkit.formats.indexed.find import config_folder, setting
from memkit.formats.shared.checker import Checker, Inspection, on_disk
from memkit.git.locations import primary_checkout, work_tree
from memkit.git.repository import find_repository
from memkit.markdown.references import find_references
from memkit.model.checks import Findings, stranded_memory
from memkit.model.contents import Contents
from memkit.model.finding import Cause
from memkit.model.store import HOME_PROJECT, Store

CHECKER = Checker(health.CHECKER)
_WITH_NOTES = CHECKER.store.where(lambda inspection: on_disk(inspection) and inspection.contents.records)
_SCOPES = {"agent-memory": "project", "agent-memory-local": "local"}
_TELLING_PATHS = 3
_MOST = 0.7


class _Evidence(IntEnum):
    NONE = 0
    NEIGHBOUR = 1
    SOME = 2
    SURE = 3


@_WITH_NOTES.adds_to(stranded_memory)
def _without_its_subagent(inspection: Inspection) -> Findings:
    store = inspection.store
    top = store.root.parent.parent
    if not store.agent or store.personal or top.name != ".claude" or _is_a_plugins(top.parent, store.agent):
        return
    scope = _SCOPES[store.root.parent.name]
    fields = subagent_definition(top.parent, store.agent)
    if fields is None:
        message = f"no subagent is called `{store.agent}`, so no agent is given these notes"
        fix = (
            "If the subagent was renamed, give this folder its new name. Otherwise move or remove the notes."
        )
        # A team that shares no definitions may keep them in each person's home.
        severity = "warning" if os.path.isdir(top / "agents") else "note"
        yield stranded_memory.at(store, message, fix=fix, severity=severity, subject="subagent")
    elif fields.text("memory") != scope:
        message = (
            f"the definition of `{store.agent}` does not choose this store, so it is not given these notes"
        )
        yield stranded_memory.at(
            store, message, fix=f"Put `memory: {scope}` in its frontmatter.", subject="scope"
        )


def _is_a_plugins(project: Path, subagent: str) -> bool:
    """Tell whether a store's name starts with that of an enabled plugin, as those of its subagents do."""
    tables = (setting([path], "enabledPlugins") for path in settings_files(project))
    plugins = (name.partition("@")[0] for table in tables if isinstance(table, dict) for name in table)
    return any(subagent.startswith((f"{plugin}-", f"{plugin}:")) for plugin in plugins)


@_WITH_NOTES.adds_to(stranded_memory)
def _without_its_folder(inspection: Inspection) -> Findings:
    """Report auto memory whose project is gone, and name the project that it may have become."""
    contents = inspection.contents
    if not _is_stranded(contents.store):
        return
    folders = {project: auto_memory_folder(project) for project in _projects_at_hand(inspection)}
    if contents.store.root in folders.values():
        return
    message = "the folder that these notes belong to is gone, so Claude Code loads none of them"
    evidence = {project: _evidence(contents, project) for project, folder in folders.items() if folder}
    strongest = max(evidence.values(), default=_Evidence.NONE)
    likely = [project for project in evidence if evidence[project] == strongest]
    if strongest == _Evidence.NONE or len(likely) > 1:
        fix = "If the project has moved, move them to the folder that `/memory` opens there. Otherwise remove them."
        yield stranded_memory.at(contents.store, message, fix=fix, severity="note", subject="folder")
        return
    (project,) = likely
    others = (other for other in inspection.stores if other is not contents and _is_stranded(other.store))
    is_alone = all(_evidence(other, project) < strongest for other in others)
    is_sure = is_alone and strongest == _Evidence.SURE
    # A project that has notes of its own is as likely to be just the neighbour of one that was deleted.
    is_new = not any(other.store.root == folders[project] and other.records for other in inspection.stores)
    is_likely = is_alone and (is_new or strongest > _Evidence.NEIGHBOUR)
    yield stranded_memory.at(
        contents.store,
        f"{message}; it {'is' if is_sure else 'may be'} now {project}",
        fix="If so, move them to that project's own folder; `memkit curate` has the step.",
        severity="warning" if is_likely else "note",
        subject="folder",
        new_path=str(folders[project]),
        cause=None if is_sure else Cause.GUESSED,
        personal=True,
    )


def _is_stranded(store: Store) -> bool:
    """Tell whether a store is named after the path of a folder that does not exist."""
    folder = store.root.parent
    is_named_by_a_path = folder.parent == config_folder() / "projects" and folder.name.startswith("-")
    return is_named_by_a_path and not store.base and store.project != HOME_PROJECT


def _projects_at_hand(inspection: Inspection) -> list[Path]:
    bases = (contents.store.base for contents in inspection.stores if on_disk(contents))
    roots = (work_tree(base) or base for base in (work_tree(Path.cwd()), *bases) if base)
    return sorted({primary_checkout(root) for root in roots})


def _evidence(contents: Contents, project: Path) -> _Evidence:
    """Weigh what shows that a store's old folder became this project.

    Only much is enough to be sure, since a wrong move gives one project's private notes to another's agent.
    """
    old = contents.store.root.parent.name
    repository = find_repository(project)
    names = {project.name, repository.name if repository else project.name}
    is_neighbour = old.startswith(f"{dashed(project.parent)}-")
    has_its_name = any(old.endswith(f"-{dashed(name)}") for name in names)
    references = (reference for record in contents.records for reference in find_references(record.text))
    cited = {reference.target for reference in references if reference.kind == "path"}
    present = sum(os.path.exists(project / path) for path in cited)
    cites_its_files = present > _MOST * len(cited)
    if any(old == encode(project.parent / name) for name in names):
        return _Evidence.SURE
    if cites_its_files and present >= _TELLING_PATHS and (is_neighbour or has_its_name):
        return _Evidence.SURE
    if cites_its_files or has_its_name:
        return _Evidence.SOME
    return _Evidence.NEIGHBOUR if is_neighbour else _Evidence.NONE
