"""The tables behind the notebooks' questions."""

import pytest
from support import TOKEN, commit, git, note

import memkit

LESSON = "Seed the payment fixture from the example files before each acceptance run."


@pytest.fixture
def shop():
    stores = {f".claude/agent-memory/{name}/MEMORY.md": f"- {LESSON}\n" for name in ("qa", "dev", "ops")}
    own = {
        ".claude/memory/MEMORY.md": "- [Pay](pay.md)\n",
        ".claude/memory/pay.md": "Charge through `src/pay.py`.",
    }
    commit(
        "shop",
        {"src/pay.py": "x", "src/app.py": "", "CLAUDE.md": "Hi " * 40, **stores, **own},
        when="2026-01-05",
    )
    git("shop", "rm", "-q", "src/pay.py")
    new = {
        "CLAUDE.md": "Hi " * 400,
        ".claude/memory/tax.md": note(f"Rates are in cents. {TOKEN}", name="Tax"),
    }
    commit("shop", {**new, ".claude/memory/me.md": note("Okapi", type="user")}, when="2026-06-05")
    return memkit.load("shop")


def test_who_writes_and_what_changed(shop):
    writers = shop.analysis.writers().set_index("writer")
    assert (writers.new["Claude Code"], writers.new["qa"], writers.records["qa"]) == (2, 0, 1)
    changes = shop.public().analysis.changes()
    assert changes[["change", "title", "words"]].to_numpy().tolist() == [
        ["added", "Tax", "Rates are in cents. [REDACTED]"]
    ]


def test_what_a_subagent_pays_and_how_that_changed(shop):
    costs = shop.analysis.costs().query("agent == 'Claude Code, qa'")
    assert set(costs.file) == {"CLAUDE.md", ".claude/agent-memory/qa/MEMORY.md"}
    before, *_, after = shop.analysis.cost_history().query("agent == 'Claude Code, qa'").tokens
    assert (after, after - before) == (costs.tokens.sum(), 270)


def test_what_is_untrue_shared_or_said_about_a_subject(shop):
    assert shop.analysis.untrue()[["path", "cited"]].to_numpy().tolist() == [["pay.md", "src/pay.py"]]
    assert set(shop.analysis.lessons().writer) == {"qa", "dev", "ops"}
    assert (set(shop.analysis.about("fixtures").text), len(shop.analysis.about("zebra"))) == ({LESSON}, 0)


def test_a_shown_table_is_masked_and_its_text_stays_text(shop):
    shown = shop.show(shop.records[["body"]].assign(more="<b>x</b>"))._repr_html_()
    assert (TOKEN in shown, "<b>x" in shown, "Rates are in cents" in shown) == (False, False, True)
