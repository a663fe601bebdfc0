"""Files and folders that memory cites and the repository does not have."""

import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from pathlib import PurePosixPath
from typing import NamedTuple

from memkit.checks.code.citations import citations_in
from memkit.checks.code.doubt import is_long, placed
from memkit.checks.code.projects import Project, projects_of, speaks_of_now
from memkit.checks.code.recalling import recalled
from memkit.checks.code.removed import gone
from memkit.checks.files.references import is_internal, local_path, place_of
from memkit.checks.survey import CommonChecker, Survey
from memkit.formats.shared.checker import quoted
from memkit.git.code import DATA_SUFFIX, SIDE_FOLDERS, SOURCE_SUFFIXES
from memkit.git.history import Removal
from memkit.markdown.references import find_references
from memkit.model.checks import Findings, missing_source
from memkit.model.contents import Contents
from memkit.model.finding import Cause, Finding
from memkit.model.links import Link
from memkit.model.passages import Passage
from memkit.model.record import DEFINITIONS, Record
from memkit.text.groups import grouped

CHECKER = CommonChecker()
_FILE_LIKE = re.compile(r"[^\s:]*(?:/[^\s:]+|\.[A-Za-z]\w{0,7})")
_USUAL_ROOTS = ("src", "lib", "app", "apps", "packages", "internal", "pkg", "cmd", "crates")


class _CitedPath(NamedTuple):
    record: Record
    written: str
    path: str
    """From the project's folder, or from any folder below it."""
    is_link: bool = False
    is_declared: bool = False
    """A field of the record names it as a source."""


@CHECKER.memory.adds_to(missing_source)
def _cited_paths(survey: Survey) -> Findings:
    for project in survey.once(projects_of):
        cited = list(_paths_cited_in(project, survey))
        # Which links lead nowhere depends on other stores, and on the disk.
        asked = [(one.record.uid, one.written, one.path, one.is_link, one.is_declared) for one in cited]
        on_disk = [project.is_on_disk_at(path) for one in cited for path in (one.path, one.path.lstrip("@"))]
        yield from recalled([project], partial(_absent, project, cited), "cited paths", asked, on_disk)


def _absent(project: Project, cited: list[_CitedPath]) -> Findings:
    return _Search(project, cited).findings()


def _paths_cited_in(project: Project, survey: Survey) -> Iterator[_CitedPath]:
    """Yield what links and declared sources name, and then the other paths in the text."""
    linked = set()
    for contents in project.stores:
        for link in survey.links_from(contents.store):
            record = link.source
            linked.add((record, local_path(link) or link.ref))
            path = _linked_path(link, contents)
            is_declared = (link.relation, link.ref) in record.cites
            if path and (is_declared or speaks_of_now(record)):
                yield _CitedPath(record, link.ref, path, link.relation == "link", is_declared)
    for record, cited in project.citations:
        if cited.is_path and linked.isdisjoint([(record, cited.text), (record, cited.key)]):
            # A skill's `src/` or `tests/` is any repository's.
            if record.kind not in DEFINITIONS or "/" in cited.key or "." in cited.key:
                yield _CitedPath(record, cited.text, cited.key)


def _linked_path(link: Link, contents: Contents) -> str | None:
    """Return the path that a link cites, from the project's folder.

    What an event cites may well be gone, so that is left out.
    """
    record = link.source
    base = contents.store.base
    path = local_path(link) if link.relation in ("link", "source") else None
    if base is None or path is None or is_internal(link, contents):
        return None
    if (
        not record.live
        or record.category in ("log", "event")
        or not _FILE_LIKE.fullmatch(path)
        or "/local/" in path
        or "YYYY" in path  # a pattern for dated names
    ):
        return None
    place = place_of(link, contents, path)
    if os.path.exists(place):
        return None
    if not path.startswith(".."):
        return os.path.normpath(path).replace("\\", "/")
    if link.relation == "link" and place.is_relative_to(base):
        return place.relative_to(base).as_posix()
    return None


class _Search:
    """Looks for one project's absent paths in its history, and for their namesakes in its code."""

    def __init__(self, project: Project, cited: list[_CitedPath]) -> None:
        self._project = project
        self._prefix = project.prefix
        # Claude Code writes an `@` before a file to bring in.
        absent = [one for one in cited if not (project.has(one.path) or project.has(one.path.lstrip("@")))]
        ignored = project.ignored(self._prefix + one.path for one in absent)
        self._absent = [one for one in absent if self._prefix + one.path not in ignored]
        self._places: dict[str, list[str]] = {}
        if project.code and absent:
            places = (p for p in (*project.code.files, *project.code.folders) if p.startswith(self._prefix))
            self._places = grouped((p.rpartition("/")[2], p.removeprefix(self._prefix)) for p in places)

    def findings(self) -> Findings:
        removals = self._removals()
        ignored = self._project.ignored(removal.old_path for removal in removals.values())
        for cited in self._absent:
            removal = removals.get(cited.path)
            if removal is None:
                found = self._never_there(cited)
            elif removal.old_path in ignored:
                found = None
            else:
                found = self._removed(cited, removal)
            if found:
                yield found

    def _removals(self) -> dict[str, Removal]:
        history = self._project.history
        paths = {cited.path for cited in self._absent}
        if history is None or not paths:
            return {}
        found = history.removed_paths([*paths, *(f"/{self._prefix}{path}" for path in paths)])
        removals = {path: found.get(f"/{self._prefix}{path}", found[path]) for path in paths if path in found}
        # A file that the code still names may be one that it writes, or that its users do.
        data = {path for path in removals if re.search(DATA_SUFFIX, path) and "/" not in path}
        still_named = data - history.absent(data)
        return {path: removal for path, removal in removals.items() if path not in still_named}

    def _removed(self, cited: _CitedPath, removal: Removal) -> Finding | None:
        # A bare name may be any file of that name, unless git shows where it went.
        is_telling = "/" in cited.written or cited.path.startswith(".") or _is_source(cited.path)
        is_sure = is_telling or bool(removal.new_path)
        fields = self._placed(cited, is_sure)
        if fields is None:
            return None
        return gone(missing_source, cited.record, cited.written, removal, self._prefix, **fields)

    def _never_there(self, cited: _CitedPath) -> Finding | None:
        """Report a path that no commit removed. It may be an example, a plan or another repository's."""
        code = self._project.code
        folder = cited.path.rpartition("/")[0]
        message = f"it cites {quoted(cited.written)}, which is not in the repository"
        real = ""
        if cited.is_declared:
            is_sure = True
        elif code is None:
            return None
        elif self._prefix + cited.path in code.repository.tracked:
            message = f"it cites {quoted(cited.written)}, which is gone"
            is_sure = True
        elif not _is_surely_a_path(cited):
            return None
        elif real := self._namesake(cited):
            message += f"; there is {quoted(real)}"
            has_folder = code.has(self._prefix + folder)
            is_sure = self._is_close(cited, real) and (
                not has_folder or cited.is_link or _is_source(cited.path)
            )
        elif code.has(self._prefix + folder):
            # What a skill or a subagent names and git never had is mostly a file for it to write.
            is_named = _is_source(cited.path) and f"`{cited.written}`" in cited.record.text
            is_sure = (cited.is_link or is_named) and cited.record.kind not in DEFINITIONS
        else:
            return None
        # Only history shows that a path is ours. Without that, a long passage may well have another in mind.
        is_brief = not all(map(is_long, self._project.passages(cited.record, cited.written)))
        fields = self._placed(cited, is_sure and (is_brief or cited.is_link))
        if fields is None:
            return None
        guess = {"new_path": real, "cause": Cause.GUESSED} if real else {}
        return missing_source.at(cited.record, message, cited=cited.written, **(guess | fields))

    def _namesake(self, cited: _CitedPath) -> str:
        """Return the one path that ends most like the cited one. Tests and examples often mirror the code."""
        parts = cited.path.split("/")

        def likeness(place: str) -> tuple[int, bool, int]:
            other = place.split("/")
            shared = sum(takewhile(bool, map(str.__eq__, reversed(parts), reversed(other))))
            is_aside = any(name in SIDE_FOLDERS or name.startswith(".") for name in {*other} - {*parts})
            return shared, not is_aside, len({*other} & {*parts})

        ranked = sorted(self._places.get(parts[-1], ()), key=likeness, reverse=True)
        if not ranked or (len(ranked) > 1 and likeness(ranked[0]) == likeness(ranked[1])):
            return ""
        shared, is_main, _ = likeness(ranked[0])
        if shared == 1 and not is_main:
            return ""
        return ranked[0] + "/" * cited.written.endswith("/")

    def _is_close(self, cited: _CitedPath, real: str) -> bool:
        """Tell whether more than a common name ties a path to its namesake. It may be in a library, say."""
        *folders, name = cited.path.split("/")
        is_only = len(self._places[name]) == 1
        return is_only or folders[0] in _USUAL_ROOTS or not set(folders).isdisjoint(real.split("/"))

    def _placed(self, cited: _CitedPath, is_sure: bool) -> dict[str, object] | None:
        """Return the fields that place its finding, or None if no passage relies on it."""
        if cited.is_declared:
            return {"subject": cited.written}
        passages = [p for p in self._project.relying(cited.record, cited.written) if _cites(p, cited)]
        if not passages:
            return None
        is_ours = not self._project.is_for_any_repository(cited.record)
        return placed(passages, cited.written, is_sure and is_ours)


def _is_source(path: str) -> bool:
    return PurePosixPath(path).suffix in SOURCE_SUFFIXES


def _is_surely_a_path(cited: _CitedPath) -> bool:
    """Tell a path with a folder from a bare name, and from a list such as `read/write/delete`."""
    path = PurePosixPath(cited.path)
    if len(path.parts) < 2 or path.parent.suffix in (path.suffix or None, ".com", ".org", ".io"):
        return False
    return bool(path.suffix) or cited.written.endswith("/") or path.parts[0] in _USUAL_ROOTS


def _cites(passage: Passage, cited: _CitedPath) -> bool:
    """Tell whether a passage has the path itself, and not just a longer one that ends with it."""
    targets = (reference.target for reference in find_references(passage.text))
    return cited.written in (*targets, *(citation.text for citation in citations_in(passage.text)))
