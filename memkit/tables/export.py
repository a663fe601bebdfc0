"""Tables as files for other programs."""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

import pandas as pd

EXPORT_FORMATS = ("csv", "jsonl", "parquet")
# A spreadsheet runs a cell that starts with one of these, also after leading space.
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"


def _as_json_text(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    present = [name for name in columns if name in table]
    return table.assign(
        **{name: pd.array([encode(value) for value in table[name]], dtype="str") for name in present}
    )


def to_csv(table: pd.DataFrame) -> str:
    """A cell that a spreadsheet would run gets a leading apostrophe."""
    table = _as_json_text(table, "tags", "meta")
    names = [name for name in table.columns if table[name].dtype == "str"]
    texts = {name: table[name].str.replace(_FORMULA, r"'\1", regex=True) for name in names}
    # With CRLF row ends, a lone carriage return inside a cell is quoted too.
    return table.assign(**texts).to_csv(index=False, date_format="%Y-%m-%dT%H:%M:%SZ", lineterminator="\r\n")


def plain_rows(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Rows of JSON values."""
    columns = []
    for name in table:
        values = table[name]
        if isinstance(values.dtype, pd.DatetimeTZDtype):
            values = values.dt.strftime("%Y-%m-%dT%H:%M:%SZ")
        columns.append(
            [
                None if missing else value
                for value, missing in zip(values.tolist(), values.isna(), strict=True)
            ]
        )
    names = list(map(str, table.columns))
    return (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def to_json(table: pd.DataFrame) -> str:
    return json.dumps(list(plain_rows(table)), ensure_ascii=False, indent=2) + "\n"


def write_table(table: pd.DataFrame, format: str, stream: BinaryIO) -> None:
    if format == "parquet":
        _as_json_text(table, "meta").to_parquet(stream, index=False)
    elif format == "csv":
        stream.write(to_csv(table).encode())
    else:
        encode = json.JSONEncoder(ensure_ascii=False).encode
        stream.writelines(f"{encode(row)}\n".encode() for row in plain_rows(table))
