"""Where each page is. A URL depends on one name alone, and is safe on a disk that ignores case."""

import re
from functools import lru_cache

from memkit.text.words import digest

UP = "../../"
"""Every page but the navigated ones is two folders deep, so one shell and one form of link serve all."""


_SAFE = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d|index)(?:\.|$))[a-z0-9](?:[a-z0-9._-]{0,60}[a-z0-9])?")


def segment(name: str) -> str:
    if _SAFE.fullmatch(name) and "--" not in name:
        return name
    return f"{re.sub(r'[^a-z0-9]+', '-', name.lower())[:50].strip('-') or 'x'}--{digest(name)}"


def record_url(uid: str) -> str:
    store, _, record_id = uid.partition("/")
    return f"records/{segment(store)}/{segment(record_id)}.html"


@lru_cache(maxsize=4096)
def store_url(store: str, page: str = "index") -> str:
    return f"stores/{segment(store)}/{page}.html"


def document_url(store: str, path: str) -> str:
    return f"documents/{segment(store)}/{segment(path)}.html"


@lru_cache(maxsize=4096)
def list_url(facet: str, value: str) -> str:
    if facet == "store":
        return store_url(value)
    return f"browse/{facet}/{segment(value)}.html"


def project_url(project: str, page: str) -> str:
    return f"projects/{segment(project)}/{page}.html"


def paged(first: str, number: int) -> str:
    if number == 1:
        return first
    stem = first.removesuffix(".html")
    if "/" in first:
        return f"{stem}--p{number}.html"
    return f"browse/{stem}/{number}.html"
