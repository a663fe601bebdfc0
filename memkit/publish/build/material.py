"""Have Material for MkDocs render the navigated pages and one shell for all the others."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin, event_priority
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.nav import Navigation, Section
from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url

from memkit.display.templates import render
from memkit.environment import in_ci
from memkit.errors import MemkitError
from memkit.publish.build.output import Output
from memkit.publish.build.searchable import searchable_part
from memkit.publish.build.shell import BODY, CONTENT, TITLE, Frames
from memkit.publish.build.site import NAVIGATION, Site, assets
from memkit.publish.model.publication import Outlet, Publication
from memkit.sources.loading import Progress, no_progress
from memkit.text.words import count, listing

_SHELL = "_/_/shell.html"


class MaterialPlugin(BasePlugin):  # type: ignore[no-untyped-call, type-arg]
    """Adds memory's pages to a MkDocs build. A subclass says what to publish."""

    progress: Progress = staticmethod(no_progress)
    output: Output | None = None
    site: Site

    def prepare(self, config: MkDocsConfig) -> tuple[Outlet, Publication, Sequence[Path]]:
        """Return the front of the gate, what has passed it, and the notebooks to run."""
        raise NotImplementedError

    def warn(self, message: str) -> None:
        """Log a warning, but not through MkDocs' own log, where it would fail a strict build that is safe."""
        logging.getLogger("memkit").warning(message)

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
        search = config.plugins.get("material/search")
        if search:
            search.config["enabled"] = False
        self._assets, query = assets()
        config.extra_css.insert(0, f"assets/memkit/memkit.css{query}")
        config.extra_javascript.append(f"assets/memkit/memkit.js{query}")

    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        outlet, publication, notebooks = self.prepare(config)
        private = _apply_gate(outlet, files, config)
        if private:
            # A CI job's log may be as public as the site.
            names = "`memkit check` names them" if in_ci() else listing(private)
            self.warn(
                f"Left out {count(len(private), 'private file')} of the docs folder ({names}). "
                "Move what is private elsewhere, since any other site generator would publish it. "
                "What git ignores counts as private, unless memkit.toml lists it as `generated` under [site]."
            )
        own_pages = [file.src_uri for file in files.documentation_pages()]
        has_home = any(uri in ("index.md", "README.md") for uri in own_pages)
        output = self.output or Output(Path(config.site_dir))
        prefix = publication.view.settings.site.folder
        if not prefix and (has_home or any(f"{Path(uri).stem}.html" in NAVIGATION for uri in own_pages)):
            prefix = "memory"
        prefix = f"{prefix}/" if prefix else ""
        ours = {prefix + url for url in (*NAVIGATION, "feed.xml", "records.jsonl")}
        rival = next(
            (file for file in files if file.dest_uri in ours and file.src_dir == config.docs_dir), None
        )
        if rival:
            raise PluginError(
                f"{rival.src_uri} and memkit would both write {rival.dest_uri}. Rename your file, "
                "or give memkit's pages another `folder` under [site] in memkit.toml."
            )
        if not prefix:
            config.theme.static_templates.discard("404.html")
        self.site = Site(outlet, publication, output, prefix, notebooks, self.progress)
        self._frames: dict[str, str] = {}
        self._urls = {
            f"{prefix}{url.removesuffix('.html')}.md": url for url in (*self.site.navigation, _SHELL)
        }
        for uri, url in self._urls.items():
            # They join the menu in `on_nav`, once MkDocs and the team's plugins have made theirs.
            file = File.generated(config, uri, content=f"# {TITLE}", inclusion=InclusionLevel.NOT_IN_NAV)
            file.dest_uri = file.url = prefix + url
            files.append(file)
        for uri, data in self._assets.items():
            files.append(File.generated(config, uri, content=data))
        if not prefix and "navigation.tabs" not in config.theme["features"]:
            config.theme["features"].append("navigation.tabs")
        return files

    @event_priority(-100)
    def on_nav(self, nav: Navigation, /, *, config: MkDocsConfig, files: Files) -> None:
        pages = {}
        for uri, url in self._urls.items():
            file = files.get_file_from_path(uri)
            assert file is not None
            pages[url] = Page(self.site.navigation.get(url), file, config)
        shell = pages.pop(_SHELL)
        shell.canonical_url = shell.abs_url = None
        if self.site.prefix:
            section = Section("Memory", list(pages.values()))
            for page in (*pages.values(), shell):
                page.parent = section
            nav.items.append(section)
        else:
            nav.items[:0] = pages.values()
            nav.homepage = pages["index.html"]

    def on_page_markdown(self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> None:
        page.update_date = f"{self.site.model.now:%Y-%m-%d}"
        if page.file.src_uri in self._urls:
            page.meta["hide"] = ["toc", "footer", *([] if self.site.prefix else ["navigation"])]

    @event_priority(-50)
    def on_page_content(self, html: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> str:
        if page.file.src_uri not in self._urls:
            search = page.meta.get("search")
            if not (isinstance(search, dict) and search.get("exclude")):
                url = get_relative_url(page.url or "./", self.site.prefix)
                self.site.add_to_search(url, str(page.title), searchable_part(html), "page")
            return html
        page.toc.items.clear()
        # The `h1` keeps Material from adding its own. Memory text is put in last, so no template sees it.
        return f"<h1>{CONTENT}</h1>"

    @event_priority(-100)
    def on_post_page(self, output: str, /, *, page: Page, config: MkDocsConfig) -> str:
        root = get_relative_url(f"{self.site.prefix}search.html", page.url).removesuffix("search.html")
        output = _with_search(output, root)
        url = self._urls.get(page.file.src_uri)
        if url is None:
            return output
        self._frames[url] = re.sub(r"\n\s+", "\n", output).replace(f"<h1>{CONTENT}</h1>", BODY)
        return ""

    def on_post_template(self, output_content: str, /, *, template_name: str, config: MkDocsConfig) -> str:
        if template_name != "404.html":
            return output_content
        # A host shows it at any address.
        top = urlsplit(config.site_url or "/").path.rstrip("/")
        return _with_search(output_content, f"{top}/{self.site.prefix}")

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        self.finish(Frames(config.site_name, config.site_url, self._frames.pop(_SHELL), self._frames))

    def finish(self, frames: Frames) -> None:
        self.site.finish(frames)


def _with_search(page: str, root: str) -> str:
    """Give a page memkit's search box and feed. `root` leads from it to the memory's pages."""
    header_end = page.find("</nav>", page.find("<header"))
    if header_end >= 0:
        page = page[:header_end] + render("site/search_box.html", root=root) + page[header_end:]
    # With this attribute, Material asks the forge for stars.
    page = page.replace(' data-md-component="source"', "")
    # Material takes a plain `rel="alternate"` for a translation, and fetches its sitemap.
    feed = f'<link rel="alternate feed" type="application/atom+xml" title="Changes" href="{root}feed.xml"></head>'
    return page.replace("</head>", feed, 1)


def _apply_gate(outlet: Outlet, files: Files, config: MkDocsConfig) -> list[str]:
    """Take out, or mask, the team's files that may not be published as they are. Returns the private ones."""
    screen = outlet.screen(Path(config.docs_dir).resolve())
    withheld = set()
    private = []
    for file in [file for file in files if file.src_dir == config.docs_dir and file.abs_src_path]:
        screened = screen(Path(file.abs_src_path or "").resolve())
        if screened.is_private:
            private.append(file.src_uri)
        if not screened.is_published or outlet.mask(file.src_uri) != file.src_uri:
            files.remove(file)
            withheld.add(file.src_uri)
        elif screened.text is not None:
            file.content_string = screened.text
    if config.nav:
        config.nav = _without(config.nav, withheld)
    return private


def _without(nav: Any, pages: set[str]) -> Any:
    """Take these pages out of a menu. An entry's label may tell of the page, so it goes too."""
    if isinstance(nav, list):
        return [kept for entry in nav if (kept := _without(entry, pages))]
    if isinstance(nav, dict):
        return {label: kept for label, entry in nav.items() if (kept := _without(entry, pages))}
    return None if nav in pages else nav
