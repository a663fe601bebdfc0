import json

import pytest
from support import TOKEN, commit, note, write

import memkit

TABS = "Always indent the billing templates with tabs."
SPACES = "Billing templates are indented with four spaces."
FILES = {
    "CLAUDE.md": f"# Rules\n\n- {TABS}\n- Releases leave on Tuesday.\n",
    ".claude/memory/MEMORY.md": "- [A](a.md)\n",
    ".claude/memory/a.md": note(SPACES),
}


def contradictions(folder="shop"):
    return list(memkit.load(folder).check(select=["contradiction"]).message)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (TABS, SPACES),
        ("数据库迁移必须先备份。", "执行数据库迁移之前不用备份。"),
        ("Veritabanı değişikliklerini önce yedekle.", "Veritabanindaki degisiklik yedeklenmez."),
        ("Set `POOL_SIZE` to nine.", "Nobody reads `POOL_SIZE` now."),
    ],
)
def test_two_wordings_share_a_topic(first, second):
    write(
        "shop",
        FILES | {"CLAUDE.md": f"- {first}\n- Releases leave on Tuesday.\n", ".claude/memory/a.md": second},
    )
    assert set(memkit.load("shop").topics().text) == {first, second}


def test_topics_are_bounded_and_keep_to_a_project():
    text = "".join(f"- Service {n % 40} of zone z{n % 7} reads `POOL_{n % 3}_SIZE`.\n" for n in range(200))
    write(".", {f"{project}/{name}": text for project in "ab" for name in ("CLAUDE.md", "AGENTS.md")})
    table = memkit.load("a", "b").topics()
    assert table.groupby("topic").size().max() <= 25
    assert table.groupby(["uid", "line"]).size().mean() <= 2
    assert table.groupby("topic").store.nunique().max() == 1


def test_a_conflict_is_a_finding_until_one_side_changes():
    commit("shop", FILES)
    review = memkit.load("shop").review()
    rows = review.topics.set_index("text")
    path = review.judge(rows.topic[TABS], "conflict", f"They differ. {TOKEN}", wrong=rows.passage[SPACES])
    (message,) = contradictions()
    assert all(part in message for part in ("CLAUDE.md:3", "a.md:", "They differ."))
    assert TOKEN not in path.read_text()
    assert review.topics.empty
    write("shop", {".claude/memory/a.md": note("Billing templates are indented with tabs.")})
    assert contradictions() == []
    assert not memkit.load("shop").review().topics.empty


def test_private_text_reaches_no_log_file_or_public_view():
    commit(
        "shop",
        FILES | {".claude/memory/b.md": note("Indent billing templates for Zanzibar.", private="true")},
    )
    memory = memkit.load("shop")
    review = memory.review()
    assert "Zanzibar" in review.text()
    assert "Zanzibar" not in review.text("markdown") + memory.public().topics().to_csv()
    assert "Zanzibar" not in review.judge(review.topics.topic[0], "fine", "Zanzibar is apart.").read_text()


def test_since_keeps_what_changed():
    commit("shop", FILES)
    assert memkit.load("shop").review("HEAD").topics.empty
    write("shop", {"CLAUDE.md": "- Never indent the billing templates.\n"})
    (topic,) = json.loads(memkit.load("shop").review("HEAD").text("json"))["topics"]
    assert [p["path"] for p in topic["passages"] if p["changed"]] == ["CLAUDE.md"]


def test_a_torn_verdict_is_reported():
    write("shop", FILES | {"memkit-verdicts.jsonl": '{"version": 1}\n[]\n'})
    assert len(memkit.load("shop").check(select=["unreadable"])) == 2


@pytest.mark.parametrize(
    ("ban", "order", "found"),
    [
        ("Never run `npm test` by hand.", "Run `npm test` before each commit.", 1),
        ("Do not run `pytest` directly; use the script.", "Always run `pytest tests/`.", 1),
        ("不要运行 `make clean`。", "提交前必须运行 `make clean`。", 1),
        ("Never run `npm test` on the server.", "Run `npm test` before each commit.", 0),
        ("Never use `git stash`.", "Run `git stash list`.", 0),
        ("Never run `npm test`.", "Do not run `npm test`.", 0),
    ],
)
def test_opposite_orders(ban, order, found):
    write("shop", FILES | {"CLAUDE.md": f"{ban}\n\n@.claude/memory/a.md\n", ".claude/memory/a.md": order})
    assert sum("forbids `" in message for message in contradictions()) == found


def subagents(*texts):
    for name, text in zip("abc", texts, strict=False):
        folder = f"shop/.claude/agent-memory/{name}"
        write(folder, {"MEMORY.md": "- [N](n.md)\n", "n.md": note(text)})


def test_two_subagents_may_have_opposite_orders():
    subagents("Never run `npm test`.", "Always run `npm test`.")
    assert not any("forbids" in message for message in contradictions())


def test_a_lesson_of_three_projects_is_due_for_promotion():
    texts = (
        "Seed the fixture database before acceptance tests.",
        "Acceptance tests need the fixture database seeded.",
        "Without seeding the fixture database, acceptance tests fail.",
    )
    for name, text in zip("abc", texts, strict=True):
        write(name, {".claude/memory/MEMORY.md": "- [N](n.md)\n", ".claude/memory/n.md": note(text)})
    assert len(memkit.load(*"abc").check(select=["promotion-due"])) == 1
    assert memkit.load(*"ab").check(select=["promotion-due"]).empty


def test_notes_on_one_subject_are_not_one_lesson():
    subagents(
        "Acceptance tests for the fixture database run nightly against the staging cluster in Frankfurt.",
        "The fixture database of the acceptance tests stores prices as integers, never as floats.",
        "Flaky acceptance tests mostly come from clock skew; the fixture database is rarely at fault.",
    )
    assert memkit.load("shop").check(select=["promotion-due"]).empty


def test_an_order_after_an_opening_clause_is_an_order():
    subagents("Before committing, run `make lint`.\n- Never run `make lint`.")
    assert any("forbids" in message for message in contradictions())
