"""The pages that list records: by project, store, kind, tag and agent, in time, and by category."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cached_property, partial
from itertools import groupby
from typing import Any, TypeVar

from markupsafe import Markup, escape

from memkit.formats import FORMATS
from memkit.formats.model import Record
from memkit.publish import urls
from memkit.publish.model import Page, SiteModel
from memkit.text.fields import Fields
from memkit.text.groups import grouped
from memkit.text.templates import day, render
from memkit.text.words import clip, flattened

T = TypeVar("T")
PAGE_SIZE, _TABLE_SIZE, _FACET_SIZE = 100, 500, 24
_FACETS = {"project": "Projects", "kind": "Kinds", "agent": "Agents", "tag": "Tags"}


def paginate(
    url: str,
    title: str,
    items: Sequence[T],
    draw: Callable[[Sequence[T], dict[str, Any]], str],
    size: int = PAGE_SIZE,
    key: Callable[[T], str] | None = None,
) -> Iterator[Page]:
    last = max(1, -(-len(items) // size))
    for number in range(1, last + 1):
        near = sorted({1, last, *range(max(1, number - 2), min(last, number + 2) + 1)})
        values = {
            "title": title,
            "total": len(items),
            "page": number,
            "pages": [(n, urls.paged(url, n)) for n in near],
            "urls": urls,
        }
        shown = items[(number - 1) * size : number * size]
        page_key = f"{len(items)} {number} {' '.join(map(key, shown))}" if key else None
        yield Page(urls.paged(url, number), title, partial(draw, shown, values), page_key)


def excerpt(record: Record) -> str:
    """What follows the title."""
    text = flattened((record.summary or record.body)[:340])
    if text.startswith(title := record.title.removesuffix("…")):
        text = text[len(title) :].lstrip(" .:—-。")
        text = f"… {text}" if record.title.endswith("…") and text else text
    return clip(text, 180)


class Lists:
    def __init__(self, model: SiteModel) -> None:
        self.model = model
        self._rows: dict[Record, str] = {}

    def rows(self, records: Sequence[Record]) -> Markup:
        """A record is in many lists, so its row is made once, and without a template's overhead."""
        for r in records:
            if r not in self._rows:
                status = "" if r.live else f'<span class="mk-status">{r.status}</span>'
                facts = [r.kind, r.store, *filter(None, [r.author, day(r.date)])]
                self._rows[r] = (
                    f'<li class="mk-{r.category}"><a href="{urls.UP}{self.model.urls[r]}">{escape(r.title)}</a>{status}'
                    f"<p>{escape(excerpt(r))}</p><small>{escape(' · '.join(facts))}</small></li>"
                )
        return Markup(f'<ul class="mk-rows">{"".join(map(self._rows.__getitem__, records))}</ul>')

    @cached_property
    def facets(self) -> dict[str, dict[str, list[Record]]]:
        records = sorted(self.model.records, key=lambda record: not record.live)
        return {
            "project": grouped((r.project, r) for r in records if r.project),
            "kind": grouped((r.kind, r) for r in records if r.kind),
            "agent": grouped((r.author, r) for r in records if r.author),
            "tag": grouped((tag, r) for r in records for tag in dict.fromkeys(r.tags)),
            "store": grouped((r.store, r) for r in records),
        }

    def pages(self, scores: dict[str, int]) -> Iterator[Page]:
        sizes = {
            f: sorted(
                ((value, len(records)) for value, records in self.facets[f].items()),
                key=lambda p: (-p[1], p[0]),
            )
            for f in _FACETS
        }
        yield Page("browse.html", "Browse", partial(self._browse, sizes, scores))
        for facet, label in _FACETS.items():
            if len(sizes[facet]) > _FACET_SIZE:
                yield from paginate(
                    f"browse/all/{facet}.html", label, sizes[facet], partial(_values_page, facet), _TABLE_SIZE
                )
            draw, key = partial(self._list, facet.capitalize()), self.model.keys.__getitem__
            for value, records in self.facets[facet].items():
                yield from paginate(urls.list_url(facet, value), value, records, draw, key=key)
        for contents in self.model.snapshot.stores:
            name = contents.store.name
            draw = partial(self._store, name, scores[name])
            yield from paginate(urls.store_url(name), name, self.facets["store"].get(name, []), draw)
        dated = [record for record in self.model.records if record.kind != "pointer"]
        yield from paginate("timeline.html", "Timeline", dated, self._timeline)
        for category, title, intro in (
            ("decision", "Decisions in force", "What has been decided and not replaced."),
            ("rule", "Standing rules", "What agents are told to do, or not to do."),
        ):
            draw = partial(self._by_project, intro)
            yield from paginate(f"{category}s.html", title, self._live(category), draw)
        yield from paginate(
            "work.html", "Open work", self._live("thread") + self._live("debt"), self._work, _TABLE_SIZE
        )

    def _live(self, category: str) -> list[Record]:
        records = [record for record in self.model.records if record.live and record.category == category]
        return sorted(records, key=lambda record: (record.project != "org", record.project))

    def _browse(self, sizes: dict[str, list[tuple[str, int]]], scores: dict[str, int]) -> str:
        stores = [
            (c.store, FORMATS[c.store.format].label, len(c.records), scores[c.store.name])
            for c in self.model.snapshot.stores
        ]
        return render(
            "site/browse.html", facets=_FACETS, sizes=sizes, most=_FACET_SIZE, stores=stores, urls=urls
        )

    def _list(self, label: str, records: Sequence[Record], values: dict[str, Any]) -> str:
        return render("site/list.html", label=label, intro="", groups=[("", self.rows(records))], **values)

    def _by_project(self, intro: str, records: Sequence[Record], values: dict[str, Any]) -> str:
        groups = [
            (project, self.rows(list(group))) for project, group in groupby(records, lambda r: r.project)
        ]
        return render("site/list.html", label="", intro=intro, groups=groups, **values)

    def _timeline(self, records: Sequence[Record], values: dict[str, Any]) -> str:
        months = groupby(records, lambda record: f"{record.date:%B %Y}" if record.date else "Undated")
        groups = [(month, self.rows(list(group))) for month, group in months]
        return render(
            "site/list.html", label="", intro="Newest first, by last change.", groups=groups, **values
        )

    def _store(self, name: str, score: int, records: Sequence[Record], values: dict[str, Any]) -> str:
        contents = self.model.snapshot.by_name[name]
        documents = [file for file in contents.files.values() if file.document and file.records]
        tool = FORMATS[contents.store.format].label
        return render(
            "site/store.html",
            store=contents.store,
            tool=tool,
            score=score,
            documents=documents,
            rows=self.rows(records),
            **values,
        )

    def _work(self, records: Sequence[Record], values: dict[str, Any]) -> str:
        def row(record: Record) -> tuple[Record, str, datetime | None, str]:
            severity = Fields(record.meta).text("severity")
            return record, self.model.urls[record], record.created or record.updated, severity

        tables = [
            (label, [row(r) for r in records if r.category == category])
            for category, label in (("thread", "Open threads"), ("debt", "Known debt"))
        ]
        return render("site/work.html", tables=tables, now=self.model.now, **values)


def _values_page(facet: str, sizes: Sequence[tuple[str, int]], values: dict[str, Any]) -> str:
    return render("site/values.html", facet=facet, sizes=sizes, **values)
