import csv
import io
import json
import subprocess

import pandas as pd
import pytest
from support import MEMKIT, TOKEN, entry, note, run, write

LEDGER = ".agents/memory/ledger.jsonl"


@pytest.fixture
def shop(tmp_path):
    ledger = entry("a", "=SUM(A1) café", detail=f"[bold]\x1b[2J {TOKEN}") + entry(
        "b", "-1\r+2", kind="warning", room_id="room-2"
    )
    return write(tmp_path / "shop", {LEDGER: ledger, "memory-bank/me.md": note("Hushed", type="user")})


def test_ls(cli, shop):
    assert [line.split()[0] for line in cli("ls", shop).out.splitlines()] == [
        "UID",
        "shop.notes.cline/me",
        "shop.ostwin/a",
        "shop.ostwin/b",
    ]
    (row,) = json.loads(cli("ls", "--where", "room_id=room-2", shop, "--format", "json").out)
    assert (row["id"], row["created"], row["tags"]) == ("b", "2026-03-04T09:15:00Z", ["api", "money"])
    assert "shop.ostwin" in cli("ls", shop, "--table", "stores").out


def test_show_prints_text_as_text(cli, shop):
    assert "[bold]\ufffd[2J [REDACTED]" in cli("show", "shop.ostwin/a", shop).out
    assert json.loads(cli("show", "b", shop, "--format", "json").out)["kind"] == "warning"
    result = cli("show", "nothing", shop)
    assert (result.status, "memkit ls" in result.err) == (2, True)


@pytest.mark.parametrize(
    "words",
    [["ls"], ["show", "a"], ["search", "café"], ["context", "shop.ostwin"], ["context", "--all"], ["export"]],
)
@pytest.mark.parametrize("format", ["json", "csv"])
def test_no_command_prints_a_secret(cli, shop, words, format):
    result = cli(*words, shop, "--format", format)
    assert (result.status, "café" in result.out, TOKEN in result.out) == (0, True, False)


def test_csv_is_safe_in_a_spreadsheet(cli, shop):
    result = cli("export", shop)
    rows = list(csv.DictReader(io.StringIO(result.out, newline="")))
    assert [row["summary"] for row in rows] == ["'=SUM(A1) café", "'-1\r+2"]
    assert json.loads(rows[0]["meta"])["summary"] == "=SUM(A1) café"
    assert "Left out 1 private record" in result.err


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("a.csv", pd.read_csv),
        ("a.parquet", pd.read_parquet),
        ("a.jsonl", lambda path: pd.read_json(path, lines=True)),
    ],
)
def test_exports_read_back(cli, shop, name, read):
    cli("export", shop, "-o", name, "--include-private")
    table = read(name)
    assert table[["uid", "private"]].values.tolist() == [
        ["shop.notes.cline/me", True],
        ["shop.ostwin/a", False],
        ["shop.ostwin/b", False],
    ]


def test_output_is_utf8_in_any_locale(shop, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "café" in run(*MEMKIT, "ls", shop, encoding="utf-8").out


def test_follow_prints_records_as_they_arrive(shop):
    command = [*MEMKIT, "ls", "--follow", "--format", "json", "--tool", "ostwin", shop]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert [json.loads(process.stdout.readline())["id"] for _ in range(2)] == ["a", "b"]
            with open(shop / LEDGER, "a") as ledger:
                ledger.write(entry("c", "Arrived"))
            assert json.loads(process.stdout.readline())["id"] == "c"
        finally:
            process.kill()
