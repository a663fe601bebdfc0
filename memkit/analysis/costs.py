"""What each agent is given at every start, in tokens: now, file by file, and in the past."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from memkit.formats import FORMATS
from memkit.formats.agents import agent_viewer
from memkit.sources.loading import load_snapshot
from memkit.sources.snapshot import Snapshot
from memkit.tables.context import store_view
from memkit.tables.public import public_snapshot
from memkit.tables.told import project_folders, session_view
from memkit.text.words import estimate_tokens


class Cost(NamedTuple):
    project: str
    agent: str
    file: str
    tokens: int


def costs_of(snapshot: Snapshot) -> Iterator[Cost]:
    """Each tool that is told anything in a project, each subagent, and each store that its own tool loads."""
    tools, stores = agent_viewer().tools, [contents.store for contents in snapshot.stores]
    counted = set[str]()
    for folder, project in project_folders(snapshot).items():
        own = [store for store in stores if store.project == project]
        subagents = sorted({store.agent for store in own if store.agent})
        for tool, subagent in (
            [*((tool, None) for tool in tools), *(("claude", name) for name in subagents)] if own else ()
        ):
            view, agent = (
                session_view(snapshot, tool, folder, None, subagent),
                ", ".join(filter(None, [tools[tool], subagent])),
            )
            counted.update(record.store for record in view.states)
            yield from (Cost(project, agent, file.name, estimate_tokens(file.text)) for file in view.files)
    for store in stores:
        format = FORMATS[store.format]
        if (
            store.name not in counted
            and format.viewer
            and not store.among_code
            and store.tier not in ("room", "session")
        ):
            if tokens := estimate_tokens(store_view(snapshot, store.name).text):
                # A folder of one of those tools gets here only if nothing in sight makes the tool load it.
                name = store.name + ", if loaded" * (store.format in tools)
                yield Cost(store.project, f"{format.label} memory ({name})", store.name, tokens)


def totals_of(snapshot: Snapshot) -> Counter[tuple[str, str]]:
    totals = Counter[tuple[str, str]]()
    for cost in costs_of(snapshot):
        totals[cost.project, cost.agent] += cost.tokens
    return totals


def as_it_was(snapshot: Snapshot, moment: datetime) -> Snapshot:
    """Through the same gate. That a store had no commit yet is no news here, so the load says nothing."""
    logger = logging.getLogger("memkit")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        past = load_snapshot(replace(snapshot.whole.request, at=moment))
    finally:
        logger.disabled = was_disabled
    return public_snapshot(past) if snapshot.origin else past
