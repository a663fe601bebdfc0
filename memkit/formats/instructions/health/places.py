"""Checks on names and patterns that are almost right, so that a tool finds nothing by them."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from memkit.formats.instructions.health.files import never_loaded
from memkit.formats.instructions.health.projects import claude_project, is_others, own_files, projects_of
from memkit.formats.instructions.imports import Import, claude_imports
from memkit.formats.instructions.places import NEAR_MISSES
from memkit.formats.instructions.workspace import Given, Scope, Workspace
from memkit.formats.shared.agents import NEVER
from memkit.formats.shared.checker import Checker, Inspection, on_disk, quoted
from memkit.git.history import CodeHistory
from memkit.model.checks import Findings
from memkit.model.contents import File
from memkit.text.globs import expand_braces
from memkit.text.groups import grouped
from memkit.text.words import listing

CHECKER = Checker(applies=lambda inspection: inspection.store.among_code)
_WILDCARD = re.compile(r"\[[^\]]*\]|[*?\\]")


def _history(inspection: Inspection) -> CodeHistory | None:
    store = inspection.store
    if not (store.repository and store.commit and store.repository.root == store.root):
        return None
    return CodeHistory(store.repository, store.commit, on_disk(inspection))


def _project_files(inspection: Inspection) -> set[str]:
    history = inspection.once(_history)
    return set(history.files) if history else set()


@CHECKER.store.adds_to(never_loaded)
def _misnamed(inspection: Inspection) -> Findings:
    projects = inspection.once(projects_of)
    for wrong, right in NEAR_MISSES.items():
        file = inspection.contents.files.get(wrong)
        givens = (project.best.get(file) for project in projects if file)
        if file and all(given is None or given.reach == NEVER for given in givens):
            message = f"no tool looks for this name, which is nearly {right}"
            fix = f"Rename it: `git mv {wrong} {right}`."
            yield never_loaded.at(
                file, message, severity="warning", fix=fix, line=1, uid=None, subject="name"
            )


@CHECKER.store.adds_to(never_loaded)
def _imports_with_a_space(inspection: Inspection) -> Findings:
    claude = claude_project(inspection)
    loaded = (given.file for given in own_files(inspection, claude) if given.reach != NEVER)
    for file in dict.fromkeys(file for file in loaded if file.document):
        for found in claude_imports(file.text):
            meant = _meant_file(inspection, claude.workspace, file, found)
            if meant:
                escaped = meant.replace(" ", "\\ ")
                message = f"the import ends at its space, so Claude Code never loads {quoted(meant)}"
                fix = f"Write `@{escaped}`, or take the spaces out of the path."
                yield never_loaded.at(
                    file, message, severity="warning", fix=fix, line=found.line, subject=found.target
                )


def _meant_file(inspection: Inspection, workspace: Workspace, file: File, found: Import) -> str | None:
    """Return the file that an import would name if it went on past its spaces."""
    folder = posixpath.dirname(file.path)
    if workspace.file(workspace.root / folder / found.target):
        return None
    line = file.text.split("\n")[found.line - 1]
    words = line.partition(f"@{found.target} ")[2].split(" ")[:8]
    for size in range(1, len(words) + 1):
        meant = " ".join([found.target, *words[:size]]).rstrip(".,;:!?)")
        path = posixpath.normpath(posixpath.join(folder, meant))
        is_on_disk = on_disk(inspection) and workspace.around.is_file(str(workspace.root / path))
        if meant != found.target and (is_on_disk or path in inspection.once(_project_files)):
            return meant
    return None


@CHECKER.store.adds_to(never_loaded)
def _patterns_that_match_nothing(inspection: Inspection) -> Findings:
    history = inspection.once(_history)
    if history is None:
        return
    for file, rules in _scoped_rules(inspection).items():
        scopes = [rule.scope for rule in rules if rule.scope]
        if any(_matches_a_file(inspection, history, scope) for scope in scopes):
            continue
        patterns = scopes[0].patterns
        message = f"no file matches {listing(list(map(quoted, patterns)))}, so this rule is never loaded"
        finding = never_loaded.at(file, message, line=1, uid=None, subject="pattern")
        folders = [folder for folder in _fixed_starts(inspection, scopes[0]) if folder not in history.places]
        removed = history.removed_paths(folders)
        if not removed:
            yield replace(finding, fix="Correct the pattern, or remove the rule if it is for no file here.")
            continue
        folder, removal = next(iter(removed.items()))
        deed = (
            f"moved {quoted(folder)} to {quoted(removal.new_path)}"
            if removal.new_path
            else f"removed {quoted(folder)}"
        )
        yield replace(
            finding,
            message=f"{message}: commit {removal.commit[:7]} {deed} on {removal.day}",
            severity="warning",
            fix="Give the pattern the new path."
            if removal.new_path
            else "Remove the rule, or correct its pattern.",
        )


def _scoped_rules(inspection: Inspection) -> dict[File, list[Given]]:
    """Return each rule that waits for certain files, as each tool reads it."""
    givens = [given for project in inspection.once(projects_of) for given in own_files(inspection, project)]
    # A rule that some tool misreads has a finding already.
    misread = {given.file for given in givens if given.loss}
    givens = [given for given in givens if given.file not in misread]
    return grouped((given.file, given) for given in givens if given.scope and not is_others(given.file.path))


def _forms(scope: Scope) -> Iterator[str]:
    return (form.removeprefix("./") for pattern in scope.patterns for form in expand_braces(pattern))


def _fixed_starts(inspection: Inspection, scope: Scope) -> list[str]:
    """List the folders or files that patterns start with, before any wildcard."""
    starts = []
    for form in _forms(scope):
        fixed = takewhile(lambda part: not _WILDCARD.search(part), form.strip("/").split("/"))
        start = scope.base.joinpath(*fixed)
        if start != scope.base and start.is_relative_to(inspection.store.root):
            starts.append(start.relative_to(inspection.store.root).as_posix())
    return starts


def _matches_a_file(inspection: Inspection, history: CodeHistory, scope: Scope) -> bool:
    """Tell whether a rule is for any file of the project, or for one that git ignores and that may be made."""
    root = inspection.store.root
    # Matching is slow, so only paths that hold a pattern's longest plain stretch are tried.
    stretches = {max(_WILDCARD.split(form), key=len).strip("/").lower() for form in _forms(scope)}
    likely = (
        path for path in inspection.once(_project_files) if any(map(path.lower().__contains__, stretches))
    )
    if any(scope.holds(root / path) for path in likely):
        return True
    examples = [
        _WILDCARD.sub("x", form.replace("**/", "").replace("**", "x")).strip("/") for form in _forms(scope)
    ]
    inside = [example for example in examples if example and ".." not in example.split("/")]
    return bool(history.repository.ignored(inside))
