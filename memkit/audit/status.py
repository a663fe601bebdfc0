"""How far an audit has come, in words or as JSON."""

import json
from collections import Counter
from typing import NamedTuple

from memkit.claims.claim import STATES, UNJUDGED
from memkit.display.terminal import safe
from memkit.errors import UsageError
from memkit.text.words import count


class Status(NamedTuple):
    projects: dict[str, Counter[str]]
    """How many claims of each project are in each state."""
    to_judge: int
    packets: int
    tokens: int
    in_logs: int
    private: int
    elsewhere: int
    without_git: int


def status_text(status: Status, format: str) -> str:
    rows = [
        {"project": name, **{s: states[s] for s in STATES}}
        for name, states in sorted(status.projects.items())
    ]
    if format == "json":
        return json.dumps(status._asdict() | {"projects": rows}, ensure_ascii=False, indent=1) + "\n"
    if format != "text":
        raise UsageError(f"{format!r} is no format. Use text or json.")
    width = max(map(len, ["PROJECT", *status.projects]))
    table = [f"{'PROJECT':{width}}" + "".join(f"  {state.upper():>6}" for state in STATES)]
    for row in rows:
        cells = (f"  {row[state]:>{max(len(state), 6)},}" for state in STATES)
        table.append(f"{row['project']:{width}}{''.join(cells)}")
    return safe("\n".join([*table, "", *_sentences(status), ""]))


def _sentences(status: Status) -> list[str]:
    states = sum(status.projects.values(), Counter[str]())
    judged = states.total() - states[UNJUDGED]
    lines = [f"{judged:,} of {count(states.total(), 'claim')} judged."]
    if status.packets:
        work = f"{count(status.to_judge, 'claim')} in {count(status.packets, 'packet')}"
        lines.append(f"To judge: {work}, for about {round(status.tokens, -3):,} tokens.")
    else:
        lines.append("Nothing is left to judge.")
    for number, which in (
        (status.in_logs, "in logs; --logs adds them"),
        (status.private, "in private memory; --include-private adds them"),
        (status.elsewhere, "of other repositories or of a past version; audit those in a clone of their own"),
    ):
        if number:
            lines.append(f"Left out: {count(number, 'claim')} {which}.")
    if status.without_git:
        lines.append(
            f"No evidence can be recorded for {count(status.without_git, 'claim')} outside a git repository."
        )
    if status.packets:
        lines.append(
            "Run `memkit audit --agent claude` (or codex, or gemini), or print a packet with --next."
        )
    return lines
