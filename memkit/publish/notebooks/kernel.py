"""How a notebook that memkit runs for others learns which memory it may see."""

import os
import pickle
from pathlib import Path
from typing import NamedTuple

from memkit.sources.snapshot import Request

_VARIABLE = "MEMKIT_KERNEL_TASK"


class KernelTask(NamedTuple):
    site_request: Request | None
    """What the site was loaded from. None for a notebook that is no part of a site."""


def kernel_environment(site_request: Request | None, scratch: Path) -> dict[str, str]:
    """Return the variables for a kernel.

    It has its own state folder, so its applies and undos never meet the user's.
    """
    (scratch / "task").write_bytes(pickle.dumps(KernelTask(site_request)))
    return {**os.environ, _VARIABLE: str(scratch / "task"), "MEMKIT_STATE_DIR": str(scratch / "state")}


def kernel_task() -> KernelTask | None:
    path = os.environ.get(_VARIABLE)
    if not path:
        return None
    task: KernelTask = pickle.loads(Path(path).read_bytes())
    return task
