import json
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from memkit.errors import MemkitError, UsageError
from memkit.formats.oacp.layout import MARKER, ORG_FOLDER, PROJECT_FILES
from memkit.formats.shared.finder import Finder, Folder, nearest, project_folder, variable
from memkit.git.locations import primary_checkout, work_tree
from memkit.model.store import Store
from memkit.storage.files import read_small


def _is_home(path: Path) -> bool:
    return os.path.exists(path / ORG_FOLDER) or os.path.exists(path / MARKER)


def _binding(here: Path) -> tuple[Path, str | None] | None:
    """Return the home and project that the nearest binding or workspace marker names."""
    for path in nearest(here, ".agent-memory.json"):
        try:
            binding = json.loads(read_small(path))
            if binding["schema_version"] != 1:
                raise UsageError("unknown schema_version")
            return (path.parent / Path(binding["home"]).expanduser()).resolve(), binding.get("project")
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise MemkitError(
                f'{path} is malformed ({error}). It must read {{"schema_version": 1, "home": "<folder>"}}.'
            ) from None
    for folder in (here, *here.parents):
        for candidate in _marker_candidates(folder):
            real = Path(os.path.realpath(candidate))
            if real.name == "workspace.json" and real.parent.parent.name == "projects" and real.is_file():
                return real.parents[2], real.parent.name
    return None


def _marker_candidates(folder: Path) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return sorted(
                entry.path for entry in entries if entry.is_symlink() or entry.name == "workspace.json"
            )
    except OSError:
        return []


def find_home(here: Path) -> Path:
    chosen = variable("AGENT_MEMORY_HOME") or variable("OACP_HOME")
    if chosen:
        return chosen
    binding = _binding(here)
    if binding:
        return binding[0]
    defaults = [Path.home() / "agent-memory", Path.home() / "oacp"]
    return next((path for path in defaults if path.is_dir()), defaults[0])


class OacpFinder(Finder):
    anchors = (ORG_FOLDER, MARKER, *PROJECT_FILES)

    def recognise(self, folder: Folder) -> Iterable[Store]:
        path = folder.path
        if path.name == ORG_FOLDER:
            yield Store("oacp", path, project="org", tier="org")
        elif (
            path.name == "memory"
            and path.parent.parent.name == "projects"
            and (_is_home(path.parents[2]) or any(name in folder.names for name in PROJECT_FILES))
        ):
            yield Store("oacp", path, project=path.parent.name, named_by_owner=True)

    def adopt(self, root: Path) -> Store:
        if (root / "events").is_dir() or (root / "recent.md").is_file():
            return Store("oacp", root, project="org", tier="org")
        return Store("oacp", root, project=project_folder(root).name)

    def skipped(self, folder: Folder) -> Collection[str]:
        if ORG_FOLDER in folder.names or MARKER in folder.names:
            return ("agents", "keys", "setup")
        if "agents" in folder.names and folder.path.parent.name == "projects" and "memory" in folder.names:
            return ("agents",)
        return ()

    def for_project(self, here: Path) -> Iterable[Path]:
        home = find_home(here)
        binding = _binding(here)
        project = binding[1] if binding and binding[0] == home.resolve() else None
        project = project or primary_checkout(work_tree(here) or here).name
        return [home / ORG_FOLDER, home / "projects" / project / "memory"]

    def in_home(self, here: Path) -> Iterable[Path]:
        return [find_home(here)]


FINDER = OacpFinder()
