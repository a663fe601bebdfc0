import os
from collections.abc import Collection, Iterable
from pathlib import Path

from memkit.formats.instructions.definitions import is_definition
from memkit.formats.instructions.places import FIRST_PARTS, NEAR_MISSES, PLACES, TOOLS, owner_of
from memkit.formats.shared.finder import Finder, Folder
from memkit.git.locations import work_tree
from memkit.model.store import HOME_PROJECT, Store


def _has_instructions(folder: Path, places: Iterable[str] = PLACES) -> bool:
    return any(os.path.lexists(folder / place) for place in places)


class InstructionsFinder(Finder):
    def claims(self, paths: Collection[str]) -> list[str]:
        return [
            path for path in paths if (owner_of(path) or is_definition(path)) and "node_modules/" not in path
        ]

    def recognise(self, folder: Folder) -> Iterable[Store]:
        """Yield the store that a folder's instruction files belong to.

        A store is a whole repository. Outside git it starts at the topmost folder that has such a file.
        """
        path = folder.path
        top = folder.top or folder.path
        for name, tool in TOOLS.items():
            if path == top and path == tool.home_folder():
                if _has_instructions(path, tool.personal):
                    yield Store("instructions", path, project=HOME_PROJECT, scope=name, tier="operator")
                return
        if FIRST_PARTS.isdisjoint(folder.names):
            return
        if not (_has_instructions(path) or (".git" in folder.names and _has_instructions(path, NEAR_MISSES))):
            return
        home = Path.home().resolve()
        within = [above for above in (path, *path.parents) if above.is_relative_to(top) and above != home]
        root = work_tree(path) or next(
            (above for above in reversed(within) if _has_instructions(above)), None
        )
        if root is None or root == home or not root.is_relative_to(top):
            return
        # The tools' own folders in the home folder are personal, and hold no project.
        is_tools_own = root.is_relative_to(home) and root.relative_to(home).as_posix().startswith(".")
        if not is_tools_own or (root / ".git").exists():
            yield self.adopt(root)

    def adopt(self, root: Path) -> Store:
        return Store("instructions", root, root, among_code=True)

    def for_project(self, here: Path) -> Iterable[Path]:
        return [work_tree(here) or here, *(tool.home_folder() for tool in TOOLS.values())]


FINDER = InstructionsFinder()
