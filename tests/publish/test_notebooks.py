from pathlib import Path

import nbformat
import pytest
from nbformat import v4
from support import ROOT, TOKEN, note, tree, write

from memkit.publish.notebooks.bundled import NAMES


def outputs(path):
    return [output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", ())]


def notebook(*sources):
    return nbformat.writes(
        v4.new_notebook(cells=[v4.new_markdown_cell("# My report"), *map(v4.new_code_cell, sources)])
    )


@pytest.mark.parametrize("name", NAMES)
def test_each_runs_on_the_demo(cli, name):
    kept = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4)
    nbformat.validate(kept)
    assert [cell.metadata.tags for cell in kept.cells if cell.metadata] == [["parameters"]]
    assert cli("notebook", name, "--demo", "--execute").status == 0
    results = outputs(f"{name}.ipynb")
    assert len(results) >= 5
    assert [output for output in results if output.get("name") == "stderr"] == []


def test_the_tour_runs_on_the_corpus(cli, corpus):
    assert cli("notebook", corpus, "--execute", "-o", "report.ipynb").status == 0
    assert "28 stores" in outputs("report.ipynb")[0].data["text/plain"]


@pytest.mark.parametrize("name", NAMES[1:])
def test_the_others_run_on_one_undated_note_and_change_nothing(cli, tmp_path, name):
    source = write(tmp_path / "it's mine", {"a.md": "Text"})
    assert cli("notebook", name, source, "--execute").status == 0
    assert tree(source) == {"a.md": b"Text"}


def test_an_existing_file_is_kept(cli, tmp_path):
    write(tmp_path, {"tour.ipynb": "mine"})
    assert cli("notebook", "--demo").status == 1
    assert Path("tour.ipynb").read_text() == "mine"


def test_without_the_extra_it_says_what_to_install(cli, monkeypatch):
    monkeypatch.setattr("memkit.publish.notebooks.bundled.find_spec", lambda name: None)
    result = cli("notebook", "--demo", "--execute")
    assert (result.status, "[notebook]" in result.err) == (2, True)


def test_on_the_site_a_listed_notebook_sees_only_the_public_view(cli, tmp_path):
    cells = [
        "import memkit\nprint(*memkit.load().records.body, *memkit.load('shop').records.body)",
        f"print({TOKEN[:9]!r} + {TOKEN[9:]!r})",
    ]
    files = {
        "memkit.toml": '[site]\nnotebooks = ["report.ipynb"]\n',
        "report.ipynb": notebook(*cells),
        "shop/memory-bank/a.md": "Visible",
        "shop/memory-bank/me.md": note("Hushed", type="user"),
        "shop/memory-bank/stray.ipynb": notebook(f"open({str(tmp_path / 'ran')!r}, 'w')"),
    }
    write(tmp_path, files)
    assert cli("build", "shop").status == 0
    for ending in ("html", "ipynb"):
        text = Path(f"public/notebooks/run/report.{ending}").read_text()
        assert ("Visible Visible" in text, "Hushed" in text, TOKEN in text) == (True, False, False)
    assert not Path("ran").exists()

    before = tree("public")
    write(tmp_path, {"report.ipynb": notebook("1", "1 / 0")})
    result = cli("build", "shop")
    assert (result.status, "report.ipynb failed in cell 3: ZeroDivisionError" in result.err) == (2, True)
    assert tree("public") == before
