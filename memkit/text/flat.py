"""Markdown of any length as it reads, on one line: for snippets and the rows of lists."""

import re

from memkit.text.references import WIKILINK
from memkit.text.words import plain

_BLOCK_MARKS = re.compile(r"^ *+(?:#+ |> ?|[-*+] (?:\[[ xX]\] )?|```\w*|[ :|-]{3,}$)", re.MULTILINE)
# Code comes first, to be left as it is: there `[[bin]]` is no link.
_CODE_OR_WIKILINK = re.compile(rf"`[^`]*`|(?<![A-Za-z0-9_)\]]){WIKILINK.pattern}")
_TABLE = re.compile(r"(?:^ *+\|.*\| *+$\n?)+", re.MULTILINE)
_CELL_END = re.compile(r"(?<!\\)\|")


def flattened(text: str) -> str:
    if "[[" in text:
        text = _CODE_OR_WIKILINK.sub(lambda found: found[2] or found[1] or found[0], text)
    if "|" in text:
        text = _TABLE.sub(lambda table: _rows(table[0]), text)
    return plain(_BLOCK_MARKS.sub("", text))


def _rows(table: str) -> str:
    rows = (map(str.strip, _CELL_END.split(row)) for row in table.split("\n") if row.strip(" :|-"))
    return "; ".join(" · ".join(filter(None, cells)) for cells in rows).replace("\\|", "|") + "\n"
