"""Tell a passage that relies on a thing from one that speaks of its past, or of plans."""

import re
from functools import lru_cache
from pathlib import PurePosixPath

from memkit.language.word_lists.history import PAST_AFTER_NAME, PAST_BEFORE_NAME, PLAN_OR_LOG_HEADING, REMOVAL
from memkit.markdown.document import Kind, blanked
from memkit.model.passages import Passage

_STRUCK = re.compile(r"(?<!~)~~(?!~).+?~~|<(del|s|strike)>.*?</\1>", re.DOTALL)
_TASK_BOX = re.compile(r"\[[ xX]\] |TODO\b")
_EVIDENCE = re.compile(r"\W*Evidence\W*:")
_LETTER = re.compile(r"\w", re.ASCII)
_REACH = 400
"""In characters. A long list item goes on to other matters."""


def mentions(text: str, cited: str) -> list[tuple[int, int]]:
    """List where a name stands as a whole word. A pattern for each name would take longer to compile than to run."""
    found = []
    start = text.find(cited)
    while start >= 0:
        end = start + len(cited)
        if not _LETTER.search(text[start - 1 : start] + text[end : end + 1]):
            found.append((start, end))
        start = text.find(cited, end)
    return found


def relies_on(passage: Passage, cited: str) -> bool:
    headings = (*passage.headings, _file_title(passage.record.path))
    above = (*headings, passage.lead_in)
    if any(REMOVAL.search(_prose(text)) for text in above) or any(map(PLAN_OR_LOG_HEADING.search, headings)):
        return False
    text = _STRUCK.sub(" ", passage.text)
    found = mentions(text, cited)
    return bool(found) and not _TASK_BOX.match(text) and not any(_is_past(text, *at) for at in found)


def _file_title(path: str) -> str:
    return PurePosixPath(path).stem.replace("_", " ")


def _is_past(text: str, start: int, end: int) -> bool:
    prose = _prose(text)
    return bool(
        REMOVAL.search(prose, max(start - _REACH, 0), end + _REACH)
        or PAST_BEFORE_NAME.search(prose, max(start - 50, 0), start)
        or PAST_AFTER_NAME.match(text, end)
        or _EVIDENCE.match(text, text.rfind("\n", 0, start) + 1)
    )


@lru_cache(maxsize=64)
def _prose(text: str) -> str:
    """Blank the code spans, since a word in one is a name and tells nothing."""
    return blanked(text, Kind.CODE_SPAN)
