"""Duplicates and contradictions. A group of any size is one finding."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations

from memkit.checks.survey import CommonChecker, Survey
from memkit.language.likeness import alike_pairs, groups_of
from memkit.language.sameness import code_in, comparable, comparables
from memkit.language.statements import Statement, disagreement, parse_statement, restates
from memkit.model.checks import Check, Findings
from memkit.model.finding import Finding
from memkit.model.links import fold_name
from memkit.model.record import Record
from memkit.model.store import HOME_PROJECT
from memkit.text.fields import Fields
from memkit.text.groups import grouped
from memkit.text.words import digest, estimate_tokens, listing

CHECKER = CommonChecker()
_CLAIMS = ("rule", "decision", "fact")
_SHORT_CLAIM = 300
# More values than this for one sentence make a series, such as one line for each release.
_MOST_SIDES = 3
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def is_comparable(record: Record) -> bool:
    return record.live and record.category != "log" and not record.is_housekeeping


def exact_groups(records: Sequence[Record]) -> list[list[Record]]:
    """Group the records that say the same under the same heading or title. Some are alone."""
    return [group for same_text in _same_texts(records) for group in _by_subject(same_text)]


def _same_texts(records: Sequence[Record]) -> list[list[Record]]:
    groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
    chosen = list(filter(is_comparable, records))
    for record, key in zip(chosen, comparables(list(map(claim_text, chosen))), strict=True):
        if (len(key) > 20 or key.count(" ") >= 2 or estimate_tokens(key) >= 6) and not key.endswith(":"):
            # A pointer means something only in its own store.
            groups[record.store if record.kind == "pointer" else "", key].append(record)
    return list(groups.values())


def _by_subject(records: list[Record]) -> list[list[Record]]:
    if len(records) > 1:
        return list(grouped((_subject(r), r) for r in records).values())
    return [records]


def _subject(record: Record) -> str:
    """Return what a text is said of. A day is no subject, and neither is a title that is only the file's name."""
    if record.shape == "entry":
        return comparable(_DAY.sub("", record.scope))
    stem = record.id.rpartition("/")[2]
    has_title = record.titled and fold_name(record.title) != fold_name(stem)
    if has_title or Fields(record.meta).key("title", "name"):
        return comparable(record.title)
    return ""


def _are_distinct(first: Record, second: Record) -> bool:
    """Tell whether short texts that look alike are about different things, or differ in their code."""
    if max(len(first.text), len(second.text)) > _SHORT_CLAIM:
        return False
    subjects = _subject(first), _subject(second)
    if first.store == second.store and all(subjects) and subjects[0] != subjects[1]:
        return True
    ours = code_in(claim_text(first))
    theirs = code_in(claim_text(second))
    return bool(ours and theirs and set(ours) != set(theirs))


def claim_text(record: Record) -> str:
    if record.claim_keys:
        return " ".join(str(record.meta.get(key, "")) for key in record.claim_keys)
    if record.summary == record.body:
        return record.summary
    return record.text


@CHECKER.view(
    "warning",
    "`Retry flaky CI once.` and `retry flaky CI once`; or 80% of the words shared",
    fix="Keep one; `memkit curate` merges exact copies within a store.",
    varies="note across stores",
)
def duplicate(survey: Survey) -> Findings:
    """The same or nearly the same text, in any stores."""
    for group in survey.once(_exact):
        if len(group) > 1:
            yield _duplicate(survey, group, "the same text as", duplicate.fix)
    records, alike, _ = survey.once(_compared)
    for members in groups_of([(a, b) for a, b in alike if not _are_distinct(records[a], records[b])]):
        fix = "Merge them, or make the difference clear."
        yield _duplicate(survey, [records[n] for n in members], "nearly the same text as", fix)


@CHECKER.view(
    "warning",
    "`Use Python 3.11` and `Use Python 3.12`; or an added `never`",
    fix="Decide which holds, and supersede or retire the other.",
    varies="note across projects",
)
def contradiction(survey: Survey) -> Findings:
    """Passages that disagree: a judge says so, or they differ only by a negation, number or version."""
    records, _, opposed = survey.once(_compared)
    reasons = {n: reason for pair, reason in opposed.items() for n in pair}
    for members in groups_of(list(opposed)):
        yield _contradiction([records[n] for n in members], reasons[members[0]])


def _exact(survey: Survey) -> list[list[Record]]:
    """Group exact copies, but for the deliberate ones.

    Instruction files repeat each other on purpose: one for each tool, or for each folder.
    """
    groups = []
    for group in exact_groups(survey.snapshot.records):
        first = next((record for record in group if record.is_instruction), None)
        groups.append([record for record in group if not (first and _are_deliberate_copies(first, record))])
    return groups


def _are_deliberate_copies(first: Record, second: Record) -> bool:
    are_in_one_file = first.store == second.store and first.path == second.path
    return first.is_instruction and second.is_instruction and not are_in_one_file


def _compared(survey: Survey) -> tuple[list[Record], list[tuple[int, int]], dict[tuple[int, int], str]]:
    """Return one record for each text; then the pairs of them that are alike, and those that disagree, with why."""
    similarity = survey.settings.similarity
    distinct = [group[0] for group in survey.once(_exact) if group[0].kind != "pointer"]
    texts = [claim_text(record) for record in distinct]
    statement = cache(parse_statement)
    opposed = dict(_opposed_claims(distinct, statement))
    alike = []
    for a, b in alike_pairs(texts, similarity):
        first = statement(texts[a])
        second = statement(texts[b])
        if (a, b) in opposed or _derived(distinct[a], distinct[b]):
            continue
        is_long_claim = len(texts[a]) > _SHORT_CLAIM or first.words != second.words
        reason = disagreement(first, second)
        if reason is None:
            if restates(first, second, similarity):
                alike.append((a, b))
        elif is_long_claim and distinct[a].category in _CLAIMS and distinct[b].category in _CLAIMS:
            opposed[a, b] = reason
    alike += _same_bodies(distinct, opposed)
    copies = {pair for pair in (*alike, *opposed) if _are_deliberate_copies(*(distinct[n] for n in pair))}
    return (
        distinct,
        [p for p in alike if p not in copies],
        {p: why for p, why in opposed.items() if p not in copies},
    )


def _same_bodies(records: list[Record], opposed: dict[tuple[int, int], str]) -> Iterator[tuple[int, int]]:
    """Yield the pairs in which one tool's note was copied into another under a different description."""
    chosen = [n for n, r in enumerate(records) if r.category != "event" and r.body.count(" ") >= 5]
    first: dict[str, int] = {}
    for n, key in zip(chosen, comparables([records[n].body for n in chosen]), strict=True):
        earlier = first.setdefault(key, n)
        if earlier != n and (earlier, n) not in opposed:
            yield earlier, n


def _opposed_claims(
    records: list[Record], statement: Callable[[str], Statement]
) -> Iterator[tuple[tuple[int, int], str]]:
    """Yield the pairs of short claims that disagree, with why.

    Short claims are matched on their words alone: one `never` is a large part of a short text.
    """
    sides: dict[tuple[tuple[str, ...], ...], dict[Statement, int]] = defaultdict(dict)
    for n, record in enumerate(records):
        for claim in map(statement, _short_claims(record)):
            if claim.words:
                sides[claim.words, claim.labels].setdefault(claim, n)
    for claims in sides.values():
        if len(claims) > _MOST_SIDES:
            continue
        for (first, a), (second, b) in combinations(claims.items(), 2):
            reason = disagreement(first, second)
            if reason and a != b and not _parallel(records[a], records[b]):
                yield (a, b), reason


def _short_claims(record: Record) -> list[str]:
    if record.category not in _CLAIMS:
        return []
    if record.shape == "entry":
        texts = [claim_text(record)]
    else:
        texts = [record.summary, record.body]
    return [text for text in texts if 0 < len(text) <= _SHORT_CLAIM]


def _parallel(first: Record, second: Record) -> bool:
    """Tell whether brief lines such as `Port: 80` stand under different topics of one file, and so are about
    different things.
    """
    topics = first.meta.get("heading"), second.meta.get("heading")
    same_file = (first.store, first.path) == (second.store, second.path)
    return same_file and topics[0] != topics[1] and first.category == "fact" and first.body.count(" ") < 4


def _derived(first: Record, second: Record) -> bool:
    """Tell whether one is curated text and the other an event, which it repeats by design."""
    return first.store == second.store and first.tier == "org" and first.shape != second.shape


def _group(check: Check, records: list[Record], relation: str, is_note: bool, fix: str) -> Finding:
    *earlier, last = records
    places = listing([f"{record.store} {record.path}:{record.line}" for record in earlier], 3)
    others = tuple(record.uid for record in earlier)
    severity = "note" if is_note else check.severity
    subject = digest(" ".join(others))
    return check.at(
        last,
        f"{relation} {places}",
        severity=severity,
        fix=fix,
        others=others,
        subject=subject,
    )


def _duplicate(survey: Survey, records: list[Record], relation: str, fix: str) -> Finding:
    """Make the finding for a group of copies.

    Across stores it is a note: agents that read different stores may each need their copy.
    """
    readers = [(record.store, record.shape if record.tier == "org" else "") for record in records]
    together = len(set(readers)) < len(readers) and any(record.category != "event" for record in records)
    stores = {survey.snapshot.by_name[record.store].store for record in records}
    if len(stores) > 1 and any(store.agent for store in stores):
        fix = "A subagent reads only its own store. Promote this to where all are told it, such as CLAUDE.md."
    return _group(duplicate, records, relation, not together, fix)


def _contradiction(records: list[Record], reason: str) -> Finding:
    """Make the finding for records that disagree.

    Two projects may rightly differ, and a decision log overrides itself in prose.
    """
    projects = {record.project for record in records} - {"org", HOME_PROJECT}
    in_one_log = all(
        r.shape == "entry" and r.kind == "decision" and r.path == records[0].path for r in records
    )
    is_note = len(projects) > 1 or (in_one_log and len({r.created for r in records}) > 1)
    return _group(contradiction, records, f"differs by {reason} from", is_note, contradiction.fix)
