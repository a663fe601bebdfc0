"""A copy of a snapshot's files that can be curated without touching the real ones."""

from dataclasses import replace
from pathlib import Path

from memkit.errors import RefusedError
from memkit.sources.snapshot import Request, Snapshot


def copy_stores(snapshot: Snapshot, folder: Path) -> Request:
    """Folders keep their places relative to each other, so that links between stores still hold."""
    if snapshot.origin:
        raise RefusedError("A public view has no files to copy. Copy the memory that it came from.")
    if folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty. Name a new folder for the copy.")
    stores = []
    for contents in snapshot.stores:
        store = contents.store
        root = folder.joinpath(*store.root.parts[1:])
        root.mkdir(parents=True, exist_ok=True)
        for file in contents.files.values():
            if file.data:
                (root / file.path).parent.mkdir(parents=True, exist_ok=True)
                (root / file.path).write_bytes(file.data)
        stores.append(replace(store, root=root, base=None, read_only=None, repository=None, commit=None))
    return Request(
        folder,
        (),
        local=snapshot.request.local,
        settings=replace(snapshot.settings, sources=()),
        stores=tuple(stores),
    )
