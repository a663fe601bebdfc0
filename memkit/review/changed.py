"""The passages that a git ref does not have."""

import logging
from dataclasses import replace

from memkit.errors import UsageError
from memkit.model.passages import passages_of
from memkit.sources.past import commit_at, read_at
from memkit.sources.snapshot import Snapshot
from memkit.text.words import listing, one_line


def changed_since(snapshot: Snapshot, ref: str) -> set[tuple[str, int]]:
    """Return the uid and line of each passage that changed, also uncommitted.

    Text that only moved within its store has not.
    """
    changed: set[tuple[str, int]] = set()
    unknown = []
    for name, contents in snapshot.by_name.items():
        store = contents.store
        repository = contents.store.repository
        commit = commit_at(repository, ref) if repository else None
        if repository is None or commit is None:
            unknown.append(name)
            continue
        # As in a pull request, what the other branch has changed since the fork is not this one's change.
        commit = repository.ask("merge-base", commit, store.commit or "HEAD") or commit
        then = read_at(
            replace(store, commit=commit, read_only="it is a past version", is_from_git=True), commit
        )
        known = {one_line(p.text) for record in then.records if record.live for p in passages_of(record)}
        now = (passage for record in contents.records for passage in passages_of(record))
        changed.update((p.record.uid, p.line) for p in now if one_line(p.text) not in known)
    if unknown and len(unknown) == len(snapshot.by_name):
        raise UsageError(
            f"No store's repository has a commit for {ref!r}. Give a git ref, and in CI fetch it."
        )
    if unknown:
        named = listing([name for name in unknown if not snapshot.by_name[name].store.private])
        logging.getLogger("memkit").warning(
            "Stores with no commit for %r count as unchanged: %s.", ref, named or "private ones"
        )
    return changed
