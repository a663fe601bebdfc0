"""Verdicts turned into steps: a conflict loses its wrong side, and a repeat keeps one wording."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from typing import Any

from memkit.curate import operations
from memkit.curate.readback import Intent, proving
from memkit.curate.step import Step, suggested
from memkit.errors import RefusedError
from memkit.formats import INSTRUCTIONS
from memkit.formats.shared import documents
from memkit.formats.shared.agents import agent_viewer
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Entry, Tidies, is_fixed, writer_of
from memkit.markdown.blocks import Block, blocks_of
from memkit.markdown.document import code_block_lines
from memkit.model.passages import Passage, passages_of
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.model.view import LOADED
from memkit.privacy.reasons import Privacy
from memkit.review.verdicts import CONFLICT, Ruling, rulings
from memkit.sources.snapshot import Snapshot
from memkit.text.fields import Fields

_LINE = re.compile(r"(\s*(?:>\s*)*(?:(?:[-*+]|\d+[.)])\s+)?)(.*?)\s*")
_MAIN_FILES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")


def judged_steps(snapshot: Snapshot, writable: Collection[str], verdict: str) -> Iterator[Step]:
    """Yield the steps for the conflicts, or for the repeats."""
    for ruling in rulings(snapshot):
        if ruling.is_disputed or ruling.verdict.verdict != verdict:
            continue
        found = _of_conflict(ruling) if verdict == CONFLICT else _of_repeat(ruling, snapshot, writable)
        for step in (step for step in found if step.store in writable):
            step.private = any(passage.record.private for passage in ruling.passages)
            yield step


def _of_conflict(ruling: Ruling) -> list[Step]:
    reason = "a judge found it wrong"
    if ruling.verdict.reason:
        reason += f": {ruling.verdict.reason}"
    return [
        suggested("retire", p.record, reason, partial(_each, retire_passage), (p, "no longer holds"), p.text)
        for p in ruling.wrong
    ]


def _of_repeat(ruling: Ruling, snapshot: Snapshot, writable: Collection[str]) -> list[Step]:
    def store_of(passage: Passage) -> Store:
        return snapshot.store(passage.record.store).store

    def readers(passage: Passage) -> list[Passage]:
        """Return the other copies whose agents are told this one as well."""
        store = store_of(passage)
        path = passage.record.path
        return [p for p in ruling.passages if p != passage and _serves(snapshot, store, path, store_of(p))]

    kept = max(ruling.keep or ruling.passages, key=lambda p: (len(readers(p)), len(p.text)))
    # Others cannot read a private wording. Instruction files are private only to the site.
    is_shared = kept.record.privacy < Privacy.PRIVATE
    copies = [passage for passage in readers(kept) if is_shared or passage.record.private]
    stores = {store_of(passage) for passage in ruling.passages}
    above = [c.store for c in snapshot.stores if c.store.name in writable and c.store not in stores]
    places = ((store, path) for store in above for path in _MAIN_FILES)
    shared, path = next((p for p in places if all(_serves(snapshot, *p, s) for s in stores)), (None, ""))
    if len(readers(kept)) < len(ruling.passages) - 1 and shared:
        reason = f"{len(stores)} stores repeat it, and the agents of them all read {shared.name}"
        step = suggested(
            "promote",
            kept.record,
            reason,
            partial(_each, _promote),
            (kept, ruling.passages, shared, path),
            kept.text,
        )
        step.by_id_only = shared.format == INSTRUCTIONS
        step.must_stay_private = kept.record if kept.record.private else None
        return [step]
    reason = f"a judge found that it repeats {kept.record.store} {kept.record.path}:{kept.line}"
    return [suggested("merge", p.record, reason, partial(_each, _merge), (p, kept), p.text) for p in copies]


def _serves(snapshot: Snapshot, store: Store, path: str, other: Store) -> bool:
    """Tell whether the agents that read `other` are also told what stands in this file of `store`."""
    if store.format == INSTRUCTIONS:
        is_main = path in _MAIN_FILES and not store.scope and not store.personal
        if not is_main or store.project != other.project or other.format == INSTRUCTIONS:
            return False
        records = snapshot.store(store.name).records_in(path)
        if other.format not in agent_viewer().tools:
            return bool(records)
        # One instruction file can turn another off.
        view = agent_viewer().start(snapshot.stores, other.format, store.base or store.root, None, None)
        return any(view.states.get(record) == LOADED for record in records)
    return store is other or (store.tier == "org" and store.format == other.format)


def _each(run: Any, draft: Draft, items: list[tuple[Any, ...]]) -> None:
    for item in items:
        run(draft, *item)


def is_whole(passage: Passage) -> bool:
    """Tell whether its record says little else: at most a description and one passage."""
    return sum(1 for _ in passages_of(passage.record)) <= 1 + bool(passage.record.summary)


def retire_passage(draft: Draft, passage: Passage, why: str) -> None:
    """Take a passage out of use."""
    with tidying(draft, passage.record):
        _take_out(draft, passage, why)


@contextmanager
def tidying(draft: Draft, record: Record) -> Iterator[None]:
    """Leave no heading with nothing under it after an edit, and in an instruction file no introduction either."""
    store = draft.store_of(record)
    path = record.path
    is_instruction = store.format == INSTRUCTIONS
    tidies = is_instruction or (record.shape == "entry" and isinstance(writer_of(store), Tidies))
    known = {block.text for block in _bare(draft.text(store, path), is_instruction)}
    yield
    while tidies:
        text = draft.text(store, path)
        bare = [block for block in _bare(text, is_instruction) if block.text not in known]
        if not bare:
            return
        draft.write(store, path, documents.without(text, [(block.line, block.end_line) for block in bare]))


def _bare(text: str, introductions: bool) -> Iterator[Block]:
    blocks = blocks_of(text)
    for block, following in zip_longest(blocks, blocks[1:]):
        if following is not None and following.kind != "heading":
            continue
        next_level = following.level if following else 0
        is_introduction = block.kind == "paragraph" and block.text.endswith(":") and ". " not in block.text
        is_empty_section = block.kind == "heading" and block.level >= max(next_level, 2)
        if is_empty_section or (is_introduction and introductions):
            yield block


def _take_out(draft: Draft, passage: Passage, why: str) -> None:
    """Retire a passage's record if it says no more than this. Otherwise strike through just the passage."""
    record = draft.current(passage.record)
    store = draft.store_of(record)
    if is_whole(passage):
        if writer_of(store).retire_deletes and not record.is_instruction:
            operations.archive(draft, [record])
        else:
            operations.retire(draft, record, why)
        return
    now = next((p for p in passages_of(record) if p.text == passage.text != record.summary), None)
    text = draft.text(store, record.path)
    if now and record.body_line:
        lines = text.split("\n")[now.line - 1 : now.end_line]
    else:
        lines = []
    is_row = any(line.lstrip().startswith("|") for line in lines)
    is_prose = lines and not is_row and not code_block_lines(passage.text)
    if now is None or not (is_prose or (lines and record.is_instruction)) or is_fixed(store, record):
        raise RefusedError(
            f"This is only a part of {record.uid} that cannot be struck through. Edit it by hand."
        )
    with proving(draft, Intent([record], entries=1)):
        if record.is_instruction:
            # A tool would load struck text all the same, and the agent might obey it.
            draft.write(store, record.path, documents.without(text, [(now.line, now.end_line)]))
        else:
            parts = (_LINE.fullmatch(line) for line in lines)
            struck = "\n".join(f"{part[1]}~~{part[2]}~~" if part and part[2] else "" for part in parts)
            draft.write(
                store, record.path, documents.replace_lines(text, now.line, now.end_line, f"{struck} ({why})")
            )


def _merge(draft: Draft, copy: Passage, kept: Passage) -> None:
    source = copy.record
    heir = kept.record
    names_it = source.private or not heir.private or heir.path in _MAIN_FILES
    retire_passage(draft, copy, f"said in {os.path.basename(heir.path)}" if names_it else "said elsewhere")
    may_cite = heir.private or not source.private
    if heir.shape == "file" and heir is not source and may_cite and not is_fixed(draft.store_of(heir), heir):
        _cite(draft, draft.current(heir), source)


def _cite(draft: Draft, note: Record, source: Record) -> None:
    sources = dict.fromkeys([*Fields(note.meta).items("source"), source.uid])
    operations.edit(draft, note, Entry(meta={"source": list(sources)}))


def _promote(draft: Draft, kept: Passage, copies: list[Passage], store: Store, path: str) -> None:
    if kept.text not in kept.record.text:
        raise RefusedError(f"{kept.record.uid} holds a secret, so it is not copied. Remove that first.")
    meta = {"file": path} if store.format == INSTRUCTIONS else {}
    operations.promote(draft, kept.record, store, Entry(None if is_whole(kept) else kept.text, meta=meta))
    for copy in copies:
        retire_passage(draft, copy, f"said in {store.name}")
