import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from memkit.formats.indexed.layout import HEADING_KEY, INDEX, POINTER_KEY, is_code_folder, is_index
from memkit.formats.indexed.reachability import led_to
from memkit.formats.indexed.rules import Rule, parse_rules
from memkit.formats.shared.categories import with_category
from memkit.formats.shared.finder import SKIPPED_FOLDERS
from memkit.formats.shared.reader import Reader, is_markdown
from memkit.formats.shared.records import document_blocks, entry_record, has_text, note_fields, read_note
from memkit.markdown import frontmatter
from memkit.markdown.blocks import Block
from memkit.markdown.document import Definition
from memkit.markdown.links import definitions_in, labels_in, leading_link
from memkit.markdown.plain_text import plain
from memkit.markdown.references import Reference, file_part, find_references, is_url
from memkit.model.checks import unreadable
from memkit.model.contents import Contents, File
from memkit.model.finding import Finding
from memkit.model.links import StoreLinks
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.privacy.marks import Mark, doubtful, is_declared_public, is_named_for_the_user
from memkit.text.fields import Fields
from memkit.text.words import clip, listing


class IndexedReader(Reader):
    deliberate_rules = True
    unpublished_keys = (POINTER_KEY, HEADING_KEY)

    def enters(self, store: Store, folder: str) -> bool:
        """Enter any folder but another store, or the source tree around a `MEMORY.md` at a repository's root."""
        if os.path.exists(store.root / folder / INDEX):
            return False
        return "/" in folder or not is_code_folder(store.root)

    def mark(self, file: File) -> Mark | None:
        """Find a private mark, also in the file's name.

        Claude Code names a note after its type, and agents sometimes leave the type itself out.
        """
        mark = super().mark(file)
        if mark or not is_named_for_the_user(file.path):
            return mark
        note = frontmatter.parse(file.text)
        if note_fields(note).text("type", "kind") or is_declared_public(note):
            return None
        return doubtful("it is named like a note about the user, and has no `type`")

    def read(self, file: File) -> list[Record]:
        return list(map(with_category, self._read(file)))

    def _read(self, file: File) -> list[Record]:
        if is_index(file.path):
            entries = self._read_index(file, [block for block in document_blocks(file) if has_text(block)])
            defined = definitions_in(file.text)
            if not defined:
                return entries
            return [_with_defined_links(entry, defined) for entry in entries]
        if file.path.startswith("archive/"):
            return [r.but(status="archived").with_id(r.id.removeprefix("archive/")) for r in read_note(file)]
        return read_note(file)

    def _read_index(self, file: File, blocks: list[Block]) -> list[Record]:
        if file.path != INDEX:
            return [index_entry(file, block) for block in blocks]
        text = file.text
        lines = text.split("\n")
        rules = {rule.line: rule for rule in parse_rules(text, self.deliberate_rules)}
        headings = {
            line: block.headings for block in blocks for line in range(block.line, block.end_line + 1)
        }
        records = [_rule_record(file, rule, headings.get(rule.line, ())) for rule in rules.values()]
        for block in blocks:
            span = range(block.line, block.end_line + 1)
            if not any(line in rules for line in span):
                records.append(index_entry(file, block))
                continue
            # octo reads one line of a rule. The lines that it drops are kept as a note.
            rest = [line for line in span if line not in rules and lines[line - 1].strip()]
            starts = [line for line in rest if line - 1 not in rest]
            ends = [line for line in rest if line + 1 not in rest]
            for start, end in zip(starts, ends, strict=True):
                note = "\n".join(line.strip() for line in lines[start - 1 : end])
                records.append(index_entry(file, Block("paragraph", start, end, note, block.headings)))
        return sorted(records, key=lambda record: record.line)

    def finish(self, contents: Contents) -> Contents:
        """Settle which lines are pointers."""
        links = StoreLinks(contents, self)
        pointers = {}
        for file in contents.files.values():
            if not file.document:
                continue
            for record in file.records:
                named = (links.named_by(file.path, reference) for reference in find_references(record.body))
                if record.kind == "note" and any(other not in (None, file) for other in named):
                    pointers[record] = record.but(kind="pointer", category="pointer")
        return replace(contents.replacing(pointers), notices=_unread_folders(contents.store))

    def led_to(self, contents: Contents, loaded: Iterable[Record]) -> set[str]:
        texts: dict[str, list[str]] = defaultdict(list)
        for record in loaded:
            texts[record.path] += [record.heading, record.text]
        return led_to(contents, [(path, "\n\n".join(parts)) for path, parts in texts.items()])

    def is_index(self, file: File) -> bool:
        return file.document or super().is_index(file)

    def aliases(self, record: Record) -> Iterable[str]:
        if record.shape != "file":
            return ()
        return filter(None, [record.id.rpartition("/")[2], Fields(record.meta).text("name")])

    def reference_id(self, ref: str) -> str:
        return ref.strip("[]").removesuffix(".md")


def _unread_folders(store: Store) -> list[Finding]:
    if not is_code_folder(store.root):
        return []
    folders = {path.parent.name for path in store.root.glob("[!.]*/*.md")} - SKIPPED_FOLDERS
    folders = {name for name in folders if not os.path.exists(store.root / name / INDEX)}
    message = (
        f"{INDEX} lies among code, so the markdown in its subfolders is not read: {listing(sorted(folders))}"
    )
    fix = f"If that is memory, move it and {INDEX} into a folder of their own, such as .claude/memory/."
    if not folders:
        return []
    return [unreadable.at(store, message, severity="note", fix=fix, private=True)]


def points_to_topic(reference: Reference) -> bool:
    path = file_part(reference.target)
    return (
        reference.kind == "link"
        and is_markdown(path)
        and not is_url(path)
        and not path.startswith(("..", "/", "~"))
    )


def index_entry(file: File, block: Block) -> Record:
    is_pointer = any(map(points_to_topic, find_references(block.text)))
    record = entry_record(file, block, "pointer" if is_pointer else "note")
    link = leading_link(record.body) if is_pointer else None
    if link and link.form == "link" and record.body[link.label]:
        return record.but(title=clip(plain(record.body[link.label]), 200))
    return record


def _with_defined_links(entry: Record, defined: dict[str, Definition]) -> Record:
    """Add the links of the form `[Title][label]`, whose address is elsewhere in the file than the entry."""
    targets = [defined[label].target for label in labels_in(entry.body) if label in defined]
    entry = entry.but(cites=tuple(("link", target) for target in targets))
    is_pointer = entry.kind == "note" and any(points_to_topic(Reference("link", t)) for t in targets)
    if not is_pointer:
        return entry
    return entry.but(kind="pointer", category="pointer")


def _rule_record(file: File, rule: Rule, headings: tuple[str, ...]) -> Record:
    record = entry_record(file, Block("item", rule.line, rule.line, rule.text, headings), rule.kind)
    if rule.kind == "triggered":
        return record.but(tags=rule.keywords, meta={**record.meta, "triggers": list(rule.keywords)})
    return record
