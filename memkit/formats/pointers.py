"""An index line tells of the file that it points to, so it is public only if that file is known to be."""

import html
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import unquote

from memkit.formats.contents import Contents, File
from memkit.formats.links import Linker, StoreLinks, fold_name
from memkit.formats.private_globs import is_hidden
from memkit.formats.reader import is_markdown
from memkit.formats.records import LEAD_IN, without_extension
from memkit.text import frontmatter
from memkit.text.blocks import split_blocks
from memkit.text.fields import Fields
from memkit.text.limits import MAX_FRONTMATTER
from memkit.text.markdown import definitions_in, labels_in
from memkit.text.references import (
    Reference,
    file_part,
    find_references,
    is_url,
)

_HREF = re.compile(r"""\bhref\s*=\s*["']?([^"'\s>]+)""", re.IGNORECASE)
_FILE_NAME = re.compile(r"(?<![\w.~/\\-])[\w.~/\\-]{0,300}\w\.(?:md|markdown)(?![a-z0-9])", re.I | re.ASCII)
_URL_OR_PATTERN = re.compile(
    r"\bhttps?://\S+|(?<!\S)\S{0,200}?(?:(?<!\*)\*(?!\*)|[>}$])[\w.-]{0,200}\.md\b|YYYY\S*"
)
# A topic can be named without its extension: set off in some way, or by a name that is no ordinary word.
_BARE_NAME = re.compile(r"(?:`|\*\*|\[\[|mem:)([\w /.-]{1,200})|(?<![\w-])(\w+(?:[_-]\w+)+)")
_ITEM_WITH_REFERENCE = re.compile(
    r"""^(?P<indent>[ \t]*+)(?P<first>(?:[-*+|]|\d+[.)])[ \t]+[*`@]*(?:\[|<a\ |mem:|[\w./-]+\.md\b).*)
    (?:\n++(?P=indent)[ \t]+\S.* | \n(?![-*+|\#\s\d]).+)*+  # and the lines that belong to it""",
    re.MULTILINE | re.VERBOSE,
)
_AFTER_PROSE = r"[^\x00-\u2fff][A-Za-z0-9][\x00-\x7f]*$"
# Projects name their documents in capitals, and agents do not name their notes so.
_PROJECT_DOCUMENT = re.compile(r"(?!USER|SOUL|IDENTITY|PRIVATE|PERSON|PEOPLE|PROFILE)[A-Z][A-Z_-]{3,}\.md")


def with_pointers_hidden(linker: Linker) -> list[Contents]:
    """In an index, that is any line. In another note, it is a list item that leads with a private file."""
    stores = []
    for links in linker.stores:
        targets, files = _Targets(linker, links), dict(links.contents.files)
        keys = links.reader.unpublished_keys
        for file in () if links.contents.store.private else links.contents.files.values():
            is_index = links.reader.is_index(file)
            if not (is_index or keys or targets.hidden_names):
                continue
            if file.private or not file.records or not is_markdown(file.path):
                continue
            lines = _lines_of_keys(file, keys) if keys else set()
            if is_index:
                lines |= _index_lines(file, targets)
            elif targets.hidden_names and not file.document and targets.names_hidden(file.text):
                items = _ITEM_WITH_REFERENCE.finditer(file.text)
                lines.update(*(_lines_of(item) for item in items if targets.names_hidden(item["first"])))
            if lines:
                files[file.path] = _hiding(file, lines)
        stores.append(
            links.contents if files == links.contents.files else replace(links.contents, files=files)
        )
    return stores


def _lines_of(found: re.Match[str]) -> range:
    first = found.string.count("\n", 0, found.start()) + 1
    return range(first, first + found[0].count("\n") + 1)


def _lines_of_keys(file: File, keys: tuple[str, ...]) -> set[int]:
    if file.document or file.records[0].meta.keys().isdisjoint(keys):
        return set()
    note = frontmatter.parse(file.text)
    spans = frontmatter.key_spans((note.head or "").split("\n"))
    return {note.head_line + n for key, start, end in spans if key in keys for n in range(start, end)}


def _hiding(file: File, lines: set[int]) -> File:
    records = [
        r.but(private=True) if file.document and not lines.isdisjoint(range(r.line, r.end_line + 1)) else r
        for r in file.records
    ]
    return file.but(records=records, hidden_lines=file.hidden_lines | lines)


def _index_lines(file: File, targets: "_Targets") -> set[int]:
    """A block is hidden whole, and so is all that stands under a heading that points somewhere."""
    text = file.text
    defined = definitions_in(text)
    labels = {
        label for label in defined if not targets.is_public(file, Reference("link", defined[label].target))
    }

    @cache
    def is_private(part: str) -> bool:
        uses_label = not labels.isdisjoint(labels_in(part))
        return uses_label or targets.names_private_or_unknown(file, part)

    note, lines = frontmatter.parse(text), text.split("\n")
    private, unjudged = set[int](), set(range(1, len(lines) + 1))
    label = ""
    for block in split_blocks(note.body, note.body_line):
        span = range(block.line, block.end_line + 1)
        unjudged.difference_update(span)
        # A line such as `**me.md**` heads what follows, as a heading would.
        is_label = block.kind == "paragraph" and LEAD_IN.fullmatch(block.text)
        label = block.text if is_label else "" if block.kind in ("heading", "rule") else label
        if any(map(is_private, (block.text, label, *block.headings))):
            private.update(span)
    return private | {number for number in unjudged if is_private(lines[number - 1])}


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", html.unescape(unquote(text))).replace("\\_", "_")


class _Targets:
    """What is known of the files that one store's lines may point to."""

    def __init__(self, linker: Linker, links: StoreLinks) -> None:
        self._linker, self._links, self._store = linker, links, links.contents.store

    @cached_property
    def hidden_names(self) -> set[str]:
        """Each way of naming a private file. One that cannot be read may be private, so it counts too."""
        names, files = set[str](), self._links.contents.files.values()
        for file in filter(_is_hidden, files):
            declared = [
                name
                for fields in (Fields(r.meta) for r in file.records if r.shape == "file")
                for name in (fields.text("name"), *fields.items("aliases"))
            ]
            names.update(
                fold_name(_folded(n)) for n in (without_extension(file.path), file.stem, *declared) if n
            )
        return names and names - {fold_name(_folded(file.path)) for file in files if not _is_hidden(file)}

    def names_hidden(self, text: str) -> bool:
        if not self.hidden_names:
            return False
        text = _folded(text)
        paths = [*_FILE_NAME.findall(text), *(file_part(r.target) for r in find_references(text))]
        named = [name for path in paths for name in (path, re.split(r"[/\\]", path)[-1])]
        named += [marked or compound for marked, compound in _BARE_NAME.findall(text)]
        return not self.hidden_names.isdisjoint(fold_name(name.strip()) for name in named)

    def names_private_or_unknown(self, file: File, text: str) -> bool:
        return self.names_hidden(text) or not all(self.is_public(file, ref) for ref in _references(text))

    def is_public(self, origin: File, reference: Reference) -> bool:
        path = file_part(_folded(reference.target)).removeprefix("file://")
        if not path or (is_url(path) and not path.startswith("mem:")):
            return True
        path = path.removeprefix("mem:")
        found = self._linker.named_by(self._links, origin.path, Reference(reference.kind, path))
        if found is not None and not found.store.among_code:
            return not _is_hidden(found)
        if reference.kind == "wikilink":
            return False
        if not is_markdown(path) and re.search(r"\.\w{1,8}$", path):
            return not is_hidden(self._store.private_globs, path)
        name = os.path.basename(path)
        for start in filter(None, (self._store.root / os.path.dirname(origin.path), self._store.base)):
            place = Path(os.path.normpath(start / path))
            if os.path.lexists(place) or place in self._tracked.get(name, ()):
                return self._is_project_file(place)
        if reference.kind == "mention" and _PROJECT_DOCUMENT.fullmatch(name):
            return True
        # Notes often give a path from a subfolder of the project.
        places = [place for place in self._tracked.get(name, ()) if place.as_posix().endswith(f"/{path}")]
        return bool(places) and all(map(self._is_project_file, places))

    @cached_property
    def _tracked(self) -> dict[str, list[Path]]:
        found, repository = defaultdict(list), self._store.repository
        for path in filter(is_markdown, repository.tracked) if repository else ():
            found[os.path.basename(path)].append(repository.root / path if repository else Path())
        return found

    def _is_project_file(self, place: Path) -> bool:
        """Whether it is one of the project's shared documents or folders, rather than memory that was not read."""
        store = self._store
        top = store.repository.root if store.repository else store.base
        if top is None or not place.is_relative_to(top) or os.path.islink(place):
            return False
        from_store = os.path.relpath(place, store.root)
        if is_hidden(store.private_globs, from_store) or is_hidden(store.private_globs, f"{from_store}/\0"):
            return False
        if os.path.isdir(place):
            return True
        inside, path = place.is_relative_to(store.root), place.relative_to(top).as_posix()
        if (inside and store.root != top) or re.search(r"(?i)memor[^/]*/|\.local\.", path):
            return False
        if store.repository and path not in store.repository.tracked:
            return False
        try:
            with open(place, "rb") as stream:
                return not self._links.reader.read_file(store, "a.md", stream.read(MAX_FRONTMATTER)).private
        except OSError:
            # A remote source has only its memory on disk.
            return store.read_only is not None and not inside


def _is_hidden(file: File) -> bool:
    return file.private or not file.readable


def _references(text: str) -> Iterator[Reference]:
    """Also those that markdown would not make a link of, since a reader understands them all the same."""
    parsed = find_references(text.replace("<!--", "").lstrip())
    yield from (ref for ref in parsed if ref.kind in ("link", "wikilink"))
    yield from (Reference("link", target) for target in _HREF.findall(text))
    prose = _URL_OR_PATTERN.sub(" ", re.sub(r"\]\([^()\n]*\)|\[\[[^\[\]\n]*\]\]", " ", _folded(text)))
    names = [ref.target for ref in find_references(prose) if ref.kind == "mention"]
    # Chinese and Japanese put no space before a name, so there only the parser's ASCII tail is sure to be one.
    names = [name for name in names if name.isascii() or not re.search(_AFTER_PROSE, name)]
    # A name with accents is found whole by the parser, and only by its tail here.
    tails = {tail for name in names for tail in _FILE_NAME.findall(name)}
    names += [name for name in _FILE_NAME.findall(prose) if name not in tails]
    yield from (Reference("mention", name) for name in names)
