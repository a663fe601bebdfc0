"""What Claude Code adds to its instruction files: an output style, or a subagent's own prompt."""

from pathlib import Path

from memkit.formats.instructions.claude_rules import claude_fields
from memkit.formats.instructions.claude_settings import ClaudeSettings
from memkit.formats.instructions.listings.claude import skills_and_commands, subagent_named
from memkit.formats.instructions.listings.offers import offers_in
from memkit.formats.instructions.settings import style_name
from memkit.formats.instructions.workspace import Given, Stage, Workspace, body_lines
from memkit.model.contents import File
from memkit.text.fields import as_items


def _body(path: Path, file: File, reason: str, stage: Stage) -> Given:
    return Given(path, file, reason, lines=body_lines(file), stage=stage)


def output_style(workspace: Workspace, settings: ClaudeSettings) -> list[Given]:
    """Return the style that the settings choose, unless it is one of Claude Code's own."""
    chosen = settings.value("outputStyle")
    if not chosen:
        return []
    for top in (*settings.project_folders, *settings.own_folders):
        for style in offers_in(workspace, top / "output-styles", ".md"):
            if style_name(style.path.name, style.file.text) == chosen:
                return [_body(style.path, style.file, "the chosen output style", Stage.AFTER_MEMORY)]
    return []


def subagent_prompt(workspace: Workspace, settings: ClaudeSettings, name: str) -> list[Given]:
    """Return a subagent's own prompt, and the skills that its definition loads whole."""
    own = subagent_named(workspace, settings, name)
    if own is None:
        return []
    skills = {offer.name: offer for offer in skills_and_commands(workspace, settings) if not offer.is_lost}
    wanted = (
        part.strip()
        for item in as_items(claude_fields(own.file.text).get("skills"))
        for part in item.split(",")
    )
    return [
        _body(own.path, own.file, "the subagent's own prompt", Stage.PROMPT),
        *(
            _body(skill.path, skill.file, "named under the subagent's `skills`", Stage.AFTER_MEMORY)
            for skill in filter(None, map(skills.get, wanted))
        ),
    ]
