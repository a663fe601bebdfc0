from collections.abc import Mapping
from pathlib import Path

from memkit.errors import RefusedError
from memkit.formats.indexed.edit import IndexedWriter
from memkit.formats.indexed.layout import INDEX
from memkit.formats.octo.find import REGISTRY, path_slug, project_scopes
from memkit.git.locations import primary_checkout, work_tree


class OctoWriter(IndexedWriter):
    rule_headings: Mapping[str, str] = {"always": "必须遵守", "triggered": "触发提醒"}
    trigger_word = "触发"

    def scaffold(self, folder: Path, project: str | None) -> Mapping[Path, str]:
        home = Path.home() / ".octo"
        scopes = project_scopes(folder)
        if len(scopes) > 1:
            raise RefusedError(
                f"Several octo projects claim {folder}: {', '.join(s.name for s in scopes)}. Load one as a source."
            )
        if not scopes and (home / REGISTRY).exists():
            raise RefusedError(
                f"No octo project claims {folder}, so octo would never read a new store. Run octo there once."
            )
        if scopes:
            scope = scopes[0]
        else:
            scope = home / "memories" / path_slug(primary_checkout(work_tree(folder) or folder))
        return {scope / INDEX: "# Memory index\n\n## 必须遵守\n\n## 触发提醒\n"}


WRITER = OctoWriter()
