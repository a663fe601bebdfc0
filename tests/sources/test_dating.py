"""Dates from git, for records that state none."""

import pandas as pd
import pytest
from support import commit, git, note, write

import memkit

FACTS = "projects/shop/memory/project_facts.md"
TEXT = "".join(f"Line {n} of a long note.\n" for n in range(9))


def dates(folder):
    records = memkit.load(folder).records
    return [
        tuple(None if pd.isna(t) else f"{t:%m-%d}" for t in pair)
        for pair in zip(records.created, records.updated, strict=True)
    ]


@pytest.fixture
def shop(tmp_path):
    return tmp_path / "shop"


def test_a_file_is_dated_by_its_first_and_last_commit_unless_it_says_otherwise(shop):
    stated = note(created="2026-01-05", updated="2026-01-06")
    commit(shop, {"memory-bank/a.md": TEXT, "memory-bank/b.md": stated}, when="2026-03-01")
    commit(shop, {"memory-bank/a.md": TEXT + "More.\n"}, when="2026-03-02")
    write(shop, {"memory-bank/c.md": "Never committed.\n"})
    assert dates(shop) == [("03-01", "03-02"), ("01-05", "01-06"), (None, None)]


def test_each_list_entry_has_the_date_of_its_own_lines(shop):
    commit(shop, {FACTS: "- One.\n- Two,\n  wrapped.\n"}, when="2026-03-01")
    commit(shop, {FACTS: "- ++ Zero.\n- One.\n- Two,\n  rewrapped.\n"}, when="2026-03-02")
    write(shop, {FACTS: (shop / FACTS).read_text() + "- Not committed.\n"})
    assert [created for created, _ in dates(shop)] == ["03-02", "03-01", "03-02", None]


@pytest.mark.parametrize(
    ("more", "updated"), [("", "03-01"), ("More.\n", "03-02")], ids=["as it was", "edited"]
)
@pytest.mark.parametrize("old", ["memory-bank/old name.md", "docs/note.md"])
def test_a_renamed_file_keeps_its_first_date(shop, old, more, updated):
    commit(shop, {old: TEXT}, when="2026-03-01")
    (shop / old).unlink()
    commit(shop, {"memory-bank/note.md": TEXT + more}, when="2026-03-02")
    assert dates(shop) == [("03-01", updated)]


def test_entries_keep_their_dates_when_the_project_is_renamed_twice(shop):
    commit(shop, {FACTS.replace("shop", "a"): "- One.\n"}, when="2026-03-01")
    git(shop, "mv", "projects/a", 'projects/店 "b"')
    commit(shop, when="2026-03-02")
    commit(shop, {FACTS.replace("shop", '店 "b"'): "- One.\n- Two.\n"}, when="2026-03-03")
    git(shop, "mv", 'projects/店 "b"', "projects/shop")
    commit(shop, when="2026-03-04")
    assert [created for created, _ in dates(shop)] == ["03-01", "03-03"]


def test_the_users_git_settings_do_not_change_dates(shop):
    commit(shop, {FACTS: "- One.\n"}, when="2026-03-01")
    for setting in ("log.follow true", "color.ui always", "log.showRoot false", "diff.mnemonicPrefix true"):
        git(shop, "config", *setting.split())
    assert dates(shop) == [("03-01", "03-01")]


def test_a_shallow_clone_leaves_old_dates_unknown_and_says_what_to_run(shop, tmp_path):
    for day in "123":
        commit(shop, {f"memory-bank/{day}.md": f"Note {day}.\n"}, when=f"2026-03-0{day}")
    git(tmp_path, "clone", "-q", "--depth=2", shop.as_uri(), "shallow")
    assert dates("shallow") == [(None, None), (None, None), ("03-03", "03-03")]
    (message,) = memkit.load("shallow").problems.message
    assert "git fetch --unshallow" in message


def test_more_files_and_commits_start_no_more_processes(shop, tmp_path, monkeypatch):
    def add(n):
        commit(
            shop, {f"memory-bank/{n}.md": f"Note {n}.\n", FACTS.replace("shop", f"p{n}"): f"- Fact {n}.\n"}
        )

    def processes():
        trace = tmp_path / "trace"
        trace.write_text("")
        with monkeypatch.context() as patch:
            patch.setenv("GIT_TRACE", str(trace))
            memory = memkit.load(shop)
            assert len(memory.history()) == memory.records.created.count() > 0
        return trace.read_text().count("built-in: git")

    add(0)
    few = processes()
    for n in range(1, 8):
        add(n)
    assert processes() == few > 0


@pytest.mark.parametrize("edit_in_merge", ["", "Merged.\n"])
def test_a_file_that_one_branch_deleted_and_the_merge_kept_has_its_first_date(shop, edit_in_merge):
    commit(shop, {"memory-bank/a.md": TEXT}, when="2026-03-01")
    git(shop, "checkout", "-qb", "side")
    commit(shop, {"memory-bank/a.md": TEXT + "More.\n"}, when="2026-03-02")
    git(shop, "checkout", "-q", "-")
    (shop / "memory-bank/a.md").unlink()
    commit(shop, {"memory-bank/b.md": "Other.\n"}, when="2026-03-03")
    git(shop, "merge", "--no-commit", "-s", "ours", "side")
    commit(shop, {"memory-bank/a.md": TEXT + "More.\n" + edit_in_merge}, when="2026-03-04")
    assert dates(shop)[0] == ("03-01", "03-04" if edit_in_merge else "03-02")


def test_a_name_that_is_used_again_starts_anew(shop):
    commit(shop, {"memory-bank/a.md": TEXT}, when="2026-03-01")
    (shop / "memory-bank/a.md").unlink()
    commit(shop, when="2026-03-02")
    commit(shop, {"memory-bank/a.md": "Other.\n"}, when="2026-03-03")
    assert dates(shop) == [("03-03", "03-03")]
