import json
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from memkit.formats.finder import Finder, Folder, project_folder, variable
from memkit.formats.indexed.layout import INDEX, is_octo
from memkit.formats.model import HOME_PROJECT, Store
from memkit.git.locations import primary_checkout, work_tree

_PERSONAL = "personal"


def config_folder() -> Path:
    return (variable("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").resolve()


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


def _personal_store(root: Path) -> Store:
    encoded = root.parent.name
    base = _decode(encoded, Path(root.anchor))
    if base == Path.home() or re.fullmatch(r"(?:[A-Z]-)?-(?:root|(?:home|Users)-[^-]+)", encoded):
        return Store("claude", root, project=HOME_PROJECT, scope=_PERSONAL, personal=True)
    project = "" if base else encoded.rstrip("-").rpartition("-")[2] or HOME_PROJECT
    return Store("claude", root, base, project=project, scope=_PERSONAL, personal=True)


def _moved_folder(settings: Iterable[Path]) -> list[Path]:
    for path in settings:
        try:
            moved = Path(json.loads(path.read_bytes())["autoMemoryDirectory"]).expanduser()
        except (OSError, ValueError, KeyError, TypeError):
            continue
        return [(path.parent.parent / moved).resolve()]
    return []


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


class ClaudeFinder(Finder):
    anchors = (INDEX, ".claude/memory", ".claude/auto-memory", ".claude/agent-memory")

    def recognise(self, folder: Folder) -> Iterable[Store]:
        if (INDEX in folder.names or (folder.names and _is_own_place(folder.path))) and not is_octo(folder):
            yield self.adopt(folder.path)

    def adopt(self, root: Path) -> Store:
        parent, config = root.parent, config_folder()
        if root.name == "memory" and parent.parent.name == "projects":
            above = parent.parent.parent
            if above == config or above.name == ".claude" or parent.name.startswith("-"):
                return _personal_store(root)
        if root.is_relative_to(config) or root.is_relative_to(Path.home().resolve() / ".claude"):
            return Store("claude", root, project=HOME_PROJECT, scope=root.name, personal=True)
        if parent.name == "agent-memory-local":
            return Store("claude", root, project_folder(root), scope=f"{root.name}-local", tier="machine")
        if parent.name == "agent-memory" or root.name == "auto-memory":
            return Store("claude", root, project_folder(root), scope=root.name)
        if root in _moved_folder([config / "settings.json"]):
            return Store("claude", root, project=HOME_PROJECT, scope=_PERSONAL, personal=True)
        return Store("claude", root, project_folder(root))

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
            *(_moved_folder(settings) or [config / "projects" / encode(primary_checkout(root)) / "memory"]),
        ]

    def in_home(self, here: Path) -> Iterable[Path]:
        return [config_folder() / "projects", config_folder() / "agent-memory"]


FINDER = ClaudeFinder()
