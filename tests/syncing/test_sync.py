"""An OACP home on two machines: `mine` is synced by memkit, `theirs` by the real agent-memory tool."""

import fcntl
import json
import re
import shutil
import socket
from datetime import UTC, datetime

import pytest
from support import AGENT_MEMORY, TOKEN, commit, event, git, note, run, tree, write

import memkit
from memkit.formats.oacp.allowlist import GITIGNORE, UNANCHORED
from memkit.formats.oacp.sync import OacpPolicy
from memkit.syncing.session import Session

MARKER = ".oacp-memory-repo"
LOG = "projects/shop/memory/decision_log.md"
FACTS = "projects/shop/memory/project_facts.md"
EVENT = event("20260304-mine", "Written here.")
(EVENT_PATH,) = EVENT


def tool(home, *words):
    done = run(*AGENT_MEMORY, *words, "--home", home)
    assert done.status == 0, done.out + done.err


def sync(home, **options):
    return memkit.sync(home, **options)[0]


def bare(path, branch="main"):
    git(path.parent, "init", "-q", "--bare", f"--initial-branch={branch}", path)
    return path


def shared(remote, branch="main"):
    return git(remote, "ls-tree", "-r", "--name-only", branch).splitlines()


def publish(folder, files):
    commit(folder, files)
    git(folder, "push", "-q")


@pytest.fixture(scope="module")
def first_machine(tmp_path_factory, _session_home):
    top = tmp_path_factory.mktemp("first")
    tool(top / "theirs", "init", "--project", "shop")
    tool(top / "theirs", "enable", "--remote", bare(top / "remote.git"))
    return top


@pytest.fixture
def remote(first_machine, tmp_path):
    return shutil.copytree(first_machine / "remote.git", tmp_path / "remote.git")


@pytest.fixture
def theirs(remote, tmp_path):
    git(tmp_path, "clone", "-q", remote, "theirs")
    return tmp_path / "theirs"


@pytest.fixture
def mine(remote, tmp_path):
    git(tmp_path, "clone", "-q", remote, "mine")
    return tmp_path / "mine"


@pytest.mark.parametrize("action", [[], ["pull"], ["push"], ["--strict"]])
def test_a_home_without_the_marker_is_silent_and_untouched(cli, tmp_path, action):
    home = write(tmp_path / "oacp", EVENT)
    assert cli("sync", *action, home) == (0, "", "")
    assert [path.name for path in home.iterdir()] == ["org-memory"]


def test_a_home_without_a_remote_only_commits(cli, tmp_path):
    home = write(tmp_path / "oacp", {FACTS: "- A fact.\n"})
    assert cli("sync", "init", home).out == f"{home}: local-only: committed\n"
    assert (home / ".gitignore").read_text() == GITIGNORE
    write(home, EVENT)
    result = sync(home)
    assert (result.state, result.committed, result.pushed) == ("local-only", True, False)
    assert shared(home) == [".gitignore", MARKER, EVENT_PATH, FACTS]


def test_memory_travels_both_ways_between_memkit_and_the_owner(mine, theirs):
    tool(theirs, "capture", "Bill in cents", "--project", "shop")
    tool(theirs, "push")
    write(mine, EVENT)
    results = memkit.sync(mine)
    assert [(r.store, r.state, r.pulled, r.pushed) for r in results] == [
        ("org.oacp", "synced", True, True),
        ("shop.oacp", "synced", True, True),
    ]
    tool(theirs, "pull")
    assert tree(mine) == tree(theirs)
    assert (sync(mine).message, sync(mine).changed) == ("up to date", False)


def test_the_commit_subject_is_the_owners(mine, remote, cli):
    write(mine, EVENT)
    cli("sync", "--agent", "mira", mine)
    host = socket.gethostname().partition(".")[0]
    day = datetime.fromtimestamp(int(git(remote, "log", "-1", "--format=%at")), UTC)
    assert git(remote, "log", "-1", "--format=%s") == f"memory: mira@{host} {day:%Y-%m-%d} (1 files)"


def test_only_the_allowlist_is_pushed_whatever_is_staged_or_ignored(mine, remote):
    before = shared(remote)
    local = ["notes.txt", "keys/id", "org-memory/keys/id.md", "projects/shop/memory/.cache/x.md"]
    local += ["projects/shop/agents/a/status.yaml", "org-memory/events/.stage.x.1", "org-memory/.a.md.1f.tmp"]
    write(mine, {**EVENT, **dict.fromkeys(local, "local\n"), ".gitignore": ""})
    git(mine, "add", "notes.txt", "keys/id")
    assert sync(mine).state == "synced"
    assert set(shared(remote)) - set(before) == {EVENT_PATH}
    assert git(mine, "diff", "--cached", "--name-only").split() == ["keys/id", "notes.txt"]


def test_odd_file_names_and_deletions_are_pushed(mine, remote, theirs):
    names = ["*.md", "-n.md", 'a "b".md', "决定.md", "line\nbreak.md", ":(top)x.md"]
    write(mine / "projects/shop/memory", dict.fromkeys(names, "Text.\n"))
    (mine / FACTS).unlink()
    assert sync(mine).state == "synced"
    git(theirs, "pull", "-q")
    assert tree(theirs) == tree(mine)


def test_disabling_is_local_and_enabling_again_is_no_change(cli, mine, remote):
    head = git(remote, "rev-parse", "main")
    assert cli("sync", "disable", mine).status == 0
    assert cli("sync", mine) == (0, "", "")
    assert "disabled" in cli("sync", "status", mine).out
    assert cli("sync", "init", mine).out == f"{mine}: synced: up to date\n"
    assert git(remote, "rev-parse", "main") == head


def test_a_committed_deletion_of_the_marker_is_not_pushed(mine, remote):
    git(mine, "rm", "-q", "--cached", MARKER)
    git(mine, "commit", "-qm", "Drop the marker")
    assert sync(mine).held_back == (MARKER,)
    assert git(remote, "rev-list", "--count", "main") == "1"


def test_a_home_inside_another_repository_never_commits_there(cli, tmp_path):
    head = commit(tmp_path / "code", {f"oacp/{MARKER}": "", f"oacp/{FACTS}": "- A fact.\n"})
    home = write(tmp_path / "code/oacp", EVENT)
    done = cli("sync", home)
    assert (done.status, "is not the root of a git repository" in done.err) == (1, True)
    assert cli("sync", "init", home).status == 1
    assert git(home, "rev-parse", "HEAD") == head


def test_the_owners_lock_is_respected(mine):
    write(mine, EVENT)
    with open(mine / ".git/agent-memory-sync.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        result = Session(OacpPolicy(mine), timeout=0.05).run(pull=True, push=True)
    assert (result.state, result.changed) == ("failed", False)
    assert "agent-memory-sync.lock" in result.message


def test_nothing_runs_during_a_rebase(mine):
    (mine / ".git/rebase-merge").mkdir()
    assert "rebase is under way" in sync(mine).message


def test_a_locked_index_is_named_as_the_cause(mine, theirs):
    publish(theirs, EVENT)
    (mine / ".git/index.lock").touch()
    result = sync(mine)
    assert (result.state, "index.lock" in result.message) == ("failed", True)


@pytest.mark.parametrize(("committed", "state"), [(False, "dirty"), (True, "diverged")])
def test_decisions_of_one_day_stop_by_default_and_both_stay_with_merge(cli, mine, theirs, committed, state):
    tool(theirs, "capture", "Theirs", "--project", "shop")
    tool(theirs, "push")
    tool(mine, "capture", "Mine", "--project", "shop")
    if committed:
        commit(mine)
    before = tree(mine), git(mine, "rev-parse", "HEAD")
    done = cli("sync", mine)
    assert (done.status, done.out) == (0, "")
    assert re.match(rf"WARNING .*: {state}: .*--merge", done.err)
    assert cli("sync", "--strict", mine).status == 1
    assert (tree(mine), git(mine, "rev-parse", "HEAD")) == before

    assert cli("sync", "--merge", "--strict", mine).status == 0
    tool(theirs, "pull")
    text = (theirs / LOG).read_text()
    assert re.search(r"\n\n- \*\*Mine\*\*.*\n- \*\*Theirs\*\*.*\n", text)
    headings = re.findall(r"(?m)^## .*", text)
    assert len(headings) == len(set(headings))
    assert git(mine, "status", "--porcelain") == ""


def test_merge_changes_nothing_where_a_side_edited(mine, theirs):
    publish(theirs, {FACTS: "# Project Facts\n\n- Rewritten there.\n"})
    write(mine, {FACTS: "# Project Facts\n\n- Rewritten here.\n", **EVENT})

    def standing():
        return tree(mine), git(mine, "rev-parse", "HEAD"), git(mine, "status", "--porcelain")

    before = standing()
    result = sync(mine, merge=True)
    assert (result.state, result.changed, FACTS in result.message) == ("diverged", False, True)
    assert standing() == before


def test_pull_and_push_each_do_only_their_half(mine, theirs, remote):
    publish(theirs, event("20260303-theirs", "Written there."))
    write(mine, EVENT)
    assert (sync(mine, pull=False).state, EVENT_PATH in shared(remote)) == ("behind", False)
    pulled = sync(mine, push=False)
    assert (pulled.state, pulled.pulled, pulled.committed) == ("dirty", True, False)
    assert sync(mine, pull=False).pushed


def test_an_unreachable_remote_is_a_warning_and_the_commit_waits(cli, mine, remote):
    write(mine, EVENT)
    away = remote.rename(remote.with_name("away"))
    done = cli("sync", mine)
    assert (done.status, "WARNING" in done.err, "unreachable" in done.err) == (0, True, True)
    assert cli("sync", "--strict", mine).status == 1
    status = json.loads(cli("sync", "status", "--format", "json", mine).out)[0]
    assert (status["state"], status["message"][:19]) == ("ahead", "1 commit not pushed")
    away.rename(remote)
    assert sync(mine).pushed


def test_a_file_with_a_secret_is_held_back_and_the_rest_is_pushed(cli, mine, remote):
    write(mine, {**EVENT, "org-memory/leak.md": f"- Use {TOKEN}\n"})
    done = cli("sync", mine)
    assert "held back org-memory/leak.md: secret-like content" in done.err
    assert TOKEN not in done.out + done.err
    assert (EVENT_PATH in shared(remote), "org-memory/leak.md" in shared(remote)) == (True, False)
    assert sync(mine).held_back == ("org-memory/leak.md",)


def test_a_secret_in_any_outgoing_commit_stops_the_push(mine, remote):
    git(mine, "switch", "-qc", "side")
    commit(mine, {"org-memory/leak.md": f"- Use {TOKEN}\n"})
    git(mine, "switch", "-q", "main")
    commit(mine, EVENT)
    git(mine, "merge", "-q", "--strategy=ours", "--no-edit", "side")
    result = sync(mine)
    assert (result.state, result.held_back) == ("held-back", ("org-memory/leak.md",))
    assert git(remote, "rev-list", "--count", "main") == "1"


def test_clone_refuses_a_home_in_use_and_force_moves_it_aside(cli, remote, home):
    old = write(home / "agent-memory", {"keys/id": "mine"})
    assert cli("sync", "clone", remote).status == 1
    assert cli("sync", "clone", "--force", remote.with_name("nowhere")).status == 2
    assert tree(old) == {"keys/id": b"mine"}
    assert cli("sync", "clone", "--force", remote).status == 0
    (backup,) = home.glob("*agent-memory.*")
    assert re.fullmatch(r"agent-memory\.backup-\d{14}", backup.name)
    assert (tree(backup), (old / LOG).exists()) == ({"keys/id": b"mine"}, True)


def test_clone_finds_the_memory_when_the_remotes_head_names_another_branch(cli, remote, tmp_path):
    git(remote, "symbolic-ref", "HEAD", "refs/heads/master")
    assert cli("sync", "clone", remote, "new").status == 0
    assert (tmp_path / "new" / LOG).exists()


def test_clone_of_an_empty_remote_or_of_code_is_an_error(cli, tmp_path):
    commit(tmp_path / "code", {"main.py": ""})
    assert "it is empty" in cli("sync", "clone", bare(tmp_path / "empty.git"), "new").err
    assert "holds no synced memory" in cli("sync", "clone", "code", "new").err
    assert not list(tmp_path.glob("*new*"))


@pytest.mark.parametrize("gitignore", [GITIGNORE, UNANCHORED], ids=["current", "older"])
def test_init_joins_a_remote_that_already_has_memory(cli, theirs, remote, tmp_path, gitignore):
    publish(theirs, {".gitignore": gitignore, FACTS: "# Project Facts\n\n- Common.\n- Theirs.\n"})
    home = write(tmp_path / "new", {FACTS: "# Project Facts\n\n- Common.\n- Mine.\n"})
    assert cli("sync", "init", "--strict", "--remote", remote, home).status == 0
    assert git(remote, "show", f"main:{FACTS}") == "# Project Facts\n\n- Common.\n- Mine.\n- Theirs."


def test_init_that_cannot_merge_leaves_no_commit(cli, theirs, remote, tmp_path):
    publish(theirs, event("20260304-mine", "Another text."))
    home = write(tmp_path / "new", EVENT)
    assert "diverged" in cli("sync", "init", "--remote", remote, home).err
    assert git(home, "branch") == git(home, "ls-files") == ""


def test_a_home_on_master_joins_the_remotes_main(cli, mine, remote):
    git(mine, "branch", "-m", "master")
    git(mine, "remote", "remove", "origin")
    assert cli("sync", "init", "--remote", remote, mine).status == 0
    assert git(mine, "rev-parse", "--abbrev-ref", "@{upstream}") == "origin/main"
    write(mine, EVENT)
    assert sync(mine).pushed
    assert git(remote, "branch", "--format=%(refname:short)") == "main"


def test_a_home_with_no_store_yet_is_still_pulled(cli, home, tmp_path):
    remote = bare(tmp_path / "remote.git")
    assert cli("sync", "init", "--remote", remote).status == 0
    git(tmp_path, "clone", "-q", remote, home / "other")
    publish(home / "other", EVENT)
    assert memkit.sync()[0].pulled
    assert (home / "agent-memory" / EVENT_PATH).exists()


def test_two_clones_of_one_home_are_both_synced(mine, theirs):
    write(mine, EVENT)
    messages = {result.message for result in memkit.sync(mine, theirs)}
    assert messages == {f"committed, pushed (in {mine})", f"pulled (in {theirs})"}
    assert tree(mine) == tree(theirs)


def test_a_store_in_a_code_repository_is_reported_and_never_committed(cli, tmp_path):
    fact = note(type="project", description="Cents.")
    head = commit(tmp_path / "shop", {".overdeck/memory/a.md": fact})
    assert cli("sync", "shop") == (0, "", "")
    write(tmp_path / "shop", {".overdeck/memory/b.md": fact})
    done = cli("sync", "shop")
    assert (
        done.out
        == "shop.overdeck: in-repository: 1 file not committed; commit .overdeck/memory/ with your code\n"
    )
    assert git("shop", "rev-parse", "HEAD") == head


def test_an_ignored_store_is_not_called_committed(tmp_path):
    commit(tmp_path / "shop", {".gitignore": ".overdeck/", ".overdeck/memory/a.md": note(type="project")})
    assert "ignored" in sync("shop").message


@pytest.mark.parametrize(
    "words", [["--remote", "x"], ["--force"], ["init", "--every", "1m"], ["--every", "0s"]]
)
def test_an_option_that_would_do_nothing_is_refused(cli, words):
    assert cli("sync", *words).status == 2


def test_on_push_runs_after_a_push_only(cli, mine, tmp_path):
    cli("sync", "--on-push", "touch ran", mine)
    assert not (tmp_path / "ran").exists()
    write(mine, EVENT)
    done = cli("sync", "--on-push", "touch ran; exit 3", mine)
    assert ((tmp_path / "ran").exists(), done.status) == (True, 0)
    assert done.err == "WARNING on_push exited with status 3.\n"


@pytest.mark.parametrize("tracked", [False, True])
def test_on_push_in_settings_counts_only_if_git_does_not_track_them(
    cli, mine, tmp_path, monkeypatch, tracked
):
    commit(tmp_path / "site", {"README.md": ""})
    settings = {"memkit.toml": '[sync]\non_push = "touch ran"\n[[source]]\npath = "../mine"\n'}
    (commit if tracked else write)(tmp_path / "site", settings)
    monkeypatch.chdir(tmp_path / "site")
    write(mine, EVENT)
    assert ("is ignored" in cli("sync").err) == tracked
    assert (tmp_path / "site/ran").exists() != tracked


def test_settings_that_the_pull_brings_are_not_obeyed(mine, theirs, monkeypatch):
    write(theirs, {"memkit.toml": '[sync]\non_push = "touch ran"\n[site]\ndir = "public"\n'})
    git(theirs, "add", "-f", "memkit.toml")
    publish(theirs, {})
    monkeypatch.chdir(write(mine, EVENT))
    assert sync(mine).pushed
    assert [(mine / name).exists() for name in ("memkit.toml", "ran", "public")] == [True, False, False]
