"""Join what two machines added to one markdown file."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import islice, pairwise, takewhile
from operator import eq

from memkit.markdown.document import code_block_lines

PLACEHOLDER = re.compile(rb"(?:- _?None yet\._?|\| _?None yet\._?[ |]*)\s*")
_ITEM = re.compile(rb"[-*+] |\d+[.)] |\|(?![ :|-]*$)")
_Lines = list[bytes]


def _filled(lines: _Lines) -> _Lines:
    """Return the lines that say something, as they are compared."""
    return [line.rstrip() for line in lines if line.strip() and not PLACEHOLDER.fullmatch(line)]


def _anchors(lines: _Lines) -> dict[int, tuple[bytes, ...]]:
    """Return each filled line with its heading and its entry's first line, since new entries repeat old lines."""
    anchors: dict[int, tuple[bytes, ...]] = {}
    heading = lead = b""
    for at, (line, plain) in enumerate(_outside_fences(lines)):
        if _filled([line]):
            if plain and re.match(rb"#{2,6} ", line):
                heading = line.rstrip()
            if plain and _starts_entry(lines, at):
                lead = line.rstrip()
            anchors[at] = heading, lead, line.rstrip()
    return anchors


def _starts_entry(lines: _Lines, at: int) -> bool:
    if not lines[at][:1].strip():
        return False
    after_break = at == 0 or not _filled([lines[at - 1]]) or b"#" in (lines[at][:1], lines[at - 1][:1])
    return after_break or bool(_ITEM.match(lines[at].rstrip()))


def _gaps(base: _Lines, side: _Lines) -> list[_Lines] | None:
    """Return what a side has around the base's filled lines, each gap but the last ending with that line.

    None if it changed or removed one. Blank lines are no anchors: they would match anywhere.
    """
    anchors = _anchors(side)
    places = list(anchors)
    old = list(_anchors(base).values())
    new = list(anchors.values())
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    matched = [block.b + step for block in blocks for step in range(block.size)]
    if len(matched) < len(old):
        # The longest runs can step over a repeated line.
        rest = iter(enumerate(new))
        matched = [at for line in old for at in islice((at for at, text in rest if text == line), 1)]
    if len(matched) < len(old):
        return None
    return [side[start:end] for start, end in pairwise([0, *(places[at] + 1 for at in matched), len(side)])]


def _outside_fences(lines: _Lines) -> Iterable[tuple[bytes, bool]]:
    """Return each line, and whether it lies outside code blocks."""
    code = code_block_lines("\n".join(line.decode(errors="replace").rstrip("\r\n") for line in lines))
    return ((line, number not in code) for number, line in enumerate(lines, 1))


def _sections(lines: _Lines, level: int) -> dict[tuple[bytes, int], _Lines]:
    """Split lines by heading and its repeat. Each starts with its heading; the first, with an empty line for one."""
    current = [b""]
    sections = {(b"", 0): current}
    for line, plain in _outside_fences(lines):
        if plain and line.startswith(b"#" * level + b" "):
            current = sections[line.rstrip(), sum(name == line.rstrip() for name, _ in sections)] = []
        current.append(line)
    return sections


def _joined(ours: _Lines, theirs: _Lines, newline: bytes, level: int = 1) -> _Lines:
    """Join two insertions at one place. A heading that both added, such as today's date, stands once."""
    if not _filled(ours) or not _filled(theirs) or _filled(ours) == _filled(theirs):
        if _filled(ours) or not theirs:
            return ours
        return theirs
    if level > 6:
        return _one_after_the_other(ours, theirs, newline)
    mine = _sections(ours, level)
    other = _sections(theirs, level)
    keys = list(mine | other)
    if all(re.fullmatch(rb"## \d{4}-\d\d-\d\d", name) for name, _ in keys[1:]):
        keys[1:] = sorted(keys[1:], key=lambda key: key[0], reverse=True)
    lines: _Lines = []
    for key in keys:
        first = mine.get(key, [])
        second = other.get(key, [])
        heading = (first or second)[0]
        if heading:
            lines += [newline, heading] if lines and lines[-1].strip() else [heading]
        lines += _joined(first[1:], second[1:], newline, level + 1)
    return lines


def _entries(lines: _Lines) -> list[_Lines]:
    """List items, table rows and paragraphs. The first is what only continues the entry above the gap."""
    entries: list[_Lines] = [[]]
    for at, (line, plain) in enumerate(_outside_fences(lines)):
        if plain and _starts_entry(lines, at):
            entries.append([])
        entries[-1].append(line)
    # A placeholder goes only if nothing hangs from it.
    if _filled(entries[0]):
        lead = entries[0]
    else:
        lead = [line for line in entries[0] if not line.strip()]
    return [lead, *filter(_filled, entries[1:])]


def _stands_alone(entry: _Lines) -> bool:
    """Tell whether an entry is a bullet or a row.

    What follows a paragraph, a step, a table's head or a colon may depend on it.
    """
    first = _filled(entry)[0]
    last = _filled(entry)[-1]
    ends_in_prose = [is_prose for line, is_prose in _outside_fences(entry) if _filled([line])][-1]
    ends_inside = _ITEM.match(last) or last[:1].isspace() or not ends_in_prose
    is_label = last.rstrip(b"*_").endswith(b":") or not ends_inside
    return bool(_ITEM.match(first)) and not first[:1].isdigit() and not is_label


def _one_after_the_other(ours: _Lines, theirs: _Lines, newline: bytes) -> _Lines:
    """Join two sides' entries.

    An entry that both added stands once only if it stands under the same things on both sides.
    """
    (lead, *first) = _entries(ours)
    (other_lead, *second) = _entries(theirs)
    if _filled(other_lead) not in ([], _filled(lead)):
        lines = lead + other_lead
    else:
        lines = lead
    shared = len(list(takewhile(bool, map(eq, map(_filled, first), map(_filled, second)))))
    mine, other = (shared + len(list(takewhile(_stands_alone, side[shared:]))) for side in (first, second))
    known = list(map(_filled, first[shared:mine]))
    added = [entry for entry in second[shared:other] if _filled(entry) not in known]
    runs = [first[:mine], added, first[mine:]] if added else [first]
    last = b""
    for run in filter(None, [*runs, second[other:]]):
        while last and not lines[-1].strip():
            lines.pop()
        apart = bool(last) and not _continues(last, run[0])
        lines += [newline] * apart + [line for entry in run for line in entry]
        last = run[-1][0]
    return lines


def _continues(last: bytes, entry: _Lines) -> bool:
    """Tell whether it belongs to the list or the table of the entry that starts with `last`."""
    is_head = entry[0].startswith(b"|") and not _stands_alone(entry)
    same_marker = last[0] == entry[0][0] or (last[:1] + entry[0][:1]).isdigit()
    return bool(_ITEM.match(last) and _ITEM.match(entry[0])) and same_marker and not is_head


def both_additions(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Join both sides' entries, where neither did anything but add. Replacing `None yet` counts as adding."""
    newline = b"\r\n" if b"\r\n" in ours else b"\n"
    old, *sides = (
        (data if data.endswith(b"\n") or not data else data + newline).splitlines(keepends=True)
        for data in (base, ours, theirs)
    )
    mine, other = (_gaps(old, side) for side in sides)
    if mine is None or other is None:
        return None
    lines = []
    for first, second in zip(mine[:-1], other[:-1], strict=True):
        lines += [*_joined(first[:-1], second[:-1], newline), first[-1]]
    return b"".join(lines + _joined(mine[-1], other[-1], newline))
