"""What untyped notes are, where their links lead, and how findings are shown and waived."""

import json
import unicodedata
from pathlib import Path

import pytest
from support import commit, note, write

import memkit
from memkit.formats.claude.find import encode

STORE = "shop/.claude/memory"


def found(files, *checks):
    write(STORE, files)
    return [(f.check, f.path, f.line) for f in memkit.load("shop").check(select=checks).itertuples()]


def test_untyped_notes_get_a_category():
    expected = {
        "session_2026-05-12_fix": "log", "2026-05-12": "log", "sessions/a": "log", "progress": "log",
        "session-cookies": "fact", "decisionLog": "decision", "adr-007-queue": "decision",
        "open-questions": "thread", "activeContext": "thread", "known_issues": "debt", "ports": "fact",
        "followup-queue": "thread", "copilot-followup": "fact",
    }  # fmt: skip
    index = "## Offices\n- SF\n- Deploys must never run on Friday\n\n## Open questions\n- Which queue do we take?\n"
    files = {f"{name}.md": note(f"About {name}", type="project") for name in expected}
    files |= {
        "MEMORY.md": index,
        "session_2026-06-01.md": note(type="feedback"),
        "push.md": "Never force a push.",
    }
    write("shop/.claude/agent-memory/reviewer", files)
    records = memkit.load("shop").records
    categories = dict(zip(records.id, records.category, strict=True))
    assert categories.items() >= (expected | {"session_2026-06-01": "rule", "push": "rule"}).items()
    entries = records.query("path == 'MEMORY.md'")
    assert (entries.title.iloc[0], list(entries.category)) == ("Offices: SF", ["fact", "rule", "thread"])
    assert set(records.author) == {"reviewer"}


def test_names_that_do_lead_somewhere_are_no_finding():
    files = {
        "MEMORY.md": "- [P](prüfung.md)\n- Read `deploy-steps` first\n- [Ship][s]\n\n[s]: ship.md\n",
        unicodedata.normalize("NFD", "prüfung.md"): "[[Shipping]] ![[chart.png]] [[#Top]] `jdbc:h2:mem:test`",
        "ship.md": note(aliases="[Shipping]"),
        "deploy-steps.md": "See mem:ship.",
    }
    assert found(files, "broken-link", "orphan") == []


def test_a_wikilink_means_the_live_and_nearest_note():
    files = dict.fromkeys(("archive/deploy.md", "ops/deploy.md", "api/setup.md", "web/setup.md"), "Text")
    write(
        STORE, files | {"MEMORY.md": "", "web/a.md": "[[deploy]] [[setup]]", "api/b.md": "[[../web/setup]]"}
    )
    assert sorted(uid.partition("/")[2] for uid in memkit.load("shop").links.target) == [
        "ops/deploy", "web/setup", "web/setup",
    ]  # fmt: skip


def test_a_dead_reference_is_found_on_its_own_line():
    files = {
        "MEMORY.md": "- [A](a.md)\n- [Gone][g]\n\n[g]: gone.md\n",
        "a.md": note("The word none\n\n[x](x.md)\n\n[[none]]\n\n`mem:auth/gone`", name="a", supersedes="old"),
    }
    assert sorted((path, line) for _, path, line in found(files, "broken-link", "dangling-supersedes")) == [
        ("MEMORY.md", 2), ("a.md", 3), ("a.md", 8), ("a.md", 10), ("a.md", 12),
    ]  # fmt: skip


def test_the_project_is_the_repository_and_names_stay():
    places = (
        ".kilocode/rules/memory-bank/a.md",
        "docs/history/memory-bank/a.md",
        "web/.claude/memory/MEMORY.md",
    )
    commit("shop", dict.fromkeys(places, "Some text"))
    records = memkit.load("shop", instructions=False).records
    assert set(records.store) == {"rules.notes.cline", "history.notes.cline", "web.claude"}
    assert set(records.project) == {"shop"}


def test_two_projects_that_share_a_home_store_are_reported(tmp_path):
    write(tmp_path, {"a-b/x": "", "a/b/x": ""})
    folder = write(
        Path.home() / ".claude/projects" / encode(tmp_path / "a-b") / "memory", {"MEMORY.md": "- Hi"}
    )
    (message,) = memkit.load(folder).check(select=["store-name"]).message
    assert "share this store" in message


def test_a_repeat_across_subagents_suggests_promotion():
    for agent in ("qa", "reviewer"):
        write(f"shop/.claude/agent-memory/{agent}", {"MEMORY.md": "- Seed the fixture before each run\n"})
    (fix,) = memkit.load("shop").check(select=["duplicate"]).fix
    assert "Promote" in fix


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("[a](a.md) <!-- memkit: ignore broken-link -->\n\n[b](b.md)", [3]),
        ("<!-- memkit: ignore stale, broken-link since it is planned -->\n[a](a.md)\n\n[b](b.md)", [4]),
        ("[a](a.md)\n\n[b](b.md)\n\n<!-- memkit: ignore-file broken-link -->", []),
        ("<!-- memkit: ignore stale -->\n[a](a.md)", [2]),
        ("[a](a.md)\n```\n<!-- memkit: ignore-file broken-link -->\n```", [1]),
        ("[a](a.md)\n\n[b](b.md) <!-- memkit: ignore broken-link -->", [1]),
    ],
)
def test_a_comment_waives_a_finding(text, lines):
    assert [line for *_, line in found({"MEMORY.md": "- [N](n.md)", "n.md": text}, "broken-link")] == lines


def test_a_long_report_leads_with_a_summary_and_machines_get_it_all(cli):
    notes = {
        f"n{n}.md": f"Note {n} <!-- memkit: ignore orphan -->" if n < 5 else f"[{n}]{{}}" for n in range(50)
    }
    write(STORE, {"MEMORY.md": "- [Gone](gone.md)", **notes, "okapi.md": note(private="true")})
    short = cli("check", "shop").out
    assert short.split("\n")[1].split() == ["orphan", "46", "-", "-", "46"]
    assert (short.count("nothing in MEMORY.md"), short.count("fix:"), "36 more" in short) == (10, 2, True)
    assert cli("check", "shop", "--all").out.count("nothing in MEMORY.md") == 46
    (run,) = json.loads(sarif := cli("check", "shop", "--format", "sarif").out)["runs"]
    assert len({result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]}) >= 45
    assert "okapi" not in sarif
    assert {result["ruleId"] for result in run["results"]} <= {
        rule["id"] for rule in run["tool"]["driver"]["rules"]
    }
    assert "shop/.claude/memory/n7.md" in sarif
