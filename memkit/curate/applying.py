"""Write a set of edits, all or none, also if the process is killed halfway."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from memkit.curate import journal
from memkit.curate.journal import Journal
from memkit.errors import ChangedError, MemkitError, RefusedError
from memkit.formats.draft import Edit, writer_of
from memkit.formats.model import Finding, Store
from memkit.text.files import read_if_present, write_atomically
from memkit.text.locks import Lock, holding
from memkit.text.words import digest

_held = threading.local()


@contextmanager
def exclusively() -> Iterator[None]:
    """One apply at a time for each user, since they share one journal. A holder may enter again."""
    if getattr(_held, "journal", False):
        yield
        return
    folder = journal.pending_path().parent
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    with holding([Lock(folder / "lock")], 600):
        _held.journal = True
        try:
            yield
        finally:
            _held.journal = False


def _stores(edits: Iterable[Edit]) -> list[Store]:
    return list({edit.store.name: edit.store for edit in edits}.values())


def _owner_locks(edits: Iterable[Edit]) -> list[Lock]:
    return [lock for store in _stores(edits) for lock in writer_of(store).locks(store)]


def _place(edit: Edit) -> Path:
    return edit.store.root / edit.path


def commit(edits: Sequence[Edit], purpose: str) -> list[Edit]:
    """Returns the edits as they were made."""
    with exclusively():
        recover()
        if not edits:
            return []
        for edit in edits:
            _refuse_symlinks(edit)
        with holding(_owner_locks(edits)):
            # Deletions follow the copies that replace them. What cannot be taken back comes last.
            order = sorted(
                edits, key=lambda edit: (edit.mode == "append", edit.mode == "publish", edit.after is None)
            )
            ready = [checked for edit in order if (checked := _checked(edit, edits))]
            folders = {str(above) for edit in ready for above in _place(edit).parents if not above.exists()}
            entry = Journal(ready, purpose, sorted(folders, reverse=True))
            journal.write(journal.pending_path(), entry)
            try:
                _forward(entry)
            except OSError as error:
                if any(edit.mode == "append" and _is_done(edit) for edit in ready):
                    raise MemkitError(
                        f"The apply stopped halfway: {error}. Mend that; the next write completes it."
                    ) from None
                _backward(entry)
                raise MemkitError(f"Nothing was changed: {error}") from None
            return ready


def _refuse_symlinks(edit: Edit) -> None:
    if Path(os.path.realpath(_place(edit))) != _place(edit):
        raise RefusedError(
            f"{_place(edit)} is reached through a symlink, so it is not written. Put the file itself there."
        )


def _checked(edit: Edit, edits: Sequence[Edit]) -> Edit | None:
    """Appends need no check: they lose nothing, whatever others appended meanwhile."""
    if edit.mode == "append" or (now := read_if_present(_place(edit))) == edit.before:
        return edit
    if edit.mode == "publish" and edit.after:
        if now == edit.after:
            return None
        # Another agent used this name in the same second. Nothing else in the plan cites it, so it can change.
        stem = _place(edit).stem
        if edit.path.startswith("events/") and not any(
            stem.encode() in (other.after or b"") for other in edits
        ):
            renamed = replace(edit, path=f"events/{stem[:70].rstrip('-')}-{digest(edit.after.decode())}.md")
            if not _place(renamed).exists():
                return renamed
    raise ChangedError(
        f"{_place(edit)} changed after it was read, so nothing was written. Reload, and plan again."
    )


def _is_done(edit: Edit) -> bool:
    now = read_if_present(_place(edit))
    return (edit.after or b"") in (now or b"") if edit.mode == "append" else now == edit.after


def _set(edit: Edit, data: bytes | None) -> None:
    path = _place(edit)
    if data is None:
        path.unlink(missing_ok=True)
    else:
        write_atomically(
            path, data, exclusive=edit.mode == "publish", stage=writer_of(edit.store).stage(path)
        )


def _append(edit: Edit) -> None:
    """In place, because the owner's lock is on the file itself."""
    path, data = _place(edit), edit.after or b""
    existing = read_if_present(path) or b""
    torn = existing[existing.rfind(b"\n") + 1 :]
    missing = b"".join(line for line in data.splitlines(keepends=True) if line not in existing)
    if torn:
        # A kill may have cut this very line short.
        missing = missing[len(torn) :] if missing.startswith(torn) else b"\n" + missing
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "ab") as stream:
        stream.write(missing)
        stream.flush()
        os.fsync(stream.fileno())


def _forward(entry: Journal) -> None:
    for edit in entry.edits:
        if edit.mode == "append":
            _append(edit)
        elif read_if_present(_place(edit)) == edit.before:
            _set(edit, edit.after)
    for store in _stores(entry.edits):
        writer_of(store).derive(store)
    if entry.purpose == "apply":
        os.replace(journal.pending_path(), journal.last_path())
        return
    if entry.purpose == "undo":
        journal.last_path().unlink(missing_ok=True)
    journal.pending_path().unlink()


def _backward(entry: Journal) -> None:
    for edit in reversed(entry.edits):
        if edit.mode != "append" and _is_done(edit):
            _set(edit, edit.before)
    remove_empty(entry.new_folders)
    journal.pending_path().unlink()


def remove_empty(folders: Iterable[str]) -> None:
    for folder in folders:
        with suppress(OSError):
            os.rmdir(folder)


def recover() -> str | None:
    """Settle an apply that was killed: complete it, or roll it back if a file has changed since."""
    if not journal.pending_path().exists():
        return None
    with exclusively():
        if (entry := journal.read(journal.pending_path())) is None:
            return None
        entry = entry._replace(edits=[edit for edit in entry.edits if edit.store.root.is_dir()])
        with holding(_owner_locks(entry.edits)):
            for edit in entry.edits:
                writer_of(edit.store).stage(_place(edit)).unlink(missing_ok=True)
            changed = any(
                e.mode != "append" and read_if_present(_place(e)) not in (e.before, e.after)
                for e in entry.edits
            )
            if changed and not any(edit.mode == "append" and _is_done(edit) for edit in entry.edits):
                _backward(entry)
                return "An interrupted apply was rolled back, because one of its files has changed since."
            _forward(entry)
            return "An interrupted apply was completed."


def unfinished(stores: Iterable[Store]) -> list[Finding]:
    """Reading changes nothing, so a load only tells of an interrupted apply."""
    try:
        entry = journal.read(journal.pending_path())
    except (MemkitError, OSError):
        return []
    roots = {edit.store.root for edit in entry.edits} if entry else set()
    message, fix = (
        "an apply was interrupted, so these files may be half changed",
        "Run `memkit curate`; any write settles it.",
    )
    return [
        Finding("unfinished-apply", "warning", s.name, None, None, message, fix, private=True)
        for s in stores
        if s.root in roots
    ]
