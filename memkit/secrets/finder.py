"""Credentials in text, found by their shape or their place. Tuned to stay silent on prose about them."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter

from memkit.secrets.places import by_place
from memkit.secrets.shapes import UNLISTED, by_shape
from memkit.secrets.values import Found
from memkit.storage.cache import remembered

MASK = "[REDACTED]"
# What hides a token in the source, but not from someone who reads the rendered text.
_DISGUISE = re.compile(
    r"""\\[_.+/=~:nrt-] | &\#?\w{1,12}; | %[2-7][0-9A-F]  # escapes of markdown, JSON, HTML and URLs
    | \*(?<=[\w-]\*)\*?(?=[.:-]?\w) | `(?<=[\w-]`)(?=\w)  # emphasis or code that starts inside a word
    | <(?<=[\w-]<)(?:/?[a-z]{1,6}/?|!--[^<>]{0,80}--)>(?=[.:-]?\w)
    | \xad | \u200b | \u200c | \u200d | \u2060  # characters of no width""",
    re.VERBOSE,
)
# An ssh user name is no credential, and the URL needs it.
_USERINFO = re.compile(r"(?<=://)(?:(?<!ssh://)[^/\s]*|[^/\s:]*:[^/\s]*)@")


@remembered
def find_secrets(text: str) -> list[Found]:
    """List the secrets in order of position. Two that overlap count as one."""
    candidates = [*by_shape(text), *by_place(text)]
    end = 0
    while disguise := _DISGUISE.search(text, end):
        start = max(end, text.rfind("\n\n", end, disguise.start()))
        gap = text.find("\n\n", disguise.end())
        end = gap if gap >= 0 else len(text)
        candidates += _disguised(text[start:end], start)
    merged: list[Found] = []
    for found in sorted(candidates, key=attrgetter("start")):
        if merged and found.start < (last := merged[-1]).end:
            kind = found.kind if last.kind == UNLISTED else last.kind
            merged[-1] = Found(kind, last.start, max(found.end, last.end))
        else:
            merged.append(found)
    return merged


def _disguised(paragraph: str, offset: int) -> Iterator[Found]:
    """Yield the secrets of a paragraph as it is shown, at their positions in the source."""
    places: list[int] = []
    shifts = [offset]

    def show(match: re.Match[str]) -> str:
        shown = _shown(match[0])
        places.append(offset + match.start() - shifts[-1])
        shifts.append(shifts[-1] + len(match[0]) - len(shown))
        return shown

    plain = _DISGUISE.sub(show, paragraph)
    for kind, start, end in (*by_shape(plain), *by_place(plain)):
        yield Found(kind, start + shifts[bisect_left(places, start)], end + shifts[bisect_left(places, end)])


def _shown(disguise: str) -> str:
    if disguise[0] == "\\":
        if disguise[1].isalpha():
            return "\n"
        return disguise[1]
    if disguise[0] == "&":
        from html import unescape

        character = unescape(disguise)
        if len(character) == 1 and not _DISGUISE.match(character):
            return character[0]
        return ""
    if disguise[0] != "%":
        return ""
    return chr(int(disguise[1:], 16))


def mask_secrets(text: str) -> str:
    kept = []
    position = 0
    for found in find_secrets(text):
        kept.append(text[position : found.start])
        position = found.end
    return MASK.join([*kept, text[position:]])


def without_credentials(text: str) -> str:
    """Take `user:password@` out of each URL, and mask other secrets."""
    return mask_secrets(_USERINFO.sub("", text))
