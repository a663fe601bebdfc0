"""The notebooks that the settings list, run on the public view and published as pages."""

import base64
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import nh3
from markupsafe import Markup

from memkit.display.templates import render
from memkit.markdown.plain_text import headline
from memkit.publish.model.publication import Outlet
from memkit.publish.model.urls import segment
from memkit.publish.notebooks import bundled
from memkit.publish.pages.html import highlighted, to_html

_ANSI = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_IMAGES = ("image/png", "image/jpeg")
_SVG = "image/svg+xml"
_FIGURE = Markup(
    '<div class="mk-scroll" tabindex="0"><img class="mk-figure" alt="A chart" src="data:{};base64,{}"></div>'
)
# No images, styles or scripts: an output may not make a request or run.
_CLEANER = nh3.Cleaner(
    tags=(nh3.ALLOWED_TAGS | {"meter"}) - {"img", "area", "map"},
    attributes={
        "*": {"class", "colspan", "rowspan"},
        "a": {"href"},
        "details": {"open"},
        "meter": {"value", "high", "optimum", "aria-label"},
    },
    url_relative="deny",
)


class PublishedNotebook(NamedTuple):
    url: str
    title: str
    intro: str
    content: str
    source: str
    """The executed and masked `.ipynb`."""


def publish_notebook(path: Path, name: str, outlet: Outlet) -> PublishedNotebook:
    """Run a notebook and draw its page. A bare name, such as `tour`, means the bundled notebook."""
    is_bundled = path.name in bundled.NAMES
    if is_bundled:
        notebook = bundled.set_up(path.name, [])
    else:
        notebook = bundled.read_notebook(path)
    with tempfile.TemporaryDirectory() as scratch:
        env = outlet.kernel_environment(Path(scratch))
        bundled.execute(notebook, path.name, Path(scratch) if is_bundled else path.parent, env)
    notebook.metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    for number, cell in enumerate(notebook.cells):
        parts = {key: cell[key] for key in ("source", "outputs", "metadata") if key in cell}
        cell.update(_masked(parts, outlet.mask))
        cell.update({"id": f"cell-{number}"} if "id" in cell else {})
    prose = "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    heading = re.match(r"\s*# (.+)\n*", prose)
    title, start = (heading[1], heading.end()) if heading else (path.stem, 0)
    first: Any = next((cell for cell in notebook.cells if cell.cell_type == "markdown"), None)
    shown = [
        cell if cell is not first else {**cell, "source": cell.source[start:]} for cell in notebook.cells
    ]
    url = f"notebooks/run/{segment(name)}.html"
    content = render("site/notebook.html", title=title, url=url, cells=[_cell(cell) for cell in shown])
    return PublishedNotebook(url, title, headline(prose[start:]), content, bundled.notebook_text(notebook))


def _masked(value: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: item if key in _IMAGES else _masked(item, mask) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, mask) for item in value]
    if not isinstance(value, str):
        return value
    return mask(value)


def _cell(cell: Any) -> list[Markup]:
    if cell["cell_type"] != "code":
        return [to_html(cell["source"])]
    return [highlighted(cell["source"], "python"), *map(_output, cell["outputs"])]


def _output(output: Any) -> Markup:
    data = output.get("data", {})
    if _SVG in data:
        # As an image it can neither run scripts nor make requests.
        return _FIGURE.format(_SVG, base64.b64encode(data[_SVG].encode()).decode())
    kind = next((kind for kind in _IMAGES if kind in data), None)
    if kind:
        return _FIGURE.format(kind, data[kind].strip())
    if "text/markdown" in data:
        return to_html(data["text/markdown"])
    if "text/html" in data:
        return Markup('<div class="mk-output mk-scroll" tabindex="0">{}</div>').format(
            Markup(_CLEANER.clean(data["text/html"]))
        )
    text = output.get("text") or data.get("text/plain") or output.get("evalue", "")
    return Markup('<div class="mk-printed">{}</div>').format(_ANSI.sub("", text))
