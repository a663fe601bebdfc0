"""When two texts say the same. Prose may differ in its dress, and code may not differ at all."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

from memkit.markdown.document import CODE, pieces_among
from memkit.storage.cache import remembered

_UNMARKED_CODE = re.compile(
    r"""
    ^(?:\ {4}|\t).*                 # an indented line
    | (?<![^\s("'*])(?:
        --?[A-Za-z]\S*              # a flag
        | [\w.:~-]{0,200}[/\\_=$]\S*  # a path, a URL, a variable or an assignment
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
_EMPHASIS = re.compile(r"\*\*|(?<![\w*])\*(?=\w)|(?<=\w)\*(?![\w*])")
_COLON_AT_THE_END = re.compile(r":\W*\Z")
_FEW_LETTERS = 40
_OPENING_FENCE = re.compile(rb"^([ \t>*+\d.)-]*+)```++[^`\n]*$", re.MULTILINE)
_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())


class _Code(NamedTuple):
    start: int
    end: int
    text: str


def code_in(text: str) -> list[str]:
    """List the code in a text, whether or not it is marked as code."""
    return [code.text for code in _code_parts(text)]


@remembered
def comparable(text: str) -> str:
    """Make a key that is the same for texts whose prose differs only in case, spacing, emphasis or a full stop."""
    parts = []
    position = 0
    for code in _code_parts(text):
        parts += [_prose(text[position : code.start]), code.text]
        position = code.end
    parts.append(_prose(text[position:]).rstrip(".。!; "))
    return " ".join(filter(None, parts))


def comparables(texts: Sequence[str]) -> list[str]:
    """Make keys that are equal where those of `comparable` are.

    Parsing is slow, so a text whose letters no other text has is its own key. A key that ends in a colon still does.
    """
    letters = list(map(_letters, texts))
    uses = Counter(letters)

    def key(text: str, own: bytes) -> str:
        is_alone = own and uses[own] == 1
        return text if is_alone and not _COLON_AT_THE_END.search(text[-_FEW_LETTERS:]) else comparable(text)

    return list(map(key, texts, letters))


@remembered
def _letters(text: str) -> bytes:
    """Hash a text's ASCII letters and digits, without case and the languages of its code. Too few give nothing."""
    data = text.casefold().encode("ascii", "ignore").replace(b"~~~", b"```")
    letters = _OPENING_FENCE.sub(rb"\1", data).translate(None, _SIGNS)
    return sha256(letters).digest()[:12] if len(letters) > _FEW_LETTERS else b""


def _code_parts(text: str) -> Iterator[_Code]:
    position = 0
    for piece in pieces_among(text, *CODE):
        yield from _unmarked_code(text, position, piece.start)
        yield _Code(piece.start, piece.end, piece.text)
        position = piece.end
    yield from _unmarked_code(text, position, len(text))


def _unmarked_code(text: str, start: int, end: int) -> Iterator[_Code]:
    for found in _UNMARKED_CODE.finditer(text, start, end):
        # The punctuation and emphasis that follow it are the sentence's.
        yield _Code(found.start(), found.end(), re.sub(r"(?<=\w)[.,;!*]+$", "", found[0]))


def _prose(text: str) -> str:
    return " ".join((_EMPHASIS.sub("", text) if "*" in text else text).casefold().split())
