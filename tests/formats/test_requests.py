"""Requests, and their way between a repository and the hub."""

import json
from pathlib import Path

import pytest
from support import TOKEN, tree, write

import memkit

REQUESTS = ".prd_plugin/state/requests.json"
TITLE = "CSV export crashes on empty invoices"
VERSION_1 = """{
  "format": "memkit-request",
  "schema_version": 1,
  "origin": "blog",
  "request": {"id": "REQ-041", "title": "Support dark mode", "summary": "It glares at night."},
  "messages": [{"id": "MSG-090", "body": "Also in print."}]
}
"""


def repository(name, requests=()):
    write(name, {REQUESTS: json.dumps({"requests": list(requests)}, indent=2)})
    return memkit.load(name).tracker(agent="dana")


def thread(tracker, id="REQ-001"):
    return [message["body"] for message in tracker.get(id)["thread"]["messages"]]


def retitle(name, title):
    path = Path(name, REQUESTS)
    path.write_text(path.read_text().replace(TITLE, title))


@pytest.fixture
def shop():
    return repository("shop")


@pytest.fixture
def hub():
    return repository("hub")


@pytest.mark.parametrize(
    "title",
    [TITLE, "The csv export crashed on an empty invoice!", "CSV export still crashes on empty invoices"],
)
def test_a_repeat_joins_the_thread_as_a_message(shop, title):
    assert shop.request(TITLE) == {"id": "REQ-001", "joined": False, "message": None}
    assert shop.request(title, "Seen again.") == {"id": "REQ-001", "joined": True, "message": "MSG-001"}
    assert thread(shop) == ["Seen again."]


@pytest.mark.parametrize(
    "title",
    [
        "Add PDF export to the monthly billing report page for admins",
        "Don't add CSV export to the monthly billing report page for admins",
        "Add CSV export",
    ],
)
def test_a_request_for_something_else_gets_its_own_thread(shop, title):
    shop.request("Add CSV export to the monthly billing report page for admins")
    assert shop.request(title)["id"] == "REQ-002"


@pytest.mark.parametrize("link", ["TRK-001", "DBR-001", "docs/prd.md#exports", "FR-12"])
def test_a_request_is_accepted_only_once_linked_to_work_that_exists(shop, link):
    write("shop", {".prd_plugin/state/tracking.json": '[{"id": "TRK-001"}]', "docs/prd.md": "FR-12: exports"})
    shop.open("ana")
    shop.request(TITLE)
    for links in ((), "TRK-002", "REQ-001", "FR-1", "docs/none.md"):
        with pytest.raises(memkit.RefusedError, match="only once it is linked"):
            shop.accept("REQ-001", links)
    assert shop.get("REQ-001")["status"] == "proposed"
    shop.accept("REQ-001", link)
    assert (shop.get("REQ-001")["status"], shop.get("REQ-001")["links"]) == ("accepted", [link])


def test_export_takes_only_shared_messages_and_sanitises_them(tmp_path):
    shared = f"See {tmp_path}/shop/app.py, /home/dana/log and .prd_plugin/local/sessions/a.json with {TOKEN}"
    messages = [
        {"id": "MSG-001", "body": "Unmarked."},
        {"id": "MSG-002", "body": "Ours.", "visibility": "private"},
        {"id": "MSG-003", "body": shared, "visibility": "upstream", "evidence": "Only here."},
    ]
    request = {"id": "REQ-001", "title": TITLE, "customer": "Acme", "thread": {"messages": messages}}
    path = repository("shop", [request]).export("REQ-001")
    assert path == tmp_path / "shop/.prd_plugin/outbox/shop--REQ-001.json"
    assert json.loads(path.read_text()) == {
        "format": "memkit-request",
        "schema_version": 1,
        "origin": "shop",
        "request": {"id": "REQ-001", "title": TITLE, "summary": TITLE},
        "messages": [{"id": "MSG-003", "body": "See app.py, ~/log and [local file] with [REDACTED]"}],
    }


@pytest.mark.parametrize("mark", [{"private": True}, {"visibility": "private"}])
def test_a_private_request_is_not_exported(mark):
    with pytest.raises(memkit.RefusedError, match="marked private"):
        repository("shop", [{"id": "REQ-001", "title": TITLE, **mark}]).export("REQ-001")


def test_a_public_view_has_only_the_shared_messages(shop):
    shop.request(TITLE, "Ours.")
    shop.request(TITLE, "Anyone's.", visibility="public")
    assert thread(memkit.load("shop").public().tracker()) == ["Anyone's."]


def test_from_two_repositories_to_the_hub_and_back_to_one(shop, hub):
    blog = repository("blog")
    hub.request("Something earlier")
    shop.request(TITLE, "On Mondays.", visibility="upstream")
    shop.request(TITLE, "Acme is angry.")
    blog.request(TITLE.lower())
    packages = [shop.export("REQ-001"), blog.export("REQ-001")]
    untouched = tree("shop")
    assert hub.stage(packages[0]) == Path("hub/.prd_plugin/inbox/shop--REQ-001.json").resolve()
    assert len(hub.find("REQ")) == 1
    hub.intake()
    hub.stage(packages[1])
    for _ in range(2):
        assert hub.intake() == {"requests": ["REQ-002"], "unread": []}
        assert thread(hub, "REQ-002") == ["On Mondays.", TITLE.lower()]
    hub.request(TITLE, "Fixed in 2.1.", visibility="upstream")
    hub.export("REQ-002", to="shop")
    assert tree("shop") == untouched
    untouched = tree("hub")
    assert blog.pull("hub") == {"requests": [], "unread": []}
    for _ in range(2):
        assert shop.pull("hub") == {"requests": ["REQ-001"], "unread": []}
        assert thread(shop) == ["On Mondays.", "Acme is angry.", "Fixed in 2.1."]
    assert tree("hub") == untouched
    assert "Fixed" not in shop.export("REQ-001").read_text()


def test_a_thread_holds_together_after_the_hub_changes_its_title(shop, hub):
    shop.request(TITLE)
    hub.stage(shop.export("REQ-001"))
    hub.intake()
    retitle("hub", "Handle zero rows")
    assert hub.intake()["requests"] == ["REQ-001"]
    hub.request("Handle zero rows", "Done.", visibility="public")
    hub.export("REQ-001", to="shop")
    assert shop.pull("hub")["requests"] == ["REQ-001"]
    assert thread(shop) == ["Done."]


def test_a_version_1_package_opens_and_its_ids_stay_its_own(hub):
    hub.stage(write(".", {"package.json": VERSION_1}) / "package.json")
    hub.intake()
    request = hub.get("REQ-001")
    assert (request["title"], request["summary"]) == ("Support dark mode", "It glares at night.")
    assert thread(hub) == ["Also in print."]
    assert hub.request("Another", "x") == {"id": "REQ-002", "joined": False, "message": "MSG-002"}


@pytest.mark.parametrize(
    "text",
    [
        "{oops",
        "[]",
        VERSION_1.replace('version": 1', 'version": 2'),
        VERSION_1.replace('"blog"', '"../blog"'),
        VERSION_1.replace('"Support dark mode"', "null"),
    ],
    ids=["not json", "a list", "a later version", "a path as origin", "no title"],
)
def test_any_other_file_is_listed_and_never_interpreted(shop, hub, text):
    mailbox = write("hub/.prd_plugin/mailboxes/shop", {"other.json": text, ".gitkeep": ""})
    assert shop.pull("hub") == {"requests": [], "unread": ["other.json"]}
    with pytest.raises(memkit.RefusedError, match="not a request package"):
        hub.stage(mailbox / "other.json")


def test_the_declared_repository_id_names_the_mailbox(shop, hub):
    write("shop", {".prd_plugin/state/project.json": '{"repo_id": "acme-shop"}'})
    write("hub/.prd_plugin/mailboxes", {"acme-shop/a.json": VERSION_1, "shop/b.json": "{}"})
    assert shop.pull("hub") == {"requests": ["REQ-001"], "unread": []}


def test_bad_arguments_write_nothing(shop):
    shop.request(TITLE)
    before = tree(".")
    for error, attempt in (
        (ValueError, lambda: shop.request(" ")),
        (ValueError, lambda: shop.request("Another", visibility="secret")),
        (KeyError, lambda: shop.export("REQ-009")),
        (memkit.RefusedError, lambda: shop.export("REQ-001", to="../state")),
        (FileNotFoundError, lambda: shop.stage("none.json")),
        (FileNotFoundError, lambda: shop.pull("nowhere")),
    ):
        with pytest.raises(error):
            attempt()
    assert tree(".") == before


def test_the_command_carries_a_request_there_and_back(shop, hub, cli, monkeypatch):
    write("hub", {"docs/plan.md": "Exports."})
    monkeypatch.chdir("shop")
    cli("prd", "request", TITLE, "--text", "On Mondays.", "--visibility", "upstream")
    package = cli("prd", "export", "REQ-001").out.strip()
    monkeypatch.chdir("../hub/docs")
    cli("prd", "stage", package)
    assert json.loads(cli("prd", "intake").out)["requests"] == ["REQ-001"]
    assert cli("prd", "accept", "REQ-001").status == 1
    assert json.loads(cli("prd", "accept", "REQ-001", "--link", "docs/plan.md").out)["status"] == "accepted"
    cli("prd", "export", "REQ-001", "--to", "shop")
    monkeypatch.chdir("../../shop")
    assert json.loads(cli("prd", "pull", "../hub").out) == {"requests": ["REQ-001"], "unread": []}
    assert thread(shop) == ["On Mondays."]
