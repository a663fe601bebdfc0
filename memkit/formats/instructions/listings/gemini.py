"""What Gemini CLI lists."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from memkit.formats.instructions.gemini_settings import GeminiSettings
from memkit.formats.instructions.listings.offers import (
    BY_THE_USER,
    SKILLS,
    SUBAGENTS,
    Listing,
    Offer,
    first_of_each_name,
    offers_in,
    skills_in,
    strict_fields,
    text_field,
)
from memkit.formats.instructions.workspace import Session, Workspace
from memkit.formats.shared.agents import CONDITIONAL
from memkit.markdown import frontmatter
from memkit.text.fields import Fields, as_items

_SUBAGENT_KEYS = frozenset(
    "kind name description display_name tools mcp_servers model temperature max_turns timeout_mins".split()
)


def listings(workspace: Workspace, session: Session) -> list[Listing]:
    settings = GeminiSettings(workspace, session.folder)
    own = [*settings.extensions, *filter(None, [settings.home])]
    project = session.folder / ".gemini"
    commands = [
        offer.unlisted(BY_THE_USER)
        for top in (*own, project)
        for offer in offers_in(workspace, top / "commands", ".toml")
    ]
    subagents = [offer for top in own for offer in _subagents(workspace, top)]
    if project != settings.home:
        subagents += map(_awaiting_approval, _subagents(workspace, project))
    subagents = first_of_each_name(workspace, subagents)
    return [
        Listing(SUBAGENTS, subagents, is_early=True),
        Listing(SKILLS, _skills(workspace, session, settings), is_early=True),
        Listing("", commands),
    ]


def _awaiting_approval(offer: Offer) -> Offer:
    if offer.is_lost:
        return offer
    return offer.unlisted("listed once each user has approved it", CONDITIONAL)


def _subagents(workspace: Workspace, top: Path) -> Iterator[Offer]:
    for offer in offers_in(workspace, top / "agents", ".md", depth=1):
        fields = strict_fields(offer.file) or {}
        name, description = (text_field(fields, key) for key in ("name", "description"))
        if offer.name.startswith("_") or (not fields and offer.name.isupper()):
            yield offer.lost("it is no subagent")
        elif not (re.fullmatch(r"[a-z0-9_-]+", name) and description):
            fix = "Give it valid YAML frontmatter with a `description`, and a `name` in small letters."
            yield offer.lost("a subagent needs a `name` and a `description`", fix)
        elif unknown := sorted(fields.keys() - _SUBAGENT_KEYS):
            yield offer.lost(f"it has the unknown key `{unknown[0]}`", "Remove that key.")
        elif any(tool != tool.lower() for tool in as_items(fields.get("tools"))):
            yield offer.lost("its `tools` are not Gemini CLI's", "Name tools such as `read_file`.")
        else:
            yield replace(offer, name=name, entry=f"- {name} -> {description}")


def _skills(workspace: Workspace, session: Session, settings: GeminiSettings) -> list[Offer]:
    """List the skills. A later folder's takes the place, and the position, of an earlier one of its name."""
    homes = [settings.home, settings.home and settings.home.parent / ".agents"]
    project = [session.folder / ".gemini", session.folder / ".agents"]
    disabled = [name.lower() for name in settings.merged("skills", "disabled")]
    offers = []
    for top in dict.fromkeys(filter(None, [*settings.extensions, *homes, *project])):
        found = sorted(skills_in(workspace, top / "skills", deepest=1), key=_as_globbed, reverse=True)
        for offer in found:
            offer = offer if offer.is_lost else _skill(offer)
            if top in project and not settings.is_trusted:
                offer = offer.lost("you have not trusted this folder")
            elif offer.name.lower() in disabled:
                offer = offer.lost("the setting `skills.disabled` names it")
            if not offer.path.parent.name.startswith("."):
                offers.append(offer)
    positions = list(dict.fromkeys(offer.name for offer in offers if offer.entry))
    kept = first_of_each_name(workspace, reversed(offers))
    return sorted(kept, key=lambda offer: positions.index(offer.name) if offer.entry else 0)


def _as_globbed(offer: Offer) -> tuple[bool, Path]:
    return offer.path.parent == offer.folder, offer.path


def _skill(offer: Offer) -> Offer:
    """Write a skill's entry. Where YAML fails, Gemini CLI reads the frontmatter line by line, as memkit does."""
    fields = Fields(frontmatter.parse(offer.file.text).fields if offer.file.text.startswith("---") else {})
    name = re.sub(r"""[:\\/<>*?"|]""", "-", fields.text("name"))
    description = fields.raw.get("description")
    if not (name and description):
        fix = "Start the file with frontmatter that has both."
        return offer.lost("a skill needs a `name` and a `description`", fix)
    entry = (
        f"  <skill>\n    <name>{name}</name>\n    <description>{description}</description>\n"
        f"    <location>{offer.path.relative_to(offer.folder.parents[1]).as_posix()}</location>\n  </skill>"
    )
    return replace(offer, name=name, entry=entry)
