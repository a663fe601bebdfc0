import matplotlib
import pytest
from matplotlib import pyplot
from support import TOKEN, commit, event, write

import memkit

matplotlib.use("Agg")
TABLES = ["activity", "growth", "age", "budgets", "health", "curation"]


@pytest.fixture
def memory(tmp_path):
    home = tmp_path / "shop"
    commit(
        home, {**event("20260105-a", "One."), "memory/MEMORY.md": "- Kept\n- Dropped\n"}, when="2026-01-05"
    )
    files = {"org-memory/rules.md": "- See `events/20260105-090000-a.md`\n", "memory/MEMORY.md": "- Kept\n"}
    commit(home, {**event("20260210-b", "Two.", agent="codex"), **files}, when="2026-02-10")
    return memkit.load(home)


def test_tables(memory):
    analysis = memory.analysis
    activity = analysis.activity("agent", "month")
    assert list(zip(activity.period.dt.month, activity.agent, activity.records, strict=True)) == [
        (1, "Claude Code", 1), (1, "claude", 1), (2, "OACP", 1), (2, "codex", 1),
    ]  # fmt: skip
    assert analysis.growth("month")[["added", "removed", "total"]].values.tolist() == [[3, 0, 3], [2, 1, 4]]
    assert analysis.age("2026-02-20T12:00").days.tolist() == [46, 10, 10, 46]
    assert analysis.budgets().iloc[1].tolist() == ["shop.claude", 1, 200, "lines", 0.005, 0, "shop"]
    assert analysis.health("2026-02-20").score.tolist() == [100, 100]
    assert analysis.curation().values.tolist() == [["shop", 2, 1, 0.5]]


def drawn(memory, name):
    """Draw a chart, and return its number of bars and the words that stand in their place."""
    figure, ax = pyplot.subplots()
    assert getattr(memory.plot, name)(ax=ax) is ax
    figure.canvas.draw()
    pyplot.close(figure)
    return len(ax.patches), [text.get_text() for text in ax.texts if text.get_text().startswith("No ")]


@pytest.mark.parametrize("name", TABLES)
def test_a_chart_has_bars_or_says_why_not(tmp_path, demo, name):
    bars, excuses = drawn(demo, name)
    assert (bars > 1, excuses) == (True, [])
    bars, excuses = drawn(memkit.load(tmp_path), name)
    assert (bars, len(excuses)) == (0, 1)


@pytest.mark.parametrize("name", TABLES)
def test_empty_and_undated_memory(tmp_path, demo, name):
    empty = memkit.load(tmp_path)
    undated = memkit.load(write(tmp_path / "$_{x", {"memory/MEMORY.md": "- Undated\n"}))
    dtypes = getattr(demo.analysis, name)().dtypes
    for memory in (empty, undated):
        assert getattr(memory.analysis, name)().dtypes.equals(dtypes)
    bars, _ = drawn(undated, name)
    assert (bars > 0) == (name in ("age", "budgets", "health"))


def test_a_chart_draws_its_table(demo):
    ax = demo.plot.activity("project")
    assert sum(bar.get_height() for bar in ax.patches) == demo.analysis.activity("project").records.sum()
    pyplot.close(ax.figure)


def test_display_is_escaped_and_masked(tmp_path):
    memory = memkit.load(write(tmp_path / "<i>shop", {"memory/MEMORY.md": f"- <script>x</script> {TOKEN}\n"}))
    uid = memory.records.uid[0]
    store = uid.partition("/")[0]
    for shown in (
        memory,
        memory.record(uid),
        memory.context(store),
        memory.plan().add(store, "<script>y</script>"),
    ):
        html = shown._repr_html_()
        assert "&lt;i&gt;shop" in html
        assert not any(text in html + repr(shown) for text in ("<i>shop</", TOKEN))
        assert "<script>" not in html
    assert repr(memory) == "<Memory: 1 record in 1 store: 1 live, 0 private, 0 problems>"
    assert memory.record(uid).kind == memory.record(uid)["kind"] == "note"
