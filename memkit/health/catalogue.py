"""Every check's name."""

from collections.abc import Iterable

from memkit.formats import FORMATS

COMMON_CHECKS = {
    "unreadable": "A file or a line cannot be read.",
    "invalid-record": "A record breaks its format's rules.",
    "secret": "A credential.",
    "home-path": "Shared memory names a person's home folder.",
    "conflict-marker": "Git's conflict markers.",
    "broken-link": "A link or reference inside a store leads nowhere.",
    "orphan": "No chain of links or mentions leads from the index to a topic file.",
    "over-budget": "Records that agents are never shown, because they lie past a limit.",
    "duplicate": "The same or nearly the same text, in any stores.",
    "contradiction": "Near-identical statements that differ by a negation, number or version.",
    "dangling-supersedes": "A record replaces, or is replaced by, one that does not exist.",
    "supersede-cycle": "Records that replace each other, so that none is live.",
    "stale": "A live record is older than its category's limit.",
    "missing-source": "A cited repository file is gone.",
    "vanished": "A file or an entry with an id is in a git ref but no longer on disk.",
    "promotion-due": "A pattern in several events that no curated file covers.",
    "store-name": "Two stores have one name.",
    "undated": "Git could not supply dates, as in a shallow clone.",
    "unreachable": "A source was left out under `--allow-missing`.",
    "unfinished-apply": "An apply was interrupted, and the next write will settle it.",
}


def all_checks() -> dict[str, str]:
    own = (format.checker.checks for format in FORMATS.values() if format.checker)
    return COMMON_CHECKS | {name: text for checks in own for name, text in checks.items()}


def known(names: Iterable[str] | str) -> set[str]:
    given = {names} if isinstance(names, str) else set(names)
    if unknown := sorted(given - all_checks().keys()):
        raise ValueError(f"No check is called {unknown[0]!r}. `memkit check --list` shows the names.")
    return given
