"""`init` and `undo`."""

from dataclasses import replace
from pathlib import Path

from memkit.api.loading import request_for
from memkit.curate.scaffold import scaffold
from memkit.curate.undo import preview_undo, undo_last
from memkit.git.locations import work_tree
from memkit.sources.loading import find_stores, local_part
from memkit.sources.snapshot import Request
from memkit.storage.folders import StrPath, user_path


def init(format: str | None = None, folder: StrPath = ".", *, project: str | None = None) -> list[Path]:
    """Scaffold an empty store and a memkit.toml, overwriting nothing. Returns the files that it created.

    Args:
        format: The store's format. Without one, only memkit.toml is written.
        folder: The project's folder, or for `oacp` the home.
        project: For `oacp`, a project whose four files are added.

    >>> memkit.init("oacp", "team", project="billing")
    """
    return scaffold(user_path(folder).resolve(), format, project)


def undo(*sources: StrPath, nearby: bool = False, dry_run: bool = False) -> list[str]:
    """Undo the last apply, unless a file has changed since. Returns what was taken back.

    An append is undone by a retraction.

    Args:
        *sources: Take the last apply to these sources' stores, if they have had one.
        nearby: The same, for the stores of the project that you are in.
        dry_run: Write nothing. The first item returned is then the diff.

    >>> memory.scratch().suggest().apply()
    >>> memkit.undo()
    """
    folder_sets = _store_folder_sets(request_for(sources)) if sources or nearby else []
    return (preview_undo if dry_run else undo_last)(folder_sets)


def _store_folder_sets(request: Request) -> list[set[Path]]:
    """Return the folders of the stores that a request means: this project's own, then all that it finds."""
    local = replace(local_part(request), allow_missing=not request.sources)
    stores = find_stores(local).stores
    if request.sources:
        return [{store.root for store in stores}]
    top = work_tree(request.here) or request.here
    own = [*find_stores(replace(request, project_only=True)).stores, *stores]
    inside = {store.root for store in own if store.root.is_relative_to(top) or store.base == top}
    return [inside, {store.root for store in own if not store.personal}]
