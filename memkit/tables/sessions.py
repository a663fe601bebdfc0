"""Where a coding agent starts, and what it is told there."""

from __future__ import annotations

import os
from pathlib import Path

from memkit.errors import UsageError
from memkit.formats.shared.agents import agent_viewer
from memkit.git.locations import work_tree
from memkit.model.view import View
from memkit.sources.snapshot import Snapshot
from memkit.storage.folders import StrPath
from memkit.text.words import listing


def project_folders(snapshot: Snapshot) -> dict[Path, str]:
    """Return the top folder of each project that an agent could be started in, with its name."""
    stores = sorted((c.store for c in snapshot.stores), key=lambda store: not store.among_code)
    found: dict[Path, str] = {}
    for store in stores:
        if store.base and store.root.is_relative_to(store.base):
            found.setdefault(work_tree(store.base) or store.base, store.project)
    return found


def working_folder(projects: dict[Path, str], given: StrPath | None, may_be_absent: bool) -> Path:
    """Find a folder on disk, or one that starts with a project's name, or one inside the only project.

    In a remote source or a past version, a folder `may_be_absent` from the disk.
    """
    path = Path(os.path.expanduser(given or "."))
    named = {name: top for top, name in projects.items()}
    is_there = path.is_dir()
    if is_there and any(map(path.resolve().is_relative_to, projects)):
        return path.resolve()
    if path.parts and path.parts[0] in named:
        return named[path.parts[0]].joinpath(*path.parts[1:])
    if len(projects) == 1 and not path.is_absolute():
        top = next(iter(projects))
        if (top / path).is_dir() or may_be_absent:
            return Path(os.path.normpath(top / path))
    if is_there and (given or not projects):
        return path.resolve()
    raise UsageError(
        f"Name the folder that the agent starts in{f', since {path} is none' if given else ''}. "
        f"It may begin with a project's name: {listing(sorted(named), 12) or 'none is loaded'}."
    )


def session_view(
    snapshot: Snapshot, tool: str, folder: Path, file: StrPath | None, subagent: str | None, shared: bool
) -> View:
    """Work out a session's text. If `shared`, it is a teammate's session, which has no personal files."""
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
    return viewer.start(snapshot.stores, tool, folder, touched, subagent, shared)
