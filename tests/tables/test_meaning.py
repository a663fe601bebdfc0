"""Search by meaning, with the real model: in the library, the command, the MCP tool and the browser."""

import gzip
import json
import os
import pickle
import shutil
import sys
from pathlib import Path

import pytest
from mcp_client import serving as serving_mcp
from playwright.sync_api import expect
from support import MEMKIT, TOKEN, note, run, tree, write

import memkit
from memkit.markdown.plain_text import flattened, rough_passages
from memkit.meaning.model import Model
from memkit.meaning.model_files import model_files
from memkit.meaning.stretches import stretches_of
from memkit.publish.preview.server import serving
from memkit.sources.settings import SearchSettings

FILLER = "\n\n".join(
    f"Step {n} of the release checklist is signed off by the team lead. " * 5 for n in range(9)
)
DEEP = "The kitten was taken to the veterinarian for its vaccination and a flea treatment."
NOTES = {
    "MEMORY.md": "- [Fleet](fleet.md) — motor pool\n",
    "fleet.md": note("Each automobile gets an oil change and new tyres at the garage every spring."),
    "long.md": note(f"{FILLER}\n\n{DEEP} {DEEP}\n\n{FILLER}"),
    "flag.md": note("The layout of the footer depends on `car_repair`, for historical reasons."),
    "money.md": note("Invoices are stored in whole cents, and refunds reach the bank in five days."),
    "key.md": note(f"The weather station measures rainfall and wind speed with the token {TOKEN}."),
    "own.md": note("Hushmarker hushmarker: the divorce hearing is on Tuesday.", private="true"),
    **{f"filler-{n}.md": note(f"Build number {n} of the compiler passed its unit tests.") for n in range(12)},
}
NONSENSE = ["qqqq", "xqzv jjkw pfft", "zzzzzz yyyyy", "the", '"vehicle servicing"']


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A folder with the default model, as a user without a network would have it."""
    folder = tmp_path_factory.mktemp("model")
    files = model_files(SearchSettings().model)
    shutil.copy(files.tokenizer, folder / "tokenizer.json")
    shutil.copy(files.network, folder / "model.onnx")
    return folder


@pytest.fixture
def shop(model, tmp_path):
    write(tmp_path, {"memkit.toml": f"[search]\nmodel = {json.dumps(str(model))}\n"})
    write(tmp_path / "shop/.claude/memory", NOTES)
    return memkit.load("shop")


def test_it_finds_a_note_that_has_none_of_the_words(shop):
    assert shop.search("vehicle servicing").empty
    assert shop.search("vehicle servicing", meaning=True).path.tolist()[0] == "fleet.md"
    assert (
        shop.search("vehicle servicing", meaning=True, project="shop", kind="pointer").path[0] == "MEMORY.md"
    )


def test_a_match_deep_in_a_note_shows_its_passage_and_line(shop):
    hit = shop.search("sick cat needs an animal doctor", meaning=True).iloc[0]
    lines = NOTES["long.md"].split("\n")
    assert (hit.path, hit.snippet[:40], lines[hit.match_line - 1][:40]) == ("long.md", DEEP[:40], DEEP[:40])


def test_an_identifier_or_the_very_word_still_comes_first(shop):
    assert shop.search("car_repair", meaning=True).path.tolist() == ["flag.md"]
    assert shop.search("car_repair mechanic", meaning=True).path.tolist()[:2] == ["flag.md", "fleet.md"]
    assert shop.search("car", meaning=True).path.tolist()[0] == "flag.md"
    assert shop.search("invoces", meaning=True).equals(shop.search("invoices", meaning=True))


def test_one_item_of_a_list_is_found_on_its_own_line(shop):
    items = [
        "Deploy on Mondays",
        "Lint before a commit",
        "Keys rotate yearly",
        "Feed and walk the office dog at noon",
    ]
    text = note("\n".join(f"- {item}" for item in items), description="House rules")
    write("shop/.claude/memory", {"house.md": text})
    hit = shop.reload().search("puppy care", meaning=True).iloc[0]
    assert (hit.snippet, text.split("\n")[hit.match_line - 1]) == (items[3], f"- {items[3]}")


@pytest.mark.parametrize("name", ["all-MiniLM-L6-v2", "own/x.git", "a--b/c"])
def test_a_mistyped_name_is_the_users_to_mend(cli, tmp_path, name):
    write(tmp_path, {"memkit.toml": f'[search]\nmodel = "{name}"\n', "shop/memory-bank/a.md": "Words"})
    told = cli("search", "words", "shop", "--meaning").err
    assert (name in told, "`owner/model`" in told) == (True, True), told


def test_the_plugin_and_the_workflow_follow_the_setting(tmp_path):
    write(
        tmp_path, {"memkit.toml": '[search]\nmeaning = true\nmodel = "./mine"\n', "memory-bank/a.md": "Words"}
    )
    write(
        tmp_path, {"mkdocs.yml": "site_name: A\ntheme: material\nplugins: [memkit]\n", "docs/index.md": "# A"}
    )
    told = run(sys.executable, "-m", "mkdocs", "build").err
    assert ("holds no model" in told, "Traceback" in told) == (True, False)
    (workflow,) = memkit.write_workflow("https://git.example/team/memkit.git@v1")
    assert "memkit-reporter[notebook,meaning] @" in workflow.read_text()


def test_nonsense_finds_nothing(shop):
    assert [text for text in NONSENSE if len(shop.search(text, meaning=True))] == []


def test_a_passage_is_embedded_once(shop, monkeypatch):
    steps = []
    shop.search("vehicle", meaning=True, progress=lambda *step: steps.append(step))
    assert steps[-1][1] == steps[-1][2] > len(NOTES)
    assert pickle.loads(pickle.dumps(shop)).search("vehicle", meaning=True).path[0] == "fleet.md"
    embedded, vector = [], Model.vector
    monkeypatch.setattr(Model, "vector", lambda self, text: embedded.append(text) or vector(self, text))
    write("shop/.claude/memory", {"long.md": NOTES["long.md"].replace("kitten", "puppy")})
    shop.reload().search("vehicle", meaning=True)
    assert ["puppy" in text for text in embedded] == [True, False]


def test_the_setting_turns_it_on_and_the_flag_off(shop, cli):
    assert "fleet" in cli("search", "vehicle servicing", "shop", "--meaning").out
    Path("memkit.toml").write_text(Path("memkit.toml").read_text() + "meaning = true\n")
    assert "fleet" in cli("search", "vehicle servicing", "shop").out
    assert cli("search", "vehicle servicing", "shop", "--no-meaning").out == ""
    shown = cli("search", "storm forecast", "shop").out
    assert ("rainfall" in shown, TOKEN in shown) == (True, False)


def test_the_mcp_tool_serves_only_public_notes(shop):
    with serving_mcp("shop") as agent:
        assert agent.ids("memory_search", text="vehicle servicing", meaning=True)[0] == "shop.claude/fleet"
        assert "shop.claude/own" not in agent.ids("memory_search", text="divorce hearing", meaning=True)


@pytest.mark.parametrize(
    ("files", "told"),
    [
        ({}, "holds no model"),
        ({"tokenizer.json": "{}", "model.onnx": "torn"}, "no embedding model that memkit can"),
    ],
)
def test_a_folder_without_a_sound_model_is_named(cli, tmp_path, files, told):
    write(tmp_path, {"memkit.toml": '[search]\nmodel = "./mine"\n', "shop/memory-bank/a.md": "Words"})
    write(tmp_path / "mine", files)
    assert cli("search", "words", "shop").status == 0
    for command in (["search", "words"], ["build"]):
        done = cli(*command, "shop", "--meaning")
        assert (done.status, told in done.err, "mine" in done.err) == (2, True, True), done.err


def test_without_a_network_the_error_says_what_to_do():
    write("shop", {"memory-bank/a.md": "Words"})
    done = run(*MEMKIT, "search", "words", "shop", "--meaning", env=os.environ | {"HF_HUB_OFFLINE": "1"})
    assert (done.status, "could not be downloaded" in done.err, "in a folder" in done.err) == (2, True, True)


def test_only_a_search_by_meaning_needs_the_extra():
    write("shop", {"memory-bank/a.md": "Words"})
    code = """if True:
        import sys, memkit.cli
        sys.modules.update(onnxruntime=None, tokenizers=None, huggingface_hub=None)
        print(*(memkit.cli.main(["search", "absent", "shop", *flag]) for flag in ([], ["--meaning"])))"""
    done = run(sys.executable, "-c", code)
    assert (done.out.split(), "memkit-reporter[meaning]" in done.err) == (["0", "2"], True)


def test_stretches_hold_all_of_a_text_and_know_their_places(demo):
    for text in [*demo.records.body, "x" * 2000, "word " * 500]:
        whole = " ".join(filter(None, map(flattened, rough_passages(text))))
        stretches = stretches_of(text)
        assert all(whole.startswith(s.text, s.start) and len(s.text) <= 400 for s in stretches)
        assert "".join(s.text for s in stretches).replace(" ", "") == whole.replace(" ", "")


def test_the_site_finds_by_meaning_with_only_public_text(shop, page):
    site = memkit.build(shop, "public", meaning=True).path
    unpacked = b"".join(gzip.decompress(data) for path, data in tree(site).items() if path.endswith(".bin"))
    assert (b"hushmarker" in unpacked.lower(), b"compiler" in unpacked) == (False, True)
    # A private note must leave no trace in the vectors either, as it would through their mean.
    Path("shop/.claude/memory/own.md").write_text(note("Another text altogether.", private="true"))
    assert tree(memkit.build(shop.reload(), "again", meaning=True).path / "search") == tree(site / "search")

    with serving(site, 0) as preview:
        first = page.locator("#mk-search-results li").first
        for text, shown in [
            ("vehicle mechanic", "automobile"),
            ("car_repair", "footer"),
            ("cat vet pet", DEEP[:40]),
        ]:
            page.goto(f"{preview.url}search.html?q={text}")
            expect(first.locator("p")).to_contain_text(shown)
        first.locator("a").click()
        expect(page.locator(".mk-match")).to_contain_text(DEEP)
        for text in NONSENSE:
            page.goto(f"{preview.url}search.html?q={text}")
            expect(page.locator("#mk-search-status")).to_contain_text("Nothing matches")
