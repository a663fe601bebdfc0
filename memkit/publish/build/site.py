"""The steps of a build, for any generator: make the pages, stamp them into its shell, and index them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from importlib.resources import files
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from markupsafe import escape

from memkit.display.templates import render
from memkit.formats.shared.finder import SITE_MARKER
from memkit.meaning.model import wanted_model
from memkit.publish.build.background import in_background
from memkit.publish.build.output import Output, Written
from memkit.publish.build.search_index import Document, page_document, write_index
from memkit.publish.build.shell import CONTENT, TITLE, Frames, Shell
from memkit.publish.model.publication import Outlet, Publication
from memkit.publish.model.remarks import Remarks
from memkit.publish.model.site_model import Page, SiteModel
from memkit.publish.model.urls import UP
from memkit.publish.pages import machine_files
from memkit.publish.pages.files import file_pages
from memkit.publish.pages.html import visible_text
from memkit.publish.pages.overview import overview_pages
from memkit.publish.pages.records import record_pages
from memkit.sources.loading import Progress, no_progress
from memkit.text.words import digest

T = TypeVar("T")
NAVIGATION = {
    "index.html": "Home",
    "browse.html": "Browse",
    "timeline.html": "Changes",
    "decisions.html": "Decisions",
    "rules.html": "Rules",
    "work.html": "Open work",
    "health.html": "Health",
    "agents.html": "Agents",
    "notebooks.html": "Notebooks",
    "search.html": "Search",
}


def assets() -> tuple[dict[str, str], str]:
    """Return the scripts and styles, and the query to ask for them with, so that no browser uses an older memkit's."""
    found = {
        f"assets/memkit/{entry.name}": entry.read_text("utf-8")
        for entry in files("memkit.publish").joinpath("assets").iterdir()
    }
    found["assets/memkit/memkit.css"] += (
        files("memkit").joinpath("templates/display/style.css").read_text("utf-8")
    )
    query = f"?v={digest(repr(sorted(found.items())))}"
    return {path: re.sub(r'("\./\w+\.js)"', rf'\1{query}"', text) for path, text in found.items()}, query


class Site:
    """Writes the pages of one build.

    `prefix` is the folder within the site that holds the memory's pages: empty, or ending in a slash.
    """

    def __init__(
        self,
        outlet: Outlet,
        publication: Publication,
        output: Output,
        prefix: str,
        notebooks: Sequence[Path],
        progress: Progress = no_progress,
    ) -> None:
        self.model = SiteModel(publication)
        self.output = output
        self.prefix = prefix
        self._outlet = outlet
        self._remarks = Remarks(self.model)
        self._notebook_paths = notebooks
        self._progress = progress
        self._documents: list[Document] = []

    @property
    def navigation(self) -> dict[str, str]:
        return {
            url: label for url, label in NAVIGATION.items() if url != "notebooks.html" or self._notebook_paths
        }

    @cached_property
    def _pages(self) -> dict[str, Page]:
        return {page.url: page for page in (*overview_pages(self.model, self._remarks), *self._notebooks())}

    def _notebooks(self) -> list[Page]:
        if not self._notebook_paths:
            return []
        from memkit.publish.pages.notebooks import publish_notebook

        published = []
        for done, path in enumerate(self._notebook_paths):
            # Notebooks in two folders may have one name, and the first keeps it.
            earlier = sum(other.stem == path.stem for other in self._notebook_paths[:done])
            name = f"{path.stem}-{earlier + 1}" if earlier else path.stem
            self._progress("Running notebooks", done, len(self._notebook_paths))
            published.append(notebook := publish_notebook(path, name, self._outlet))
            self._write_text(notebook.url.replace(".html", ".ipynb"), notebook.source)
            self.add_to_search(notebook.url, notebook.title, notebook.content, "notebook")
        self._progress("Running notebooks", 1, 1)
        index = Page(
            "notebooks.html", "Notebooks", partial(render, "site/notebooks.html", notebooks=published)
        )
        return [
            index,
            *(Page(notebook.url, notebook.title, partial(str, notebook.content)) for notebook in published),
        ]

    def _content(self, url: str, name: str) -> str:
        """Draw the content of a navigated page, which lies two folders above the rest."""
        page = self._pages[url].render().replace(f'<a href="{UP}', '<a href="')
        if url != "index.html":
            return page
        return page.replace(TITLE, escape(name), 1)

    def add_to_search(self, url: str, title: str, content: str, kind: str) -> None:
        self._documents.append(page_document(url, title, visible_text(content), kind))

    def finish(self, frames: Frames, meaning: bool | None = None) -> Shell:
        """Write all of the memory's files. `meaning` is as in `build`."""
        embedder = wanted_model(self.model.snapshot.settings, meaning)
        shell = Shell(frames, self.prefix)
        (self.output.folder / self.prefix).mkdir(parents=True, exist_ok=True)
        jobs = self._record_jobs(shell)
        with in_background(jobs) as results:
            self._write_other_pages(shell)
            self._write_top(frames, shell)
            self._progress("Indexing for search", 0, 1)
            folder = f"{self.prefix}search/"
            write_index(self.model, self._documents, self.output, folder, embedder, self._progress)
            self._progress("Indexing for search", 1, 1)
            for written in self._counted("Writing records", results, len(jobs)):
                self.output.done(written)
        return shell

    def _record_jobs(self, shell: Shell) -> list[Callable[[], Written]]:
        """Return a job for each record whose page has changed."""
        stamp = digest(shell.page, 20)
        jobs = []
        for page in record_pages(self._remarks, self.model.snapshot.files):
            key = f"{stamp}{page.title}{page.key}"
            jobs.append(
                self.output.job(self.prefix + page.url, key, partial(shell.drawn, page.title, page.render))
            )
        return list(filter(None, jobs))

    def _write_other_pages(self, shell: Shell) -> None:
        """Write the other pages that share the shell. Each is drawn, and written if it differs."""
        pages = [page for url, page in self._pages.items() if url not in NAVIGATION]
        pages += file_pages(self._remarks, self.model.snapshot.files)
        for page in self._counted("Writing other pages", pages, len(pages)):
            self.output.write(self.prefix + page.url, shell.drawn(page.title, page.render))

    def _counted(self, step: str, pages: Iterable[T], total: int) -> Iterator[T]:
        for done, page in enumerate(pages):
            if done % 200 == 0:
                self._progress(step, done, total)
            yield page
        self._progress(step, total, total)

    def _write_top(self, frames: Frames, shell: Shell) -> None:
        """Write the navigated pages, and the files that are no pages."""
        name = frames.name
        site_url = frames.url
        for url, frame in frames.navigated.items():
            self._write_text(url, frame.replace(CONTENT, self._content(url, name)))
        for path, text in shell.shared_files.items():
            self.output.write(path, text.encode())
        for old, new in self.model.redirects.items():
            self._write_text(old, render("site/redirect.html", url=UP + new))
        base = f"{site_url.rstrip('/')}/{self.prefix}" if site_url else ""
        self._write_text("feed.xml", machine_files.feed(self.model, name, base))
        top_files = {"llms.txt": machine_files.llms_text(self.model, name, base or self.prefix)}
        top_files["404.html"] = render("site/404.html", name=name, top=(urlsplit(base).path or "/"))
        for path, text in top_files.items():
            if not (self.output.folder / path).exists():  # A team's own is kept.
                (self.output.folder / path).write_text(text, "utf-8")
        machine_files.write_download(self.model, self.output.folder / self.prefix / "records.jsonl")
        (self.output.folder / SITE_MARKER).write_text(
            "memkit made this folder, and replaces it at each build.\n"
        )

    def _write_text(self, url: str, text: str) -> None:
        self.output.write(self.prefix + url, text.encode())
