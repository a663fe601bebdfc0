"""Files that were read before in this process, so that a preview parses only what has changed."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from contextvars import ContextVar

from memkit.model.contents import File
from memkit.model.store import Store
from memkit.storage.cache import set_to

KeptFiles = dict[str, tuple[str, list[File]]]
"""By their store's name, with the `Reader.identity` that they were read under."""
_kept: ContextVar[KeptFiles | None] = ContextVar("kept", default=None)


def keeping_files(kept: KeptFiles) -> AbstractContextManager[None]:
    return set_to(_kept, kept)


def reread(
    store: Store, identity: Callable[[Store], str], read: Callable[[Store, dict[str, File]], Iterable[File]]
) -> list[File]:
    """`read` is given the earlier files that still hold if their bytes are the same."""
    if (kept := _kept.get()) is None:
        return list(read(store, {}))
    now, (then, earlier) = identity(store), kept.get(store.name, ("", []))
    # One that could not be opened has no data either.
    files = list(read(store, {file.path: file for file in earlier if file.data} if then == now else {}))
    kept[store.name] = now, files
    return files
