"""Runs a check of the code on a project, or takes its findings from the cache if none of its inputs has changed."""

from collections.abc import Callable, Sequence
from functools import partial

import msgspec

from memkit.checks.code.projects import Project, projects_of
from memkit.checks.code.removed import not_compared
from memkit.checks.survey import Survey
from memkit.git.codebase import Codebase
from memkit.git.command import GitError
from memkit.git.state import state_of_code
from memkit.model.checks import Findings
from memkit.model.finding import Finding
from memkit.storage.cache import recall


def recalled(projects: Sequence[Project], test: Callable[[], Findings], name: str, *more: object) -> Findings:
    """Return the findings of a test that reads these projects' stores and their one repository.

    `more` is whatever else it depends on. If git fails, that is the finding, and nothing is kept.
    """
    try:
        code = projects[0].code
        state = state_of_code(code)
        if code is None or state is None:
            return list(test())
        inputs = [
            (
                project.is_on_disk,
                project.cited_on_disk,
                [contents.key for contents in project.stores],
            )
            for project in projects
        ]
        parts = state, msgspec.msgpack.encode([inputs, more])
        return recall(name, parts, list[Finding], lambda: list(test()))
    except GitError as error:
        return [not_compared(projects[0], error)]


def in_each_project(survey: Survey, test: Callable[[Project, Codebase], Findings]) -> Findings:
    """Yield the findings of a test in each project that has code."""
    for project in survey.once(projects_of):
        if project.code:
            yield from recalled([project], partial(test, project, project.code), test.__name__)
