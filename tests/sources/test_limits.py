"""Runaway input gets a refusal that names the limit. Each command runs under a cap on memory and time."""

import os
import resource
import subprocess
from pathlib import Path

import pytest
from support import MEMKIT, commit, write

import memkit
from memkit.formats.instructions import surroundings

INDEX = ".claude/memory/MEMORY.md"


def capped(*words):
    """What the command prints, with its status."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    done = subprocess.run([*MEMKIT, *words], capture_output=True, text=True, timeout=60, preexec_fn=cap)
    return done.returncode, " ".join((done.stdout + done.stderr).split())


@pytest.fixture(autouse=True)
def _shop():
    commit("shop", {INDEX: "- Bill in cents\n", "CLAUDE.md": "Rules\n"})


@pytest.mark.parametrize("top", [".claude/memory", ".claude/rules"])
def test_folders_nested_past_the_limit(top):
    folder = Path("shop", top)
    folder.mkdir(exist_ok=True)
    for _ in range(1100):
        (folder := folder / "d").mkdir()
    (folder / "a.md").write_text("Deep")
    try:
        status, printed = capped("check", "shop", "--fail-on", "warning")
    finally:
        # Python's own removal of a tree recurses.
        subprocess.run(["rm", "-rf", f"shop/{top}"], check=True)
    assert (status, "the limit of 100" in printed) == (1, True), printed


@pytest.mark.parametrize(
    "name",
    ["memkit.toml", "memkit-baseline.json", ".claude/settings.json", ".gitignore", ".claude/memory/a.md"],
)
def test_a_pipe_is_never_opened(name, monkeypatch):
    monkeypatch.chdir("shop")
    os.mkfifo(name)
    status, printed = capped("check", "--all")
    assert status in (0, 1, 2)
    assert "bug in memkit" not in printed
    if name in ("memkit.toml", "memkit-baseline.json", ".gitignore"):
        assert (status, name in printed, "not a regular file" in printed) == (2, True, True), printed


@pytest.mark.parametrize(
    ("name", "tool"), [("GEMINI.md", "gemini"), ("AGENTS.md", "copilot"), ("CLAUDE.md", "claude")]
)
def test_files_that_all_import_each_other(name, tool):
    imports = "".join(f"@./part{n}.md\n" for n in range(16))
    write("shop", {name: imports, **{f"part{n}.md": imports for n in range(16)}})
    status, printed = capped("context", "shop", "--for", tool)
    assert (status, "limit of 1,000" in printed) == (0, tool == "gemini"), printed


def test_a_private_pattern_with_too_many_forms():
    write("shop", {"memkit.toml": f'private = ["{"{a,b}" * 40}.md"]'})
    status, printed = capped("build", "shop", "-o", "site")
    assert (status, "limit of 1,000" in printed, Path("site").exists()) == (2, True, False), printed


def test_a_rules_folder_that_links_to_a_large_tree(monkeypatch):
    monkeypatch.setattr(surroundings, "MAX_RULE_ENTRIES", 5)
    write("large", {f"{n}.txt": "" for n in range(6)})
    write("shop", {".claude/rules/a.md": "Rule"})
    Path("shop/.claude/rules/large").symlink_to(Path("large").resolve())
    with pytest.raises(memkit.MemkitError, match="limit of 5 files"):
        memkit.load("shop").context_for("claude", "shop")
