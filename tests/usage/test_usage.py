"""What transcripts tell of memory."""

import json
import pickle
import random
import shutil
import sqlite3
from pathlib import Path

import pandas as pd
import pytest
from shop import BCRYPT, INDEX, make, record, verdict
from support import TOKEN, git, note, write
from transcripts import call, claude, codex, failure, gemini, listing, loads

import memkit
from memkit.storage.cache import FILE_NAME
from memkit.storage.folders import cache_place
from memkit.usage.forbidden import bans_in
from memkit.usage.transcripts import streaming

RATES = ".claude/memory/rates.md"
SKILL = "---\nname: {0}\ndescription: How to {0}\n---\nSteps.\n"


@pytest.fixture(autouse=True)
def _shop(home):
    make(
        {
            "AGENTS.md": "Never run `git push --force`.\n",
            ".claude/skills/ship/SKILL.md": SKILL.format("ship"),
            ".claude/skills/idle/SKILL.md": SKILL.format("idle"),
            ".agents/skills/ship/SKILL.md": SKILL.format("ship"),
        }
    )


def usage(path, since=None):
    return memkit.load("shop").usage(since).query("path == @path").iloc[0]


def analysis():
    return memkit.load("shop").analysis


def test_sessions_count_each_request_once_and_include_their_subagents():
    claude("a", call("Read", "1", file_path="x"), call("Grep", "1"), call("Grep", "2"))
    claude("a", call("Read", file_path=RATES), subagent="qa", time="2026-12-02T00:00:00Z")
    claude("elsewhere", call("Grep"), folder="other")
    (session,) = memkit.load("shop").sessions().itertuples()
    assert session[1:4] == ("a", "claude", "shop")
    assert (session.input_tokens, session.output_tokens, session.transcripts) == (3000, 30, 2)
    assert (session.started.day, session.ended.day, usage("rates.md").opened) == (1, 2, 1)


def test_counts_are_of_sessions_and_say_what_they_rest_on():
    claude(
        "a", loads("shop/CLAUDE.md"), call("Read", "1", file_path=RATES), call("Read", "2", file_path=RATES)
    )
    claude("b", loads("shop/CLAUDE.md"), call("Edit", file_path=RATES), time="2026-12-09T00:00:00Z")
    rates = usage("rates.md")
    assert (rates.sessions, rates.loaded, rates.opened, rates.written) == (2, 0, 1, 1)
    assert (rates.last_opened.day, rates.transcripts, rates.first_day.day, rates.last_day.day) == (1, 2, 1, 9)
    assert (usage("CLAUDE.md").loaded, usage("CLAUDE.md", since="2026-12-05").loaded) == (2, 1)


def test_what_a_version_does_not_record_is_unknown():
    claude("old", call("Read", file_path=RATES))
    assert (usage("CLAUDE.md").loaded, usage("rates.md").offered) == (pd.NA, pd.NA)


def test_a_line_past_the_cut_was_not_loaded():
    claude("a", loads(f"shop/{INDEX}", text="- [Rates](rates.md)\n\n> WARNING: MEMORY.md is long"))
    assert list(memkit.load("shop").usage().query("path == 'MEMORY.md'").loaded) == [1, 0]


def test_worktrees_and_links_count_towards_their_project(tmp_path):
    git("shop", "worktree", "add", "-q", "../branch")
    (tmp_path / "link").symlink_to(tmp_path / "shop/.claude/memory")
    claude("a", call("Read", file_path=f"{tmp_path}/branch/{RATES}"), folder="branch/src")
    claude("b", call("Read", file_path=RATES), folder="shop/.claude/worktrees/removed")
    claude("c", call("Read", file_path=f"{tmp_path}/link/rates.md"))
    assert usage("rates.md").opened == 3


def test_codex_and_gemini(tmp_path):
    text = f"# AGENTS.md instructions for {tmp_path}/shop\n\nNever."
    patch = "*** Begin Patch\n*** Update File: CLAUDE.md\n*** End Patch"
    codex(
        "x",
        {"type": "message", "role": "user", "content": [{"text": text}]},
        {
            "type": "function_call",
            "arguments": json.dumps({"command": ["bash", "-lc", f"cd src; cat ../{RATES}"]}),
        },
        {"type": "custom_tool_call", "input": patch},
    )
    gemini("g", ("read_file", {"file_path": RATES}), ("activate_skill", {"name": "ship"}))
    assert list(memkit.load("shop").sessions().input_tokens) == [3000, 2000]
    assert (usage("AGENTS.md").loaded, usage("rates.md").opened, usage("CLAUDE.md").written) == (1, 2, 1)
    assert (usage(".agents/skills/ship/SKILL.md").opened, usage(".claude/skills/ship/SKILL.md").opened) == (
        1,
        0,
    )


def test_an_older_transcript_of_gemini_is_one_document():
    gemini("g", ("replace", {"file_path": RATES}), is_document=True)
    assert usage("rates.md").written == 1


def test_a_file_costs_its_size_with_each_request_that_has_it():
    claude("a", loads("shop/CLAUDE.md", text="word " * 80), call("Grep", "1"), call("Grep", "2"))
    (row,) = analysis().spending().itertuples()
    assert (row.path, row.tokens, row.share) == ("CLAUDE.md", 200, 0.1)


@pytest.mark.parametrize("sessions", [9, 10])
def test_disuse_and_much_use_take_ten_sessions(sessions):
    write("shop", {INDEX: "- [Rates](rates.md)\n- [Idle](idle.md)\n", ".claude/memory/idle.md": "Idle."})
    typed = {"type": "user", "message": {"content": "<command-name>/ship</command-name>"}}
    for number in range(sessions):
        used = call("Read", file_path=RATES) if number else typed
        claude(f"s{number}", loads(f"shop/{INDEX}"), listing("ship", "idle"), used)
    is_enough = sessions >= 10
    assert sorted(analysis().unused().path) == [".claude/skills/idle/SKILL.md", "idle.md"] * is_enough
    assert list(analysis().often_opened().path) == ["rates.md"] * is_enough


def test_false_claims_findings_and_audits_are_ordered_by_who_was_told():
    record(verdict("argon2", "false", BCRYPT), verdict("in cents", "false", BCRYPT))
    claude("a", loads("shop/CLAUDE.md"), call("Read", file_path=RATES))
    claude("b", call("Read", file_path=RATES))
    memory = memkit.load("shop")
    assert list(memory.analysis.false_loaded().path) == ["rates.md", "CLAUDE.md"]
    assert list(memory.check(select=["false-claim"], by_usage=True).told) == [2, 1]
    first = {by_usage: memory.audit(by_usage=by_usage).packets[0].claims[0] for by_usage in (False, True)}
    paths = memory.claims().set_index("claim").path
    assert paths[first[True]] == "rates.md" != paths[first[False]]


def test_a_start_that_differs_from_the_prediction():
    claude("a", loads("shop/AGENTS.md"))
    rows = analysis().surprises()
    assert dict(zip(rows.path, rows.predicted, strict=True)) == {"AGENTS.md": False, "CLAUDE.md": True}


def test_a_forbidden_command_counts_only_where_it_ran():
    commands = {
        "1": "cd src && git -C . push origin okapi --force",
        "2": "git push --force-with-lease; echo 'git push --force'",
        "3": "cat <<E\ngit push --force\nE",
        "4": "git push --force --dry-run",
        "denied": "git push --force",
        "failed": "A=1 git push --force",
    }
    calls = [call("Bash", id, command=command) for id, command in commands.items()]
    claude(
        "a",
        loads("shop/CLAUDE.md"),
        *calls,
        failure("denied", "Permission denied"),
        failure("failed", "Exit code 1"),
    )
    (row,) = analysis().broken_rules().itertuples()
    assert (row.path, row.command, row.runs, row.sessions, row.told) == (
        "AGENTS.md",
        "git push --force",
        2,
        1,
        0,
    )


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("Do not use `pip install` or `npm i`.", ["pip install", "npm i"]),
        ("**Never** pass `--no-verify`: hooks must run.", ["--no-verify"]),
        ("Never run `git push` without asking.", []),
        ("When on main, never run `git push`.", []),
        ("Never call `print()`.", []),
    ],
)
def test_only_an_outright_ban_is_looked_for(text, commands):
    write("shop", {"AGENTS.md": text})
    records = memkit.load("shop")._snapshot.records
    assert [" ".join(ban.shape) for record in records for ban in bans_in(record)] == commands


def test_a_cleanup_keeps_what_was_opened_and_says_so():
    pointers = "".join(f"- [T](t{n}.md) — DONE\n" for n in range(203))
    write(
        "shop/.claude/memory",
        {"MEMORY.md": f"- [R](rates.md)\n{pointers}", **{f"t{n}.md": note(f"T{n}") for n in range(203)}},
    )
    claude("a", call("Read", file_path=".claude/memory/t0.md"))
    memory = memkit.load("shop")
    plan = memory.suggest(by_usage=True)
    assert ("-- [T](t0.md)" in memory.suggest().diff(), "-- [T](t0.md)" in plan.diff()) == (True, False)
    assert "transcripts" in plan.summary()


def test_no_text_of_a_transcript_gets_out(cli):
    index = "- [Zebra](zebra.md) and more words, so that a cache would think them worth keeping\n" * 3
    lines = [loads(f"shop/{INDEX}", text=index), listing("zebra"), call("Read", file_path="zebra.md")]
    claude("a", *lines, call("Bash", command=f"git push --force zebra {TOKEN}"), folder="shop/zebra")
    claude("b", call("Grep"), folder="zebra").with_name("c.jsonl").write_text("zebra\n")
    printed = [cli("usage", "shop", *words) for words in ([], ["--format", "json"], ["--table", "sessions"])]
    with sqlite3.connect(cache_place() / FILE_NAME) as cache:
        cached = repr(cache.execute("SELECT value FROM entries").fetchall())
    assert "git push --force" in printed[0].out
    assert "c.jsonl" in printed[0].err
    assert [word for word in ("zebra", TOKEN) if word in f"{printed} {cached}".replace("Z", "z")] == []


def test_transcripts_are_read_only_on_request_and_never_for_a_view(cli, monkeypatch):
    claude("a", call("Read", file_path=RATES))
    memory = memkit.load("shop")
    assert len(pickle.loads(pickle.dumps(memory.usage())))
    monkeypatch.setattr("memkit.usage.sessions.read_sessions", pytest.fail)
    assert (len(memory.public().usage()), len(memory.public().sessions())) == (0, 0)
    assert [cli(*words).status for words in (["check", "shop"], ["curate", "shop"])] == [0, 0]
    monkeypatch.setenv("CI", "true")
    assert "no transcript is read" in cli("usage", "shop").err


def test_odd_lines_do_not_stop_it_and_an_odd_file_is_a_problem(monkeypatch):
    monkeypatch.setattr(streaming, "LONGEST_LINE", 5000)
    odd = [{"type": "new-kind"}, {"type": "assistant", "message": 7}, {"type": "user", "pad": "x" * 20_000}]
    path = claude("a", *odd, call("Read", file_path=RATES))
    path.with_name("odd.jsonl").write_bytes(b"\xff\x00 no JSON\n" + b"[" * 4000)
    path.with_name("empty.jsonl").touch()
    memory = memkit.load("shop")
    assert memory.problems.empty
    assert memory.usage().opened.max() == 1
    assert list(memory.problems.path) == ["odd.jsonl"]


@pytest.mark.parametrize("seed", range(3))
def test_reading_in_pieces_equals_reading_whole(seed):
    chance = random.Random(seed)
    choices = [("Read", {"file_path": RATES}), ("Bash", {"command": "git push --force"}), ("Grep", {})]
    calls = [
        call(tool, str(n // 2), **arguments)
        for n, (tool, arguments) in enumerate(chance.choices(choices, k=40))
    ]
    path = claude("a", loads("shop/CLAUDE.md"), *calls)
    whole = path.read_bytes()
    memory = memkit.load("shop")

    def tables():
        fresh = memory.masked()
        return [table.to_csv() for table in (fresh.sessions(), fresh.usage(), fresh.analysis.broken_rules())]

    for end in [*sorted(chance.sample(range(len(whole)), 4)), len(whole)]:
        path.write_bytes(whole[:end])
        in_pieces = tables()
    shutil.rmtree(cache_place())
    assert in_pieces == tables()


def test_only_what_was_appended_is_read_and_a_rewritten_file_whole():
    padding = [call("Grep", str(n)) for n in range(9)]
    path = claude("a", *padding, call("Read", "r", file_path=RATES), *padding)
    assert usage("rates.md").opened == 1
    path.write_bytes(path.read_bytes().replace(b"rates.md", b"other.md"))
    claude("a", call("Edit", file_path=RATES))
    assert (usage("rates.md").opened, usage("rates.md").written) == (1, 1)
    Path(path).unlink()
    claude("a", *padding, *padding, *padding)
    assert usage("rates.md").opened == 0


def test_every_table_has_a_project(demo):
    tables = [
        demo.links,
        demo.problems,
        demo.withheld,
        demo.history(),
        demo.reach(),
        demo.check(),
        demo.topics(),
    ]
    names = "writers untrue changes age budgets health spending unused"
    tables += [getattr(demo.analysis, name)() for name in names.split()]
    assert [n for n, table in enumerate(tables) if len(table) and not table.project.notna().any()] == []


@pytest.mark.parametrize(
    ("command", "opened"),
    [
        ("cat ~/link/rates.md", 1),
        ("cd ~/link && head r*.md", 1),
        (f"# it's here\ncat {RATES}", 1),
        (f"grep -l okapi {RATES}", 0),
    ],
)
def test_notes_that_are_read_by_a_command(tmp_path, command, opened):
    (Path.home() / "link").symlink_to(tmp_path / "shop/.claude/memory")
    claude("a", call("Bash", command=command))
    assert usage("rates.md").opened == opened


def test_a_changed_format_is_a_problem_and_not_disuse():
    claude("a", loads("shop/CLAUDE.md"), *[{"type": "assistant", "message": {"usage": "new"}}] * 3)
    memory = memkit.load("shop")
    assert len(memory.sessions()) == 1
    assert "75% of its lines" in memory.problems.message.iloc[0]


def test_a_removed_worktree_keeps_its_counts_when_the_rules_change():
    git("shop", "worktree", "add", "-q", "../branch")
    claude("a", call("Read", file_path=RATES), folder="branch")
    assert usage("rates.md").opened == 1
    git("shop", "worktree", "remove", "../branch")
    write("shop", {"AGENTS.md": "Never run `npm publish`."})
    assert usage("rates.md").opened == 1
