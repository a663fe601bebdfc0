"""What was worked out from a text, kept for the next build.

Each result is filed under a hash of its text and enciphered with more of that hash, so only someone who
has the text can read what was derived from it. The text itself is never kept.
"""

import hashlib
import marshal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar

T = TypeVar("T")
_NAME_BYTES = 16
# A shorter text is quicker to work on than to look up, and could be guessed from its hash.
_SHORTEST = 80
_current: ContextVar["Memo | None"] = ContextVar("memo", default=None)


class Memo:
    """`saved` is what `as_bytes` gave. If it is damaged, or of another `version`, nothing is known."""

    def __init__(self, version: str, saved: bytes = b"") -> None:
        self._version = version
        is_whole = saved[:32] == self._checksum(data := saved[32:])
        self._earlier: dict[bytes, bytes] = marshal.loads(data) if is_whole else {}
        self._used: dict[bytes, bytes] = {}

    def _checksum(self, data: bytes) -> bytes:
        return hashlib.sha256(self._version.encode() + data).digest()

    def _hash(self, key: str) -> Callable[[int], bytes]:
        return hashlib.shake_128(f"{self._version}\0{key}".encode(errors="surrogatepass")).digest

    def get(self, key: str) -> Any:
        """None if it is not known."""
        stream = self._hash(key)
        name = stream(_NAME_BYTES)
        if (sealed := self._used.get(name) or self._earlier.get(name)) is None:
            return None
        self._used[name] = sealed
        return marshal.loads(_enciphered(sealed, stream))

    def put(self, key: str, value: Any) -> None:
        """`value` is made of plain values, such as texts, numbers, tuples, lists and dicts."""
        stream = self._hash(key)
        self._used[stream(_NAME_BYTES)] = _enciphered(marshal.dumps(value), stream)

    def forget_unused(self) -> None:
        """Of all that was not asked for since the last call, so that a memo never outgrows its memory."""
        self._earlier, self._used = self._used, {}

    def as_bytes(self) -> bytes:
        data = marshal.dumps(self._earlier | self._used)
        return self._checksum(data) + data

    @contextmanager
    def in_use(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


def _enciphered(data: bytes, stream: Callable[[int], bytes]) -> bytes:
    """Doing it twice gives the data back."""
    pad = stream(_NAME_BYTES + len(data))[_NAME_BYTES:]
    return (int.from_bytes(data) ^ int.from_bytes(pad)).to_bytes(len(data))


def recall(key: str, work: Callable[[], T]) -> T:
    """The result of `work`, which must depend on nothing but `key`. Outside a build it is always done."""
    if (memo := _current.get()) is None:
        return work()
    value: T = memo.get(key)
    if value is None:
        memo.put(key, value := work())
    return value


def remembered(function: Callable[[str], T]) -> Callable[[str], T]:
    """For a function of one text alone, whose result is plain values."""
    name = f"{function.__module__}.{function.__qualname__}\0"

    @wraps(function)
    def recalling(text: str) -> T:
        if (memo := _current.get()) is None or len(text) < _SHORTEST:
            return function(text)
        value: T = memo.get(name + text)
        if value is None:
            memo.put(name + text, value := function(text))
        return value

    return recalling
