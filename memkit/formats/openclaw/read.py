import re
from collections.abc import Iterator
from dataclasses import replace

from memkit.formats.openclaw.layout import DAILY_NOTE, NOTES, is_own
from memkit.formats.shared.records import LEAD_IN, document_blocks, entry_record, has_text, read_note
from memkit.model.contents import File
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.privacy.person import AssistantReader
from memkit.privacy.reasons import ABOUT_THE_USER
from memkit.text.dates import try_date

_KINDS = {"AGENTS.md": "rule", "SOUL.md": "rule", "USER.md": "user"}
# The person's own machines, reflections on their talks, other tools' private memory, and notes on people.
_PERSONAL = re.compile(
    r"^(?:TOOLS|DREAMS)\.md|^memory/(?:imports|dreaming)/"
    r"|(?<![a-z])(?:users?|people|personal|profile|family|contacts|private)(?![a-z])",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"<!--([^<>]*)-->")
_FIELD = re.compile(r"(?:^|\|)\s*(trigger|importance|project|observed|status):([^|]*)")
_LABELS = re.compile(r"(?:\*\*[^*\n]{1,30}\*\*: *\S{1,30}\s*){2,}")


class OpenClawReader(AssistantReader):
    def enters(self, store: Store, folder: str) -> bool:
        return folder.partition("/")[0] == NOTES

    def wants(self, store: Store, path: str) -> bool:
        return is_own(path)

    def records(self, file: File) -> list[Record]:
        if _PERSONAL.search(file.path):
            file.withhold(ABOUT_THE_USER)
        if "/" not in file.path:
            return list(_entries(file))
        daily = DAILY_NOTE.search(file.name)
        if daily:
            day = try_date(daily[1])
            return [r.but(kind="daily", category="log", created=day or r.created) for r in read_note(file)]
        return read_note(file)

    def is_index(self, file: File) -> bool:
        return file.document or super().is_index(file)


def _entries(file: File) -> Iterator[Record]:
    above = ""
    for block in document_blocks(file):
        comments = f"{above}{block.text}"
        above = block.text if block.kind == "comment" else ""
        if not has_text(block):
            continue
        fields = {k: v.strip() for text in _COMMENT.findall(comments) for k, v in _FIELD.findall(text)}
        text = _COMMENT.sub("", block.text).strip() if fields else block.text
        record = entry_record(file, replace(block, text=text), _KINDS.get(file.path, "note"))
        is_label = block.kind == "paragraph" and (LEAD_IN.fullmatch(text) or _LABELS.fullmatch(text))
        yield record.but(
            meta={**record.meta, **fields},
            tags=tuple(filter(None, map(str.strip, fields.get("trigger", "").split(",")))),
            status="superseded" if fields.get("status") == "superseded" else "active",
            created=try_date(fields["observed"]) if "observed" in fields else None,
            is_housekeeping=bool(is_label),
        )


READER = OpenClawReader()
