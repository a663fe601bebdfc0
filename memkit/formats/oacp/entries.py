"""New entries in OACP's curated files."""

import re
from dataclasses import replace

from memkit.errors import RefusedError
from memkit.formats.oacp import layout
from memkit.formats.oacp.documents import is_placeholder
from memkit.formats.shared import documents
from memkit.formats.shared.documents import bullet, cell, entry_text
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Entry
from memkit.markdown.blocks import blocks_of, split_blocks
from memkit.markdown.plain_text import headline
from memkit.model.store import Store
from memkit.text.dates import stamp
from memkit.text.fields import Fields, fold_key
from memkit.text.words import one_line

_DEBT_COLUMNS = ("Item", "Severity", "Date Found", "Source", "Status")
DEBT_TABLE = f"| {' | '.join(_DEBT_COLUMNS)} |\n|{' --- |' * len(_DEBT_COLUMNS)}"
TITLES = {
    layout.FACTS: "# Project Facts\n",
    layout.DECISIONS: "# Decision Log\n",
    layout.THREADS: "# Open Threads\n",
    layout.DEBT: "# Known Debt\n",
    layout.RECENT: "# Org Memory — Rolling Summary\n",
    "decisions.md": "# Org Decisions\n",
    "rules.md": "# Org Rules\n",
}
EARLIER = "earlier.md"
RECENT_SECTIONS = {"fact": "Current State", "decision": "Active Decisions", "rule": "Standing Rules"}
_DATE_HEADING = re.compile(r"^## (\d{4}-\d{2}-\d{2})[^\S\n]*$", re.MULTILINE)


def opened(draft: Draft, store: Store, path: str) -> str:
    """Return a file's text, ready for a real entry: with a title, and without `None yet`."""
    text = draft.text(store, path) or TITLES.get(path, f"# {path[:-3].replace('-', ' ').capitalize()}\n")
    unused = [b for b in blocks_of(text) if is_placeholder(b) and "<" not in b.text and b.kind != "row"]
    if not unused:
        return text
    in_records = {line for r in draft.records(store, path) for line in range(r.line, r.end_line + 1)}
    return documents.without(text, [(b.line, b.end_line) for b in unused if b.line not in in_records])


def with_decision(draft: Draft, text: str, entry: Entry) -> str:
    """Add a decision, with the line and the placement of `agent-memory capture`."""
    entry.only("A decision", "why", "source", "agent")
    decision = one_line(entry.title or entry.summary or entry.body or "")
    rest = [
        part
        for part in (entry.summary, entry.body, entry.option("why"))
        if part and one_line(part) != decision
    ]
    why = one_line(entry_text(Entry(" ".join(rest), tags=entry.tags)))
    source = one_line(entry.option("source", entry.origin or ""))
    agent = one_line(re.sub(r"[()]", "", entry.option("agent", draft.agent)))
    line = f"- **{decision}**{why and f' Why: {why}'} ({agent}, {stamp(draft.now)}{source and f', source: {source}'})"
    newest = _DATE_HEADING.search(text)
    if newest is None:
        return documents.append_block(text, f"## {draft.today}\n\n{line}")
    if newest[1] != draft.today:
        return f"{text[: newest.start()]}## {draft.today}\n\n{line}\n\n{text[newest.start() :]}"
    number = text.count("\n", 0, newest.end()) + 1
    return documents.insert_after(text, number + text.startswith("\n\n", newest.end()), line)


def with_thread(draft: Draft, text: str, entry: Entry) -> str:
    entry.only("A thread", "agent")
    title = one_line(entry.title or headline(entry.text))
    lead = f"**{title}** (opened {draft.today}, {entry.option('agent', draft.agent)})"
    rest = entry_text(replace(entry, title=None))
    if rest.rstrip(".") == title:
        rest = ""
    blocks = blocks_of(text)
    headings = [block.text for block in blocks if block.kind == "heading" and block.level > 1]
    section = next(
        (heading for heading in headings if "closed" not in heading.lower()), "Open" if headings else None
    )
    as_bullet = not headings or "\n" in rest or re.match(r"\W", rest)
    return documents.add_under(
        text, section, bullet(f"{lead} {rest}") if as_bullet else f"{lead}\n{rest}".strip()
    )


def debt_row(columns: list[str], values: dict[str, str]) -> str:
    folded = {fold_key(key): value for key, value in values.items()}
    return f"| {' | '.join(cell(folded.get(fold_key(name), '')) for name in columns)} |"


def with_debt(draft: Draft, text: str, entry: Entry) -> str:
    entry.only("A debt", "severity", "source", "status", "date_found")
    rows = [block for block in blocks_of(text) if block.kind == "row"]
    columns = list(rows[-1].cells) if rows else list(_DEBT_COLUMNS)
    values = {"severity": "Medium", "date found": draft.today, "source": draft.agent, "status": "Open"}
    values |= {key: entry.option(key) for key in entry.meta} | {columns[0]: entry_text(entry)}
    return with_row(text, debt_row(columns, values))


def with_row(text: str, row: str) -> str:
    rows = [block for block in blocks_of(text) if block.kind == "row"]
    if rows and is_placeholder(rows[-1]) and "<" not in rows[-1].text:
        return documents.replace_lines(text, rows[-1].line, rows[-1].line, row)
    rules = [
        number
        for number, line in enumerate(text.split("\n"), 1)
        if re.fullmatch(r"\s*\|[\s:|-]*-[\s:|-]*", line)
    ]
    if rows or rules:
        return documents.insert_after(text, rows[-1].line if rows else rules[-1], row)
    return documents.append_block(text, f"{DEBT_TABLE}\n{row}")


def with_fact(draft: Draft, text: str, entry: Entry) -> str:
    entry.only("A fact", "heading")
    heading = entry.option("heading") or None
    if heading is None and entry.kind == "rule":
        heading = "Conventions"
    elif heading is None and "\n## " in text:
        heading = "Notes"
    return documents.add_under(text, heading, bullet(entry_text(entry)))


def with_section(draft: Draft, text: str, entry: Entry) -> str:
    """Add a topical entry: prose, then the events that it rests on."""
    entry.only("A topical entry", "file", "sources")
    sources = [*Fields(entry.meta).items("sources"), *filter(None, [entry.origin])]
    cited = "".join(
        f"\n  - `{source}`" if source.endswith(".md") else f"\n  - [[{source}]]" for source in sources
    )
    promoted = f"- **Promoted**: {draft.today} by {draft.agent}" + (f", from:{cited}" if cited else "")
    prose = section_prose(entry_text(replace(entry, title=None, origin=None)))
    return documents.append_block(
        text, f"## {one_line(entry.title or headline(entry.text))}\n\n{prose}\n\n{promoted}"
    )


def section_prose(text: str) -> str:
    """Put a text's own headings below its section's, or they would start new entries."""
    lines = text.split("\n")
    for block in reversed(split_blocks(text)):
        if block.kind == "heading" and block.level <= 2:
            lines[block.line - 1 : block.end_line] = [f"### {block.text}"]
    return "\n".join(lines)


def fits_recent(text: str) -> bool:
    return len(text) <= layout.RECENT_CHARACTERS and text.count("\n") <= layout.RECENT_LINES


def shrink_recent(draft: Draft, store: Store) -> None:
    """Move entries to a topical file: state before decisions before rules, and from the end of each."""
    file = draft.file(store, layout.RECENT)
    text = draft.text(store, layout.RECENT)
    if file is None or file.private:
        raise RefusedError(
            f"{layout.RECENT} is private, and a topical file would not be. Shorten it by hand."
        )
    rank = list(RECENT_SECTIONS)
    pointer = f"- Earlier entries are in `{EARLIER}`."
    order = sorted(file.records, key=lambda r: (rank.index(r.category), -r.line))
    spans = [(record.line, record.end_line) for record in order if record.body != pointer[2:]]

    def split(moving: int) -> tuple[str, str]:
        kept, moved = documents.moved_out(text, spans[:moving])
        return kept if pointer in kept else documents.add_under(kept, RECENT_SECTIONS["fact"], pointer), moved

    kept, moved = split(
        documents.fewest(len(spans), lambda n: fits_recent(split(n)[0]), store, layout.RECENT)
    )
    draft.write(
        store,
        EARLIER,
        documents.append_block(opened(draft, store, EARLIER), moved),
    )
    draft.write(store, layout.RECENT, kept)
