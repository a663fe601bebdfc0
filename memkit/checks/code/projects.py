"""The stores that speak of one folder's code, and the passages in which they do."""

import os
import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from memkit.checks.code.citations import Citation, citations_in
from memkit.checks.code.historical_mentions import mentions, relies_on
from memkit.checks.survey import Survey
from memkit.formats.shared.categories import category_of_name
from memkit.formats.shared.checker import on_disk
from memkit.git.codebase import Codebase
from memkit.git.history import CodeHistory
from memkit.model.contents import Contents
from memkit.model.passages import Passage, passages_of
from memkit.model.record import DEFINITIONS, Record
from memkit.model.store import Store
from memkit.text.groups import grouped


@dataclass(eq=False)
class Project:
    base: Path
    code: Codebase | None
    history: CodeHistory | None
    """There is one wherever there is `code`."""
    is_on_disk: bool
    stores: list[Contents] = field(default_factory=list)
    _passages: dict[Record, list[Passage]] = field(default_factory=dict)
    _on_disk: dict[str, bool] = field(default_factory=dict)

    @cached_property
    def prefix(self) -> str:
        """What git puts before the paths in the project's folder."""
        if not self.code:
            return ""
        return self.code.repository.prefix(self.base)

    @cached_property
    def records(self) -> list[Record]:
        """The records that speak of the present."""
        return [record for contents in self.stores for record in contents.records if speaks_of_now(record)]

    @cached_property
    def citations(self) -> list[tuple[Record, Citation]]:
        if not self.code:
            return []
        return [(record, citation) for record in self.records for citation in citations_in(record.text)]

    @property
    def most_public_store(self) -> Store:
        """Where most people will see a note on what could not be checked."""
        return min((contents.store for contents in self.stores), key=lambda store: store.private)

    def passages(self, record: Record, text: str) -> list[Passage]:
        """List a record's passages that have this text as a whole word."""
        if record not in self._passages:
            self._passages[record] = list(passages_of(record))
        return [p for p in self._passages[record] if text in p.text and mentions(p.text, text)]

    def relying(self, record: Record, text: str) -> list[Passage]:
        """List the passages that cite something as if it were there now."""
        return [passage for passage in self.passages(record, text) if relies_on(passage, text)]

    def has(self, path: str) -> bool:
        """Tell whether the project may have a path. Notes often give a path from a subfolder."""
        if self.is_on_disk_at(path):
            return True
        if self.code is None or self.history is None:
            return False
        return path in self.history.places or self.code.is_out_of_sight(self.prefix + path)

    def is_on_disk_at(self, path: str) -> bool:
        if path not in self._on_disk:
            self._on_disk[path] = self.is_on_disk and os.path.exists(os.path.join(self.base, path))
        return self._on_disk[path]

    @cached_property
    def cited_on_disk(self) -> list[str]:
        """The cited paths and their bare names that are on disk, where git may not know of them."""
        paths = {cited.key for _, cited in self.citations if cited.is_path}
        return sorted(filter(self.is_on_disk_at, paths.union(map(posixpath.basename, paths))))

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Return the paths that git ignores, which come and go without it. A pattern for folders needs the slash."""
        if self.code is None:
            return set()
        visible = (path for path in sorted(set(paths)) if not self.code.is_out_of_sight(f"{path}/"))
        asked = [path + end for path in visible for end in ("", "/")]
        if not asked:
            return set()
        return {path.rstrip("/") for path in self.code.repository.ignored(asked)}

    def is_for_any_repository(self, record: Record) -> bool:
        """Tell whether a record seems to be a template or a general guide, whose paths and commands are not ours."""
        return (record.store, record.path) in self._general_files

    def is_cited_by(self, record: Record) -> bool:
        """Tell whether a record cites a path in one of this project's folders."""
        return any("/" in cited.key and self.has(cited.key) for cited in citations_in(record.text))

    @cached_property
    def _general_files(self) -> set[tuple[str, str]]:
        """The skills and scoped rules that cite several paths, of which most have names that this project never had."""
        reusable = ((record, cited) for record, cited in self.citations if _is_reusable(record))
        paths = grouped(((r.store, r.path), cited.key) for r, cited in reusable if cited.is_path)
        absent = {
            path for cited in paths.values() for path in cited if not self.has(posixpath.basename(path))
        }
        if self.history:
            absent -= self.history.removed_paths(absent).keys()
        return {file for file, cited in paths.items() if 1 < len(cited) < 2 * sum(p in absent for p in cited)}


def _is_reusable(record: Record) -> bool:
    """Tell whether it is of a kind that people copy between repositories."""
    return record.kind in DEFINITIONS or (record.is_instruction and record.path.count("/") > 1)


def speaks_of_now(record: Record) -> bool:
    """Tell whether a record is about the present.

    A session's note tells of its day, even if it is filed as a decision.
    """
    is_session = record.category == "decision" and category_of_name(Path(record.path).stem) == "log"
    return record.live and record.category not in ("log", "event", "thread") and not is_session


def projects_of(survey: Survey) -> list[Project]:
    histories: dict[object, CodeHistory] = {}
    projects: dict[object, Project] = {}
    for contents in survey.snapshot.stores:
        store = contents.store
        if store.base is None:
            continue
        code = survey.codebases.of(store)
        history = None
        if code:
            version = (code.repository, code.commit, on_disk(contents))
            history = histories.setdefault(version, CodeHistory(*version))
        key = (store.base, code, history, on_disk(contents) or not store.commit)
        projects.setdefault(key, Project(*key)).stores.append(contents)
    return list(projects.values())
