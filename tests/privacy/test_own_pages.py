"""A team's own docs folder beside the memory."""

import gzip
import sys
from pathlib import Path

import pytest
from support import commit, note, run, tree, write

import memkit

PLUGIN = "site_name: Shop\nuse_directory_urls: false\ntheme: {name: material}\nplugins: [memkit]\n"
MEMORY = {".claude/memory/MEMORY.md": "- Bill in cents", "docs/index.md": "# Welcome"}
PAY = note("hushed", private="true")


def mkdocs_build():
    done = run(sys.executable, "-m", "mkdocs", "build")
    assert done.status == 0, done.err
    return done


def text_in(folder):
    files = tree(folder).items()
    return "".join(
        path + (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data).decode(errors="replace")
        for path, data in files
    )


@pytest.mark.parametrize(
    "files",
    [
        {"mkdocs.yml": PLUGIN, "docs/notes/pay.md": PAY},
        {"mkdocs.yml": PLUGIN, "docs/memory-bank/pay.md": PAY},
        {"mkdocs.yml": PLUGIN, "docs/pay.md": "hushed", "memkit.toml": 'private = ["pay.md"]'},
        {"mkdocs.yml": "docs_dir: guide\nx: !!python/name:a.b\n", "guide/pay.md": PAY},
        {"mkdocs.yml": "INHERIT: base.yml", "base.yml": "docs_dir: guide", "guide/pay.md": PAY},
        {"zensical.toml": '[project]\ndocs_dir = "guide"', "guide/pay.md": PAY},
        {"docs/conf.py": "", "docs/pay.md": PAY},
    ],
)
def test_a_private_page_in_a_published_folder_is_an_error(files):
    write(".", MEMORY | files)
    (finding,) = memkit.load(".").check(select=["private-page"]).itertuples()
    assert (finding.severity, "pay.md" in finding.message) == ("error", True)
    assert memkit.load(".").public().check(select=["private-page"]).empty


@pytest.mark.parametrize(
    ("head", "severity"),
    [({"private": "ture"}, "warning"), ({"tags": "[private]"}, "warning"), ({"type": "user"}, "error")],
)
def test_a_page_that_may_be_for_everyone_is_told_how_to_say_so(head, severity):
    write(".", {**MEMORY, "mkdocs.yml": PLUGIN, "docs/a.md": note(**head)})
    (finding,) = memkit.load(".").check(select=["private-page"]).itertuples()
    assert (finding.severity, "private: false" in finding.fix) == (severity, True)
    write(".", {"docs/a.md": note(**head | {"private": "false"})})
    assert memkit.load(".").check(select=["private-page"]).empty


def test_a_docs_folder_that_is_generated_whole_is_published():
    commit(".", {**MEMORY, "mkdocs.yml": PLUGIN, ".gitignore": "docs/"})
    assert memkit.load(".").check(select=["private-page"]).empty


def test_a_docs_folder_that_nothing_publishes_is_no_fault():
    write(".", {**MEMORY, "docs/pay.md": PAY})
    assert memkit.load(".").check(select=["private-page"]).empty


@pytest.mark.parametrize("builder", ["command", "plugin"])
def test_the_build_leaves_a_private_page_out_and_warns(cli, builder):
    files = {"docs/notes/pay.md": PAY, "docs/api.md": "# Generated", ".gitignore": "api.md\nscratch/"}
    files |= {"docs/scratch/a.md": "# hushed", "docs/scratch/pay.csv": "hushed"}
    files |= {"memkit.toml": '[site]\ngenerated = ["api.md"]'}
    commit(".", {**MEMORY, **files, "mkdocs.yml": PLUGIN})
    done = cli("build", "-o", "site") if builder == "command" else mkdocs_build()
    assert ("notes/pay.md" in done.err, "warning" in done.err.lower()) == (True, True)
    assert ("hushed" in text_in("site"), "Generated" in text_in("site")) == (False, True)
    findings = memkit.load(".").check(select=["private-page"])
    assert list(findings.severity) == ["error", "warning"]


def test_the_menu_is_the_one_that_mkdocs_makes_and_then_memory():
    settings = PLUGIN.replace("[memkit]", "[memkit, blog]") + "not_in_nav: unlisted.md\ndraft_docs: wip.md\n"
    post = "---\ndate: 2026-01-02\ndraft: {}\n---\n# {}"
    pages = {
        "docs/guide/setup.md": "# Setting up",
        "docs/unlisted.md": "# Unlisted page",
        "docs/wip.md": "# Hushed draft",
        "docs/blog/index.md": "# Blog",
        "docs/blog/posts/a.md": post.format("true", "Hushed post"),
        "docs/blog/posts/b.md": post.format("false", "Open post"),
    }
    write(".", {**MEMORY, **pages, "mkdocs.yml": settings})
    mkdocs_build()
    home = Path("site/index.html").read_text()
    assert home.index("Setting up") < home.index('href="memory/browse.html"')
    assert ("Unlisted page" in home, Path("site/unlisted.html").exists()) == (False, True)
    assert ("Hushed" in text_in("site"), "Open post" in text_in("site")) == (False, True)


def test_what_a_page_keeps_out_of_search_is_not_searchable():
    page = (
        "# Guide\n\nokapi\n\n## Pay { data-search-exclude }\n\nhushed\n\n### Bonus\n\nhushed\n\n"
        "## Leave\n\nzebra\n\nhushed too\n{ data-search-exclude }\n\ngiraffe\n"
    )
    write(".", {**MEMORY, "docs/guide.md": page, "mkdocs.yml": PLUGIN + "markdown_extensions: [attr_list]\n"})
    mkdocs_build()
    index = text_in("site/memory/search")
    assert [word for word in ("okapi", "zebra", "giraffe", "hush", "Bonus") if word in index] == [
        "okapi",
        "zebra",
        "giraffe",
    ]
