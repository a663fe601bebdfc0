"""Words that plainly mark work as finished, as still open, or as an entry of a log."""

import re

_DONE = "done|completed?|finished|shipped|merged|resolved"
FINISHED_HEADING = re.compile(rf"\b(?:{_DONE}|history)\b|[✓✅]|已完成", re.IGNORECASE)
NOT_SAID_OF_WORK = re.compile(
    r"\b(?:not|to|be|of|when|before|until|after|if|how|rules?|lessons?)\b", re.IGNORECASE
)
"""Words that give a heading another sense, as in "Definition of done"."""
FINISHED_MARK = re.compile(
    rf"\b(?:{_DONE.upper()})\b(?![_`=])|[(\[](?i:{_DONE})[)\]]|(?:—|–| -|:) (?i:{_DONE})\.?(?:$| \(|[,;]| \d)"
    r"|^\[[xX]\] |[✓✅]|已完成"
)
"""A label on a line, and not the same word in a sentence."""
OPEN_MARK = re.compile(
    r"\b(?:ACTIVE|IN[ -]FLIGHT|IN[ -]PROGRESS|WIP|TODO|OPEN|PENDING|BLOCKED|NEXT|NOT|PARTIAL(?:LY)?)\b"
    r"|(?i:\b(?:in progress|remaining|still open|pending|not yet)\b)|^\[ \] |[⏳🚧]"
)
LOG_OPENING = re.compile(
    r"\W*(?:20\d\d-\d\d-\d\d|(?:PR|MR|Issue|Session|Sprint|Release|Build|Run) ?#?\d)", re.I
)
LOG_DEED = re.compile(
    rf"\b(?:{_DONE}|approved|reviewed|rejected|released|deployed|fixed|closed|passed|failed|landed|opened)\b",
    re.IGNORECASE,
)
"""With an opening such as a date or `PR 12`, these make a line an entry of a log."""
NUMBERED_WORK = re.compile(r"(?:task|phase|sprint|step)[-_]?\d", re.IGNORECASE)
"""How the name of a report on one piece of work begins."""
STANDING_MARK = re.compile(r"\b(?:DECISION|DECIDED|RULE|REFERENCE)\b")
"""A label by which an owner says that a line lasts, whatever its note is called."""
