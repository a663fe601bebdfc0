"""Memory text as safe HTML. It is markdown as GitHub shows it, but all HTML except a few harmless tags is content."""

import html
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import unquote

import nh3
import pygments
import pyromark
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_all_lexers, get_lexer_by_name

from memkit.markdown.document import GFM, Kind, blanked
from memkit.markdown.links import WIKILINK, anchor_of

Resolver = Callable[[str], str | None]
"""The URL of the page that a reference, as written, leads to."""

# A noncharacter stands in for `<` while parsing, so the parser never sees a tag.
_STAND_IN = "\ufdd0"
_ANGLE = re.compile(
    r"\\[\\<]|<br ?/?>|</?(?P<tag>details|summary|kbd|sub|sup|b|i|em|strong|del|ins)(?: open)?>"
    r"|(?P<other><)(?!(?:https?://[^\s<>]+|[\w.+-]+@[\w-]+\.[\w.-]+)>)(?!(?<=\]\(<)[\w./][^<>\n]*\.md>\))"
)
_PARSER = pyromark.Markdown(options=GFM | pyromark.Options.ENABLE_FOOTNOTES | pyromark.Options.ENABLE_GFM)
# Before the id of a heading or a footnote, so that no author's word can be an id of the page's own.
_ANCHOR = "to-"
_TARGET = re.compile(
    r'<h(?P<level>[1-6])>(?P<heading>.*?)</h[1-6]>|<div class="footnote-definition" id="(?P<note>[^"]*)">',
    re.DOTALL,
)
_URL_PART = r"(?:[\w\-.~:/?#@!$*+,;=%]|&amp;)"
_PIECES = re.compile(
    r'<pre><code(?: class="language-(?P<language>[^"]*)")?>(?P<block>.*?)</code></pre>'
    r'|<a href="(?P<href>[^"]*)"[^>]*>(?P<label>.*?)</a>'
    r'|<img src="(?P<src>[^"]*)" alt="(?P<alt>[^"]*)"[^>]*>'
    r"|<code>(?P<code>.*?)</code>"
    rf"|(?P<url>(?<![\w/])(?:https?://|www\.)(?:{_URL_PART}|\({_URL_PART}*+\))+(?<![.,;:!?*]))"
    rf"|(?P<wiki>{WIKILINK.pattern})",
    re.DOTALL,
)
_FORMATTER: Any = HtmlFormatter(nowrap=True)
_MAX_HIGHLIGHTED = 20_000
_CLEANER = nh3.Cleaner(
    tags=set(
        """a b blockquote br code del details div em h2 h3 h4 h5 h6 hr i input ins kbd li ol p pre span strong sub
        summary sup table tbody td th thead tr ul""".split()
    ),
    attributes={
        "*": {"class", "id", "tabindex"},
        "a": {"href"},
        "ol": {"start"},
        "details": {"open"},
        "input": {"type", "checked", "disabled", "aria-label"},
    },
    url_schemes={"http", "https", "mailto"},
    link_rel="noreferrer",
)


@cache
def _languages(with_plugins: bool) -> set[str]:
    return {alias for _, aliases, _, _ in get_all_lexers(with_plugins) for alias in aliases}


def _is_known(language: str) -> bool:
    """Tell whether Pygments knows a language. It would search every installed package for each one that it does not."""
    return bool(language) and any(language in _languages(with_plugins) for with_plugins in (False, True))


@cache
def _lexer(language: str) -> Any:
    return get_lexer_by_name(language, stripnl=False)


def highlighted(code: str, language: str) -> Markup:
    if _is_known(language.lower()) and len(code) < _MAX_HIGHLIGHTED:
        inner = pygments.highlight(code, _lexer(language.lower()), _FORMATTER)
    else:
        inner = html.escape(code)
    return Markup(f'<div class="highlight"><pre><code tabindex="0">{inner}</code></pre></div>')


def to_html(text: str, resolve: Resolver = lambda ref: None) -> Markup:
    if "<!--" in text:
        text = blanked(text, Kind.COMMENT, filler="")
    closed = set(re.findall(r"</(\w+)>", text))

    def hidden(found: re.Match[str]) -> str:
        # A tag that is never closed is one that the text speaks of.
        is_content = found["other"] or (found["tag"] and found["tag"] not in closed)
        if is_content:
            return _STAND_IN + found[0][1:]
        return found[0]

    if "<" in text:
        source = _ANGLE.sub(hidden, text.replace(_STAND_IN, "\ufffd"))
    else:
        source = text
    output = _PARSER.html(source).replace(_STAND_IN, "&lt;")
    if "<h" in output or "[^" in text:
        seen = Counter[str]()
        output = _TARGET.sub(lambda found: _with_id(found, seen), output)
    if "<code" in output or "[" in text or "://" in text or "www." in text:
        output = _PIECES.sub(lambda found: _piece(found, resolve), output)
    if "<table>" in output:
        output = output.replace(
            "<table>", '<div class="mk-scroll" tabindex="0"><table class="mk-table">'
        ).replace("</table>", "</table></div>")
        output = re.sub(r' style="text-align: (\w+)"', r' class="mk-\1"', output)
    output = output.replace('<input disabled=""', '<input aria-label="Task" disabled=""')
    # Nothing else can put an attribute or a tag of the author's choosing into the output.
    return Markup(_CLEANER.clean(output) if "<" in text or "<a" in output or "[" in text else output)


def _anchor(name: str) -> str:
    return _ANCHOR + anchor_of(name)


def _with_id(found: re.Match[str], seen: Counter[str]) -> str:
    if found["note"] is not None:
        return f'<div class="footnote-definition" id="{_anchor(html.unescape(found["note"]))}">'
    # The page has its own first-level heading.
    name = _anchor(re.sub("[\ufdd0-\ufdef]", "", visible_text(found["heading"])).strip())
    level = max(2, int(found["level"]))
    seen[name] += 1
    if seen[name] > 1:
        name += f"-{seen[name] - 1}"
    return f'<h{level} id="{name}">{found["heading"]}</h{level}>'


def _piece(found: re.Match[str], resolve: Resolver) -> str:
    if found["block"] is not None:
        return highlighted(html.unescape(found["block"]), html.unescape(found["language"] or ""))
    if found["href"] is not None:
        return _link(found["href"], re.sub(r'<img [^>]*alt="([^"]*)"[^>]*>', r"\1", found["label"]), resolve)
    if found["src"] is not None:
        # An image is a link: loading it would tell another host who is reading.
        return _link(found["src"], f"[image: {found['alt'] or found['src']}]", resolve)
    if found["url"]:
        scheme = "http://" if found["url"].startswith("www.") else ""
        return f'<a href="{scheme}{found["url"]}">{found["url"]}</a>'
    name, _, label = (found["code"] or found["wiki"] or "").strip("[]").partition("|")
    written = html.unescape(name).strip()
    if found["code"]:
        url = resolve(written)
        return f'<a href="{url}">{found[0]}</a>' if url else found[0]
    note, _, heading = written.partition("#")
    url = resolve(written) or resolve(note)
    if url or (heading and not note):
        return f'<a href="{url or ""}{heading and "#" + _anchor(heading)}">{label or name}</a>'
    return found[0]


def _link(href: str, label: str, resolve: Resolver) -> str:
    if re.match(r"(?i)https?://|mailto:", href):
        return f'<a href="{href}">{label or href}</a>'
    written = html.unescape(href)
    path, _, fragment = unquote(written).partition("#")
    url = resolve(written) or resolve(unquote(written)) or resolve(path)
    if url or (fragment and not path):
        return f'<a href="{url or ""}{fragment and "#" + _anchor(fragment)}">{label or href}</a>'
    shown = html.escape(unquote(written))
    if shown in label or not shown:
        return label
    return f'{label} <span class="mk-dead">({shown})</span>'


def visible_text(content: str) -> str:
    content = re.sub(r'<a class="headerlink".*?</a>', "", content)
    text = re.sub(
        r"</?(?:span|code|a|em|strong)\b[^>]*>|(<[^>]*>)", lambda tag: " " if tag[1] else "", content
    )
    return " ".join(html.unescape(text).split())
