"""The rows behind a project's figures: its claims, and what reaches no agent."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from memkit.claims.claim import UNJUDGED
from memkit.claims.rows import ClaimRow
from memkit.display.templates import render
from memkit.markdown.plain_text import flattened
from memkit.model.record import Record
from memkit.publish.model import urls, wording
from memkit.publish.model.projects import Project
from memkit.publish.model.site_model import Page
from memkit.publish.pages.paging import TABLE_SIZE, paginate
from memkit.publish.pages.rows import Rows
from memkit.text.groups import grouped
from memkit.text.words import clip


def figure_pages(rows: Rows, project: Project) -> Iterator[Page]:
    name = project.name
    for state, (_, title, _) in wording.CLAIM_STATES.items():
        url = urls.project_url(name, f"claims-{state}")
        if state == UNJUDGED:
            files = _unjudged_by_file(project)
            yield from paginate(url, f"{title} in {name}", files, partial(_unjudged, project), TABLE_SIZE)
        else:
            claims = project.claims.get(state, [])
            yield from paginate(url, f"{title} in {name}", claims, partial(_claims, project, state))
    title = f"What reaches no agent in {name}"
    draw = partial(_unreached, rows, project)
    yield from paginate(urls.project_url(name, "unreached"), title, project.unreached, draw, TABLE_SIZE)


def _claims(project: Project, state: str, claims: Sequence[ClaimRow], values: dict[str, Any]) -> str:
    model = project.model
    shown = [
        (claim, model.place_url(passage.record, passage.line), clip(flattened(passage.text[:600]), 300))
        for claim in claims
        for passage in [claim.passage]
    ]
    return render("site/claims.html", project=project, state=state, claims=shown, wording=wording, **values)


def _unjudged_by_file(project: Project) -> list[tuple[Record, int]]:
    """List a record of each file that has unjudged claims, with their number in that file. The most come first."""
    by_file = grouped(((record.store, record.path), record) for record in project.unjudged)
    files = (
        (records[0], sum(project.unjudged[record] for record in records)) for records in by_file.values()
    )
    return sorted(files, key=lambda file: -file[1])


def _unjudged(project: Project, files: Sequence[tuple[Record, int]], values: dict[str, Any]) -> str:
    shown = [(record, project.model.place_url(record), size) for record, size in files]
    return render(
        "site/unjudged.html", project=project, state=UNJUDGED, files=shown, wording=wording, **values
    )


def _unreached(rows: Rows, project: Project, records: Sequence[Record], values: dict[str, Any]) -> str:
    model = project.model
    ways = ((model.audience[record][0], record) for record in records)
    groups = grouped(((model.places[r.store], way.reach, way.reason), rows.link(r)) for way, r in ways)
    return render("site/unreached.html", project=project, groups=groups, wording=wording, **values)
