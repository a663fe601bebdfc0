"""Cuts two versions of a long file down to the records in which they differ."""

from collections.abc import Callable
from typing import cast

from memkit.markdown.document import ends_open


def differing_parts(before: memoryview, after: memoryview, mark: bytes) -> tuple[bytes, bytes] | None:
    """Return both versions without the records that they start and end with alike, so that an append costs its own
    size.

    None where the parts would not read as they do in the whole.
    """
    if b"\0" in bytes(after[:9]) + bytes(before[:9]):
        return None
    if before.obj is after.obj and mark == b"\n":
        start = cast(bytes, after.obj).rfind(mark, 0, min(len(before), len(after))) + 1
        return bytes(before[start:]), bytes(after[start:])
    old = bytes(before)
    new = bytes(after)
    limit = min(len(old), len(new))
    head = _longest(limit, lambda low, high: new.startswith(before[low:high], low))
    start = old.rfind(mark, 0, head) + 1
    tail = _longest(
        limit - head,
        lambda low, high: new.endswith(before[len(old) - high : len(old) - low], 0, len(new) - low),
    )
    cut = old.find(mark, len(old) - tail)
    # One line of what follows stays, since the end of a document has rules of its own.
    cut = cut if cut < 0 else old.find(b"\n", cut + 1)
    kept = 0 if cut < 0 else len(old) - cut - 1
    parts = old[start : len(old) - kept], new[start : len(new) - kept]
    if mark != b"\n" and any(map(_ends_inside_a_block, (old[:start], *parts))):
        return None
    return parts


def _ends_inside_a_block(text: bytes) -> bool:
    """Tell whether a text ends in a code fence or a comment, where a heading is no heading."""
    return ends_open(text.decode(errors="replace"))


def _longest(limit: int, matches: Callable[[int, int], bool]) -> int:
    """Find the longest match by halving. Only the stretch still in doubt is compared, so no byte is looked at often."""
    low = 0
    while low < limit:
        middle = (low + limit + 1) // 2
        low, limit = (middle, limit) if matches(low, middle) else (low, middle - 1)
    return low
