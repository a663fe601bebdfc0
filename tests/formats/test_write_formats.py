"""Each verb in OSTwin, Overdeck, octo, Claude Code and the PRD plugin."""

import json
import re
import shlex

import pytest
from support import commit, entry, git, note, run, tree, write

import memkit
from memkit import RefusedError

LEDGER, FACTS, NOTES = ".agents/memory/ledger.jsonl", ".overdeck/memory", ".claude/memory"
STATE = ".prd_plugin/state/memory.json"
PROVENANCE = {"source_refs": ["a.py"], "created_from_session": "SES-001", "created_by_agent": "AGENT-001"}
CLAIM = {"id": "MEM-009", "type": "repo_fact", "claim": "Uses pip.", **PROVENANCE, "status": "active"}
FACT = note("Body.", type="project", description="Uses pip.", extra="kept")


@pytest.fixture
def shop(tmp_path):
    return tmp_path / "shop"


def plan(folder):
    return memkit.load(folder).plan(agent="mira")


def statuses(folder):
    records = memkit.load(folder).records
    return dict(zip(records.id, records.status, strict=True))


def undated(path):
    return re.sub(r"\d{4}-\d\d-\d\d", "DAY", path.read_text())


def test_a_ledger_entry_is_appended_in_the_owners_form(shop):
    old = entry("a", "Old").rstrip()
    inode = (write(shop, {LEDGER: old}) / LEDGER).stat().st_ino
    meta = {"room_id": "room-2", "ref": "EPIC-2"}
    plan(shop).add("shop.ostwin", "Schema", kind="code", summary="Café", tags=[" API "], meta=meta).apply()

    first, line, end = (shop / LEDGER).read_text().split("\n")
    assert (first, end, (shop / LEDGER).stat().st_ino) == (old, "", inode)
    assert re.fullmatch(
        r'{"id": "mem-cod-\d+-\d+", "ts": "[\d-]{10}T[\d:]{8}Z", "kind": "code", "room_id": "room-2", '
        r'"author_role": "mira", "ref": "EPIC-2", "tags": \["api"\], "summary": "Caf\\u00e9", "detail": "Schema"}',
        line,
    )


@pytest.mark.parametrize(("verb", "live"), [("supersede", "New"), ("retire", "Retracted a: New")])
def test_a_ledger_entry_is_replaced_and_the_index_rebuilt(shop, verb, live):
    getattr(plan(write(shop, {LEDGER: entry("a", "Old")})), verb)("shop.ostwin/a", "New").apply()

    index = json.loads((shop / ".agents/memory/index.json").read_text())
    assert (shop / LEDGER).read_text().startswith(entry("a", "Old"))
    assert [(e["summary"], e["supersedes"], e["room_id"]) for e in index["entries"]] == [
        (live, "a", "room-1")
    ]
    assert index["count"] == 1


def test_a_fact_is_written_in_the_owners_form_and_never_committed(shop):
    head = commit(shop, {f"{FACTS}/README.md": "x"})
    (advice,) = plan(shop).add("shop.overdeck", "Why.", summary="Cents: always", tags=["no"]).apply()

    assert undated(shop / FACTS / "cents-always.md") == (
        '---\ntype: project\ndescription: "Cents: always"\ntags: ["no"]\nupdated: DAY\n---\n\nWhy.\n'
    )
    assert git(shop, "rev-parse", "HEAD") == head
    git(write(shop, {"other.txt": "x"}), "add", "other.txt")
    for command in advice.partition("them: ")[2].split(" && "):
        assert run(*shlex.split(command)).status == 0
    assert git(shop, "status", "--short") == "A  other.txt"


@pytest.mark.parametrize(
    ("name", "folder", "fields"),
    [
        ("home.overdeck.operator", "memory", {"kind": "user"}),
        ("home.overdeck.machine", "machine-memory", {"summary": "Kept in /home/ana/code"}),
    ],
)
def test_personal_stores_take_what_the_project_store_refuses(home, name, folder, fields):
    store = write(home / ".overdeck/context" / folder, {"old.md": FACT})
    memkit.load().plan().add(name, "Text.", meta={"id": "new"}, **fields).retire(f"{name}/old").apply()

    assert list(tree(home / ".overdeck/context")) == [f"{store.name}/new.md"]


def test_a_git_ignored_fact_is_refused(shop):
    commit(shop, {f"{FACTS}/a.md": FACT, ".gitignore": ".overdeck/\n"})

    with pytest.raises(RefusedError, match=r"\.overdeck/\*"):
        plan(shop).add("shop.overdeck", "Text.")


def test_editing_a_fact_keeps_unknown_keys_and_makes_it_visible_to_its_owner(shop, cli):
    hidden = "\ufeff" + FACT.replace("extra", "review: [unindexed]\nextra").replace("\n", "\r\n")
    write(shop, {f"{FACTS}/a.md": hidden})

    assert cli("edit", "shop.overdeck/a", shop, "--clear-review", "--summary", "Uses uv.").status == 0
    assert b"\r" not in (shop / FACTS / "a.md").read_bytes()
    assert undated(shop / FACTS / "a.md") == FACT.replace("pip", "uv").replace("kept", "kept\nupdated: DAY")


def test_a_superseded_fact_is_hidden_from_every_version_of_its_owner(shop):
    plan(write(shop, {f"{FACTS}/a.md": FACT})).supersede("shop.overdeck/a", "Uses uv.").apply()

    assert statuses(shop) == {"a": "superseded", "uses-uv": "active"}
    assert "superseded_by: uses-uv\nreview: [superseded]\n" in (shop / FACTS / "a.md").read_text()
    assert memkit.load(shop).check().empty


def test_restoring_a_fact_keeps_an_earlier_review_marker(shop):
    write(shop, {f"{FACTS}/a.md": FACT, f"{FACTS}/b.md": FACT.replace("extra: kept", "review: [unindexed]")})
    both = ["shop.overdeck/a", "shop.overdeck/b"]
    plan(shop).archive(both).apply()
    assert statuses(shop) == {"a": "archived", "b": "archived"}

    plan(shop).restore(both).apply()

    assert statuses(shop) == {"a": "active", "b": "review"}


OCTO = "# Shop\n- Old note\n\n## 必须遵守\n- Old rule\n"


@pytest.mark.parametrize(
    ("index", "fields", "expected"),
    [
        (OCTO, {}, OCTO.replace("note\n", "note\n- New\n")),
        (OCTO, {"kind": "always"}, OCTO + "- New\n"),
        (
            OCTO,
            {"kind": "triggered", "tags": ["ship", "部署"]},
            OCTO + "\n## 触发提醒\n\n- (触发: ship, 部署) New\n",
        ),
        ("## 必须遵守\n- Old rule\n", {}, "## 必须遵守\n- Old rule\n\n## Notes\n\n- New\n"),
        (f"{OCTO}\nMore\n===\n", {}, f"{OCTO}\nMore\n===\n".replace("note\n", "note\n- New\n")),
        ("- Old", {"kind": "rule"}, "- Old\n\n## Always apply\n\n- New\n"),
        ("- Old\n\n\n", {"meta": {"heading": "Team"}}, "- Old\n\n\n## Team\n\n- New\n"),
        ("- Old\n", {"title": "A [b]", "summary": "Hook"}, "- Old\n- [A \\[b\\]](a-b.md) — Hook\n"),
        ("- Old\n", {"title": "Memory"}, "- Old\n- [Memory](memory-2.md) — New\n"),
    ],
)
def test_an_index_gets_a_line_where_its_tool_reads_it_as_meant(shop, index, fields, expected):
    memory = memkit.load(write(shop / NOTES, {"MEMORY.md": index}))
    memory.plan().add(memory.stores.store.item(), "New", **fields).apply()

    assert (shop / NOTES / "MEMORY.md").read_text() == expected


def test_editing_a_triggered_rule_keeps_its_keywords(shop):
    memory = memkit.load(write(shop / NOTES, {"MEMORY.md": "## 触发提醒\n* (触发: ship) Old\n"}))
    memory.plan().edit(memory.records, "New").apply()

    assert (shop / NOTES / "MEMORY.md").read_text() == "## 触发提醒\n* (触发: ship) New\n"


TOPIC = {"MEMORY.md": "- Note\n- [Pip](a.md) — Uses pip\n", "a.md": note(name="Pip", description="Uses pip")}


def test_a_pointer_follows_its_topic(shop):
    store = write(shop / NOTES, TOPIC)
    plan(store).edit("shop.claude/a", title="Uv", summary="Uses uv").apply()
    assert (store / "MEMORY.md").read_text() == "- Note\n- [Uv](a.md) — Uses uv\n"

    plan(store).supersede("shop.claude/a", "Uses pixi.", title="Pixi").apply()

    assert (store / "MEMORY.md").read_text() == "- Note\n- [Pixi](pixi.md) — Uses pixi\n"
    assert statuses(store)["a"] == "superseded"
    assert memkit.load(store).check().empty


@pytest.mark.parametrize(
    ("files", "chosen"),
    [
        (TOPIC, {"kind": "note", "path": "a.md"}),
        ({"MEMORY.md": "- [A](a.md)\n", "a.md": "# Plain\n\nText.\n"}, {"path": "a.md"}),
        ({"MEMORY.md": "- [A](a.md) and [B](b.md)\n", "a.md": "A\n", "b.md": "B\n"}, {"path": "a.md"}),
        ({"MEMORY.md": OCTO + "- Last\n"}, {"body": "Last"}),
        ({"MEMORY.md": "- MEMORY-more.md\n", "MEMORY-more.md": "- One\n- Last\n"}, {"body": "Last"}),
    ],
)
def test_restoring_gives_back_what_was_retired(shop, files, chosen):
    before, memory = tree(write(shop / NOTES, files)), memkit.load(shop)
    records = memory.records
    memory.plan().retire(records[(records[list(chosen)] == list(chosen.values())).all(axis=1)]).apply()
    memory = memory.reload()
    assert memory.check(select=["broken-link", "orphan"]).empty

    memory.plan().restore(memory.query(status="archived")).apply()

    assert tree(shop / NOTES) == before


def test_a_topic_comes_back_under_its_own_name_and_heading(shop):
    files = {"MEMORY.md": "## A\n- x\n- [A](a.md)\n\n## B\n- y\n", "a.md": "New\n", "archive/a.md": "Older\n"}
    before, memory = tree(write(shop / NOTES, files)), memkit.load(shop)
    memory.plan().archive([*memory.query(kind="pointer").uid, "shop.claude/a"]).apply()

    plan(shop).restore("shop.claude/a-2").apply()

    assert tree(shop / NOTES) == before


def test_nothing_is_pushed_past_the_cut_of_an_index(shop):
    memory = memkit.load(write(shop / NOTES, {"MEMORY.md": "".join(f"- Note {n}\n" for n in range(200))}))

    with pytest.raises(RefusedError, match="is full"):
        memory.plan().add("shop.claude", "One more")
    with pytest.raises(RefusedError, match="is full"):
        memory.plan().edit(memory.records.iloc[0], "Two\nlines")


@pytest.mark.parametrize(
    ("value", "records"),
    [
        ([CLAIM], lambda value: value),
        ({"version": 1, "memories": [CLAIM]}, lambda value: value["memories"]),
        ({"MEM-009": CLAIM}, lambda value: list(value.values())),
    ],
)
def test_a_claim_gets_the_next_id_in_the_files_own_style(shop, value, records):
    plan(write(shop, {STATE: json.dumps(value, indent=4)})).add("shop.prd", "New.", meta=PROVENANCE).apply()

    text = (shop / STATE).read_text()
    old, new = records(json.loads(text))
    assert (old, text) == (CLAIM, json.dumps(json.loads(text), indent=4))
    assert new == CLAIM | {
        "id": "MEM-010",
        "claim": "New.",
        "confidence": "medium",
        "created_at": new["created_at"],
    }


def test_a_claim_changes_status_and_is_never_deleted(shop):
    write(shop, {STATE: json.dumps([CLAIM | {"label": "x"}])})
    plan(shop).retire("shop.prd/MEM-009", "wrong").apply()
    assert statuses(shop) == {"MEM-009": "archived"}

    plan(shop).restore("shop.prd/MEM-009").edit("shop.prd/MEM-009", "Uses uv.", meta={"label": None}).apply()
    (edited,) = json.loads((shop / STATE).read_text())
    assert edited == CLAIM | {"claim": "Uses uv.", "updated_at": edited["updated_at"]}

    plan(shop).supersede("shop.prd/MEM-009", "Uses pixi.").apply()
    assert statuses(shop) == {"MEM-009": "superseded", "MEM-010": "active"}


def test_only_the_claim_of_a_local_observation_is_promoted_and_only_once(shop):
    seen = {"id": "OBS-003", "summary": "Uses uv.", "text": "raw output", "agent": "AGENT-002", "cwd": "x"}
    write(shop, {STATE: "[]", ".prd_plugin/local/sessions/SES-004/events.jsonl": json.dumps(seen) + "\n"})
    with pytest.raises(RefusedError, match="source_refs"):
        memkit.load(shop, local=True).plan().promote("shop.prd.local/OBS-003", make_public=True)

    for _ in range(2):
        promotion = memkit.load(shop, local=True).plan()
        promotion.promote("shop.prd.local/OBS-003", meta={"source_refs": "a.py"}, make_public=True).apply()

    (claim,) = json.loads((shop / STATE).read_text())
    assert claim | {"created_at": None} == {
        "id": "MEM-001",
        "type": "repo_fact",
        "claim": "Uses uv.",
        "source_refs": ["a.py"],
        "source_observations": ["OBS-003"],
        "created_from_session": "SES-004",
        "created_by_agent": "AGENT-002",
        "confidence": "medium",
        "status": "active",
        "created_at": None,
    }


def test_the_shape_of_a_new_state_file_is_declared_a_guess(shop):
    write(shop, {STATE: "[]"})
    said = [
        plan(shop).add("shop.prd", text, kind="decision", meta={"prefix": "DEC"}).apply() for text in "ab"
    ]

    assert ("is a guess" in said[0][0], said[1]) == (True, [])
    assert statuses(shop) == {"DEC-001": "active", "DEC-002": "active"}


def test_a_worker_leaves_canonical_state_alone(shop, monkeypatch):
    monkeypatch.setenv("PRD_WORKER_SESSION", "1")

    with pytest.raises(RefusedError, match="own tracking branch"):
        plan(write(shop, {STATE: json.dumps([CLAIM])})).edit("shop.prd/MEM-009", "New.")


def test_no_id_is_allocated_beside_a_registry(shop):
    write(shop, {STATE: "[]", ".prd_plugin/id-registry.json": "{}"})
    with pytest.raises(RefusedError, match="Give each new"):
        plan(shop).add("shop.prd", "New.", meta=PROVENANCE)

    plan(shop).add("shop.prd", "New.", meta={"id": "MEM-042", **PROVENANCE}).apply()

    assert statuses(shop) == {"MEM-042": "active"}


@pytest.mark.parametrize(
    ("verb", "target", "fields", "message"),
    [
        ("add", "ostwin", {"body": "x", "kind": "fact"}, "no kind"),
        ("add", "ostwin", {"summary": "é" * 2049}, "4,098 bytes"),
        ("add", "ostwin", {"summary": "x", "body": "y" * 16385}, "16,384"),
        ("add", "ostwin.rooms", {"body": "x"}, "its own room"),
        ("edit", "ostwin/a", {"body": "x"}, "supersede it"),
        ("archive", "ostwin/a", {}, "retire it"),
        ("add", "overdeck", {"body": "See /home/ana/code"}, "home folder"),
        ("add", "overdeck", {"body": "token: expires hourly"}, "reads like a secret"),
        ("add", "overdeck", {"body": "x", "kind": "user"}, "project store"),
        ("add", "overdeck", {"summary": "x" * 201}, "200"),
        ("add", "overdeck", {"body": "x", "meta": {"id": "a"}}, "already has"),
        ("add", "overdeck", {"body": "x", "meta": {"id": "Not Valid"}}, "would ignore"),
        ("restore", "overdeck/a", {}, "not archived"),
        ("add", "claude", {"body": "x", "kind": "triggered"}, "needs keywords"),
        ("add", "claude", {"body": "x", "kind": "triggered", "tags": ["a|b"]}, "needs keywords"),
        ("add", "claude", {"body": "x", "kind": "triggered", "tags": ["a)"]}, "needs keywords"),
        ("add", "claude", {"body": "x", "meta": {"heading": "Always"}}, "as rules"),
        ("promote", "claude/a", {"to": "shop.claude"}, "already in"),
        ("add", "prd", {"body": "x"}, "provenance"),
        ("add", "prd", {"body": "x" * 1001, "meta": PROVENANCE}, "concise"),
        ("edit", "prd/MEM-009", {"body": "x" * 1001}, "concise"),
        ("add", "prd", {"body": "See /home/ana/code", "meta": PROVENANCE}, "home folder"),
        ("add", "prd", {"body": "x", "meta": PROVENANCE | {"source_refs": [".prd_plugin/local/a"]}}, "local"),
        ("add", "prd", {"body": "x", "meta": PROVENANCE | {"id": "MEM-009"}}, "never reused"),
        ("add", "prd", {"body": "x", "kind": "decision"}, "prefix"),
        ("add", "prd", {"body": "x", "kind": "changelog", "meta": {"prefix": "CHG"}}, "damaged"),
    ],
)
def test_a_step_against_the_owners_rules_is_refused_and_leaves_no_trace(shop, verb, target, fields, message):
    files = {LEDGER: entry("a", "Old"), f"{FACTS}/a.md": FACT, STATE: json.dumps([CLAIM])}
    files |= {".prd_plugin/state/changelog.json": "{", ".war-rooms/room-1/channel.jsonl": '{"id": "m"}\n'}
    write(shop / NOTES, TOPIC)
    refused = plan(write(shop, files | {"memory-bank/projectbrief.md": "Brief."}))

    with pytest.raises(RefusedError, match=message):
        getattr(refused, verb)(f"shop.{target}", **fields)
    assert (len(refused), refused.diff()) == (0, "")
