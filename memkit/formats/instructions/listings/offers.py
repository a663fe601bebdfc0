"""What the tools' listings have in common."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from memkit.formats.instructions.definitions import LIKE_A_SKILL_FILE, SKILL_FILE, name_by_path
from memkit.formats.instructions.workspace import Workspace
from memkit.formats.shared.agents import CUT, NEVER, ON_DEMAND
from memkit.formats.shared.finder import SKIPPED_FOLDERS
from memkit.markdown import frontmatter, strict_yaml
from memkit.model.contents import File

SKILLS = "The skills that the agent can use:"
SUBAGENTS = "The subagents that the agent can start:"
LISTED = "listed at start with its description, and loaded when it is used"
BY_THE_USER = "not listed, so it loads only when the user calls it"
_DEEPEST = 6


@dataclass(frozen=True)
class Offer:
    """One definition, and what a tool does with it."""

    path: Path
    """By the name under which the tool meets it."""
    file: File
    folder: Path
    """The folder of definitions in which the tool found it."""
    name: str
    description: str = ""
    """Of a skill or a command in a listing that has a budget."""
    entry: str = ""
    """Its text in the listing, if it is there."""
    reach: str = ON_DEMAND
    reason: str = LISTED
    fix: str | None = None
    """What to do, if the tool drops or misreads it against its author's intent."""
    rival: "Offer | None" = None
    """The one of the same name that takes its place."""

    @property
    def is_lost(self) -> bool:
        return self.reach == NEVER

    def unlisted(self, reason: str, reach: str = ON_DEMAND) -> "Offer":
        return replace(self, entry="", reach=reach, reason=reason, fix=None)

    def lost(self, reason: str, fix: str | None = None) -> "Offer":
        return replace(self, entry="", reach=NEVER, reason=reason, fix=fix)

    def past_budget(self, entry: str, budget: str) -> "Offer":
        """Return it with what is left of its entry once the listing is full."""
        left = "name only" if entry else "not listed"
        reason = f"{left}, since the listing is over {budget}"
        return replace(self, entry=entry, reach=CUT, reason=reason, fix=None)


class Listing(NamedTuple):
    heading: str
    offers: list[Offer]
    is_early: bool = False
    """It stands before the instruction files."""
    late: bool = False
    """It arrives with the file that is read."""


def offers_in(
    workspace: Workspace, folder: Path, ending: str | tuple[str, ...], depth: int = _DEEPEST
) -> Iterator[Offer]:
    """Yield an offer for each file with this ending, in any case, down to a depth. A folder's files come first."""

    def below(inner: Path, levels: int) -> Iterator[Offer]:
        children = [path for path in workspace.children(inner) if path.name not in SKIPPED_FOLDERS]
        for path in children:
            if path.name.lower().endswith(ending) and (file := workspace.file(path)):
                yield Offer(path, file, folder, name_by_path(path.as_posix()))
        if levels > 1:
            for path in children:
                if not path.name.endswith(ending) and not _leads_back(workspace, path):
                    yield from below(path, levels - 1)

    return below(folder, depth)


def _leads_back(workspace: Workspace, path: Path) -> bool:
    """Tell whether a path is a link to a folder above it, which would be searched without end."""
    if not workspace.children(path):
        return False
    real = workspace.real(path).parts
    return workspace.real(path.parent).parts[: len(real)] == real


def skills_in(workspace: Workspace, folder: Path, deepest: int = _DEEPEST) -> Iterator[Offer]:
    """Yield what seems meant as a skill. Those in a shape that the tool does not read come as lost.

    `deepest` is the most folders that may lie between the skills folder and a skill's file.
    """
    for offer in offers_in(workspace, folder, ".md", 1):
        if not offer.path.stem.isupper():
            fix = f"Move it to {workspace.name(folder / offer.name / SKILL_FILE)}."
            yield offer.lost(f"a skill is a folder with a {SKILL_FILE} in it", fix)
    for offer in offers_in(workspace, folder, LIKE_A_SKILL_FILE):
        depth = len(offer.path.relative_to(folder).parts) - 1
        is_beside_one = offer.path.name != SKILL_FILE and workspace.file(offer.path.with_name(SKILL_FILE))
        if offer.path.name.lower() not in LIKE_A_SKILL_FILE or is_beside_one:
            continue
        if offer.path.name != SKILL_FILE:
            if not is_inside_a_skill(workspace, offer):
                yield offer.lost(f"its file is called {offer.path.name}", f"Rename it to {SKILL_FILE}.")
        elif depth <= deepest:
            yield offer
        elif is_inside_a_skill(workspace, offer):
            yield offer.lost("it lies inside another skill")
        else:
            fix = f"Move its folder to {workspace.name(folder / offer.name)}, or put a symlink to it there."
            yield offer.lost(f"only the folders directly in {workspace.name(folder)} are searched", fix)


def is_inside_a_skill(workspace: Workspace, offer: Offer) -> bool:
    above = (folder for folder in offer.path.parents[1:] if folder.is_relative_to(offer.folder))
    return any(workspace.file(folder / SKILL_FILE) for folder in above)


def first_of_each_name(workspace: Workspace, offers: Iterable[Offer]) -> list[Offer]:
    """Keep the first offer of each name. The later ones are lost to it."""
    first: dict[str, Offer] = {}
    kept = []
    for offer in offers:
        winner = offer if offer.is_lost else first.setdefault(offer.name, offer)
        if winner is not offer:
            reason = f"{workspace.name(winner.path)} has the same name, and takes its place"
            offer = replace(offer.lost(reason), rival=winner)
        kept.append(offer)
    return kept


def strict_fields(file: File) -> dict[str, Any] | None:
    """Return the frontmatter's fields, or None unless it opens the file and is valid YAML."""
    return file.once(_strict_fields)


def _strict_fields(file: File) -> dict[str, Any] | None:
    head = frontmatter.parse(file.text).head if file.text.startswith("---") else None
    fields = strict_yaml.typed(head) if head else None
    return fields if isinstance(fields, dict) else None


def text_field(fields: object, key: str) -> str:
    """Return a field's value if it is text, since the tools take nothing else for a name or a description."""
    value = fields.get(key) if isinstance(fields, dict) else None
    return value.strip() if isinstance(value, str) else ""


def is_true(value: object) -> bool:
    return value is True or value == "true"
