"""Markdown of any length as it reads, on one line: for snippets and the rows of lists."""

import re

from memkit.markdown.references import WIKILINK
from memkit.text.words import plain

_BLOCK_MARKS = re.compile(r"^ *+(?:#+ |> ?|[-*+] (?:\[[ xX]\] )?|```\w*|[ :|-]{3,}$)", re.MULTILINE)
_CODE = re.compile(r"`[^`]*`")
# In code, `[[bin]]` is no link and `a*` no emphasis. Noncharacters stand in for those signs meanwhile.
_STAND_INS = {"*": "\ufdd1", "~": "\ufdd2", "[": "\ufdd3"}
_HIDE = str.maketrans(_STAND_INS)
_WIKILINK = re.compile(rf"(?<![A-Za-z0-9_)\]]){WIKILINK.pattern}")
_TABLE = re.compile(r"(?:^ *+\|.*\| *+$\n?)+", re.MULTILINE)
_CELL_END = re.compile(r"(?<!\\)\|")


def flattened(text: str) -> str:
    text = _CODE.sub(lambda code: code[0].translate(_HIDE), text)
    if "[[" in text:
        text = _WIKILINK.sub(lambda link: link[2] or link[1], text)
    if "|" in text:
        text = _TABLE.sub(lambda table: _rows(table[0]), text)
    text = plain(_BLOCK_MARKS.sub("", text))
    for sign, stand_in in _STAND_INS.items():
        text = text.replace(stand_in, sign)
    return text


def _rows(table: str) -> str:
    rows = (map(str.strip, _CELL_END.split(row)) for row in table.split("\n") if row.strip(" :|-"))
    return "; ".join(" · ".join(filter(None, cells)) for cells in rows).replace("\\|", "|") + "\n"
