"""Puts a session's files, memory and listings together, in the order in which its tool sends them."""

from collections.abc import Iterable
from pathlib import Path

from memkit.formats.instructions import codex
from memkit.formats.instructions.listings.offers import Listing, Offer
from memkit.formats.instructions.places import TOOLS
from memkit.formats.instructions.reach import LISTERS, given_memory
from memkit.formats.instructions.uncounted import uncounted
from memkit.formats.instructions.workspace import Given, Session, Stage, Workspace
from memkit.formats.shared.agents import ALWAYS
from memkit.model.contents import Contents
from memkit.model.view import CUT, LOADED, ON_DEMAND, LoadedFile, View, Viewer, whole_words
from memkit.text.groups import grouped
from memkit.text.words import count


def files_text(workspace: Workspace, tool: str, givens: list[Given]) -> View:
    """Return the text of these files alone."""
    view = View(f"What {TOOLS[tool].label} is told")
    _add_files(view, workspace, givens)
    return view


def session_text(workspace: Workspace, tool: str, session: Session, givens: list[Given]) -> View:
    """Return all that a tool sends, given the files that it loads."""
    stages = grouped((given.stage, given) for given in givens)
    listings = LISTERS[tool](workspace, session)
    memories = list(given_memory(workspace, tool, session.folder, session.subagent))
    common = {contents.store.root for contents, _, _ in given_memory(workspace, tool, session.folder, None)}
    view = files_text(workspace, tool, stages.get(Stage.PROMPT, []))
    # A subagent's own store is part of its system prompt.
    _add_memory(view, workspace, [m for m in memories if m[0].store.root not in common])
    if tool == "codex":
        _add_developer_instructions(view, workspace, session)
    _add_listings(view, workspace, (each for each in listings if each.is_early))
    _add_files(view, workspace, stages.get(Stage.START, []))
    _add_memory(view, workspace, [m for m in memories if m[0].store.root in common])
    _add_files(view, workspace, stages.get(Stage.AFTER_MEMORY, []))
    _add_listings(view, workspace, (each for each in listings if not (each.is_early or each.late)))
    _add_files(view, workspace, stages.get(Stage.ON_READ, []))
    _add_listings(view, workspace, (each for each in listings if each.late))
    view.uncounted = list(uncounted(workspace, tool, session))
    return view


def _add_developer_instructions(view: View, workspace: Workspace, session: Session) -> None:
    """Add the text of Codex's setting. It is in no record, so nothing has decided that it may be published."""
    text = codex.settings_for(workspace, session.folder).get("developer_instructions")
    if text and isinstance(text, str):
        view.say(text, private=True)
        view.files.append(LoadedFile.of("config.toml", text, "the setting `developer_instructions`", True))


def _add_listings(view: View, workspace: Workspace, listings: Iterable[Listing]) -> None:
    for listing in listings:
        listed = [offer for offer in listing.offers if offer.entry]
        if listed:
            gap = "\n\n" if view.parts else ""
            view.say(gap + listing.heading, all(map(_is_private, listed)))
        for offer in listed:
            view.say(f"\n{offer.entry}", _is_private(offer))
        for (folder, is_private), offers in grouped(((o.folder, _is_private(o)), o) for o in listed).items():
            text = "".join(f"\n{offer.entry}" for offer in offers)
            view.files.append(LoadedFile.of(f"{workspace.name(folder)}/", text, _summary(offers), is_private))
        for offer in listing.offers:
            if offer.entry or offer.reach == CUT:
                state = {ALWAYS: LOADED, CUT: CUT}.get(offer.reach, ON_DEMAND)
                view.mark([record for record in offer.file.records if record not in view.states], state)


def _is_private(offer: Offer) -> bool:
    return offer.file.private or bool(offer.file.private_lines())


def _summary(offers: list[Offer]) -> str:
    """Say what a folder's lines in a listing stand for."""
    cut = sum(offer.reach == CUT for offer in offers)
    listed = f"the listing of {count(len(offers), 'file')}"
    if cut:
        return f"{listed}, {cut:,} of them by name only, since it is over its budget"
    return listed


def _add_memory(view: View, workspace: Workspace, memories: list[tuple[Contents, Viewer, str]]) -> None:
    for contents, viewer, reason in memories:
        memory = viewer.view(contents, workspace.stores)
        if memory.text.strip():
            name = workspace.name(contents.store.root / "MEMORY.md")
            gap = "\n\n" if view.parts else ""
            is_private = contents.store.private or contents.files["MEMORY.md"].private
            view.say(f"{gap}Contents of {name}:\n\n", is_private)
            view.parts += memory.parts
            view.files.append(LoadedFile.of(name, memory.text, reason, is_private))
        view.states = memory.states | view.states
        view.budgets += memory.budgets


def _add_files(view: View, workspace: Workspace, givens: list[Given]) -> None:
    texts = dict[Path, list[str]]()
    for given in givens:
        file = given.file
        hidden = given.file.private_lines()
        if given.reach == ALWAYS and given.lines:
            view.say(given.opening if view.parts else given.opening.lstrip("\n"), file.private)
            for at, (number, line) in enumerate(given.lines, 1):
                text = f"{line}\n" if at < len(given.lines) else line
                view.say(
                    text,
                    file.private or number in hidden,
                    whole_words(text) if number == given.cut_at else None,
                )
            texts.setdefault(given.path, []).append("\n".join(line for _, line in given.lines))
        if given.reach != ALWAYS and not given.cut_at:
            continue
        for record in file.records:
            if given.cut_at and record.end_line >= given.cut_at:
                view.states[record] = CUT
            else:
                view.states[record] = LOADED
    first = {given.path: given for given in reversed(givens) if given.lines}
    for path, given in ((path, first[path]) for path in texts):
        reason = given.reason + (f"; cut at line {given.cut_at}" if given.cut_at else "")
        view.files.append(
            LoadedFile.of(workspace.name(path), "".join(texts[path]), reason, given.file.private)
        )
