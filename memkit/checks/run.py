"""Run the chosen checks on a snapshot."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from memkit.checks.catalogue import COMMON, all_checks, known
from memkit.checks.code.judged import without_overruled
from memkit.checks.one_store import check_store
from memkit.checks.survey import Survey
from memkit.checks.waivers import without_waived
from memkit.claims.claim import Claims
from memkit.formats.shared.checker import Inspection
from memkit.model.checks import CODE_CHECKS, git_failed
from memkit.model.finding import SEVERITIES, Cause, Finding
from memkit.sources.codebases import Codebases
from memkit.sources.loading import garbage_collection_paused
from memkit.sources.settings import CheckSettings
from memkit.sources.snapshot import Snapshot


class Checkup:
    """One run of the chosen checks on a whole memory."""

    def __init__(
        self, whole: Snapshot, settings: CheckSettings, now: datetime, network: bool = False
    ) -> None:
        self._whole = whole
        self._settings = settings
        self._now = now
        self._network = network
        self._wanted = (known(settings.select) or set(all_checks())) - known(settings.ignore)
        self._codebases = Codebases()
        self.claims = Claims(whole, self._codebases)

    def all(self) -> list[Finding]:
        return worst_first([*self.of_files, *self.of_records(self._whole)])

    def hints(self) -> list[Finding]:
        """Return what the checks of the code find, also where it is doubtful or was overruled, for a judge."""
        tests = (test for test in COMMON.tests if test.check.name in CODE_CHECKS)
        survey = self._survey(self._whole)
        with garbage_collection_paused():
            return [finding for test in tests for finding in test.run(survey) if finding.uid]

    @cached_property
    def of_files(self) -> list[Finding]:
        """The findings that take the whole memory to be right, such as where an index is cut."""
        whole = self._whole
        survey = self._survey(self._whole)
        found = list(whole.notices)
        with garbage_collection_paused():
            for contents in whole.stores:
                inspection = Inspection(
                    contents,
                    whole.stores,
                    survey.links_from,
                    self._now,
                    self._network,
                    survey.settings.start_tokens,
                    survey.codebases.of,
                )
                found += check_store(inspection, self._wanted)
            found += self._across_stores(survey, of_records=False)
        return self._finished(found)

    def of_records(self, snapshot: Snapshot) -> list[Finding]:
        """Return the findings that only compare records. Those of a view tell of nothing but its own."""
        with garbage_collection_paused():
            found = self._across_stores(self._survey(snapshot), of_records=True)
        return self._finished(found)

    def _survey(self, snapshot: Snapshot) -> Survey:
        return Survey(snapshot, self._settings, self._now, self._codebases, self.claims)

    def _across_stores(self, survey: Survey, of_records: bool) -> list[Finding]:
        tests = (test for test in COMMON.tests if test.check.name in self._wanted)
        chosen = (t for t in tests if t.subjects.scope == "memory" and t.subjects.is_public == of_records)
        return [finding for test in chosen for finding in test.run(survey)]

    def _finished(self, findings: list[Finding]) -> list[Finding]:
        whole = self._whole
        chosen = [f for f in findings if f.check in self._wanted or f.is_of(git_failed)]
        chosen = without_overruled([f for f in chosen if f.cause is not Cause.DOUBTFUL], self.claims)
        if whole.request.git_only:
            chosen = [finding for finding in chosen if not finding.personal]
        return [
            replace(f, message=whole.mask(f.message), fix=whole.mask(f.fix))
            for f in without_waived(whole, chosen)
        ]


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(
        findings,
        key=lambda f: (SEVERITIES.index(f.severity), f.store, f.path or "", f.line or 0, f.check, f.message),
    )
