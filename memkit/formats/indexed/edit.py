import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from memkit.errors import RefusedError
from memkit.formats import FORMATS
from memkit.formats.indexed.entries import Index
from memkit.formats.indexed.index import (
    fitting_heading,
    index_view,
    link_label,
    pointer_to,
    with_note,
)
from memkit.formats.indexed.layout import HEADING_KEY, INDEX, POINTER_KEY, is_index
from memkit.formats.indexed.pointers import change_pointers, remove_pointers
from memkit.formats.indexed.rules import RULE_KINDS, SEPARATORS, section_opened_by, sections
from memkit.formats.indexed.shrink import shrinking
from memkit.formats.indexed.tidy import dropping, tidying, unreached
from memkit.formats.shared import documents
from memkit.formats.shared.documents import ARCHIVED_FROM, bullet, entry_text
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Entry, Known, Move, Unreached, Writer, promoted_entry
from memkit.markdown import frontmatter
from memkit.markdown.blocks import blocks_of
from memkit.markdown.frontmatter_edit import compose, with_body, with_fields
from memkit.markdown.plain_text import headline
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.model.view import CUT
from memkit.text.fields import Fields
from memkit.text.groups import grouped
from memkit.text.words import digest, one_line, slugify

_TYPES = ("user", "feedback", "reference")
_PATH_KEY = "restore_to"


class IndexedWriter(Writer):
    rule_headings: Mapping[str, str] = {"always": "Always apply", "triggered": "Triggered rules"}
    trigger_word = "triggers"
    folder = ".claude/memory"

    def scaffold(self, folder: Path, project: str | None) -> Mapping[Path, str]:
        return {folder / self.folder / INDEX: "# Memory index\n"}

    def promotion(self, store: Store, record: Record, given: Entry) -> Entry:
        kind = "feedback" if record.category == "rule" else "project"
        return promoted_entry(store, record, given, record.kind if record.kind in _TYPES else kind)

    def shrinking(
        self, draft: Draft, store: Store, known: Known, to_list: Sequence[Record]
    ) -> Iterable[Move]:
        return _keeping_rules(store, shrinking(draft, store, known, to_list))

    def dropping(self, draft: Draft, store: Store, dead: Collection[str]) -> Iterable[Move]:
        return dropping(draft, store, dead)

    def tidying(self, draft: Draft, store: Store, old: datetime, known: Known) -> Iterable[Move]:
        return _keeping_rules(store, tidying(draft, store, old, known))

    def unreached(self, draft: Draft, store: Store) -> Iterable[Unreached]:
        return unreached(draft, store)

    def add(self, draft: Draft, store: Store, entry: Entry) -> str:
        kind = entry.kind or ("project" if entry.title or entry.summary else "note")
        if kind in (*RULE_KINDS, "rule"):
            self._write_index(
                draft, store, self._with_rule(draft.text(store, INDEX), kind, entry), is_rule=True
            )
            return INDEX
        if kind == "note" and not (entry.title or entry.summary or entry.meta.keys() - {"heading"}):
            line = bullet(entry_text(entry))
            self._write_index(
                draft, store, with_note(draft.text(store, INDEX), line, entry.option("heading"))
            )
            return INDEX
        title = entry.title or headline(entry.text)
        path = draft.free_path(store, slugify(entry.option("id") or title) or f"note-{digest(entry.text)}")
        fields = {
            "name": title,
            "description": one_line(entry.summary or ""),
            "type": None if kind in ("note", "topic") else kind,
            "tags": entry.tags,
            "source": entry.origin,
            **{key: value for key, value in entry.meta.items() if key not in ("id", "heading")},
        }
        draft.write(store, path, self.new_topic(path, fields, entry.body or ""))
        self.add_pointers(draft, store, [path], entry.option("heading"))
        return path

    def new_topic(self, path: str, fields: Mapping[str, object], body: str) -> str:
        return compose(fields, body)

    def title_key(self, record: Record) -> str:
        if Fields(record.meta).key("title"):
            return "title"
        return "name"

    def _rule_line(self, kind: str, entry: Entry) -> str:
        entry.only("A rule", "triggers")
        keywords = [word.strip() for word in Fields(entry.meta).items("triggers") or entry.tags or ()]
        if kind != "triggered":
            return f"- {one_line(entry_text(entry))}"
        if isinstance(entry.meta.get("triggers"), list):
            given = entry.meta.get("triggers")
        else:
            given = keywords
        if not keywords or any(
            SEPARATORS.search(word) or re.search(r"[)）\n]", word) for word in given or ()
        ):
            raise RefusedError(
                "A triggered rule needs keywords as its tags, with no comma, `|` or `)` in any of them."
            )
        return f"- ({self.trigger_word}: {', '.join(keywords)}) {one_line(entry_text(replace(entry, tags=None)))}"

    def _with_rule(self, text: str, kind: str, entry: Entry) -> str:
        if kind == "rule":
            kind = "triggered" if entry.tags or entry.meta.get("triggers") else "always"
        headings = [block.text for block in blocks_of(text) if block.kind == "heading"]
        existing = next(
            (heading for heading in headings if section_opened_by(heading, deliberate=True) == kind), None
        )
        return documents.add_under(text, existing or self.rule_headings[kind], self._rule_line(kind, entry))

    def _write_index(self, draft: Draft, store: Store, text: str, is_rule: bool = False) -> None:
        with self._within_budget(draft, store), _without_new_rules(draft, store, is_rule):
            draft.write(store, INDEX, text)

    @contextmanager
    def _within_budget(self, draft: Draft, store: Store) -> Iterator[None]:
        """Refuse what would land past the cut, or push something else past it."""

        def cut() -> int:
            return list(index_view(store, draft.data(store, INDEX) or b"").states.values()).count(CUT)

        before = cut()
        yield
        if cut() > before:
            raise RefusedError(
                f"{store.root / INDEX} is full: agents would not see the new line, or one that it pushes out. "
                "Shorten it, or see what `memkit curate` can move."
            )

    def add_pointers(
        self, draft: Draft, store: Store, paths: Sequence[str], heading: str | None = None
    ) -> None:
        index = Index(draft, store)
        pointers = [(documents.heading_of(entry), index.target(entry)) for entry in index.entries]
        notes = (file.records[0] for path in paths if (file := draft.file(store, path)))
        text = index.text
        for place, lines in grouped(
            (heading or fitting_heading(pointers, n), pointer_to(n)) for n in notes
        ).items():
            text = with_note(text, "\n".join(lines), place)
        self._write_index(draft, store, text)

    def edit(self, draft: Draft, record: Record, entry: Entry) -> None:
        store = draft.store_of(record)
        text = draft.text(store, record.path)
        if record.kind in RULE_KINDS and record.shape == "entry":
            if entry.kind not in (None, record.kind):
                raise RefusedError(f"A rule's kind is its section. To move {record.uid}, supersede it.")
            tags = record.tags if entry.tags is None else entry.tags
            line = self._rule_line(record.kind, replace(entry, body=entry.text or record.body, tags=tags))
            indent = re.match(r"\s*[-*]", documents.source_lines(text, record))
            line = (indent[0] if indent else "-") + line[1:]
            self._write_index(
                draft, store, documents.replace_lines(text, record.line, record.line, line), True
            )
        elif record.shape == "entry":
            with self._within_budget(draft, store), _without_new_rules(draft, store):
                documents.reword(draft, record, entry)
        else:
            title = {self.title_key(record): entry.title}
            changes = entry.changes(**title, description=entry.summary, type=entry.kind, tags=entry.tags)
            text = with_fields(text, changes)
            draft.write(store, record.path, text if entry.body is None else with_body(text, entry.body))
            self._follow_edit(draft, record, entry)

    def _follow_edit(self, draft: Draft, record: Record, entry: Entry) -> None:
        """Bring an edited note's pointers up to date.

        A pointer that repeats the old title or description gets the new one; other wording is the author's.
        """
        store = draft.store_of(record)

        def follow(line: str, pointer: Record) -> str:
            if entry.title:
                line = line.replace(f"[{record.title}](", f"[{link_label(entry.title)}](", 1)
            if entry.summary and record.summary and line.endswith(record.summary):
                line = line.removesuffix(record.summary) + one_line(entry.summary)
            return line

        change_pointers(draft, store, {record.path}, follow)

    def supersede(self, draft: Draft, records: Sequence[Record], entry: Entry) -> None:
        store = draft.store_of(records[0])
        topics = [record for record in records if record.shape == "file"]
        removed = remove_pointers(draft, store, {record.path: record.path for record in topics})
        self.archive(draft, [draft.current(record) for record in records if record.shape == "entry"])
        if not topics and entry.kind in ("note", "pointer"):
            # It takes the place of a line, so it is a line too.
            heading = documents.heading_of(records[0])
            if heading and not section_opened_by(heading):
                place = {"heading": heading}
            else:
                place = {}
            entry = replace(entry, kind="note", meta=place | dict(entry.meta))
        if topics:
            title = entry.title or topics[0].title
            entry = replace(entry, title=title, meta={"supersedes": [r.id for r in topics], **entry.meta})
        path = self.add(draft, store, entry)
        for record in topics:
            lines = [line for line, _ in removed[record.path]]
            changes = {"superseded_by": path.removesuffix(".md"), POINTER_KEY: lines or None}
            draft.write(store, record.path, with_fields(draft.text(store, record.path), changes))

    def archive(
        self, draft: Draft, records: Sequence[Record], heirs: Mapping[str, str] | None = None
    ) -> None:
        """Move records to the archive.

        A shared line that named an archived topic is turned to its heir, or else follows it.
        """
        documents.archive_entries(
            draft,
            [record for record in records if record.shape == "entry"],
            lambda r: f"archive/line-{('' if r.private else slugify(r.title, 40)) or digest(r.body)}",
        )
        topics = [record for record in records if record.shape == "file"]
        if not topics:
            return
        store = draft.store_of(topics[0])
        targets = {}
        for record in topics:
            targets[record.path] = draft.free_path(store, f"archive/{record.path.rpartition('.')[0]}")
            draft.move_record(record, targets[record.path])
        removed = remove_pointers(draft, store, targets | dict(heirs or {}))
        for path, target in targets.items():
            headings = [
                documents.heading_of(pointer) for _, pointer in removed[path] if pointer.path == INDEX
            ]
            memo = {
                POINTER_KEY: [line for line, _ in removed[path]],
                HEADING_KEY: headings and headings[0],
                _PATH_KEY: target != f"archive/{path}" and path,
            }
            memo = {key: value for key, value in memo.items() if value}
            if memo:
                draft.write(store, target, with_fields(draft.text(store, target), memo))

    def drop_copies(self, draft: Draft, copies: Mapping[Record, Record]) -> None:
        heirs = {copy.path: kept.path for copy, kept in copies.items() if copy.shape == "file"}
        self.archive(draft, documents.drop_repeats(draft, copies), heirs)

    def restore(self, draft: Draft, record: Record) -> None:
        store = draft.store_of(record)
        fields = Fields(record.meta)
        if not record.path.startswith("archive/"):
            raise RefusedError(
                f"{record.uid} is not in archive/. Edit its `status` or `superseded_by` instead."
            )
        if fields.text(ARCHIVED_FROM):
            origin = fields.text(ARCHIVED_FROM)
            origin = origin if is_index(origin) and draft.file(store, origin) else INDEX
            text = draft.text(store, origin)
            heading = fields.text("heading")
            if heading:
                place = documents.add_under(text, heading, record.body)
            else:
                place = with_note(text, record.body)
            with self._within_budget(draft, store):
                draft.write(store, origin, place)
            draft.delete(store, record.path)
            return
        self._restore_topic(draft, store, record)

    def _restore_topic(self, draft: Draft, store: Store, record: Record) -> None:
        fields = Fields(record.meta)
        path = fields.text(_PATH_KEY) or record.path.removeprefix("archive/")
        if not FORMATS[store.format].reader.covers(store, path):
            raise RefusedError(f"`{_PATH_KEY}` in {record.path} is not a file of this store. Correct it.")
        draft.move_record(record, path)
        memo = [key for key in (POINTER_KEY, HEADING_KEY, _PATH_KEY) if fields.key(key)]
        if memo:
            text = with_fields(draft.text(store, path), dict.fromkeys(memo))
            note = frontmatter.parse(text)
            draft.write(store, path, text if note.fields else note.body.lstrip("\n"))
        shared = change_pointers(draft, store, {record.path}, lambda line, _: line.replace(record.path, path))
        lines = fields.items(POINTER_KEY)
        if lines:
            heading = fields.text(HEADING_KEY)
            text = with_note(
                draft.text(store, INDEX), "\n".join(lines), "" if section_opened_by(heading) else heading
            )
            self._write_index(draft, store, text)
        elif not shared and not change_pointers(draft, store, {path}, lambda line, _: line):
            self.add_pointers(draft, store, [path])


def _keeping_rules(store: Store, moves: Iterable[Move]) -> Iterator[Move]:
    return (replace(move, run=partial(_run_keeping_rules, store, move)) for move in moves)


def _run_keeping_rules(store: Store, move: Move, draft: Draft) -> None:
    with _without_new_rules(draft, store):
        move.run(draft)


@contextmanager
def _without_new_rules(draft: Draft, store: Store, is_rule: bool = False) -> Iterator[None]:
    """Refuse a block's edits if they would make new rules.

    octo reads by line, so even a line inside a code fence can open a section of rules.
    """

    def rules() -> int:
        text = draft.text(store, INDEX)
        deliberate = store.format != "octo"
        return sum(
            section is not None and line.strip() != "" for _, line, section in sections(text, deliberate)
        )

    before = rules()
    yield
    if rules() > before and not is_rule:
        raise RefusedError(
            f"Nothing was written: in {INDEX}, part of this text would be read as rules. "
            "Give it a title, which makes it a note of its own."
        )
