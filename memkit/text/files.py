"""Write files so that a reader, or a crash, never meets half of one."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from memkit.text.locks import opened


def write_atomically(
    path: Path,
    data: bytes,
    *,
    exclusive: bool = False,
    stage: Path | None = None,
    when_staged: Callable[[], object] | None = None,
) -> None:
    """Replace a file and keep its mode. `exclusive` raises `FileExistsError` instead of replacing.

    `when_staged` runs at the last moment before the file takes its name, and may raise to prevent that.
    """
    stage = stage or path.with_name(f".{path.name[:200]}.{os.urandom(4).hex()}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    stage.unlink(missing_ok=True)
    try:
        with open(stage, "xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if not exclusive and path.exists():
            shutil.copymode(path, stage)
        if when_staged:
            when_staged()
        (os.link if exclusive else os.replace)(stage, path)
    except OSError as error:
        error.filename = error.filename or str(path)
        raise
    finally:
        stage.unlink(missing_ok=True)


def read_if_present(path: Path) -> bytes | None:
    try:
        with opened(path, "rb") as stream:
            return bytes(stream.read())
    except (FileNotFoundError, NotADirectoryError):
        return None
