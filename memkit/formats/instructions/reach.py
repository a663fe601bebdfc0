"""How each record reaches each tool, found by starting the tool in every folder that has instructions."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from memkit.formats import FORMATS
from memkit.formats.instructions import claude, codex, copilot, cursor, gemini
from memkit.formats.instructions.definitions import SKILL_FILE, place_of
from memkit.formats.instructions.listings import claude as claude_listing
from memkit.formats.instructions.listings import codex as codex_listing
from memkit.formats.instructions.listings import copilot as copilot_listing
from memkit.formats.instructions.listings import cursor as cursor_listing
from memkit.formats.instructions.listings import gemini as gemini_listing
from memkit.formats.instructions.listings.offers import Listing, Offer
from memkit.formats.instructions.places import NEAR_MISSES, TOOLS, owner_of
from memkit.formats.instructions.workspace import ANY_FILE, Given, Session, Workspace
from memkit.formats.shared.agents import ALWAYS, CONDITIONAL, CUT, NEVER, ON_DEMAND, REACHES, ByTool, Verdict
from memkit.git.locations import work_tree
from memkit.model.contents import Contents, File
from memkit.model.record import DEFINITIONS, SKILL, Record
from memkit.model.view import LOADED, Viewer
from memkit.storage.cache import once_in_a_run
from memkit.text.groups import grouped

LOADERS: dict[str, Callable[[Workspace, Session], list[Given]]] = {
    "claude": claude.load,
    "codex": codex.load,
    "gemini": gemini.load,
    "cursor": cursor.load,
    "copilot": copilot.load,
}
LISTERS: dict[str, Callable[[Workspace, Session], list[Listing]]] = {
    "claude": claude_listing.listings,
    "codex": codex_listing.listings,
    "gemini": gemini_listing.listings,
    "cursor": cursor_listing.listings,
    "copilot": copilot_listing.listings,
}
_InOrder = dict[str, list[Verdict]]
"""For each tool, the verdicts on a store's records."""
_PATH = re.compile(r"[\w.@/-]*[\w/]")


def workspace_around(folder: Path, stores: Sequence[Contents], shared: bool = False) -> Workspace:
    above = {folder, *folder.parents}
    around = [contents.store for contents in stores if contents.store.base in above]
    own = max(
        (s for s in around if s.format == "instructions"), key=lambda s: len(s.root.parts), default=None
    )
    root = work_tree(folder) or (own.root if own else folder)
    if own and own.root.is_relative_to(root):
        root = own.root
    on_disk = not any(store.read_only for store in around)
    return _workspace(root, stores, on_disk, shared)


def of_a_teammate(workspace: Workspace) -> Workspace:
    return _workspace(workspace.root, workspace.stores, workspace.on_disk, shared=True)


def _workspace(root: Path, stores: Sequence[Contents], on_disk: bool, shared: bool) -> Workspace:
    make = partial(Workspace, root, stores, on_disk, shared)
    return once_in_a_run((Workspace, root, on_disk, shared, *stores), make)


def projects_in(workspace: Workspace) -> list["Project"]:
    """Return the project as each tool sees it. All who ask share what has been worked out."""
    projects: list[Project] = workspace.known.setdefault(
        Project, [Project(workspace, tool) for tool in LOADERS]
    )
    return projects


def given_memory(
    workspace: Workspace, tool: str, folder: Path, subagent: str | None
) -> Iterator[tuple[Contents, Viewer, str]]:
    """Yield the stores whose index the tool loads by itself. On this machine, also one that was not loaded."""
    around = workspace.around
    for format, place, reason in around.memory_places(tool, str(folder), subagent or ""):
        root = workspace.real(place)
        contents = around.loaded_memory(str(root))
        if contents is None and workspace.on_disk:
            contents = around.memory_on_disk(format, str(root))
        viewer = FORMATS[format].viewer
        if contents and viewer and (workspace.on_disk or root.is_relative_to(workspace.root)):
            yield contents, viewer, reason


class Project:
    """One tool in one project."""

    def __init__(self, workspace: Workspace, tool: str) -> None:
        self.workspace = workspace
        self.tool = tool

    @cached_property
    def at_start(self) -> list[Given]:
        return LOADERS[self.tool](self.workspace, Session(self.workspace.root))

    @cached_property
    def everywhere(self) -> list[Given]:
        """What a start at the root gives, then what work in each deeper folder adds."""
        root = self.workspace.root
        owners = filter(None, map(owner_of, self.workspace.own_paths))
        folders = {folder for _, folder in owners}
        givens = list(self.at_start)
        seen = {(given.path, given.reach) for given in self.at_start}
        for name in sorted(folders - {""}):
            # Codex never looks below its working folder. The others do, once they work on a file there.
            if self.tool == "codex":
                session = Session(root / name)
                when = f"only when started in {name}/"
            else:
                session = Session(root, root / name / ANY_FILE)
                when = f"once a file in {name}/ is read"
            for given in LOADERS[self.tool](self.workspace, session):
                if (given.path, given.reach) not in seen:
                    seen.add((given.path, given.reach))
                    givens.append(
                        replace(given, reach=CONDITIONAL, reason=when) if given.reach == ALWAYS else given
                    )
        return givens

    @cached_property
    def best(self) -> dict[File, Given]:
        """For each file, the surest way in which it arrives."""
        ranked = sorted(self.everywhere, key=lambda given: (REACHES.index(given.reach), not given.lines))
        return {given.file: given for given in reversed(ranked)}

    @cached_property
    def offers_at_start(self) -> list[Offer]:
        return self._offers_from(self.workspace.root)

    @cached_property
    def offers(self) -> list[Offer]:
        """What a start at the root lists, then what a start in each deeper folder with definitions adds."""
        places = filter(None, map(place_of, (f"{path}/{ANY_FILE}" for path in self.workspace.own_paths)))
        offers = list(self.offers_at_start)
        seen = {offer.path for offer in offers}
        for name in sorted({place.above for place in places} - {""}):
            for offer in self._offers_from(self.workspace.root / name):
                if offer.path not in seen:
                    seen.add(offer.path)
                    offers.append(self._in_subfolder(offer, name))
        return offers

    def _offers_from(self, folder: Path) -> list[Offer]:
        return [
            offer for each in LISTERS[self.tool](self.workspace, Session(folder)) for offer in each.offers
        ]

    def _in_subfolder(self, offer: Offer, folder: str) -> Offer:
        if not offer.entry:
            return offer
        if self.tool == "claude" and offer.path.name == SKILL_FILE:
            return offer.unlisted(f"listed once a file in {folder}/ is read", CONDITIONAL)
        return offer.unlisted(f"listed only when started in {folder}/", CONDITIONAL)

    @cached_property
    def best_offers(self) -> dict[File, Offer]:
        """For each definition, the surest way in which it is offered."""
        ranked = sorted(self.offers, key=lambda offer: (offer.is_lost, not offer.entry))
        return {offer.file: offer for offer in reversed(ranked)}

    def of_definition(self, record: Record, file: File) -> Verdict:
        given = self.best.get(file)
        if given and given.reach != NEVER:
            return given.reach, given.reason
        offer = self.best_offers.get(file)
        if offer:
            return offer.reach, offer.reason
        if record.kind == SKILL and self._is_in_reach_of_a_skill(file):
            return ON_DEMAND, "a skill points to it"
        return NEVER, f"{TOOLS[self.tool].label} does not look for a {record.kind} there"

    def _is_in_reach_of_a_skill(self, file: File) -> bool:
        """Tell whether a file lies in a skill that is offered, or in a folder that its skills share."""
        for folder in (file.store.root / file.path).parents:
            skill = self.workspace.file(folder / SKILL_FILE)
            if skill:
                return skill in self.best_offers and not self.best_offers[skill].is_lost
            if folder.name == "skills":
                return any(
                    self.workspace.real(offer.folder) == folder for offer in self.offers if offer.entry
                )
        return False

    @cached_property
    def mentions(self) -> dict[str, str]:
        """The paths that the loaded text names, each with the file that names it."""
        loaded = [given for given in reversed(self.at_start) if given.lines]
        return {
            path.removeprefix("@").removeprefix("./").rstrip("/"): self.workspace.name(given.path)
            for given in loaded
            for _, line in given.lines
            for path in _PATH.findall(line)
            if "/" in path or path.endswith(".md")
        }

    def of_instruction(self, record: Record, file: File) -> Verdict:
        if record.kind in DEFINITIONS:
            return self.of_definition(record, file)
        given = self.best.get(file)
        label = TOOLS[self.tool].label
        if given and given.cut_at and record.end_line >= given.cut_at:
            return (
                CUT,
                given.reason
                if given.reach == CUT
                else f"it lies past {label}'s cap, from line {given.cut_at}",
            )
        if (not given or given.reach == NEVER) and (by := self.mentions.get(record.path)):
            return ON_DEMAND, f"it is not loaded, but {by} names it"
        if given:
            return (given.reach, given.reason)
        if record.path in NEAR_MISSES:
            return NEVER, f"its name is not {NEAR_MISSES[record.path]}"
        return (NEVER, f"{label} does not read this file")

    def of_store(self, contents: Contents) -> list[Verdict]:
        """List the verdicts on a store's records, in their order."""
        if contents.store.format == "instructions":
            return [self.of_instruction(r, file) for file in contents.files.values() for r in file.records]
        verdicts = self.of_memory(contents)
        return [verdicts[record] for record in contents.records]

    def of_memory(self, contents: Contents) -> dict[Record, Verdict]:
        store = contents.store
        workspace = self.workspace
        format = FORMATS[contents.store.format]
        imported = {
            file: given
            for file in contents.files.values()
            if (given := self.best.get(file)) and given.reach != NEVER
        }
        whole = {
            record: (given.reach, given.reason) for file, given in imported.items() for record in file.records
        }
        for subagent in dict.fromkeys([None, store.root.name]):
            for loaded, viewer, reason in given_memory(workspace, self.tool, workspace.root, subagent):
                if loaded is contents:
                    shown = _shown(
                        contents, viewer, workspace.stores, CONDITIONAL if subagent else ALWAYS, reason
                    )
                    return _with_topics(contents, shown | whole)
        if whole:
            return _with_topics(contents, whole)
        inner = workspace.name(store.root)
        by = next((by for path, by in self.mentions.items() if f"{path}/".startswith(f"{inner}/")), None)
        if by:
            return dict.fromkeys(
                contents.records, (ON_DEMAND, f"it is not loaded, but {by} names its folder")
            )
        if self.tool == "claude" and "memkit hook run" in self._hook_settings:
            reason = "memkit's hook briefs each session on it, as far as there is room"
            return dict.fromkeys(contents.records, (CONDITIONAL, reason))
        own = format.finder.why_not_given(self.tool, store)
        return dict.fromkeys(
            contents.records, (NEVER, own or f"{TOOLS[self.tool].label} does not read {format.label} memory")
        )

    @cached_property
    def _hook_settings(self) -> str:
        home = self.workspace.home("claude")
        folder = self.workspace.root / ".claude"
        paths = (folder / "settings.json", folder / "settings.local.json", home and home / "settings.json")
        return "".join(map(self.workspace.text, paths))


def _shown(
    contents: Contents, viewer: Viewer, stores: Sequence[Contents], reach: str, reason: str
) -> dict[Record, Verdict]:
    states = viewer.view(contents, stores).states
    verdicts = {LOADED: (reach, reason), CUT: (CUT, "it lies past the limit of what is loaded")}
    return {record: verdicts[states[record]] for record in contents.records if states.get(record) in verdicts}


def _with_topics(contents: Contents, verdicts: dict[Record, Verdict]) -> dict[Record, Verdict]:
    """Add the reach of the notes that are not loaded.

    An agent opens only what it knows of, so a topic is on demand only if loaded text leads to it.
    """
    reader = FORMATS[contents.store.format].reader
    known = reader.led_to(contents, [record for record, (reach, _) in verdicts.items() if reach != CUT])
    listed = reader.led_to(contents, list(verdicts))

    def verdict(record: Record) -> Verdict:
        if known is None or record.path in known:
            return ON_DEMAND, "the agent can look it up" if known is None else "loaded text leads to it"
        if listed and record.path in listed:
            return CUT, "the only index line that leads to it is cut off"
        return NEVER, "nothing that is loaded leads to it"

    return {record: verdicts.get(record) or verdict(record) for record in contents.records}


def all_verdicts(stores: Sequence[Contents], shared: bool) -> Iterator[tuple[Contents, ByTool]]:
    around = {c: workspace_around(c.store.base or c.store.root, stores, shared) for c in stores}
    found: dict[Contents, _InOrder] = {}
    for own in grouped((workspace.root, contents) for contents, workspace in around.items()).values():
        workspace = around[own[0]]
        work = partial(_verdicts_in, workspace, own)
        keys = tuple(contents.key for contents in own)
        found.update(zip(own, workspace.recall("reach", keys, list[_InOrder], work), strict=True))
    for contents in stores:
        store = contents.store
        format = FORMATS[store.format]
        by_tool = {
            tool: dict(zip(contents.records, own, strict=True)) for tool, own in found[contents].items()
        }
        if format.viewer and store.format not in (*LOADERS, "instructions"):
            shown = _shown(contents, format.viewer, stores, ALWAYS, f"{format.label} loads it at start")
            by_tool[store.format] = _with_topics(contents, shown)
        yield contents, by_tool


def _verdicts_in(workspace: Workspace, stores: list[Contents]) -> list[_InOrder]:
    projects = projects_in(workspace)
    return [{project.tool: project.of_store(contents) for project in projects} for contents in stores]
