"""What Claude Code 2.1.358 and Codex 0.177.3 were seen to send. `make conformance` asks the programs again.

Each file's words are in capitals, so that the capitals in the text say what was loaded and in which order.
"""

import json
import re
import subprocess
from pathlib import Path

import pytest
from support import commit, note, write

import memkit
from memkit.formats.claude.find import auto_memory_folder

BOTH = json.dumps(
    {"pluginConfigs": {"agents-md@builtin": {"options": {"instructionFiles": "claude-md-and-agents-md"}}}}
)


@pytest.fixture
def told(tmp_path, home):
    root = write(tmp_path / "shop", {"GEMINI.md": "Other.", "a/b/x.ts": ""})
    subprocess.run(["git", "init", "-q", root], check=True)

    def ask(files, folder=".", tool="claude", **options):
        for name, text in files.items():
            path = (
                auto_memory_folder(root) / "MEMORY.md" if name == "index" else root / Path(name).expanduser()
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            if text.startswith("-> "):
                path.symlink_to(text[3:])
            else:
                path.write_text(text.replace("$ROOT", str(root)))
        text = memkit.load(root).context_for(tool, root / folder, **options).text
        return " ".join(re.findall(r"\b[A-Z]+\b", re.sub(r"(?m)^Contents of .*|@\S+", "", text)))

    return ask


def rule(head, body="RULE"):
    return f"---\n{head}\n---\n{body}\n"


@pytest.mark.parametrize(
    "line",
    [
        "@i.md;",
        "@i.md).",
        "@i.md?",
        "`a`@i.md",
        "[@i.md](x)",
        "<b>@i.md</b>",
        "<!-- a --> @i.md",
        "- `a @i.md b`",
    ],
)
def test_an_import(told, line):
    assert told({"CLAUDE.md": line, "i.md": "IN"}) == "IN"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("a\n\n    @i.md", "i.md"),
        ("a <!-- @i.md -->", "i.md"),
        ("<div>\n@i.md\n</div>", "i.md"),
        ("\\@i.md", "i.md"),
        ("---\na: b @i.md\n---\n", "i.md"),
        ("@é.md", "é.md"),
        ("@i.mdc", "i.mdc"),
        ("@i,", "i"),
        ("@i.", "i."),
    ],
)
def test_no_import(told, text, name):
    assert told({"CLAUDE.md": text, name: "IN"}) == ""


def test_a_file_met_at_the_last_hop_is_not_followed_again(told):
    chain = {f"{n}.md": f"{word} @{n + 1}.md" for n, word in enumerate("ABCDE", 1)}
    assert told(chain | {"CLAUDE.md": "@1.md @4.md"}) == "A B C D"


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("<!-- A --> B <!-- C -->", "B"),
        ("- A\n  <!-- B -->", "A B"),
        ("\n---\na: A\n---\nB", "A B"),
        ("---\na: A\n...\nB", "A B"),
        ("---\na: A --- B\n---\nC", "B C"),
    ],
)
def test_comments_and_frontmatter(told, text, sent):
    assert told({"CLAUDE.md": text}) == sent


@pytest.mark.parametrize(
    ("head", "at_start", "on_read"),
    [
        ("paths: A/**", "", "RULE"),
        ("paths: *.ts", "", "RULE"),
        ("paths: [*.ts]", "", ""),
        ("paths: 3", "RULE", "RULE"),
        ('paths: ["a/**", "!a/b/**"]', "", "RULE"),
        ('paths: ["*.ts", "!x.ts"]', "", ""),
        ('paths:\n  - "lib/**, a/**"', "", "RULE"),
        ("paths:\n\t- a/**", "", "RULE"),
        ('description: "a" b\npaths: lib/**', "RULE", "RULE"),
    ],
)
def test_paths(told, head, at_start, on_read):
    assert (told({".claude/rules/r.md": rule(head)}), told({}, file="a/b/x.ts")) == (at_start, on_read)


def test_a_rules_import_goes_by_its_own_paths(told):
    assert told({".claude/rules/r.md": "A @../../i.md", "i.md": rule("paths: a/**")}) == "A"
    assert told({}, file="a/b/x.ts") == "A RULE"


def test_what_a_read_file_brings_comes_last_and_in_its_own_order(told):
    files = {
        ".claude/rules/r.md": "A",
        "AGENTS.md": "B",
        "index": "C",
        "~/.claude/rules/s.md": rule("paths: a/**", "D"),
        "a/CLAUDE.local.md": "E",
        "a/.claude/rules/r.md": "F",
        ".claude/rules/s.md": rule("paths: a/**", "G"),
        "a/b/AGENTS.md": "H",
    }
    assert told(files, file="a/b/x.ts") == "A B C D E F G H"


def test_a_file_outside_the_working_folder_brings_nothing(told, tmp_path):
    assert told({".claude/rules/r.md": rule("paths: '*.ts'")}, "a", file=tmp_path / "shop/x.ts") == ""


@pytest.mark.parametrize(
    "files",
    [
        {"CLAUDE.md": ""},
        {"CLAUDE.md": "<!-- B -->\n"},
        {"CLAUDE.md": "B", ".claude/settings.json": '{"claudeMdExcludes": ["**/CLAUDE.md"]}'},
    ],
)
def test_a_claude_md_that_gives_nothing_leaves_agents_md_on(told, files):
    assert told(files | {"AGENTS.md": "A"}) == "A"


def test_with_both_kinds_agents_md_comes_last_and_a_copy_is_dropped(told):
    files = {"CLAUDE.md": "A", "CLAUDE.local.md": "B", "AGENTS.md": "C", ".claude/AGENTS.md": "A"}
    assert told(files | {"~/.claude/settings.json": BOTH}) == "A B C"


def test_a_copy_of_your_own_file_is_not_dropped(told):
    assert told({"~/.claude/CLAUDE.md": "A", "AGENTS.md": "A"}) == "A A"


def test_managed_only_still_loads_nested_files(told):
    setting = BOTH.replace("claude-md-and-agents-md", "managed-only")
    assert (
        told({"CLAUDE.md": "A", "a/CLAUDE.md": "B", "~/.claude/settings.json": setting}, file="a/b/x.ts")
        == "B"
    )


def test_excludes_match_whole_paths_and_local_ones_reach_subfolders(told):
    setting = '{"claudeMdExcludes": ["CLAUDE.md", "**/a/CLAUDE.md"]}'
    assert told({"CLAUDE.md": "A", "a/CLAUDE.md": "B", ".claude/settings.local.json": setting}, "a") == "A"


def test_a_linked_rule_must_lie_in_the_working_folder(told):
    assert told({"r.md": "A", ".claude/rules/r.md": "-> ../../r.md"}) == "A"
    assert told({}, "a") == ""


def test_a_nested_link_repeats_a_file(told):
    assert told({"CLAUDE.md": "A", "a/CLAUDE.md": "-> ../CLAUDE.md"}, file="a/b/x.ts") == "A A"


def test_a_worktree_inside_its_checkout_gets_only_the_local_file_of_that(told):
    files = {"CLAUDE.md": "A", "CLAUDE.local.md": "B", "w/CLAUDE.md": "C"}
    for words in ("commit --allow-empty -m Start", "worktree add w"):
        subprocess.run(["git", *words.split()], cwd="shop", check=True, capture_output=True)
    assert told(files, "w") == "B C"


@pytest.mark.parametrize(
    ("memory", "sent"), [("project", "P A B"), ("local", "L A B"), ("user", "U A B"), ("", "A B")]
)
def test_a_subagent_gets_the_store_that_it_chooses_before_the_rest(told, memory, sent):
    files = {
        ".claude/agents/any.md": rule(f"name: qa\nmemory: {memory}"),
        ".claude/agent-memory/qa/MEMORY.md": "P",
        ".claude/agent-memory-local/qa/MEMORY.md": "L",
        "~/.claude/agent-memory/qa/MEMORY.md": "U",
    }
    assert told(files | {"CLAUDE.md": "A", "index": "B"}, subagent="qa") == sent
    assert told({}, subagent="Explore") == ""


@pytest.mark.parametrize(
    ("config", "sent"),
    [
        ("", "A B"),
        ("project_root_markers = []", "B"),
        ('project_root_markers = [".top"]', "TOP A B"),
        ('[projects."$ROOT"]\ntrust_level = "trusted"', "A"),
        ('[projects."$ROOT/a"]\ntrust_level = "trusted"', "A"),
        ('[projects."$ROOT/a"]\ntrust_level = "untrusted"', ""),
    ],
)
def test_codex_roots_and_trust(told, config, sent):
    files = {"../.top": "", "../AGENTS.md": "TOP", "AGENTS.md": "A", "a/AGENTS.md": "B"}
    files |= {"a/.codex/config.toml": "project_doc_max_bytes = 1", "~/.codex/config.toml": config}
    assert told(files, "a", "codex") == sent


def test_a_codex_fallback_is_a_name_not_a_path(told):
    config = 'project_doc_fallback_filenames = ["a/x.md", "y.md"]'
    assert told({"~/.codex/config.toml": config, "a/x.md": "A", "y.md": "B"}, tool="codex") == "B"


def markers(files, tool, folder="shop", **options):
    commit("shop", {"app.py": "", "sub/x.py": "", **files})
    return " ".join(re.findall(r"\bM\d+\b", memkit.load("shop").context_for(tool, folder, **options).text))


SUB = {"sub/.github/copilot-instructions.md": "M1", "sub/.github/instructions/a.instructions.md": "M2"}
RULE = ".github/instructions/a.instructions.md"
NESTED_BRACES = {".claude/rules/a.md": note("M1", paths='["web/**/*.{css,{ts,tsx}}"]')}
LONG_CHAIN = {"AGENTS.md": "@1.md"} | {f"{n}.md": f"M{n} @{n + 1}.md" for n in range(1, 10)}
INCLUDED = {".gemini/settings.json": '{"context": {"includeDirectories": ["sub"]}}', "sub/GEMINI.md": "M1"}
NAMED = {".gemini/settings.json": '{ // Ours\n"context": {"fileName": "TEAM.md"}}', "TEAM.md": "M1"}


@pytest.mark.parametrize(
    ("tool", "files", "options", "expected"),
    [
        ("claude", {"CLAUDE.md": "a\\*@1.md b*@2.md", "1.md": "M1", "2.md": "M2"}, {}, "M1"),
        ("claude", NESTED_BRACES, {"file": "web/a/x.tsx"}, "M1"),
        ("copilot", {RULE: note("M1", applyTo='"**/*"')}, {}, "M1"),
        ("copilot", {RULE: note("M1", applyTo='"*.py"')}, {"file": "sub/x.py"}, "M1"),
        ("copilot", SUB | {"sub/.claude/rules/a.md": "M3"}, {"folder": "shop/sub"}, "M1 M2 M3"),
        ("copilot", SUB, {"file": "sub/x.py"}, "M1 M2"),
        ("copilot", LONG_CHAIN, {}, "M1 M2 M3 M4 M5 M6 M7 M8"),
        ("copilot", {"GEMINI.md": "M1 @d.md", "d.md": "M2", RULE: note("M3", excludeAgent="coding-agent")}, {}, "M1"),
        ("gemini", NAMED, {}, "M1"),
        ("gemini", NAMED, {"folder": "shop/sub"}, ""),
        ("gemini", {"GEMINI.md": "~~~\n@./t.md\n~~~", "t.md": "M1"}, {}, "M1"),
        ("gemini", {"GEMINI.md": "a ` b\n\n@./t.md\n\n`c`", "t.md": "M1"}, {}, ""),
        ("gemini", INCLUDED, {}, "M1"),
        ("cursor", {".cursor/rules/a.mdc": note("M1", alwaysApply="true"), ".cursorignore": "a.mdc"}, {}, ""),
    ],
)  # fmt: skip
def test_what_each_program_sent(tool, files, options, expected):
    assert markers(files, tool, **options) == expected


def test_moved_homes_extensions_and_a_distrusted_parent(tmp_path, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(write(tmp_path / "c", {"copilot-instructions.md": "M1"})))
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "g"))
    write(tmp_path / "g/.gemini", {
        "extensions/on/gemini-extension.json": '{"name": "on", "contextFileName": "OWN.md"}',
        "extensions/on/OWN.md": "M2",
        "extensions/off/gemini-extension.json": '{"name": "off"}',
        "extensions/off/GEMINI.md": "M3",
        "extensions/extension-enablement.json": '{"off": {"overrides": ["!/*"]}}',
        "trustedFolders.json": json.dumps({str(tmp_path): "DO_NOT_TRUST"}),
    })  # fmt: skip
    assert markers({"GEMINI.md": "M4"}, "copilot") == "M1 M4"
    assert markers({"a.txt": ""}, "gemini") == "M2"
