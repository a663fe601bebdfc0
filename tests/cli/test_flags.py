"""A flag or a filter is obeyed or refused, and a bug is not blamed on the user."""

import io
import json

import pytest
from support import TOKEN, commit, note, write

import memkit


@pytest.fixture
def shop(tmp_path):
    commit(
        tmp_path / "shop",
        {"memory-bank/a.md": "See [b](b.md)", "memory-bank/b.md": note(private="true")},
        "2026-01-01",
    )
    commit(
        tmp_path / "shop",
        {"memory/MEMORY.md": f"- One [c](c.md)\n- Two {TOKEN}", "memory/c.md": "C"},
        "2026-03-01",
    )
    return memkit.load("shop")


def test_a_misspelt_filter_warns_with_the_nearest_name(shop, cli):
    with pytest.warns(UserWarning, match="Did you mean `kind`"):
        assert shop.query(knid="note").empty
    assert "warning: No record has a field `knid`" in cli("ls", "shop", "--where", "knid=note").err


def test_every_column_is_a_filter(shop):
    assert list(shop.query(line=2).path) == ["MEMORY.md"]
    assert list(shop.query(body="C", created="2026-03-01", tokens=1).id) == ["c"]
    assert not shop.query(private="false").private.any()
    assert list(shop.query(private="true").id) == ["b"]
    with pytest.raises(ValueError, match="true or false"):
        shop.query(private="maybe")


@pytest.mark.parametrize(
    ("flags", "rows"),
    [
        ("history", 5), ("history --since 2030-01-01", 0), ("history --until 2026-01-01", 2),
        ("history --author Nobody", 0), ("links", 2), ("links --store shop.claude", 1), ("stores --tool notes", 1),
    ],
)  # fmt: skip
def test_filters_apply_to_every_table(shop, cli, flags, rows):
    assert len(json.loads(cli("ls", "shop", "--format=json", "--table", *flags.split()).out)) == rows


@pytest.mark.parametrize(
    "line",
    [
        "ls shop --table stores --kind x", "ls shop --table problems --since 2026-01-01",
        "ls shop --table links --follow",
        "context shop --budget 100", "context shop --all --limit 3", "context shop --recall",
        "context shop --all --store shop.claude", "curate shop --since 2026-01-01 --apply",
        "curate shop --undo --save x",
        "curate shop --diff --format json", "init --secret OTHER", "init claude --project x", "sync status --merge",
        "prd status --link x", "notebook --demo shop", "check shop --list --select secret",
        "check shop --write-baseline --format json", "check shop --list", "check --list --format json",
        "check shop --write-baseline --fail-on note", "ls --demo --local", "ls shop --all --status closed",
        "curate shop --since 2026-01-01 --role coordinator", "curate shop --undo --local",
        "curate shop --plan x --agent a", "sync status --agent a", "prd status --agent a",
    ],
)  # fmt: skip
def test_a_flag_that_cannot_apply_is_refused(shop, cli, line):
    result = cli(*line.split())
    assert (result.status, "goes only with" in result.err or "means nothing" in result.err) == (2, True)


def test_a_bug_is_called_one_and_its_traceback_can_be_had(shop, cli, monkeypatch):
    assert "bug" not in cli("show", "nothing", "shop").err
    monkeypatch.setattr(memkit.Memory, "record", lambda self, uid: {}[uid])
    assert "this is a bug" in cli("show", "a", "shop").err
    monkeypatch.setenv("MEMKIT_DEBUG", "1")
    with pytest.raises(KeyError):
        cli("show", "a", "shop")


def test_the_command_gives_what_the_library_does(demo, cli):
    found = json.loads(cli("search", "retry", "--demo", "--all", "--limit=30", "--format=json").out)
    expected = demo.search("retry", 30, status="all")
    assert [(row["uid"], row["snippet"]) for row in found] == list(
        zip(expected.uid, expected.snippet, strict=True)
    )
    assert demo.export(stream := io.BytesIO(), "jsonl") == len(demo.public().records)
    assert stream.getvalue().decode() == cli("export", "--demo", "--format=jsonl").out


def test_a_masked_memory_keeps_private_records_but_no_secret(shop):
    masked = shop.masked()
    assert len(masked.records) == len(shop.records)
    assert (
        TOKEN
        not in masked.records.to_csv() + masked.context("shop.claude").text + masked.search("two").to_csv()
    )


def test_refreshed_reads_again_only_after_a_change(shop):
    memory = shop.refreshed()
    assert memory.refreshed() is memory
    write("shop", {"memory/d.md": "D"})
    assert len(memory.refreshed().records) == len(shop.records) + 1


def test_where_the_prd_plugin_counts_ids_each_creating_call_takes_one(tmp_path, cli):
    files = {
        "ids/registry.json": "{}",
        "state/memory.json": "[]",
        "state/artifacts/a.json": '{"text": "Output"}',
    }
    write(tmp_path / ".prd_plugin", files)
    assert "--id REQ-123" in cli("prd", "request", "Dark mode").err
    assert (
        json.loads(cli("prd", "request", "Dark mode", "--text", "It glares.", "--id", "REQ-007").out)["id"]
        == "REQ-007"
    )
    tracker = memkit.load().tracker()
    claim = {"claim": "Cents.", "source_refs": ["a.py"], "created_from_session": "S", "created_by_agent": "A"}
    tracker.update(tracker.open("qa", id="DBR-004")["id"], claim)
    assert tracker.promote("DBR-004", ids=["MEM-012"])["promoted_ids"] == ["MEM-012"]
    assert "Output" not in memkit.load().records.to_csv()


def test_where_takes_a_field_that_is_named_like_a_parameter_but_does_not_override_a_flag(shop, cli):
    write("shop", {"memory-bank/d.md": "---\nlimit: 3\n---\nBudget", "memory-bank/e.md": "Budget"})
    found = json.loads(cli("search", "budget", "shop", "--where", "limit=3", "--format=json").out)
    assert [row["id"] for row in found] == ["d"]
    assert "given both" in cli("ls", "shop", "--kind", "note", "--where", "kind=fact").err


def test_odd_files_and_names_are_not_called_bugs(shop, cli, tmp_path):
    assert cli("export", "shop", "-o", "~old.csv").status == 0
    write(tmp_path, {"list.yml": "- a"})
    assert "holds no `key: value` settings" in cli("build", "shop", "--mkdocs", "list.yml").err


def test_a_tilde_is_the_home_folder_in_every_path(shop, home):
    shop.suggest().save("~/plan.json")
    shop.load_plan("~/plan.json")
    shop.report().write_baseline("~/known.json")
    assert shop.check(baseline="~/known.json").baselined.all()
    memkit.write_notebook("tour", "shop", "~/tour.ipynb")
    assert {"plan.json", "known.json", "tour.ipynb"} <= {path.name for path in home.iterdir()}


def test_a_view_that_includes_private_records_keeps_them_on_reload_and_drops_them_at_the_gate(shop):
    view = shop.public(include_private=True)
    assert "b" in set(view.reload().records.id)
    assert "b" not in set(view.public().records.id) | set(view.masked().public().records.id)
    assert view.export(io.BytesIO()) == memkit.build(view).records == len(shop.public().records)


def test_one_keyword_is_not_split_into_letters(demo):
    assert demo.ledger().context("room-003", "firmware") == demo.ledger().context("room-003", ["firmware"])


@pytest.mark.parametrize(("action", "options"), [("start", {}), ("init", {"force": True})])
def test_set_up_sync_refuses_what_it_would_ignore(action, options):
    with pytest.raises(ValueError, match=r"no action|goes only with"):
        memkit.set_up_sync(action, "shared", **options)
