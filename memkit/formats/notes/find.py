from collections.abc import Iterable
from pathlib import Path

from memkit.formats.finder import Finder, Folder, project_folder
from memkit.formats.model import Store
from memkit.git.locations import work_tree


class NotesFinder(Finder):
    anchors = ("memory-bank", ".serena/memories")

    def recognise(self, folder: Folder) -> Iterable[Store]:
        path = folder.path
        if "MEMORY.md" in folder.names:
            return
        if path.name == "memory-bank":
            yield Store("notes", path, path.parent, scope="cline")
        elif path.name == "memories" and path.parent.name == ".serena":
            yield Store("notes", path, project_folder(path), scope="serena")

    def adopt(self, root: Path) -> Store:
        return Store("notes", root, project_folder(root))

    def for_project(self, here: Path) -> Iterable[Path]:
        return [(work_tree(here) or here) / anchor for anchor in self.anchors]


FINDER = NotesFinder()
