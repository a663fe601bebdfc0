import json
import os
import posixpath
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise

from memkit.formats.instructions.imports import claude_imports, gemini_imports
from memkit.formats.instructions.places import RULE_ENDINGS, SETTINGS_FILES, owner_of
from memkit.formats.instructions.trees import Tree, tree_of
from memkit.formats.shared.reader import Listed, Reader
from memkit.formats.shared.records import first_line, heading_field, heading_slug
from memkit.markdown import frontmatter
from memkit.markdown.blocks import Block, split_blocks
from memkit.markdown.plain_text import plain
from memkit.model.contents import Contents, File
from memkit.model.record import INSTRUCTION, Record
from memkit.model.store import Store
from memkit.privacy.decision import why_private
from memkit.privacy.ignored import note_ignored
from memkit.privacy.reasons import PERSONAL_IMPORT, Privacy, privacy_of
from memkit.text.encoding import printable
from memkit.text.fields import as_items

_DEEPEST_SECTION = 3
_MOST_HOPS = 5
_MOST_LINKS = 20


class InstructionsReader(Reader):
    def wants(self, store: Store, path: str) -> bool:
        return owner_of(path) is not None

    def ignores(self, name: str) -> bool:
        return name in ("", ".git", "node_modules")

    def paths(self, store: Store, prefix: str = "") -> Iterator[Listed]:
        contents = self.read_store(store)
        return ((path, None) for path in (*contents.files, *contents.links, *contents.settings))

    def history_paths(self, contents: Contents) -> list[str]:
        return list(contents.files)

    def read_store(self, store: Store, blobs: dict[str, bytes] | None = None) -> Contents:
        gathering = _Gathering(self, store, tree_of(store))
        files = gathering.files()
        if not store.is_from_git:
            note_ignored(store, [*files, *gathering.links])
        for path in files.keys() - gathering.shared(files):
            if files[path].withholding(None).privacy < Privacy.PRIVATE:
                store.withheld_files[path] = PERSONAL_IMPORT
            files[path] = files[path].withholding(None)
        return self.settled(
            Contents(store, dict(sorted(files.items())), [], gathering.links, gathering.settings)
        )

    def read(self, file: File) -> Iterator[Record]:
        """Yield one record for each section. An imported file that is not prose has none."""
        if not (owner_of(file.path) or file.path.endswith(RULE_ENDINGS)):
            return
        file.document = True
        # Not `file.note()`: each tool has its own idea of frontmatter, and their checks say what goes wrong.
        note = frontmatter.parse(file.text)
        lines = file.text.split("\n")
        blocks = split_blocks(note.body, note.body_line)
        headings = [b for b in blocks if b.kind == "heading" and b.level <= _DEEPEST_SECTION]
        start = Block("heading", note.body_line, note.body_line - 1, "")
        end = Block("end", len(lines) + 1, 0, "")
        for heading, following in pairwise([start, *headings, end]):
            body = "\n".join(lines[heading.end_line : following.line - 1]).rstrip()
            if any(block.kind not in ("comment", "rule") for block in split_blocks(body)):
                yield _section(file, heading, body, note.fields)


def _section(file: File, heading: Block, body: str, fields: dict[str, object]) -> Record:
    title = plain(heading.text)
    stem = file.path.removesuffix(".md")
    return file.record(
        f"{stem}-{heading_slug(title)}" if title else stem,
        INSTRUCTION,
        category="rule",
        title=title or file.path,
        titled=True,
        body=body.lstrip("\n"),
        body_line=first_line(body, heading.end_line + 1),
        shape="entry",
        line=heading.line,
        end_line=heading.end_line + body.count("\n") + 1,
        meta=fields | heading_field(heading),
    )


def _imported(file: File) -> list[str]:
    if file.document:
        imports = (*claude_imports(file.text), *gemini_imports(file.text))
    else:
        imports = ()
    folder = posixpath.dirname(file.path)
    return [posixpath.join(folder, i.target) for i in imports if not i.target.startswith(("/", "~"))]


def followed(path: str, link: Callable[[str], str | None]) -> str | None:
    """Return a relative path without its symlinks. None if it leaves the top folder, or never ends."""
    parts = path.split("/")[::-1]
    done: list[str] = []
    hops = 0
    while parts:
        part = parts.pop()
        if part == "..":
            if not done:
                return None
            done.pop()
        elif part not in ("", "."):
            target = link("/".join([*done, part]))
            if target is None:
                done.append(part)
                continue
            hops += 1
            if hops > _MOST_LINKS or target.startswith("/"):
                return None
            parts += reversed(target.split("/"))
    return "/".join(done)


class _Gathering:
    """A project's instruction files and all that they import. Each is read once, under its real path."""

    def __init__(self, reader: Reader, store: Store, tree: Tree) -> None:
        self.reader = reader
        self.store = store
        self.tree = tree
        self.links: dict[str, str] = {}
        read = tree.read([] if store.scope else SETTINGS_FILES)
        self.settings = {path: data for path, data in read.items() if isinstance(data, bytes)}
        self.named = self._named_for_a_tool()

    def files(self) -> dict[str, File]:
        files: dict[str, File] = {}
        wanted = self.named
        for _ in range(_MOST_HOPS + 1):
            real = {path for name in wanted if (path := followed(name, self._link))} - files.keys()
            new = [self._file(path, data) for path, data in self.tree.read(sorted(real)).items()]
            files |= {file.path: file for file in new}
            wanted = [name for file in new for name in _imported(file)]
        return files

    def shared(self, files: dict[str, File]) -> set[str]:
        """Return the files that the whole team is given.

        What only a personal file or symlink leads to is personal too.
        """
        found = set[str]()
        pending = self.named[:]
        while pending:
            name = pending.pop()
            file = files.get(printable(followed(name, self._link) or ""))
            if file is None or file.path in found:
                continue
            # The file may be reached by another name, or through a symlink to its folder.
            ways = [file.path, name, *(link for link in self.links if name.startswith(f"{link}/"))]
            reasons = (why_private(self.store, way, file.withheld) for way in ways)
            if max(map(privacy_of, reasons)) < Privacy.PRIVATE:
                found.add(file.path)
                pending += _imported(file)
        return found

    def _file(self, path: str, data: bytes | OSError) -> File:
        if isinstance(data, OSError):
            return self.reader.unread_file(self.store, printable(path), data)
        return self.reader.read_file(self.store, printable(path), data)

    def _link(self, path: str) -> str | None:
        target = self.tree.link(path)
        if target is not None:
            inside = os.path.isabs(target) and target.startswith(f"{self.store.root}/")
            folder = self.store.root / posixpath.dirname(path)
            self.links[path] = target = os.path.relpath(target, folder) if inside else target
        return target

    def _named_for_a_tool(self) -> list[str]:
        paths = list(self.tree.candidates())
        for path in paths[:]:
            # A rules folder, or a tool's whole folder, may be a link to one that several tools share.
            if (
                not path.endswith(RULE_ENDINGS)
                and self.tree.link(path)
                and (real := followed(path, self._link))
            ):
                paths += [path + inner[len(real) :] for inner in self.tree.below(real)]
        if self.store.scope:
            return [path for path in paths if path.endswith(RULE_ENDINGS)]
        owned = {path: owner[1] for path in paths if (owner := owner_of(path))}
        others = [posixpath.join(f, name) for f in {"", *owned.values()} for name in self._configured_names()]
        return [*owned, *others]

    def _configured_names(self) -> list[str]:
        # People set Gemini CLI to load this one in their own settings.
        found = ["GEMINI.local.md"]
        with suppress(ValueError, KeyError, TypeError):
            found += as_items(json.loads(self.settings[".gemini/settings.json"])["context"]["fileName"])
        with suppress(ValueError, KeyError, TypeError):
            codex = tomllib.loads(self.settings[".codex/config.toml"].decode())
            found += as_items(codex["project_doc_fallback_filenames"])
        return found


READER = InstructionsReader()
