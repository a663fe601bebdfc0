"""What the pages say of a small team's memory, and what a host and a feed reader make of them."""

import gzip
import re
import shlex
import threading
import urllib.error
import urllib.request
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import feedparser
import pytest
from mkdocs.commands.build import build as mkdocs_build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort
from support import commit, entry, event, git, note, write

import memkit
from memkit.publish.model.urls import record_url
from memkit.publish.pages.html import visible_text
from memkit.publish.preview.server import serving

QA = ".claude/agent-memory/qa/"
LOG = "projects/shop/memory/decision_log.md"
INDEX = (
    "## Releases\n- [Ship on Tuesdays](ship_day.md) — never before a weekend\n- [Queue](queue.md)\n"
    + "- [Globs](globs.md)\n- [Ports](ports.md)\n- [Ports again](ports-again.md)\n"
    + "- The cache is warmed each morning\n"
    + "\n" * 200
    + "- [Late rule](late.md)\n"
)
NOTES = {
    "MEMORY.md": INDEX,
    "ship_day.md": note("Tuesdays.", name="ship_day", type="feedback", updated="2026-10-01"),
    "late.md": note("Ask first.", type="feedback"),
    "secret-old-name.md": note("The queue holds ten jobs, and the eleventh waits for a free worker."),
    "gone.md": note("A rule that was withdrawn.", type="feedback"),
    "mine.md": note("For my eyes.", private="true"),
    "me.md": note("About me.", type="user"),
    "cites.md": note("Run `scripts/old.sh` first."),
    "globs.md": note(
        "First paragraph.\n\nSee [[nowhere]] and [setup](ports.md#set-up).\n\nLast paragraph, [empty](MEMORY-old.md).",
        description="a/*.sh then b/*.sh",
        status="draft",
        why="a reason",
        date="2027-03-01",
        tags="[Auth]",
    ),
    "MEMORY-old.md": "# Emptied\n",
    "ports.md": note("Intro.\n\n## Set up\n\nNever run `make deploy` by hand.", tags="[auth]"),
    "ports-again.md": note("Another opening.\n\nAlways run `make deploy`."),
    "orphan.md": note("Nothing leads here.", description="An orphan"),
    "v1.md": note("One.", agent="ann"),
    "v2.md": note("Two.", supersedes="v1"),
    "v3.md": note("Three.", supersedes="v2"),
    "v3b.md": note("Three, too.", supersedes="v2"),
    "v4.md": note("Four.", supersedes="v3", status="proposed"),
    "v5.md": note("Five.", supersedes="v3b", status="rejected"),
}


class Site:
    def __init__(self, top):
        self.top, self.path = top, top / "host/repo"

    def html(self, url):
        return re.search(r'<div class="mk[ "].*', (self.path / url).read_text(), re.DOTALL)[0]

    def text(self, url):
        return visible_text(self.html(url))

    def note(self, name):
        return self.text(record_url(f"shop.claude.qa/{name}"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    top = tmp_path_factory.mktemp("team")
    shop, home = top / "shop", top / "oacp"
    ledger = entry("path", "Read the settings", detail=r"In $HOME\.cfg") + entry(
        "undo", "Withdrawn advice", kind="warning", tags=["retraction"]
    )
    files = {QA + name: text for name, text in NOTES.items()} | {".agents/memory/ledger.jsonl": ledger}
    commit(shop, files | {"scripts/old.sh": "true\n", "scripts/new.sh": "false\n"}, when="2026-09-01")
    git(shop, "remote", "add", "origin", "git@github.com:team/shop.git")
    commit(shop, {QA + "MEMORY.md": INDEX.replace("each morning", "each night")}, when="2026-10-15")
    (shop / QA / "secret-old-name.md").rename(shop / QA / "queue.md")
    for path in (QA + "gone.md", QA + "mine.md", QA + "me.md", "scripts/old.sh"):
        (shop / path).unlink()
    commit(shop, when="2026-11-05")
    commit(shop, {QA + "ship_day.md": NOTES["ship_day.md"] + "Or Mondays.\n"}, when="2026-12-20")

    source = event("20260101-cents", "Bill in cents.", type="decision", project="shop")
    (cited,) = (path.removeprefix("org-memory/") for path in source)
    curated = {
        "org-memory/decisions.md": f"## Cents\n\nNo floats.\n\n- **Source**: `{cited}`\n\n## Hosts\n\nOne host.\n",
        "org-memory/recent.md": f"## Active Decisions\n\n- Money is [whole cents]({cited}).\n",
        LOG: "## 2026-02-01\n\n- Poll for updates every minute.\n",
    }
    commit(home, source | curated, when="2026-02-01")
    memory = memkit.load(home)
    plan = memory.plan(role="coordinator").supersede(memory.query(store="shop.oacp"), "Push updates instead.")
    plan.supersede("org.oacp/decisions-hosts", "Two hosts.", title="Spare host").apply()
    commit(home, when="2026-03-01")
    memkit.build(memkit.load(shop, home), top / "host/repo", now="2026-12-25")
    return Site(top)


def test_a_replaced_decision_is_not_in_force_and_names_its_successor(site):
    decisions = site.text("decisions.html")
    assert [words in decisions for words in ("Push updates", "Spare host", "One host")] == [True, True, False]
    records = memkit.load(site.top / "oacp").query(status="superseded")
    pages = {row.title: record_url(row.uid) for row in records.itertuples()}
    assert "Read Push updates instead instead." in site.text(pages["Poll for updates every minute"])
    assert "Read Spare host instead." in site.text(pages["Hosts"])
    assert pages["Hosts"] in (site.path / record_url("org.oacp/decisions-hosts")).read_text()
    assert "Replaced Poll for updates" in site.text("timeline.html")


def test_only_successors_that_hold_are_recommended(site):
    page = site.note("v1")
    assert "Read v3 and v3b instead." in page
    assert "This record 1 Sep 2026, ann, superseded" in page
    assert re.search(r"v4 [^v]*proposed v5 [^v]*rejected", page)


def test_changes_are_dated_by_their_commits_everywhere(site):
    story = ["Edited: Ship on Tuesdays", "Moved: Queue", "Removed: 1 record"]
    feed = feedparser.parse(site.path / "feed.xml")
    assert not feed.bozo
    assert [(e.title, e.updated[:10], e.author) for e in feed.entries[:3]] == [
        (title, day, "Tester") for title, day in zip(story, ["2026-12-20", *["2026-11-05"] * 2], strict=True)
    ]
    for url in ("index.html", "timeline.html", "browse/project/shop.html"):
        assert re.search(".*".join(story).replace(":", ""), site.text(url))
    assert re.search(r"Moved 5 Nov 2026 .* Added 1 Sep 2026", site.note("queue"))
    assert "https://github.com/team/shop/commit/" in site.html(record_url("shop.claude.qa/queue"))


def test_what_was_removed_or_renamed_leaves_no_words(site):
    everything = "".join(f"{p}{p.read_text(errors='ignore')}" for p in site.path.rglob("*") if p.is_file())
    assert [words for words in ("secret-old-name", "was withdrawn", "eleventh") if words in everything] == [
        "eleventh"
    ]


def test_the_commit_that_removed_a_cited_file_is_linked(site):
    link = r'commit (\w{7}) removed it.*href="https://github.com/team/shop/commit/\1">See that commit'
    assert re.search(link, site.html(record_url("shop.claude.qa/cites")), re.DOTALL)


def test_a_reworded_entry_was_created_when_it_was_added(site):
    (url,) = re.findall(r'(records/[^"]*)">The cache is', site.html("stores/shop.claude.qa/index.html"))
    assert re.search("Created 1 Sep 2026 .* Edited 15 Oct 2026 .* Added 1 Sep 2026", site.text(url))


def test_a_rule_past_the_cut_says_so(site):
    assert "No agent learns of this" in site.note("late")
    assert "No agent learns of this" not in site.note("ship_day")
    assert re.search(r"Cut off 1 record.*Late rule", site.text("stores/shop.claude.qa/agent.html"))


def test_each_thing_is_listed_once_in_the_readers_words(site):
    store = site.text("stores/shop.claude.qa/index.html")
    assert "Releases Ship on Tuesdays never before a weekend" in store
    assert (store.count("Ship on Tuesdays"), "ship_day" in store, "claude.qa" in store) == (1, False, False)
    decisions = site.text("projects/shop/decisions.html")
    assert re.search(r"Cents No floats[^·]*· org[^D]*3 sources", decisions)
    assert "Bill in cents" not in decisions
    assert "Spare host" not in decisions
    assert "Withdrawn advice" not in site.text("rules.html")
    assert "untyped notes may hold some" in site.text("browse/project/shop.html")
    assert "2 records" in site.text("browse/tag/auth.html")


def test_fields_are_shown_as_typed(site):
    assert all(part in site.note("globs") for part in ("a/*.sh then b/*.sh", "Status draft", "why a reason"))
    assert r"$HOME\.cfg" in site.text(record_url("shop.ostwin/path"))
    page = site.html(record_url("shop.claude.qa/globs"))
    assert 'ports.html#to-set-up"' in page
    assert all((site.path / url).exists() for url in re.findall(r'href="../../([^"#]+)', page))


def test_a_finding_stands_at_its_passage_and_a_conflict_shows_both_sides(site):
    page = site.html(record_url("shop.claude.qa/ports"))
    anchor = re.search(r'ports\.html#([\w-]+)"', site.html("browse/check/contradiction.html"))[1]
    assert re.search(rf'by hand\. <span class="mk-remark[^>]*id="{anchor}"', page)
    assert re.findall("<q>(.*?)</q>", page) == ["Never run make deploy by hand.", "Always run make deploy."]
    assert "On the same topic Ports again" in site.note("ports")


def test_the_command_on_a_page_mends_that_finding_alone(cli):
    write(QA, {"MEMORY.md": "- A fact\n", "orphan.md": "Lost.", "other.md": "Lost too."})
    page = memkit.build(memkit.load("."), "public").path / record_url(memkit.load(".").record("orphan").uid)
    (command,) = re.findall(r'mk-command">memkit (.*?)<', page.read_text())
    before = set(memkit.load(".").check(select=["orphan"]).path)
    assert cli(*shlex.split(command)).status == 0
    assert before - set(memkit.load(".").check(select=["orphan"]).path) == {"orphan.md"}


def test_long_lists_are_whole_or_say_where_the_rest_is(tmp_path):
    rules = "".join(f"- Never touch part {n}.\n" for n in range(420))
    site = memkit.build(memkit.load(write(tmp_path / "shop", {QA + "MEMORY.md": rules})), "public").path
    cut = (site / "stores/shop.claude.qa/agent.html").read_text().partition("mk-cut")[2].partition("<h2")[0]
    assert cut.count('href="../../records/') == 220
    assert "[220 more](records.jsonl)" in (site / "llms.txt").read_text()
    middle = (site / "browse/rules/2.html").read_text()
    assert re.findall(r'([\w.]+)" rel="(prev|next)">\w', middle) == [
        ("rules.html", "prev"),
        ("3.html", "next"),
    ]


def test_an_empty_site_says_what_was_left_out(home, cli):
    write(home, {".claude/projects/-x-y/memory/MEMORY.md": "- A note"})
    assert "--include-private" in cli("build", home).err
    assert "--include-private" in Path("public/index.html").read_text()


class Host(SimpleHTTPRequestHandler):
    """As GitHub Pages: a project under a sub-path, files cached for ten minutes, and the site's own 404."""

    def send_error(self, code, *_):
        self.send_response(code)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(Path(self.directory, "repo/404.html").read_bytes())

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=600")
        super().end_headers()

    def log_message(self, *_):
        pass


def test_a_missing_address_leads_to_search_on_a_host(site, browser):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Host, directory=site.top / "host")) as host:
        threading.Thread(target=host.serve_forever, args=(0.05,), daemon=True).start()
        top = f"http://127.0.0.1:{host.server_port}/repo/"
        with browser.new_context() as context:
            page = context.new_page()
            assert page.goto(f"{top}records/shop/gone.html").status == 404
            page.wait_for_selector(f"form[action='{top}search.html']")
            page.keyboard.type("eleventh\n")
            page.locator(".mk-rows a").first.click()
            page.wait_for_url(f"{top}{record_url('shop.claude.qa/queue')}*")
        feed = feedparser.parse(f"{top}feed.xml")
        host.shutdown()
    assert feed.entries[0].link == top + record_url("shop.claude.qa/ship_day")


def test_the_preview_has_the_same_404(site):
    with serving(site.path, 0) as preview, pytest.raises(urllib.error.HTTPError, match="404") as error:
        urllib.request.urlopen(f"{preview.url}records/a/b.html")
    assert b'role="search"' in error.value.read()


def test_the_plugin_respects_a_teams_own_files(tmp_path):
    files = {
        "mkdocs.yml": "site_name: Ours\ntheme: {name: material}\nplugins: [memkit]\n",
        "docs/index.md": "# Welcome",
        "docs/llms.txt": "Our own",
        "docs/guides/open.md": "# Open\n\nFindable.",
        "docs/guides/quiet.md": "---\nsearch: {exclude: true}\n---\n# Quiet\n\nUnfindable.",
        "memory-bank/a.md": "A note",
    }
    write(tmp_path, files)
    mkdocs_build(config := load_config())
    assert Path("site/llms.txt").read_text() == "Our own"
    assert "Guides" in Path("site/index.html").read_text()
    index = b"".join(gzip.decompress(path.read_bytes()) for path in Path("site/memory/search").rglob("*.bin"))
    assert (b"Findable" in index, b"Unfindable" in index) == (True, False)

    class Server(list):
        watch = list.append

    config.plugins["memkit"].on_serve(watched := Server())
    assert watched == [str(tmp_path / "memory-bank")]
    write(tmp_path, {"docs/memory.md": "# Ours"})
    with pytest.raises(Abort):
        mkdocs_build(load_config())
