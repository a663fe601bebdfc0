import re
import urllib.error
import urllib.request

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from support import entry, write

import memkit
from memkit.publish.model.urls import document_url, record_url
from memkit.publish.preview.server import serving

HOSTILE = (
    "projects/<name>/memory List<int> <script>window.ran=1</script> {{ x }} <img src=x onerror=window.ran=1>"
)
PAGES = [
    "index.html", "timeline.html", "work.html", "health.html", "search.html?q=retry",
    "stores/rides.claude.code-reviewer/agent.html",
    "browse/project/rides.html", "projects/rides/rules.html",
    "projects/rides/agents.html", "projects/rides/claims-false.html", document_url("rides.claude", "MEMORY.md"),
    record_url("rides.claude/load-testing"),
    record_url("billing.overdeck/charge-retry-nightly"),
]  # fmt: skip


@pytest.fixture(scope="module")
def sites(tmp_path_factory, demo):
    """The demo, and a small memory, each under a sub-path."""
    top = tmp_path_factory.mktemp("sites")
    ledger = [
        entry("snake", "Call check_tool_call first"),
        entry("camel", "UserService.create_user sends mail"),
        entry("zh", "数据库迁移必须先备份"),
        entry("old", "Zebra zebra zebra"),
        entry(
            "new",
            "The zebra crossing was moved to the far end of the street",
            supersedes="old",
            kind="warning",
        ),
        entry(
            "hostile",
            HOSTILE,
            detail="[x](javascript:window.ran=1) ![](https://elsewhere.example/a.png)",
            tags=["<b>"],
        ),
    ]
    memkit.build(demo, top / "team/demo", now="2026-12-25")
    shop = write(top / "shop", {".agents/memory/ledger.jsonl": "".join(ledger)})
    memkit.build(memkit.load(shop), top / "team/small")
    with serving(top, 0) as preview:
        url = preview.url
        yield top / "team", f"{url}team/"


def results(page):
    expect(page.locator("#mk-search-status")).to_contain_text("result")
    return [
        re.search("records/[^#]*", link.get_attribute("href"))[0]
        for link in page.locator("#mk-search-results a").all()
    ]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("tool_call", "snake"),
        ("create_user", "camel"),
        ("userservice", "camel"),
        ("service", "camel"),
        ("calling", "snake"),
        ("迁移", "zh"),
        ("Who sends the welcome mail?", "camel"),
    ],
)
def test_search_finds_identifiers_chinese_and_questions(page, sites, query, found):
    page.goto(f"{sites[1]}small/search.html?q={query}")
    assert results(page) == [record_url(f"shop.ostwin/{found}")]
    expect(page.locator("mark").first).to_be_visible()


@pytest.mark.parametrize("query", ["tomorrow", "qqqq", "html"])
def test_search_finds_nothing_that_is_not_there(page, sites, query):
    page.goto(f"{sites[1]}small/search.html?q={query}")
    expect(page.locator("#mk-search-status")).to_contain_text("Nothing matches")


def test_search_by_keyboard_with_live_records_first_and_a_shareable_url(page, sites):
    page.goto(f"{sites[1]}small/{record_url('shop.ostwin/zh')}")
    page.keyboard.type("/zebra\n")
    assert results(page) == [record_url("shop.ostwin/new"), record_url("shop.ostwin/old")]
    page.select_option("select[name=status]", "superseded")
    expect(page.locator("#mk-search-results li")).to_have_count(1)
    page.goto(page.url)
    assert results(page) == [record_url("shop.ostwin/old")]
    page.locator("#mk-search input").press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".mk-banner")).to_contain_text("Superseded")


@pytest.mark.parametrize("path", [record_url("shop.ostwin/hostile"), "search.html?q=memory", "timeline.html"])
def test_text_stays_text(page, sites, path):
    page.goto(f"{sites[1]}small/{path}")
    expect(page.locator(".mk")).to_contain_text(
        "projects/<name>/memory List<int> <script>window.ran=1</script> {{ x }}"
    )
    assert page.evaluate("window.ran") is None


def test_the_menu_opens_for_the_keyboard_in_a_narrow_window(browser, sites):
    with browser.new_page(viewport={"width": 1000, "height": 700}) as page:
        page.goto(f"{sites[1]}small/index.html")
        page.focus(".mk-box-search input")
        page.keyboard.press("Tab")
        expect(page.locator(".md-sidebar--primary :focus")).to_be_in_viewport()


def test_tables_sort_and_filter(page, sites):
    page.goto(f"{sites[1]}demo/work.html")
    table = page.locator("table").first
    for _ in range(2):
        table.get_by_role("button", name="Days open").click()
    days = [int(text) for text in table.locator("tbody td:last-child").all_inner_texts()]
    assert days == sorted(days, reverse=True) != sorted(days)
    page.get_by_label("Filter open threads").fill("van")
    expect(table.locator("tbody tr:visible")).to_have_count(1)


def test_from_a_file_pages_read_and_search_says_how_to_serve(page, sites):
    page.goto((sites[0] / "demo/index.html").as_uri())
    page.get_by_role("link", name="Rules", exact=True).first.click()
    page.locator(".mk-rows a").first.click()
    expect(page.locator(".mk-facts")).to_contain_text("active")
    page.wait_for_load_state()
    page.keyboard.type("/retry\n")
    expect(page.locator("#mk-search-status")).to_contain_text("memkit serve")


@pytest.mark.parametrize(("scheme", "width"), [("dark", 1280), ("light", 390)])
def test_every_kind_of_page_is_accessible_and_fits(page, sites, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    faults = []
    for path in PAGES:
        page.goto(f"{sites[1]}demo/{path}", wait_until="networkidle" if "?" in path else "load")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
        violations = Axe().run(page).response["violations"]
        faults += [
            (path, v["id"], v["nodes"][0]["html"])
            for v in violations
            if v["impact"] in ("serious", "critical")
        ]
    assert faults == []


def test_the_preview_answers_only_as_localhost(sites):
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(urllib.request.Request(sites[1], headers={"Host": "elsewhere.example"}))


def test_two_agents_side_by_side(page, sites):
    page.goto(f"{sites[1]}demo/projects/rides/agents.html")
    page.get_by_label("The second agent", exact=True).select_option(
        "projects/rides/told-claude-as-releaser.html"
    )
    first, second = page.locator(".mk-context").all()
    expect(second.locator("ins", has_text="Release on Fridays")).to_have_count(1)
    expect(first).to_contain_text("whole cents")
    expect(first.locator("ins", has_text="whole cents")).to_have_count(0)


def test_search_says_what_it_dropped_tries_again_and_goes_on_at_the_first_new_result(page, sites):
    status = page.locator("#mk-search-status")
    page.route("**/index.json", lambda route: route.fulfill(body="torn"))
    page.goto(f"{sites[1]}demo/search.html?q=station&project=gone")
    expect(status).to_contain_text("could not be loaded")
    page.unroute("**/index.json")
    page.locator("#mk-search input").press("Enter")
    expect(status).to_contain_text(re.compile("no project “gone”.* results"))
    page.locator("#mk-search-more").press("Enter")
    expect(page.locator("#mk-search-results a").nth(10)).to_be_focused()
