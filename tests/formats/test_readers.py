import json

import pandas as pd
import pytest
from support import AGENT_MEMORY, entry, event, note, run, tree, write

import memkit


def load(tmp_path, files, **options):
    return memkit.load(write(tmp_path / "shop", files), **options)


def rows(memory, *columns):
    return memory.records[list(columns)].values.tolist()


def test_oacp_project_files(tmp_path):
    files = {
        "project_facts.md": "# Project Facts\n\n## Roles\n- QA: <agent name>\n"
        "- Stack: Go\n  - and Redis\n\n```\nx\n```\n",
        "decision_log.md": "# Log\n## 2026-03-04\n- **Whole cents** Why: drift (mira, 2026-03-04T09:15:00Z, source: "
        "PR #7 (round 2))\n\n## 2026-01-02\n\n- Plain one\n",
        "open_threads.md": "## Open\n**Rate limits** (opened 2026-02-01, nova)\nDue soon.\n\n## Recently Closed\n\n"
        "- Old one\n\n---\n\nClosed threads move weekly.\n",
        "known_debt.md": "# Debt\n\nAbout this file.\n\n| Item | Date Found | Status |\n|---|---|---|\n"
        "| A \\| B | 2026-01-05 | Open |\n| Paid one | 2026-01-06 | Paid down 2026-02-01 |\n",
        "extra.md": "# Extra\n\nMore.\n",
        "archive/20260101T000000Z_old.md": "Gone.\n",
        ".cache/x.md": "Not memory.",
    }
    memory = load(tmp_path, {f"projects/api/memory/{name}": text for name, text in files.items()})
    assert rows(memory, "kind", "status", "title") == [
        ["note", "archived", "20260101T000000Z_old"],
        ["decision", "active", "Whole cents"],
        ["decision", "active", "Plain one"],
        ["note", "active", "Extra"],
        ["debt", "active", "A | B"],
        ["debt", "closed", "Paid one"],
        ["thread", "active", "Rate limits"],
        ["thread", "closed", "Recently Closed: Old one"],
        ["fact", "active", "Roles: Stack: Go"],
    ]
    records = memory.records
    assert records.uid[0] == "api.oacp/old"
    assert (records.author[1], records.meta[1]["source"]) == ("mira", "PR #7 (round 2)")
    assert [str(day.date()) for day in records.created[[2, 4, 6]]] == [
        "2026-01-02",
        "2026-01-05",
        "2026-02-01",
    ]
    assert records.body[8] == "Stack: Go\n- and Redis\n\n```\nx\n```"


def test_real_text_is_not_taken_for_scaffold_or_for_closed(tmp_path):
    files = {
        "decision_log.md": "## 2026-01-02: Switch to Postgres\n\n## 2026-01-01\n### Use Redis\n- Why: fast\n",
        "open_threads.md": "## Not yet closed\n- Open one\n",
        "project_facts.md": "- Tenants are at https://<domain>/admin\n\n---\nWe dropped MySQL.\n",
    }
    memory = load(tmp_path, {f"projects/api/memory/{name}": text for name, text in files.items()})
    assert len(memory.query()) == 5
    assert [memory.search(word).body[0] for word in ("postgres", "redis")] == [
        "2026-01-02: Switch to Postgres",
        "Why: fast",
    ]


def test_the_owners_scaffold_has_no_records(tmp_path):
    assert run(*AGENT_MEMORY, "init", "--home", tmp_path / "oacp", "--project", "shop").status == 0
    memory = memkit.load(tmp_path / "oacp")
    assert memory.stores.store.tolist() == ["org.oacp", "shop.oacp"]
    assert memory.records.empty


@pytest.mark.parametrize(
    "ref", ["event/20260101-090000-old", "org-memory/events/20260101-090000-old.md", "event/20260101-old"]
)
def test_oacp_org_tier(tmp_path, ref):
    files = {
        **event("20260101-old", "Old way."),
        **event("20260201-new", "New way.", "decision", supersedes=ref),
        "org-memory/recent.md": "# Summary\n<!-- hidden -->\n## Standing Rules\n- **Be brief** always\n",
        "org-memory/rules.md": "## UTC (2026-02-02)\n\nUse it.\n\n- **Source**: `events/20260201-090000-new.md`\n"
        "\n## Small\n- One rule\n- Two rules\n",
        "org-memory/debriefs/shop/2026/02/20260201-claude-s1.md": note("Raw.", project="shop"),
        "agents/claude/MEMORY.md": "- runtime state",
    }
    memory = load(tmp_path, files)
    assert rows(memory, "kind", "tier", "project", "status", "private") == [
        ["debrief", "session", "shop", "active", True],
        ["event", "org", "shop", "superseded", False],
        ["decision", "org", "shop", "active", False],
        *[["rule", "org", "org", "active", False]] * 4,
    ]
    assert memory.links[["source", "target", "relation"]].values.tolist() == [
        ["org.oacp/20260201-090000-new", "org.oacp/20260101-090000-old", "supersedes"],
        ["org.oacp/rules-utc", "org.oacp/20260201-090000-new", "source"],
    ]


def test_ostwin_chains_and_channels(tmp_path):
    ledger = entry("c", "Third", supersedes="b") + entry("a", "First") + entry("b", "Second", supersedes="a")
    message = json.dumps({"id": "m", "from": "qa", "type": "fail", "body": "Broken"})
    memory = load(
        tmp_path, {".agents/memory/ledger.jsonl": ledger, ".war-rooms/room-4/channel.jsonl": message}
    )
    assert rows(memory, "uid", "status", "tier", "private") == [
        ["shop.ostwin/c", "active", "project", False],
        ["shop.ostwin/a", "superseded", "project", False],
        ["shop.ostwin/b", "superseded", "project", False],
        ["shop.ostwin.rooms/m", "active", "room", True],
    ]
    assert memory.query(room_id="room-4").body.tolist() == ["Broken"]


def test_overdeck_tiers_markers_and_observations(tmp_path, home):
    fact = {"type": "project", "description": "A fact"}
    seen = [
        {"id": name, "timestamp": f"2026-0{n}-01T00:00:00Z", "summary": name, "sessionId": "s"}
        for n, name in enumerate("ab", 1)
    ]
    reset = [{"scope": "session", "scopeId": "s", "fromTimestamp": "2026-01-15T00:00:00Z"}]
    write(
        home / ".overdeck",
        {
            "context/memory/mine.md": note(type="user", description="Mine"),
            "context/machine-memory/here.md": note(**fact),
            "memory/shop/w1/observations/2026-01-01.jsonl": "\n".join(map(json.dumps, [*seen, seen[1]])),
            "memory/shop/w1/observations/2026-01-01.md": "- a copy",
            "memory/shop/reset-markers.json": json.dumps(reset),
        },
    )
    files = {
        "whole-cents.md": note(**fact),
        "held.md": note(**fact, review="[unindexed]"),
        "README.md": "Hi",
        "sub/x.md": "No",
    }
    write(tmp_path / "shop/.overdeck/memory", files)
    assert rows(memkit.load(tmp_path, home), "uid", "tier", "status", "private") == [
        ["home.overdeck.machine/here", "machine", "active", True],
        ["home.overdeck.operator/mine", "operator", "active", True],
        ["shop.overdeck/held", "project", "review", False],
        ["shop.overdeck/whole-cents", "project", "active", False],
        ["shop.overdeck.observations/a", "session", "archived", True],
        ["shop.overdeck.observations/b", "session", "active", True],
    ]


def test_octo_rules_notes_and_pointers(tmp_path):
    index = (
        "# Notes\n- See `b.md`\n- Plain\n\n## 必须遵守\n- Use a worktree,\n  always.\n  - Nested\n\n"
        "## 触发提醒\n- （触发：deploy、部署）Smoke first.\n"
    )
    memory = load(tmp_path, {"memory/MEMORY.md": index, "memory/b.md": "# Billing\nText"})
    assert rows(memory, "kind", "body", "tags") == [
        ["pointer", "See `b.md`", []],
        ["note", "Plain", []],
        ["always", "Use a worktree,", []],
        ["note", "always.", []],
        ["always", "Nested", []],
        ["triggered", "Smoke first.", ["deploy", "部署"]],
        ["note", "# Billing\nText", []],
    ]
    assert set(memory.records.format) == {"octo"}


def test_claude_takes_no_heading_for_rules_by_accident(tmp_path):
    memory = load(
        tmp_path,
        {".claude/memory/MEMORY.md": "## Database triggers\n- A note\n\n## Always apply\n- A rule\n"},
    )
    assert memory.records.kind.tolist() == ["note", "always"]


def test_wikilinks_resolve_four_ways_and_never_in_code(tmp_path):
    text = "[[by-stem]] [[The Name]] [[by-stem.md]] [[BY_STEM|label]] [[nowhere]] `[[code]]`\n```\n[x](y.md)\n```"
    files = {"MEMORY.md": "", "a.md": text, "by-stem.md": note(name="The Name")}
    links = load(tmp_path, {f".claude/memory/{name}": text for name, text in files.items()}).links
    assert links.target.fillna("").tolist() == [*["shop.claude/by-stem"] * 4, ""]


@pytest.mark.parametrize(
    "value",
    [
        [{"id": "MEM-001", "claim": "Cents"}],
        {"id": "MEM-001", "claim": "Cents"},
        {"version": 1, "memories": [{"id": "MEM-001", "summary": "Cents"}], "other": [{"id": "x"}]},
        {"anything": [{"id": "MEM-001", "claim": "Cents"}]},
        {"MEM-001": {"claim": "Cents"}},
    ],
)
def test_prd_containers(tmp_path, value):
    memory = load(tmp_path, {".prd_plugin/state/memory.json": json.dumps(value)})
    assert rows(memory, "uid", "summary") == [["shop.prd/MEM-001", "Cents"]]


def test_prd_tiers(tmp_path):
    messages = [
        {"id": "MSG-001", "body": "Shared", "visibility": "upstream"},
        {"id": "MSG-002", "body": "Hush"},
    ]
    values = {
        "state/memory.json": [
            {"id": "MEM-001", "claim": "Old", "created_by_agent": "AGENT-002"},
            {"id": "MEM-002", "claim": "New", "supersedes": "MEM-001"},
        ],
        "state/requests.json": [{"id": "REQ-001", "title": "Ask", "thread": {"messages": messages}}],
        "state/tracking-branches/DBR-001.json": {"owner": "w", "changes": []},
        "state/sessions/shared/s.jsonl": {"summary": "Handoff"},
        "state/health.json": [{"message": "A finding, not memory"}],
        "local/sessions/SES-001/events.jsonl": {"id": "OBS-001", "text": "Raw"},
    }
    files = {f".prd_plugin/{path}": json.dumps(value) for path, value in values.items()}
    memory = load(tmp_path, files)
    assert rows(memory, "id", "status", "private") == [
        ["MEM-001", "superseded", False],
        ["MEM-002", "active", False],
        ["REQ-001", "active", False],
        ["MSG-001", "active", False],
        ["MSG-002", "active", True],
        ["state/sessions/shared/s-1", "active", False],
        ["DBR-001", "proposed", False],
    ]
    assert memory.records.author[0] == "AGENT-002"
    assert "Hush" not in memory.public().records.to_csv()
    assert rows(load(tmp_path, files, local=True), "uid", "private")[-1] == ["shop.prd.local/OBS-001", True]


def test_uids_outlast_other_changes_and_repeats_are_numbered(tmp_path):
    before = load(tmp_path, {"memory/MEMORY.md": "- One\n- Two\n- Two\n"}).records.uid.tolist()
    after = load(
        tmp_path, {"memory/MEMORY.md": "# Title\n- Zero\n* One\n- Two\n- Two\n"}
    ).records.uid.tolist()
    assert after[1:] == before
    assert before[2] == before[1] + "~2"


@pytest.mark.parametrize("table", ["records", "stores", "links", "problems", "history", "check", "query"])
def test_empty_tables_have_the_same_dtypes(tmp_path, demo, table):
    empty, full = (
        value() if callable(value := getattr(memory, table)) else value
        for memory in (memkit.load(tmp_path), demo)
    )
    assert (len(empty), len(full) > 0) == (0, True)
    pd.testing.assert_series_equal(empty.dtypes, full.dtypes)


def test_changing_a_frame_changes_no_memory(demo):
    records, expected = demo.records, demo.records
    records.tags[0].append("mine")
    records.meta[0]["mine"] = True
    records.loc[0, "title"] = "Mine"
    pd.testing.assert_frame_equal(demo.records, expected)


def test_the_demo_spans_every_format_and_tier(demo):
    records = demo.records
    assert len(records) > 100
    assert (records.format.nunique(), records.tier.nunique()) == (8, 6)
    assert (records.created.max() - records.created.min()).days >= 180


def test_a_damaged_demo_is_unpacked_again():
    first = memkit.demo()
    write(first.stores.set_index("store").root["rides.claude"], {"MEMORY.md": "damaged"})
    pd.testing.assert_frame_equal(memkit.demo().records, first.records)


def test_the_corpus_loses_no_line_and_is_not_changed(corpus_copy):
    before = tree(corpus_copy)
    memory = memkit.load(corpus_copy)
    records = memory.records.merge(memory.stores[["store", "root"]])
    files = {(f"{root}/{path}") for root, path in zip(records.root, records.path, strict=True)}
    expected = {str(corpus_copy / path) for path in before if path.endswith((".md", ".jsonl"))}
    assert {path.rpartition("/")[2] for path in expected - files} <= {"README.md"}
    for record in records[records.line.eq(1) & records.path.str.endswith(".md")].itertuples():
        with open(f"{record.root}/{record.path}", encoding="utf-8") as file:
            last = file.read().split()[-1]
        assert last in record.body or record.path == "MEMORY.md"
    assert records.uid.is_unique
    assert tree(corpus_copy) == before
