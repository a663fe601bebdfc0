"""What a note is, where its author did not say: told from its name, its heading and its wording."""

import re

from memkit.model.record import Record

UNTYPED = frozenset({"note", "project", "reference"})
"""Kinds that leave open what a note is. Claude Code files every session log under `project`."""

_DAY = r"20\d\d-?[01]\d-?[0-3]\d"
_DIARY = r"session|log|journal|diary|hand-?off|progress|status|retro(?:spective)?|reflection|standup|daily"
# In this order: a dated session about a decision is a log. Each is matched on a name in lower-case-with-dashes.
_BY_NAME = {
    "log": rf"(?:{_DIARY})s?-(?:.*-)?{_DAY}.*|(?:.*-)?{_DAY}-(?:.*-)?(?:{_DIARY})(?:-.*)?|{_DAY}(?:-?\d+)*"
    r"|session-\d+(?:-.*)?|(?:session|work|dev|change|activity)-?(?:logs?|history)|progress|journal|diary",
    "decision": r"(?:.*-)?decisions?(?:-log)?|decisions?-.*|adr-?\d+.*|(?:.*-)?决[策定].*",
    "thread": r"(?:.*-)?(?:open-(?:questions|items|issues|threads)|to-?dos?|backlog|next-steps|follow-?up(?:s|s?-queue)"
    rf"|roadmap)|(?:proposal|todo)(?:-.*)?|follow-?up|plan(?:-.*{_DAY}.*)?|active-context|tasks|pending|待办.*",
    "debt": r"(?:.*-)?(?:known-(?:issues|bugs|problems)|tech(?:nical)?-debt)|已知问题",
    "rule": r"(?:feedback|rule|never|always)-.*|(?:.*-)?(?:rules|conventions)|.*(?:规则|约定)",
}
_NAME = re.compile("|".join(f"(?P<{category}>{pattern})" for category, pattern in _BY_NAME.items()))
_BY_FOLDER = {
    "log": ("sessions", "logs", "journal", "daily", "handoffs"),
    "decision": ("decisions",),
    "thread": ("plans", "todo"),
    "rule": ("rules",),
}
_FOLDERS = {folder: category for category, folders in _BY_FOLDER.items() for folder in folders}
_ORDER = re.compile(
    r"^\W{0,6}(?:(?i:never|always|do not|don['’]t)\b|禁止|必须|不要)"
    r"|\b(?i:must (?:never|always|not))\b|\b(?:NEVER|ALWAYS|MUST)\b"
)
_OPENING = 300


def with_category(record: Record) -> Record:
    if record.kind not in UNTYPED:
        return record
    category = _of_entry(record) if record.shape == "entry" else _of_note(record)
    return record.but(category=category) if category else record


def category_of_name(name: str) -> str | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "-", name[:_OPENING]).strip("-").lower()
    return found.lastgroup if (found := _NAME.fullmatch(words)) else None


def _of_note(record: Record) -> str | None:
    *folders, name = record.path.rpartition(".")[0].split("/")
    named = category_of_name(name) or next((_FOLDERS[f] for f in reversed(folders) if f in _FOLDERS), None)
    if named or (named := category_of_name(record.title) if record.title != name else None):
        return named
    # One order among pages of reference does not make a rule of them.
    gist = record.summary or (record.body.lstrip("# ") if len(record.body) <= _OPENING else "")
    orders = any(map(_ORDER.search, (record.title, *gist[:_OPENING].split("\n"))))
    return "rule" if orders else "log" if re.match(_DAY, name) else None


def _of_entry(record: Record) -> str | None:
    named = next(filter(None, map(category_of_name, reversed(record.heading.split(" / ")))), None)
    return named or ("rule" if _ORDER.search(record.body[:_OPENING]) else None)
