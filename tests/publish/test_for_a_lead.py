"""The figures of the site agree with the commands, and lead to their rows."""

import re
import sys
from pathlib import Path
from urllib.request import urlopen

import nbformat
import pytest
from shop import BCRYPT, INDEX, RETRIES, make, record, row, verdict
from support import commit, git, note, run, write

import memkit
from memkit.publish.model.urls import document_url, record_url
from memkit.publish.pages.html import to_html, visible_text
from memkit.publish.preview.server import serving
from memkit.text.words import estimate_tokens

QA = ".claude/agent-memory/qa"
SUBAGENT = "---\nname: qa\ndescription: Tests\nmemory: project\n---\nTest everything.\n"


def build(now="2026-03-03"):
    memory = memkit.load("shop", instructions="publish")
    memkit.build(memory, "public", now=now)
    return memory


def html(url):
    return Path("public", url).read_text().partition('<div class="mk">')[2].partition("</article>")[0]


def text(url):
    return visible_text(html(url))


def test_home_agrees_with_the_commands_and_a_file_has_its_marks():
    late = "- One\n" + "\n" * 200 + "- Late\n"
    make({".claude/agents/qa.md": SUBAGENT, f"{QA}/MEMORY.md": late, "api/AGENTS.md": "Cents.\n"})
    commit(
        "shop", {"CLAUDE.md": Path("shop/CLAUDE.md").read_text() + "\n" + "More. " * 40}, when="2026-03-01"
    )
    sides = [row(words).claim for words in ("argon2", "3 times", "Be kind")]
    conflict = {"claims": sides, "wrong": sides[:1], "reason": "They differ."}
    done = record(
        verdict("argon2", "false", BCRYPT), verdict("3 times", "holds", RETRIES), conflicts=[conflict]
    )
    assert done.refused == []
    memory = build()

    def tokens(*arguments, **options):
        return estimate_tokens(memory.context_for(*arguments, **options).text)

    home = text("index.html")
    unjudged = memory.claims().query("state == 'unjudged'").claim.nunique()
    assert f"{tokens('claude', 'shop')} Claude Code ▲ 6" in home
    assert f"1 hold 1 false {unjudged} unjudged" in home
    assert "Correct false claims in shop" in home
    assert "argon2" in text("projects/shop/claims-false.html")
    assert "Late" in text("projects/shop/unreached.html")
    assert f"about {tokens('claude', 'shop', subagent='qa')} tokens" in text(
        "stores/shop.claude.qa/agent.html"
    )
    assert f"about {tokens('codex', 'shop/api')} tokens" in text("projects/shop/told-codex-in-api.html")

    conflicts = text("projects/shop/health-contradiction.html")
    rulings = {word: ruling for ruling, word in re.findall(r"(Judged wrong|This holds) (\w+)", conflicts)}
    assert rulings == {"Passwords": "Judged wrong", "A": "This holds", "Be": "This holds"}
    assert conflicts.count("Changed 1 Mar 2026 · At start") == 3

    instructions = html(document_url("shop.instructions", "CLAUDE.md"))
    margins = dict(re.findall(r'mk-gutter" id="L(\d+)">(.*?)</span>', instructions))
    assert ("at start" in margins["3"], "✓ holds" in margins["5"], "✗ false" in margins["6"]) == (True,) * 3
    assert re.search(
        "One .*Cut off from line 202 .*cut off Late", text(document_url("shop.claude.qa", "MEMORY.md"))
    )
    late_page = html(record_url(memory.search("Late").uid.iloc[0]))
    assert f"{document_url('shop.claude.qa', 'MEMORY.md')}#L202" in late_page


def test_withheld_instructions_are_named_beside_the_figures():
    make()
    memkit.build(memkit.load("shop"), "public")
    assert text("index.html").count("without instruction files") == 2


def test_a_guess_is_worded_as_one_and_none_is_never_said_on_a_guess():
    index = "## Open Security Recommendations\n- Rotate keys\n\n## Main Design Decisions (2026)\n- Sprint 1\n"
    write("shop", {INDEX: index, ".claude/memory/ask.md": note("Ask first.", type="feedback")})
    build()
    page = text("browse/project/shop.html")
    assert "1 rule." in page
    assert re.search("1 record may belong here.*Rotate keys", page)
    assert "There are none" not in page


def test_changes_show_removals_moves_lines_and_the_committers_own_day():
    files = {
        "AGENTS.md": "Old words.\n",
        ".claude/agent-memory/gone/MEMORY.md": "- Okapi\n- Zebra\n",
        f"{QA}/MEMORY.md": "- A fact\n",
        f"{QA}/moving.md": "The queue holds ten jobs, and the eleventh waits.\n",
    }
    make(files)
    git("shop", "rm", "-rq", "AGENTS.md", ".claude/agent-memory/gone")
    git("shop", "mv", f"{QA}/moving.md", ".claude/memory/moving.md")
    index = Path("shop", INDEX).read_text().replace("on rates", "on rates; never round them")
    rates = Path("shop/.claude/memory/rates.md").read_text().replace("in cents", "in whole cents")
    edits = {INDEX: index, ".claude/memory/rates.md": rates, f"{QA}/new.md": "By a person.\n"}
    commit("shop", edits, when="2026-03-01T23:30:00-0800")
    build()
    week = text("projects/shop/timeline.html").partition("The last seven days")[2].partition("Week of")[0]
    for words in ("Removed 1 record", "Removed 2 records of a subagent", "Moved moving", "never round them"):
        assert words in week
    assert "+ Rates are in whole cents." in week
    assert [word for word in ("by qa", "2 Mar", "Okapi", "Old words", "load_rates") if word in week] == []


def test_a_title_is_shown_once():
    notes = {
        "a.md": note("# Refund steps\n\nText.", name="refund-steps"),
        "b.md": note("Text.", name="b_note", description="Refunds take `five` days."),
    }
    write("shop/.claude/memory", notes)
    build()
    assert text(record_url("shop.claude/a")).count("Refund steps") == 1
    assert text(record_url("shop.claude/b")).count("Refunds take") == 1


@pytest.mark.parametrize(
    ("markdown", "drawn"),
    [
        ("A <!-- note --> `<!-- b -->`", "<p>A  <code>&lt;!-- b --&gt;</code></p>"),
        ("[[b#Refund steps]]", 'href="b.html#to-refund-steps"'),
        ("[[#Local]]", 'href="#to-local"'),
    ],
)
def test_comments_and_links_to_headings(markdown, drawn):
    assert drawn in to_html(markdown, {"b": "b.html"}.get)


def test_a_page_is_whole_without_scripts_and_small(demo):
    memkit.build(demo, "public")
    pages = [path.read_text() for path in Path("public/records").rglob("*.html")]
    assert sum(map(len, pages)) / len(pages) < 14_000
    whole = Path("public", record_url("rides.claude/gps-drift")).read_text()
    assert ('href="../../health.html"' in whole, "<footer" in whole, "document.write" in whole) == (
        True,
        True,
        False,
    )


def test_notebooks_of_one_name_with_markdown_and_svg():
    code = "from IPython.display import SVG, Markdown, display\ndisplay(Markdown('**Bold**'), SVG('<svg/>'))"
    cells = {"a": nbformat.v4.new_code_cell(code), "b": nbformat.v4.new_markdown_cell("Other words")}
    write(
        ".",
        {
            f"{name}/report.ipynb": nbformat.writes(nbformat.v4.new_notebook(cells=[c]))
            for name, c in cells.items()
        },
    )
    write(
        ".",
        {
            "memkit.toml": '[site]\nnotebooks = ["a/report.ipynb", "b/report.ipynb"]\n',
            f"shop/{INDEX}": "- A\n",
        },
    )
    build()
    first = html("notebooks/run/report.html")
    assert ("<strong>Bold</strong>" in first, "data:image/svg+xml;base64" in first) == (True, True)
    assert "Other words" in html("notebooks/run/report-2.html")


def test_a_mkdocs_yml_that_cannot_run_here_does_not_stop_the_build(cli):
    write(".", {f"shop/{INDEX}": "- A\n", "mkdocs.yml": "site_name: Docs\nplugins: [absent]\n"})
    done = cli("build", "shop", "-o", "public")
    assert (done.status, "'absent'" in done.err, "shop" in text("index.html")) == (0, True, True)
    assert cli("build", "shop", "-o", "public", "--mkdocs", "mkdocs.yml").status == 2


def test_the_folder_is_a_setting_and_the_teams_404_has_search(cli, caplog):
    settings = "site_name: Docs\nsite_url: https://a.example/docs/\nuse_directory_urls: true\n"
    write(
        ".",
        {
            f"shop/{INDEX}": "- A\n",
            "mkdocs.yml": settings,
            "docs/index.md": "# Hi",
            "docs/memory.md": "# Ours",
        },
    )
    assert (cli("build", "shop", "-o", "public").status, "`folder`" in caplog.text) == (2, True)
    write(".", {"memkit.toml": '[site]\nfolder = "agents"\n'})
    assert cli("build", "shop", "-o", "public").status == 0
    assert "Ours" in Path("public/memory/index.html").read_text()
    assert 'action="/docs/agents/search.html"' in Path("public/404.html").read_text()


def test_the_recipe_for_zensical(cli):
    settings = '[project]\nsite_name = "Docs"\nnav = [{ Home = "index.md" }, { Memory = "memory/" }]\n'
    write(".", {INDEX: "- A fact\n", "zensical.toml": settings, "docs/index.md": "# Ours\n"})
    for _ in range(2):
        assert run(sys.executable, "-m", "zensical", "build").status == 0
        assert cli("build", "-o", "site/memory").status == 0
    assert re.search(r'href="(\./)?memory/"', Path("site/index.html").read_text())
    assert "Most worth doing" in Path("site/memory/index.html").read_text()


def test_the_preview_also_answers_under_the_sites_sub_path():
    write("public", {"assets/a.css": "styles"})
    with serving(Path("public").resolve(), 0) as preview:
        preview.sub_path = "/docs"
        assert urlopen(f"{preview.url}docs/assets/a.css").read() == b"styles"


def test_a_claim_in_two_repositories_of_one_project_counts_once():
    for name in ("api", "web"):
        commit(name, {"memory-bank/a.md": "Every invoice goes through the queue."})
    write(
        ".",
        {
            "memkit.toml": "".join(
                f'[[source]]\npath = "{name}"\nproject = "shop"\n' for name in ("api", "web")
            )
        },
    )
    site = memkit.build(memkit.load()).path
    assert "1 claim." in (site / "projects/shop/claims-unjudged.html").read_text()
