"""Tell a finding that an owner would accept from one that only a judge can settle.

A name or a path may really be gone, and the passage be none the worse for it: it tells a story, gives an example,
or speaks of another repository. These tests go by the shape of the text, and err towards doubt.
"""

import re
from collections.abc import Iterable
from typing import Any

from memkit.checks.code.historical_mentions import mentions
from memkit.language.word_lists.categories import DAY_IN_NAME
from memkit.language.word_lists.history import NOT_A_PLAIN_STATEMENT, SAMPLE_HEADING
from memkit.markdown.document import Kind, blanked, pieces_among
from memkit.model.finding import Cause
from memkit.model.passages import Passage

_LONGEST_STATEMENT = 300
"""In characters. A longer passage of a note is mostly a story."""
_SAMPLE_LANGUAGES = ("text", "markdown", "md", "json", "yaml")
_SENTENCE_END = re.compile(r"[.!?]\s|\n\s*(?:[-*]|\n)")
_DAY = re.compile(DAY_IN_NAME)
_DATE_LINE = re.compile(rf"(?m)^\W*Date\W*{DAY_IN_NAME}")
_OPENING = 400


def is_plain_statement(passage: Passage, cited: str) -> bool:
    """Tell whether a passage simply says how things are, or what to do, where it cites something."""
    record = passage.record
    if SAMPLE_HEADING.search(" ".join([*passage.headings[-2:], passage.lead_in[-80:]])):
        return False
    blocks = pieces_among(passage.text, Kind.CODE_BLOCK)
    if any(block.detail in _SAMPLE_LANGUAGES and cited in block.text for block in blocks):
        return False
    prose = blanked(passage.text, Kind.CODE_SPAN, Kind.CODE_BLOCK)
    if not record.is_instruction:
        is_dated = _DAY.search(f"{record.path} {prose}") or _DATE_LINE.search(record.body, 0, _OPENING)
        if is_dated or len(" ".join(prose.split())) > _LONGEST_STATEMENT:
            return False
    start, end = mentions(passage.text, cited)[0]
    return not NOT_A_PLAIN_STATEMENT.search(_sentence_around(prose, start, end))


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
