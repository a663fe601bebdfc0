"""Every check."""

from collections.abc import Iterable

from memkit.errors import UsageError
from memkit.formats import FORMATS, checks
from memkit.formats.checker import Checker
from memkit.formats.checks import Check
from memkit.health import citations, conflicts, content, pages, promotion, references, repeats, repository

COMMON = Checker(
    citations.CHECKER,
    content.CHECKER,
    references.CHECKER,
    repeats.CHECKER,
    repository.CHECKER,
    promotion.CHECKER,
    conflicts.CHECKER,
    pages.CHECKER,
)


def by_owner() -> dict[str, list[Check]]:
    """Under each format's label. Those that no format owns come first, under the empty one."""
    shared = [value for value in vars(checks).values() if isinstance(value, Check)]
    own = {format.label: format.checker.checks for format in FORMATS.values() if format.checker}
    return {"": [*COMMON.checks, *shared], **own}


def all_checks() -> dict[str, Check]:
    return {check.name: check for owned in by_owner().values() for check in owned}


def known(names: Iterable[str] | str) -> set[str]:
    given = {names} if isinstance(names, str) else set(names)
    if unknown := sorted(given - all_checks().keys()):
        raise UsageError(f"No check is called {unknown[0]!r}. `memkit check --list` shows the names.")
    return given
