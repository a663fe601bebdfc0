from collections.abc import Iterator

from memkit.formats.ostwin.layout import CHANNEL, LEDGER
from memkit.formats.shared.reader import Reader
from memkit.formats.shared.records import line_record
from memkit.model.contents import File
from memkit.model.record import Record
from memkit.model.store import Store


class OstwinReader(Reader):
    modelled_keys = ("detail", "author_role", "ts")

    def enters(self, store: Store, folder: str) -> bool:
        return store.tier == "room" and "/" not in folder

    def wants(self, store: Store, path: str) -> bool:
        return path.rpartition("/")[2] == (CHANNEL if store.tier == "room" else LEDGER)

    def boundary(self, path: str) -> bytes | None:
        return b"\n"

    def read(self, file: File) -> Iterator[Record]:
        if file.store.tier == "room":
            return _read_channel(file)
        return _read_ledger(file)


def _read_ledger(file: File) -> Iterator[Record]:
    for line, fields in file.json_lines():
        kind = fields.text("kind").lower() or "note"
        moment = file.date(fields, "ts", at=line)
        cites = [("supersedes", ref) for ref in fields.items("supersedes")]
        if "/" in (ref := fields.text("ref")):
            cites.append(("related", ref))
        if fields.key("id") is None:
            file.invalid(
                line, "the entry has no `id`, which crashes OSTwin's queries", "Give it an id.", "error"
            )
        yield line_record(
            file, fields, line, kind, fields.text("summary"), fields.text("detail"),
            category="event" if kind == "artifact" else None,
            author=fields.text("author_role") or None,
            created=moment, updated=moment, cites=tuple(cites),
            is_housekeeping=kind == "warning" and "retraction" in fields.items("tags"),
        )  # fmt: skip


def _read_channel(file: File) -> Iterator[Record]:
    room = file.path.rpartition("/")[0] or file.store.root.name
    for line, fields in file.json_lines():
        kind = fields.text("type").lower() or "message"
        moment = file.date(fields, "ts", at=line)
        record = line_record(
            file, fields, line, kind, "", fields.text("body"), created=moment, updated=moment
        )
        yield record.but(
            category="log", author=fields.text("from") or None, meta={"room_id": room, **fields.raw}
        )


READER = OstwinReader()
