"""`sync` and its actions."""

import logging
import re
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path

import pandas as pd

from memkit import api
from memkit.cli.output import emit, print_table, safe, tell
from memkit.errors import MemkitError
from memkit.formats.oacp.find import find_home
from memkit.formats.oacp.sync import OacpPolicy
from memkit.formats.overdeck.find import overdeck_home
from memkit.formats.overdeck.sync import OperatorPolicy
from memkit.formats.policy import SyncPolicy
from memkit.sources.discovery import stores_below
from memkit.sources.settings import find_settings
from memkit.syncing import setup
from memkit.syncing.result import SyncResult
from memkit.syncing.session import Session
from memkit.syncing.stores import policy_of
from memkit.text.words import listing

_ACTIONS = ("init", "clone", "pull", "push", "status", "disable")
_ONLY_WITH: dict[str, tuple[str | None, ...]] = {
    "remote": ("init",),
    "force": ("clone",),
    "operator": ("init", "clone", "disable"),
    "every": (None, "pull", "push", "status"),
}
_UNITS = {"s": 1, "m": 60, "h": 3600}


def sync(arguments: Namespace) -> int:
    words = arguments.words
    action = words.pop(0) if words and words[0] in _ACTIONS else None
    for option, actions in _ONLY_WITH.items():
        if getattr(arguments, option) not in (None, False) and action not in actions:
            raise ValueError(f"--{option} goes only with: {', '.join(a or 'a plain sync' for a in actions)}.")
    pull, push = action in (None, "pull"), action in (None, "push")

    def act(policy: SyncPolicy) -> SyncResult:
        return Session(policy, arguments.agent).run(pull=pull, push=push, merge=arguments.merge)

    def once() -> int:
        troubles: list[str] = []
        if action in ("init", "clone", "disable"):
            results = api.with_follow_up(
                api.request_for(()),
                lambda: [_set_up(action, words, arguments)],
                arguments.on_push,
                warn=troubles.append,
            )
        else:
            request = api.request_for(tuple(words))
            results = api.sync_stores(request, act, arguments.on_push, remote_too=pull, warn=troubles.append)
        status = _report(results, arguments, action)
        for trouble in troubles:
            tell(f"WARNING {trouble}")
        return int(status or bool(arguments.strict and troubles))

    with _telling(), _unwinding(0 if arguments.every else 128 + signal.SIGTERM):
        return _repeat(once, _seconds(arguments.every)) if arguments.every else once()


@contextmanager
def _telling() -> Iterator[None]:
    """The library logs what it rebuilt."""
    logger, handler = logging.getLogger("memkit"), logging.StreamHandler()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def _unwinding(status: int) -> Iterator[None]:
    """Git runs in a session of its own, so it would outlive a process that a signal ended outright."""
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(status))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _seconds(text: str) -> float:
    found = re.fullmatch(r"(\d+(?:\.\d+)?)([smh])", text)
    if found is None or not float(found[1]):
        raise ValueError(f"{text!r} is no interval. Write it like 30s, 15m or 2h.")
    return float(found[1]) * _UNITS[found[2]]


def _repeat(once: Callable[[], int], seconds: float) -> int:
    once()
    while True:
        time.sleep(seconds)
        try:
            once()
        except (MemkitError, OSError) as error:
            tell(f"warning: {error}")


def _policy(words: list[str], operator: bool) -> SyncPolicy:
    """Of the named folder; else of the one synced source in memkit.toml; else of the tool's own place."""
    if len(words) > 1:
        raise ValueError("Name one folder: an OACP home, or Overdeck's operator store.")
    wanted, named = (
        OperatorPolicy if operator else SyncPolicy,
        [Path(word).expanduser().resolve() for word in words],
    )
    folders = named or [source.path for source in find_settings(Path.cwd()).sources if source.path]
    stores = [store for folder in folders for store in stores_below(folder, 3)]
    found = {policy.root: policy for policy in map(policy_of, stores) if isinstance(policy, wanted)}
    if len(found) == 1:
        return found.popitem()[1]
    if found:
        raise ValueError(f"Several folders could be meant. Name one of: {', '.join(map(str, found))}.")
    if named and stores and not operator:
        raise ValueError(f"{named[0]} is no OACP home. Its memory travels with its own repository.")
    if operator or (named and named[0].parts[-2:] == ("context", "memory")):
        return OperatorPolicy(named[0] if named else overdeck_home() / "context/memory")
    return OacpPolicy(named[0] if named else find_home(Path.cwd()).resolve())


def _set_up(action: str, words: list[str], arguments: Namespace) -> SyncResult:
    if action == "clone" and not words:
        raise ValueError("Give the remote: memkit sync clone URL [FOLDER].")
    url = words.pop(0) if action == "clone" else arguments.remote
    url = str(Path(url).resolve()) if url and Path(url).exists() else url
    policy = _policy(words, arguments.operator)
    if action == "disable":
        policy.disable()
        result = SyncResult(
            "", "disabled", "sync is off; the repository is kept, and `memkit sync init` turns it on again"
        )
    else:
        result = (
            setup.clone(policy, url, arguments.force)
            if action == "clone"
            else setup.initialise(policy, url, arguments.agent)
        )
    return replace(result, store=str(policy.root))


def _report(results: list[SyncResult], arguments: Namespace, action: str | None) -> int:
    """Trouble is loud but exits 0, so that agents keep working. A store with sync off prints nothing."""
    if arguments.format != "table":
        rows = [asdict(result) | {"held_back": ", ".join(result.held_back)} for result in results]
        print_table(
            pd.DataFrame(rows, columns=[field.name for field in fields(SyncResult)]), arguments.format
        )
    quiet, is_status = action in (None, "pull", "push"), action == "status"
    together: dict[tuple[str, str], list[SyncResult]] = {}
    for result in results:
        if not (quiet and (result.state == "disabled" or result.message.startswith("committed with"))):
            together.setdefault((result.state, result.message), []).append(result)
    for (state, message), group in together.items():
        line = f"{listing([result.store for result in group], 3)}: {state}: {message}"
        if not group[0].ok and not is_status:
            tell(f"WARNING {line}")
        elif arguments.format == "table":
            emit(safe(line) + "\n")
    return int(any(result.state == "failed" or (arguments.strict and not result.ok) for result in results))
