import re
from collections.abc import Iterable, Iterator

from memkit.formats.oacp import documents
from memkit.formats.oacp.layout import ARCHIVE_PREFIX, DECISIONS, EVENT_NAME, PROJECT_FILES, RECENT, is_org
from memkit.formats.shared.reader import Reader
from memkit.formats.shared.records import first_line, read_note, references, without_extension
from memkit.markdown.plain_text import headline
from memkit.model.contents import Contents, File
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.privacy.reasons import of_tier
from memkit.text.dates import try_date
from memkit.text.fields import Fields, as_tags


class OacpReader(Reader):
    modelled_keys = ("created_at_utc", "decision", "why", "at")
    summary_file = RECENT

    def enters(self, store: Store, folder: str) -> bool:
        return "keys" not in folder.split("/") and folder != "agents"

    def read(self, file: File) -> Iterable[Record]:
        path = file.path
        if not is_org(file.store):
            kind = PROJECT_FILES.get(path.lower())
            if kind:
                return documents.read_project_file(file, kind)
            return _read_whole(file)
        if path.startswith("events/"):
            return [_read_event(file)]
        if path.startswith("debriefs/"):
            return _read_debrief(file)
        if "/" in path:
            return _read_whole(file)
        if path.lower() == RECENT:
            return documents.read_recent(file)
        return documents.read_topical(file)

    def finish(self, contents: Contents) -> Contents:
        return contents.replacing(documents.with_replacements(contents.records_in(DECISIONS)))

    def aliases(self, record: Record) -> Iterable[str]:
        # The specification's own example cites an event without its time of day.
        if record.path.startswith("events/") and (name := EVENT_NAME.fullmatch(record.id)):
            return [f"{name[1]}-{name[3]}"]
        if record.kind != "debrief":
            return ()
        return [record.id.rpartition("/")[2]]

    def relocated(self, path: str) -> str:
        return re.sub(r"^events/(?=[^/]+$)", "events/archive/", path)

    def boundary(self, path: str) -> bytes | None:
        return b"\n## " if path == DECISIONS else None

    def committer(self, subject: str) -> tuple[str | None, str | None]:
        found = re.match(r"memory: (\S+)@(\S+) \d{4}-", subject)
        if found:
            return (found[1], found[2])
        return (None, None)

    def reference_id(self, ref: str) -> str:
        return (re.sub(r"^(?:.*/)?events?/(?:archive/)?", "", ref) if "/" in ref else ref).removesuffix(".md")


def _read_whole(file: File) -> list[Record]:
    if not file.path.startswith("archive/"):
        return read_note(file)
    name = ARCHIVE_PREFIX.sub("", without_extension(file.path).removeprefix("archive/"), count=1)
    return [
        record.but(status="superseded" if "superseded_by" in dict(record.cites) else "archived").with_id(name)
        for record in read_note(file)
    ]


def _read_event(file: File) -> Record:
    note = file.note()
    fields = Fields(note.fields)
    body = note.body.strip("\n").rstrip()
    stem = file.stem
    kind = fields.text("type").lower() or "event"
    created = file.date(fields, "created_at_utc", "date", at=note)
    if created is None and (name := EVENT_NAME.match(stem)):
        created = try_date(f"{name[1]}T{name[2]}")
    cites = [("related", ref) for ref in references(fields, "related")]
    cites += [("supersedes", ref) for ref in references(fields, "supersedes")]
    source = fields.text("source_ref")
    if source:
        cites.append(("source", source))
    tags = as_tags(fields.items("tags"))
    return file.record(
        stem,
        kind,
        category=kind if kind in ("decision", "rule") else "event",
        title=headline(body) or stem,
        body=body,
        body_line=first_line(note.body, note.body_line),
        shape="file",
        status="archived" if file.path.startswith("events/archive/") else "active",
        tags=tags,
        author=fields.text("agent") or None,
        project=fields.text("project"),
        created=created,
        updated=created,
        meta=note.fields,
        cites=tuple(cites),
        is_event=True,
    )


def _read_debrief(file: File) -> Iterator[Record]:
    file.withhold(of_tier("session"))
    for record in read_note(file):
        fields = Fields(record.meta)
        started, ended = (file.date(fields, key, at=1) for key in ("started_utc", "ended_utc"))
        record = record.but(kind="debrief", category="log", tier="session", created=started, updated=ended)
        yield record.but(project=fields.text("project") or record.project)


READER = OacpReader()
