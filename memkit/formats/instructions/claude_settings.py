"""Claude Code's settings for one working folder, and the folders and plugins that they bring in."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from memkit.formats.instructions.settings import nested_table
from memkit.formats.instructions.workspace import Workspace

_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode", r"C:\Program Files\ClaudeCode")


class ClaudeSettings:
    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self._workspace = workspace
        self._folder = folder
        self.home = workspace.home("claude")
        self.managed = [Path(place) for place in _MANAGED if self.home and os.path.isabs(place)]
        own = [self.home / "settings.json"] if self.home else []
        managed = [place / "managed-settings.json" for place in self.managed]
        project = [
            folder / ".claude/settings.json",
            folder / ".claude/settings.local.json",
            workspace.root / ".claude/settings.local.json",
        ]
        self.files = {path: workspace.settings(path) for path in (*own, *project, *managed)}
        """From the weakest to the strongest."""
        self.trusted = [self.files[path] for path in (*own, *managed)]
        """Those that no repository can set."""

    def value(self, key: str) -> Any:
        return next((table[key] for table in reversed(self.files.values()) if key in table), None)

    def number(self, key: str) -> float | None:
        value = self.value(key)
        return value if type(value) in (int, float) and 0 < value < 1e9 else None

    def table(self, key: str) -> dict[str, Any]:
        """Return a table, merged from all the files."""
        return {
            name: value for table in self.files.values() for name, value in nested_table(table, key).items()
        }

    def variable(self, name: str) -> str:
        """Return a variable of the user's environment, or else of the setting `env`."""
        own = None if self._workspace.shared else self._workspace.around.variable(name)
        return str(self.table("env").get(name, "")) if own is None else own

    @cached_property
    def own_folders(self) -> list[Path]:
        """The machine's and the user's folders of definitions."""
        return [*(place / ".claude" for place in self.managed), *filter(None, [self.home])]

    @cached_property
    def project_folders(self) -> list[Path]:
        """Each `.claude` from the working folder up to the project's root."""
        folders = reversed(self._workspace.down_to(self._folder, from_root=True))
        return [folder / ".claude" for folder in folders if folder / ".claude" != self.home]

    @cached_property
    def enabled_plugins(self) -> dict[str, Path | None]:
        """The folder of each enabled `plugin@marketplace`, or None if it is not installed on this machine."""
        registry = self._workspace.settings(self.home and self.home / "plugins/installed_plugins.json")
        installed = nested_table(registry, "plugins")
        enabled = (name for name, is_on in self.table("enabledPlugins").items() if is_on is True)
        return {name: self._install_path(installed.get(name)) for name in enabled}

    @cached_property
    def plugins(self) -> dict[str, Path]:
        """The folder of each plugin that is both enabled and installed, by the name that its skills start with."""
        return {name.partition("@")[0]: folder for name, folder in self.enabled_plugins.items() if folder}

    def _install_path(self, installs: Any) -> Path | None:
        if not isinstance(installs, list):
            return None
        for install in installs:
            if isinstance(install, dict) and isinstance(install.get("installPath"), str):
                if self._folder.is_relative_to(str(install.get("projectPath", self._folder))):
                    return Path(install["installPath"])
        return None
