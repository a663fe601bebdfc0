"""Small operations on prose: clips, slugs, digests, counts and size."""

import hashlib
import re
import unicodedata
from functools import cache

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uac00-\ud7af"


@cache
def cjk_char() -> re.Pattern[str]:
    """Return the pattern for one Chinese, Japanese or Korean character. It is slow to compile, and often not needed."""
    return re.compile(f"[{CJK}]")


def one_line(text: str) -> str:
    return " ".join(text.split())


def clip(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    space = text.rfind(" ", length // 2, length)
    return text[: space if space > 0 else length - 1].rstrip(" ,;:—-") + "…"


def slugify(text: str, length: int = 60) -> str:
    text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    slug = re.sub(r"[^a-z0-9]+", "-", text).strip("-")
    if len(slug) <= length:
        return slug
    return slug[: length + 1].rsplit("-", 1)[0][:length]


def digest(text: str, length: int = 8) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:length]


def estimate_tokens(text: str) -> int:
    """Estimate a text's tokens: one for four characters, but one for each Chinese, Japanese or Korean character."""
    wide = 0 if text.isascii() else len(cjk_char().findall(text))
    return (len(text) - wide + 3) // 4 + wide


def count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("ry") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def listing(names: list[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
