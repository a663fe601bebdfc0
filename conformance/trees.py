"""A tree of marker files, and the places from which a program is asked about it."""

import itertools
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sandbox import PATH

MARKER = re.compile(r"MK\d{4}X")
GEMINI_SET_UP = {
    "~/.gemini/settings.json": '{"security": {"auth": {"selectedType": "gemini-api-key"}}}',
    "~/.gemini/trustedFolders.json": '{"$TOP/work": "TRUST_FOLDER"}',
}
"""Without these, Gemini CLI does not start."""


class Start(NamedTuple):
    """Paths are relative to the repository."""

    folder: str = "."
    file: str | None = None
    subagent: str | None = None


@dataclass
class Tree:
    """In a text, each `§` becomes a new marker and `$TOP` the folder that holds `home` and `work/repo`.

    A text that starts with `-> ` makes a symlink. A path is relative to the repository unless it starts with
    `~/`, and `$PROJECT` in it is the repository's name under `~/.claude/projects`.
    """

    tool: str
    name: str
    files: dict[str, str]
    starts: tuple[Start, ...] = (Start(),)
    env: dict[str, str] = field(default_factory=dict)
    git: tuple[str, ...] = ("init",)

    def environment(self, top: Path):
        return {"HOME": str(top / "home")} | {k: v.replace("$TOP", str(top)) for k, v in self.env.items()}

    def write(self, top: Path):
        """Return the file and line of each marker."""
        repository, places, numbers = top / "work/repo", {}, itertools.count()
        for folder in (repository, top / "home"):
            folder.mkdir(parents=True)
        for command in self.git:
            words = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *command.split()]
            env = {"PATH": PATH, "GIT_CONFIG_NOSYSTEM": "1"}
            subprocess.run(words, cwd=repository, env=env, check=True, capture_output=True)
        project = re.sub(r"[^A-Za-z0-9]", "-", str(repository))
        for name, text in self.files.items():
            path = repository / name.replace("~", str(top / "home"), 1).replace("$PROJECT", project)
            path.parent.mkdir(parents=True, exist_ok=True)
            text = re.sub("§", lambda _: f"MK{next(numbers):04}X", text.replace("$TOP", str(top)))
            if text.startswith("-> "):
                path.symlink_to(text[3:])
                continue
            path.write_bytes(text.encode())
            for number, line in enumerate(text.split("\n"), 1):
                places |= dict.fromkeys(MARKER.findall(line), (name, number))
        for start in self.starts:
            (repository / start.folder).mkdir(parents=True, exist_ok=True)
            if start.file and not (file := repository / start.file).exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text("code\n")
        return places
