"""What leaves an index, where it goes, and what comes into it."""

import random
import re
from collections import Counter

import pytest
from cleanups import NOW, STORE, bullets, cleaned, store, texts
from support import commit, git, note, write

import memkit

RULES = "## Rules\n\n- Never force a push\n"


def approvals(number):
    return "".join(f"- PR {n} was approved\n" for n in range(number))


def judge_as_facts():
    memory = memkit.load("shop")
    claims = memory.claims().query("category != 'rule'").claim
    answer = [{"claim": claim, "verdict": "uncheckable", "category": "fact"} for claim in claims]
    assert memory.audit().record({"claims": answer}).refused == []


def test_a_log_leaves_and_a_section_with_one_stale_line_stays():
    auth = f"## Auth model\n\n{bullets('login', 29)}- Rely on `src/hook.py` for this\n"
    index = f"{auth}\n## PR reviews\n\n{approvals(170)}"
    files = {"src/hook.py": "x = 1", "src/app.py": "", ".claude/memory/MEMORY.md": index}
    commit("shop", files, when="2026-01-01")
    git("shop", "rm", "-q", "src/hook.py")
    commit("shop", when="2026-02-01")
    after = cleaned()
    assert auth in after["MEMORY.md"]
    assert approvals(170) in after["MEMORY-logs.md"]


def test_no_more_finished_work_leaves_than_is_needed_and_a_dead_line_goes():
    hook = "x" * 600
    lessons = [f"- [Lesson {n}](lesson-{n}.md) — {hook}\n" for n in range(13)]
    phases = [f"- [Phase {n}](phase-{n}.md) — SHIPPED {hook}\n" for n in range(28)]
    dead = "- [Gone](gone.md) — vanished\n"
    notes = {f"lesson-{n}.md": f"L{n}" for n in range(13)} | {f"phase-{n}.md": f"P{n}" for n in range(28)}
    after = cleaned({"MEMORY.md": "".join([*lessons, dead, *phases]), **notes}, dropped=dead)
    assert all(line in after["MEMORY.md"] for line in lessons)
    assert "gone.md" not in after["MEMORY.md"]
    assert len(after["MEMORY.md"]) + len(phases[0]) > 25_000
    assert "SHIPPED" in after["MEMORY-finished.md"]


@pytest.mark.parametrize(
    "line",
    [
        "- [Ask](feedback_ask.md) — answer the question first",
        "- [Ask](ask.md) — never guess",
        "- [Shades - DECISION](shades.md) — they alternate",
    ],
)
def test_a_dead_pointer_that_gives_a_rule_or_a_decision_stays(line):
    assert len(store({"MEMORY.md": f"{line}\n"}).suggest(NOW)) == 0


def test_a_pointer_to_a_note_that_git_ignores_is_not_dead():
    commit("shop", {".gitignore": "mine.md\n", ".claude/memory/MEMORY.md": "- [Mine](mine.md) — desk\n"})
    assert len(memkit.load("shop").suggest(NOW)) == 0


def test_without_a_judge_standing_knowledge_stays_and_the_finding_names_the_audit():
    plan = store({"MEMORY.md": f"## Desks\n\n{bullets('desk', 250)}"}).suggest(NOW)
    assert (len(plan), list(plan.review.check)) == (0, ["over-budget"])
    assert "memkit audit" in plan.review.fix.iloc[0]


@pytest.mark.parametrize("seed", range(4))
def test_judged_sections_move_whole_into_a_few_files(seed):
    chance = random.Random(seed)
    sections = []
    for n in range(chance.randint(10, 20)):
        rows = "".join(f"| part{n}x{k} | {k} |\n" for k in range(chance.randint(1, 25)))
        first = f"Update these for area {n}:\n\n{bullets(f'area{n}', chance.randint(1, 40))}"
        others = [
            f"| Name | Size |\n|---|---|\n{rows}",
            f"```sh\n# not a heading\nmake area{n}\n```\n",
            f"### Detail {n}\n\n1. Open door {n}\n2. Shut door {n}\n",
        ]
        parts = [first, *(part for part in others if chance.random() < 0.6)]
        sections.append(f"## Area {n}\n\n" + "\n".join(parts))
    commit("shop", {".claude/memory/MEMORY.md": "# Shop\n\n" + "\n".join([*sections, RULES])})
    judge_as_facts()
    after = cleaned()
    assert "Never force a push" in after["MEMORY.md"]
    assert 2 <= len(after) <= 5
    for section in sections:
        assert sum(section in text for text in after.values()) == 1


def test_a_subject_goes_into_the_note_of_its_name_with_its_first_sentence_as_the_hook():
    index = f"## Desks\n\nDesks are booked by the hour. More follows.\n\n{bullets('desk', 210)}\n{RULES}"
    commit(f"{STORE}/../..", {".claude/memory/MEMORY.md": index, ".claude/memory/desks.md": "Oak.\n"})
    judge_as_facts()
    after = cleaned()
    assert sorted(after) == ["MEMORY.md", "desks.md"]
    assert "(desks.md) — Desks are booked by the hour" in after["MEMORY.md"]


def test_a_note_is_indexed_only_where_its_agent_would_see_the_pointer():
    memory = store({"MEMORY.md": f"## Desks\n\n{bullets('desk', 352)}", "lost.md": "Nobody leads here"})
    assert len(memory.suggest(NOW)) == 0
    assert list(memory.check(NOW, select=["orphan"]).path) == ["lost.md"]


@pytest.mark.parametrize(
    "files",
    [
        {"MEMORY.md": f"# Shop\n\n## Build\n{approvals(260)}"},
        {"MEMORY.md": "".join(f"- PR {n} merged {'é' * 900}\r\n" for n in range(40))},
        {"MEMORY.md": "".join(f"- [T](t{n}.md) — DONE\n" for n in range(201))}
        | {f"t{n}.md": f"w{n}" for n in range(201)},
        {"MEMORY.md": approvals(200), "orphan.md": "Lost."},
        {
            "MEMORY.md": "## Work log\n\n| A | B |\n|---|---|\n"
            + "".join(f"| a{n} | b{n} |\n" for n in range(230))
        },
        {"MEMORY.md": f"## 已完成\n{bullets('笔记', 230)}\n## 必须遵守\n- Last rule\n"},
        {"MEMORY.md": "\n".join(f"## Host {n} (done)\n\nIt had port {n}.\n" for n in range(120))},
    ],
)
def test_an_index_is_brought_under_budget_with_one_new_file(files):
    assert len(cleaned(files)) == len(files) + 1


def test_a_heading_that_still_has_a_subsection_stays():
    index = f"## Backend\n- PR 1 merged {'long ' * 6000}\n\n### Ports\n- 8080\n"
    assert re.fullmatch(
        r"## Backend\n- \[.*\n\n### Ports\n- 8080\n", cleaned({"MEMORY.md": index})["MEMORY.md"]
    )


def test_a_marker_stays_when_its_section_leaves():
    index = f"<!-- BEGIN -->\n## Desks (done)\n\n{bullets('desk', 210)}<!-- END -->\n\n{RULES}"
    assert "<!-- END -->" in cleaned({"MEMORY.md": index})["MEMORY.md"]


def test_old_logs_are_one_step_and_rules_come_into_the_index():
    logs = {f"session_2026-0{1 + n % 7 // 6}-{1 + n % 28:02}_{n}.md": f"Did task {n}" for n in range(360)}
    index = "".join(f"- [Log]({path}) — shipped\n" for path in list(logs)[:20])
    files = {
        **logs,
        "MEMORY.md": f"## Feedback\n- [Brief](brief.md)\n\n## Work\n{index}- [Old](MEMORY-archive.md)\n",
        "MEMORY-archive.md": "- [Ask](ask.md) — ask first\n",
        **{f"{name}.md": note(f"Mind {name}", type="feedback") for name in ("brief", "ask", "stop")},
    }
    assert Counter(store(files).suggest(NOW).steps.action) == {"shelve": 1, "index": 2}
    after = cleaned(files)
    assert after.keys() == files.keys()
    assert set(re.findall(r"\((\w+)\.md\)", after["MEMORY.md"].split("## Work")[0])) == {
        "brief",
        "ask",
        "stop",
    }
    assert after["MEMORY.md"].count("(session_") == 3


def test_pointers_to_superseded_notes_are_turned_or_dropped():
    files = {
        "MEMORY.md": "- [One](a.md) — cents\n- [Two](c.md) — euros\n- [Three](d.md)\n",
        "a.md": note("A", superseded_by="b"),
        "b.md": note("B", name="Minor units"),
        "c.md": note("C"),
        "d.md": note("D", supersedes="c"),
    }
    assert re.findall(r"\((\w)\.md\)", cleaned(files)["MEMORY.md"]) == ["b", "d"]


@pytest.mark.parametrize(
    "line", ["- Zebra, see [me](me.md)", "- Zebra: `sub/me.md`", "### On me.md\n- Zebra"]
)
def test_a_private_line_stays_private_where_it_goes(line):
    name = "sub/me.md" if "sub" in line else "me.md"
    index = f"## Done\n\n{bullets('desk', 230)}{line}\n"
    store({"MEMORY.md": index, name: note(type="user")}).suggest(NOW).apply()
    assert "MEMORY-finished.md" in texts()
    assert not memkit.load("shop").public().records.body.str.contains("Zebra").any()


def test_markdown_names_nothing_private_even_from_a_saved_plan(cli):
    index = f"## Zebra allergy (done)\n\n- See me.md for it\n{bullets('desk', 250)}"
    notes = {
        "me.md": note("Mine", type="user"),
        "x/a.md": "See [it](b.md)\n",
        "okapi/b.md": note("B", type="user"),
    }
    write(STORE, {"MEMORY.md": index, **notes})
    assert "okapi" in cli("curate", "shop").out
    for flag in ("--save", "--plan"):
        assert not re.search(
            "See me|okapi", cli("curate", "shop", "--format", "markdown", flag, "plan.json").out
        )


def test_the_summary_leads_with_what_an_agent_gains_loses_and_pays():
    plan = store({"MEMORY.md": f"## Work log\n\n{approvals(210)}\n{RULES}"}).suggest(NOW)
    (effect,) = plan.effects.itertuples()
    assert "- Never force a push" in effect.newly_told
    assert "- PR 7 was approved" in effect.no_longer_told
    assert effect.tokens_after < effect.tokens_before
    text = plan.summary()
    assert (
        text.index("Tokens at start")
        < text.index("Newly told")
        < text.index("No longer")
        < text.index(":shrink")
    )


def test_an_index_with_room_keeps_the_logs_that_its_owner_may_want():
    hooks = ["the plan", "REFERENCE: fixed the hook"] * 6
    logs = {f"session_2026-01-{n + 1:02}.md": hook for n, hook in enumerate(hooks)}
    index = "".join(f"- [Log]({path}) — {hook}\n" for path, hook in logs.items())
    plan = store({**logs, "MEMORY.md": index, "task3_wired.md": "Wired."}).suggest(NOW)
    assert (len(plan), list(plan.offers.uid)) == (0, ["shop.claude/task3_wired"])


@pytest.mark.parametrize(
    "section",
    [
        "## Git history\n- Squash commits on merge",
        "## Merged cells in the export\n- They lose their style",
        "## Gotchas\n- 2025-03-02: the deploy failed; set the region first",
        "## Speed\n- Build 2x slower; fixed by a cache",
    ],
)
def test_knowledge_that_only_sounds_like_the_past_stays(section):
    assert len(store({"MEMORY.md": f"{section}\n\n## Desks\n{bullets('desk', 205)}"}).suggest(NOW)) == 0


def test_a_pointer_is_seen_even_if_the_index_still_does_not_fit():
    store({"MEMORY.md": f"## Reviews\n{approvals(20)}\n## Desks\n{bullets('desk', 250)}"}).suggest(
        NOW
    ).apply()
    assert "(MEMORY-logs.md)" in texts()["MEMORY.md"].split("\n")[1]
    assert len(memkit.load("shop").suggest(NOW)) == 0


def test_a_private_index_gives_no_text_to_a_public_file():
    files = {
        "MEMORY.md": note(f"- [Logs](MEMORY-logs.md)\n{approvals(210)}", private="true"),
        "MEMORY-logs.md": "- Hi\n",
    }
    plan = store(files).suggest(NOW)
    assert (len(plan), "is private" in " ".join(plan.review.fix)) == (0, True)


def test_tracked_text_does_not_move_to_a_file_that_git_ignores():
    commit("shop", {".gitignore": "*logs*\n", ".claude/memory/MEMORY.md": approvals(210)})
    plan = memkit.load("shop").suggest(NOW)
    assert (len(plan), "Git ignores" in " ".join(plan.review.fix)) == (0, True)
