"""A long list as numbered pages."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from memkit.display.templates import render
from memkit.publish.model import urls
from memkit.publish.model.site_model import Page

T = TypeVar("T")
PAGE_SIZE, TABLE_SIZE = 100, 500


def paginate(
    url: str,
    title: str,
    items: Sequence[T],
    draw: Callable[[Sequence[T], dict[str, Any]], str],
    size: int = PAGE_SIZE,
    unfolded: int = 0,
) -> Iterator[Page]:
    """`unfolded` is the list's length with every record counted. The pages past its end keep their addresses."""
    last = max(1, -(-len(items) // size))
    for number in range(1, last + 1):
        near = sorted({1, last, *range(max(1, number - 2), min(last, number + 2) + 1)})
        pages = {n: urls.paged(url, n) for n in near}
        values = {"title": title, "total": len(items), "page": number, "pages": pages, "urls": urls}
        yield Page(pages[number], title, partial(draw, items[(number - 1) * size : number * size], values))
    for number in range(last + 1, -(-unfolded // size) + 1):
        yield Page(urls.paged(url, number), title, partial(render, "site/shorter.html", title=title, url=url))
