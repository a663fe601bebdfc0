"""Steps that keep an index in order: what it leads to, and that it fits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, cast

from memkit.checks.waivers import without_waived
from memkit.curate.anchors import following_anchors
from memkit.curate.mending import (
    files_by_loose_name,
    loose_name,
)
from memkit.curate.readback import Intent, proving
from memkit.curate.step import Step, suggested
from memkit.curate.suggesting.situation import Situation
from memkit.errors import RefusedError
from memkit.formats.shared.draft import Draft, is_damaged
from memkit.formats.shared.writer import (
    Indexes,
    Move,
    Shrinks,
    Tidies,
    writer_of,
)
from memkit.markdown.references import file_part
from memkit.model.checks import (
    broken_link,
    orphan,
    over_budget,
    stranded_memory,
)
from memkit.model.contents import Contents
from memkit.model.finding import Cause, Finding
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.privacy.ignored import ignored_among, is_tracked
from memkit.privacy.reasons import Privacy
from memkit.text.groups import grouped
from memkit.text.words import digest

_MAKING_ROOM = ("drop", "repoint", "shelve", "shrink")


def _tidied(situation: Situation) -> Iterator[tuple[Contents, Tidies]]:
    for contents in situation.writable.values():
        writer = writer_of(contents.store)
        if isinstance(writer, Tidies) and _is_sound(contents):
            yield contents, writer


def _is_sound(contents: Contents) -> bool:
    """Tell whether a store's indexes are undamaged. A damaged one is left alone, and `check` says how to mend it."""
    return not any(is_damaged(file) for file in contents.files.values() if file.document)


def dead_pointers(situation: Situation) -> Iterator[Step]:
    for contents, writer in _tidied(situation):
        broken = grouped((f.subject, f) for f in situation.found_in(contents, broken_link))
        if not broken:
            continue
        names = files_by_loose_name(contents)
        # A note of much the same name may be the one that is meant. What git ignores, a teammate may have.
        ignored = set(ignored_among(contents.store, map(file_part, broken)))
        dead = {
            link
            for link in broken
            if loose_name(file_part(link)) not in names and file_part(link) not in ignored
        }
        for move in writer.dropping(situation.draft, contents.store, dead):
            mends = [f for link in move.indexed for f in broken[link] if f.path in move.files]
            yield _moving(contents, move, mends)


def tidying(situation: Situation) -> Iterator[Step]:
    old = situation.now - timedelta(situation.snapshot.settings.archive_days)
    for contents, writer in _tidied(situation):
        orphans = grouped((f.path, f) for f in situation.found_in(contents, orphan))
        for move in writer.tidying(situation.draft, contents.store, old, situation.known):
            yield _moving(contents, move, [f for path in move.indexed for f in orphans.get(path, ())])


def shrinking(situation: Situation) -> Iterator[Step]:
    for contents in situation.writable.values():
        store = contents.store
        writer = writer_of(store)
        if not (isinstance(writer, Shrinks) and _is_sound(contents)):
            continue
        to_list = []
        if isinstance(writer, Tidies) and situation.found_in(contents, orphan):
            wanted = (step for step in _pointers_for(situation, contents, writer) if step.mends)
            to_list = [step.item for step in wanted if step.id not in situation.dismissed]
        for move in writer.shrinking(situation.draft, store, situation.known, to_list):
            # A stored dismissal may have an id that stands for every move out of this file.
            if digest(f"shrink {store.name} {contents.text(move.files[0])}") in situation.dismissed:
                break
            yield _moving(contents, move, situation.found_in(contents, over_budget))


def pointers(situation: Situation) -> Iterator[Step]:
    """Yield steps that index the notes which earlier steps leave unreached."""
    for contents, writer in _tidied(situation):
        earlier = {step.action for step in situation.steps if step.store == contents.store.name}
        needs = tuple(action for action in _MAKING_ROOM if action in earlier)
        is_tight = "shrink" in earlier or bool(situation.found_in(contents, over_budget))
        for step in _pointers_for(situation, contents, writer):
            yield replace(step, needs=needs if is_tight else ())


def _pointers_for(situation: Situation, contents: Contents, writer: Tidies) -> Iterator[Step]:
    orphans = grouped((f.path, f) for f in situation.found_in(contents, orphan))
    for unreached in writer.unreached(situation.draft, contents.store):
        for note in contents.records_in(unreached.path)[:1]:
            if without_waived(situation.snapshot, [orphan.at(note, unreached.reason, line=1)]):
                step = suggested(
                    "index", note, unreached.reason, _index, note, mends=orphans.get(note.path, ())
                )
                yield replace(step, by_id_only=unreached.is_optional)


def stranded(situation: Situation) -> Iterator[Step]:
    """Yield the steps that move a store to where its renamed project's agent looks for it."""
    for contents in situation.writable.values():
        for finding in situation.found_in(contents, stranded_memory):
            if finding.new_path:
                store = contents.store
                yield Step(
                    digest(f"reattach {store.root} {finding.new_path}"),
                    "reattach",
                    store.name,
                    None,
                    finding.message,
                    _reattach,
                    (store, Path(finding.new_path)),
                    mends=[finding],
                    by_id_only=finding.cause == Cause.GUESSED,
                    private=True,
                )


def _index(draft: Draft, records: list[Record]) -> None:
    store = draft.store_of(records[0])
    with proving(draft, Intent(entries=len(records))):
        cast(Indexes, writer_of(store)).add_pointers(draft, store, [record.path for record in records])


def _move(store: Store, move: Move, draft: Draft, _: list[Any]) -> None:
    records = [r for path in move.files if (file := draft.file(store, path)) for r in file.records]
    # Each line may go to another index, each new file gets a pointer, and so may each note.
    intent = Intent(
        records, entries=2 * len(records) + len(move.indexed) + 2, keeps_words=not move.loses_words
    )
    if is_tracked(store, move.files[0]):
        untracked = [path for path in move.files if not is_tracked(store, path)]
        for path in ignored_among(store, untracked):
            raise RefusedError(
                f"Git ignores {path}, so a commit would lose the text. Let git track it first."
            )
    with following_anchors(draft, store), proving(draft, intent):
        move.run(draft)


def _moving(contents: Contents, move: Move, mends: Sequence[Finding]) -> Step:
    store = contents.store
    # A move keeps marked text private by itself, but only git knows whether a new file is ignored.
    sources = (record for path in (*move.files, *move.indexed) for record in contents.records_in(path))
    personal = next((record for record in sources if record.privacy == Privacy.PERSONAL), None)
    step_id = digest(f"{move.action} {store.name} {move.text}")
    step = Step(step_id, move.action, store.name, None, move.reason, partial(_move, store, move))
    return replace(step, mends=mends, private=move.private, must_stay_private=personal)


def _reattach(draft: Draft, moves: list[tuple[Store, Path]]) -> None:
    for store, root in moves:
        draft.move_store(store, root, "MEMORY.md")
