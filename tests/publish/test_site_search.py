"""The search in the browser, held against the library's."""

import json
import re
import shutil
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler

import pytest
from playwright.sync_api import expect
from support import entry, note, write

import memkit
from memkit.language.word_lists.common import STOP_WORDS
from memkit.publish.build.site import assets
from memkit.publish.model.urls import record_url
from memkit.publish.preview.server import _Handler, serving
from memkit.sample.unpack import demo_request

NOTES = {
    "MEMORY.md": "- [Ports](ports.md) — tunnels to the staging cluster\n",
    "ports.md": note("\n\n".join([*(f"Transport step {n}." for n in range(90)), "Call `PortForward` last."])),
    "shell.md": note("Run scripts/stop.sh, then read server_status. It is C++."),
    "near.md": note("Stop the server. Server status: stop, stop. Forward the port in sh or C, port by port."),
    "garden.md": note("Đăng nhập. นี่คือการทดสอบระบบ हिन्दी भाषा Straße ΟΔΟΣ", name="Languages"),
    "ear.md": note("Playwright drives the browser."),
    "db.md": note("The database migration needs an observation of its constructor. 為什麼要用 worktree"),
    **{f"filler-{n}.md": note(f"Zebra number {n}.", type=("project", "feedback")[n % 2]) for n in range(34)},
}
QUERIES = """PortForward | server_status | stop.sh | C++ | "the server" | migartion | databse | observ | ทดสอบ | dang
    | garden | हिन्दी | strasse | οδος | tunnels | migrating | constructor | 為什麼要用 worktree？ | zebra | qqqq | the
    | why do we treat UNKNOWN errors as retryable? | webhok retries | What do we know about refunds? | 迁移
    | 为什么 | 遷移 | playwrite"""
# Runs the page's own modules, without the pause for typing.
RANKED = """async (queries) => {
  const load = (name) => import(new URL(`assets/memkit/${name}.js`, location));
  const [{ Postings }, { parse, rank }] = await Promise.all(["postings", "ranking"].map(load));
  const index = await Postings.open(location.href), found = [];
  const urls = await Promise.all(index.lengths.map(async (_, at) => (await index.text(at)).url));
  for (const text of queries) {
    const isLive = (at) => index.about(at).status === "active";
    found.push((await rank(index, await parse(index, text), isLive)).results.map((at) => urls[at]));
  }
  return found;
}"""


@contextmanager
def published(memory, folder):
    with serving(memkit.build(memory, folder, now="2026-12-25").path, 0) as preview:
        yield preview.url


@pytest.fixture(scope="module")
def site(tmp_path_factory, demo):
    """The demo with the notes above."""
    top = tmp_path_factory.mktemp("search")
    shutil.copytree(demo_request().sources[0].path, top / "all", ignore=shutil.ignore_patterns(".git"))
    write(top / "all/shop/.claude/memory", NOTES)
    memory = memkit.load(top / "all")
    with published(memory, top / "site") as url:
        yield memory.public(), url


def assert_same_ranking(page, memory, url, queries):
    page.goto(f"{url}search.html")
    for query, found in zip(queries, page.evaluate(RANKED, queries), strict=True):
        hits = memory._searcher.words.search(query, None, lambda record: record.live)
        assert found == [record_url(record.uid) for record, _ in hits], query


def test_the_browser_ranks_as_the_library_does(page, site):
    memory, url = site
    titles = memory.records.title.tolist()
    slips = [f"{word[:2]}{word[3:]}" for title in titles for word in title.split()[:1]]
    assert_same_ranking(page, memory, url, [*map(str.strip, QUERIES.split("|")), *titles, *slips])


def test_also_on_real_questions(page, corpus):
    questions = [json.loads(line)["question"] for line in (corpus.parent / "questions.jsonl").open()]
    memory = memkit.load(corpus)
    with published(memory, "public") as url:
        assert_same_ranking(page, memory.public(), url, questions)


def test_every_word_of_every_record_finds_it(page, site):
    memory, url = site
    holders = {}
    for record in memory.query().query("kind != 'pointer'").itertuples():
        for word in set(re.findall(r"[^\s!-/:-@\[-^`{-~]+", f"{record.summary} {record.body}")):
            if any(map(str.isalnum, word)) and word.strip("_").lower() not in STOP_WORDS:
                holders.setdefault(word, set()).add(record_url(record.uid))
    page.goto(f"{url}search.html")
    found = dict(zip(holders, page.evaluate(RANKED, list(holders)), strict=True))
    assert len(found) > 1000
    assert [word for word, urls in holders.items() if not urls <= set(found[word])] == []


def test_the_header_shows_results_and_a_link_opens_at_the_passage(page, site):
    page.goto(site[1] + record_url("shop.claude/db"))
    page.keyboard.type("/PortForward")
    expect(page.locator(".mk-found li p").first).to_have_text("Call PortForward last.")
    expect(page.locator(".mk-found mark").first).to_have_text("PortForward")
    expect(page.locator(".mk-found li a").first).to_have_text("Ports")
    expect(page.locator(".mk-found li small").first).to_have_text("Note · shop · Claude Code")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".mk-match")).to_have_text("Call PortForward last.")
    expect(page.locator(".mk-match")).to_be_in_viewport()


def test_every_script_and_style_is_asked_for_by_version(page, site):
    asked = []
    page.on("request", lambda request: asked.append(request.url.partition("/assets/memkit/")[2]))
    page.goto(site[1] + record_url("shop.claude/db"))
    page.keyboard.type("/PortForward")
    expect(page.locator(".mk-found mark").first).to_have_text("PortForward")
    # The frame's files are named by their content.
    named = [url for url in asked if url and not url.startswith("frame-")]
    versioned = sorted(re.fullmatch(r"([\w.]+)\?v=\w{8}", url)[1] for url in named)
    assert versioned == sorted(path.rpartition("/")[2] for path in assets()[0] if "compare" not in path)


def test_a_slip_is_named_and_filters_count(page, site):
    page.goto(f"{site[1]}search.html?q=zebar&kind=feedback")
    expect(page.locator("#mk-search-status")).to_contain_text(re.compile("17 results.*“zebar”.*“zebra”"))
    expect(page.locator("[name=kind] [value=project]")).to_have_attribute("label", "project (17)")
    expect(page.locator("[name=project] [value=shop]")).to_have_attribute("label", "shop (17)")


def test_more_results_never_repeat_and_back_returns_to_them(page, site):
    page.goto(f"{site[1]}search.html?q=zebra")
    links = page.locator("#mk-search-results a")
    page.locator("#mk-search-more").wait_for()
    page.evaluate("for (const _ of 'ab') document.querySelector('#mk-search-more').click()")
    expect(links).to_have_count(20)
    page.click("#mk-search-more")
    expect(links).to_have_count(30)
    assert len(set(links.all_inner_texts())) == 30
    links.nth(25).click()
    page.wait_for_url("**/records/**")
    page.go_back()
    expect(links.nth(25)).to_be_in_viewport()


def test_a_failed_request_is_an_error_and_the_next_search_works(page, site):
    page.route("**/*.bin", lambda route: route.abort())
    page.goto(f"{site[1]}search.html?q=zebra")
    expect(page.locator("#mk-search-status")).to_contain_text("could not be loaded")
    page.unroute("**/*.bin")
    page.fill("#mk-search input", "garden")
    expect(page.locator("#mk-search-results a")).to_have_text(["Languages"])


def test_an_open_page_outlives_a_redeploy_and_tells_pages_from_records(browser, tmp_path, monkeypatch):
    def end_headers(handler):
        """As GitHub Pages does, so the browser keeps the files of earlier builds."""
        handler.send_header("Cache-Control", "max-age=600")
        SimpleHTTPRequestHandler.end_headers(handler)

    monkeypatch.setattr(_Handler, "end_headers", end_headers)
    monkeypatch.setattr("memkit.publish.preview.server._RELOADER", "<!-- %s %s -->")
    files = {
        "mkdocs.yml": "site_name: Team\ntheme: {name: material}",
        "docs/guide.md": "# Guide\n\nApple pie.",
    }
    write(tmp_path, files)

    def build(text):
        memory = memkit.load(write(tmp_path / "notes", {"a.md": "Apple", "b.md": text}))
        return memkit.build(memory, "public", mkdocs=tmp_path / "mkdocs.yml").path

    with serving(build("Pear"), 0) as preview, browser.new_page() as page:
        page.goto(f"{preview.url}search.html?q=apple")
        expect(page.locator("#mk-search-results a")).to_have_count(2)
        page.select_option("[name=source]", "pages")
        expect(page.locator("#mk-search-results a")).to_have_text(["Guide"])
        build("Plum")
        page.select_option("[name=source]", "records")
        page.fill("#mk-search input", "plum")
        expect(page.locator("#mk-search-results mark")).to_have_text("Plum")


def test_a_new_record_leaves_most_of_the_index_as_it_was(tmp_path):
    ledger = "".join(entry(f"e{n}", " ".join(f"w{n * k % 997}" for k in range(200))) for n in range(200))

    def files(text):
        memory = memkit.load(write(tmp_path / "shop", {".agents/memory/ledger.jsonl": text}))
        return {path.name for path in (memkit.build(memory).path / "search").iterdir()}

    before, after = files(ledger), files(entry("a", "w5", ts="2030-01-01T00:00:00Z") + ledger)
    assert 0 < len(after - before) < len(before) / 3
