"""What went with a subagent's whole folder. No store is left to have that in its history."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memkit.git.log import commits
from memkit.model.contents import Contents
from memkit.model.store import Store
from memkit.sources.changes import Change, read_changes
from memkit.sources.snapshot import Snapshot

_FOLDER = ".claude/agent-memory"
_OWN_FOLDER = re.compile(rf"{re.escape(_FOLDER)}/[^/]+(?=/)")


def removals_with_their_stores(whole: Snapshot, shown: list[Store]) -> Iterator[Change]:
    """Yield the removals of public notes in lost stores. Each is put down to a shown store of the same repository."""
    loaded = {contents.store.root for contents in whole.stores}
    for repository, store in {store.repository: store for store in shown if store.commit}.items():
        if repository is None or store.commit is None:
            continue
        log = commits(repository, store.commit, [_FOLDER])
        folders = {found[0] for c in log for change in c.changes if (found := _OWN_FOLDER.match(change.path))}
        roots = sorted({repository.root / folder for folder in folders} - loaded)
        lost = [
            Contents(
                replace(store, format="claude", root=root, name=str(root), among_code=False, agent=root.name),
                {},
            )
            for root in roots
            if not root.exists()
        ]
        for change in read_changes(replace(whole, stores=lost), {contents.store.name for contents in lost}):
            if change.change == "removed" and not change.may_be_private:
                yield change._replace(store=store.name, uid="", path="")
