"""Works out, behind the gate, all that the site needs of the whole memory."""

import shlex
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import datetime
from pathlib import Path

from memkit.answers.gated import GatedAnswers
from memkit.api.starts import earlier_tokens, session_views
from memkit.checks.run import Checkup
from memkit.checks.scores import judged_by_store
from memkit.claims.categories import judged_categories
from memkit.claims.rows import rows_of
from memkit.curate.plan import Plan
from memkit.curate.suggesting.suggester import Suggester
from memkit.gate.audience import PUBLIC, Audience
from memkit.gate.gate import Gates
from memkit.gate.pages import PageScreen
from memkit.model.checks import unreadable
from memkit.model.finding import Finding
from memkit.privacy.reasons import Privacy
from memkit.publish.model.publication import LeftOut, Past, Publication
from memkit.publish.notebooks.kernel import kernel_environment
from memkit.sources.changes import read_changes
from memkit.sources.edited_lines import edited_lines
from memkit.sources.lost_stores import removals_with_their_stores
from memkit.sources.moves import with_moves
from memkit.sources.pages import Screened
from memkit.sources.snapshot import Snapshot
from memkit.storage.cache import shareable


class SiteOutlet:
    """The `Outlet` of a whole memory. Nothing is worked out until it is asked for, so the cache serves it."""

    def __init__(self, whole: Snapshot, audience: Audience = PUBLIC) -> None:
        gates = Gates(whole)
        self._whole = whole
        self._gate = gates(audience)
        self._answers = GatedAnswers(gates, self._gate)

    @property
    def view(self) -> Snapshot:
        return self._gate.view

    @property
    def is_public(self) -> bool:
        return self._gate.audience == PUBLIC

    def screen(self, folder: Path) -> Callable[[Path], Screened]:
        return PageScreen(self._gate, folder)

    def mask(self, text: str) -> str:
        return self._gate.mask(text)

    def kernel_environment(self, scratch: Path) -> dict[str, str]:
        return kernel_environment(self._whole.request, scratch)

    def draft(self, now: datetime) -> Publication:
        return Publication(self.view, now, self._gate.links())

    def publication(self, now: datetime) -> Publication:
        view = self.view
        with shareable(self.is_public):
            _ = view.links  # They are worked out here, so that the cache of a CI job may keep them.
        # Git reads the history while the work that needs none goes on.
        with ThreadPoolExecutor(1) as pool:
            past = pool.submit(copy_context().run, self._past)
            checkup = Checkup(self._whole, self._whole.settings.check, now)
            findings = self._answers.passed(checkup)
            verdicts = list(self._answers.verdicts())
            claims = self._gate.claims(rows_of(checkup.claims.all))
            made = Publication(
                view,
                now,
                self._gate.links(),
                findings=findings,
                claims=claims,
                categories={
                    r.uid: name
                    for r, name in judged_categories(checkup.claims).items()
                    if r.uid in view.by_uid
                },
                judged=judged_by_store(claims),
                commands=self._commands(findings, now),
                verdicts=verdicts,
                sessions=session_views(self._answers, verdicts),
                store_views={name: self._answers.store_view(name) for name in view.by_name},
                unpublished_instructions=self._projects_with_unpublished_instructions(),
                left_out=self._left_out(checkup, findings),
            )
        made.past = past.result()
        made.earlier_tokens = earlier_tokens(self._answers, made.sessions, made.past.changes, now)
        return made

    def _past(self) -> Past:
        changes = read_changes(self._whole, self.view.by_name)
        moved = list(with_moves(self._whole, changes))
        renames = self._gate.changes([change for change in changes if change.previous_uid])
        shown = self._gate.changes(moved)
        stores = [self._whole.store(name).store for name in self.view.by_name if name in self._whole.by_name]
        lost = self._gate.with_people_masked(list(removals_with_their_stores(self._whole, stores)))
        return Past(
            shown, renames, self._gate.removals(moved), lost, edited_lines(self._whole, self.view, shown)
        )

    def _commands(self, findings: list[Finding], now: datetime) -> dict[int, str]:
        """Work out the command that mends each finding. Steps come from the whole memory, as they do for `curate`."""
        whole = self._whole
        view = self.view
        commands: dict[int, str] = {}
        for step in Suggester(whole, findings, now, Plan(whole)).mending_steps():
            if step.private or step.store not in view.by_name:
                continue
            # An id is a hash of the text, so it is shown only where all that text is.
            record = view.by_uid.get(step.uid or "")
            is_open = record is not None and record.text == whole.record(step.uid or "").text
            if is_open or not step.by_id_only:
                own = step.id if is_open else f"{step.store}:{step.action}"
                only = ",".join([*(f"{step.store}:{action}" for action in step.needs), own])
                for finding in step.mends:
                    commands.setdefault(id(finding), f"memkit curate --only {shlex.quote(only)} --apply")
        return commands

    def _projects_with_unpublished_instructions(self) -> set[str]:
        shown = {contents.store.project for contents in self.view.stores}
        files = (file for file in self._gate.admitted.files if file.records)
        return shown & {file.store.project for file in files if file.privacy == Privacy.UNPUBLISHED}

    def _left_out(self, checkup: Checkup, shown: list[Finding]) -> LeftOut:
        """Count what the gate held back.

        With the findings that are shown, those that are left out make the number that `memkit check` gives.
        """
        # Where the view has every record as it is, the records need not be compared a second time.
        differs = self.view.left_out or self._gate.masked_records
        all_findings = len(checkup.of_files) + len(checkup.of_records(self._whole if differs else self.view))
        return LeftOut(
            records=self.view.left_out,
            instructions=sum(record.privacy == Privacy.UNPUBLISHED for record in self._gate.admitted.records),
            findings=max(0, all_findings - len(shown)),
            unreadable=sum(
                problem.is_of(unreadable) and bool(problem.path) for problem in self._whole.problems
            ),
            masked=self._gate.masked_records,
        )
