from memkit.formats.contents import File
from memkit.formats.model import Store
from memkit.formats.ostwin.layout import CHANNEL, LEDGER
from memkit.formats.reader import Reader
from memkit.formats.records import line_record


class OstwinReader(Reader):
    def enters(self, store: Store, folder: str) -> bool:
        return store.tier == "room" and "/" not in folder

    def wants(self, store: Store, path: str) -> bool:
        return path.rpartition("/")[2] == (CHANNEL if store.tier == "room" else LEDGER)

    def boundary(self, path: str) -> bytes | None:
        return b"\n"

    def read(self, file: File) -> None:
        if file.store.tier == "room":
            _read_channel(file)
        else:
            _read_ledger(file)


def _read_ledger(file: File) -> None:
    for line, fields in file.json_lines():
        kind = fields.text("kind").lower() or "note"
        record = line_record(fields, line, kind, fields.text("summary"), fields.text("detail"))
        record.author = fields.text("author_role") or None
        record.created = record.updated = file.date(fields, "ts", at=line)
        record.cites = [("supersedes", ref) for ref in fields.items("supersedes")]
        if "/" in (ref := fields.text("ref")):
            record.cites.append(("related", ref))
        if kind == "artifact":
            record.category = "event"
        if fields.key("id") is None:
            file.invalid(
                line, "the entry has no `id`, which crashes OSTwin's queries", "Give it an id.", "error"
            )
        file.records.append(record)


def _read_channel(file: File) -> None:
    room = file.path.rpartition("/")[0] or file.store.root.name
    for line, fields in file.json_lines():
        record = line_record(fields, line, fields.text("type").lower() or "message", "", fields.text("body"))
        record.category, record.author = "log", fields.text("from") or None
        record.created = record.updated = file.date(fields, "ts", at=line)
        record.meta = {"room_id": room, **fields.raw}
        file.records.append(record)


READER = OstwinReader()
