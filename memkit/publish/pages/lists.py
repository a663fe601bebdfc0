"""The pages that list records: by store, kind, tag and agent, in time, and by category."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import Any, NamedTuple

from markupsafe import Markup

from memkit.display.templates import render
from memkit.model.contents import File
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.publish.model import urls
from memkit.publish.model.site_model import Page
from memkit.publish.model.wording import store_label
from memkit.publish.pages.paging import PAGE_SIZE, TABLE_SIZE, paginate
from memkit.publish.pages.rows import Rows
from memkit.text.fields import Fields
from memkit.text.groups import grouped
from memkit.text.words import count

_FACET_SIZE = 24
_FACETS = {"project": "Projects", "kind": "Kinds", "agent": "Agents", "tag": "Tags"}


class Section(NamedTuple):
    title: str
    noun: str
    categories: tuple[str, ...]
    intro: str


SECTIONS = {
    "rules": Section("Rules", "rule", ("rule",), "What agents are told to do, or not to do."),
    "decisions": Section("Decisions", "decision", ("decision",), "What has been decided and not replaced."),
    "work": Section("Open work", "open item", ("thread", "debt"), "What is unresolved, or known to be owed."),
}


class Lists:
    def __init__(self, rows: Rows) -> None:
        self.model = rows.model
        self.rows = rows

    @cached_property
    def projects(self) -> dict[str, list[Record]]:
        snapshot = self.model.snapshot
        model = self.model
        names = {r.project for r in snapshot.records} | {c.store.project for c in snapshot.stores}
        found = grouped((project, r) for r in model.listed for project in model.projects_of(r))
        return {name: found.get(name, []) for name in sorted(sorted(names - {""}), key=str.casefold)}

    @cached_property
    def sections(self) -> dict[str, dict[str, list[Record]]]:
        """For each section, each project's records."""
        model = self.model
        return {
            name: grouped((p, r) for r in model.in_force(*section.categories) for p in model.projects_of(r))
            for name, section in SECTIONS.items()
        }

    @cached_property
    def stores(self) -> dict[str, list[Record]]:
        """Each store's records, in the order of its own index and documents. What they do not list comes last."""
        groups = self.model.groups
        found: dict[str, list[Record]] = {}
        rest = grouped((record.store, record) for record in self.model.records if record.kind != "pointer")
        for name, contents in self.model.snapshot.by_name.items():
            entries = (r for file in contents.files.values() if file.document for r in file.records)
            own = (groups.part_of.get(r, r) if r.kind == "pointer" else r for r in entries)
            found[name] = sorted(dict.fromkeys([*own, *rest.get(name, ())]), key=lambda r: not r.live)
        return found

    def by_heading(self, records: Sequence[Record]) -> list[tuple[str, Markup]]:
        groups = grouped((self.model.groups.heading(r) if r.live else "No longer live", r) for r in records)
        other = "Under no heading" if len(groups) > 1 else ""
        return [(heading or other, self.rows.records(same, placed=False)) for heading, same in groups.items()]

    def pages(self) -> Iterator[Page]:
        model = self.model
        yield from self._facet_pages()
        for name, contents in model.snapshot.by_name.items():
            documents = [file for file in contents.files.values() if file.document and file.records]
            draw = partial(self._store, contents.store, documents)
            yield from paginate(urls.store_url(name), model.places[name], self.stores[name], draw)
        for name, section in SECTIONS.items():
            everything = sorted(
                model.in_force(*section.categories),
                key=lambda r: (model.is_guessed(r), r.project != "org", r.project.casefold(), r.project),
            )
            size = TABLE_SIZE if name == "work" else PAGE_SIZE
            draw = partial(self._section, name, "")
            yield from paginate(f"{name}.html", section.title, everything, draw, size)
            for project, records in self.sections[name].items():
                title = f"{section.title} in {project}"
                draw = partial(self._section, name, project)
                yield from paginate(urls.project_url(project, name), title, records, draw, size)

    def _facet_pages(self) -> Iterator[Page]:
        records = sorted(self.model.records, key=lambda record: not record.live)
        facets = {
            "project": self.projects,
            "kind": grouped((r.kind, r) for r in records if r.kind),
            "agent": grouped((r.author, r) for r in records if r.author),
            "tag": grouped((tag, r) for r in records for tag in dict.fromkeys(map(str.lower, r.tags))),
        }
        sizes = {
            facet: sorted(
                ((value, len(found)) for value, found in lists.items()), key=lambda p: (-p[1], p[0])
            )
            for facet, lists in facets.items()
        }
        stores = [(c.store, len(self.stores[name])) for name, c in self.model.snapshot.by_name.items()]
        about = {
            "facets": _FACETS,
            "sizes": sizes,
            "most": _FACET_SIZE,
            "stores": stores,
            "health": self.model.health,
        }
        yield Page(
            "browse.html",
            "Browse",
            partial(render, "site/browse.html", label=store_label, urls=urls, **about),
        )
        for facet, label in _FACETS.items():
            if len(facets[facet]) > _FACET_SIZE:
                draw = partial(_values_page, facet)
                yield from paginate(f"browse/all/{facet}.html", label, sizes[facet], draw, TABLE_SIZE)
            if facet == "project":
                continue  # A project has a page of its own kind.
            for value, found in facets[facet].items():
                yield from paginate(urls.list_url(facet, value), value, found, partial(self._list, facet))

    def _list(self, facet: str, records: Sequence[Record], values: dict[str, Any]) -> str:
        lead = f"{count(values['total'], 'record')}: the live ones first, and of those the last changed."
        groups = [("", self.rows.records(records))]
        return render("site/list.html", label=facet.capitalize(), lead=lead, groups=groups, **values)

    def _store(
        self, store: Store, documents: list[File], records: Sequence[Record], values: dict[str, Any]
    ) -> str:
        about = {"store": store, "health": self.model.health[store.name], "documents": documents}
        return render("site/store.html", groups=self.by_heading(records), **about, **values)

    def _section(self, name: str, project: str, records: Sequence[Record], values: dict[str, Any]) -> str:
        choices = [(p, len(found)) for p in self.projects if (found := self.sections[name].get(p))]
        values = {**values, "section": SECTIONS[name], "name": name, "project": project, "choices": choices}
        known = [record for record in records if not self.model.is_guessed(record)]
        guessed = [record for record in records if self.model.is_guessed(record)]
        everything = (
            self.sections[name].get(project, [])
            if project
            else self.model.in_force(*SECTIONS[name].categories)
        )
        values["guesses"] = sum(map(self.model.is_guessed, everything))
        values["guessed"] = self._by_project(guessed, project)
        if name == "work":
            rows = [(r, r.created or r.updated, Fields(r.meta).text("severity")) for r in known]
            return render("site/work.html", rows=rows, link=self.rows.link, now=self.model.now, **values)
        return render("site/section.html", groups=self._by_project(known, project), **values)

    def _by_project(self, records: Sequence[Record], only: str) -> list[tuple[str, Markup]]:
        groups = groupby(records, lambda record: "" if only else record.project)
        return [(project, self.rows.records(same)) for project, same in groups]


def _values_page(facet: str, sizes: Sequence[tuple[str, int]], values: dict[str, Any]) -> str:
    return render("site/values.html", facet=facet, sizes=sizes, **values)
