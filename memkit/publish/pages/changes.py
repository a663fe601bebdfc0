"""What changed, by week: everywhere, and in each project."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from memkit.display.templates import day, render
from memkit.publish.model import urls
from memkit.publish.model.changes import Update
from memkit.publish.model.projects import Project, is_of_this_week
from memkit.publish.model.site_model import Page
from memkit.publish.pages.paging import paginate
from memkit.publish.pages.rows import Rows
from memkit.text.groups import grouped


def change_pages(rows: Rows, projects: Mapping[str, Project]) -> Iterator[Page]:
    now = rows.model.now
    choices = [(name, len(project.updates)) for name, project in projects.items() if project.updates]

    def week_of(update: Update) -> str:
        if is_of_this_week(update, now):
            return "The last seven days"
        return f"Week of {day(update.time - timedelta(update.time.weekday()))}"

    def draw(project: str, updates: Sequence[Update], values: dict[str, Any]) -> str:
        weeks = grouped((week_of(update), update) for update in updates)
        groups = [(week, rows.changes(own, with_lines=True)) for week, own in weeks.items()]
        return render("site/changes.html", project=project, choices=choices, groups=groups, **values)

    yield from paginate("timeline.html", "Changes", rows.model.updates, partial(draw, ""))
    for name, project in projects.items():
        url = urls.project_url(name, "timeline")
        yield from paginate(url, f"Changes in {name}", project.updates, partial(draw, name))
