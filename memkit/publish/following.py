"""Keep a preview up with its memory: the pages that are open first, and then the whole site."""

import logging
import time
from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from pathlib import Path

from memkit.errors import MemkitError
from memkit.formats.model import Record
from memkit.publish.building import BuildOptions, published_view, replace_site, result_of
from memkit.publish.cache import code_version
from memkit.publish.model import SiteModel
from memkit.publish.record_pages import record_pages
from memkit.publish.remarks import Remarks
from memkit.publish.serving import Preview
from memkit.publish.story import Story
from memkit.publish.urls import record_url
from memkit.sources.loading import garbage_collection_paused
from memkit.sources.snapshot import Request, Snapshot
from memkit.sources.watching import fingerprint, stamp
from memkit.tables.query import moment_or_now
from memkit.text.memo import Memo

_log = logging.getLogger("memkit")
# The files of open pages are looked at often. Looking at all files costs too much for that.
_GLANCE_SECONDS, _GLANCES_A_SURVEY = 0.05, 20
_RELOAD_SECONDS = 0.25


class _Draft(SiteModel):
    """Without what takes all records, or git, to work out. Older results might tell of what is now private."""

    def __init__(self, snapshot: Snapshot, now: datetime) -> None:
        super().__init__(snapshot, now)
        self.findings, self.related, self.audience = [], {}, {}
        self.story = Story(snapshot, self.versions, now, [])

    @cached_property
    def keys(self) -> dict[Record, str]:
        """A draft is never kept."""
        return dict.fromkeys(self.snapshot.records, "")


class Follower:
    """Builds the site in `folder` at once. Its memo stays in this process, and never reaches the disk."""

    def __init__(
        self, read: Callable[[], Snapshot], request: Request, folder: Path, options: BuildOptions
    ) -> None:
        self._load, self._request, self._folder, self._options = read, request, folder, options
        self._memo, self._seen = Memo(code_version()), fingerprint(request)
        self._read()
        self._build()

    def follow(self, preview: Preview) -> None:
        while True:
            self._wait(preview)
            self.catch_up(preview)

    def catch_up(self, preview: Preview) -> None:
        try:
            if (seen := fingerprint(self._request)) != self._seen or preview.failure:
                self._seen, earlier = seen, self._records
                self._read()
                if not preview.failure:
                    self._show_drafts(preview, earlier)
                self._build()
                preview.rebuilt()
        except (MemkitError, OSError) as error:
            if preview.failure is None:
                _log.warning("nothing is served until this is mended: %s", error)
                preview.rebuilt("The terminal in which `memkit serve` runs says why.")

    def _read(self) -> None:
        self._whole = self._load()
        self._public = published_view(self._whole, self._options, self._memo)
        self._records = {record_url(record.uid): record for record in self._public.records}

    def _build(self) -> None:
        self._shell = replace_site(self._public, self._folder, self._options, self._memo)
        _log.info("%s", result_of(self._whole, self._public, self._folder))

    def _open_pages(self, preview: Preview) -> list[str]:
        return [path.removeprefix(f"/{self._shell.prefix}") for path in preview.recent()]

    def _wait(self, preview: Preview) -> None:
        shown = filter(None, map(self._records.get, self._open_pages(preview)))
        files = [str(self._public.by_name[record.store].store.root / record.path) for record in shown]
        before = list(map(stamp, files))
        for _ in range(_GLANCES_A_SURVEY):
            time.sleep(_GLANCE_SECONDS)
            if list(map(stamp, files)) != before:
                return

    def _show_drafts(self, preview: Preview, earlier: dict[str, Record]) -> None:
        top, moves = f"/{self._shell.prefix}", _moves(earlier, self._records)
        wanted = {moves.get(url, url) for url in self._open_pages(preview)}
        wanted = {url for url in wanted if url in self._records or url.startswith("documents/")}
        drafts: dict[str, str | None] = {top + url: None for url in earlier.keys() - self._records.keys()}
        with self._memo.in_use(), garbage_collection_paused():
            pages = record_pages(Remarks(_Draft(self._public, moment_or_now(self._options.now))))
            while wanted and (page := next(pages, None)):
                if page.url in wanted:
                    wanted.remove(page.url)
                    drafts[top + page.url] = self._shell.around(page.title, page.render())
        preview.drafted(drafts, {top + old: top + new for old, new in moves.items()})
        # The build would slow the threads that send the drafts.
        time.sleep(_RELOAD_SECONDS * any(drafts.values()))


def _moves(earlier: dict[str, Record], now: dict[str, Record]) -> dict[str, str]:
    """An entry's uid comes from its words, so an edit gives it a new page: that of the new entry in its place."""
    new = {(r.store, r.path, r.line): url for url, r in now.items() if url not in earlier}
    gone = {url: (r.store, r.path, r.line) for url, r in earlier.items() if url not in now}
    return {url: new[place] for url, place in gone.items() if place in new}
