"""The command: parse, call, print. Nothing heavy is imported until a command needs it."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

from memkit.errors import MemkitError, NotFoundError, RefusedError, UsageError


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command. The status is 0 for success, 1 for findings or a refusal, and 2 if it could not run."""
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:2] == ["hook", "run"]:
        # Before the parser, whose exit status of 2 would block the user's prompt.
        from memkit.integrations.hooks.events import run_hook

        return run_hook()
    from memkit.cli.parser import parse

    arguments = parse(words)
    from memkit.cli.output import relaying_messages, tell
    from memkit.storage.cache import open_cache

    raw = getattr(sys.stdout, "buffer", None)
    if isinstance(raw, io.RawIOBase) and sys.stdout is sys.__stdout__:
        # Unbuffered, as under PYTHONUNBUFFERED, a write that is cut short goes unnoticed.
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), "utf-8", line_buffering=True)
    try:
        handler = arguments.handler
        if isinstance(handler, str):
            module, _, function = handler.partition(".")
            handler = getattr(import_module(f"memkit.cli.{module}"), function)
        # A command that keeps running opens the cache for each piece of its work instead.
        is_brief = arguments.command not in ("serve", "mcp", "sync")
        with relaying_messages(), open_cache() if is_brief else nullcontext():
            status = handler(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except (MemkitError, NotFoundError, OSError, UsageError) as error:
        tell(f"memkit: {error}")
        if isinstance(error, RefusedError):
            return 1
        return 2
    except Exception as error:
        if os.environ.get("MEMKIT_DEBUG"):
            raise
        tell(f"memkit: this is a bug in memkit, not your mistake ({type(error).__name__}: {error}).")
        tell("Run the command again with MEMKIT_DEBUG=1 for the traceback, and please report it.")
        return 2
    if argv is None:
        # The process ends here, and a last collection over every record would only delay that.
        gc.freeze()
    return int(status or 0)
