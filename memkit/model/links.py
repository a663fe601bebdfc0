"""Resolve what records point to, within a store and across stores."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import PurePath

from memkit.formats import FORMATS
from memkit.formats.shared.reader import Reader, is_markdown
from memkit.formats.shared.records import without_extension
from memkit.markdown.references import Reference, file_part, find_references, is_url
from memkit.model.contents import Contents, File
from memkit.model.record import Record
from memkit.text.fields import Fields
from memkit.text.groups import grouped


@dataclass(slots=True)
class Link:
    source: Record
    relation: str
    ref: str
    target: Record | None = None
    file: File | None = None
    """The file that it names, which may hold many records or none."""


@lru_cache(maxsize=1 << 16)
def fold_name(name: str) -> str:
    """Return a name with its case and its `-`, `_` and spaces folded."""
    return re.sub(r"[\s_-]+", "-", unicodedata.normalize("NFC", name).casefold().removesuffix(".md"))


@lru_cache(maxsize=1 << 16)
def _file_name_in(ref: str) -> str:
    """Return the name of the file that a reference ends in, with its accents composed."""
    return unicodedata.normalize("NFC", os.path.basename(os.path.normpath(file_part(ref))))


def _stems(file: File) -> list[str]:
    return list({file.stem, file.name, without_extension(file.path), file.path})


def _given_names(file: File) -> list[str]:
    """List the names that a note's fields give it."""
    notes = (Fields(record.meta) for record in file.records[:1] if record.shape == "file")
    return [name for f in notes for name in (f.text("name", "title"), *f.items("aliases", "alias")) if name]


class StoreLinks:
    """Resolves references against one store."""

    def __init__(self, contents: Contents, reader: Reader) -> None:
        self.contents = contents
        self.reader = reader

    @cached_property
    def _index(self) -> dict[str, Record]:
        return self.reader.index(self.contents)

    @cached_property
    def _names(self) -> dict[str, list[File]]:
        """The files by each of their names. An exact stem wins over a `name`, and both over a loose match."""
        files = [file for file in self.contents.files.values() if is_markdown(file.path)]
        stems = [(name, file) for file in files for name in file.once(_stems)]
        named = [(name, file) for file in files for name in file.once(_given_names)]
        loose = [[(fold_name(name), file) for name, file in claims] for claims in (named, stems)]
        return {name: found for claims in (*loose, named, stems) for name, found in grouped(claims).items()}

    @cached_property
    def _composed(self) -> dict[str, File]:
        """The files by their composed names, since macOS may hand out an accented letter as two characters."""
        files = self.contents.files
        return {unicodedata.normalize("NFC", path): files[path] for path in files if not path.isascii()}

    @cached_property
    def file_names(self) -> set[str]:
        """Most cited paths are the code's, and their last part is enough to tell."""
        return {unicodedata.normalize("NFC", file.name) for file in self.contents.files.values()}

    def by_id(self, ref: str) -> Record | None:
        return self._index.get(self.reader.reference_id(ref))

    def by_name(self, name: str, origin: str = "") -> File | None:
        """Find a file by name. Of several, it is a live one, and then the nearest to the file that names it."""
        name = name.partition("#")[0].strip()
        if not name or name.startswith(("./", "../")):
            if name:
                return self.by_path(origin, f"{name.removesuffix('.md')}.md")
            return self.file(origin)
        found = self._names.get(name) or self._names.get(fold_name(name))
        if not found and "/" in name:
            return self._by_partial_path(name, origin)
        if not found or len(found) == 1:
            return found[0] if found else None
        here = origin.split("/")[:-1]

        def distance(file: File) -> tuple[bool, int, int]:
            there = file.path.split("/")[:-1]
            shared = sum(1 for _ in takewhile(bool, map(str.__eq__, here, there)))
            return not any(record.live for record in file.records), -shared, len(there)

        return min(found, key=distance)

    def _by_partial_path(self, name: str, origin: str) -> File | None:
        """Find a file by a path from the naming file's folder, or else by the ending of just one file's path."""
        path = f"{name.removesuffix('.md')}.md"
        file = self.by_path(origin, path)
        if file:
            return file
        namesakes = self._names.get(path.rpartition("/")[2], ())
        ending = [file for file in namesakes if file.path.endswith(f"/{path}")]
        return ending[0] if len(ending) == 1 else None

    def by_path(self, origin: str, target: str, from_root: bool = False) -> File | None:
        if _file_name_in(target) not in self.file_names:
            return None
        path = file_part(target)
        file = self.file(os.path.normpath(os.path.join(os.path.dirname(origin), path)))
        return file or (self.file(path) if from_root else None)

    def file(self, path: str) -> File | None:
        path = path.replace("\\", "/")
        files = self.contents.files
        found = files.get(path) or files.get(self.reader.relocated(path))
        return found or (None if path.isascii() else self._composed.get(unicodedata.normalize("NFC", path)))

    def named_by(self, origin: str, reference: Reference) -> File | None:
        """Return the file that a reference probably means, even if a strict reader would not find it."""
        if reference.kind == "wikilink":
            return self.by_name(reference.target, origin)
        if is_url(reference.target) or reference.kind == "path":
            return None
        found = self.by_path(origin, reference.target, from_root=True)
        folder, _, name = file_part(reference.target).rpartition("/")
        if found is None and (not folder or folder.endswith(self.contents.store.root.name)):
            found = self.by_name(name, origin) if name else None
        return found


class Linker:
    def __init__(self, stores: Sequence[Contents]) -> None:
        self.stores = [StoreLinks(contents, FORMATS[contents.store.format].reader) for contents in stores]
        self._by_root = grouped((str(store.contents.store.root), store) for store in self.stores)
        self._around: dict[str, list[tuple[StoreLinks, int]]] = {}
        named = (store for store in self.stores if not store.contents.store.among_code)
        self._by_project = grouped((store.contents.store.project, store) for store in named)

    @cached_property
    def _by_uid(self) -> dict[str, Record]:
        return {record.uid: record for store in self.stores for record in store.contents.records}

    @cached_property
    def _file_names(self) -> set[str]:
        return {name for store in self.stores for name in store.file_names}

    def links(self) -> list[Link]:
        return [
            link
            for store in self.stores
            for record in store.contents.records
            for link in self.links_of(store, record)
        ]

    def named_by(self, store: StoreLinks, origin: str, reference: Reference) -> File | None:
        """Return the file that a reference probably means, in any store."""
        if reference.kind != "wikilink" and (file := self._on_disk(store, origin, reference.target)):
            return file
        file = store.named_by(origin, reference)
        if file is None and reference.kind == "wikilink":
            target = self._by_uid.get(reference.target)
            owner = next(
                (s.contents for s in self.stores if target and s.contents.store.name == target.store), None
            )
            if target and owner and not target.private:
                return owner.files[target.path]
            return self._in_project(store.contents.store.project, reference.target)
        return file

    def links_of(self, store: StoreLinks, record: Record) -> Iterator[Link]:
        for relation, ref in record.cites:
            target = store.by_id(ref) or self._by_uid.get(ref)
            if target or ("." not in ref and "%" not in ref) or not file_part(ref).endswith(".md"):
                file = None
            else:
                file = self._on_disk(store, record.path, ref)
            yield _link(record, relation, ref, file) if file else Link(record, relation, ref, target)
        for kind, ref in find_references(record.text):
            if kind == "wikilink":
                if ref.startswith("#"):
                    continue
                file = store.by_name(ref, record.path) or self._in_project(record.project, ref)
                link = _link(record, kind, ref, file)
                link.target = link.target or self._by_uid.get(ref)
                yield link
            elif kind == "link":
                if ref and not ref.startswith("#"):
                    yield _link(
                        record, kind, ref, None if is_url(ref) else self._on_disk(store, record.path, ref)
                    )
            else:
                file = store.by_path(record.path, ref, from_root=True) or self._on_disk(
                    store, record.path, ref
                )
                if file is None and (target := store.by_id(ref)):
                    yield Link(record, "source", ref, target)
                elif (file or "/" in ref) and (file is None or file.path != record.path):
                    yield _link(record, "link" if file and record.kind == "pointer" else "source", ref, file)

    def _in_project(self, project: str, name: str) -> File | None:
        """Find the one file of this name in a project's stores, since its subagents name each other's notes."""
        found = [file for store in self._by_project.get(project, ()) if (file := store.by_name(name))]
        return found[0] if len(found) == 1 else None

    def _on_disk(self, store: StoreLinks, origin: str, ref: str) -> File | None:
        if _file_name_in(ref) not in self._file_names:
            return None
        file = store.by_path(origin, ref)
        if file:
            return file
        place = store.contents.store
        for start in (os.path.join(place.root, os.path.dirname(origin)), place.base):
            if start is not None and (
                file := self._at(os.path.normpath(os.path.join(start, file_part(ref))))
            ):
                return file
        return None

    def _at(self, path: str) -> File | None:
        for store, start in self._stores_around(os.path.dirname(path)):
            file = store.file(path[start:])
            if file:
                return file
        return None

    def _stores_around(self, folder: str) -> list[tuple[StoreLinks, int]]:
        """List the stores at or above a folder, the nearest first, each with where its own paths start."""
        if folder not in self._around:
            places = (str(place) for place in (PurePath(folder), *PurePath(folder).parents))
            stores = ((store, len(place) + 1) for place in places for store in self._by_root.get(place, ()))
            self._around[folder] = list(stores)
        return self._around[folder]


def _link(source: Record, relation: str, ref: str, file: File | None) -> Link:
    """Make a link to a file. One to a document leads to its first record."""
    return Link(source, relation, ref, file.records[0] if file and file.records else None, file)


def cited_events(links: Iterable[Link]) -> set[Record]:
    """Return the events that something curated cites."""
    return {
        link.target
        for link in links
        if link.target and link.target.is_event and not link.source.is_event and link.source.category != "log"
    }
