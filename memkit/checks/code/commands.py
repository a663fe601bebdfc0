"""Scripts, workspaces and targets that memory says to run and the repository does not declare."""

import posixpath
import re
from typing import NamedTuple

from memkit.checks.code.command_lines import CommandLine, commands_in
from memkit.checks.code.doubt import placed
from memkit.checks.code.projects import Project
from memkit.checks.code.recalling import in_each_project
from memkit.checks.code.renamed_tasks import renamed
from memkit.checks.code.tasks import TaskFile, task_files
from memkit.checks.survey import CommonChecker, Survey
from memkit.formats.shared.checker import quoted
from memkit.git.codebase import Codebase
from memkit.language.spelling import nearest_name
from memkit.model.checks import Findings, missing_name
from memkit.model.record import DEFINITIONS
from memkit.text.words import listing

CHECKER = CommonChecker()
_NOUNS = {"run": "script", "make": "target", "just": "recipe"}
_FILE_NAMES = {"run": "package.json", "make": "makefile", "just": "justfile"}
_LEAST_LIKENESS = 60
_PACKAGE_NAME = re.compile(r"(?:@[\w.-]+/)?\w[\w.-]*\w")


class _Fault(NamedTuple):
    message: str
    is_sure: bool


@CHECKER.memory.adds_to(missing_name)
def _cited_commands(survey: Survey) -> Findings:
    return in_each_project(survey, _undeclared)


def _undeclared(project: Project, code: Codebase) -> Findings:
    cited = [(record, command) for record in project.records for command in commands_in(record.text)]
    if not cited or project.history is None:
        return
    files = task_files(code)
    faults = {command: fault for _, command in cited if (fault := _fault(command, files, code))}
    removed = project.history.removals_of(map(_key, faults))
    for record, command in cited:
        fault = faults.get(command)
        passages = project.relying(record, command.written) if fault else []
        if not fault or not passages:
            continue
        message = f"it cites {quoted(command.written)}, but {fault.message}"
        removal = None if command.workspace else removed.get(_key(command))
        if removal:
            message += f"; commit {removal.commit[:7]} removed it on {removal.day}"
        # A skill that cites no path of this repository gives no sign of being written for it.
        is_ours = not project.is_for_any_repository(record) and (
            record.kind not in DEFINITIONS or project.is_cited_by(record)
        )
        fields = placed(passages, command.written, bool(removal) or (fault.is_sure and is_ours))
        commit = removal.commit if removal else ""
        if "cause" not in fields:
            fields["replacement"] = renamed(command, commit, files, code)
        fix = "Correct the command, or retire the passage."
        yield missing_name.at(record, message, fix=fix, cited=command.written, commit=commit, **fields)


def _key(command: CommandLine) -> str:
    """Return the word under which the history lists a task."""
    return f"{command.runner} {command.task}"


def _fault(command: CommandLine, every_file: list[TaskFile], code: Codebase) -> _Fault | None:
    """Say why a command cannot run. Without a workspace it may be meant for any folder."""
    files = [file for file in every_file if file.runner == command.runner]
    if not files:
        return _Fault(f"the repository has no {_FILE_NAMES[command.runner]}", is_sure=False)
    if any(file.is_open and not file.tasks for file in files):
        return None
    programs = [name for file in files for name in file.dependencies]
    if command.workspace:
        if not _PACKAGE_NAME.fullmatch(command.workspace):
            return None  # It is a pattern, a path or a placeholder.
        named = [file for file in files if command.workspace in _names_of(file)]
        if not named:
            return _no_workspace(command, files)
        files = named
    if not command.task or any(file.has(command.task) for file in files):
        return None
    if command.may_be_program and (
        "." in command.task or any(_may_provide(name, command.task) for name in programs)
    ):
        return None
    if command.runner == "make" and ("." in command.task or code.has(command.task)):
        return None
    owners = {task: file for file in reversed(files) for task in file.tasks if "%" not in task}
    nearest = nearest_name(command.task, owners, _LEAST_LIKENESS)
    place = (owners[nearest] if nearest else files[0]).path
    message = f"{quoted(place)} has no {_NOUNS[command.runner]} {quoted(command.task)}"
    offer = _offer(nearest, [task for task in files[0].tasks if "%" not in task])
    # A package's program is often called by two words, and seldom like a script.
    is_program_like = command.may_be_program and "-" in command.task and not nearest
    return _Fault(message + offer, is_sure=not is_program_like and not any(file.is_open for file in files))


def _may_provide(package: str, program: str) -> bool:
    """Tell whether a package is named after a program, as `@changesets/cli` is after `changeset`."""
    names = {part for part in package.removeprefix("@").split("/") if part != "test"}
    return any(
        name in (program, f"{program}s", f"{program}js", f"{program}-cli") or program.startswith(f"{name}-")
        for name in names
    )


def _names_of(file: TaskFile) -> tuple[str, ...]:
    """List what selects a package: its name, with or without its scope, and its folder."""
    return file.package, file.package.rpartition("/")[2], posixpath.dirname(file.path)


def _no_workspace(command: CommandLine, files: list[TaskFile]) -> _Fault:
    paths = {file.package: file.path for file in files if file.package}
    nearest = nearest_name(command.workspace, paths)
    message = f"no package is called {quoted(command.workspace)}"
    if nearest:
        message += f"; the nearest is {quoted(nearest)}, in {quoted(paths[nearest])}"
    return _Fault(message, is_sure=True)


def _offer(nearest: str | None, names: list[str]) -> str:
    if nearest:
        return f"; the nearest is {quoted(nearest)}"
    if not names:
        return ""
    return f"; it has {listing([quoted(name) for name in dict.fromkeys(names)])}"
