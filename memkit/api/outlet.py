"""Works out, behind the gate, all that the site needs of the whole memory."""

import shlex
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from memkit.answers.gated import GatedAnswers
from memkit.api.aside import sharing_public_texts, working_aside
from memkit.api.starts import earlier_tokens, session_views
from memkit.checks.run import Checkup, worst_first
from memkit.claims.categories import judged_categories
from memkit.claims.rows import rows_of
from memkit.curate.suggesting.remedies import remedies
from memkit.gate.audience import PUBLIC, Audience
from memkit.gate.gate import Gates
from memkit.gate.pages import PageScreen
from memkit.model.checks import unreadable
from memkit.model.finding import Finding
from memkit.privacy.reasons import Privacy
from memkit.publish.model.publication import LeftOut, Publication
from memkit.publish.notebooks.kernel import kernel_environment
from memkit.sources.pages import Screened
from memkit.sources.snapshot import Snapshot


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
        with sharing_public_texts(self._gate), working_aside(self._gate, now) as aside:
            checkup = Checkup(self._whole, self._whole.settings.check, now)
            of_files = self._gate.findings(checkup.of_files)
            made = self.draft(now)
            made.claims = self._gate.claims(rows_of(checkup.claims.judged))
            categories = judged_categories(checkup.claims).items()
            made.categories = {record.uid: name for record, name in categories if record.uid in view.by_uid}
            made.verdicts = list(self._answers.verdicts())
            made.sessions = session_views(self._answers, made.verdicts)
            made.store_views = {name: self._answers.store_view(name) for name in view.by_name}
            made.unpublished_instructions = self._projects_with_unpublished_instructions()
            compared = aside.compared()
            made.findings = worst_first([*of_files, *compared])
            made.commands = self._commands(made.findings, now)
            rest = aside.rest()
        compared_in_all = len(compared) if rest.compared_in_all is None else rest.compared_in_all
        made.left_out = self._left_out(len(checkup.of_files) + compared_in_all - len(made.findings))
        made.past = rest.past
        made.related = rest.related
        made.judged, made.unjudged = rest.claim_counts
        made.earlier_tokens = earlier_tokens(self._answers, made.sessions, made.past.changes, now)
        return made

    def _commands(self, findings: list[Finding], now: datetime) -> dict[int, str]:
        """Work out the command that mends each finding. Steps come from the whole memory, as they do for `curate`."""
        whole = self._whole
        view = self.view
        commands: dict[int, str] = {}
        for finding, step in remedies(whole, findings, now):
            if step.private or step.store not in view.by_name:
                continue
            # An id is a hash of the text, so it is shown only where all that text is.
            record = view.by_uid.get(step.uid or "")
            is_open = record is not None and record.text == whole.record(step.uid or "").text
            if is_open or not step.by_id_only:
                own = step.id if is_open else f"{step.store}:{step.action}"
                only = ",".join([*(f"{step.store}:{action}" for action in step.needs), own])
                commands.setdefault(id(finding), f"memkit curate --only {shlex.quote(only)} --apply")
        return commands

    def _projects_with_unpublished_instructions(self) -> set[str]:
        shown = {contents.store.project for contents in self.view.stores}
        files = (file for file in self._gate.admitted.files if file.records)
        return shown & {file.store.project for file in files if file.privacy == Privacy.UNPUBLISHED}

    def _left_out(self, findings: int) -> LeftOut:
        """Count what the gate held back. With those that are shown, the findings make up what `memkit check` gives."""
        return LeftOut(
            records=self.view.left_out,
            instructions=sum(record.privacy == Privacy.UNPUBLISHED for record in self._gate.admitted.records),
            findings=max(0, findings),
            unreadable=sum(
                problem.is_of(unreadable) and bool(problem.path) for problem in self._whole.problems
            ),
            masked=self._gate.masked_records,
        )
