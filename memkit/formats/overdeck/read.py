from collections.abc import Iterable, Iterator
from datetime import datetime

from memkit.formats.overdeck.find import OBSERVATIONS
from memkit.formats.shared.reader import Reader, is_markdown
from memkit.formats.shared.records import line_record, note_record
from memkit.markdown.plain_text import headline
from memkit.model.contents import Contents, File
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.text.dates import try_date
from memkit.text.fields import Fields, objects_in
from memkit.text.jsontext import parse_json

SYNC_SUBJECT = "memory: sync from "
_MARKERS = "reset-markers.json"
_SCOPES = {"project": "projectId", "workspace": "workspaceId", "issue": "issueId", "session": "sessionId"}


def derived_title(fact_id: str) -> str:
    words = fact_id.replace("-", " ")
    return words[:1].upper() + words[1:]


class OverdeckReader(Reader):
    def enters(self, store: Store, folder: str) -> bool:
        return store.scope == OBSERVATIONS and folder.split("/")[1:] in ([], [OBSERVATIONS])

    def wants(self, store: Store, path: str) -> bool:
        if store.scope != OBSERVATIONS:
            return is_markdown(path) and path != "README.md"
        return (
            path == _MARKERS
            or path.endswith("/status.json")
            or (path.count("/") == 2 and path.endswith(".jsonl"))
        )

    def read(self, file: File) -> Iterable[Record]:
        if file.store.scope != OBSERVATIONS:
            return [_read_fact(file)]
        if file.path.endswith(".jsonl"):
            return _read_observations(file)
        value = parse_json(file.text)
        if isinstance(value, dict) and file.path != _MARKERS:
            return [_read_status(file, Fields(value))]
        return []

    def committer(self, subject: str) -> tuple[str | None, str | None]:
        return None, subject.removeprefix(SYNC_SUBJECT) if subject.startswith(SYNC_SUBJECT) else None

    def finish(self, contents: Contents) -> Contents:
        if contents.store.scope != OBSERVATIONS:
            return contents
        resets = _resets(contents.files.get(_MARKERS))
        seen: set[str] = set()
        changes: dict[Record, Record | None] = {}
        for record in contents.records:
            fields = Fields(record.meta)
            limits = [resets.get((scope, fields.text(name))) for scope, name in _SCOPES.items()]
            key = fields.text("id") or record.id
            if key in seen:
                changes[record] = None
            elif record.created and any(limit and record.created <= limit for limit in limits):
                changes[record] = record.but(status="archived")
            seen.add(key)
        return contents.replacing(changes)


def _read_fact(file: File) -> Record:
    note = file.note()
    fields = Fields(note.fields)
    record = note_record(file, note, "fact", fields.text("title") or derived_title(file.stem))
    if record.live and fields.items("review"):
        return record.but(status="review")
    return record


def _read_observations(file: File) -> Iterator[Record]:
    for line, fields in file.json_lines():
        summary = fields.text("summary")
        narrative = fields.text("narrative")
        moment = file.date(fields, "timestamp", at=line)
        author = fields.text("agentRole", "agentHarness") or None
        origin = {"project": fields.text("projectId"), "author": author, "created": moment, "updated": moment}
        yield line_record(file, fields, line, "observation", summary, narrative, category="log", **origin)


def _read_status(file: File, fields: Fields) -> Record:
    parts = [
        f"**{key}**\n" + "\n".join(f"- {item}" for item in items)
        for key in ("accomplished", "decided", "open", "nextSteps")
        if (items := fields.items(key))
    ]
    record = line_record(
        file, fields, 1, "status", fields.text("summary"), "\n\n".join(parts), category="log"
    )
    title = fields.text("headline", "name") or headline(record.text)
    return record.but(shape="json", title=title, titled=True).with_id(file.path.removesuffix(".json"))


def _resets(file: File | None) -> dict[tuple[str, str], datetime]:
    markers = parse_json(file.text) if file and not file.problems else None
    newest: dict[tuple[str, str], datetime] = {}
    for fields in map(Fields, objects_in(markers)):
        since = try_date(fields.text("fromTimestamp"))
        if since:
            key = (fields.text("scope"), fields.text("scopeId"))
            newest[key] = max(since, newest.get(key, since))
    return newest


READER = OverdeckReader()
