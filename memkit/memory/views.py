"""A `Memory` as readers outside see it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING

from memkit.gate.audience import PUBLIC, Audience, readers_of_log
from memkit.gate.gate import Gate, Gates
from memkit.gate.origin import Origin
from memkit.memory.whole import Memory, read
from memkit.sources.snapshot import Request, Snapshot

if TYPE_CHECKING:
    from memkit.answers.whole import Answers


def _ask(origin: Origin, view: Snapshot) -> Answers:
    from memkit.answers.gated import GatedAnswers  # An export needs no checks.

    return GatedAnswers(*origin.open(view))


class PublicMemory(Memory):
    """The memory that `Memory.public` gives. It holds its view, and what was asked for, and nothing else."""

    def __init__(self, gates: Gates, audience: Audience) -> None:
        super().__init__(gates(audience).view)
        self._origin = Origin(gates, audience)

    def public(self, *, include_private: bool = False) -> Memory:
        """Return this view, or a narrower one. A view can be narrowed, and never widened."""
        if self._audience(include_private) == self._origin.audience:
            return self
        return PublicMemory(self._answers().gates, PUBLIC)

    def for_log(self) -> Memory:
        return self.public()

    def reload(self) -> Memory:
        return read(self._request).public(include_private=self._origin.audience.sees_private)

    @property
    def _request(self) -> Request:
        return self._origin.request

    @cached_property
    def _answers(self) -> Callable[[], Answers]:
        return partial(_ask, self._origin, self._snapshot)

    def _audience(self, include_private: bool) -> Audience:
        if not include_private:
            return PUBLIC
        return self._origin.audience

    def _gate_for(self, is_for_others: bool) -> Gate | None:
        """Return no gate: a view holds only what has already passed one."""
        return None


class LoggedMemory(Memory):
    """The memory that `Memory.for_log` gives.

    Its tables are a view's. Plans and reports are made on the whole, and gated.
    """

    def __init__(self, whole: Memory) -> None:
        self._whole = whole
        self._audience_of_log = readers_of_log(whole._snapshot)
        super().__init__(whole._gates(self._audience_of_log).view)

    def public(self, *, include_private: bool = False) -> Memory:
        return self._whole.public(include_private=include_private)

    def for_log(self) -> Memory:
        return self

    def reload(self) -> Memory:
        return self._whole.reload().for_log()

    @property
    def _request(self) -> Request:
        return self._whole._request

    @property
    def _source(self) -> Memory:
        return self._whole

    @cached_property
    def _answers(self) -> Callable[[], Answers]:
        return partial(_ask, Origin(self._whole._gates, self._audience_of_log), self._snapshot)

    def _gate_for(self, is_for_others: bool) -> Gate | None:
        return self._whole._gates(self._audience_of_log)
