"""OpenClaw, Hermes, and the other tools whose `MEMORY.md` is not Claude Code's."""

from pathlib import Path

import pytest
from support import commit, git, write

import memkit

WORKSPACE = {
    "AGENTS.md": "- Ask before deleting.\n- See USER.md for the allergy.\n- Log to `memory/YYYY-MM-DD.md`.\n",
    "SOUL.md": "Be brief.\n",
    "USER.md": "- **Name:** Ottilie\n\n<!-- observed: 2026-01-02 | status: superseded -->\n- Lives in Graz.\n",
    "MEMORY.md": "- Backups run at two. <!-- trigger: backup, cron -->\n- Ottilie sails.\n\n## Family\n- A twin.\n",
    "memory/2026-03-01-move.md": "Moved the server.\n",
    "memory/2026-03-02.md": "Booked a dentist for Ottilie.\n",
    "memory/imports/claude/MEMORY.md": "- Imported.\n",
    "skills/diary/MEMORY.md": "- A template.\n",
    "README.md": "Unrelated.\n",
}
PROFILE = {
    "memories/MEMORY.md": "Port 80 is taken.\n§\nTwo\nlines § here.\n§\nPort 80 is taken.\n§\nUser has a twin.\n",
    "memories/USER.md": "Lives in Graz.\n",
}
PERSONAL = ("Ottilie", "Graz", "allergy", "twin", "Family", "dentist", "Imported")


def names(memory):
    return sorted(memory.stores["store"])


def findings(memory, check):
    table = memory.check()
    return table[table["check"] == check]


def test_a_workspace_is_its_own_files_and_notes(tmp_path):
    commit(tmp_path / "bot", WORKSPACE)
    memory = memkit.load(tmp_path / "bot")
    records = memory.records.set_index("body")
    assert names(memory) == ["bot.openclaw"]
    assert set(records["path"]) == set(WORKSPACE) - {"README.md", "skills/diary/MEMORY.md"}
    assert records.loc["Moved the server.", "category"] == "log"
    assert str(records.loc["Moved the server.", "created"].date()) == "2026-03-01"
    assert list(records.loc["Backups run at two.", "tags"]) == ["backup", "cron"]
    assert records.loc["Lives in Graz.", "status"] == "superseded"
    assert memory.check().empty
    states = memory.context("bot.openclaw").records
    assert len(states) == len(records)
    assert list(states["visibility"] == "on-demand") == list(states["path"].str.startswith("memory/"))


@pytest.mark.parametrize(("files", "kept"), [(WORKSPACE, "Backups run"), (PROFILE, "Port 80")])
def test_what_tells_of_the_person_is_private_in_a_url_and_in_the_past(tmp_path, files, kept):
    folder = tmp_path / "bot"
    first = commit(folder, files)
    assert memkit.load(folder).public().records.empty
    settings = (
        f'[[source]]\npath = "bot"\npublish = true\n[[source]]\nurl = "{folder.as_uri()}"\npublish = true'
    )
    write(tmp_path, {"memkit.toml": settings})
    loads = [memkit.load(folder), memkit.load(folder.as_uri())]
    git(folder, "rm", "-rq", ".")
    commit(folder, {"main.py": ""})
    for memory in (*loads, memkit.load(folder, at=first)):
        assert list(memory.records["uid"]) == list(loads[0].records["uid"])
        public = memory.public()
        for text in (public.records.to_csv(), public.context(names(memory)[0]).text):
            assert kept in text
            assert [word for word in PERSONAL if word in text] == []


@pytest.mark.parametrize("name", ["MEMORY.md", "AGENTS.md"])
def test_a_long_file_loses_its_middle(tmp_path, name):
    lines = [f"Fact {n:04} 🦞 {'x' * 85}" for n in range(300)]
    lines[200] = "Never push."
    memory = memkit.load(write(tmp_path / "bot", {"SOUL.md": "", "MEMORY.md": "", name: "\n\n".join(lines)}))
    context = memory.context("bot.openclaw")
    body = context.text.removeprefix(f"## {name}\n\n").rstrip()
    assert (19_990 if name == "MEMORY.md" else 12_000) < len(body.encode("utf-16-le")) / 2 <= 20_000
    cut = list(context.records.query("visibility == 'cut'")["body"])
    assert cut == [line for line in lines if line not in body]
    assert (lines[0] in body, lines[-1] in body, lines[200] in body) == (True, True, name == "AGENTS.md")
    (message,) = findings(memory, "over-budget")["message"]
    assert cut[0][:9] in message


def test_the_files_share_a_total_that_settings_can_change(tmp_path):
    settings = (
        "{agents: {list: [{bootstrapMaxChars: 5}], defaults: {model: {}, bootstrapTotalMaxChars: 150,}}}"
    )
    files = {"openclaw.json": settings, "bot/SOUL.md": "x" * 100, "bot/MEMORY.md": "- Lost.\n"}
    memory = memkit.load(write(tmp_path / "state", files))
    assert list(memory.context("bot.openclaw").records["visibility"]) == ["loaded", "cut"]


def test_hermes_loads_every_entry_once_however_full_it_is(tmp_path):
    memory = memkit.load(
        write(tmp_path / "bot", PROFILE | {"config.yaml": "memory:\n  memory_char_limit: 40\n"})
    )
    context = memory.context("bot.hermes")
    assert list(memory.records.query("path == 'MEMORY.md'")["line"]) == [1, 3, 6, 8]
    assert "[100% — 56/40 chars]" in context.text
    assert (context.text.count("Port 80"), set(context.records["visibility"])) == (1, {"loaded"})
    assert list(findings(memory, "over-budget")["path"]) == ["MEMORY.md"]


def test_stores_in_home_places_are_found_and_private(tmp_path, monkeypatch):
    for place in (".openclaw/workspace", ".openclaw/workspace-ops"):
        write(Path.home() / place, WORKSPACE | {"app/memory-bank/a.md": "A note.\n"})
    write(Path.home() / ".hermes/profiles/work", PROFILE)
    monkeypatch.setenv("HERMES_HOME", str(write(tmp_path / "state", PROFILE)))
    monkeypatch.setenv("OPENCLAW_WORKSPACE_DIR", str(write(tmp_path / "desk", {"MEMORY.md": "- A fact.\n"})))
    monkeypatch.chdir(write(tmp_path / "empty", {"main.py": ""}))
    memory = memkit.load()
    assert [name for name in names(memory) if name.startswith("home.")] == [
        "home.hermes", "home.hermes.work", "home.openclaw", "home.openclaw.desk", "home.openclaw.ops",
    ]  # fmt: skip
    assert memory.public().records.empty
    workspace = Path.home() / ".openclaw/workspace"
    assert memkit.load(workspace / "memory").public().records.empty
    assert "openclaw" not in set(memkit.load(workspace, at=commit(workspace)).public().records["format"])


@pytest.mark.parametrize(
    ("place", "scope"),
    [
        (".codex/memories", "codex"),
        (".gemini/tmp/shop/memory", "gemini-shop"),
        (".letta/agents/a1/memory", "letta-a1"),
        ("Code/globalStorage/chat/memory-tool/memories", "vscode"),
        ("basic-memory", "basic-memory"),
    ],
)
def test_other_tools_memory_is_private_notes(place, scope):
    write(Path.home() / place, {"MEMORY.md": "- A.\n" * 300, "b.md": "B.\n", "more/MEMORY.md": "C.\n"})
    memory = memkit.load(Path.home())
    assert (names(memory), len(memory.records)) == ([f"home.notes.{scope}"], 3)
    assert memory.public().records.empty


@pytest.mark.parametrize(
    "files",
    [
        {".claude/memory/MEMORY.md": "- A.\n", ".claude/memory/SOUL.md": "B.\n"},
        {"memory/MEMORY.md": "- A.\n", "memory/2026-03-01.md": "B.\n"},
        {"MEMORY.md": "- [Day](memory/2026-03-01.md)\n", "memory/2026-03-01.md": "B.\n"},
        {"memories/MEMORY.md": "- A.\n", "memories/USER.md": "B.\n", "memories/build.md": "C.\n"},
    ],
)
def test_claude_code_keeps_its_stores(tmp_path, files):
    assert names(memkit.load(write(tmp_path / "shop", files))) == ["shop.claude"]


def test_a_declared_format_wins(tmp_path, monkeypatch):
    settings = {"memkit.toml": '[[source]]\npath = "."\nformat = "claude"\n'}
    monkeypatch.chdir(write(tmp_path / "bot", WORKSPACE | settings))
    assert "bot.claude" in names(memkit.load())
    assert set(memkit.load().stores["format"]) == {"claude"}
