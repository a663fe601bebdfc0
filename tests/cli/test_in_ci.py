"""What a CI job, a pull request and a commit hook need of the command."""

import json
import os
import pty
import re
import shlex
import subprocess
from collections import Counter

import pytest
import yaml
from support import MEMKIT, ROOT, TOKEN, commit, git, write

MEMORY = ".claude/memory"
CONFLICT = "<<<<<<< HEAD\nOne\n=======\nTwo\n>>>>>>> other\n"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    commit("shop", {"a.py": ""})
    monkeypatch.chdir("shop")
    return tmp_path / "shop"


@pytest.mark.parametrize(
    "words",
    ["ls", "ls --format csv", "check --all", "check --format csv", "show shop.claude/a", "search boom", "context",
     "curate --diff", "review --limit 0", "export --format csv"],
)  # fmt: skip
def test_a_users_text_never_becomes_a_command_to_the_runner(words, shop, cli, monkeypatch):
    body = "Boom\n::error::boom\n  ::stop-commands::boom\n##[error]boom\n"
    commit(shop, {f"{MEMORY}/MEMORY.md": body, f"{MEMORY}/a.md": body, f"{MEMORY}/b\n::error::boom.md": body})
    monkeypatch.setenv("CI", "true")
    done = cli(*words.split())
    assert "boom" in done.out.lower()
    assert re.findall(r"(?m)^\s*::.*|##\[.*", done.out + done.err) == []


def test_an_escape_in_csv_does_not_reach_a_terminal(shop):
    commit(shop, {f"{MEMORY}/MEMORY.md": "- Red \x1b[31m alert\n"})
    screen, terminal = pty.openpty()
    subprocess.run([*MEMKIT, "ls", "--format", "csv"], stdout=terminal, check=True, timeout=60)
    shown = os.read(screen, 10_000)
    os.close(screen), os.close(terminal)
    assert (b"alert" in shown, b"\x1b" in shown) == (True, False)


def test_compare_reads_only_the_repository_that_changed(shop, cli):
    settings = '[[source]]\npath = "."\n[[source]]\nurl = "file:///no/such/repository.git"\n'
    commit(
        shop, {"memkit.toml": settings, f"{MEMORY}/MEMORY.md": "- Bill in cents\n", "CLAUDE.md": "Rules\n"}
    )
    write(
        shop, {f"{MEMORY}/MEMORY.md": "- Bill in cents\n- Round once\n", "CLAUDE.md": "Rules\n\nUse tabs.\n"}
    )
    done = cli("compare", "HEAD")
    assert (done.status, "Tokens at start of Claude Code in shop: 2 → 5" in done.out) == (0, True), done


def test_compare_refuses_a_shallow_clone_without_the_common_commit(shop, cli, monkeypatch):
    commit(shop, {"CLAUDE.md": "Rules\n"})
    git(shop, "branch", "change")
    commit(shop, {"CLAUDE.md": "Rules of main\n"})
    git(shop, "switch", "-q", "change")
    commit(shop, {"AGENTS.md": "More\n"})
    git("..", "clone", "-q", "--depth=1", "--no-single-branch", shop.as_uri(), "shallow")
    monkeypatch.chdir("../shallow")
    done = cli("compare", "origin/main")
    assert (done.status, "shallow" in done.err) == (2, True), done


def test_the_commit_hook_fails_only_on_what_a_commit_can_hold(shop, cli):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    words = shlex.split(hook["entry"])[1:]
    assert cli(*words).status == 0
    write(shop, {".gitignore": "CLAUDE.local.md\n", "CLAUDE.local.md": CONFLICT})
    assert cli(*words).status == 0
    write(shop, {"CLAUDE.md": CONFLICT})
    assert cli(*words).status == 1


def test_sarif_raises_no_alert_for_what_the_baseline_excuses(shop, cli):
    def alerts():
        (run,) = json.loads(cli("check", "--format", "sarif", "--select", "broken-link").out)["runs"]
        assert all(rule["fullDescription"]["text"] for rule in run["tool"]["driver"]["rules"])
        return [result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]]

    commit(shop, {f"{MEMORY}/MEMORY.md": "- [A](a.md)\n"})
    assert len(alerts()) == 1
    assert cli("check", "--write-baseline").status == 0
    assert alerts() == []
    commit(shop, {f"{MEMORY}/MEMORY.md": "- [A](a.md)\n- [B](b.md)\n"})
    (new,) = alerts()
    commit(shop, {f"{MEMORY}/MEMORY.md": "# Moved down\n\n- [A](a.md)\n- [B](b.md)\n"})
    assert alerts() == [new]


def test_annotations_fit_what_github_shows_and_count_the_rest(shop, cli):
    links = "".join(f"- [Note {n}](gone{n}.md)\n" for n in range(150))
    commit(shop, {f"{MEMORY}/MEMORY.md": f"{links}- [Z](z.md)\n", f"{MEMORY}/z.md": f"token: {TOKEN}\n"})
    lines = cli("check", "--format", "github").out.splitlines()
    total = len(json.loads(cli("check", "--format", "json").out))
    levels = Counter(line.split()[0] for line in lines)
    assert max(levels.values()) == 10
    assert any("title=secret" in line for line in lines[:10])
    assert f"{total - len(lines) + 1} findings have no annotation" in lines[-1]


@pytest.mark.parametrize(("name", "is_own"), [("acme/shop", True), ("acme/other", False)])
def test_a_checkout_in_a_folder_of_the_workspace_is_known_by_its_remote(shop, cli, monkeypatch, name, is_own):
    commit(shop, {"CLAUDE.md": "Use tabs.\n"})
    git(shop, "remote", "add", "origin", "https://example.com/acme/shop.git")
    for variable, value in {"CI": "true", "GITHUB_WORKSPACE": shop.parent, "GITHUB_REPOSITORY": name}.items():
        monkeypatch.setenv(variable, str(value))
    assert ("Use tabs" in cli("ls", "--format", "json").out) == is_own


def test_private_text_that_is_not_committed_is_not_printed(shop, cli, monkeypatch):
    commit(shop, {f"{MEMORY}/MEMORY.md": "- Bill in cents\n", ".gitignore": "mine.md\n"})
    monkeypatch.setenv("CI", "true")
    added = cli("add", "shop.claude", "Is hushed.", "--title", "Hushed", "--kind", "user")
    assert (added.status, "hushed" in (added.out + added.err).lower()) == (0, False)
    write(shop, {f"{MEMORY}/MEMORY.md": "- Bill in cents\n- [hushed](mine.md)\n", f"{MEMORY}/mine.md": "A"})
    printed = cli("ls", "--format", "json").out + cli("context").out
    assert ("hushed" in printed.lower(), "Bill in cents" in printed) == (False, True)


def test_a_broken_settings_file_in_an_ignored_folder_is_not_named(shop, cli, monkeypatch):
    files = {"hushed/memkit.toml": "[", "hushed/memory-bank/a.md": "A", ".gitignore": "hushed/\n"}
    commit(shop, {**files, f"{MEMORY}/MEMORY.md": "- Bill in cents\n"})
    assert "hushed" in cli("ls", ".").err
    monkeypatch.setenv("CI", "true")
    for words in ("ls .", "ls . --at HEAD", "compare HEAD ."):
        assert "hushed" not in "".join(cli(*words.split())[1:])
