"""One briefing from every store, for any agent. It needs no pandas, so a hook can use it."""

from collections.abc import Collection, Iterable, Sequence

from memkit.errors import UsageError
from memkit.language.sameness import comparable
from memkit.model.record import Record
from memkit.model.store import HOME_PROJECT
from memkit.model.view import CUT, LOADED, Budget, View
from memkit.sources.snapshot import Snapshot
from memkit.text.words import clip, count, one_line

DEFAULT_BUDGET = 8000
_LINE_LENGTH = 420
_BEST_MATCHES = 5
_NOT_BRIEFED = ("log", "pointer")


def briefing(
    snapshot: Snapshot, projects: Sequence[str], budget: int, relevant: Sequence[Record] = ()
) -> View:
    """Make a briefing: the best of `relevant`, then rules, then the rest of it, then the newest.

    The budget is in characters.
    """
    title = f"# Memory briefing{': ' if projects else ''}{', '.join(projects)}\n"
    best = [record for record in relevant if _belongs(record, projects)][:_BEST_MATCHES]
    lines = briefing_lines(snapshot, snapshot.records, projects, relevant, best)
    least = len(title) + len(_left_out(len(lines)))
    if budget < least:
        raise UsageError(
            f"A budget of {budget} characters has no room for a briefing. Give at least {least}."
        )
    # The last line is shorter if nothing is left out.
    view = _filled(title, lines, best, budget - len(title) - len(_left_out(0)))
    if CUT in view.states.values():
        view = _filled(title, lines, best, budget - least)
    view.budgets = [Budget("", len(view.text), budget, "characters")]
    return view


def briefing_lines(
    snapshot: Snapshot,
    records: Iterable[Record],
    projects: Collection[str],
    relevant: Sequence[Record] = (),
    best: Sequence[Record] = (),
) -> dict[Record, str]:
    """Return a line for each record that is worth one, in the briefing's order and without repeats."""
    rank = {record: position for position, record in enumerate(relevant)}
    candidates = sorted(
        (
            r
            for r in records
            if _belongs(r, projects) and r.category not in _NOT_BRIEFED and not r.is_instruction
        ),
        key=lambda r: (
            r.category != "rule",
            rank.get(r, len(rank)),
            -r.date.timestamp() if r.date else 0,
            r.uid,
        ),
    )
    unique: dict[str, Record] = {}
    for record in (*best, *candidates):
        unique.setdefault(comparable(_gist(record)), record)
    return {record: _line(*snapshot.masked([record])) for record in unique.values()}


def _filled(title: str, lines: dict[Record, str], best: Sequence[Record], room: int) -> View:
    view = View("memkit's briefing from every store")
    heading = ""
    view.say(title)
    for record, text in lines.items():
        usual = "Decisions, facts and open work"
        if record.category == "rule":
            usual = "Rules"
        section = f"\n## {'Best matches' if record in best else usual}\n"
        line = ("" if section == heading else section) + text
        view.states[record] = LOADED if len(line) <= room else CUT
        if len(line) <= room:
            view.say(line)
            room = room - len(line)
            heading = section
    view.say(_left_out(list(view.states.values()).count(CUT)))
    return view


def _belongs(record: Record, projects: Collection[str]) -> bool:
    everywhere = record.project == HOME_PROJECT or (
        record.tier == "org" and (record.shape == "entry" or record.category == "rule")
    )
    is_in_scope = not projects or everywhere or record.project in projects
    return record.live and not record.is_housekeeping and is_in_scope


def _gist(record: Record) -> str:
    text = record.summary or record.body
    return one_line(
        f"{record.title}: {text}" if record.shape == "entry" and record.titled else text or record.title
    )


def _line(record: Record) -> str:
    label = "" if record.category == "rule" else f"{record.category}: "
    when = ""
    if record.kind == "triggered" and record.tags:
        when = f" (when: {', '.join(record.tags)})"
    return f"- {label}{clip(_gist(record), _LINE_LENGTH)}{when} [{record.uid}]\n"


def _left_out(number: int) -> str:
    return f"\n{count(number, 'record')} left out{'; `memkit search` finds them' if number else ''}.\n"
