"""The commit after which a piece of evidence stopped holding."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

import msgspec

from memkit.claims.evidence import Evidence, Tester
from memkit.claims.quotes import text_of
from memkit.git.codebase import Codebase
from memkit.git.log import Commit
from memkit.git.removals import changes_of
from memkit.storage.cache import recall
from memkit.text.groups import grouped

_MOST_COMMITS = 5000
_MOST_VERSIONS = 400
"""How many changes of files are read for one piece of evidence. A wide glob may have thousands."""
_AT_ONCE = 20


class Cause(NamedTuple):
    """A commit, or else what is known instead."""

    commit: str = ""
    day: str = ""
    is_uncommitted: bool = False


class _Change(NamedTuple):
    commit: Commit
    old_blob: str | None
    new_blob: str | None


def causes_of(code: Codebase, broken: Iterable[tuple[Evidence, str]]) -> dict[Evidence, Cause]:
    """Find the cause for each piece of evidence that fails. Each comes with the commit at which it was verified."""
    since = dict(broken)

    def find_all() -> list[Cause]:
        found = dict.fromkeys(_only_broken_on_disk(code, list(since)), Cause(is_uncommitted=True))
        for base, pieces in grouped((base, e) for e, base in since.items() if e not in found).items():
            changes = _changes_since(code, base)
            found |= {evidence: _cause(code, evidence, changes) for evidence in pieces}
        return [found[evidence] for evidence in since]

    if code.repository.is_partial or code.repository.shallow_commits:
        return dict(zip(since, find_all(), strict=True))
    parts = (code.commit, code.state, msgspec.msgpack.encode(list(since.items())))
    return dict(zip(since, recall("causes", parts, list[Cause], find_all), strict=True))


def _only_broken_on_disk(code: Codebase, pieces: list[Evidence]) -> list[Evidence]:
    committed = Tester(Codebase(code.repository, code.commit, on_disk=False))
    if committed.code.state == code.state:
        return []
    committed.read(path for piece in pieces for path in committed.searched_by(piece))
    return [piece for piece in pieces if not committed.cannot_read(piece) and not committed.fault(piece)]


def _changes_since(code: Codebase, base: str) -> dict[str, list[tuple[int, _Change]]]:
    """List each path's changes, numbered from the newest. A squashed branch's commit may be unknown here."""
    repository = code.repository
    known = re.fullmatch(r"[0-9a-f]{7,64}", base) and repository.resolve(base)
    span = [code.commit, *([f"^{known}"] if known else [])]
    listed = repository.run("rev-list", "--no-merges", "--date-order", f"-{_MOST_COMMITS}", *span, "--")
    ages = {id: age for age, id in enumerate(listed.decode().split()) if id not in repository.shallow_commits}
    found = []
    for commit in changes_of(repository, ages):
        for change in commit.changes:
            sides = [(change.path, change.old_blob, change.new_blob)]
            if change.path != change.old_path:
                sides = [(change.old_path, change.old_blob, None), (change.path, None, change.new_blob)]
            found += [(path, (ages[commit.id], _Change(commit, old, new))) for path, old, new in sides]
    return grouped(found)


def _cause(code: Codebase, evidence: Evidence, by_path: dict[str, list[tuple[int, _Change]]]) -> Cause:
    """Return the newest commit that made a change against the evidence."""
    paths = [evidence.file] if evidence.file else filter(evidence.covers, by_path)
    aged = sorted((pair for path in paths for pair in by_path.get(path, ())), key=lambda pair: pair[0])
    changes = [change for _, change in aged]
    against = _against(code, evidence, changes)
    # Evidence of an absence also fails once there is no file left to search.
    removals = (change for change in changes if evidence.absent and not change.new_blob)
    change = next(against, None) or next(removals, None)
    if change is None:
        return Cause()
    return Cause(change.commit.id, f"{change.commit.time:%Y-%m-%d}")


def _marked(
    code: Codebase, evidence: Evidence, changes: list[_Change]
) -> Iterator[tuple[_Change, bool, bool]]:
    """Yield each change, with whether the file had what is looked for before it, and after."""
    if not evidence.text:
        yield from ((change, bool(change.old_blob), bool(change.new_blob)) for change in changes)
        return
    pending = islice(changes, _MOST_VERSIONS)
    while batch := list(islice(pending, _AT_ONCE)):
        blobs = code.blobs(blob for change in batch for blob in (change.old_blob, change.new_blob) if blob)
        has_text = {id for id, data in blobs.items() if evidence.found_in(text_of(data))}
        yield from ((change, change.old_blob in has_text, change.new_blob in has_text) for change in batch)


def _against(code: Codebase, evidence: Evidence, changes: list[_Change]) -> Iterator[_Change]:
    """Yield the changes that broke the evidence, newest first."""
    marked = _marked(code, evidence, changes)
    if evidence.count is None:
        should_have = not (evidence.absent or evidence.missing)
        yield from (change for change, had, has in marked if had == should_have != has)
        return
    # Count back through the commits, to those before which the count was right.
    number = len(Tester(code).matched_by(evidence))
    for _, of_one_commit in groupby(marked, lambda mark: mark[0].commit.id):
        marks = list(of_one_commit)
        number -= sum(has - had for _, had, has in marks)
        if number == evidence.count:
            yield marks[0][0]
