"""Progress bars, for a terminal or a notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Give a function that shows how much of a step is done. Nothing is drawn until it is called, nor in a log."""
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    if not (sys.stderr.isatty() or is_notebook):
        yield lambda step, done, total: None
        return
    with ExitStack() as stack:

        @cache
        def bars() -> "Progress":
            from rich.console import Console
            from rich.progress import Progress

            # Without this, rich would need a widget in a notebook. A notebook can redraw a line as a terminal does.
            console = Console(stderr=True, force_jupyter=False, force_terminal=True)
            drawn = Progress(console=console, transient=True, refresh_per_second=4, redirect_stdout=False)
            return stack.enter_context(drawn)

        @cache
        def task(step: str) -> "TaskID":
            return bars().add_task(step)

        yield lambda step, done, total: bars().update(task(step), completed=done, total=total)
