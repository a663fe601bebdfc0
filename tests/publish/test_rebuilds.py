import os
import random
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from support import TOKEN, commit, entry, event, note, run, tree, write

import memkit
from memkit.api import request_for
from memkit.folders import cache_folder
from memkit.publish import following, standalone
from memkit.publish.building import BuildOptions
from memkit.publish.serving import serving
from memkit.publish.urls import record_url
from memkit.text import secrets
from memkit.text.memo import Memo

WORDS = "queue invoice retry cache tenant refund ledger deploy schema token review always never".split()
INDEX, LEDGER = ".claude/memory/MEMORY.md", ".agents/memory/ledger.jsonl"


def build(folder="public", now="2026-12-25", **options):
    return memkit.build(memkit.load("shop"), folder, now=now, **options).path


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


@pytest.mark.parametrize("seed", range(int(os.environ.get("MEMKIT_SEEDS", 1))))
def test_after_any_edits_a_rebuild_equals_a_clean_build(tmp_path, seed):
    rng, long = random.Random(seed), " ".join(WORDS * 2)
    files = {f".claude/memory/{name}.md": f"Note {name}: {long} [[e]]" for name in "abcd"}
    files |= {".claude/memory/e.md": f"{long} Zq81kkPw0x [[a]] [[b]]", INDEX: f"- [A](a.md)\n- {long}\n"}
    commit(tmp_path / "shop", {**files, LEDGER: entry("first", long), **event("20260101-old", long)})
    build()
    for step, edit in enumerate(rng.sample(edits(rng), k=10)):
        rng.choice([write, commit])(tmp_path / "shop", {**edit(), "src/step.py": str(step)})
        now = "2026-12-25" if step < 7 else "2027-12-25"
        assert tree(build(now=now)) == tree(build(f"clean-{step}", now)), step


def test_a_rebuild_does_not_repeat_its_work(tmp_path, monkeypatch):
    write(tmp_path / "shop", {"memory-bank/a.md": "Old words. " * 20})
    page = build() / record_url("shop.notes.cline/a")
    inode, searched = page.stat().st_ino, []
    monkeypatch.setattr(standalone, "run_mkdocs", None)
    monkeypatch.setattr(secrets, "by_shape", lambda text: searched.append(text) or [])
    write(tmp_path / "shop", {"memory-bank/b.md": "Fresh text. " * 20})
    build()
    long = "".join(text for text in searched if len(text) > 200)
    assert (page.stat().st_ino, "Old words" in long, "Fresh text" in long) == (inode, False, True)


def test_a_change_to_any_file_of_memkit_changes_the_version(tmp_path):
    shutil.copytree(Path(memkit.__file__).parent, "copy/memkit", ignore=shutil.ignore_patterns("__pycache__"))
    code = "import sys; sys.path[:0] = ['copy']; from memkit.publish.cache import *; print(code_version())"
    first, again = (run(sys.executable, "-c", code).out for _ in range(2))
    with open("copy/memkit/formats/oacp/health.py", "a") as file:
        file.write("\n")
    assert first == again != run(sys.executable, "-c", code).out


def test_a_memo_of_another_version_or_with_damage_knows_nothing():
    (memo := Memo("1")).put("text", ["result"])
    saved = memo.as_bytes()
    memos = Memo("1", saved), Memo("2", saved), Memo("1", saved[:-3] + b"xyz")
    assert [memo.get("text") for memo in memos] == [["result"], None, None]


def test_the_cache_holds_no_text_of_the_memory(tmp_path):
    text = f"plantedword {TOKEN} " + " ".join(WORDS)
    files = {".claude/memory/plantedname.md": note(text, type="user"), INDEX: f"- {text}\n"}
    commit(tmp_path / "shop", files)
    commit(tmp_path / "shop", {INDEX: f"- {text} again\n"})
    build(include_private=True)
    cached = b"".join(tree(cache_folder() / "sites").values())
    assert len(cached) > 1000
    assert [word for word in ("plantedword", "plantedname", TOKEN[:12]) if word.encode() in cached] == []


def test_the_frame_of_a_page_is_small(tmp_path):
    write(tmp_path / "shop", {"memory-bank/a.md": "Text"})
    head, _, rest = (build() / record_url("shop.notes.cline/a")).read_text().partition('<div class="mk ')
    assert len(head + rest.rpartition("</div>")[2]) < 2000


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
    follower = following.Follower(
        lambda: memkit.load("shop")._snapshot, request_for(("shop",)), folder, BuildOptions()
    )
    with serving(folder, 0) as preview:

        def get(uid):
            try:
                return build_opener(ProxyHandler({})).open(preview.url + record_url(uid)).read().decode()
            except HTTPError as error:
                return str(error.code)

        yield get, lambda: follower.catch_up(preview)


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
        drafts, replace_site = [], following.replace_site
        monkeypatch.setattr(
            following, "replace_site", lambda *a: drafts.extend(map(get, uids)) or replace_site(*a)
        )
        saved = ["- Bill in cents\n", "Saved [[b]]", note("# Hushed", private="true")]
        write(tmp_path / "shop", dict(zip(files, saved, strict=True)))
        catch_up()
        for a, b, moved in (drafts, map(get, uids)):
            assert ("Saved" in a, "Hushed" in a, b, "Bill in cents" in moved) == (True, False, "404", True)
