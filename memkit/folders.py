"""memkit's own folders. Neither is inside a store."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """May be deleted at any time."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("MEMKIT_CACHE_DIR") or user_cache_path("memkit"))


def state_folder() -> Path:
    """The journal of the last apply, dismissed suggestions, and what hooks have delivered."""
    from platformdirs import user_state_path

    return Path(os.environ.get("MEMKIT_STATE_DIR") or user_state_path("memkit"))
