import os
import random
import re
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from support import MEMKIT, TOKEN, commit, entry, event, git, note, run, tree, write

import memkit
from memkit.api import aside
from memkit.api.loading import request_for
from memkit.api.outlet import SiteOutlet
from memkit.checks.code import paths
from memkit.curate.suggesting import remedies
from memkit.git import cached_log
from memkit.publish.build import standalone
from memkit.publish.build.folder import BuildOptions
from memkit.publish.model.urls import record_url
from memkit.publish.pages import records
from memkit.publish.preview import live_reload
from memkit.publish.preview.server import serving
from memkit.secrets import finder
from memkit.sources import changes, past
from memkit.storage.folders import cache_folder
from memkit.storage.locks import Lock, holding

WORDS = "queue invoice retry cache tenant refund ledger deploy schema token review always never".split()
INDEX, LEDGER = ".claude/memory/MEMORY.md", ".agents/memory/ledger.jsonl"


def build(folder="public", now="2026-12-25", **options):
    return memkit.build(memkit.load(*sorted(Path().glob("sho[pe]"))), folder, now=now, **options).path


def judge():
    """Record that each passage which cites `load_rates` holds, on the evidence of the code."""
    memory = memkit.load("shop")
    citing = memory.claims().query("text.str.contains('load_rates')").claim
    evidence = [{"file": "src/rates.py", "quote": Path("shop/src/rates.py").read_text().splitlines()[0]}]
    verdicts = [
        {"claim": claim, "verdict": "holds", "reason": "It is so.", "evidence": evidence} for claim in citing
    ]
    memory.audit().record({"claims": verdicts})
    assert "holds" in set(memkit.load("shop").claims().state)
    return {}


def edits(rng):
    """Most reach beyond their own page: into links, findings, lists, history or what is masked."""

    def text():
        return " ".join(rng.choices(WORDS, k=20))

    def topic():
        return f".claude/memory/{rng.choice('abcd')}.md"

    def more(path, line):
        return {path: Path("shop", path).read_text() + line}

    return [
        lambda: {topic(): note(f"{text()} [[{rng.choice('abcd')}]]", name=rng.choice(WORDS))},
        lambda: {topic(): note(text(), private="true")},
        lambda: {topic(): Path("shop/.claude/memory/e.md").read_text()},
        lambda: {topic(): f"{text()} {TOKEN} and `src/gone.py`"},
        lambda: {topic(): f"{text()}\n\npassword = Zq81kkPw0x"},
        lambda: Path("shop", topic()).unlink(missing_ok=True) or {},
        lambda: more(INDEX, f"- [{rng.choice(WORDS)}]({rng.choice('abcd')}.md)\n- {text()}\n"),
        lambda: {INDEX: Path("shop", INDEX).read_text().replace(*rng.sample(WORDS, 2))},
        lambda: more(LEDGER, entry(str(rng.random()), text(), supersedes="first")),
        lambda: event(f"2026020{rng.randrange(1, 9)}-new", text(), supersedes="event/20260101-old"),
    ]


def edits_beside_the_memory(rng):
    """They change the code, the verdicts, what is private, or another repository."""
    return [
        judge,
        lambda: {"src/rates.py": "def fetch_rates():\n    return 2\n"},
        lambda: {"src/gone.py": "GONE = 2\n"},
        lambda: {"Makefile": "lint:\n\truff check\n"},
        lambda: {"AGENTS.md": "- Never run `make seed`.\n"},
        lambda: {"CLAUDE.md": "@.claude/memory/MEMORY.md\n"},
        lambda: shutil.rmtree("public") or {},
        lambda: {"memkit.toml": f'private = ["{rng.choice("abcd")}.md"]\n'},
        lambda: Path("shop/.git/info/exclude").write_text("gone.py\nf.md\n") and {},
        lambda: write("shoe", {"memory-bank/copy.md": Path("shop/.claude/memory/e.md").read_text()}) and {},
    ]


@pytest.mark.parametrize("seed", range(int(os.environ.get("MEMKIT_SEEDS", 1))))
def test_after_any_edits_a_rebuild_equals_a_clean_build(tmp_path, monkeypatch, seed):
    rng, long = random.Random(seed), " ".join(WORDS * 2)
    monkeypatch.setattr(cached_log, "_SLOW_SECONDS", 0)
    files = {f".claude/memory/{name}.md": f"Note {name}: {long} [[e]]" for name in "abcd"}
    files |= {".claude/memory/e.md": f"{long} Zq81kkPw0x [[a]] [[b]]", INDEX: f"- [A](a.md)\n- {long}\n"}
    files |= {
        ".claude/memory/code.md": "Call `load_rates`.\n\nSee `src/gone.py`.\n\nAlways run `make seed`.\n"
    }
    files |= {"src/rates.py": "def load_rates():\n    return 1\n", "Makefile": "seed:\n\ttrue\n"}
    commit(
        "shop",
        {**files, "src/gone.py": "GONE = 1\n", LEDGER: entry("first", long), **event("20260101-old", long)},
    )
    git("shop", "rm", "-q", "src/gone.py")
    commit("shop")
    commit("shoe", {"memory-bank/sizes.md": f"Sizes: {long}"})
    build()
    every_edit = edits(rng) + edits_beside_the_memory(rng)
    rng.shuffle(every_edit)
    for step in range(0, len(every_edit), 2):
        for edit in every_edit[step : step + 2]:
            changed = edit()
            rng.choice([write, commit] if changed else [write])("shop", changed)
        now = "2026-12-25" if step < 12 else "2027-12-25"
        with monkeypatch.context() as clean:
            clean.setenv("MEMKIT_CACHE_DIR", str(tmp_path / f"cache-{step}"))
            expected = tree(build(f"clean-{step}", now))
        assert tree(build(now=now)) == expected, step


def test_a_second_process_gives_the_same_site(monkeypatch):
    commit(
        "shop", {INDEX: "- Use Python 3.11 for all\n- Use Python 3.12 for all\n", "AGENTS.md": "- Be brief\n"}
    )
    expected = tree(build("here"))
    monkeypatch.setattr(aside, "_LARGE", 0)
    assert tree(build("aside")) == expected
    assert b"differs by a number" in expected["health.html"]


def test_a_project_that_did_not_change_is_not_compared_with_its_code_again(monkeypatch):
    for name in ("shop", "shoe"):
        commit(name, {INDEX: "- Call `load_rates`, in `src/rates.py`\n", ".claude/memory/lost.md": "Lost"})
    build()
    worked_on = []
    search, trial = paths._Search, remedies._tried
    monkeypatch.setattr(paths, "_Search", lambda p, c: worked_on.append(p.base.name) or search(p, c))
    monkeypatch.setattr(
        remedies, "_tried", lambda w, names, *rest: worked_on.extend(names) or trial(w, names, *rest)
    )
    write("shoe", {".claude/memory/new.md": "New"})
    build()
    assert set(worked_on) == {"shoe", "shoe.claude"}


@pytest.mark.parametrize(
    "change",
    [
        {"src/gone.py": ""},
        {".gitignore": "gone.py\n"},
        {"src/.gitignore": "*\n"},
        {".git/info/exclude": "gone.py\n"},
        {"~/.config/git/ignore": "gone.py\n"},
    ],
)
def test_a_kept_finding_goes_with_what_no_commit_shows(change, home):
    commit("shop", {INDEX: "- See `src/gone.py`\n", "src/gone.py": "A = 1\n", "src/kept.py": ""})
    git("shop", "rm", "-q", "src/gone.py")
    commit("shop")
    assert len(memkit.load("shop").check(select=["missing-source"])) == 1
    for path, text in change.items():
        write(home if path.startswith("~") else "shop", {path.removeprefix("~/"): text})
    assert memkit.load("shop").check(select=["missing-source"]).empty


def test_a_rebuild_does_not_repeat_its_work(tmp_path, monkeypatch):
    commit(tmp_path / "shop", {"memory-bank/a.md": "Old words. " * 20})
    page = build() / record_url("shop.notes.cline/a")
    inode, searched = page.stat().st_ino, []
    monkeypatch.setattr(standalone, "run_mkdocs", None)
    monkeypatch.setattr(changes, "_changes", None)
    monkeypatch.setattr(finder, "by_shape", lambda text: searched.append(text) or [])
    write(tmp_path / "shop", {"memory-bank/b.md": "Fresh text. " * 20})
    build()
    long = "".join(text for text in searched if len(text) > 200)
    assert (page.stat().st_ino, "Old words" in long, "Fresh text" in long) == (inode, False, True)


@pytest.mark.parametrize("ci", ["", "true"])
def test_a_scheduled_build_draws_only_the_pages_that_changed(monkeypatch, ci):
    monkeypatch.setenv("CI", ci)
    commit("shop", {"memory-bank/a.md": "Old words."})
    page = build() / record_url("shop.notes.cline/a")
    before = page.read_bytes()
    shutil.rmtree("public")
    drawn, draw = [], records._record_html
    monkeypatch.setattr(records, "_record_html", lambda r, *rest: drawn.append(r.id) or draw(r, *rest))
    commit("shop", {"memory-bank/b.md": "Fresh text."})
    build()
    assert (drawn, page.read_bytes()) == (["b"], before)


def test_the_past_is_read_only_of_projects_that_changed_lately(monkeypatch):
    for name in ("shop", "shoe"):
        commit(name, {".claude/agent-memory/scout/MEMORY.md": "- Be brief\n"}, when="2026-10-01")
    commit(
        "shoe", {".claude/agent-memory/scout/MEMORY.md": "- Be brief\n- Use the queue\n"}, when="2026-12-20"
    )
    read, read_at = [], past.read_at
    monkeypatch.setattr(past, "read_at", lambda store, at: read.append(store.project) or read_at(store, at))
    home = (build() / "index.html").read_text()
    assert (read, "▲" in home) == (["shoe"], True)


def test_a_build_reads_no_history_of_a_store_that_it_leaves_out(tmp_path, monkeypatch):
    commit(tmp_path / "shop", {"memory-bank/a.md": "Use the queue.", "AGENTS.md": "- Run the tests.\n"})
    followed, timeline = [], changes._Timeline
    monkeypatch.setattr(changes, "_Timeline", lambda c: followed.append(c.store.format) or timeline(c))
    build()
    assert followed == ["notes"]
    assert set(memkit.load("shop").history().path) == {"a.md", "AGENTS.md"}


def test_a_secret_found_elsewhere_is_masked_in_a_record_that_did_not_change(tmp_path):
    write(
        tmp_path / "shop", {LEDGER: "".join(entry(f"e{n}", f"Log in with Zq81kkPw0x, {n}") for n in range(3))}
    )
    assert b"Zq81kkPw0x" in (build() / "records.jsonl").read_bytes()
    write(tmp_path / "shop", {".claude/memory/a.md": "password = Zq81kkPw0x", INDEX: "- Nothing\n"})
    assert [path for path, data in tree(build()).items() if b"Zq81kkPw0x" in data] == []


@pytest.mark.parametrize("command", ["build", "check"])
def test_a_build_or_a_check_imports_no_pandas(tmp_path, command):
    alike = {f".claude/memory/{name}.md": f"{' '.join(WORDS[:11])} {name}" for name in ("one", "two")}
    commit(tmp_path / "shop", {INDEX: "- [One](one.md)\n- [Two](two.md)\n", **alike})
    code = f"import sys, memkit.cli; print(memkit.cli.main(['{command}', 'shop']), 'pandas' in sys.modules)"
    assert run(sys.executable, "-c", code).out.split()[-2:] == ["0", "False"]


def test_a_change_to_any_file_of_memkit_changes_the_version(tmp_path):
    shutil.copytree(Path(memkit.__file__).parent, "copy/memkit", ignore=shutil.ignore_patterns("__pycache__"))
    code = "import sys; sys.path[:0] = ['copy']; from memkit.storage.code_version import *; print(code_version())"
    first, again = (run(sys.executable, "-c", code).out for _ in range(2))
    with open("copy/memkit/formats/oacp/health.py", "a") as file:
        file.write("\n")
    assert first == again != run(sys.executable, "-c", code).out


def test_a_page_gets_its_menus_from_a_script_and_reads_without_one(tmp_path, browser):
    title = 'A <img src=x> "b" &lt; $& c'
    write(tmp_path / "shop", {".agents/memory/ledger.jsonl": entry("a", title)})
    url = (build() / record_url("shop.ostwin/a")).as_uri()
    with browser.new_page() as page:
        page.goto(url)
        shown = page.locator("[data-md-component=header-topic]").text_content().strip()
        assert (shown, page.locator("article h1").text_content()) == (title, title)
        assert page.locator("footer").is_visible()
        page.locator(".md-tabs").get_by_text("Changes").click()
        assert page.locator("h1").text_content() == "Changes"
    with browser.new_page(java_script_enabled=False) as page:
        page.goto(url)
        page.get_by_role("link", name="Browse").click()
        assert page.locator("h1").text_content() == "Browse"


@contextmanager
def preview_of(folder):
    live = live_reload.LiveReload(
        lambda: SiteOutlet(memkit.load("shop")._snapshot),
        request_for(("shop",)),
        folder,
        BuildOptions("2026-12-25"),
    )
    with serving(folder, 0) as preview:

        def get(uid):
            try:
                return build_opener(ProxyHandler({})).open(preview.url + record_url(uid)).read().decode()
            except HTTPError as error:
                return str(error.code)

        yield get, lambda: live.catch_up(preview)


def test_open_pages_show_a_saved_note_before_the_site_is_rebuilt(tmp_path, monkeypatch):
    files = {
        INDEX: "- Bill in floats\n",
        ".claude/memory/a.md": "Old [[b]]",
        ".claude/memory/b.md": "# Hushed",
    }
    write(tmp_path / "shop", files)
    uids = ["shop.claude/a", "shop.claude/b", memkit.load("shop").records.set_index("path").uid["MEMORY.md"]]
    with preview_of(tmp_path / "site") as (get, catch_up):
        assert ["Hushed" in get(uid) for uid in uids] == [True, True, False]
        drafts, replace_site = [], live_reload.replace_site
        monkeypatch.setattr(
            live_reload, "replace_site", lambda *a: drafts.extend(map(get, uids)) or replace_site(*a)
        )
        saved = ["- Bill in cents\n", "Saved [[b]]", note("# Hushed", private="true")]
        write(tmp_path / "shop", dict(zip(files, saved, strict=True)))
        catch_up()
        for a, b, moved in (drafts, map(get, uids)):
            assert ("Saved" in a, "Hushed" in a, b, "Bill in cents" in moved) == (True, False, "404", True)


def test_a_second_save_does_not_wait_for_the_first_rebuild(tmp_path, monkeypatch):
    write(tmp_path / "shop", {"memory-bank/a.md": "Old", "memory-bank/b.md": "Hushed"})
    a, b = "shop.notes.cline/a", "shop.notes.cline/b"
    with preview_of(tmp_path / "site") as (get, catch_up):
        assert "Old" in get(a)
        saves, shown, replace_site = ["Second", "Third save"], [], live_reload.replace_site

        def saving_meanwhile(*arguments):
            shown.append((re.search("First|Second|Third", get(a))[0], get(b)))
            write(tmp_path / "shop", {"memory-bank/a.md": saves.pop(0)} if saves else {})
            return replace_site(*arguments)

        monkeypatch.setattr(live_reload, "replace_site", saving_meanwhile)
        write(
            tmp_path / "shop",
            {"memory-bank/a.md": "First", "memory-bank/b.md": note("Hushed", private="true")},
        )
        for _ in range(3):
            assert "Old" in (tmp_path / "site" / record_url(a)).read_text()
            catch_up()
        assert shown == [("First", "404"), ("Second", "404"), ("Third", "404")]
        assert "Third" in (tmp_path / "site" / record_url(a)).read_text()


def test_a_preview_after_many_edits_equals_a_clean_build(tmp_path):
    rng, long = random.Random(7), " ".join(WORDS * 2)
    files = {f".claude/memory/{name}.md": f"Note {name}: {long} [[e]]" for name in "abcde"}
    commit(tmp_path / "shop", {**files, INDEX: "- [A](a.md)\n", LEDGER: entry("first", long)})
    with preview_of(tmp_path / "site") as (_, catch_up):
        for edit in [*edits(rng), lambda: {"memkit.toml": 'private = ["a.md"]\n'}]:
            write(tmp_path / "shop", edit())
            catch_up()
    assert tree(tmp_path / "site") == tree(build())


PUBLISHED = {"memkit.toml": '[[source]]\npath = "shop"\npublish = true'}
ASSISTANT = {"SOUL.md": "- Be brief\n", "IDENTITY.md": "- A helper\n", "MEMORY.md": "- Bill in cents\n"}


def test_a_preview_hides_what_tells_of_a_name_that_the_profile_gains(tmp_path):
    write(tmp_path, PUBLISHED)
    write(tmp_path / "shop", {**ASSISTANT, "USER.md": "Name:\n", "memory/a.md": "Marguerite is unwell"})
    with preview_of(tmp_path / "site") as (_, catch_up):
        assert b"unwell" in b"".join(tree(tmp_path / "site").values())
        write(tmp_path / "shop", {"USER.md": "Name: Marguerite\n"})
        catch_up()
    assert [path for path, data in tree(tmp_path / "site").items() if b"unwell" in data] == []


def test_history_is_read_again_for_a_name_that_the_profile_gains(tmp_path):
    write(tmp_path, PUBLISHED)
    commit(tmp_path / "shop", {**ASSISTANT, "MEMORY.md": "- Bill in cents\n- Marguerite is unwell\n"})
    commit(tmp_path / "shop", ASSISTANT)
    write(tmp_path / "shop", {"USER.md": "Name:\n"})
    assert "Removed" in (build() / "timeline.html").read_text()
    write(tmp_path / "shop", {"USER.md": "Name: Marguerite\n"})
    assert tree(build()) == tree(build("clean"))


def test_the_address_from_the_environment_reaches_a_rebuild(tmp_path, monkeypatch):
    write(tmp_path / "shop", {"memory-bank/a.md": "Text"})
    build()
    monkeypatch.setenv("MEMKIT_SITE_URL", "https://example.org/memory/")
    assert tree(build()) == tree(build("clean"))


def test_a_preview_notices_an_edit_that_keeps_the_size_and_the_time(tmp_path):
    path = write(tmp_path / "shop", {"memory-bank/a.md": "Old"}) / "memory-bank/a.md"
    before = path.stat()
    with preview_of(tmp_path / "site") as (get, catch_up):
        path.write_text("New")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        catch_up()
        assert "New" in get("shop.notes.cline/a")


def test_a_process_that_imported_memkit_before_an_upgrade_has_a_version_of_its_own(tmp_path):
    shutil.copytree(Path(memkit.__file__).parent, "copy/memkit", ignore=shutil.ignore_patterns("__pycache__"))
    start = "import os, sys, time; sys.path[:0] = ['copy']; import memkit.secrets.finder as old; "
    # An installer may give a file the time that it had in its archive.
    upgrade = "time.sleep(0.05); open(old.__file__, 'a').write('#'); os.utime(old.__file__, (0, 0)); "
    end = "from memkit.storage.code_version import *; print(code_version())"
    during, after = (run(sys.executable, "-c", code).out for code in (start + upgrade + end, start + end))
    assert "" != during != after


def test_builds_with_caches_of_their_own_take_turns_at_one_folder(tmp_path):
    write(tmp_path / "shop", {f"memory-bank/{n}.md": f"Note {n}" for n in range(200)})
    write(clean := build(), {".git/HEAD": "Not to be lost"})
    before = tree(clean), sorted(os.listdir())

    def as_user(number):
        env = {**os.environ, "MEMKIT_CACHE_DIR": str(Path.home() / f"cache-{number}")}
        return run(*MEMKIT, "build", "shop", "--now", "2026-12-25", env=env).status

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(as_user, range(3))) == [0, 0, 0]
    assert (tree(clean), sorted(os.listdir())) == before


def test_a_lock_that_removes_its_file_has_one_holder_at_a_time(tmp_path):
    (counter := tmp_path / "counter").write_text("0")

    def add_one(_):
        with holding([Lock(tmp_path / "lock", "passing")]):
            seen = int(counter.read_text())
            time.sleep(0.005)
            counter.write_text(str(seen + 1))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add_one, range(60)))
    assert (counter.read_text(), os.listdir(tmp_path)) == ("60", ["counter"])


def test_a_cache_that_can_keep_nothing_does_not_fail_a_build(tmp_path):
    commit(tmp_path / "shop", {"memory-bank/a.md": "Call `run_all` in `src/a.py`.", "src/a.py": ""})
    clean = tree(build("clean"))
    shutil.rmtree(cache := cache_folder())
    write(cache, {"cache.sqlite3/a": "In the way"})
    assert tree(build()) == clean


def test_a_preview_follows_commits(tmp_path):
    commit(tmp_path / "shop", {"memory-bank/a.md": "Old"}, when="2026-12-01")
    write(tmp_path / "shop", {"memory-bank/b.md": "New"})
    with preview_of(tmp_path / "site") as (_, catch_up):
        before = tree(tmp_path / "site")
        commit(tmp_path / "shop", when="2026-12-20")
        catch_up()
    assert before != tree(tmp_path / "site") == tree(build())


def test_a_preview_follows_the_teams_own_pages_and_settings(tmp_path):
    write(tmp_path / "shop", {"memory-bank/a.md": "Text"})
    edits = [
        ({"mkdocs.yml": "site_name: Handbook\ndocs_dir: pages\n", "pages/index.md": "Hello"}, "Handbook"),
        ({"pages/index.md": "Goodbye"}, "Goodbye"),
        ({"mkdocs.yml": "site_name: [\n"}, "Goodbye"),
        ({"mkdocs.yml": "site_name: Almanac\ndocs_dir: pages\n"}, "Almanac"),
    ]
    with preview_of(tmp_path / "site") as (get, catch_up):
        for files, shown in edits:
            write(tmp_path, files)
            catch_up()
            assert shown in (tmp_path / "site/index.html").read_text()
            assert (get("shop.notes.cline/a") == "503") == ("[" in files.get("mkdocs.yml", ""))
        made = (tmp_path / "site").stat().st_ctime_ns
        write(tmp_path, {"pages/.index.md.swp": "", "elsewhere.md": ""})
        catch_up()
        assert (tmp_path / "site").stat().st_ctime_ns == made


@pytest.mark.parametrize(
    "line", ["theme: [a]", "plugins: 3", "plugins:\n- ", "plugins: [[a]]", "docs_dir: [a]", "docs_dir: do"]
)
def test_a_preview_outlives_half_typed_settings(tmp_path, caplog, line):
    write(tmp_path / "shop", {"memory-bank/a.md": "Text"})
    with preview_of(tmp_path / "site") as (get, catch_up):
        write(tmp_path, {"mkdocs.yml": f"site_name: Handbook\n{line}\n"})
        catch_up()
        assert get("shop.notes.cline/a") == "503"
    assert f"mkdocs.yml: `{line.partition(':')[0]}` is not valid" in caplog.text


@pytest.mark.parametrize(
    "line",
    ["theme:\n  features:\n  - ", "copyright: 2026-13-45", "hooks: [hook.py]", "theme: {icon: {logo: x}}"],
)
def test_a_preview_outlives_settings_that_mkdocs_does_not_check(tmp_path, caplog, line):
    write(tmp_path, {"shop/memory-bank/a.md": "Text", "hook.py": "def on_config(config): 1 / 0"})
    with preview_of(tmp_path / "site") as (get, catch_up):
        write(tmp_path, {"mkdocs.yml": f"site_name: Handbook\n{line}\n"})
        catch_up()
        assert get("shop.notes.cline/a") == "503"
    assert f"MkDocs could not build the site with {tmp_path / 'mkdocs.yml'}" in caplog.text


def test_a_preview_follows_templates_and_what_the_settings_say_to_watch(tmp_path):
    banner = '{% extends "base.html" %}{% block announce %}WORD{% endblock %}'
    settings = "INHERIT: base.yml\nwatch: [base.yml]\ntheme: {custom_dir: theme}\n"
    files = {"mkdocs.yml": settings, "base.yml": "site_name: Handbook", "theme/main.html": banner}
    write(tmp_path, {"shop/memory-bank/a.md": "Text", **files})
    with preview_of(tmp_path / "site") as (_, catch_up):
        for path, old, new in (("base.yml", "Handbook", "Almanac"), ("theme/main.html", "WORD", "Notice")):
            assert old in (tmp_path / "site/index.html").read_text()
            write(tmp_path, {path: files[path].replace(old, new)})
            catch_up()
            assert new in (tmp_path / "site/index.html").read_text()


def test_a_page_that_each_build_writes_again_causes_no_further_build(tmp_path):
    hook = (
        "import pathlib\ndef on_pre_build(config): pathlib.Path(config.docs_dir, 'a.md').write_text('Made')"
    )
    files = {"mkdocs.yml": "hooks: [hook.py]", "hook.py": hook, "docs/a.md": "Made"}
    write(tmp_path, {"shop/memory-bank/a.md": "Text", **files})
    with preview_of(tmp_path / "site") as (_, catch_up):
        made = (tmp_path / "site").stat().st_ctime_ns
        catch_up()
        assert (tmp_path / "site").stat().st_ctime_ns == made


def test_a_failed_preview_names_each_new_fault_and_waits_between_tries(tmp_path, monkeypatch, caplog):
    write(tmp_path, {"shop/memory-bank/a.md": "Text", "docs/index.md": "Hello"})
    with preview_of(tmp_path / "site") as (get, catch_up):
        for settings in ("plugins: [[nonesuch]]", "hooks: [hook.py]"):
            write(tmp_path, {"mkdocs.yml": settings})
            catch_up()
        assert re.findall(r"`(\w+)` is not valid", caplog.text) == ["plugins", "hooks"]
        write(tmp_path, {"hook.py": ""})
        catch_up()
        assert get("shop.notes.cline/a") == "503"
        monkeypatch.setattr(live_reload, "_RETRY_SECONDS", 0)
        catch_up()
        assert "Hello" in (tmp_path / "site/index.html").read_text()


@pytest.mark.parametrize("place", ["shop", "linked"])
@pytest.mark.parametrize("then", ["status", "pack-refs --all", "checkout -q --detach"])
def test_a_commit_is_noticed_without_a_reflog(tmp_path, place, then):
    commit(tmp_path / "shop", {"memory-bank/a.md": "Text"})
    git(tmp_path / "shop", "config", "core.logAllRefUpdates", "false")
    shutil.rmtree(tmp_path / "shop/.git/logs")
    git(tmp_path / "shop", "worktree", "add", "-q", "../linked")
    memory = memkit.load(place)
    for number in range(2):
        memory = memory.refreshed()
        commit(tmp_path / ({"shop", "linked"} - {place}).pop(), {"code.py": f"{number}"})
        assert memory.refreshed() is memory
        commit(tmp_path / place, {"code.py": f"{number}"})
        git(tmp_path / place, *then.split())
        assert memory.refreshed() is not memory


@pytest.mark.parametrize("renames", [1, 2])
def test_a_build_that_is_killed_in_its_swap_loses_nothing_of_the_folder(tmp_path, renames):
    write(tmp_path / "shop", {"memory-bank/a.md": "Text"})
    write(site := build(), {".git/HEAD": "Not to be lost", "CNAME": "example.org"})
    before = tree(site), sorted(os.listdir())
    script = f"""
import os, sys, memkit
left = [{renames}]
def kill(event, paths):
    if event == "os.rename" and ".public.memkit-" in str(paths):
        left[0] -= 1
        left[0] < 0 and os._exit(9)
sys.addaudithook(kill)
memkit.build(memkit.load("shop"), "public", now="2026-12-25")
"""
    assert run(sys.executable, "-c", script).status == 9
    assert (tree(build()), sorted(os.listdir())) == before


def test_a_teams_settings_may_have_relative_paths(tmp_path):
    settings = "markdown_extensions:\n- pymdownx.snippets:\n    base_path: !relative $config_dir/parts\n"
    files = {"mkdocs.yml": settings, "docs/index.md": '--8<-- "a.txt"', "parts/a.txt": "Included"}
    write(tmp_path / "team", files)
    write(tmp_path / "shop", {"memory-bank/a.md": "Text"})
    assert "Included" in (build(mkdocs="team/mkdocs.yml") / "index.html").read_text()


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_status_does_not_show_is_noticed(flag):
    commit("shop", {INDEX: "- See `src/app.py:3`\n", "src/app.py": "A = 1\n" * 5})
    git("shop", "update-index", flag, "src/app.py")
    assert memkit.load("shop").check(select=["missing-source"]).empty
    write("shop", {"src/app.py": "A = 1\n"})
    assert len(memkit.load("shop").check(select=["missing-source"])) == 1


def test_a_loaded_memory_sees_a_later_edit_of_the_code():
    commit("shop", {INDEX: "- See `src/app.py:3`\n", "src/app.py": "A = 1\n" * 5})
    memory = memkit.load("shop")
    assert memory.check(select=["missing-source"]).empty
    write("shop", {"src/app.py": "A = 1\n"})
    assert len(memory.check(select=["missing-source"])) == 1
