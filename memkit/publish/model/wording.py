"""The reader's words for memkit's terms."""

import re

from markupsafe import Markup, escape

from memkit.formats import FORMATS
from memkit.model.record import DEFINITIONS, INSTRUCTION, STATUSES, Record
from memkit.model.store import Store
from memkit.text.fields import Fields

NOUNS = {
    "rule": "Rule",
    "decision": "Decision",
    "fact": "Note",
    "thread": "Open thread",
    "debt": "Known debt",
    "event": "Event",
    "pointer": "Index line",
    "log": "Log",
}
REACHES = {
    "always": ("At start", "In the text that every session starts with."),
    "cut": ("Cut off", "Past the tool's limit, so the agent never learns of it."),
    "conditional": ("Conditional", "Loaded once a condition is met."),
    "on-demand": ("On demand", "Not loaded, but the agent can open it."),
    "never": ("Never loaded", "Nothing gives it to the agent or leads the agent to it."),
}
CLAIM_STATES = {
    "holds": (
        "hold",
        "Claims that hold",
        "A judge checked each against the code, and that code is unchanged.",
    ),
    "false": ("false", "False claims", "A judge found each untrue of the code."),
    "recheck": (
        "to recheck",
        "Claims to recheck",
        "The code that each was checked against has changed since.",
    ),
    "uncheckable": (
        "uncheckable",
        "Uncheckable claims",
        "A judge read each, and found nothing that the code could confirm.",
    ),
    "unjudged": ("unjudged", "Unjudged claims", "Nobody has checked these, so they may be true or false."),
}
"""The word after a number, a page's title, and what the state means."""
TASKS = {
    "secret": "Revoke leaked credentials",
    "hidden-text": "Remove text that only agents can see",
    "conflict-marker": "Finish a merge",
    "false-claim": "Correct false claims",
    "contradiction": "Settle conflicts",
    "over-budget": "Shorten what is cut off",
    "wrong-version": "Update version numbers",
    "missing-source": "Mend mentions of files that are gone",
    "missing-name": "Check mentions of commands and names",
    "never-loaded": "Rescue instructions that never load",
    "not-listed": "Rescue skills that are never offered",
    "unreadable": "Mend files that cannot be read",
    "orphan": "Link notes that no agent can find",
    "broken-link": "Mend broken links",
    "dangling-supersedes": "Mend notes that replace a missing one",
    "recheck": "Recheck claims whose code has changed",
    "heavy-start": "Lighten what agents read at every start",
    "invalid-record": "Mend malformed notes",
    "duplicate": "Merge repeats",
    "stale": "Review old notes",
    "home-path": "Remove personal paths",
}
"""What to do about the usual checks, the most pressing first."""


def task_of(check: str) -> str:
    return TASKS.get(check) or check.replace("-", " ").capitalize()


def store_label(store: Store) -> str:
    return ", ".join(filter(None, [FORMATS[store.format].label, store.agent or store.scope]))


def noun(record: Record, is_guessed: bool) -> str:
    if record.is_housekeeping:
        return "Housekeeping"
    if record.kind in DEFINITIONS:
        return record.kind.capitalize()
    if is_guessed and record.kind == INSTRUCTION:
        return "Instruction"
    if is_guessed and record.category not in ("fact", "pointer"):
        return f"Possible {NOUNS[record.category].lower()}"
    return NOUNS[record.category]


def standing(record: Record) -> str:
    """Return the author's own word, such as `draft` or `rejected`, where memkit's status would hide it."""
    word = ""
    if record.shape == "file":
        word = Fields(record.meta).text("status").lower()
    is_telling = word.isalpha() and word not in STATUSES and record.status in ("active", "archived")
    return word if is_telling else record.status


def as_typed(text: str) -> Markup:
    """Turn a field that is not markdown into HTML. Only a pair of backticks means anything."""
    return Markup(re.sub(r"(?<!`)`([^`\n]+)`(?!`)", r"<code>\1</code>", str(escape(text))))
