"""What octo, Claude Code, Overdeck and the PRD view show an agent, and what a public view keeps of it."""

import json
from pathlib import Path

import pytest
from support import TOKEN, note, write

import memkit
from memkit.formats.octo.find import FINDER as OCTO_FINDER
from memkit.formats.octo.find import path_slug

OCTO_WARNING = "⚠ This MEMORY.md exceeds the injection budget (200 lines / 25KB)"
RULES = """# Shop
## 必须遵守
- Work in a worktree.
## 触发提醒
- (触发: ship, 部署) Run the smoke suite.
- （Triggers ： c++、db-migrate | Release Notes）Ask Dana.
- A rule without keywords.
"""


def bullets(count, start=1):
    return "".join(f"- note {n}\n" for n in range(start, start + count))


def visibility(context, by="body"):
    return dict(zip(context.records[by], context.records["visibility"], strict=True))


def claude(index, **topics):
    write(
        "shop/.claude/memory", {"MEMORY.md": index, **{f"{name}.md": text for name, text in topics.items()}}
    )
    return memkit.load("shop")


def octo(project, inherited=None, **options):
    write(Path.home() / ".octo/memories" / path_slug(Path("/srv/shop")), {"MEMORY.md": project})
    if inherited is not None:
        write(OCTO_FINDER.user_store(Path.home()), {"MEMORY.md": inherited})
    return memkit.load("~/.octo").context("shop.octo", **options)


def reminder(context):
    return [line for line in context.text.partition("<system-reminder>")[2].split("\n") if line[:2] == "- "]


def fact(description, type="project", **fields):
    return note(type=type, description=description, **fields)


@pytest.mark.parametrize(
    ("index", "truncated"),
    [(bullets(200), False), (bullets(200)[:-1], False), (bullets(200) + "\n", True), (bullets(201), True)],
    ids=["200 lines", "no final newline", "a blank 201st", "201 lines"],
)
def test_octo_keeps_200_lines(index, truncated):
    context = octo(index)
    shown, warning, _ = context.text.partition(f"\n{OCTO_WARNING}")
    assert shown == "# Memory (from past sessions)\n\n## MEMORY.md\n\n" + bullets(200)
    assert bool(warning) == truncated
    assert (context.used, context.limit, context.unit) == (200 + truncated, 200, "lines")
    assert context.records["loaded"].sum() == 200


@pytest.mark.parametrize(("size", "state"), [(25_600, "loaded"), (25_601, "cut")])
def test_octo_keeps_25600_bytes(size, state):
    context = octo("- " + "界" * 8000 + "\n- " + "x" * (size - 24_005))
    assert list(context.records["visibility"]) == ["loaded", state]
    assert (context.used, context.limit, context.unit) == (size, 25_600, "bytes")
    assert "\n- " + "x" * 1595 + "\n" in context.text
    assert (OCTO_WARNING in context.text) == (state == "cut")


def test_octo_counts_a_carriage_return_but_does_not_show_it():
    context = octo("- a\r\n- b\r\n")
    assert context.text.endswith("\n\n- a\n- b\n")
    assert list(context.budgets["used"]) == [2, 10]


def test_octo_shows_the_inherited_index_first(home):
    assert octo("- Ours.\n", "- Mine.\n").text == (
        f"# Memory (from past sessions)\n\n## MEMORY.md (inherited from {OCTO_FINDER.user_store(home)})\n\n- Mine.\n"
        "\n## MEMORY.md\n\n- Ours.\n"
    )


def test_octo_says_that_an_index_is_empty_and_skips_an_empty_inherited_one():
    assert octo("", "\n").text == "# Memory (from past sessions)\n\n## MEMORY.md\n\n(MEMORY.md is empty.)\n"


@pytest.mark.parametrize(
    ("prompt", "fired"),
    [
        ("SHIP it", ["- Run the smoke suite."]),
        ("ship-it", ["- Run the smoke suite."]),
        ("请ship吧", ["- Run the smoke suite."]),
        ("现在部署吧", ["- Run the smoke suite."]),
        ("shipping, a_ship, ship2", []),
        ("port it to C++.", ["- Ask Dana."]),
        ("write the release notes, then ship", ["- Run the smoke suite.", "- Ask Dana."]),
        ("a rule without keywords", []),
        ("", []),
    ],
)
def test_octo_keywords_need_ascii_word_boundaries(prompt, fired):
    assert reminder(octo(RULES, prompt=prompt)) == ["- Work in a worktree.", *fired]


def test_octo_rules_of_the_project_come_first_and_are_not_repeated():
    inherited = "## Always\n- Be brief.\n- Run the smoke suite.\n- Work in a worktree.\n"
    assert octo(RULES, inherited, prompt="ship").text.endswith(
        "\n\nAlways apply:\n- Work in a worktree.\n- Be brief.\n"
        "\nRelevant to what you're about to do:\n- Run the smoke suite.\n</system-reminder>\n"
    )


def test_octo_takes_rule_sections_by_accident_and_a_subheading_ends_one():
    index = "## Tests that always flake\n- test_a\n  * test_b\n1. test_c\n+ test_d\n### More\n- test_e\n"
    assert reminder(octo(index, prompt="hello")) == ["- test_a", "- test_b"]


def test_octo_rules_past_the_cut_do_nothing():
    assert "<system-reminder>" not in octo(bullets(199) + "## Always\n- Too late.\n", prompt="hello").text


@pytest.mark.parametrize(("count", "last"), [(200, "loaded"), (201, "cut")])
def test_claude_keeps_200_lines_not_counting_frontmatter_and_comments(count, last):
    index = "---\nname: index\n---\n<!-- two\nlines -->\n- note 1\n<!-- one -->\n" + bullets(count - 1, 2)
    context = claude(index, topic="Read me later.\n").context("shop.claude")
    assert context.text == bullets(200)[:-1]
    assert (context.used, context.limit, context.unit) == (count, 200, "lines")
    assert visibility(context)[f"note {count}"] == last
    assert visibility(context, "id")["topic"] == "on-demand"


@pytest.mark.parametrize(("extra", "lines"), [("", 2), ("x", 1)])
def test_claude_keeps_25000_utf16_units_in_whole_lines(extra, lines):
    index = ["- " + "🚲" * 6000, "- " + "界" * 12_995 + extra]
    context = claude("\n".join(index) + "\n").context("shop.claude")
    assert context.text == "\n".join(index[:lines])
    assert (context.used, context.limit) == (25_000 + len(extra), 25_000)


def test_claude_keeps_a_line_that_ends_exactly_at_the_limit():
    assert claude("x" * 25_000 + "\nmore\n").context("shop.claude").text == "x" * 25_000


def test_claude_cuts_a_single_long_line_between_characters():
    assert claude("🚲" * 13_000).context("shop.claude").text == "🚲" * 12_500


def test_overdeck_shows_three_sections_in_its_own_words(tmp_path, home):
    write("shop/.overdeck/memory", {"cents.md": fact("Amounts are cents.")})
    stores = write(
        home / ".overdeck/context",
        {"memory/terse.md": fact("Be terse.", "user"), "machine-memory/port.md": fact("Port 5544.")},
    )
    hint = (
        "One line per fact. Open the fact (`pan memory show{} <id>`) before relying on its details.\n"
        "Record a new durable fact with `pan memory add`; never write harness-native memory.\n\n"
    )
    memory = memkit.load("shop", "~/.overdeck")
    project = (
        f"## Project memory\n\nSource: {tmp_path}/shop/.overdeck/memory (1 active facts, curated and "
        f"committed with this repository)\n{hint.format('')}- project/cents: Amounts are cents."
    )
    assert memory.context("shop.overdeck").text.split("\n\n---\n\n") == [
        project,
        f"## Operator memory\n\nSource: {stores}/memory (1 active facts, not synced; pan memory sync --setup "
        f"<git-url> shares it across machines)\n{hint.format(' --user')}- user/terse: Be terse.",
        f"## Machine memory\n\nSource: {stores}/machine-memory (1 active facts, this machine only, never "
        f"synced)\n{hint.format(' --machine')}- project/port: Port 5544.",
    ]
    assert list(memory.context("shop.overdeck").budgets["limit"]) == [12_000, 4000, 2000]
    public = memory.public().context("shop.overdeck")
    assert public.text == project.replace(f"{tmp_path}/shop/.overdeck/memory", "<shop.overdeck>")
    assert list(public.records["id"]) == ["cents"]
    assert list(public.budgets["store"]) == ["shop.overdeck"]


def test_overdeck_orders_by_type_then_newest_then_id():
    facts = {
        "a.md": fact("x", "reference", updated="2026-05-01"),
        "b.md": fact("x"),
        "c.md": fact("x", updated="2026-01-01"),
        "d.md": fact("x", updated="2026-02-01"),
        "e.md": fact("x", updated="2026-02-01"),
        "f.md": fact("x", "feedback"),
    }
    text = memkit.load(write("shop/.overdeck/memory", facts)).context("shop.overdeck").text
    assert [line.partition("/")[2][0] for line in text.split("\n")[6:]] == list("fdecba")


def test_overdeck_leaves_out_inactive_and_invalid_facts():
    facts = {
        "good.md": fact("Fine."),
        "review.md": fact("x", review="[unindexed]"),
        "old.md": fact("x", status="superseded", superseded_by="good"),
        "crlf.md": fact("x").replace("\n", "\r\n"),
        "personal.md": fact("x", "user"),
        "path.md": fact("See /home/dana/notes"),
    }
    context = memkit.load(write("shop/.overdeck/memory", facts)).context("shop.overdeck")
    assert "(1 active facts," in context.text
    assert context.text.split("\n")[6:] == ["- project/good: Fine."]
    assert visibility(context, "id") == {
        "good": "loaded",
        **dict.fromkeys(("review", "old"), "on-demand"),
        **dict.fromkeys(("crlf", "personal", "path"), "cut"),
    }


@pytest.mark.parametrize("over", [0, 1])
def test_overdeck_stops_at_the_first_fact_past_its_budget_less_80(home, over):
    facts = {f"{name}.md": fact("🚲" * 80) for name in "abcdefghi"} | {"j.md": fact("x")}
    store = write(home / ".overdeck/context/machine-memory", facts)
    header = memkit.load(store).context("home.overdeck.machine").text.partition("- project/")[0]
    short = len("- project/a: x\n")
    room = 1920 - len(header) - 8 * (short + 159)
    write(store, {"i.md": fact("y" * (room - short + 1 + over))})
    context = memkit.load(store).context("home.overdeck.machine")
    assert "(10 active facts," in context.text
    assert context.text.endswith(f"\n- … {1 + over} more facts: run `pan memory list --machine`")
    assert list(context.records.query("loaded")["id"]) == list("abcdefghi"[: 9 - over])


def test_the_prd_view_is_labelled_as_memkits_own():
    summaries = [{"id": f"SES-00{n}", "summary": f"Day {n}.", "ts": f"2026-03-0{n}"} for n in (2, 3, 1)]
    files = {
        "memory.json": json.dumps(
            [{"id": "MEM-001", "claim": "Floats.", "status": "retired"}, {"id": "MEM-002", "claim": "Cents."}]
        ),
        "decisions.json": json.dumps([{"id": "DEC-001", "title": "Queue", "decision": "Use SQS."}]),
        "sessions/shared/promoted-session-summaries.jsonl": "\n".join(map(json.dumps, summaries)),
    }
    context = memkit.load(write("shop/.prd_plugin/state", files)).context("shop.prd", limit=2)
    assert context.text == (
        "# Project memory (memkit's own view; the PRD plugin defines none)\n"
        "\n## Memory\n\n- MEM-002: Cents.\n\n## Decisions\n\n- DEC-001: Queue: Use SQS.\n"
        "\n## Latest promoted sessions\n\n- SES-003: Day 3.\n- SES-002: Day 2.\n"
    )
    assert context.limit is None


def test_plain_notes_are_all_on_demand():
    context = memkit.load(write("wiki", {"a.md": "Hello.\n"})).context("wiki.notes")
    assert (context.text, list(context.records["visibility"])) == ("", ["on-demand"])


def test_a_store_without_records_has_an_empty_table():
    context = claude("").context("shop.claude")
    assert (context.text, len(context.records), context.records["loaded"].dtype) == ("", 0, bool)


def test_bad_arguments_name_what_would_work(demo):
    with pytest.raises(KeyError, match="The stores are"):
        demo.context("nowhere")
    with pytest.raises(ValueError, match=r"`room` means nothing to rides\.oacp.* recall, limit"):
        demo.context("rides.oacp", room="room-1")
    with pytest.raises(ValueError, match="negative"):
        demo.context("rides.oacp", limit=-1)


def test_every_demo_store_accounts_for_each_of_its_records(demo):
    for store, records in demo.records.groupby("store"):
        context = demo.context(store)
        assert set(records["uid"]) <= set(context.records["uid"])
        assert "<div" in context._repr_html_()


def test_a_public_context_hides_private_lines_which_still_use_the_budget():
    memory = claude("- [Me](me.md) — my diagnosis\n" + bullets(200), me=note(type="user"))
    context = memory.public().context("shop.claude")
    assert "my diagnosis" in memory.context("shop.claude").text
    assert context.text == bullets(199)[:-1]
    assert visibility(context) == {f"note {n}": "loaded" if n < 200 else "cut" for n in range(1, 201)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_public_context_hides_the_same_in_any_encoding(encoding, end):
    index = f"## 必须遵守\n- Use {TOKEN}.\n## Notes\n- [Me](me.md) — my diagnosis\n- Last.\n".replace(
        "\n", end
    )
    write("shop/memory", {"MEMORY.md": index.encode(encoding), "me.md": note(type="user")})
    text = memkit.load("shop").public().context("shop.octo", prompt="hello").text.replace("\0", "")
    assert "diagnosis" not in text
    assert TOKEN[:12] not in text


@pytest.mark.parametrize("kept", [10, 22, 39, 40])
def test_a_public_context_has_no_part_of_a_secret_that_the_budget_cut(kept):
    start = "## 必须遵守\n- "
    index = start + "x" * (25_600 - len(start.encode()) - 7 - kept) + f"\n- Use {TOKEN} to publish.\n"
    memory = memkit.load(write("shop/memory", {"MEMORY.md": index}))
    assert f"Use {TOKEN[:kept]}\n" in memory.context("shop.octo").text
    assert TOKEN[:5] not in memory.public().context("shop.octo", prompt="hello").text


def test_the_command_prints_the_text_and_reports_the_budget(cli):
    claude(bullets(201))
    assert cli("context", "shop") == (
        0,
        bullets(200),
        "201 of 200 lines; 200 loaded, 0 on demand, 1 cut off\n",
    )
    shown = json.loads(cli("context", "shop.claude", "shop", "--format", "json").out)
    assert (shown["used"], shown["limit"], shown["unit"]) == (201, 200, "lines")
    assert [row["loaded"] for row in shown["records"]] == [True] * 200 + [False]
