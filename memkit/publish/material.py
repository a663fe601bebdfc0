"""Have Material for MkDocs render the navigated pages and one shell for all the others."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin, event_priority
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url, nest_paths

from memkit.errors import MemkitError
from memkit.publish.output import Output
from memkit.publish.shell import BODY, CONTENT, TITLE, Frames
from memkit.publish.site import NAVIGATION, Site, assets
from memkit.sources.loading import Progress, no_progress
from memkit.sources.snapshot import Snapshot
from memkit.tables.public import public_file
from memkit.text.templates import render

_SHELL = "_/_/shell.html"


class MaterialPlugin(BasePlugin):  # type: ignore[no-untyped-call, type-arg]
    """A subclass says what to publish."""

    progress: Progress = staticmethod(no_progress)
    output: Output | None = None
    site: Site

    def prepare(self, config: MkDocsConfig) -> tuple[Snapshot, datetime, Sequence[Path]]:
        """The public view, the time of the build, and the notebooks to run."""
        raise NotImplementedError

    def on_config(self, config: MkDocsConfig) -> None:
        if config.theme.name != "material":
            raise MemkitError(
                f"memkit's pages need Material. Set `theme: {{name: material}}` in {config.config_file_path}."
            )
        # Fonts would come from another host, and instant loading would skip the pages' scripts.
        config.theme["font"] = False
        config.theme["features"] = [
            name for name in config.theme.get("features") or () if not name.startswith("navigation.instant")
        ]
        if search := config.plugins.get("material/search"):
            search.config["enabled"] = False
        self._assets, query = assets()
        config.extra_css.insert(0, f"assets/memkit/memkit.css{query}")
        config.extra_javascript.append(f"assets/memkit/memkit.js{query}")

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        snapshot, now, notebooks = self.prepare(config)
        _apply_gate(snapshot, files, config)
        own_pages = [file.src_uri for file in files.documentation_pages()]
        has_home = any(uri in ("index.md", "README.md") for uri in own_pages)
        output = self.output or Output(Path(config.site_dir))
        prefix = (
            "memory/" if has_home or any(f"{Path(uri).stem}.html" in NAVIGATION for uri in own_pages) else ""
        )
        ours = {prefix + url for url in (*NAVIGATION, "feed.xml", "records.jsonl")}
        if rival := next(
            (file for file in files if file.dest_uri in ours and file.src_dir == config.docs_dir), None
        ):
            raise PluginError(
                f"{rival.src_uri} and memkit would both write {rival.dest_uri}. Rename your file."
            )
        if not prefix:
            config.theme.static_templates.discard("404.html")
        self.site = Site(snapshot, now, output, prefix, notebooks, self.progress)
        self._frames: dict[str, str] = {}
        self._urls = {
            f"{prefix}{url.removesuffix('.html')}.md": url for url in (*self.site.navigation, _SHELL)
        }
        for uri, url in self._urls.items():
            inclusion = InclusionLevel.NOT_IN_NAV if url == _SHELL else InclusionLevel.INCLUDED
            file = File.generated(config, uri, content=f"# {TITLE}", inclusion=inclusion)
            file.dest_uri = file.url = prefix + url
            files.append(file)
        for uri, data in self._assets.items():
            files.append(File.generated(config, uri, content=data))
        entries: list[Any] = [
            {self.site.navigation[url]: uri} for uri, url in self._urls.items() if url != _SHELL
        ]
        own = list(config.nav or _nested(own_pages))
        config.nav = [*own, {"Memory": entries}] if prefix else [*entries, *own]
        if not prefix and "navigation.tabs" not in config.theme["features"]:
            config.theme["features"].append("navigation.tabs")
        return files

    def on_nav(self, nav: Navigation, /, *, config: MkDocsConfig, files: Files) -> None:
        shell, home = (
            files.get_file_from_path(self.site.prefix + name)
            for name in (_SHELL.replace(".html", ".md"), "index.md")
        )
        if shell and shell.page and home and home.page:
            shell.page.parent = home.page.parent
            shell.page.canonical_url = shell.page.abs_url = None

    def on_page_markdown(self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> None:
        page.update_date = f"{self.site.model.now:%Y-%m-%d}"
        if page.file.src_uri in self._urls:
            page.meta["hide"] = ["toc", "footer", *([] if self.site.prefix else ["navigation"])]

    @event_priority(-50)
    def on_page_content(self, html: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> str:
        if page.file.src_uri not in self._urls:
            if not (isinstance(search := page.meta.get("search"), dict) and search.get("exclude")):
                url = get_relative_url(page.url or "./", self.site.prefix)
                self.site.add_to_search(url, str(page.title), html, "page")
            return html
        page.toc.items.clear()
        # The `h1` keeps Material from adding its own. Memory text is put in last, so no template sees it.
        return f"<h1>{CONTENT}</h1>"

    @event_priority(-100)
    def on_post_page(self, output: str, /, *, page: Page, config: MkDocsConfig) -> str:
        root = get_relative_url(f"{self.site.prefix}search.html", page.url).removesuffix("search.html")
        header_end = output.find("</nav>", output.find("<header"))
        output = output[:header_end] + render("site/search_box.html", root=root) + output[header_end:]
        # With this attribute, Material asks the forge for stars.
        output = output.replace(' data-md-component="source"', "")
        # Material takes a plain `rel="alternate"` for a translation, and fetches its sitemap.
        feed = f'<link rel="alternate feed" type="application/atom+xml" title="Changes" href="{root}feed.xml"></head>'
        output = output.replace("</head>", feed, 1)
        if (url := self._urls.get(page.file.src_uri)) is None:
            return output
        self._frames[url] = re.sub(r"\n\s+", "\n", output).replace(f"<h1>{CONTENT}</h1>", BODY)
        return ""

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        self.finish(Frames(config.site_name, config.site_url, self._frames.pop(_SHELL), self._frames))

    def finish(self, frames: Frames) -> None:
        self.site.finish(frames)


def _apply_gate(snapshot: Snapshot, files: Files, config: MkDocsConfig) -> None:
    pages, withheld = Path(config.docs_dir).resolve(), set()
    for file in [file for file in files if file.src_dir == config.docs_dir and file.abs_src_path]:
        verdict = public_file(snapshot, Path(file.abs_src_path or "").resolve(), pages)
        if verdict is False or snapshot.mask(file.src_uri) != file.src_uri:
            files.remove(file)
            withheld.add(file.src_uri)
        elif isinstance(verdict, str):
            file.content_string = verdict
    config.nav = config.nav and _without(config.nav, withheld)


def _nested(pages: list[str]) -> Any:
    """The navigation that MkDocs makes when none is given: a section for each folder, and its index first."""
    ordered = sorted(
        pages, key=lambda uri: (Path(uri).parent.parts, Path(uri).stem not in ("index", "README"), uri)
    )
    return nest_paths(ordered)  # type: ignore[no-untyped-call]


def _without(nav: Any, pages: set[str]) -> Any:
    """An entry's label may tell of the page, so it goes too."""
    if isinstance(nav, list):
        return [kept for entry in nav if (kept := _without(entry, pages))]
    if isinstance(nav, dict):
        return {label: kept for label, entry in nav.items() if (kept := _without(entry, pages))}
    return None if nav in pages else nav
