from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from memkit.formats.oacp.layout import (
    ORG_FILES,
    ORG_FOLDER,
    PROJECT_FILES,
    RECENT,
    RECENT_CHARACTERS,
    home_of,
    is_org,
)
from memkit.model.contents import Contents, File
from memkit.model.view import CUT, Budget, Option, View, Viewer, numbered
from memkit.text.dates import stamp

RECALL_CHARACTERS = 8000


class OacpViewer(Viewer):
    options: Mapping[str, Option] = {
        "recall": Option("the output of `agent-memory recall`", bool),
        "limit": Option("recall's characters", int),
    }

    def view(self, contents: Contents, loaded: Sequence[Contents] = (), **options: Any) -> View:
        project = None if is_org(contents.store) else contents
        root = home_of(contents.store) / ORG_FOLDER
        org = next(
            (other for other in loaded if other.store.format == "oacp" and other.store.root == root), None
        )
        if options:
            view = _recall(contents, project, org, options.get("limit", RECALL_CHARACTERS))
        else:
            view = _session_start(project, org)
        view.rest_on_demand(contents)
        return view


def _session_start(project: Contents | None, org: Contents | None) -> View:
    view = View("What an OACP agent reads at the start of a session")
    for contents, names, limit in ((org, [RECENT], RECENT_CHARACTERS), (project, PROJECT_FILES, None)):
        if contents is None:
            continue
        for file in (contents.files[name] for name in names if contents.text(name).strip()):
            view.say("\n" if view.parts else "")
            view.quote(file, numbered(file.text), file.text.rstrip("\n"))
            view.say("\n", file.private)
        size = sum(len(contents.text(name)) for name in names)
        view.budgets.append(Budget(contents.store.name, size, limit, "characters"))
    return view


def _recall(contents: Contents, project: Contents | None, org: Contents | None, limit: int) -> View:
    """Return the output of `agent-memory recall`, character for character."""
    home = home_of(contents.store)
    name = project.store.root.parent.name if project else None
    opening = "agent-memory recall: home {}, " + (
        f"project {name}".replace("{", "{{").replace("}", "}}") if name else "no project"
    )
    opening += f"; content follows in manifest order, cut at {limit} characters.\n"
    pieces: list[tuple[str, File | None, str | None]] = [
        (opening.format(home), None, opening.format("<home>"))
    ]
    if name:
        warnings = []
    else:
        warnings = [
            "no project resolved; pass --project or bind the repository with `agent-memory init --repo .`"
        ]
    folder = f"projects/{name}/memory"
    manifest = [(project, folder, file) for file in PROJECT_FILES if name] + [
        (org, ORG_FOLDER, file) for file in ORG_FILES
    ]
    for store, prefix, path in manifest:
        if store is None or (file := store.files.get(path)) is None:
            warnings.append(f"{prefix}/{path}: missing")
            continue
        pieces += [
            (f"\n--- {prefix}/{path} ({len(file.data)} bytes, modified {_modified(file)}) ---\n", None, None),
            (file.data.decode(errors="replace").rstrip("\n") + "\n", file, None),
        ]
    excluded = [f"{ORG_FOLDER}/events/", f"{ORG_FOLDER}/debriefs/", *([f"{folder}/archive/"] if name else [])]
    closing = f"\nExcluded by default: {', '.join(excluded)}\n"
    if warnings:
        closing += "Warnings:\n" + "".join(f"  - {warning}\n" for warning in warnings)
    return _cut([*pieces, (closing, None, None)], max(limit, 0), contents.store.name)


def _cut(pieces: list[tuple[str, File | None, str | None]], limit: int, store: str) -> View:
    view = View("The output of `agent-memory recall`")
    size = sum(len(text) for text, _, _ in pieces)
    notice = (
        f"\n[agent-memory: recall cut at {limit} characters; "
        "raise --max-chars or read the remaining files directly]\n"
    )
    if size <= limit:
        notice = ""
    elif len(notice) >= limit:
        notice = "[cut]\n"[:limit]
    room = limit - len(notice)
    for text, file, public in pieces:
        if file is None:
            view.say(text[:room], public=public and public[:room])
        elif room:
            view.quote(file, numbered(text), text[:room])
        else:
            view.mark(file.records, CUT)
        room = max(0, room - len(text))
    view.say(notice)
    view.budgets = [Budget(store, size, limit, "characters")]
    return view


def _modified(file: File) -> str:
    try:
        return stamp(datetime.fromtimestamp((file.store.root / file.path).stat().st_mtime, UTC))
    except OSError:
        return "unknown"


VIEWER = OacpViewer()
