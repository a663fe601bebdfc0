import csv
import io
import json

import pytest
from support import TOKEN, write

import memkit
from memkit.model.checks import orphan
from memkit.reports.baseline import baselined, write_baseline

INDEX = "- [A](a.md)\n- Logs are in /Users/bo/logs\n"


@pytest.fixture
def store(tmp_path):
    return write(tmp_path / "shop/memory", {"MEMORY.md": INDEX, "a.md": "A", "old, one.md": "Old"})


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ([], 1),
        (["--fail-on", "never"], 0),
        (["--ignore", "orphan"], 0),
        (["--ignore", "orphan", "--fail-on", "warning"], 0),
        (["--ignore", "orphan", "--fail-on", "note"], 1),
        (["--select", "secret,stale"], 0),
        (["--select", "orfan"], 2),
        (["--baseline", "none.json"], 2),
    ],
)
def test_exit_status(cli, store, flags, status):
    assert cli("check", *flags, store).status == status


def test_settings(cli, store, tmp_path):
    write(store, {"a.md": "---\nupdated: 2026-01-01\n---\nA"})
    write(
        tmp_path,
        {
            "memkit.toml": '[check]\nignore = ["orphan", "home-path"]\nfail_on = "note"\nstale_days = { fact = 10 }\n'
        },
    )
    assert [cli("check", store, "--now", day).status for day in ("2026-01-11", "2026-01-12")] == [0, 1]


def test_a_baseline_relaxes_the_gate_and_hides_nothing(cli, store):
    flags = ("check", store, "--baseline", "known.json", "--fail-on", "warning")
    assert cli(*flags[:-2], "--write-baseline").status == 0
    write(store, {"MEMORY.md": "# Moved down\n\n- [New](new.md)\n" + INDEX, "new.md": "New"})
    assert cli(*flags).status == 0
    write(store, {"stray.md": "Stray"})
    result = cli(*flags, "--format", "json")
    assert result.status == 1
    assert {row["path"]: row["baselined"] for row in json.loads(result.out)} == {
        "old, one.md": True,
        "stray.md": False,
        "MEMORY.md": True,
    }


def test_a_baseline_excuses_what_became_milder_but_not_what_became_graver(tmp_path):
    note, warning, error = (orphan.at(None, "x", severity=level) for level in ("note", "warning", "error"))
    write_baseline(tmp_path / "known.json", [warning])
    assert baselined(tmp_path / "known.json", [error, note, note]) == [False, True, False]


def test_a_version_1_baseline_keeps_opening(store, tmp_path):
    entry = {"check": "orphan", "store": "shop.claude", "key": "91bb2d99d17cdd34"}
    write(tmp_path, {"known.json": json.dumps({"version": 1, "findings": [entry]})})
    assert memkit.load(store).check(baseline="known.json").baselined.tolist() == [True, False]


def test_formats(cli, store):
    assert "error orphan  1 finding\n  shop.claude old, one.md:1\n" in cli("check", store).out
    assert [
        row["check"] for row in csv.DictReader(io.StringIO(cli("check", store, "--format", "csv").out))
    ] == ["orphan", "home-path"]
    annotations = cli("check", store, "--format", "github").out.splitlines()
    assert annotations[0].startswith(
        "::error file=shop/memory/old%2C one.md,line=1,title=orphan in shop.claude::"
    )
    assert "| shop.claude | 1 | - | 1 | 66 |" in cli("check", store, "--format", "markdown").out


@pytest.mark.parametrize("format", ["table", "json", "csv", "github", "markdown"])
def test_a_secret_is_never_echoed(cli, store, format):
    write(store, {"MEMORY.md": "\n" * 5 + f"- [x]({TOKEN}.md)\n" + "\n" * 200 + f"- {'long ' * 8}{TOKEN}\n"})
    result = cli("check", store, "--format", format)
    assert "secret" in result.out
    assert TOKEN[:10] not in result.out + result.err
