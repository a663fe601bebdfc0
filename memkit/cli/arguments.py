"""From parsed arguments to the library's."""

import json
from argparse import Namespace
from typing import Any

import memkit
from memkit.cli.output import holding_warnings, screen_messages, tell
from memkit.display.progress import progress_bars
from memkit.errors import MemkitError, UsageError
from memkit.gate.audience import is_for_others
from memkit.memory.whole import Memory
from memkit.text.words import count


def refuse_unless(arguments: Namespace, flags: str, applies: object, companion: str) -> None:
    """Refuse flags that do not apply, so that none is ever passed over."""
    if applies:
        return
    for name in flags.split():
        if getattr(arguments, name) != arguments.default_of(name):
            raise UsageError(f"--{name.replace('_', '-')} goes only with {companion}.")


def is_logged(arguments: Namespace) -> bool:
    """Tell whether others may read what the command prints."""
    return is_for_others(False, arguments.include_private)


def as_printed(memory: Memory, arguments: Namespace) -> Memory:
    """Pass a command's memory through the gate, and from here on its messages too. No other place does."""
    if not is_logged(arguments):
        return memory
    logged = memory.for_log()
    screen_messages(logged.message)
    if logged.left_out:
        withheld = count(logged.left_out, "private record")
        tell(f"CI is set, so this leaves out {withheld}. To print them, pass --include-private.")
    return logged


def memory_of(arguments: Namespace, may_be_empty: bool = False, *, git_only: bool = False) -> Memory:
    """The memory that the arguments name, as the command may print it."""
    return as_printed(whole_memory_of(arguments, may_be_empty, git_only=git_only), arguments)


def whole_memory_of(arguments: Namespace, may_be_empty: bool = False, *, git_only: bool = False) -> Memory:
    """Load all of the memory, for the commands that publish.

    They have a stricter gate of their own, and print no memory.
    """
    if arguments.demo and arguments.sources:
        raise UsageError("Give either --demo or sources, not both.")
    refuse_unless(arguments, "local allow_missing instructions", not arguments.demo, "your own sources")
    with progress_bars() as progress, holding_warnings() as warnings:
        if arguments.demo:
            memory = memkit.demo(at=arguments.at)
        else:
            options = {
                name: getattr(arguments, name) for name in ("local", "at", "allow_missing", "instructions")
            }
            memory = memkit.load(*arguments.sources, **options, progress=progress, git_only=git_only)
    # The last warning of a load that found nothing says where it looked.
    failure = warnings.pop() if warnings and memory.stores.empty else None
    for warning in warnings:
        tell(f"warning: {warning}")
    if failure and not may_be_empty:
        raise MemkitError(failure)
    return memory


def pairs(given: list[str] | None) -> dict[str, Any]:
    """Read `FIELD=VALUE` arguments. A repeated field makes a list."""
    found: dict[str, list[Any]] = {}
    for pair in given or ():
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise UsageError(f"{pair!r} is not of the form FIELD=VALUE.")
        try:
            found.setdefault(name, []).append(
                json.loads(value) if value[:1] in ("[", "{") or value in ("true", "false", "null") else value
            )
        except ValueError:
            found[name].append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in found.items()}


def filters_of(arguments: Namespace) -> dict[str, Any]:
    names = ("kind", "category", "store", "project", "tier", "author", "since", "until")
    refuse_unless(arguments, "status", not arguments.all, "some statuses, not with --all")
    if arguments.all or "all" in (arguments.status or ()):
        status = "all"
    else:
        status = arguments.status
    own = {"tags": arguments.tag, "format": arguments.tool, "status": status}
    filters = {name: getattr(arguments, name) for name in names} | own
    for name, value in pairs(arguments.where).items():
        if filters.get(name) is not None:
            raise UsageError(f"`{name}` is given both by its own flag and by --where. Leave one out.")
        # A native field is found in any case, so capitals keep these apart from the parameters of `search`.
        filters[name.upper() if name in ("self", "text", "limit") else name] = value
    return filters
