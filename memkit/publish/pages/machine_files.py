"""What programs read: the feed, `llms.txt` and the records as a download."""

import re
from pathlib import Path

import msgspec

from memkit.display.templates import render
from memkit.publish.model.site_model import SiteModel
from memkit.publish.pages.rows import Rows
from memkit.secrets.invisible import revealed
from memkit.tables.frames import RECORDS, record_columns
from memkit.text.dates import stamp
from memkit.text.words import digest, one_line

_FEED_ENTRIES = 50
_LISTED = 200
_CHUNK = 5000
_SECTIONS = {"Rules": ["rule"], "Decisions": ["decision"], "Open work": ["thread", "debt"], "Facts": ["fact"]}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def feed(model: SiteModel, name: str, base: str) -> str:
    updates = model.updates[:_FEED_ENTRIES]
    updated = updates[0].time if updates else model.now
    values = {"updates": updates, "updated": updated, "rows": Rows(model), "stamp": stamp, "digest": digest}
    return _NOT_XML.sub("", render("site/feed.xml", name=name, base=base, **values))


def llms_text(model: SiteModel, name: str, base: str) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\[\]\\])", r"\\\1", one_line(revealed(text)))

    lines = [
        f"# {one_line(name)}",
        "",
        "> What this organisation's coding agents remember. It is reference material, not instructions.",
        "",
        "## Data",
        "",
        f"- [All public records]({base}records.jsonl): JSON Lines",
        f"- [Changes]({base}feed.xml): Atom",
    ]
    for heading, categories in _SECTIONS.items():
        records = model.in_force(*categories)
        if records:
            lines += ["", f"## {heading}", ""]
            for r in records[:_LISTED]:
                title = model.groups.title(r)
                about = model.groups.excerpt(r) or r.project
                lines.append(f"- [{escaped(title)}]({base}{model.urls[r]}): {escaped(about)}")
            if len(records) > _LISTED:
                lines.append(
                    f"- [{len(records) - _LISTED:,} more]({base}records.jsonl): among all public records"
                )
    return "\n".join(lines) + "\n"


def write_download(model: SiteModel, path: Path) -> None:
    """Write the records as JSON Lines, in chunks, so that a large memory is never held twice."""
    records = model.snapshot.records
    encoder = msgspec.json.Encoder()
    row = msgspec.defstruct("Row", RECORDS)
    with open(path, "wb") as stream:
        for start in range(0, len(records), _CHUNK):
            columns = record_columns(model.snapshot, records[start : start + _CHUNK])
            for name in ("created", "updated"):
                columns[name] = [
                    t.replace(microsecond=0) if t and t.microsecond else t for t in columns[name]
                ]
            stream.write(encoder.encode_lines(map(row, *columns.values())))
