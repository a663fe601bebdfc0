"""Checks on skills, subagents and commands that a tool drops without a word."""

import re
from collections.abc import Iterator
from pathlib import Path

from memkit.formats.instructions.definitions import place_of
from memkit.formats.instructions.health.projects import is_others, projects_of, shared_projects
from memkit.formats.instructions.listings.offers import Offer
from memkit.formats.instructions.places import TOOLS
from memkit.formats.instructions.reach import Project
from memkit.formats.shared.agents import CUT
from memkit.formats.shared.checker import Checker, Inspection
from memkit.model.checks import Findings, over_budget
from memkit.text.words import count, listing

CHECKER = Checker()
_OWNERS = {".claude": "claude", ".codex": "codex", ".gemini": "gemini", ".cursor": "cursor"}
_OWNERS |= {".github": "copilot", ".copilot": "copilot"}
_SET_ASIDE = re.compile(r"(?:^|/)(?:[_.]|(?:index|templates?|archived?)(?:/|\.md$))", re.IGNORECASE)
"""What authors call a file or folder that is not meant to be listed."""
_RIGHT_FOLDERS = {
    ".claude/skill": ".claude/skills",
    ".claude/agent": ".claude/agents",
    ".claude/command": ".claude/commands",
    ".copilot/skills": ".github/skills",
    ".copilot/agents": ".github/agents",
}
_BUDGET_FIXES = {
    "claude": "Shorten the descriptions, give skills that people call by name `disable-model-invocation: true`, "
    "or raise `skillListingBudgetFraction`.",
    "copilot": "Shorten the descriptions, or give skills that people call by name `disable-model-invocation: true`.",
    "codex": "Remove the skills that nobody uses, or set `policy.allow_implicit_invocation: false` for some.",
}


def _own_offers(inspection: Inspection, project: Project) -> Iterator[Offer]:
    for offer in project.offers:
        file = offer.file
        # One that cannot be read has a finding already.
        if file.store is inspection.store and file.records and not is_others(file.path):
            if not _SET_ASIDE.search(offer.path.relative_to(offer.folder).as_posix()):
                yield offer


def _is_lost_only_here(inspection: Inspection, tool: str, offer: Offer) -> bool:
    """Tell whether a loss is this user's alone, so that it would tell of personal files."""
    theirs = inspection.once(shared_projects)[tool].offers
    return not any((other.file, other.reason) == (offer.file, offer.reason) for other in theirs)


def _is_for(project: Project, offer: Offer) -> bool:
    """Tell whether a definition lies in this tool's own folder. Tools also read each other's."""
    top = offer.folder.parent
    return _OWNERS.get(top.name) == project.tool or top == project.workspace.home(project.tool)


def _is_for_all(offer: Offer) -> bool:
    """Tell whether a definition lies in the folder that is no one tool's."""
    return offer.folder.parent.name == ".agents"


@CHECKER.store(
    "warning",
    "`.claude/skills/deploy.md`, which is in no folder of its own; a subagent without `name`",
    fix="Put it in the place and the shape that the tool reads.",
)
def not_listed(inspection: Inspection) -> Findings:
    """A tool drops a skill, a subagent or a command that was written for it, without a word."""
    projects = inspection.once(projects_of)
    reported = set()
    for project in projects:
        for offer in _own_offers(inspection, project):
            if _is_for(project, offer):
                readers = [project]
            elif _is_for_all(offer):
                readers = projects
            else:
                continue
            offers = filter(None, (reader.best_offers.get(offer.file) for reader in readers))
            if (
                offer.fix
                and offer.file not in reported
                and all(other.is_lost or other.fix for other in offers)
            ):
                reported.add(offer.file)
                label = TOOLS[project.tool].label
                message = f"{label} never lists it: {offer.reason}"
                if not offer.is_lost:
                    message = f"in {label}, it is {offer.reason}"
                yield not_listed.at(offer.file, message, fix=offer.fix, line=1, subject=project.tool)
    for path, file in inspection.contents.files.items():
        place = place_of(path)
        is_met = any(file in project.best_offers for project in projects)
        if place and place.is_definition and place.folder in _RIGHT_FOLDERS and not is_met:
            fix = f"Move it to {_RIGHT_FOLDERS[place.folder]}."
            yield not_listed.at(file, f"no tool looks in {place.folder}", fix=fix, line=1, subject="folder")


@CHECKER.store(
    "warning",
    "two subagents with `name: reviewer`; a command and a skill that are both called `deploy`",
    fix="Rename one of the two, or remove it.",
)
def name_clash(inspection: Inspection) -> Findings:
    """Two skills, subagents or commands have one name, so a tool uses only one."""
    for project in inspection.once(projects_of):
        for offer in _own_offers(inspection, project):
            rival = offer.rival
            if not rival or rival.file.text == offer.file.text or not project.best_offers[offer.file].is_lost:
                continue
            # One version for each tool, or for a subfolder, is deliberate.
            if _is_for(project, offer) and _is_for(project, rival) and not _is_nested(project, offer, rival):
                message = f"{TOOLS[project.tool].label} never lists `{offer.name}` from here: {offer.reason}"
                is_personal = _is_lost_only_here(inspection, project.tool, offer)
                yield name_clash.at(offer.file, message, line=1, subject=project.tool, personal=is_personal)


def _is_nested(project: Project, offer: Offer, rival: Offer) -> bool:
    """Tell whether a project's definition replaces one from further up, or the user's own."""

    def top(of: Offer) -> Path:
        return of.folder.parents[1]

    return top(rival) != top(offer) and top(rival).is_relative_to(project.workspace.root)


@CHECKER.store.where(lambda inspection: inspection.store.among_code).adds_to(over_budget)
def _dropped_descriptions(inspection: Inspection) -> Findings:
    """Report what the project's own skills lose. A user's own skills can only make that worse."""
    for tool, project in inspection.once(shared_projects).items():
        offers = [offer for offer in project.offers_at_start if offer.file.store is inspection.store]
        cut = [offer for offer in offers if offer.reach == CUT]
        if cut and any(_is_for(project, offer) or _is_for_all(offer) for offer in offers):
            listed = sum(bool(offer.entry) or offer.reach == CUT for offer in offers if offer.description)
            message = (
                f"{TOOLS[tool].label} cannot tell when to use {len(cut):,} of {count(listed, 'skill')} "
                f"({cut[0].reason}): {listing([offer.name for offer in cut], 12)}"
            )
            others = tuple(record.uid for offer in cut[1:] for record in offer.file.records)
            yield over_budget.at(
                cut[0].file,
                message,
                fix=_BUDGET_FIXES[tool],
                line=1,
                others=others,
                subject=f"{tool} listing",
            )
