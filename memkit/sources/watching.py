"""Notice that memory changed on disk, without reading it."""

import os
from dataclasses import replace

from memkit.claims.verdict_file import private_file, team_file, top_of
from memkit.formats import FORMATS
from memkit.git.locations import head_files, work_tree
from memkit.sources.loading import find_stores, local_part
from memkit.sources.snapshot import Request


def fingerprint(request: Request) -> int:
    """Make a number that differs when a local store or its verdicts change, or its repository gets a commit.

    Remote sources are not polled.
    """
    request = local_part(request)
    found = find_stores(replace(request, allow_missing=True))
    marks: list[object] = [repr(request.settings)]
    marks += [(path, stamp(os.path.realpath(path))) for path in sorted(found.seen.settings_files)]
    # A search meets one store many times, as at each of its instruction files.
    stores = {(s.format, s.root, s.scope): s for s in found.stores}.values()
    for top in sorted({top for store in stores if (top := work_tree(store.root))}):
        # Asking git would start a process for each repository, every second.
        marks += [stamp(str(path)) for path in head_files(top)]
    for top in sorted(set(map(top_of, stores))):
        marks += [stamp(str(path)) for path in (team_file(top), private_file(top))]
    for store in stores:
        paths = sorted(path for path, _ in FORMATS[store.format].reader.paths(store))
        root = str(store.root)
        marks += [(root, path, stamp(f"{root}/{path}")) for path in paths]
    return hash(tuple(marks))


def stamp(path: str) -> tuple[int, ...] | None:
    """Return what changes when a file does.

    On POSIX, `ctime` also tells of new permissions, and of a write whose `mtime` was set back.
    """
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
