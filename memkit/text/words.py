"""Small operations on prose: titles, slugs, comparison keys and size."""

import hashlib
import re
import unicodedata
from functools import cache

from memkit.secrets.finder import mask_secrets

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uac00-\ud7af"
_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\([^()\n]*\)")
_EMPHASIS = re.compile(r"\*\*|~~|`|(?<![\w*])\*(?=\w)|(?<=\w)\*(?![\w*])")
_LEAD = re.compile(r"\*\*([^\n]{12,120}?)\*\*")
_LINE_START = re.compile(r"^(?:#{1,6} |> ?|[-*+] (?:\[[ xX]\] )?|\[[ xX]\] |```.*\n?)+")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?](?=\s)|[。！？]")
TITLE_LENGTH = 90
# Plain words, up to a full stop or past the length of a title: the usual case, with nothing to clean.
_SIMPLE_START = re.compile(r"[A-Za-z0-9][A-Za-z0-9, -]{11,93}+(?:(?<!vs)\.(?=\s|$)|(?<=.{94}))")


@cache
def cjk_char() -> re.Pattern[str]:
    """Slow to compile, and often not needed."""
    return re.compile(f"[{CJK}]")


def one_line(text: str) -> str:
    return " ".join(text.split())


def plain(text: str) -> str:
    """Inline markdown as it reads, on one line."""
    if "](" in text:
        text = _LINK.sub(r"\1", text)
    return one_line(_EMPHASIS.sub("", text) if "*" in text or "`" in text or "~" in text else text)


def clip(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    space = text.rfind(" ", length // 2, length)
    return text[: space if space > 0 else length - 1].rstrip(" ,;:—-") + "…"


def headline(text: str) -> str:
    """A title for text that has none: its bold lead, else its first sentence."""
    if (simple := _SIMPLE_START.match(text)) and "  " not in simple[0]:
        return _as_title(simple[0])
    return any_headline(text)


def any_headline(text: str) -> str:
    start = text[:600].lstrip().partition("\n\n")[0]
    if not start[:1].isalnum():
        start = _LINE_START.sub("", start)
        if (lead := _LEAD.match(start)) and not lead[1].endswith(":") and start[lead.end() :][:1] != ":":
            start = lead[1]
    start = plain(re.split(r"\n(?:- |```)", start, maxsplit=1)[0])
    end = _SENTENCE_END.search(start, 12, TITLE_LENGTH + 2)
    return _as_title(start[: end.end()] if end else start)


def _as_title(text: str) -> str:
    if len(text) <= TITLE_LENGTH:
        return text.rstrip(".。")
    # Half a secret is no longer recognised, so mask before a cut that has no space to fall on.
    return clip(text if " " in text[TITLE_LENGTH // 2 : TITLE_LENGTH] else mask_secrets(text), TITLE_LENGTH)


def slugify(text: str, length: int = 60) -> str:
    text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    slug = re.sub(r"[^a-z0-9]+", "-", text).strip("-")
    return slug if len(slug) <= length else slug[: length + 1].rsplit("-", 1)[0][:length]


def digest(text: str, length: int = 8) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:length]


def estimate_tokens(text: str) -> int:
    """Four characters a token, but one for each Chinese, Japanese or Korean character."""
    wide = 0 if text.isascii() else len(cjk_char().findall(text))
    return (len(text) - wide + 3) // 4 + wide


def count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("ry") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def listing(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
