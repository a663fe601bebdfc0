"""`ls`, `show`, `search`, `context` and `export`."""

import io
import itertools
import json
import sys
import time
from argparse import Namespace
from typing import Any

import pandas as pd
from rich.text import Text

from memkit.cli.arguments import filters_of, memory_of, refuse_unless, whole_memory_of
from memkit.cli.output import emit, emit_styled, print_rows, print_table, tell
from memkit.display.terminal import safe
from memkit.errors import UsageError
from memkit.memory.whole import Memory
from memkit.tables.export import json_lines, plain_rows, to_csv
from memkit.tables.query import period
from memkit.text.words import count

_POLL_SECONDS = 0.5
_RECORD_COLUMNS = ("uid", "kind", "status", "updated", "title")
_COLUMNS = {
    "stores": ("store", "tier", "private", "writable", "root"),
    "claims": ("claim", "state", "path", "line", "text"),
    "history": ("time", "change", "author", "uid"),
}


def ls(arguments: Namespace) -> None:
    memory = memory_of(arguments).masked()
    filters = filters_of(arguments)
    if arguments.table != "records":
        print_table(_other_table(memory, arguments), arguments.format, _COLUMNS.get(arguments.table))
    elif arguments.follow:
        _follow(memory, arguments)
    else:
        columns = [name for name in _RECORD_COLUMNS if name != "status" or filters["status"]]
        table = memory.query(**filters)
        if table["private"].any():
            # The title is shortened on a terminal, so it stays last.
            columns.insert(-1, "private_reason")
        print_table(table, arguments.format, columns)
        problems = len(memory.problems)
        if problems:
            tell(f"{count(problems, 'problem')} met while reading; `memkit ls --table problems` lists them.")


def _other_table(memory: Memory, arguments: Namespace) -> pd.DataFrame:
    """Return a table other than the records.

    Links are filtered by the record that they start in, and the other tables by their store.
    """
    name = arguments.table
    filters = filters_of(arguments)
    refuse_unless(arguments, "follow", False, "--table records")
    refuse_unless(
        arguments, "kind category tag status where all", name == "links", "--table records or links"
    )
    refuse_unless(
        arguments, "since until author", name in ("links", "history"), "--table records, links or history"
    )
    table: pd.DataFrame = getattr(memory, name)() if name in ("history", "claims") else getattr(memory, name)
    if name == "links":
        filters["status"] = filters["status"] or "all"
        return table[table["source"].isin(memory.query(**filters)["uid"])]
    stores = memory.stores
    for column in (column for column in ("store", "project", "tier", "format") if filters[column]):
        table = table[table["store"].isin(stores["store"][stores[column].isin(filters[column])])]
    if arguments.author:
        table = table[table["author"].isin(arguments.author)]
    if arguments.since or arguments.until:
        table = table[table["time"].between(*period(arguments.since, arguments.until))]
    return table


def _follow(memory: Memory, arguments: Namespace) -> None:
    """Print records as they arrive. JSON comes as one object a line, since the list never ends."""
    seen: set[str] = set()
    for turn in itertools.count():
        table = memory.query(**filters_of(arguments))
        table = table[~table["uid"].isin(seen)]
        seen.update(table["uid"])
        if arguments.format == "table":
            print_rows(() if turn else _RECORD_COLUMNS, table[list(_RECORD_COLUMNS)].itertuples(index=False))
        elif arguments.format == "json":
            emit(json_lines(plain_rows(table)))
        else:
            emit(to_csv(table).partition("\n")[2] if turn else to_csv(table))
        while (fresh := memory.refreshed()) is memory:
            time.sleep(_POLL_SECONDS)
        memory = fresh


def emit_one(value: dict[str, Any], table: pd.DataFrame, format: str) -> None:
    emit(json.dumps(value, ensure_ascii=False, indent=2) + "\n" if format == "json" else to_csv(table))


def show(arguments: Namespace) -> None:
    memory = memory_of(arguments)
    record = memory.record(arguments.uid)
    if arguments.format == "table":
        emit(safe(repr(record)) + "\n")
    else:
        table = memory.masked().query(uid=record.uid, status="all")
        emit_one(next(plain_rows(table)), table, arguments.format)


def search(arguments: Namespace) -> None:
    memory = memory_of(arguments).masked()
    hits = memory.search(arguments.query, arguments.limit, meaning=arguments.meaning, **filters_of(arguments))
    for word, meant in hits.attrs["corrected"].items():
        tell(f"No record has “{word}”, so these are the results for “{meant}”.")
    if arguments.format != "table":
        print_table(hits, arguments.format)
        return
    for hit in plain_rows(hits):
        line = Text(safe(hit["snippet"]))
        line.highlight_words(hits.attrs["matched"], "bold yellow")
        day = (hit["updated"] or hit["created"] or "")[:10]
        facts = " · ".join(filter(None, [hit["uid"], hit["kind"], hit["status"].replace("active", ""), day]))
        emit_styled(
            Text.assemble((safe(hit["title"]), "bold"), "\n", (safe(facts), "dim"), "\n", line, "\n\n")
        )
    if hits.empty:
        tell("Nothing matches. Try fewer words or filters, or --all for records that are not live.")


def export(arguments: Namespace) -> None:
    if arguments.format == "parquet" and not arguments.output and sys.stdout.isatty():
        raise UsageError("Parquet is binary. Name a file with -o.")
    memory = whole_memory_of(arguments)
    stream = io.BytesIO()
    written = memory.export(
        arguments.output or stream, arguments.format, include_private=arguments.include_private
    )
    if arguments.format == "parquet":
        sys.stdout.buffer.write(stream.getvalue())
    else:
        emit(stream.getvalue().decode())
    left_out = memory.public(include_private=arguments.include_private).left_out
    tell(f"Exported {count(written, 'record')}. Left out {count(left_out, 'private record')}.")
