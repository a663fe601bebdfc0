"""Overdeck's operator store on two machines."""

import os
import socket

import pytest
from support import TOKEN, commit, git, note, tree, write

import memkit
from memkit.formats.overdeck.sync import OperatorPolicy
from memkit.syncing.session import Session

COPY = "tabs-conflict-dana-s-mac-local"


def fact(description="Use tabs.", body="One.\n\nTwo.\n\nThree.", **fields):
    return note(body, type="user", description=description, **fields)


def sync(store, **options):
    (result,) = memkit.sync(store, **options)
    return result


def publish(folder, files=None):
    commit(folder, files)
    git(folder, "push", "-q")


@pytest.fixture(autouse=True)
def _host(monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "Dana's Mac.local")


@pytest.fixture
def remote(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def store(home):
    return home / ".overdeck/context/memory"


@pytest.fixture
def other(remote, tmp_path):
    git(tmp_path, "clone", "-q", remote, "other")
    publish(tmp_path / "other", {"tabs.md": fact(), "README.md": "Mine.\n"})
    return tmp_path / "other"


@pytest.fixture
def synced(other, remote, store):
    git(other, "clone", "-q", remote, store)
    return store


def test_set_up_changes_nothing_when_the_remote_is_unreachable(cli, store, home):
    write(store, {"path.md": fact(body="See /home/dana/notes.")})
    before = sorted(home.rglob("*"))
    done = cli("sync", "init", "--operator", "--remote", home / "nowhere.git")
    assert (done.status, "nothing was changed" in done.err) == (1, True)
    assert cli("sync", "init", "--operator").status == 2
    assert sorted(home.rglob("*")) == before


def test_set_up_moves_home_paths_to_the_machine_store_unless_the_id_is_taken(cli, store, remote):
    local = fact(body="See /home/dana/notes.")
    write(
        store, {"tabs.md": fact(), "path.md": local, "taken.md": local, "../machine-memory/taken.md": fact()}
    )
    done = cli("sync", "init", "--operator", "--remote", remote)
    assert "moved path to the machine store" in done.err
    assert "held back taken.md: machine-specific path" in done.err
    assert tree(store.with_name("machine-memory")) == {"path.md": local.encode(), "taken.md": fact().encode()}
    assert git(remote, "ls-tree", "--name-only", "main") == "tabs.md"
    assert git(remote, "log", "--format=%s|%an|%ae") == (
        "memory: sync from Dana's Mac.local|pan memory sync (Dana's Mac.local)|memory-sync@overdeck.local"
    )


def test_a_later_machine_merges_its_own_facts_in(cli, store, other, remote):
    write(store, {"spaces.md": fact("Use spaces.")})
    assert cli("sync", "init", "--operator", "--strict", "--remote", remote).status == 0
    assert git(remote, "ls-tree", "--name-only", "main").split() == ["README.md", "spaces.md", "tabs.md"]
    assert "already syncs with" in cli("sync", "init", "--operator", "--remote", other).err


def test_edits_to_different_lines_combine(synced, other):
    publish(other, {"tabs.md": fact().replace("One", "First")})
    write(synced, {"tabs.md": fact().replace("Three", "Last")})
    assert sync(synced).message == "pulled, committed, pushed"
    assert (synced / "tabs.md").read_text() == fact(body="First.\n\nTwo.\n\nLast.")


def test_in_a_conflict_the_remote_keeps_the_id_and_ours_goes_under_review(synced, other):
    publish(other, {"tabs.md": fact("Theirs."), "README.md": "Theirs.\n"})
    write(synced, {"tabs.md": fact("Ours.", supersedes="[old]"), "README.md": "Ours.\n"})
    assert f"conflict copies: {COPY}" in sync(synced).message
    records = memkit.load(synced).records.set_index("id")
    assert records[["summary", "status"]].T.to_dict("list") == {
        "tabs": ["Theirs.", "active"],
        COPY: ["Ours.", "review"],
    }
    assert records.meta[COPY] == {
        "type": "user",
        "description": "Ours.",
        "source": "sync-conflict:tabs",
        "review": ["sync-conflict"],
    }
    git(other, "pull", "-q")
    assert tree(other) == tree(synced)
    assert (synced / "README.md").read_text() == "Theirs.\n"
    assert (synced / "README.md.conflict-dana-s-mac-local").read_text() == "Ours.\n"


def test_a_second_copy_is_numbered_fits_an_id_and_is_unchanged_if_unparseable(synced, other):
    name, earlier = "a" * 80, "a" * 54 + "-conflict-dana-s-mac-local"
    publish(other, {f"{name}.md": fact(), f"{earlier}.md": fact()})
    write(synced, {f"{name}.md": "No frontmatter.\n"})
    sync(synced)
    assert (synced / f"{earlier[2:]}-2.md").read_text() == "No frontmatter.\n"


@pytest.mark.parametrize("deleted_here", [True, False])
@pytest.mark.parametrize("committed", [True, False])
def test_an_edit_beats_a_deletion(synced, other, remote, deleted_here, committed):
    deleter, editor = (synced, other) if deleted_here else (other, synced)
    (deleter / "tabs.md").unlink()
    write(editor, {"tabs.md": fact("Edited.")})
    publish(other)
    if committed:
        commit(synced)
    assert sync(synced).state == "synced"
    assert (synced / "tabs.md").read_text() == git(remote, "show", "main:tabs.md") + "\n" == fact("Edited.")


def test_held_back_facts_are_reported_on_every_run(synced, remote):
    write(synced, {"key.md": fact(body=TOKEN), "path.md": fact(body="/Users/dana/x"), "ok.md": fact()})
    git(synced, "add", "-A")
    for result in (sync(synced), sync(synced), sync(synced, pull=False, push=False)):
        assert (result.state, result.held_back) == ("held-back", ("key.md", "path.md"))
    assert git(remote, "ls-tree", "--name-only", "main").split() == ["README.md", "ok.md", "tabs.md"]


def test_a_push_that_loses_a_race_is_tried_again(synced, other, remote):
    commit(other, {"raced.md": fact()})
    hook = write(
        synced, {".git/hooks/pre-push": f'#!/bin/sh\nrm "$0"\ngit -C "{other}" push -q\n', "a.md": fact()}
    )
    (hook / ".git/hooks/pre-push").chmod(0o755)
    assert sync(synced).state == "synced"
    assert {"a.md", "raced.md"} < set(git(remote, "ls-tree", "--name-only", "main").split())


def test_the_owners_lock_is_respected_and_removed(synced):
    lock = synced.with_name("memory.lock")
    lock.write_text(f"{os.getpid()}\n")
    assert Session(OperatorPolicy(synced), timeout=0.05).run(pull=True, push=True).state == "failed"
    lock.unlink()
    assert (sync(synced).state, lock.exists()) == ("synced", False)


def test_each_write_is_synced_and_stands_when_offline(synced, remote):
    def add(title):
        plan = memkit.load(synced).plan()
        plan.add("home.overdeck.operator", "Body.", kind="user", title=title, summary=f"{title}.")
        return plan.apply()

    add("Online")
    assert "online.md" in git(remote, "ls-tree", "--name-only", "main")
    remote.rename(remote.with_name("away"))
    assert "The write stands" in str(add("Offline"))
    assert (synced / "offline.md").exists()
    status = sync(synced, pull=False, push=False)
    assert (status.state, f"remote: {remote}" in status.message) == ("ahead", True)


def test_a_store_without_git_and_the_machine_store_never_sync(store):
    write(store, {"a.md": fact(), "../machine-memory/b.md": fact()})
    assert [result.state for result in memkit.sync()] == ["disabled", "disabled"]
