import re
from collections.abc import Iterable
from pathlib import Path

from memkit.formats.shared.finder import Finder, Folder, is_at, project_folder
from memkit.git.locations import work_tree
from memkit.model.store import HOME_PROJECT, Store

# Where other tools keep a user's memory. A group tells one such folder from the next.
_PLACES = {
    "codex": re.compile(r"/\.codex/memories$"),
    "gemini": re.compile(r"/\.gemini/tmp/([^/]+)/memory$"),
    "letta": re.compile(r"/\.letta/agents/([^/]+)/memory$"),
    "vscode": re.compile(r"(?:/workspaceStorage/([^/]+)/[^/]+)?/memory-tool/memories$"),
}


def _tool_scope(path: Path) -> str | None:
    """Return the scope of the store that a tool keeps in this very folder."""
    if path.name == "basic-memory" and path.parent == Path.home().resolve():
        return path.name
    if path.name not in ("memory", "memories"):
        return None
    for tool, place in _PLACES.items():
        found = place.search(path.as_posix())
        if found:
            return "-".join([tool, *filter(None, found.groups())])
    if is_at(path.parent, "CODEX_HOME"):
        return "codex"
    return None


def _is_codex_copy(folder: Folder) -> bool:
    return all(name in folder.names for name in ("MEMORY.md", "memory_summary.md", "raw_memories.md"))


class NotesFinder(Finder):
    anchors = ("memory-bank", ".serena/memories")

    def recognise(self, folder: Folder) -> Iterable[Store]:
        path = folder.path
        scope = _tool_scope(path)
        if scope:
            yield Store("notes", path, project=HOME_PROJECT, scope=scope, personal=True)
        elif _is_codex_copy(folder):
            # It opens with a profile of the user.
            yield Store("notes", path, project_folder(path), scope="codex", personal=True)
        elif "MEMORY.md" in folder.names:
            return
        elif path.name == "memory-bank":
            yield Store("notes", path, path.parent, scope="cline")
        elif path.name == "memories" and path.parent.name == ".serena":
            yield Store("notes", path, project_folder(path), scope="serena")

    def owns(self, folder: Folder) -> bool:
        return self.is_personal(folder.path) or _is_codex_copy(folder)

    def is_personal(self, path: Path) -> bool:
        return any(map(_tool_scope, (path, *path.parents)))

    def adopt(self, root: Path) -> Store:
        return Store("notes", root, project_folder(root))

    def for_project(self, here: Path) -> Iterable[Path]:
        return [(work_tree(here) or here) / anchor for anchor in self.anchors]


FINDER = NotesFinder()
