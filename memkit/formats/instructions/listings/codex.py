"""What Codex lists."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from memkit.formats.instructions.claude_rules import claude_fields
from memkit.formats.instructions.codex import settings_for
from memkit.formats.instructions.listings.offers import (
    BY_THE_USER,
    SKILLS,
    SUBAGENTS,
    Listing,
    Offer,
    first_of_each_name,
    offers_in,
    skills_in,
    text_field,
)
from memkit.formats.instructions.settings import nested_value, parse_settings
from memkit.formats.instructions.workspace import Session, Workspace
from memkit.markdown import strict_yaml
from memkit.text.limits import UnreadableError
from memkit.text.words import one_line

_BUDGET = 5440
"""In tokens of four bytes: 2% of the default model's window."""
_BUNDLED = {False: 50, True: 440}
"""What Codex's own skills take of it, without and with their descriptions."""
_LONGEST_DESCRIPTION = 1024
POLICY_FILE = "agents/openai.yaml"


def listings(workspace: Workspace, session: Session) -> list[Listing]:
    settings = settings_for(workspace, session.folder)
    return [
        Listing(SUBAGENTS, _subagents(workspace, settings), is_early=True),
        Listing(SKILLS, _skills(workspace, settings), is_early=True),
    ]


def _subagents(workspace: Workspace, settings: dict[str, Any]) -> list[Offer]:
    offers = []
    for top in filter(
        None, [*(f / ".codex" for f in reversed(settings["folders"])), workspace.home("codex")]
    ):
        for offer in offers_in(workspace, top / "agents", ".toml"):
            fields = parse_settings(offer.path.name, offer.file.text)
            name, description = (text_field(fields, key) for key in ("name", "description"))
            if top != workspace.home("codex") and top.parent not in settings["trusted"]:
                offers.append(offer.lost("you have not trusted this project"))
            elif name and description and text_field(fields, "developer_instructions"):
                offers.append(replace(offer, name=name, entry=f"{name}: {{\n{description}\n}}"))
            else:
                # It may hold only the settings of a role, which `config.toml` names and describes.
                fix = None if settings.get("agents") else "Give it all three."
                offers.append(offer.lost("it lacks `name`, `description` or `developer_instructions`", fix))
    return sorted(first_of_each_name(workspace, offers), key=lambda offer: offer.name)


def _skills(workspace: Workspace, settings: dict[str, Any]) -> list[Offer]:
    """List the project's skills and then the user's, each by name. Two of one name are both listed."""
    project = [folder / name for name in (".codex", ".agents") for folder in settings["folders"]]
    own = list(filter(None, map(workspace.home, ("codex", "agents"))))
    offers = [
        offer
        for tops in ([top for top in project if top not in own], own)
        for offer in sorted(_skills_below(workspace, tops, settings), key=lambda o: (o.name, o.path))
    ]
    first = {offer.file: offer for offer in reversed(offers)}
    has_descriptions = nested_value(settings, "features", "omit_skill_descriptions") is False
    return _within_budget([offer for offer in offers if first[offer.file] is offer], has_descriptions)


def _skills_below(workspace: Workspace, tops: list[Path], settings: dict[str, Any]) -> Iterator[Offer]:
    entries = nested_value(settings, "skills", "config")
    if not isinstance(entries, list):
        entries = []
    disabled = [nested_value(entry, "path") for entry in entries if nested_value(entry, "enabled") is False]
    for offer in (offer for top in tops for offer in skills_in(workspace, top / "skills")):
        if any(part.startswith(".") for part in offer.path.relative_to(offer.folder).parts):
            continue
        fields = claude_fields(offer.file.text)
        description = one_line(text_field(fields, "description"))
        if offer.is_lost:
            yield offer
        elif not description or offer.file.data.startswith(b"\xef\xbb\xbf"):
            fix = "Start the file with frontmatter that has a `description`, and no byte-order mark."
            yield offer.lost("no description can be read from its frontmatter", fix)
        elif str(offer.path) in disabled:
            yield offer.lost("your settings turn it off")
        elif _is_only_explicit(workspace, offer):
            yield offer.unlisted(BY_THE_USER)
        else:
            offer = replace(offer, name=text_field(fields, "name") or offer.name, description=description)
            yield replace(offer, entry=_entry(offer, 0))


def _is_only_explicit(workspace: Workspace, offer: Offer) -> bool:
    text = workspace.text(offer.path.parent / POLICY_FILE)
    try:
        return (
            bool(text)
            and nested_value(strict_yaml.typed(text), "policy", "allow_implicit_invocation") is False
        )
    except UnreadableError:
        return False


def _entry(offer: Offer, longest: int) -> str:
    """Write an offer's line. Codex abbreviates each folder of skills, as in `r1`."""
    description = offer.description[:longest]
    if longest == _LONGEST_DESCRIPTION < len(offer.description):
        description = f"{description[:-3]}..."
    place = f"(file: r1/{offer.path.relative_to(offer.folder).as_posix()})"
    return " ".join(filter(None, [f"- {offer.name}:", description, place]))


def _cost(entry: str) -> int:
    return math.ceil((len(entry.encode()) + 1) / 4)


def _within_budget(offers: list[Offer], has_descriptions: bool) -> list[Offer]:
    """Shorten all descriptions alike until the listing fits, and then drop the skills that still do not."""
    room = _BUDGET - _BUNDLED[has_descriptions]
    longest = _LONGEST_DESCRIPTION if has_descriptions else 0
    while longest and sum(_cost(_entry(offer, longest)) for offer in offers if offer.entry) > room:
        longest -= 8
    fitted = []
    for offer in offers:
        if offer.entry:
            offer = replace(offer, entry=_entry(offer, longest))
            room -= _cost(offer.entry)
            if room < 0:
                offer = offer.past_budget("", f"its budget of {_BUDGET:,} tokens")
            elif not longest:
                offer = replace(offer, reason="name only: Codex lists a skill's name and path")
        fitted.append(offer)
    return fitted
