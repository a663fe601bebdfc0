import doctest
import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest
from support import ROOT, run, write

from memkit.sources.settings import read_settings

PAGES = [ROOT / "README.md", *sorted((ROOT / "site").rglob("*.md"))]


def examples(language):
    found = {
        page: re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
        for page in PAGES
    }
    return [
        pytest.param(blocks, id=page.name)
        for page, blocks in found.items()
        if blocks and page.name != "api.md"
    ]


@pytest.mark.parametrize("blocks", examples("console"))
def test_every_command_runs(blocks, cli):
    """Where a page shows a command's output, each line must be there, in order. `...` stands for others."""
    for example in re.split(r"(?m)^\$ ", "".join(blocks))[1:]:
        line, *shown = example.splitlines()
        program, *words = shlex.split(line)
        result = cli(*words) if program == "memkit" else run(program, *words)
        assert (result.status, "WARNING" in result.err) == (0, False), f"{line}\n{result.err}"
        printed = map(str.rstrip, (result.out + result.err).splitlines())
        assert [text for text in shown if text.strip() != "..." and text not in printed] == [], result.out


@pytest.mark.parametrize("blocks", examples("pycon"))
def test_every_example_prints_what_is_shown(blocks):
    example = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, "the page", None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 0) == (0, True)


@pytest.mark.parametrize("blocks", examples("python"))
def test_every_program_runs(blocks):
    result = run(sys.executable, "-c", "\n".join(blocks))
    assert (result.status, result.err) == (0, "")


def test_the_manual_stays_short():
    generated = runpy.run_path(str(ROOT / "tools/reference.py"))["PAGES"]
    written = [page for page in (ROOT / "site").rglob("*.md") if page.name not in generated]
    assert 5_000 < sum(len(page.read_text().split()) for page in written) < 16_000


@pytest.mark.parametrize("blocks", examples("toml"))
def test_every_settings_example_is_valid(blocks, tmp_path):
    for block in blocks:
        assert read_settings(write(tmp_path, {"memkit.toml": block}) / "memkit.toml").site.notebooks


def test_the_generated_pages_are_current():
    for page, make in runpy.run_path(str(ROOT / "tools/reference.py"))["PAGES"].items():
        assert (ROOT / "site" / page).read_text() == make(), "Run `make reference`."


def test_plain_mkdocs_builds_the_manual_with_the_demo_and_its_notebooks(tmp_path):
    result = run(
        sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path / "built", cwd=ROOT
    )
    assert result.status == 0, result.err
    assert len(list(Path("built/memory/records").rglob("*.html"))) > 100
    assert {page.stem for page in Path("built/memory/notebooks/run").glob("*.html")} == {
        "tour",
        "health",
        "curation",
        "agents",
    }
    assert "data:image/png" in Path("built/memory/notebooks/run/health.html").read_text()
