"""Preview a site on loopback. No page outlives the build that made it, in a cache or in an open tab."""

import html
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

from memkit.errors import MemkitError

_VERSION_PATH = "/.memkit-version"
# A hidden tab lets go of its connection, since a browser allows only six.
_RELOADER = """<script>{
  let events;
  const listen = () => {
    events?.close();
    if (!document.hidden) (events = new EventSource("%s?%s" + location.pathname)).onmessage = () => location.reload();
  };
  addEventListener("visibilitychange", listen);
  listen();
}</script>"""
_WAIT_SECONDS = 20
_RECENT = 8


class Preview(ThreadingHTTPServer):
    drafts: dict[str, bytes | None]

    def __init__(self, folder: Path, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.folder = folder
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.changed = threading.Condition()
        self.moves: dict[str, str] = {}
        self.sub_path = ""
        """Where the site will lie on its host. A team's 404 page asks for its styles there."""
        self._asked_for: list[str] = []
        self.rebuilt()

    def visited(self, page: str) -> None:
        with self.changed:
            self._asked_for = [page, *(other for other in self._asked_for if other != page)][:_RECENT]

    def recent(self) -> list[str]:
        """Return the pages that are likely to be open."""
        return self._asked_for

    def version_of(self, page: str) -> str:
        if page in self.drafts:
            return self._draft_version
        return self._version

    def drafted(self, drafts: dict[str, bytes | None], moves: dict[str, str]) -> None:
        """Let these pages stand in for the folder's until the next build. None is a page that is gone."""
        with self.changed:
            self.drafts = drafts
            self._draft_version = str(time.time_ns())
            self.moves = {old: moves.get(new, new) for old, new in self.moves.items()} | moves
            self.changed.notify_all()

    def rebuilt(self, failure: str | None = None) -> None:
        """Tell open pages that a build has ended.

        After a failure nothing is served: the change that failed may have made something private.
        """
        with self.changed:
            self.failure = failure
            self.drafts = {}
            self._version = str(time.time_ns())
            self.changed.notify_all()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Pass over a page that was left, and so hung up on its wait for the next build."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(SimpleHTTPRequestHandler):
    server: Preview

    def send_head(self) -> BytesIO | BinaryIO | None:
        # A page elsewhere could otherwise read this one by pointing its own name at loopback.
        if self.headers.get("Host", "localhost").partition(":")[0] not in ("localhost", "127.0.0.1"):
            self.send_error(403, "This preview answers only as localhost")
            return None
        self.directory = str(self.server.folder)
        if self.path.startswith(f"{self.server.sub_path}/") and not os.path.exists(
            self.translate_path(self.path)
        ):
            self.path = self.path.removeprefix(self.server.sub_path)
        (page, _, query) = self.path.partition("?")
        if page == _VERSION_PATH:
            shown, _, page = query.partition("/")
            return self._next_build(f"/{page}", shown)
        with self.server.changed:
            version = self.server.version_of(page)
            drafts = self.server.drafts
        reloader = (_RELOADER % (_VERSION_PATH, version)).encode()
        if self.server.failure:
            return self._answer(503, _notice("The site could not be rebuilt", self.server.failure) + reloader)
        path = self.translate_path(self.path)
        if path.endswith("/"):
            path += "index.html"
        if not drafts.get(page, os.path.exists(path)):
            moved = self.server.moves.get(page, page)
            if moved != page:
                return self._answer(302, b"", location=moved)
            own = self.server.folder / "404.html"
            if own.exists():
                notice = own.read_bytes()
            else:
                notice = _notice("No such page", "It was removed, or made private.")
            return self._answer(404, notice + reloader)
        if path.endswith(".html"):
            self.server.visited(page)
            return self._answer(200, (drafts.get(page) or Path(path).read_bytes()) + reloader)
        del self.headers["If-Modified-Since"]
        return super().send_head()

    def _next_build(self, page: str, shown: str) -> BytesIO:
        self.server.visited(page)
        with self.server.changed:
            is_outdated = self.server.changed.wait_for(
                lambda: self.server.version_of(page) != shown, _WAIT_SECONDS
            )
        event = b"data: new\n" if is_outdated else b""
        return self._answer(200, b"retry: 200\n" + event + b"\n", "text/event-stream")

    def _answer(self, status: int, body: bytes, kind: str = "text/html", location: str = "") -> BytesIO:
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return BytesIO(body)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _notice(title: str, text: str) -> bytes:
    return (
        f'<!doctype html><html lang="en"><title>{title}</title><body style="font-family: sans-serif; margin: 3em">'
        f'<h1>{title}</h1><p>{html.escape(text)}</p><p><a href="/">Home</a></p>'
    ).encode()


@contextmanager
def serving(folder: Path, port: int) -> Iterator[Preview]:
    """Serve a folder within a block. Port 0 takes any free one."""
    try:
        server = Preview(folder, port)
    except (OSError, OverflowError) as error:
        raise MemkitError(f"Port {port} cannot be used: {error}. Choose another with --port.") from None
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
