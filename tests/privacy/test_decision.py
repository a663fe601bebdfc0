"""What is private, why, and what is not."""

import gc
import json
import os
import subprocess
from pathlib import Path

import pytest
from support import TOKEN, commit, entry, event, git, note, write

import memkit

INDEX = ".claude/memory/MEMORY.md"
PUBLISH = {"memkit.toml": '[[source]]\npath = "shop"\npublish = true'}


def published(source="shop", **options):
    """All the text of the public view, and of what agents are shown in it."""
    memory = memkit.load(source, **options)
    public = memory.public()
    tables = [public.records, public.stores, public.links, public.check()]
    texts = [public.context(store).text for store in public.stores.store]
    return "".join([*(table.to_csv() for table in tables), *texts])


def reasons(source="shop", **options):
    private = memkit.load(source, **options).query(private=True, status="all")
    return dict(zip(private.path, private.private_reason, strict=True))


IGNORED_FILES = {
    "claude": {".claude/memory/mine.md": "hushed", INDEX: "- Open words"},
    "subagent": {".claude/agent-memory/mine/MEMORY.md": "- hushed", INDEX: "- Open words"},
    "notes": {"memory-bank/mine.md": "hushed", "memory-bank/a.md": "Open words"},
    "no memory": {"tmp/mine.md": "hushed", "a.md": "Open words"},
    "overdeck": {".overdeck/memory/mine.md": note("hushed"), ".overdeck/memory/a.md": note("Open words")},
    "oacp": {"org-memory/mine.md": "- hushed", **event("20260101-a", "Open words")},
    "ostwin": {"mine/.agents/memory/ledger.jsonl": entry("a", "hushed"), INDEX: "- Open words"},
    "prd": {".prd_plugin/state/mine.json": '[{"id": "MEM-1", "claim": "hushed"}]', INDEX: "- Open words"},
    "pattern magic": {"memory-bank/:!mine.md": "hushed", "memory-bank/a.md": "Open words"},
}


@pytest.mark.parametrize("files", IGNORED_FILES.values(), ids=IGNORED_FILES)
def test_what_git_ignores_is_private_unless_its_source_publishes_it(files):
    commit("shop", {**files, ".gitignore": "*mine*\n"})
    text = published()
    assert ("hushed" in text, "mine" in text, "Open words" in text) == (False, False, True)
    assert set(reasons().values()) == {"git ignores it"}
    write(".", PUBLISH)
    assert "hushed" in published()


def test_what_git_tracks_or_would_add_is_shared():
    commit("shop", {"memory-bank/forced.md": "Forced in"})
    commit("shop", {".gitignore": "forced.md\n"})
    write("shop", {"memory-bank/new.md": "Not yet added"})
    assert reasons() == {}


def test_a_repository_in_an_ignored_folder_is_shared_only_when_it_is_named():
    commit("shop", {".gitignore": "clones/\n", "memory-bank/a.md": "Open"})
    commit("shop/clones/mine", {"memory-bank/b.md": "hushed"})
    assert (reasons("shop"), reasons("shop/clones")) == ({"b.md": "git ignores it"}, {})


def test_a_repository_inside_a_store_ignores_its_own_files():
    commit("shop", {"memory-bank/a.md": "Open"})
    commit("shop/memory-bank/team", {".gitignore": "mine.md", "b.md": "Open", "mine.md": "hushed"})
    assert reasons() == {"team/mine.md": "git ignores it"}


def test_a_file_that_git_ignores_now_is_private_in_the_past_too():
    first = commit(
        "shop", {"memory-bank/a.md": "hushed", ".claude/rules/b.md": "hushed", "CLAUDE.md": "Open"}
    )
    git("shop", "rm", "-q", "--cached", "memory-bank/a.md", ".claude/rules/b.md")
    commit("shop", {".gitignore": "a.md\nb.md\n"})
    text = published(at=first, instructions="publish")
    assert ("hushed" in text, "Open" in text) == (False, True)


@pytest.mark.parametrize("instructions", [None, "off", "publish"])
@pytest.mark.parametrize("in_git", [False, True])
def test_instruction_and_personal_files_are_private_whichever_format_reads_them(instructions, in_git):
    files = {f"doc{number}.md": "Open words" for number in range(20)}
    files |= {"CLAUDE.md": "Team rule", "GEMINI.local.md": "hushed @g.md", "g.md": "hushed"}
    files |= {"CLAUDE.local.md": "hushed @mine.md", "mine.md": "hushed @deeper.md", "deeper.md": "hushed"}
    (commit if in_git else write)("shop", files)
    text = published(instructions=instructions)
    assert ("hushed" in text, "Open words" in text) == (False, True)
    assert ("Team rule" in text) == (instructions == "publish")


def test_a_personal_import_is_private_when_only_its_store_is_named():
    files = {INDEX: "- [Team](team.md)", ".claude/memory/team.md": "Open", ".claude/memory/mine.md": "hushed"}
    imports = "@.claude/memory/MEMORY.md @.claude/memory/team.md @.claude/memory/mine.md"
    commit("shop", {**files, "CLAUDE.local.md": imports})
    assert list(reasons("shop/.claude/memory")) == ["mine.md"]


def test_an_ignored_import_is_private_from_a_subfolder_too():
    commit(
        "shop",
        {".gitignore": "my-notes.md", "app/CLAUDE.md": "Team @my-notes.md", "app/my-notes.md": "hushed"},
    )
    for source in ("shop", "shop/app"):
        text = published(source, instructions="publish")
        assert ("hushed" in text, "Team" in text) == (False, True)


NEAR_MARKS = [
    "---\ntype: user\nhushed",
    "---\nprivate: true\n--\nhushed",
    "# Title\n\n---\nprivate: true\n---\nhushed",
    "private: true\n---\nhushed",
    "type: user\n\nhushed",
    "+++\nprivate = true\n+++\nhushed",
    "<!-- private -->\nhushed",
    "<!-- private: true -->\nhushed",
    "**Private:** yes\n\nhushed",
    note("private: true\n\nhushed", name="a"),
    *(note("hushed", private=value) for value in ("“true”", "ture", "", "maybe", "[true]", "no way")),
    *(note("hushed", **{key: "true"}) for key in ("privat", "pirvate", "is_private", "confidential")),
    *(note("hushed", type=value) for value in ("usr", "“user”", "[user]", "users", "private")),
    note("hushed", tpye="user"),
    note("hushed", tags="\n  - private"),
    note("hushed", privacy="private"),
    *(note("hushed", visibility=value) for value in ("personal", "secret", "internal")),
    *(note("hushed", **{key: "false"}) for key in ("public", "publish")),
    "---\nprivate true\n---\nhushed",
    "    ---\n    private: true\n    ---\nhushed",
]


@pytest.mark.parametrize("text", NEAR_MARKS)
@pytest.mark.parametrize(
    "path", [".claude/memory/a.md", "memory-bank/a.md", "org-memory/rules.md", "CLAUDE.md"]
)
def test_a_mark_that_nearly_says_private_shuts_the_gate(path, text):
    write("shop", {path: text})
    assert "hushed" not in published(instructions="publish")
    (finding,) = memkit.load("shop").check(select=["unclear-privacy"]).itertuples()
    assert "private: false" in finding.fix


@pytest.mark.parametrize(
    "text",
    [
        note("Open", private="false"),
        note("type: user\n\nOpen", private="no"),
        note("Open", type="user-story"),
        note("Open", description="private: true is a flag", title="Private"),
        'Open\n\n```json\n"private": true\n```',
        "Open\n\n- private: true",
        "Open: set `private: true`",
        "Private: repositories need a token. Open",
        "# Private\n\nOpen",
        "Open\n\nPrivate: 10.0.1.0/24",
        "Open\n\nsensitive = true",
        "Open\n\n    private: true",
        note("Open", tags="[primate, zoo]", type="uses"),
    ],
)
def test_what_only_speaks_of_privacy_is_published(text):
    write("shop", {".claude/memory/a.md": text})
    assert reasons() == {}


@pytest.mark.parametrize("value", ["ture", "“true”", 2])
def test_a_near_mark_in_json(value):
    write("shop", {".agents/memory/ledger.jsonl": entry("a", "hushed", private=value) + entry("b", "Open")})
    text = published()
    assert ("hushed" in text, "Open" in text) == (False, True)
    assert len(memkit.load("shop").check(select=["unclear-privacy"])) == 1


def test_an_untyped_note_that_is_named_for_the_user_is_private_until_it_says_otherwise():
    notes = {
        "user_health.md": "hushed",
        "user_guide.md": note(type="reference"),
        "user-flow.md": note(private="false"),
    }
    write("shop/.claude/memory", notes)
    assert list(reasons()) == ["user_health.md"]
    assert "no `type`" in memkit.load("shop").check(select=["unclear-privacy"]).message[0]


def test_a_pattern_that_matches_nothing_is_a_warning_with_the_nearest_folder(cli):
    files = {"memory-bank/people/bo.md": "Bo", "docs/drafts/a.txt": "", "memory-bank/a.md": "A"}
    write(".", {**files, "memkit.toml": 'private = ["peple/*", "drafts/*", "a.md"]'})
    (finding,) = memkit.load().check(select=["unmatched-pattern"]).itertuples()
    assert (finding.severity, "`peple/*`" in finding.message, "`people/`" in finding.message) == (
        "warning",
        True,
        True,
    )
    assert "peple/*" in cli("export").err
    assert "peple" not in published(".")


@pytest.fixture
def refused(monkeypatch):
    commit(
        "shop",
        {INDEX: "- Open", ".gitignore": "mine.md", ".claude/rules/mine.md": "hushed", "CLAUDE.md": "A"},
    )
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")


@pytest.mark.parametrize("words", ["export", "build", "check --fail-on never", "compare HEAD", "ls"])
def test_a_repository_that_git_refuses_ends_the_command_with_gits_cure(refused, cli, words):
    done = cli(*words.split(), "shop", "--instructions", "publish")
    assert (done.status, done.out, "safe.directory" in done.err) == (2, "", True)
    assert not Path("public").exists()


def test_going_on_without_git_publishes_nothing_and_passes_no_check(refused, cli):
    assert memkit.load("shop", allow_missing=True, instructions="publish").public().records.empty
    assert cli("check", "shop", "--allow-missing", "--select", "orphan").status == 1


def test_going_on_without_git_keeps_the_last_site_and_gives_the_cure_in_ci(refused, cli, monkeypatch):
    monkeypatch.setenv("CI", "true")
    done = cli("build", "shop", "--allow-missing")
    assert (done.status, "safe.directory" in done.err, Path("public").exists()) == (2, True, False)
    assert "safe.directory" in cli("check", "shop", "--allow-missing").err


def test_a_public_view_stays_as_it_was_loaded():
    write("shop", {INDEX: "- First words"})
    public = memkit.load("shop").public()
    gc.collect()
    write("shop", {INDEX: "- Later words"})
    assert "First words" in public.context("shop.claude").text


def test_a_failure_of_git_in_a_check_is_an_error_that_no_baseline_excuses(cli):
    commit("shop", {INDEX: "- Call `load_rates()`", "src/rates.py": "def load_rates(): ..."})
    lost = git("shop", "rev-parse", "HEAD:src")
    commit("shop", {"src/rates.py": ""})
    os.unlink(f"shop/.git/objects/{lost[:2]}/{lost[2:]}")
    cli("check", "shop", "--write-baseline")
    done = cli("check", "shop", "--select", "missing-name", "--format", "json")
    assert (done.status, {row["check"] for row in json.loads(done.out)}) == (1, {"git-failed"})


@pytest.mark.parametrize(
    "section",
    [
        "## Divorce\n- [Me](me.md)",
        "## Divorce\n\n### Lawyer\n\n- [Me](me.md)\n\n### Dates\n\n<!-- Divorce -->\n- [[me]]",
        "## Other\n- Plain\n\n**Divorce:**\n- [Me](me.md)",
        "## Other\n- Plain\n\n| Divorce | Notes |\n|---|---|\n| [Me](me.md) | x |",
        "## Other\n- Plain\n- [Me](me.md), [lawyer][l]\n\n[l]: https://example.com/Divorce",
    ],
)
@pytest.mark.parametrize("path", ["MEMORY.md", "team.md"])
def test_what_serves_only_private_lines_is_left_out(path, section):
    files = {"MEMORY.md": "- A", path: f"# Memory\n\n## Work\n- Open words\n\n{section}\n"}
    write("shop/.claude/memory", {**files, "me.md": note(type="user")})
    text = published()
    assert ("Divorce" in text, "Work" in text, "Open words" in text) == (False, True, True)


@pytest.mark.parametrize(
    ("files", "source"),
    [
        ({"SOUL.md": "- Be kind", "IDENTITY.md": "- A helper", "MEMORY.md": "- Takes a pill daily"}, "shop"),
        (
            {"SOUL.md": "- Be kind", "MEMORY.md": "- A", "memory/2026-01-02.md": "Takes a pill daily"},
            "shop/memory",
        ),
        ({"memories/MEMORY.md": "Takes a pill daily\n§\nMore"}, "shop"),
    ],
)
def test_an_assistants_store_is_private_unless_its_source_publishes_it(files, source):
    write("shop", files)
    assert "pill" not in published(source)
    write(".", PUBLISH)
    assert "pill" in published(source)


@pytest.mark.parametrize(
    "line",
    [
        "- Never edit generated `api.md`",
        "- Never edit generated api.md",
        "- For a new route, update Routes-Guide.md",
        "- Routes are listed in Routes-Guide.md",
        "- `api.md` is generated",
        "- Never edit `build/ignored.md`",
        "- Your own settings go in CLAUDE.local.md",
        "- Update the user-guide.md",
        "- Setup is in readme.md",
        "- Open the [settings page](/settings)",
        "- Global rules are in ~/.claude/CLAUDE.md",
        "- [Plan](../../docs/new.md), not yet committed",
    ],
)
def test_an_ordinary_index_line_is_published(line):
    commit("shop", {INDEX: line, ".gitignore": "build/", "build/ignored.md": "Generated", "README.md": "Hi"})
    write("shop", {"docs/new.md": "New"})
    assert reasons() == {}


def test_an_ordinary_index_line_is_published_from_a_shallow_clone():
    commit("full", {"a.py": ""})
    commit("full", {INDEX: "- Never edit generated `api.md`"})
    git(".", "clone", "-q", "--depth=1", Path("full").resolve().as_uri(), "shop")
    assert reasons() == {}


def test_a_store_behind_an_ignored_symlink_is_private():
    write("mine", {"MEMORY.md": "- hushed"})
    commit("shop", {".gitignore": ".claude/memory", ".claude/settings.json": "{}"})
    Path("shop/.claude/memory").symlink_to(Path("mine").resolve())
    assert reasons("shop/.claude/memory") == {"MEMORY.md": "git ignores it"}
    assert reasons("mine") == {}


def test_a_pattern_for_what_git_ignores_is_in_use_in_a_fresh_checkout():
    commit(".", {INDEX: "- A", ".gitignore": "people/", "memkit.toml": 'private = ["people/*"]'})
    assert memkit.load().check(select=["unmatched-pattern"]).empty


def test_a_line_that_names_a_note_which_is_gone_is_not():
    commit("shop", {INDEX: "- Never tell what `pay.md` says", ".claude/memory/pay.md": note(private="true")})
    git("shop", "rm", "-q", ".claude/memory/pay.md")
    commit("shop")
    assert "pay.md, which is gone" in reasons()["MEMORY.md"]


def test_whatever_is_withheld_is_listed_with_its_reason_and_counted_on_the_site(cli):
    files = {
        "MEMORY.md": "- [A](a.md)\n\n## Me\n- [Me](me.md)\n",
        "a.md": "A",
        "me.md": note("[[no]]", type="user"),
    }
    write("shop/.claude/memory", files)
    assert "it is about the user" in cli("ls", "shop").out
    rows = json.loads(cli("ls", "shop", "--table", "withheld", "--format", "json").out)
    assert [(row["path"], row["line"], row["reason"]) for row in rows] == [
        ("MEMORY.md", 3, "all that stands under it is private"),
        ("MEMORY.md", 4, "it points to me.md, which is private or cannot be read"),
        ("me.md", 1, "it is about the user"),
    ]
    result = memkit.build(memory := memkit.load("shop"))
    assert result.findings == len(memory.check()) - len(memory.public().check()) == 1
    assert "leaves out 2 private records, and 1 finding " in Path("public/health.html").read_text()


def would_be_added():
    """All the text that `git add -A` would take."""
    paths = git("shop", "ls-files", "--cached", "--others", "--exclude-standard").splitlines()
    return "".join(Path("shop", path).read_text() for path in paths if Path("shop", path).exists())


LONG_INDEX = "".join(
    f"## Part {n} (done)\n" + "".join(f"- hushed {n} {m}\n" for m in range(30)) for n in range(10)
)


@pytest.mark.parametrize(
    "files",
    [
        {".gitignore": "MEMORY.md", INDEX: LONG_INDEX},
        {
            ".gitignore": "mine.md",
            INDEX: "- A",
            ".claude/memory/mine.md": note(name="hushed", type="feedback"),
        },
        {
            ".gitignore": "mine.md",
            INDEX: "- A",
            ".claude/memory/mine.md": "- hushed one two\n- hushed one two",
        },
    ],
)
def test_a_cleanup_puts_no_ignored_text_where_git_would_add_it(files):
    commit("shop", files)
    plan = memkit.load("shop").suggest()
    plan.apply()
    assert "hushed" not in would_be_added()
    assert plan.review.fix.str.contains("git does not ignore").any()


def test_a_wholly_ignored_store_is_still_cleaned_up():
    commit("shop", {".gitignore": ".claude/", INDEX: LONG_INDEX})
    memkit.load("shop").suggest().apply()
    assert len(Path("shop", INDEX).read_text().splitlines()) < 200
    assert "hushed" not in would_be_added()


def test_an_ignored_note_is_archived_or_promoted_into_git_only_on_request():
    files = {INDEX: "- A", ".claude/memory/mine.md": "hushed", "CLAUDE.md": "Rules"}
    commit("shop", {**files, ".gitignore": "/.claude/memory/mine.md"})
    plan = memkit.load("shop").plan()
    with pytest.raises(memkit.RefusedError, match="private"):
        plan.archive("shop.claude/mine")
    with pytest.raises(memkit.RefusedError, match="private"):
        plan.promote("shop.claude/mine", "shop.instructions")
    assert (
        len(plan.edit("shop.claude/mine", "hushed still").archive("shop.claude/mine", make_public=True)) == 2
    )


def test_a_secret_in_a_commit_message_is_not_pushed(cli):
    subprocess.run(["git", "init", "-q", "--bare", "remote.git"], check=True)
    memkit.init("oacp", "home", project="shop")
    memkit.set_up_sync("init", "home", remote="remote.git")
    before = git("remote.git", "rev-parse", "main")
    commit("home", event("20260101-a", "Plain"), message=f"Add an event\n\nUsed {TOKEN}")
    (result, *_) = memkit.sync("home")
    assert (result.state, TOKEN in result.message) == ("held-back", False)
    assert git("remote.git", "rev-parse", "main") == before
