"""Records and texts with their secrets, and for outsiders their local paths, replaced."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from memkit.formats import FORMATS
from memkit.formats.shared.reader import is_markdown
from memkit.markdown.plain_text import headline
from memkit.model.contents import Contents, File, known_secrets
from memkit.model.record import Record
from memkit.secrets.finder import MASK, find_secrets, mask_secrets
from memkit.secrets.home_paths import mask_home_paths
from memkit.secrets.known import KnownSecrets, mask_by_line
from memkit.storage.cache import cache_key, is_cache_open, recall

_TEXTS = ("kind", "author", "title", "summary", "body", "tags", "meta")
_NAMES = ("id", "uid", "path", "project")


class SecretMasker:
    """Hides what looks like a secret, and what was found to be one anywhere in these stores."""

    def __init__(self, stores: Sequence[Contents]) -> None:
        self._stores = {contents.store.name: contents for contents in stores}
        self._files: dict[File, dict[str, Record]] = {}
        self._paths: dict[str, str] = {}

    @cached_property
    def _known(self) -> KnownSecrets:
        return known_secrets(self._stores.values())

    def __call__(self, text: str) -> str:
        return self._known.mask(mask_secrets(text))

    def value(self, value: Any, key: str = "") -> Any:
        if isinstance(value, str):
            # `"password": "..."` is a secret by its key alone.
            labelled = key and not find_secrets(value) and find_secrets(f"{key}: {value[:400]}")
            return MASK if labelled else self(value)
        if isinstance(value, dict):
            return {self(name): self.value(item, name) for name, item in value.items()}
        if not isinstance(value, list | tuple):
            return value
        return type(value)(self.value(item, key) for item in value)

    def text(self, file: File) -> str:
        """Mask a whole file, and keep every line in its place."""
        return self(mask_by_line(self._shown(file)))

    def record(self, record: Record) -> Record:
        """Mask a record. One with nothing to hide is returned as the very same object."""
        file = self._stores[record.store].files[record.path]
        if file not in self._files:
            work = partial(self._changed_in, file)
            if is_cache_open():
                self._files[file] = recall("masked", (self.key, file.key), dict[str, Record], work)
            else:
                self._files[file] = work()
        return self._files[file].get(record.uid, record)

    def records(self, contents: Contents) -> dict[Record, Record]:
        """Return each of a store's records that has something to hide, with its masked form.

        Few have, and the cache knows which.
        """
        records = contents.records

        def to_mask() -> list[int]:
            return [number for number, record in enumerate(records) if self.record(record) is not record]

        numbers = contents.recall("to mask", (self.key,), list[int], to_mask)
        return {records[number]: self.record(records[number]) for number in numbers}

    def _changed_in(self, file: File) -> dict[str, Record]:
        return {record.uid: shown for record, shown in self._masked(file) if shown is not record}

    @cached_property
    def key(self) -> bytes:
        """A hash of all that decides what is masked, besides the text itself."""
        return cache_key("masker", self._rules)

    @property
    def _rules(self) -> str:
        return repr(self._known.values)

    def path(self, path: str) -> str:
        """Mask a path. The result is kept, since each record of a file asks for it."""
        if path not in self._paths:
            self._paths[path] = self(path)
        return self._paths[path]

    def _shown(self, file: File) -> str:
        return file.text

    def _is_affected(self, file: File) -> bool:
        return bool(
            file.hidden_lines or file.secrets or (self._known.values and self._known.spans(file.text))
        )

    def _masked(self, file: File) -> Iterable[tuple[Record, Record]]:
        """Pair each of a file's records with its masked form.

        Markdown is masked whole and read again, so that no title, cell or piece is made from a secret.
        """
        if not (file.document or is_markdown(file.path)) or not (
            self._is_affected(file) or self.path(file.path) != file.path
        ):
            return [(record, self._by_field(record)) for record in file.records]
        text = self._known.mask(mask_by_line(self._shown(file)))
        reader = FORMATS[file.store.format].reader
        path = self._known.mask(mask_secrets(file.path))
        again = {r.line: r for r in reader.read_file(file.store, path, text.encode()).records}
        return [(r, self._by_field(_with_text_of(r, again.get(r.line)))) for r in file.records]

    def _is_clean(self, record: Record) -> bool:
        """Tell, by one look at all its text, whether a record has nothing to hide."""
        text = "\n".join([record.uid, record.title, record.summary, record.body, *_flat(record.meta, record)])
        return self(text) == text and self.path(record.path) == record.path

    def _by_field(self, record: Record) -> Record:
        if self._is_clean(record):
            return record
        fields = {name: self.value(getattr(record, name)) for name in (*_NAMES, *_TEXTS)}
        reason = record.withheld and record.withheld._replace(text=self(record.withheld.text))
        masked = record.but(**fields, cites=self.value(record.cites), withheld=reason)
        if record.titled or masked.text == record.text:
            return masked
        return masked.but(title=headline(masked.text))


def _with_text_of(record: Record, masked: Record | None) -> Record:
    if masked is None:
        return record.but(title=MASK, summary="", body=MASK, tags=(), meta={}, cites=())
    changes = {
        name: getattr(masked, name)
        for name in ("title", "summary", "body", "body_line", "tags", "meta", "cites")
    }
    if all(getattr(record, name) == changes[name] for name in changes):
        return record
    return record.but(**changes)


def _flat(value: Any, record: Record, key: str = "") -> list[str]:
    if isinstance(value, dict):
        return [text for name, item in value.items() for text in _flat(item, record, name) or [name]]
    if isinstance(value, list):
        return [text for item in value for text in _flat(item, record, key)]
    if isinstance(value, str) and value is not record.body:
        return [f"{key}: {value}"]
    return []


class PublicMasker(SecretMasker):
    """Hides secrets, private lines, where the stores are, and whose home folder it is."""

    def __init__(self, stores: Sequence[Contents], searched: Iterable[Path]) -> None:
        super().__init__(stores)
        places = {path: "<source>" for path in searched if path.is_dir()}
        for store in (contents.store for contents in stores):
            above = [store.base, store.repository.root if store.repository else None]
            places |= dict.fromkeys(filter(None, above), "<project>")
        places |= {
            c.store.root: "<store>" if c.store.private else f"<{c.store.name}>"
            for c in stores
            if not c.store.among_code
        }
        places |= dict.fromkeys((Path.home(), Path.home().resolve()), "~")
        self._names = {str(path): name for path, name in places.items() if len(path.parts) > 1}
        self._starts = {os.path.join(*Path(path).parts[:2]) for path in self._names}

    @property
    def _rules(self) -> str:
        return f"{super()._rules} {self._names}"

    @cached_property
    def _places(self) -> re.Pattern[str]:
        longest_first = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        return re.compile(rf"(?<![\w.~-])(?:{longest_first})(?![\w-])")

    def __call__(self, text: str) -> str:
        if "/" in text or "\\" in text:
            if any(start in text for start in self._starts):
                text = self._places.sub(lambda found: self._names[found[0]], text)
            text = mask_home_paths(text)
        return super().__call__(text)

    def text(self, file: File) -> str:
        """Mask a whole file. Private lines are blanked, so that the others keep their numbers."""
        return _blanked(super().text(file), file.private_lines())

    def _shown(self, file: File) -> str:
        # A document's private entries are records of their own, and the others must keep their places.
        if file.document:
            return file.text
        return _blanked(mask_by_line(file.text), file.hidden_lines)


def _blanked(text: str, lines: Collection[int]) -> str:
    if not lines:
        return text
    return "\n".join("" if number in lines else line for number, line in enumerate(text.split("\n"), 1))
