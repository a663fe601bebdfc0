"""What each agent is given at every start, in tokens: now, file by file, and in the past."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from memkit.answers.whole import Answers
from memkit.formats import FORMATS
from memkit.formats.shared.agents import agent_viewer
from memkit.model.view import CUT
from memkit.storage.folders import StrPath
from memkit.tables.frames import frame, text_columns
from memkit.text.words import estimate_tokens


class Cost(NamedTuple):
    project: str
    agent: str
    file: str
    tokens: int


def start_costs(answers: Answers, folder: StrPath | None, file: StrPath | None) -> pd.DataFrame:
    """Return, for each project and tool, what every session starts with."""
    projects = answers.projects()
    if folder or len(projects) < 2:
        places = [answers.working_folder(folder)]
    else:
        places = list(projects)
    rows = []
    for place in places:
        name = next((name for top, name in projects.items() if place.is_relative_to(top)), place.name)
        for tool in agent_viewer().tools:
            view = answers.session_view(tool, place, file)
            cut = list(view.states.values()).count(CUT)
            rows.append((name, tool, len(view.files), estimate_tokens(view.text), cut))
    schema = {**text_columns("project", "tool"), "files": "int64", "tokens": "int64", "cut": "int64"}
    told = {name for name, _, files, *_ in rows if files} or {row[0] for row in rows}
    return frame(schema, [row for row in rows if row[0] in told])


def costs_of(answers: Answers) -> Iterator[Cost]:
    """Yield the costs of each tool that is told anything in a project, each subagent, and each store that its own
    tool loads.
    """
    tools = agent_viewer().tools
    stores = [contents.store for contents in answers.snapshot.stores]
    counted = set[str]()
    for folder, project in answers.projects().items():
        own = [store for store in stores if store.project == project]
        subagents = sorted({store.agent for store in own if store.agent})
        if not own:
            continue
        agents = [*((tool, None) for tool in tools), *(("claude", name) for name in subagents)]
        for tool, subagent in agents:
            view = answers.session_view(tool, folder, None, subagent)
            agent = ", ".join(filter(None, [tools[tool], subagent]))
            counted.update(record.store for record in view.states)
            yield from (Cost(project, agent, file.name, file.tokens) for file in view.files)
    for store in stores:
        format = FORMATS[store.format]
        if (
            store.name not in counted
            and format.viewer
            and not store.among_code
            and store.tier not in ("room", "session")
        ):
            tokens = estimate_tokens(answers.store_view(store.name).text)
            if tokens:
                # A folder of one of those tools gets here only if nothing in sight makes the tool load it.
                name = f"{store.name}, if loaded" if store.format in tools else store.name
                yield Cost(store.project, f"{format.label} memory ({name})", store.name, tokens)


def totals_of(answers: Answers) -> Counter[tuple[str, str]]:
    totals = Counter[tuple[str, str]]()
    for cost in costs_of(answers):
        totals[cost.project, cost.agent] += cost.tokens
    return totals
