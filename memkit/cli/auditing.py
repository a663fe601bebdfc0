"""`audit`."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memkit.audit.audit import Audit
from memkit.audit.recording import Recorded
from memkit.cli.arguments import memory_of, refuse_unless
from memkit.cli.output import emit, tell
from memkit.errors import UsageError
from memkit.storage.folders import user_path
from memkit.text.encoding import decode


def audit(arguments: Namespace) -> int:
    actions = sum(map(bool, (arguments.next, arguments.record is not None, arguments.agent)))
    if actions > 1:
        raise UsageError("Give only one of --next, --record and --agent.")
    refuse_unless(arguments, "part", arguments.next, "--next")
    refuse_unless(arguments, "judge", arguments.record, "--record")
    refuse_unless(arguments, "model timeout", arguments.agent, "--agent")
    refuse_unless(arguments, "budget", arguments.agent or arguments.next, "--agent or --next")
    refuse_unless(arguments, "format", not actions, "the summary")
    size = arguments.size
    if arguments.next and arguments.budget is not None:
        size = min(size, arguments.budget)
    found = memory_of(arguments).audit(
        size=size, logs=arguments.logs, include_private=arguments.include_private, by_usage=arguments.by_usage
    )
    if arguments.next:
        _print_next(found, arguments.part)
    elif arguments.record is not None:
        return _report(found.record(_answer(arguments.record), judge=arguments.judge))
    elif arguments.agent:
        options = {name: getattr(arguments, name) for name in ("budget", "timeout", "model")}
        with _interrupted_by_signals():
            status = _report(found.run(arguments.agent, **options))
        emit(found.text())
        return status
    else:
        emit(found.text(arguments.format))
    return 0


def _answer(given: str) -> str | Path:
    if given == "-":
        return decode(sys.stdin.buffer.read())
    if not user_path(given).is_file():
        raise UsageError(f"{given} is no file. Give the file that holds the answer, or - for standard input.")
    return user_path(given)


def _print_next(found: Audit, part: int | None) -> None:
    packets = found.packets
    if not packets:
        tell("Nothing is left to judge.")
        return
    if part is not None:
        emit(packets[0].part(part, "run this again with --part {}"))
        return
    parts = len(packets[0].parts)
    if parts > 1:
        emit(
            f"If any of this was cut, read it in {parts} parts: run this again with --part 1, and so on.\n\n"
        )
    emit(packets[0].text)
    tell("Put the answer in a file, and run `memkit audit --record FILE`.")


def _report(recorded: Recorded) -> int:
    emit(f"{recorded}\n")
    for path in recorded.files:
        tell(f"Wrote {path}.")
    return int(bool(recorded.refused))


@contextmanager
def _interrupted_by_signals() -> Iterator[None]:
    """Take a cancelled job or a closed terminal for Ctrl-C, so that the agent is stopped and its folder removed."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    usual = {
        n: signal.signal(n, signal.default_int_handler)
        for n in numbers
        if signal.getsignal(n) == signal.SIG_DFL
    }
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
