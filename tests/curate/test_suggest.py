import json
import re

import pytest
from support import entry, event, note, tree, write

import memkit
from memkit import RefusedError

NOTES, MEMORY, NOW = "shop/.claude/memory", "projects/shop/memory", "2026-03-20"
RETRY = "Retry flaky CI once."
PATTERN = {
    path: text
    for day, place in (("01", "harbour"), ("02", "airport"), ("03", "station"))
    for path, text in event(
        f"202603{day}-stale-tiles-{place}", f"Stale tiles cached at the {place}: purge."
    ).items()
}


def words(folder):
    return {
        word for data in tree(folder).values() for word in re.findall(r"\w+", data.decode(errors="replace"))
    }


def curated(folder, role="coordinator"):
    """Apply every suggestion, and see that it was the last. Returns the actions."""
    plan = memkit.load(folder).suggest(NOW, role=role)
    plan.apply()
    assert memkit.load(folder).suggest(NOW, role=role).diff() == ""
    return list(plan.steps.action)


@pytest.mark.parametrize(
    ("files", "actions", "changed"),
    [
        (
            {"MEMORY.md": f"- {RETRY}\n- retry  flaky CI once\n- Never retry flaky CI once.\n- {RETRY}\n"},
            ["merge", "merge"],
            {"MEMORY.md": f"- {RETRY}\n- Never retry flaky CI once.\n"},
        ),
        (
            {"MEMORY.md": "- [A](a.md)\n- [B](b.md)\n", "a.md": RETRY, "b.md": RETRY},
            ["merge"],
            {"MEMORY.md": "- [A](a.md)\n", "archive/b.md": note(RETRY, index_line='["- [B](b.md)"]')},
        ),
        (
            {"MEMORY.md": "- Note\r\n", "a b.md": note(name="A", description="Hook")},
            ["index"],
            {"MEMORY.md": "- Note\r\n- [A](a%20b.md) — Hook\r\n"},
        ),
        (
            {"MEMORY.md": "- [A](My_Note.md#x) — hook\n", "feedback_my-note.md": "Text."},
            ["mend"],
            {"MEMORY.md": "- [A](feedback_my-note.md#x) — hook\n"},
        ),
        (
            {
                "MEMORY.md": "- a.md\n",
                "a.md": "[[use-uv|it]], [[unwritten]]\n",
                "feedback_use_uv.md": "Text.",
            },
            ["mend", "index"],
            {"a.md": "[[feedback_use_uv|it]], [[unwritten]]\n"},
        ),
        (
            {"MEMORY.md": "- [Use uv](use-uv.md) — now\n- [Use uv](Use_Uv.md) — now\n", "use-uv.md": "Text."},
            ["mend"],
            {"MEMORY.md": "- [Use uv](use-uv.md) — now\n"},
        ),
        (
            {"MEMORY.md": "- [A](a.md)\n- [B](b.md)\n  Own words.\n", "a.md": RETRY, "b.md": RETRY},
            ["merge"],
            {"MEMORY.md": "- [A](a.md)\n- [B](a.md)\n  Own words.\n"},
        ),
        ({"MEMORY.md": "- [A](a.md) x/a.md y/a.md\n", "x/a.md": "X", "y/a.md": "Y"}, [], {}),
        (
            {"MEMORY.md": "- a.md\n", "a.md": note(type="user # keep", description="Rule: PR #43")},
            ["quote"],
            {"a.md": note(type="user # keep", description='"Rule: PR #43"')},
        ),
    ],
)
def test_a_finding_in_an_indexed_store_is_mended(tmp_path, files, actions, changed):
    store = write(tmp_path / NOTES, files)

    assert curated(store) == actions
    assert {path: tree(store)[path].decode() for path in changed} == changed


def test_contradictions_and_copies_in_other_stores_are_left_to_a_person(tmp_path):
    write(tmp_path / NOTES, {"MEMORY.md": f"- {RETRY}\n- Never retry flaky CI once.\n"})
    plan = memkit.load(write(tmp_path, {"shop/.agents/memory/ledger.jsonl": entry("a", RETRY)})).suggest(NOW)

    assert (len(plan), sorted(plan.review.check)) == (0, ["contradiction", "duplicate"])


CLAIMS = [{"id": f"MEM-00{n}", "claim": RETRY} for n in (1, 2)]


@pytest.mark.parametrize(
    "files",
    [
        {".agents/memory/ledger.jsonl": entry("a", RETRY) + entry("b", RETRY)},
        {f".overdeck/memory/{name}.md": note(type="project", description=RETRY) for name in "ab"},
        {".prd_plugin/state/memory.json": json.dumps(CLAIMS)},
    ],
)
def test_a_copy_with_an_id_is_taken_out_of_use_but_kept(tmp_path, files):
    before = len(memkit.load(write(tmp_path / "shop", files)).check(NOW))

    assert curated(tmp_path) == ["merge"]
    memory = memkit.load(tmp_path)
    assert (sum(memory.query().summary == RETRY), sum(memory.records.summary == RETRY)) == (1, 2)
    assert len(memory.check(NOW)) < before


def test_many_copies_in_a_ledger_are_merged_in_one_run(tmp_path):
    write(tmp_path, {"shop/.agents/memory/ledger.jsonl": "".join(entry(name, RETRY) for name in "abcd")})

    assert curated(tmp_path) == ["merge"] * 3


def test_the_decision_log_events_and_debriefs_are_never_rewritten(tmp_path):
    files = {
        f"{MEMORY}/decision_log.md": f"## 2026-03-01\n- {RETRY}\n- {RETRY}\n- See [it](My_Note.md).\n",
        f"{MEMORY}/my-note.md": "Text.",
        "org-memory/rules.md": "- One rule.\n",
        "org-memory/debriefs/shop/2026/03/20260301-a-1.md": note("[x](Rules.md)", agent="a: b"),
        **event("20260310-a", "[x](Rules.md)", agent="a: b"),
    }

    assert curated(write(tmp_path, files)) == []


def test_closed_threads_and_old_settled_events_are_archived(tmp_path):
    threads = "## Open\n\n- Still open\n\n## Recently Closed\n\n- Done one, [see](My_Note.md)\n- Done two\n"
    files = {f"{MEMORY}/open_threads.md": threads, f"{MEMORY}/my-note.md": "Note."}
    files |= (
        event("20260101-old", "Old.")
        | event("20260101-rule", "Uncited.", "rule")
        | event("20260319-new", "New.")
    )

    assert curated(write(tmp_path, files), "agent") == ["archive"] * 3
    assert sorted(memkit.load(tmp_path).query().body) == ["New.", "Note.", "Still open", "Uncited."]


def test_only_a_coordinator_drafts_an_entry_that_cites_a_pattern(tmp_path):
    review = memkit.load(write(tmp_path, PATTERN)).suggest(NOW).review
    assert "coordinator" in review.fix.item()

    assert curated(tmp_path) == ["promote"]
    memory = memkit.load(tmp_path)
    assert sorted(memory.links.target) == sorted(memory.query(kind="event").uid)


def test_recent_is_redrafted_within_its_budget_again_and_again(tmp_path):
    recent = write(tmp_path, {"org-memory/recent.md": "## Current State\n\n## Standing Rules\n- Kept\n"})
    recent /= "org-memory/recent.md"
    for name in "ab":
        state = "".join(f"- Item {name}{n}\n" for n in range(170))
        recent.write_text(recent.read_text().replace("State\n", f"State\n{state}"))
        before = words(tmp_path)

        assert (curated(tmp_path, "agent"), curated(tmp_path)) == ([], ["shrink"])
        assert before <= words(tmp_path)
        assert len(recent.read_text().splitlines()) <= 150
        assert recent.read_text().endswith("## Standing Rules\n- Kept\n")


@pytest.fixture
def orphans(tmp_path):
    return write(tmp_path / NOTES, {"MEMORY.md": "- Note\n", "a.md": "One.", "b.md": "Two."})


def suggested(cli, *words):
    return {step["uid"]: step["id"] for step in json.loads(cli("curate", *words, "--format=json").out)}


def test_curate_writes_nothing_without_apply(tmp_path, home, cli, orphans, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("MEMKIT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    before = tree(tmp_path), tree(home), sorted(tmp_path.rglob("*")), sorted(home.rglob("*"))
    result = cli("curate", orphans, "--diff")

    assert result.status == 0
    assert "+- [a](a.md) — One" in result.out
    assert (tree(tmp_path), tree(home), sorted(tmp_path.rglob("*")), sorted(home.rglob("*"))) == before


def test_one_step_is_picked_saved_and_applied(cli, orphans):
    cli("curate", orphans, "--only", suggested(cli, orphans)["shop.claude/b"], "--save=plan.json")

    assert cli("curate", orphans, "--plan=plan.json", "--apply").status == 0
    assert (orphans / "MEMORY.md").read_text() == "- Note\n- [b](b.md) — Two\n"


def test_a_dismissed_step_stays_away_until_its_text_changes(cli, orphans):
    cli("curate", orphans, "--dismiss", suggested(cli, orphans)["shop.claude/a"])
    assert list(suggested(cli, orphans)) == ["shop.claude/b"]

    write(orphans, {"a.md": "Changed."})

    assert list(suggested(cli, orphans)) == ["shop.claude/a", "shop.claude/b"]


def test_since_lists_the_events_that_nothing_curated_cites(tmp_path, cli):
    files = {"org-memory/rules.md": "- See `events/20260302-090000-stale-tiles-airport.md`.\n", **PATTERN}
    result = cli("curate", write(tmp_path, files), "--since=2026-03-02", "--format=json")

    assert [row["uid"] for row in json.loads(result.out)] == ["org.oacp/20260303-090000-stale-tiles-station"]


def test_the_demo_shows_its_suggestions_but_takes_none(demo):
    plan = demo.suggest()

    assert "index" in set(plan.steps.action)
    with pytest.raises(RefusedError, match="bundled demo"):
        plan.apply()
    assert len(demo.public().suggest()) == 0


@pytest.mark.parametrize(
    ("source", "role"), [("corpus_copy", "coordinator"), ("demo", "agent"), ("demo", "coordinator")]
)
def test_all_suggestions_lower_the_findings_and_lose_no_text(request, tmp_path, source, role):
    given = request.getfixturevalue(source)
    memory = given.scratch(tmp_path / "copy") if source == "demo" else memkit.load(given)
    before, files, findings = words(tmp_path), tree(tmp_path), len(memory.check())
    plan = memory.suggest(role=role)
    plan.apply()
    memory = memory.reload()

    assert len(memory.check()) < findings
    assert len(memory.suggest(role=role)) == 0
    mended = {
        word for reason in plan.steps.query("action == 'mend'").reason for word in re.findall(r"\w+", reason)
    }
    assert before - words(tmp_path) <= mended
    memkit.undo()
    assert tree(tmp_path) == files
