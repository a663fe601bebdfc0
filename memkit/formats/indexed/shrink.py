"""Bring an index under its budget as an editor would: whole sections leave, the least useful first."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from memkit.errors import RefusedError
from memkit.formats.indexed.entries import Index
from memkit.formats.indexed.index import index_view, pointer_line, subjects_of
from memkit.formats.indexed.layout import INDEX, MAX_NEW_LINES
from memkit.formats.indexed.units import Unit, Units, Worth, runs_of
from memkit.formats.shared import documents
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Move
from memkit.markdown.frontmatter_edit import compose
from memkit.markdown.links import with_definitions
from memkit.markdown.plain_text import plain
from memkit.model.store import Store
from memkit.model.view import Budget
from memkit.secrets.finder import find_secrets
from memkit.text.groups import grouped
from memkit.text.words import clip, count, digest, slugify

NewTopic = Callable[[str, Mapping[str, object], str], str]
# Room is left, so that the next few notes still fit.
_TARGET_SHARE = 0.9
_POINTER_SIZE = 180
_MORE = "More topics"
_PURPOSES = {
    Worth.LOG: ("Session logs", "read to learn what was done on", "it is a log of past work"),
    Worth.FINISHED: ("Finished work", "read for finished work on", "it is finished or replaced"),
    Worth.UNTRUE: ("Notes to verify", "it may be out of date, but read it for", "it cites code that is gone"),
    Worth.NOTE: ("More notes", "read when you need details of", "rules, decisions and newer notes come first"),
    Worth.DECISION: ("More decisions", "read before you decide on", "only rules and later decisions fit"),
    Worth.RULE: ("More rules", "read these rules before you work on", "not even the rules all fit"),
    Worth.SIGNPOST: ("Still more topics", "read when working on", "not even the pointers to other lists fit"),
}  # fmt: skip
"""The title of loose lines of this worth, the start of a pointer's hook, and why they leave."""


def shrinking(draft: Draft, store: Store, untrue: Collection[str], new_topic: NewTopic) -> Iterator[Move]:
    budgets = [b for b in index_view(store, draft.data(store, INDEX) or b"").budgets if b.limit]
    if all(budget.share <= 1 for budget in budgets):
        return
    index = Index(draft, store)
    leaving = _leaving(index, Units(index, untrue).all(), budgets)
    for units in grouped((_destination(unit), unit) for unit in leaving).values():
        first = units[0]
        texts = [index.source(*unit.span) for unit in units]
        heading = first.heading
        loose = count(sum(len(unit.entries) for unit in units), "entry")
        if heading:
            what = f'"{clip(plain(heading.text), 60)}"'
        else:
            what = f"a group of {loose}"
        size = count(sum(text.count("\n") + 1 for text in texts), "line")
        reason = f"{what} ({size}) leaves {INDEX}, which is over its budget: {_PURPOSES[first.worth][2]}"
        private = index.is_private or any(index.is_hidden(entry) for unit in units for entry in unit.entries)
        run = partial(_move_out, store=store, chosen=units, texts=texts, untrue=untrue, new_topic=new_topic)
        yield Move("shrink", reason, [INDEX], "\n".join(texts), run, private=private)
    if not leaving:
        yield Move(
            "shrink", f"{INDEX} is over its budget", [INDEX], index.text, partial(_refuse, store=store)
        )


def _refuse(draft: Draft, store: Store) -> None:
    raise RefusedError(
        f"{store.root / INDEX} stays over budget with only its rules left. Shorten them by hand."
    )


def _destination(unit: Unit) -> object:
    """Return a key that is the same for units that share a new file.

    A section has a file to itself. Loose lines of one place and one worth share theirs.
    """
    if unit.heading:
        return unit
    return (unit.under and unit.under.line, unit.worth, unit.is_links, unit.is_section)


def _leaving(index: Index, units: list[Unit], budgets: Sequence[Budget]) -> list[Unit]:
    """Choose the least useful units until the rest fits. Then put back whatever fits again, the most useful first."""

    def sizes(text: str) -> list[int]:
        known = {"lines": text.count("\n"), "bytes": len(text.encode(errors="replace"))}
        return [known.get(budget.unit, len(text)) for budget in budgets]

    def saving(unit: Unit) -> list[int]:
        start, end = unit.span
        gap = end < len(index.lines) and not index.lines[end].strip() and unit.blocks[0].kind != "item"
        freed = sizes(index.source(start, end + gap) + "\n")
        if not unit.heading:
            return freed
        return [a - b for a, b in zip(freed, pointer, strict=True)]

    def shift(by: list[int], sign: int) -> list[float]:
        return [over + sign * size for over, size in zip(excess, by, strict=True)]

    pointer = sizes("-" * _POINTER_SIZE + "\n")
    seen: set[object] = set()
    leaving: list[Unit] = []
    excess: list[float] = [budget.used - _TARGET_SHARE * (budget.limit or 0) for budget in budgets]
    # A secret is not copied to a second place.
    movable = [u for u in units if u.worth < Worth.PINNED and not find_secrets(index.source(*u.span))]
    for unit in sorted(
        movable, key=lambda u: (u.worth, u.day.date().toordinal() if u.day else 0, -u.span[0])
    ):
        # The room that is aimed for is not worth a rule.
        slack = [(1 - _TARGET_SHARE) * (b.limit or 0) / 2 * (unit.worth >= Worth.RULE) for b in budgets]
        if any(
            over > room and size > 0 for over, room, size in zip(excess, slack, saving(unit), strict=True)
        ):
            excess = shift(saving(unit), -1)
            excess = shift(pointer, not unit.heading and _destination(unit) not in seen)
            seen.add(_destination(unit))
            leaving.append(unit)
    for unit in leaving[::-1]:
        if unit.worth > Worth.UNTRUE and max(shift(saving(unit), 1)) <= 0:
            excess = shift(saving(unit), 1)
            leaving.remove(unit)
    return sorted(leaving, key=lambda unit: (unit.worth, unit.span))


def _found_again(index: Index, chosen: list[Unit], texts: list[str], untrue: Collection[str]) -> list[Unit]:
    """Find the chosen units again, since other steps may have moved their lines, or added a pointer to a section."""
    units = Units(index, untrue).all()
    heading = chosen[0].heading
    if heading:
        named = [u for u in units if u.heading and u.heading.headings == heading.headings]
        named = [u for u in named if u.blocks[0].text == heading.text]
        return [u for u in named if index.source(*u.span) == texts[0]][:1] or named[:1]
    place = chosen[0].under and chosen[0].under.text
    wanted = set(texts)
    return [u for u in units if (u.under and u.under.text) == place and index.source(*u.span) in wanted]


def _move_out(
    draft: Draft,
    store: Store,
    chosen: list[Unit],
    texts: list[str],
    untrue: Collection[str],
    new_topic: NewTopic,
) -> None:
    index = Index(draft, store)
    units = _found_again(index, chosen, texts, untrue)
    if not units:
        return
    first = units[0]
    (title, hook, _) = _PURPOSES[chosen[0].worth]
    entries = [entry for unit in units for entry in unit.entries]
    public = [entry for entry in entries if not index.is_hidden(entry)]
    about = ""
    if public and (heading := first.heading or first.under):
        if first.heading:
            title = plain(heading.text)
        else:
            title = f"{plain(heading.text)}: {title.lower()}"
        about = clip(re.sub(r"\s*\(.*", "", plain(heading.text)), 50)
    is_index = len(public) < len(entries) or all(unit.is_links for unit in units)
    hidden = {n for entry in set(entries) - set(public) for n in range(entry.line, entry.end_line + 1)}
    pointers = []
    parts = list(_parts(index, units))
    for number, part in enumerate(parts, 1):
        name = title if len(parts) == 1 else f"{title}, part {number}"
        slug = slugify(name, 50) or f"notes-{digest(name)}"
        # Whatever its heading says, a topic must not be taken for an index.
        path = draft.free_path(
            store, f"MEMORY-{slug}" if is_index else re.sub(r"^memory\b|\bindex$", "notes", slug)
        )
        subjects = subjects_of(part.text(index, hidden))
        when = f"{hook} {', such as '.join(filter(None, [about, subjects])) or 'anything not listed here'}"
        body = with_definitions(part.text(index), index.text)
        private = {"private": index.is_private or None}
        if is_index:
            if not first.heading:
                body = f"# {name}\n\n{body}"
            draft.write(store, path, compose(private, body) if index.is_private else body + "\n")
        else:
            kind = "feedback" if first.worth == Worth.RULE else "project"
            fields = {"name": name, "description": when[0].upper() + when[1:], "type": kind, **private}
            draft.write(store, path, new_topic(path, fields, body))
        pointers.append(pointer_line(path, name, when))
    draft.write(store, INDEX, _with_pointers_instead(index, units, "\n".join(pointers)))


@dataclass
class _Part:
    lines: list[int]

    def text(self, index: Index, without: Collection[int] = ()) -> str:
        return "\n".join(index.lines[n - 1] if n else "" for n in self.lines if n not in without).strip("\n")


def _parts(index: Index, units: list[Unit]) -> Iterator[_Part]:
    """Divide units among new files.

    What is too long for one file is cut between runs, or else between blocks. A table keeps its header.
    """
    part: list[int] = []
    for unit in units:
        done = unit.span[0] - 1
        is_tight = part and unit.blocks[0].kind == "item" and index.lines[part[-1] - 1].lstrip()[:1] in "-*+"
        if part and not is_tight:
            part.append(0)
        for run in runs_of(unit.blocks, index):
            header: list[int] = []
            is_short = run[-1].end_line - done <= MAX_NEW_LINES
            pieces = [run] if is_short else [[block] for block in run]
            for piece in pieces:
                lines = list(range(done + 1, piece[-1].end_line + 1))
                done = piece[-1].end_line
                if len(part) + len(lines) > MAX_NEW_LINES and len(part) > 3:
                    # A heading goes with what it heads.
                    cut = len(part) - (index.lines[part[-1] - 1].startswith("#"))
                    yield _Part(part[:cut])
                    part = part[cut:]
                    if piece[0].kind == "row" and len(lines) == 1:
                        part += header
                if piece[0].kind == "row" and len(lines) > 2:
                    header = lines[-3:-1]
                part += lines
    yield _Part(part)


def _with_pointers_instead(index: Index, units: list[Unit], pointers: str) -> str:
    """Return the index with pointers in place of these units.

    Loose lines leave their pointer in their place, so that no heading or introduction is left bare.
    """
    first, *others = units
    removed = units if first.is_section else others
    text = documents.without(index.text, [unit.span for unit in removed])
    if first.is_section:
        text = documents.add_under(text, first.under.text if first.under else _MORE, pointers)
    else:
        text = documents.replace_lines(text, *first.span, pointers)
    return text.rstrip("\n") + "\n"
