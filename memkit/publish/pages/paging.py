"""A long list as numbered pages."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import ceil
from typing import Any, TypeVar

from memkit.publish.model import urls
from memkit.publish.model.site_model import Page

T = TypeVar("T")
PAGE_SIZE = 100
TABLE_SIZE = 500


def paginate(
    url: str,
    title: str,
    items: Sequence[T],
    draw: Callable[[Sequence[T], dict[str, Any]], str],
    size: int = PAGE_SIZE,
) -> Iterator[Page]:
    """Yield a page for each `size` items. An empty list has one page."""
    last = max(1, ceil(len(items) / size))
    for number in range(1, last + 1):
        near = sorted({1, last, *range(max(1, number - 2), min(last, number + 2) + 1)})
        pages = {n: urls.paged(url, n) for n in near}
        values = {"title": title, "total": len(items), "page": number, "pages": pages, "urls": urls}
        yield Page(pages[number], title, partial(draw, items[(number - 1) * size : number * size], values))
