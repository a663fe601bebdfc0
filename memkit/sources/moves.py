"""Tells a moved file from one that was removed and another that was added."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from memkit.git.command import GitError
from memkit.git.log import followed
from memkit.sources.changes import Change
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped


def with_moves(snapshot: Snapshot, changes: list[Change]) -> Iterator[Change]:
    """Turn a renamed file's changes into moves.

    History has a renamed file as a removal and an addition. Git is asked only where a commit has both.
    """
    removed = grouped(((c.commit, c.store, c.path), c) for c in changes if c.change == "removed")
    removing = {key[:2] for key in removed}
    names = {c.store for c in changes if c.change == "added" and (c.commit, c.store) in removing}
    origins: dict[tuple[str, str, str], tuple[str, str, str]] = {}
    stores = (snapshot.by_name[name].store for name in sorted(names & snapshot.by_name.keys()))
    groups = grouped(((s.repository, s.commit), s) for s in stores if s.repository and s.commit)
    for (repository, head), group in groups.items():
        prefixes = {store.name: repository.prefix(store.root) for store in group}
        # Where git lacks the blobs to compare, a move counts as a removal and an addition.
        with suppress(GitError):
            origins |= {
                (commit.id, name, move.path[len(prefix) :]): (commit.id, name, move.old_path[len(prefix) :])
                for commit in followed(repository.fetching, head, sorted(set(prefixes.values())), (".md",))
                for move in commit.changes
                if move.old_path != move.path
                for name, prefix in prefixes.items()
                if move.path.startswith(prefix) and move.old_path.startswith(prefix)
            }
    moved = set(origins.values())
    taken: Counter[tuple[str, str, str]] = Counter()
    for change in changes:
        key = change.commit, change.store, change.path
        if change.change == "added" and (origin := origins.get(key)):
            before = removed.get(origin, [])[taken[origin] :][:1]
            taken[origin] += 1
            yield change._replace(change="moved", previous_uid=before[0].uid) if before else change
        elif change.change != "removed" or key not in moved:
            yield change
