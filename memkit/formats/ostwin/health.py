import codecs
import json
import re
from collections import Counter

from memkit.formats.ostwin.layout import INDEX, KINDS, LEDGER, LIMITS, QUERY_CAP
from memkit.formats.shared.checker import Checker, duplicate_ids, on_disk, quoted
from memkit.model.checks import Findings, duplicate_id, invalid_record
from memkit.model.contents import File
from memkit.model.finding import Cause
from memkit.model.record import Record
from memkit.storage.files import read_if_present
from memkit.text.dates import STAMP
from memkit.text.encoding import is_utf16
from memkit.text.groups import grouped
from memkit.text.words import count, listing

_TAG = re.compile(r"[^\sA-Z_]+")
_REPUBLISH = "Supersede it with a corrected entry."

CHECKER = Checker(applies=lambda it: LEDGER in it.contents.files and it.store.tier != "room")
CHECKER.store.adds_to(duplicate_id)(duplicate_ids)
_entry = CHECKER.record.where(lambda record: record.live)
_ledger = CHECKER.file.where(lambda file: file.path == LEDGER)
_own_ledger = CHECKER.store.where(on_disk).each(lambda inspection: [inspection.contents.files[LEDGER]])


@_entry.adds_to(invalid_record)
def _fields(record: Record) -> Findings:
    entry = record.meta
    kind = record.meta.get("kind")
    nulls = [key for key in ("summary", "detail", "ref", "kind", "tags") if entry.get(key, "") is None]
    if nulls:
        message = f"null in {listing(nulls)} crashes OSTwin's search"
        fix = 'Write "" or [] instead, or supersede the entry.'
        yield invalid_record.at(record, message, severity="error", fix=fix)
    elif kind not in KINDS or not record.summary:
        cause = "no summary"
        if kind not in KINDS:
            cause = f"the unknown kind {quoted(str(kind))}"
        yield invalid_record.at(record, f"the entry has {cause}, so rooms are not shown it", fix=_REPUBLISH)
    if (record.created or not entry.get("ts")) and not STAMP.fullmatch(str(entry.get("ts"))):
        message = "`ts` is not YYYY-MM-DDTHH:MM:SSZ, so OSTwin ranks the entry as brand new"
        yield invalid_record.at(record, message, fix=_REPUBLISH)


def _has_mark(ledger: File) -> bool:
    return is_utf16(ledger.data) or ledger.data.startswith(codecs.BOM_UTF8)


@_ledger.adds_to(invalid_record)
def _encoding(ledger: File) -> Findings:
    if _has_mark(ledger):
        message = "a byte-order mark or UTF-16 makes OSTwin skip entries"
        yield invalid_record.at(ledger, message, fix="Save the ledger as plain UTF-8.")


@_entry("warning", "a summary that ends in `[TRUNCATED]`", fix="Supersede it with shorter entries.")
def oversize_entry(record: Record) -> Findings:
    """A summary over 4 KB or a detail over 16 KB, or one that OSTwin truncated."""
    for key, text in (("summary", record.summary), ("detail", record.body)):
        if text.endswith("[TRUNCATED]") or len(text.encode()) > LIMITS[key]:
            yield oversize_entry.at(record, f"the {key} passed OSTwin's limit of {LIMITS[key]:,} bytes")


@_ledger("warning", "two agents correct one entry at the same time", fix="Supersede the wrong one.")
def supersede_fork(ledger: File) -> Findings:
    """Two live entries replace the same one."""
    live = (record for record in ledger.records if record.live)
    successors = grouped((ref, r) for r in live for relation, ref in r.cites if relation == "supersedes")
    for ref, (first, *others) in successors.items():
        if others:
            message = f"this entry and {first.id} both replace {ref}, and both are live"
            yield supersede_fork.at(others[0], message, others=(first.uid,))


@_ledger("note", "five tags, or `My_Tag`", fix="Tag new entries with what a searcher would type.")
def tag_advice(ledger: File) -> Findings:
    """Entries without two to four lower-case, hyphenated tags."""
    shared = (record for record in ledger.records if record.live and not record.private)
    odd = [r for r in shared if not (2 <= len(r.tags) <= 4 and all(map(_TAG.fullmatch, r.tags)))]
    if odd:
        lines = listing([str(record.line) for record in odd], 8)
        message = f"{count(len(odd), 'entry')} without two to four lower-case, hyphenated tags: line {lines}"
        yield tag_advice.at(odd[0], message)


@_entry("note", "a bare `interface`", fix="Supersede it with one that has the real code or schema.")
def missing_detail(record: Record) -> Findings:
    """A `code` or `interface` entry without `detail`."""
    if record.kind in ("code", "interface") and not record.body:
        yield missing_detail.at(record, f"this {record.kind} entry has no `detail`")


@_own_ledger(
    "note",
    "it lacks the last entry",
    fix="The next publish rebuilds it. OSTwin's own queries do not read it.",
)
def stale_index(ledger: File) -> Findings:
    """`index.json` is missing or differs from the ledger."""
    data = read_if_present(ledger.store.root / INDEX)
    try:
        listed = [entry["id"] for entry in json.loads(data or b"")["entries"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        listed = None
    if ledger.records and listed != [record.meta.get("id") for record in ledger.records if record.live]:
        fault = "does not list the ledger's live entries"
        if data is None:
            fault = "is missing"
        yield stale_index.at(ledger.store, f"{INDEX} {fault}", path=INDEX)


@_ledger("note", "51 live decisions", fix="Supersede outdated entries, and query by tag or `last_n`.")
def query_cap(ledger: File) -> Findings:
    """A kind has more live entries than one query returns."""
    kinds = Counter(record.kind for record in ledger.records if record.live and not record.private)
    crowded = listing([f"{kind} ({n:,})" for kind, n in kinds.items() if n > QUERY_CAP], 6)
    if crowded:
        limit = f"a query returns the oldest {QUERY_CAP} matches"
        yield query_cap.at(ledger, f"{limit}, and there are more live entries of {crowded}", subject="cap")


@_ledger("warning", "an editor trimmed the last line end", fix="Add a newline at the end.")
def final_newline(ledger: File) -> Findings:
    """The ledger does not end with a newline, so the next append would damage two entries."""
    is_torn = any(problem.cause is Cause.CUT_SHORT for problem in ledger.problems)
    if ledger.data[-1:] not in (b"", b"\n") and not _has_mark(ledger) and not is_torn:
        message = "the ledger has no final newline, so OSTwin's next append would damage two entries"
        yield final_newline.at(ledger, message)
