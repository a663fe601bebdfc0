"""memkit's own folders, neither of which is inside a store, and the paths that a user gives."""

import os
from pathlib import Path

from memkit.errors import MemkitError

StrPath = str | os.PathLike[str]


def user_path(path: StrPath) -> Path:
    """Expand `~` in a user's path. Unlike `Path.expanduser`, it takes a name such as `~old.csv` as it stands."""
    return Path(os.path.expanduser(path))


def cache_place() -> Path:
    """Return where the cache is, for reading. The folder may not exist."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("MEMKIT_CACHE_DIR") or user_cache_path("memkit"))


def cache_folder() -> Path:
    """Return the cache's folder, ready for writing. Where the home folder cannot be written, it is a temporary one."""
    folder = cache_place()
    if _can_write(folder):
        return folder
    if os.environ.get("MEMKIT_CACHE_DIR"):
        raise MemkitError(f"{folder} cannot be written. Set MEMKIT_CACHE_DIR to a folder that can.")
    import atexit
    import shutil
    import tempfile

    # Through the variable, later calls and a notebook's kernel find the same one.
    os.environ["MEMKIT_CACHE_DIR"] = temporary = tempfile.mkdtemp(prefix="memkit-cache-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return Path(temporary)


def state_folder() -> Path:
    """Return the folder for the journal of applies, dismissed suggestions, and what hooks have delivered."""
    from platformdirs import user_state_path

    return Path(os.environ.get("MEMKIT_STATE_DIR") or user_state_path("memkit"))


def writable_state_folder(inner: str = "") -> Path:
    folder = state_folder() / inner
    if not _can_write(folder):
        raise MemkitError(
            f"memkit keeps its journal in {state_folder()}, which cannot be written, so nothing was changed. "
            "Set MEMKIT_STATE_DIR to a folder that can."
        )
    return folder


def _can_write(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError:
        return False
    return os.access(folder, os.W_OK)
