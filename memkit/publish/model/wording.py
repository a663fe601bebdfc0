"""The reader's words for memkit's terms."""

import re

from markupsafe import Markup, escape

from memkit.formats import FORMATS
from memkit.model.record import DEFINITIONS, STATUSES, Record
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


def store_label(store: Store) -> str:
    return ", ".join(filter(None, [FORMATS[store.format].label, store.agent or store.scope]))


def noun(record: Record) -> str:
    if record.is_housekeeping:
        return "Housekeeping"
    if record.kind in DEFINITIONS:
        return record.kind.capitalize()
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
