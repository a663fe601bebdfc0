"""What was worked out from a text, kept for the next build.

Each result is filed under a hash of its text and enciphered with more of that hash, so only someone who
has the text can read what was derived from it. The text itself is never kept.
"""

import hashlib
import marshal
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, TypeVar

T = TypeVar("T")
Item = TypeVar("Item")
Key = str | bytes
_Entry = tuple[bytes, tuple[bytes, ...]]
"""The enciphered result, and the names of its parts."""
_LAYOUT = 2
"""Raise it with any change to how entries are kept."""
_NAME_BYTES = 16
# A shorter text is quicker to work on than to look up, and could be guessed from its hash.
_SHORTEST = 80
_RUN_BYTES, _LONGEST_RUN = 1 << 17, 1000
_LEAST_WEIGHT = 512
_current: ContextVar["Memo | None"] = ContextVar("memo", default=None)
_parts: ContextVar[set[bytes] | None] = ContextVar("parts", default=None)


@contextmanager
def set_to(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


class Memo:
    """`saved` is what `as_bytes` gave. If it is damaged, or of another `version`, nothing is known."""

    def __init__(self, version: str, saved: bytes = b"") -> None:
        self._version = f"{_LAYOUT} {marshal.version} {version}"
        is_whole = saved[:32] == self._checksum(data := saved[32:])
        self._earlier: dict[bytes, _Entry] = marshal.loads(data) if is_whole else {}
        self._used: dict[bytes, _Entry] = {}

    def _checksum(self, data: bytes) -> bytes:
        return hashlib.sha256(self._version.encode() + data).digest()

    def _hash(self, key: Key) -> Callable[[int], bytes]:
        seed = hashlib.sha256(self._version.encode())
        seed.update(_encoded(key))
        return hashlib.shake_128(seed.digest()).digest

    def get(self, key: Key) -> Any:
        """None if it is not known."""
        stream = self._hash(key)
        sealed = self._use(stream(_NAME_BYTES))
        return None if sealed is None else marshal.loads(_enciphered(sealed, stream))

    def put(self, key: Key, value: Any, parts: Iterable[bytes] = ()) -> None:
        """`value` is made of plain values, such as texts, numbers, tuples, lists and dicts."""
        stream = self._hash(key)
        self._used[name := stream(_NAME_BYTES)] = _enciphered(marshal.dumps(value), stream), tuple(parts)
        self._use(name)

    def _use(self, name: bytes) -> bytes | None:
        """The entries that a result was made from are kept with it, since its next change will need most."""
        if (entry := self._used.get(name) or self._earlier.get(name)) is None:
            return None
        self._used[name] = entry
        if (parts := _parts.get()) is not None:
            parts.add(name)
        for part in entry[1]:
            self._use(part)
        return entry[0]

    def forget_unused(self) -> None:
        """Of all that was not asked for since the last call, so that a memo never outgrows its memory."""
        self._earlier, self._used = self._used, {}

    def as_bytes(self) -> bytes:
        data = marshal.dumps(self._earlier | self._used)
        return self._checksum(data) + data

    def in_use(self) -> AbstractContextManager[None]:
        return set_to(_current, self)


def _encoded(key: Key) -> bytes:
    return key if isinstance(key, bytes) else key.encode(errors="surrogatepass")


def _enciphered(data: bytes, stream: Callable[[int], bytes]) -> bytes:
    """Doing it twice gives the data back."""
    pad = stream(_NAME_BYTES + len(data))[_NAME_BYTES:]
    return (int.from_bytes(data) ^ int.from_bytes(pad)).to_bytes(len(data))


def is_remembering() -> bool:
    """For a caller whose key is itself work."""
    return _current.get() is not None


def _unremembered(work: Callable[[Item], T], item: Item) -> T:
    """The parts of what is kept whole need no entries of their own."""
    with set_to(_current, None):
        return work(item)


def recall(key: Key, work: Callable[[], T]) -> T:
    """The result of `work`, which must depend on nothing but `key`. Outside a build it is always done."""
    if (memo := _current.get()) is None:
        return work()
    value: T = memo.get(key)
    if value is None:
        parts: set[bytes] = set()
        with set_to(_parts, parts):
            value = work()
        memo.put(key, value, parts)
    return value


def remembered(function: Callable[[str], T]) -> Callable[[str], T]:
    """For a function of one text alone, whose result is plain values."""
    name = f"{function.__module__}.{function.__qualname__}\0"

    @wraps(function)
    def recalling(text: str) -> T:
        return function(text) if len(text) < _SHORTEST else recall(name + text, partial(function, text))

    return recalling


def recall_runs(
    name: str, items: Sequence[Item], key: Callable[[Item], Key], work: Callable[[Sequence[Item]], T]
) -> Iterator[T]:
    """The results of `work` on each run of the items. They must depend on nothing but `name` and the keys.

    A lookup costs as much as the work on a small text, so one lookup serves some hundreds.
    """
    if not is_remembering():
        yield from (work(items[n : n + _LONGEST_RUN]) for n in range(0, len(items), _LONGEST_RUN))
        return
    start = 0
    for keys in _runs(map(key, items)):
        run, start = items[start : start + len(keys)], start + len(keys)
        whole = b"".join([_encoded(f"{name}\0{list(map(len, keys))}"), *keys])
        yield (
            recall(whole, partial(_unremembered, work, run))
            if sum(map(len, keys)) >= _SHORTEST
            else work(run)
        )


def recall_each(
    name: str, items: Sequence[Item], key: Callable[[Item], Key], work: Callable[[Item], T]
) -> list[T]:
    return [result for run in recall_runs(name, items, key, lambda run: [*map(work, run)]) for result in run]


def _runs(keys: Iterable[Key]) -> Iterator[list[bytes]]:
    """A key's own content decides whether a run ends with it, so a new or lost key changes one run alone."""
    run: list[bytes] = []
    for key in map(_encoded, keys):
        if run and len(key) >= _RUN_BYTES:
            yield run
            run = []
        run.append(key)
        if zlib.crc32(key) % _RUN_BYTES < max(len(key), _LEAST_WEIGHT) or len(run) == _LONGEST_RUN:
            yield run
            run = []
    if run:
        yield run
