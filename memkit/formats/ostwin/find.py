import os
from collections.abc import Iterable
from pathlib import Path

from memkit.formats.ostwin.layout import CHANNEL, LEDGER
from memkit.formats.shared.finder import Finder, Folder, nearest, project_folder, variable
from memkit.model.store import Store


def _project_root(here: Path) -> Path:
    found = nearest(here, ".agents")
    return variable("AGENT_OS_ROOT") or (found[0].parent if found else here)


class OstwinFinder(Finder):
    anchors = (LEDGER,)
    suffixes = (".jsonl", ".json")

    def recognise(self, folder: Folder) -> Iterable[Store]:
        path = folder.path
        if LEDGER in folder.names and (path.name == "memory" or path.parent.name == ".agents"):
            yield self.adopt(path)
        elif path.name in (".war-rooms", "war-rooms") or (
            "WARROOMS_DIR" in os.environ and path == Path(os.environ["WARROOMS_DIR"]).expanduser().resolve()
        ):
            yield Store("ostwin", path, project_folder(path), scope="rooms", tier="room")
        elif CHANNEL in folder.names and not any(self.recognise(Folder(path.parent, ()))):
            yield Store("ostwin", path, project_folder(path.parent), scope=path.name, tier="room")

    def adopt(self, root: Path) -> Store:
        return Store("ostwin", root, project_folder(root))

    def for_project(self, here: Path) -> Iterable[Path]:
        return [_project_root(here) / ".agents/memory"]

    def in_home(self, here: Path) -> Iterable[Path]:
        root = _project_root(here)
        return [variable("WARROOMS_DIR") or root / ".war-rooms", root / ".agents/war-rooms"]


FINDER = OstwinFinder()
