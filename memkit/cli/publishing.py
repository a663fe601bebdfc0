"""`build`, `serve` and `notebook`."""

import os
import signal
import sys
from argparse import Namespace
from typing import Any

import memkit
from memkit.cli.arguments import refuse_unless, whole_memory_of
from memkit.cli.output import emit, tell
from memkit.display.progress import progress_bars
from memkit.git.locations import is_git_url


def _site_options(arguments: Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in ("now", "mkdocs", "include_private", "meaning")}


def build(arguments: Namespace) -> None:
    memory = whole_memory_of(arguments)
    with progress_bars() as progress:
        result = memkit.build(memory, arguments.output, **_site_options(arguments), progress=progress)
    tell(result)
    tell(f"To view it: python -m http.server --bind 127.0.0.1 --directory {os.path.relpath(result.path)}")


def serve(arguments: Namespace) -> None:
    # Leave by an exception, so that the preview's folder is removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    memkit.serve(whole_memory_of(arguments), arguments.port, **_site_options(arguments))


def notebook(arguments: Namespace) -> None:
    from memkit.publish.notebooks.bundled import NAMES  # nbformat is slow to import.

    words = arguments.words
    is_source = words and words[0] not in NAMES and (os.path.exists(words[0]) or is_git_url(words[0]))
    name = words.pop(0) if words and not is_source else "tour"
    refuse_unless(arguments, "demo", not words, "no sources")
    sources = None if arguments.demo else words
    path = memkit.write_notebook(
        name,
        sources,
        arguments.output,
        run=arguments.execute,
        force=arguments.force,
        include_private=arguments.include_private,
    )
    emit(f"{path}\n")
    tell(f"To open it: jupyter lab {path}")
