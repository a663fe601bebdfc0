"""A cleanup is judged as its owner would: by the diff."""

import io
from pathlib import Path

import pytest
from cleanups import NOW, STORE, texts
from support import commit, event, git, tree, write

import memkit


@pytest.fixture
def renamed():
    files = {
        "AGENTS.md": "# Shop\n\nRun `src/pay.py` first.\n",
        ".claude/memory/MEMORY.md": "- [Pay](pay.md)\n",
        ".claude/memory/pay.md": "See `src/pay.py:12`, [it](../../src/pay.py) and `lib/src/pay.py.bak`.\n",
        ".claude/memory/lost.md": "Nobody leads here\n",
        ".serena/memories/pay.md": "Payments are in `src/pay.py`.\n",
    }
    commit("shop", {"src/pay.py": "def pay():\n    return 1\n", "src/app.py": "", **files}, when="2026-01-01")
    git("shop", "mv", "src/pay.py", "src/billing.py")
    commit("shop", when="2026-02-01")


def test_a_renamed_path_is_rewritten_and_instructions_only_by_id(renamed):
    plan = memkit.load("shop").suggest(NOW)
    assert "AGENTS.md" not in plan.diff() + plan.only("rename").diff()
    assert "+See `src/billing.py:12`, [it](../../src/billing.py) and `lib/src/pay.py.bak`." in plan.diff()
    assert "+Payments are in `src/billing.py`." in plan.diff()
    plan.only(plan.offers.id).apply()
    assert git("shop", "status", "--short") == "M AGENTS.md"


def test_steps_are_picked_by_store_and_action_or_one_by_one(renamed, cli, monkeypatch):
    plan = memkit.load("shop").suggest(NOW)
    assert list(plan.only("shop.claude:index").steps.uid) == ["shop.claude/lost"]
    assert set(plan.only("shop.claude").steps.action) == {"index", "rename"}
    (effect,) = plan.effects.itertuples()
    assert (effect.agent, effect.tokens_after > effect.tokens_before) == ("Claude Code", True)
    monkeypatch.setattr("sys.stdin", io.StringIO("?\nd\nn\ny\nq\n"))
    assert "dismiss it" in cli("curate", "shop", "--interactive").err
    assert git("shop", "status", "--short") == "M .claude/memory/MEMORY.md"


def test_sections_of_instruction_files_are_edited_in_place():
    commit(
        "shop",
        {
            "a.py": "",
            "b.py": "",
            "AGENTS.md": "# Shop\r\n\r\nHi\r\n\r\n## A\r\n\r\nOne\r\n\r\n## B\r\n\r\nTwo\r\n",
        },
    )
    plan = memkit.load("shop").plan().edit("shop.instructions/AGENTS-a", "Uno", title="First")
    plan.retire(["shop.instructions/AGENTS-b", "shop.instructions/AGENTS-shop"])
    with pytest.raises(memkit.RefusedError):
        plan.add("shop.instructions", "```\nopen", title="Bad")
    plan.add("shop.instructions", "Three", title="C").apply()
    assert tree("shop")["AGENTS.md"] == b"# Shop\r\n\r\n## First\r\n\r\nUno\r\n\r\n## C\r\n\r\nThree\r\n"


def test_plain_notes_say_in_frontmatter_what_became_of_them():
    write("shop/.serena/memories", {"a.md": "Use tabs\n", "b.md": "Use Redis\n"})
    plan = memkit.load("shop").plan().retire("shop.notes.serena/b", "Gone")
    plan.supersede("shop.notes.serena/a", "Use spaces", title="Indent").apply()
    records = memkit.load("shop").records
    assert dict(zip(records.id, records.status, strict=True)) == {
        "a": "superseded",
        "b": "archived",
        "indent": "active",
    }


def test_a_decision_that_replaces_another_is_not_archived():
    old, new = "20260101-queue", "20260201-stream"
    events = event(old, "Use a queue", "decision") | event(
        new, "Use a stream", "decision", supersedes="event/20260101-090000-queue"
    )
    write(
        "home",
        {
            **events,
            "org-memory/decisions.md": "## Streams\n\nWe stream. See events/20260201-090000-stream.md\n",
        },
    )
    assert [uid[-5:] for uid in memkit.load("home").suggest(NOW, role="coordinator").steps.uid] == ["queue"]


def judged(verdict, **named):
    """Record a verdict on the only topic; `named` gives a word of the passage for `wrong` or `keep`."""
    review = memkit.load("shop").review()
    (topic,) = set(review.topics.topic)
    table = review.topics
    chosen = {key: table.passage[table.text.str.contains(word)].iloc[0] for key, word in named.items()}
    review.judge(
        topic,
        verdict,
        "So it is.",
        passages=list(table.passage[table.text.str.contains("fixture")]) if verdict != "fine" else (),
        **chosen,
    )
    return memkit.load("shop").suggest(NOW)


@pytest.mark.parametrize("more", ["", "\n\nInvoices round at the edge."])
def test_a_conflict_loses_the_side_that_its_verdict_names(more):
    old, new = (
        "Seed the payment fixture by hand before each run.",
        "CI alone may seed the payment fixture before each run.",
    )
    write(STORE, {"MEMORY.md": "- [A](a.md)\n- [B](b.md)\n", "a.md": old + more, "b.md": new})
    judged("conflict", wrong="hand").apply()
    assert texts().get("a.md") == (f"~~{old}~~ (no longer holds){more}" if more else None)
    assert memkit.load("shop").check(select=["contradiction"]).empty
    assert len(memkit.load("shop").suggest(NOW)) == 0


def test_a_repeat_keeps_one_wording_with_its_sources():
    notes = {
        "a.md": "Seed the payment fixture before each run.",
        "b.md": "Each run needs the payment fixture seeded.",
    }
    write(STORE, {"MEMORY.md": "- [A](a.md)\n- [B](b.md)\n", **notes})
    judged("repeat", keep="needs").apply()
    assert (texts()["MEMORY.md"], "shop.claude/a" in texts()["b.md"]) == ("- [B](b.md)\n", True)


def test_a_repeat_across_subagents_is_offered_for_the_instructions():
    commit("shop", {"a.py": "", "b.py": "", "CLAUDE.md": "# Shop\n\nHello\n", "AGENTS.md": "For Codex\n"})
    for agent, text in (
        ("qa", "Seed the payment fixture before each run."),
        ("dev", "Each run needs the payment fixture seeded."),
    ):
        write(f"shop/.claude/agent-memory/{agent}", {"MEMORY.md": f"- {text}\n"})
    plan = judged("repeat", keep="needs")
    assert (len(plan), list(plan.offers.action)) == (0, ["promote"])
    plan.only(plan.offers.id).apply()
    assert list(memkit.load("shop").search("fixture").path) == ["CLAUDE.md"]


@pytest.mark.parametrize(
    "text",
    [
        "A file named `pay.py` shadows the library.",
        "Keep scripts out of `tools/own/`.",
        "Run `src/pay.py`, which the plan calls billing.py.",
    ],
)
def test_a_rename_that_could_change_the_meaning_is_left_to_a_person(text):
    files = {"src/pay.py": "def pay():\n    return 1\n", "tools/own/a.py": "a = 1\n", "src/app.py": ""}
    commit("shop", {**files, ".claude/memory/MEMORY.md": f"- {text}\n"}, when="2026-01-01")
    git("shop", "mv", "src/pay.py", "src/billing.py")
    git("shop", "mv", "tools/own", "skills")
    commit("shop", when="2026-02-01")
    memory = memkit.load("shop")
    assert "moved it to" in memory.check(NOW, select=["missing-source"]).message.iloc[0]
    assert len(memory.suggest(NOW)) == 0


def test_a_later_decision_is_not_archived_before_an_earlier_one():
    events = event("20260101-queue", "Use a queue", "decision")
    events |= event("20260201-stream", "Use a stream", "decision")
    write(
        "home", {**events, "org-memory/decisions.md": "## Streams\n\nSee events/20260201-090000-stream.md\n"}
    )
    assert len(memkit.load("home").suggest(NOW, role="coordinator")) == 0


@pytest.mark.parametrize(("path", "lead"), [("AGENTS.md", "Do these:\n\n"), (".claude/memory/MEMORY.md", "")])
def test_a_retired_line_leaves_no_empty_heading(path, lead):
    text = f"# Shop\n\n## Tests\n\n{lead}- Seed the payment fixture by hand before each run.\n\n## Other\n\n- Hi\n"
    right = {
        ".claude/agent-memory/qa/MEMORY.md": "- CI alone may seed the payment fixture before each run.\n"
    }
    commit("shop", {"a.py": "", "b.py": "", path: text, **right})
    plan = judged("conflict", wrong="hand")
    assert plan.review.empty
    plan.only([*plan.steps.id, *plan.offers.id]).apply()
    assert tree("shop")[path] == b"# Shop\n\n## Other\n\n- Hi\n"


def test_a_note_is_not_merged_into_a_file_that_its_agent_never_loads():
    files = {
        "CLAUDE.md": "# Shop\n\nHello\n",
        "AGENTS.md": "Each run needs the payment fixture seeded.\n",
        ".claude/memory/MEMORY.md": "- Seed the payment fixture before each run.\n",
    }
    commit("shop", {"a.py": "", "b.py": "", **files})
    assert len(judged("repeat", keep="needs")) == 0


SIDES = {
    "a.md": "Seed the payment fixture by hand before each run.",
    "b.md": "CI alone may seed the payment fixture before each run.",
}


def judged_on_branches(*verdicts):
    """Each verdict is given without sight of the others, and a union merge keeps all their lines."""
    write(STORE, {"MEMORY.md": "- [A](a.md)\n- [B](b.md)\n", **SIDES})
    lines = ""
    for verdict, named in verdicts:
        judged(verdict, **named)
        (path,) = Path().rglob("memkit-verdicts.jsonl")
        lines += path.read_text()
        path.unlink()
    path.write_text(lines)
    return memkit.load("shop")


@pytest.mark.parametrize(
    "verdicts",
    [
        [("conflict", {"wrong": "hand"}), ("conflict", {"wrong": "alone"})],
        [("repeat", {"keep": "hand"}), ("repeat", {"keep": "alone"})],
        [("conflict", {"wrong": "hand"}), ("repeat", {"keep": "hand"})],
        [("conflict", {"wrong": "hand"}), ("fine", {})],
    ],
)
def test_verdicts_that_disagree_are_left_for_a_person(verdicts):
    memory = judged_on_branches(*verdicts)
    assert len(memory.suggest(NOW)) == 0
    messages = memory.check(select=["contradiction"]).message
    assert messages.str.contains("the verdicts on this disagree").any() == (verdicts[0][0] == "conflict")


def test_a_disputed_topic_is_open_again_and_a_new_verdict_settles_it():
    judged_on_branches(("conflict", {"wrong": "hand"}), ("conflict", {"wrong": "alone"}))
    judged("conflict", wrong="hand").apply()
    assert ("a.md" in texts(), "b.md" in texts()) == (False, True)


def test_verdicts_that_agree_count_once():
    memory = judged_on_branches(("conflict", {"wrong": "hand"}), ("conflict", {"wrong": "hand"}))
    assert len(memory.check(select=["contradiction"])) == len(memory.suggest(NOW)) == 1
