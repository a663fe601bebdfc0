"""What every format is read into."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from memkit.formats.privacy.decision import why_private
from memkit.formats.privacy.reasons import Privacy, Reason, privacy_of

if TYPE_CHECKING:
    from memkit.formats.checks import Check
    from memkit.formats.privacy.patterns import PrivateGlob
    from memkit.git.repository import Repository

TIERS = ("org", "project", "room", "operator", "machine", "session")
CATEGORIES = ("rule", "decision", "fact", "thread", "debt", "event", "pointer", "log")
STATUSES = ("active", "superseded", "archived", "closed", "review", "proposed")
SEVERITIES = ("error", "warning", "note")
INSTRUCTION = "instruction"
"""The kind of a section of an instruction file, which its tool loads without memkit's help."""
HOME_PROJECT = "home"
"""The project of stores that belong to a user. The folder's name would differ between machines."""

Shape = Literal["file", "entry", "line", "json"]
"""A whole markdown file, a block of one, a line of JSON Lines, or an object in a JSON file."""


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
    found_under: Path | None = None
    """The folder that was searched for it."""
    is_from_git: bool = False
    """It is a past version or a remote source, so the work tree does not have all its files."""
    read_only: str | None = None
    """Why plans may not write here."""
    repository: Repository | None = None
    commit: str | None = None

    @property
    def private(self) -> bool:
        return why_private(self) is not None


class Record(msgspec.Struct, frozen=True, eq=False):
    """Never changed once it is made, so whatever is derived from it may be kept."""

    id: str
    kind: str
    category: str
    title: str
    body: str
    shape: Shape
    summary: str = ""
    titled: bool = False
    """The author gave the title; otherwise it repeats the start of the text."""
    status: str = "active"
    tags: tuple[str, ...] = ()
    author: str | None = None
    created: datetime | None = None
    updated: datetime | None = None
    line: int = 1
    end_line: int = 1
    body_line: int = 0
    """The line of its file on which `body` starts, or 0 where the body is not there line for line."""
    meta: Mapping[str, Any] = {}
    withheld: Reason | None = None
    """Why it is private, if it is."""
    tier: str = ""
    project: str = ""
    cites: tuple[tuple[str, str], ...] = ()
    """Relations that its fields declare, each with the reference as written."""
    pointer: tuple[str | int, ...] = ()
    """Where a `json` record is in its file."""
    is_event: bool = False
    """What an organisation appends now and curates later."""
    is_housekeeping: bool = False
    """Template text or a retraction: its tool needs it, but it tells an agent nothing."""
    lead_in: str = ""
    """What an entry stands under besides its headings: one of several titles, or a line such as `Staging:`."""
    claim_keys: tuple[str, ...] = ()
    """The fields of `meta` that hold what it says, where its text also tells who said it and when."""
    path: str = ""
    store: str = ""
    uid: str = ""

    def but(self, **changes: Any) -> Record:
        """A new record with these fields changed."""
        return msgspec.structs.replace(self, **changes)

    def key(self) -> str:
        """A hash of every field, for what is derived from it."""
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()

    def with_id(self, id: str) -> Record:
        return self.but(id=id, uid=f"{self.store}/{id}")

    @property
    def private(self) -> bool:
        return self.withheld is not None

    @property
    def privacy(self) -> Privacy:
        return privacy_of(self.withheld)

    @property
    def base_id(self) -> str:
        """Without the number that tells repeats of one id apart."""
        return re.sub(r"~\d+$", "", self.id) if "~" in self.id else self.id

    @property
    def live(self) -> bool:
        return self.status == "active"

    @property
    def text(self) -> str:
        if self.summary and self.body:
            return f"{self.summary}\n\n{self.body}"
        return self.summary or self.body

    @property
    def heading(self) -> str:
        """The headings that an entry stands under."""
        return str(self.meta.get("heading", "")) if self.shape == "entry" else ""

    @property
    def scope(self) -> str:
        """All that an entry stands under."""
        return f"{self.heading} / {self.lead_in}".strip(" /")

    @property
    def date(self) -> datetime | None:
        return self.updated or self.created


class Cause(Enum):
    """For code that must know more of a finding than its check. A message is only for people."""

    NEEDS_QUOTES = auto()
    BAD_DATE = auto()
    CUT_SHORT = auto()


@dataclass(slots=True)
class Finding:
    """A fault and its fix, from `Check.at`. Those met while reading are also the rows of `problems`."""

    check: str
    severity: str
    store: str
    path: str | None
    line: int | None
    message: str
    fix: str
    uid: str | None = None
    others: tuple[str, ...] = ()
    """The uids of the other records that it is about."""
    subject: str = ""
    """What tells it from its like in the same place, and survives moved lines."""
    private: bool = False
    """It tells of something unpublished, even if its store is public."""
    personal: bool = False
    """It tells of one person's own files, even if its place is the team's."""
    outside: Path | None = None
    """The file that it is about, where that is in no store."""
    cause: Cause | None = None
    cited: str = ""
    """The name or path that the code no longer has, as the record writes it."""
    new_path: str = ""
    """Where git shows that a cited path went, from the project's folder."""

    def is_of(self, *checks: Check) -> bool:
        return any(self.check == check.name for check in checks)
