"""New events and debriefs, byte for byte as OACP's own tool writes them."""

import hashlib
import json
import re
import secrets

from memkit.errors import RefusedError
from memkit.formats.oacp import layout
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Entry
from memkit.markdown.frontmatter_edit import is_plain, quote
from memkit.markdown.plain_text import headline
from memkit.model.store import Store
from memkit.text.dates import stamp, try_date
from memkit.text.fields import Fields
from memkit.text.words import digest, slugify

_MAX_VALUE = 200


def _name(value: str, pattern: re.Pattern[str], what: str) -> str:
    if not pattern.fullmatch(value) or not value.isprintable():
        raise RefusedError(f"{value!r} is not a valid OACP {what}. Use letters, digits and hyphens.")
    return value


def _scalar(key: str, value: str) -> str:
    if len(value) > _MAX_VALUE or not is_plain(value):
        raise RefusedError(
            f"OACP writes `{key}` unquoted, and {value!r} would not read back as that text. "
            "Keep it under 200 characters, without `: ` or ` #`, and start it with a letter."
        )
    return f"{key}: {value}\n"


def _text(entry: Entry) -> str:
    """Return an event's body, which keeps its own indentation, as it does with the owner."""
    if entry.summary:
        return entry.text
    return entry.body or ""


def write_event(draft: Draft, store: Store, kind: str, entry: Entry) -> str:
    entry.only("An event", "project", "agent", "slug", "source_ref", "related", "supersedes", "private")
    body = _text(entry).rstrip("\n")
    title = entry.title or ""
    # The file's name holds a plain title; any other goes into the text, so that it is not lost.
    if title and title not in body and (not title.isascii() or len(title) > 50 or "slug" in entry.meta):
        body = f"**{title}**\n\n{body}"
    slug = entry.option("slug") or slugify(title or headline(body), 50) or digest(body)
    related = Fields(entry.meta).items("related")
    if any(len(item) > _MAX_VALUE or re.search(r'["\\]', item) or not item.isprintable() for item in related):
        raise RefusedError(
            'A `related` item must be one line of at most 200 characters, without `"` or `\\`.'
        )
    head = f"created_at_utc: {stamp(draft.now)}\ndate: {draft.today}\n"
    head += _scalar("agent", _name(entry.option("agent", draft.agent), layout.AGENT, "agent name"))
    head += _scalar("project", _name(entry.option("project", store.project), layout.PROJECT, "project name"))
    head += f"type: {kind}\n"
    source = entry.option("source_ref", entry.origin or "")
    if source:
        head += _scalar("source_ref", source)
    if related:
        head += f"related: {json.dumps(related, ensure_ascii=False)}\n"
    replaced = entry.option("supersedes")
    if replaced:
        head += _scalar("supersedes", replaced)
    if entry.tags:
        head += f"tags: {quote(entry.tags)}\n"
    if Fields(entry.meta).flag("private"):
        head += "private: true\n"
    stem = f"events/{draft.now:%Y%m%d-%H%M%S}-{_name(slug, layout.SLUG, 'slug')}"
    text = f"---\n{head}---\n\n{body}\n"
    fixed = "slug" in entry.meta or draft.data(store, f"{stem}.md") == text.encode()
    path = f"{stem}.md" if fixed else draft.free_path(store, stem)
    draft.publish(store, path, text)
    return path


def write_debrief(draft: Draft, store: Store, entry: Entry) -> str:
    entry.only("A debrief", "project", "agent", "runtime", "session", "started_utc", "ended_utc")
    agent = _name(entry.option("agent", draft.agent), layout.AGENT, "agent name")
    ended = try_date(entry.option("ended_utc", stamp(draft.now)))
    if "started_utc" in entry.meta:
        started = try_date(entry.option("started_utc"))
    else:
        started = ended
    if started is None or ended is None or ended < started:
        raise RefusedError(
            "A debrief's `started_utc` and `ended_utc` are YYYY-MM-DDTHH:MM:SSZ, and it cannot end before it starts."
        )
    body = _text(entry).removesuffix("\n") + "\n"
    fields = {
        "project": _name(entry.option("project", store.project), layout.PROJECT, "project name"),
        "agent": agent,
        "runtime": _name(entry.option("runtime", agent), layout.AGENT, "runtime name"),
        "session": _name(
            entry.option("session") or secrets.token_hex(4), re.compile("[a-z0-9]{1,32}"), "session"
        ),
        "started_utc": stamp(started),
        "ended_utc": stamp(ended),
        "content_sha256": hashlib.sha256(body.encode()).hexdigest(),
    }
    head = "".join("{}: '{}'\n".format(key, value.replace("'", "''")) for key, value in fields.items())
    path = f"debriefs/{fields['project']}/{started:%Y/%m/%Y%m%d}-{agent}-{fields['session']}.md"
    draft.publish(store, path, f"---\nschema_version: 1\n{head}immutable: true\n---\n{body}")
    return path
