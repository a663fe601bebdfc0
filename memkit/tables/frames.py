"""Rows to DataFrames, with the same columns and dtypes whether or not there are any."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from operator import attrgetter, itemgetter
from typing import Any, Final

import numpy as np
from msgspec import to_builtins
from msgspec.structs import astuple

from memkit.git.locations import is_git_url
from memkit.model.finding import Finding
from memkit.model.links import Link
from memkit.model.record import Record
from memkit.sources.snapshot import Snapshot
from memkit.tables.deferred import pd
from memkit.text.encoding import printable
from memkit.text.words import estimate_tokens

TEXT: Final = "str"
TIME = "datetime64[us, UTC]"
NUMBER = "Int64"
Schema = dict[str, str]


def text_columns(*names: str) -> Schema:
    return dict.fromkeys(names, TEXT)


RECORDS: Schema = {
    **text_columns("uid", "id", "store", "format", "project", "tier"),
    "private": "bool",
    **text_columns("kind", "category", "status", "title", "summary", "body"),
    "tags": "object",
    "author": TEXT,
    "created": TIME,
    "updated": TIME,
    "path": TEXT,
    "line": "int64",
    "tokens": "int64",
    "meta": "object",
    "private_reason": TEXT,
}
STORES: Schema = {
    **text_columns("store", "format", "project", "tier"),
    "private": "bool",
    **text_columns("root", "remote", "commit"),
    "writable": "bool",
}
LINKS = text_columns("source", "target", "relation", "ref")
PROBLEMS: Schema = {**text_columns("store", "path"), "line": NUMBER, "message": TEXT}
WITHHELD: Schema = {**text_columns("store", "path"), "line": NUMBER, **text_columns("uid", "reason")}
FINDINGS: Schema = {
    **text_columns("check", "severity", "store", "uid", "path"),
    "line": NUMBER,
    **text_columns("message", "fix"),
}
HISTORY: Schema = {
    "commit": TEXT,
    "time": TIME,
    **text_columns("author", "host", "store", "uid", "change", "previous_uid", "path"),
}


def _column(values: Sequence[Any], dtype: Any) -> Any:
    if dtype == "object":
        # Lists and dicts are copied, so that changing a cell cannot change the memory.
        return np.fromiter(to_builtins(values), object, len(values))
    if dtype in (NUMBER, TEXT, TIME):
        return pd.array(list(values), dtype=dtype)
    return np.array(values, dtype)


def frame(schema: Schema, rows: Iterable[Sequence[Any]]) -> pd.DataFrame:
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    return _from_columns(schema, columns)


def _from_columns(schema: Schema, columns: Iterable[Sequence[Any]]) -> pd.DataFrame:
    data = {
        name: _column(values, dtype) for (name, dtype), values in zip(schema.items(), columns, strict=True)
    }
    return pd.DataFrame(data, copy=False)


def record_columns(snapshot: Snapshot, records: Sequence[Record]) -> dict[str, Sequence[Any]]:
    if snapshot.hides_secrets:
        records = snapshot.masked(records)
    # One pass over the records is much quicker than one for each column.
    columns: dict[str, Sequence[Any]] = dict.fromkeys(RECORDS, ())
    columns.update(zip(Record.__struct_fields__, zip(*map(astuple, records), strict=True), strict=False))
    formats = {name: contents.store.format for name, contents in snapshot.by_name.items()}
    columns["format"] = list(map(formats.__getitem__, columns["store"]))
    columns["tags"] = list(map(list, columns["tags"]))
    columns["private"] = [reason is not None for reason in columns.get("withheld", ())]
    columns["private_reason"] = [reason and reason.text for reason in columns.get("withheld", ())]
    columns["tokens"] = [estimate_tokens(record.text) for record in records]
    return {name: columns[name] for name in RECORDS}


def records_frame(snapshot: Snapshot, records: Sequence[Record]) -> pd.DataFrame:
    return _from_columns(RECORDS, record_columns(snapshot, records).values())


def stores_frame(snapshot: Snapshot) -> pd.DataFrame:
    from memkit.formats.shared.writer import why_unwritable  # A first load writes nothing.

    rows = []
    for store in (contents.store for contents in snapshot.stores):
        root = None if snapshot.is_view else printable(str(store.root))
        remote = store.repository.remote if store.repository else None
        if snapshot.is_view and not (remote and is_git_url(remote) and not remote.startswith("file:")):
            remote = None
        about = attrgetter("name", "format", "project", "tier", "private")(store)
        rows.append((*about, root, remote, store.commit, not (store.read_only or why_unwritable(store))))
    return frame(STORES, rows)


def links_frame(links: Iterable[Link]) -> pd.DataFrame:
    rows: list[tuple[str, str | None, str, str]] = []
    for link in links:
        source = link.source.uid
        target = link.target.uid if link.target else None
        if link.relation == "superseded_by" and target:
            rows.append((target, source, "supersedes", link.ref))
        else:
            rows.append((source, target, link.relation, link.ref))
    # Both ends may declare one supersession.
    unique = {row[:3] if row[1] and row[2] == "supersedes" else row: row for row in reversed(rows)}
    return frame(LINKS, [row for row in dict.fromkeys(rows) if unique.get(row[:3], row) == row])


def withheld_frame(snapshot: Snapshot) -> pd.DataFrame:
    rows: list[tuple[str, str, int, str | None, str]] = []
    for file in snapshot.files:
        own = [(r.line, r.uid, r.withheld.text) for r in file.records if r.withheld]
        in_records = {n for r in file.records if r.private for n in range(r.line, r.end_line + 1)}
        lines = ["", *file.text.split("\n")] if file.hidden_lines else []
        loose = [
            (number, None, reason.text)
            for number, reason in file.hidden_lines.items()
            if number not in in_records and lines[number].strip()
        ]
        rows += [(file.store.name, file.path, *row) for row in sorted([*own, *loose], key=itemgetter(0))]
    return frame(WITHHELD, rows)


def findings_frame(findings: Iterable[Finding], schema: Schema = FINDINGS) -> pd.DataFrame:
    table = frame(schema, map(attrgetter(*schema), findings))
    return table.assign(store=table["store"].where(table["store"] != ""))


def shown(snapshot: Snapshot, table: pd.DataFrame) -> pd.DataFrame:
    if not snapshot.hides_secrets:
        return table
    for name in table.columns[table.dtypes == TEXT]:
        table[name] = table[name].map(snapshot.mask, na_action="ignore").astype(TEXT)
    return table


def scored_frame(snapshot: Snapshot, hits: Sequence[tuple[Record, float]]) -> pd.DataFrame:
    table = records_frame(snapshot, [record for record, _ in hits])
    table["score"] = np.array([score for _, score in hits], float)
    return table


def with_project(snapshot: Snapshot, table: pd.DataFrame, uids: str = "uid") -> pd.DataFrame:
    """Add each row's `project`: that of its record, or else that of its store."""
    project = pd.Series(index=table.index, dtype=TEXT)
    if uids in table:
        project = table[uids].map({record.uid: record.project for record in snapshot.records})
    if "store" in table:
        of_stores = {name: contents.store.project for name, contents in snapshot.by_name.items()}
        project = project.where(project.notna(), table["store"].map(of_stores))
    return table.assign(project=project.astype(TEXT))
