import os
import re
import string
import struct
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from memkit.formats.indexed.find import (
    IndexedFinder,
    config_folder,
    in_config_folder,
    is_auto_memory,
    moved_folder,
    setting,
)
from memkit.formats.indexed.layout import INDEX, is_octo
from memkit.formats.shared.finder import Folder, text_if_readable
from memkit.git.locations import git_folder, primary_checkout, work_tree
from memkit.markdown import frontmatter
from memkit.model.store import HOME_PROJECT, Store
from memkit.storage.files import files_below
from memkit.text.fields import Fields
from memkit.text.limits import UnreadableError

_PERSONAL = "personal"
_MAX_NAME = 200
_AGENT_FOLDERS = ("agent-memory", "agent-memory-local")
UNTOLD_SUBAGENTS = ("Explore", "Plan")
NOT_LOADED_BY_ITSELF = (
    "a repository's memory folder loads only through a symlink from ~/.claude/projects, the setting "
    "`autoMemoryDirectory`, an import of its MEMORY.md in CLAUDE.md, or memkit's hook"
)


def dashed(path: Path | str) -> str:
    """Put a dash in place of each sign of a path.

    JavaScript sees two characters in an emoji, and so writes two dashes.
    """
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if found[0] > "\uffff" else "-", str(path))


def _hash(text: str) -> str:
    """Return Java's string hash without its sign, in base 36."""
    value = 0
    digits = ""
    for (unit,) in struct.iter_unpack("<H", text.encode("utf-16-le", "surrogatepass")):
        value = (value * 31 + unit) % 2**32
    value = min(value, 2**32 - value)
    while value:
        value, digit = divmod(value, 36)
        digits = (string.digits + string.ascii_lowercase)[digit] + digits
    return digits or "0"


def encode(path: Path | str) -> str:
    """Return the name of a project's folder in `~/.claude/projects`."""
    name = dashed(path)
    if len(name) <= _MAX_NAME:
        return name
    return f"{name[:_MAX_NAME]}-{_hash(str(path))}"


def settings_files(here: Path) -> list[Path]:
    """List the settings files, strongest first.

    The shared one counts only in the working folder, the local one at the root too.
    """
    local = [folder / ".claude/settings.local.json" for folder in (work_tree(here) or here, here)]
    return [*local, here / ".claude/settings.json", config_folder() / "settings.json"]


def _is_off(here: Path) -> bool:
    switch = os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "").strip().lower()
    if switch in ("0", "false", "no", "off"):
        return False
    return switch in ("1", "true", "yes", "on") or setting(settings_files(here), "autoMemoryEnabled") is False


def own_folder(here: Path) -> Path:
    moved = moved_folder(settings_files(here))
    if moved:
        return moved
    name = ""
    if os.environ.get("CLAUDE_CONFIG_DIR"):
        name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME", "")
    if not re.fullmatch(r"[\w-]+", name, re.ASCII):
        root = work_tree(here) or here
        common = git_folder(root).parent.parent
        name = encode(common if common.name == ".bare" else primary_checkout(root))
    return config_folder() / "projects" / name / "memory"


def auto_memory_folder(here: Path) -> Path | None:
    """Return the folder whose index Claude Code loads when started in `here`, or None if auto memory is off."""
    if _is_off(here):
        return None
    return own_folder(here)


def subagent_definition(here: Path, subagent: str) -> Fields | None:
    root = work_tree(here) or here
    tops = [folder / ".claude" for folder in (here, *here.parents) if folder.is_relative_to(root)]
    for path in (path for top in (*tops, config_folder()) for path in files_below(top / "agents", ".md")):
        with suppress(UnreadableError):
            fields = Fields(frontmatter.parse(text_if_readable(path)).fields)
            if fields.text("name") == subagent:
                return fields
    return None


def _subagent_stores(here: Path, subagent: str) -> list[Path]:
    """List the store that a subagent's definition chooses, or all that it could, where that is not at hand: it may
    be a plugin's.
    """
    places = {
        "project": here / ".claude/agent-memory" / subagent,
        "local": here / ".claude/agent-memory-local" / subagent,
        "user": config_folder() / "agent-memory" / subagent,
    }
    fields = subagent_definition(here, subagent)
    return [place for scope, place in places.items() if fields is None or fields.text("memory") == scope]


def _leads_to(folder: Path, encoded: str) -> bool:
    name = f"{dashed(folder)}-"
    if len(name) <= _MAX_NAME:
        return f"{encoded}-".startswith(name)
    # Past the cut only the hash tells folders apart, so every real folder below is tried.
    return encoded.startswith(name[:_MAX_NAME]) and not os.path.islink(folder)


def _decode(encoded: str, folder: Path) -> list[Path]:
    """Return the folders on this machine with that encoded path. The encoding alone cannot be reversed."""
    if encode(folder) == encoded:
        return [folder] if os.path.isdir(folder) else []
    try:
        children = [folder / name for name in sorted(os.listdir(folder))]
    except OSError:
        return []
    return [found for child in children if _leads_to(child, encoded) for found in _decode(encoded, child)]


def _auto_memory_store(root: Path) -> Store:
    encoded = root.parent.name
    bases = _decode(encoded, Path(root.anchor))
    base = bases[0] if bases else None
    if base == Path.home() or re.fullmatch(r"(?:[A-Z]-)?-(?:root|(?:home|Users)-[^-]+)", encoded):
        return Store("claude", root, project=HOME_PROJECT, scope=_PERSONAL, personal=True)
    project = ""
    if not base:
        project = encoded.rstrip("-").rpartition("-")[2] or HOME_PROJECT
    return Store("claude", root, base, project, _PERSONAL, other_bases=tuple(bases[1:]), personal=True)


def _is_own_place(path: Path) -> bool:
    """Tell whether Claude Code keeps memory in a folder, whether or not it has an index yet."""
    parent = path.parent
    if parent.name in _AGENT_FOLDERS:
        top = parent.parent
    elif path.name == "memory" and parent.parent.name == "projects":
        top = parent.parent.parent
    else:
        return parent.name == ".claude" and path.name in ("memory", "auto-memory")
    return top.name == ".claude" or top == config_folder()


class ClaudeFinder(IndexedFinder):
    format = "claude"
    moves_with_settings = True
    anchors = (INDEX, ".claude/memory", ".claude/auto-memory", ".claude/agent-memory")

    def recognise(self, folder: Folder) -> Iterable[Store]:
        if (INDEX in folder.names or (folder.names and _is_own_place(folder.path))) and not is_octo(folder):
            yield self.adopt(folder.path)

    def given_to(self, tool: str, here: Path, subagent: str | None) -> Iterable[tuple[Path, str]]:
        if tool != "claude" or (folder := auto_memory_folder(here)) is None:
            return []
        if subagent in UNTOLD_SUBAGENTS:
            return []
        reason = f"the index of the subagent {subagent}, when that starts"
        if subagent:
            own = [(place, reason) for place in _subagent_stores(here, subagent)]
        else:
            own = []
        return [*own, (folder, "the index of Claude Code's auto memory")]

    def why_not_given(self, tool: str, store: Store) -> str | None:
        if tool != "claude":
            return None
        if store.root.parent.name in _AGENT_FOLDERS:
            return "auto memory is off, or `memory:` in the subagent's definition does not choose this store"
        if store.personal:
            return "auto memory is off, or is another folder here"
        return NOT_LOADED_BY_ITSELF

    def has_scope(self, root: Path) -> bool:
        return super().has_scope(root) or root.name == "auto-memory"

    def personal_store(self, root: Path) -> Store:
        if is_auto_memory(root):
            return _auto_memory_store(root)
        scope = root.name if in_config_folder(root) else _PERSONAL
        return Store("claude", root, project=HOME_PROJECT, scope=scope, personal=True)

    def skipped(self, folder: Folder) -> Collection[str]:
        if folder.path.name != ".claude":
            return ()
        return ("plugins", "file-history", "shell-snapshots")

    def for_project(self, here: Path) -> Iterable[Path]:
        root = work_tree(here) or here
        places = (".claude/memory", ".claude/auto-memory", ".agents/memory", "memory")
        return [*(root / place for place in places), *dict.fromkeys(map(own_folder, (root, here)))]

    def in_home(self, here: Path) -> Iterable[Path]:
        return [config_folder() / "projects", config_folder() / "agent-memory"]


FINDER = ClaudeFinder()
