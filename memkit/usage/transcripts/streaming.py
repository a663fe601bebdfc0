"""Reads a transcript a line at a time, from where the last reading stopped."""

import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import msgspec

from memkit.storage.cache import Cache, cache_key
from memkit.storage.files import refuse_pipe
from memkit.usage.forbidden import Shape
from memkit.usage.ids import Checkout, id_of
from memkit.usage.transcripts.reader import Reader
from memkit.usage.transcripts.tally import Tally

LONGEST_LINE = 16_000_000
"""A longer one is a tool's output or a picture, and is passed over without being held."""
LARGEST_DOCUMENT = 100_000_000
"""Of a transcript that is one JSON document, and so cannot be read in pieces."""
_CHECKED_BYTES = 512
_BUFFER_BYTES = 1 << 20

BansOf = Callable[[Tally], Sequence[Shape] | None]
"""Returns what a transcript's project forbids, or None if that project is not loaded."""


class _Bookmark(msgspec.Struct, array_like=True):
    tally: Tally
    stamp: tuple[int, int]
    """The file's size, and the time of its last change."""
    bans: int | None = None
    """A hash of the commands that were looked for. None if only the project was."""
    offset: int = 0
    checksum: int = 0
    """Of the bytes at the start and before the offset, by which a rewritten file is told from a grown one."""


def tally_of(path: Path, kind: type[Reader], bans_of: BansOf, cache: Cache) -> Tally:
    """Return a transcript's tally. Of one from a project that is not loaded, only the first lines are read."""
    key = cache_key("transcript", os.fsencode(path))
    status = path.stat()
    stamp = status.st_size, status.st_mtime_ns
    kept: _Bookmark | None = cache.get(key, _Bookmark)
    if kept and kept.stamp == stamp:
        shapes = bans_of(kept.tally)
        if shapes is None or kept.bans == _hash_of(shapes):
            return kept.tally
    refuse_pipe(path)
    with path.open("rb", buffering=_BUFFER_BYTES) as file:
        bookmark = _read(path, file, kind, bans_of, kept)
    bookmark.stamp = stamp
    cache.put(key, bookmark)
    return bookmark.tally


def _read(
    path: Path, file: BinaryIO, kind: type[Reader], bans_of: BansOf, kept: _Bookmark | None
) -> _Bookmark:
    folder = kind.folder_of(path, _lines(file))
    bookmark = _Bookmark(Tally(), (0, 0))
    if not folder or not os.path.isabs(folder):
        if folder is None and file.tell():
            bookmark.tally.lines = bookmark.tally.odd_lines = 1
        return bookmark
    checkout = Checkout(folder)
    bookmark.tally.projects = checkout.ids_upwards()
    bookmark.tally.starts_at_top = checkout.folder == checkout.top
    is_document = path.suffix == ".json"
    is_same = kept and kept.offset and not is_document and kept.checksum == _checksum(file, kept.offset)
    # Only the earlier tally knows whose a worktree was that is gone by now, and what its paths stood for.
    is_gone = kept and is_same and not os.path.isdir(folder)
    shapes = bans_of(kept.tally if kept and is_gone else bookmark.tally)
    if shapes is None:
        return kept if kept and is_gone else bookmark
    if kept and is_same and (is_gone or kept.bans == _hash_of(shapes)):
        bookmark = kept
    bookmark.bans = _hash_of(shapes)
    reader = kind(path, bookmark.tally, checkout, shapes)
    file.seek(bookmark.offset)
    torn = 0
    for line in [file.read(LARGEST_DOCUMENT)] if is_document else _lines(file):
        try:
            reader.take(line)
        except (ValueError, RecursionError):
            # The tool may still be writing a last line, so that is read again next time.
            if not (is_document or line.endswith(b"\n")):
                torn = len(line)
                break
            bookmark.tally.odd_lines += bool(line.strip())
        bookmark.tally.lines += bool(line.strip())
    bookmark.offset = file.tell() - torn
    bookmark.checksum = _checksum(file, bookmark.offset)
    return bookmark


def _lines(file: BinaryIO) -> Iterator[bytes]:
    is_rest_of_long_line = False
    while line := file.readline(LONGEST_LINE):
        is_cut = len(line) == LONGEST_LINE and not line.endswith(b"\n")
        if not (is_cut or is_rest_of_long_line):
            yield line
        is_rest_of_long_line = is_cut


def _checksum(file: BinaryIO, offset: int) -> int:
    length = min(offset, _CHECKED_BYTES)
    checksum = 0
    for start in (0, offset - length):
        file.seek(start)
        checksum = zlib.crc32(file.read(length), checksum)
    return checksum


def _hash_of(shapes: Sequence[Shape]) -> int:
    return id_of(repr(shapes))
