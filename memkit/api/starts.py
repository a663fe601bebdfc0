"""The ways of starting an agent that the site shows, with what each is told."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from memkit.answers.whole import Answers
from memkit.formats.shared.agents import NEVER, ByTool, agent_viewer
from memkit.model.record import INSTRUCTION, SUBAGENT, Record
from memkit.model.store import Store
from memkit.model.view import View
from memkit.publish.model.publication import TREND_DAYS, Start
from memkit.sources.changes import Change
from memkit.text.words import estimate_tokens

_FOLDER = re.compile(r"(?:[^./][^/]*/)*")
"""The folders before a file's name, or before that of a tool's own folder."""


def session_views(answers: Answers, verdicts: list[tuple[Store, ByTool]]) -> dict[Start, View]:
    tools = list(agent_viewer().tools)
    folders = {project: folder for folder, project in answers.projects().items()}
    starts = {
        start
        for store, by_tool in verdicts
        for tool, of_records in by_tool.items()
        if tool in tools and store.project in folders
        for record, (reach, _) in of_records.items()
        for start in _starts_that_get(record, store, tool, reach)
    }
    views: dict[Start, View] = {}
    for start in sorted(starts, key=lambda s: (s.project, s.folder, s.subagent, tools.index(s.tool))):
        view = answers.session_view(
            start.tool, folders[start.project] / start.folder, None, start.subagent or None
        )
        at_top = views.get(start._replace(folder=""))
        if not (start.folder and at_top and at_top.files == view.files):
            views[start] = view
    return views


def _starts_that_get(record: Record, store: Store, tool: str, reach: str) -> Iterator[Start]:
    start = Start(store.project, tool)
    if store.agent:
        yield start._replace(tool="claude", subagent=store.agent)
    elif reach != NEVER:
        yield start
        if record.kind == SUBAGENT and tool == "claude":
            yield start._replace(subagent=record.title)
        elif record.kind == INSTRUCTION and (folder := _FOLDER.match(record.path)):
            yield start._replace(folder=folder[0].rstrip("/"))


def earlier_tokens(
    answers: Answers, views: dict[Start, View], changes: Sequence[Change], now: datetime
) -> dict[Start, int]:
    """Count what each tool was told some weeks ago. Memory is read again from git only if it has changed since."""
    then = now - timedelta(TREND_DAYS)
    stores = answers.snapshot.by_name
    older = {stores[change.store].store.project for change in changes if change.time <= then}
    changed = {stores[change.store].store.project for change in changes if change.time > then} & older
    wanted = [s for s, view in views.items() if s.project in changed and not s.folder and view.text]
    if not wanted:
        return {}
    earlier = answers.at(then, {start.project for start in wanted})
    # By folder, since a project may have another name among fewer projects.
    known_then = earlier.projects()
    folders = {project: folder for folder, project in answers.projects().items() if folder in known_then}
    return {
        start: estimate_tokens(
            earlier.session_view(start.tool, folders[start.project], None, start.subagent or None).text
        )
        for start in wanted
        if start.project in folders
    }
