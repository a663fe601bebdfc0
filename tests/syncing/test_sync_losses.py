"""Sync never discards a side, and never touches a git operation that it did not start."""

import os
import resource
import shutil
import signal

import pytest
from machines import HOME, OPERATOR, publish, sync, two_machines
from support import TOKEN, commit, git, note, run, tree, write

import memkit

FILLER = "A long line that makes this file large.\n" * 2000


def standing(root):
    own = sorted(path.name for path in (root / ".git").iterdir() if path.name.isupper())
    return tree(root), own, git(root, "ls-files", "--stage"), git(root, "rev-parse", "HEAD")


def shared(tmp_path):
    return git(tmp_path / "remote.git", "ls-tree", "-r", "--name-only", "main").splitlines()


@pytest.fixture(scope="module")
def forked(tmp_path_factory, _session_home):
    here, _ = two_machines(tmp_path_factory.mktemp("forked"), OPERATOR)
    git(here, "switch", "-qc", "side")
    commit(here, {"tabs.md": "Side.\n"})
    git(here, "format-patch", "-q", "-1", "--numbered-files", "-o", ".git/patches")
    git(here, "switch", "-q", "main")
    commit(here, {"tabs.md": "Main.\n"})
    return here


OPERATIONS = {
    "a merge": ["merge side", "add ."],
    "a squash merge": ["merge --squash side", "add ."],
    "a rebase": ["rebase side", "add ."],
    "a cherry-pick": ["cherry-pick side", "add ."],
    "a revert": ["revert -n HEAD"],
    "`git am`": ["am .git/patches/1"],
    "a bisect": ["bisect start"],
    "unresolved conflicts": [
        "restore -s side .",
        "stash",
        "reset --hard HEAD~",
        "rm tabs.md",
        "commit -mx",
        "stash pop",
    ],
}


@pytest.mark.parametrize("operation", OPERATIONS)
def test_someone_elses_operation_stops_sync_set_up_and_writes(cli, forked, home, operation):
    store = shutil.copytree(forked, home / ".overdeck/context/memory")
    for command in OPERATIONS[operation]:
        run("git", "-C", store, *command.split())
    before = standing(write(store, {"tabs.md": "Resolved by hand.\n"}))
    remote = git(store, "remote", "get-url", "origin")
    for words in (
        ["sync", store],
        ["sync", "init", "--operator", "--remote", remote],
        ["sync", "clone", "--operator", "--force", remote],
        ["add", "home.overdeck.operator", "Use spaces.", store],
    ):
        done = cli(*words)
        assert (done.status, operation in done.err) == (1, True), done
    assert standing(store) == before


def test_every_conflicting_file_of_the_operator_store_is_kept_twice(tmp_path):
    def version(word):
        return {
            "sub/g.md": word,
            "chart.png": b"\0" + word.encode(),
            "run.sh": word,
            "old.md": note(f"Caf\xe9 {word}", type="user", description="Latin.").encode("latin-1"),
            "tabs.md": note(word, type="user", description="Tabs.", source=f"Told by {word}"),
        }

    here, there = two_machines(tmp_path, version("base"))
    (there / "run.sh").chmod(0o755)
    publish(there, version("theirs") | {"new.txt": "theirs"})
    ours = version("ours") | {"new.txt": "ours"}
    result = sync(write(here, ours))
    assert (result.state, "chart.png.conflict-" in result.message) == ("synced", True)
    copies = {path: data for path, data in tree(here).items() if "conflict-" in path}
    assert tree(here) == tree(there) | copies
    (fact,) = (copies.pop(path) for path in list(copies) if path.startswith("tabs"))
    assert b"Told by ours" in fact
    del ours["tabs.md"]
    assert sorted(copies.values()) == sorted(tree(write(tmp_path / "ours", ours)).values())
    assert os.access(here / "run.sh", os.X_OK)


def test_a_key_that_both_sides_added_does_not_hide_one_value(tmp_path):
    same = {"type": "user", "description": "Tabs.", "updated": "2026-03-04"}
    here, there = two_machines(tmp_path, {"tabs.md": note(**same)})
    publish(there, {"tabs.md": note(title="Theirs", **same)})
    sync(write(here, {"tabs.md": note(**same, title="Ours")}))
    assert sorted(memkit.load(here).records.title) == ["Ours", "Theirs"]


def test_a_file_against_a_folder_or_a_symlink_stops_the_merge(tmp_path):
    here, there = two_machines(tmp_path, OPERATOR)
    (there / "link.md").symlink_to("tabs.md")
    publish(there, {"a": "Theirs.", "b/c.md": "Theirs."})
    before = standing(write(here, {"a/c.md": "Ours.", "b": "Ours.", "link.md": "Ours."}))
    result = sync(here)
    assert (result.state, "changed link.md, a, b in" in result.message) == ("diverged", True)
    assert (tree(here), *standing(here)[2:]) == (before[0], *before[2:])


def test_a_file_may_become_a_folder_and_a_folder_a_file(tmp_path):
    here, _ = two_machines(tmp_path, {"a": "One.", "b/c": "Two."})
    (here / "a").unlink()
    shutil.rmtree(here / "b")
    assert sync(write(here, {"a/c": "One.", "b": "Two."})).state == "synced"
    assert shared(tmp_path) == ["a/c", "b"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("# Notes\n\n<!-- unclosed\n", "# Notes\n\nTheirs.\n"),
        ("# Notes\n\n```\nunclosed\n", "# Notes\n\n- Theirs.\n"),
        ("- Ours.\n", note("- Theirs.", private="true")),
    ],
    ids=["comment", "fence", "frontmatter"],
)
def test_a_merge_in_which_one_side_would_swallow_the_other_stops(tmp_path, ours, theirs):
    here, there = two_machines(tmp_path, HOME)
    publish(there, {"org-memory/notes.md": theirs})
    before = tree(write(here, {"org-memory/notes.md": ours}))
    assert (sync(here).state, tree(here)) == ("diverged", before)


def test_a_secret_in_a_name_is_held_back_and_never_printed(cli, tmp_path):
    here, _ = two_machines(tmp_path, HOME)
    names = [
        f"org-memory/{TOKEN}.md",
        f"org-memory/{TOKEN}/a.md",
        f"projects/{TOKEN}/memory/project_facts.md",
    ]
    write(here, dict.fromkeys([*names, "org-memory/fine.md"], "- Text.\n"))
    uncommitted = cli("sync", "--format", "json", here)
    commit(here)
    for done in (uncommitted, cli("sync", here)):
        assert "a secret-like name" in done.err
        assert TOKEN[4:].lower() not in (done.out + done.err).lower()
    assert shared(tmp_path) == sorted([*HOME, "org-memory/fine.md"])


def test_text_that_moved_into_a_held_file_stays_on_the_remote(tmp_path):
    files = {
        "same.md": "Short.\n",
        "edited.md": "Deploy on Fridays only after the smoke test has passed.\n",
        "list.md": "- Stays here.\n- This entry moves away.\n",
        "unrelated.md": "Nobody needs such a note.\n",
        "sub/g.md": "Reached through a link.\n",
    }
    here, _ = two_machines(tmp_path, files)
    (here / "same.md").rename(here / f"{TOKEN}.md")
    git(here, "mv", "edited.md", "renamed.md")
    (here / "unrelated.md").unlink()
    (here / "sub").symlink_to((here / "sub").rename(tmp_path / "elsewhere"))
    moved = {
        "renamed.md": f"Deploy on Mondays, after the smoke test, with {TOKEN}.\n",
        "list.md": "- Stays here.\n",
        "earlier.md": f"- This entry moves away.\n- {TOKEN}\n",
    }
    result = sync(write(here, moved))
    assert "held back edited.md: its text has moved to renamed.md" in result.message
    assert git(tmp_path / "remote.git", "show", "--format=", "--name-status", "main") == "D\tunrelated.md"


@pytest.mark.parametrize("name", ["INT", "TERM"])
def test_a_pull_that_is_interrupted_leaves_no_lock_and_the_next_sync_completes_it(cli, tmp_path, name):
    here, there = two_machines(tmp_path, HOME | {"org-memory/b.md": "- Old.\n"})
    publish(there, {f"org-memory/{letter}.md": "- New.\n" for letter in "abcd"})
    attributes = write(here, {".git/info/attributes": "c.md filter=stop\n"}) / ".git/info/attributes"
    git(here, "config", "filter.stop.smudge", f"kill -{name} {os.getpid()}; sleep 100")
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert cli("sync", here).status > 128
    finally:
        signal.signal(signal.SIGINT, before)
    assert [(here / "org-memory" / file).exists() for file in ("a.md", "d.md")] == [True, False]
    assert not list((here / ".git").glob("index.lock"))
    attributes.unlink()
    assert (cli("sync", "--strict", here).status, tree(here)) == (0, tree(there))


def test_a_pull_that_runs_out_of_room_says_so_and_never_shares_the_cut_file(tmp_path, monkeypatch):
    here, there = two_machines(tmp_path, OPERATOR)
    publish(there, {"large.txt": FILLER, "a.txt": "Theirs.\n"})
    commit(here, {"mine.txt": "Mine.\n"})
    write(here, {"more.txt": "Not committed.\n"})
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # The limit would cut bytecode short too.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(FILLER) // 2, limits[1]))
    try:
        result = sync(here)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.state, result.committed, "stopped halfway" in result.message) == ("failed", True, True)
    assert sync(write(here, {"a.txt": "Written since.\n"})).state == "synced"
    assert (here / "large.txt").read_text() == FILLER
    assert {b"Theirs.\n", b"Written since.\n", b"Mine.\n"} < set(tree(here).values())
