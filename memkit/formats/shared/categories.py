"""What a note is, where its author did not say: told from its name, its heading and its wording."""

import re

from memkit.language.word_lists.categories import (
    CATEGORY_BY_NAME,
    COMMANDMENT,
    DAY_IN_NAME,
    FOLDERS_BY_CATEGORY,
)
from memkit.model.record import Record

UNTYPED = frozenset({"note", "project", "reference"})
"""Kinds that leave open what a note is. Claude Code files every session log under `project`."""

_NAME = re.compile("|".join(f"(?P<{category}>{pattern})" for category, pattern in CATEGORY_BY_NAME.items()))
_FOLDERS = {folder: category for category, folders in FOLDERS_BY_CATEGORY.items() for folder in folders}
_OPENING = 300


def with_category(record: Record) -> Record:
    if record.kind not in UNTYPED:
        return record
    category = _of_entry(record) if record.shape == "entry" else _of_note(record)
    if not category:
        return record
    return record.but(category=category)


def category_of_name(name: str) -> str | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "-", name[:_OPENING]).strip("-").lower()
    found = _NAME.fullmatch(words)
    return found.lastgroup if found else None


def _of_note(record: Record) -> str | None:
    *folders, name = record.path.rpartition(".")[0].split("/")
    named = category_of_name(name) or next((_FOLDERS[f] for f in reversed(folders) if f in _FOLDERS), None)
    if named or (named := category_of_name(record.title) if record.title != name else None):
        return named
    # One order among pages of reference does not make a rule of them.
    gist = record.summary or (record.body.lstrip("# ") if len(record.body) <= _OPENING else "")
    orders = any(map(COMMANDMENT.search, (record.title, *gist[:_OPENING].split("\n"))))
    if orders:
        return "rule"
    if re.match(DAY_IN_NAME, name):
        return "log"
    return None


def _of_entry(record: Record) -> str | None:
    named = next(filter(None, map(category_of_name, reversed(record.heading.split(" / ")))), None)
    return named or ("rule" if COMMANDMENT.search(record.body[:_OPENING]) else None)
