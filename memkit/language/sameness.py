"""When two texts say the same. Prose may differ in its dress, and code may not differ at all."""

import re
from collections import Counter
from collections.abc import Sequence

from memkit.storage.cache import remembered

_CODE = re.compile(
    r"""
    ^(?:\ {4}|\t).*                 # an indented line
    | (`+|~{3})(?s:(.+?))\1         # a code span or a fenced block
    | (?<![^\s("'*])(?:
        --?[A-Za-z]\S*              # a flag
        | [\w.:~-]{0,200}[/\\_=$]\S*  # a path, a URL, a variable or an assignment
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
_MAY_HAVE_CODE = re.compile(r"[`~/\\_=$\t]|    |(?<!\w)-+[A-Za-z]")
_EMPHASIS = re.compile(r"\*\*|(?<![\w*])\*(?=\w)|(?<=\w)\*(?![\w*])")
_NO_LETTERS = bytes(n for n in range(256) if not bytes([n]).isalnum())
_SHORT = 24


def code_in(text: str) -> list[str]:
    return [_bare(found) for found in _CODE.finditer(text)] if _MAY_HAVE_CODE.search(text) else []


@remembered
def comparable(text: str) -> str:
    """The same for texts whose prose differs only in case, spacing, emphasis or a final full stop."""
    parts, position = [], 0
    for found in _CODE.finditer(text) if _MAY_HAVE_CODE.search(text) else ():
        parts += [_prose(text[position : found.start()]), _bare(found)]
        position = found.end()
    return " ".join(filter(None, [*parts, _prose(text[position:]).rstrip(".。!; ")]))


def comparables(texts: Sequence[str]) -> list[str]:
    """As `comparable` for each, but a long text whose letters no other has stands for itself."""
    letters = [text.casefold().encode(errors="ignore").translate(None, _NO_LETTERS) for text in texts]
    uses = Counter(letters)
    return [
        text if uses[key] == 1 and len(key) > _SHORT and not _ends_in_colon(text) else comparable(text)
        for text, key in zip(texts, letters, strict=True)
    ]


def _ends_in_colon(text: str) -> bool:
    return not any(map(str.isalnum, text.rpartition(":")[2]))


def _bare(code: re.Match[str]) -> str:
    """Without its backticks, or the punctuation and emphasis that follow it."""
    return code[2] or re.sub(r"(?<=\w)[.,;!*]+$", "", code[0])


def _prose(text: str) -> str:
    return " ".join((_EMPHASIS.sub("", text) if "*" in text else text).casefold().split())
