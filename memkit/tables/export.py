"""Tables as files for other programs."""

from __future__ import annotations

import codecs
import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from memkit.errors import UsageError
from memkit.storage.files import write_atomically
from memkit.tables.deferred import pd

# A spreadsheet runs a cell that starts with one of these, also after leading space.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_FORMATS = ("csv", "jsonl", "json", "parquet")
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def _csv_cell(value: Any) -> Any:
    """Prepare a cell. A cell that a spreadsheet would run gets a leading apostrophe."""
    if isinstance(value, str):
        if not _FORMULA.match(value):
            return value
        return f"'{value}"
    if not isinstance(value, list | dict):
        return value
    return _encode(value)


def json_lines(rows: Iterable[dict[str, Any]]) -> str:
    return "".join(f"{_encode(row)}\n" for row in rows)


def to_csv(table: pd.DataFrame) -> str:
    """Write a table as CSV. Rows end in CRLF, so a lone carriage return inside a cell is quoted too."""
    text = io.StringIO()
    csv.writer(text).writerows([table.columns, *(map(_csv_cell, row.values()) for row in plain_rows(table))])
    return text.getvalue()


def plain_rows(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield rows of JSON values."""
    columns = []
    for name in table:
        values = table[name]
        if isinstance(values.dtype, pd.DatetimeTZDtype):
            values = pd.Series(np.datetime_as_string(values.dt.tz_localize(None), "s", "UTC"))
        columns.append(values.astype(object).where(table[name].notna().to_numpy(), None).tolist())
    names = list(map(str, table.columns))
    return (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def to_json(table: pd.DataFrame) -> str:
    return json.dumps(list(plain_rows(table)), ensure_ascii=False, indent=2) + "\n"


def as_bytes(table: pd.DataFrame, format: str) -> bytes:
    if format == "parquet":
        return table.assign(meta=pd.array(list(map(_encode, table["meta"])), dtype="str")).to_parquet(
            index=False
        )
    if format == "jsonl":
        return json_lines(plain_rows(table)).encode()
    return (to_csv if format == "csv" else to_json)(table).encode()


def export(table: pd.DataFrame, target: Path | BinaryIO, format: str | None) -> None:
    ending = target.suffix.lstrip(".").lower() if isinstance(target, Path) else ""
    format = format or (ending if ending in _FORMATS else "csv")
    if format not in _FORMATS:
        raise UsageError(f"{format!r} is no format. Use one of: {', '.join(_FORMATS)}.")
    if isinstance(target, Path) and target.is_dir():
        raise IsADirectoryError(f"{target} is a folder. Name a file, such as memory.csv.")
    data = as_bytes(table, format)
    if not isinstance(target, Path):
        target.write(data)
    else:
        # The mark tells a spreadsheet that the file is UTF-8.
        write_atomically(target, codecs.BOM_UTF8 + data if format == "csv" and not data.isascii() else data)
