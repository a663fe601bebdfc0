import os
from collections.abc import Collection, Iterable
from pathlib import Path

from memkit.formats.hermes.layout import FILES, FOLDER, SEPARATOR, SETTINGS
from memkit.formats.shared.finder import Finder, Folder, is_at, project_folder, text_if_readable, variable
from memkit.model.store import HOME_PROJECT, Store

_VARIABLE = "HERMES_HOME"
_BESIDE = ("SOUL.md", SETTINGS)


def _is_profile(path: Path) -> bool:
    return all(os.path.exists(path / name) for name in (*_BESIDE, FOLDER))


def _is_home(path: Path) -> bool:
    return path.name == ".hermes" or is_at(path, _VARIABLE)


class HermesFinder(Finder):
    telling_files = FILES
    serves_one_person = True

    def claims(self, paths: Collection[str]) -> list[str]:
        ends = tuple(f"/{FOLDER}/{name}" for name in FILES)
        own = [path for path in paths if f"/{path}".endswith(ends)]
        beside = {path.rpartition(f"{FOLDER}/")[0] + name for path in own for name in _BESIDE}
        # The neighbours decide whether it is Hermes' folder or one of plain notes.
        folders = tuple(path.rpartition("/")[0] + "/" for path in own)
        return [p for p in paths if p in beside or (p.startswith(folders) and p.endswith(".md"))]

    def recognise(self, folder: Folder) -> Iterable[Store]:
        if self.owns(folder):
            yield self.adopt(folder.path)

    def owns(self, folder: Folder) -> bool:
        path = folder.path
        names = folder.names
        own = [name for name in FILES if name in names]
        if not own or path.parent.name == ".serena":
            return False
        if path.name == FOLDER and (self.is_personal(path) or _is_profile(path.parent)):
            return True
        # With topic files beside it, a `MEMORY.md` is an index.
        if any(name.endswith(".md") and name not in (*FILES, "README.md") for name in names):
            return False
        return (path.name == FOLDER and "USER.md" in own) or any(
            SEPARATOR.search(text_if_readable(path / name)) for name in own
        )

    def is_personal(self, path: Path) -> bool:
        return any(map(_is_home, (path, *path.parents)))

    def adopt(self, root: Path) -> Store:
        scope = root.parent.name if root.parent.parent.name == "profiles" else ""
        if self.is_personal(root):
            return Store("hermes", root, project=HOME_PROJECT, scope=scope, personal=True)
        return Store("hermes", root, project_folder(root), scope=scope)

    def skipped(self, folder: Folder) -> Collection[str]:
        """Pass over skills, which ship templates of memory files."""
        if FOLDER in folder.names and _is_profile(folder.path):
            return ("skills",)
        return ()

    def in_home(self, here: Path) -> Iterable[Path]:
        homes = filter(None, [variable(_VARIABLE), Path.home() / ".hermes"])
        return [top / FOLDER for home in homes for top in (home, *sorted(home.glob("profiles/*")))]


FINDER = HermesFinder()
