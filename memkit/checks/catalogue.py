"""Every check."""

from collections.abc import Iterable

from memkit.checks.agreement import conflicts, promotion, repeats
from memkit.checks.code import commands, judged, names, paths, positions, versions
from memkit.checks.files import content, losses, pages, references
from memkit.errors import UsageError
from memkit.formats import FORMATS
from memkit.formats.shared.checker import Checker
from memkit.model import checks
from memkit.model.checks import Check

COMMON = Checker(
    paths.CHECKER,
    positions.CHECKER,
    names.CHECKER,
    commands.CHECKER,
    versions.CHECKER,
    judged.CHECKER,
    content.CHECKER,
    references.CHECKER,
    repeats.CHECKER,
    losses.CHECKER,
    promotion.CHECKER,
    conflicts.CHECKER,
    pages.CHECKER,
)


def by_owner() -> dict[str, list[Check]]:
    """List the checks under each format's label. Those that no format owns come first, under the empty one."""
    shared = [value for value in vars(checks).values() if isinstance(value, Check)]
    own = {format.label: format.checker.checks for format in FORMATS.values() if format.checker}
    return {"": [*COMMON.checks, *shared], **own}


def all_checks() -> dict[str, Check]:
    return {check.name: check for owned in by_owner().values() for check in owned}


def known(chosen: Iterable[str] | str) -> set[str]:
    given = {chosen} if isinstance(chosen, str) else set(chosen)
    unknown = sorted(given - all_checks().keys())
    if unknown:
        raise UsageError(f"No check is called {unknown[0]!r}. `memkit check --list` shows the names.")
    return given
