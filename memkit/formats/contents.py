"""A store as it was read: its files' bytes, and the records and problems in them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from memkit.formats.checks import Check, invalid_record, unreadable
from memkit.formats.model import CATEGORIES, PRIVATE_TIERS, Cause, Finding, Record, Store
from memkit.text import frontmatter
from memkit.text.dates import parse_date
from memkit.text.encoding import decode
from memkit.text.fields import Fields
from memkit.text.jsontext import parse_json_lines, unescape
from memkit.text.known_secrets import KnownSecrets, values_in
from memkit.text.limits import MAX_FRONTMATTER, CutShortError, UnreadableError
from memkit.text.secrets import Found, find_secrets, mask_secrets
from memkit.text.words import clip

_PRIVATE_KEY = re.compile(
    r"""^[ \t]*(?:private: *["']?(?:true|yes)|type: *["']?user)(?![\w-])""", re.I | re.M
)
_RULE_WORDS = frozenset({"convention", "feedback", "warning", "always", "triggered"})


def category_of(kind: str) -> str:
    """For the words that authors give as a note's type, whatever their tool."""
    return kind if kind in CATEGORIES else "rule" if kind in _RULE_WORDS else "fact"


@dataclass(slots=True, eq=False)
class File:
    store: Store
    path: str
    data: bytes
    records: list[Record] = field(default_factory=list)
    problems: list[Finding] = field(default_factory=list)
    private: bool = False
    readable: bool = True
    document: bool = False
    """Markdown that is split into entries but can be read whole."""
    hidden_lines: frozenset[int] = frozenset()
    """The lines that tell of something private."""
    lead_ins: dict[int, str] | None = None
    """Of a document, by the first line of each block."""
    personal: bool = False
    """An instruction file that stays private when the others are published."""
    _secrets: list[Found] | None = field(default=None, init=False)

    @property
    def text(self) -> str:
        return decode(self.data) if self.readable else ""

    @property
    def prose(self) -> str:
        """The text with JSON's escapes undone, line for line."""
        return unescape(self.text) if self.path.lower().endswith((".json", ".jsonl")) else self.text

    @property
    def secrets(self) -> list[Found]:
        """Where they are in `prose`."""
        if self._secrets is None:
            self._secrets = find_secrets(self.prose)
        return self._secrets

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def stem(self) -> str:
        return self.path.rpartition("/")[2].rpartition(".")[0]

    def record(self, id: str, kind: str, **fields: Any) -> Record:
        """A record of this file. Unless they are given, its tier and project are the store's."""
        store = self.store
        tier = fields["tier"] = fields.get("tier") or store.tier
        fields["project"] = fields.get("project") or store.project
        fields["private"] = fields.get("private") or self.private or tier in PRIVATE_TIERS or kind == "user"
        fields["author"] = fields.get("author") or store.agent
        fields["category"] = fields.get("category") or category_of(kind)
        return Record(id, kind, path=self.path, store=store.name, uid=f"{store.name}/{id}", **fields)

    def private_lines(self) -> set[int]:
        spans = (range(record.line, record.end_line + 1) for record in self.records if record.private)
        return set(self.hidden_lines).union(*spans)

    def record_at(self, line: int | None) -> Record | None:
        """The innermost record on a line."""
        for record in reversed(self.records):
            if record.shape == "file" or (line is not None and record.line <= line <= record.end_line):
                return record
        return None

    def report(self, check: Check, line: int | None, message: str, **fields: Any) -> None:
        self.problems.append(check.at(self, message, line=line, uid=None, **fields))

    def invalid(
        self, line: int | None, message: str, fix: str, severity: str = "warning", cause: Cause | None = None
    ) -> None:
        self.report(invalid_record, line, message, fix=fix, severity=severity, cause=cause)

    def unreadable(self, error: UnreadableError) -> None:
        cause = Cause.CUT_SHORT if isinstance(error, CutShortError) else None
        self.report(unreadable, error.line, str(error), fix=error.fix, cause=cause)

    def note(self) -> frontmatter.Note:
        text = self.text
        note = frontmatter.parse(text)
        self.private |= _is_marked_private(text, note)
        if note.fault and note.head is None:
            self.invalid(
                1, f"the frontmatter cannot be told from the text: {note.fault}", "Add the line `---`."
            )
        elif note.fault:
            message = f"strict YAML readers reject the frontmatter ({note.fault})"
            self.invalid(
                note.head_line, message, "Put the value in double quotes.", "note", Cause.NEEDS_QUOTES
            )
        return note

    def json_lines(self) -> Iterator[tuple[int, Fields]]:
        for line, value in parse_json_lines(self.text):
            if isinstance(value, UnreadableError):
                self.unreadable(value)
            else:
                yield line, Fields(value)

    def date(self, fields: Fields, *keys: str, at: int | frontmatter.Note) -> datetime | None:
        key = fields.key(*keys)
        return None if key is None else self.parse_date(key, fields.raw[key], at)

    def parse_date(self, key: str, value: Any, at: int | frontmatter.Note) -> datetime | None:
        try:
            return parse_date(value)
        except ValueError as error:
            line = at if isinstance(at, int) else at.line_of(key)
            message = f"{key} `{clip(mask_secrets(str(value)), 40)}` {error}"
            self.invalid(line, message, "Write it as YYYY-MM-DD.", cause=Cause.BAD_DATE)
            return None


@dataclass(eq=False)
class Contents:
    store: Store
    files: dict[str, File]
    notices: list[Finding] = field(default_factory=list)
    """Problems of the store as a whole."""
    links: Mapping[str, str] = field(default_factory=dict)
    """Symlinks by which a tool reaches its files, each with its target as written."""
    settings: Mapping[str, bytes] = field(default_factory=dict)
    """The tool's own settings files, where they decide what it loads."""

    @cached_property
    def records(self) -> list[Record]:
        return [record for file in self.files.values() for record in file.records]

    @cached_property
    def by_id(self) -> dict[str, Record]:
        return {record.id: record for record in self.records}

    @property
    def problems(self) -> list[Finding]:
        return [*self.notices, *(problem for file in self.files.values() for problem in file.problems)]

    def replacing(self, changes: Mapping[Record, Record | None]) -> Contents:
        """The store with other records in place of these. None leaves one out."""
        files = dict(self.files)
        for path in {record.path for record in changes}:
            records = (changes.get(record, record) for record in files[path].records)
            files[path] = replace(files[path], records=list(filter(None, records)))
        return replace(self, files=files) if changes else self

    def text(self, path: str) -> str:
        return self.files[path].text if path in self.files else ""

    def records_in(self, path: str) -> list[Record]:
        return self.files[path].records if path in self.files else []


def known_secrets(stores: Iterable[Contents]) -> KnownSecrets:
    files = [file for contents in stores for file in contents.files.values()]
    values = [value for file in files if file.secrets for value in values_in(file.prose, file.secrets)]
    return KnownSecrets([*values, *values_in("\n".join(file.path for file in files))])


def _is_marked_private(text: str, note: frontmatter.Note) -> bool:
    """However the key is indented or nested, and also in frontmatter that a comment or a conflict displaced."""
    head = note.head
    if head is None:
        displaced = text.lstrip().startswith(("<!--", "<<<<<<<"))
        head = text[:MAX_FRONTMATTER].rpartition("\n---")[0] if displaced else ""
    return ("user" in head or "ivate" in head) and _PRIVATE_KEY.search(head) is not None
