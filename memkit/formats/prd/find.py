from collections.abc import Collection, Iterable
from pathlib import Path

from memkit.formats.prd.layout import FOLDER
from memkit.formats.shared.finder import Finder, Folder, nearest, project_folder
from memkit.model.store import Store


class PrdFinder(Finder):
    anchors = (f"{FOLDER}/state",)
    suffixes = (".jsonl", ".json")

    def recognise(self, folder: Folder) -> Iterable[Store]:
        path = folder.path
        if path.name == FOLDER:
            yield self.adopt(path)
        elif path.parent.name == FOLDER and path.name == "local":
            yield Store("prd", path, path.parents[1], scope="local", tier="session", local=True)
        elif path.parent.name == FOLDER and path.name == "state":
            yield self.adopt(path.parent)

    def adopt(self, root: Path) -> Store:
        return Store("prd", root, project_folder(root))

    def skipped(self, folder: Folder) -> Collection[str]:
        if folder.path.name == FOLDER:
            return [name for name in folder.names if name != "local"]
        if folder.path.parent.name != FOLDER:
            return ()
        return folder.names

    def for_project(self, here: Path) -> Iterable[Path]:
        return nearest(here, FOLDER) or [here / FOLDER]


FINDER = PrdFinder()
