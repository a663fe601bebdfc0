"""From parsed arguments to the library's."""

import json
import os
from argparse import Namespace
from dataclasses import replace
from typing import Any

from memkit.api import request_for
from memkit.cli.output import progress_bars, tell
from memkit.errors import MemkitError
from memkit.memory import Memory, read
from memkit.sources.snapshot import Request


def request_of(arguments: Namespace) -> Request:
    if arguments.demo:
        from memkit.sample.unpack import demo_request

        if arguments.sources:
            raise ValueError("Give either --demo or sources, not both.")
        return replace(demo_request(), at=arguments.at)
    return request_for(
        tuple(arguments.sources),
        local=arguments.local,
        at=arguments.at,
        allow_missing=arguments.allow_missing,
    )


def memory_of(arguments: Namespace) -> Memory:
    with progress_bars() as progress:
        memory = read(request_of(arguments), progress)
    for notice in memory._snapshot.notices:
        if (
            not notice.store and not (notice.private and os.environ.get("CI"))
        ) or not memory._snapshot.stores:
            tell(
                f"warning: {notice.store}{' ' if notice.store else ''}{notice.message.rstrip('.')}. {notice.fix}"
            )
    if not memory._snapshot.stores:
        raise MemkitError(memory._snapshot.nothing_found())
    return memory


def pairs(given: list[str] | None) -> dict[str, Any]:
    """`FIELD=VALUE` arguments. A repeated field makes a list."""
    found: dict[str, list[Any]] = {}
    for pair in given or ():
        name, equals, value = pair.partition("=")
        if not (name and equals):
            raise ValueError(f"{pair!r} is not of the form FIELD=VALUE.")
        try:
            found.setdefault(name, []).append(
                json.loads(value) if value[:1] in ("[", "{") or value in ("true", "false", "null") else value
            )
        except ValueError:
            found[name].append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in found.items()}


def filters_of(arguments: Namespace) -> dict[str, Any]:
    names = ("kind", "category", "store", "project", "tier", "author", "since", "until")
    status = "all" if arguments.all or "all" in (arguments.status or ()) else arguments.status
    own = {"tags": arguments.tag, "format": arguments.tool, "status": status}
    return {name: getattr(arguments, name) for name in names} | own | pairs(arguments.where)
