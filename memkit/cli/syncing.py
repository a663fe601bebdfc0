"""`sync` and its actions."""

import re
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from typing import Any

import pandas as pd

import memkit
from memkit.cli.arguments import as_printed, is_logged, refuse_unless
from memkit.cli.definitions.connecting import sync_flags
from memkit.cli.output import emit, holding_warnings, print_table, tell
from memkit.display.terminal import safe
from memkit.errors import MemkitError, UsageError
from memkit.syncing.result import SyncResult
from memkit.text.groups import grouped
from memkit.text.words import listing

_ACTIONS = ("init", "clone", "pull", "push", "status", "disable")
_PRIVATE = "(private)"
_NOT_SYNCED = ("disabled", "in-repository")
_UNITS = {"s": 1, "m": 60, "h": 3600}


def sync(arguments: Namespace) -> int:
    words = arguments.words
    action: Any = words.pop(0) if words and words[0] in _ACTIONS else None
    sets_up = action in ("init", "clone", "disable")
    refuse_unless(arguments, "remote", action == "init", "init")
    refuse_unless(arguments, "force", action == "clone", "clone")
    refuse_unless(arguments, " ".join(sync_flags()), sets_up, "init, clone or disable")
    refuse_unless(arguments, "every", not sets_up, "a plain sync, pull, push or status")
    refuse_unless(arguments, "merge", action in (None, "pull", "push"), "a plain sync, pull or push")
    refuse_unless(arguments, "on_push", action in (None, "push", "init"), "a plain sync, push or init")
    refuse_unless(arguments, "agent", action not in ("status", "clone", "disable"), "an action that commits")
    common = {"agent": arguments.agent, "on_push": arguments.on_push}

    def run() -> list[SyncResult]:
        if not sets_up:
            pull = action in (None, "pull")
            push = action in (None, "push")
            return memkit.sync(*words, pull=pull, push=push, merge=arguments.merge, **common)
        remote = words.pop(0) if action == "clone" and words else arguments.remote
        if len(words) > 1:
            raise UsageError("Name one folder to sync.")
        kind = {name: getattr(arguments, name) for name in sync_flags()}
        folder = words[0] if words else None
        return [memkit.set_up_sync(action, folder, remote=remote, force=arguments.force, **common, **kind)]

    def once() -> int:
        with holding_warnings() as troubles:
            results = run()
        if is_logged(arguments) and not sets_up:
            results = _for_log(results, arguments)
        status = _report(results, arguments, action)
        for trouble in troubles:
            tell(f"WARNING {trouble}")
        return int(status or bool(arguments.strict and troubles))

    with _unwinding(0 if arguments.every else 128 + signal.SIGTERM):
        if arguments.every:
            return _repeat(once, _seconds(arguments.every))
        return once()


def _for_log(results: list[SyncResult], arguments: Namespace) -> list[SyncResult]:
    """Keep private names out of results.

    A result may name a private store, or a private file that was held back or is in conflict.
    """
    with holding_warnings():
        memory = as_printed(memkit.load(*arguments.words, allow_missing=True), arguments)

    def name(text: str) -> str:
        if memory.message(text) == text:
            return text
        return _PRIVATE

    def screened(result: SyncResult) -> SyncResult:
        store = name(result.store)
        # The message about a private store may give its folder.
        message = memory.message(result.store if store == _PRIVATE else result.message)
        return replace(result, store=store, message=message, held_back=tuple(map(name, result.held_back)))

    return list(map(screened, results))


@contextmanager
def _unwinding(status: int) -> Iterator[None]:
    """Turn a signal into an exception.

    Git runs in a session of its own, so it would outlive a process that a signal ended outright.
    """
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(status))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _seconds(text: str) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)([smh])", text)
    if found is None or not float(found[1]):
        raise UsageError(f"{text!r} is no interval. Write it like 30s, 15m or 2h.")
    return float(found[1]) * _UNITS[found[2]]


def _repeat(once: Callable[[], int], seconds: float) -> int:
    once()
    while True:
        time.sleep(seconds)
        try:
            once()
        except (MemkitError, OSError) as error:
            tell(f"warning: {error}")


def _report(results: list[SyncResult], arguments: Namespace, action: str | None) -> int:
    """Print the results, and return the exit status.

    Trouble is loud but exits 0, so that agents keep working. A store with sync off prints nothing.
    """
    if arguments.format != "table":
        rows = [asdict(result) | {"held_back": ", ".join(result.held_back)} for result in results]
        print_table(
            pd.DataFrame(rows, columns=[field.name for field in fields(SyncResult)]), arguments.format
        )
    is_status = action == "status"
    told = results
    if action in (None, "pull", "push"):
        told = [result for result in results if result.state not in _NOT_SYNCED or result.uncommitted]
    together = grouped(((result.state, result.message), result) for result in told)
    for (state, message), group in together.items():
        line = f"{listing([result.store for result in group], 3)}: {state}: {message}"
        if not group[0].ok and not is_status:
            tell(f"WARNING {line}")
        elif arguments.format == "table":
            emit(safe(line) + "\n")
    return int(any(result.state == "failed" or (arguments.strict and not result.ok) for result in results))
