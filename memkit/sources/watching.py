"""Notice that memory changed on disk, without reading it."""

import os
from dataclasses import replace

from memkit.formats import FORMATS
from memkit.formats.finder import SKIPPED_FOLDERS
from memkit.sources.loading import find_stores, local_part
from memkit.sources.snapshot import Request


def fingerprint(request: Request) -> int:
    """Differs when a local store gains, loses or changes a file. Remote sources are not polled."""
    request = local_part(request)
    found = find_stores(replace(request, allow_missing=True))
    marks: list[object] = [repr(request.settings)]
    marks += [(path, _stamp(os.path.realpath(path))) for path in sorted(found.seen.settings_files)]
    for store in found.stores:
        reader = FORMATS[store.format].reader
        for folder, subfolders, names in os.walk(store.root):
            prefix = folder[len(str(store.root)) + 1 :].replace(os.sep, "/")
            prefix += "/" if prefix else ""
            subfolders[:] = sorted(
                n for n in subfolders if n not in SKIPPED_FOLDERS and reader.enters(store, prefix + n)
            )
            for name in sorted(names):
                if reader.wants(store, prefix + name):
                    marks.append((folder, name, _stamp(os.path.join(folder, name))))
    return hash(tuple(marks))


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
