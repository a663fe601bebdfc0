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
        "check shop --write-baseline --format json",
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
