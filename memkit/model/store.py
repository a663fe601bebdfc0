"""A store: one folder of memory in one format."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from memkit.privacy.decision import why_private
from memkit.privacy.reasons import Reason

if TYPE_CHECKING:
    from memkit.git.repository import Repository
    from memkit.privacy.patterns import PrivateGlob


TIERS = ("org", "project", "room", "operator", "machine", "session")
HOME_PROJECT = "home"
"""The project of stores that belong to a user. The folder's name would differ between machines."""


@dataclass(slots=True, eq=False)
class Store:
    format: str
    root: Path
    base: Path | None = None
    """The project's folder: it names the store, and cited sources are relative to it."""
    project: str = ""
    scope: str = ""
    agent: str | None = None
    """The subagent whose own store it is."""
    other_bases: tuple[Path, ...] = ()
    """Other projects that its tool gives this same store, as it cannot tell their paths apart."""
    tier: str = "project"
    personal: bool = False
    """In a tool's home folder, so private unless its source says `publish = true`."""
    named_by_owner: bool = False
    """The owner names the project, so a source's `project` covers it only when it names this store."""
    among_code: bool = False
    """Its folder is a whole project, and its files are also that project's own documents."""
    published: bool = False
    """Its source says `publish = true`."""
    publishes_instructions: bool = False
    """The settings publish instruction files, such as CLAUDE.md."""
    in_usual_place: bool = False
    """Of two stores with one name, this one keeps it."""
    local: bool = False
    """Read only on request, and never published."""
    is_admitted: bool = False
    """The gate lets its audience know of this store, even if it is private."""
    name: str = ""
    private_globs: tuple[PrivateGlob, ...] = ()
    withheld: Reason | None = None
    """What was found to cover all of it: a pattern, git's ignore rules, or a failure of git."""
    withheld_files: dict[str, Reason] = field(default_factory=dict)
    """The files that their surroundings make private, as git's ignore rules and personal imports do."""
    linked_kinds: dict[str, str] = field(default_factory=dict)
    """The kind of each file that is a skill, subagent or command only through a symlink."""
    found_under: Path | None = None
    """The folder that was searched for it."""
    is_from_git: bool = False
    """It is a past version or a remote source, so the work tree does not have all its files."""
    read_only: str | None = None
    """Why plans may not write here."""
    repository: Repository | None = None
    commit: str | None = None

    @property
    def identity(self) -> str:
        """All its fields, but for those that change with each commit."""
        return repr(replace(self, repository=None, commit=None))

    @property
    def private(self) -> bool:
        return why_private(self) is not None
