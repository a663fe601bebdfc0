"""The hooks run as Claude Code runs them: a new process, with JSON on standard input."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import MEMKIT, TOKEN, commit, entry, git, note, run, tree, write

from memkit.formats.claude.find import auto_memory_folder
from memkit.formats.octo.find import FINDER as OCTO_FINDER
from memkit.integrations.hooks.shell import opens_or_merges
from memkit.integrations.hooks.start import start

SETTINGS = Path(".claude/settings.json")
INDEX = "# Shop\n## Always apply\n- Use uv.\n## Triggered rules\n- (triggers: deploy) Run the smoke suite.\n"
FACTS = "projects/shop/memory/project_facts.md"
PULL_REQUEST = {"tool_name": "Bash", "tool_input": {"command": "git push && gh  pr create -f"}}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    folder = write(tmp_path / "shop", {".claude/memory/MEMORY.md": INDEX, "src/app.py": ""})
    commit(folder)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def synced(tmp_path, home):
    """An OACP home here, and a teammate's clone of it."""
    theirs = tmp_path / "theirs"
    commit(theirs, {".oacp-memory-repo": "", "org-memory/recent.md": "- Freeze on Friday.\n"})
    git(tmp_path, "clone", "-q", "--bare", theirs, "remote.git")
    git(theirs, "remote", "add", "origin", tmp_path / "remote.git")
    git(tmp_path, "clone", "-q", "remote.git", home / "oacp")
    return home / "oacp", theirs


def call(event, command=MEMKIT, **fields):
    payload = {"session_id": "one", "cwd": str(Path.cwd() / "src"), "hook_event_name": event, **fields}
    done = run(*command, "hook", "run", input=json.dumps(payload))
    assert done.status == 0
    whole = json.loads(done.out or "{}")
    output = whole.get("hookSpecificOutput", {"hookEventName": event})
    assert output["hookEventName"] == event
    return output.get("additionalContext", ""), whole.get(
        "systemMessage", ""
    ) if command is MEMKIT else done.err


def lacking(folder):
    return start(folder, 10_000).text


def told(event, **fields):
    text, warnings = call(event, **fields)
    assert warnings == ""
    return text


def rules(prompt, **fields):
    return [
        line[2:] for line in told("UserPromptSubmit", prompt=prompt, **fields).split("\n") if line[:2] == "- "
    ]


def test_install_and_uninstall_are_idempotent_and_keep_other_hooks(shop, cli, monkeypatch):
    theirs = {"matcher": "Edit", "hooks": [{"type": "command", "command": "lint é"}]}
    original = (
        json.dumps({"model": "x", "hooks": {"PostToolUse": [theirs]}}, indent=4, ensure_ascii=False) + "\n"
    )
    write(shop, {SETTINGS: original})
    monkeypatch.chdir("src")
    assert cli("hook", "install").status == 0
    installed = (shop / SETTINGS).read_text()
    hooks = json.loads(installed)["hooks"]
    assert set(hooks) == {"SessionStart", "UserPromptSubmit", "PostToolUse"}
    assert hooks["PostToolUse"] == [theirs, {"matcher": "Bash", **hooks["SessionStart"][0]}]
    assert "already" in cli("hook", "install").err
    assert (shop / SETTINGS).read_text() == installed
    for _ in range(2):
        assert cli("hook", "uninstall").status == 0
        assert (shop / SETTINGS).read_text() == original


def test_uninstall_keeps_a_hook_that_shares_a_group_with_ours(cli):
    other = {"type": "command", "command": "echo memkit"}
    group = {"hooks": [{"type": "command", "command": "uvx memkit hook run"}, other]}
    write(".", {SETTINGS: json.dumps({"hooks": {"SessionStart": [group]}})})
    cli("hook", "uninstall")
    assert json.loads(SETTINGS.read_text()) == {"hooks": {"SessionStart": [{"hooks": [other]}]}}


def test_uninstall_creates_nothing(cli):
    assert cli("hook", "uninstall").status == 0
    assert tree(".") == {}


@pytest.mark.parametrize("text", ["{oops", "[]", '{"hooks": []}', '{"hooks": {"PostToolUse": [1]}}'])
def test_settings_of_another_shape_are_left_alone(cli, text):
    write(".", {SETTINGS: text})
    done = cli("hook", "install")
    assert (done.status, SETTINGS.read_text()) == (1, text)
    assert "settings.json" in done.err


def test_install_mends_a_command_whose_python_is_gone_and_it_runs_without_the_path(shop, cli, monkeypatch):
    stale = {"hooks": [{"type": "command", "command": "/gone/bin/python -m memkit hook run"}]}
    write(shop, {SETTINGS: json.dumps({"hooks": {"UserPromptSubmit": [stale]}}), "json.py": "1 / 0"})
    monkeypatch.setenv("PATH", str(shop))
    cli("hook", "install")
    (group,) = json.loads(SETTINGS.read_text())["hooks"]["UserPromptSubmit"]
    payload = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "hello"})
    assert "- Use uv." in run("/bin/sh", "-c", group["hooks"][0]["command"], input=payload).out


@pytest.mark.parametrize("old", ["memkit hook run", f"{sys.executable} -P -m memkit hook run"])
def test_an_older_hook_is_upgraded_in_place_and_is_silent_without_memkit(shop, cli, old):
    write(shop, {SETTINGS: json.dumps({"hooks": {"SessionStart": [{"hooks": [{"command": old}]}]}})})
    cli("hook", "install")
    (group,) = json.loads(SETTINGS.read_text())["hooks"]["SessionStart"]
    command = group["hooks"][0]["command"]
    assert command.startswith(old)
    done = run("/bin/sh", "-c", f"PATH=/gone; {command.replace(sys.executable, '/gone/python')}", input="{}")
    assert (done.status, done.out, done.err) == (0, "", "")
    cli("hook", "uninstall")
    assert json.loads(SETTINGS.read_text()) == {}


def test_the_project_is_not_where_the_shell_has_gone(shop, tmp_path, monkeypatch):
    other = write(tmp_path / "blog", {".claude/memory/MEMORY.md": "## Always\n- Use npm.\n"})
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop))
    assert rules("hello", cwd=str(other)) == ["Use uv."]


def test_start_gives_what_is_lacking_in_order_of_value_and_nothing_twice(shop):
    write(auto_memory_folder(shop), {"MEMORY.md": "".join(f"- Fact {n}.\n" for n in range(202))})
    files = {
        "CLAUDE.md": "Prices are **cents**. Never\nuse floats.\n",
        "AGENTS.md": "## Money\n- Never use floats.\n- Use floats.\n## Queue\n- Retry twice.\n",
        "src/AGENTS.md": "Only for this folder.\n",
        ".cursor/rules/css.mdc": "---\nglobs: '*.css'\n---\nOnly for styles.\n",
        ".claude/memory/MEMORY.md": f"- Prices are cents.\n- [Tax {'and more ' * 60}](tax.md)\n{INDEX}",
        ".claude/memory/tax.md": note(description="Behind its pointer."),
        ".claude/memory/lost.md": note(description="In no index."),
        ".claude/agent-memory/qa/MEMORY.md": "- Fact 7.\n- The cart test is flaky.\n",
        ".agents/memory/ledger.jsonl": entry("a", "Retry twice.") + entry("b", "Fact 3."),
    }
    text = lacking(write(shop, files))
    wanted = [
        "are in .claude/memory/.", "… (tax.md)", "- Fact 200.\n- Fact 201.", "subagent qa", "is flaky",
        "Retry twice. [shop.ostwin/a]", "### Money\n- Use floats.", "In no index.",
    ]  # fmt: skip
    assert sorted(wanted, key=text.index) == wanted
    unwanted = (
        "cents",
        "Never",
        "Fact 199",
        "Fact 7",
        "Fact 3",
        "Queue",
        "Only for",
        "Behind",
        "uv",
        "smoke",
    )
    assert [part for part in unwanted if part in text] == []


@pytest.mark.parametrize("way", ["import", "setting", "link"])
def test_an_index_that_claude_code_loads_is_not_repeated(shop, way):
    folder = write(shop / ".claude/memory", {"MEMORY.md": f"- [Tax](tax.md)\n{INDEX}", "tax.md": "Ten.\n"})
    if way == "link":
        auto_memory_folder(shop).parent.mkdir(parents=True)
        auto_memory_folder(shop).symlink_to(folder)
    elif way == "import":
        write(shop, {"CLAUDE.md": "@.claude/memory/MEMORY.md\n"})
    else:
        write(shop, {SETTINGS: json.dumps({"autoMemoryDirectory": str(folder)})})
    assert told("SessionStart", cwd=str(shop)) == ""
    assert rules("deploy") == ["Run the smoke suite."]


def test_a_long_index_leaves_room_for_the_rest(shop):
    index = "".join(f"- Fact {n} {'is long ' * 20}\n" for n in range(150))
    agents = {f".claude/agent-memory/a{n:02}/MEMORY.md": f"- Lesson {n}.\n" for n in range(60)}
    text = lacking(write(shop, {".claude/memory/MEMORY.md": index, **agents}))
    assert len(text) <= 10_000
    assert all(part in text for part in ("Fact 9 ", "more left out", "Lesson 0.", "Further stores"))


def test_a_file_that_a_setting_excludes_stays_out(shop):
    write(shop, {"AGENTS.md": "Be loud.\n", SETTINGS: json.dumps({"claudeMdExcludes": ["**/AGENTS.md"]})})
    assert lacking(shop) == ""


def test_with_auto_memory_off_nothing_personal_is_given(shop, home, monkeypatch):
    write(auto_memory_folder(shop), {"MEMORY.md": "- Mine.\n## Always\n- My rule.\n"})
    write(OCTO_FINDER.user_store(home), {"MEMORY.md": "- Mine too.\n## 必须遵守\n- Be brief.\n"})
    write(shop, {".claude/memory/me.md": note(type="user", description="Mine also.")})
    write(
        shop,
        {".claude/memory/ours.md": note(description="Ours."), "CLAUDE.md": "Hi.\n", "AGENTS.md": "Shared.\n"},
    )
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
    text = lacking(shop)
    assert [part for part in ("Ours.", "Shared.", "Mine", "My rule", "brief") if part in text] == [
        "Ours.",
        "Shared.",
    ]
    assert rules("hello") == ["Use uv."]


@pytest.mark.parametrize(
    "line",
    [
        "cd x\nGH_TOKEN='a b' /usr/bin/gh -R o/r pr merge 7 2>&1 | tail",
        "if true; then timeout 60 gh pr \\\n merge; fi",
        'url="$(gh pr create -f)"',
        "bash -lc 'git push && gh pr create'",
        "gh pr create --body \"$(cat <<'EOF'\nIt's 5\" long; see --help\nEOF\n)\"",
    ],
)
def test_a_pull_request_command_is_found_wherever_the_shell_would_run_it(line):
    assert opens_or_merges(line)


@pytest.mark.parametrize(
    "line",
    [
        'echo "gh pr merge"',
        "echo ';' gh pr merge",
        "git commit -m 'Done; gh pr create is next'",
        "echo '$(gh pr merge)' # ; gh pr merge",
        "cat <<-EOF > notes.md\ngh pr create\n\tEOF",
        "gh pr create --dry-run; gh pr merge --help",
        "gh",
    ],
)
def test_a_mention_is_no_pull_request(line):
    assert not opens_or_merges(line)


def test_start_pulls_then_briefs_and_never_pushes(shop, synced):
    mine, theirs = synced
    head = commit(
        theirs, {FACTS: "- Prices are cents.\n", "projects/blog/memory/project_facts.md": "- Hugo.\n"}
    )
    git(theirs, "push", "-q", "origin", "main")
    write(mine, {"org-memory/rules.md": "- Not yet shared.\n"})
    text, warnings = call("SessionStart", source="startup")
    assert "1 file not committed" in warnings
    assert [part for part in ("Prices are cents.", "Freeze on Friday.") if part not in text] == []
    assert "Hugo" not in text
    assert git(mine, "rev-parse", "HEAD") == git(theirs, "ls-remote", "origin", "main").split()[0] == head


@pytest.mark.parametrize("trouble", ["diverged", "unreachable"])
def test_start_warns_and_still_briefs_when_it_cannot_fast_forward(shop, synced, tmp_path, trouble):
    mine, theirs = synced
    commit(theirs, {"org-memory/rules.md": "- Theirs.\n"})
    git(theirs, "push", "-q", "origin", "main")
    head = commit(mine, {FACTS: "- Mine.\n"})
    if trouble == "unreachable":
        (tmp_path / "remote.git").rename(tmp_path / "moved.git")
    text, warnings = call("SessionStart")
    assert ("Mine." in text, "Theirs." in text, git(mine, "rev-parse", "HEAD")) == (True, False, head)
    assert warnings.startswith("memkit: ")


def test_start_stays_within_10000_utf16_units_and_masks_secrets(shop):
    notes = {f"n{n}.md": note(description=f"{n} {TOKEN} " + "🚲" * 100) for n in range(100)}
    write(shop / ".claude/memory", notes)
    text = told("SessionStart")
    assert 8000 < len(text.encode("utf-16-le")) // 2 <= 10_000
    assert "more left out" in text
    assert TOKEN not in text


def test_with_no_memory_the_hooks_say_nothing():
    assert told("SessionStart", cwd=os.getcwd()) == told("UserPromptSubmit", prompt="hello") == ""


def test_always_rules_come_every_time_and_triggered_ones_once_a_conversation(shop, home):
    write(OCTO_FINDER.user_store(home), {"MEMORY.md": "## 必须遵守\n- Be brief.\n- Use uv.\n"})
    before, always = tree(shop), ["Use uv.", "Be brief."]
    assert rules("the deployment") == always
    assert rules("Deploy!") == [*always, "Run the smoke suite."]
    assert rules("deploy again") == always
    assert rules("deploy", session_id="../two") == [*always, "Run the smoke suite."]
    assert tree(shop) == before


@pytest.mark.parametrize(("source", "again"), [("resume", False), ("compact", True)])
def test_a_triggered_rule_comes_again_once_the_agent_has_lost_it(shop, source, again):
    rules("deploy")
    told("SessionStart", source=source)
    assert ("Run the smoke suite." in rules("deploy")) == again


def test_a_triggered_rule_that_does_not_fit_stays_due(shop):
    long = [f"{letter * 6000}." for letter in "ab"]
    write(
        shop, {".claude/memory/MEMORY.md": "## Triggers\n" + "".join(f"- (trigger: go) {r}\n" for r in long)}
    )
    assert [rules("go"), rules("go")] == [long[:1], long[1:]]


def test_rules_come_from_a_store_in_the_settings_but_not_from_accidental_headings(shop, tmp_path):
    write(
        tmp_path, {"team/MEMORY.md": f"## Tests that always flake\n- test_a\n## Always\r\n- Use {TOKEN}\r\n"}
    )
    write(shop, {"memkit.toml": '[[source]]\npath = "../team"\n'})
    assert rules("hello") == ["Use [REDACTED]", "Use uv."]


def test_broken_settings_are_shown_at_start_and_like_a_broken_index_cost_no_other_memory(shop):
    write(shop, {"memkit.toml": "sorce = 1\n", "memory/MEMORY.md": bytes(range(3)) * 300})
    write(shop, {".claude/memory/MEMORY.md": f"- Prices are cents.\n{INDEX}"})
    text, warnings = call("SessionStart")
    assert "- Prices are cents." in text
    assert "no key `sorce`" in warnings
    assert rules("hello") == ["Use uv."]


def test_rules_are_repeated_if_no_state_can_be_kept(shop, monkeypatch):
    monkeypatch.setenv("MEMKIT_STATE_DIR", str(shop / "src/app.py"))
    assert rules("deploy") == rules("deploy") == ["Use uv.", "Run the smoke suite."]
    assert told("PostToolUse", **PULL_REQUEST)


def test_the_nudge_comes_once_a_turn_even_from_parallel_calls(shop):
    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(lambda _: told("PostToolUse", **PULL_REQUEST), range(4)))
    assert ["save it to memory" in text for text in texts].count(True) == 1
    rules("now merge it")
    assert told("PostToolUse", tool_name="Bash", tool_input={"command": "gh pr merge 7"})


@pytest.mark.parametrize(
    "change",
    [
        {"tool_response": {"exit_code": 1}},
        {"tool_response": {"interrupted": True}},
        {"tool_name": "Write"},
        {"tool_input": {"command": "gh pr view; high pr create; gh pr merged"}},
        {"tool_input": None},
    ],
)
def test_only_a_successful_pull_request_command_nudges(change):
    assert told("PostToolUse", **PULL_REQUEST | change) == ""


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "PostToolUse"])
def test_one_variable_turns_the_hooks_off(shop, monkeypatch, event):
    monkeypatch.setenv("MEMKIT_NO_MEMORY", "1")
    assert told(event, prompt="deploy", **PULL_REQUEST) == ""


@pytest.mark.parametrize("given", ["", "{oops", "[]", "{}", '{"hook_event_name": "SessionStart", "cwd": 7}'])
def test_garbage_is_a_warning_and_never_blocks(given):
    done = run(*MEMKIT, "hook", "run", "--unknown-flag", input=given)
    assert (done.status, list(json.loads(done.out))) == (0, ["systemMessage"])
    assert json.loads(done.out)["systemMessage"].startswith("memkit: the hook was skipped")


@pytest.mark.parametrize("event", ["SessionStart", "UserPromptSubmit", "PostToolUse"])
def test_no_hook_imports_pandas_and_the_frequent_ones_not_git(shop, event):
    write(shop, {"memkit.toml": '[[source]]\npath = "."\n', "AGENTS.md": "Be kind.\n", "CLAUDE.md": "Hi.\n"})
    text, log = call(
        event, [sys.executable, "-X", "importtime", *MEMKIT[1:]], prompt="deploy", **PULL_REQUEST
    )
    modules = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert text
    assert "memkit.integrations.hooks.events" in modules
    assert not modules & {"pandas", "numpy", *(() if event == "SessionStart" else ("git", "yaml"))}
