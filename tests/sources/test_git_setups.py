"""Repositories as git's less usual settings make them."""

from pathlib import Path

import pytest
from support import commit, git, run, write

import memkit

INDEX = ".claude/memory/MEMORY.md"


def init(folder, option):
    if run("git", "init", "-q", option, folder).status:
        pytest.skip(f"this git has no {option}")


def test_repositories_whose_remotes_end_alike_are_two_projects():
    for owner in ("red", "blue"):
        commit(owner, {INDEX: f"- The {owner} team bills in cents\n"})
        git(owner, "remote", "add", "origin", f"https://git.example.com/{owner}/api.git")
    memory = memkit.load("red", "blue")
    assert memory.records.project.nunique() == memory.records.store.nunique() == 2
    assert memkit.load("blue", "red").records.project.nunique() == 2


def test_two_clones_of_one_remote_are_one_project():
    for clone in ("one", "two"):
        commit(clone, {INDEX: f"- Clone {clone} bills in cents\n"})
    git("one", "remote", "add", "origin", "https://git.example.com/red/api.git")
    git("two", "remote", "add", "origin", "git@git.example.com:red/api")
    assert set(memkit.load("one", "two").records.project) == {"api"}


@pytest.mark.parametrize("option", ["--quiet", "--ref-format=reftable"])
def test_sync_refuses_an_unfinished_cherry_pick(option):
    init("home", option)
    memkit.set_up_sync("init", "home")
    rules = "org-memory/rules.md"
    commit("home", {rules: "- One\n"})
    picked = commit("home", {rules: "- Two\n"})
    head = commit("home", {rules: "- Three\n"})
    assert run("git", "-C", "home", "cherry-pick", picked).status == 1
    write("home", {rules: "- Both\n"})
    git("home", "add", "-A")
    (result,) = memkit.sync("home")
    assert (result.ok, "cherry-pick" in result.message, git("home", "rev-parse", "HEAD")) == (
        False,
        True,
        head,
    )


def test_a_remote_source_may_use_sha_256():
    init("shop", "--object-format=sha256")
    commit("shop", {INDEX: "- Bill in cents\n"})
    address = Path("shop").resolve().as_uri()
    assert list(memkit.load(address).records.title) == ["Bill in cents"]
    commit("shop", {INDEX: "- Bill in cents\n- Round once\n"})
    assert len(memkit.load(address).history()) == 2


def code_that_was_removed(folder):
    note = "- Charge through `src/pay.py` with `charge_card_once()`\n"
    commit(folder, {INDEX: note, "src/pay.py": "def charge_card_once(): ...\n", "src/a.py": "a = 1\n"})
    git(folder, "rm", "-q", "src/pay.py")
    commit(folder, {"src/a.py": "a = 2\n"})


def test_an_order_file_for_diffs_changes_nothing(home):
    code_that_was_removed("shop")
    write(home, {"order": "src/p*\n*.md\n"})
    git("shop", "config", "diff.orderFile", home / "order")
    ordered = memkit.load("shop").check(select=["missing-source", "missing-name", "git-failed"])
    git("shop", "config", "diff.orderFile", home / "no such file")
    assert list(memkit.load("shop").history().change) == ["added"]
    assert "git-failed" not in set(ordered.check)
    assert ordered.message.str.contains("src/pay.py").any()


@pytest.mark.parametrize("left_out", ["tree:0", "blob:none"])
def test_a_check_fetches_nothing_into_a_partial_clone(left_out, cli):
    code_that_was_removed("shop")
    commit("shop", {INDEX: "- Charge through `src/pay.py`\n- Round once\n"})
    git("shop", "config", "uploadpack.allowFilter", "true")
    git(".", "clone", "-q", f"--filter={left_out}", Path("shop").resolve().as_uri(), "clone")
    before = git("clone", "count-objects", "-v")
    done = cli("check", "clone", "--all")
    assert (done.status, "git-failed" in done.out) == (0, False), done.err
    assert git("clone", "count-objects", "-v") == before


def test_a_store_that_was_removed_whole_has_vanished():
    commit("shop", {INDEX: "- Bill in cents\n", "CLAUDE.md": "Rules\n"})
    git("shop", "rm", "-rq", ".claude")
    found = memkit.load("shop").check(select=["vanished"])
    assert list(found.path) == [INDEX]
    assert "restore --source=HEAD" in found.fix[0]
