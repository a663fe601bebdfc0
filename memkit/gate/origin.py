"""How a public view gets answers that take the whole memory, without holding that memory."""

from weakref import WeakKeyDictionary

from memkit.gate.audience import Audience
from memkit.gate.gate import Gate, Gates
from memkit.sources.loading import load_snapshot
from memkit.sources.snapshot import Snapshot


class Origin:
    """A view's ticket to the load that it came from. It holds only what was asked for, so it can be handed on."""

    def __init__(self, gates: Gates, audience: Audience) -> None:
        self.request = gates.whole.request
        self.audience = audience
        _LOADS[self] = gates, gates(audience)

    def open(self, view: Snapshot) -> tuple[Gates, Gate]:
        """Return the gates of the whole memory, and the one that `view` came through."""
        if self not in _LOADS:
            # The view was unpickled, and its load stayed behind.
            gates = Gates(load_snapshot(self.request))
            _LOADS[self] = gates, Gate(gates.whole, self.audience, view)
        return _LOADS[self]


_LOADS = WeakKeyDictionary[Origin, tuple[Gates, Gate]]()
"""Kept on this side of the gate for as long as a view lives, so that its answers are all of one moment."""
