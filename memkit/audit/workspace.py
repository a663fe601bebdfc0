"""The folder that a judge's program runs in: a copy of the tracked files, with nothing private and no secret.

In the repository itself the program would load its hooks, MCP servers and instructions, and could open any file.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memkit.claims.evidence import VERDICT_FILE
from memkit.formats import FORMATS
from memkit.git.code import LARGEST
from memkit.git.codebase import Codebase
from memkit.model.contents import has_private_text
from memkit.sources.snapshot import Snapshot
from memkit.text.encoding import decode
from memkit.text.limits import UnreadableError

FOLDER = "repository"
"""The copy lies one folder down, since the programs take their settings from the folder that they start in."""
_FILES_AT_ONCE = 500
_NOT_COPIED = "(This file exists, but its contents are not shown.)\n"


@contextmanager
def workspace(whole: Snapshot, code: Codebase | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="memkit-audit-") as scratch:
        top = Path(scratch).resolve()
        (top / FOLDER).mkdir()
        if code:
            _copy(whole, code, top / FOLDER)
        yield top


def _copy(whole: Snapshot, code: Codebase, target: Path) -> None:
    withheld = _withheld(whole, code)
    paths = [path for path in code.files if path not in withheld and not path.endswith(VERDICT_FILE)]
    for start in range(0, len(paths), _FILES_AT_ONCE):
        batch = paths[start : start + _FILES_AT_ONCE]
        contents = code.read(batch)
        for path in batch:
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            (target / path).write_bytes(_shown(whole, contents.get(path)).encode(errors="replace"))


def _withheld(whole: Snapshot, code: Codebase) -> set[str]:
    """Return the memory files that have private text, and those that were not loaded and so may have some."""
    root = code.repository.root
    inside = (file for file in whole.files if file.store.root.is_relative_to(root))
    loaded = {code.repository.prefix(file.store.root) + file.path: file for file in inside}
    of_stores = {path for format in FORMATS.values() for path in format.finder.claims(code.files)}
    return (of_stores - loaded.keys()) | {path for path, file in loaded.items() if has_private_text(file)}


def _shown(whole: Snapshot, data: bytes | None) -> str:
    if data is None or len(data) > LARGEST:
        return _NOT_COPIED
    try:
        return whole.mask(decode(data))
    except UnreadableError:
        return _NOT_COPIED
