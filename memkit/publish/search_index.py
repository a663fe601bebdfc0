"""The browser's search index: Pagefind, in shards that are merged in the browser.

Pagefind cannot update an index, so records are spread over shards by a hash of their uid. One new
record then costs one shard, and no run holds more than one shard in memory.
"""

import html
import json
import re
import shutil
import subprocess
import tempfile
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pagefind_bin import get_executable

from memkit.errors import MemkitError
from memkit.formats import FORMATS
from memkit.formats.model import Record
from memkit.publish.output import Output
from memkit.publish.urls import record_url
from memkit.sources.snapshot import Snapshot
from memkit.text.terms import STOP_WORDS, hidden_terms
from memkit.text.words import CJK, digest, flattened

_RECORDS_A_FRAGMENT = 6
_UNUSED = re.compile(r"pagefind-.*(?:ui|highlight)\.")
_CLIENT = ("pagefind.js", "pagefind-worker.js", "wasm.")
_DIVIDER = "⁂"


class Document(NamedTuple):
    url: str
    title: str
    text: str
    filters: dict[str, str]
    about: str
    titled: bool = True

    def as_html(self) -> str:
        """After the divider come the terms that Pagefind would not find itself. Snippets leave them out."""
        text, title = html.escape(self.text.replace(_DIVIDER, "*")), html.escape(self.title)
        # Pagefind searches metadata but not filters, so what a result only shows travels as a filter.
        filters = "".join(
            f'<i data-pagefind-filter="{name}[title]" title="{html.escape(value)}"></i>'
            for name, value in (*self.filters.items(), ("about", f"{self.url}|{self.about}"))
        )
        extra = " ".join(hidden_terms(f"{self.title} {self.text}" if self.titled else self.text))
        return (
            f'<html><body><i data-pagefind-meta="title[title]" title="{title}"></i>{filters}'
            f"<p>{text} {_DIVIDER} {extra}</p></body></html>"
        )


def record_document(snapshot: Snapshot, record: Record) -> Document:
    tool = FORMATS[snapshot.by_name[record.store].store.format].label
    filters = {"project": record.project, "kind": record.kind, "tool": tool, "status": record.status}
    text = flattened(record.text)
    about = "|".join([record.category, record.status, record.kind, record.store])
    return Document(
        record_url(record.uid), record.title, " ".join([text, *record.tags]), filters, about, record.titled
    )


def _documents(snapshot: Snapshot, records: list[Record]) -> list[Document]:
    return [record_document(snapshot, record) for record in records]


def shard_count(records: int) -> int:
    """Powers of two, so that the number seldom changes. Each shard costs the first search some bytes."""
    count = 1
    while records > count * (3000 if count < 4 else 8000):
        count *= 2
    return count


class SearchIndexer:
    """Pagefind runs beside the rendering of pages, on the other core."""

    def __init__(self, output: Output, folder: str) -> None:
        self._output, self._folder = output, folder
        self._pool = ThreadPoolExecutor(1)
        self._scratch = tempfile.TemporaryDirectory(prefix="memkit-index-")
        self._running: list[tuple[Future[None], str, str]] = []
        self._shards: list[str] = []

    def add_records(self, snapshot: Snapshot) -> None:
        shards: list[list[Record]] = [[] for _ in range(shard_count(len(snapshot.records)))]
        for record in snapshot.records:
            shards[zlib.crc32(record.uid.encode()) % len(shards)].append(record)
        for records in filter(None, shards):
            parts = (
                "\0".join([r.uid, r.title, r.summary, r.body, r.kind, r.status, r.project, *r.tags])
                for r in records
            )
            self._add(
                digest("\n".join(parts), 32),
                partial(_documents, snapshot, records),
            )

    def add_pages(self, documents: Sequence[Document]) -> None:
        if documents:
            self._add(repr(documents), lambda: documents)

    def _add(self, key: str, documents: Callable[[], Sequence[Document]]) -> None:
        name = f"s{len(self._shards)}"
        self._shards.append(name)
        folder = f"{self._folder}/{name}"
        if self._output.reuse_folder(folder, key):
            return
        source, target = Path(self._scratch.name, name), self._output.folder / folder

        job = self._pool.submit(_run_pagefind, source, target, _write_input(source, documents()))
        self._running.append((job, folder, key))

    def finish(self) -> None:
        for job, folder, key in self._running:
            job.result()
            self._output.note_folder(folder, key)
        settings = json.dumps(
            {"shards": self._shards, "divider": _DIVIDER, "cjk": CJK, "stopWords": sorted(STOP_WORDS)}
        )
        self._output.write(f"{self._folder}/shards.json", settings, lambda: settings)

    def close(self) -> None:
        for job, _, _ in self._running:
            job.cancel()
        self._pool.shutdown(cancel_futures=True)
        self._scratch.cleanup()


def _write_input(folder: Path, documents: Sequence[Document]) -> int:
    folder.mkdir(exist_ok=True)
    for number, document in enumerate(documents):
        with open(f"{folder}/{number}.html", "wb") as stream:
            stream.write(document.as_html().encode())
    return len(documents)


def _run_pagefind(source: Path, target: Path, pages: int) -> None:
    shutil.rmtree(target, ignore_errors=True)
    fragments = max(500, pages // _RECORDS_A_FRAGMENT)
    command = [
        get_executable(),
        "--site",
        source,
        "--output-path",
        target,
        "--max-fragments",
        str(fragments),
        "--silent",
    ]
    # Each result's id starts with its index's language, which is how the browser tells the shards apart.
    command += ["--force-language", f"en-x-{target.name}"]
    # Run in the scratch folder, so that no pagefind.yml of the user's is read.
    done = subprocess.run(command, cwd=source, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise MemkitError(
            f"Pagefind could not build the search index: {(done.stderr or done.stdout).strip()}"
        )
    for path in target.iterdir():
        if _UNUSED.match(path.name) or (target.name != "s0" and path.name.startswith(_CLIENT)):
            path.unlink()
