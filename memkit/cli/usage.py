"""`usage`."""

from argparse import Namespace

import pandas as pd

from memkit import Memory
from memkit.cli.arguments import is_logged, memory_of
from memkit.cli.output import emit, print_table, tell
from memkit.display.terminal import safe
from memkit.text.words import count
from memkit.usage.counts import ENOUGH_SESSIONS

_MOST_ROWS = 8
_ANSWERS = {
    "spending": ("What memory cost, by file", ("tokens", "share")),
    "unused": ("Offered, and never opened", ("offered", "kind")),
    "often-opened": ("Opened so often that it belongs in the index", ("opened", "sessions")),
    "false-loaded": ("False claims, and how many sessions were told each", ("told", "line", "text")),
    "surprises": (
        "Files that memkit predicts and the last start lacked, or the reverse",
        ("tool", "predicted", "loaded", "sessions"),
    ),
    "broken-rules": (
        "Forbidden commands that were run, and how many of those sessions were told the rule",
        ("line", "runs", "sessions", "told", "command"),
    ),
}
"""Each answer's title, and the columns that people read besides its file."""


def usage(arguments: Namespace) -> None:
    memory = memory_of(arguments).masked()
    since = arguments.since
    problems_before = len(memory.problems)
    sessions = memory.sessions(since)
    name = arguments.table or ("records" if arguments.format != "table" else None)
    if name == "sessions":
        print_table(sessions, arguments.format)
    elif name == "records":
        table = memory.usage(since)
        if arguments.format == "table":
            table = table.drop_duplicates(["store", "path"])
        print_table(
            table,
            arguments.format,
            ("sessions", "loaded", "opened", "written", "last_opened", "store", "path"),
        )
    elif name == "findings":
        findings = memory.check(by_usage=True, since=since)
        print_table(findings, arguments.format, ("told", "check", "store", "path", "line", "message"))
    elif name:
        _print_answer(_answer(memory, name, since), name, arguments.format)
    elif len(sessions):
        _print_report(memory, sessions, since)
    for problem in memory.problems[problems_before:].itertuples():
        tell(f"warning: {problem.path}: {problem.message}")
    if is_logged(arguments):
        tell("CI is set, so no transcript is read. To read them, pass --include-private.")
    elif name or sessions.empty:
        tell(_basis(sessions))


def _answer(memory: Memory, name: str, since: str | None) -> pd.DataFrame:
    table: pd.DataFrame = getattr(memory.analysis, name.replace("-", "_"))(since)
    return table


def _print_answer(table: pd.DataFrame, name: str, format: str) -> None:
    if format == "table" and name == "spending":
        table = table.assign(
            tokens=table["tokens"].map("{:,}".format), share=table["share"].map("{:.2%}".format)
        )
    print_table(table, format, ("store", "path", *_ANSWERS[name][1]))


def _print_report(memory: Memory, sessions: pd.DataFrame, since: str | None) -> None:
    for project, own in sessions.groupby("project"):
        emit(safe(f"{project}: {_basis(own)}\n"))
        known = own.dropna(subset="memory_tokens")
        if total := known["input_tokens"].sum():
            tokens = known["memory_tokens"].sum()
            emit(f"  Memory took about {tokens:,} of {total:,} input tokens ({tokens / total:.1%}).\n")
        if len(known) < len(own):
            emit(f"  What memory took is unknown for {count(len(own) - len(known), 'session')}.\n")
        if len(own) < ENOUGH_SESSIONS:
            emit(f"  It takes {ENOUGH_SESSIONS} sessions to call anything unused or much used.\n")
    for name, (title, _) in _ANSWERS.items():
        table = _answer(memory, name, since)
        if len(table):
            emit(f"\n{title}\n")
            _print_answer(table.head(_MOST_ROWS), name, "table")
        if len(table) > _MOST_ROWS:
            emit(f"{len(table) - _MOST_ROWS:,} more; --table {name} lists them\n")


def _basis(sessions: pd.DataFrame) -> str:
    if sessions.empty:
        return "No transcript of Claude Code, Codex or Gemini CLI on this machine is from these projects and days."
    transcripts = count(int(sessions["transcripts"].sum()), "transcript")
    days = f"from {sessions['started'].min():%Y-%m-%d} to {sessions['ended'].max():%Y-%m-%d}"
    return f"{count(len(sessions), 'session')} in {transcripts}, {days}."
