"""Why something is not published."""

from enum import IntEnum
from typing import NamedTuple


class Privacy(IntEnum):
    """How few people something is meant for."""

    PUBLIC = 0
    UNPUBLISHED = 1
    """The team's instruction files, which one setting publishes."""
    PRIVATE = 2
    """Kept from the public, though it may lie in the team's repository."""
    PERSONAL = 3
    """One person's own, which teammates do not have."""


class Reason(NamedTuple):
    privacy: Privacy
    text: str
    """A clause, such as "git ignores it"."""


IGNORED = Reason(Privacy.PERSONAL, "git ignores it")
IN_A_TOOLS_HOME = Reason(Privacy.PERSONAL, "it is in a store that a tool keeps for one person")
LOCAL_NAME = Reason(Privacy.PERSONAL, "its name ends in .local.md")
PERSONAL_IMPORT = Reason(Privacy.PERSONAL, "only a private instruction file leads to it")
GIT_FAILED = Reason(Privacy.PRIVATE, "git could not say whether it is shared")
ASSISTANT = Reason(Privacy.PRIVATE, "it is in a personal assistant's store")
MARKED = Reason(Privacy.PRIVATE, "it is marked private")
ABOUT_THE_USER = Reason(Privacy.PRIVATE, "it is about the user")
INSTRUCTION_FILE = Reason(Privacy.UNPUBLISHED, "it is in an instruction file")


def of_tier(tier: str) -> Reason | None:
    """Return the reason that a tier gives. Only an organisation's and a project's memory is meant for a team."""
    if tier in ("org", "project"):
        return None
    return Reason(Privacy.PERSONAL, f"its tier is {tier}")


def strongest(*reasons: Reason | None) -> Reason | None:
    """Return the most private of them, and of equals the first."""
    found = None
    for reason in reasons:
        if reason and (found is None or reason.privacy > found.privacy):
            found = reason
    return found


def privacy_of(reason: Reason | None) -> Privacy:
    if reason:
        return reason.privacy
    return Privacy.PUBLIC
