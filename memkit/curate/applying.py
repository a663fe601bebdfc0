"""Write a set of edits, all or none, also if the process is killed halfway."""

import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from memkit.curate import journal
from memkit.curate.journal import Journal
from memkit.errors import ChangedError, MemkitError, RefusedError
from memkit.formats.shared.draft import Edit, refuse_read_only
from memkit.formats.shared.writer import writer_of
from memkit.git.operations import refuse_unfinished
from memkit.model.store import Store
from memkit.storage.files import read_if_present, write_atomically
from memkit.storage.folders import writable_state_folder
from memkit.storage.locks import Lock, holding, opened
from memkit.syncing.stores import policy_of
from memkit.text.words import digest, listing

_held = threading.local()


@contextmanager
def exclusively() -> Iterator[None]:
    """Hold the journal's lock, since one user's applies share one journal. A holder may enter again."""
    if getattr(_held, "journal", False):
        yield
        return
    with holding([Lock(writable_state_folder("journal") / "lock")], 600):
        _held.journal = True
        try:
            yield
        finally:
            _held.journal = False


def _stores(edits: Iterable[Edit]) -> list[Store]:
    return list({edit.store.name: edit.store for edit in edits}.values())


def _owner_locks(edits: Iterable[Edit]) -> list[Lock]:
    """List the owners' locks and those of the folders.

    Most owners have none, and other users have their own journals.
    """
    return [
        lock
        for store in _stores(edits)
        for lock in (Lock(store.root, "folder"), *writer_of(store).storage.locks(store))
    ]


def _place(edit: Edit) -> Path:
    return edit.store.root / edit.path


def commit(edits: Sequence[Edit], purpose: str, what: str = "", undoes: str = "") -> list[Edit]:
    """Write the edits, and return them as they were made. `what` describes them for a later undo."""
    for edit in edits:
        refuse_read_only(edit.store)
        _refuse_symlinks(edit)
    for policy in filter(None, map(policy_of, _stores(edits))):
        if policy.enabled():
            refuse_unfinished(policy.root)
    if not edits:
        recover()
        return []
    with exclusively(), ExitStack() as locks:
        recover(needed={edit.store.root for edit in edits})
        pending = journal.new_pending_path()
        try:
            locks.enter_context(holding(_owner_locks(edits)))
            summary = ""
            if what:
                summary = f"{datetime.now().astimezone():%Y-%m-%d %H:%M}, {what}"
            entry = _ordered(edits, purpose)._replace(summary=summary, undoes=undoes)
            journal.write(pending, entry)
        except OSError as error:
            raise MemkitError(f"Nothing was changed: {error}") from None
        appended = [_place(edit) for edit in entry.edits if edit.mode == "append"]
        lengths = {path: path.stat().st_size if path.is_file() else None for path in appended}
        try:
            _forward(pending, entry, range(len(entry.edits)))
        except (OSError, ChangedError) as error:
            try:
                _backward(pending, entry, lengths)
            except OSError:
                changed = listing([str(_place(edit)) for edit in entry.edits if _is_done(edit)])
                raise MemkitError(
                    f"The apply stopped halfway: {error}. Changed so far: {changed or 'nothing'}. "
                    "Mend that; the next write completes it."
                ) from None
            if isinstance(error, ChangedError):
                raise
            raise MemkitError(f"Nothing was changed: {error}") from None
        return list(entry.edits)


def _ordered(edits: Sequence[Edit], purpose: str) -> Journal:
    # Text is copied to its new place before it leaves the old one. What cannot be taken back comes last.
    order = sorted(
        edits, key=lambda e: (e.mode == "append", e.mode == "publish", e.after is None, e.before is not None)
    )
    ready = [checked for edit in order if (checked := _checked(edit, edits))]
    parents = {above for edit in ready for above in _place(edit).parents}
    return Journal(ready, purpose, sorted((str(p) for p in parents if not p.exists()), reverse=True))


def _refuse_symlinks(edit: Edit) -> None:
    if Path(os.path.realpath(_place(edit))) != _place(edit):
        raise RefusedError(
            f"{_place(edit)} is reached through a symlink, so it is not written. Put the file itself there."
        )


def _checked(edit: Edit, edits: Sequence[Edit]) -> Edit | None:
    """Return an edit if its file is as it was read, or None if it is already made.

    Appends need no check: they lose nothing, whatever others appended meanwhile.
    """
    if edit.mode == "append" or (now := read_if_present(_place(edit))) == edit.before:
        return edit
    if edit.mode == "publish" and edit.after:
        if now == edit.after:
            return None
        # Another agent used this name in the same second. Nothing else in the plan cites it, so it can change.
        path = writer_of(edit.store).storage.other_name(edit.path, digest(edit.after.decode()))
        is_cited = any(_place(edit).stem.encode() in (other.after or b"") for other in edits)
        if path and not is_cited and not (edit.store.root / path).exists():
            return replace(edit, path=path)
    raise _changed(edit)


def _changed(edit: Edit) -> ChangedError:
    return ChangedError(
        f"{_place(edit)} changed after it was read, so nothing was written. Reload, and plan again."
    )


def _is_done(edit: Edit) -> bool:
    now = read_if_present(_place(edit))
    if edit.mode == "append":
        return (edit.after or b"") in (now or b"")
    return now == edit.after


def _has_appended(entry: Journal) -> bool:
    return any(edit.mode == "append" and _is_done(edit) for edit in entry.edits)


def _stage(edit: Edit) -> Path:
    return writer_of(edit.store).storage.stage(_place(edit))


def _set(edit: Edit, data: bytes | None, at_last: Callable[[], object] = bool) -> None:
    if data is None:
        at_last()
        _place(edit).unlink(missing_ok=True)
    else:
        exclusive = edit.mode == "publish"
        write_atomically(_place(edit), data, exclusive=exclusive, stage=_stage(edit), when_staged=at_last)


def _note(pending: Path, word: str) -> None:
    """Note an apply's progress.

    `3?` says that edit 3 is staged, so it is made once its stage is gone. `3` says that it is made.
    """
    with open(journal.progress_path(pending), "a") as stream:
        stream.write(f"{word}\n")


def _last_look(pending: Path, edit: Edit, number: int) -> None:
    """Check a file just before it is replaced. Tools that take no lock may have written since the first check."""
    if read_if_present(_place(edit)) != edit.before:
        raise _changed(edit)
    if edit.after is not None:
        _note(pending, f"{number}?")


def _append(edit: Edit) -> None:
    """Append in place, because the owner's lock is on the file itself."""
    path = _place(edit)
    data = edit.after or b""
    existing = read_if_present(path) or b""
    torn = existing[existing.rfind(b"\n") + 1 :]
    present = set(existing.splitlines(keepends=True))
    missing = b"".join(line for line in data.splitlines(keepends=True) if line not in present)
    if torn:
        # A kill may have cut this very line short.
        if missing.startswith(torn):
            missing = missing[len(torn) :]
        else:
            missing = b"\n" + missing
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with opened(path, "ab") as stream:
            stream.write(missing)
            stream.flush()
            os.fsync(stream.fileno())
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _take_back_append(edit: Edit, length: int | None) -> None:
    """Cut a file back to its earlier length.

    The owner's lock is still held. A tool that ignores it may have appended too, and then nothing is cut.
    """
    added = (read_if_present(_place(edit)) or b"")[length or 0 :]
    if not (edit.after or b"").startswith(added.lstrip(b"\n")):
        raise OSError(f"{_place(edit)} has grown meanwhile")
    if length is None:
        _place(edit).unlink(missing_ok=True)
    elif added:
        with opened(_place(edit), "ab") as stream:
            stream.truncate(length)


def _derive(entry: Journal) -> None:
    for store in _stores(entry.edits):
        if store.root.is_dir():
            writer_of(store).storage.derive(store)


def _forward(pending: Path, entry: Journal, numbers: Iterable[int]) -> None:
    for number in numbers:
        edit = entry.edits[number]
        if edit.mode == "append":
            _append(edit)
        else:
            _set(edit, edit.after, partial(_last_look, pending, edit, number))
            _note(pending, str(number))
    _derive(entry)
    if entry.purpose == "apply":
        journal.keep_for_undo(pending, entry.roots)
        return
    if entry.purpose == "undo":
        journal.mark_undone(entry.undoes)
    pending.unlink()


def _backward(pending: Path, entry: Journal, lengths: Mapping[Path, int | None]) -> None:
    """Take back the edits that were made. `lengths` has the size that each file had before it was appended to."""
    had_appended = _has_appended(entry)
    for edit in reversed(entry.edits):
        if edit.mode != "append":
            if _is_done(edit):
                _set(edit, edit.before)
        elif _place(edit) in lengths:
            _take_back_append(edit, lengths[_place(edit)])
    if had_appended:
        with suppress(OSError):
            _derive(entry)
    remove_empty(entry.new_folders)
    pending.unlink()


def remove_empty(folders: Iterable[str]) -> None:
    for folder in folders:
        with suppress(OSError):
            os.rmdir(folder)


def recover(needed: Collection[Path] = ()) -> list[str]:
    """Settle each apply that was killed: complete it, or roll it back if a file has changed since.

    One that cannot be settled is told of. It is an error only for a write that has `needed` its stores.
    """
    messages = []
    for pending in journal.pending_paths():
        with exclusively():
            entry = journal.read(pending)
            if entry is None:
                continue
            present = {n: edit for n, edit in enumerate(entry.edits) if edit.store.root.is_dir()}
            try:
                with holding(_owner_locks(present.values())):
                    messages.append(_settle(pending, entry, list(present)))
            except OSError as error:
                messages.append(
                    f"An interrupted apply cannot be settled: {error}. Mend that, and run `memkit curate`."
                )
                if not entry.roots.isdisjoint(needed):
                    raise MemkitError(messages[-1]) from None
    return messages


def _settle(pending: Path, entry: Journal, numbers: list[int]) -> str:
    """Complete or roll back one interrupted apply.

    A file that someone has changed since is never overwritten, and no text is left without a home.
    """
    progress = set((read_if_present(journal.progress_path(pending)) or b"").decode().split())
    todo: list[int] = []
    blocked: list[Edit] = []
    built_on: list[Edit] = []
    for number in numbers:
        edit = entry.edits[number]
        was_made = str(number) in progress or (f"{number}?" in progress and not _stage(edit).exists())
        now = read_if_present(_place(edit))
        if edit.mode == "append" or now == edit.before:
            todo.append(number)
        elif now != edit.after and was_made:
            built_on.append(edit)
        elif now != edit.after:
            blocked.append(edit)
    # Stages go last: until the journal is settled, they are the evidence for the next try.
    if not blocked:
        _forward(pending, entry, todo)
        message = "An interrupted apply was completed."
    elif built_on or _has_appended(entry):
        pending.unlink()
        message = (
            f"An interrupted apply was left half done, because {_place(blocked[0])} and other files have "
            "changed since. No text was lost, but some may be there twice."
        )
    else:
        _backward(pending, entry, {})
        message = "An interrupted apply was rolled back, because one of its files has changed since."
    for number in numbers:
        _stage(entry.edits[number]).unlink(missing_ok=True)
    remove_empty(entry.new_folders)
    return message
