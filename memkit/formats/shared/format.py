"""A format's parts, each imported from its folder when it is first needed."""

from __future__ import annotations

from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from memkit.formats.shared.checker import Checker
    from memkit.formats.shared.finder import Finder
    from memkit.formats.shared.policy import SyncPolicy
    from memkit.formats.shared.reader import Reader
    from memkit.formats.shared.writer import Writer
    from memkit.model.view import Viewer


class Format:
    """One format, with its parts. `find.py` and `read.py` are required; without another part it lacks that ability."""

    def __init__(self, name: str, label: str) -> None:
        self.name = name
        self.label = label

    def part(self, module: str, attribute: str) -> Any:
        """Import one part, or return None if there is none.

        That includes those of higher layers: `commands.py` and `tools.py`.
        """
        path = f"memkit.formats.{self.name}.{module}"
        try:
            return getattr(import_module(path), attribute)
        except ModuleNotFoundError as error:
            if error.name != path:
                raise
            return None

    @cached_property
    def finder(self) -> Finder:
        return cast("Finder", self.part("find", "FINDER"))

    @cached_property
    def reader(self) -> Reader:
        return cast("Reader", self.part("read", "READER"))

    @cached_property
    def viewer(self) -> Viewer | None:
        return cast("Viewer | None", self.part("context", "VIEWER"))

    @cached_property
    def checker(self) -> Checker | None:
        return cast("Checker | None", self.part("health", "CHECKER"))

    @cached_property
    def writer(self) -> Writer | None:
        return cast("Writer | None", self.part("edit", "WRITER"))

    @cached_property
    def sync_policy(self) -> type[SyncPolicy] | None:
        return cast("type[SyncPolicy] | None", self.part("sync", "POLICY"))
