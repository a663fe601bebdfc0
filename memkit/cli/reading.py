"""`ls`, `show`, `search`, `context` and `export`."""

import io
import json
import os
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from memkit.cli.arguments import filters_of, memory_of
from memkit.cli.output import console, emit, print_rows, print_table, safe, tell
from memkit.formats.model import Record
from memkit.git.locations import is_git_url
from memkit.memory import Memory
from memkit.sources.watching import fingerprint
from memkit.tables.export import json_lines, plain_rows, to_csv, to_json, write_table
from memkit.tables.frames import records_frame, scored_frame
from memkit.tables.public import with_private_included
from memkit.text.files import write_atomically
from memkit.text.words import count

_POLL_SECONDS = 0.5
_RECORD_COLUMNS = ("uid", "kind", "status", "updated", "title")
_COLUMNS = {
    "stores": ("store", "tier", "private", "writable", "root"),
    "history": ("time", "change", "author", "uid"),
}


def _masked(memory: Memory, records: Sequence[Record]) -> pd.DataFrame:
    return records_frame(memory._snapshot, memory._snapshot.masked(records))


def ls(arguments: Namespace) -> None:
    memory, filters = memory_of(arguments), filters_of(arguments)
    if arguments.table != "records":
        table = memory.history() if arguments.table == "history" else getattr(memory, arguments.table)
        texts = {
            name: table[name]
            .map(lambda text: safe(memory._snapshot.mask(text)), na_action="ignore")
            .astype("str")
            for name in table.select_dtypes("str")
        }
        print_table(table.assign(**texts), arguments.format, _COLUMNS.get(arguments.table))
    elif arguments.follow:
        _follow(memory, arguments)
    else:
        records = memory._select(filters)
        columns = [name for name in _RECORD_COLUMNS if name != "status" or filters["status"]]
        print_table(_masked(memory, records), arguments.format, columns)
        if problems := memory._snapshot.problems:
            tell(
                f"{count(len(problems), 'problem')} met while reading; `memkit ls --table problems` lists them."
            )


def _follow(memory: Memory, arguments: Namespace) -> None:
    """JSON comes as one object a line, since the list never ends."""
    seen: set[str] = set()
    state, first = None, True
    while True:
        records = [record for record in memory._select(filters_of(arguments)) if record.uid not in seen]
        seen.update(record.uid for record in records)
        table = _masked(memory, records)
        if arguments.format == "table":
            print_rows(_RECORD_COLUMNS if first else (), table[list(_RECORD_COLUMNS)].itertuples(index=False))
        elif arguments.format == "json":
            emit(json_lines(plain_rows(table)))
        else:
            emit(to_csv(table) if first else to_csv(table).partition("\n")[2])
        while (now := fingerprint(memory._snapshot.request)) == state:
            time.sleep(_POLL_SECONDS)
        state, first, memory = now, False, memory.reload()


def show(arguments: Namespace) -> None:
    memory = memory_of(arguments)
    table = _masked(memory, [memory._snapshot.record(arguments.uid)])
    if arguments.format == "table":
        emit(safe(repr(memory.record(arguments.uid))) + "\n")
    else:
        emit(
            json.dumps(next(plain_rows(table)), ensure_ascii=False, indent=2) + "\n"
            if arguments.format == "json"
            else to_csv(table)
        )


def search(arguments: Namespace) -> None:
    from rich.text import Text

    memory = memory_of(arguments)
    if arguments.limit < 0:
        raise ValueError("--limit cannot be negative.")
    ranked = sorted(
        memory._hits(arguments.query, None, filters_of(arguments)), key=lambda hit: hit[0].category == "log"
    )
    hits = [(memory._snapshot.mask.record(record), score) for record, score in ranked[: arguments.limit]]
    if arguments.format != "table":
        print_table(scored_frame(memory._snapshot, hits), arguments.format)
        return
    out = console()
    for record, _ in hits:
        snippet, marks = memory._index.snippet(record, arguments.query)
        line = Text(safe(snippet))
        for start, end in marks:
            line.stylize("bold yellow", start, end)
        facts = [
            record.uid,
            record.kind,
            *([] if record.live else [record.status]),
            *([f"{record.date:%Y-%m-%d}"] if record.date else []),
        ]
        out.print(
            Text.assemble(
                (safe(record.title), "bold"), "\n", (safe(" · ".join(facts)), "dim"), "\n", line, "\n"
            )
        )
    if not hits:
        tell("Nothing matches. Try fewer words or filters, or --all for records that are not live.")


def context(arguments: Namespace) -> None:
    sources = arguments.sources
    if sources and not (
        arguments.store
        or arguments.all
        or os.path.exists(sources[0])
        or is_git_url(sources[0])
        or "/" in sources[0]
    ):
        arguments.store = sources.pop(0)
    if not arguments.all and (arguments.project or arguments.about):
        raise ValueError("--project and --about shape the briefing from every store. Add --all.")
    memory = memory_of(arguments)
    names = list(memory._snapshot.by_name)
    if arguments.all:
        shown = memory.briefing(arguments.project, budget=arguments.budget, about=arguments.about)
    elif arguments.store or len(names) == 1:
        options = {
            name: getattr(arguments, name) for name in ("prompt", "room", "keywords", "recall", "limit")
        }
        shown = memory.context(arguments.store or names[0], **options)
    else:
        print_table(memory.analysis.budgets().round(2), arguments.format)
        tell("For the text, name a store (`memkit context STORE`), or pass --all for one briefing.")
        return
    text = safe(memory._snapshot.mask(shown.text))
    if arguments.format == "table":
        emit(text + ("" if text.endswith("\n") else "\n"))
        tell(shown._usage())
        return
    table = _masked(memory, list(shown._view.states)).join(shown.records[["loaded", "visibility"]])
    whole = {
        "text": text,
        "used": shown.used,
        "limit": shown.limit,
        "unit": shown.unit,
        "records": list(plain_rows(table)),
    }
    emit(
        json.dumps(whole, ensure_ascii=False, indent=2) + "\n"
        if arguments.format == "json"
        else to_csv(table)
    )


def export(arguments: Namespace) -> None:
    ending = Path(arguments.output or "").suffix.lstrip(".").lower()
    format = arguments.format or (ending if ending in ("jsonl", "parquet", "json") else "csv")
    if arguments.output and os.path.isdir(arguments.output):
        raise IsADirectoryError(f"{arguments.output} is a folder. Name a file, such as memory.csv.")
    if format == "parquet" and not arguments.output and sys.stdout.isatty():
        raise ValueError("Parquet is binary. Name a file with -o.")
    memory = memory_of(arguments)
    snapshot = memory._snapshot
    table = (
        (Memory(with_private_included(snapshot)) if arguments.include_private else memory).public().records
    )
    table["private"] = table["uid"].isin([record.uid for record in snapshot.records if record.private])
    stream = io.BytesIO()
    if format == "json":
        stream.write(to_json(table).encode())
    else:
        # The mark tells a spreadsheet that the file is UTF-8.
        stream.write(
            "\ufeff".encode()
            if format == "csv" and arguments.output and not table.to_csv().isascii()
            else b""
        )
        write_table(table, format, stream)
    if arguments.output:
        write_atomically(Path(arguments.output), stream.getvalue())
    else:
        sys.stdout.buffer.write(stream.getvalue())
    tell(
        f"Exported {count(len(table), 'record')}. "
        f"Left out {count(len(snapshot.records) - len(table), 'private record')}."
    )
