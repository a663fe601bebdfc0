"""`Memory`, the root object: its parts together, with its views and the ways to read it again."""

from __future__ import annotations

import os
import shutil
import tempfile
import weakref
from dataclasses import replace
from typing import BinaryIO, TypeVar, cast

from memkit.analysis import display
from memkit.curate.journal import unfinished
from memkit.memory.agents import Agents
from memkit.memory.curation import Curation
from memkit.memory.health import Health
from memkit.memory.tables import Tables
from memkit.memory.usage import Transcripts
from memkit.sources.loading import Progress, garbage_collection_paused, load_snapshot, no_progress
from memkit.sources.snapshot import Request, Snapshot
from memkit.storage.folders import StrPath, user_path

T = TypeVar("T")


def read(request: Request, progress: Progress = no_progress) -> Memory:
    snapshot = load_snapshot(request, progress)
    snapshot.notices += unfinished([contents.store for contents in snapshot.stores])
    return Memory(snapshot)


class Memory(Tables, Health, Agents, Transcripts, Curation):
    """A snapshot of agent memory. Made by `memkit.load` and `memkit.demo`.

    Each table is a new DataFrame, so changing one never changes the memory.

    >>> memory = memkit.demo()
    >>> memory.records.groupby("store").size()
    """

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot)
        self._public: dict[bool, Memory] = {}
        self._fingerprint: int | None = None

    def export(
        self,
        path: StrPath | BinaryIO,
        format: str | None = None,
        *,
        include_private: bool = False,
    ) -> int:
        """Write the public records, and return how many there were.

        Args:
            path: A file, or a binary stream.
            format: `csv`, `jsonl`, `json` or `parquet`. By default the file's ending decides.
            include_private: Write private records too. Secrets are still masked.

        >>> memory.export("records.csv")
        """
        from memkit.tables.export import export

        table = self.public(include_private=include_private).records
        export(table, user_path(path) if isinstance(path, str | os.PathLike) else path, format)
        return len(table)

    def public(self, *, include_private: bool = False) -> Memory:
        """Return this memory without private records, and with secrets, store locations and home folders masked.

        `include_private` keeps the private records, and only masks.

        The view holds nothing private, so it can be pickled and handed on. Its `check` and `context` are worked
        out on this load, and only their results pass the gate.

        >>> memory.public().records
        """
        from memkit.memory.views import PublicMemory

        if include_private not in self._public:
            with garbage_collection_paused():
                self._public[include_private] = PublicMemory(self._gates, self._audience(include_private))
        return self._public[include_private]

    def for_log(self) -> Memory:
        """Return this memory as a CI job's log may show it: what is public, or tracked by the job's own repository.

        Its plans and reports cover all of the memory, but only count what they may not show.

        >>> memory.for_log().left_out
        """
        from memkit.memory.views import LoggedMemory

        return LoggedMemory(self)

    def masked(self) -> Memory:
        """Return all of this memory, but with secrets masked in every table and text, as the command prints them.

        >>> memory.masked().search("token")
        """
        if self._snapshot.is_view:
            return self
        return Memory(replace(self._snapshot, hides_secrets=True))

    def message(self, text: str) -> str:
        """Return an error's or a warning's `text` as this memory's readers may see it. A view names nothing private.

        >>> memory.public().message("Nothing was changed.")
        """
        return self._answers().message(text)

    def mask(self, value: T) -> T:
        """Mask a text, or any JSON-like `value`, as this memory's own records would be.

        >>> memory.mask({"note": "Text from elsewhere, which may quote a key."})
        """
        return cast(T, self._answers().mask(value))

    def reload(self) -> Memory:
        """Read the same sources again.

        >>> memory = memory.reload()
        """
        memory = read(self._request)
        if not self._snapshot.hides_secrets:
            return memory
        return memory.masked()

    def refreshed(self) -> Memory:
        """Reload cheaply in a loop: what this returned returns itself until a local change or commit.

        >>> memory = memory.refreshed()
        """
        from memkit.sources.watching import fingerprint

        now = fingerprint(self._request)
        if now == self._fingerprint:
            return self
        memory = self.reload()
        memory._fingerprint = now
        return memory

    def scratch(self, folder: StrPath | None = None) -> Memory:
        """Return a writable copy without git history, in a new `folder`; by default a temporary one, removed at
        exit.

        >>> memory.scratch().suggest().apply()
        """
        if folder is None:
            folder = tempfile.mkdtemp(prefix="memkit-scratch-")
            weakref.finalize(Memory, shutil.rmtree, folder, ignore_errors=True)
        return read(self._answers().copy_to(user_path(folder).resolve()))

    def __repr__(self) -> str:
        return f"<Memory: {display.describe(self._snapshot)}>"

    def _repr_html_(self) -> str:
        return display.memory_html(self._snapshot)
