"""A copy of a snapshot's files that can be curated without touching the real ones."""

from dataclasses import replace
from pathlib import Path

from memkit.gate.gate import Gate
from memkit.model.contents import Contents
from memkit.sources.snapshot import Request, Snapshot


def copy_stores(whole: Snapshot, folder: Path, gate: Gate | None) -> Request:
    """Copy the stores into a folder.

    Folders keep their places relative to each other, so that links between stores still hold.
    With a `gate`, only what passes it is copied.
    """
    if folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty. Name a new folder for the copy.")
    shown = gate.view if gate else whole
    stores = []
    for contents in whole.stores:
        if contents.store.name not in shown.by_name:
            continue
        root = folder.joinpath(*contents.store.root.parts[1:])
        root.mkdir(parents=True, exist_ok=True)
        for file in contents.files.values():
            path, data = gate.file_copy(file) if gate else (file.path, file.data)
            if data:
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_bytes(data)
        if gate is None:
            _copy_links(contents, root)
        store = shown.by_name[contents.store.name].store
        base = root if store.among_code else None
        on_disk = replace(store, root=root, base=base, read_only=None, found_under=None, is_from_git=False)
        stores.append(replace(on_disk, repository=None, commit=None))
    settings = replace(shown.settings, sources=())
    return Request(folder, local=whole.request.local, settings=settings, stores=tuple(stores))


def _copy_links(contents: Contents, root: Path) -> None:
    for inner, target in contents.links.items():
        link = root / inner
        if (link.parent / target).resolve().is_relative_to(root) and not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(target)
