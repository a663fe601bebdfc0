"""Tells a moved file from one that was removed and another that was added."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from memkit.git.command import GitError
from memkit.git.log import followed
from memkit.sources.changes import Change
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped

_Place = tuple[str, str, str]
"""A commit, a store, and a path in that store."""


def with_moves(snapshot: Snapshot, changes: list[Change]) -> Iterator[Change]:
    """Turn a renamed file's changes into moves.

    History has a renamed file as a removal and an addition. Git is asked only where a commit has both.
    """
    removed = grouped(((c.commit, c.store, c.path), c) for c in changes if c.change == "removed")
    both = {key[0] for key in removed} & {c.commit for c in changes if c.change == "added"}
    names = {c.store for c in changes if c.commit in both and c.change in ("added", "removed")}
    origins: dict[_Place, _Place] = {}
    stores = (snapshot.by_name[name].store for name in sorted(names & snapshot.by_name.keys()))
    groups = grouped(((s.repository, s.commit), s) for s in stores if s.repository and s.commit)
    for (repository, head), group in groups.items():
        prefixes = {store.name: repository.prefix(store.root) for store in group}
        # Where git lacks the blobs to compare, a move counts as a removal and an addition.
        with suppress(GitError):
            origins |= {
                new: old
                for commit in followed(repository.fetching, head, sorted(set(prefixes.values())), (".md",))
                for move in commit.changes
                if move.old_path != move.path
                for old in _places(commit.id, move.old_path, prefixes)
                if old in removed
                for new in _places(commit.id, move.path, prefixes)
            }
    added = {(c.commit, c.store, c.path) for c in changes if c.change == "added"}
    origins = {new: old for new, old in origins.items() if new in added}
    moved = set(origins.values())
    taken: Counter[_Place] = Counter()
    for change in changes:
        key = change.commit, change.store, change.path
        if change.change == "added" and (origin := origins.get(key)):
            before = removed.get(origin, [])[taken[origin] :][:1]
            taken[origin] += 1
            yield change._replace(change="moved", previous_uid=before[0].uid) if before else change
        elif change.change != "removed" or key not in moved:
            yield change


def _places(commit: str, path: str, prefixes: dict[str, str]) -> list[_Place]:
    """List a repository's path as that of each store whose folder it lies in."""
    return [
        (commit, name, path[len(prefix) :]) for name, prefix in prefixes.items() if path.startswith(prefix)
    ]
