"""One briefing from every store, for any agent. It needs no pandas, so a hook can use it."""

from collections.abc import Sequence

from memkit.errors import UsageError
from memkit.formats.model import HOME_PROJECT, INSTRUCTION, Record
from memkit.formats.view import CUT, LOADED, Budget, View
from memkit.sources.snapshot import Snapshot
from memkit.text.sameness import comparable
from memkit.text.words import clip, count, one_line

DEFAULT_BUDGET = 8000
_LINE_LENGTH = 420
_NOT_BRIEFED = ("log", "pointer")


def briefing(
    snapshot: Snapshot, projects: Sequence[str], budget: int, relevant: Sequence[Record] = ()
) -> View:
    """Rules, then the records that `relevant` ranks, then the newest. The budget is in characters."""
    title = f"# Memory briefing{': ' if projects else ''}{', '.join(projects)}\n"
    rank = {record: position for position, record in enumerate(relevant)}
    candidates = sorted(
        (record for record in snapshot.records if _belongs(record, projects)),
        key=lambda r: (
            r.category != "rule",
            rank.get(r, len(rank)),
            -r.date.timestamp() if r.date else 0,
            r.uid,
        ),
    )
    unique: dict[str, Record] = {}
    for record in candidates:
        unique.setdefault(comparable(_gist(record)), record)
    least = len(title) + len(_left_out(len(unique)))
    if budget < least:
        raise UsageError(
            f"A budget of {budget} characters has no room for a briefing. Give at least {least}."
        )
    lines = {record: _line(*snapshot.masked([record])) for record in unique.values()}
    # The last line is shorter if nothing is left out.
    view = _filled(title, lines, budget - len(title) - len(_left_out(0)))
    if CUT in view.states.values():
        view = _filled(title, lines, budget - least)
    view.budgets = [Budget("", len(view.text), budget, "characters")]
    return view


def _filled(title: str, lines: dict[Record, str], room: int) -> View:
    view, heading = View("memkit's briefing from every store"), ""
    view.say(title)
    for record, text in lines.items():
        section = "\n## Rules\n" if record.category == "rule" else "\n## Decisions, facts and open work\n"
        line = ("" if section == heading else section) + text
        view.states[record] = LOADED if len(line) <= room else CUT
        if len(line) <= room:
            view.say(line)
            room, heading = room - len(line), section
    view.say(_left_out(list(view.states.values()).count(CUT)))
    return view


def _belongs(record: Record, projects: Sequence[str]) -> bool:
    if (
        not record.live
        or record.category in _NOT_BRIEFED
        or record.kind == INSTRUCTION
        or record.is_housekeeping
    ):
        return False
    everywhere = record.project == HOME_PROJECT or (
        record.tier == "org" and (record.shape == "entry" or record.category == "rule")
    )
    return not projects or everywhere or record.project in projects


def _gist(record: Record) -> str:
    text = record.summary or record.body
    return one_line(
        f"{record.title}: {text}" if record.shape == "entry" and record.titled else text or record.title
    )


def _line(record: Record) -> str:
    label = "" if record.category == "rule" else f"{record.category}: "
    when = f" (when: {', '.join(record.tags)})" if record.kind == "triggered" and record.tags else ""
    return f"- {label}{clip(_gist(record), _LINE_LENGTH)}{when} [{record.uid}]\n"


def _left_out(number: int) -> str:
    return f"\n{count(number, 'record')} left out{'; `memkit search` finds them' if number else ''}.\n"
