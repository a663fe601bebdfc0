"""Tracking branches: workers propose, and only the lead's promotion gives ids."""

import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import MEMKIT, TOKEN, commit, git, run, tree, write

import memkit

STATE = Path("shop/.prd_plugin/state")
# Dies just before the file named by its argument would be replaced.
_KILLED_PROMOTION = """
import os, signal, sys, memkit
def kill(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill)
memkit.load("shop").tracker().promote("DBR-001")
"""


def claim(text, **fields):
    who = {"created_from_session": "SES-001", "created_by_agent": "AGENT-001"}
    return {"target": "memory", "record": {"claim": text, "source_refs": ["app.py"], **who, **fields}}


def decision(text, **fields):
    return {"target": "decisions", "record": {"summary": text, **fields}}


def stored(name):
    return {row["id"]: row.get("claim") or row["summary"] for row in json.loads((STATE / name).read_text())}


def worker(branch, owner):
    return {"PRD_WORKER_SESSION": "1", "PRD_TRACKING_BRANCH_ID": branch, "PRD_TRACKING_BRANCH_OWNER": owner}


def side_by_side(function, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(function, items))


@pytest.fixture
def tracker():
    write(STATE, {"memory.json": '[{"id": "MEM-007", "claim": "Old."}]\n', "decisions.json": "[]\n"})
    write("shop", {"app.py": "", ".prd_plugin/.gitignore": "local/\n"})
    tracker = memkit.load("shop").tracker()
    tracker.open("ana")
    return tracker


def test_ids_come_only_at_promotion_and_a_repeat_changes_nothing(tracker):
    changes = [claim("Cents."), decision("Use SQS.", prefix="DEC"), decision("Use S3."), claim("UTC.")]
    assert tracker.update("DBR-001", [*changes, changes[0]])["changes"] == changes
    assert tracker.update("DBR-001", changes[0])["changes"] == changes
    assert list(memkit.load("shop").query()["id"]) == ["MEM-007"]
    result = tracker.promote("DBR-001")
    assert result["promoted_ids"] == ["MEM-008", "DEC-001", "DEC-002", "MEM-009"]
    assert stored("memory.json") == {"MEM-007": "Old.", "MEM-008": "Cents.", "MEM-009": "UTC."}
    assert stored("decisions.json") == {"DEC-001": "Use SQS.", "DEC-002": "Use S3."}
    before = tree("shop")
    assert tracker.promote("DBR-001") == result
    with pytest.raises(memkit.RefusedError, match="already promoted"):
        tracker.update("DBR-001", claim("Late."))
    assert tree("shop") == before


def test_status_find_and_get_recover_ownership(tracker):
    tracker.open("ben")
    tracker.update("DBR-002", claim("Invoices are cents."))
    assert [(row["id"], row["owner"], row["status"]) for row in tracker.status()["branches"]] == [
        ("DBR-001", "ana", "open"),
        ("DBR-002", "ben", "open"),
    ]
    assert [row["id"] for row in tracker.find("dbr", "INVOICES")] == ["DBR-002"]
    assert tracker.get("DBR-002") == json.loads((STATE / "tracking-branches/DBR-002.json").read_text())
    with pytest.raises(KeyError, match="DBR-009"):
        tracker.promote("DBR-009")


def test_a_claim_that_its_session_already_promoted_keeps_its_id(tracker):
    tracker.open("ben")
    tracker.update("DBR-001", claim("Cents."))
    tracker.update("DBR-002", [claim("cents"), claim("Cents.", created_from_session="SES-002")])
    assert tracker.promote("DBR-001")["promoted_ids"] == ["MEM-008"]
    assert tracker.promote("DBR-002")["promoted_ids"] == ["MEM-008", "MEM-009"]


def test_a_summary_serves_as_the_claim(tracker):
    fields = claim("x")["record"]
    tracker.update("DBR-001", {"summary": fields.pop("claim"), **fields})
    tracker.promote("DBR-001")
    assert tracker.get("MEM-008")["claim"] == "x"


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (claim("x", source_refs=[]), memkit.RefusedError, "provenance"),
        (claim(f"Use {TOKEN}"), memkit.RefusedError, "credential"),
        (claim("See /home/dana/notes"), memkit.RefusedError, "home folder"),
        (claim("x", source_refs=[".prd_plugin/local/a.json"]), memkit.RefusedError, "local"),
        (claim("x", id="MEM-007"), memkit.RefusedError, "at promotion"),
        (decision("No prefix is known."), memkit.RefusedError, "prefix"),
        ({"target": "health", "record": {"claim": "x"}}, ValueError, "target"),
        ("Just text.", ValueError, "mapping"),
    ],
)
def test_a_change_that_could_not_be_promoted_is_refused_with_the_rest(tracker, change, error, message):
    before = tree("shop")
    with pytest.raises(error, match=message):
        tracker.update("DBR-001", [claim("Fine."), change])
    assert tree("shop") == before


def test_a_branch_in_the_plugins_own_shape_is_listed_and_left_alone(tracker):
    write(STATE, {"tracking-branches/DBR-005.json": '{"owner": "cy", "status": "active", "patch": []}'})
    assert tracker.get("DBR-005")["owner"] == "cy"
    for attempt in (lambda: tracker.update("DBR-005", claim("x")), lambda: tracker.promote("DBR-005")):
        with pytest.raises(memkit.RefusedError, match="left to the PRD plugin"):
            attempt()
    assert tracker.open("dee")["id"] == "DBR-006"


@pytest.mark.parametrize("id", ["DBR-001", "MEM-001", "DBR-1/../../memory"])
def test_a_given_id_must_be_a_free_branch_id(tracker, id):
    with pytest.raises(memkit.RefusedError, match="Choose another id"):
        tracker.open("ben", id=id)


def test_a_worker_writes_only_its_own_branch(tracker, monkeypatch):
    tracker.open("ben")
    tracker.request("Add exports")
    before = tree("shop")
    for name, value in worker("DBR-001", "ana").items():
        monkeypatch.setenv(name, value)
    for attempt in (
        lambda: tracker.update("DBR-002", claim("x")),
        lambda: tracker.update("DBR-001", claim("x", id="MEM-100")),
        lambda: tracker.promote("DBR-001"),
        lambda: tracker.open("ana", id="DBR-003"),
        lambda: tracker.request("Another"),
        lambda: tracker.export("REQ-001"),
        lambda: memkit.load("shop").plan().retire("shop.prd/MEM-007"),
    ):
        with pytest.raises(memkit.RefusedError):
            attempt()
    monkeypatch.setenv("PRD_TRACKING_BRANCH_ID", "DBR-002")
    with pytest.raises(memkit.RefusedError, match="only its own"):
        tracker.update("DBR-002", claim("Ben's, not Ana's."))
    assert tree("shop") == before
    monkeypatch.setenv("PRD_TRACKING_BRANCH_OWNER", "ben")
    assert tracker.update("DBR-002", claim("x"))["changes"] == [claim("x")]
    assert tracker.status() | {"branches": []} == {
        "store": "shop.prd",
        "role": "worker",
        "branch": "DBR-002",
        "branches": [],
    }


def test_a_public_view_or_a_past_version_is_read_as_loaded_and_never_written(tracker):
    commit("shop")
    tracker.open("ben")
    assert [row["id"] for row in memkit.load("shop", at="HEAD").tracker().find("DBR")] == ["DBR-001"]
    with pytest.raises(memkit.RefusedError, match="public view"):
        memkit.load("shop").public().tracker().open("cy")


def test_concurrent_workers_in_worktrees_merge_cleanly_and_get_distinct_ids(tracker, tmp_path):
    owners = {"DBR-001": "ana", tracker.open("ben")["id"]: "ben", tracker.open("cy")["id"]: "cy"}
    commit("shop")
    for owner in owners.values():
        git("shop", "worktree", "add", "-q", "-b", owner, tmp_path / owner)

    def prd(*words, cwd, **variables):
        # Each has a journal of its own, as on a shared machine, so only the store's lock keeps order.
        env = {**os.environ, "MEMKIT_STATE_DIR": str(tmp_path / f"state-{words[1]}"), **variables}
        done = run(*MEMKIT, "prd", *words, cwd=cwd, env=env)
        assert done.status == 0, done.err
        return json.loads(done.out)

    def work(branch):
        owner = owners[branch]
        changes = json.dumps([claim(f"{owner} {n}") for n in (1, 2)])
        prd("update", branch, "--change", changes, cwd=owner, **worker(branch, owner))
        assert git(owner, "status", "--porcelain") == f"M .prd_plugin/state/tracking-branches/{branch}.json"
        commit(owner)

    side_by_side(work, list(owners))
    git("shop", "merge", "-q", "--no-edit", *owners.values())
    results = side_by_side(lambda branch: prd("promote", branch, cwd="shop"), [*owners, "DBR-001"])
    memory = stored("memory.json")
    assert list(memory) == [f"MEM-{n:03d}" for n in range(7, 14)]
    assert results[0] == results[3]
    for result in results:
        assert [memory[id] for id in result["promoted_ids"]] == [f"{result['owner']} {n}" for n in (1, 2)]


@pytest.mark.parametrize(
    ("before", "journal"), [("decisions.json", "kept"), ("DBR-001.json", "kept"), ("decisions.json", "lost")]
)
def test_a_promotion_that_was_killed_gives_the_same_result_when_repeated(
    tracker, monkeypatch, before, journal
):
    tracker.update("DBR-001", [claim("Cents."), decision("Use SQS.", prefix="DEC")])
    assert run(sys.executable, "-c", _KILLED_PROMOTION, before).status == -signal.SIGKILL
    assert "MEM-008" in stored("memory.json")
    if journal == "lost":
        monkeypatch.setenv("MEMKIT_STATE_DIR", str(Path("elsewhere").resolve()))
    crashed = tree("shop")
    assert tracker.status()["branches"][0]["status"] == "open"
    assert tree("shop") == crashed
    assert tracker.promote("DBR-001")["promoted_ids"] == ["MEM-008", "DEC-001"]
    assert stored("memory.json") == {"MEM-007": "Old.", "MEM-008": "Cents."}
    assert stored("decisions.json") == {"DEC-001": "Use SQS."}


def test_the_command_exits_1_on_a_refusal_and_2_on_bad_input(tracker, cli):
    assert json.loads(cli("prd", "open", "ben", "shop").out)["id"] == "DBR-002"
    assert cli("prd", "update", "DBR-002", "shop", "--change", '{"claim": "No sources."}').status == 1
    for words in (["update", "DBR-002", "shop", "--change", "{oops"], ["get", "DBR-009", "shop"], ["open"]):
        done = cli("prd", *words)
        assert (done.status, done.out) == (2, "")
