"""Where each tool keeps its instruction files."""

import re
from pathlib import Path
from typing import NamedTuple

from memkit.formats.instructions.definitions import FOLDERS, STYLES, place_of
from memkit.formats.shared.finder import variable


class Tool(NamedTuple):
    label: str
    files: tuple[str, ...]
    """In a project, from any of its folders. One that ends in a slash is a folder of rules."""
    home: str = ""
    """Its own folder in the user's home."""
    personal: tuple[str, ...] = ()
    """Its files there."""
    home_variable: str = ""
    """It moves that folder."""
    above_home_variable: str = ""
    """It takes the place of the user's home."""

    def home_folder(self) -> Path:
        moved = self.home_variable and variable(self.home_variable)
        above = self.above_home_variable and variable(self.above_home_variable)
        return (moved or (above or Path.home()) / self.home).resolve()


TOOLS = {
    "claude": Tool(
        "Claude Code", ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/"),
        ".claude", ("CLAUDE.md", "rules/", "skills/", "agents/", "commands/", "output-styles/"),
        "CLAUDE_CONFIG_DIR",
    ),
    "codex": Tool(
        "Codex", ("AGENTS.md", "AGENTS.override.md"),
        ".codex", ("AGENTS.md", "AGENTS.override.md", "skills/", "agents/"), "CODEX_HOME",
    ),
    "gemini": Tool(
        "Gemini CLI", ("GEMINI.md",),
        ".gemini", ("GEMINI.md", "skills/", "agents/", "commands/"), above_home_variable="GEMINI_CLI_HOME",
    ),
    "cursor": Tool(
        "Cursor", (".cursor/rules/", ".cursorrules"), ".cursor", ("rules/", "skills/", "agents/", "commands/")
    ),
    "copilot": Tool(
        "Copilot", (".github/copilot-instructions.md", ".github/instructions/"),
        ".copilot", ("copilot-instructions.md", "instructions/", "skills/", "agents/"), "COPILOT_HOME",
    ),
    "agents": Tool("Skills that several tools share", (), ".agents", ("skills/",)),
    "windsurf": Tool(
        "Windsurf", (".windsurf/rules/", ".devin/rules/", ".windsurfrules"),
        ".codeium/windsurf/memories", ("global_rules.md",),
    ),
    "cline": Tool("Cline", (".clinerules/", ".clinerules"), "Documents/Cline", ("Rules/",)),
    "roo": Tool("Roo", (".roo/rules/", ".roorules", "AGENT.md", "AGENTS.local.md"), ".roo", ("rules/",)),
    "kilo": Tool("Kilo", (".kilo/rules/", ".kilocode/rules/", ".kilocoderules"), ".kilocode", ("rules/",)),
    "kiro": Tool("Kiro", (".kiro/steering/",), ".kiro", ("steering/",)),
}  # fmt: skip
SETTINGS_FILES = (
    ".claude/settings.json", ".claude/settings.local.json", ".codex/config.toml", ".gemini/settings.json",
    ".cursorignore", ".mcp.json",
)  # fmt: skip
"""They decide what is loaded, and are not instructions themselves."""
PLACES = [place for tool in TOOLS.values() for place in tool.files]
PLACES += [*FOLDERS, STYLES]
NEAR_MISSES = {
    **{
        wrong: f"{stem}.md"
        for stem in ("AGENTS", "CLAUDE", "GEMINI")
        for wrong in (
            f"{stem.lower()}.md",
            f"{stem.title()}.md",
            f"{stem}.MD",
            f"{stem}.markdown",
            f"{stem}.md.txt",
        )
    },
    ".claude/claude.md": ".claude/CLAUDE.md",
    ".cursorrules.md": ".cursorrules",
    "copilot-instructions.md": ".github/copilot-instructions.md",
    ".github/copilot_instructions.md": ".github/copilot-instructions.md",
    ".github/copilot-instruction.md": ".github/copilot-instructions.md",
}
"""Names that no tool reads, each with the right one. They count only at a repository's root."""
FIRST_PARTS = frozenset(place.split("/")[0] for place in (*PLACES, *NEAR_MISSES))
RULE_ENDINGS = (".md", ".mdc", ".txt")


def _pattern(place: str) -> str:
    if not place.endswith("/"):
        return re.escape(place)
    # Roo and Kilo have a folder for each mode, such as `rules-code`.
    mode = r"(?:-[\w-]+)?" if place.startswith((".roo", ".kilo")) else ""
    return rf"{re.escape(place[:-1])}{mode}/.+\.(?:md|mdc|txt)"


_PATH = re.compile(
    "(?P<folder>(?:.*?/)??)(?:{})".format(
        "|".join(
            f"(?P<{name}>{'|'.join(map(_pattern, tool.files))})" for name, tool in TOOLS.items() if tool.files
        )
    ),
    re.DOTALL,
)
_TELLING_PART = re.compile("|".join(map(re.escape, FIRST_PARTS)))


def owner_of(path: str) -> tuple[str, str] | None:
    """Return the tool that a project's file is written for, and the folder that it applies from."""
    found = _PATH.fullmatch(path) if _TELLING_PART.search(path) else None
    if not found:
        return None
    return (found.lastgroup or "", found["folder"].removesuffix(".claude/").rstrip("/"))


def folder_served(path: str) -> str | None:
    """Return the folder that an instruction file or a definition applies from."""
    place = place_of(path)
    if place:
        return place.above
    owner = owner_of(path)
    return owner[1] if owner else None
