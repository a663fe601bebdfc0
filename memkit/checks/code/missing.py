"""Checks that compare what memory cites with the code and its history."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from memkit.checks.code.citations import Citation, citations_in
from memkit.checks.code.historical_mentions import mentions, relies_on
from memkit.checks.files.references import is_internal, local_path, place_of
from memkit.checks.survey import CommonChecker, Survey
from memkit.formats.shared.categories import category_of_name
from memkit.formats.shared.checker import on_disk, quoted
from memkit.git.code import DATA_SUFFIX
from memkit.git.command import GitError
from memkit.git.history import CodeHistory, Removal
from memkit.markdown.document import Kind, pieces_among
from memkit.model.checks import Check, Findings, git_failure, missing_name, missing_source
from memkit.model.contents import Contents
from memkit.model.finding import Finding
from memkit.model.links import Link
from memkit.model.passages import Passage, passages_of
from memkit.model.record import DEFINITIONS, Record
from memkit.model.store import Store
from memkit.text.groups import grouped

CHECKER = CommonChecker()
_NOT_COMPARED = "what it cites is not compared with the code"
_NAME_PART = re.compile(r"[A-Za-z][a-z]+|[A-Z]{2,}(?![a-z])")
_SAMPLE_LANGUAGES = ("text", "markdown", "md", "json", "yaml")
_EXAMPLE = re.compile(r"\W*(?:worked )?example\b", re.IGNORECASE)
_FILE_LIKE = re.compile(r"[^\s:]*(?:/[^\s:]+|\.[A-Za-z]\w{0,7})")


@dataclass
class _Project:
    """The stores that speak of one folder's code."""

    base: Path
    history: CodeHistory | None
    is_on_disk: bool
    stores: list[Contents] = field(default_factory=list)
    _passages: dict[Record, list[Passage]] = field(default_factory=dict)

    @cached_property
    def prefix(self) -> str:
        if not self.history:
            return ""
        return self.history.repository.prefix(self.base)

    @cached_property
    def citations(self) -> list[tuple[Record, Citation]]:
        records = (r for contents in self.stores for r in contents.records if _speaks_of_now(r))
        if not self.history:
            return []
        return [(r, c) for r in records for c in citations_in(r.text) if _is_about_this_code(r, c)]

    def passages(self, record: Record, text: str) -> list[Passage]:
        if record not in self._passages:
            self._passages[record] = list(passages_of(record))
        return [p for p in self._passages[record] if text in p.text and mentions(p.text, text)]

    def relying(self, record: Record, citation: Citation) -> Passage | None:
        """Return the first passage that cites it as if it were still there."""
        citing = (p for p in self.passages(record, citation.text) if _relies(p, citation.text))
        return next((passage for passage in citing if citation in citations_in(passage.text)), None)

    def has(self, path: str) -> bool:
        """Tell whether the project has a path. Notes often give a path from a subfolder."""
        is_here = self.is_on_disk and os.path.exists(self.base / path)
        return is_here or (self.history is not None and path in self.history.places)

    def ignored(self, paths: set[str]) -> set[str]:
        """Return the paths that git ignores, which come and go without it. A pattern for folders needs the slash."""
        if not paths or self.history is None:
            return set()
        asked = [path + end for path in sorted(paths) for end in ("", "/")]
        return {path.rstrip("/") for path in self.history.repository.ignored(asked)}


def _speaks_of_now(record: Record) -> bool:
    """Tell whether a record is about the present.

    A session's note tells of its day, even if it is filed as a decision.
    """
    is_session = record.category == "decision" and category_of_name(Path(record.path).stem) == "log"
    return record.live and record.category not in ("log", "event", "thread") and not is_session


def _is_about_this_code(record: Record, citation: Citation) -> bool:
    """Tell whether a citation is telling enough to count.

    Skills and subagents are often written for any repository, so they name libraries' functions, usual
    folders and variables of their own, which this one's code may also once have had.
    """
    if record.kind not in DEFINITIONS or citation.is_task:
        return True
    if citation.is_path:
        return "/" in citation.key or "." in citation.key
    is_telling = len(_NAME_PART.findall(citation.key)) > 2 or f"`{citation.text}()" in record.text
    is_its_own = f"{citation.text}=" in record.text
    return is_telling and not is_its_own and not citation.key.startswith("mcp__")


def _relies(passage: Passage, cited: str) -> bool:
    return relies_on(passage, cited) and not _is_a_sample(passage)


def _is_a_sample(passage: Passage) -> bool:
    """Tell whether a passage of a definition shows what some input or output may look like."""
    if passage.record.kind not in DEFINITIONS:
        return False
    blocks = pieces_among(passage.text, Kind.CODE_BLOCK)
    return any(block.detail in _SAMPLE_LANGUAGES for block in blocks) or bool(_EXAMPLE.match(passage.text))


def _projects(survey: Survey) -> list[_Project]:
    histories: dict[object, CodeHistory] = {}
    projects: dict[object, _Project] = {}
    for contents in survey.snapshot.stores:
        store = contents.store
        is_on_disk = on_disk(contents)
        history = None
        if store.base is None:
            continue
        if store.repository and store.commit and store.base.is_relative_to(store.repository.root):
            version = (store.repository, store.commit, is_on_disk)
            history = histories.setdefault(version, CodeHistory(*version))
        key = (store.base, history, is_on_disk or not store.commit)
        projects.setdefault(key, _Project(*key)).stores.append(contents)
    return list(projects.values())


@CHECKER.memory.adds_to(missing_source)
def _cited_paths(survey: Survey) -> Findings:
    for project in survey.once(_projects):
        links = [(link, c) for c in project.stores for link in survey.links_from(c.store)]
        try:
            yield from _missing_links(project, links)
            yield from _missing_mentions(project, links)
        except GitError as error:
            yield git_failure(project.stores[0].store, _NOT_COMPARED, error)


@CHECKER.memory.adds_to(missing_name)
def _cited_names(survey: Survey) -> Findings:
    by_history = grouped((p.history, p) for p in survey.once(_projects) if p.history and p.citations)
    for history, projects in by_history.items():
        # The note on what could not be checked goes where most people will see it.
        store = min((c.store for p in projects for c in p.stores), key=lambda store: store.private)
        cited = [(p, record, c) for p in projects for record, c in p.citations if not c.is_path]
        try:
            removed = history.removed_names(citation.key for _, _, citation in cited)
        except GitError as error:
            yield git_failure(store, _NOT_COMPARED, error)
            continue
        for project, record, citation in cited:
            if citation.key in removed and (passage := project.relying(record, citation)):
                yield _gone(missing_name, record, passage, citation.text, removed[citation.key])
        yield from _unchecked(history, store)


def _missing_links(project: _Project, links: list[tuple[Link, Contents]]) -> Findings:
    """Check links, declared sources and whole paths, which are worth a word even if git never had them."""
    cited = [(link, _linked_path(link, contents)) for link, contents in links]
    absent = [(link, path) for link, path in cited if path and not project.has(path)]
    history = project.history
    prefix = project.prefix
    ignored = project.ignored({prefix + path for _, path in absent})
    absent = [(link, path) for link, path in absent if prefix + path not in ignored]
    asked = [ending for _, path in absent for ending in (f"/{prefix}{path}", path)]
    removed = history.removed_paths(asked) if history else {}
    ignored = project.ignored({removal.old_path for removal in removed.values()})
    for link, path in absent:
        record = link.source
        full = prefix + path
        is_declared = (link.relation, link.ref) in record.cites
        removal = removed.get(f"/{full}") or removed.get(path)
        was_tracked = history is not None and (f"/{full}" in removed or full in history.repository.tracked)
        # A declared source must exist. A path in prose may be an example, a plan or another repository's.
        is_guess = not (was_tracked or is_declared)
        has_folder = history is not None and "/" in path and os.path.isdir((project.base / path).parent)
        # What a skill or a subagent names and git never had is mostly a file for it to write.
        has_folder &= record.kind not in DEFINITIONS
        if is_guess and not (has_folder or removal):
            continue
        passages = [] if is_declared else project.passages(record, link.ref)
        passage = next((p for p in passages if _relies(p, link.ref)), None)
        if (passages and not passage) or not (is_declared or _speaks_of_now(record)):
            continue
        severity = "warning" if is_declared else "note"
        if removal and removal.old_path not in ignored:
            yield _gone(missing_source, record, passage, link.ref, removal, prefix, severity)
        elif has_folder or not is_guess:
            message = (
                f"it cites {quoted(link.ref)}, which is {'gone' if was_tracked else 'not in the repository'}"
            )
            line = passage.line if passage else record.line
            gone = "" if is_guess else link.ref
            yield missing_source.at(
                record, message, severity=severity, subject=link.ref, cited=gone, line=line
            )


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
    if path.startswith(".."):
        is_inside = link.relation == "link" and place.is_relative_to(base)
        if not is_inside:
            return None
        return place.relative_to(base).as_posix()
    return os.path.normpath(path).replace("\\", "/")


def _missing_mentions(project: _Project, links: list[tuple[Link, Contents]]) -> Findings:
    """Check bare file names, folders, dot-files and the paths in commands. Only history shows that they are ours."""
    history = project.history
    prefix = project.prefix
    linked = {(link.source, local_path(link) or link.ref) for link, _ in links}
    cited = [(r, c) for r, c in project.citations if c.is_path and not {(r, c.text), (r, c.key)} & linked]
    absent = {path for path in {citation.key for _, citation in cited} if not project.has(path)}
    if history is None or not absent:
        return
    found = history.removed_paths([*absent, *(f"/{prefix}{path}" for path in absent)])
    removed = {path: found.get(f"/{prefix}{path}", found[path]) for path in absent if path in found}
    ignored = project.ignored({removal.old_path for removal in removed.values()})
    # A file that the code still names may be one that it writes, or that its users do.
    data = {path for path in removed if re.search(DATA_SUFFIX, path) and "/" not in path}
    named = data - history.absent(data)
    for record, citation in cited:
        removal = None if citation.key in named else removed.get(citation.key)
        if removal and removal.old_path not in ignored and (passage := project.relying(record, citation)):
            yield _gone(missing_source, record, passage, citation.text, removal, prefix)


def _gone(
    check: Check,
    record: Record,
    passage: Passage | None,
    cited: str,
    removal: Removal,
    prefix: str = "",
    severity: str = "note",
) -> Finding:
    new = removal.new_path and os.path.relpath(f"/{removal.new_path}", f"/{prefix}").replace("\\", "/")
    if new and cited.endswith("/"):
        new += "/"
    deed = f"moved it to {quoted(new)}" if new else "removed it"
    message = f"it cites {quoted(cited)}, which is gone: commit {removal.commit[:7]} {deed} on {removal.day}"
    line = passage.line if passage else record.line
    return check.at(
        record,
        message,
        severity=severity,
        subject=cited,
        cited=cited,
        commit=removal.commit,
        new_path=new,
        line=line,
    )


def _unchecked(history: CodeHistory, store: Store) -> Iterator[Finding]:
    if history.repository.shallow_commits:
        cause = "the clone is shallow"
        fix = "Run `git fetch --unshallow`; in GitHub Actions, set `fetch-depth: 0`."
    elif history.lacks_blobs:
        cause = "git lacks some versions of the code"
        fix = "Set `code = true` in a remote's [[source]], or use a clone made without `--filter`."
    else:
        return
    message = f"what it cites is not fully compared with the code's history, because {cause}"
    yield missing_name.at(store, message, fix=fix, subject="history")
