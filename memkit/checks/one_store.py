"""Runs the tests that look at one store: those for every format, and its own format's."""

from dataclasses import replace
from functools import cache, partial

from memkit.checks.catalogue import COMMON
from memkit.checks.files.content import conflict_line
from memkit.formats import FORMATS
from memkit.formats.shared.checker import Checker, Inspection, Test
from memkit.git.command import GitError
from memkit.model.checks import Findings, git_failure, home_path, invalid_record
from memkit.model.contents import Contents
from memkit.model.finding import Finding


def check_store(inspection: Inspection, wanted: set[str]) -> list[Finding]:
    contents = inspection.contents
    run = _Run(inspection, wanted)
    # Conflict markers are why a file cannot be parsed, so they are all that is said of it.
    conflicted = cache(lambda path: path in contents.files and conflict_line(contents.files[path]))
    common = [*(problem for problem in _problems(contents) if not conflicted(problem.path)), *run.common()]
    own = [f for f in run.own() if not (f.is_of(invalid_record) and conflicted(f.path))]
    own += [git_failure(contents.store, "some checks did not run", error) for error in run.failures[:1]]
    # The owner's verdict on a record says all that the general one would.
    judged = {
        (f.check, f.uid)
        for f in own
        if f.uid and f.severity == "error" and f.is_of(invalid_record, home_path)
    }
    return [*contents.notices, *(found for found in common if (found.check, found.uid) not in judged), *own]


class _Run:
    def __init__(self, inspection: Inspection, wanted: set[str]) -> None:
        self._inspection = inspection
        self._wanted = wanted
        self.failures: list[GitError] = []

    def common(self) -> Findings:
        """Run the tests for every format. Those on single files look at nothing else, so the cache keeps theirs."""
        tests = self._wanted_of(COMMON)
        of_files = [test for test in tests if test.subjects.scope == "file"]
        work = partial(self._all_or_none, of_files)
        yield from self._inspection.contents.recall("of files", (_names(of_files),), list[Finding], work)
        yield from self._as_many_as_work([test for test in tests if test not in of_files])

    def own(self) -> Findings:
        checker = FORMATS[self._inspection.store.format].checker or Checker()
        tests = self._wanted_of(checker)
        try:
            return checker.recall(self._inspection, _names(tests), partial(self._all_or_none, tests))
        except GitError:
            return self._as_many_as_work(tests)  # The cache must not keep only a part of the findings.

    def _wanted_of(self, checker: Checker) -> list[Test]:
        return [t for t in checker.tests if t.check.name in self._wanted and t.subjects.scope != "memory"]

    def _all_or_none(self, tests: list[Test]) -> list[Finding]:
        return [finding for test in tests for finding in test.run(self._inspection)]

    def _as_many_as_work(self, tests: list[Test]) -> Findings:
        for test in tests:
            try:
                yield from test.run(self._inspection)
            except GitError as error:
                self.failures.append(error)


def _names(tests: list[Test]) -> str:
    return " ".join(test.check.name for test in tests)


def _problems(contents: Contents) -> Findings:
    """Yield what reading met, each with the record that is now known to be there."""
    for file in contents.files.values():
        for problem in file.problems:
            record = file.record_at(problem.line)
            yield replace(problem, uid=record.uid if record else None)
