"""What Copilot's command-line client lists."""

import re
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any

from memkit.formats.instructions.copilot import rules_at_start
from memkit.formats.instructions.definitions import SKILL_FILE
from memkit.formats.instructions.listings.offers import (
    BY_THE_USER,
    SKILLS,
    SUBAGENTS,
    Listing,
    Offer,
    first_of_each_name,
    is_inside_a_skill,
    offers_in,
    skills_in,
    strict_fields,
    text_field,
)
from memkit.formats.instructions.workspace import Session, Workspace, once
from memkit.formats.shared.agents import CONDITIONAL
from memkit.markdown import frontmatter
from memkit.markdown.blocks import split_blocks
from memkit.model.contents import File
from memkit.text.encoding import utf16_length
from memkit.text.words import one_line

_BUDGET = 15_000
_BUNDLED = 870
"""What Copilot's own skills take of it. They stand after the user's skills, and before the commands."""
_LONGEST_DESCRIPTION = 1024


def listings(workspace: Workspace, session: Session) -> list[Listing]:
    upwards = workspace.down_to(session.folder, from_root=True)[::-1]
    prompts = offers_in(workspace, workspace.root / ".github/prompts", ".prompt.md")
    return [
        Listing(SUBAGENTS, _subagents(workspace, upwards), is_early=True),
        Listing(SKILLS, _skills(workspace, upwards), is_early=True),
        Listing("The rules that apply to certain files:", list(_scoped_rules(workspace, session))),
        Listing("", [offer.unlisted(f"{BY_THE_USER} in an editor") for offer in prompts]),
    ]


def _scoped_rules(workspace: Workspace, session: Session) -> Iterator[Offer]:
    """Yield the rows of the table by which Copilot tells its model of the rules that it has not loaded."""
    for rule in once(rules_at_start(workspace, session)):
        if rule.scope:
            name = workspace.name(rule.path)
            description = text_field(strict_fields(rule.file), "description")
            entry = f"| {', '.join(rule.scope.patterns)} | '{name}' | {description} |"
            yield Offer(rule.path, rule.file, rule.path.parent, name, entry=entry, reach=CONDITIONAL)


def _subagents(workspace: Workspace, upwards: list[Path]) -> list[Offer]:
    """List the subagents. Of two files of one name the first counts, whatever names they give themselves."""
    tops = [
        workspace.home("copilot"),
        *(folder / name for folder in upwards for name in (".github", ".claude")),
    ]
    found = (offer for top in filter(None, tops) for offer in offers_in(workspace, top / "agents", ".md"))
    return sorted(first_of_each_name(workspace, map(_subagent, found)), key=lambda offer: offer.entry)


def _subagent(offer: Offer) -> Offer:
    fields = strict_fields(offer.file) or {}
    description = text_field(fields, "description")
    if not fields and (offer.name.isupper() or offer.path.parent != offer.folder):
        return offer.lost("it is no subagent")
    if not description:
        fix = "Give it one, in frontmatter that is valid YAML."
        return offer.lost("no `description` can be read from its frontmatter", fix)
    if fields.get("disable-model-invocation") is True or fields.get("infer") is False:
        return offer.unlisted(BY_THE_USER)
    return replace(offer, entry=f"- **{text_field(fields, 'name') or offer.name}**: {description}\n")


def _skills(workspace: Workspace, upwards: list[Path]) -> list[Offer]:
    own = list(filter(None, map(workspace.home, ("copilot", "agents"))))
    project = [folder / name for name in (".github", ".agents", ".claude") for folder in upwards]
    # Neighbours from one folder of the project are sorted together, and each of the user's folders alone.
    runs = [
        list(run) for _, run in groupby((top for top in project if top not in own), lambda top: top.parent)
    ]
    runs += [[top] for top in own]
    skills = []
    for run in runs:
        found = (offer for top in run for offer in _skills_below(workspace, top, top in own))
        skills += sorted(found, key=lambda offer: offer.name)
    commands = [
        _described(offer, strict_fields(offer.file) or {}, "project")
        for folder in upwards
        for offer in offers_in(workspace, folder / ".claude/commands", ".md", depth=1)
    ]
    return _within_budget(first_of_each_name(workspace, [*skills, *commands]))


def _skills_below(workspace: Workspace, top: Path, is_own: bool) -> Iterator[Offer]:
    for offer in skills_in(workspace, top / "skills"):
        fields = strict_fields(offer.file)
        if any(part.startswith(".") for part in offer.path.relative_to(offer.folder).parts):
            continue
        if offer.is_lost:
            yield offer
        elif is_inside_a_skill(workspace, offer):
            yield offer.lost("it lies inside another skill")
        elif fields is None:
            fix = "Start the file with frontmatter, and put each value that has a colon in quotes."
            yield offer.lost("its frontmatter is missing, or is not valid YAML", fix)
        else:
            yield _described(offer, fields, "user" if is_own else "project")


def _described(offer: Offer, fields: dict[str, Any], location: str) -> Offer:
    name = re.sub(r"\s+", "-", text_field(fields, "name") or offer.name)
    description = text_field(fields, "description") or _first_paragraph(offer.file)
    hides = fields.get("disable-model-invocation", False)
    if not isinstance(fields.get("description", ""), str) or not isinstance(hides, bool):
        return offer.lost("a value in its frontmatter has the wrong type", "Quote text, and nothing else.")
    if utf16_length(description) > _LONGEST_DESCRIPTION:
        return offer.lost(f"its description has over {_LONGEST_DESCRIPTION:,} characters", "Shorten it.")
    if hides:
        return replace(offer, name=name).unlisted(BY_THE_USER)
    escaped = escape(description).replace("&#x27;", "&apos;")
    entry = (
        f"<skill>\n  <name>{name}</name>\n  <description>{escaped}</description>\n"
        f"  <location>{location}</location>\n</skill>"
    )
    return replace(offer, name=name, description=description, entry=entry)


def _first_paragraph(file: File) -> str:
    blocks = split_blocks(frontmatter.parse(file.text).body)
    return next((one_line(block.text) for block in blocks if block.kind != "heading"), "")[
        :_LONGEST_DESCRIPTION
    ]


def _within_budget(offers: list[Offer]) -> list[Offer]:
    """Describe skills until the budget is spent. The rest are only named."""
    room = _BUDGET
    bundled = _BUNDLED
    fitted = []
    for offer in offers:
        if offer.path.name != SKILL_FILE and offer.entry:
            room -= bundled
            bundled = 0
        room -= utf16_length(offer.entry)
        if offer.entry and room < 0:
            offer = offer.past_budget(f"{offer.name},", f"its budget of {_BUDGET:,} characters")
        fitted.append(offer)
    return fitted
