"""Contradictions that likeness cannot find: those that a judge recorded, and opposite orders on one command."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from memkit.checks.agreement.orders import bans_in, breaches_in
from memkit.checks.agreement.repeats import contradiction, duplicate
from memkit.checks.survey import CommonChecker, Survey
from memkit.claims.passage_keys import folder_of, has_hidden_lines, key_of, place_of, project_of
from memkit.formats.shared.agents import CUT, NEVER, agent_viewer
from memkit.formats.shared.checker import quoted
from memkit.model.checks import Check, Findings, unreadable
from memkit.model.finding import Finding, Side
from memkit.model.passages import Passage
from memkit.model.record import Record
from memkit.review.verdicts import CONFLICT, FINE, REPEAT, Ruling, entries, rulings, verdicts
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped
from memkit.text.words import digest, listing

CHECKER = CommonChecker()


@CHECKER.memory.adds_to(contradiction)
def _judged(survey: Survey) -> Findings:
    whole = survey.snapshot
    for verdict, passages, wrong, _, is_disputed in survey.once(_rulings):
        if verdict.verdict == CONFLICT:
            first = (wrong or passages)[0]
            others = [passage for passage in passages if passage is not first]
            message = f"{place_of(first)} was judged {'wrong, and ' if wrong else ''}to conflict with {_places(others)}"
            why = (
                "the verdicts on this disagree; judge it again to settle that"
                if is_disputed
                else verdict.reason
            )
            if why:
                message += f", but {why}" if is_disputed else f": {why}"
            yield _finding(
                contradiction,
                whole,
                first,
                others,
                message,
                wrong,
                ruling=why,
                subject=digest(" ".join(verdict.passages)),
            )


@CHECKER.memory.adds_to(duplicate)
def _judged_repeats(survey: Survey) -> Findings:
    whole = survey.snapshot
    for verdict, passages, _, keep, is_disputed in survey.once(_rulings):
        if verdict.verdict == REPEAT and verdict.top and not is_disputed:
            first = next((passage for passage in passages if passage not in keep), passages[0])
            others = [passage for passage in passages if passage is not first]
            message = ": ".join(filter(None, [f"it was judged to repeat {_places(others)}", verdict.reason]))
            subject = digest(" ".join(verdict.passages))
            yield _finding(duplicate, whole, first, others, message, severity="note", subject=subject)


def _rulings(survey: Survey) -> list[Ruling]:
    return rulings(survey.snapshot)


@CHECKER.memory.adds_to(unreadable)
def _torn_verdicts(survey: Survey) -> Findings:
    for path, line, verdict in entries(survey.snapshot):
        if verdict is None:
            message = f"line {line} of {path.name} is no verdict that this version of memkit can read"
            fix = "Correct or delete the line. After a merge, keep the lines of both sides."
            yield unreadable.at(None, message, severity="warning", fix=fix)


@CHECKER.memory.adds_to(contradiction)
def _opposite_orders(survey: Survey) -> Findings:
    whole = survey.snapshot
    bans = bans_in(whole)
    broken = breaches_in(whole, sorted(bans))
    if not broken:
        return
    reaches = agent_viewer().reach(whole.stores)
    tools = grouped((r.record, r.tool) for r in reaches if r.reach not in (CUT, NEVER))
    judged = [set(v.passages) for v in verdicts(whole) if v.verdict in (FINE, CONFLICT)]
    key = cache(lambda passage: key_of(passage._replace(text=whole.mask(passage.text))))
    for command, askers in broken.items():
        for ban in bans[command]:
            against = [
                asker
                for asker in askers
                if asker not in bans[command]
                and _have_one_reader(ban.record, asker.record, tools)
                and not any({key(ban), key(asker)} <= keys for keys in judged)
            ]
            if against:
                message = (
                    f"it forbids {quoted(command)}, which {_places(against)} tells the same agent to run"
                )
                yield _finding(
                    contradiction, whole, ban, against, message, subject=digest(command), severity="note"
                )
                askers = [asker for asker in askers if asker not in against]


def _have_one_reader(first: Record, second: Record, tools: dict[Record, list[str]]) -> bool:
    """Tell whether one agent gets both. It does not get those of two projects, two subagents or two sibling folders."""
    if len({project_of(first), project_of(second)} - {""}) > 1:
        return False
    if first.is_instruction and second.is_instruction:
        folders = sorted((folder_of(first), folder_of(second)), key=len)
        if folders[1][: len(folders[0])] != folders[0]:
            return False
    elif first.store == second.store:
        return True
    elif first.author and second.author and first.author != second.author:
        return False
    return not set(tools.get(first, ())).isdisjoint(tools.get(second, ()))


def _places(passages: Iterable[Passage]) -> str:
    return listing(list(dict.fromkeys(map(place_of, passages))), 3)


def _finding(
    check: Check,
    whole: Snapshot,
    first: Passage,
    others: list[Passage],
    message: str,
    wrong: Sequence[Passage] = (),
    **fields: Any,
) -> Finding:
    fields["others"] = tuple(dict.fromkeys(passage.record.uid for passage in others))
    fields["sides"] = tuple(Side(p.record.uid, p.line, p in wrong) for p in (first, *others))
    private = has_hidden_lines(whole, [first, *others])
    return check.at(first.record, message, line=first.line, private=private, **fields)
