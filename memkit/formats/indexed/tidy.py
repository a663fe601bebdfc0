"""Clear an index of what an agent no longer needs at start, and find the rules that it lacks."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import count as numbers

from memkit.formats.indexed.entries import Index, day_of
from memkit.formats.indexed.health import orphans
from memkit.formats.indexed.index import pointer_line, pointer_to, subjects_of, with_note
from memkit.formats.indexed.layout import INDEX, MAX_NEW_LINES, POINTER_KEY
from memkit.formats.indexed.reachability import led_to
from memkit.formats.shared import documents
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Move
from memkit.markdown.frontmatter_edit import compose, with_fields
from memkit.model.contents import Contents
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.privacy.reasons import Privacy
from memkit.text.fields import Fields
from memkit.text.groups import grouped
from memkit.text.words import count

# The last few logs say where work stopped, and a handful are not worth a second index.
_LATEST_LOGS = 3
_FEW_LOGS = 5
_OF_THE_PAST = re.compile(
    r"MEMORY[-_.](?:archive.*|old.*|history.*|more(?:-\d+)?|20\d\d.*)\.md", re.IGNORECASE
)


def unreached(contents: Contents) -> dict[str, str]:
    """Return the orphans, and rules that an agent would find only by chance, in another note or an old index."""
    past = [
        path for path, file in contents.files.items() if not file.document or _OF_THE_PAST.fullmatch(path)
    ]
    reached = led_to(contents, [(INDEX, contents.text(INDEX))], dead_ends=set(past))
    rules = (r for r in contents.records if r.shape == "file" and r.live and r.category == "rule")
    buried = {r.path: "this rule is not in the index" for r in rules if r.path not in reached}
    return buried | {file.path: "nothing in the index leads to it" for file in orphans(contents)}


def tidying(draft: Draft, store: Store, old: datetime) -> Iterator[Move]:
    index = Index(draft, store)
    pointed = dict.fromkeys(note for _, note in _plain_pointers(index))
    if any(note.status == "superseded" for note in pointed):
        heirs = _heirs(index)
    else:
        heirs = {}
    for note in (note for note in pointed if note.status == "superseded"):
        heir = heirs.get(note)
        reason = (
            f"{note.path} is superseded{f' by {heir.path}' if heir else ''}, but {INDEX} still leads to it"
        )
        run = partial(_repoint, store=store, note=note, heir=heir)
        indexed = [heir.path] if heir else []
        private = note.private or bool(heir and heir.private)
        yield Move("repoint", reason, [INDEX, note.path], note.path, run, indexed, private)
    has_logs = any(record.category == "log" for record in index.contents.records)
    if has_logs:
        paths = [file.path for file in orphans(draft.contents(store))]
    else:
        paths = []
    unlisted = [note for path in paths for note in index.contents.records_in(path) if note.shape == "file"]
    # The team's index does not come to name one person's own log.
    unlisted = [note for note in unlisted if note.privacy < Privacy.PERSONAL or store.private]
    logs = [(day, n) for n in (*pointed, *unlisted) if n.category == "log" and n.live and (day := day_of(n))]
    logs.sort(key=lambda log: (log[0], log[1].path))
    latest = [note for _, note in logs if note in pointed][-_LATEST_LOGS:]
    days = {note: day for day, note in logs if day < old and note not in latest}
    if len(days) >= _FEW_LOGS:
        reason = f"{count(len(days), 'session log')} from before {old:%Y-%m-%d} get an index for each month"
        paths = [note.path for note in days]
        yield Move(
            "shelve", reason, [INDEX], " ".join(paths), partial(_shelve, store=store, days=days), paths
        )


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


def _shelve(draft: Draft, store: Store, days: dict[Record, datetime]) -> None:
    index = Index(draft, store)
    entries = grouped((note, entry) for entry, note in _plain_pointers(index) if note in days)
    pointers = []
    listed = {ref for entry in index.entries for ref in re.findall(r"MEMORY-[\w-]+\.md", entry.body)}
    for month, notes in grouped((f"{day:%Y-%m}", note) for note, day in days.items()).items():
        title = f"Session logs of {month}"
        files: dict[str, str] = {}
        path = f"MEMORY-{month}.md"
        names = (f"MEMORY-{month}-{n}.md" for n in numbers(2))
        for note in notes:
            line = "\n".join(index.source(e.line, e.end_line) for e in entries.get(note, ())) or pointer_to(
                note
            )
            while (text := files.get(path) or draft.text(store, path)).count("\n") >= MAX_NEW_LINES:
                path = next(names)
            if index.is_private:
                head = compose({"private": True}, f"# {title}")
            else:
                head = f"# {title}\n"
            files[path] = (text.rstrip("\n") if text else head) + f"\n{line}\n"
        about = subjects_of(
            "\n".join(f"- {note.title}" for note in notes if not note.private or store.private)
        )
        for path, text in files.items():
            draft.write(store, path, text)
            hook = "read to learn what was done then"
            if about:
                hook += f" on {about}"
            if path not in listed:
                pointers.append(pointer_line(path, title, hook))
    spans = sorted((e.line, e.end_line) for group in entries.values() for e in group)
    new = "\n".join(pointers[::-1])
    if spans:
        draft.write(store, INDEX, _replaced(index.text, spans, new))
    elif new:
        has_sections = any(entry.heading for entry in index.entries)
        draft.write(store, INDEX, with_note(index.text, new, "Session logs" if has_sections else None))
