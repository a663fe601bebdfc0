"""Tell a finding that an owner would accept from one that only a judge can settle.

A name or a path may really be gone, and the passage be none the worse for it: it tells a story, gives an example,
or speaks of another repository. These tests go by the shape of the text, and err towards doubt.
"""

import re
from collections.abc import Iterable
from typing import Any

from memkit.checks.code.historical_mentions import mentions
from memkit.language.word_lists.categories import DAY_IN_NAME
from memkit.language.word_lists.history import NOT_A_PLAIN_STATEMENT, REMOVAL, SAMPLE_HEADING
from memkit.markdown.document import CODE, Kind, blanked, pieces_among
from memkit.model.finding import Cause
from memkit.model.passages import Passage
from memkit.model.record import SKILL, Record
from memkit.text.words import one_line

_LONGEST_STATEMENT = 300
"""In characters. A longer passage of a note is mostly a story."""
_SAMPLE_LANGUAGES = ("text", "markdown", "md", "json", "yaml")
_SENTENCE_END = re.compile(r"[.!?]\s|\n\s*(?:[-*]|\n)")
_DAY = re.compile(DAY_IN_NAME)
_MOMENT = re.compile(rf"{DAY_IN_NAME}|\b(?:PR|[Ii]ssue) #\d")
_COMMAND_START = r"(?:^|&&|;)[ \t]*(?:\$ )?(?:(?:(?:ba|z|pw)?sh|python3?|node|uv run) +)*"
_OPENING = 700


def is_plain_statement(passage: Passage, cited: str) -> bool:
    """Tell whether a passage simply says how things are, or what to do, where it cites something."""
    if SAMPLE_HEADING.search(" ".join([*passage.headings[-2:], passage.lead_in[-80:]])):
        return False
    blocks = [block for block in pieces_among(passage.text, Kind.CODE_BLOCK) if cited in block.text]
    if cited in blanked(passage.text, Kind.CODE_BLOCK):
        blocks = []
    if any(block.detail in _SAMPLE_LANGUAGES for block in blocks):
        return False
    prose = blanked(passage.text, Kind.CODE_SPAN, Kind.CODE_BLOCK)
    if _is_a_note(passage.record):
        if (
            is_long(passage)
            or _tells_of_its_time(passage.record)
            or not all(_runs(b.text, cited) for b in blocks)
        ):
            return False
    start, end = mentions(passage.text, cited)[0]
    return not NOT_A_PLAIN_STATEMENT.search(_sentence_around(prose, start, end))


def is_long(passage: Passage) -> bool:
    return len(one_line(blanked(passage.text, *CODE))) > _LONGEST_STATEMENT


def _is_a_note(record: Record) -> bool:
    """Tell a note, or a file that a skill refers to, from the instructions that an agent is to follow."""
    return not record.is_instruction or (record.kind == SKILL and not record.path.endswith("SKILL.md"))


def _tells_of_its_time(record: Record) -> bool:
    """Tell whether a note has a date or a pull request's number, or opens by saying that something is gone."""
    opening = blanked(record.text[:_OPENING], Kind.CODE_SPAN)
    return bool(_DAY.search(record.path) or _MOMENT.search(record.text) or REMOVAL.search(opening))


def _runs(code: str, cited: str) -> bool:
    """Tell whether a code block runs what is cited. Anywhere else in a note's code, it only illustrates."""
    return re.search(rf"(?m){_COMMAND_START}{re.escape(cited)}", code) is not None


def _sentence_around(prose: str, start: int, end: int) -> str:
    """Return the sentence without what is cited. Of a code block, that is the sentence which introduces it."""
    before = _SENTENCE_END.split(prose[:start].rstrip(" \n").replace("e.g. ", "e.g.,") + " ")[-1]
    return f"{before} {_SENTENCE_END.split(prose[end:])[0]}"


def placed(passages: Iterable[Passage], cited: str, is_sure: bool) -> dict[str, Any]:
    """Return the fields that put a finding at its best passage. `is_sure` tells whether the fact alone is enough."""
    passages = list(passages)
    plain = next((passage for passage in passages if is_plain_statement(passage, cited)), None)
    fields = {"line": (plain or passages[0]).line, "subject": cited}
    if is_sure and plain:
        return fields
    return fields | {"cause": Cause.DOUBTFUL}
