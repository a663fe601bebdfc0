"""Files that the release wrote keep opening, and keep doing their work."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from released import DATA, NOW, bundle, files, merged, pinned, records, unpack
from support import commit, git, write

import memkit


@pytest.fixture(autouse=True)
def _state(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMKIT_STATE_DIR", str(tmp_path / "state"))


def undated(texts):
    return {path: re.sub(r'(updated|updated_at"): .*', r"\1", text) for path, text in texts.items()}


def test_stores_read_as_they_did():
    (retitled,) = set(pinned("records.txt").splitlines()) - set(now := records(unpack()))
    # A title of one word now starts with its heading.
    assert retitled.replace("| Postgres", "| Stack: Postgres") in now


def test_what_was_archived_is_restored_to_its_place():
    memory = unpack()
    archived = memory.query(status="archived")
    # That one was put there by a person, so that memkit's copy needed `restore_to`.
    memory.plan().restore(archived[archived["path"] != "archive/tax.md"]).apply()
    assert undated(files()) == undated(merged("stores.txt", "restored.txt"))


def test_an_open_tracking_branch_is_promoted():
    tracker = unpack().tracker()
    (id,) = tracker.promote("DBR-001")["promoted_ids"]
    assert tracker.get(id)["claim"] == "Carts are per user."


def test_a_saved_plan_applies():
    unpack().load_plan(DATA / "plan.json").apply()
    assert files() == merged("stores.txt", "applied.txt")


def test_the_last_apply_is_undone():
    unpack("applied.txt")
    write("state", {"journal/last.json": pinned("last.json")})
    memkit.undo()
    rewritten = {
        path: text for path, text in files().items() if "/events/2" not in path and "ledger" not in path
    }
    assert rewritten == {path: text for path, text in bundle("stores.txt").items() if "ledger" not in path}
    status = memkit.load("work").records.set_index("title")["status"]
    assert list(status[["We moved", "Retry twice"]]) == ["superseded"] * 2


def test_an_interrupted_apply_is_completed(cli):
    assert "unfinished-apply" in set(unpack("interrupted.txt").check(NOW)["check"])
    assert cli("curate", "work").status == 0
    assert files() == merged("stores.txt", "applied.txt")
    assert "unfinished-apply" not in set(memkit.load("work").check(NOW)["check"])


def test_a_baseline_excuses_its_findings(demo):
    saved = Counter((row["check"], row["store"]) for row in json.loads(pinned("baseline.json"))["findings"])
    table = demo.check(NOW, baseline=DATA / "baseline.json")
    found, excused = (
        Counter(zip(t["check"], t["store"], strict=True)) for t in (table, table[table.baselined])
    )
    assert excused
    assert excused == saved & found


def test_dismissed_suggestions_stay_away(demo):
    ids = set(pinned("dismissed.txt").split())
    before = demo.suggest(NOW, role="coordinator").steps
    # Two decisions are no longer archived, and a shrink is now a step for each section.
    assert len(ids - set(before["id"])) == 3
    write("state", {"dismissed.txt": pinned("dismissed.txt")})
    after = demo.suggest(NOW, role="coordinator").steps
    assert not ids & set(after["id"])
    assert [
        "rides.claude.code-reviewer" in set(steps.query("action == 'shrink'").store)
        for steps in (before, after)
    ] == [True, False]


def test_a_request_package_is_taken_in():
    memkit.init("prd", "hub")
    hub = memkit.load("hub").tracker()
    hub.stage(DATA / "package.json")
    hub.intake()
    (request,) = hub.find("REQ")
    assert request["title"] == "Support dark mode"
    assert "It glares." in json.dumps(request)


def test_settings_with_every_key(cli):
    write(".", merged("stores.txt", "settings.txt"))
    commit("billing")
    git("billing", "tag", "release")
    commit("billing", {".claude/memory/MEMORY.md": "- Not released.\n"})
    memory = memkit.load()
    assert set(memory.stores["store"]) == {"market.claude", "billing.claude", "org.oacp", "shop.oacp"}
    assert list(memory.query(store="billing.claude")["title"]) == ["Invoices are monthly"]
    assert memory.record("market.claude/signing").private
    plan = memory.plan().add("org.oacp", "Test first.", kind="rule", title="Testing")  # A coordinator's file.
    assert "release-bot" in plan.add("org.oacp", "We moved.", kind="event", meta={"project": "shop"}).diff()
    assert set(memory.check(NOW)["check"]) == {"broken-link"}
    assert cli("check", "--write-baseline").status == 0
    assert Path("known.json").exists()
