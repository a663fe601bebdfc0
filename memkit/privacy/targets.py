"""What is known of the files that a store's lines point to."""

import html
import os
import re
import unicodedata
from collections.abc import Collection
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import unquote

from memkit.formats.shared.finder import text_if_readable
from memkit.formats.shared.reader import is_markdown
from memkit.formats.shared.records import without_extension
from memkit.git.cached_log import recall_of_history
from memkit.git.command import GitError
from memkit.git.log import commits
from memkit.git.repository import Repository
from memkit.markdown.links import without_addresses
from memkit.markdown.references import Reference, file_part, find_references, is_url
from memkit.model.contents import Contents, File
from memkit.model.links import Linker, StoreLinks, fold_name
from memkit.privacy.decision import is_instruction_file, why_private
from memkit.privacy.marks import mark_in
from memkit.privacy.reasons import Privacy, Reason, privacy_of, strongest
from memkit.storage.cache import cache_key, recall, remembered
from memkit.text.fields import Fields

_HREF = re.compile(r"""\bhref\s*=\s*["']?([^"'\s>]+)""", re.IGNORECASE)
_FILE_NAME = re.compile(r"(?<![\w.~/\\-])[\w.~/\\-]{0,300}\w\.(?:md|markdown)(?![a-z0-9])", re.I | re.ASCII)
_URL_OR_PATTERN = re.compile(
    r"\bhttps?://\S+|(?<!\S)\S{0,200}?(?:(?<!\*)\*(?!\*)|[>}$])[\w.-]{0,200}\.md\b|YYYY\S*"
)
# A topic can be named without its extension: set off in some way, or by a name that is no ordinary word.
_BARE_NAME = re.compile(r"(?:`|\*\*|\[\[|mem:)([\w /.-]{1,200})|(?<![\w-])(\w+(?:[_-]\w+)+)")
_AFTER_PROSE = r"[^\x00-\u2fff][A-Za-z0-9][\x00-\x7f]*$"
# Projects name their documents in capitals, and agents do not name their notes so.
_PROJECT_DOCUMENT = re.compile(r"(?!USER|SOUL|IDENTITY|PRIVATE|PERSON|PEOPLE|PROFILE)[A-Z][A-Z_-]{3,}\.md")
_IN_A_MEMORY_FOLDER = re.compile(r"memor[^/]*/", re.IGNORECASE)
# A file with another extension, or an address within a web site such as `/settings`.
_CODE_OR_ROUTE = re.compile(r"\.\w{1,8}$|^/(?!home/|Users/|root/)(?!.*memor)")
# A name that opens its line, and is set apart from its hook, is a pointer without the brackets.
_LEADING_NAME = re.compile(r"[\s|*`@]*([^\s|*`]+\.md)[*`]*\s*(?:[:：|→(]|[-–—]+[\s>]|$)", re.IGNORECASE)
# So is a name in the style of a note's, after "see" or "in".
_NAME_AS_PLACE = re.compile(r"(?:\b(?i:see|in|at)\b|→|->):? [*`@]*([a-z\d_./-]+\.md)\b")


def _private(target: str) -> Reason:
    return Reason(Privacy.PRIVATE, f"it points to {target}, which is private or cannot be read")


def _unknown(target: str) -> Reason:
    return Reason(
        Privacy.PRIVATE, f"it points to {target}, which is gone or was not read, and may be private"
    )


def _is_secret(file: File) -> bool:
    """Tell whether a file's name must not be published.

    One that cannot be read may be private. That a team has instruction files is no secret.
    """
    return file.privacy >= Privacy.PRIVATE or not file.readable


def private_names(contents: Contents) -> set[str]:
    return {_name_key(file.name) for file in contents.files.values() if _is_secret(file)}


def _name_key(path: str) -> str:
    return fold_name(_folded(re.split(r"[/\\]", path)[-1]))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", html.unescape(unquote(text))).replace("\\_", "_")


class Targets:
    """Judges the lines of one store. `everywhere` has the `private_names` of all stores."""

    def __init__(self, linker: Linker, links: StoreLinks, everywhere: Collection[str]) -> None:
        self._linker = linker
        self._links = links
        self._store = links.contents.store
        self._everywhere = everywhere
        self._marked: dict[Path, bool] = {}
        """Whether each document that was opened has a private mark."""

    def may_name_a_private_note(self, file: File) -> bool:
        """Tell whether a file may name a private note. This quick look spares most files a look at each line."""
        if not self._everywhere:
            return False
        return recall("names", (self._all_names, file.data), bool, lambda: self._may_name_one(file.text))

    @cached_property
    def _all_names(self) -> bytes:
        return cache_key("private names", ascii([sorted(self._everywhere), sorted(self._private_names)]))

    def _may_name_one(self, text: str) -> bool:
        if ".md" in text and any(_name_key(name) in self._everywhere for name in _FILE_NAME.findall(text)):
            return True
        return self._private_note_in(text) is not None

    def why_known_private(self, origin: File, text: str) -> Reason | None:
        """Tell whether a line points to a private file that was read, in any store."""
        name = self._private_note_in(text)
        if name:
            return _private(name)
        for reference in _references(text):
            found = self._linker.named_by(self._links, origin.path, reference)
            if found and _is_secret(found) and not is_instruction_file(found.store, found.path):
                return _private(reference.target)
        return None

    def why_line_is_private(self, origin: File, text: str) -> Reason | None:
        """Tell whether an index line points to a note that is not known to be public."""
        name = self._private_note_in(text)
        if name:
            return _private(name)
        leading = _LEADING_NAME.match(text)
        pointed_to = [*(leading.groups() if leading else ()), *_NAME_AS_PLACE.findall(text)]
        for reference in _references(text):
            is_pointer = reference.kind != "mention" or any(
                name.endswith(reference.target) for name in pointed_to
            )
            reason = self.why_not_public(origin, reference, is_pointer)
            if reason:
                return reason
        return None

    def why_not_public(self, origin: File, reference: Reference, is_pointer: bool = True) -> Reason | None:
        """Return why a reference keeps its line private.

        A pointer's target must be known to be public. A name in passing must only not be a private note's.
        """
        path = file_part(_folded(reference.target)).removeprefix("file://")
        if not path or (is_url(path) and not path.startswith("mem:")):
            return None
        path = path.removeprefix("mem:")
        if reference.kind == "mention" and is_instruction_file(self._store, os.path.basename(path)):
            return None  # Such as CLAUDE.local.md, which any project may speak of.
        found = self._linker.named_by(self._links, origin.path, Reference(reference.kind, path))
        if found is not None and not found.store.among_code:
            if not _is_secret(found):
                return None
            return _private(path)
        if reference.kind == "wikilink":
            return _unknown(path)
        if self._is_private_by_name(path):
            return _private(path)
        if not is_markdown(path) and _CODE_OR_ROUTE.search(path):
            return None
        places = self._documents_at(origin, path)
        if places:
            reasons = [self._why_document_is_not(place, path, is_pointer) for place in places]
            # A name in passing that fits a shared document is taken to mean that one.
            if is_pointer or all(reasons):
                return next(filter(None, reasons), None)
            return None
        if reference.kind == "mention" and _PROJECT_DOCUMENT.fullmatch(os.path.basename(path)):
            return None
        if is_pointer or self._may_be_a_note(path):
            return _unknown(path)
        return None

    @cached_property
    def _private_names(self) -> set[str]:
        """Each way of naming one of this store's private notes."""
        files = self._links.contents.files.values()
        names = set[str]()
        for file in files:
            if _is_secret(file) and not is_instruction_file(self._store, file.path):
                forms = [without_extension(file.path), file.stem]
                for fields in (Fields(record.meta) for record in file.records if record.shape == "file"):
                    forms += [fields.text("name"), *fields.items("aliases")]
                names.update(fold_name(_folded(form)) for form in forms if form)
        return names and names - {fold_name(_folded(file.path)) for file in files if not _is_secret(file)}

    def _private_note_in(self, text: str) -> str | None:
        if not self._private_names:
            return None
        text = _folded(text)
        paths = [*_FILE_NAME.findall(text), *(file_part(r.target) for r in find_references(text))]
        named = [name for path in paths for name in (path, re.split(r"[/\\]", path)[-1])]
        named += [marked or compound for marked, compound in _BARE_NAME.findall(text)]
        return next((name for name in named if fold_name(name.strip()) in self._private_names), None)

    def _is_private_by_name(self, path: str) -> bool:
        """Tell whether a pattern or a name ending covers the path, be it a file or a folder."""
        any_file_in_it = f"{path}/\0"
        reasons = (why_private(self._store, name) for name in (path, any_file_in_it))
        return privacy_of(strongest(*reasons)) >= Privacy.PRIVATE

    def _may_be_a_note(self, path: str) -> bool:
        """Tell whether a name that leads nowhere has the look of a note's, or was one in this store."""
        if _IN_A_MEMORY_FOLDER.search(path) or os.path.basename(path).lower().startswith("user_"):
            return True
        return self._former_names is None or _name_key(path) in self._former_names

    @cached_property
    def _former_names(self) -> set[str] | None:
        """The names of all notes that git has had in this store. None if git fails."""
        store = self._store
        repository = self._store.repository
        if repository is None or store.commit is None:
            return set()
        prefix = repository.prefix(store.root)
        work = partial(_paths_ever_below, repository, store.commit, prefix)
        try:
            paths = recall_of_history(repository, store.commit, ("paths", prefix), set[str], work)
        except GitError:
            return None
        return {_name_key(path) for path in paths if self._links.reader.covers(store, path)}

    def _documents_at(self, origin: File, path: str) -> list[Path]:
        """Return the files or folders outside the loaded stores that a path may mean."""
        tracked = self._tracked_called(os.path.basename(path))
        for start in filter(None, (self._store.root / os.path.dirname(origin.path), self._store.base)):
            place = Path(os.path.normpath(start / path))
            if os.path.lexists(place) or place in tracked:
                return [place]
        # Notes often give a path from a subfolder of the project, or in the wrong letter case.
        return [place for place in tracked if place.as_posix().lower().endswith(f"/{path.lower()}")]

    def _tracked_called(self, name: str) -> list[Path]:
        repository = self._store.repository
        if repository is None:
            return []
        return [
            repository.root / path
            for path in sorted(repository.by_file_name.get(name.lower(), ()))
            if is_markdown(path)
        ]

    def _why_document_is_not(self, place: Path, written: str, is_pointer: bool) -> Reason | None:
        """Return why a document outside the stores is not public, or None for one that the project shares."""
        store = self._store
        repository = self._store.repository
        top = repository.root if repository else store.base
        place = Path(os.path.realpath(place))
        if top is None or not place.is_relative_to(top):
            if is_pointer or _IN_A_MEMORY_FOLDER.search(written):
                return _unknown(written)
            return None
        if self._is_private_by_name(os.path.relpath(place, store.root)):
            return _private(written)
        if os.path.isdir(place):
            return None
        path = place.relative_to(top).as_posix()
        if (place.is_relative_to(store.root) and store.root != top) or _IN_A_MEMORY_FOLDER.search(path):
            return _unknown(written)  # Memory that was not read.
        # A generated document is often ignored, and a line may well speak of it.
        if is_pointer and repository and not store.published and repository.left_out([path]):
            return _private(written)
        if place not in self._marked:
            self._marked[place] = mark_in(text_if_readable(place)) is not None
        return _private(written) if self._marked[place] else None


def _paths_ever_below(repository: Repository, head: str, prefix: str) -> set[str]:
    log = commits(repository, head, [prefix], options=["--full-history"])
    return {change.path[len(prefix) :] for commit in log for change in commit.changes}


@remembered
def _references(text: str) -> list[Reference]:
    """List a line's references, also those that markdown makes no link of, since a reader understands them."""
    parsed = find_references(text.replace("<!--", "").lstrip())
    links = [reference for reference in parsed if reference.kind in ("link", "wikilink")]
    links += [Reference("link", target) for target in _HREF.findall(text)]
    prose = _URL_OR_PATTERN.sub(" ", _folded(without_addresses(text.lstrip())))
    names = [ref.target for ref in find_references(prose) if ref.kind == "mention"]
    # Chinese and Japanese put no space before a name, so there only the parser's ASCII tail is sure to be one.
    names = [name for name in names if name.isascii() or not re.search(_AFTER_PROSE, name)]
    # A name with accents is found whole by the parser, and only by its tail here.
    tails = {tail for name in names for tail in _FILE_NAME.findall(name)}
    names += [name for name in _FILE_NAME.findall(prose) if name not in tails]
    return links + [Reference("mention", name) for name in names]
