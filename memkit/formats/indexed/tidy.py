"""Clear an index of what an agent no longer needs at start, and find the rules that it lacks."""

import re
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from functools import partial

from memkit.formats.indexed.entries import Index, day_of
from memkit.formats.indexed.health import orphans
from memkit.formats.indexed.index import pointer_to
from memkit.formats.indexed.layout import INDEX, POINTER_KEY, is_index
from memkit.formats.indexed.reachability import led_to
from memkit.formats.indexed.shelves import shelf_for_the_past, shelve
from memkit.formats.indexed.shrink import share_used
from memkit.formats.indexed.units import Outline, Sort
from memkit.formats.shared import documents
from memkit.formats.shared.categories import category_of_name
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Known, Move, Unreached
from memkit.language.word_lists.categories import COMMANDMENT
from memkit.language.word_lists.progress import FINISHED_MARK, LOG_DEED, NUMBERED_WORK, STANDING_MARK
from memkit.markdown.frontmatter_edit import with_fields
from memkit.markdown.links import WrittenLink, leading_link, links_in
from memkit.model.contents import Contents, File
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.privacy.reasons import Privacy
from memkit.text.fields import Fields
from memkit.text.words import count

# The last few logs say where work stopped, and a handful are not worth a second index.
_LATEST_LOGS = 3
_FEW_LOGS = 5
_STANDING = ("rule", "decision")
_ROOMY = 0.8
_LONGEST_HOOK = 200
_OF_THE_PAST = re.compile(
    r"MEMORY[-_.](?:archive.*|logs|finished|old.*|history.*|more(?:-\d+)?|20\d\d.*)\.md", re.IGNORECASE
)


def unreached(draft: Draft, store: Store) -> list[Unreached]:
    """List the orphans, and rules that an agent would find only by chance, in another note or an old index."""
    contents = draft.contents(store)
    if _has_only_logs(contents):
        return []
    lost = [note for file in orphans(contents) for note in file.records[:1]]
    past = [
        path for path, file in contents.files.items() if not file.document or _OF_THE_PAST.fullmatch(path)
    ]
    reached = led_to(contents, [(INDEX, contents.text(INDEX))], dead_ends=set(past))
    rules = (r for r in contents.records if r.shape == "file" and r.live and r.category == "rule")
    buried = [rule for rule in rules if rule.path not in reached and rule not in lost]
    index = Index(draft, store)
    # Someone may have taken them out to save room, and then only that person can say which should return.
    is_roomy = bool(buried) and share_used(index, index.text, [*lost, *buried]) <= _ROOMY
    return [
        *(Unreached(note.path, "nothing in the index leads to it", _is_of_past_work(note)) for note in lost),
        *(Unreached(rule.path, "this rule is not in the index", is_optional=not is_roomy) for rule in buried),
    ]


def _is_of_past_work(note: Record) -> bool:
    """Tell whether a note plainly reports on work that is over, and so is not worth a line at every start."""
    name = note.path.rpartition("/")[2].removesuffix(".md")
    is_report = "log" in (note.category, category_of_name(name)) or bool(NUMBERED_WORK.match(name))
    return is_report or bool(note.category != "rule" and FINISHED_MARK.search(note.summary))


def _has_only_logs(contents: Contents) -> bool:
    """Tell whether a folder holds logs and no index. To give it one would only make agents pay for it."""
    return INDEX not in contents.files and all(record.category == "log" for record in contents.records)


def tidying(draft: Draft, store: Store, old: datetime, known: Known) -> Iterator[Move]:
    index = Index(draft, store)
    yield from _repointing(index)
    if any(record.category == "log" for record in index.contents.records):
        yield from _shelving(index, old, known)


def dropping(draft: Draft, store: Store, dead: Collection[str]) -> Iterator[Move]:
    """Yield a move for each index line that only leads to a file which does not exist. `dead` has such links."""
    for file in draft.files(store):
        for entry in file.records if is_index(file.path) else ():
            link = leading_link(entry.body)
            is_dead = link and link.target in dead and _is_one_pointer(file, entry)
            if link and is_dead and not _says_something(entry, link):
                reason = f"line {entry.line} of {file.path} leads to a note that does not exist"
                run = partial(_drop, store=store, entry=entry)
                yield Move("drop", reason, [file.path], entry.body, run, [link.target], loses_words=True)


def _is_one_pointer(file: File, entry: Record) -> bool:
    is_bullet = file.text.split("\n")[entry.line - 1].lstrip()[:2] in ("- ", "* ", "+ ")
    is_one_line = entry.line == entry.end_line
    return is_bullet and is_one_line and entry.kind == "pointer" and len(links_in(entry.body)) == 1


def _says_something(entry: Record, link: WrittenLink) -> bool:
    """Tell whether a pointer is worth reading without its note: it gives a rule or a decision, or says much."""
    hook = entry.body[link.end :].lstrip(" —–-:")
    names = (link.target.rpartition("/")[2].removesuffix(".md"), *entry.heading.split(" / "))
    is_standing = any(category_of_name(name) in ("rule", "decision") for name in names)
    is_standing |= bool(COMMANDMENT.search(hook) or STANDING_MARK.search(entry.body))
    return bool(hook) and (is_standing or len(hook) > _LONGEST_HOOK)


def _drop(draft: Draft, store: Store, entry: Record) -> None:
    now = draft.current(entry)
    draft.write(store, now.path, _replaced(draft.text(store, now.path), [(now.line, now.end_line)], ""))


def _repointing(index: Index) -> Iterator[Move]:
    replaced = dict.fromkeys(note for _, note in _plain_pointers(index) if note.status == "superseded")
    heirs = _heirs(index) if replaced else {}
    for note in replaced:
        heir = heirs.get(note)
        reason = (
            f"{note.path} is superseded{f' by {heir.path}' if heir else ''}, but {INDEX} still leads to it"
        )
        reason += f"; the note keeps that line as `{POINTER_KEY}`"
        run = partial(_repoint, store=index.store, note=note, heir=heir)
        indexed = [heir.path] if heir else []
        private = note.private or bool(heir and heir.private)
        yield Move("repoint", reason, [INDEX, note.path], note.path, run, indexed, private)


def _shelving(index: Index, old: datetime, known: Known) -> Iterator[Move]:
    """Yield the move that lists old logs on their shelf: those that the index has, and those that nothing leads to."""
    store = index.store
    contents = index.draft.contents(store)
    if _has_only_logs(contents):
        return

    def by_day(notes: Iterable[Record]) -> list[tuple[datetime, str, Record]]:
        dated = ((day_of(note), note.path, note) for note in set(notes) if note.live)
        return sorted((day, path, note) for day, path, note in dated if day)

    # The index is not short of room, so a line that its owner put there leaves only if it says that it is over.
    units = [
        unit
        for unit in Outline(index).movable(known)
        if unit.sort == Sort.LOG
        and unit.target
        and unit.target.uid not in known.opened
        and _says_it_is_over(unit.entries[0], known)
    ]
    listed = by_day(unit.target for unit in units if unit.target)[:-_LATEST_LOGS]
    if len(listed) < _FEW_LOGS:
        listed = []
    lost = (note for file in orphans(contents) for note in index.contents.records_in(file.path))
    reports = (n for n in lost if n.shape == "file" and n.category not in _STANDING and _is_of_past_work(n))
    # The team's index does not come to name one person's own log.
    unlisted = by_day(n for n in reports if n.privacy < Privacy.PERSONAL or store.private)
    notes = [note for day, _, note in sorted([*listed, *unlisted]) if day < old]
    if len(notes) < _FEW_LOGS:
        return
    shelf = shelf_for_the_past(index, Sort.LOG)
    leaving = set(notes)
    chosen = [unit for unit in units if unit.target in leaving]
    new = [note for day, _, note in unlisted if day < old]
    kinds = {
        f"{len(chosen):,} that {INDEX} marks as over": chosen,
        f"{len(new):,} that nothing leads to": new,
    }
    reason = f"list {count(len(notes), 'old log')} in {shelf.path}: "
    reason += ", and ".join(words for words, members in kinds.items() if members)
    paths = [note.path for note in notes]
    is_private = any(note.private for note in notes) and not store.private
    run = partial(shelve, store=store, shelf=shelf, chosen=chosen, unlisted=new)
    yield Move("shelve", reason, [INDEX, shelf.path], " ".join(paths), run, paths, is_private)


def _says_it_is_over(entry: Record, known: Known) -> bool:
    return known.categories.get(entry.uid) == "log" or bool(LOG_DEED.search(entry.body))


def _plain_pointers(index: Index) -> list[tuple[Record, Record]]:
    """Return each line that can leave by itself, with its note."""
    found = [(entry, note) for entry in index.entries if (note := index.target(entry))]
    # A list with an introduction keeps its last line.
    last = {entry.scope: entry for entry in index.entries if entry.lead_in}
    return [(entry, note) for entry, note in found if last.get(entry.scope) is not entry]


def _heirs(index: Index) -> dict[Record, Record]:
    """Return, for each superseded note, the live one at the end of its chain."""
    following = {}
    for record in index.contents.records:
        for relation, ref in record.cites:
            other = index.links.by_id(ref)
            if other and relation in ("supersedes", "superseded_by"):
                old, new = (other, record) if relation == "supersedes" else (record, other)
                following[old] = new
    heirs: dict[Record, Record] = {}
    for old, new in following.items():
        for _ in following:
            if new.live or new not in following:
                break
            new = following[new]
        if new.live and new.shape == "file":
            heirs |= {old: new}
    return heirs


def _repoint(draft: Draft, store: Store, note: Record, heir: Record | None) -> None:
    """Turn a note's index line to its heir. The old note keeps the line, as one that memkit supersedes does."""
    index = Index(draft, store)
    pointers = _plain_pointers(index)
    spans = [(entry.line, entry.end_line) for entry, target in pointers if target is note]
    if not spans:
        return
    is_new = heir and all(index.target(entry) is not heir for entry in index.entries)
    draft.write(store, INDEX, _replaced(index.text, spans, pointer_to(heir) if heir and is_new else ""))
    lines = [*Fields(note.meta).items(POINTER_KEY), *(index.source(*span) for span in spans)]
    draft.write(store, note.path, with_fields(draft.text(store, note.path), {POINTER_KEY: lines}))


def _replaced(text: str, spans: list[tuple[int, int]], new: str) -> str:
    """Put `new` where the first span was, and take out the others and any heading that they leave empty."""
    if not new:
        return documents.moved_out(text, spans)[0]
    (start, end), *others = spans
    shift = new.count("\n") - (end - start)
    text = documents.replace_lines(text, start, end, new)
    return documents.moved_out(text, [(first + shift, last + shift) for first, last in others])[0]
