"""The lines that the latest edits wrote, as far as the records still have them."""

from collections.abc import Sequence
from contextlib import suppress

from memkit.git.command import GitError
from memkit.git.log import added_lines
from memkit.sources.changes import Change
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped

_LATEST_EDITS = 300


def edited_lines(
    whole: Snapshot, view: Snapshot, changes: Sequence[Change]
) -> dict[tuple[str, str], list[str]]:
    """Return the lines of each edit, by its commit and its uid.

    They are taken from the view, so nothing is returned that was since removed, masked or made private.
    """
    edits = [c for c in changes if c.change == "edited" and c.uid in view.by_uid][-_LATEST_EDITS:]
    stores = ((whole.by_name[edit.store].store, edit) for edit in edits)
    found = {}
    for (repository, head), own in grouped(
        ((s.repository, s.commit), (s, edit)) for s, edit in stores
    ).items():
        if repository is None or head is None:
            continue
        by_place = grouped(((edit.commit, repository.prefix(s.root) + edit.path), edit) for s, edit in own)
        with suppress(GitError):  # A partial clone lacks old versions.
            for addition in added_lines(repository, head, sorted({path for _, path in by_place})):
                written = {line.decode(errors="replace").strip() for line in addition.lines}
                for edit in by_place.get((addition.commit, addition.path), ()):
                    lines = map(str.strip, view.by_uid[edit.uid].body.split("\n"))
                    found[edit.commit, edit.uid] = [line for line in lines if line and line in written]
    return found
