"""Home and search, and with them every page that is not a record's."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from typing import Any

from memkit.display.templates import render
from memkit.formats import FORMATS
from memkit.model.record import CATEGORIES
from memkit.publish.model import urls, wording
from memkit.publish.model.projects import Project, most_worth_doing, projects_of, worst_first
from memkit.publish.model.publication import TREND_DAYS
from memkit.publish.model.remarks import Remarks
from memkit.publish.model.site_model import Page, SiteModel
from memkit.publish.pages.agents import AgentPages
from memkit.publish.pages.changes import change_pages
from memkit.publish.pages.files import summary_html
from memkit.publish.pages.health import health_pages
from memkit.publish.pages.lists import Lists
from memkit.publish.pages.projects import project_pages
from memkit.publish.pages.rows import Rows

_WEEKS = 26
_TASKS = 5


def overview_pages(model: SiteModel, remarks: Remarks) -> Iterator[Page]:
    lists = Lists(Rows(model))
    agents = AgentPages(lists.rows)
    projects = projects_of(model, lists.projects)
    yield Page("index.html", "Home", partial(_home, projects, agents, remarks))
    yield Page("search.html", "Search", partial(_search, model))
    for project in projects.values():
        yield from project_pages(project, lists, agents, remarks)
    yield from lists.pages()
    yield from change_pages(lists.rows, projects)
    yield from agents.pages()
    yield from health_pages(remarks, projects)


def _home(projects: dict[str, Project], agents: AgentPages, remarks: Remarks) -> str:
    model = remarks.model
    snapshot = model.snapshot
    summaries = [
        c.files[name]
        for c in snapshot.stores
        if (name := FORMATS[c.store.format].reader.summary_file)
        and c.store.tier == "org"
        and c.records_in(name)
    ]
    built_from = {
        (s.repository.name, s.commit[:7]) for c in snapshot.stores if (s := c.store).repository and s.commit
    }
    return render(
        "site/home.html",
        model=model,
        projects=worst_first(projects.values()),
        told=agents.by_project,
        tasks=most_worth_doing(projects.values(), _TASKS),
        remark_of=remarks.of,
        summaries=[(file, summary_html(model, file)) for file in summaries[:3]],
        chart=_chart(model),
        changes=agents.rows.changes(model.updates[:7]),
        trend_days=TREND_DAYS,
        wording=wording,
        built_from=sorted((snapshot.mask(name), commit) for name, commit in built_from),
        urls=urls,
        nouns=wording.NOUNS,
    )


def _chart(model: SiteModel) -> dict[str, Any] | None:
    """Return the half year up to the last week in which anything was written."""
    weeks: dict[date, Counter[str]] = defaultdict(Counter)
    for update in model.updates:
        if update.record and (day := update.time.date()) <= model.now.date():
            weeks[day - timedelta(day.weekday())][update.record.category] += 1
    if not weeks:
        return None
    bars = [
        (start, weeks[start]) for start in [max(weeks) - timedelta(weeks=n) for n in reversed(range(_WEEKS))]
    ]
    used = [category for category in CATEGORIES if any(category in counts for _, counts in bars)]
    return {"bars": bars, "peak": max(counts.total() for _, counts in bars), "categories": used}


def _search(model: SiteModel) -> str:
    records = model.snapshot.records
    filters = {
        "project": {record.project for record in records},
        "kind": {record.kind for record in records},
        "tool": {FORMATS[contents.store.format].label for contents in model.snapshot.stores},
        "status": {record.status for record in records},
    }
    return render(
        "site/search.html", filters={name: sorted(values - {""}) for name, values in filters.items()}
    )
