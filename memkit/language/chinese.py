"""Chinese is written in two sets of characters. A search for a word in one finds it in the other."""

import re
from collections.abc import Collection
from functools import cache

_CHARACTERS = range(0x3400, 0xA000)
_ANY = re.compile("[\u3400-\u9fff]")


@cache
def _simplified_forms() -> dict[int, str]:
    from opencc import OpenCC  # Most memory has no Chinese.

    # One at a time, so that a character comes out the same in a query as in any text.
    forms = OpenCC("t2s").convert("\n".join(map(chr, _CHARACTERS))).split("\n")
    pairs = zip(_CHARACTERS, forms, strict=True)
    return {code: form for code, form in pairs if ord(form) != code and ord(form) in _CHARACTERS}


def simplified(text: str) -> str:
    """Return text with each traditional character in its simplified form. Its length stays the same."""
    if not _ANY.search(text):
        return text
    return text.translate(_simplified_forms())


def variants_among(characters: Collection[str]) -> dict[str, str]:
    """Return the traditional forms of these characters, each with its simplified one."""
    if not any(map(_ANY.match, characters)):
        return {}
    return {chr(code): form for code, form in _simplified_forms().items() if form in characters}
