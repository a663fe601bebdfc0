"""The hashes that stand for paths and names, so that a tally can be kept without them."""

import os
import re
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path

from memkit.git.locations import primary_checkout, work_tree

_CLAUDES_WORKTREE = re.compile(r"(.*?)/\.claude/worktrees/[^/]+")


def id_of(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=7).digest())


def skill_id(name: str) -> int:
    """Return the id of a skill or a command, which share their names."""
    return id_of(f"skill {name}")


def subagent_id(name: str) -> int:
    return id_of(f"subagent {name}")


class Checkout:
    """The repository that a folder lies in. A path in any of its worktrees gets the id that it has in the first."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = _real(str(folder))
        # Claude Code removes its own worktrees when it is done, so only their path tells of them.
        removed = _CLAUDES_WORKTREE.match(self.folder)
        found = work_tree(Path(self.folder))
        self.is_in_git = bool(removed or found)
        if removed:
            self.top, self._primary = removed[0], removed[1]
        elif found:
            self.top, self._primary = str(found), str(primary_checkout(found))
        else:
            self.top = self._primary = self.folder
        self.file_id = lru_cache(maxsize=4096)(self._file_id)

    @property
    def id(self) -> int:
        return id_of(self._primary)

    def ids_upwards(self) -> list[int]:
        """List the ids that its project could have. Without git, that may be any folder above."""
        above = () if self.is_in_git else Path(self.folder).parents
        return [self.id, *(id_of(str(folder)) for folder in above)]

    def _file_id(self, path: str) -> int:
        real = _real(os.path.join(self.folder, path))
        if real.startswith(self.top + os.sep):
            real = _real(self._primary + real.removeprefix(self.top))
        return id_of(real)


def _real(path: str) -> str:
    return os.path.realpath(path.replace("\0", ""))
