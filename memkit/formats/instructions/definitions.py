"""Where skills, subagents and commands lie. Together they are called definitions."""

import posixpath
import re
from typing import NamedTuple

from memkit.model.record import COMMAND, SKILL, SUBAGENT

SKILL_FILE = "SKILL.md"
LIKE_A_SKILL_FILE = ("skill.md", "skills.md")
STYLES = ".claude/output-styles"
FOLDERS = {
    ".claude/skills": SKILL,
    ".claude/agents": SUBAGENT,
    ".claude/commands": COMMAND,
    ".agents/skills": SKILL,
    ".codex/skills": SKILL,
    ".codex/agents": SUBAGENT,
    ".gemini/skills": SKILL,
    ".gemini/agents": SUBAGENT,
    ".gemini/commands": COMMAND,
    ".cursor/skills": SKILL,
    ".cursor/agents": SUBAGENT,
    ".cursor/commands": COMMAND,
    ".github/skills": SKILL,
    ".github/agents": SUBAGENT,
    ".github/prompts": COMMAND,
    ".copilot/skills": SKILL,
    ".copilot/agents": SUBAGENT,
    # No tool reads these. They are read so that a check can say so.
    ".claude/skill": SKILL,
    ".claude/agent": SUBAGENT,
    ".claude/command": COMMAND,
}
_IN_TOML = (".codex/agents", ".gemini/commands")
_PATH = re.compile(rf"((?:.*?/)??)({'|'.join(map(re.escape, FOLDERS))})/(.+)", re.DOTALL)


class Place(NamedTuple):
    """A path in a folder of definitions, such as `web/` + `.claude/skills` + `deploy/SKILL.md`."""

    above: str
    folder: str
    inner: str

    @property
    def kind(self) -> str:
        return FOLDERS[self.folder]

    @property
    def is_definition(self) -> bool:
        """Whether the file seems meant as one, even if its name or shape is wrong."""
        stem, ending = posixpath.splitext(self.inner)
        if self.kind == SUBAGENT and posixpath.basename(stem) == "README":
            return False
        if self.kind != SKILL:
            return ending == (".toml" if self.folder in _IN_TOML else ".md")
        if posixpath.basename(self.inner).lower() in LIKE_A_SKILL_FILE:
            return True
        return ending == ".md" and "/" not in stem and not stem.isupper()


def place_of(path: str) -> Place | None:
    """Return where a path lies in a folder of definitions, if it does."""
    found = _PATH.fullmatch(path) if "/" in path else None
    if not found:
        return None
    return Place(found[1].rstrip("/"), found[2], found[3])


def is_definition(path: str) -> bool:
    place = place_of(path)
    return place is not None and place.is_definition


def name_by_path(path: str) -> str:
    """Return the name of a skill's folder, or else that of the file without its endings."""
    folder, name = posixpath.split(path)
    if name.lower() in LIKE_A_SKILL_FILE:
        return posixpath.basename(folder)
    return posixpath.splitext(name)[0].removesuffix(".agent")
