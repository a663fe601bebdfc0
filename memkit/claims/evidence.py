"""Evidence: a fact about the tracked files that a verdict rests on, and that needs no judge to test."""

import posixpath
import re
from collections.abc import Collection, Iterable
from functools import cached_property

import msgspec

from memkit.errors import UsageError
from memkit.git.codebase import Codebase
from memkit.text.encoding import decode
from memkit.text.globs import glob_matches
from memkit.text.limits import UnreadableError
from memkit.text.words import count

VERDICT_FILE = "memkit-verdicts.jsonl"
_FORMS = (
    {"file", "quote"},
    {"file", "absent"},
    {"glob", "quote"},
    {"glob", "absent"},
    {"glob", "count"},
    {"exists"},
    {"missing"},
)
_SHORTEST_TEXT = 3
_LONGEST_TEXT = 600
_PROSE = (".md", ".mdx", ".mdc", ".markdown")
_IDLE_SPACE = re.compile(r" (?:(?=\W)|(?<=\W ))")
_WORD = re.compile(r"\w+")
_SPLITS_A_WORD = re.compile(r"(?<=\w)\w")


class Evidence(msgspec.Struct, frozen=True, omit_defaults=True):
    """One fact. `_FORMS` lists the fields that go together."""

    file: str = ""
    glob: str = ""
    exists: str = ""
    missing: str = ""
    quote: str = ""
    absent: str = ""
    count: int | None = None
    line: int = 0
    """Where a file's quote stood when it was verified. It is only for readers."""

    @property
    def path(self) -> str:
        """The file, folder or pattern that it is about."""
        return self.file or self.glob or self.exists or self.missing

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    @property
    def text(self) -> str:
        """What is searched for, if anything."""
        return self.quote or self.absent

    def covers(self, path: str) -> bool:
        """Tell whether a file has any bearing on it."""
        if self.glob:
            return glob_matches(self.glob, path) and (not self.text or self.searches(path))
        return path == self.path or path.startswith(f"{self.path}/")

    def searches(self, path: str) -> bool:
        """Tell whether a glob's search takes in a file. Markdown may repeat the claim, so it must be asked for."""
        return not path.endswith(VERDICT_FILE) and (self.glob.endswith(_PROSE) or not path.endswith(_PROSE))

    def well_formed(self) -> "Evidence":
        """Return it with its path as git writes one, or raise `UsageError`."""
        given = set(msgspec.to_builtins(self)) - {"line"}
        if given not in _FORMS:
            forms = ", ".join(
                " with ".join(sorted(form, key=self.__struct_fields__.index)) for form in _FORMS
            )
            raise UsageError(f"evidence is one of: {forms}")
        if self.text and not _SHORTEST_TEXT <= len(self.text.strip()) <= _LONGEST_TEXT:
            raise UsageError(f"a text to search for needs {_SHORTEST_TEXT} to {_LONGEST_TEXT} characters")
        path = posixpath.normpath(self.path)
        if path.startswith(("/", "~")) or path.split("/")[0] in (".", "..") or not path.isprintable():
            raise UsageError("a path must lead from the repository's root to something inside it")
        (field,) = given - {"quote", "absent", "count"}
        return msgspec.structs.replace(self, line=0, **{field: path})


def _squeezed(text: str) -> str:
    """Take out the white space that does not part two words, so that a formatter changes nothing."""
    return _IDLE_SPACE.sub("", " ".join(text.split()))


def _position(text: str, wanted: str) -> int:
    """Find a text where it splits no word or number, since `RETRIES = 3` is not in `RETRIES = 30`."""
    at = text.find(wanted)
    while at >= 0 and (_SPLITS_A_WORD.match(text, at) or _SPLITS_A_WORD.match(text, at + len(wanted))):
        at = text.find(wanted, at + 1)
    return at


class Searched:
    """A file's text, for finding quotes in."""

    def __init__(self, data: bytes) -> None:
        try:
            self.text = decode(data)
        except UnreadableError:
            self.text = ""

    @cached_property
    def _squeezed(self) -> str:
        return _squeezed(self.text)

    def has(self, wanted: str) -> bool:
        if not all(word in self.text for word in _WORD.findall(wanted)):
            return False
        return _position(self.text, wanted.strip()) >= 0 or _position(self._squeezed, _squeezed(wanted)) >= 0

    def line_of(self, wanted: str) -> int:
        """Return the line of a quote, or 0 if it is there only with other white space."""
        at = _position(self.text, wanted.strip().partition("\n")[0].rstrip())
        return self.text.count("\n", 0, at) + 1 if at >= 0 else 0


class Tester:
    """Tests evidence against one version of the code. Each file is read once."""

    def __init__(self, code: Codebase) -> None:
        self.code = code
        self._files: dict[str, Searched | None] = {}

    def fault(self, evidence: Evidence) -> str:
        """Say why evidence does not hold, or return nothing if it does. The words quote no code."""
        code = self.code
        path = evidence.path
        if evidence.missing:
            return f"`{path}` exists" if code.has(path) else ""
        if evidence.exists:
            return "" if code.has(path) else f"git tracks no `{path}`"
        if evidence.count is not None:
            found = len(code.matching(path))
            return "" if found == evidence.count else f"`{path}` matches {count(found, 'file')}"
        paths = self.searched_by(evidence)
        if not paths:
            return f"git tracks no file `{path}`" if evidence.file else f"`{path}` matches no tracked code"
        holder = self.first_with(evidence.text, paths)
        if evidence.quote:
            return "" if holder else f"the quote is not in `{path}`"
        return f"the text is in `{holder}`" if holder else ""

    def searched_by(self, evidence: Evidence) -> list[str]:
        if not evidence.text:
            return []
        paths = [evidence.file]
        if evidence.glob:
            paths = list(filter(evidence.searches, self.code.matching(evidence.glob)))
        return list(filter(self.code.is_file, paths))

    def first_with(self, text: str, paths: Collection[str]) -> str:
        self.read(paths)
        return next((path for path in paths if (file := self._files[path]) and file.has(text)), "")

    def line_of(self, evidence: Evidence) -> int:
        file = self._files.get(evidence.file)
        return file.line_of(evidence.quote) if file and evidence.quote else 0

    def cannot_read(self, evidence: Evidence) -> bool:
        """Tell whether git lacks a file that the evidence searches."""
        paths = self.searched_by(evidence)
        self.read(paths)
        return self.code.lacks(path for path in paths if self._files[path] is None)

    def read(self, paths: Iterable[str]) -> None:
        """Read files ahead, which takes one run of git for them all."""
        new = {path for path in paths if path not in self._files}
        found = self.code.read(new)
        self._files.update((path, Searched(found[path]) if path in found else None) for path in new)
