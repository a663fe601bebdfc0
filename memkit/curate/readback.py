"""A write proves itself: its files are read back, and only the records that it meant may differ.

Text that is put into a document is markdown among markdown. Without this, a stray fence could swallow
the entries after it, and a line that looks like a heading could turn them into rules.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from memkit.errors import RefusedError
from memkit.formats import FORMATS
from memkit.formats.shared.draft import Draft, Edit
from memkit.formats.shared.reader import is_markdown
from memkit.language.terms import split_words
from memkit.markdown.blocks import blocks_of
from memkit.markdown.document import ends_open
from memkit.markdown.references import file_part, find_references
from memkit.model import checks
from memkit.model.contents import File
from memkit.model.record import Record
from memkit.secrets.finder import mask_secrets
from memkit.text.words import clip

_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)


@dataclass(frozen=True)
class Intent:
    targets: Collection[Record] = ()
    """The records that may change or leave, along with the index lines that point to them."""
    text: str = ""
    """What one new record must then hold, whole."""
    entries: int = 0
    """How many entries of documents may be new or reworded."""
    keeps_words: bool = False
    """Whatever leaves must have its words in one of the files that were written."""


@contextmanager
def proving(draft: Draft, intent: Intent) -> Iterator[None]:
    with draft.watching() as edits:
        yield
    versions = [
        (_read(edit, edit.before), _read(edit, edit.after))
        for edit in edits
        if edit.before != edit.after and FORMATS[edit.store.format].reader.covers(edit.store, edit.path)
    ]
    if versions and (fault := _fault(versions, intent)):
        place = versions[0][1].store
        raise RefusedError(
            f"Nothing was written to {place.name}: read back, {mask_secrets(fault)}. Reword the text or close its "
            "code fences and comments; a long text is safest as a note of its own, with a title."
        )


def _read(edit: Edit, data: bytes | None) -> File:
    if data is None:
        return File(edit.store, edit.path, b"")
    return FORMATS[edit.store.format].reader.read_file(edit.store, edit.path, data)


def _fault(versions: list[tuple[File, File]], intent: Intent) -> str | None:
    gone: list[Record] = []
    new: list[Record] = []
    for before, after in versions:
        fault = _damage(before, after)
        if fault:
            return fault
        gone += _only_in(before, after)
        new += _only_in(after, before)
    files = {after.path for _, after in versions if not after.document}
    meant = Counter((record.store, record.path, record.base_id) for record in intent.targets)
    meant.subtract((r.store, r.path, r.base_id) for r in gone if not _points_to(r, files))
    lost = next((r for r in gone if meant[r.store, r.path, r.base_id] < 0), None)
    if lost:
        return f'"{clip(lost.title, 60)}" in {lost.path} would be lost or changed'
    entries = [record for record in new if record.shape == "entry" and not _points_to(record, files)]
    if len(entries) > intent.entries:
        return f"the text would become {len(entries)} entries of {entries[0].path}"
    wanted = _words(intent.text)
    held = new or [r for _, after in versions for r in after.records if r.shape != "entry"]
    if intent.text and not any(wanted <= _words(f"{r.title} {r.text}") for r in held):
        return "no one record would hold the whole text"
    if intent.keeps_words and gone:
        kept = set[str]().union(*(_words(f"{after.path} {after.prose}") for _, after in versions))
        lost = next((r for r in gone if not _words(r.text) <= kept), None)
        if lost:
            return f'some of "{clip(lost.title, 60)}" in {lost.path} would be lost'
    return None


def _damage(before: File, after: File) -> str | None:
    def unreadable(file: File) -> int:
        return sum(problem.is_of(checks.unreadable) for problem in file.problems)

    if before.data and not after.data:
        return None
    if unreadable(after) > unreadable(before):
        return f"{after.path} could not be read: {after.problems[-1].message}"
    if is_markdown(after.path) and len(_CONFLICT.findall(after.text)) > len(_CONFLICT.findall(before.text)):
        return f"{after.path} would seem to hold a git conflict"
    if after.document and ends_open(after.text) and not ends_open(before.text):
        return f"{after.path} would end inside a code fence or a comment, which swallows later entries"
    return None


def _only_in(file: File, other: File) -> list[Record]:
    """Return the records that the other version lacks, or has in another form or under another heading."""
    there = Counter(map(_form, other.records))
    found = []
    for record in file.records:
        there[_form(record)] -= 1
        if there[_form(record)] < 0:
            found.append(record)
    if not (found and other.document):
        return found
    # A heading or an introduction counts as an entry only while nothing follows it.
    idle = {block.text for block in blocks_of(other.text) if block.kind in ("heading", "paragraph")}
    idle -= {record.body for record in other.records}
    return [record for record in found if record.body not in idle]


def _form(record: Record) -> tuple[object, ...]:
    fields = record.heading if record.shape == "entry" else repr(record.meta)
    return record.kind, record.status, record.private, record.summary, record.body, fields


def _points_to(record: Record, files: set[str]) -> bool:
    if record.shape != "entry" or not files:
        return False
    return any(file_part(ref.target).removeprefix("./") in files for ref in find_references(record.body))


def _words(text: str) -> set[str]:
    return set(split_words(text.casefold().replace("_", " ")))
