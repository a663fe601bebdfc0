import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memkit.formats.indexed.find import IndexedFinder
from memkit.formats.indexed.layout import in_octo_home, is_octo
from memkit.formats.shared.finder import Folder
from memkit.git.locations import primary_checkout, work_tree
from memkit.model.store import HOME_PROJECT, Store
from memkit.storage.files import read_small

REGISTRY = "session-groups.json"


def _slug(folder: str, hashed: str, mark: str = "") -> str:
    name = re.sub(r"[^a-z0-9]+", "-", Path(folder).name.lower()).strip("-")[:50].strip("-")
    value = 0x811C9DC5
    for byte in hashed.encode(errors="surrogateescape"):
        value = (value ^ byte) * 0x01000193 & 0xFFFFFFFF
    return f"{name or 'project'}-{mark}{value:08x}"


def path_slug(path: Path) -> str:
    return _slug(str(path), str(path))


def id_slug(group: dict[str, Any]) -> str:
    return _slug(group["working_dir"], str(group.get("id", "")), "p")


def projects(home: Path) -> list[dict[str, Any]]:
    """Return the registry's groups that can claim a folder."""
    try:
        groups = json.loads(read_small(home / ".octo" / REGISTRY))["groups"]
        return [
            group
            for group in groups
            if isinstance(group.get("working_dir"), str) and not group.get("task_id")
        ]
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return []


def project_scopes(here: Path) -> list[Path]:
    """Return the registry's claims on a folder; else the first path slug that exists."""
    memories = Path.home() / ".octo/memories"
    claims = [
        memories / id_slug(group)
        for group in projects(Path.home())
        if any(
            Path(path).resolve() == here for path in [group["working_dir"], *(group.get("source_dirs") or [])]
        )
    ]
    slugs = [memories / path_slug(path) for path in (primary_checkout(work_tree(here) or here), here)]
    return claims or [path for path in slugs if path.is_dir()][:1]


class OctoFinder(IndexedFinder):
    format = "octo"

    def recognise(self, folder: Folder) -> Iterable[Store]:
        if is_octo(folder):
            yield self.adopt(folder.path)

    def adopt(self, root: Path) -> Store:
        if not in_octo_home(root):
            return super().adopt(root)
        home = root.parents[2]
        if root.name in (path_slug(home), path_slug(Path.home()), path_slug(Path.home().resolve())):
            return Store("octo", root, project=HOME_PROJECT, tier="operator", named_by_owner=True)
        base = next(
            (Path(group["working_dir"]) for group in projects(home) if id_slug(group) == root.name), None
        )
        project = re.sub(r"-p?[0-9a-f]{8}$", "", root.name)
        replaced = not is_id_slug(root) and any(root.parent.glob(f"{project}-p{'[0-9a-f]' * 8}"))
        return Store("octo", root, base, project=project, scope="legacy" if replaced else "", personal=True)

    def personal_store(self, root: Path) -> Store:
        return Store("octo", root, project=HOME_PROJECT, scope="claude", personal=True)

    def user_store(self, home: Path) -> Path:
        resolved, plain = (home / ".octo/memories" / path_slug(path) for path in (home.resolve(), home))
        if any(plain.glob("*.md")) and not any(resolved.glob("*.md")):
            return plain
        return resolved

    def for_project(self, here: Path) -> Iterable[Path]:
        return [*project_scopes(here), self.user_store(Path.home())]

    def in_home(self, here: Path) -> Iterable[Path]:
        return [Path.home() / ".octo/memories"]


def is_id_slug(root: Path) -> bool:
    return re.search(r"-p[0-9a-f]{8}$", root.name) is not None


FINDER = OctoFinder()
