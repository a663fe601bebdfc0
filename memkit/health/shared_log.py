"""Output that others will read, such as a CI job's log."""

import os
from collections.abc import Iterable
from pathlib import Path

from memkit.formats.model import Finding
from memkit.git.locations import work_tree
from memkit.sources.snapshot import Snapshot
from memkit.tables.public import for_shared_log


def for_this_job(snapshot: Snapshot, findings: Iterable[Finding]) -> list[Finding | None]:
    """Each finding as the log of the repository that we run in may show it, or None."""
    own = work_tree(Path(os.environ.get("GITHUB_WORKSPACE") or snapshot.request.here).resolve())
    return for_shared_log(snapshot, findings, own)
