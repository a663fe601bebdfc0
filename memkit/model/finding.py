"""A finding: one fault, with its place and its fix."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from memkit.model.checks import Check


SEVERITIES = ("error", "warning", "note")


class Cause(Enum):
    """What lies behind a finding, for code that must know more than its check. A message is only for people."""

    NEEDS_QUOTES = auto()
    BAD_DATE = auto()
    CUT_SHORT = auto()
    GUESSED = auto()
    """What it proposes is only likely, so a person must confirm it."""
    DOUBTFUL = auto()
    """Too many of its kind are false alarms, so it is not reported. An audit gives it to the judge as a hint."""


class Side(NamedTuple):
    """One of the passages that a finding sets against each other."""

    uid: str
    line: int
    is_wrong: bool = False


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
    sides: tuple[Side, ...] = ()
    """Each passage that it is about, where it knows them. Several may be of one record."""
    ruling: str | None = None
    """Why a judge set its sides against each other. None if no judge has."""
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
    commit: str = ""
    """The commit that removed what is cited."""
    new_path: str = ""
    """Where git shows that a cited path went, from the project's folder. Or the folder that a store belongs in."""
    replacement: str = ""
    """What its subject should read, where the repository leaves one answer."""

    def is_of(self, *checks: Check) -> bool:
        return any(self.check == check.name for check in checks)
