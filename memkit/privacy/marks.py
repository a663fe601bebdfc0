"""Finds the marks by which an author keeps a file private, and those that nearly are one."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from memkit.language.spelling import is_near
from memkit.markdown import frontmatter
from memkit.markdown.document import CODE, blanked
from memkit.privacy.reasons import ABOUT_THE_USER, MARKED, Privacy, Reason
from memkit.text.fields import Fields, as_items, fold_key
from memkit.text.limits import MAX_FRONTMATTER, UnreadableError

_OPENING_LINES = 30
"""How far past any frontmatter a misplaced mark is looked for."""
_YES = frozenset({"true", "yes", "on", "1", "y"})
_NO = frozenset({"false", "no", "off", "0", "n", "none", "null", "~"})
_DECORATION = " \t\xa0\"'“”‘’„«»*_`>#<!-+[]{},;."
_OTHER_FLAGS = frozenset({"isprivate", "confidential", "sensitive", "personal"})
_AUDIENCE_KEYS = frozenset({"visibility", "privacy", "access", "audience", "sensitivity", "scope", "tags"})
_SHARING_FLAGS = frozenset({"public", "publish", "share", "shared"})
_ORDINARY_WORDS = frozenset({"primate", "pirate", "use", "used", "uses"})
"""One slip away from a mark's word, and no slip."""
_SEPARATOR = re.compile("[=：]")
_FLAG_WITHOUT_COLON = re.compile(r"private[ \t]+(?:true|yes)\s*", re.IGNORECASE)
_COMMENT = re.compile(r"\s#.*|-->.*")


class Mark(NamedTuple):
    reason: Reason
    line: int = 1
    doubt: str = ""
    """What keeps it from being a plain mark. The file is private all the same."""


class _Key(Enum):
    FLAG = auto()
    SHARING_FLAG = auto()
    TYPE = auto()
    AUDIENCE = auto()


class _Statement(NamedTuple):
    line: int
    key: str
    value: str


def doubtful(doubt: str, line: int = 1) -> Mark:
    return Mark(Reason(Privacy.PRIVATE, f"it may be meant to be private: {doubt}"), line, doubt)


def mark_in(text: str) -> Mark | None:
    """Return a plain mark in the frontmatter, or else the first thing near the top that may be meant as one."""
    opening = _opening(text)
    suspects = [statement for statement in _statements(opening) if _suggests_privacy(*statement[1:])]
    if not suspects:
        return None
    try:
        note = frontmatter.parse(text)
    except UnreadableError:
        return doubtful("its frontmatter cannot be read", suspects[0].line)
    head = range(note.head_line, note.head_line + (note.head or "").count("\n"))
    for line, key, value in suspects:
        if line in head and (reason := _plain_reason(key, value)):
            return Mark(reason, line)
    if is_declared_public(note):
        return None
    prose = _without_code(opening)
    for line, key, value in suspects:
        written = f"{key}: {value}".strip(": ")
        if line in head:
            return doubtful(f"`{written[:60]}` is not quite `private: true` or `type: user`", line)
        if _stands_like_a_key(prose[line - 1], key, value):
            return doubtful(f"`{written[:60]}` is not between two lines of `---` at the very top", line)
    return None


def mark_among(fields: Fields, line: int) -> Mark | None:
    """Return the private mark among the fields of a JSON object, or what may be meant as one."""
    doubt = None
    for key, value in fields.raw.items():
        if _role(key) in (_Key.FLAG, _Key.AUDIENCE) and key != "tags":
            text = _as_written(value)
            reason = _plain_reason(key, text)
            if reason:
                return Mark(reason, line)
            if value is not None and _suggests_privacy(key, text):
                doubt = doubt or doubtful(f'`{key}` is not quite `"private": true`', line)
    if fields.get("private") is False:
        return None
    return doubt


def is_declared_public(note: frontmatter.Note) -> bool:
    """Tell whether a note says `private: false`, which settles every doubt."""
    return note.head is not None and Fields(note.fields).text("private").lower() in _NO


def is_named_for_the_user(path: str) -> bool:
    return re.match(r"user[-_ .]", path.rpartition("/")[2], re.IGNORECASE) is not None


def _without_code(lines: list[str]) -> list[str]:
    """Blank the code in a file's opening lines.

    Frontmatter that was pasted with an indent looks like code, so the first line's indent does not count.
    """
    first = next(filter(str.strip, lines), "")
    indent = first[: len(first) - len(first.lstrip())]
    return blanked("\n".join(line.removeprefix(indent) for line in lines), *CODE).split("\n")


def _as_written(value: Any) -> str:
    return ", ".join(as_items(value))


def _opening(text: str) -> list[str]:
    """Return the frontmatter, also where a comment or a conflict has displaced it, and the lines just after it."""
    start = text[:100].lstrip()
    end = 0
    if start.startswith("---"):
        end = text.find("\n---", text.index("---"), MAX_FRONTMATTER)
        end = end if end >= 0 else text.find("\n\n", 0, MAX_FRONTMATTER)
    elif start.startswith(("<!--", "<<<<<<<")):
        end = text.rfind("\n---", 0, MAX_FRONTMATTER)
    most = text.count("\n", 0, max(end, 0)) + _OPENING_LINES
    return text.split("\n", most)[:most]


def _statements(lines: list[str]) -> Iterator[_Statement]:
    """Yield each `key: value` whose key could be a mark's."""
    for number, line in enumerate(lines, 1):
        key, colon, value = line.partition(":")
        if not colon and _FLAG_WITHOUT_COLON.fullmatch(line):
            key, value = line.split()
        elif not colon:
            if "=" not in line and "：" not in line and "<!--" not in line:
                continue
            key, _, value = _SEPARATOR.sub(":", line, count=1).partition(":")
        if len(key) < 40 and _role(key):
            value = _COMMENT.sub("", value).strip() or _continuation(lines[number:])
            yield _Statement(number, key.strip(), value)
        elif "{" in value:
            inner = _statements(value.partition("{")[2].rpartition("}")[0].split(","))
            yield from (statement._replace(line=number) for statement in inner)


def _continuation(lines: list[str]) -> str:
    """Return a value that stands under its key, alone or as a list."""
    items = []
    for line in lines:
        if not line.startswith((" ", "\t", "- ")) or ":" in line:
            break
        items.append(line.strip(_DECORATION))
    return ", ".join(items)


@lru_cache(maxsize=4096)
def _role(key: str) -> _Key | None:
    name = fold_key(key.strip(_DECORATION))
    if name in _AUDIENCE_KEYS:
        return _Key.AUDIENCE
    if name in _SHARING_FLAGS:
        return _Key.SHARING_FLAG
    if name in _OTHER_FLAGS or is_near(name, "private"):
        return _Key.FLAG
    if name == "kind" or is_near(name, "type"):
        return _Key.TYPE
    return None


@lru_cache(maxsize=4096)
def _suggests_privacy(key: str, value: str) -> bool:
    words = [word.strip(_DECORATION).lower() for word in re.split(r"[,\s]+", value)]
    if _role(key) is _Key.FLAG:
        return words[0] not in _NO or len(words) > 1
    if _role(key) is _Key.SHARING_FLAG:
        return words in (["false"], ["no"])
    meant = _private_values(key)
    return any(is_near(word, wanted) for word in set(words) - _ORDINARY_WORDS for wanted in meant)


def _private_values(key: str) -> tuple[str, ...]:
    if _role(key) is _Key.TYPE:
        return "user", "private"
    if fold_key(key.strip(_DECORATION)) in ("visibility", "privacy", "sensitivity"):
        return "private", "confidential", "personal", "secret", "internal"
    return "private", "confidential"


def _plain_reason(key: str, value: str) -> Reason | None:
    name = fold_key(key.strip("\"'"))
    word = value.strip("\"'").lower()
    if (name == "private" and word in _YES) or (name, word) == ("visibility", "private"):
        return MARKED
    if name in ("type", "kind") and word == "user":
        return ABOUT_THE_USER
    return None


def _stands_like_a_key(line: str, key: str, value: str) -> bool:
    """Tell whether a line outside frontmatter may be meant as a mark.

    Outside frontmatter, code, a list item and a sentence only look like a mark.
    """
    if not line.strip() or line.startswith(("- ", "* ", "+ ", "|")):
        return False
    if not value.strip(_DECORATION):
        return line.startswith("<!--")
    word = value.strip(_DECORATION).lower()
    if _role(key) is _Key.SHARING_FLAG or fold_key(key) == "sensitive":
        return False  # Settings that a note quotes have these too.
    if _role(key) is _Key.FLAG:
        return word in _YES or is_near(word, "true")
    return len(word.split()) == 1 or fold_key(key) == "tags"
