"""The frame that a generator made for the pages, and how each page is put into it."""

import json
import re
from typing import NamedTuple

from markupsafe import escape

from memkit.publish.urls import UP

TITLE, CONTENT = "MEMKITPAGETITLE", "MEMKITPAGECONTENT"
"""What a frame has in place of a page's title and content."""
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
    """The header, menus and footer are most of a page, so one script writes them for all pages."""

    def __init__(self, html: str, prefix: str) -> None:
        parts = re.fullmatch(rf"(.*?</head>\s*<body[^>]*>)(.*){BODY}(.*)(</body>.*)", html, re.DOTALL)
        self.prefix, self.script, self.page = prefix, "", html
        if parts:  # A theme of the user's own may have no such shape.
            head, above, below, end = parts.groups()
            self.script = (
                f"document.write({json.dumps(above)}"
                f'.replaceAll("{TITLE}", () => document.currentScript.dataset.title));\n'
                f"const memkitFooter = () => document.write({json.dumps(below)});\n"
            )
            self.page = (
                f'{head}<script src="{UP}{"../" * prefix.count("/")}{SCRIPT}" data-title="{TITLE}*"></script>'
                f'<noscript><a href="{UP}index.html">Home</a> · <a href="{UP}browse.html">Browse</a></noscript>'
                f'<div class="mk md-typeset">{CONTENT}</div><script>memkitFooter()</script>{end}'
            )
        self._head, self._tail = self.page.split(CONTENT)

    def around(self, title: str, content: str) -> str:
        shown = str(escape(title))
        # The script reads its title as text and writes it as HTML, so that one is escaped twice.
        head = re.sub(rf"{TITLE}(\*?)", lambda found: escape(shown) if found[1] else shown, self._head)
        return head + content + self._tail
