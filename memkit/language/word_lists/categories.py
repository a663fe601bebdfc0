"""Words that show an untyped note's category."""

import re

COMMANDMENT = re.compile(
    r"^\W{0,6}(?:(?i:never|always|do not|don['’]t)\b|禁止|必须|不要)"
    r"|\b(?i:must (?:never|always|not))\b|\b(?:NEVER|ALWAYS|MUST)\b"
)
"""Words that make a note a rule."""
DAY_IN_NAME = r"20\d\d-?[01]\d-?[0-3]\d"
_DIARY = r"session|log|journal|diary|hand-?off|progress|status|retro(?:spective)?|reflection|standup|daily"
# In this order: a dated session about a decision is a log. Each is matched on a name in lower-case-with-dashes.
CATEGORY_BY_NAME = {
    "log": rf"(?:{_DIARY})s?-(?:.*-)?{DAY_IN_NAME}.*|(?:.*-)?{DAY_IN_NAME}-(?:.*-)?(?:{_DIARY})(?:-.*)?"
    rf"|{DAY_IN_NAME}(?:-?\d+)*"
    r"|session-\d+(?:-.*)?|(?:session|work|dev|change|activity)-?(?:logs?|history)|progress|journal|diary",
    "decision": r"(?:.*-)?decisions?(?:-log)?|decisions?-.*|adr-?\d+.*|(?:.*-)?决[策定].*",
    "thread": r"(?:.*-)?(?:open-(?:questions|items|issues|threads)|to-?dos?|backlog(?:-status)?"
    r"|next-steps|follow-?up(?:s|s?-queue)"
    rf"|roadmap)|(?:proposal|todo)(?:-.*)?|follow-?up|plan(?:-.*{DAY_IN_NAME}.*)?|active-context|tasks|pending|待办.*"
    r"|open-(?:\w+-)?(?:recommendations|risks|tasks|bugs|issues)",
    "debt": r"(?:.*-)?(?:known-(?:issues|bugs|problems)|tech(?:nical)?-debt)|已知问题",
    "rule": r"(?:feedback|rule|never|always)-.*|(?:.*-)?(?:rules|conventions)|.*(?:规则|约定)",
}
FOLDERS_BY_CATEGORY = {
    "log": ("sessions", "logs", "journal", "daily", "handoffs"),
    "decision": ("decisions",),
    "thread": ("plans", "todo"),
    "rule": ("rules",),
}
