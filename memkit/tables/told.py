"""What the coding agents are told, as tables."""

from __future__ import annotations

import os
from pathlib import Path

from memkit.errors import UsageError
from memkit.folders import StrPath
from memkit.formats.agents import agent_viewer
from memkit.formats.view import CUT, View
from memkit.git.locations import work_tree
from memkit.sources.snapshot import Snapshot
from memkit.tables.context import as_shown
from memkit.tables.deferred import pd
from memkit.tables.frames import TEXT, frame, text_columns
from memkit.tables.public import counterpart
from memkit.text.words import estimate_tokens, listing


def project_folders(snapshot: Snapshot) -> dict[Path, str]:
    """The top folder of each project that an agent could be started in, with its name."""
    stores = sorted((c.store for c in snapshot.whole.stores), key=lambda store: not store.among_code)
    found: dict[Path, str] = {}
    for store in stores:
        if store.base and store.root.is_relative_to(store.base):
            found.setdefault(work_tree(store.base) or store.base, store.project)
    return found


def working_folder(snapshot: Snapshot, given: StrPath | None) -> Path:
    """A folder on disk, or one that starts with a project's name, or one inside the only project."""
    projects, path = project_folders(snapshot), Path(os.path.expanduser(given or "."))
    named = {name: top for top, name in projects.items()}
    if (is_there := path.is_dir()) and any(map(path.resolve().is_relative_to, projects)):
        return path.resolve()
    if path.parts and path.parts[0] in named:
        return named[path.parts[0]].joinpath(*path.parts[1:])
    if len(projects) == 1 and not path.is_absolute():
        top = next(iter(projects))
        if (top / path).is_dir() or any(c.store.read_only for c in snapshot.whole.stores):
            return Path(os.path.normpath(top / path))
    if is_there and (given or not projects):
        return path.resolve()
    raise UsageError(
        f"Name the folder that the agent starts in{f', since {path} is none' if given else ''}. "
        f"It may begin with a project's name: {listing(sorted(named), 12) or 'none is loaded'}."
    )


def session_view(
    snapshot: Snapshot, tool: str, folder: Path, file: StrPath | None, subagent: str | None
) -> View:
    viewer = agent_viewer()
    if tool not in viewer.tools:
        raise UsageError(
            f"{tool!r} is no tool whose text memkit knows. Use one of: {', '.join(viewer.tools)}."
        )
    if subagent and tool != "claude":
        raise UsageError("Only Claude Code has subagents with a memory of their own. Leave `subagent` out.")
    touched = None
    if file:
        # As it would be typed: from the working folder, or else from where the command runs.
        places = [Path(os.path.normpath(start / os.path.expanduser(file))) for start in (folder, Path.cwd())]
        touched = next(
            (place for place in places if place.exists() and place.is_relative_to(folder)), places[0]
        )
    shared = snapshot.origin is not None
    return as_shown(snapshot, viewer.start(snapshot.whole.stores, tool, folder, touched, subagent, shared))


def start_costs(snapshot: Snapshot, folder: StrPath | None, file: StrPath | None) -> pd.DataFrame:
    projects, rows = project_folders(snapshot), []
    for place in [working_folder(snapshot, folder)] if folder or len(projects) < 2 else projects:
        name = next((name for top, name in projects.items() if place.is_relative_to(top)), place.name)
        for tool in agent_viewer().tools:
            view = session_view(snapshot, tool, place, file, None)
            cut = list(view.states.values()).count(CUT)
            rows.append((name, tool, len(view.files), estimate_tokens(view.text), cut))
    shown = {contents.store.project for contents in snapshot.stores}
    schema = {**text_columns("project", "tool"), "files": "int64", "tokens": "int64", "cut": "int64"}
    told = {name for name, _, files, *_ in rows if files} or {row[0] for row in rows}
    return frame(schema, [row for row in rows if row[0] in told and (not snapshot.origin or row[0] in shown)])


def reach_frame(snapshot: Snapshot) -> pd.DataFrame:
    rows = [
        (record.uid, tool, reach, reason)
        for whole, tool, reach, reason in agent_viewer().reach(
            snapshot.whole.stores, snapshot.origin is not None
        )
        if (record := counterpart(snapshot, whole))
    ]
    table = frame(text_columns("uid", "tool", "reach", "reason"), rows)
    reasons = {reason: snapshot.mask(reason) for reason in table["reason"].unique()}
    return table.assign(reason=table["reason"].map(reasons).astype(TEXT))
