"""Keep a preview up with its memory: the pages that are open first, and then the whole site."""

import hashlib
import logging
import os
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from watchfiles import watch

from memkit.errors import MemkitError
from memkit.model.record import Record
from memkit.publish.build.folder import BuildOptions, replace_site
from memkit.publish.build.frames import own_mkdocs
from memkit.publish.build.standalone import own_files
from memkit.publish.model.publication import Outlet
from memkit.publish.model.remarks import Remarks
from memkit.publish.model.site_model import SiteModel
from memkit.publish.model.urls import record_url
from memkit.publish.pages.files import file_pages
from memkit.publish.pages.records import record_pages
from memkit.publish.preview.server import Preview
from memkit.sources.loading import Progress, garbage_collection_paused, no_progress
from memkit.sources.settings import find_settings
from memkit.sources.snapshot import Request
from memkit.sources.watching import fingerprint, stamp
from memkit.storage.cache import open_cache
from memkit.tables.query import moment_or_now

_log = logging.getLogger("memkit")
_SURVEY_MILLISECONDS = 1000
"""How long to wait for the system to report a change. A survey then finds the rest, such as a new store."""
_RELOAD_SECONDS = 0.25
_RETRY_SECONDS = 30
"""After a failure, when nothing has changed. Its cause may be one that no survey sees, such as a full disk."""


class _SavedAgainError(Exception):
    pass


class _Hashes:
    """Tells files apart by their content.

    A hook may write the same page again at each build, so a file's new time only says to read it again.
    """

    def __init__(self) -> None:
        self._known: dict[str, tuple[object, bytes | None]] = {}

    def of(self, paths: list[str]) -> list[tuple[str, bytes | None]]:
        earlier = self._known
        self._known = {}
        for path in paths:
            now = stamp(os.path.realpath(path))
            known = earlier.get(path)
            if known and known[0] == now:
                self._known[path] = known
            else:
                self._known[path] = (now, _content_hash(path))
        return [(path, content) for path, (_, content) in self._known.items()]


def _content_hash(path: str) -> bytes | None:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as stream:
                return hashlib.file_digest(stream, "sha256").digest()
    return None


class LiveReload:
    """Builds the site in `folder` at once, and again whenever what it is made from has changed."""

    def __init__(
        self, read: Callable[[], Outlet], request: Request, folder: Path, options: BuildOptions
    ) -> None:
        self._load = read
        self._request = request
        self._folder = folder
        self._options = options
        self._own_files = _Hashes()
        self._last_error = ""
        self._failed_at = 0.0
        self._seen: int | None = self._survey()
        self._read()
        self._build(no_progress)

    def follow(self, preview: Preview) -> None:
        """Keep the preview up to date until interrupted."""
        while True:
            preview.sub_path = self._shell.sub_path
            if self._seen is not None:
                self._wait_for_a_save(self._open_files(preview))
            self.catch_up(preview)

    def catch_up(self, preview: Preview) -> None:
        """Rebuild if anything has changed. A further save of an open page cuts the rebuild short."""
        files = self._open_files(preview)
        stamps = list(map(stamp, files))

        def give_way(*_: object) -> None:
            if list(map(stamp, files)) != stamps:
                raise _SavedAgainError

        seen = 0  # If the survey itself fails, any later one is a change.
        try:
            is_retry_due = preview.failure and time.monotonic() - self._failed_at >= _RETRY_SECONDS
            seen = self._survey()
            if seen != self._seen or is_retry_due:
                self._seen = seen
                self._rebuild(preview, give_way)
        except _SavedAgainError:
            self._seen = None
        except (MemkitError, OSError) as error:
            self._seen = seen
            self._fail(preview, str(error))

    def _rebuild(self, preview: Preview, progress: Progress) -> None:
        earlier = self._records
        with open_cache():
            self._read()
            if not preview.failure:
                self._show_drafts(preview, earlier)
            self._build(progress)
        preview.rebuilt()

    def _fail(self, preview: Preview, error: str) -> None:
        self._failed_at = time.monotonic()
        if preview.failure is None or error != self._last_error:
            self._last_error = error
            _log.warning("nothing is served until this is mended: %s", error)
        if preview.failure is None:
            preview.rebuilt("The terminal in which `memkit serve` runs says why.")

    def _survey(self) -> int:
        """Make a number that differs when anything has changed that the site is made from, but uncommitted code."""
        settings = self._request.settings or find_settings(self._request.here)
        request = replace(self._request, settings=settings)
        files = own_files(*own_mkdocs(settings, request.here, self._options.mkdocs))
        return hash((fingerprint(request), *self._own_files.of(files)))

    def _read(self) -> None:
        with open_cache(), garbage_collection_paused():
            self._outlet = self._load()
            self._public = self._outlet.view
        self._records = {record_url(record.uid): record for record in self._public.records}

    def _build(self, progress: Progress) -> None:
        options = replace(self._options, progress=progress)
        result, self._shell = replace_site(self._outlet, self._folder, options)
        self._built = self._records.keys()
        _log.info("%s", result)

    def _open_pages(self, preview: Preview) -> list[str]:
        return [path.removeprefix(f"/{self._shell.prefix}") for path in preview.recent()]

    def _open_files(self, preview: Preview) -> list[str]:
        shown = filter(None, map(self._records.get, self._open_pages(preview)))
        return [str(self._public.by_name[record.store].store.root / record.path) for record in shown]

    def _wait_for_a_save(self, files: list[str]) -> None:
        """Return when something changes beside one of these files, or when a survey is due."""
        folders = {folder for folder in map(os.path.dirname, files) if os.path.isdir(folder)}
        try:
            changes = watch(
                *(folders or [self._folder]),
                recursive=False,
                step=10,
                rust_timeout=_SURVEY_MILLISECONDS,
                yield_on_timeout=True,
            )
            with closing(changes):
                next(changes)
        except (OSError, RuntimeError):
            time.sleep(_SURVEY_MILLISECONDS / 1000)  # The folder is gone, or the system has no watches left.

    def _show_drafts(self, preview: Preview, earlier: dict[str, Record]) -> None:
        top = f"/{self._shell.prefix}"
        moves = _moves(earlier, self._records)
        wanted = {moves.get(url, url) for url in self._open_pages(preview)}
        drafts: dict[str, bytes | None] = {top + url: None for url in self._built - self._records.keys()}
        with garbage_collection_paused():
            # Older findings, related records and history might tell of what is now private.
            model = SiteModel(self._outlet.draft(moment_or_now(self._options.now)))
            remarks = Remarks(model)
            shown = self._public.files
            records = filter(None, map(self._records.get, wanted))
            own = {self._public.by_name[record.store].files[record.path] for record in records}
            for page in (*record_pages(remarks, own), *file_pages(remarks, shown)):
                if page.url in wanted:
                    drafts[top + page.url] = self._shell.drawn(page.title, page.render)
        preview.drafted(drafts, {top + old: top + new for old, new in moves.items()})
        if any(drafts.values()):
            # The build would slow the threads that send the drafts.
            time.sleep(_RELOAD_SECONDS)


def _moves(earlier: dict[str, Record], now: dict[str, Record]) -> dict[str, str]:
    """Return the new address of each edited entry.

    An entry's uid comes from its words, so an edit gives it a new page: that of the new entry in its place.
    """
    new = {(r.store, r.path, r.line): url for url, r in now.items() if url not in earlier}
    gone = {url: (r.store, r.path, r.line) for url, r in earlier.items() if url not in now}
    return {url: new[place] for url, place in gone.items() if place in new}
