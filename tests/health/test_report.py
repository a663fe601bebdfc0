import subprocess
from pathlib import Path

import pytest
from support import TOKEN, commit, entry, note, write

import memkit
from memkit.checks.catalogue import COMMON, all_checks, by_owner
from memkit.formats import FORMATS
from memkit.formats.shared.checker import Test as CheckTest
from memkit.model.finding import Cause

NOW = "2026-12-25"


def test_every_check_is_described_once():
    checks = [check for owned in by_owner().values() for check in owned]
    assert len(checks) == len(all_checks()) >= 74
    assert [c.name for c in checks if not (c.description and c.example and c.fix)] == []
    tests = [*COMMON.tests, *(t for f in FORMATS.values() if f.checker for t in f.checker.tests)]
    assert {test.check for test in tests} <= set(checks)


def test_a_check_finds_the_same_alone_as_among_all():
    memory = memkit.demo()
    everything = memory.check(NOW)
    for name in all_checks():
        assert memory.check(NOW, select=[name]).to_csv(index=False) == everything[
            everything.check == name
        ].to_csv(index=False)


def test_selection_skips_the_work_of_other_checks(tmp_path, monkeypatch):
    files = {
        ".claude/memory/MEMORY.md": f"- [Gone](gone.md) {TOKEN}\n",
        ".overdeck/memory/a.md": note("See `src/old.py`.", type="project", description="A"),
    }
    commit(write(tmp_path / "shop", files))
    memory, ran, run = memkit.load(tmp_path / "shop"), set(), CheckTest.run
    monkeypatch.setattr(CheckTest, "run", lambda test, on: ran.add(test.check.name) or run(test, on))
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("git was run"))
    monkeypatch.setattr("memkit.sources.snapshot.Linker", lambda *_: pytest.fail("links were resolved"))
    assert list(memory.check(NOW, select=["secret"]).check) == ["secret"]
    assert ran == {"secret"}


def test_problems_carry_their_cause(tmp_path):
    files = {
        ".agents/memory/ledger.jsonl": entry("a", "One") + '{"id": "b", "summ',
        ".claude/memory/a.md": "---\ndescription: a: b\nupdated: 2026-02-30\n---\nText.\n",
    }
    problems = memkit.load(write(tmp_path / "shop", files))._snapshot.problems
    assert {problem.cause for problem in problems} == {Cause.NEEDS_QUOTES, Cause.BAD_DATE, Cause.CUT_SHORT}


@pytest.mark.parametrize("format", ["table", "json", "csv", "github", "markdown"])
def test_a_report_says_what_the_command_prints(format, cli):
    report, result = memkit.demo().report(NOW), cli("check", "--demo", "--now", NOW, "--format", format)
    assert (result.out, result.status) == (report.text(format), report.failed())
    assert result.err.endswith(report.summary(format) + "\n")


def test_a_report_finds_the_default_baseline_and_check_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "shop", {".claude/memory/MEMORY.md": "- [Gone](gone.md)\n"}))
    memory = memkit.load(".")
    assert memory.report().failed()
    assert memory.report().write_baseline().samefile(Path("memkit-baseline.json"))
    assert not memory.report().failed()
    assert "baselined" not in memory.check()


def test_a_report_refuses_an_unknown_level_or_format():
    report = memkit.demo().report(NOW, select=["secret"])
    with pytest.raises(ValueError, match="no level"):
        report.failed("fatal")
    with pytest.raises(ValueError, match="no format"):
        report.text("xml")
