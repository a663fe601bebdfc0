"""Names what a tool adds at start that no file shows. memkit never runs a hook or a server to find out."""

from collections.abc import Iterator
from typing import Any

from memkit.formats.instructions.claude_settings import ClaudeSettings
from memkit.formats.instructions.listings.claude import subagent_named
from memkit.formats.instructions.places import TOOLS
from memkit.formats.instructions.settings import nested_table, nested_value
from memkit.formats.instructions.workspace import Session, Workspace
from memkit.text.words import count, listing


def uncounted(workspace: Workspace, tool: str, session: Session) -> Iterator[str]:
    yield f"fixed: {TOOLS[tool].label}'s own prompt, tools and bundled skills"
    if tool == "cursor":
        yield "unknown: the team's and your own rules, which lie in Cursor's account, and its list of subagents"
    if tool == "claude":
        yield from _of_claude(workspace, session)
    if tool == "gemini":
        path = session.folder / ".gemini/settings.json"
        yield from _start_hooks(workspace.settings(path), workspace.name(path))


def _of_claude(workspace: Workspace, session: Session) -> Iterator[str]:
    settings = ClaudeSettings(workspace, session.folder)
    if session.subagent and not subagent_named(workspace, settings, session.subagent):
        yield f"unknown: the prompt of `{session.subagent}`, since no file here defines such a subagent"
    if not session.subagent and settings.value("disableAllHooks") is not True:
        for path, table in settings.files.items():
            yield from _start_hooks(table, workspace.name(path))
        for name, folder in settings.plugins.items():
            yield from _start_hooks(workspace.settings(folder / "hooks/hooks.json"), f"the plugin {name}")
    absent = [name for name, folder in settings.enabled_plugins.items() if folder is None]
    if absent:
        yield f"unknown: enabled plugins whose files are not at hand: {listing(absent)}"
    servers = nested_table(workspace.settings(workspace.root / ".mcp.json"), "mcpServers")
    if servers:
        yield f"unknown: the tools of {count(len(servers), 'MCP server')} in .mcp.json"


def _start_hooks(settings: dict[str, Any], source: str) -> Iterator[str]:
    groups = nested_value(settings, "hooks", "SessionStart")
    if isinstance(groups, list) and groups:
        yield f"unknown: what the SessionStart hooks in {source} print"
