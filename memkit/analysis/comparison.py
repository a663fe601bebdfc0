"""`Comparison`: what one change to a repository did to its agents' memory."""

import json
import logging
from dataclasses import replace
from datetime import datetime
from functools import cached_property

import pandas as pd

from memkit.analysis.costs import totals_of
from memkit.errors import UsageError
from memkit.git.locations import work_tree
from memkit.git.repository import Repository
from memkit.health.baseline import new_among
from memkit.health.report import Report
from memkit.health.review import Review
from memkit.health.run import run_checks
from memkit.health.topics import find_topics
from memkit.sources.loading import load_snapshot, local_part
from memkit.sources.settings import Source
from memkit.sources.snapshot import Snapshot
from memkit.tables.export import to_json
from memkit.tables.frames import frame, text_columns
from memkit.text.terminal import markdown_table, safe
from memkit.text.words import count

_FORMATS = ("text", "markdown", "github", "json")
_TOPICS = 5


def _changed_repository(snapshot: Snapshot, ref: str) -> tuple[Repository, str]:
    """The one that the command runs in, or else the only one that has the ref; and where its branch left that."""
    here = work_tree(snapshot.request.here)
    stores = (contents.store for contents in snapshot.stores)
    local = {s.repository for s in stores if s.repository and (snapshot.request.demo or not s.read_only)}
    # A repository that only lists remote sources has pull requests too.
    local = local or ({Repository(here)} if here else set())
    found = {r: commit for r in [r for r in local if r.root == here] or local if (commit := r.resolve(ref))}
    if len(found) > 1:
        raise UsageError(f"Several repositories have {ref!r}. Run this in the one that changed, or name it.")
    if not found:
        raise UsageError(f"No local repository has a commit for {ref!r}. Give a git ref, and in CI fetch it.")
    ((repository, commit),) = found.items()
    if repository.shallow_commits:
        logging.getLogger("memkit").warning(
            "This clone is shallow, so the comparison may miss findings, or count changes that others made. "
            "Run `git fetch --unshallow` first."
        )
    return repository, repository.ask("merge-base", commit, "HEAD") or commit


def _personal_files(snapshot: Snapshot, repository: Repository) -> set[tuple[str, str]]:
    """By store and path. No branch will hold them, so they would seem new in every comparison."""
    untracked = [
        (store, name, path)
        for contents in snapshot.stores
        if (store := contents.store).root.is_relative_to(repository.root)
        for name in contents.files
        if (path := repository.prefix(store.root) + name) not in repository.tracked
    ]
    ignored = repository.ignored([path for *_, path in untracked]) if untracked else set()
    return {(s.name, name) for s, name, path in untracked if path in ignored or s.tier == "machine"}


class Comparison:
    """What a branch did to memory, from `memory.compare()`. It does all that `memkit compare` does.

    >>> memkit.load(memory.stores.set_index("store").root["rides.instructions"]).compare("HEAD~3").costs
    """

    def __init__(self, snapshot: Snapshot, ref: str, now: datetime) -> None:
        if snapshot.origin or snapshot.request.at:
            raise UsageError(
                "Only the present, whole memory can be compared. Its texts leave out what is private."
            )
        repository, self._base = _changed_repository(snapshot, ref)
        request = local_part(snapshot.request)
        sources = tuple(s for s in request.sources if s.path and s.path.is_relative_to(repository.root))
        # Read-only on both sides, so that checks of the work tree, which the past lacks, run on neither.
        request = replace(
            request, sources=sources or (Source(repository.root),), read_only="it is being compared"
        )
        self._before, after = load_snapshot(replace(request, at=self._base)), load_snapshot(request)
        self._personal = _personal_files(after, repository)
        shared = [c for c in after.stores if any((c.store.name, f) not in self._personal for f in c.files)]
        self._after = replace(after, stores=shared, masker=after.mask)
        self._now = now

    def __repr__(self) -> str:
        return f"<Comparison with {self._base[:7]}: {count(len(self.findings), 'new finding')}>"

    @property
    def findings(self) -> pd.DataFrame:
        """The findings that are new, also in notes that did not change but that the code has made false."""
        return self._report.findings

    @property
    def costs(self) -> pd.DataFrame:
        """Each agent whose tokens at start have changed: `project`, `agent`, `before` and `after`."""
        return frame({**text_columns("project", "agent"), "before": "int64", "after": "int64"}, self._costs)

    @cached_property
    def review(self) -> Review:
        """The topics that have a new or changed passage."""
        return Review(self._after, find_topics(self._after), self._base, _TOPICS, False)

    def failed(self, level: str | None = None) -> bool:
        """Whether a new finding is of this `level` or worse, as in `Report.failed`.

        >>> memory.compare("origin/main").failed("warning")  # doctest: +SKIP
        """
        return self._report.failed(level)

    def text(self, format: str = "text") -> str:
        """In this `format`: text, markdown, github (annotations) or json. Private text is treated as in `Report`.

        >>> print(memory.compare("origin/main").text("markdown"))  # doctest: +SKIP
        """
        if format not in _FORMATS:
            raise UsageError(f"{format!r} is no format. Use one of: {', '.join(_FORMATS)}.")
        if format == "github":
            return self._report.text(format)
        if format == "json":
            data = {
                "findings": self._report.text(format),
                "costs": to_json(self.costs),
                "review": self.review.text(format),
            }
            return (
                json.dumps(
                    {name: json.loads(part) for name, part in data.items()}, ensure_ascii=False, indent=1
                )
                + "\n"
            )
        is_markdown, new = format == "markdown", len(self.findings)
        rows = [
            (f"{agent} in {project}", f"{old:,} → {now:,} ({now - old:+,})")
            for project, agent, old, now in self._costs
        ]
        costs = (
            markdown_table([("Agent", "Tokens at start"), *rows])
            if is_markdown
            else safe("\n".join(f"Tokens at start of {': '.join(row)}" for row in rows))
        )
        parts = [
            f"{'# ' * is_markdown}Since {self._base[:7]}, memory has {count(new, 'new finding')}.",
            costs if rows else "No agent's tokens at start have changed.",
            self._report.text("markdown" if is_markdown else "table") if new else "",
            self.review.text(format) if len(self.review.topics) else "There is no topic to review.",
        ]
        return "\n\n".join(part.strip("\n") for part in parts if part) + "\n"

    @cached_property
    def _report(self) -> Report:
        before, after = (
            run_checks(side, side.settings.check, self._now) for side in (self._before, self._after)
        )
        new = [found for found in new_among(after, before) if (found.store, found.path) not in self._personal]
        return Report(self._after, new, None, is_scored=False)

    @cached_property
    def _costs(self) -> list[tuple[str, str, int, int]]:
        before, after = totals_of(self._before), totals_of(self._after)
        return [
            (*key, before[key], after[key]) for key in sorted(before | after) if before[key] != after[key]
        ]
