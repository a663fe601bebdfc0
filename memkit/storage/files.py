"""Read and list files without ever blocking, and write them so that nobody meets half of one."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from memkit.storage.locks import opened
from memkit.text.limits import MAX_BYTES, MAX_FOLDER_DEPTH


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


def refuse_pipe(path: Path | str) -> None:
    """Raise an error if there is a pipe, a socket or a device at this path. To open one could block for ever."""
    if os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path):
        raise OSError(errno.EINVAL, "It is not a regular file; put a real one in its place", str(path))


def read_regular(path: Path | str, most: int = -1) -> bytes:
    """Return the bytes of a file, or its first `most`."""
    refuse_pipe(path)
    with opened(Path(path), "rb") as stream:
        return bytes(stream.read(most))


def read_small(path: Path | str) -> bytes:
    """Read a whole file, such as settings. One past the size limit is refused unread."""
    if os.path.getsize(path) > MAX_BYTES:
        raise OSError(errno.EFBIG, "It is over the 16 MB limit", str(path))
    return read_regular(path)


def read_if_present(path: Path) -> bytes | None:
    try:
        return read_regular(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def walk(
    top: Path, skips: Callable[[str], bool] = lambda name: False, *, follows_links: bool = False
) -> Iterator[Path]:
    """Yield every file and folder below `top`, down to the depth limit. Folders that `skips` names are left out."""
    pending: list[tuple[Path, tuple[str, ...]]] = [(top, ())]
    while pending:
        folder, trail = pending.pop()
        real = os.path.realpath(folder) if follows_links else str(folder)
        if real in trail or len(trail) > MAX_FOLDER_DEPTH:
            continue
        with suppress(OSError), os.scandir(folder) as listing:
            for entry in list(listing):
                if follows_links:
                    is_folder = os.path.isdir(entry)
                else:
                    is_folder = entry.is_dir(follow_symlinks=False)
                if is_folder and skips(entry.name):
                    continue
                yield folder / entry.name
                if is_folder:
                    pending.append((folder / entry.name, (*trail, real)))


def files_below(top: Path, ending: str = "", skips: Callable[[str], bool] = lambda name: False) -> list[Path]:
    """Return the regular files that `walk` meets and whose names have this ending, in order."""
    return sorted(path for path in walk(top, skips) if path.name.endswith(ending) and os.path.isfile(path))
