import gzip
import json
import os
import re
import sys
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TOKEN, commit, entry, event, git, note, run, tree, write

import memkit
from memkit.publish.build import search_index
from memkit.publish.model.urls import record_url
from memkit.publish.pages.html import to_html

NOW = "2026-12-25"


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def broken_links(site):
    links = {
        (page.parent, urlsplit(url).path)
        for page in site.rglob("*.html")
        if page.name != "404.html"
        for _, attributes in Tags(page.read_text()).found
        for url in filter(None, map(attributes.get, ("href", "src", "action")))
        if not urlsplit(url).scheme
    }
    return [
        (folder, path)
        for folder, path in links
        if path.startswith("/") or not (folder / unquote(path)).exists()
    ]


def everything_in(site):
    """Names and contents, with the search index decompressed."""
    files = tree(site)
    return b"\n".join(
        [
            *map(str.encode, files),
            *(gzip.decompress(d) if d[:2] == b"\x1f\x8b" else d for d in files.values()),
        ]
    ).lower()


def build(source, folder="public", **options):
    return memkit.build(memkit.load(source), folder, now=NOW, **options).path


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("- a\n  - b", "<ul><li>a<ul><li>b</li></ul></li></ul>"),
        ("**Why:**\n- a\n- b", "<p><strong>Why:</strong></p><ul><li>a</li><li>b</li></ul>"),
        ("#43 broke it", "<p>#43 broke it</p>"),
        (
            "projects/<name>/memory `List<int>`",
            "<p>projects/&lt;name&gt;/memory <code>List&lt;int&gt;</code></p>",
        ),
        ("<script>1</script> {{ x }}", "<p>&lt;script&gt;1&lt;/script&gt; {{ x }}</p>"),
        ("[x](javascript:1)", '<p>x <span class="mk-dead">(javascript:1)</span></p>'),
        (
            "![a](https://x.example/a.png)",
            '<p><a href="https://x.example/a.png" rel="noreferrer">[image: a]</a></p>',
        ),
        ("```python\nimport x\n```", '<span class="kn">import</span>'),
        (r"\<3% `\<` \\<i>", r"<p>&lt;3% <code>\&lt;</code> \&lt;i&gt;</p>"),
        ("# Set up\n# Set up\n[a](#set-up-1)", '<h2 id="to-set-up-1">Set up</h2><p><a href="#to-set-up-1"'),
        ("a[^x]\n\n[^x]: b", '1</a></sup></p><div class="footnote-definition" id="to-x">'),
        ("> [!WARNING]\n> a", '<blockquote class="markdown-alert-warning"><p>a</p>'),
        ("| a |\n|-|\n| 1<br>2 |", "<td>1<br>2</td>"),
        (
            "<details><summary>a</summary>\n\n*b*\n</details>",
            "<details><summary>a</summary><p><em>b</em>",
        ),
        ("Use a <details> tag", "<p>Use a &lt;details&gt; tag</p>"),
        ("(https://a.example/b_(c))", ">https://a.example/b_(c)</a>)"),
        ("- [x] done", 'type="checkbox" checked=""'),
        ("| a |\n|--:|\n| 1 |", '<td class="mk-right">1</td>'),
    ],
)
def test_markdown(text, html):
    assert html in to_html(text).replace("\n", "")


_NASTY = [
    "<",
    ">",
    "script",
    "img src=x",
    " onerror=1",
    "](",
    "[",
    "![",
    ")",
    "javascript:",
    '"',
    "`",
    "```",
    "\n",
    "a.md",
    "&lt;",
    "https://a",
    "|",
    "\\",
    "<details>",
    "</details>",
    "<b",
    "</b>",
    "# ",
]


@given(st.lists(st.sampled_from(_NASTY), max_size=14).map("".join))
def test_no_text_becomes_code_or_a_request(text):
    for tag, attributes in Tags(to_html(text)).found:
        assert tag not in ("script", "img", "iframe", "style")
        assert attributes.keys() <= {"class", "href", "id", "rel", "tabindex"}
        assert attributes.get("href", "https:").startswith(("https:", "#"))


def test_the_corpus_has_a_page_for_every_public_record_and_no_broken_link(corpus, cli):
    result = cli("build", corpus, "-o", "public")
    records = memkit.load(corpus).records
    assert f"Left out {records.private.sum()} private records" in result.err
    assert [Path("public", record_url(uid)).exists() for uid in records.uid] == (~records.private).tolist()
    assert broken_links(Path("public")) == []
    assert str(corpus).lower().encode() not in everything_in("public")


def test_nothing_private_is_anywhere_in_the_output(tmp_path, home, cli):
    words = [f"plantedword{chr(97 + n)}z" for n in range(20)]
    w = iter(words).__next__
    index = (
        f"- [{w()}](me.md)\n- [[hidden]] {w()}\n"
        f"<!-- me.md {w()} -->\n- [Open](open.md)\n- [x](../agent-memory-local/qa/t.md) {w()}\n"
    )
    shared = "The same long sentence stands in a public record and in a private record"
    messages = [{"id": "MSG-001", "body": w()}]
    shop = {
        ".claude/memory/MEMORY.md": index + "\n" * 200 + f"- [{w()}](hr/pay.md)\n",
        ".claude/memory/open.md": note(
            f"Key {TOKEN} in {tmp_path}/shop and {home}/x. [[me]]", description=f"{'long ' * 16}{TOKEN}"
        ),
        ".claude/memory/copy.md": shared,
        ".claude/memory/me.md": note(f"{w()} [[open]]", type="user", updated=w()),
        ".claude/memory/hidden.md": "Once public.",
        ".claude/memory/hr/pay.md": w(),
        f".claude/memory/hr/{w()}.md": shared,
        ".claude/agent-memory-local/qa/t.md": w(),
        ".war-rooms/r/channel.jsonl": json.dumps({"body": w()}),
        ".agents/memory/ledger.jsonl": entry(
            "a", f"{'long ' * 16}{TOKEN}", detail="x" * 485 + TOKEN, password="hunter2hunter2"
        ),
        ".prd_plugin/state/requests.json": json.dumps(
            [{"id": "REQ-001", "title": "Ask", "thread": {"messages": messages}}]
        ),
        ".prd_plugin/local/sessions/s/events.jsonl": json.dumps({"text": w()}),
        "org-memory/debriefs/shop/2026/01/20260101-a-s.md": note(w()),
        f"memory-bank/{w()}.md": "Removed later.",
    }
    commit(tmp_path / "shop", shop, message=w())
    (tmp_path / "shop" / list(shop)[-1]).unlink()
    commit(tmp_path / "shop", {".claude/memory/hidden.md": note(w(), private="true")})
    write(
        home,
        {
            ".overdeck/context/memory/a.md": note(type="user", description=w()),
            ".overdeck/context/machine-memory/a.md": note(w()),
        },
    )
    write(
        home,
        {
            ".claude/projects/-x-y/memory/MEMORY.md": f"- {w()}",
            ".octo/memories/x-00000000/MEMORY.md": f"- {words[-1]}",
        },
    )
    write(tmp_path, {"memkit.toml": '[[source]]\npath = "shop"\nprivate = ["hr/"]\n[[source]]\npath = "~"\n'})
    assert cli("build", "--local").status == 0
    output = everything_in("public") + cli("export", "--local").out.lower().encode()
    assert b"the same long sentence" in output
    forbidden = [*words, TOKEN[:12], "hunter2", str(tmp_path), str(home)]
    assert [word for word in forbidden if word.lower().encode() in output] == []
    assert broken_links(Path("public")) == []

    cli("build", "--local", "--include-private")
    output = everything_in("public")
    assert [word.lower().encode() in output for word in (words[0], words[12], TOKEN)] == [True, False, False]


def test_a_folder_that_memkit_did_not_make_is_left_alone(tmp_path, cli):
    write(tmp_path, {"mine/thesis.txt": "Years of work"})
    assert cli("build", "--demo", "-o", "mine").status == 1
    assert tree("mine") == {"thesis.txt": b"Years of work"}


def test_a_failed_build_leaves_the_last_site_whole(tmp_path, monkeypatch):
    before = tree(build(write(tmp_path / "notes", {"a.md": "One"})))
    monkeypatch.setattr(search_index, "Postings", lambda texts: Path("missing").read_text())
    with pytest.raises(memkit.MemkitError, match="could not be written"):
        build(write(tmp_path / "notes", {"a.md": "Two"}))
    assert tree("public") == before
    assert sorted(os.listdir()) == ["notes", "public"]


def test_a_rebuild_equals_a_clean_build_whatever_was_damaged(tmp_path, home):
    shop = tmp_path / "shop"
    commit(
        shop,
        {
            **event("20260101-a", "First."),
            **event("20260102-b", "Second."),
            "memory-bank/a.md": "Kept",
            "memory-bank/b.md": "Hidden later",
        },
    )
    page = build(shop) / record_url("shop.notes.cline/a")
    inode = page.stat().st_ino
    commit(
        shop,
        {
            **event("20260103-c", "Third.", supersedes="event/20260101-a"),
            "memory-bank/b.md": note(private="true"),
        },
    )
    assert tree(build(shop)) == tree(build(shop, "clean"))
    assert page.stat().st_ino == inode
    assert b"hidden later" not in everything_in("public")

    page.write_text("edited by hand")
    next(Path("public").rglob("*.bin")).unlink()
    assert tree(build(shop)) == tree("clean")
    for manifest in home.rglob("sites/*.memo"):
        manifest.write_bytes(manifest.read_bytes()[:-40])
    assert tree(build(shop)) == tree("clean")


def test_a_record_page_has_its_chain_links_history_and_source(tmp_path):
    home = tmp_path / "oacp"
    facts = "projects/shop/memory/project_facts.md"
    commit(
        home,
        {
            **event("20260101-old", "Bill in floats."),
            facts: "- The queue holds ten jobs, see `../../../org-memory/events/20260101-090000-old.md`\n",
        },
    )
    old_uid = memkit.load(home).query(kind="fact").uid[0]
    sha = commit(
        home,
        {
            **event("20260201-new", "Bill in cents.", supersedes="event/20260101-old"),
            facts: (home / facts).read_text().replace("ten", "six"),
        },
    )
    git(home, "remote", "add", "origin", "git@github.com:team/memory.git")
    site, uid = build(home), memkit.load(home).query(kind="fact").uid[0]
    old = (site / record_url("org.oacp/20260101-090000-old")).read_text()
    assert re.search(r"Superseded\..*Bill in cents", old, re.DOTALL)
    assert record_url(uid) in old
    assert f"https://github.com/team/memory/blob/{sha}/{facts}" in (site / record_url(uid)).read_text()
    assert f"url=../../{record_url(uid)}" in (site / record_url(old_uid)).read_text()
    assert broken_links(site) == []


def test_long_lists_are_paged_and_urls_survive_ignoring_case(tmp_path):
    ledger = "".join(entry(name, "Text") for name in ["A", "a", "../x", "con", *map(str, range(246))])
    site = build(write(tmp_path / "shop", {".agents/memory/ledger.jsonl": ledger}))
    assert len({path.lower() for path in tree(site / "records")}) == 250
    pages = [site / "decisions.html", *sorted((site / "browse/decisions").iterdir())]
    assert [page.read_text().count('<li class="mk-decision"') for page in pages] == [100, 100, 50]


def test_files_for_machines(demo):
    site, public = memkit.build(demo, "public", now=NOW).path, demo.public().records
    assert [
        json.loads(line)["uid"] for line in (site / "records.jsonl").read_text().splitlines()
    ] == public.uid.tolist()
    entries = ElementTree.parse(site / "feed.xml").findall("{*}entry/{*}link")
    listed = re.findall(r"\]\((records/[^)]+)\)", (site / "llms.txt").read_text())
    assert (len(entries), len(listed) > 50) == (50, True)
    assert all((site / url).exists() for url in [*listed, *(link.get("href") for link in entries)])
    assert broken_links(site) == []


@pytest.mark.parametrize("command", ["memkit", "mkdocs"])
def test_the_users_own_mkdocs_yml(tmp_path, command):
    config = (
        "site_name: Our brain\nsite_dir: public\ntheme:\n  name: material\n"
        "  palette: {primary: teal}\nplugins: [memkit]\n"
    )
    files = {
        "mkdocs.yml": config,
        "docs/index.md": "# Welcome",
        "docs/memory/MEMORY.md": "- Open {{ x }}",
        "docs/memory/me.md": note("Hushed", type="user"),
    }
    write(tmp_path, files)
    assert run(sys.executable, "-m", command, "build", *["--strict"] * (command == "mkdocs")).status == 0
    (page,) = Path("public/memory/records").rglob("*.html")
    assert all(
        part in page.read_text() for part in ("Our brain", 'data-md-color-primary="teal"', "Open {{ x }}")
    )
    assert "Welcome" in Path("public/index.html").read_text()
    assert b"hushed" not in everything_in("public")
    assert broken_links(Path("public")) == []
