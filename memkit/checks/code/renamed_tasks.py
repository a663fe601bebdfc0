"""The new name of a script, a target or a workspace, where one commit plainly renamed it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from memkit.checks.code.command_lines import CommandLine
from memkit.checks.code.tasks import TaskFile
from memkit.claims.quotes import text_of
from memkit.git.code import TASKS
from memkit.git.codebase import Codebase
from memkit.git.command import GitError
from memkit.git.removals import changes_of

_RECIPE = re.compile(r"(?m)^@?([\w.-]+)([^:\n]*:(?!=).*(?:\n[ \t].*)*)")


def renamed(command: CommandLine, commit: str, files: list[TaskFile], code: Codebase) -> str:
    """Return the command with its new name, or nothing. `commit` removed its task, if that is what is gone."""
    own = [file for file in files if file.runner == command.runner]
    if commit:
        old = command.task
        names = {name for name in _new_tasks(command, commit, code) if any(file.has(name) for file in own)}
    elif command.workspace:
        old = command.workspace
        names = set(_new_packages(old, own, code)) & {file.package for file in own}
    else:
        return ""
    if len(names) != 1:
        return ""
    before, _, after = command.written.rpartition(old)
    return f"{before}{names.pop()}{after}"


def _new_tasks(command: CommandLine, commit: str, code: Codebase) -> Iterator[str]:
    """Yield the tasks that a commit added with the very body of the one that it removed."""
    for old_text, new_text in _versions(command.runner, commit, code):
        old, new = (_bodies(command.runner, text) for text in (old_text, new_text))
        if command.task in old.keys() - new.keys():
            yield from (name for name in new.keys() - old.keys() if new[name] == old[command.task])


def _new_packages(name: str, files: list[TaskFile], code: Codebase) -> Iterator[str]:
    """Yield the name that replaced this one in a `package.json` that is still there."""
    paths = [file.path for file in files]
    with suppress(GitError):  # A clone that lacks old versions just shows no rename.
        for commit in code.repository.run(
            "log", "-5", "--format=%H", f'-S"{name}"', code.commit, "--", *paths
        ).split():
            for texts in _versions("run", commit.decode(), code):
                old, new = (_json(text).get("name") for text in texts)
                if old == name and isinstance(new, str):
                    yield new


def _versions(runner: str, commit: str, code: Codebase) -> Iterator[tuple[str, str]]:
    """Yield each of a runner's files that a commit edited, before and after."""
    for change in (change for found in changes_of(code.repository, [commit]) for change in found.changes):
        if TASKS[runner][0].search(change.path) and change.old_blob and change.new_blob:
            blobs = code.blobs([change.old_blob, change.new_blob])
            yield text_of(blobs.get(change.old_blob, b"")), text_of(blobs.get(change.new_blob, b""))


def _bodies(runner: str, text: str) -> dict[str, object]:
    if runner != "run":
        return {name: body.strip() for name, body in _RECIPE.findall(text) if body.strip(": ")}
    scripts = _json(text).get("scripts")
    return scripts if isinstance(scripts, dict) else {}


def _json(text: str) -> dict[str, object]:
    with suppress(ValueError, RecursionError):
        data = json.loads(text)
        if isinstance(data, dict):
            return data
    return {}
