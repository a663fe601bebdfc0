"""Checks on stores that Claude Code no longer gives to any agent."""

import os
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
from memkit.model.store import HOME_PROJECT

CHECKER = Checker(health.CHECKER)
_WITH_NOTES = CHECKER.store.where(lambda inspection: on_disk(inspection) and inspection.contents.records)
_SCOPES = {"agent-memory": "project", "agent-memory-local": "local"}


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
    store = inspection.store
    old = store.root.parent.name
    is_named_by_a_path = store.root.parent.parent == config_folder() / "projects" and old.startswith("-")
    if not is_named_by_a_path or store.base or store.project == HOME_PROJECT:
        return
    projects = {project: auto_memory_folder(project) for project in _projects_at_hand(inspection)}
    if store.root in projects.values():
        return
    bare = {project: folder for project, folder in projects.items() if folder and not _has_files(folder)}
    sure = [project for project in bare if _is_about(inspection.contents, project)]
    likely = sure or [project for project in bare if old.startswith(f"{dashed(project.parent)}-")]
    message = "the folder that these notes belong to is gone, so Claude Code loads none of them"
    if len(likely) != 1:
        fix = "If the project has moved, run `memkit curate` in its new folder. Otherwise remove the notes."
        yield stranded_memory.at(store, message, fix=fix, severity="note", subject="folder")
        return
    yield stranded_memory.at(
        store,
        f"{message}; it {'is' if sure else 'may be'} now {likely[0]}",
        fix="Move them to that project's own folder; `memkit curate` has the step.",
        subject="folder",
        new_path=str(bare[likely[0]]),
        cause=None if sure else Cause.GUESSED,
        personal=True,
    )


def _projects_at_hand(inspection: Inspection) -> list[Path]:
    bases = (contents.store.base for contents in inspection.stores if on_disk(contents))
    roots = (work_tree(base) or base for base in (work_tree(Path.cwd()), *bases) if base)
    return sorted({primary_checkout(root) for root in roots})


def _has_files(folder: Path) -> bool:
    return folder.is_dir() and any(folder.iterdir())


def _is_about(contents: Contents, project: Path) -> bool:
    """Tell whether a store's old folder had this project's name, or most of the paths that it cites are there."""
    repository = find_repository(project)
    names = {project.name, repository.name if repository else project.name}
    if any(contents.store.root.parent.name.endswith(f"-{encode(name)}") for name in names):
        return True
    references = (reference for record in contents.records for reference in find_references(record.text))
    cited = {reference.target for reference in references if reference.kind == "path"}
    return 2 * sum(os.path.exists(project / path) for path in cited) > len(cited)
