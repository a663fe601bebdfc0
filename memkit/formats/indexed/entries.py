"""An index as a draft has it, with what is known of each entry and of the note that it points to."""

import re
from datetime import datetime

from memkit.formats import FORMATS
from memkit.formats.indexed.layout import INDEX
from memkit.formats.indexed.rules import RULE_KINDS
from memkit.formats.shared.draft import Draft
from memkit.markdown.references import find_references
from memkit.model.links import StoreLinks
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.text.dates import parse_date

_DAY = re.compile(r"20\d\d-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])")


def day_of(record: Record) -> datetime | None:
    """Return a record's day.

    A day in a name or a text is truer than git's, which one rename or reformatting resets.
    """
    try:
        days = _DAY.findall(record.path if record.shape == "file" else f"{record.heading} {record.body}")
        if days:
            return parse_date(max(days))
        return record.date
    except ValueError:
        return record.date


class Index:
    def __init__(self, draft: Draft, store: Store) -> None:
        self.draft = draft
        self.store = store
        self.text = draft.text(store, INDEX)
        self.lines = self.text.split("\n")
        self.contents = draft.stores[store.name]
        self.links = StoreLinks(self.contents, FORMATS[store.format].reader)
        file = draft.file(store, INDEX)
        self.entries = file.records if file else []
        self.withheld = file.withheld if file else None
        self.is_private = bool(file and file.private and not store.private)

    def loaded(self, entry: Record) -> Record:
        """Return the entry with its date and its privacy, which only a record that was loaded has."""
        return self.contents.by_id.get(entry.id, entry)

    def targets(self, entry: Record) -> list[Record]:
        files = dict.fromkeys(self.links.named_by(INDEX, ref) for ref in find_references(entry.body))
        return [file.records[0] for file in files if file and file.records and not file.document]

    def target(self, entry: Record) -> Record | None:
        """Return the note that a line is there to lead to. Prose that mentions a note has none."""
        is_item = self.lines[entry.line - 1].lstrip()[:2] in ("- ", "* ", "+ ")
        leads = re.match(r"\W{0,3}(?:\[|[\w./-]+\.md\b)", entry.body) or len(entry.body) < 200
        if is_item and leads and entry.kind not in RULE_KINDS:
            found = self.targets(entry)
        else:
            found = []
        return found[0] if found else None

    def is_hidden(self, entry: Record) -> bool:
        """Tell whether an entry is private by what it names. It stays so only in an index."""
        if self.is_private or self.store.private:
            return False
        return self.loaded(entry).private or any(target.private for target in self.targets(entry))

    def source(self, start: int, end: int) -> str:
        return "\n".join(self.lines[start - 1 : end])
