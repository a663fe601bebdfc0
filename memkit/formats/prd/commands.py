"""`memkit prd`. The command imports this at every start, so its work is imported only when it runs."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import memkit
from memkit.errors import UsageError
from memkit.text.fields import as_list

_ACTIONS = {
    "open": "OWNER", "update": "ID", "promote": "ID", "status": "", "find": "", "get": "ID",
    "request": "TITLE", "accept": "ID", "export": "ID", "stage": "PACKAGE", "intake": "", "pull": "HUB",
}  # fmt: skip

_FLAGS = {
    "change": "update", "id": "open request promote intake pull", "kind": "find", "text": "find request",
    "visibility": "request", "link": "accept", "to": "export",
    "agent": "open update promote request accept export stage intake pull",
}  # fmt: skip


def _define(parser: ArgumentParser) -> None:
    usage = ", ".join(f"{name} {operand}".strip() for name, operand in _ACTIONS.items())
    parser.add_argument("action", choices=list(_ACTIONS), metavar="ACTION", help=usage)
    parser.add_argument(
        "words", nargs="*", metavar="OPERAND_OR_SOURCE", help="the action's operand, then any sources"
    )
    parser.add_argument("--store", help="needed if several PRD stores are found")
    parser.add_argument(
        "--change", action="append", metavar="JSON", help="update: a change; default: JSON on standard input"
    )
    parser.add_argument(
        "--id", action="append", help="a new record's id, where the plugin's registry counts them"
    )
    parser.add_argument("--kind", help="find: an id's prefix, such as DBR")
    parser.add_argument("--text", help="find: a part of the text; request: the message")
    parser.add_argument(
        "--visibility",
        choices=("private", "upstream", "public"),
        default="private",
        help="request: of the message",
    )
    parser.add_argument("--link", action="append", help="accept: the work that it is linked to")
    parser.add_argument(
        "--to", metavar="REPOSITORY", help="export: write to this repository's mailbox, as the hub"
    )
    parser.add_argument("--agent", metavar="NAME", help="the name that new records get")


def _run(arguments: Namespace) -> None:
    from memkit.cli.arguments import as_printed, refuse_unless
    from memkit.cli.output import emit
    from memkit.formats.prd.find import FINDER

    action = arguments.action
    words = arguments.words
    ids = arguments.id or []
    for flags, actions in _FLAGS.items():
        refuse_unless(
            arguments, flags, action in actions.split(), f"`memkit prd {actions.replace(' ', '|')}`"
        )
    if (_ACTIONS[action] and not words) or (action in ("open", "request") and ids[1:]):
        raise UsageError(f"Usage: memkit prd {action} {_ACTIONS[action]}, with at most one --id")
    operands = [words.pop(0)] if _ACTIONS[action] else []
    nearest = [path for path in FINDER.for_project(Path.cwd()) if path.is_dir() and not arguments.store]
    memory = as_printed(memkit.load(*(words or nearest)), arguments)
    options: dict[str, dict[str, Any]] = {
        "update": {"changes": _changes(arguments.change) if action == "update" else None},
        "open": {"id": next(iter(ids), None)},
        "find": {"kind": arguments.kind, "text": arguments.text},
        "request": {
            "text": arguments.text or "",
            "visibility": arguments.visibility,
            "id": next(iter(ids), None),
        },
        "accept": {"links": arguments.link or ()},
        "export": {"to": arguments.to},
        **{name: {"ids": ids} for name in ("promote", "intake", "pull")},
    }
    result = getattr(memory.tracker(arguments.store, agent=arguments.agent), action)(
        *operands, **options.get(action, {})
    )
    emit(
        f"{result if isinstance(result, Path) else json.dumps(memory.mask(result), ensure_ascii=False, indent=2)}\n"
    )


def _changes(given: list[str] | None) -> list[Any]:
    try:
        values = [json.loads(text) for text in given or [sys.stdin.read()]]
    except ValueError as error:
        raise UsageError(
            f'A change is JSON, such as {{"target": "memory", "record": {{...}}}}: {error}'
        ) from None
    changes = [change for value in values for change in as_list(value)]
    if not all(isinstance(change, dict) for change in changes):
        raise UsageError("Each change must be a JSON object.")
    return changes


COMMANDS = {"prd": (_run, "Work with the PRD plugin's tracking branches and requests.", _define)}
