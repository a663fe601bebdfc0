"""The index file, and which of the two tools a store belongs to."""

import os
import re
from pathlib import Path

from memkit.formats.shared.finder import Folder, text_if_readable

INDEX = "MEMORY.md"
MAX_LINES = 200
POINTER_KEY = "index_line"
HEADING_KEY = "index_heading"
"""Where a topic that has left the index remembers its place there."""
_CODE_MARKS = ("pyproject.toml", "package.json", "go.mod", "Cargo.toml", "pom.xml", "src")
_OCTO_HEADING = re.compile(r"^[^\S\n]*#.*(?:必须遵守|触发提醒)", re.MULTILINE)


def is_index(path: str) -> bool:
    """Tell whether this is `MEMORY.md`, or a secondary index such as `MEMORY-archive.md`."""
    return re.fullmatch(r"MEMORY(?:[-_.][^/]+)?\.md", path) is not None


def in_octo_home(path: Path) -> bool:
    return path.parent.name == "memories" and path.parent.parent.name == ".octo"


def has_octo_heading(index: str) -> bool:
    return _OCTO_HEADING.search(index) is not None


def is_octo(folder: Folder) -> bool:
    if in_octo_home(folder.path):
        return True
    return INDEX in folder.names and has_octo_heading(text_if_readable(folder.path / INDEX))


def is_code_folder(folder: Path) -> bool:
    """Tell whether an index lies at the top of a project, not in a folder that is meant for memory."""
    for_memory = folder.name in ("memory", "auto-memory") or re.match(
        r"agent-memory|memories$", folder.parent.name
    )
    if for_memory and not os.path.exists(folder / ".git"):
        return False
    return any(os.path.exists(folder / name) for name in _CODE_MARKS)
