"""The command: parse, call, print. Nothing heavy is imported until a command needs it."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from memkit.errors import MemkitError, RefusedError


def main(argv: Sequence[str] | None = None) -> int:
    """0 is success, 1 findings or a refusal, 2 could not run."""
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:2] == ["hook", "run"]:
        # Before the parser, whose exit status of 2 would block the user's prompt.
        from memkit.integrations.hooks import run_hook

        return run_hook()
    from memkit.cli.parser import parse

    arguments = parse(words)
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.RawIOBase) and sys.stdout is sys.__stdout__:
        # Unbuffered, as under PYTHONUNBUFFERED, a write that is cut short goes unnoticed.
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), "utf-8", line_buffering=True)
    module, _, function = arguments.handler.partition(".")
    try:
        status = getattr(import_module(f"memkit.cli.{module}"), function)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except (MemkitError, OSError, ValueError, KeyError) as error:
        from memkit.cli.output import tell

        tell(f"memkit: {error.args[0] if isinstance(error, KeyError) else error}")
        return 1 if isinstance(error, RefusedError) else 2
    if argv is None:
        # The process ends here, and a last collection over every record would only delay that.
        gc.freeze()
    return int(status or 0)
