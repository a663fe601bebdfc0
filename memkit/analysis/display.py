"""How a memory and a record show in a notebook and a terminal. Secrets are masked: notebooks get shared."""

from __future__ import annotations

from collections import Counter
from datetime import datetime
from typing import Any

from memkit.display.templates import render
from memkit.model.record import Record
from memkit.sources.snapshot import Snapshot
from memkit.tables.deferred import pd
from memkit.tables.frames import records_frame
from memkit.text.words import clip, count, one_line

_LONGEST_CELL = 400
_READ_COLUMNS = ("title", "snippet", "category", "store", "path", "updated")


def describe(snapshot: Snapshot) -> str:
    records = snapshot.records
    live = sum(record.live for record in records)
    private = sum(record.private for record in records)
    return (
        f"{count(len(records), 'record')} in {count(len(snapshot.stores), 'store')}: {live:,} live, "
        f"{'public view' if snapshot.is_view else f'{private:,} private'}, {count(len(snapshot.problems), 'problem')}"
    )


def memory_html(snapshot: Snapshot) -> str:
    categories = Counter(record.category for record in snapshot.records if record.live).most_common()
    stores = sorted(snapshot.stores, key=lambda contents: -len(contents.records))
    if stores or snapshot.is_view:
        hint = ""
    else:
        hint = snapshot.mask(snapshot.nothing_found())
    return render(
        "display/memory.html", summary=describe(snapshot), categories=categories, stores=stores, hint=hint
    )


def record_facts(record: Record) -> dict[str, str]:
    """Return what is shown of a record beside its text."""
    facts = {"kind": record.kind, "status": record.status, "project": record.project, "author": record.author}
    if record.kind != record.category:
        facts["kind"] = f"{record.kind} ({record.category})"
    if record.withheld:
        facts["status"] = f"{record.status}, private: {record.withheld.text}"
    for name, moment in (("created", record.created), ("updated", record.updated)):
        if moment:
            facts[name] = f"{moment:%Y-%m-%d}"
    facts["tags"] = ", ".join(record.tags)
    facts["file"] = f"{record.path}:{record.line}"
    return {name: value for name, value in facts.items() if value}


class RecordView:
    """One record. Its attributes, and its keys, are the columns of `Memory.records`.

    >>> memory.record("billing.overdeck/refund-timing").title
    'Refund timing'
    """

    def __init__(self, snapshot: Snapshot, record: Record) -> None:
        self._row: pd.Series[Any] = records_frame(snapshot, [record]).iloc[0]
        self._shown = snapshot.masked([record])[0]

    def __getitem__(self, name: str) -> Any:
        return self._row[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._row.index:
            raise AttributeError(f"A record has no {name!r}.")
        return self._row[name]

    def __dir__(self) -> list[str]:
        return list(self._row.index)

    def __repr__(self) -> str:
        record = self._shown
        facts = "\n".join(f"{name:<8} {value}" for name, value in record_facts(record).items())
        return f"{record.title}\n{record.uid}\n\n{facts}\n\n{record.text}"

    def _repr_html_(self) -> str:
        return render("display/record.html", record=self._shown, facts=record_facts(self._shown))


class TableView:
    """A table as `Memory.show` displays it."""

    def __init__(self, snapshot: Snapshot, table: pd.DataFrame, rows: int) -> None:
        def text(value: Any) -> str:
            if isinstance(value, list | dict) or not pd.isna(value):
                if isinstance(value, datetime):
                    plain = f"{value:%Y-%m-%d}"
                elif isinstance(value, float):
                    plain = f"{value:.2f}"
                else:
                    plain = str(value)
                return clip(snapshot.mask(one_line(plain)), _LONGEST_CELL)
            return ""

        table = table.reset_index(drop=not any(table.index.names))
        # A search or a query has every column of `records`, most of them of no use to a reader.
        if {"meta", "body", "title"} <= set(table):
            table = table[[name for name in _READ_COLUMNS if name in table]]
        self._more = max(0, len(table) - rows)
        self._table = table.head(rows).astype(object).map(text).rename(columns=text)

    def __repr__(self) -> str:
        more = f"\nand {self._more:,} more" if self._more else ""
        if not len(self._table):
            return "There are none."
        return self._table.to_string(index=False) + more

    def _repr_html_(self) -> str:
        return render(
            "display/table.html",
            columns=list(self._table),
            rows=self._table.to_numpy().tolist(),
            more=self._more,
        )
