"""The skill with which a coding agent runs an audit."""

from importlib.resources import files
from pathlib import Path

from memkit.curate.scaffold import create_missing
from memkit.storage.folders import StrPath, user_path

# Claude Code reads the first, and Codex and Gemini CLI the second.
_FOLDERS = (".claude/skills", ".agents/skills")


def write_skill(folder: StrPath = ".") -> list[Path]:
    """Write the `memkit-audit` skill into the repository at `folder`. Returns the files that are new.

    >>> memkit.write_skill()
    """
    top = user_path(folder).resolve()
    text = files("memkit.audit").joinpath("skill.md").read_text("utf-8")
    return create_missing(top, {top / place / "memkit-audit/SKILL.md": text for place in _FOLDERS})
