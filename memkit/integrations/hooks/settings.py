"""Register memkit's hooks in `.claude/settings.json`, leaving everything else there alone."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

from memkit.errors import RefusedError
from memkit.git.locations import work_tree
from memkit.storage.files import read_if_present, write_atomically
from memkit.storage.folders import StrPath, user_path
from memkit.text.encoding import decode, rewrite

_EVENTS = {"SessionStart": None, "UserPromptSubmit": None, "PostToolUse": "Bash"}
_QUIETLY = " 2>/dev/null || true"
"""Without this, a teammate who has no memkit sees a hook error at every prompt."""
_OURS = re.compile(rf"(?:^|[/\\ ])memkit['\"]? hook run(?:{re.escape(_QUIETLY)})?$")


def _is_ours(hook: Any) -> bool:
    return isinstance(hook, dict) and _OURS.search(str(hook.get("command"))) is not None


def _is_gone(command: str) -> bool:
    """Tell whether a command's program was in an environment that has since been moved or deleted."""
    program = Path(shlex.split(command)[0])
    return program.is_absolute() and not program.exists()


def settings_path(given: StrPath | None) -> Path:
    return user_path(given or (work_tree(Path.cwd()) or Path.cwd()) / ".claude/settings.json")


def install_hooks(settings_file: StrPath | None = None, *, remove: bool = False) -> bool:
    """Register memkit's hooks with Claude Code, or `remove` them. Returns whether the file changed.

    `settings_file` is by default `.claude/settings.json` at the repository's root.

    >>> memkit.install_hooks("settings.json")
    True
    """
    path = settings_path(settings_file)
    data = read_if_present(path) or b""
    # A bare name works on a teammate's machine too. -P keeps the project's own modules from being imported.
    command = (
        "memkit hook run"
        if shutil.which("memkit")
        else f"{shlex.quote(sys.executable)} -P -m memkit hook run"
    ) + _QUIETLY
    try:
        text = decode(data)
        settings = json.loads(text.strip() or "{}")
        before = json.dumps(settings)
        hooks = settings.setdefault("hooks", {})
        for event in _EVENTS:
            if remove:
                _remove_from(hooks, event)
            else:
                _add_to(hooks, event, command)
    except (ValueError, AttributeError, TypeError) as error:
        raise RefusedError(
            f"{path} is not the JSON that Claude Code expects ({error}). Correct it; nothing was changed."
        ) from None
    unchanged = json.dumps(settings) == before
    if not hooks:
        del settings["hooks"]
    if unchanged or json.dumps(settings) == before:
        return False
    found = re.search(r"\n([ \t]+)", text)
    indent = found[1] if found else "  "
    write_atomically(
        path.resolve(), rewrite(data, json.dumps(settings, indent=indent, ensure_ascii=False) + "\n")
    )
    return True


def _groups_with_ours(groups: list[Any]) -> list[Any]:
    return [group for group in groups if any(map(_is_ours, group.get("hooks", ())))]


def _add_to(hooks: dict[str, Any], event: str, command: str) -> None:
    """Register the command for an event, or bring the one that is there up to date."""
    groups = hooks.get(event, [])
    own = _groups_with_ours(groups)
    if not own:
        group: dict[str, Any] = {}
        if _EVENTS[event]:
            group["matcher"] = _EVENTS[event]
        group["hooks"] = [{"type": "command", "command": command}]
        hooks[event] = [*groups, group]
    for hook in (hook for group in own for hook in group["hooks"] if _is_ours(hook)):
        old = hook["command"].removesuffix(_QUIETLY)
        hook["command"] = command if _is_gone(old) else old + _QUIETLY


def _remove_from(hooks: dict[str, Any], event: str) -> None:
    """Take memkit's command out of an event, along with whatever that leaves empty."""
    groups = hooks.get(event, [])
    for group in _groups_with_ours(groups):
        group["hooks"] = [hook for hook in group["hooks"] if not _is_ours(hook)]
        if not group["hooks"]:
            groups.remove(group)
        if not groups:
            del hooks[event]
