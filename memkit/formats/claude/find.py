import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from memkit.formats.finder import Folder
from memkit.formats.indexed.find import (
    IndexedFinder,
    config_folder,
    in_config_folder,
    is_auto_memory,
    moved_folder,
)
from memkit.formats.indexed.layout import INDEX, is_octo
from memkit.formats.model import HOME_PROJECT, Store
from memkit.git.locations import primary_checkout, work_tree

_PERSONAL = "personal"


def encode(path: Path | str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(path))


def _decode(encoded: str, folder: Path) -> Path | None:
    """The folder on this machine with that encoded path. The encoding alone cannot be reversed."""
    if encode(folder) == encoded:
        return folder
    try:
        children = [folder / name for name in sorted(os.listdir(folder))]
    except OSError:
        return None
    matching = (child for child in children if f"{encoded}-".startswith(f"{encode(child)}-"))
    return next(filter(None, (_decode(encoded, child) for child in matching)), None)


def _auto_memory_store(root: Path) -> Store:
    encoded = root.parent.name
    base = _decode(encoded, Path(root.anchor))
    if base == Path.home() or re.fullmatch(r"(?:[A-Z]-)?-(?:root|(?:home|Users)-[^-]+)", encoded):
        return Store("claude", root, project=HOME_PROJECT, scope=_PERSONAL, personal=True)
    project = "" if base else encoded.rstrip("-").rpartition("-")[2] or HOME_PROJECT
    return Store("claude", root, base, project=project, scope=_PERSONAL, personal=True)


def _is_own_place(path: Path) -> bool:
    """A folder that Claude Code keeps memory in, whether or not it has an index yet."""
    parent = path.parent
    if parent.name in ("agent-memory", "agent-memory-local"):
        top = parent.parent
    elif path.name == "memory" and parent.parent.name == "projects":
        top = parent.parent.parent
    else:
        return parent.name == ".claude" and path.name in ("memory", "auto-memory")
    return top.name == ".claude" or top == config_folder()


class ClaudeFinder(IndexedFinder):
    format, moves_with_settings = "claude", True
    anchors = (INDEX, ".claude/memory", ".claude/auto-memory", ".claude/agent-memory")

    def recognise(self, folder: Folder) -> Iterable[Store]:
        if (INDEX in folder.names or (folder.names and _is_own_place(folder.path))) and not is_octo(folder):
            yield self.adopt(folder.path)

    def has_scope(self, root: Path) -> bool:
        return super().has_scope(root) or root.name == "auto-memory"

    def personal_store(self, root: Path) -> Store:
        if is_auto_memory(root):
            return _auto_memory_store(root)
        scope = root.name if in_config_folder(root) else _PERSONAL
        return Store("claude", root, project=HOME_PROJECT, scope=scope, personal=True)

    def skipped(self, folder: Folder) -> Collection[str]:
        return ("plugins", "file-history", "shell-snapshots") if folder.path.name == ".claude" else ()

    def for_project(self, here: Path) -> Iterable[Path]:
        root, config = work_tree(here) or here, config_folder()
        settings = [
            root / ".claude/settings.local.json",
            root / ".claude/settings.json",
            config / "settings.json",
        ]
        return [
            *(
                root / place
                for place in (".claude/memory", ".claude/auto-memory", ".agents/memory", "memory")
            ),
            *(moved_folder(settings) or [config / "projects" / encode(primary_checkout(root)) / "memory"]),
        ]

    def in_home(self, here: Path) -> Iterable[Path]:
        return [config_folder() / "projects", config_folder() / "agent-memory"]


FINDER = ClaudeFinder()
