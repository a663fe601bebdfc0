"""A judge's corrections turned into steps. Each changes its own passage, and nothing around it."""

import re
from collections.abc import Collection, Iterator

from memkit.claims.claim import Claims
from memkit.claims.verdict_file import FALSE
from memkit.curate import operations
from memkit.curate.judged import is_whole, retire_passage, tidying
from memkit.curate.readback import Intent, proving
from memkit.curate.step import Step, suggested
from memkit.errors import RefusedError
from memkit.formats.shared import documents
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Entry, is_fixed
from memkit.markdown.blocks import MARKER, split_cells
from memkit.markdown.document import Kind, pieces_among
from memkit.model.passages import Passage, passages_of
from memkit.model.record import DEFINITIONS
from memkit.text.words import listing

_BOX_OR_QUOTE = re.compile(r"\[[ xX]\] |> ?")


def correcting_steps(claims: Claims, writable: Collection[str]) -> Iterator[Step]:
    """Yield a step for each place of each false claim whose evidence still holds."""
    for claim in claims.judged:
        correction = claim.verdict.correction if claim.verdict else None
        if claim.state != FALSE or correction is None:
            continue
        assert claim.verdict is not None
        places = listing(list(dict.fromkeys(evidence.place for evidence in claim.verdict.evidence)), 3)
        reason = ": ".join(filter(None, [f"an audit found it false, against {places}", claim.reason]))
        for passage in claim.passages:
            if passage.record.store in writable:
                # One record may have the same text twice.
                nth = [p for p in claim.passages if p.record is passage.record].index(passage)
                detail = f"{passage.text} {correction} {nth}"
                step = suggested(
                    "correct", passage.record, reason, _correct_each, (passage, correction), detail
                )
                step.line = passage.line
                yield step


def _correct_each(draft: Draft, items: list[tuple[Passage, str]]) -> None:
    for passage, correction in items:
        _correct(draft, passage, correction)


def _correct(draft: Draft, passage: Passage, correction: str) -> None:
    record = draft.current(passage.record)
    store = draft.store_of(record)
    now = next((p for p in passages_of(record) if p.text == passage.text), None)
    if now is None:
        raise RefusedError(
            f"An earlier step changed the passage at {record.path}:{passage.line}. Run this again."
        )
    if is_fixed(store, record):
        raise RefusedError(f"{record.uid} is in a log that is never rewritten. Supersede it instead.")
    if not correction and is_whole(now) and now.text in record.body and record.kind not in DEFINITIONS:
        retire_passage(draft, passage, "found false")
    elif now.text == record.summary:
        body = correction if record.body == record.summary else None
        operations.edit(draft, record, Entry(body, summary=correction))
    elif record.body_line or (record.shape == "entry" and not record.titled):
        text = draft.text(store, record.path)
        with tidying(draft, record), proving(draft, Intent([record], entries=1)):
            draft.write(store, record.path, _corrected(text, now, correction))
    else:
        operations.edit(draft, record, Entry(record.body.replace(now.text, correction, 1)))


def _corrected(text: str, passage: Passage, correction: str) -> str:
    if not correction:
        return documents.without(text, [(passage.line, passage.end_line)])
    first = text.split("\n")[passage.line - 1]
    indent = first[: len(first) - len(first.lstrip())]
    correction = _with_marks_of(passage.text, correction)
    marker = MARKER.match(first)
    if marker:
        new = _as_item(correction, marker[0], passage.text)
    elif first.lstrip().startswith("|") and len(split_cells(correction)) != len(split_cells(first)):
        raise RefusedError("The passage is a row of a table, and its correction has another number of cells.")
    else:
        new = indent + correction
    return documents.replace_lines(text, passage.line, passage.end_line, new)


def _with_marks_of(old: str, correction: str) -> str:
    """Put back what a judge may take for no part of the text: a task's box, a quotation's mark, and comments."""
    given = MARKER.match(correction)
    start = given.end() if given else 0
    opening = _BOX_OR_QUOTE.match(old)
    if opening and not _BOX_OR_QUOTE.match(correction, start):
        text = correction[start:].replace("\n", "\n> ") if opening[0].startswith(">") else correction[start:]
        correction = f"{correction[:start]}{opening[0]}{text}"
    comments = (piece.text for piece in pieces_among(old, Kind.COMMENT))
    return " ".join([correction, *(comment for comment in comments if comment not in correction)])


def _as_item(correction: str, marker: str, old: str) -> str:
    """Put a correction under its item's own marker. A judge may have kept the marker and the indent, or not."""
    given = MARKER.match(correction)
    first, *rest = correction[given.end() if given else 0 :].split("\n")
    indent = " " * len(marker)
    is_indented = _all_start_with(rest, (indent, "\t")) and not _all_start_with(
        old.split("\n")[1:], (indent,)
    )
    if not is_indented:
        rest = [line and indent + line for line in rest]
    return "\n".join([marker + first, *rest])


def _all_start_with(lines: list[str], starts: tuple[str, ...]) -> bool:
    return bool(lines) and all(line.startswith(starts) for line in lines if line)
