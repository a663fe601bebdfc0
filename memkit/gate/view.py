"""Makes the public view: a snapshot of copies, with private rows gone and the rest masked."""

from dataclasses import replace
from functools import cache

from memkit.git.repository import Repository
from memkit.model.contents import Contents, File
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.sources.masking import PublicMasker
from memkit.sources.snapshot import Snapshot
from memkit.text.groups import grouped


def view_of(admitted: Snapshot, whole: Snapshot, mask: PublicMasker) -> tuple[Snapshot, int]:
    """Return the view, and how many of its records had something masked.

    `admitted` is `whole` with what the audience can read made public. Such a record still says why it is private.
    """
    # The loaded one remembers the names of all files.
    unasked = cache(lambda root: Repository(root))
    stores = []
    masked = 0
    for contents in admitted.stores:
        if contents.store.private:
            continue
        files = [file for file in contents.files.values() if not file.private]
        plain = [record for file in files for record in file.records if not record.private]
        changed = mask.records(contents)
        shown = [changed.get(record, record) for record in plain]
        masked += sum(record in changed for record in plain)
        if contents.store.is_admitted:
            shown = [_with_reason(after, whole.by_uid[b.uid]) for b, after in zip(plain, shown, strict=True)]
        by_path = grouped(zip((record.path for record in plain), shown, strict=True))
        repository = contents.store.repository
        store = _bare(contents.store, unasked(repository.root) if repository else None)
        copies = (_copy(file, store, by_path.get(file.path, []), mask) for file in files)
        stores.append(Contents(store, {file.path: file for file in copies}))
    request = replace(whole.request, sources=(), settings=None, stores=None)
    view = Snapshot(request, replace(whole.settings, sources=(), private=()), stores, is_view=True)
    view.left_out = len(whole.records) - len(view.records)
    return view, masked


def _with_reason(shown: Record, original: Record) -> Record:
    if not original.private:
        return shown
    return shown.but(withheld=original.withheld)


def _bare(store: Store, repository: Repository | None) -> Store:
    """Copy a store without what names private files."""
    return replace(
        store,
        private_globs=(),
        withheld_files={},
        withheld=None,
        other_bases=(),
        repository=repository,
        read_only="it is a public view; plan on the memory that it came from",
    )


def _copy(file: File, store: Store, records: list[Record], mask: PublicMasker) -> File:
    path = records[0].path if records else mask(file.path)
    data = mask.text(file).encode() if file.document else b""
    return File(store, path, data, records, document=file.document)
