"""Tables as files for other programs."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

# A spreadsheet runs a cell that starts with one of these, also after leading space.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def _as_json_text(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    present = [name for name in columns if name in table]
    return table.assign(**{name: pd.array(list(map(_encode, table[name])), dtype="str") for name in present})


def _csv_cell(value: Any) -> Any:
    """A cell that a spreadsheet would run gets a leading apostrophe."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return _encode(value) if isinstance(value, list | dict) else value


def json_lines(rows: Iterable[dict[str, Any]]) -> str:
    return "".join(f"{_encode(row)}\n" for row in rows)


def to_csv(table: pd.DataFrame) -> str:
    """Rows end in CRLF, so a lone carriage return inside a cell is quoted too."""
    text = io.StringIO()
    csv.writer(text).writerows([table.columns, *(map(_csv_cell, row.values()) for row in plain_rows(table))])
    return text.getvalue()


def plain_rows(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Rows of JSON values."""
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


def write_table(table: pd.DataFrame, format: str, stream: BinaryIO) -> None:
    if format == "parquet":
        _as_json_text(table, "meta").to_parquet(stream, index=False)
    else:
        stream.write((to_csv(table) if format == "csv" else json_lines(plain_rows(table))).encode())
