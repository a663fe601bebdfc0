"""What Claude Code lists. Skills and commands share one listing, which has a budget."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from memkit.formats.instructions.claude_rules import claude_fields, in_scope, scope_of
from memkit.formats.instructions.claude_settings import ClaudeSettings
from memkit.formats.instructions.definitions import SKILL_FILE
from memkit.formats.instructions.listings.offers import (
    BY_THE_USER,
    SKILLS,
    SUBAGENTS,
    Listing,
    Offer,
    first_of_each_name,
    is_true,
    offers_in,
    skills_in,
    text_field,
)
from memkit.formats.instructions.workspace import Session, Workspace
from memkit.formats.shared.agents import CONDITIONAL
from memkit.markdown.claude_stripping import split_frontmatter
from memkit.text.encoding import utf16_length
from memkit.text.fields import as_items

_LONGEST_DESCRIPTION = 1536
_LONGEST_FIRST_LINE = 100
_BUDGET_SHARE = 0.01
_WINDOW = 3_000_000
"""In characters: the default model's million tokens, at three each."""
_OLDER_WINDOW = 800_000
"""That of a model of the fourth generation or before: 200,000 tokens, at four each."""
_BUNDLED = 6316
"""What Claude Code's own skills take of the budget."""
_USE_A_BLOCK = "Put the description in a block, after `|`."
_COLLATION = str.maketrans(" _-,;:.", "\1\2\3\4\5\6\7")


def listings(workspace: Workspace, session: Session) -> list[Listing]:
    settings = ClaudeSettings(workspace, session.folder)
    offers = [_as_set(offer, settings) for offer in skills_and_commands(workspace, settings)]
    first = [_held_for_a_file(offer) for offer in offers]
    found = [
        Listing(SKILLS, _within_budget(first, settings)),
        Listing(SKILLS, list(_on_read(workspace, session, offers, settings)), late=True),
    ]
    if session.subagent is None:
        return [Listing(SUBAGENTS, subagents(workspace, settings)), *found]
    own = subagent_named(workspace, settings, session.subagent)
    tools = _tools(claude_fields(own.file.text), "tools") if own else []
    return found if not tools or "Skill" in tools else []


def _by_name(offer: Offer) -> str:
    """Order names as JavaScript's `localeCompare` does."""
    return offer.name.casefold().translate(_COLLATION)


def skills_and_commands(workspace: Workspace, settings: ClaudeSettings) -> list[Offer]:
    """List them in the listing's order. A personal one hides the project's, and a skill hides a command."""
    folders = [*settings.own_folders, *settings.project_folders]
    skills = [offer for folder in folders for offer in _skills(workspace, folder)]
    commands = [offer for folder in folders for offer in _commands(workspace, folder)]
    plugins = [
        replace(offer, name=f"{name}:{offer.name}")
        for find in (_commands, _skills)
        for name, folder in settings.plugins.items()
        for offer in find(workspace, folder)
    ]
    offers = first_of_each_name(workspace, [*skills, *sorted(commands, key=_by_name), *plugins])
    taken = {offer.name for offer in offers}
    return [offer if offer.is_lost else _described(offer, taken, settings) for offer in offers]


def _skills(workspace: Workspace, top: Path) -> Iterator[Offer]:
    folder = top / "skills"
    seen = set()
    for offer in sorted(skills_in(workspace, folder, deepest=1), key=_by_name):
        if offer.path.parent == folder and not offer.is_lost:
            yield offer.lost(
                "a skill needs a folder of its own", "Move it into a folder with the skill's name."
            )
        elif offer.is_lost or offer.file not in seen:
            yield offer
        if not offer.is_lost:
            seen.add(offer.file)


def _commands(workspace: Workspace, top: Path) -> Iterator[Offer]:
    """Yield commands, named by their paths. A folder with a SKILL.md is one command."""
    for offer in offers_in(workspace, top / "commands", ".md"):
        path = offer.path.with_suffix("")
        if offer.path.name == SKILL_FILE:
            path = path.parent
        elif workspace.file(path.with_name(SKILL_FILE)):
            continue
        yield replace(offer, name=":".join(path.relative_to(offer.folder).parts))


def _described(offer: Offer, taken: set[str], settings: ClaudeSettings) -> Offer:
    """Write an offer's line. A skill's `name` is shown beside that of its folder, unless another has `taken` it."""
    fields = claude_fields(offer.file.text)
    if is_true(fields.get("disable-model-invocation")):
        return offer.unlisted(BY_THE_USER)
    if not fields and "description:" in split_frontmatter(offer.file.text)[0]:
        reason = (
            "listed with its first line in place of its description, since its frontmatter is not valid YAML"
        )
        offer = replace(offer, reason=reason, fix=_USE_A_BLOCK)
    label = offer.name
    own_name = text_field(fields, "name")
    if own_name and offer.folder.name == "skills":
        plugin, colon, _ = offer.name.rpartition(":")
        alias = plugin + colon + own_name
        if alias not in taken:
            taken.add(alias)
            label = f"{offer.name} ({alias})"
    parts = (text_field(fields, "description") or _first_line(offer), text_field(fields, "when_to_use"))
    description = " ".join(filter(None, map(str.strip, " - ".join(filter(None, parts)).split("\n"))))
    longest = int(settings.number("skillListingMaxDescChars") or _LONGEST_DESCRIPTION)
    if len(description) > longest:
        description = f"{description[: longest - 1]}…"
        offer = replace(offer, reason=f"listed at start, with its description cut at {longest:,} characters")
    escaped = description.replace("<", "&lt;").replace(">", "&gt;")
    return replace(offer, description=description, entry=f"- {label}: {escaped}")


def _first_line(offer: Offer) -> str:
    body = split_frontmatter(offer.file.text)[1]
    line = re.sub(r"^#+\s+", "", body.strip().partition("\n")[0].strip())
    if len(line) > _LONGEST_FIRST_LINE:
        return f"{line[: _LONGEST_FIRST_LINE - 3]}..."
    return line


def _as_set(offer: Offer, settings: ClaudeSettings) -> Offer:
    override = settings.table("skillOverrides").get(offer.name)
    if offer.is_lost:
        return offer
    if override == "off":
        return offer.lost("the setting `skillOverrides` turns it off")
    if override == "user-invocable-only":
        return offer.unlisted(BY_THE_USER)
    if override == "name-only" and offer.entry:
        return replace(offer, entry=f"- {offer.name}", reason="name only, by the setting `skillOverrides`")
    return offer


def _patterns(offer: Offer) -> list[str]:
    if not offer.entry or offer.folder.name != "skills":
        return []
    return list(scope_of(offer.file.text).patterns)


def _held_for_a_file(offer: Offer) -> Offer:
    patterns = _patterns(offer)
    if not patterns:
        return offer
    return offer.unlisted(f"listed once a file matching {', '.join(patterns)} is read", CONDITIONAL)


def _on_read(
    workspace: Workspace, session: Session, offers: list[Offer], settings: ClaudeSettings
) -> Iterator[Offer]:
    """Yield the skills that reading a file brings: those of the folders above it, and those whose `paths` match."""
    if not session.touched:
        return
    taken = {offer.name for offer in offers}
    deeper = [
        offer if offer.is_lost else _as_set(_described(offer, taken, settings), settings)
        for folder in session.deeper
        for offer in _skills(workspace, folder / ".claude")
    ]
    for offer in deeper:
        if not _patterns(offer):
            yield offer
    for offer in (*offers, *deeper):
        if (patterns := _patterns(offer)) and in_scope(patterns, session.folder, session.touched):
            yield offer


def _budget(settings: ClaudeSettings) -> int:
    fixed = settings.variable("SLASH_COMMAND_TOOL_CHAR_BUDGET")
    if re.fullmatch(r"[0-9]{1,9}", fixed):
        return int(fixed)
    model = str(settings.value("model") or "")
    is_older = re.search(r"-[34]\b", model) and "[1m]" not in model
    window = _OLDER_WINDOW if is_older else _WINDOW
    return int(window * (settings.number("skillListingBudgetFraction") or _BUDGET_SHARE))


def _within_budget(offers: list[Offer], settings: ClaudeSettings) -> list[Offer]:
    """Give every offer its name, and then each in turn its description if that still fits.

    The real order puts the user's most used skills first, which no file of the project shows.
    """
    budget = _budget(settings)
    room = budget - _BUNDLED - sum(utf16_length(f"- {offer.name}\n") for offer in offers if offer.entry)
    fitted = []
    for offer in offers:
        bare = f"- {offer.name}"
        extra = utf16_length(offer.entry) - utf16_length(bare)
        if extra > max(room, 0):
            offer = offer.past_budget(bare, f"its budget of {budget:,} characters")
        elif extra > 0:
            room -= extra
        fitted.append(offer)
    return fitted


def subagents(workspace: Workspace, settings: ClaudeSettings) -> list[Offer]:
    """List the subagents by name. The project's hides a personal one, and in one folder the last file wins."""
    offers = [
        _subagent(offer, "")
        for top in (*settings.project_folders, *settings.own_folders)
        for offer in reversed(list(offers_in(workspace, top / "agents", ".md")))
    ]
    offers += [
        _subagent(offer, f"{name}:")
        for name, top in settings.plugins.items()
        for offer in offers_in(workspace, top / "agents", ".md")
    ]
    return sorted(first_of_each_name(workspace, offers), key=_by_name)


def subagent_named(workspace: Workspace, settings: ClaudeSettings, name: str) -> Offer | None:
    return next(
        (offer for offer in subagents(workspace, settings) if offer.entry and offer.name == name), None
    )


def _subagent(offer: Offer, plugin: str) -> Offer:
    fields = claude_fields(offer.file.text)
    has_frontmatter = bool(split_frontmatter(offer.file.text)[0])
    name = text_field(fields, "name") or (offer.name if plugin else "")
    if has_frontmatter and not fields:
        return offer.lost("its frontmatter is not valid YAML", _USE_A_BLOCK)
    if not has_frontmatter and (offer.path.stem.isupper() or offer.path.parent != offer.folder):
        return offer.lost("it has no frontmatter, so it is no subagent")
    if not name:
        return offer.lost("a subagent needs a `name`", f"Add `name: {offer.name}` to its frontmatter.")
    if not text_field(fields, "description"):
        return offer.lost("a subagent needs a `description`", "Add one that says when to use it.")
    as_written = fields["description"].replace("\\n", "\n")
    entry = f"- {plugin}{name}: {as_written} (Tools: {_tools_in_words(fields)})"
    return replace(offer, name=plugin + name, entry=entry)


def _tools(fields: dict[str, Any], key: str) -> list[str]:
    tools = [
        tool for item in as_items(fields.get(key)) for tool in re.findall(r"(?:\([^()]*\)|[^,\s])+", item)
    ]
    return [] if "*" in tools else tools


def _tools_in_words(fields: dict[str, Any]) -> str:
    allowed = _tools(fields, "tools")
    refused = _tools(fields, "disallowedTools")
    if not allowed:
        return f"All tools except {', '.join(refused)}" if refused else "All tools"
    if fields.get("memory"):
        allowed += [tool for tool in ("Write", "Edit", "Read") if tool not in allowed]
    return ", ".join(tool for tool in allowed if tool not in refused) or "None"
