import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from memkit.formats.openclaw.layout import DAILY_NOTE, MEMORY, NOTES, OWN_FILES, is_own
from memkit.formats.shared.finder import Finder, Folder, is_at, text_if_readable, variable
from memkit.markdown.blocks import split_blocks
from memkit.markdown.links import leading_link
from memkit.markdown.references import is_url
from memkit.model.store import HOME_PROJECT, Store

_VARIABLE = "OPENCLAW_WORKSPACE_DIR"
_USUAL_PLACE = re.compile(r"/\.openclaw(?:-[^/]+)?/workspace(?:-[^/]+)?$")
# Claude Code's folders stay its own, whatever the files in them are called.
_INDEXED_PLACE = re.compile(
    r"/(?:\.claude/(?:auto-)?|projects/[^/]+/|\.agents/)memory$|/agent-memory[^/]*/[^/]+$"
)


def _is_an_index(text: str) -> bool:
    """Tell whether any item or row opens with a link to a note."""
    entries = (block.text.lstrip("| ") for block in split_blocks(text) if block.kind in ("item", "row"))
    links = filter(None, map(leading_link, entries))
    return any(link.target.endswith(".md") and not is_url(link.target) for link in links)


def _has_persona(names: Collection[str], has_notes: bool) -> bool:
    """Tell whether these files make a persona. A `SOUL.md` alone is not enough: Hermes and others have one too."""
    marks = sum(name in names for name in ("SOUL.md", "IDENTITY.md"))
    return bool(marks) and (MEMORY in names or has_notes or (marks == 2 and "USER.md" in names))


def _listing(path: Path) -> list[str]:
    try:
        return os.listdir(path)
    except OSError:
        return []


def _is_workspace(folder: Folder) -> bool:
    path = folder.path
    names = folder.names
    if NOTES not in names and not any(name in names for name in OWN_FILES):
        return False
    if _USUAL_PLACE.search(path.as_posix()) or is_at(path, _VARIABLE):
        return True
    if _INDEXED_PLACE.search(path.as_posix()):
        return False
    has_notes = NOTES in names and any(map(DAILY_NOTE.fullmatch, _listing(path / NOTES)))
    return _has_persona(names, has_notes) or (
        has_notes and MEMORY in names and not _is_an_index(text_if_readable(path / MEMORY))
    )


class OpenClawFinder(Finder):
    telling_files = (MEMORY,)
    serves_one_person = True

    def claims(self, paths: Collection[str]) -> list[str]:
        # Where there is a `MEMORY.md`, all the markdown around it is claimed already.
        marks = (path.rpartition("/") for path in paths if path.endswith(("SOUL.md", "IDENTITY.md")))
        claimed = []
        for prefix in {folder + slash for folder, slash, _ in marks}:
            own = {p[len(prefix) :] for p in paths if p.startswith(prefix) and is_own(p[len(prefix) :])}
            if _has_persona(own, any(DAILY_NOTE.fullmatch(p.removeprefix(f"{NOTES}/")) for p in own)):
                claimed += [prefix + path for path in own]
        return claimed

    def recognise(self, folder: Folder) -> Iterable[Store]:
        if _is_workspace(folder):
            yield self.adopt(folder.path)

    def owns(self, folder: Folder) -> bool:
        """Tell whether this is a workspace or its notes, among which it keeps copies of other tools' memory."""
        above = [path.parent for path in (folder.path, *folder.path.parents) if path.name == NOTES]
        return _is_workspace(folder) or any(_is_workspace(Folder(path, _listing(path))) for path in above)

    def is_personal(self, path: Path) -> bool:
        return any(
            re.match(r"\.openclaw(?:-|$)", p.name) or is_at(p, _VARIABLE) for p in (path, *path.parents)
        )

    def adopt(self, root: Path) -> Store:
        if not self.is_personal(root):
            return Store("openclaw", root, root)
        scope = root.name.removeprefix("workspace").lstrip("-")
        return Store("openclaw", root, root, project=HOME_PROJECT, scope=scope, personal=True)

    def skipped(self, folder: Folder) -> Collection[str]:
        """Pass over skills, which ship templates of memory files."""
        if "skills" in folder.names and _is_workspace(folder):
            return ("skills",)
        return ()

    def in_home(self, here: Path) -> Iterable[Path]:
        return [*filter(None, [variable(_VARIABLE)]), *sorted(Path.home().glob(".openclaw*/workspace*"))]


FINDER = OpenClawFinder()
