import hashlib
import re

from memkit.formats.oacp import home_health, layout
from memkit.formats.oacp.context import VIEWER
from memkit.formats.oacp.documents import is_placeholder
from memkit.formats.oacp.home_health import family, strays
from memkit.formats.shared.checker import Checker, Inspection, cut_records, never_shown, on_disk, quoted
from memkit.markdown.blocks import split_blocks
from memkit.model.checks import Findings, broken_link, invalid_record, over_budget
from memkit.model.contents import File
from memkit.model.links import cited_events
from memkit.text.fields import Fields
from memkit.text.words import count, listing

_EVENT_ID = re.compile(r"events?/\d{8}")
_EVENT_KEYS = ("created_at_utc", "date", "agent", "project", "type")
_DEBRIEF_KEYS = (
    "schema_version",
    "project",
    "agent",
    "runtime",
    "session",
    "started_utc",
    "ended_utc",
    "content_sha256",
    "immutable",
)


CHECKER = Checker(home_health.CHECKER)
_org = CHECKER.store.where(lambda inspection: layout.is_org(inspection.store))
_debrief = CHECKER.file.where(
    lambda file: (
        file.path.startswith("debriefs/") and file.readable and not (file.document or _is_event(file))
    )
)


def _is_event(file: File) -> bool:
    return not file.document and bool(file.records) and file.records[0].is_event


@CHECKER.file.where(_is_event).adds_to(invalid_record)
def _event(file: File) -> Findings:
    record = file.records[0]
    fields = Fields(record.meta)
    name = layout.EVENT_NAME.fullmatch(file.stem)
    faults = []
    missing = [key for key in _EVENT_KEYS if fields.key(key) is None]
    if missing:
        faults.append(f"it lacks {listing(missing)}")
    if "type" not in missing and record.kind not in layout.EVENT_TYPES:
        faults.append(f"its type {quoted(record.kind)} is not decision, event or rule")
    if not record.body:
        faults.append("it has no text")
    severity = "error" if faults else "warning"
    if name is None or not layout.SLUG.fullmatch(name[3]):
        faults.append("its name is not YYYYMMDD-HHMMSS-slug.md")
    elif not missing and not file.problems:
        if {fields.text(key)[:10].replace("-", "") for key in ("date", "created_at_utc")} != {name[1]}:
            faults.append("its name, `date` and `created_at_utc` do not agree on the day")
    if record.author and not layout.AGENT.fullmatch(record.author):
        faults.append("its agent's name has characters that OACP refuses")
    if faults and record.live:
        message = f"the event is malformed: {'; '.join(faults)}"
        fix = "Correct the file, or supersede it with a valid event."
        yield invalid_record.at(record, message, severity=severity, fix=fix)


@_debrief.adds_to(invalid_record)
def _debrief_fields(file: File) -> Findings:
    place = layout.DEBRIEF_PATH.fullmatch(file.path)
    if place is None:
        return
    record = file.records[0] if file.records else None
    fields = Fields(record.meta if record else {})
    fix = "Publish a corrected debrief as a new file."
    faults = [f"it lacks `{key}`" for key in _DEBRIEF_KEYS if fields.key(key) is None]
    faults += [
        f"`{key}` differs from its path"
        for key in ("project", "agent", "session")
        if fields.text(key) not in ("", place[key])
    ]
    if record and record.created and record.updated:
        if record.updated < record.created:
            faults.append("it ends before it starts")
        if f"{record.created:%Y%m%d}" != place["day"]:
            faults.append("its path has another day")
    if not (record and record.body):
        faults.append("it has no text")
    if faults:
        message = f"the debrief is malformed: {listing(faults)}"
        yield invalid_record.at(file, message, severity="error", fix=fix)


@CHECKER.store.adds_to(broken_link)
def _cited_events(inspection: Inspection) -> Findings:
    if any(layout.is_org(other.store) for other in inspection.once(family)):
        for link in inspection.links_from(inspection.store):
            if not link.target and link.relation in ("related", "source") and _EVENT_ID.match(link.ref):
                message = f"no event is called {quoted(link.ref)}"
                yield broken_link.at(link.source, message, fix="Correct the name.", subject=link.ref)


@_org.adds_to(over_budget)
def _recent(inspection: Inspection) -> Findings:
    file = inspection.contents.files.get(layout.RECENT)
    text = inspection.contents.text(layout.RECENT)
    fix = "Move detail into topical files; `memkit curate` drafts that."
    if len(text) > layout.RECENT_CHARACTERS:
        message = f"it has {len(text):,} characters; the budget is about {layout.RECENT_CHARACTERS:,}"
        yield over_budget.at(file, message, fix=fix, subject="characters")
    elif (lines := text.count("\n")) > layout.RECENT_LINES:
        message = f"it has {lines:,} lines; about {layout.RECENT_LINES} are advised"
        yield over_budget.at(file, message, severity="note", fix=fix, subject="lines")


@CHECKER.store.where(lambda inspection: not layout.is_org(inspection.store)).adds_to(over_budget)
def _recall(inspection: Inspection) -> Findings:
    stores = inspection.once(family)
    view = VIEWER.view(inspection.contents, stores, recall=True)
    if view.budgets[0].share > 1:
        lost = [record for contents in stores for record in cut_records(view, contents)]
        fix = "This is the cut of `agent-memory recall`. Archive old entries, or raise its `--max-chars`."
        yield from never_shown(view, inspection.store, lost, severity="note", fix=fix)


@_debrief(
    "error",
    "`debriefs/loose.md`",
    fix="Move it to debriefs/<project>/<YYYY>/<MM>/<YYYYMMDD>-<agent>-<session>.md.",
)
def debriefs_layout(file: File) -> Findings:
    """A debrief's path breaks the layout."""
    if not layout.DEBRIEF_PATH.fullmatch(file.path):
        yield debriefs_layout.at(file, "this path is not a debrief's")


@_org.where(on_disk).adds_to(debriefs_layout)
def _other_files(inspection: Inspection) -> Findings:
    store = inspection.store
    for path, kind in inspection.once(strays):
        if kind == "file":
            yield debriefs_layout.at(
                store, "this file is no debrief", fix="Move it out.", path=path, private=True
            )


@_debrief("error", "an edited debrief", fix="Restore it from git, and publish a correction as a new file.")
def debrief_hash(file: File) -> Findings:
    """A debrief's body does not match its `content_sha256`."""
    stated = ""
    if file.records:
        stated = Fields(file.records[0].meta).text("content_sha256")
    if stated and layout.DEBRIEF_PATH.fullmatch(file.path):
        # A checkout with CRLF line ends has not changed what was written.
        bodies = (file.data.partition(b"\n---\n")[2], file.text.partition("\n---\n")[2].encode())
        if stated not in (hashlib.sha256(body).hexdigest() for body in bodies):
            message = "the body does not match `content_sha256`, so it was changed after it was written"
            yield debrief_hash.at(file, message)


@CHECKER.store("note", "no `known_debt.md`", fix="`memkit init` adds what is missing.")
def missing_file(inspection: Inspection) -> Findings:
    """One of a project's four files, or `recent.md`, is missing."""
    if layout.is_org(inspection.store):
        expected = [layout.RECENT]
    else:
        expected = list(layout.PROJECT_FILES)
    missing = [name for name in expected if name not in inspection.contents.files]
    if missing:
        yield missing_file.at(inspection.store, f"{listing(missing)} missing")


@CHECKER.file("note", "`- QA: <agent name>`", fix="Fill it in or remove it.")
def placeholder(file: File) -> Findings:
    """Template text that was never filled in."""
    if file.document and ("<agent name>" in file.text or "<domain>" in file.text):
        blocks = [b for b in split_blocks(file.text) if is_placeholder(b) and "<" in b.text]
        if blocks:
            yield placeholder.at(file, "template text was never filled in", line=blocks[0].line)


@_org("note", "nine events since the last curation", fix="List them with `memkit curate --since DATE`.")
def uncurated_events(inspection: Inspection) -> Findings:
    """Events that no curated file cites."""
    cited = cited_events(link for c in inspection.once(family) for link in inspection.links_from(c.store))
    events = [r for r in inspection.contents.records if r.is_event and r.live and not r.private]
    uncited = sum(event not in cited for event in events)
    if uncited:
        message = f"no curated file cites {count(uncited, 'event')}"
        yield uncurated_events.at(inspection.store, message, subject="all")
