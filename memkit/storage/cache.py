"""The one cache: results that are slow to work out, kept in one SQLite file of a bounded size.

A key is a hash of memkit's version, a kind, and all that the result depends on, so an entry is never stale.
Only the user can open the file. A CI job may hand it to others, so there it keeps only shareable entries.
"""

import hashlib
import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import msgspec

from memkit.environment import in_ci
from memkit.errors import MemkitError
from memkit.storage.code_version import code_version
from memkit.storage.folders import cache_folder, cache_place

T = TypeVar("T")
Part = str | bytes
FILE_NAME = "cache.sqlite3"
MAX_BYTES = 2_000_000_000
"""Past this, the entries that have gone unused for longest are dropped."""
_SHORTEST_TEXT = 80
"""A shorter text is quicker to work on than to look up."""
_MOST_UNSAVED = 100_000_000
"""In bytes. More is written at once, so that a first run does not hold all that it works out."""
_BUSY_SECONDS = 5
_RENEWAL_DAYS = 7
"""An entry that is used gets today's date only this often, or each day's first run would write all of them again."""
_SET_UP = """
    PRAGMA auto_vacuum = FULL;
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS entries (
        key BLOB PRIMARY KEY, day INTEGER, shareable INTEGER, checksum INTEGER, value BLOB
    );
"""
_DROP_OLDEST = """
    DELETE FROM entries WHERE rowid IN (
        SELECT id FROM (
            SELECT rowid AS id, sum(length(value) + 64) OVER (ORDER BY day DESC, rowid DESC) AS newer FROM entries
        ) WHERE newer > ?
    )
"""

_in_use: ContextVar["Cache | None"] = ContextVar("cache", default=None)
_is_shareable: ContextVar[bool] = ContextVar("shareable", default=False)


def cache_key(kind: str, *parts: Part) -> bytes:
    """Make the key of a result of this kind that depends on these parts."""
    digest = hashlib.sha256(f"{code_version()} {kind}".encode())
    for part in parts:
        if isinstance(part, bytes):
            data = part
        else:
            data = part.encode(errors="surrogatepass")
        digest.update(b" %d " % len(data))
        digest.update(data)
    return digest.digest()[:16]


class Cache:
    """One use of the cache, from `open_cache`. A cache that is damaged or cannot be written acts as an empty one."""

    def __init__(self) -> None:
        self._today = int(time.time() // 86_400)
        self._unsaved: dict[bytes, tuple[bool, bytes]] = {}
        self._dropped: set[bytes] = set()
        self.public_texts: set[str] = set()
        """Texts that the gate has passed as they are. What depends on one of them alone is shareable."""
        self.at_hand: dict[Hashable, Any] = {}
        """What `once_in_a_run` keeps. It is never saved."""
        self._lock = threading.Lock()
        self._unsaved_bytes = 0
        self._reader = _open_to_read()

    def get(self, key: bytes, shape: Any, is_shareable: bool = False) -> Any:
        """Return the value under a key, decoded as the type `shape`, or None."""
        with self._lock:
            day, was_shareable, data = (
                (self._today, *self._unsaved[key]) if key in self._unsaved else self._saved(key)
            )
        try:
            value = _decoder(shape).decode(data)
        except ValueError:
            return None
        is_shareable = is_shareable or was_shareable or _is_shareable.get()
        if day <= self._today - _RENEWAL_DAYS or is_shareable != was_shareable:
            self._keep(key, is_shareable, data)
        return value

    def put(self, key: bytes, value: Any, is_shareable: bool = False) -> None:
        """Keep a value that msgspec can encode. It cannot encode some file names, huge numbers and deep nests."""
        try:
            data = msgspec.msgpack.encode(value)
        except (UnicodeEncodeError, OverflowError, RecursionError):
            return
        self._keep(key, is_shareable or _is_shareable.get(), data)

    def drop(self, keys: Iterable[bytes]) -> None:
        """Remove entries that nothing will ask for again."""
        self._dropped.update(keys)

    def close(self) -> None:
        if self._reader:
            self._reader.close()
        self._flush()

    def _keep(self, key: bytes, is_shareable: bool, data: bytes) -> None:
        with self._lock:
            self._unsaved[key] = is_shareable, data
            self._unsaved_bytes += len(data)
            if self._unsaved_bytes > _MOST_UNSAVED:
                self._flush()
                self._reader = self._reader or _open_to_read()

    def _flush(self) -> None:
        """Write what is new in one transaction."""
        if not (self._unsaved or self._dropped):
            return
        with suppress(OSError, MemkitError):
            path = cache_folder() / FILE_NAME
            try:
                self._save(path)
            except sqlite3.OperationalError:
                pass  # It is busy, or the disk is full.
            except sqlite3.DatabaseError:
                path.unlink()
        self._dropped.clear()
        self._unsaved.clear()
        self._unsaved_bytes = 0

    def _saved(self, key: bytes) -> tuple[int, bool, bytes]:
        row = None
        if self._reader:
            with suppress(sqlite3.Error):
                query = "SELECT day, shareable, checksum, CAST(value AS BLOB) FROM entries WHERE key = ?"
                row = self._reader.execute(query, [key]).fetchone()
        # SQLite notices damage to its own structure, but not within a value.
        if row is None or zlib.crc32(row[3]) != row[2]:
            return self._today, False, b""
        return row[0], row[1], row[3]

    def _save(self, path: Path) -> None:
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        rows = (
            (key, self._today, is_shareable, zlib.crc32(data), data)
            for key, (is_shareable, data) in self._unsaved.items()
            if is_shareable or not in_ci()
        )
        with closing(sqlite3.connect(path, _BUSY_SECONDS)) as database:
            database.executescript(_SET_UP)
            with database:
                if in_ci():
                    database.execute("DELETE FROM entries WHERE NOT shareable")
                database.executemany("DELETE FROM entries WHERE key = ?", zip(self._dropped))
                database.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", rows)
            if path.stat().st_size > MAX_BYTES:
                with database:
                    database.execute(_DROP_OLDEST, [MAX_BYTES * 3 // 4])


def _open_to_read() -> sqlite3.Connection | None:
    address = f"{(cache_place() / FILE_NAME).absolute().as_uri()}?mode=ro"
    try:
        return sqlite3.connect(address, _BUSY_SECONDS, check_same_thread=False, uri=True)
    except sqlite3.Error:
        return None


@cache
def _decoder(shape: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(shape)


@contextmanager
def _set_to(variable: ContextVar[T], value: T) -> Iterator[T]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


@contextmanager
def open_cache() -> Iterator[Cache]:
    """Use the cache within a block, also for `recall` and `remembered`. A block inside another shares its use."""
    outer = _in_use.get()
    if outer:
        yield outer
        return
    with closing(Cache()) as opened, _set_to(_in_use, opened):
        yield opened


def without_cache() -> AbstractContextManager[Cache | None]:
    """Keep `recall` from saving anything within a block."""
    return _set_to(_in_use, None)


def shareable(is_so: bool = True) -> AbstractContextManager[bool]:
    """Mark the entries that a block uses as holding only hashes, or only what has passed the gate."""
    return _set_to(_is_shareable, is_so)


def is_cache_open() -> bool:
    """Tell whether `recall` would look anything up, for a caller whose key is itself work."""
    return _in_use.get() is not None


def recall(
    kind: str,
    parts: tuple[Part, ...],
    shape: Any,
    work: Callable[[], T],
    is_shareable: bool = False,
    may_keep: Callable[[T], bool] | None = None,
) -> T:
    """Return the result of `work`, which has the type `shape` and depends on nothing but the parts.

    `is_shareable` is said of that result alone, and not of what the work keeps on its way.
    Where the cache is not open, the work is simply done.
    """
    opened = _in_use.get()
    if opened is None:
        return work()
    key = cache_key(kind, *parts)
    value: T | None = opened.get(key, shape, is_shareable)
    if value is None:
        value = work()
        if may_keep is None or may_keep(value):
            opened.put(key, value, is_shareable)
    return value


def once_in_a_run(key: Hashable, work: Callable[[], T]) -> T:
    """Return the result of `work`, and keep it in memory for as long as the cache stays open.

    This is for what cannot be saved, or depends on the disk, which a later run must look at again.
    """
    opened = _in_use.get()
    if opened is None:
        return work()
    if key not in opened.at_hand:
        opened.at_hand[key] = work()
    found: T = opened.at_hand[key]
    return found


def remembered(function: Callable[[str], T]) -> Callable[[str], T]:
    """Have `recall` keep the results of a function of one text. Callers share them, so none may change one."""
    kind = f"{function.__module__}.{function.__qualname__}"
    shape = get_type_hints(function)["return"]

    @wraps(function)
    def recalling(text: str) -> T:
        opened = _in_use.get()
        if opened is None:
            return function(text)
        is_shareable = _is_shareable.get() or text in opened.public_texts
        # A run asks about most texts several times.
        found: T | None = opened.at_hand.get(key := (kind, text, is_shareable))
        if found is None:
            work = partial(function, text)
            found = work() if len(text) < _SHORTEST_TEXT else recall(kind, (text,), shape, work, is_shareable)
            opened.at_hand[key] = found
        return found

    return recalling
