"""`history()`, and memory as it was."""

from datetime import UTC, date, datetime

import pandas as pd
import pytest
from support import commit, entry, event, git, note, tree, write

import memkit
from memkit.sources import changes

FACTS = "projects/shop/memory/project_facts.md"
LOG = "projects/shop/memory/decision_log.md"
LEDGER = ".agents/memory/ledger.jsonl"


def fact(text="Text.", **fields):
    return note(type="project", description=text, **fields)


def story(folder):
    history = memkit.load(folder).history()
    return [(row.change, row.uid.partition("/")[2]) for row in history.itertuples()]


@pytest.fixture
def shop(tmp_path):
    return tmp_path / "shop"


def test_a_facts_life_is_told_commit_by_commit(shop):
    store = ".overdeck/memory"
    first = commit(shop, {f"{store}/a.md": fact(), "main.py": ""}, when="2026-03-01")
    commit(shop, {f"{store}/a.md": fact("Edited.")}, when="2026-03-02")
    commit(shop, {"main.py": "pass"}, when="2026-03-03")
    replaced = fact("Edited.", status="superseded", superseded_by="b")
    commit(shop, {f"{store}/a.md": replaced, f"{store}/b.md": fact(supersedes="[a]")}, when="2026-03-04")
    (shop / store / "a.md").unlink()
    commit(shop, when="2026-03-05")
    assert story(shop) == [
        ("added", "a"),
        ("edited", "a"),
        ("superseded", "a"),
        ("added", "b"),
        ("removed", "a"),
    ]
    row = memkit.load(shop).history().iloc[0]
    assert (row.commit, row.time, row.author) == (first, pd.Timestamp("2026-03-01T12:00Z"), "Tester")
    assert (row.uid, pd.isna(row.host)) == ("shop.overdeck/a", True)


def test_an_event_supersedes_another_even_one_since_removed(shop):
    old = event("20260301-old", "Old.")
    commit(shop, old, message="memory: mira@laptop 2026-03-01 (1 files)")
    commit(shop, event("20260302-new", "New.", supersedes="event/20260301-090000-old"))
    (shop / next(iter(old))).unlink()
    commit(shop)
    assert [change for change, id in story(shop) if id.endswith("old")] == ["added", "superseded", "removed"]
    assert memkit.load(shop).history().iloc[0][["author", "host"]].tolist() == ["mira", "laptop"]


def test_an_edited_list_item_is_paired_with_its_previous_uid(shop):
    commit(shop, {FACTS: "- Amounts are whole cents.\n- Deploys run on Friday.\n"})
    cents, deploys = memkit.load(shop).records.uid
    commit(shop, {FACTS: "- Amounts are whole euro cents.\n- Nothing alike here at all.\n"})
    euro, other = memkit.load(shop).records.uid
    rows = memkit.load(shop).history()[2:][["change", "uid", "previous_uid"]].fillna("")
    assert rows.to_numpy().tolist() == [
        ["edited", euro, cents],
        ["added", other, ""],
        ["removed", deploys, ""],
    ]


def test_odd_file_names_are_intact(shop):
    names = ["a b.md", 'q"uote.md', "决定.md", "tab\there.md", "line\nbreak.md", ":colon.md", "-x.md", "*.md"]
    commit(shop, {f"memory-bank/{name}": f"Text {n}.\n" for n, name in enumerate(names)}, message=":odd")
    memory = memkit.load(shop)
    assert sorted(memory.history().uid) == sorted(memory.records.uid)
    assert sorted(memory.history().path) == sorted(memory.records.path) == sorted(names)


def test_work_on_two_branches_is_told_once(shop):
    filler = "".join(f"- Filler {n}.\n" for n in range(5))
    commit(shop, {FACTS: f"- Amounts are cents.\n{filler}"}, when="2026-03-01")
    git(shop, "switch", "-qc", "side")
    edit = commit(shop, {FACTS: f"- Amounts are whole cents.\n{filler}"}, when="2026-03-02")
    git(shop, "switch", "-q", "main")
    addition = commit(shop, {FACTS: f"- Amounts are cents.\n{filler}- Deploy daily.\n"}, when="2026-03-03")
    git(shop, "merge", "-q", "--no-commit", "side")
    merge = commit(
        shop, {FACTS: (shop / FACTS).read_text() + "- Written while merging.\n"}, when="2026-03-04"
    )
    rows = memkit.load(shop).history()[6:][["commit", "change"]].to_numpy().tolist()
    assert rows == [[edit, "edited"], [addition, "added"], [merge, "added"]]


@pytest.mark.parametrize("code_files", [0, 9])
@pytest.mark.parametrize("winner", ["main", "side"])
def test_a_merge_that_takes_one_side_tells_what_it_undid(shop, winner, code_files):
    kept, dropped = ".overdeck/memory/kept.md", ".overdeck/memory/dropped.md"
    commit(shop, {kept: fact(), **{f"{n}.py": "" for n in range(code_files)}}, when="2026-03-01")
    git(shop, "branch", "side")
    git(shop, "switch", "-q", winner)
    commit(shop, {kept: fact("Edited.")}, when="2026-03-02")
    git(shop, "switch", "-q", "side" if winner == "main" else "main")
    (shop / kept).unlink()
    commit(shop, {dropped: fact("Other.")}, when="2026-03-03")
    git(shop, "switch", "-q", "main")
    git(shop, "merge", "-q", "--no-commit", "--strategy=ours", "side")
    git(shop, "read-tree", "--reset", "-u", winner)
    commit(shop, when="2026-03-04")
    assert story(shop)[2:] == [
        ("added", "dropped"),
        ("removed", "kept"),
        ("added", "kept"),
        ("removed", "dropped"),
    ]


def test_a_ledger_tells_appends_and_an_edit_that_was_reverted(shop):
    one, two = entry("mem-1", "First."), entry("mem-2", "Second.", supersedes="mem-1")
    for text in (one, one.replace("First", "Fixed"), one, one + two):
        commit(shop, {LEDGER: text})
    assert story(shop) == [
        ("added", "mem-1"),
        ("edited", "mem-1"),
        ("edited", "mem-1"),
        ("added", "mem-2"),
        ("superseded", "mem-1"),
    ]


LEDGER_STEPS = [
    (entry("mem-3", "Text 3."), entry("mem-3", "Text 3.") + entry("mem-new", "In the middle.")),
    ("Text 5.", "Edited 5."),
    (entry("mem-1", "Text 1."), ""),
    (entry("mem-7", "Text 7."), entry("mem-7", "Text 7.") + entry("mem-2", "The same id again.")),
    ("The same id again.", "The repeat, edited."),
    (entry("mem-8", "Text 8."), entry("mem-8", "Text 8.") + entry("mem-9", "Last.", supersedes="mem-4")),
]
LOG_STEPS = [
    ("# Log\n", "# Log\n\n## 2026-03-20\n\n- Newest.\n"),
    ("Decision 5 holds", "Decision 5 still holds"),
    ("- Decision 3 holds.\n", ""),
    ("- Decision 7 holds.\n", "- Decision 7 holds.\n- Decision 2 holds.\n"),
    ("- Decision 6 holds.\n", "- Decision 6 holds.\n\n```\n## 2026-01-01\n- in code\n```\n"),
    ("- in code", "- in the code"),
    ("- Decision 4 holds.\n", "- Decision 4 holds.\n\n---\n\nAfter a rule.\n"),
]


@pytest.mark.parametrize(
    ("path", "text", "steps"),
    [
        (LEDGER, "".join(entry(f"mem-{n}", f"Text {n}.") for n in range(1, 9)), LEDGER_STEPS),
        (
            LOG,
            "# Log\n" + "".join(f"\n## 2026-03-0{n}\n\n- Decision {n} holds.\n" for n in range(1, 9)),
            LOG_STEPS,
        ),
    ],
    ids=["ledger", "decision log"],
)
def test_trimming_a_long_file_tells_the_same_as_reading_it_whole(shop, monkeypatch, path, text, steps):
    for old, new in [("", ""), *steps]:
        text = text.replace(old, new, 1)
        commit(shop, {path: text})
    whole = memkit.load(shop).history()
    assert whole.commit.nunique() == len(steps) + 1
    monkeypatch.setattr(changes, "_TRIM_ABOVE", 0)
    monkeypatch.setattr(changes, "_BATCH_BYTES", 3000)
    pd.testing.assert_frame_equal(memkit.load(shop).history(), whole)


def test_memory_outside_git_or_before_a_commit_has_an_empty_history(shop):
    write(shop, {FACTS: "- A fact.\n"})
    assert memkit.load(shop).history().empty
    git(shop, "init", "-q")
    assert memkit.load(shop).history().empty


def test_a_shallow_clone_does_not_claim_that_its_first_commit_added_everything(shop, tmp_path):
    for name in "abc":
        commit(shop, {f".overdeck/memory/{name}.md": fact()})
    git(tmp_path, "clone", "-q", "--depth=2", shop.as_uri(), "shallow")
    assert story("shallow") == [("added", "c")]


@pytest.fixture
def three_days(shop):
    commit(
        shop, {".overdeck/memory/a.md": fact("First."), LEDGER: entry("mem-1", "Gone.")}, when="2026-03-01"
    )
    git(shop, "tag", "v1")
    git(shop, "rm", "-rq", ".agents")
    commit(shop, {".overdeck/memory/a.md": fact("Second.")}, when="2026-03-02")
    commit(shop, {".overdeck/memory/a.md": fact("Third.")}, when="2026-03-03")
    return write(shop, {".overdeck/memory/a.md": fact("Uncommitted.")})


def test_at_takes_a_ref_or_a_date_and_leaves_the_work_tree_alone(three_days):
    before = tree(three_days)
    for at, summaries in [
        ("v1", ["Gone.", "First."]),
        ("HEAD~1", ["Second."]),
        ("2026-03-02", ["Second."]),
        (date(2026, 3, 2), ["Second."]),
        (datetime(2026, 3, 3, 11, 59, tzinfo=UTC), ["Second."]),
        ("2026-03-03T12:00:00Z", ["Third."]),
        ("2099-12-31", ["Third."]),
        ("2026-02-28", []),
        ("1960-01-01", []),
    ]:
        assert memkit.load(three_days, at=at).records.summary.tolist() == summaries, at
    assert tree(three_days) == before


def test_a_past_version_has_its_own_history_and_cannot_be_written(three_days):
    memory = memkit.load(three_days, at="HEAD~1")
    assert memory.history().change.tolist() == ["added", "edited"]
    with pytest.raises(memkit.MemkitError, match="past version"):
        memory.plan().edit("shop.overdeck/a", body="No.")


def test_the_command_takes_at_and_refuses_what_is_no_ref(cli, three_days, tmp_path):
    assert "First." in cli("show", "shop.overdeck/a", "--at", "v1", three_days).out
    assert "neither a date nor a ref" in cli("ls", "--at", "v9", three_days).err
    assert cli("ls", "--at=--output=made", three_days).status == 2
    assert not list(tmp_path.rglob("made*"))


def test_a_local_source_may_be_pinned_to_a_ref(three_days, tmp_path):
    write(tmp_path, {"memkit.toml": '[[source]]\npath = "shop"\nref = "HEAD~1"\n'})
    assert memkit.load().records.summary.tolist() == ["Second."]
