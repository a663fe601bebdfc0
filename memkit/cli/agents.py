"""`hook`, `mcp` and `prd`."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from memkit.cli.output import emit, tell
from memkit.cli.parser import PRD_ACTIONS
from memkit.git.locations import work_tree
from memkit.integrations.hook_settings import set_hooks


def hook(arguments: Namespace) -> None:
    path = Path(arguments.settings or (work_tree(Path.cwd()) or Path.cwd()) / ".claude/settings.json")
    install = arguments.action == "install"
    changed = set_hooks(path, install)
    tell(
        f"{'Installed the hooks in' if install else 'Removed the hooks from'} {path}."
        if changed
        else f"{path} is already so."
    )


def mcp(arguments: Namespace) -> None:
    from memkit.cli.arguments import request_of
    from memkit.integrations.mcp_server import serve

    serve(request_of(arguments), arguments.include_private, arguments.read_only)


def prd(arguments: Namespace) -> None:
    from memkit import load
    from memkit.formats import FORMATS

    action, words = arguments.action, arguments.words
    if PRD_ACTIONS[action] and not words:
        raise ValueError(f"Usage: memkit prd {action} {PRD_ACTIONS[action]}")
    operands = [words.pop(0)] if PRD_ACTIONS[action] else []
    nearest = [
        path
        for path in FORMATS["prd"].finder.for_project(Path.cwd())
        if path.is_dir() and not arguments.store
    ]
    memory = load(*(words or nearest))
    tracker = memory.tracker(arguments.store, agent=arguments.agent)
    options: dict[str, dict[str, Any]] = {
        "update": {"changes": _changes(arguments.change) if action == "update" else None},
        "open": {"id": arguments.id},
        "find": {"kind": arguments.kind, "text": arguments.text},
        "request": {"text": arguments.text or "", "visibility": arguments.visibility},
        "accept": {"links": arguments.link or ()},
        "export": {"to": arguments.to},
    }
    result = getattr(tracker, action)(*operands, **options.get(action, {}))
    emit(
        f"{result}\n"
        if isinstance(result, Path)
        else json.dumps(memory._snapshot.mask.value(result), ensure_ascii=False, indent=2) + "\n"
    )


def _changes(given: list[str] | None) -> list[Any]:
    try:
        values = [json.loads(text) for text in given or [sys.stdin.read()]]
    except ValueError as error:
        raise ValueError(
            f'A change is JSON, such as {{"target": "memory", "record": {{...}}}}: {error}'
        ) from None
    changes = [change for value in values for change in (value if isinstance(value, list) else [value])]
    if not all(isinstance(change, dict) for change in changes):
        raise ValueError("Each change must be a JSON object.")
    return changes
