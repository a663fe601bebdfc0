"""Turns markdown into the words that a reader sees: for titles, snippets and the rows of lists."""

import re
from functools import lru_cache

from memkit.markdown.document import CODE, Kind, pieces_among, replaced
from memkit.markdown.links import links_in
from memkit.secrets.finder import mask_secrets
from memkit.text.words import clip, one_line

TITLE_LENGTH = 90
_KEPT = 4096
"""How many results stay in memory. History reads the same lines of an index again in each of its versions."""
_EMPHASIS = re.compile(r"\*\*|~~|`|(?<![\w*])\*(?=\w)|(?<=\w)\*(?![\w*])")
_BLOCK_MARKS = re.compile(r"^ *+(?:#+ |> ?|[-*+] (?:\[[ xX]\] )?|[ :|-]{3,}$)", re.MULTILINE)
_OPENING_MARKS = re.compile(r"^(?:#{1,6} |> ?|[-*+] (?:\[[ xX]\] )?|\[[ xX]\] )+")
_BOLD_LEAD = re.compile(r"\*\*([^\n]{12,120}?)\*\*")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?](?=\s)|[。！？]")
_ROWS = re.compile(r"(?:^ *+\|.*\| *+$\n?)+", re.MULTILINE)
_CELL_END = re.compile(r"(?<!\\)\|")
_BEFORE_SUBSCRIPT = re.compile(r"[A-Za-z0-9_)\]]")
# In code, `a*` is no emphasis. Noncharacters stand in for such signs while the marks are taken out.
_STAND_INS = {"*": "\ufdd1", "~": "\ufdd2", "`": "\ufdd3"}
_TABLE_HEAD = r" *+\|.*+\n *+\|[ :|-]++\n(?= *+\|)"
# Rougher than `split_blocks`, which would take longer than all the rest of indexing.
_PASSAGE = re.compile(
    rf"\n*(?:#+ .*\n+)*(?:{_TABLE_HEAD})?.*(?:\n(?!\n|[ \t]*(?:[-*+] |\d+[.)] |\||#+ )).*)*\n?"
)


def rough_passages(text: str) -> list[str]:
    """Split text into paragraphs, list items and rows, each with a heading or table head right above it.

    Joined, they are the text.
    """
    return _PASSAGE.findall(text)


@lru_cache(maxsize=_KEPT)
def plain(text: str) -> str:
    """Return inline markdown as it reads, on one line."""
    return _without_emphasis(_with_code_and_links_bare(text, also_wikilinks=False))


def flattened(text: str) -> str:
    """Return markdown of any length as it reads, on one line."""
    text = _with_code_and_links_bare(text, also_wikilinks=True)
    if "|" in text:
        text = _ROWS.sub(_as_prose, text)
    return _without_emphasis(_BLOCK_MARKS.sub("", text))


@lru_cache(maxsize=_KEPT)
def headline(text: str) -> str:
    """Make a title for text that has none: its bold lead, or else its first sentence."""
    start = text[:600].lstrip().partition("\n\n")[0]
    start = _OPENING_MARKS.sub("", _up_to_code_block(start))
    lead = _BOLD_LEAD.match(start)
    if lead and not lead[1].endswith(":") and not start.startswith(":", lead.end()):
        start = lead[1]
    start = plain(start.partition("\n- ")[0])
    end = _SENTENCE_END.search(start, 12, TITLE_LENGTH + 2)
    if end:
        start = start[: end.end()]
    if len(start) <= TITLE_LENGTH:
        return start.rstrip(".。")
    # Half a secret is no longer recognised, so mask before a cut that has no space to fall on.
    if " " not in start[TITLE_LENGTH // 2 : TITLE_LENGTH]:
        start = mask_secrets(start)
    return clip(start, TITLE_LENGTH)


def _up_to_code_block(text: str) -> str:
    """Return what stands before the first code block, or its code if nothing does."""
    if "\n" not in text:
        return text
    for block in pieces_among(text, Kind.CODE_BLOCK):
        return text[: block.start].strip() or block.text
    return text


def _with_code_and_links_bare(text: str, also_wikilinks: bool) -> str:
    """Put its label in place of each link, and its content in place of each piece of code."""
    if "`" not in text and "[" not in text and "~" not in text:
        return text
    text = text.lstrip()
    changes = [(code.start, code.end, _with_stand_ins(code.text)) for code in pieces_among(text, *CODE)]
    for link in links_in(text):
        # `df[['a']]` is code that nobody marked.
        is_subscript = link.start > 0 and _BEFORE_SUBSCRIPT.match(text, link.start - 1)
        if link.form != "wikilink" or (also_wikilinks and not is_subscript):
            changes += [(link.start, link.label.start, ""), (link.label.stop, link.end, "")]
    return replaced(text, changes)


def _with_stand_ins(code: str) -> str:
    for sign, stand_in in _STAND_INS.items():
        code = code.replace(sign, stand_in)
    return code


def _without_emphasis(text: str) -> str:
    if "*" in text or "`" in text or "~" in text:
        text = _EMPHASIS.sub("", text)
    for sign, stand_in in _STAND_INS.items():
        text = text.replace(stand_in, sign)
    return one_line(text)


def _as_prose(rows: re.Match[str]) -> str:
    """Join the cells of a table, or of rows that have lost their table's head."""
    filled = (row for row in rows[0].split("\n") if row.strip(" :|-"))
    cells = (map(str.strip, _CELL_END.split(row)) for row in filled)
    return "; ".join(" · ".join(filter(None, row)) for row in cells).replace("\\|", "|") + "\n"
