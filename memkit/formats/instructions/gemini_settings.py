"""Gemini CLI's settings for one working folder: whether it is trusted, and which extensions are on."""

from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

from memkit.formats.instructions.settings import nested_value
from memkit.formats.instructions.workspace import Workspace
from memkit.text.fields import as_items

MANIFEST = "gemini-extension.json"


class GeminiSettings:
    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self._workspace = workspace
        self._folder = folder
        self.home = workspace.home("gemini")

    def _own(self, name: str) -> dict[str, Any]:
        return self._workspace.settings(self.home and self.home / name)

    @cached_property
    def is_trusted(self) -> bool:
        """Whether the folder is trusted, by the longest rule that covers it. Without a rule, that is assumed."""
        covering = {
            place: level
            for place, level in self._own("trustedFolders.json").items()
            if self._folder.is_relative_to(Path(place).parent if level == "TRUST_PARENT" else place)
        }
        return not covering or covering[max(covering, key=len)] != "DO_NOT_TRUST"

    @cached_property
    def tables(self) -> list[dict[str, Any]]:
        """The strongest first. A project's settings count only in the very folder that has them."""
        if not self.is_trusted:
            return [self._own("settings.json")]
        return [self._workspace.settings(self._folder / ".gemini/settings.json"), self._own("settings.json")]

    def strongest(self, *keys: str) -> list[str]:
        return next(filter(None, (as_items(nested_value(table, *keys)) for table in self.tables)), [])

    def merged(self, *keys: str) -> list[str]:
        return [item for table in self.tables for item in as_items(nested_value(table, *keys))]

    @cached_property
    def extensions(self) -> dict[Path, dict[str, Any]]:
        """The folder and the manifest of each extension that is on."""
        if not self.home:
            return {}
        folders = self._workspace.children(self.home / "extensions")
        manifests = {folder: self._workspace.settings(folder / MANIFEST) for folder in folders}
        return {folder: table for folder, table in manifests.items() if self._is_on(table.get("name"))}

    def _is_on(self, name: Any) -> bool:
        if not isinstance(name, str):
            return False
        is_on = True
        for rule in as_items(
            nested_value(self._own("extensions/extension-enablement.json"), name, "overrides")
        ):
            if fnmatchcase(f"{self._folder.as_posix()}/", rule.removeprefix("!")):
                is_on = not rule.startswith("!")
        return is_on
