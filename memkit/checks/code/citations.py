"""The names and paths that a text may be citing. Most are neither, and the code's history tells which."""

import re
from functools import lru_cache
from typing import NamedTuple

from memkit.markdown.document import CODE, Kind, pieces_among, replaced
from memkit.markdown.links import links_in
from memkit.storage.cache import remembered

_URL_OR_SKILL_FOLDER = re.compile(r"://\S+|\$\{?\w*SKILL_DIR\}?/")
_LETTERS = r"\w.@~$/\\*<>{}\-"
_WORD = re.compile(rf"[{_LETTERS}]+(?:\(\))?", re.ASCII)
# The same, but for plain words, which are most of any text.
_ODD_WORD = re.compile(rf"(?<![{_LETTERS}])(?![A-Za-z][a-z-]*+\.?(?![{_LETTERS}(])){_WORD.pattern}", re.ASCII)
_PATH = re.compile(r"[\w.@-]+(?:/[\w.@-]+)*/?")
_FILE = re.compile(r"(?:\w\.[a-z][a-z0-9]{0,7}|^\.[a-z][\w.-]+|^[A-Z][a-z]+file)$")
_NAME = re.compile(r"[A-Za-z_][\w-]{2,78}\w")
_COMPOUND = re.compile(r"[A-Za-z0-9][_-][A-Za-z]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|^_[A-Za-z]")
# In prose a hyphen joins ordinary words, two capitals make a brand, and `pg_dump` is as good as a word.
_UNMISTAKABLE = re.compile(
    r"[A-Z0-9]_[A-Z]|[a-z]_[a-z0-9]+_[a-z]|^[a-z]{2,}[A-Z][a-z]|^(?:[A-Z][a-z]+){3}"
    r"|^[A-Z][a-z]+-[A-Z]\w*[A-Z][a-z]"  # PowerShell's Verb-LongNoun
)
_TASK = re.compile(r"\b(make|just|npm run|(?:pnpm|yarn|bun)(?: run)?) +(?:-\S+ +)*(\w[\w:.-]*\w)")


class Citation(NamedTuple):
    text: str
    """As it is written."""
    key: str
    """What to look for."""
    is_path: bool = False


@remembered
def citations_in(text: str) -> list[Citation]:
    """List the names and paths that a text may be citing."""
    blocks = "\n".join(block.text for block in pieces_among(text, Kind.CODE_BLOCK))
    spans = "\n".join(span.text for span in pieces_among(text, Kind.CODE_SPAN))
    prose = _prose(text)
    # A script's name is not also an identifier.
    found = [c for word in _words(_WORD, _TASK.sub(" ", spans)) for c in _in_span(word)]
    found += [c for word in _words(_ODD_WORD, prose) for c in _in_prose(word)]
    # The names in a block are mostly an example's own.
    found += [c for word in _words(_ODD_WORD, blocks) for c in _in_prose(word) if c.is_path]
    return list(dict.fromkeys(found))


def _prose(text: str) -> str:
    """Take out code, comments, wikilinks and the addresses of links."""
    spans = [(piece.start, piece.end, " ") for piece in pieces_among(text, *CODE, Kind.COMMENT)]
    spans += [(link.address_start, link.end, " ") for link in links_in(text)]
    return replaced(text, spans)


def _words(word: re.Pattern[str], text: str) -> dict[str, None]:
    if not text:
        return {}
    return dict.fromkeys(word.findall(_URL_OR_SKILL_FOLDER.sub(" ", text).replace("**", " ")))


@lru_cache(maxsize=1 << 15)
def _in_span(word: str) -> list[Citation]:
    word = word.rstrip(".")
    # With a long ending, `module.function` is likelier than a file.
    is_file = _FILE.search(word) and (len(word.rpartition(".")[2]) <= 5 or word.rfind(".") == 0)
    return _path(word, is_code=True) + ([] if is_file else _names(word, _COMPOUND))


@lru_cache(maxsize=1 << 15)
def _in_prose(word: str) -> list[Citation]:
    word = word.rstrip(".")
    return _path(word, is_code=False) or _names(word, _UNMISTAKABLE)


def _path(word: str, is_code: bool) -> list[Citation]:
    path = word.replace("\\", "/").removeprefix("./")
    is_path = _FILE.search(path) or path.endswith("/") or ("/" in path and (is_code or path.count("/") > 1))
    is_package = path.startswith("@") and path.count("/") == 1
    if is_path and not is_package and _PATH.fullmatch(path) and ".." not in path and path.strip("./"):
        return [Citation(word, path.rstrip("/"), is_path=True)]
    return []


def _names(word: str, shape: re.Pattern[str]) -> list[Citation]:
    if not set(word).isdisjoint("/\\*{}~@"):
        return []
    parts = re.split(r"[.<>$]", word)
    return [
        Citation(part.removesuffix("()"), name)
        for part in parts
        if _NAME.fullmatch(name := part.removesuffix("()").lstrip("-"))
        and (shape.search(name) or part.endswith("()"))
    ]
