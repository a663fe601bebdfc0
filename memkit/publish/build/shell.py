"""The frame that a generator made for the pages, and how each page is put into it."""

import json
import re
from collections.abc import Callable
from html import escape
from typing import NamedTuple

from memkit.publish.model.urls import UP
from memkit.text.words import digest

TITLE = "MEMKITPAGETITLE"
CONTENT = "MEMKITPAGECONTENT"
"""What a frame has in place of a page's title and content."""
_TITLE = TITLE.encode()
_CONTENT = CONTENT.encode()
BODY = f'<div class="mk">{CONTENT}</div>'
SCRIPT = "assets/memkit/shell.js"


class Frames(NamedTuple):
    name: str
    url: str | None
    shell: str
    """For every page that lies two folders deep."""
    navigated: dict[str, str]
    """By URL."""


class Shell:
    """Puts pages into their frame.

    The header, menus and footer are most of a page, so one script writes them for all pages.
    """

    def __init__(self, html: str, prefix: str) -> None:
        parts = re.fullmatch(rf"(.*?</head>\s*<body[^>]*>)(.*){BODY}(.*)(</body>.*)", html, re.DOTALL)
        self.prefix = prefix
        self.script = ""
        self.page = html
        if parts:  # A theme of the user's own may have no such shape.
            head, above, below, end = parts.groups()
            self.script = (
                f"document.write({json.dumps(above)}"
                f'.replaceAll("{TITLE}", () => document.currentScript.dataset.title));\n'
                f"const memkitFooter = () => document.write({json.dumps(below)});\n"
            )
            # The head names the theme's and memkit's versions. A new menu entry alone must not change every page.
            source = f"{UP}{'../' * prefix.count('/')}{SCRIPT}?v={digest(head)}"
            self.page = (
                f'{head}<script src="{source}" data-title="{TITLE}*"></script>'
                f'<noscript><a href="{UP}index.html">Home</a> · <a href="{UP}browse.html">Browse</a></noscript>'
                f'<div class="mk md-typeset">{CONTENT}</div><script>memkitFooter()</script>{end}'
            )
        self._parts = [part.encode() for part in re.split(rf"({CONTENT}|{TITLE}\*?)", self.page)]

    def drawn(self, title: str, render: Callable[[], str]) -> bytes:
        return self.around(title, render())

    def around(self, title: str, content: str) -> bytes:
        # The script reads its title as text and writes it as HTML, so that one is escaped twice.
        texts = {_CONTENT: content, _TITLE: (shown := escape(title)), _TITLE + b"*": escape(shown)}
        parts = self._parts.copy()
        parts[1::2] = [texts[name].encode() for name in parts[1::2]]
        return b"".join(parts)
