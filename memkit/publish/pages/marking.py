"""Draws markdown with pieces of HTML at the start or the end of some of its lines."""

import re
from collections.abc import Mapping

from markupsafe import Markup

from memkit.markdown.document import Kind, code_block_lines, parse, pieces_among
from memkit.publish.pages.html import Resolver, to_html

# Noncharacters hold a piece's place and number while the text is drawn.
_MARK = "\ufdd1"
_DIGITS = str.maketrans("0123456789se", "".join(map(chr, range(0xFDE0, 0xFDEC))))
_NUMBERED = re.compile(f"{_MARK}[\ufde0-\ufdeb]+")
_OPENING = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\] )?|#+ |\| ?)*")
_ONLY_MARKUP = re.compile(r"[\s>|:=*_-]*|[\s>]*(?:\[!\w+\]|</?\w+>)\s*")


def markable_lines(text: str) -> set[int]:
    """Return the numbers of the lines that a mark would not change, and on which it would be seen."""
    document = parse(text)
    unmarkable = code_block_lines(text).union(
        *map(document.lines_of, document.definitions.values()),
        *map(document.lines_of, pieces_among(text, Kind.COMMENT)),
    )
    lines = enumerate(text.split("\n"), 1)
    return {number for number, line in lines if not _ONLY_MARKUP.fullmatch(line)} - unmarkable


def marked_html(
    text: str, resolve: Resolver, starts: Mapping[int, Markup], ends: Mapping[int, Markup]
) -> Markup:
    """Draw a text with each piece on its line, which must be markable. One that the parser drops comes last."""
    lines = text.replace(_MARK, "\ufffd").split("\n")
    pieces = {}
    for side, by_line, place in (("e", ends, _at_end), ("s", starts, _at_start)):
        for number, piece in by_line.items():
            mark = _MARK + f"{side}{number}".translate(_DIGITS)
            pieces[mark] = piece
            lines[number - 1] = place(lines[number - 1], mark)
    html = _NUMBERED.sub(lambda found: pieces.pop(found[0], ""), str(to_html("\n".join(lines), resolve)))
    return Markup(html) + Markup().join(pieces.values())


def _at_start(line: str, mark: str) -> str:
    opening = _OPENING.match(line)
    end = opening.end() if opening else 0
    return f"{line[:end]}{mark} {line[end:]}"


def _at_end(line: str, mark: str) -> str:
    """Put the mark at the end of a line's text, which in a table's row is inside the last cell."""
    text = line.rstrip().removesuffix("|")
    return f"{text} {mark}{line[len(text) :]}"
