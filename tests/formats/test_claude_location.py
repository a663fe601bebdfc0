"""Where Claude Code keeps its auto memory. Expected values are what 2.1.358 told its model."""

import json

import pytest
from support import write

from memkit.formats.claude.find import FINDER, auto_memory_folder, encode


def usual(home, project):
    return home / ".claude/projects" / encode(project) / "memory"


def test_an_emoji_is_two_dashes():
    assert encode("/a/é😀b") == "-a----b"


def test_a_long_path_is_cut_and_hashed():
    name = encode(f"/tmp/confpprziyxd7/é😀{'a' * 120}/{'b' * 100}")
    assert name == f"-tmp-confpprziyxd7----{'a' * 120}-{'b' * 57}-8hay3a"
    assert encode("/" + "a" * 199) == "-" + "a" * 199


def test_a_cut_name_still_leads_to_its_project(home, tmp_path):
    project = tmp_path / ("a" * 120) / ("b" * 100) / "shop"
    write(project.parent, {"shop/README.md": "", "other/README.md": ""})
    assert FINDER.adopt(usual(home, project)).base == project


def test_worktrees_of_a_bare_folder_share_its_path(home, tmp_path):
    write(tmp_path, {"main/.git": f"gitdir: {tmp_path}/.bare/worktrees/main"})
    assert auto_memory_folder(tmp_path / "main") == usual(home, tmp_path / ".bare")


@pytest.mark.parametrize("value", ["", "notes", "./notes", "~", "~/", "~nobody/notes", 3])
def test_only_an_absolute_setting_moves_the_store(home, tmp_path, value):
    write(home, {".claude/settings.json": '{"autoMemoryDirectory": "~/brain"}'})
    assert auto_memory_folder(tmp_path) == home / "brain"
    write(tmp_path, {".claude/settings.local.json": json.dumps({"autoMemoryDirectory": value})})
    assert auto_memory_folder(tmp_path) == usual(home, tmp_path)


def test_only_local_settings_reach_a_subfolder(home, tmp_path):
    moved = '{"autoMemoryDirectory": "~/brain"}'
    write(tmp_path, {".git/HEAD": "", ".claude/settings.json": moved})
    assert auto_memory_folder(tmp_path / "src") == usual(home, tmp_path)
    write(tmp_path, {".claude/settings.local.json": moved})
    assert auto_memory_folder(tmp_path / "src") == home / "brain"


def test_a_folder_name_counts_only_with_a_config_folder(home, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "shop")
    assert auto_memory_folder(tmp_path) == usual(home, tmp_path)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "config"))
    assert auto_memory_folder(tmp_path) == home / "config/projects/shop/memory"


def test_auto_memory_can_be_off_and_is_still_found(home, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
    assert auto_memory_folder(tmp_path) is None
    assert usual(home, tmp_path) in FINDER.for_project(tmp_path)
    write(home, {".claude/settings.json": '{"autoMemoryEnabled": false}'})
    monkeypatch.delenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY")
    assert auto_memory_folder(tmp_path) is None
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "0")
    assert auto_memory_folder(tmp_path) == usual(home, tmp_path)
