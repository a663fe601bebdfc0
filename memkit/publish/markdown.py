"""Memory text as safe HTML. It is GitHub-flavoured markdown in which HTML is content, to be shown."""

import html
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import nh3
import pygments
import pyromark
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from memkit.text.blocks import GFM
from memkit.text.references import WIKILINK

Resolver = Callable[[str], str | None]
"""The URL of the page that a reference, as written, leads to."""

# A noncharacter stands in for `<` while parsing, so the parser never sees a tag.
_STAND_IN = "\ufdd0"
_ANGLE = re.compile(r"<(?!https?://[^\s<>]+>)(?!(?<=\]\(<)[\w./][^<>\n]*\.md>\))")
_PARSER = pyromark.Markdown(options=GFM)
_PIECES = re.compile(
    r'<pre><code(?: class="language-(?P<language>[^"]*)")?>(?P<block>.*?)</code></pre>'
    r'|<a href="(?P<href>[^"]*)"[^>]*>(?P<label>.*?)</a>'
    r'|<img src="(?P<src>[^"]*)" alt="(?P<alt>[^"]*)"[^>]*>'
    r"|<code>(?P<code>.*?)</code>"
    r"|(?P<url>(?<![\w/])https?://(?:[\w\-.~:/?#@!$*+,;=%]|&amp;)+(?<![.,;:!?*]))"
    rf"|(?P<wiki>{WIKILINK.pattern})",
    re.DOTALL,
)
_FORMATTER: Any = HtmlFormatter(nowrap=True)
_MAX_HIGHLIGHTED = 20_000
_CLEANER = nh3.Cleaner(
    tags=set(
        """a blockquote br code del div em h2 h3 h4 h5 h6 hr input li ol p pre span strong table tbody td th thead
        tr ul""".split()
    ),
    attributes={
        "*": {"class"},
        "a": {"href"},
        "ol": {"start"},
        "div": {"tabindex"},
        "input": {"type", "checked", "disabled", "aria-label"},
    },
    url_schemes={"http", "https", "mailto"},
    link_rel="noreferrer",
)


@lru_cache(maxsize=256)
def _lexer(language: str) -> Any:
    try:
        return get_lexer_by_name(language, stripnl=False)
    except ClassNotFound:
        return None


def highlighted(code: str, language: str) -> Markup:
    lexer = _lexer(language.lower()) if language and len(code) < _MAX_HIGHLIGHTED else None
    inner = pygments.highlight(code, lexer, _FORMATTER) if lexer else html.escape(code)
    return Markup(f'<div class="highlight"><pre><code>{inner}</code></pre></div>')


def to_html(text: str, resolve: Resolver = lambda ref: None) -> Markup:
    source = _ANGLE.sub(_STAND_IN, text.replace(_STAND_IN, "\ufffd")) if "<" in text else text
    output = _PARSER.html(source).replace(_STAND_IN, "&lt;")
    if "<code" in output or "[" in text or "://" in text:
        output = _PIECES.sub(lambda found: _piece(found, resolve), output)
    if "<h" in output:
        # The page has its own first-level heading.
        output = re.sub(r"<(/?)h1>", r"<\1h2>", output)
    if "<table>" in output:
        output = output.replace(
            "<table>", '<div class="mk-scroll" tabindex="0"><table class="mk-table">'
        ).replace("</table>", "</table></div>")
        output = re.sub(r' style="text-align: (\w+)"', r' class="mk-\1"', output)
    output = output.replace('<input disabled=""', '<input aria-label="Task" disabled=""')
    # Nothing else can put an attribute or a tag of the author's choosing into the output.
    return Markup(_CLEANER.clean(output) if "<" in text or "[" in text or "://" in text else output)


def _piece(found: re.Match[str], resolve: Resolver) -> str:
    if found["block"] is not None:
        return highlighted(html.unescape(found["block"]), html.unescape(found["language"] or ""))
    if found["href"] is not None:
        return _link(found["href"], re.sub(r'<img [^>]*alt="([^"]*)"[^>]*>', r"\1", found["label"]), resolve)
    if found["src"] is not None:
        # An image is a link: loading it would tell another host who is reading.
        return _link(found["src"], f"[image: {found['alt'] or found['src']}]", resolve)
    if found["url"]:
        return f'<a href="{found["url"]}">{found["url"]}</a>'
    name, _, label = (found["code"] or found["wiki"] or "").strip("[]").partition("|")
    url = resolve(html.unescape(name).strip())
    return f'<a href="{url}">{found[0] if found["code"] else label or name}</a>' if url else found[0]


def _link(href: str, label: str, resolve: Resolver) -> str:
    if re.match(r"(?i)https?://|mailto:", href):
        return f'<a href="{href}">{label or href}</a>'
    written = html.unescape(href)
    if url := resolve(written) or resolve(unquote(written)):
        return f'<a href="{url}">{label or href}</a>'
    shown = html.escape(unquote(written))
    return label if shown in label or not shown else f'{label} <span class="mk-dead">({shown})</span>'


def visible_text(content: str) -> str:
    content = re.sub(r'<a class="headerlink".*?</a>', "", content)
    text = re.sub(
        r"</?(?:span|code|a|em|strong)\b[^>]*>|(<[^>]*>)", lambda tag: " " if tag[1] else "", content
    )
    return " ".join(html.unescape(text).split())
