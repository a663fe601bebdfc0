"""Run the chosen checks on a snapshot."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import cache, cached_property, partial

from memkit.checks.catalogue import COMMON, all_checks, known
from memkit.checks.code.judged import without_overruled
from memkit.checks.files.content import conflict_line
from memkit.checks.survey import Survey
from memkit.checks.waivers import without_waived
from memkit.claims.claim import Claims
from memkit.formats import FORMATS
from memkit.formats.shared.checker import Checker, Inspection, Test
from memkit.git.command import GitError
from memkit.model.checks import CODE_CHECKS, Findings, git_failed, git_failure, home_path, invalid_record
from memkit.model.contents import Contents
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
                found += _check_store(inspection, self._wanted)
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


def _check_store(inspection: Inspection, wanted: set[str]) -> list[Finding]:
    contents = inspection.contents
    checker = FORMATS[inspection.store.format].checker or Checker()
    failures: list[GitError] = []

    def chosen(of: Checker) -> list[Test]:
        return [test for test in of.tests if test.check.name in wanted and test.subjects.scope != "memory"]

    def run_each(tests: list[Test]) -> Findings:
        for test in tests:
            try:
                yield from test.run(inspection)
            except GitError as error:
                failures.append(error)

    def run_own() -> list[Finding]:
        tests = chosen(checker)
        try:
            return checker.recall(inspection, _names(tests), partial(_run, tests, inspection))
        except GitError:
            return list(run_each(tests))  # A part of the findings is not kept.

    def run_common() -> Findings:
        # Those on single files look at nothing else.
        of_files = [test for test in chosen(COMMON) if test.subjects.scope == "file"]
        yield from contents.recall(
            "of files", (_names(of_files),), list[Finding], partial(_run, of_files, inspection)
        )
        yield from run_each([test for test in chosen(COMMON) if test not in of_files])

    # Conflict markers are why a file cannot be parsed, so they are all that is said of it.
    conflicted = cache(lambda path: path in contents.files and conflict_line(contents.files[path]))
    common = [
        *(problem for problem in _problems(contents) if not conflicted(problem.path)),
        *run_common(),
    ]
    own = [
        finding for finding in run_own() if not (finding.is_of(invalid_record) and conflicted(finding.path))
    ]
    own += [git_failure(contents.store, "some checks did not run", error) for error in failures[:1]]
    # The owner's verdict on a record says all that the general one would.
    judged = {
        (f.check, f.uid)
        for f in own
        if f.uid and f.severity == "error" and f.is_of(invalid_record, home_path)
    }
    return [*contents.notices, *(found for found in common if (found.check, found.uid) not in judged), *own]


def _run(tests: list[Test], inspection: Inspection) -> list[Finding]:
    return [finding for test in tests for finding in test.run(inspection)]


def _names(tests: list[Test]) -> str:
    return " ".join(test.check.name for test in tests)


def _problems(contents: Contents) -> Findings:
    """Yield what reading met, each with the record that is now known to be there."""
    for file in contents.files.values():
        for problem in file.problems:
            record = file.record_at(problem.line)
            yield replace(problem, uid=record.uid if record else None)
