"""A project's page: the one to send to a new colleague."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from markupsafe import Markup

from memkit.display.templates import render
from memkit.formats.shared.agents import REACHES
from memkit.model.contents import File
from memkit.publish.model import urls, wording
from memkit.publish.model.projects import Project
from memkit.publish.model.remarks import Remarks
from memkit.publish.model.site_model import Page
from memkit.publish.pages.agents import AgentPages
from memkit.publish.pages.figures import figure_pages
from memkit.publish.pages.lists import SECTIONS, Lists, Section

_EXAMPLES = 3
_LATEST_CHANGES = 5
_MOST_FILES = 8


class WayIn(NamedTuple):
    """The start of a project's rules, decisions or open work."""

    name: str
    section: Section
    known: int
    guessed: int
    examples: Markup


def project_pages(project: Project, lists: Lists, agents: AgentPages, remarks: Remarks) -> Iterator[Page]:
    draw = partial(_page, project, lists, agents, remarks)
    yield Page(urls.list_url("project", project.name), project.name, draw)
    yield from figure_pages(lists.rows, project)


def _page(project: Project, lists: Lists, agents: AgentPages, remarks: Remarks) -> str:
    model = project.model
    files = _files_to_read(project)
    opening = next((file.records[0] for file in files if file.records[0].is_instruction), None)
    return render(
        "site/project.html",
        project=project,
        opening=opening and (model.groups.excerpt(opening), model.place_url(opening), opening.path),
        ways_in=[_way_in(project, lists, name) for name in SECTIONS],
        is_all_typed=not any(model.is_guessed(record) for record in project.records if record.live),
        stores=[(name, len(lists.stores[name])) for name in sorted({r.store for r in project.records})],
        files=files[:_MOST_FILES],
        places={name: place.partition(" · ")[2] for name, place in model.places.items()},
        told=agents.by_project.get(project.name, []),
        remark_of=remarks.of,
        changes=lists.rows.changes(project.updates[:_LATEST_CHANGES]),
        wording=wording,
        urls=urls,
    )


def _way_in(project: Project, lists: Lists, name: str) -> WayIn:
    records = lists.sections[name].get(project.name, [])
    guessed = sum(map(project.model.is_guessed, records))
    examples = lists.rows.records(records[:_EXAMPLES], placed=False)
    return WayIn(name, SECTIONS[name], len(records) - guessed, guessed, examples)


def _files_to_read(project: Project) -> list[File]:
    """List the indexes and instruction files, those that load at start first."""
    model = project.model

    def rank(file: File) -> tuple[int, int]:
        ways = model.audience.get(file.records[0])
        return REACHES.index(ways[0].reach) if ways else len(REACHES), file.path.count("/")

    files = dict.fromkeys(map(model.file_of, project.records))
    return sorted((file for file in files if file.document), key=rank)
