import re

import pytest
from support import AGENT_MEMORY, event, run, tree, write

import memkit
from memkit import RefusedError

MEMORY = "projects/shop/memory"
THREADS = "# Open Threads\n\n## Open\n\n**Slow search** (opened 2026-03-01, mira)\nNeeds an index.\n"
DEBT = "# Known Debt\n\n| Item | Severity | Status |\n|---|---|---|\n| No retries  |  High  | Open |\n"


@pytest.fixture
def oacp(tmp_path):
    memkit.init("oacp", tmp_path / "oacp", project="shop")
    return tmp_path / "oacp"


def plan(home, role="agent"):
    return memkit.load(home).plan(role=role, agent="mira")


def uid(home, text):
    records = memkit.load(home).records
    return records[records.body.str.contains(text, regex=False)].uid.item()


def read(home, name):
    return (home / MEMORY / name).read_text()


def timeless(text):
    return re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}Z|\d{8}-\d{6}", "TIME", re.sub(r"\d{4}-\d\d-\d\d\b", "DAY", text))


def tool(home, *words):
    done = run(*AGENT_MEMORY, *words, "--home", home)
    assert done.status == 0, done
    return done.out


@pytest.fixture
def twins(tmp_path):
    """Two homes made by the owner's tool: one for it to write, and one for memkit."""
    tool(tmp_path / "theirs", "init", "--project", "shop")
    return tmp_path / "theirs", write(tmp_path / "ours", tree(tmp_path / "theirs"))


def alike(*homes):
    a, b = ({timeless(path): timeless(data.decode()) for path, data in tree(home).items()} for home in homes)
    assert a == b


def test_an_event_has_the_bytes_that_the_owner_writes(twins):
    theirs, ours = twins
    body = "    indented é\n\nSecond line.\n\n"
    options = "--agent mira --project shop --type rule --slug cents --source-ref s-1 --supersedes event/x"
    tool(theirs, "event", "write", *options.split(), "--body", body, "--related", "PR #7,café")
    meta = {"project": "shop", "slug": "cents", "source_ref": "s-1", "supersedes": "event/x"}
    plan(ours).add("org.oacp", body, kind="rule", meta={**meta, "related": ["PR #7", "café"]}).apply()

    alike(theirs, ours)
    assert memkit.load(theirs).query(kind="rule", author="mira").meta.item()["related"] == ["PR #7", "café"]


def test_a_debrief_has_the_bytes_that_the_owner_writes(twins, tmp_path):
    theirs, ours = twins
    meta = {"project": "shop", "agent": "mira", "runtime": "claude", "session": "a1"}
    meta |= {"started_utc": "2026-03-04T09:00:00Z", "ended_utc": "2026-03-04T10:00:00Z"}
    body = "# Done\n\nShipped é.\n"
    options = [f"--{key.replace('_', '-')}={value}" for key, value in meta.items()]
    tool(theirs, "debrief", "write", *options, "--body-file", write(tmp_path, {"b.md": body}) / "b.md")
    plan(ours).add("org.oacp", body, kind="debrief", meta=meta).apply()

    assert tree(ours) == tree(theirs)
    assert "No issues found" in tool(ours, "doctor")
    assert memkit.load(theirs).check(select=["debrief-hash"]).empty


@pytest.mark.parametrize("log", [None, "# Decision Log\n\n## 2026-01-01\n- Old.\n"])
def test_decisions_have_the_bytes_that_the_owner_captures(twins, log):
    theirs, ours = twins
    for home in twins if log else ():
        write(home / MEMORY, {"decision_log.md": log})
    for text, meta in (("Bill in  cents", {"why": "floats drift", "source": "PR #7 (2)"}), ("Use uv", {})):
        options = [f"--{key}={value}" for key, value in meta.items()]
        tool(theirs, "capture", text, "--project=shop", "--agent=mira", *options)
        plan(ours).add("shop.oacp", text, kind="decision", meta=meta).apply()

    alike(theirs, ours)
    assert list(memkit.load(theirs).query(author="mira").title) == ["Use uv", "Bill in cents"]


def test_the_owner_recalls_and_restores_what_memkit_wrote_and_the_reverse(oacp):
    write(oacp / MEMORY, {"notes.md": "Notes on billing.\n"})
    plan(oacp).add("shop.oacp", "Invoices use cents.").archive("shop.oacp/notes").apply()
    assert "- Invoices use cents." in tool(oacp, "recall", "--project=shop")
    tool(oacp, "restore", "shop", next((oacp / MEMORY / "archive").iterdir()).name)

    tool(oacp, "archive", "shop", "notes.md")
    plan(oacp).restore("shop.oacp/notes").apply()

    assert read(oacp, "notes.md") == "Notes on billing.\n"


@pytest.mark.parametrize(
    ("kind", "name", "expected"),
    [
        ("fact", "project_facts.md", "# Project Facts\n\n- A | b\n"),
        ("rule", "project_facts.md", "# Project Facts\n\n## Conventions\n\n- A | b\n"),
        ("decision", "decision_log.md", "# Decision Log\n\n## DAY\n\n- **A | b** (mira, TIME)\n"),
        ("thread", "open_threads.md", "# Open Threads\n\n- **A | b** (opened DAY, mira)\n"),
        ("debt", "known_debt.md", "--- |\n| A \\| b | Medium | DAY | mira | Open |\n"),
        ("note", "a-b.md", "A | b\n"),
    ],
)
def test_each_kind_goes_to_its_file(oacp, kind, name, expected):
    plan(oacp).add("shop.oacp", "A | b", kind=kind).apply()

    assert timeless(read(oacp, name)).endswith(expected)
    assert len(memkit.load(oacp).records) == 1


def test_the_first_debt_replaces_the_placeholder_row(oacp):
    write(oacp / MEMORY, {"known_debt.md": "| Item | Status |\n|---|---|\n| _None yet._ | |\n"})
    plan(oacp).add("shop.oacp", "No retries", kind="debt").apply()

    assert read(oacp, "known_debt.md") == "| Item | Status |\n|---|---|\n| No retries | Open |\n"


def test_retiring_a_debt_changes_only_its_status(oacp):
    write(oacp / MEMORY, {"known_debt.md": DEBT})
    plan(oacp).retire(uid(oacp, "No retries"), "paid").apply()

    assert timeless(read(oacp, "known_debt.md")) == DEBT.replace("Open", "Closed DAY (paid)")


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("open_threads.md", THREADS, "Slow search"),
        ("known_debt.md", DEBT, "No retries"),
        (
            "project_facts.md",
            "# Facts\n\n## Stack\n\n- One\n- Uses uv\n  - nested\n\n## Team\n\n- Two\n",
            "uv",
        ),
        ("extra.md", "Loose notes.\r\n", "Loose"),
    ],
)
def test_restoring_gives_back_what_was_archived(oacp, name, text, words):
    before = tree(write(oacp / MEMORY, {name: text}))
    plan(oacp).archive(uid(oacp, words)).apply()
    assert memkit.load(oacp).query(status="archived").uid.item() == uid(oacp, words)

    plan(oacp).restore(uid(oacp, words)).apply()

    assert tree(oacp / MEMORY) == before


def test_a_fact_is_edited_and_superseded_under_its_heading(oacp):
    write(oacp / MEMORY, {"project_facts.md": "## Stack\n\n* Uses pip\n* Uses make\n\n## Team\n\n- Two\n"})
    plan(oacp).edit(uid(oacp, "pip"), "Uses uv").supersede(uid(oacp, "make"), "Uses just").apply()

    assert read(oacp, "project_facts.md") == "## Stack\n\n* Uses uv\n- Uses just\n\n## Team\n\n- Two\n"
    assert memkit.load(oacp).query(status="archived").body.item() == "* Uses make"


def test_of_two_equal_entries_the_chosen_one_is_changed(oacp):
    write(oacp / MEMORY, {"project_facts.md": "## A\n- Same\n## B\n- Same\n## C\n- Same\n"})
    first, second, _ = memkit.load(oacp).records.uid
    plan(oacp).edit(first, "One").edit(second, "Two").apply()

    assert read(oacp, "project_facts.md") == "## A\n- One\n## B\n- Two\n## C\n- Same\n"


def test_a_decision_is_overridden_but_never_changed(oacp):
    write(oacp / MEMORY, {"decision_log.md": "## 2026-01-01\n- Use pip.\n"})
    old = uid(oacp, "pip")
    for change in (lambda p: p.edit(old, "x"), lambda p: p.retire(old), lambda p: p.archive(old)):
        with pytest.raises(RefusedError, match="supersede it"):
            change(plan(oacp))

    plan(oacp).supersede(old, "Use uv").apply()

    expected = "## DAY\n\n- **Use uv** Why: Replaces: Use pip. (mira, TIME)\n\n## DAY\n- Use pip.\n"
    assert timeless(read(oacp, "decision_log.md")) == expected


@pytest.mark.parametrize(
    ("verb", "text", "live"),
    [("supersede", "Use uv.", "Use uv."), ("retire", "wrong", "Retracted 20260304-090000-pip: wrong")],
)
def test_an_event_is_replaced_by_a_new_one(oacp, verb, text, live):
    before = tree(write(oacp, event("20260304-pip", "Use pip.", "decision")))
    getattr(plan(oacp), verb)("org.oacp/20260304-090000-pip", text).apply()

    assert before.items() < tree(oacp).items()
    assert memkit.load(oacp).query()[["body", "project"]].to_numpy().tolist() == [[live, "shop"]]
    with pytest.raises(RefusedError, match="already superseded"):
        getattr(plan(oacp), verb)("org.oacp/20260304-090000-pip", text)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kind": "fact"}, "no kind 'fact'"),
        ({"meta": {"source_ref": "PR #7"}}, "unquoted"),
        ({"meta": {"source_ref": "yes"}}, "unquoted"),
        ({"meta": {"agent": "a b"}}, "agent name"),
        ({"meta": {"project": "../x"}}, "project name"),
        ({"meta": {"slug": "A.b"}}, "slug"),
        ({"meta": {"related": ['a"b']}}, "related"),
        ({"meta": {"colour": "red"}}, "no place for `colour`"),
        ({"kind": "debrief", "meta": {"started_utc": "2999-01-01T00:00:00Z"}}, "end before"),
        ({"meta": {"file": "recent.md"}}, "Only the coordinator"),
        ({"meta": {"file": "rules.md"}}, "Only the coordinator"),
    ],
)
def test_the_owners_refusals_hold(oacp, fields, message):
    with pytest.raises(RefusedError, match=message):
        plan(oacp).add("org.oacp", "Text.", **fields)


def test_the_role_can_come_from_settings(oacp, monkeypatch):
    write(oacp, {"memkit.toml": 'role = "coordinator"\n' + (oacp / "memkit.toml").read_text()})
    monkeypatch.chdir(oacp)
    memkit.load().plan().add("org.oacp", "Use uv.", kind="rule", meta={"file": "recent.md"}).apply()

    assert (oacp / "org-memory/recent.md").read_text().endswith("## Standing Rules\n\n- Use uv.\n")


def test_a_coordinator_promotes_an_event_to_a_topical_file_once(oacp):
    write(oacp, event("20260304-uv", "Use uv everywhere.", "rule"))
    for _ in range(2):
        plan(oacp, "coordinator").promote("org.oacp/20260304-090000-uv", title="Packaging").apply()

    assert timeless((oacp / "org-memory/rules.md").read_text()) == (
        "# Org Rules\n\n## Packaging\n\nUse uv everywhere.\n\n"
        "- **Promoted**: DAY by mira, from:\n  - `events/TIME-uv.md`\n"
    )


def test_a_debriefs_raw_text_never_becomes_an_event(oacp):
    plan(oacp).add("org.oacp", "Raw notes.", kind="debrief", meta={"project": "shop"}).apply()
    with pytest.raises(RefusedError, match="raw text"):
        plan(oacp).promote(uid(oacp, "Raw"), make_public=True)

    plan(oacp).promote(uid(oacp, "Raw"), summary="Retries help.", make_public=True).apply()

    assert memkit.load(oacp).query(kind="event").body.item() == "Retries help."


MERGE = """## QA Signoff
- verdict: {}

## Durable Memory Updates
- decision_log entries added: **Bill in cents**
  - use  UV
- open_threads entries updated: Refunds are slow. Ask the bank.
- project_facts entries updated: none
- known_debt entries: No retries on export
"""


def test_a_merge_decision_is_promoted_without_duplicates(oacp, cli):
    write(oacp / MEMORY, {"decision_log.md": "## 2026-01-01\n- **Use uv** (ana, 2026-01-01T09:00:00Z)\n"})
    merge = write(oacp / "projects/shop/merges", {"p1.md": MERGE.format("approved")}) / "p1.md"

    assert cli("promote", merge, oacp).status == 0
    assert "Nothing to change" in cli("promote", merge, oacp).err
    assert memkit.load(oacp).records[["kind", "title"]].to_numpy().tolist() == [
        ["decision", "Bill in cents"],
        ["decision", "Use uv"],
        ["debt", "No retries on export"],
        ["thread", "Refunds are slow"],
    ]


@pytest.mark.parametrize("verdict", ["approved | rejected", "rejected", ""])
def test_a_merge_decision_needs_approval(oacp, verdict):
    merge = write(oacp / "projects/shop/merges", {"p1.md": MERGE.format(verdict)}) / "p1.md"

    with pytest.raises(RefusedError, match="not approved"):
        plan(oacp).promote_merge(merge)
