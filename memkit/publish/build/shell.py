"""The frame that a generator made for the pages, and how each page is put into it."""

import re
from collections.abc import Callable
from html import escape
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from memkit.publish.model.urls import UP
from memkit.text.words import digest

TITLE = "MEMKITPAGETITLE"
CONTENT = "MEMKITPAGECONTENT"
"""What a frame has in place of a page's title and content."""
_TITLE = TITLE.encode()
_CONTENT = CONTENT.encode()
BODY = f'<div class="mk">{CONTENT}</div>'
_SHARED = "assets/memkit/frame"
_UNUSED = re.compile(
    r'"search\.result\.[\w.]+": "[^"]*", |(?<=>)\n(?=</?(?:li|ul|div|nav|a|span|label|link|meta)\b)'
)
"""The words of Material's own search, which is off, and the line ends between the frame's tags."""
_ICON = re.compile(r"<svg xmlns[^>]*>.*?</svg>", re.DOTALL)
_ICON_STYLE = '.%s{background:currentColor;mask:url("data:image/svg+xml,%s") center/contain no-repeat}\n'
_INLINE_SCRIPT = re.compile(r"<script>(.*?)</script>", re.DOTALL)


class Frames(NamedTuple):
    name: str
    url: str | None
    shell: str
    """For every page that lies two folders deep."""
    navigated: dict[str, str]
    """By URL."""


class Shell:
    """Puts pages into their frame. Its icons and scripts are half of it, so they go into files that all pages share."""

    def __init__(self, frames: Frames, prefix: str) -> None:
        self.prefix = prefix
        self.sub_path = urlsplit(frames.url or "").path.rstrip("/")
        self.shared_files: dict[str, str] = {}
        self._top = UP + "../" * prefix.count("/")
        self.page = self._without_scripts(self._without_icons(_UNUSED.sub("", frames.shell)))
        self._parts = [part.encode() for part in re.split(f"({CONTENT}|{TITLE})", self.page)]

    def _without_icons(self, html: str) -> str:
        """Draw each icon as a mask from a style sheet. Unlike a sprite, that also works from `file:`."""
        names = {icon: f"mk-i{number}" for number, icon in enumerate(dict.fromkeys(_ICON.findall(html)))}
        styles = "".join(_ICON_STYLE % (name, quote(icon)) for icon, name in names.items())
        html = _ICON.sub(lambda found: f'<svg class="{names[found[0]]}" viewBox="0 0 1 1"></svg>', html)
        return html.replace(
            "</head>", f'<link rel="stylesheet" href="{self._shared(styles, "css")}"></head>', 1
        )

    def _without_scripts(self, html: str) -> str:
        def linked(found: re.Match[str]) -> str:
            return (
                found[0] if TITLE in found[1] else f'<script src="{self._shared(found[1], "js")}"></script>'
            )

        return _INLINE_SCRIPT.sub(linked, html)

    def _shared(self, text: str, ending: str) -> str:
        path = f"{_SHARED}-{digest(text)}.{ending}"
        self.shared_files[path] = text
        return self._top + path

    def drawn(self, title: str, render: Callable[[], str]) -> bytes:
        """Draw a page's content, and return the whole page."""
        texts = {_CONTENT: render(), _TITLE: escape(title)}
        parts = self._parts.copy()
        parts[1::2] = [texts[name].encode() for name in parts[1::2]]
        return b"".join(parts)
