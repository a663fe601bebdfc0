"""Changes within a record's text: links, paths, and the copies that a list can do without."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from memkit.checks.agreement.repeats import exact_groups
from memkit.checks.code.doubt import is_plain_statement
from memkit.checks.code.historical_mentions import relies_on
from memkit.curate.readback import Intent, proving
from memkit.errors import RefusedError
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.records import without_extension
from memkit.formats.shared.writer import DropsCopies, KeepsHistory, writer_of
from memkit.language.word_lists.progress import REASONING
from memkit.markdown.blocks import blocks_of
from memkit.markdown.links import readdressed
from memkit.markdown.references import file_part, find_references
from memkit.model.contents import Contents, File
from memkit.model.links import Link, fold_name
from memkit.model.passages import passages_of
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.text.groups import grouped


def may_repeat(draft: Draft, record: Record) -> bool:
    writer = writer_of(draft.store_of(record))
    return isinstance(writer, KeepsHistory) and writer.may_repeat(record)


def place_of_copy(record: Record, file: File, runs: Callable[[File], dict[int, int]]) -> object:
    """Return where a record stands.

    Copies are merged only within one place, since a folder or an introduction may set them apart.
    """
    if record.shape == "entry":
        return record.path, runs(file).get(record.line, -record.line)
    return record.shape, os.path.dirname(record.path)


def runs_in(file: File) -> dict[int, int]:
    """Return, for each bullet or row, the line of the paragraph that introduces it, or 0. A numbered step has none."""
    found: dict[int, int] = {}
    lines = file.text.split("\n")
    introduction = 0
    for block in blocks_of(file.text):
        if block.kind not in ("item", "row"):
            introduction = 0 if block.kind == "heading" else block.line
        elif block.kind == "row":
            found[block.line] = found.get(block.line - 1, block.line)
        elif not lines[block.line - 1].lstrip()[:1].isdigit():
            found[block.line] = introduction
    return found


def type_prefix(path: str) -> str:
    found = re.match(r"(?:user|feedback|project|reference)-", fold_name(path.rpartition("/")[2]))
    return found[0] if found else ""


def loose_name(path: str) -> str:
    """Return a name that is the same for those that differ just in case, separators, folder or a `type_` prefix."""
    return fold_name(path.rpartition("/")[2]).removeprefix(type_prefix(path))


def files_by_loose_name(contents: Contents) -> dict[str, list[str]]:
    live = (path for path, file in contents.files.items() if any(record.live for record in file.records))
    return grouped((loose_name(path), path) for path in live)


def path_from(source: str, target: str) -> str:
    return os.path.relpath(target, os.path.dirname(source) or ".").replace("\\", "/")


def mend_links(draft: Draft, mends: list[tuple[Link, str]]) -> None:
    by_file: dict[str, dict[str, str]] = defaultdict(dict)
    for link, target in mends:
        path = link.source.path
        relative = path_from(path, target).replace(" ", "%20")
        new = without_extension(target) if link.relation == "wikilink" else relative
        by_file[path][link.ref] = new + "".join(link.ref.partition("#")[1:])
    store = draft.store_of(mends[0][0].source)
    for path, new_refs in by_file.items():
        _mend_file(draft, store, path, new_refs)


def _mend_file(draft: Draft, store: Store, path: str, new_refs: dict[str, str]) -> None:
    def has(record: Record, refs: Collection[str]) -> bool:
        return any(ref in refs for _, ref in (*find_references(record.text), *record.cites))

    def records_with(refs: Collection[str]) -> list[Record]:
        return [record for record in draft.records(store, path) if has(record, refs)]

    targets = records_with(new_refs)
    with proving(draft, Intent(targets, entries=len(targets))):
        draft.write(store, path, readdressed(draft.text(store, path), new_refs))
    # A mended line may now repeat one that was right all along.
    file = draft.file(store, path)
    runs = runs_in(file) if file else {}
    repeats = [
        (copy, kept)
        for kept, *copies in exact_groups(records_with(set(new_refs.values())))
        for copy in copies
        if (copy.kind, copy.tags, runs.get(copy.line)) == (kept.kind, kept.tags, runs.get(kept.line, -1))
        and not may_repeat(draft, copy)
    ]
    if repeats:
        drop_copies(draft, repeats)


def drop_copies(draft: Draft, pairs: list[tuple[Record, Record]]) -> None:
    copies = {draft.current(copy): kept for copy, kept in pairs}
    with proving(draft, Intent(copies, entries=len(copies))):
        writer = writer_of(draft.store_of(pairs[0][0]))
        if isinstance(writer, DropsCopies):
            writer.drop_copies(draft, copies)
        else:
            writer.archive(draft, list(copies))
    gone = next((kept for _, kept in pairs if draft.find(kept) is None), None)
    if gone:
        raise RefusedError(f"{gone.uid} would not remain, so its copy is left alone.")


class Rename(NamedTuple):
    record: Record
    old: str
    new: str
    """From the project's folder."""

    @property
    def is_safe(self) -> bool:
        """Whether the sentence will still mean what it did. Otherwise `check` leaves it to a person."""
        old = PurePosixPath(file_part(self.old))
        new = PurePosixPath(self.new)
        # A bare name may be any file of that name, and a folder under another name may have been merged.
        is_same_thing = len(old.parts) > 1 and (old.name == new.name or bool(old.suffix))
        new_name = str(new) if old.name == new.name else new.name
        tells_of_the_move = new_name in self.record.text.replace(str(old), "")
        return is_same_thing and not tells_of_the_move


def follow_renames(draft: Draft, renames: list[Rename]) -> None:
    for group in grouped((rename.record.path, rename) for rename in renames).values():
        store = draft.store_of(group[0].record)
        path = group[0].record.path
        lines = draft.text(store, path).split("\n")
        targets = {r.record: draft.current(r.record) for r in group}
        for record, old, new in group:
            old = file_part(old)
            target = targets[record]
            if old.startswith("../") and store.base:
                new = Path(os.path.relpath(store.base / new, (store.root / path).parent)).as_posix()
            new = _written_like(old, new)
            whole = re.compile(rf"(?<![\w./-]){re.escape(old)}(?![\w/-]|\.\w)")
            end = len(lines) if target.shape == "file" else target.end_line
            for at in range(target.line - 1, end):
                lines[at] = whole.sub(new.replace("\\", r"\\"), lines[at])
        with proving(draft, Intent(list(targets.values()), entries=len(targets))):
            draft.write(store, path, "\n".join(lines))


def _written_like(old: str, new: str) -> str:
    """Write a new path with the old one's leading `./` and final slash."""
    new = new.rstrip("/")
    if old.startswith("./"):
        new = f"./{new}"
    if old.endswith("/"):
        new += "/"
    return new


class Replacement(NamedTuple):
    record: Record
    old: str
    new: str

    @property
    def stands_alone(self) -> bool:
        """Whether each passage only states it. One that draws a conclusion from a version would come out false."""
        name = re.compile(re.escape(re.split(r"\W*\d", self.old.strip("`*"))[0]), re.IGNORECASE)
        texts = (passage.text for passage in passages_of(self.record) if self.old in passage.text)
        return not any(REASONING.search(text) or len(name.findall(text)) > 1 for text in texts)


def replace_cited(draft: Draft, replacements: list[Replacement]) -> None:
    """Put new words for a command or a version into the passages that rely on it. A story keeps the old ones."""
    for path, group in grouped((one.record.path, one) for one in replacements).items():
        store = draft.store_of(group[0].record)
        lines = draft.text(store, path).split("\n")
        targets = {one.record: draft.current(one.record) for one in group}
        for record, old, new in group:
            whole = re.compile(rf"(?<![\w@/.-]){re.escape(old)}(?![\w-]|[.:]\w)")
            for passage in passages_of(targets[record]):
                if relies_on(passage, old) and is_plain_statement(passage, old):
                    # A description stands somewhere in the frontmatter.
                    end = passage.record.body_line - 1 if passage.text == record.summary else passage.end_line
                    for at in range(passage.line - 1, end):
                        lines[at] = whole.sub(new.replace("\\", r"\\"), lines[at])
        with proving(draft, Intent(list(targets.values()), entries=len(targets))):
            draft.write(store, path, "\n".join(lines))
