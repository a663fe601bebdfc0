"""Instruction files: how they are read, what each tool is told, and what is lost in silence."""

import json
import re
from pathlib import Path

import pytest
from support import TOKEN, commit, git, note, tree, write

import memkit

LONG = "".join(f"- Shared rule number {n} of the project\n" for n in range(12))
CHAIN = {f"{n}.md": f"Step {n} @{n + 1}.md" for n in range(1, 5)}
COPILOT_RULE = ".github/instructions/a.instructions.md"


def project(files, links=None):
    for link, target in (links or {}).items():
        Path("shop", link).parent.mkdir(parents=True, exist_ok=True)
        Path("shop", link).symlink_to(target)
    commit("shop", {"app.py": "", "setup.py": "", **files})
    return memkit.load("shop")


def told(memory, tool, folder="shop", **options):
    return " ".join(re.findall(r"\bM\d+\b", memory.context_for(tool, folder, **options).text))


def reach(memory, tool):
    table = memory.reach().merge(memory.records[["uid", "path", "title"]]).query("tool == @tool")
    return dict(zip(table.path, table.reach, strict=True))


def found(memory, check):
    return [(f.path, f.severity, f.message) for f in memory.check(select=[check]).itertuples()]


def test_a_record_is_a_section_and_a_file_counts_once():
    agents = "Intro\n\n# Shop\n\n## Tests\n- One\n- Two\n\n#### Deep\nThree\n\n## Empty\n"
    files = {"AGENTS.md": agents + "\n## More\n@docs/a.md", "docs/a.md": "Imported", "docs/b.md": "Not"}
    memory = project(
        {**files, "web/.cursor/rules/r.mdc": "Rule", "node_modules/x/AGENTS.md": "No"},
        {"CLAUDE.md": "AGENTS.md"},
    )
    assert list(zip(memory.records.id, memory.records.line, strict=True)) == [
        ("AGENTS", 1), ("AGENTS-tests", 5), ("AGENTS-more", 14), ("docs/a", 1), ("web/.cursor/rules/r.mdc", 1),
    ]  # fmt: skip
    assert list(memory.stores.store) == ["shop.instructions"]
    assert list(memory.search("three").id) == ["AGENTS-tests"]
    assert set(memory.history().uid) == set(memory.records.uid)


@pytest.mark.parametrize("way", ["url", "past"])
def test_a_remote_or_past_version_has_the_same_links_and_imports(tmp_path, way):
    project(
        {"AGENTS.md": "M1 @docs/a.md", "docs/a.md": "M2", "shared/r.md": "M3"},
        {"CLAUDE.md": "AGENTS.md", ".claude/rules": "../shared"},
    )
    if way == "past":
        git("shop", "rm", "-qr", "AGENTS.md", "docs", "shared")
    memory = memkit.load(f"file://{tmp_path}/shop") if way == "url" else memkit.load("shop", at="HEAD")
    assert told(memory, "claude", None) == "M1 M2 M3"


def test_they_are_private_until_published_and_personal_files_stay_so(home, monkeypatch, cli):
    write(home, {".claude/CLAUDE.md": "hushed M1"})
    project(
        {
            "CLAUDE.md": f"Open M2 {TOKEN}",
            "CLAUDE.local.md": "hushed M3",
            ".gitignore": "GEMINI.md",
            "GEMINI.md": "hushed",
        }
    )
    monkeypatch.chdir("shop")
    assert memkit.load().public().records.empty
    assert 'instructions = "publish"' in cli("build", "-o", "../site").err
    assert memkit.load(instructions="off").stores.query("format == 'instructions'").empty
    memkit.init()
    memory = memkit.load()
    assert list(memory.public().records.body) == ["Open M2 [REDACTED]"]
    assert (told(memory, "claude", "."), told(memory.public(), "claude", ".")) == ("M1 M2 M3", "M2")
    assert list(memory.public().context_for("claude").files.path) == ["CLAUDE.md"]


def test_an_imported_document_stays_one_of_the_teams_pages(cli, monkeypatch):
    project(
        {
            "CLAUDE.md": "@docs/index.md",
            "docs/index.md": "# Guide",
            "mkdocs.yml": "site_name: S\ntheme: {name: material}",
        }
    )
    monkeypatch.chdir("shop")
    cli("build", "-o", "../site")
    assert b"Guide" in tree("../site")["index.html"]


def test_a_folder_of_notes_with_instructions_is_still_notes():
    write("vault", {"CLAUDE.md": "Rules", "a.md": "A", "b/c.md": "C"})
    assert set(memkit.load("vault").records.uid) == {"vault.notes/CLAUDE", "vault.notes/a", "vault.notes/b/c"}


TREE = {
    "AGENTS.md": "M1",
    "CLAUDE.md": "M2\n\n<!-- M90 -->\n\n@docs/a.md and `@docs/b.md`",
    "GEMINI.md": "M3 @./docs/a.md M4",
    "docs/a.md": "M5",
    "docs/b.md": "M91",
    "web/AGENTS.md": "M6",
    "web/CLAUDE.md": "M7",
    "web/app.ts": "",
    ".claude/rules/ts.md": note("M8", paths='["*.ts"]'),
    ".cursor/rules/always.mdc": note("M9", alwaysApply="true"),
    ".cursor/rules/ts.mdc": note("M10", globs="web/**/*.ts, docs/**"),
    ".cursor/rules/asked.mdc": note("M92", description="Billing"),
    ".github/copilot-instructions.md": "M11",
    ".github/instructions/ts.instructions.md": note("M12", applyTo='"**/*.{ts,tsx}"'),
}


@pytest.mark.parametrize(
    ("tool", "options", "markers"),
    [
        ("claude", {}, "M2 M5"),
        ("claude", {"subagent": "Explore"}, ""),
        ("codex", {}, "M1"),
        ("codex", {"folder": "shop/web"}, "M1 M6"),
        ("gemini", {}, "M3 M5 M4"),
        ("cursor", {}, "M1 M2 M90 M9"),
        ("cursor", {"file": "web/app.ts"}, "M1 M2 M90 M9 M10 M6 M7"),
        ("copilot", {}, "M11 M1 M2 M90 M5 M3 M4"),
        ("copilot", {"file": "web/app.ts"}, "M11 M1 M2 M90 M5 M3 M4 M12 M8 M6 M7"),
    ],
)
def test_each_tools_text_in_its_own_order(tool, options, markers):
    assert told(project(TREE), tool, **options) == markers


def test_reach_of_instruction_files():
    memory = project(TREE)
    claude, cursor = reach(memory, "claude"), reach(memory, "cursor")
    paths = ("CLAUDE.md", "docs/a.md", "web/CLAUDE.md", ".claude/rules/ts.md", "AGENTS.md")
    assert [claude[path] for path in paths] == [
        "always", "always", "conditional", "conditional", "never",
    ]  # fmt: skip
    assert (cursor[".cursor/rules/asked.mdc"], reach(memory, "codex")["web/AGENTS.md"]) == (
        "on-demand",
        "conditional",
    )
    assert {"M7", "M8"} <= set(told(memory, "claude", file="web/app.ts").split())


STORE = {
    ".claude/memory/MEMORY.md": "- [A](a.md) M1\n" + "- Filler\n" * 199 + "- [B](b.md) M2\n",
    **{f".claude/memory/{name}.md": name for name in "abc"},
    ".claude/agent-memory/qa/MEMORY.md": "- M3",
}


def test_a_repositorys_memory_loads_only_when_something_brings_it(tmp_path, cli):
    memory = project(STORE)
    reasons = memory.reach().query("tool == 'claude' and uid == 'shop.claude/a'")
    assert (list(reasons.reach), "autoMemoryDirectory" in reasons.reason.iloc[0]) == (["never"], True)
    assert (told(memory, "claude"), told(memory, "claude", subagent="qa")) == ("", "M3")
    assert "loads only through" in cli("init", "claude", "new").err

    setting = json.dumps({"autoMemoryDirectory": str(tmp_path / "shop/.claude/memory")})
    memory = project({".claude/settings.local.json": setting})
    assert [reach(memory, "claude")[f"{name}.md"] for name in "abc"] == ["on-demand", "cut", "never"]
    assert told(memory, "claude") == "M1"


def test_an_imported_index_is_whole_and_a_named_folder_is_on_demand():
    memory = project(
        {**STORE, "CLAUDE.md": "@.claude/memory/MEMORY.md", "AGENTS.md": "Read `.claude/memory/` first."}
    )
    assert (told(memory, "claude"), reach(memory, "claude")["b.md"]) == ("M1 M2", "on-demand")
    assert (reach(memory, "codex")["a.md"], reach(memory, "gemini")["a.md"]) == ("on-demand", "never")
    assert not memory.records.query("format == 'instructions'").path.str.contains("MEMORY").any()


@pytest.mark.parametrize(
    ("files", "path", "cause"),
    [
        ({"CLAUDE.md": "Own words", "AGENTS.md": LONG}, "AGENTS.md", "CLAUDE.md turns off"),
        ({"CLAUDE.md": "@AGENTS.md", "AGENTS.md": LONG}, "AGENTS.md", "subfolder"),
        ({".claude/rules/a.md": note(paths='["./src/**"]')}, ".claude/rules/a.md", "never matches"),
        ({".claude/rules/a.mdc": LONG}, ".claude/rules/a.mdc", "only `.md`"),
        ({".claude/rules/a.md": note(globs="src/**")}, ".claude/rules/a.md", "ignores `globs`"),
        ({".claude/CLAUDE.local.md": LONG}, ".claude/CLAUDE.local.md", "does not look"),
        ({"CLAUDE.md": "@1.md", **CHAIN, "5.md": LONG}, "5.md", "fifth"),
        ({"AGENTS.override.md": "", "AGENTS.md": LONG}, "AGENTS.md", "takes its place"),
        ({".codex/config.toml": "", "CLAUDE.md": LONG}, "CLAUDE.md", "Codex reads AGENTS.md"),
        ({"GEMINI.md": "Own words", "AGENTS.md": LONG}, "AGENTS.md", "only if it is set to"),
        ({"GEMINI.md": "See @a.md.", "a.md": LONG}, "a.md", "keeps its `.`"),
        ({"GEMINI.md": "See @~/a.md"}, "GEMINI.md", "plain text"),
        ({".cursor/rules/a.md": LONG}, ".cursor/rules/a.md", "only `.mdc`"),
        ({".cursor/rules/a.mdc": LONG}, ".cursor/rules/a.mdc", "no frontmatter"),
        ({".cursor/rules/a.mdc": note(alwaysApply='"true"')}, ".cursor/rules/a.mdc", "is not true"),
        ({".cursor/rules/a.mdc": note(globs='["a", "b"]')}, ".cursor/rules/a.mdc", "brackets"),
        ({".cursor/rules/a.mdc": note(description="a --- b", alwaysApply="true")}, ".cursor/rules/a.mdc", "ends its"),
        ({".cursor/rules/a.mdc": note(description=">\n  Text")}, ".cursor/rules/a.mdc", "loses the text"),
        ({".cursorignore": "AGENTS.md", "AGENTS.md": LONG}, "AGENTS.md", ".cursorignore"),
        ({".github/instructions/a.md": LONG}, ".github/instructions/a.md", "*.instructions.md"),
        ({COPILOT_RULE: note(applyTo='["a"]')}, COPILOT_RULE, "VS Code"),
        ({".clinerules/a.md": note(paths="[]")}, ".clinerules/a.md", "paths: []"),
        ({".roorules": LONG, ".roo/rules/a.md": "A"}, ".roorules", "Roo never"),
        ({".kilo/rules/x/a.md": LONG}, ".kilo/rules/x/a.md", "subfolder"),
    ],
)  # fmt: skip
def test_each_silent_loss_is_named(files, path, cause):
    ((place, severity, message),) = found(project(files), "never-loaded")
    assert (place, severity != "error", cause in message) == (path, True, True)


def test_deliberate_copies_are_no_finding_until_they_diverge():
    copies = {"AGENTS.md": LONG, "CLAUDE.md": LONG, ".cursor/rules/a.mdc": note(LONG, alwaysApply="true")}
    assert project(copies).check().empty
    memory = project({"CLAUDE.md": LONG.replace("number 3", "number three")})
    assert [(f.check, f.path, f.line) for f in memory.check().itertuples()] == [
        ("diverged-copies", "CLAUDE.md", 4)
    ]


def test_codexs_cap_is_shared_and_names_the_sections_lost():
    memory = project(
        {"AGENTS.md": "x" * 32_740, "web/AGENTS.md": "## Kept\nM1\n\n## Lost\nA long line of M2\n"}
    )
    ((path, severity, message),) = found(memory, "over-budget")
    assert (path, severity, message.endswith('1 section: "Lost"')) == ("web/AGENTS.md", "warning", True)
    assert told(memory, "codex", "shop/web") == "M1"


def test_a_missing_import_is_a_broken_link_but_a_name_is_not():
    memory = project({"CLAUDE.md": "Ask @dana about @types/node.\n\nSee @docs/gone.md and @~/mine.md"})
    assert [(f.check, f.line, f.severity) for f in memory.check().itertuples()] == [
        ("broken-link", 3, "warning")
    ]


def test_the_command(cli):
    project(TREE)
    table = cli("context", "shop").out
    assert [line.split()[1] for line in table.splitlines()[1:]] == [
        "claude",
        "codex",
        "gemini",
        "cursor",
        "copilot",
    ]
    result = cli("context", "--for", "codex", "--in", "shop/web")
    assert (result.out.split(), "web/AGENTS.md: in the working folder" in result.err) == (["M1", "M6"], True)
    assert "Use one of" in cli("context", "shop", "--for", "emacs").err


def test_what_only_a_personal_file_leads_to_is_personal():
    project({".gitignore": "*.local.md\nweb/CLAUDE.md", "CLAUDE.md": "M1 @both.md", "both.md": "M2"})
    write("shop", {"CLAUDE.local.md": "M3 @mine.md @both.md", "mine.md": "M4 @deep.md", "deep.md": "M5"})
    write("shop", {"web/linked.md": "M6"})
    Path("shop/web/CLAUDE.md").symlink_to("linked.md")
    memory = memkit.load("shop", instructions="publish")
    assert len(memory.records) == 6
    assert sorted(memory.public().records.path) == ["CLAUDE.md", "both.md"]


def test_a_public_view_is_a_teammates():
    project({".gitignore": "*.local.md\n*.override.md", "AGENTS.md": f"M1\n{LONG}"})
    write("shop", {"CLAUDE.local.md": "M2 See AGENTS.md", "AGENTS.override.md": "M3"})
    memory = memkit.load("shop", instructions="publish")
    assert (told(memory, "claude"), told(memory, "codex"), len(found(memory, "never-loaded"))) == (
        "M2",
        "M3",
        2,
    )
    public = memory.public()
    assert (told(public, "claude"), told(public, "codex"), found(public, "never-loaded")) == ("M1", "M1", [])
    assert not public.reach().reason.str.contains("local|override").any()


def test_a_personal_file_among_notes_is_private():
    write("vault", {"CLAUDE.md": "Ours", "CLAUDE.local.md": "Mine", "a.md": "A note", "b.md": "Another"})
    assert sorted(memkit.load("vault").public().records.path) == ["a.md", "b.md"]
    published = memkit.load("vault", instructions="publish").public()
    assert sorted(published.records.path) == ["CLAUDE.md", "a.md", "b.md"]


def test_a_loss_is_reported_once_and_not_for_other_projects_files():
    files = {"CLAUDE.md": "@a.mdc and @./rules/a.mdc", "a.mdc": "A rule", "AGENTS.md": "Other words"}
    memory = project({**files, "vendor/x/AGENTS.md": "Their words"}, {"rules": "."})
    assert dict(memory.check(select=["never-loaded"])[["path", "fix"]].values) == {
        "AGENTS.md": "Add the line `@AGENTS.md` to CLAUDE.md.",
        "a.mdc": "Import a `.md` file instead.",
    }
    assert len(found(memory, "never-loaded")) == 2


def test_the_costs_are_those_of_the_working_folder(monkeypatch):
    memory = project({"AGENTS.md": "M1", "web/AGENTS.md": "M2"})
    monkeypatch.chdir("shop/web")
    assert memory.start_costs().set_index("tool").files["codex"] == 2


def test_a_build_counts_only_the_sections_that_the_setting_would_publish():
    memory = project({"CLAUDE.md": "Shared words", "CLAUDE.local.md": "My own words"})
    assert memkit.build(memory, "public").instructions == 1
