"""Trees for Gemini CLI and Copilot, and for the skills, subagents and commands of all four programs."""

import json
import random

from cases import IMPORTS, M, everywhere, rule
from trees import GEMINI_SET_UP, Start, Tree

TOOLS = ("claude", "codex", "gemini", "copilot")
FOLDERS = (".claude", ".agents", ".codex", ".gemini", ".github", ".cursor", ".copilot")
AT_THE_ROOT = (Start(),)
NESTED = (Start(), Start("a/b/c"), Start(file="a/b/x.ts"), Start("a", "a/b/c/x.ts"), Start("a", "d/x.ts"))
TRUSTED = {"~/.codex/config.toml": '[projects."$TOP/work/repo"]\ntrust_level = "trusted"\n'}
PATTERNS = [
    '"**"', '"**/*"', '"*"', '"*.py"', '"**/*.py"', '"sub/**"', '"sub/*.py"', '"sub"', '"sub/"', '"./sub/**"',
    '"/sub/**"', '"**/*.{ts,py}"', '"a/**, sub/**"', '["sub/**"]', "**/*.py", '"SUB/**"', '"**, a/**"', '""',
    '"x.py"', '"d/*.py"', '"sub/**/*.{css,{ts,py}}"',
]  # fmt: skip


def tree(tool, name, files, starts=AT_THE_ROOT, **options):
    set_up = {"gemini": GEMINI_SET_UP, "codex": TRUSTED}.get(tool, {})
    return Tree(tool, name, set_up | files, starts, **options)


def defined(name=None, more="", description="§"):
    fields = [name and f"name: {name}", description and f"description: {description}", more]
    return rule("\n".join(filter(None, fields)))


def skill(tool, name, **fields):
    """Codex lists only a skill's name, so there the name has a marker."""
    return defined(f"{name}-§" if name and tool == "codex" else name, **fields)


def _places():
    for tool in TOOLS:
        files = {}
        for number, top in enumerate(("", "~/", "a/", "a/b/", "../")):
            for folder in FOLDERS:
                name = f"{folder[1:]}{number}"
                files[f"{top}{folder}/skills/{name}/SKILL.md"] = skill(tool, name)
                files[f"{top}{folder}/agents/{name}.md"] = defined(f"agent-{name}")
                files[f"{top}{folder}/commands/command-{name}.md"] = defined()
            toml = f'name = "t{number}"\ndescription = "§"\ndeveloper_instructions = "§"\n'
            files[f"{top}.codex/agents/t.toml"] = toml
        yield tree(tool, "definitions-places", files, (Start(), Start("a"), Start(file="a/b/x.ts")))
        clashing = [f"{top}{folder}" for top in ("", "~/") for folder in FOLDERS]
        files = {f"{folder}/skills/s/SKILL.md": skill(tool, "s") for folder in clashing}
        files |= {f"{folder}/agents/s.md": defined("s") for folder in clashing}
        yield tree(tool, "definitions-clash", files | {".claude/commands/s.md": defined()})


def _skill_shapes(tool):
    def named(name, **fields):
        return skill(tool, name, **fields)

    return {
        "plain/SKILL.md": named("plain"),
        "plain/inner/SKILL.md": named("inner"),
        "folder/SKILL.md": named("other"),
        "unnamed/SKILL.md": named(None),
        "undescribed/SKILL.md": named("undescribed", description=None),
        "bare/SKILL.md": "§\n\n§\n",
        "lower/skill.md": named("lower"),
        "a/b/SKILL.md": named("deep"),
        "flat.md": named("flat"),
        ".hidden/SKILL.md": named("hidden"),
        "when/SKILL.md": named("when", more="when_to_use: §"),
        "off/SKILL.md": named("off", more="disable-model-invocation: true"),
        "quoted/SKILL.md": named("quoted", more='disable-model-invocation: "true"'),
        "paths/SKILL.md": named("paths", more="paths: src/**"),
        "colon/SKILL.md": named("colon", description="Use: § when: x"),
        "block/SKILL.md": named("block", description="|\n  §\n\n  §"),
        "long/SKILL.md": named("long", description=f"§ {'y' * 1400} § {'y' * 200} §"),
        "twin-1/SKILL.md": named("twin"),
        "twin-2/SKILL.md": named("twin"),
        "Up_Case/SKILL.md": named("Up_Case"),
        "mark/SKILL.md": "\ufeff" + named("mark"),
        "crlf/SKILL.md": named("crlf").replace("\n", "\r\n"),
        "late/SKILL.md": "\n" + named("late"),
        "linked": "-> ../../elsewhere/linked",
        "../../elsewhere/linked/SKILL.md": named("linked"),
        "policy/SKILL.md": named("policy"),
        "policy/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
    }


SUBAGENT_SHAPES = {
    "file.md": defined("other"),
    "unnamed.md": defined(),
    "file.prompt.md": defined("prompt"),
    "undescribed.md": defined("undescribed", description=None),
    "bare.md": M,
    "group/deep.md": defined("deep"),
    "tools.md": defined("tools", "tools: Read, Grep"),
    "colour.md": defined("colour", "color: red"),
    "long.md": defined("long", description=f"§{'z' * 4000}§"),
    "twin-1.md": defined("twin"),
    "twin-2.md": defined("twin"),
    "off.md": defined("off", "disable-model-invocation: true"),
    "block.md": defined("block", description="|\n  §\n  §"),
    "colon.md": defined("colon", description="Use: § when: x"),
    "broken.md": defined("broken", description='a: §\n<example>\nuser: "x"\n</example>'),
}
COMMAND_SHAPES = {
    "group/one.md": defined(),
    "bare.md": "# §\n\n§\n",
    "named.md": defined("zz"),
    "off.md": defined(more="disable-model-invocation: true"),
    "folder/SKILL.md": defined(),
    "folder/beside.md": defined(),
    "text.txt": defined(),
}


def inside(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def _shapes():
    for tool, folder in zip(TOOLS, (".claude", ".agents", ".gemini", ".github"), strict=True):
        starts = (Start(), Start(file="src/x.ts"))
        yield tree(tool, "skill-shapes", inside(f"{folder}/skills", _skill_shapes(tool)), starts)
    for tool, folder in (("claude", ".claude"), ("gemini", "~/.gemini"), ("copilot", ".github")):
        yield tree(tool, "subagent-shapes", inside(f"{folder}/agents", SUBAGENT_SHAPES))
        yield tree(tool, "command-shapes", inside(".claude/commands", COMMAND_SHAPES))


def _budgets():
    rng = random.Random("budgets")
    sizes = [rng.choice((30, 300, 900)) for _ in range(100)]
    skills = {
        f".claude/skills/s{n:03}/SKILL.md": defined(f"s{n:03}", description=f"§{'y' * size}§")
        for n, size in enumerate(sizes)
    }
    yield tree("copilot", "skill-budget", skills)
    yield tree("claude", "skill-budget-variable", skills, env={"SLASH_COMMAND_TOOL_CHAR_BUDGET": "12000"})
    overrides = {"s000": "name-only", "s001": "off", "s002": "user-invocable-only"}
    for name, settings in {
        "default": {},
        "older-model": {"model": "claude-sonnet-4-5"},
        "share": {"skillListingBudgetFraction": 0.005, "skillOverrides": overrides},
    }.items():
        yield tree("claude", f"skill-budget-{name}", skills | {".claude/settings.json": json.dumps(settings)})
    many = {f".agents/skills/skill-number-{n:03}/SKILL.md": skill("codex", f"s{n:03}") for n in range(400)}
    yield tree("codex", "skill-budget", many)


def _claude_prompts():
    files = {
        "CLAUDE.md": M,
        ".claude/output-styles/file.md": defined("Terse"),
        ".claude/output-styles/other.md": defined(),
        ".claude/skills/p/SKILL.md": defined("p"),
        ".claude/skills/q/SKILL.md": defined("q"),
        ".claude/agents/a.md": defined("a", "skills: [p]\nmemory: project"),
        ".claude/agents/b.md": defined("b", "tools: Read"),
        ".claude/agents/c.md": defined("c", "tools: Read, Skill"),
        ".claude/agent-memory/a/MEMORY.md": M,
    }
    subagents = tuple(Start(subagent=name) for name in (None, "a", "b", "c", "Explore", "general-purpose"))
    for style in ("Terse", "file", "other"):
        settings = {".claude/settings.json": json.dumps({"outputStyle": style})}
        yield tree(
            "claude", f"style-{style}", files | settings, subagents if style == "Terse" else subagents[:1]
        )
    plugin = ".claude/plugins/cache/market/tool/1.0"
    market = ".claude/plugins/marketplaces/market"
    known = {"source": {"source": "github", "repo": "a/b"}, "installLocation": f"$TOP/home/{market}"}
    installs = [{"scope": "user", "installPath": f"$TOP/home/{plugin}", "version": "1.0"}]
    files |= {
        f"~/{plugin}/.claude-plugin/plugin.json": '{"name": "tool", "version": "1.0"}',
        f"~/{plugin}/skills/s/SKILL.md": defined("t"),
        f"~/{plugin}/commands/c.md": defined(),
        f"~/{plugin}/agents/n.md": defined(),
        f"~/{market}/.claude-plugin/marketplace.json": json.dumps(
            {"name": "market", "owner": {"name": "x"}, "plugins": [{"name": "tool", "source": "./tool"}]}
        ),
        "~/.claude/plugins/known_marketplaces.json": json.dumps(
            {"market": known | {"lastUpdated": "2026-01-01"}}
        ),
        "~/.claude/plugins/installed_plugins.json": json.dumps(
            {"version": 2, "plugins": {"tool@market": installs}}
        ),
    }
    for is_on in (True, False):
        settings = {".claude/settings.json": json.dumps({"enabledPlugins": {"tool@market": is_on}})}
        yield tree("claude", f"plugin-{is_on}", files | settings)
    nested_braces = {".claude/rules/r.md": rule('paths: ["web/**/*.{css,{ts,tsx}}"]')}
    yield tree("claude", "nested-braces", nested_braces, (Start(file="web/a/x.tsx"),))


def _imports(tool, name):
    forms = [form.replace("F", f"f{number}.md") for number, form in enumerate(IMPORTS)]
    targets = {f"f{number}.md": M for number in range(len(IMPORTS))}
    yield tree(tool, "import-forms", {name: "\n\n".join(forms)} | targets)
    chain = {f"c{number}.md": f"§\n@c{number + 1}.md\n§\n" for number in range(12)}
    yield tree(tool, "import-chain", {name: "§\n@c0.md\n§\n"} | chain)
    others = {"a.md": f"§ @b.md § @{name}", "b.md": "§ @a.md", "../out.md": M, "c.md": M}
    yield tree(tool, "import-cycles", {name: "§ @a.md @b.md @../out.md\n\n` @c.md\n\n`x`"} | others)


def _copilot():
    names = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", "CLAUDE.local.md")
    names += (
        ".github/copilot-instructions.md",
        ".github/instructions/x.instructions.md",
        ".claude/rules/r.md",
    )
    files = everywhere(names, ("../", "", "a/", "a/b/", "a/b/c/", "d/"))
    own = {"copilot-instructions.md": M, "instructions/p.instructions.md": M}
    yield tree("copilot", "everywhere", files | inside("~/.copilot", own), NESTED)
    moved = inside("~/moved", own | {"skills/s/SKILL.md": defined("s")}) | inside("~/.copilot", own)
    yield tree("copilot", "home", moved, env={"COPILOT_HOME": "$TOP/home/moved"})
    starts = (Start(), Start(file="sub/x.py"), Start(file="sub/d/x.py"), Start("sub", "sub/d/x.py"))
    for folder, ending, key in (
        (".github/instructions", ".instructions.md", "applyTo"),
        (".claude/rules", ".md", "paths"),
    ):
        rules = {
            f"p{n:02}{ending}": rule(f"{key}: {pattern}\ndescription: §")
            for n, pattern in enumerate(PATTERNS)
        }
        yield tree("copilot", f"patterns-{key}", inside(folder, rules), starts)
        yield tree("copilot", f"patterns-{key}-nested", inside(f"sub/{folder}", rules), starts[2:])
    swapped = {
        ".claude/rules/r.md": rule("applyTo: sub/**"),
        ".github/instructions/r.instructions.md": rule("paths: a/**"),
    }
    yield tree("copilot", "keys-swapped", swapped, starts[:2])
    excluded = ("coding-agent", "cloud-agent", "code-review", '["coding-agent"]')
    rules = {f"{n}.instructions.md": rule(f"excludeAgent: {name}") for n, name in enumerate(excluded)}
    yield tree(
        "copilot", "excluded", inside(".github/instructions", rules) | {"GEMINI.md": "§ @d.md", "d.md": M}
    )
    yield tree(
        "copilot", "links", {"AGENTS.md": M, "CLAUDE.md": "@AGENTS.md\n§", "GEMINI.md": "-> AGENTS.md"}
    )
    yield from _imports("copilot", "AGENTS.md")


def _gemini():
    files = everywhere(
        ("GEMINI.md", "AGENTS.md", "TEAM.md"), ("../", "", "a/", "a/b/", "a/b/c/", "d/", "~/.gemini/")
    )
    yield tree("gemini", "everywhere", files, NESTED[:4])
    named = '{\n  // A comment\n  "context": {"fileName": ["TEAM.md", "AGENTS.md"]} /* and another */\n}'
    yield tree("gemini", "names", files | {".gemini/settings.json": named}, (*NESTED[:3], Start("a")))
    for is_on in (True, False):
        context = {"includeDirectories": ["../more"], "loadMemoryFromIncludeDirectories": is_on}
        more = {".gemini/settings.json": json.dumps({"context": context}), "../more/GEMINI.md": M}
        yield tree("gemini", f"included-{is_on}", files | more)
    extensions = {
        "named/gemini-extension.json": '{"name": "named", "version": "1", "contextFileName": "OWN.md"}',
        "named/OWN.md": M,
        "named/GEMINI.md": M,
        "named/skills/s/SKILL.md": defined("s"),
        "plain/gemini-extension.json": '{"name": "plain", "version": "1"}',
        "plain/GEMINI.md": M,
        "off/gemini-extension.json": '{"name": "off", "version": "1"}',
        "off/GEMINI.md": M,
        "no-manifest/GEMINI.md": M,
        "extension-enablement.json": '{"off": {"overrides": ["!$TOP/*"]}}',
    }
    yield tree("gemini", "extensions", files | inside("~/.gemini/extensions", extensions))
    moved = {name.replace("~", "~/moved"): text for name, text in GEMINI_SET_UP.items()}
    moved |= {"~/moved/.gemini/GEMINI.md": M, "~/moved/.agents/skills/s/SKILL.md": defined("s")}
    yield tree("gemini", "home", files | moved, env={"GEMINI_CLI_HOME": "$TOP/home/moved"})
    skills = {f".gemini/skills/{name}/SKILL.md": defined(name) for name in "ab"}
    yield tree(
        "gemini", "skill-disabled", skills | {".gemini/settings.json": '{"skills": {"disabled": ["a"]}}'}
    )
    yield from _imports("gemini", "GEMINI.md")


def more_cases():
    return [
        tree for group in (_places, _shapes, _budgets, _claude_prompts, _copilot, _gemini) for tree in group()
    ]
