"""`memkit init`: an empty store and a settings file."""

import os
from pathlib import Path
from typing import cast

from memkit.errors import UsageError
from memkit.formats import FORMATS
from memkit.formats.shared.writer import Scaffolds
from memkit.sources.settings import FILE_NAME
from memkit.storage.files import write_atomically


def scaffold(folder: Path, format: str | None, project: str | None) -> list[Path]:
    """Create what is missing. Nothing that exists is replaced or followed."""
    files: dict[Path, str] = {}
    if format is not None:
        writable = {
            n: cast(Scaffolds, f.writer) for n, f in FORMATS.items() if isinstance(f.writer, Scaffolds)
        }
        if format not in writable:
            raise UsageError(
                f"{format!r} is not a format that memkit writes. Use one of: {', '.join(writable)}."
            )
        files |= writable[format].scaffold(folder, project)
    if project and files == (writable[format].scaffold(folder, None) if format else {}):
        raise UsageError(f"A project's name means nothing to {format or 'a bare memkit.toml'}. Leave it out.")
    outside = [path.parent for path in files if not path.is_relative_to(folder)]
    sources = [".", *(f"~/{path.relative_to(Path.home()).as_posix()}" for path in outside)]
    files[folder / FILE_NAME] = (
        '# Publish CLAUDE.md, AGENTS.md and the like with the site. "read" keeps them private.\n'
        + 'instructions = "publish"\n\n'
        + "".join(f'[[source]]\npath = "{source}"\n\n' for source in sources)
        + '[site]\n# dir = "public"  # rebuilt after each sync\n'
    )
    return create_missing(folder, files)


def create_missing(folder: Path, files: dict[Path, str]) -> list[Path]:
    created = []
    for path, text in files.items():
        if not os.path.lexists(path) and not any(
            above.is_symlink() for above in path.parents if folder in above.parents
        ):
            write_atomically(path, text.encode(), exclusive=True)
            created.append(path)
    return created
