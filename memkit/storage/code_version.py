"""Where a site's memo is kept between builds, and which code it holds for."""

import hashlib
import os
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from memkit import _IMPORTED
from memkit.storage.cache import Memo
from memkit.storage.files import write_atomically
from memkit.storage.folders import cache_folder
from memkit.text.words import digest

_PACKAGE = Path(__file__).parents[1]


@cache
def code_version() -> str:
    """Differs after a change to any file of memkit, to Python, or to the version of any installed package."""
    parts = [sys.version]
    for folder in sys.path:
        with suppress(OSError):
            parts += sorted(name for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info")))
    for folder, inner, names in os.walk(_PACKAGE):
        inner[:] = sorted(set(inner) - {"__pycache__"})
        for path in (Path(folder, name) for name in sorted(names)):
            parts += [str(path.relative_to(_PACKAGE)), hashlib.sha256(path.read_bytes()).hexdigest()]
            # This process may be running an older text of the file.
            times = (status := path.stat()).st_mtime_ns, status.st_ctime_ns
            parts += [str(_IMPORTED)] * any(_IMPORTED < changed <= time.time_ns() for changed in times)
    return digest("\0".join(parts), 32)


def _memo_file(site: Path) -> Path:
    return cache_folder() / "sites" / f"{digest(str(site), 16)}.memo"


def load_memo(site: Path) -> Memo:
    try:
        return Memo(code_version(), _memo_file(site).read_bytes())
    except OSError:
        return Memo(code_version())


def save_memo(site: Path, memo: Memo) -> None:
    with suppress(OSError):
        write_atomically(_memo_file(site), memo.as_bytes())
