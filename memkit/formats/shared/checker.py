"""How checks are written, and what formats' checks share.

A decorator makes a test into a `Check`: the function names it, and its docstring describes it.

    @CHECKER.record("note", "a title of 300 characters", fix="Shorten it.")
    def long_title(record: Record) -> Findings: ...  # yields long_title.at(record, message)
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, NamedTuple, Self, TypeVar

from memkit.git.codebase import Codebase
from memkit.markdown.references import find_references
from memkit.model.checks import Check, Findings, Scope, Severity, duplicate_id, over_budget, store_ignored
from memkit.model.contents import Contents
from memkit.model.finding import Finding
from memkit.model.links import Link
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.model.view import CUT, View
from memkit.secrets.finder import mask_secrets
from memkit.text.groups import grouped
from memkit.text.words import clip, count, digest, listing

T = TypeVar("T")
U = TypeVar("U")


@dataclass
class SharedWork:
    _done: dict[object, Any] = field(default_factory=dict, init=False)

    def once(self, work: Callable[[Self], T]) -> T:
        """Do work that several checks need when the first of them asks, and keep its result."""
        if work not in self._done:
            self._done[work] = work(self)
        result: T = self._done[work]
        return result


@dataclass
class Inspection(SharedWork):
    """One store under check, and what lies around it."""

    contents: Contents
    stores: Sequence[Contents]
    links_from: Callable[[Store], list[Link]]
    now: datetime
    network: bool
    start_tokens: int
    """The most that a project should make an agent read at start."""
    code_of: Callable[[Store], Codebase | None]

    @property
    def store(self) -> Store:
        return self.contents.store


@dataclass(frozen=True)
class Subjects(Generic[T]):
    """The things that a test is called on, one at a time. It is the decorator that makes a check."""

    checker: Checker
    scope: Scope
    find: Callable[[Any], Iterable[T]]
    is_public: bool = False
    """They hold nothing that the reader may not see, so findings in them need not pass the gate."""

    def each(self, parts: Callable[[T], Iterable[U]], scope: Scope | None = None) -> Subjects[U]:
        return Subjects(
            self.checker, scope or self.scope, lambda of: (p for s in self.find(of) for p in parts(s))
        )

    def where(self, holds: Callable[[T], object]) -> Subjects[T]:
        return Subjects(self.checker, self.scope, lambda of: filter(holds, self.find(of)))

    def __call__(
        self, severity: Severity, example: str, *, fix: str, varies: str = ""
    ) -> Callable[[Callable[[T], Findings]], Check]:
        def define(test: Callable[[T], Findings]) -> Check:
            name = test.__name__.replace("_", "-")
            check = Check(name, severity, self.scope, test.__doc__ or "", example, fix, varies, test)
            self.adds_to(check)(test)
            return check

        return define

    def adds_to(self, check: Check) -> Callable[[Callable[[T], Findings]], None]:
        """Return the decorator for a further test of a check that is defined elsewhere."""
        return lambda test: self.checker.tests.append(Test(check, self, test))


class Test(NamedTuple):
    check: Check
    subjects: Subjects[Any]
    function: Callable[[Any], Findings]

    def run(self, inspection: SharedWork) -> Findings:
        return (found for subject in self.subjects.find(inspection) for found in self.function(subject))


class Checker:
    """The tests of one format or module. They pass over the stores that `applies` refuses."""

    def __init__(self, *included: Checker, applies: Callable[[Inspection], object] = lambda _: True) -> None:
        self.tests: list[Test] = [test for checker in included for test in checker.tests]
        self.store = Subjects[Inspection](self, "store", lambda inspection: [inspection]).where(applies)
        self.file = self.store.each(lambda inspection: inspection.contents.files.values(), "file")
        self.record = self.file.each(lambda file: file.records)

    def recall(self, inspection: Inspection, names: str, work: Callable[[], list[Finding]]) -> list[Finding]:
        """Return what `work` finds by the tests of the checks that are named. Slow tests may take it from the cache."""
        return work()

    @property
    def checks(self) -> list[Check]:
        """The checks that it defines."""
        return [test.check for test in self.tests if test.function is test.check.test]


def quoted(text: str) -> str:
    return f"`{clip(mask_secrets(text), 80)}`"


def on_disk(subject: Inspection | Contents) -> bool:
    """Tell whether the store's work tree is the user's own, so that the state of that tree is worth a finding."""
    return subject.store.read_only is None


def cut_records(view: View, contents: Contents) -> list[Record]:
    return [record for record in contents.records if view.states.get(record) == CUT]


def never_shown(view: View, store: Store, lost: list[Record], **fields: Any) -> Findings:
    """Report the records that lie past a budget.

    Private records get a finding of their own, so that the other can be published.
    """
    budget = view.tightest(store.name)
    assert budget is not None
    for private in (False, True):
        group = [record for record in lost if record.private == private]
        if group:
            message = (
                f"needs {budget.used:,} of {budget.limit:,} {budget.unit}, so agents are never shown "
                f"{count(len(group), 'record')}: {listing([_describe(record) for record in group], 20)}"
            )
            others = tuple(record.uid for record in group[1:])
            yield over_budget.at(group[0], message, others=others, subject=digest(" ".join(others)), **fields)


def _describe(record: Record) -> str:
    if record.shape == "file":
        return record.path
    targets = [ref.target for ref in find_references(record.body) if ref.kind != "path"]
    if record.kind == "pointer" and targets:
        name = targets[0]
    else:
        name = f'"{clip(mask_secrets(record.title), 50)}"'
    return f"{name} (line {record.line})"


def duplicate_ids(inspection: Inspection, fix: str = duplicate_id.fix) -> Findings:
    groups = grouped((r.base_id, r) for r in inspection.contents.records if r.kind != "message")
    for shared, (first, *repeats) in groups.items():
        if repeats:
            message = f"the id {shared} is also used at {first.path}:{first.line}"
            yield duplicate_id.at(repeats[0], message, fix=fix, others=(first.uid,))


def ignored_store(store: Store, probe: str, fix: str) -> Findings:
    if store.repository and store.repository.ignored([store.repository.prefix(store.root) + probe]):
        yield store_ignored.at(store, "git ignores this store, so new memory is never shared", fix=fix)
