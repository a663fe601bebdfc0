"""What a piece of markdown points to: links, wikilinks and file names."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from memkit.markdown.document import IN_A_LINK, Kind, parse
from memkit.markdown.links import SPACED_ADDRESS, WIKILINK
from memkit.storage.cache import remembered

_MENTION = re.compile(r"(?<![\w./~@:-])[\w.][\w./-]{0,300}\.md(?![A-Za-z0-9_/-]|\.\w)")
# Chinese and Japanese put no space before a file's name.
_AFTER_PROSE = re.compile(r"(?<=[^\x00-\u2fff])[A-Za-z0-9][A-Za-z0-9_./-]{0,300}\.md(?![A-Za-z0-9_/-])")
_ANY_FILE_NAME = re.compile(r"(?<![\w./-])[\w./-]{1,300}\.md\b")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:(?!\d)|//")
_CODE_PATH = re.compile(r"(?:\./)?[\w.@-]+(?:/[\w.@-]+)+\.[A-Za-z]\w{0,7}(?::\d+(?:-\d+)?|#[\w-]+)?")
# How Serena names another memory.
_MEMORY_NAME = re.compile(r"(?<![\w:/-])mem:([A-Za-z][\w/-]{0,200}+)(?![<*{:])")


class Reference(NamedTuple):
    kind: str
    """`link`, `wikilink`, `mention` (a markdown file's name) or `path` (another file, in a code span)."""
    target: str


@remembered
def find_references(text: str) -> list[Reference]:
    """List them in order, without repeats. A comment points nowhere, and code is no link, but may name a file."""
    found: list[Reference] = []
    for piece in parse(text).pieces:
        if piece.kind is Kind.PROSE:
            found += _in_prose(piece.text)
        elif piece.kind is Kind.CODE_SPAN and piece.detail != IN_A_LINK:
            found += _in_code(piece.text)
        elif piece.kind is Kind.LINK and piece.detail != "Email":
            named = _MEMORY_NAME.match(piece.text)
            found.append(Reference("wikilink", named[1]) if named else Reference("link", piece.text))
    return list(dict.fromkeys(found))


def _in_code(code: str) -> list[Reference]:
    named = _MEMORY_NAME.match(code)
    if named:
        return [Reference("wikilink", named[1])]
    if code.endswith(".md") and "*" not in code and " " not in code:
        return [Reference("mention", code)]
    if not _CODE_PATH.fullmatch(code):
        return []
    return [Reference("path", code)]


def _in_prose(text: str) -> list[Reference]:
    found = []
    if "[[" in text:
        found += [Reference("wikilink", link[1].strip()) for link in WIKILINK.finditer(text)]
    if "mem:" in text:
        found += [Reference("wikilink", name) for name in _MEMORY_NAME.findall(text)]
    if ".md" in text:
        found += [Reference("link", target) for target in SPACED_ADDRESS.findall(text)]
        rest = SPACED_ADDRESS.sub("", WIKILINK.sub("", text))
        found += [Reference("mention", name) for name in _MENTION.findall(rest) + _AFTER_PROSE.findall(rest)]
    return found


def is_url(target: str) -> bool:
    return _SCHEME.match(target) is not None


@lru_cache(maxsize=1 << 16)
def file_part(target: str) -> str:
    """Return a reference without its `#fragment` or `:line`."""
    return re.sub(r":\d+(?:[-:]\d+)?$", "", unquote(target.partition("#")[0])).replace("\\", "/").strip()


@remembered
def mentioned_files(text: str) -> list[str]:
    """List all that looks like a markdown file's name, also in code and comments, where an agent sees it too."""
    return _ANY_FILE_NAME.findall(text)
