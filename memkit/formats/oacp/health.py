import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping

from memkit.formats.checker import Checker, Inspection, cut_records, finding, on_disk, over_budget, quoted
from memkit.formats.contents import Contents, File
from memkit.formats.links import cited_events
from memkit.formats.model import Finding
from memkit.formats.oacp import layout
from memkit.formats.oacp.context import VIEWER
from memkit.formats.oacp.documents import is_placeholder
from memkit.formats.oacp.home_health import HOME_CHECKS, check_debrief_folder, check_home
from memkit.text.blocks import split_blocks
from memkit.text.fields import Fields
from memkit.text.words import count, listing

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


class OacpChecker(Checker):
    checks: Mapping[str, str] = {
        **HOME_CHECKS,
        "debriefs-layout": "A debrief's path breaks the layout.",
        "debrief-hash": "A debrief's body does not match its `content_sha256`.",
        "missing-file": "One of a project's four files, or `recent.md`, is missing.",
        "placeholder": "Template text that was never filled in.",
        "uncurated-events": "Events that no curated file cites.",
    }

    def check(self, contents: Contents, inspection: Inspection) -> Iterable[Finding]:
        store, home = contents.store, layout.home_of(contents.store)
        family = [
            c for c in inspection.stores if c.store.format == "oacp" and layout.home_of(c.store) == home
        ]
        for file in contents.files.values():
            if file.document:
                yield from _placeholders(file)
            elif file.records and file.records[0].is_event:
                yield from _event(file)
            elif file.path.startswith("debriefs/") and file.readable:
                yield from _debrief(file)
        for link in inspection.links.get(store.name, ()):
            if (
                link.target is None
                and link.relation in ("related", "source")
                and re.match(r"events?/\d{8}", link.ref)
            ):
                if any(layout.is_org(other.store) for other in family):
                    message = f"no event is called {quoted(link.ref)}"
                    yield finding(
                        "broken-link", "warning", link.source, message, "Correct the name.", subject=link.ref
                    )
        expected = [layout.RECENT] if layout.is_org(store) else layout.PROJECT_FILES
        if missing := [name for name in expected if name not in contents.files]:
            yield finding(
                "missing-file",
                "note",
                store,
                f"{listing(missing)} missing",
                "`memkit init` adds what is missing.",
            )
        yield from (
            _organisation(contents, family, inspection) if layout.is_org(store) else _recall(contents, family)
        )
        if on_disk(store) and contents is max(family, key=lambda other: layout.is_org(other.store)):
            yield from check_home(store, inspection)


def _placeholders(file: File) -> Iterator[Finding]:
    if "<agent name>" in file.text or "<domain>" in file.text:
        for block in [
            block for block in split_blocks(file.text) if is_placeholder(block) and "<" in block.text
        ][:1]:
            yield finding(
                "placeholder",
                "note",
                file,
                "template text was never filled in",
                "Fill it in or remove it.",
                line=block.line,
            )


def _event(file: File) -> Iterator[Finding]:
    record = file.records[0]
    fields, name = Fields(record.meta), layout.EVENT_NAME.fullmatch(file.stem)
    faults = []
    if missing := [key for key in _EVENT_KEYS if fields.key(key) is None]:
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
        fix = "Correct the file, or supersede it with a valid event."
        yield finding("invalid-record", severity, record, f"the event is malformed: {'; '.join(faults)}", fix)


def _debrief(file: File) -> Iterator[Finding]:
    place = layout.DEBRIEF_PATH.fullmatch(file.path)
    if place is None:
        fix = "Move it to debriefs/<project>/<YYYY>/<MM>/<YYYYMMDD>-<agent>-<session>.md."
        yield finding("debriefs-layout", "error", file, "this path is not a debrief's", fix)
        return
    record = file.records[0] if file.records else None
    fields, fix = Fields(record.meta if record else {}), "Publish a corrected debrief as a new file."
    faults = [f"it lacks `{key}`" for key in _DEBRIEF_KEYS if fields.key(key) is None]
    faults += [
        f"`{key}` differs from its path"
        for key in ("project", "agent", "session")
        if fields.text(key) not in ("", place[key])
    ]
    if record and record.created and record.updated:
        faults += ["it ends before it starts"] if record.updated < record.created else []
        faults += ["its path has another day"] if f"{record.created:%Y%m%d}" != place["day"] else []
    faults += [] if record and record.body else ["it has no text"]
    if faults:
        yield finding("invalid-record", "error", file, f"the debrief is malformed: {listing(faults)}", fix)
    # A checkout with CRLF line ends has not changed what was written.
    bodies = (file.data.partition(b"\n---\n")[2], file.text.partition("\n---\n")[2].encode())
    if fields.text("content_sha256") not in ("", *(hashlib.sha256(body).hexdigest() for body in bodies)):
        message = "the body does not match `content_sha256`, so it was changed after it was written"
        yield finding(
            "debrief-hash",
            "error",
            file,
            message,
            "Restore it from git, and publish a correction as a new file.",
        )


def _organisation(org: Contents, family: list[Contents], inspection: Inspection) -> Iterator[Finding]:
    text, fix = org.text(layout.RECENT), "Move detail into topical files; `memkit curate` drafts that."
    if len(text) > layout.RECENT_CHARACTERS:
        message = f"it has {len(text):,} characters; the budget is about {layout.RECENT_CHARACTERS:,}"
        yield finding("over-budget", "warning", org.files[layout.RECENT], message, fix, subject="characters")
    elif (lines := text.count("\n")) > layout.RECENT_LINES:
        message = f"it has {lines:,} lines; about {layout.RECENT_LINES} are advised"
        yield finding("over-budget", "note", org.files[layout.RECENT], message, fix, subject="lines")
    cited = cited_events(
        link for contents in family for link in inspection.links.get(contents.store.name, ())
    )
    if events := [r for r in org.records if r.is_event and r.live and not r.private and r not in cited]:
        message = f"no curated file cites {count(len(events), 'event')}"
        yield finding(
            "uncurated-events",
            "note",
            org.store,
            message,
            "List them with `memkit curate --since DATE`.",
            subject="all",
        )
    if on_disk(org.store):
        yield from check_debrief_folder(org)


def _recall(project: Contents, family: list[Contents]) -> Iterator[Finding]:
    view = VIEWER.view(project, family, recall=True)
    lost = (
        [record for contents in family for record in cut_records(view, contents)]
        if view.budgets[0].share > 1
        else []
    )
    fix = "This is the cut of `agent-memory recall`. Archive old entries, or raise its `--max-chars`."
    yield from over_budget(view, project.store, lost, "note", fix)


CHECKER = OacpChecker()
