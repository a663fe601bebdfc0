"""Findings for a reader: a summary by check and by store, and then examples under each fix."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat, zip_longest

from memkit.checks.scores import StoreHealth
from memkit.display.terminal import markdown_table, safe
from memkit.model.finding import SEVERITIES, Finding
from memkit.text.groups import grouped
from memkit.text.words import clip, count, one_line

_COLOURS = {"error": "red", "warning": "yellow", "note": "blue"}
_EXAMPLES = {"error": 10, "warning": 5, "note": 2}
_FEW_FINDINGS = 30
_MOST_STORES = 12
_LONG_MESSAGE = 300
# A job summary holds 1 MiB.
_MOST_IN_MARKDOWN = 300
Rows = Sequence[tuple[Finding, bool]]
"""Each finding, and whether the baseline has it."""
_Table = list[tuple[str, ...]]


@dataclass
class Overview:
    rows: Rows
    scores: dict[str, StoreHealth]
    """Without any, as for a part of the findings, the summary tables are left out."""
    is_mendable: Callable[[Finding], bool]
    everything: bool

    def styled(self) -> Iterator[tuple[str, str]]:
        for table in filter(None, (self._by_check(), self._by_store())):
            yield from _aligned(table)
        for (severity, check), shown, total in self.groups():
            yield f"{severity} ", _COLOURS[severity]
            yield check, "bold"
            yield f"  {count(total, 'finding')}\n", "dim"
            for fix, rows in grouped((row[0].fix, row) for row in shown).items():
                for finding, old in rows:
                    yield safe(f"  {_place(finding)}{'  (baseline)' if old else ''}"), "cyan"
                    yield f"\n      {safe(self._message(finding))}\n", ""
                yield f"  fix: {safe(one_line(fix))}\n", "dim"
            if total > len(shown):
                yield f"  {total - len(shown):,} more: --select {check} --all\n", "dim"
            yield "\n", ""

    def markdown(self, totals: str) -> str:
        parts = ["## Memory health", totals]
        parts += map(markdown_table, filter(None, (self._by_check(), self._by_store())))
        room = len(self.rows) if self.everything else _MOST_IN_MARKDOWN
        for (severity, check), shown, total in self.groups():
            shown, room = shown[:room], max(0, room - len(shown))
            parts.append(f"### {check}: {count(total, severity)}")
            for fix, rows in grouped((row[0].fix, row) for row in shown).items():
                cells = [(_place(f) + " (baseline)" * old, self._message(f)) for f, old in rows]
                parts.append(markdown_table([("Place", f"Fix: {fix}"), *cells]))
            if total > len(shown):
                parts.append(f"And {total - len(shown):,} more: `memkit check --select {check} --all`.")
        return "\n\n".join(parts) + "\n"

    @property
    def _is_whole(self) -> bool:
        return self.everything or len(self.rows) <= _FEW_FINDINGS

    def _message(self, finding: Finding) -> str:
        if self._is_whole:
            return one_line(finding.message)
        return clip(one_line(finding.message), _LONG_MESSAGE)

    def groups(self) -> Iterator[tuple[tuple[str, str], Rows, int]]:
        groups = grouped(((row[0].severity, row[0].check), row) for row in self.rows)
        for key in sorted(groups, key=lambda key: (SEVERITIES.index(key[0]), -len(groups[key]), key[1])):
            rows = groups[key]
            if not self._is_whole:
                # What is new comes first, and from every store before any store has a second.
                turns = zip_longest(*grouped((row[0].store, row) for row in rows).values())
                rows = sorted(filter(None, chain(*turns)), key=lambda row: row[1])[: _EXAMPLES[key[0]]]
            yield key, sorted(rows, key=lambda row: (row[1], row[0].store)), len(groups[key])

    def _by_check(self) -> _Table:
        groups = grouped((finding.check, finding) for finding, _ in self.rows)
        rows = [
            (check, *_cells(found), _number(sum(map(self.is_mendable, found))))
            for check, found in sorted(groups.items(), key=lambda item: _worst_first(item[1]))
        ]
        if rows and self.scores:
            return [("Check", "Errors", "Warnings", "Notes", "Curate mends"), *rows]
        return []

    def _by_store(self) -> _Table:
        groups = {name: list[Finding]() for name in self.scores} | grouped((f.store, f) for f, _ in self.rows)
        scores = {name: health.score for name, health in self.scores.items()}
        names = sorted(groups, key=lambda name: (scores.get(name, 0), _worst_first(groups[name]), name))
        beside = {name: (str(health.score), str(health.judged)) for name, health in self.scores.items()}
        rows = [(name or "sources", *_cells(groups[name]), *beside.get(name, ("", ""))) for name in names]
        if len(rows) > _MOST_STORES + 1 and not self.everything:
            rest = [finding for name in names[_MOST_STORES:] for finding in groups[name]]
            rows[_MOST_STORES:] = [(f"{len(rows) - _MOST_STORES:,} more", *_cells(rest), "", "")]
        if not self.scores:
            return []
        return [("Store", "Errors", "Warnings", "Notes", "Score", "Judged"), *rows]


def _tally(findings: list[Finding]) -> list[int]:
    tally = Counter(finding.severity for finding in findings)
    return [tally[severity] for severity in SEVERITIES]


def _worst_first(findings: list[Finding]) -> list[int]:
    return [-number for number in _tally(findings)]


def _number(number: int) -> str:
    return f"{number:,}" if number else "-"


def _cells(findings: list[Finding]) -> Iterator[str]:
    return map(_number, _tally(findings))


def _place(finding: Finding) -> str:
    line = f":{finding.line}" if finding.line else ""
    return one_line(f"{finding.store or 'sources'} {finding.path or ''}{line}")


def _aligned(table: _Table) -> Iterator[tuple[str, str]]:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    for number, (name, *cells) in enumerate(table):
        yield safe(name.ljust(first)), "" if number else "bold"
        for cell, width, colour in zip(cells, widths, chain(_COLOURS.values(), repeat("")), strict=False):
            style = "dim" if cell == "-" else colour
            yield f"  {cell:>{width}}", style if number else "bold"
        yield "\n", ""
    yield "\n", ""
