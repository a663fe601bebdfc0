"""A record: one note, entry or line of memory."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal

import msgspec

from memkit.privacy.reasons import Privacy, Reason, privacy_of

CATEGORIES = ("rule", "decision", "fact", "thread", "debt", "event", "pointer", "log")
STATUSES = ("active", "superseded", "archived", "closed", "review", "proposed")
INSTRUCTION = "instruction"
"""The kind of a section of an instruction file, which its tool loads without memkit's help."""
SKILL = "skill"
SUBAGENT = "subagent"
COMMAND = "command"
DEFINITIONS = (SKILL, SUBAGENT, COMMAND)
"""The kinds of files that a tool lists at start, and loads whole only when they are used."""

Shape = Literal["file", "entry", "line", "json"]
"""A whole markdown file, a block of one, a line of JSON Lines, or an object in a JSON file."""


class Record(msgspec.Struct, frozen=True, eq=False):
    """One piece of memory. It is never changed once it is made, so whatever is derived from it may be kept."""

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
        """Return a new record with these fields changed."""
        return msgspec.structs.replace(self, **changes)

    def key(self) -> str:
        """Return a hash of every field, for what is derived from it."""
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
        """Its id without the number that tells repeats of one id apart."""
        if "~" in self.id:
            return re.sub(r"~\d+$", "", self.id)
        return self.id

    @property
    def is_instruction(self) -> bool:
        """Whether people wrote it for an agent, as a section of an instruction file or as a definition."""
        return self.kind == INSTRUCTION or self.kind in DEFINITIONS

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
        if self.shape != "entry":
            return ""
        return str(self.meta.get("heading", ""))

    @property
    def context(self) -> str:
        """What its text stands under: its title, unless that only repeats the text's start, and else its headings."""
        return self.title if self.titled else self.heading

    @property
    def scope(self) -> str:
        """All that an entry stands under."""
        return f"{self.heading} / {self.lead_in}".strip(" /")

    @property
    def date(self) -> datetime | None:
        return self.updated or self.created


def file_numbers(records: Iterable[Record]) -> list[int]:
    """Give each record a number that is the same for records of one file."""
    files: dict[tuple[str, str], int] = {}
    return [files.setdefault((record.store, record.path), len(files)) for record in records]
