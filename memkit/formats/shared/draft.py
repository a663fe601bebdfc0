"""Edits held in memory over a snapshot. Each later step sees what the earlier ones did."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from memkit.errors import RefusedError
from memkit.formats import FORMATS
from memkit.formats.shared.exposure import refuse_exposure
from memkit.formats.shared.reader import is_markdown
from memkit.markdown.links import with_definitions
from memkit.model import checks
from memkit.model.contents import Contents, File, known_secrets
from memkit.model.record import Record
from memkit.model.store import Store
from memkit.secrets.finder import find_secrets
from memkit.secrets.known import KnownSecrets
from memkit.storage.files import files_below, read_if_present
from memkit.text.encoding import is_utf16, rewrite
from memkit.text.groups import grouped
from memkit.text.jsontext import unescape
from memkit.text.limits import UnreadableError

Mode = Literal["write", "publish", "append"]
"""`publish` creates a file that is never changed again; `append` adds `after` to whatever is there."""


@dataclass(frozen=True)
class Edit:
    store: Store
    path: str
    mode: Mode
    before: bytes | None
    after: bytes | None


def refuse_read_only(store: Store) -> None:
    if store.read_only:
        raise RefusedError(f"{store.name} cannot be written: {store.read_only}.")


def is_damaged(file: File) -> bool:
    unread = not file.readable or any(problem.is_of(checks.unreadable) for problem in file.problems)
    return unread or ("<<<<<<<" in file.text and re.search(r"(?m)^<{7} ", file.text) is not None)


class Draft:
    def __init__(
        self,
        stores: Mapping[str, Contents],
        role: str,
        agent: str,
        guard: Callable[["Draft", Store, str], None],
    ) -> None:
        self.stores = stores
        self.role = role
        self.agent = agent
        self._guard = guard
        self.now = datetime.now(UTC).replace(microsecond=0)
        self.previews = False
        """Read-only stores are edited too, to be shown. Applying is still refused."""
        self.edits: dict[tuple[str, str], Edit] = {}
        self._read: dict[tuple[str, str], tuple[Edit, File]] = {}
        self.given_ids: list[str] = []
        """Ids that the user has set aside for new records, where the owning tool counts them."""
        self.made_for: dict[tuple[str, str], str] = {}
        """The uid of the record for which each new file was made, where one step serves several."""
        self.moved_stores: set[str] = set()
        self.new_stores: set[str] = set()
        """The names that stand for folders to which stores move, and that were not loaded."""
        self._ids: dict[File, dict[str, list[Record]]] = {}
        self._last_number: dict[tuple[str, str], int] = {}
        self._undo: list[tuple[tuple[str, str], Edit | None]] = []

    @property
    def today(self) -> str:
        return f"{self.now:%Y-%m-%d}"

    @contextmanager
    def step(self, must_stay_private: Record | None = None) -> Iterator[list[str]]:
        """Make the edits of a block one step, which leaves no trace if it is refused.

        The list is then filled with the paths that it changed.
        """
        mark = len(self._undo)
        paths: list[str] = []
        try:
            yield paths
            touched = dict(reversed(self._undo[mark:]))
            paths += sorted(path for _, path in touched)
            if must_stay_private:
                refuse_exposure(self, must_stay_private, touched)
        except BaseException:
            self._last_number.clear()
            while len(self._undo) > mark:
                key, earlier = self._undo.pop()
                if earlier is None:
                    self.edits.pop(key, None)
                else:
                    self.edits[key] = earlier
            raise

    @contextmanager
    def watching(self) -> Iterator[list[Edit]]:
        """Watch the edits of a block. The list is then filled with one edit for each file."""
        mark = len(self._undo)
        done: list[Edit] = []
        yield done
        for (name, path), earlier in dict(reversed(self._undo[mark:])).items():
            store = self.stores[name].store
            now = self.edits.get((name, path))
            if now and now.mode == "append":
                done.append(
                    replace(now, after=(now.after or b"")[len(earlier.after or b"") if earlier else 0 :])
                )
            else:
                if earlier:
                    before = earlier.after
                elif now:
                    before = now.before
                else:
                    before = self.data(store, path)
                done.append(Edit(store, path, "write", before, self.data(store, path)))

    def store_of(self, record: Record) -> Store:
        return self.stores[record.store].store

    def data(self, store: Store, path: str) -> bytes | None:
        """Return a file's bytes as they now are.

        Files that are not memory, such as an outbox, are not in the snapshot and come from disk.
        """
        edit = self.edits.get((store.name, path))
        if edit and edit.mode != "append":
            return edit.after
        file = self.stores[store.name].files.get(path)
        is_memory = FORMATS[store.format].reader.covers(store, path)
        if file:
            data = file.data
        elif is_memory:
            data = None
        else:
            data = read_if_present(store.root / path)
        if edit is None:
            return data
        ended = data.rstrip(b"\n") + b"\n" if data else b""
        return ended + (edit.after or b"")

    def file(self, store: Store, path: str) -> File | None:
        key = (store.name, path)
        edit = self.edits.get(key)
        if edit is None:
            return self.stores[store.name].files.get(path)
        if edit.after is None:
            return None
        if key not in self._read or self._read[key][0] is not edit:
            self._read[key] = (
                edit,
                FORMATS[store.format].reader.read_file(store, path, self.data(store, path) or b""),
            )
        return self._read[key][1]

    def records(self, store: Store, path: str) -> list[Record]:
        """List a file's records as they now are. There are none if the file is not there."""
        file = self.file(store, path)
        return file.records if file else []

    def text(self, store: Store, path: str) -> str:
        file = self.file(store, path)
        if file and is_damaged(file):
            raise RefusedError(
                f"{store.root / path} is damaged, so it is left alone. `memkit check` says how to mend it."
            )
        return file.text if file else ""

    def files(self, store: Store) -> list[File]:
        paths = {*self.stores[store.name].files, *(path for name, path in self.edits if name == store.name)}
        return [file for path in sorted(paths) if (file := self.file(store, path))]

    def contents(self, store: Store) -> Contents:
        """Return the store as it would be read once the edits are written."""
        if all(name != store.name for name, _ in self.edits):
            return self.stores[store.name]
        files = {file.path: file for file in self.files(store)}
        return FORMATS[store.format].reader.settled(replace(self.stores[store.name], files=files))

    def find(self, record: Record) -> Record | None:
        """Return the record where it is now: earlier steps may have moved its lines."""
        if (record.store, record.path) not in self.edits:
            return record
        file = self.file(self.store_of(record), record.path)
        if file is None:
            return None
        if file not in self._ids:
            # Repeats are numbered afresh after each step, so the heading is the better guide.
            self._ids[file] = grouped((key, other) for other in file.records for key in _guides(other))
        twins = next(filter(None, map(self._ids[file].get, _guides(record))), None)
        if not twins:
            return None
        return twins[-1].but(withheld=record.withheld)

    def current(self, record: Record) -> Record:
        found = self.find(record)
        if found:
            return found
        raise RefusedError(
            f"{record.uid} was already moved, removed or reworded by an earlier step of this plan."
        )

    def free_path(self, store: Store, stem: str, separator: str = "-") -> str:
        """Return a markdown path that nothing has, also on a disk that ignores case."""
        for number in range(self._last_number.get((store.name, stem), 1), 1_000_000):
            self._last_number[store.name, stem] = number
            path = f"{stem}{separator}{number}.md" if number > 1 else f"{stem}.md"
            taken = (
                self.data(store, path) is not None or self.data(store, path.upper()[:-2] + "md") is not None
            )
            if not taken and ((store.name, path) in self.edits or not os.path.lexists(store.root / path)):
                return path
        raise AssertionError(stem)

    def write(self, store: Store, path: str, text: str, *, keep_encoding: bool = True) -> None:
        """Replace a file's text. A link's definition stays for as long as the text uses it."""
        old = self.data(store, path)
        old_text = self.text(store, path)
        if is_markdown(path):
            text = with_definitions(text, old_text)
        self._refuse_secrets(store, path, text, old_text)
        try:
            data = rewrite(old, text) if old and keep_encoding else text.encode()
        except UnreadableError as error:
            raise RefusedError(f"{store.root / path} was not changed: {error}. {error.fix}") from None
        self.put(store, path, "write", data)

    def publish(self, store: Store, path: str, text: str) -> None:
        self._refuse_secrets(store, path, text)
        if self.data(store, path) not in (None, text.encode()):
            raise RefusedError(f"{store.root / path} exists, and is never replaced. Choose another name.")
        if self.data(store, path) is None:
            self.put(store, path, "publish", text.encode())

    def append(self, store: Store, path: str, line: str) -> None:
        self._refuse_secrets(store, path, line)
        file = self.stores[store.name].files.get(path)
        edit = self.edits.get((store.name, path))
        if file and is_utf16(file.data):
            raise RefusedError(
                f"{store.root / path} is not UTF-8, so a new line would damage it. Save it as UTF-8."
            )
        self.put(store, path, "append", ((edit.after or b"") if edit else b"") + line.encode() + b"\n")

    @cached_property
    def _known_secrets(self) -> KnownSecrets:
        return known_secrets(self.stores.values())

    def _refuse_secrets(self, store: Store, path: str, text: str, old: str = "") -> None:
        """Refuse text with a secret, or with a piece of one, which would no longer be recognised once it stood
        alone.
        """
        refuse_secrets(store, path, text, old)
        if len(self._known_secrets.spans(text)) > len(self._known_secrets.spans(old)):
            raise _holds_secret(store, "found elsewhere in this memory")

    def delete(self, store: Store, path: str) -> None:
        self.put(store, path, "write", None)

    def move_record(self, record: Record, target: str) -> None:
        """Give a record that is a whole file another path."""
        store = self.store_of(record)
        path = record.path
        self.made_for[store.name, target] = record.uid
        if self.data(store, target) is not None:
            raise RefusedError(f"{store.root / target} already exists. Rename one of the two files first.")
        self.put(store, target, "write", self.data(store, path))
        self.delete(store, path)

    def move_store(self, store: Store, root: Path, index: str) -> None:
        """Move every file of a store, memory or not, to another folder. An `index` that is there gains its lines."""
        target = next(
            (contents.store for contents in self.stores.values() if contents.store.root == root), None
        )
        if target is None:
            target = replace(store, root=root, name=root.parent.name)
            self.stores = {**self.stores, target.name: FORMATS[store.format].reader.read_store(target)}
            self.new_stores.add(target.name)
        self.moved_stores.add(store.name)
        paths = {path.relative_to(store.root).as_posix() for path in files_below(store.root)}
        for path in sorted(paths | {file.path for file in self.files(store)}):
            data = self.data(store, path)
            there = self.data(target, path)
            if data is None:
                continue
            if there in (None, data):
                self.put(target, path, "write", data)
            elif path == index:
                self.write(target, path, f"{self.text(target, path).rstrip()}\n\n{self.text(store, path)}")
            else:
                raise RefusedError(
                    f"{root} already has a different {path}. Rename one of the two files first."
                )
            self.delete(store, path)

    def put(self, store: Store, path: str, mode: Mode, data: bytes | None) -> None:
        if (
            path.startswith("/")
            or re.search(r"[\\\0:]" if os.name == "nt" else r"\0", path)
            or {"", "..", ".git"} & set(path.split("/"))
        ):
            raise RefusedError(f"{path!r} is not a path inside {store.name}.")
        if not self.previews:
            refuse_read_only(store)
        self._guard(self, store, path)
        key = (store.name, path)
        earlier = self.edits.get(key)
        if earlier:
            before = earlier.before
        elif mode == "append":
            before = None
        else:
            before = self.data(store, path)
        self._undo.append((key, earlier))
        if data == before:
            self.edits.pop(key, None)
        else:
            self.edits[key] = Edit(store, path, earlier.mode if earlier else mode, before, data)


def _guides(record: Record) -> list[str]:
    return [f"{record.id}\n{record.scope}", f"{record.base_id}\n{record.scope}", record.id, record.base_id]


def refuse_secrets(store: Store, path: str, text: str, old: str = "") -> None:
    """Refuse text with a new secret.

    A secret that the file already had does not block the edit that may be removing another.
    """
    if path.endswith((".json", ".jsonl")):
        text = unescape(text)
        old = unescape(old)
    for found in find_secrets(text):
        value = text[found.start : found.end]
        if text.count(value) > old.count(value):
            raise _holds_secret(store, found.kind)


def _holds_secret(store: Store, kind: str) -> RefusedError:
    return RefusedError(
        f"The text for {store.name} holds what looks like a credential ({kind}), so nothing was "
        "written. Name the variable or vault entry that holds it instead."
    )
