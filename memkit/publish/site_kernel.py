"""How a notebook that is run for the site learns which memory it may see."""

import os
import pickle
from pathlib import Path

from memkit.sources.snapshot import Request

_VARIABLE = "MEMKIT_SITE_REQUEST"


def kernel_environment(request: Request, scratch: Path) -> dict[str, str]:
    """With a state folder of its own, so that the notebook's applies and undos never meet the user's."""
    (scratch / "request").write_bytes(pickle.dumps(request))
    return {**os.environ, _VARIABLE: str(scratch / "request"), "MEMKIT_STATE_DIR": str(scratch / "state")}


def site_request() -> Request | None:
    path = os.environ.get(_VARIABLE)
    return pickle.loads(Path(path).read_bytes()) if path else None
