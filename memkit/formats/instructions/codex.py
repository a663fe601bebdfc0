"""What Codex loads."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from memkit.formats.instructions.settings import nested_value
from memkit.formats.instructions.workspace import Given, Loss, Session, Workspace, cut_to
from memkit.formats.shared.agents import ALWAYS, CUT, NEVER
from memkit.text.fields import as_items

CAP = 32_768
_NAMES = ("AGENTS.override.md", "AGENTS.md")


def _folders(workspace: Workspace, folder: Path, own: dict[str, Any]) -> list[Path]:
    """List the folders from the nearest folder with a root marker down to the working one, or that alone."""
    if not workspace.on_disk:
        return workspace.down_to(folder, from_root=True)
    markers = as_items(own.get("project_root_markers", [".git"]))
    chain = workspace.down_to(folder)
    exists = workspace.around.exists
    roots = [at for at, above in enumerate(chain) if any(exists(str(above / name)) for name in markers)]
    return chain[max(roots, default=-1) :]


def settings_for(workspace: Workspace, folder: Path | None = None) -> dict[str, Any]:
    """Gather Codex's settings.

    A folder's own settings count only once its user trusts it. Where Codex is not set up, that is assumed.
    """
    home = workspace.home("codex")
    folder = folder or workspace.root
    own = workspace.settings(home and home / "config.toml")
    is_set_up = home and workspace.around.is_folder(str(home))
    repository = workspace.checkouts(folder)

    def trust(*places: Path) -> Any:
        levels = (
            nested_value(own, "projects", str(place), "trust_level") for place in (*places, *repository)
        )
        return next(filter(None, levels), None)

    folders = _folders(workspace, folder, own)
    settings = dict(own)
    trusted = [inner for inner in folders if not is_set_up or trust(inner, folders[0]) == "trusted"]
    for inner in trusted:
        settings |= workspace.settings(inner / ".codex/config.toml")
    return settings | {"trust": trust(folder), "folders": folders, "trusted": trusted}


def cap_of(settings: dict[str, Any]) -> int:
    cap = settings.get("project_doc_max_bytes")
    return cap if isinstance(cap, int) else CAP


def load(workspace: Workspace, session: Session) -> list[Given]:
    home = workspace.home("codex")
    settings = settings_for(workspace, session.folder)
    own = []
    if home:
        own = [given for name in _NAMES for given in workspace.given(home / name, "your own file")]
    givens = [given for given in own if given.file.text.strip()][:1]
    opening = "\n\n--- project-doc ---\n\n" if givens else "\n\n"
    room = cap_of(settings)
    fallbacks = as_items(settings.get("project_doc_fallback_filenames"))
    names = [*_NAMES, *(name for name in fallbacks if "/" not in name)]
    for folder in settings["folders"]:
        for given in _one_of(workspace, folder, names):
            if given.reach == ALWAYS and settings["trust"] == "untrusted":
                loss = Loss("Trust the project in ~/.codex/config.toml.")
                given = given.withheld(NEVER, "your Codex settings mark this project as untrusted", loss)
            elif given.reach == ALWAYS and room <= 0:
                given = replace(given.withheld(CUT, "the files above it use up Codex's cap"), cut_at=1)
            elif given.reach == ALWAYS and given.file.text.strip():
                given = replace(cut_to(given, room), opening=opening)
                room -= len(given.file.data)
                opening = "\n\n"
            givens.append(given)
    return givens


def _one_of(workspace: Workspace, folder: Path, names: list[str]) -> list[Given]:
    """Return the first of these files that exists, even if it is empty."""
    found = [
        given
        for name in names
        for given in workspace.given(folder / name, "in the working folder or above it")
    ]
    if not found:
        is_used = ".codex/config.toml" in (workspace.own.settings if workspace.own else ())
        fix = None
        if is_used:
            fix = "Link AGENTS.md to it, or add it to `project_doc_fallback_filenames`."
        return workspace.never(folder / "CLAUDE.md", "Codex reads AGENTS.md, and there is none", fix)
    first, *hidden = found
    loss = Loss(f"Remove {first.path.name}, or move what it says into AGENTS.md.")
    reason = f"{workspace.name(first.path)} takes its place"
    return [
        first,
        *(
            g.withheld(NEVER, reason, loss if g.path.name in _NAMES else None)
            for g in hidden
            if g.file is not first.file
        ),
    ]
