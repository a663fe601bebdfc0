"""What Codex loads."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from memkit.formats.agents import ALWAYS, CUT, NEVER
from memkit.formats.instructions.workspace import Given, Loss, Session, Workspace, cut_to, nested_value
from memkit.text.fields import as_items

CAP = 32_768
_NAMES = ("AGENTS.override.md", "AGENTS.md")


def settings_for(workspace: Workspace) -> dict[str, Any]:
    """A project's own settings count only once its user trusts it. Of others' machines, that is assumed."""
    home = workspace.home("codex")
    own = workspace.settings(home and home / "config.toml")
    trust = nested_value(own, "projects", str(workspace.root), "trust_level")
    is_trusted = trust == "trusted" or (trust is None and not own)
    return (
        own
        | (workspace.settings(workspace.root / ".codex/config.toml") if is_trusted else {})
        | {"trust": trust}
    )


def cap_of(settings: dict[str, Any]) -> int:
    cap = settings.get("project_doc_max_bytes")
    return cap if isinstance(cap, int) else CAP


def load(workspace: Workspace, session: Session) -> list[Given]:
    home, settings = workspace.home("codex"), settings_for(workspace)
    own = [
        g
        for name in (_NAMES if home else ())
        for g in workspace.given(Path(home or "", name), "your own file")
    ]
    givens = [given for given in own if given.file.text.strip()][:1]
    opening, room = "\n\n--- project-doc ---\n\n" if givens else "", cap_of(settings)
    in_repository = not workspace.on_disk or (workspace.root / ".git").exists()
    names = [*_NAMES, *as_items(settings.get("project_doc_fallback_filenames"))]
    for folder in workspace.down_to(session.folder, from_root=True) if in_repository else [session.folder]:
        for given in _one_of(workspace, folder, names):
            if given.reach == ALWAYS and settings["trust"] == "untrusted":
                loss = Loss("Trust the project in ~/.codex/config.toml.")
                given = given.withheld(NEVER, "your Codex settings mark this project as untrusted", loss)
            elif given.reach == ALWAYS and room <= 0:
                given = replace(given.withheld(CUT, "the files above it use up Codex's cap"), cut_at=1)
            elif given.reach == ALWAYS and given.file.text.strip():
                given, room, opening = (
                    replace(cut_to(given, room), opening=opening),
                    room - len(given.file.data),
                    "\n\n",
                )
            givens.append(given)
    return givens


def _one_of(workspace: Workspace, folder: Path, names: list[str]) -> list[Given]:
    """The first that exists, even if it is empty."""
    found = [
        given
        for name in names
        for given in workspace.given(folder / name, "in the working folder or above it")
    ]
    if not found:
        is_used = ".codex/config.toml" in (workspace.own.settings if workspace.own else ())
        fix = "Link AGENTS.md to it, or add it to `project_doc_fallback_filenames`." if is_used else None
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
