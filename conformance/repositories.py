"""Compare each program with `context_for` on a real repository."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from unittest.mock import patch

import sandbox
from trees import GEMINI_SET_UP, Tree

import memkit

# A repository's hooks and servers are its own programs, so only the settings that shape the text are kept.
KEPT_SETTINGS = (
    "claudeMdExcludes outputStyle model skillOverrides skillListingBudgetFraction context skills".split()
)
JSON_SETTINGS = (".claude/settings.json", ".gemini/settings.json")
DROPPED = (
    ".mcp.json",
    ".github/hooks",
    ".github/copilot",
    ".github/mcp.json",
    ".vscode",
    ".codex/hooks.json",
)
DROPPED += (".claude/settings.local.json", ".codex/config.toml", ".github/extensions")
TOLERANCE = 0.05
SHORTEST_LINE = 60
"""Shorter lines may be memkit's own words around a file."""


def copy_into(clone, folder):
    """Copy the files that git tracks, without their hooks and servers."""
    names = subprocess.run(["git", "-C", clone, "ls-files", "-z"], check=True, capture_output=True).stdout
    for name in map(os.fsdecode, filter(None, names.split(b"\0"))):
        source = clone / name
        target = folder / name
        if name.startswith(DROPPED) or not (source.is_file() or source.is_symlink()):
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_symlink():
            target.symlink_to(source.readlink())
        elif name.endswith(JSON_SETTINGS):
            settings = json.loads(source.read_text())
            target.write_text(json.dumps({key: settings[key] for key in KEPT_SETTINGS if key in settings}))
        else:
            target.write_bytes(source.read_bytes())


def texts(tool, program, clone):
    """Return what the program sends and what memkit predicts, in a copy of a clone or else in an empty repository."""
    trust = {"~/.codex/config.toml": '[projects."$TOP/work/repo"]\ntrust_level = "trusted"\n'}
    tree = Tree(tool, "", GEMINI_SET_UP | trust)
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch).resolve()
        folder = top / "work/repo"
        tree.write(top)
        if clone:
            copy_into(clone, folder)
        git = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "gc.auto=0"]
        subprocess.run([*git, "add", "--force", "."], check=True, capture_output=True)
        subprocess.run([*git, "commit", "--allow-empty", "-m", "All"], check=True, capture_output=True)
        with patch.dict(os.environ, {"PATH": sandbox.PATH, **tree.environment(top)}, clear=True):
            ours = memkit.load(folder).context_for(tool, folder).text
        job = {"tool": tool, "program": program, "env": tree.environment(top), "folder": str(folder)}
        real = sandbox.observe(job)
    # Gemini CLI also draws the folder's tree, and names each skill by its whole path.
    real = re.sub(r"(?m)^[│├└ ]*[├└]───.*\n", "", real)
    return real.replace(f"{folder}/", ""), ours


def compare(clone, programs):
    """Print what each program adds for a repository beside memkit's figure, and the lines that only memkit has."""
    agrees = True
    for tool, (program, _) in programs.items():
        real, ours = texts(tool, program, clone)
        added = len(real) - len(texts(tool, program, None)[0])
        lines = (line.strip() for line in ours.split("\n") if len(line) >= SHORTEST_LINE)
        unsent = [line for line in lines if without_root(line) not in without_root(real)]
        off = (len(ours) - added) / max(added, 1)
        print(
            f"{clone.name} {tool}: the program adds {added // 4:,} tokens, and memkit counts {len(ours) // 4:,} "
            f"({off:+.1%}); {len(unsent)} of its lines were not sent"
        )
        for line in unsent[:3]:
            print(f"    {line[:150]}")
        agrees &= abs(len(ours) - added) <= max(TOLERANCE * added, 400)
    return agrees


def without_root(text):
    """Take out the number by which Codex abbreviates a folder of skills."""
    return re.sub(r"file: r\d+/", "file: ", text)
