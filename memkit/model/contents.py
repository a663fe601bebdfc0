"""A store as it was read: its files' bytes, and the records and problems in them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from typing import Any, TypeVar

import msgspec

from memkit.markdown import frontmatter
from memkit.model.checks import Check, invalid_record, unclear_privacy, unreadable
from memkit.model.finding import Cause, Finding
from memkit.model.record import CATEGORIES, Record
from memkit.model.store import Store
from memkit.privacy.decision import why_private
from memkit.privacy.marks import Mark
from memkit.privacy.reasons import (
    ABOUT_THE_USER,
    INSTRUCTION_FILE,
    Privacy,
    Reason,
    of_tier,
    privacy_of,
    strongest,
)
from memkit.secrets.finder import find_secrets, mask_secrets
from memkit.secrets.known import KnownSecrets, values_in
from memkit.secrets.values import Found
from memkit.storage.cache import Part, cache_key, is_cache_open, recall, shareable
from memkit.text.dates import parse_date
from memkit.text.encoding import decode
from memkit.text.fields import Fields
from memkit.text.jsontext import parse_json_lines, unescape
from memkit.text.limits import CutShortError, UnreadableError
from memkit.text.words import clip

T = TypeVar("T")
_RULE_WORDS = frozenset({"convention", "feedback", "warning", "always", "triggered"})


def category_of(kind: str) -> str:
    """Return the category for a word that authors give as a note's type, whatever their tool."""
    if kind in CATEGORIES:
        return kind
    return "rule" if kind in _RULE_WORDS else "fact"


class File(msgspec.Struct, eq=False):
    store: Store
    path: str
    data: bytes
    records: list[Record] = []
    problems: list[Finding] = []
    withheld: Reason | None = None
    """Why all of it is private, if it is."""
    readable: bool = True
    document: bool = False
    """Markdown that is split into entries but can be read whole."""
    hidden_lines: dict[int, Reason] = {}
    """The lines that tell of something private, each with why."""
    lead_ins: dict[int, str] | None = None
    """Of a document, by the first line of each block."""
    _derived: dict[object, Any] | None = None

    def but(self, **changes: Any) -> File:
        """Return a new file with these fields changed."""
        return msgspec.structs.replace(self, **changes, _derived=None)

    @property
    def private(self) -> bool:
        return self.withheld is not None

    @property
    def privacy(self) -> Privacy:
        return privacy_of(self.withheld)

    def withhold(self, reason: Reason | None) -> None:
        """Give the decision a further fact about the whole file. Only a reader may, before it makes records."""
        self.withheld = why_private(self.store, self.path, self.withheld, reason)

    def withholding(self, reason: Reason | None) -> File:
        """Return a new file that is private for this further reason, as are all its records."""
        withheld = why_private(self.store, self.path, self.withheld, reason)
        records = [record.but(withheld=strongest(withheld, record.withheld)) for record in self.records]
        return self.but(withheld=withheld, records=records)

    def hiding(self, lines: Mapping[int, Reason]) -> File:
        """Return a new file with these lines hidden. An entry that has one of them is private."""

        def decided(record: Record) -> Record:
            own = (lines[number] for number in range(record.line, record.end_line + 1) if number in lines)
            reason = next(own, None)
            if not reason:
                return record
            return record.but(withheld=strongest(record.withheld, reason))

        records = list(map(decided, self.records)) if self.document else self.records
        return self.but(records=records, hidden_lines={**lines, **self.hidden_lines})

    def reason_from(self, mark: Mark | None) -> Reason | None:
        """Return the reason that a mark gives. One that is in doubt is also reported."""
        if mark and mark.doubt and why_private(self.store) in (None, INSTRUCTION_FILE):
            message = f"this is kept private, since it may be meant to be: {mark.doubt}"
            self.report(unclear_privacy, mark.line, message)
        return mark.reason if mark else None

    def once(self, work: Callable[[File], T]) -> T:
        """Do `work` on this file once, and keep its result for the checks and views that need it."""
        derived = self._derived = self._derived or {}
        if work not in derived:
            derived[work] = work(self)
        result: T = derived[work]
        return result

    @property
    def key(self) -> bytes:
        """A hash of its bytes, its records and what is private in it."""
        return self.once(_key)

    @property
    def text(self) -> str:
        if not self.readable:
            return ""
        return self.once(_decoded)

    @property
    def prose(self) -> str:
        """The text with JSON's escapes undone, line for line."""
        if self.path.lower().endswith((".json", ".jsonl")):
            return self.once(_unescaped)
        return self.text

    @property
    def secrets(self) -> list[Found]:
        """The secrets, with their places in `prose`."""
        return self.once(_secrets_in_text)

    @property
    def secrets_in_path(self) -> list[Found]:
        return self.once(_secrets_in_path)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def stem(self) -> str:
        return self.path.rpartition("/")[2].rpartition(".")[0]

    def record(
        self,
        id: str,
        kind: str,
        *,
        category: str | None = None,
        tier: str = "",
        project: str = "",
        author: str | None = None,
        withheld: Reason | None = None,
        **fields: Any,
    ) -> Record:
        """Return a record of this file. Unless they are given, its tier and project are the store's."""
        store = self.store
        tier = tier or store.tier
        if withheld or kind == "user" or tier != store.tier:
            about_user = ABOUT_THE_USER if kind == "user" else None
            withheld = why_private(store, self.path, withheld, about_user, of_tier(tier))
        return Record(
            id,
            kind,
            category or category_of(kind),
            tier=tier,
            project=project or store.project,
            author=author or store.agent,
            withheld=strongest(self.withheld, withheld),
            path=self.path,
            store=store.name,
            uid=f"{store.name}/{id}",
            **fields,
        )

    def private_lines(self) -> set[int]:
        spans = (range(record.line, record.end_line + 1) for record in self.records if record.private)
        return set(self.hidden_lines).union(*spans)

    def record_at(self, line: int | None) -> Record | None:
        """Return the innermost record on a line."""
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
        note = frontmatter.parse(self.text)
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
        if key is None:
            return None
        return self.parse_date(key, fields.raw[key], at)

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
    def key(self) -> bytes:
        """A hash of the store, its files, its symlinks and its settings, for what is derived from those alone."""
        around = ascii([self.store.identity, self.links, self.settings])
        return cache_key("store", around, b"".join(file.key for file in self.files.values()))

    def recall(self, kind: str, parts: tuple[Part, ...], shape: Any, work: Callable[[], T]) -> T:
        """Return the result of work that depends on this store and the parts alone, from the cache if it has it."""
        if not is_cache_open():
            return work()  # The key is itself work.
        return recall(kind, (self.key, *parts), shape, work)

    @cached_property
    def secret_values(self) -> set[str]:
        """The secrets in its files and their names. The cache knows which files have any."""
        work = partial(_paths_with_secrets, self)
        with shareable(False):  # A page that is published may be the first to ask.
            files = [self.files[path] for path in self.recall("with secrets", (), list[str], work)]
        return {
            value
            for file in files
            for value in values_in(file.prose, file.secrets) | values_in(file.path, file.secrets_in_path)
        }

    @cached_property
    def by_id(self) -> dict[str, Record]:
        return {record.id: record for record in self.records}

    @cached_property
    def folders(self) -> set[str]:
        """The folders that hold a file, at any depth."""
        inner = {path.rpartition("/")[0] for path in self.files}
        return {path[:end] for path in inner for end, char in enumerate(f"{path}/") if char == "/"}

    @property
    def problems(self) -> list[Finding]:
        return [*self.notices, *(problem for file in self.files.values() for problem in file.problems)]

    def replacing(self, changes: Mapping[Record, Record | None]) -> Contents:
        """Return the store with other records in place of these. None leaves one out."""
        files = dict(self.files)
        for path in {record.path for record in changes}:
            records = (changes.get(record, record) for record in files[path].records)
            files[path] = files[path].but(records=list(filter(None, records)))
        if not changes:
            return self
        return replace(self, files=files)

    def text(self, path: str) -> str:
        if path not in self.files:
            return ""
        return self.files[path].text

    def records_in(self, path: str) -> list[Record]:
        if path not in self.files:
            return []
        return self.files[path].records


def _key(file: File) -> bytes:
    facts = (
        file.store.name,
        file.store.is_admitted,
        file.path,
        file.withheld,
        file.hidden_lines,
        file.readable,
    )
    return cache_key("file read", ascii(facts), file.data, msgspec.json.encode(file.records))


def _unescaped(file: File) -> str:
    return unescape(file.text)


def _decoded(file: File) -> str:
    return decode(file.data)


def _secrets_in_text(file: File) -> list[Found]:
    return find_secrets(file.prose)


def _secrets_in_path(file: File) -> list[Found]:
    return find_secrets(file.path)


def has_private_text(file: File) -> bool:
    """Tell whether any of a file is kept from the team."""
    return (
        bool(file.hidden_lines) or max([file.privacy, *(r.privacy for r in file.records)]) >= Privacy.PRIVATE
    )


def known_secrets(stores: Iterable[Contents]) -> KnownSecrets:
    """Gather the values of all secrets in these stores' files and file names."""
    return KnownSecrets(value for contents in stores for value in contents.secret_values)


def _paths_with_secrets(contents: Contents) -> list[str]:
    return [path for path, file in contents.files.items() if file.secrets or file.secrets_in_path]
