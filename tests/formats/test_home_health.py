"""The checks of an OACP home, held against `agent-memory doctor`."""

import json
import shutil

import pytest
from support import AGENT_MEMORY, commit, event, git, run, write

import memkit
from memkit.formats.oacp.allowlist import UNANCHORED, WITHOUT_KEYS
from memkit.formats.oacp.home_health import CHECKER

MARKER = ".oacp-memory-repo"
EVENT = event("20260301-a", "An event.")
DEBRIEF = "org-memory/debriefs/shop/2026/03/20260301-mira-a1.md"


@pytest.fixture(scope="module")
def healthy(tmp_path_factory, _session_home):
    home = tmp_path_factory.mktemp("healthy") / "oacp"
    for words in (["init", "--project", "shop"], ["enable"]):
        assert run(*AGENT_MEMORY, *words, "--home", home).status == 0
    return home


@pytest.fixture
def oacp(healthy, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", healthy, "remote.git")
    git(tmp_path, "clone", "-q", "remote.git", "oacp")
    return tmp_path / "oacp"


def faults(home, **options):
    findings = memkit.load(home).check(**options)
    ours = findings[findings.check.isin([*(check.name for check in CHECKER.checks), "debriefs-layout"])]
    return set(ours.check)


def doctors_faults(home):
    report = json.loads(run(*AGENT_MEMORY, "doctor", "--json", "--home", home).out)
    rows = [row for category in report["categories"] for row in category["results"]]
    return {row["name"] for row in rows if row["severity"] in ("warn", "error")}


def publish(home, files, when=None):
    write(home, files)
    git(home, "add", "-f", *files)
    commit(home, when=when)
    git(home, "push", "-q")


def fall_behind(home):
    publish(home, EVENT)
    git(home, "reset", "-q", "--hard", "HEAD~1")


FLAWS = {
    "healthy": (lambda home: None, set()),
    "no repository": (lambda home: shutil.rmtree(home / ".git"), {"memory-git"}),
    "altered allowlist": (lambda home: publish(home, {".gitignore": "*.tmp\n"}), {"root-gitignore"}),
    "foreign file": (lambda home: publish(home, {"keys/id": "x"}), {"tracked-allowlist"}),
    "runtime state": (lambda home: publish(home, {"projects/shop/agents/a/x": "x"}), {"agents-tracked"}),
    "new memory": (lambda home: write(home, EVENT), {"untracked-memory"}),
    "edited memory": (lambda home: write(home, {"org-memory/recent.md": "- New.\n"}), {"working-tree"}),
    "ahead": (lambda home: commit(home, EVENT), {"sync-state"}),
    "behind": (fall_behind, {"sync-state"}),
    "no upstream": (lambda home: git(home, "branch", "--unset-upstream"), {"sync-state"}),
    "unreachable": (lambda home: shutil.rmtree(home.with_name("remote.git")), {"remote"}),
    "old": (lambda home: publish(home, EVENT, when="2020-01-01"), {"last-commit"}),
    "overlay": (
        lambda home: publish(home, {"projects/shop/memory/.gitignore": "!../x\n"}),
        {"memory-overlays"},
    ),
    "stage": (lambda home: publish(home, {"org-memory/debriefs/.stage.a.1": ""}), {"debriefs-staging"}),
    "misplaced debrief": (
        lambda home: publish(home, {"org-memory/debriefs/a.md": "A."}),
        {"debriefs-layout"},
    ),
}
# The doctor reports some flaws twice; memkit keeps the more exact name.
IMPLIED = {"agents-tracked": "tracked-allowlist", "untracked-memory": "working-tree", "remote": "sync-state"}


@pytest.mark.parametrize(("flaw", "expected"), FLAWS.values(), ids=FLAWS)
def test_memkit_finds_what_the_doctor_finds(oacp, flaw, expected):
    flaw(oacp)
    assert faults(oacp, network=True) == expected
    assert doctors_faults(oacp) - set(map(IMPLIED.get, expected)) == expected


def test_the_remote_is_asked_only_on_request(oacp):
    shutil.rmtree(oacp.with_name("remote.git"))
    assert faults(oacp) == set()


@pytest.mark.parametrize(
    ("text", "expected"), [(UNANCHORED, set()), (WITHOUT_KEYS, {"root-gitignore"})], ids=["older", "no keys"]
)
def test_older_allowlists_are_accepted_with_crlf_too(oacp, text, expected):
    publish(oacp, {".gitignore": text.replace("\n", "\r\n")})
    assert faults(oacp) == expected


def test_a_marker_that_is_only_here_or_only_in_git_is_reported(oacp):
    (oacp / MARKER).unlink()
    assert faults(oacp) == {"memory-marker"}
    publish(oacp, EVENT)
    write(oacp, {MARKER: ""})
    assert faults(oacp) == {"marker-tracked"}


def test_a_debrief_that_changed_is_reported(oacp):
    publish(oacp, {DEBRIEF: "First.\n"})
    assert faults(oacp) == set()
    publish(oacp, {DEBRIEF: "Second.\n"})
    assert faults(oacp) == {"debrief-rewritten"}


def test_a_cached_copy_is_not_judged_as_a_machines_home(oacp):
    assert faults(oacp.as_uri()) == set()
