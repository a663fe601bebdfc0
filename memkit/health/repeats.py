"""Duplicates and contradictions. A group of any size is one finding."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations

from memkit.formats.checker import finding
from memkit.formats.links import fold_name
from memkit.formats.model import HOME_PROJECT, Finding, Record
from memkit.health.similar import Lexicon, WordSets, groups_of
from memkit.health.statements import Statement, disagreement, parse_statement, restates, rough_key
from memkit.text.fields import Fields
from memkit.text.sameness import code_in, comparable
from memkit.text.words import digest, estimate_tokens, listing

_CLAIMS = ("rule", "decision", "fact")
_SHORT_CLAIM = 300
# More values than this for one sentence make a series, such as one line for each release.
_MOST_SIDES = 3
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def is_comparable(record: Record) -> bool:
    return record.live and record.category != "log" and not record.is_housekeeping


def exact_groups(records: Sequence[Record]) -> list[list[Record]]:
    """Records that say the same under the same heading or title. Some are alone."""
    return [group for same_text in _same_texts(records) for group in _by_subject(same_text)]


def _same_texts(records: Sequence[Record]) -> list[list[Record]]:
    groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in filter(is_comparable, records):
        key = comparable(claim_text(record))
        if (key.count(" ") >= 2 or estimate_tokens(key) >= 6) and not key.endswith(":"):
            # A pointer means something only in its own store.
            groups[record.store if record.kind == "pointer" else "", key].append(record)
    return list(groups.values())


def _by_subject(records: list[Record]) -> list[list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[_subject(record) if len(records) > 1 else ""].append(record)
    return list(groups.values())


def _subject(record: Record) -> str:
    """What a text is said of. A day is no subject, and neither is a title that is only the file's name."""
    if record.shape == "entry":
        return comparable(_DAY.sub("", record.scope))
    stem = record.id.rpartition("/")[2]
    has_title = record.titled and fold_name(record.title) != fold_name(stem)
    return comparable(record.title) if has_title or Fields(record.meta).key("title", "name") else ""


def _are_distinct(first: Record, second: Record) -> bool:
    """Whether short texts that look alike are about different things, or differ in their code."""
    if max(len(first.text), len(second.text)) > _SHORT_CLAIM:
        return False
    subjects = _subject(first), _subject(second)
    if first.store == second.store and all(subjects) and subjects[0] != subjects[1]:
        return True
    ours, theirs = code_in(claim_text(first)), code_in(claim_text(second))
    return bool(ours and theirs and set(ours) != set(theirs))


def claim_text(record: Record) -> str:
    meta = record.meta
    if record.shape == "entry" and "at" in meta and "decision" in meta:
        return f"{meta['decision']} {meta.get('why', '')}"
    return record.summary if record.summary == record.body else record.text


def check_repeats(records: Sequence[Record], similarity: float, lexicon: Lexicon) -> Iterator[Finding]:
    groups = exact_groups(records)
    for group in groups:
        if len(group) > 1:
            yield _duplicate(group, "the same text as", certain=True)
    distinct = [group[0] for group in groups if group[0].kind != "pointer"]
    texts = [claim_text(record) for record in distinct]
    statement = cache(parse_statement)
    opposed = dict(_opposed_claims(distinct, statement))
    alike = []
    for a, b, _ in WordSets(texts, lexicon).near_pairs(similarity):
        first, second = statement(texts[a]), statement(texts[b])
        if (a, b) in opposed or _derived(distinct[a], distinct[b]):
            continue
        is_long_claim = len(texts[a]) > _SHORT_CLAIM or first.words != second.words
        if (reason := disagreement(first, second)) is None:
            alike += [(a, b)] if restates(first, second, similarity) else []
        elif is_long_claim and distinct[a].category in _CLAIMS and distinct[b].category in _CLAIMS:
            opposed[a, b] = reason
    alike += _same_bodies(distinct, opposed)
    for members in groups_of([(a, b) for a, b in alike if not _are_distinct(distinct[a], distinct[b])]):
        yield _duplicate([distinct[n] for n in members], "nearly the same text as", certain=False)
    reasons = {n: reason for pair, reason in opposed.items() for n in pair}
    for members in groups_of(list(opposed)):
        yield _contradiction([distinct[n] for n in members], reasons[members[0]])


def _same_bodies(records: list[Record], opposed: dict[tuple[int, int], str]) -> Iterator[tuple[int, int]]:
    """One tool's note, copied into another under a different description."""
    first: dict[str, int] = {}
    for n, record in enumerate(records):
        if record.category != "event" and record.body.count(" ") >= 5:
            earlier = first.setdefault(comparable(record.body), n)
            if earlier != n and (earlier, n) not in opposed:
                yield earlier, n


def _opposed_claims(
    records: list[Record], statement: Callable[[str], Statement]
) -> Iterator[tuple[tuple[int, int], str]]:
    """Short claims are matched on their words alone: one `never` is a large part of a short text."""
    sides: dict[tuple[tuple[str, ...], ...], dict[Statement, int]] = defaultdict(dict)
    texts = [
        (n, text, rough_key(text))
        for n, record in enumerate(records)
        if record.category in _CLAIMS
        for text in ((claim_text(record),) if record.shape == "entry" else (record.summary, record.body))
        if 0 < len(text) <= _SHORT_CLAIM
    ]
    sharing = Counter(key for _, _, key in texts)
    for n, text, key in texts:
        if sharing[key] > 1 and (claim := statement(text)).words:
            sides[claim.words, claim.labels].setdefault(claim, n)
    for claims in sides.values():
        for (first, a), (second, b) in combinations(claims.items(), 2) if len(claims) <= _MOST_SIDES else ():
            if a != b and (reason := disagreement(first, second)) and not _parallel(records[a], records[b]):
                yield (a, b), reason


def _parallel(first: Record, second: Record) -> bool:
    """Brief lines under different topics of one file, such as `Port: 80`, are about different things."""
    topics = first.meta.get("heading"), second.meta.get("heading")
    same_file = (first.store, first.path) == (second.store, second.path)
    return same_file and topics[0] != topics[1] and first.category == "fact" and first.body.count(" ") < 4


def _derived(first: Record, second: Record) -> bool:
    """Curated text repeats the events that it sums up, by design."""
    return first.store == second.store and first.tier == "org" and first.shape != second.shape


def _places(records: list[Record]) -> str:
    return listing([f"{record.store} {record.path}:{record.line}" for record in records], 3)


def _group(check: str, severity: str, records: list[Record], message: str, fix: str) -> Finding:
    others = tuple(record.uid for record in records[:-1])
    return finding(
        check, severity, records[-1], message, fix, others=others, subject=digest(" ".join(others))
    )


def _duplicate(records: list[Record], relation: str, certain: bool) -> Finding:
    """Across stores it is a note: agents that read different stores may each need their copy."""
    readers = [(record.store, record.shape if record.tier == "org" else "") for record in records]
    together = len(set(readers)) < len(readers) and any(record.category != "event" for record in records)
    fix = (
        "Keep one; `memkit curate` merges exact copies within a store."
        if certain
        else "Merge them, or make the difference clear."
    )
    return _group(
        "duplicate", "warning" if together else "note", records, f"{relation} {_places(records[:-1])}", fix
    )


def _contradiction(records: list[Record], reason: str) -> Finding:
    """Two projects may rightly differ, and a decision log overrides itself in prose."""
    projects = {record.project for record in records} - {"org", HOME_PROJECT}
    in_one_log = all(
        r.shape == "entry" and r.kind == "decision" and r.path == records[0].path for r in records
    )
    severity = (
        "note" if len(projects) > 1 or (in_one_log and len({r.created for r in records}) > 1) else "warning"
    )
    message = f"differs by {reason} from {_places(records[:-1])}"
    return _group(
        "contradiction", severity, records, message, "Decide which holds, and supersede or retire the other."
    )
