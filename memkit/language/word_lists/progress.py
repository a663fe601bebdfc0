"""Words that tell a cleanup what a line is: finished, still open, an entry of a log, or there to stay."""

import re

_DONE = "done|completed?|finished|shipped|merged|resolved"
_WORK = "work|items|tasks|phases|features|PRs|issues|milestones|sprints|sessions|reviews|releases"
FINISHED_HEADING = re.compile(
    rf"\b(?:{_DONE})(?: (?:{_WORK}))?\W*(?:$|[(\d])|^(?:(?:PR|review|session|sprint) )?history\W*$|[✓✅]|已完成",
    re.IGNORECASE,
)
"""The word must be said of the whole section. "Merged cells" and "Git history" are subjects."""
LESSON_MARK = re.compile(
    r"\b(?:gotchas?|lessons?|pitfalls?|learnings?|tips?|patterns?|because)\b", re.IGNORECASE
)
"""In a line or above it, these show that a story is told for what it teaches."""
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
    r"\W*(?:20\d\d-\d\d-\d\d|(?:PR|MR|Issue|Session|Sprint|Release|Build|Run) ?#?\d+\b)", re.I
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
REASONING = re.compile(
    r"\b(?:so|because|since|therefore|which|but|not|no|never|only|until|unless|pin(?:ned)?|upgrad\w+|migrat\w+)\b|n['’]t\b",
    re.IGNORECASE,
)
"""Words by which a sentence does more than state a fact."""
