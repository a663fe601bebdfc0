import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TOKEN, entry, event, note, write

import memkit


@pytest.fixture
def memory():
    ledger = [
        entry("cents", "Amounts are cents.", kind="convention", ts="2026-01-01T00:00:00Z"),
        entry("gone", "Use cron.", ts="2026-01-02T00:00:00Z"),
        entry("queue", "Retries go through the queue.", ts="2026-02-01T00:00:00Z", supersedes="gone"),
        entry("search", "Search uses Postgres.", ts="2026-03-01T00:00:00Z"),
    ]
    files = {
        "shop/.agents/memory/ledger.jsonl": "".join(ledger),
        "shop/.overdeck/memory/copy.md": note(type="project", description="amounts are  **cents**"),
        "shop/.claude/memory/MEMORY.md": "- [Staging](staging.md)\n",
        "shop/.claude/memory/staging.md": note(description="Staging resets nightly."),
        "blog/.agents/memory/ledger.jsonl": entry("hugo", "The blog uses Hugo."),
        **event("20260210-review", "Review every migration.", type="rule", project="blog"),
    }
    return memkit.load(write(".", files))


def uids(context):
    return re.findall(r"(?m) \[(\S+)\]$", context.text)


def test_rules_come_first_then_the_newest_each_once_with_its_uid(memory):
    assert memory.briefing("shop").text == (
        "# Memory briefing: shop\n\n## Rules\n"
        "- Review every migration. [org.oacp/20260210-090000-review]\n"
        "- Amounts are cents. [shop.ostwin/cents]\n"
        "\n## Decisions, facts and open work\n"
        "- decision: Search uses Postgres. [shop.ostwin/search]\n"
        "- decision: Retries go through the queue. [shop.ostwin/queue]\n"
        "- fact: Staging resets nightly. [shop.claude/staging]\n"
        "\n0 records left out.\n"
    )


def test_the_best_matches_come_first_however_many_rules_there_are(memory):
    rules = "".join(f"- Rule {n} has nothing to do with it.\n" for n in range(100))
    write(".", {"shop/.claude/memory/MEMORY.md": f"## Always\n{rules}"})
    briefing = memory.reload().briefing("shop", budget=500, about="when does staging reset?")
    assert uids(briefing)[0] == "shop.claude/staging"
    assert briefing.text.index("## Best matches") < briefing.text.index("## Rules")


def test_without_a_project_it_covers_all(memory):
    assert "blog.ostwin/hugo" in uids(memory.briefing())


def test_it_says_how_many_did_not_fit(memory):
    briefing = memory.briefing("shop", budget=200)
    assert uids(briefing) == ["org.oacp/20260210-090000-review", "shop.ostwin/cents"]
    assert briefing.text.endswith("\n3 records left out; `memkit search` finds them.\n")
    assert (briefing.used, briefing.limit) == (len(briefing.text), 200)


def test_a_budget_that_holds_everything_leaves_nothing_out(memory):
    size = len(memory.briefing("shop").text)
    assert memory.briefing("shop", budget=size).records["loaded"].all()


def test_a_retraction_is_no_rule(memory):
    plan = memory.plan()
    plan.retire("shop.ostwin/search")
    plan.apply()
    text = memory.reload().briefing("shop").text
    assert "Retracted" not in text
    assert "Postgres" not in text


def test_a_long_record_is_shortened_without_leaving_half_a_secret():
    memory = memkit.load(
        write("shop", {".agents/memory/ledger.jsonl": entry("a", "x" * 400 + f"={TOKEN}" * 3)})
    )
    assert "…" in memory.briefing().text
    assert TOKEN[:5] not in memory.briefing().text


def test_bad_arguments_say_what_would_work(memory):
    with pytest.raises(KeyError, match="The projects are: blog, org, shop"):
        memory.briefing("shpo")
    with pytest.raises(ValueError, match="Give at least") as refusal:
        memory.briefing("shop", budget=10)
    assert memory.briefing("shop", budget=int(re.findall(r"\d+", str(refusal.value))[-1])).text


def test_a_public_briefing_has_no_private_record(demo):
    private = set(demo.records.query("private")["uid"])
    assert private & set(uids(demo.briefing(budget=10**6)))
    assert not private & set(uids(demo.public().briefing(budget=10**6)))


def test_the_command_prints_it(memory, cli):
    done = cli("context", "--all", "--project", "shop", "--budget", 300, "--about", "queue", ".")
    assert (done.status, done.out) == (0, memory.briefing("shop", budget=300, about="queue").text)


@given(
    budget=st.integers(90, 30_000),
    project=st.sampled_from([None, "rides", "billing"]),
    about=st.sampled_from([None, "migration", "迁移", "?"]),
)
def test_it_never_passes_its_budget_and_accounts_for_every_record(demo, budget, project, about):
    briefing = demo.briefing(project, budget=budget, about=about)
    records = briefing.records
    assert len(briefing.text) <= budget
    assert uids(briefing) == list(records["uid"][records["loaded"]])
    assert f"\n{(~records['loaded']).sum()} record" in briefing.text
    assert (records["category"] != "rule")[5 if about else 0 :].is_monotonic_increasing
