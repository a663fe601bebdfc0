"""The scripts, workspaces, and `make` and `just` targets that a repository declares."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from memkit.git.code import TASKS
from memkit.git.codebase import Codebase
from memkit.text.encoding import decode
from memkit.text.fields import Fields
from memkit.text.limits import UnreadableError

_MAKE_RULE = re.compile(r"(?m)^([^\s#:=][^\n:=]*):(?!:?=)")
_MAKE_INCLUDE = re.compile(r"(?m)^[-s]?include +(.*)")
_JUST_RECIPE = re.compile(r"(?m)^(?:(?:alias|mod\??) +([\w-]+)|@?([A-Za-z_][\w-]*)[^:\n]*:(?!=))")
_VARIABLE = re.compile(r"\$[({].*?[)}]")


class TaskFile(NamedTuple):
    """A `package.json`, a makefile or a justfile."""

    runner: str
    """`run`, `make` or `just`."""
    path: str
    tasks: list[str]
    """A `%` in one stands for any text."""
    package: str = ""
    dependencies: tuple[str, ...] = ()
    is_open: bool = False
    """It may have further tasks, which cannot be read from the repository."""

    def has(self, task: str) -> bool:
        patterns = (name.partition("%") for name in self.tasks if "%" in name)
        return task in self.tasks or any(task.startswith(a) and task.endswith(b) for a, _, b in patterns)


def task_files(code: Codebase) -> list[TaskFile]:
    """List them, outermost first. One that cannot be read is open."""
    runners = {
        path: runner
        for runner, (name, _) in TASKS.items()
        for path in code.files
        if name.search(path) and "node_modules/" not in path
    }
    files = code.read(runners)
    found = []
    for path in sorted(runners, key=lambda path: (path.count("/"), path)):
        file = TaskFile(runners[path], path, [], is_open=True)
        with suppress(KeyError, UnreadableError, ValueError, RecursionError):
            file = _parsed(file, decode(files[path]), code)
        found.append(file)
    return found


def _parsed(file: TaskFile, text: str, code: Codebase) -> TaskFile:
    if file.runner == "run":
        return _package(file.path, json.loads(text))
    if file.runner == "just":
        return TaskFile("just", file.path, ["".join(groups) for groups in _JUST_RECIPE.findall(text)])
    targets = list(_make_targets(text.replace("\\\n", " ")))
    included = (name for names in _MAKE_INCLUDE.findall(text) for name in names.split() if ".env" not in name)
    folder = posixpath.dirname(file.path)
    is_open = not all(code.matching(posixpath.normpath(posixpath.join(folder, name))) for name in included)
    return TaskFile("make", file.path, targets, is_open=is_open)


def _make_targets(text: str) -> Iterator[str]:
    for line in re.findall(r"(?m)^\.PHONY *:(.*)", text):
        yield from (name for name in line.split() if "$" not in name)
    for rule in _MAKE_RULE.findall(text):
        yield from (name for name in _VARIABLE.sub("%", rule).split() if not name.startswith("."))


def _package(path: str, data: object) -> TaskFile:
    if not isinstance(data, dict):
        raise ValueError("A package is an object.")

    def keys(name: str) -> list[str]:
        return list(data[name]) if isinstance(data.get(name), dict) else []

    dependencies = (*keys("dependencies"), *keys("devDependencies"), *keys("bin"))
    return TaskFile("run", path, keys("scripts"), Fields(data).text("name") or "", dependencies)
