from datetime import datetime

from memkit.formats.contents import Contents, File
from memkit.formats.model import Store
from memkit.formats.overdeck.find import OBSERVATIONS
from memkit.formats.reader import Reader, is_markdown
from memkit.formats.records import line_record, note_record
from memkit.text.dates import try_date
from memkit.text.fields import Fields
from memkit.text.jsontext import parse_json
from memkit.text.words import headline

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

    def read(self, file: File) -> None:
        if file.store.scope != OBSERVATIONS:
            _read_fact(file)
        elif file.path.endswith(".jsonl"):
            _read_observations(file)
        elif isinstance(value := parse_json(file.text), dict) and file.path != _MARKERS:
            _read_status(file, Fields(value))

    def committer(self, subject: str) -> tuple[str | None, str | None]:
        return None, subject.removeprefix(SYNC_SUBJECT) if subject.startswith(SYNC_SUBJECT) else None

    def finish(self, contents: Contents) -> None:
        if contents.store.scope != OBSERVATIONS:
            return
        resets, seen = _resets(contents.files.get(_MARKERS)), set[str]()
        for file in contents.files.values():
            kept = []
            for record in file.records:
                fields = Fields(record.meta)
                if (key := fields.text("id") or record.id) not in seen:
                    seen.add(key)
                    kept.append(record)
                limits = [resets.get((scope, fields.text(name))) for scope, name in _SCOPES.items()]
                if record.created and any(limit and record.created <= limit for limit in limits):
                    record.status = "archived"
            file.records = kept
        contents.records = [record for file in contents.files.values() for record in file.records]


def _read_fact(file: File) -> None:
    note = file.note()
    record, fields = note_record(file, note, "fact"), Fields(note.fields)
    record.title = fields.text("title") or derived_title(record.id)
    if record.live and fields.items("review"):
        record.status = "review"
    file.records.append(record)


def _read_observations(file: File) -> None:
    for line, fields in file.json_lines():
        record = line_record(fields, line, "observation", fields.text("summary"), fields.text("narrative"))
        record.category, record.project = "log", fields.text("projectId")
        record.author = fields.text("agentRole", "agentHarness") or None
        record.created = record.updated = file.date(fields, "timestamp", at=line)
        file.records.append(record)


def _read_status(file: File, fields: Fields) -> None:
    parts = [
        f"**{key}**\n" + "\n".join(f"- {item}" for item in items)
        for key in ("accomplished", "decided", "open", "nextSteps")
        if (items := fields.items(key))
    ]
    record = line_record(fields, 1, "status", fields.text("summary"), "\n\n".join(parts))
    record.id, record.category, record.shape = file.path.removesuffix(".json"), "log", "json"
    record.title, record.titled = fields.text("headline", "name") or headline(record.text), True
    file.records.append(record)


def _resets(file: File | None) -> dict[tuple[str, str], datetime]:
    markers = parse_json(file.text) if file and not file.problems else None
    newest: dict[tuple[str, str], datetime] = {}
    for fields in (
        Fields(item) for item in (markers if isinstance(markers, list) else ()) if isinstance(item, dict)
    ):
        if since := try_date(fields.text("fromTimestamp")):
            key = (fields.text("scope"), fields.text("scopeId"))
            newest[key] = max(since, newest.get(key, since))
    return newest


READER = OverdeckReader()
