"""The weekly cleanup, run against a bare repository and a `gh` that only records."""

import os
import shutil
import sys
from pathlib import Path
from tempfile import mkdtemp

import pytest
import yaml
from support import TOKEN, commit, git, note, run, write

from memkit.integrations.github import CLEANUP_WORKFLOW

BRANCH = "memkit/cleanup"
GH = """#!/bin/sh
echo "$1 $2" >> "$GH_STATE/calls"
for last; do :; done
case "$2" in
  list) cat "$GH_STATE/number" 2> /dev/null || true;;
  create|edit) echo 7 > "$GH_STATE/number"; cp "$last" "$GH_STATE/body";;
  close) rm "$GH_STATE/number";;
esac
"""
MEMORY = {
    ".claude/memory/MEMORY.md": "- [Gone](gone.md) — vanished\n",
    ".claude/memory/lost.md": note("Fares", description="Fares are in cents"),
    ".claude/memory/okapi.md": note(f"Zebra {TOKEN}", type="user", description="Zebra allergy"),
    "a.py": "",
}


@pytest.fixture
def workflow(cli):
    assert (
        cli("init", "--ci", "github", "--cleanup", "--memkit-url", "https://git.example/m.git@v1").status == 0
    )
    return yaml.safe_load(Path(CLEANUP_WORKFLOW).read_text())


@pytest.fixture
def week(workflow, tmp_path):
    """Return what runs the job once, in a new clone, and gives the calls that change a pull request."""
    commit("shop", MEMORY)
    commit("other", {".claude/memory/MEMORY.md": "- A fact\n", ".claude/memory/aside.md": "Lost."})
    commit("shop", {"memkit.toml": f'[[source]]\npath = "."\n[[source]]\npath = "{tmp_path}/other"\n'})
    git(".", "clone", "-q", "--bare", "shop", "remote.git")
    write(tmp_path, {"gh/gh": GH})
    (tmp_path / "gh/gh").chmod(0o755)

    def run_job():
        temp = Path(mkdtemp(dir=tmp_path))
        git(".", "clone", "-q", "remote.git", temp / "shop")
        (tmp_path / "gh/calls").write_text("")
        env = os.environ | workflow["env"]
        env |= {
            "PATH": f"{tmp_path}/gh:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "CI": "true",
            "GH_STATE": str(tmp_path / "gh"),
            "RUNNER_TEMP": str(temp),
            "GITHUB_STEP_SUMMARY": str(temp / "job.md"),
        }
        for step in workflow["jobs"]["cleanup"]["steps"][3:]:
            done = run(
                "bash", "-eo", "pipefail", "-c", step["run"], env=_without_author(env), cwd=temp / "shop"
            )
            assert done.status == 0, done.err
        return (tmp_path / "gh/calls").read_text().splitlines()[1:]

    return run_job


def _without_author(env):
    return {
        name: value for name, value in env.items() if not name.startswith(("GIT_AUTHOR", "GIT_COMMITTER"))
    }


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH; conda-forge has it")
def test_actionlint_accepts_it(workflow):
    assert run("actionlint", CLEANUP_WORKFLOW) == (0, "", "")


def test_one_pull_request_is_opened_kept_and_closed(week):
    main = git("remote.git", "rev-parse", "HEAD")
    assert week() == ["pr create"]
    body = Path("gh/body").read_text()
    change = git("remote.git", "diff", "HEAD", BRANCH)
    assert "nothing in the index leads to it" in body
    assert "+- [" in change
    assert "-- [Gone]" in change
    assert [word for word in ("okapi", "Zebra", TOKEN, "aside") if word in body + change] == []
    assert git("other", "status", "--short") == ""
    pushed = git("remote.git", "rev-parse", BRANCH)

    assert week() == ["pr edit"]
    assert git("remote.git", "rev-parse", "HEAD", BRANCH).split() == [main, pushed]

    git("remote.git", "update-ref", "HEAD", pushed)
    assert week() == ["pr close"]
    assert week() == []


def test_a_branch_that_a_person_has_committed_to_is_left_alone(week):
    week()
    git(".", "clone", "-q", "--branch", BRANCH, "remote.git", "mine")
    git("mine", "commit", "-q", "--amend", "--message", "Mine")
    git("mine", "push", "-q", "--force")
    assert week() == []
    assert git("remote.git", "rev-parse", BRANCH) == git("mine", "rev-parse", "HEAD")
