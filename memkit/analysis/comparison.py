"""`Comparison`: what one change to a repository did to its agents' memory."""

import json
import logging
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial

import pandas as pd

from memkit.analysis.costs import totals_of
from memkit.analysis.review import Review
from memkit.answers.gated import GatedAnswers
from memkit.answers.whole import Answers
from memkit.claims.claim import RECHECK, Claim, Claims
from memkit.claims.rows import ClaimRow, rows_of
from memkit.claims.verdict_file import HOLDS
from memkit.display.terminal import markdown_table, safe
from memkit.errors import UsageError
from memkit.gate.audience import is_for_others, readers_of_log
from memkit.gate.gate import Gate, Gates
from memkit.git.locations import work_tree
from memkit.git.repository import Repository
from memkit.model.finding import Finding
from memkit.reports.baseline import new_among
from memkit.reports.report import Report
from memkit.review.topics import find_topics
from memkit.sources.loading import load_snapshot, local_part
from memkit.sources.settings import Source
from memkit.sources.snapshot import Snapshot
from memkit.tables.claims import claims_frame
from memkit.tables.export import plain_rows
from memkit.tables.frames import frame, text_columns
from memkit.text.words import clip, count, one_line

_FORMATS = ("text", "markdown", "github", "json")
_TOPICS = 5
_MOST_CLAIMS = 50
_CLAIM_COLUMNS = ("claim", "store", "path", "line", "text", "reason")
_COSTS = {**text_columns("project", "agent"), "before": "int64", "after": "int64"}


def _changed_repository(snapshot: Snapshot, ref: str) -> tuple[Repository, str]:
    """Return the repository that the command runs in, or else the only one that has the ref, and where its branch
    left that.
    """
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
    base = None
    if repository.commit:
        base = repository.ask("merge-base", commit, "HEAD")
    if repository.shallow_commits and base is None:
        raise UsageError(
            f"This clone is too shallow to show where the branch left {ref!r}. Run `git fetch --unshallow`; "
            "in GitHub Actions, check out with `fetch-depth: 0`."
        )
    if repository.shallow_commits:
        logging.getLogger("memkit").warning(
            "This clone is shallow, so what memory cites is not compared with all of the code's history. "
            "Run `git fetch --unshallow` first."
        )
    return repository, base or commit


def _held(claim: Claim) -> bool:
    return claim.verdict is not None and claim.verdict.verdict == HOLDS


def _claims_text(claims: pd.DataFrame, is_markdown: bool) -> str:
    if claims.empty:
        return ""
    rows = [
        (f"{row['path']}:{row['line']}", clip(one_line(row["text"]), 140), row["reason"] or "")
        for row in plain_rows(claims.head(_MOST_CLAIMS))
    ]
    title = f"It may have broken {count(len(claims), 'claim')}"
    title += f". The first {_MOST_CLAIMS} are:" if len(claims) > _MOST_CLAIMS else ":"
    if is_markdown:
        return f"{title}\n\n{markdown_table([('Place', 'Claim', 'Why'), *rows])}"
    return safe("\n".join([title, *(f"  {place}  {text}\n      {why}" for place, text, why in rows)]))


class Comparison:
    """What a branch did to memory, from `memory.compare()`. It does all that `memkit compare` does.

    >>> memkit.load(memory.stores.set_index("store").root["rides.instructions"]).compare("HEAD~3").costs
    """

    def __init__(self, snapshot: Snapshot, ref: str, now: datetime, is_logged: bool) -> None:
        if snapshot.is_view or snapshot.request.at:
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
        # No branch will hold a personal file, so it would seem new in every comparison.
        request = replace(request, git_only=True)
        self._before = Answers(Gates(load_snapshot(replace(request, at=self._base))))
        self._after = Answers(Gates(load_snapshot(request)))
        self._now = now
        self._is_logged = is_logged

    def __repr__(self) -> str:
        return f"<Comparison with {self._base[:7]}: {count(len(self.findings), 'new finding')}>"

    @property
    def findings(self) -> pd.DataFrame:
        """The findings that are new, also in notes that did not change but that the code has made false."""
        return self._report.findings

    @property
    def costs(self) -> pd.DataFrame:
        """Each agent whose tokens at start have changed: `project`, `agent`, `before` and `after`."""
        return frame(_COSTS, self._costs(False))

    @property
    def claims(self) -> pd.DataFrame:
        """The claims that it may have broken: those whose evidence held before it, and does not now."""
        return claims_frame(self._after.snapshot, self._broken_claims(False))

    @cached_property
    def review(self) -> Review:
        """The topics that have a new or changed passage."""
        after = self._after.snapshot
        return Review(
            after, lambda: self._after, self._gate_for, find_topics(after), self._base, _TOPICS, False
        )

    def failed(self, level: str | None = None) -> bool:
        """Tell whether a new finding is of this `level` or worse, as in `Report.failed`.

        >>> memory.compare("origin/main").failed("warning")  # doctest: +SKIP
        """
        return self._report.failed(level)

    def text(self, format: str = "text", *, include_private: bool = False) -> str:
        """Write the comparison as text, markdown, github (annotations) or json.

        That is its `format`; `include_private` is as in `Report.text`.
        >>> print(memory.compare("origin/main").text("markdown"))  # doctest: +SKIP
        """
        if format not in _FORMATS:
            raise UsageError(f"{format!r} is no format. Use one of: {', '.join(_FORMATS)}.")
        report = partial(self._report.text, include_private=include_private)
        review = partial(self.review.text, include_private=include_private)
        if format == "github":
            return report(format)
        is_shared = is_for_others(format == "markdown", include_private)
        changed_costs = self._costs(is_shared)
        broken = claims_frame(self._after.snapshot, self._broken_claims(is_shared))[list(_CLAIM_COLUMNS)]
        if format == "json":
            data = {
                "findings": json.loads(report(format)),
                "claims": list(plain_rows(broken)),
                "costs": [dict(zip(_COSTS, row, strict=True)) for row in changed_costs],
                "review": json.loads(review(format)),
            }
            return json.dumps(data, ensure_ascii=False, indent=1) + "\n"
        is_markdown = format == "markdown"
        new = len(self._new_findings)
        rows = [
            (f"{agent} in {project}", f"{old:,} → {now:,} ({now - old:+,})")
            for project, agent, old, now in changed_costs
        ]
        if is_markdown:
            costs = markdown_table([("Agent", "Tokens at start"), *rows])
        else:
            costs = safe("\n".join(f"Tokens at start of {': '.join(row)}" for row in rows))
        title = f"Since {self._base[:7]}, memory has {count(new, 'new finding')}."
        parts = [f"# {title}" if is_markdown else title]
        parts.append(costs if rows else "No agent's tokens at start have changed.")
        parts.append(_claims_text(broken, is_markdown))
        if new:
            parts.append(report("markdown" if is_markdown else "table"))
        parts.append(review(format) if len(self.review.topics) else "There is no topic to review.")
        return "\n\n".join(part.strip("\n") for part in parts if part) + "\n"

    def _gate_for(self, is_for_others: bool) -> Gate | None:
        if is_for_others or self._is_logged:
            return self._after.gates(readers_of_log(self._after.gates.whole))
        return None

    @cached_property
    def _new_findings(self) -> list[Finding]:
        before, after = (
            side.findings(side.snapshot.settings.check, self._now) for side in (self._before, self._after)
        )
        return new_among(after, before)

    @cached_property
    def _report(self) -> Report:
        return Report(self._after.snapshot, self._new_findings, None, self._gate_for, judged=None)

    @cached_property
    def _newly_broken(self) -> list[ClaimRow]:
        before, after = (Claims(side.snapshot).judged for side in (self._before, self._after))
        already = {claim.key for claim in before if claim.state == RECHECK}
        return list(
            rows_of(claim for claim in after if claim.broken and _held(claim) and claim.key not in already)
        )

    def _broken_claims(self, is_for_others: bool) -> list[ClaimRow]:
        gate = self._gate_for(is_for_others)
        return gate.claims(self._newly_broken) if gate else self._newly_broken

    def _costs(self, is_for_others: bool) -> list[tuple[str, str, int, int]]:
        sides: list[Answers] = [self._before, self._after]
        gate = self._gate_for(is_for_others)
        if gate:
            sides = [GatedAnswers(side.gates, side.gates(gate.audience)) for side in sides]
        before, after = map(totals_of, sides)
        return [
            (*key, before[key], after[key]) for key in sorted(before | after) if before[key] != after[key]
        ]
