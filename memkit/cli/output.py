"""Data goes to standard output; messages and progress to standard error. Memory text is never markup."""

from __future__ import annotations

import io
import logging
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from memkit.display.terminal import inert, safe
from memkit.environment import in_ci

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console
    from rich.text import Text


_screens: list[Callable[[str], str]] = []


def screen_messages(screen: Callable[[str], str]) -> None:
    """Pass every later message of this command through `screen`."""
    _screens[:] = [screen]


def tell(message: object) -> None:
    text = _screens[0](str(message)) if _screens else message
    print(inert(safe(text), sys.stderr), file=sys.stderr, flush=True)


class _Relay(logging.Handler):
    held: list[str] | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING:
            tell(record.getMessage())
        elif self.held is None:
            tell(f"warning: {record.getMessage()}")
        else:
            self.held.append(record.getMessage())


_RELAY = _Relay()


@contextmanager
def relaying_messages() -> Iterator[None]:
    """Print what the library logs, and Python's warnings, as plain lines."""
    logger = logging.getLogger("memkit")
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(_RELAY)
    _screens.clear()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_: tell(f"warning: {message}")
            yield
    finally:
        logger.removeHandler(_RELAY)
        logger.setLevel(level)


@contextmanager
def holding_warnings() -> Iterator[list[str]]:
    _RELAY.held = held = list[str]()
    try:
        yield held
    finally:
        _RELAY.held = None


def emit(text: str) -> None:
    """Print data, which neither a terminal nor a CI runner will obey."""
    emit_annotations(inert(text, sys.stdout))


def emit_annotations(text: str) -> None:
    """Print lines that are meant for the CI runner, as they are. Output is UTF-8 whatever the locale."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding.lower() != "utf-8":
        sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout.write(text)
    sys.stdout.flush()


def emit_report(text: str, format: str) -> None:
    (emit_annotations if format == "github" else emit)(text)


def emit_styled(text: Text) -> None:
    """Print styled text. In CI there are no colours, since a runner goes by the plain lines."""
    if in_ci():
        emit(text.plain)
    else:
        console().print(text, end="")


def console() -> Console:
    from rich.console import Console

    emit("")
    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def _cell(value: Any) -> str:
    import pandas as pd

    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    if pd.isna(value):
        return ""
    return " ".join(safe(value).split())


def print_rows(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print aligned columns, one line a row. Only the last is ever shortened, and only on a terminal."""
    from rich.cells import cell_len, set_cell_size

    if header:
        rows = [header, *rows]
    lines = [list(map(_cell, row)) for row in rows]
    widths = [min(60, max(map(cell_len, column))) for column in zip(*lines, strict=True)]
    out = console()
    for number, cells in enumerate(lines):
        lead = "".join(
            cell + " " * (max(width - cell_len(cell), 0) + 2)
            for cell, width in zip(cells[:-1], widths, strict=False)
        )
        room = max(out.width - cell_len(lead), 24)
        if out.is_terminal and cell_len(cells[-1]) > room:
            last = set_cell_size(cells[-1], room - 1) + "…"
        else:
            last = cells[-1]
        if header and not number:
            out.print((lead + last).upper(), style="bold")
        else:
            sys.stdout.write(inert(f"{lead}{last}".rstrip(), sys.stdout) + "\n")
    sys.stdout.flush()


def print_table(table: pd.DataFrame, format: str, columns: Sequence[str] | None = None) -> None:
    """Print a table. `columns` are the ones for people; JSON and CSV have all."""
    from memkit.tables.export import to_csv, to_json

    if format == "table":
        shown = table[list(columns or table.columns)]
        print_rows(list(shown.columns), shown.itertuples(index=False))
    else:
        emit(to_json(table) if format == "json" else to_csv(table))
