import json
import re
from pathlib import Path

import pytest
from support import commit, entry, event, git, note, write

import memkit
from memkit.formats.octo.find import id_slug, path_slug

STORE = {".claude/memory/MEMORY.md": "- A note\n"}


def names(*sources):
    return memkit.load(*sources).stores.store.tolist()


def test_a_folder_is_searched_but_not_its_dependencies(tmp_path):
    files = [
        "a/.claude/agent-memory/qa",
        "a/.claude/agent-memory-local/qa",
        "b/memory",
        "a/node_modules/x/memory",
        "a/.git/memory",
        "env/lib/memory",
    ]
    write(tmp_path, {**{f"{folder}/MEMORY.md": "- Note" for folder in files}, "env/pyvenv.cfg": ""})
    assert names(tmp_path, tmp_path / "b") == ["a.claude.qa", "a.claude.qa-local", "b.claude"]


def test_any_named_folder_of_markdown_is_notes(tmp_path):
    assert names(write(tmp_path / "wiki", {"deep/a.md": "Text"})) == ["wiki.notes"]


def test_clones_and_worktrees_count_once_under_the_remotes_name(tmp_path):
    commit(tmp_path / "checkout", STORE)
    git(tmp_path, "clone", "-q", "checkout", "copy")
    git(tmp_path / "checkout", "worktree", "add", "-q", "../a-worktree")
    git(tmp_path / "checkout", "remote", "add", "origin", "https://me:hunter2@example.com/team/shop.git")
    (store,) = memkit.load(tmp_path).stores.itertuples()
    assert (store.store, Path(store.root).parts[-3]) == ("shop.claude", "checkout")
    assert store.remote == "https://example.com/team/shop.git"


def test_namesakes_both_load_with_a_problem(tmp_path):
    memory = memkit.load(write(tmp_path / "a/shop", STORE), write(tmp_path / "b/shop", STORE))
    assert memory.records.uid.nunique() == 2
    assert "`project`" in memory.problems.message[0]


@pytest.mark.parametrize(
    ("variable", "files", "expected"),
    [
        ("OACP_HOME", event("20260101-a", "Text"), "org.oacp"),
        ("AGENT_MEMORY_HOME", event("20260101-a", "Text"), "org.oacp"),
        ("AGENT_OS_ROOT", {".agents/memory/ledger.jsonl": entry("a", "Text")}, "place.ostwin"),
        ("WARROOMS_DIR", {"room-1/channel.jsonl": '{"body": "Hi"}'}, "place.ostwin.rooms"),
        (
            "OVERDECK_HOME",
            {"context/memory/a.md": note(type="user", description="Me")},
            "home.overdeck.operator",
        ),
        ("CLAUDE_CONFIG_DIR", {"agent-memory/qa/MEMORY.md": "- Note"}, "home.claude.qa"),
    ],
)
def test_each_tools_variable(home, monkeypatch, variable, files, expected):
    write(home / "place", files)
    assert names() == []
    monkeypatch.setenv(variable, str(home / "place"))
    assert names() == [expected]


def test_oacp_binding_marker_and_default(tmp_path, home):
    for name in ("oacp", "marked", "bound"):
        write(
            home / name,
            {f"projects/{name}/memory/project_facts.md": "- Fact", f"projects/{name}/workspace.json": "{}"},
        )
    assert names() == ["oacp.oacp"]
    (tmp_path / ".oacp").symlink_to(home / "marked/projects/marked/workspace.json")
    assert names() == ["marked.oacp"]
    write(tmp_path, {".agent-memory.json": json.dumps({"schema_version": 1, "home": str(home / "bound")})})
    assert names() == ["bound.oacp"]
    write(tmp_path, {".agent-memory.json": "{"})
    with pytest.raises(memkit.MemkitError, match="malformed"):
        names()


def test_home_stores_are_private_and_never_named_by_a_path(tmp_path, home):
    (project := tmp_path / "my.shop").mkdir()
    encoded = re.sub(r"[^A-Za-z0-9]", "-", str(project))
    folders = [f".claude/projects/{encoded}/memory", ".claude/projects/-Users-bo-code-gone/memory"]
    folders += [f".octo/memories/{path_slug(path)}" for path in (home, project)]
    write(home, {f"{folder}/MEMORY.md": "- Note" for folder in folders})
    memory = memkit.load()
    assert memory.stores.store.tolist() == [
        "gone.claude.personal",
        "home.octo",
        "my-shop.octo",
        "my.shop.claude.personal",
    ]
    assert memory.public().records.empty
    write(
        tmp_path, {"memkit.toml": f'[[source]]\npath = "~/{folders[0]}"\npublish = true\nproject = "shop"\n'}
    )
    assert memkit.load().public().records.store.tolist() == ["shop.claude.personal"]


def test_claudes_moved_folder_is_found_and_private(home):
    write(home, {".claude/settings.json": '{"autoMemoryDirectory": "~/brain"}', "brain/MEMORY.md": "- Note"})
    assert memkit.load().records.private.tolist() == [True]


def test_octo_slugs():
    assert path_slug(Path("/srv/code/My Shop")) == "my-shop-b80710c8"
    assert id_slug({"id": "g-1a2b3c4d", "working_dir": "/x/shop"}) == "shop-p996140b9"


def test_finding_nothing_says_where_it_looked(cli, home):
    result = cli("ls")
    assert result.status == 2
    assert str(home / ".octo/memories") in result.err
    assert "--demo" in result.err


def test_a_missing_source_is_a_built_in_error():
    with pytest.raises(FileNotFoundError, match="nowhere"):
        memkit.load("nowhere")


def test_settings_are_found_upward_and_also_cover_named_paths(tmp_path, monkeypatch):
    settings = '\ufeff[[source]]\r\npath = "facts"\r\nformat = "overdeck"\r\nprivate = ["hr-*"]\r\n'
    write(tmp_path, {"memkit.toml": settings, "facts/a.md": note(), "facts/hr-pay.md": note(), "deep/x": ""})
    monkeypatch.chdir(tmp_path / "deep")
    for memory in (memkit.load(), memkit.load("../facts")):
        assert memory.public().records.uid.tolist() == ["facts.overdeck/a"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sauce = 1", "no key `sauce`. The keys are: role, agent"),
        (
            '[[source]]\npath = "."\nprivat = []',
            "in `source[0]`, there is no key `privat`. The keys are: path",
        ),
        (
            '[[source]]\npath = "."\nprivate = "a"',
            "in `source[0].private`, it must be a list in brackets, not text",
        ),
        ("[[source]]", "either `path` or `url`"),
        ("[source]", "double brackets"),
        ('role = "boss"', "agent, coordinator"),
        ("role = ", "not valid TOML"),
    ],
)
def test_bad_settings_name_the_file_and_the_cause(tmp_path, cli, text, cause):
    write(tmp_path, {"memkit.toml": text})
    result = cli("ls")
    assert (result.status, "memkit.toml" in result.err, cause in result.err) == (2, True, True)
