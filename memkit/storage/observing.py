"""Results that depend on the disk. Each is kept with the questions that its work asked, while their answers hold."""

from collections.abc import Callable, Iterable
from functools import wraps
from inspect import unwrap
from typing import Any, TypeVar, cast

from memkit.errors import MemkitError
from memkit.storage.cache import Part, cache_key, open_cache

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., Any])
_Question = tuple[str, ...]
"""A method's name, and its arguments."""


def observed(method: Method) -> Method:
    """Make a method of an `Observer` a question, which is asked once and noted.

    Its arguments are strings. Its answer is plain data, or has a `key` that changes with it.
    """

    @wraps(method)
    def asking(observer: "Observer", *arguments: str) -> Any:
        question = method.__name__, *arguments
        observer.asked[question] = None
        return observer.answer(question)

    return cast(Method, asking)


class Observer:
    """The one way by which some work may look outside its own arguments."""

    def __init__(self) -> None:
        self.asked: dict[_Question, None] = {}
        """All that any work has asked so far, since later work may use what earlier work made of an answer."""
        self._answers: dict[_Question, Any] = {}

    def answer(self, question: _Question) -> Any:
        if question not in self._answers:
            name, *arguments = question
            self._answers[question] = unwrap(getattr(type(self), name))(self, *arguments)
        return self._answers[question]

    def recall(
        self,
        kind: str,
        parts: tuple[Part, ...],
        shape: Any,
        work: Callable[[], T],
        may_keep: Callable[[T], bool] | None = None,
    ) -> T:
        """Return the result of `work`, which depends on nothing but the parts and the answers to its questions."""
        key = cache_key(kind, *parts)
        with open_cache() as cache:
            kept: tuple[list[_Question], bytes, T] | None = cache.get(
                key, tuple[list[_Question], bytes, shape]
            )
            if kept and self._still_gives(kept[0], kept[1]):
                return kept[2]
            value = work()
            if may_keep is None or may_keep(value):
                cache.put(key, (list(self.asked), self._hash_of_answers(self.asked), value))
            return value

    def _still_gives(self, questions: list[_Question], answers: bytes) -> bool:
        try:
            return self._hash_of_answers(questions) == answers
        except MemkitError:
            return False  # The work says so itself, if it still asks that.

    def _hash_of_answers(self, questions: Iterable[_Question]) -> bytes:
        answers = [getattr(answer, "key", answer) for answer in map(self.answer, questions)]
        return cache_key("answers", ascii(answers))
