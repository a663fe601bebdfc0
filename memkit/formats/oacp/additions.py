"""Join what two machines added to one markdown file."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import pairwise

PLACEHOLDER = re.compile(rb"(?:- _?None yet\._?|\| _?None yet\._?[ |]*)\s*")
_FENCES = (b"```", b"~~~")
_ITEM = re.compile(rb"[-*+] |\d+[.)] |\|(?![ :|-]*$)")
_Lines = list[bytes]


def _filled(lines: _Lines) -> _Lines:
    """The lines that say something, as they are compared."""
    return [line.rstrip() for line in lines if line.strip() and not PLACEHOLDER.fullmatch(line)]


def _anchors(lines: _Lines) -> dict[int, tuple[bytes, ...]]:
    """Each filled line with its heading and its entry's first line, since new entries repeat old lines."""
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
    """What a side has around the base's filled lines, each gap but the last ending with that line.

    None if it changed or removed one. Blank lines are no anchors: they would match anywhere.
    """
    anchors = _anchors(side)
    places, old, new = list(anchors), list(_anchors(base).values()), list(anchors.values())
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    matched = [block.b + step for block in blocks for step in range(block.size)]
    if len(matched) < len(old):
        # The longest runs can step over a repeated line.
        rest = iter(enumerate(new))
        matched = [
            at for line in old for at in [next((at for at, text in rest if text == line), -1)] if at >= 0
        ]
    if len(matched) < len(old):
        return None
    return [side[start:end] for start, end in pairwise([0, *(places[at] + 1 for at in matched), len(side)])]


def _outside_fences(lines: _Lines) -> Iterable[tuple[bytes, bool]]:
    fenced = False
    for line in lines:
        is_fence = line.lstrip().startswith(_FENCES)
        yield line, not (fenced or is_fence)
        fenced ^= is_fence


def _sections(lines: _Lines, level: int) -> dict[tuple[bytes, int], _Lines]:
    """By heading and its repeat. Each starts with its heading; the first, with an empty line for one."""
    current = [b""]
    sections = {(b"", 0): current}
    for line, plain in _outside_fences(lines):
        if plain and line.startswith(b"#" * level + b" "):
            current = sections[line.rstrip(), sum(name == line.rstrip() for name, _ in sections)] = []
        current.append(line)
    return sections


def _joined(ours: _Lines, theirs: _Lines, newline: bytes, level: int = 1) -> _Lines:
    """Two insertions at one place. A heading that both added, such as today's date, stands once."""
    if not _filled(ours) or not _filled(theirs) or _filled(ours) == _filled(theirs):
        return ours if _filled(ours) or not theirs else theirs
    if level > 6:
        return _one_after_the_other(ours, theirs, newline)
    mine, other = _sections(ours, level), _sections(theirs, level)
    keys = list(mine | other)
    if all(re.fullmatch(rb"## \d{4}-\d\d-\d\d", name) for name, _ in keys[1:]):
        keys[1:] = sorted(keys[1:], key=lambda key: key[0], reverse=True)
    lines: _Lines = []
    for key in keys:
        first, second = mine.get(key, []), other.get(key, [])
        if heading := (first or second)[0]:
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
    return [entry if _filled(entry) else [line for line in entry if not line.strip()] for entry in entries]


def _one_after_the_other(ours: _Lines, theirs: _Lines, newline: bytes) -> _Lines:
    (lead, *first), (other_lead, *second) = _entries(ours), _entries(theirs)
    known = [_filled(entry) for entry in first]
    added = [line for entry in second if _filled(entry) not in known for line in entry]
    lines = lead + other_lead if _filled(other_lead) not in ([], _filled(lead)) else lead
    lines += [line for entry in first for line in entry]
    if not _filled(added):
        return lines
    last = next((entry[0] for entry in reversed(first) if _filled(entry)), None)
    while last and not lines[-1].strip():
        lines.pop()
    same_list = last is not None and _ITEM.match(last) and _ITEM.match(added[0]) and last[0] == added[0][0]
    return lines + [newline] * bool(last and not same_list) + added


def both_additions(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Both sides' entries, where neither did anything but add. Replacing `None yet` counts as adding."""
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
