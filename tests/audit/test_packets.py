"""What a judge is shown, and how it gets it."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from mcp_client import serving
from shop import FILES, INDEX, RETRIES, VERDICTS, make, record, row, verdict
from support import MEMKIT, TOKEN, commit, note, write

import memkit


def packets(**options):
    return memkit.load("shop").audit(**options).packets


def many_notes(count=40, lines=30):
    body = "\n".join
    return {
        f".claude/memory/n{n}.md": body(
            f"- Fact {line} of note {n} is that 数据 matters." for line in range(lines)
        )
        for n in range(count)
    }


def test_a_packet_has_whole_files_ids_and_hints():
    make(
        {
            INDEX: "- Run `make seed`.\n- Call `load_rates`.\n",
            ".claude/memory/session_2026-01-02.md": "We met.",
        }
    )
    (packet,) = packets()
    assert packet.files[0] == "CLAUDE.md"
    assert f"## Payments\n\n- [?{row('A charge').claim}] A charge is tried 3 times." in packet.text
    assert "src/pay.py:6: def load_rates():" in packet.text
    assert (
        f"{row('make seed').claim}: it cites `make seed`, but the repository has no makefile" in packet.text
    )
    assert "We met" not in packet.text
    assert packets(logs=True)[0].files[-1].endswith("session_2026-01-02.md")


def test_private_text_is_sent_only_when_asked_for_and_secrets_never():
    make({
        INDEX: "- [Me](me.md) migraine\n- Use `api_key`.\n",
        ".claude/memory/me.md": note(f"A migraine. {TOKEN}", type="user"),
        "src/keys.py": f'api_key = "{TOKEN}"\n',
    })  # fmt: skip
    (shared,) = packets()
    assert ("migraine" in shared.text, "src/keys.py:1" in shared.text) == (False, True)
    texts = sorted((packet.text for packet in packets(include_private=True)), key=lambda t: "migraine" in t)
    assert [text.count("migraine") for text in texts] == [0, 2]
    assert TOKEN not in "".join(texts)


def test_every_claim_is_asked_once_and_no_packet_is_too_large():
    make(many_notes() | {".claude/memory/huge.md": "\n".join(f"- Line {n} of many." for n in range(900))})
    found = packets(size=6000)
    asked = [id for packet in found for id in re.findall(r"\[\?(\w{8})\] ", packet.text)]
    assert sorted(asked) == sorted(set(memkit.load("shop").claims().claim))
    assert max(packet.tokens for packet in found) <= 6000
    assert all("CLAUDE.md" in packet.files for packet in found)
    parted = {
        path
        for path in (p for packet in found for p in packet.files)
        if sum(path in p.files for p in found) > 1
    }
    assert parted == {"CLAUDE.md", ".claude/memory/huge.md"}


def test_parts_fit_a_tools_output_and_make_up_the_packet(cli):
    make(many_notes())
    packet = packets()[0]
    assert "".join(packet.parts) == packet.text
    assert max(len(part.encode()) for part in packet.parts) <= 24_000 < len(packet.text)
    assert "--part 2" in cli("audit", "shop", "--next", "--part", "1").out.splitlines()[-1]
    assert cli("audit", "shop", "--next", "--part", "99").status == 2
    assert len(cli("audit", "shop", "--next", "--budget", "3000").out) < 12_000


def test_a_section_or_a_file_is_passed_over_in_one_line():
    make({"CLAUDE.md": FILES["CLAUDE.md"] + "\n## More\n\nMore.\n"})
    text = packets()[0].text
    section = re.search(r"<section (\w+)>", text)[1]
    file = re.search(r"FILE (\w+): .claude/memory/rates.md", text)[1]
    skips = [{"claim": id, "verdict": "uncheckable", "category": "rule"} for id in (section, file)]
    recorded = record(*skips, verdict("Passwords", "holds", RETRIES | {"quote": "nowhere"}))
    assert (recorded.claims, len(recorded.refused)) == (5, 1)
    assert [row(text).state for text in ("A charge", "Passwords", "On rates")] == [
        "uncheckable",
        "unjudged",
        "uncheckable",
    ]


def test_the_next_audit_asks_only_about_what_is_new_changed_or_to_be_rechecked(cli):
    make()
    answer = [{"claim": id, "verdict": "uncheckable"} for id in packets()[0].claims]
    write(
        ".",
        {"answer.json": f"Here it is:\n```json\n{json.dumps({'claims': answer})}\n```\n".encode("utf-16")},
    )
    assert cli("audit", "shop", "--record", "answer.json", "--judge", "Ada").status == 0
    record(verdict("A charge", "holds", RETRIES))
    assert cli("audit", "shop", "--next")[:2] == (0, "")
    assert "8 of 8 claims judged" in cli("audit", "shop").out
    commit("shop", {"src/pay.py": "RETRIES = 4\n", "AGENTS.md": "Something new.\n"})
    (packet,) = packets()
    assert set(packet.claims) == {row("A charge").claim, row("Something new").claim}
    assert "It was found to hold, but now the quote is not in `src/pay.py`" in packet.text


@pytest.mark.parametrize("text", ["", "No.", "[1]", '{"claims": [{"claim": "a"', '{"other": 1}', "[" * 9999])
def test_what_is_no_answer_is_an_error_that_names_the_file(cli, text):
    make()
    write(".", {"answer.json": text})
    result = cli("audit", "shop", "--record", "answer.json")
    assert (result.status, "answer.json: An answer" in result.err) == (2, True)
    assert not Path("shop", VERDICTS).exists()


def test_an_agent_loops_over_mcp():
    make()
    with serving("shop") as agent:
        ids = re.findall(r"\[\?(\w{8})\] ", agent.text("memory_audit_next"))
        answer = {"claims": [{"claim": id, "verdict": "uncheckable"} for id in ids]}
        assert agent.text("memory_audit_record", answer=answer).startswith("Recorded 8 verdicts")
        assert agent.text("memory_audit_next") == "Nothing is left to judge."


def test_init_writes_a_skill_that_the_tools_list(cli):
    make()
    assert cli("init", "shop", "--skill").status == 0
    memory = memkit.load("shop")
    assert all(
        "memkit-audit" in memory.context_for(tool, "shop").text for tool in ("claude", "codex", "gemini")
    )
    assert memory.check().query("store == 'shop.instructions'").empty
    assert not Path("shop/memkit.toml").exists()


# `make conformance` runs the real programs. This one speaks as Claude Code does, and does as it is told.
STAND_IN = """
import json, os, re, sys, time
prompt = sys.stdin.read()
with open(os.environ["ASKED"], "a") as log:
    print(json.dumps({"prompt": prompt, "pid": os.getpid(), "files": os.listdir("repository")}), file=log)
mode = os.environ["MODE"]
if mode == "hangs":
    time.sleep(60)
if mode == "fails":
    sys.exit("Please sign in.")
answer = {"claims": [{"claim": id, "verdict": "uncheckable"} for id in re.findall(r"\\[\\?(\\w{8})\\] ", prompt)]}
is_bad = mode == "is never right" or (mode == "is right at last" and "Answer again" not in prompt)
result = "Sorry." if is_bad else json.dumps(answer)
print(json.dumps({"is_error": False, "result": result, "usage": {"input_tokens": 9000}}))
"""


@pytest.fixture
def asked(tmp_path, monkeypatch):
    """Put the stand-in on PATH, and return a function that lists what it was asked."""
    write(tmp_path, {"bin/claude": f"#!{sys.executable}\n{STAND_IN}", "asked": ""})
    (tmp_path / "bin/claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("ASKED", str(tmp_path / "asked"))
    monkeypatch.setenv("MODE", "is right")
    return lambda: [json.loads(line) for line in (tmp_path / "asked").read_text().splitlines()]


def test_a_run_keeps_to_its_budget_and_is_resumed(asked, cli):
    make(many_notes(12, 10))
    write("shop", {"untracked.txt": ""})
    first = memkit.load("shop").audit(size=2500).run("claude", budget=20_000)
    assert 0 < first.tokens <= 20_000
    assert "untracked.txt" not in asked()[0]["files"]
    assert "Nothing is left to judge" in cli("audit", "shop", "--agent", "claude").out
    ids = [id for call in asked() for id in re.findall(r"\[\?(\w{8})\] ", call["prompt"])]
    assert len(ids) == len(set(ids)) > first.claims
    assert set(memkit.load("shop").claims().judge) == {"claude"}


@pytest.mark.parametrize(("mode", "status"), [("is right at last", 0), ("is never right", 1)])
def test_a_bad_answer_is_sent_back_once(asked, cli, monkeypatch, mode, status):
    make()
    monkeypatch.setenv("MODE", mode)
    assert cli("audit", "shop", "--agent", "claude").status == status
    _, second = asked()
    assert "must be a JSON object" in second["prompt"]


@pytest.mark.parametrize(("mode", "words"), [("hangs", "no answer in 2 s"), ("fails", "Please sign in")])
def test_a_program_that_hangs_or_fails_ends_the_run(asked, cli, monkeypatch, mode, words):
    make()
    monkeypatch.setenv("MODE", mode)
    result = cli("audit", "shop", "--agent", "claude", "--timeout", "2")
    assert (result.status, words in result.err) == (2, True)
    with pytest.raises(ProcessLookupError):
        os.kill(asked()[0]["pid"], 0)


def test_a_cancelled_job_stops_the_agent(asked, monkeypatch):
    make()
    monkeypatch.setenv("MODE", "hangs")
    with subprocess.Popen([*MEMKIT, "audit", "shop", "--agent", "claude"]) as process:
        while not asked() and process.poll() is None:
            time.sleep(0.05)
        process.terminate()
    with pytest.raises(ProcessLookupError):
        os.kill(asked()[0]["pid"], 0)
