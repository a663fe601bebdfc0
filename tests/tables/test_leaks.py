"""Ways in which private text could reach the outside."""

import subprocess
from pathlib import Path

import pytest
from support import MEMKIT, TOKEN, commit, git, note, run, tree, write

import memkit

PEOPLE = {
    "memory/MEMORY.md": "- [Plain](plain.md) — open\n- [Bo](people/bo.md) — hushed\n",
    "memory/plain.md": "Plain words",
    "memory/people/bo.md": "hushed",
}
KEY_LINES = [f"lQOYBF{n}hushed" + "Zk3q9Xw1" * 7 for n in range(3)]
BEGIN, END = (f"-----{word} PGP PRIVATE KEY BLOCK-----" for word in ("BEGIN", "END"))
PGP = "\n".join(
    [
        BEGIN,
        "",
        *KEY_LINES[:2],
        "",
        KEY_LINES[2],
        END,
    ]
)


def shown(memory):
    public = memory.public()
    tables = [public.records, public.stores, public.links, public.problems, public.check(), public.history()]
    texts = [public.briefing().text, *(public.context(store).text for store in public.stores.store)]
    return "".join([*(table.to_csv() for table in tables), *texts])


def site_text(folder):
    return b"".join(path.encode() + data for path, data in tree(folder).items()).decode(errors="replace")


@pytest.mark.parametrize(
    ("place", "settings"),
    [
        ("shop", '[[source]]\npath = "."\nprivate = ["people/*"]'),
        ("shop", 'private = ["people"]'),
        ("shop", '[[source]]\npath = "memory"\nprivate = ["memory/People/*.{md,txt}"]'),
        ("shop", '[[source]]\npath = "memory/people"\nprivate = ["*"]'),
        ("shop/memory/people", 'private = ["*.md"]'),
        ("site", '[[source]]\npath = "../shop"\nprivate = ["../shop/memory/people/"]'),
        (".", '[[source]]\npath = "."\nprivate = ["**/people/**"]'),
    ],
)
def test_every_settings_file_hides_wherever_the_command_starts(tmp_path, monkeypatch, home, place, settings):
    write(tmp_path / "code/shop", PEOPLE)
    write(tmp_path / "code" / place, {"memkit.toml": settings})
    monkeypatch.chdir(home)
    text = shown(memkit.load(tmp_path / "code"))
    assert ("hushed" in text, "bo.md" in text, "Plain words" in text) == (False, False, True)


@pytest.mark.parametrize("way", ["url", "store", "link", "past", "clone"])
def test_a_sources_own_settings_hide_and_do_nothing_else(tmp_path, way):
    settings = '[[source]]\npath = "."\nprivate = ["people/*"]\nproject = "obeyed"\n[site]\nnotebooks = ["x"]'
    first = commit(shop := tmp_path / "shop", {**PEOPLE, "memkit.toml": settings})
    if way == "past":
        commit(shop, {"memkit.toml": ""})
    elif way == "link":
        (shop / "memory").rename(tmp_path / "moved")
        (shop / "memory").symlink_to(tmp_path / "moved")
    elif way == "clone":
        commit(shop, {"memkit.toml": ""})
        git(shop, "remote", "add", "origin", "git@forge.example:team/shop.git")
        write(
            tmp_path,
            {"memkit.toml": '[[source]]\nurl = "https://forge.example/team/shop"\nprivate = ["people"]'},
        )
    source = {"url": f"file://{shop}", "store": shop / "memory", "link": shop / "memory"}.get(way, shop)
    text = shown(memkit.load(source, at=first if way == "past" else None))
    assert ("hushed" in text, "obeyed" in text, "Plain words" in text) == (False, False, True)


def test_a_settings_file_that_cannot_be_read_hides_all_below_it(tmp_path, cli):
    write(
        tmp_path / "code", {**{f"shop/{k}": v for k, v in PEOPLE.items()}, "shop/memkit.toml": "privat = ["}
    )
    write(tmp_path / "code", {"other/memory-bank/a.md": "Open"})
    result = cli("export", "code")
    assert ("Open" in result.out, "shop" in result.out) == (True, False)
    assert "memkit.toml is not valid TOML" in result.err


def test_the_past_of_a_note_that_is_private_now(tmp_path):
    first = commit(tmp_path / "shop", {"memory-bank/a.md": "hushed", "memory-bank/b.md": "Open"})
    commit(tmp_path / "shop", {"memory-bank/a.md": note("hushed", private="true")})
    assert list(memkit.load("shop", at=first).public().records.body) == ["Open"]


@pytest.mark.parametrize("builder", ["command", "plugin"])
def test_memory_among_the_teams_pages_passes_the_gate(tmp_path, cli, builder):
    nav = "nav:\n- index.md\n- Hushed label: memory-bank/secret.md\n"
    write(tmp_path, {
        "mkdocs.yml": f"site_name: Shop\ntheme: {{name: material}}\nplugins: [memkit]\n{nav}",
        "docs/index.md": "# Own page",
        "docs/memory-bank/secret.md": note("hushed", private="true"),
        "docs/memory-bank/hushed.txt": "hushed",
        "docs/memory-bank/open.md": f"Open note with {TOKEN}",
    })  # fmt: skip
    (tmp_path / "docs/linked.md").symlink_to("memory-bank/secret.md")
    built = cli("build", "-o", "site") if builder == "command" else run(MEMKIT[0], "-m", "mkdocs", "build")
    text = site_text("site")
    assert (built.status, "Own page" in text, "Open note with" in text) == (0, True, True)
    assert ("hushed" in text.lower(), TOKEN in text) == (False, False)


def test_the_teams_pages_are_built_when_they_lie_in_a_store(tmp_path, cli):
    write(tmp_path, {
        "MEMORY.md": "- A line\n",
        "mkdocs.yml": "site_name: Shop\ntheme: {name: material}\n",
        "docs/index.md": f"# Own page\n\n{TOKEN}",
        "docs/guide.md": "# Guide",
        "docs/me.md": note("hushed", type="user"),
        "docs/logo.svg": "<svg/>",
    })  # fmt: skip
    assert cli("build", "-o", "site").status == 0
    assert "Own page" in Path("site/index.html").read_text()
    assert {"guide.html", "logo.svg"} <= tree("site").keys()
    assert ("hushed" in site_text("site"), TOKEN in site_text("site")) == (False, False)


@pytest.mark.parametrize(
    "text",
    [
        PGP,
        "- Signing key:\n" + "\n".join(f"  {line}" for line in PGP.split("\n")),
        "| Name | Value |\n|---|---|\n| password | hushed42Zq9 |",
        "| Password | Host |\n|---|---|\n| hushed42Zq9 | db |",
        "## password: hushed42Zq9\n- Under it",
        "- password: hushed42Zq9\n- Log in with hushed42Zq9 and wait",
    ],
)
@pytest.mark.parametrize("path", ["memory/MEMORY.md", "org-memory/rules.md", "memory-bank/a.md"])
def test_a_secret_stays_masked_however_its_text_is_split(tmp_path, cli, path, text):
    write(tmp_path / "shop", {path: f"- Plain words\n\n{text}\n\n- After it\n"})
    memory = memkit.load("shop")
    assert "secret" in set(memory.check().check)
    printed = [
        cli(*words, "shop").out for words in (["ls", "--format=json"], ["context", "--all"], ["check"])
    ]
    text = shown(memory) + "".join(printed)
    assert ("hushed" in text, "Plain words" in text, "After it" in text) == (False, True, True)


def test_a_piece_of_a_key_is_not_shown_in_a_diff_or_moved_to_a_file_of_its_own(tmp_path):
    write(tmp_path / "shop", {"memory/MEMORY.md": f"{PGP}\n\n- After it\n"})
    memory = memkit.load("shop")
    uids = dict(zip(memory.records.body, memory.records.uid, strict=True))
    assert "hushed" not in memory.plan().edit(uids["After it"], "Later").diff()
    with pytest.raises(memkit.RefusedError, match="credential"):
        memory.plan().archive(uids["\n".join(KEY_LINES[:2])])


@pytest.mark.parametrize(
    "line",
    [
        "- [hushed](me.md)", "- [hushed](./me.md#top)", "- [hushed](me)", "- [[me]] hushed", "- `me.md` hushed",
        "- hushed, see me.md", "- @me.md hushed", '- <a href="me.md">hushed</a>', "- [hushed][1]\n\n[1]: me.md",
        "| A | B |\n|---|---|\n| [me](me.md) | hushed |", "- [hushed](.own/me.md)", "- [hushed](../../me.md)",
        "- [hushed](~/.claude/memory/me.md)", "- [Plain](plain.md), and hushed in `people/me.md`",
        "- [hushed](../docs/me.md)", "## [Me](me.md)\n- hushed",
    ],
)  # fmt: skip
def test_an_index_line_whose_target_is_not_known_to_be_public(tmp_path, line):
    index = (
        "- [Plain](plain.md) — open\n- [Guide](../docs/guide.md) — own\n- Read `docs/guide.md` and README.md"
    )
    files = {"memory/plain.md": "Plain", "memory/.own/me.md": "Mine", "docs/guide.md": "Guide"}
    write(tmp_path, {"me.md": "Outside the project"})
    commit(
        tmp_path / "shop",
        {**files, "docs/me.md": note(type="user"), "memory/MEMORY.md": f"{index}\n\n{line}\n"},
    )
    text = shown(memkit.load("shop"))
    assert ("hushed" in text, "me.md" in text) == (False, False)
    assert all(part in text for part in ("— open", "— own", "and README.md"))


def test_health_says_without_names_that_a_line_points_nowhere(tmp_path):
    found = memkit.load(write(tmp_path / "shop", {"memory/MEMORY.md": "- [Me](me.md)"})).public().check()
    assert list(found.message) == ["a line that is not published points nowhere"]


def test_a_list_in_a_note_loses_only_its_line_about_a_private_file(tmp_path):
    files = {"team.md": "# Team\n- [Bo](bo.md) — hushed\n- [Al](al.md) — open", "al.md": "Al"}
    write(tmp_path / "shop/memory-bank", {**files, "bo.md": note(private="true")})
    text = shown(memkit.load("shop"))
    assert ("hushed" in text, "bo.md" in text, "— open" in text) == (False, False, True)


@pytest.mark.parametrize("format", ["github", "markdown", "table"])
def test_a_ci_log_names_private_files_only_of_its_own_repository(tmp_path, monkeypatch, cli, format):
    def files(name):
        return {
            "memory/MEMORY.md": f"- [Me]({name}.md)",
            f"memory/{name}.md": note(f"[x]({name}-2.md)", type="user"),
        }

    commit(tmp_path / "other", {**files("hushed"), "memory/stray.md": "Open"})
    commit(tmp_path / "own", files("tracked"))
    write(tmp_path / "own", {"memory/hushed-too.md": note(type="user")})
    monkeypatch.chdir(tmp_path / "own")
    monkeypatch.setenv("CI", "true")
    words = ("check", ".", f"file://{tmp_path}/other", "--format", format)
    result = cli(*words)
    assert (result.status, "hushed" in result.out + result.err) == (1, False)
    assert ("tracked-2.md" in result.out, "stray.md" in result.out) == (True, True)
    assert "about private memory" in result.err
    assert "hushed-2.md" in cli(*words, "--include-private").out


def test_an_open_preview_follows_a_note_that_is_made_private(tmp_path, browser):
    write(tmp_path / "shop", {"memory-bank/a.md": "# Plans\n\nhushed", "memory-bank/b.md": "Open"})
    with subprocess.Popen(
        [*MEMKIT, "serve", "shop", "--port=0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = next(line.split()[2] for line in server.stderr if line.startswith("Serving"))
            page = browser.new_page()
            answer = page.goto(f"{url}records/shop.notes.cline/a.html")
            assert (answer.headers["cache-control"], "hushed" in page.content()) == ("no-store", True)
            write(tmp_path / "shop", {"memory-bank/a.md": note("hushed", private="true")})
            page.get_by_text("No such page").first.wait_for(timeout=60_000)
            # The first tab reloads once more when the build ends, which could cancel a navigation in it.
            page = browser.new_page()
            page.goto(f"{url}records/shop.notes.cline/b.html")
            write(tmp_path, {"memkit.toml": 'private = ["b.md"'})
            page.get_by_text("could not be rebuilt").first.wait_for(timeout=60_000)
        finally:
            server.terminate()


@pytest.mark.parametrize(
    "files",
    [
        {
            "MEMORY.md": "- [Ok](ok.md)\n\n[Me](me.md):\n- hushed\n\n**me.md**\n\nhushed\n\n## Next\n- Plain words"
        },
        {"ok.md": "- [Me](me.md) — is\nhushed\n  and hushed\n\n  - hushed\n- Plain words"},
        {"MEMORY.md": "- 只更新ok.md Plain words"},
    ],
)
def test_what_hangs_on_a_private_pointer_goes_with_it(tmp_path, files):
    write(
        tmp_path / "shop/memory",
        {"MEMORY.md": "- [Ok](ok.md)", "ok.md": "Ok", "me.md": note(type="user"), **files},
    )
    text = shown(memkit.load("shop"))
    assert ("hushed" in text, "Plain words" in text) == (False, True)


def test_curation_does_not_publish_a_hidden_line(tmp_path):
    index = "## [[me]] hushed\n- [Ok](ok.md) — hushed\n\n## Others\n- [Al](user_al.md) — hushed\n"
    files = {"MEMORY.md": index, "ok.md": "Ok", "project_al.md": "Al", "me.md": note(type="user")}
    memkit.load(write(tmp_path / "shop/memory", files)).plan().archive("shop.claude/ok").apply()
    memkit.load("shop").suggest().apply()
    assert "hushed" not in shown(memkit.load("shop"))


def test_a_password_that_is_a_word_is_masked_only_in_its_place(tmp_path):
    write(
        tmp_path / "shop/memory-bank",
        {"a.md": "postgres://app:postgres@localhost/db", "b.md": "We run postgres"},
    )
    assert list(memkit.load("shop").public().records.body) == [
        "postgres://app:[REDACTED]@localhost/db",
        "We run postgres",
    ]
