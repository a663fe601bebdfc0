"""Identifiers that memory cites and a commit removed."""

import re
from functools import partial

from memkit.checks.code.citations import Citation, citations_in
from memkit.checks.code.doubt import placed
from memkit.checks.code.projects import Project, projects_of
from memkit.checks.code.recalling import recalled
from memkit.checks.code.removed import gone
from memkit.checks.survey import CommonChecker, Survey
from memkit.git.history import CodeHistory
from memkit.model.checks import Findings, missing_name
from memkit.model.record import DEFINITIONS, Record
from memkit.text.groups import grouped

CHECKER = CommonChecker()
_NAME_PART = re.compile(r"[A-Za-z][a-z]+|[A-Z]{2,}(?![a-z])")


@CHECKER.memory.adds_to(missing_name)
def _cited_names(survey: Survey) -> Findings:
    by_history = grouped((p.history, p) for p in survey.once(projects_of) if p.history and p.citations)
    for history, projects in by_history.items():
        yield from recalled(projects, partial(_compared, history, projects), "cited names")


def _compared(history: CodeHistory, projects: list[Project]) -> Findings:
    yield from _removed(history, projects)
    yield from _unchecked(history, projects)


def _removed(history: CodeHistory, projects: list[Project]) -> Findings:
    cited = [(project, r, c) for project in projects for r, c in project.citations if _is_telling(r, c)]
    removed = history.removed_names(citation.key for _, _, citation in cited)
    # Of a name that the code only used, a library may still be the owner.
    once_defined = history.once_defined(removed)
    for project, record, citation in cited:
        if citation.key not in removed:
            continue
        passages = [p for p in project.relying(record, citation.text) if citation in citations_in(p.text)]
        if passages:
            is_setting = citation.key.isupper() and f"`{citation.key}=" in record.text
            is_ours = citation.key in once_defined or is_setting
            fields = placed(passages, citation.text, is_ours and not project.is_for_any_repository(record))
            yield gone(missing_name, record, citation.text, removed[citation.key], **fields)


def _is_telling(record: Record, citation: Citation) -> bool:
    """Tell whether a citation is a name that is telling enough to count.

    Skills and subagents are often written for any repository, so they name libraries' functions, and
    variables of their own, which this one's code may also once have had.
    """
    if citation.is_path:
        return False
    if record.kind not in DEFINITIONS:
        return True
    is_telling = len(_NAME_PART.findall(citation.key)) > 2 or f"`{citation.text}()" in record.text
    is_its_own = f"{citation.text}=" in record.text
    return is_telling and not is_its_own and not citation.key.startswith("mcp__")


def _unchecked(history: CodeHistory, projects: list[Project]) -> Findings:
    if history.repository.shallow_commits:
        cause = "the clone is shallow"
        fix = "Run `git fetch --unshallow`; in GitHub Actions, set `fetch-depth: 0`."
    elif history.lacks_blobs:
        cause = "git lacks some versions of the code"
        fix = "Set `code = true` in a remote's [[source]], or use a clone made without `--filter`."
    else:
        return
    store = min((project.most_public_store for project in projects), key=lambda store: store.private)
    message = f"what it cites is not fully compared with the code's history, because {cause}"
    yield missing_name.at(store, message, severity="note", fix=fix, subject="history")
