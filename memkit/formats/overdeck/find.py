import os
from collections.abc import Iterable
from pathlib import Path

from memkit.formats.shared.finder import Finder, Folder, nearest, project_folder, text_if_readable, variable
from memkit.model.store import HOME_PROJECT, Store

_HOME_STORES = {"memory": "operator", "machine-memory": "machine"}
OBSERVATIONS = "observations"


def overdeck_home() -> Path:
    return (variable("OVERDECK_HOME") or Path.home() / ".overdeck").resolve()


def home_store(root: Path, tier: str) -> Store:
    return Store("overdeck", root, project=HOME_PROJECT, scope=tier, tier=tier, named_by_owner=True)


def _is_home(path: Path) -> bool:
    return (
        path.name in (".overdeck", "overdeck", "overdeck-home")
        or path == overdeck_home()
        or any(os.path.exists(path / name) for name in ("projects.yaml", "context/machine-memory"))
    )


def _plan_home(here: Path) -> Path | None:
    """Return the repository that `pan_records.repo` names in a polyrepo."""
    path = overdeck_home() / "projects.yaml"
    if not path.is_file():
        return None
    from memkit.markdown import strict_yaml

    try:
        for project in strict_yaml.value(text_if_readable(path), default={})["projects"].values():
            root = Path(project["path"]).expanduser().resolve()
            if here.is_relative_to(root) and (name := project.get("pan_records", {}).get("repo", ".")) != ".":
                return next(
                    root / str(repo["path"]) for repo in project["workspace"]["repos"] if repo["name"] == name
                )
    except (AttributeError, KeyError, OSError, StopIteration, TypeError, ValueError):
        pass  # Overdeck's own configuration is not memkit's to judge; the nearest store still loads.
    return None


class OverdeckFinder(Finder):
    anchors = (".overdeck/memory",)
    suffixes = (".md", ".markdown", ".jsonl", ".json")

    def recognise(self, folder: Folder) -> Iterable[Store]:
        path = folder.path
        parent = folder.path.parent
        if path.name in _HOME_STORES and parent.name == "context" and _is_home(parent.parent):
            yield home_store(path, _HOME_STORES[path.name])
        elif path.name == "memory" and parent.name == ".overdeck" and parent != overdeck_home():
            has_facts = any(name.endswith(".md") for name in folder.names)
            if has_facts or not any(path.glob(f"*/*/{OBSERVATIONS}")):
                yield self.adopt(path)
        elif parent.name == "memory" and any(path.glob(f"*/{OBSERVATIONS}/*.jsonl")):
            yield Store(
                "overdeck", path, project=path.name, scope=OBSERVATIONS, tier="session", named_by_owner=True
            )

    def adopt(self, root: Path) -> Store:
        return Store("overdeck", root, project_folder(root))

    def for_project(self, here: Path) -> Iterable[Path]:
        home = overdeck_home()
        plan_home = _plan_home(here)
        if plan_home:
            project = [plan_home / ".overdeck/memory"]
        else:
            project = nearest(here, ".overdeck/memory")
        return [
            *(path for path in project if path.resolve().parent != home),
            *(home / "context" / name for name in _HOME_STORES),
        ]

    def in_home(self, here: Path) -> Iterable[Path]:
        return [overdeck_home() / "memory"]


FINDER = OverdeckFinder()
