import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from memkit.formats.checker import Checker, Inspection, duplicate_ids, finding, on_disk, quoted
from memkit.formats.contents import Contents, File
from memkit.formats.model import Finding, Record
from memkit.formats.ostwin.layout import INDEX, KINDS, LEDGER, LIMITS, QUERY_CAP
from memkit.text.dates import STAMP
from memkit.text.encoding import sniff
from memkit.text.files import read_if_present
from memkit.text.words import count, listing

_TAG = re.compile(r"[^\sA-Z_]+")
_REPUBLISH = "Supersede it with a corrected entry."


class OstwinChecker(Checker):
    checks: Mapping[str, str] = {
        "duplicate-id": "Two records have one id.",
        "oversize-entry": "A summary over 4 KB or a detail over 16 KB, or one that OSTwin truncated.",
        "supersede-fork": "Two live entries replace the same one.",
        "tag-advice": "Entries without two to four lower-case, hyphenated tags.",
        "missing-detail": "A `code` or `interface` entry without `detail`.",
        "stale-index": "`index.json` is missing or differs from the ledger.",
        "query-cap": "A kind has more live entries than one query returns.",
        "final-newline": "The ledger does not end with a newline, so the next append would damage two entries.",
    }

    def check(self, contents: Contents, inspection: Inspection) -> Iterable[Finding]:
        if (ledger := contents.files.get(LEDGER)) is None or contents.store.tier == "room":
            return
        yield from duplicate_ids(contents, "Give the later line a new id.")
        for record in contents.records:
            yield from _entry(record)
        live = [record for record in contents.records if record.live]
        yield from _forks(live)
        yield from _ledger(ledger, live)
        if on_disk(contents.store):
            yield from _index(ledger, live)


def _entry(record: Record) -> Iterator[Finding]:
    entry = record.meta
    if nulls := [key for key in ("summary", "detail", "ref", "kind", "tags") if entry.get(key, "") is None]:
        if record.live:
            message = f"null in {listing(nulls)} crashes OSTwin's search"
            yield finding(
                "invalid-record", "error", record, message, 'Write "" or [] instead, or supersede the entry.'
            )
    elif record.live and (entry.get("kind") not in KINDS or not record.summary):
        cause = (
            "no summary"
            if entry.get("kind") in KINDS
            else f"the unknown kind {quoted(str(entry.get('kind')))}"
        )
        yield finding(
            "invalid-record",
            "warning",
            record,
            f"the entry has {cause}, so rooms are not shown it",
            _REPUBLISH,
        )
    if not record.live:
        return
    if (record.created or not entry.get("ts")) and not STAMP.fullmatch(str(entry.get("ts"))):
        message = "`ts` is not YYYY-MM-DDTHH:MM:SSZ, so OSTwin ranks the entry as brand new"
        yield finding("invalid-record", "warning", record, message, _REPUBLISH)
    for key, text in (("summary", record.summary), ("detail", record.body)):
        if text.endswith("[TRUNCATED]") or len(text.encode()) > LIMITS[key]:
            message = f"the {key} passed OSTwin's limit of {LIMITS[key]:,} bytes"
            yield finding("oversize-entry", "warning", record, message, "Supersede it with shorter entries.")
    if record.kind in ("code", "interface") and not record.body:
        message = f"this {record.kind} entry has no `detail`"
        yield finding(
            "missing-detail",
            "note",
            record,
            message,
            "Supersede it with one that has the real code or schema.",
        )


def _forks(live: list[Record]) -> Iterator[Finding]:
    successors = defaultdict(list)
    for record in live:
        for ref in (ref for relation, ref in record.cites if relation == "supersedes"):
            successors[ref].append(record)
    for ref, (first, *others) in successors.items():
        if others:
            message = f"this entry and {first.id} both replace {ref}, and both are live"
            yield finding(
                "supersede-fork",
                "warning",
                others[0],
                message,
                "Supersede the wrong one.",
                others=(first.uid,),
            )


def _ledger(ledger: File, live: list[Record]) -> Iterator[Finding]:
    if sniff(ledger.data) != (b"", "utf-8"):
        message = "a byte-order mark or UTF-16 makes OSTwin skip entries"
        yield finding("invalid-record", "warning", ledger, message, "Save the ledger as plain UTF-8.")
    elif (
        ledger.data
        and not ledger.data.endswith(b"\n")
        and not any("cut short" in p.message for p in ledger.problems)
    ):
        message = "the ledger has no final newline, so OSTwin's next append would damage two entries"
        yield finding("final-newline", "warning", ledger, message, "Add a newline at the end.")
    if odd := [
        r for r in live if not r.private and not (2 <= len(r.tags) <= 4 and all(map(_TAG.fullmatch, r.tags)))
    ]:
        lines = listing([str(record.line) for record in odd], 8)
        message = f"{count(len(odd), 'entry')} without two to four lower-case, hyphenated tags: line {lines}"
        yield finding(
            "tag-advice", "note", odd[0], message, "Tag new entries with what a searcher would type."
        )
    crowded = [
        f"{kind} ({n:,})"
        for kind, n in Counter(r.kind for r in live if not r.private).items()
        if n > QUERY_CAP
    ]
    if crowded:
        message = (
            f"a query returns the oldest {QUERY_CAP} matches, "
            f"and there are more live entries of {listing(crowded, 6)}"
        )
        yield finding(
            "query-cap",
            "note",
            ledger,
            message,
            "Supersede outdated entries, and query by tag or `last_n`.",
            subject="cap",
        )


def _index(ledger: File, live: list[Record]) -> Iterator[Finding]:
    data = read_if_present(ledger.store.root / INDEX)
    try:
        current = [entry["id"] for entry in json.loads(data or b"")["entries"]] == [
            r.meta.get("id") for r in live
        ]
    except (ValueError, KeyError, TypeError, RecursionError):
        current = False
    if not current and ledger.records:
        message = (
            f"{INDEX} is missing" if data is None else f"{INDEX} does not list the ledger's live entries"
        )
        fix = "The next publish rebuilds it. OSTwin's own queries do not read it."
        yield finding("stale-index", "note", ledger.store, message, fix, path=INDEX)


CHECKER = OstwinChecker()
