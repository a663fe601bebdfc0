"""What the checks of names, commands and paths say of something that a commit removed."""

import os
from typing import Any

from memkit.checks.code.projects import Project
from memkit.formats.shared.checker import quoted
from memkit.git.command import GitError
from memkit.git.history import Removal
from memkit.model.checks import Check, git_failure
from memkit.model.finding import Finding
from memkit.model.record import Record


def gone(
    check: Check, record: Record, cited: str, removal: Removal, prefix: str = "", **fields: Any
) -> Finding:
    """Return the finding that names the commit. `prefix` is the project's folder within its repository."""
    new = removal.new_path and os.path.relpath(f"/{removal.new_path}", f"/{prefix}").replace("\\", "/")
    if new and cited.endswith("/"):
        new += "/"
    deed = f"moved it to {quoted(new)}" if new else "removed it"
    message = f"it cites {quoted(cited)}, which is gone: commit {removal.commit[:7]} {deed} on {removal.day}"
    return check.at(record, message, cited=cited, commit=removal.commit, new_path=new, **fields)


def not_compared(project: Project, error: GitError) -> Finding:
    return git_failure(project.most_public_store, "what it cites is not compared with the code", error)
