"""`Charts`: each table of `Analysis`, drawn with matplotlib."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from memkit.analysis.tables import CHANGES, Analysis
from memkit.errors import missing_extra
from memkit.text.dates import When

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BLUE = "#3b6fb6"
_AMBER = "#d9962b"
_RED = "#c8473c"
_GREEN = "#2f8f6b"
_GREY = "#b4bac2"
_PALETTE = (_BLUE, _AMBER, _GREEN, "#8661b5", _RED, "#3fa7b8", "#b0709b", _GREY)
_BAR_DAYS = {"day": 0.8, "week": 5.6, "month": 24}
_AGES = {"a week": 7, "a month": 31, "3 months": 92, "6 months": 183, "a year": 366, "older": np.inf}
_MOST_ROWS = 30
_LEGEND_ROWS = 3


def _axes(ax: Axes | None, title: str, rows: int = 0, height: float = 3.4) -> Axes:
    if ax is None:
        try:
            from matplotlib import pyplot
        except ImportError:
            raise missing_extra("Charts", "notebook") from None
        if rows:
            height = max(2.2, 1.2 + 0.28 * rows)
        _, ax = pyplot.subplots(figsize=(8, height), layout="constrained")
    ax.set_title(title, loc="left", fontweight="bold", fontsize=11)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    ax.grid(axis="x" if rows else "y", alpha=0.25)
    return ax


def _nothing(ax: Axes, why: str) -> Axes:
    ax.text(0.5, 0.5, why, ha="center", va="center", color="grey", transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
    return ax


def _label(text: object) -> str:
    """Prepare a name for a chart.

    Names differ at their ends. A `$` would start mathematics, and a legend skips a leading `_`.
    """
    name = str(text)
    return " " + (name if len(name) <= 48 else f"{name[:18]}…{name[-29:]}").replace("$", r"\$")


def _legend(ax: Axes) -> None:
    ax.legend(frameon=False, fontsize=9, loc="upper left", bbox_to_anchor=(1, 1))


def _legend_below(ax: Axes) -> None:
    """Put long names under the chart, where they take none of its width."""
    from matplotlib.transforms import offset_copy

    below = offset_copy(ax.transAxes, ax.get_figure(root=True), y=-36, units="points")
    ax.legend(
        frameon=False, fontsize=8, ncols=2, loc="upper right", bbox_to_anchor=(1, 0), bbox_transform=below
    )


def _few_ticks(ax: Axes) -> None:
    from matplotlib.ticker import EngFormatter, MaxNLocator

    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))


def _stacked(
    ax: Axes, table: pd.DataFrame, positions: Any, width: float, colours: Sequence[str] = _PALETTE
) -> None:
    from matplotlib.ticker import MaxNLocator

    bottom = np.zeros(len(table))
    for name, colour in zip(table.columns, colours, strict=False):
        ax.bar(positions, table[name], width, bottom=bottom, label=_label(name), color=colour)
        bottom = bottom + table[name].to_numpy()
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_ylim(0, max(bottom.max(), 1) * 1.08)
    ax.set_ylabel("records")


def _over_time(ax: Axes, table: pd.DataFrame, period: str, colours: Sequence[str] = _PALETTE) -> None:
    _stacked(ax, table, table.index, _BAR_DAYS[period], colours)
    _dated(ax)


def _with_one_name(table: pd.DataFrame) -> pd.DataFrame:
    """Add each agent's name, with its project if there are several."""
    if table["project"].nunique() > 1:
        return table.assign(agent=table["project"] + ": " + table["agent"])
    return table


def _dated(ax: Axes) -> None:
    from matplotlib import dates

    locator = dates.AutoDateLocator(minticks=3)  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]


def _rows(
    ax: Axes, names: pd.Series[str], values: pd.Series[Any], colours: Sequence[str], notes: Sequence[str]
) -> None:
    ax.bar_label(ax.barh(range(len(names)), values, 0.65, color=colours), notes, padding=4, fontsize=9)
    ax.set_yticks(range(len(names)), [_label(name) for name in names], fontsize=9)
    ax.set_ylim(len(names) - 0.4, -0.6)


class Charts:
    """Charts, as `memory.plot`. Each draws on `ax`, or on new axes, and returns them.

    >>> memory.plot.health().figure.savefig("health.png")
    """

    def __init__(self, analysis: Analysis) -> None:
        self._tables = analysis

    def writers(self, days: int = 30, *, ax: Axes | None = None) -> Axes:
        """Draw the records of the 30 largest stores on `ax`, with those of the last `days` in green.

        >>> memory.plot.writers()
        """
        table = (
            self._tables.writers(days)
            .groupby("store")[["records", "new"]]
            .sum()
            .nlargest(_MOST_ROWS, "records")
        )
        ax = _axes(ax, "Live records, by store", max(len(table), 1))
        if table.empty:
            return _nothing(ax, "No live records")
        notes = [f"{records:,}" + (f" ({new:,} new)" if new else "") for records, new in table.to_numpy()]
        _rows(ax, table.index.to_series(), table["records"], [_GREY] * len(table), notes)
        ax.barh(range(len(table)), table["new"], 0.65, color=_GREEN)
        ax.set(
            xlabel=f"records (green ones came in the last {days} days)",
            xlim=(0, table["records"].max() * 1.25),
        )
        return ax

    def costs(self, *, ax: Axes | None = None) -> Axes:
        """Draw the tokens at start of the 30 costliest agents on `ax`, with a colour for each file.

        >>> memory.plot.costs()
        """
        table = _with_one_name(self._tables.costs())
        totals = table.groupby("agent")["tokens"].sum().nlargest(_MOST_ROWS)
        ax = _axes(ax, "Tokens at every start, by agent and file", len(totals) + _LEGEND_ROWS)
        if table.empty:
            return _nothing(ax, "No agent is given anything at start")
        # Each subagent has an index of its own, and one colour serves them all.
        names = table["file"].str.replace(r".*agent-memory.*", "the subagent's index", regex=True)
        largest = table.groupby(names)["tokens"].sum().nlargest(len(_PALETTE) - 1).index
        wide = pd.crosstab(
            table["agent"], names.where(names.isin(largest), "others"), table["tokens"], aggfunc="sum"
        )
        wide = wide.reindex(totals.index).fillna(0)
        left = np.zeros(len(totals))
        _rows(
            ax, totals.index.to_series(), totals, ["none"] * len(totals), [f"{total:,}" for total in totals]
        )
        for name, colour in zip([n for n in (*largest, "others") if n in wide], _PALETTE, strict=False):
            ax.barh(range(len(wide)), wide[name], 0.65, left=left, color=colour, label=_label(name))
            left = left + wide[name].to_numpy()
        ax.set(xlabel="tokens", xlim=(0, max(totals.max(), 1) * 1.2))
        _few_ticks(ax)
        _legend_below(ax)
        return ax

    def cost_history(self, points: int = 5, *, ax: Axes | None = None) -> Axes:
        """Draw the tokens at start of the eight costliest agents at some `points` in time, on `ax`.

        >>> memory.plot.cost_history(2)
        """
        table = _with_one_name(self._tables.cost_history(points))
        ax = _axes(ax, "Tokens at start, over time", height=4.6)
        if table.empty:
            return _nothing(ax, "No git history")
        for agent, colour in zip(
            table.groupby("agent")["tokens"].last().nlargest(8).index, _PALETTE, strict=False
        ):
            line = table[table["agent"] == agent]
            ax.plot(line["time"], line["tokens"], color=colour, marker=".", label=_label(agent))
        ax.set(ylabel="tokens", ylim=(0, None))
        _dated(ax)
        _legend_below(ax)
        return ax

    def spending(self, since: When = None, *, ax: Axes | None = None) -> Axes:
        """Draw the 15 files that took most input tokens in the sessions `since` a date, on `ax`.

        >>> memory.plot.spending()
        """
        table = self._tables.spending(since).head(15)
        ax = _axes(ax, "Input tokens spent on memory, by file", max(len(table), 1))
        if table.empty:
            return _nothing(ax, "No transcript shows any")
        shares = [f"{share:.1%} of input" for share in table["share"]]
        _rows(ax, table["project"] + ": " + table["path"], table["tokens"], [_BLUE] * len(table), shares)
        days = f"{table['first_day'].min():%Y-%m-%d} to {table['last_day'].max():%Y-%m-%d}"
        transcripts = table.groupby("project")["transcripts"].max().sum()
        ax.set(
            xlabel=f"tokens, in {transcripts:,} transcripts from {days}",
            xlim=(0, table["tokens"].max() * 1.3),
        )
        _few_ticks(ax)
        return ax

    def untrue(self, *, ax: Axes | None = None) -> Axes:
        """Draw the 15 files that cite most that the code has lost, on `ax`.

        >>> memory.plot.untrue()
        """
        counts = self._tables.untrue().groupby(["store", "path"]).size().nlargest(15)
        ax = _axes(ax, "Cited, but gone from the code", max(len(counts), 1))
        if counts.empty:
            return _nothing(ax, "Nothing that is cited is gone")
        names = pd.Series([f"{store}: {path}" for store, path in counts.index])
        _rows(ax, names, counts, [_AMBER] * len(counts), [str(number) for number in counts])
        ax.set(xlabel="names and paths", xticks=[], xlim=(0, counts.max() * 1.1))
        return ax

    def activity(self, by: str = "category", period: str = "week", *, ax: Axes | None = None) -> Axes:
        """Draw the records written over time. Beyond seven groups, the smallest are drawn together.

        Args:
            by, period: As in `Analysis.activity`.
            ax: The axes to draw on.

        >>> memory.plot.activity("project", "month")
        """
        table = self._tables.activity(by, period)
        ax = _axes(ax, f"Records written each {period}, by {by}")
        if table.empty:
            return _nothing(ax, "No record has a date")
        largest = table.groupby(by)["records"].sum().nlargest(len(_PALETTE) - 1).index
        table[by] = table[by].where(table[by].isin(largest), "others")
        wide = table.pivot_table(index="period", columns=by, values="records", aggfunc="sum", fill_value=0)
        _over_time(ax, wide[[name for name in dict.fromkeys([*largest, "others"]) if name in wide]], period)
        _legend(ax)
        return ax

    def growth(self, period: str = "week", *, ax: Axes | None = None) -> Axes:
        """Draw the churn in each `period` as bars on `ax`, and the running total as a line.

        >>> memory.plot.growth("month")
        """
        table = self._tables.growth(period).set_index("period")
        ax = _axes(ax, f"Growth, and changes each {period}")
        if table.empty:
            return _nothing(ax, "No git history")
        _over_time(ax, table[list(CHANGES)], period, (_GREEN, _BLUE, _AMBER, _RED))
        ax.plot(table.index, table["total"], color="#6b7280", marker=".", label=" total")
        ax.set_ylim(0, max(ax.get_ylim()[1], table["total"].max() * 1.08))
        _legend(ax)
        return ax

    def age(self, now: When = None, *, ax: Axes | None = None) -> Axes:
        """Draw the live records by the time from their last change until `now`, on `ax`.

        >>> memory.plot.age()
        """
        table = self._tables.age(now)
        ax = _axes(ax, "Live records, by time since their last change")
        if table.empty:
            return _nothing(ax, "No live records")
        ages = pd.cut(table["days"].astype(float), [-1, *_AGES.values()], labels=list(_AGES))
        bands = ages.astype(object).fillna("undated")
        wide = pd.crosstab(bands, table["category"]).reindex([*_AGES, "undated"], fill_value=0)
        _stacked(ax, wide, list(wide.index), 0.7)
        ax.set_xlabel("up to")
        _legend(ax)
        return ax

    def budgets(self, *, ax: Axes | None = None) -> Axes:
        """Draw the share of its budget that each of the 30 fullest stores needs, on `ax`.

        >>> memory.plot.budgets()
        """
        table = self._tables.budgets().sort_values("share", ascending=False, kind="stable").head(_MOST_ROWS)
        ax = _axes(ax, "Budget needed, by store", max(len(table), 1))
        if table.empty:
            return _nothing(ax, "No store has a budget")
        notes = [
            f"{used:,} of {limit:,} {unit}"
            for used, limit, unit in table[["used", "limit", "unit"]].to_numpy()
        ]
        colours = [_RED if share > 1 else _BLUE for share in table["share"]]
        _rows(ax, table["store"], table["share"] * 100, colours, notes)
        ax.axvline(100, color="grey", linestyle="--", linewidth=1)
        ax.set(xlabel="% of the budget", xlim=(0, max(100, table["share"].max() * 100) * 1.8))
        return ax

    def health(self, now: When = None, *, ax: Axes | None = None) -> Axes:
        """Draw the scores of the 30 least healthy stores as of `now`, on `ax`.

        >>> memory.plot.health()
        """
        table = self._tables.health(now).sort_values("score", kind="stable").head(_MOST_ROWS)
        shares = zip(table["score"], table["judged"], strict=True)
        labels = [f"{score} ({int(100 * judged)}% judged)" for score, judged in shares]
        ax = _axes(ax, "Health score, by store", max(len(table), 1))
        if table.empty:
            return _nothing(ax, "No stores")
        colours = list(map(_health_colour, table["errors"], table["warnings"], table["judged"]))
        _rows(ax, table["store"], table["score"], colours, labels)
        ax.set(
            xlabel="score (red: errors; amber: warnings; grey: unjudged)",
            xlim=(0, 128),
            xticks=range(0, 101, 20),
        )
        return ax

    def curation(self, *, ax: Axes | None = None) -> Axes:
        """Draw each project's events, and those of them that curated memory cites, on `ax`.

        >>> memory.plot.curation()
        """
        table = self._tables.curation().sort_values("events", ascending=False, kind="stable").head(_MOST_ROWS)
        ax = _axes(ax, "Events that reached curated memory", max(len(table), 1))
        if table.empty:
            return _nothing(ax, "No events")
        notes = [f"{curated} of {events}" for curated, events in table[["curated", "events"]].to_numpy()]
        _rows(ax, table["project"], table["events"], [_GREY] * len(table), notes)
        ax.barh(range(len(table)), table["curated"], 0.65, color=_GREEN)
        ax.set(xlabel="events (green ones are cited)", xlim=(0, table["events"].max() * 1.18))
        return ax


def _health_colour(errors: int, warnings: int, judged: float) -> str:
    if errors or warnings:
        return _RED if errors else _AMBER
    return _GREEN if judged >= 0.5 else _GREY
