"""Skills, subagents and commands: how they are read, listed and checked.

Expected listings are what the real programs sent; `make conformance` compares many more.
"""

import json
from pathlib import Path

import pytest
from support import commit, git, note, tree, write

import memkit

SKILL = ".claude/skills/deploy/SKILL.md"


def project(files, links=None, **options):
    for link, target in (links or {}).items():
        Path("shop", link).parent.mkdir(parents=True, exist_ok=True)
        Path("shop", link).symlink_to(target)
    commit("shop", {"app.py": "", "setup.py": "", **files})
    return memkit.load("shop", **options)


def skill(name="deploy", description="Ships it", body="Body.", **fields):
    return note(body, name=name, description=description, **fields)


def lines(memory, tool, **options):
    return memory.context_for(tool, "shop", **options).text.split("\n")


def reach(memory, tool):
    table = memory.reach().merge(memory.records[["uid", "path"]]).query("tool == @tool")
    return {row.path: (row.reach, row.reason) for row in table.itertuples()}


def found(memory, check):
    return [(f.path, f.severity, f.message, f.fix) for f in memory.check(select=[check]).itertuples()]


def many_skills(number, folder=".claude"):
    return {f"{folder}/skills/s{n:03}/SKILL.md": skill(f"s{n:03}", "y" * 900) for n in range(number)}


def test_each_definition_is_one_record_and_a_skill_brings_the_files_that_it_points_to():
    memory = project({
        SKILL: skill(body="See [steps](references/steps.md), `${DIR}/more.md` and docs/guide.md."),
        ".claude/skills/deploy/references/steps.md": "Then ../../shared/last.md",
        ".claude/skills/deploy/more.md": "More",
        ".claude/skills/deploy/unnamed.md": "No",
        ".claude/skills/shared/last.md": "Last",
        "docs/guide.md": "No",
        ".github/agents/dev.agent.md": note(description="Codes"),
        ".codex/agents/qa.toml": 'name = "qa"\ndescription = "Tests"\ndeveloper_instructions = "Test it."',
        ".gemini/commands/ship.toml": 'prompt = "Ship."',
        ".claude/output-styles/terse.md": note("Be brief.", name="Terse"),
        ".claude/output-styles/unused.md": "No",
        ".claude/settings.json": '{"outputStyle": "Terse"}',
    })  # fmt: skip
    assert memory.records[["kind", "title", "summary"]].fillna("").values.tolist() == [
        ["instruction", ".claude/output-styles/terse.md", ""],
        ["skill", "deploy", "Ships it"],
        ["skill", "deploy/more", ""],
        ["skill", "deploy/references/steps", ""],
        ["skill", "shared/last", ""],
        ["subagent", "qa", "Tests"],
        ["command", "ship", ""],
        ["subagent", "dev", "Codes"],
    ]
    assert memory.public().records.empty
    assert len(memkit.load("shop", instructions="publish").public().records) == 8
    assert memory.search("tests").uid[0] == "shop.instructions/.codex/agents/qa"
    assert "Be brief." in lines(memory, "claude")


@pytest.mark.parametrize("at", [None, "HEAD"])
def test_links_to_skills_and_subagents_are_followed_on_disk_and_in_the_past(at):
    files = {"library/deploy/SKILL.md": skill(body="See steps.md"), "library/deploy/steps.md": "Steps"}
    links = {
        ".claude/skills": "../.agents/skills",
        ".agents/skills/deploy": "../../library/deploy",
        ".claude/agents/dev.md": "../../library/dev.md",
    }
    memory = project(files | {"library/dev.md": skill("dev", "Codes")}, links, at=at)
    assert memory.records.kind.tolist() == ["skill", "skill", "subagent"]
    assert {"- deploy: Ships it", "- dev: Codes (Tools: All tools)"} <= set(lines(memory, "claude"))
    assert reach(memory, "claude")["library/deploy/steps.md"] == ("on-demand", "a skill points to it")


def test_each_tool_lists_its_own_folders_in_its_own_form():
    memory = project({
        SKILL: skill("ship", when_to_use="on <Friday>"),
        ".claude/commands/git/tidy.md": "# Tidy up\n\nText",
        ".claude/agents/dev.md": skill("dev", "Codes", tools="Read, Bash(git *)"),
        ".agents/skills/test/SKILL.md": skill("test", "Tests it"),
    })  # fmt: skip
    assert [line for line in lines(memory, "claude") if line.startswith("- ")] == [
        "- dev: Codes (Tools: Read, Bash(git *))",
        "- deploy (ship): Ships it - on &lt;Friday&gt;",
        "- git:tidy: Tidy up",
    ]
    assert lines(memory, "codex")[1:] == ["- test: (file: r1/test/SKILL.md)"]
    assert [line.strip() for line in lines(memory, "gemini") if "<name>" in line] == ["<name>test</name>"]
    assert {"- **dev**: Codes", "  <name>ship</name>", "  <name>test</name>"} <= set(lines(memory, "copilot"))
    assert memory.context_for("claude", "shop").files.path.tolist() == [
        ".claude/agents/",
        ".claude/skills/",
        ".claude/commands/",
    ]
    assert (memory.start_costs().tokens > 0).all()


def test_reach_says_how_a_skill_is_listed():
    names = ("deploy", "bare", "web", "manual")
    paths = [f".claude/skills/{name}/SKILL.md" for name in names]
    texts = [
        skill(),
        skill("bare"),
        skill("web", paths="web/**"),
        skill("manual", **{"disable-model-invocation": "true"}),
    ]
    others = {"api/.claude/skills/inner/SKILL.md": skill("inner"), ".gemini/skills/g/SKILL.md": skill("g")}
    settings = {".claude/settings.json": '{"skillOverrides": {"bare": "name-only"}}'}
    memory = project(dict(zip(paths, texts, strict=True)) | others | settings)
    assert [reach(memory, "claude")[path] for path in (*paths, *others)] == [
        ("on-demand", "listed at start with its description, and loaded when it is used"),
        ("on-demand", "name only, by the setting `skillOverrides`"),
        ("conditional", "listed once a file matching web/** is read"),
        ("on-demand", "not listed, so it loads only when the user calls it"),
        ("conditional", "listed once a file in api/ is read"),
        ("never", "Claude Code does not look for a skill there"),
    ]
    assert "- web: Ships it" not in lines(memory, "claude")
    assert "- web: Ships it" in lines(memory, "claude", file="web/a.ts")


def test_the_budget_drops_descriptions_and_a_check_says_which():
    memory = project(many_skills(30) | {"CLAUDE.md": "Rule"})
    listed = [line for line in lines(memory, "claude") if line.startswith("- s")]
    assert listed[25:] == [f"- s025: {'y' * 900}", "- s026", "- s027", "- s028", "- s029"]
    assert reach(memory, "claude")[".claude/skills/s029/SKILL.md"][0] == "cut"
    ((path, severity, message, _),) = found(memory, "over-budget")
    assert (path, severity) == (".claude/skills/s026/SKILL.md", "warning")
    assert message.startswith("Claude Code cannot tell when to use 4 of 30 skills")


def test_a_subagent_gets_its_own_prompt_and_the_skills_that_it_names():
    memory = project({
        "CLAUDE.md": "House rule",
        SKILL: skill(body="Whole skill"),
        ".claude/agents/dev.md": skill("dev", "Codes", "Own prompt", skills="[deploy]", tools="Read"),
    })  # fmt: skip
    text = memory.context_for("claude", "shop", subagent="dev").text
    assert text.index("Own prompt") < text.index("House rule") < text.index("Whole skill")
    assert "Ships it" not in text
    assert "Own prompt" not in lines(memory, "claude")


def test_own_and_plugin_skills_count_but_stay_private(home):
    plugin = home / ".claude/plugins/cache/market/tool/1"
    write(plugin, {"skills/lint/SKILL.md": skill("lint", "From a plugin")})
    write(home / ".claude", {
        "skills/deploy/SKILL.md": skill(description="My own way"),
        "settings.json": '{"enabledPlugins": {"tool@market": true}}',
        "plugins/installed_plugins.json": json.dumps({"plugins": {"tool@market": [{"installPath": str(plugin)}]}}),
    })  # fmt: skip
    memory = project({SKILL: skill()}, instructions="publish")
    assert lines(memory, "claude")[1:] == ["- deploy: My own way", "- tool:lint: From a plugin"]
    assert lines(memory.public(), "claude")[1:] == ["- deploy: Ships it"]
    assert "~/.claude/skills/deploy/SKILL.md has the same name" in found(memory, "name-clash")[0][2]
    assert found(memory.public(), "name-clash") == []
    own = memkit.load(home / ".claude", instructions="publish").records
    assert own[["kind", "private"]].values.tolist() == [["skill", True]]


def test_what_files_cannot_show_is_named_and_never_run(cli):
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ran"}]}]}
    settings = {"hooks": hooks, "enabledPlugins": {"tool@market": True}}
    memory = project({"CLAUDE.md": "Rule", ".claude/settings.json": json.dumps(settings)})
    assert memory.context_for("claude", "shop").uncounted == [
        "fixed: Claude Code's own prompt, tools and bundled skills",
        "unknown: what the SessionStart hooks in .claude/settings.json print",
        "unknown: enabled plugins whose files are not at hand: tool@market",
    ]
    assert "not counted, unknown: what the SessionStart" in cli("context", "--for=claude", "--in=shop").err
    assert list(Path().rglob("ran")) == []


@pytest.mark.parametrize(
    ("path", "text", "cause", "fix"),
    [
        (".claude/skills/deploy.md", skill(), "a skill is a folder", ".claude/skills/deploy/SKILL.md"),
        (".claude/skills/ops/deploy/SKILL.md", skill(), "only the folders directly", ".claude/skills/deploy"),
        (".claude/skills/deploy/skill.md", skill(), "is called skill.md", "SKILL.md"),
        (".claude/skills/deploy/SKILLS.md", skill(), "is called SKILLS.md", "SKILL.md"),
        (SKILL, skill(description='"a" b\n  c: d'), "its first line in place", "`|`"),
        (".codex/agents/qa.toml", 'name = "qa"', "lacks `name`, `description`", "all three"),
        (".claude/skill/deploy/SKILL.md", skill(), "no tool looks in", ".claude/skills"),
        (".claude/agents/dev.md", note(description="Codes"), "needs a `name`", "name: dev"),
        (".claude/agents/dev.md", skill("dev", "a\n<example>\nuser: x"), "not valid YAML", "`|`"),
        (".github/skills/deploy/SKILL.md", skill(description="Use: now"), "not valid YAML", "quotes"),
        (".gemini/skills/deploy/SKILL.md", "No frontmatter", "needs a `name`", "frontmatter"),
        (".agents/skills/deploy.md", skill(), "a skill is a folder", "deploy/SKILL.md"),
    ],
)
def test_a_definition_that_its_tool_drops_gets_its_cause_and_fix(path, text, cause, fix):
    (finding,) = found(project({path: text}), "not-listed")
    assert finding[:2] == (path, "warning")
    assert (cause in finding[2], fix in finding[3]) == (True, True)


def test_what_is_deliberate_is_not_reported():
    memory = project({
        SKILL: skill(body="Copy templates/SKILL.md. Save to `docs/plan-[topic].md` and `docs/notes.md`."),
        ".claude/skills/deploy/templates/SKILL.md": skill("NAME"),
        ".claude/skills/README.md": "About",
        ".claude/skills/_archive/old/SKILL.md": skill("old"),
        ".claude/agents/template.md": "Fill this in",
        ".claude/agents/README.md": "About",
        ".claude/agents/dev/references/list.md": "A list",
        ".github/skills/deploy/SKILL.md": skill(description="For Copilot"),
        ".agents/skills/group/deep/SKILL.md": skill("deep"),
        "docs/agents.md": "About agents",
        "tests/fixtures/x/.claude/skills/flat.md": "A test's",
    })  # fmt: skip
    assert memory.check().message.tolist() == []


def test_two_of_one_name():
    memory = project({
        SKILL: skill(),
        ".claude/commands/deploy.md": "Another way",
        ".claude/agents/a.md": skill("dev", "One"),
        ".claude/agents/b.md": skill("dev", "Two"),
    })  # fmt: skip
    assert [finding[0] for finding in found(memory, "name-clash")] == [
        ".claude/agents/a.md",
        ".claude/commands/deploy.md",
    ]


def test_what_definitions_cite_is_compared_with_the_code():
    cites = "Run `scripts/check.sh`. Use `Select-String` in `plans/`, and call `load_all_rates`."
    files = {"scripts/check.sh": "load_all_rates() {\n  Select-String\n}", "plans/a.txt": "a"}
    commit("shop", files | {".claude/agents/dev.md": skill("dev", body=cites), SKILL: skill(body=cites)})
    git("shop", "rm", "-r", "scripts", "plans")
    findings = project({}).check()
    assert (
        sorted(findings.message.str.extract("`(.*?)`")[0])
        == ["load_all_rates"] * 2 + ["scripts/check.sh"] * 2
    )


def test_history_and_comparison_cover_them(cli):
    commit("shop", {SKILL: skill()})
    git("shop", "checkout", "-b", "work")
    memory = project({SKILL: skill(description="Ships it, and then says much more about how")})
    assert memory.history().change.tolist() == ["added", "edited"]
    assert "Claude Code" in cli("compare", "main", "shop").out


def test_a_definition_can_be_edited_and_retired():
    memory = project({SKILL: skill(), ".claude/agents/dev.md": skill("dev")})
    before = tree("shop")
    subagent, deploy = memory.records.uid
    memory.plan().edit(deploy, summary="New", body="Other.").retire(subagent).apply()
    assert Path("shop", SKILL).read_text() == skill(description="New", body="Other.")
    assert not Path("shop/.claude/agents/dev.md").exists()
    memkit.undo()
    assert tree("shop") == before


def test_a_heavy_start_names_its_three_largest_parts():
    files = {
        "CLAUDE.md": f"@docs/big.md\n\n## Release\n{'word ' * 2000}",
        "docs/big.md": "word " * 4000,
        ".claude/rules/style.md": "word " * 3000,
        ".claude/rules/small.md": "word",
    }
    ((_, severity, message, fix),) = found(project(files), "heavy-start")
    assert severity == "note"
    assert "docs/big.md (5,000), .claude/rules/style.md (3,750)" in message
    assert all(words in fix for words in ("without `@`", "`paths`", '"Release"'))
    write(".", {"memkit.toml": "[check]\nstart_tokens = 20000"})
    assert found(memkit.load("shop"), "heavy-start") == []


def test_a_skills_own_files_are_checked():
    body = "Read [forms](references/froms.md), then run `python ${CLAUDE_SKILL_DIR}/scripts/fill.py`."
    own = {
        ".claude/skills/deploy/references/forms.md": "Forms",
        ".claude/skills/deploy/scripts/fill.py": "x = 1",
    }
    commit("shop", own | {SKILL: skill(body=body)})
    git("shop", "rm", "-r", ".claude/skills/deploy/scripts")
    assert project({}).check().check.tolist() == ["broken-link", "missing-source"]
