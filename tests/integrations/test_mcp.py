"""The server, through the SDK's real client over standard input and output."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mcp_client import serving
from support import TOKEN, commit, entry, note, tree, write

import memkit
from memkit.formats.ostwin.tools import OstwinTools
from memkit.integrations.mcp_tools import CommonTools, Served

LEDGER = ".agents/memory/ledger.jsonl"
WHO = {"tags": ["api"], "room_id": "room-2", "author_role": "qa", "ref": "EPIC-2"}
FILES = {
    LEDGER: entry("cents", "Amounts are cents.", kind="convention", detail="Never floats."),
    ".claude/memory/MEMORY.md": "- [Hooks](hooks.md)\n- [Gone](gone.md)\n",
    ".claude/memory/hooks.md": note(f"Sign with {TOKEN}. 数据库迁移", description="Webhooks are signed."),
    ".claude/memory/me.md": note(f"Mine: {TOKEN}", type="user", description="Dana has migraines."),
    ".prd_plugin/state/memory.json": "[]\n",
    ".prd_plugin/local/sessions/SES-001/scratch.json": '{"text": "Local migraines."}',
}
CLAIM = {
    "claim": "Cents.",
    "source_refs": ["a.py"],
    "created_from_session": "SES-001",
    "created_by_agent": "A",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory, _session_home):
    folder = write(tmp_path_factory.mktemp("mcp") / "shop", FILES)
    with serving(folder) as agent:
        yield folder, agent


@pytest.fixture
def shop(server):
    """One server for many tests, which also shows that it needs no restart."""
    folder, _ = server
    for name in tree(folder):
        (folder / name).unlink()
    return write(folder, FILES)


@pytest.fixture
def agent(server, shop):
    return server[1]


def test_the_tools_take_ostwins_arguments(agent):
    schemas = {name: tool.input_schema for name, tool in agent.tools().items()}
    expected = {
        "memory_publish": ("kind summary tags room_id author_role ref", "detail supersedes"),
        "memory_query": ("", "tags kind ref room_id author_role exclude_room last_n"),
        "memory_search": ("text", "kind exclude_room max_results"),
        "memory_get_context": ("room_id", "brief_keywords max_entries"),
        "memory_list_memories": ("", "kind"),
    }
    for name, (required, optional) in expected.items():
        assert schemas[name].get("required", []) == required.split()
        assert " ".join(schemas[name]["properties"]).startswith(
            " ".join(f"{required} {optional} store".split())
        )


def test_a_published_entry_is_in_the_ledger_and_can_be_superseded(agent, shop):
    answer = agent.text("memory_publish", kind="interface", summary="POST /pay é", detail='{"a": 1}', **WHO)
    line = json.loads((shop / LEDGER).read_text().splitlines()[-1])
    assert answer == f"published:{line['id']}"
    assert line["id"].startswith("mem-int-")
    assert line == line | WHO | {"kind": "interface", "summary": "POST /pay é", "detail": '{"a": 1}'}
    assert agent.json("memory_query", room_id="room-2") == [line]
    newer = agent.text("memory_publish", kind="interface", summary="PUT /pay", supersedes=line["id"], **WHO)
    assert agent.ids("memory_query", kind="interface") == [newer.removeprefix("published:")]
    assert agent.json("memory_get", uid=line["id"])["status"] == "superseded"
    assert json.loads((shop / ".agents/memory/index.json").read_text())["count"] == 2


@pytest.mark.parametrize(
    ("change", "start"),
    [
        ({"kind": "musing"}, "error:invalid kind"),
        ({"summary": "é" * 2049}, "error:The summary has 4,098 bytes"),
        ({"detail": "x" * 16_385}, "error:The detail has 16,385 bytes"),
        ({"summary": " "}, "error:The summary is empty"),
        ({"detail": TOKEN}, "error:The text for shop.ostwin holds what looks like a credential"),
        ({"store": "shop.claude"}, "error:Name one ostwin store"),
    ],
)
def test_a_refusal_is_text_and_writes_nothing(agent, shop, change, start):
    before = tree(shop)
    assert agent.text("memory_publish", **{"kind": "code", "summary": "x", **WHO, **change}).startswith(start)
    assert tree(shop) == before


def test_parallel_calls_lose_no_entry(agent):
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda n: agent.text("memory_publish", kind="code", summary=n, **WHO), "abcdef")
    assert {f"published:{id}" for id in agent.ids("memory_query", kind="code")} == set(answers)
    assert len(agent.ids("memory_query", kind="code")) == 6


def test_ostwins_bounds_hold_and_other_stores_never_displace_the_ledger(agent, shop):
    write(shop, {LEDGER: "".join(entry(f"m{n}", f"Plan {n}.") for n in range(60))})
    found, cut = agent.result("memory_query").content
    assert [row["id"] for row in json.loads(found.text)] == [f"m{n}" for n in range(50)]
    assert cut.text.startswith("11 later matches were cut")
    assert agent.ids("memory_query", last_n=2) == ["m58", "m59"]
    assert len(agent.json("memory_search", text="plan")) == 10
    assert len(agent.json("memory_search", text="plan", max_results=100)) == 60
    assert len(agent.json("memory_list_memories")) == 61
    lines = agent.text("memory_get_context", room_id="room-2").splitlines()[4:]
    assert lines == [f"- **[EPIC-1]** (room-1): Plan {n}." for n in range(45, 60)]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("memory_query", {}),
        ("memory_list_memories", {"limit": 7}),
        ("memory_search", {"text": "plan", "max_results": 30}),
    ],
)
def test_pages_are_small_and_lead_to_every_entry_once(agent, shop, tool, arguments):
    lines = [entry(f"m{n}", "Plan.", detail="x" * (200_000 if n == 3 else 9000)) for n in range(20)]
    write(shop, {LEDGER: "".join(lines)})
    ids, rest = [], True
    while rest:
        found, *rest = agent.result(tool, store="shop.ostwin", offset=len(ids), **arguments).content
        ids += [row["id"] for row in json.loads(found.text)]
        assert len(found.text) <= 40_000
        assert all(f"offset={len(ids)}." in line.text for line in rest)
    assert sorted(ids) == sorted(f"m{n}" for n in range(20))
    assert agent.text(tool, offset=-1, **arguments).startswith("error:")


def test_a_long_record_comes_in_pieces(agent, shop):
    write(shop, {".claude/memory/long.md": "word " * 12_000})
    first, rest = agent.result("memory_get", uid="long").content
    assert "offset=40000" in rest.text
    whole = json.loads(first.text + agent.text("memory_get", uid="long", offset=40_000))
    assert whole["body"].count("word") == 12_000


def test_a_note_is_saved_as_a_topic_with_its_pointer(agent, shop):
    assert agent.text("memory_save", title="Tax", text="Tax is ten percent.") == "saved:shop.claude/tax"
    assert "(tax.md)" in (shop / ".claude/memory/MEMORY.md").read_text()
    assert agent.ids("memory_search", text="percent") == ["shop.claude/tax"]
    before = tree(shop)
    assert "credential" in agent.text("memory_save", title="Key", text=TOKEN)
    assert "Name one of these" in agent.text("memory_save", title="Tax", text="Ten.", store="shop.nope")
    assert tree(shop) == before


@pytest.mark.parametrize(
    "files",
    [
        {".claude/memory/MEMORY.md": "", "docs/.claude/memory/MEMORY.md": ""},
        {".overdeck/memory/a.md": note(type="project", description="A fact.")},
        {LEDGER: entry("a", "A fact.")},
        {"../home/oacp/projects/shop/memory/project_facts.md": "- A fact.\n"},
    ],
)
def test_a_note_goes_to_the_projects_own_store_and_makes_no_other(monkeypatch, files):
    commit("shop", {"app.py": ""})
    monkeypatch.setenv("OACP_HOME", str(Path("home/oacp").resolve()))
    monkeypatch.chdir(write(Path("shop").resolve(), files))
    memory = memkit.load()
    answer = CommonTools(Served(memory, include_private=False)).memory_save("Tax", "Ten percent.")
    after = memory.reload()
    assert answer.startswith("saved:shop.")
    assert "Ten percent." in str(after.query(uid=answer.split()[0].removeprefix("saved:")).iloc[0].to_dict())
    assert list(after.stores["store"]) == list(memory.stores["store"])


def test_a_note_never_goes_to_a_subagent_unasked():
    commit(".", {".claude/agent-memory/qa/MEMORY.md": "- A fact.\n"})
    tools = CommonTools(Served(memkit.load(), include_private=False))
    with pytest.raises(memkit.RefusedError, match=r"claude\.qa.*memkit init claude"):
        tools.memory_save("Tax", "Ten percent.")


def test_reads_reach_every_store_in_the_shape_of_an_entry(agent):
    (found,) = agent.json("memory_search", text="webhooks")
    assert found == found | {"id": "shop.claude/hooks", "kind": "artifact", "summary": "Webhooks are signed."}
    assert found["detail"] == "Sign with [REDACTED]. 数据库迁移"
    assert agent.ids("memory_search", text="迁移") == ["shop.claude/hooks"]
    assert agent.ids("memory_query", last_n=5) == ["cents", "shop.claude/hooks"]
    assert agent.ids("memory_list_memories", store="shop.ostwin") == ["cents"]
    assert agent.json("memory_get", uid=found["id"])["path"] == "hooks.md"
    assert "Webhooks" in agent.text("memory_get_context", room_id="room-1", brief_keywords=["signed"])


def test_another_writers_changes_show_at_once(agent, shop):
    assert agent.ids("memory_search", text="refunds") == []
    with open(shop / LEDGER, "a") as ledger:
        ledger.write("{torn\n" + entry("new", "Refunds are async."))
    write(shop, {".overdeck/memory/slow.md": note(type="project", description="Refunds take a day.")})
    assert set(agent.ids("memory_search", text="refunds")) == {"new", "shop.overdeck/slow"}
    (shop / ".overdeck/memory/slow.md").unlink()
    assert agent.ids("memory_search", text="refunds") == ["new"]


def test_no_tool_shows_a_private_record_a_secret_or_a_location(agent, shop):
    answers = [
        *(agent.text(tool) for tool in ("memory_query", "memory_list_memories", "memory_check", "prd_find")),
        agent.text("memory_search", text="migraines dana"),
        agent.text("memory_get_context", room_id="room-9"),
        agent.text("memory_get", uid="shop.claude/hooks"),
    ]
    assert [part for part in ("migraines", "me.md", TOKEN, str(shop)) if part in "".join(answers)] == []
    assert agent.text("memory_get", uid="shop.claude/me").startswith("error:No record has the uid")


def test_check_gives_findings_with_their_fix(agent):
    findings = {row["check"]: row for row in agent.json("memory_check", store="shop.claude")}
    assert (findings["broken-link"]["path"], findings["broken-link"]["line"]) == ("MEMORY.md", 2)
    assert findings["secret"]["fix"]


def test_a_tracking_branch_from_open_to_promotion(agent):
    assert agent.json("prd_open_tracking_branch", owner="ana")["id"] == "DBR-001"
    agent.json("prd_update_tracking_branch", id="DBR-001", changes=[{"target": "memory", "record": CLAIM}])
    promoted = agent.json("prd_promote_tracking_branch", id="DBR-001")
    assert promoted["promoted_ids"] == ["MEM-001"]
    assert agent.json("prd_promote_tracking_branch", id="DBR-001") == promoted
    assert agent.json("prd_status")["branches"] == [
        {"id": "DBR-001", "owner": "ana", "status": "promoted", "promoted_ids": ["MEM-001"]}
    ]
    assert agent.ids("prd_find", kind="DBR") == ["DBR-001"]
    assert agent.json("prd_get", id="MEM-001")["claim"] == "Cents."
    assert agent.text("prd_get", id="MEM-002").startswith("error:shop.prd has no record")


def test_include_private_and_read_only(tmp_path):
    shop = write(tmp_path / "shop", FILES)
    before = tree(shop)
    with serving(tmp_path, "shop", "--include-private", "--read-only", "--local") as agent:
        tools = agent.tools()
        assert len(tools) == 10
        assert all(tool.annotations.read_only_hint for tool in tools.values())
        assert agent.result("memory_publish", kind="code", summary="x", **WHO).is_error
        (found,) = agent.json("memory_search", text="migraines")
        assert (found["id"], found["detail"]) == ("shop.claude/me", "Mine: [REDACTED]")
    assert tree(shop) == before


def test_the_first_publish_creates_the_ledger_and_reading_does_not(tmp_path):
    with serving(tmp_path) as agent:
        assert agent.json("memory_query") == []
        assert [name for name in agent.tools() if not name.startswith("memory_")] == []
        assert "no writable store" in agent.text("memory_save", title="Tax", text="Ten percent.")
        assert agent.text("memory_get_context", room_id="room-1") == "No cross-room context available yet."
        assert list(tmp_path.iterdir()) == []
        answer = agent.text("memory_publish", kind="code", summary="x", **WHO)
        assert agent.ids("memory_query") == [answer.removeprefix("published:")]
    assert set(tree(tmp_path)) == {LEDGER, ".agents/memory/index.json"}


@pytest.mark.parametrize(
    ("here", "sources", "owner"),
    [("shop", (".", "../blog"), "shop"), (".", ("oacp", "shop"), "shop"), ("shop", ("../blog",), "blog")],
)
def test_a_publish_goes_to_the_project_and_never_into_another_tools_home(monkeypatch, here, sources, owner):
    top = write(Path.cwd(), {"oacp/org-memory/recent.md": "- Hello.\n", f"blog/{LEDGER}": entry("a", "x")})
    commit("shop", {"app.py": ""})
    monkeypatch.chdir(here)
    tools = OstwinTools(Served(memkit.load(*sources), include_private=False))
    tools.memory_publish("code", "Ours.", **WHO)
    assert [name for name, data in tree(top).items() if b"Ours." in data and "ledger" in name] == [
        f"{owner}/{LEDGER}"
    ]
    assert "Ours." in tools.memory_search("ours")[0]


def test_an_agent_is_told_why_ignored_memory_is_not_served():
    commit(".", {".gitignore": ".claude/\n", ".claude/memory/MEMORY.md": "- Bill in cents\n"})
    served = Served(memkit.load(), include_private=False)
    found, caveat = OstwinTools(served).memory_search("cents")
    assert (found, "--include-private" in caveat) == ("[]", True)
    with pytest.raises(memkit.RefusedError, match="Git ignores"):
        CommonTools(served).memory_save("Tabs", "Use tabs.")
    (found,) = OstwinTools(Served(memkit.load(), include_private=True)).memory_search("cents")
    assert "Bill in cents" in found
