"""What Cursor lists. This follows its source, and is not compared with the running program."""

from dataclasses import replace

from memkit.formats.instructions.cursor import LONGEST_DESCRIPTION
from memkit.formats.instructions.listings.offers import (
    BY_THE_USER,
    SKILLS,
    Listing,
    Offer,
    first_of_each_name,
    is_true,
    offers_in,
    skills_in,
)
from memkit.formats.instructions.workspace import Session, Workspace
from memkit.formats.shared.agents import ALWAYS
from memkit.markdown import frontmatter
from memkit.text.fields import Fields
from memkit.text.words import one_line

_SKILL_OWNERS = ("cursor", "agents", "claude", "codex")


def listings(workspace: Workspace, session: Session) -> list[Listing]:
    tops = [*(workspace.root / f".{name}" for name in _SKILL_OWNERS), *map(workspace.home, _SKILL_OWNERS)]
    skills = [
        _skill(offer)
        for top in filter(None, dict.fromkeys(tops))
        for offer in skills_in(workspace, top / "skills")
        if ".system" not in offer.path.parts
    ]
    unlisted = [
        offer.unlisted(reason)
        for top in filter(None, (workspace.root / ".cursor", workspace.home("cursor")))
        for name, reason in (("agents", "the agent can start it"), ("commands", BY_THE_USER))
        for offer in offers_in(workspace, top / name, ".md")
    ]
    return [
        Listing(SKILLS, first_of_each_name(workspace, skills)),
        Listing("", unlisted),
    ]


def _skill(offer: Offer) -> Offer:
    if offer.is_lost:
        return offer
    note = frontmatter.parse(offer.file.text)
    fields = Fields(note.fields)
    if is_true(fields.text("alwaysApply")):
        return replace(offer, entry=note.body.strip(), reach=ALWAYS, reason="`alwaysApply: true`")
    if is_true(fields.text("disable-model-invocation")):
        return offer.unlisted(BY_THE_USER)
    return replace(
        offer, entry=f"- {offer.name}: {one_line(fields.text('description'))[:LONGEST_DESCRIPTION]}"
    )
