"""`build`, `serve` and `notebook`."""

import os
import signal
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path

from memkit.cli.arguments import memory_of, request_of
from memkit.cli.output import emit, progress_bars, tell
from memkit.errors import MemkitError, RefusedError
from memkit.git.locations import is_git_url
from memkit.memory import Memory
from memkit.publish.building import BuildOptions, build_site
from memkit.sources.watching import fingerprint
from memkit.text.files import write_atomically
from memkit.text.secrets import without_credentials
from memkit.text.words import count

_POLL_SECONDS = 1.0


def _build(memory: Memory, folder: Path, arguments: Namespace) -> None:
    with progress_bars() as progress:
        options = BuildOptions(
            arguments.now, arguments.mkdocs and Path(arguments.mkdocs), arguments.include_private, progress
        )
        result = build_site(memory._snapshot, folder, options)
    tell(result)
    if unread := [problem for problem in memory._snapshot.problems if problem.check == "unreadable"]:
        tell(f"Left out {count(len(unread), 'unreadable part')}; `memkit check` names the files.")


def build(arguments: Namespace) -> None:
    memory = memory_of(arguments)
    folder = Path(arguments.output or memory._snapshot.settings.site.dir or "public")
    _build(memory, folder, arguments)
    tell(f"To view it: python -m http.server --bind 127.0.0.1 --directory {folder}")


def serve(arguments: Namespace) -> None:
    from memkit.publish.serving import serving

    # Leave through the `with`, which removes the preview.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    request = request_of(arguments)
    with tempfile.TemporaryDirectory(prefix="memkit-serve-") as scratch:
        folder, state = Path(scratch, "site"), fingerprint(request)
        _build(memory_of(arguments), folder, arguments)
        with serving(folder, arguments.port) as preview:
            tell(f"Serving at {preview.url} until you press Ctrl+C.")
            while True:
                time.sleep(_POLL_SECONDS)
                try:
                    if (now := fingerprint(request)) != state or preview.failure:
                        state = now
                        _build(memory_of(arguments), folder, arguments)
                        preview.rebuilt()
                except (MemkitError, OSError) as error:
                    if preview.failure is None:
                        tell(f"warning: nothing is served until this is mended: {error}")
                        preview.rebuilt("The terminal in which `memkit serve` runs says why.")


def notebook(arguments: Namespace) -> None:
    from memkit.publish import notebooks

    words = arguments.words
    is_source = (
        words and words[0] not in notebooks.NAMES and (os.path.exists(words[0]) or is_git_url(words[0]))
    )
    name = words.pop(0) if words and not is_source else "tour"
    if missing := [word for word in words if not is_git_url(word) and not Path(word).expanduser().is_dir()]:
        raise FileNotFoundError(f"The source {missing[0]} is not a folder. Name one that holds agent memory.")
    sources = [
        without_credentials(word) if is_git_url(word) else str(Path(word).expanduser().resolve())
        for word in words
    ]
    document = notebooks.set_up(name, None if arguments.demo else sources)
    path = Path(arguments.output or f"{name}.ipynb")
    if path.exists() and not arguments.force:
        raise RefusedError(f"{path} exists. Name another file with -o, or pass --force.")
    notebooks.require_extra()
    if arguments.execute:
        with tempfile.TemporaryDirectory() as state:
            # Its own journal, so that the notebook's apply and undo leave the user's last apply undoable.
            notebooks.execute(document, name, Path.cwd(), {**os.environ, "MEMKIT_STATE_DIR": state})
    write_atomically(path, notebooks.notebook_text(document).encode())
    emit(f"{path}\n")
    tell(f"To open it: jupyter lab {path}")
