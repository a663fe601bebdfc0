"""How a public view gets answers that take the whole memory, without holding that memory."""

import weakref
from typing import Any

from memkit.gate.audience import Audience
from memkit.gate.gate import Gate, Gates
from memkit.sources.loading import load_snapshot
from memkit.sources.snapshot import Snapshot


class Origin:
    """Knows what was asked for. While the program keeps the memory that it loaded, that is not read again."""

    def __init__(self, gates: Gates, audience: Audience) -> None:
        self.request = gates.whole.request
        self.audience = audience
        self._loaded: weakref.ref[Gates] | None = weakref.ref(gates)

    def open(self, view: Snapshot) -> tuple[Gates, Gate]:
        """The gates of the whole memory, and the one that `view` came through. They are for one question only."""
        if gates := self._loaded and self._loaded():
            return gates, gates(self.audience)
        gates = Gates(load_snapshot(self.request))
        return gates, Gate(gates.whole, self.audience, view)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_loaded": None}
