"""A copy of a snapshot's files that can be curated without touching the real ones."""

from dataclasses import replace
from pathlib import Path

from memkit.formats import checks
from memkit.formats.contents import File
from memkit.sources.snapshot import Request, Snapshot


def copy_stores(snapshot: Snapshot, folder: Path) -> Request:
    """Folders keep their places relative to each other, so that links between stores still hold."""
    if folder.exists() and any(folder.iterdir()):
        raise FileExistsError(f"{folder} is not empty. Name a new folder for the copy.")
    stores = []
    for name in snapshot.by_name:
        contents = snapshot.whole.by_name[name]
        root = folder.joinpath(*contents.store.root.parts[1:])
        root.mkdir(parents=True, exist_ok=True)
        for file in contents.files.values():
            if data := file.data if snapshot.origin is None else _public_data(snapshot, file):
                path = root / (snapshot.mask(file.path) if snapshot.origin else file.path)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
        for link, target in (
            (root / inner, to) for inner, to in contents.links.items() if not snapshot.origin
        ):
            if (link.parent / target).resolve().is_relative_to(root) and not link.exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)
        base = root if contents.store.among_code else None
        stores.append(
            replace(contents.store, root=root, base=base, read_only=None, repository=None, commit=None)
        )
    settings = replace(snapshot.settings, sources=())
    return Request(folder, local=snapshot.request.local, settings=settings, stores=tuple(stores))


def _public_data(snapshot: Snapshot, file: File) -> bytes:
    hidden = file.private_lines()
    if (
        file.private
        or (hidden and file.path.endswith(".json"))
        or any(p.is_of(checks.unreadable) for p in file.problems)
    ):
        return b""
    lines = enumerate(snapshot.mask.text(file).split("\n"), 1)
    return "\n".join(line for number, line in lines if number not in hidden).encode()
