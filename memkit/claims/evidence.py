"""Evidence: a fact about the tracked files that a verdict rests on, and that needs no judge to test."""

import posixpath
from collections.abc import Iterable, Iterator

import msgspec

from memkit.claims.quotes import Occurrence, occurrences, text_of
from memkit.errors import UsageError
from memkit.git.codebase import Codebase
from memkit.text.globs import glob_matches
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
_LONGEST_PATH = 400
_MOST_BRACES = 10
_PROSE = (".md", ".mdx", ".mdc", ".markdown")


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
    in_code: bool = False
    """The quote was not in a comment, and so must not come to be."""
    ends_value: bool = False
    """The quote gave a value to its end, and so no operator may come to follow it."""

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

    @property
    def patterns(self) -> set[str]:
        """Its glob, also with brackets taken as they stand, since web frameworks name folders such as `[id]`."""
        return {self.glob, self.glob.replace("[", "[[]")}

    def found_in(self, text: str) -> Occurrence | None:
        """Return the first place in a file's text that has what is searched for."""
        for found in occurrences(text, self.text):
            if not (self.in_code and found.is_commented_out) and not (self.ends_value and found.goes_on):
                return found
        return None

    def covers(self, path: str) -> bool:
        """Tell whether a file has any bearing on it."""
        if self.glob:
            is_matched = any(glob_matches(pattern, path) for pattern in self.patterns)
            return is_matched and (not self.text or self.searches(path))
        return path == self.path or path.startswith(f"{self.path}/")

    def searches(self, path: str) -> bool:
        """Tell whether a glob's search takes in a file. Markdown may repeat the claim, so it must be asked for."""
        return not path.endswith(VERDICT_FILE) and (self.glob.endswith(_PROSE) or not path.endswith(_PROSE))

    def well_formed(self) -> "Evidence":
        """Return it with its path as git writes one, or raise `UsageError`."""
        given = set(msgspec.to_builtins(self))
        if given not in _FORMS:
            forms = ", ".join(
                " with ".join(sorted(form, key=self.__struct_fields__.index)) for form in _FORMS
            )
            raise UsageError(f"evidence is one of: {forms}")
        if self.text and not _SHORTEST_TEXT <= len(self.text.strip()) <= _LONGEST_TEXT:
            raise UsageError(f"a text to search for needs {_SHORTEST_TEXT} to {_LONGEST_TEXT} characters")
        if len(self.path) > _LONGEST_PATH or self.path.count("{") > _MOST_BRACES:
            raise UsageError("the path is too long, or has too many braces")
        if "*" in self.path and not self.glob:
            raise UsageError("a pattern goes in `glob`")
        path = posixpath.normpath(self.path)
        if path.startswith(("/", "~")) or path.split("/")[0] in (".", "..") or not path.isprintable():
            raise UsageError("a path must lead from the repository's root to something inside it")
        (field,) = given - {"quote", "absent", "count"}
        return msgspec.structs.replace(self, **{field: path})


class Tester:
    """Tests evidence against one version of the code. Each file is read once."""

    def __init__(self, code: Codebase) -> None:
        self.code = code
        self._texts: dict[str, str | None] = {}
        self._searched: dict[str, list[str]] = {}

    def fault(self, evidence: Evidence) -> str:
        """Say why evidence does not hold, or return nothing if it does. The words quote no code."""
        path = evidence.path
        if evidence.missing:
            return f"`{path}` exists" if self.code.has(path) else ""
        if evidence.exists:
            return "" if self.code.has(path) else f"git tracks no `{path}`"
        if evidence.count is not None:
            found = len(self.matched_by(evidence))
            return "" if found == evidence.count else f"`{path}` matches {count(found, 'file')}"
        if not self.searched_by(evidence):
            return f"git tracks no file `{path}`" if evidence.file else f"`{path}` matches no tracked code"
        holder = next(self.holders(evidence), None)
        if evidence.quote:
            return "" if holder else f"the quote is not in `{path}`"
        return f"the text is in `{holder}`" if holder else ""

    def matched_by(self, evidence: Evidence) -> list[str]:
        return sorted({path for pattern in evidence.patterns for path in self.code.matching(pattern)})

    def searched_by(self, evidence: Evidence) -> list[str]:
        if not evidence.text:
            return []
        if evidence.file:
            return [evidence.file] if self.code.is_file(evidence.file) else []
        if evidence.glob not in self._searched:
            paths = filter(evidence.searches, self.matched_by(evidence))
            self._searched[evidence.glob] = list(filter(self.code.is_file, paths))
        return self._searched[evidence.glob]

    def holders(self, evidence: Evidence) -> Iterator[str]:
        """Yield the files that have what the evidence searches for."""
        paths = self.searched_by(evidence)
        self.read(paths)
        return (path for path in paths if evidence.found_in(self.text(path)))

    def text(self, path: str) -> str:
        """Return the text of a file that was read."""
        return self._texts[path] or ""

    def cannot_read(self, evidence: Evidence) -> bool:
        """Tell whether git lacks a file that the evidence searches, or the one file that it names is too large."""
        paths = self.searched_by(evidence)
        self.read(paths)
        unread = [path for path in paths if self._texts[path] is None]
        return bool(unread) and (bool(evidence.file) or self.code.lacks(unread))

    def read(self, paths: Iterable[str]) -> None:
        """Read files ahead, which takes one run of git for them all."""
        new = {path for path in paths if path not in self._texts}
        found = self.code.read(new)
        self._texts.update((path, text_of(found[path]) if path in found else None) for path in new)
