"""Identifies the code that is running, for the keys of the cache."""

import hashlib
import os
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from memkit.environment import IMPORT_TIME

_PACKAGE = Path(__file__).parents[1]


@cache
def code_version() -> str:
    """Make a hash that differs after a change to any file of memkit, to Python, or to an installed package."""
    version = hashlib.sha256(sys.version.encode())
    for folder in sys.path:
        with suppress(OSError):
            installed = (name for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info")))
            version.update(ascii(sorted(installed)).encode())
    for folder, inner, names in os.walk(_PACKAGE):
        inner[:] = sorted(set(inner) - {"__pycache__"})
        for name in sorted(names):
            with open(os.path.join(folder, name), "rb") as stream:
                version.update(name.encode() + stream.read())
                if _changed_since_import(os.stat(stream.fileno())):
                    version.update(str(IMPORT_TIME).encode())
    return version.hexdigest()[:32]


def _changed_since_import(status: os.stat_result) -> bool:
    """Tell whether this process may be running an older text of a file."""
    now = time.time_ns()
    return any(IMPORT_TIME < changed <= now for changed in (status.st_mtime_ns, status.st_ctime_ns))
