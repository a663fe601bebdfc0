import re
from collections.abc import Iterable

from memkit.formats.contents import File
from memkit.formats.model import Record, Store
from memkit.formats.oacp import documents
from memkit.formats.oacp.layout import ARCHIVE_PREFIX, DECISIONS, EVENT_NAME, PROJECT_FILES, RECENT, is_org
from memkit.formats.reader import Reader
from memkit.formats.records import read_note, references
from memkit.text.dates import try_date
from memkit.text.fields import Fields
from memkit.text.words import headline


class OacpReader(Reader):
    def enters(self, store: Store, folder: str) -> bool:
        return "keys" not in folder.split("/") and folder != "agents"

    def read(self, file: File) -> None:
        path = file.path
        if not is_org(file.store):
            if path.lower() in PROJECT_FILES:
                documents.read_project_file(file, PROJECT_FILES[path.lower()])
            else:
                _read_whole(file)
        elif path.startswith("events/"):
            _read_event(file)
        elif path.startswith("debriefs/"):
            _read_debrief(file)
        elif "/" in path:
            _read_whole(file)
        elif path.lower() == RECENT:
            documents.read_recent(file)
        else:
            documents.read_topical(file)

    def aliases(self, record: Record) -> Iterable[str]:
        # The specification's own example cites an event without its time of day.
        if record.path.startswith("events/") and (name := EVENT_NAME.fullmatch(record.id)):
            return [f"{name[1]}-{name[3]}"]
        return [record.id.rpartition("/")[2]] if record.kind == "debrief" else ()

    def relocated(self, path: str) -> str:
        return re.sub(r"^events/(?=[^/]+$)", "events/archive/", path)

    def boundary(self, path: str) -> bytes | None:
        return b"\n## " if path == DECISIONS else None

    def committer(self, subject: str) -> tuple[str | None, str | None]:
        found = re.match(r"memory: (\S+)@(\S+) \d{4}-", subject)
        return (found[1], found[2]) if found else (None, None)

    def reference_id(self, ref: str) -> str:
        return re.sub(r"^(?:.*/)?events?/(?:archive/)?", "", ref).removesuffix(".md")


def _read_whole(file: File) -> None:
    record = read_note(file)
    if record and file.path.startswith("archive/"):
        record.status = "archived"
        record.id = ARCHIVE_PREFIX.sub("", record.id.removeprefix("archive/"), count=1)


def _read_event(file: File) -> None:
    note = file.note()
    fields, body, stem = Fields(note.fields), note.body.strip("\n").rstrip(), file.stem
    kind = fields.text("type").lower() or "event"
    created = file.date(fields, "created_at_utc", "date", at=note)
    if created is None and (name := EVENT_NAME.match(stem)):
        created = try_date(f"{name[1]}T{name[2]}")
    cites = [
        (relation, ref) for relation in ("related", "supersedes") for ref in references(fields, relation)
    ]
    if source := fields.text("source_ref"):
        cites.append(("source", source))
    file.records.append(
        Record(
            id=stem,
            kind=kind,
            category=kind if kind in ("decision", "rule") else "event",
            title=headline(body) or stem,
            body=body,
            shape="file",
            status="archived" if file.path.startswith("events/archive/") else "active",
            tags=fields.items("tags"),
            author=fields.text("agent") or None,
            project=fields.text("project"),
            created=created,
            updated=created,
            meta=note.fields,
            private=fields.flag("private"),
            cites=cites,
        )
    )


def _read_debrief(file: File) -> None:
    file.private = True
    if record := read_note(file):
        fields = Fields(record.meta)
        record.kind, record.category, record.tier = "debrief", "log", "session"
        record.project = fields.text("project")
        record.created = file.date(fields, "started_utc", at=1)
        record.updated = file.date(fields, "ended_utc", at=1)


READER = OacpReader()
