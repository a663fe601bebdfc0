"""Whose a folder with an index is. The place decides that, whichever tool's form the index has."""

import json
from collections.abc import Iterable
from pathlib import Path

from memkit.formats.indexed.layout import INDEX
from memkit.formats.shared.finder import Finder, project_folder, variable
from memkit.model.store import Store
from memkit.storage.files import read_small


def config_folder() -> Path:
    return (variable("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").resolve()


def setting(files: Iterable[Path], key: str) -> object:
    """Return the value in the first of Claude Code's settings files that has the key."""
    for path in files:
        try:
            return json.loads(read_small(path))[key]
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            continue
    return None


def moved_folder(settings: Iterable[Path]) -> Path | None:
    """Return where `autoMemoryDirectory` puts the store. Claude Code ignores a relative or empty value."""
    value = setting(settings, "autoMemoryDirectory")
    if not isinstance(value, str) or "\0" in value:
        return None
    if value.startswith("~/") and value[2:]:
        folder = Path.home() / value[2:]
    else:
        folder = Path(value)
    if not folder.is_absolute():
        return None
    return folder.resolve()


def is_auto_memory(root: Path) -> bool:
    """Tell whether this is `projects/<encoded path>/memory` in Claude Code's own folder, or in a copy of that."""
    if root.name != "memory" or root.parent.parent.name != "projects":
        return False
    above = root.parents[2]
    return above == config_folder() or above.name == ".claude" or root.parent.name.startswith("-")


def in_config_folder(root: Path) -> bool:
    return root.is_relative_to(config_folder()) or root.is_relative_to(Path.home().resolve() / ".claude")


class IndexedFinder(Finder):
    anchors: tuple[str, ...] = (INDEX,)
    telling_files = (INDEX,)
    is_general = True
    format: str

    def adopt(self, root: Path) -> Store:
        if (
            is_auto_memory(root)
            or in_config_folder(root)
            or root == moved_folder([config_folder() / "settings.json"])
        ):
            store = self.personal_store(root)
        elif root.parent.name == "agent-memory-local":
            store = Store(self.format, root, project_folder(root), scope=f"{root.name}-local", tier="machine")
        else:
            store = Store(
                self.format, root, project_folder(root), scope=root.name if self.has_scope(root) else ""
            )
        if root.parent.name in ("agent-memory", "agent-memory-local"):
            store.agent = root.name
        else:
            store.agent = None
        store.in_usual_place = ".claude" in root.parts
        return store

    def has_scope(self, root: Path) -> bool:
        return root.parent.name == "agent-memory"

    def personal_store(self, root: Path) -> Store:
        raise NotImplementedError
