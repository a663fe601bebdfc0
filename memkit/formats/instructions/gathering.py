"""Finds a project's instruction files and definitions, and all that they import or point to."""

import os
import posixpath
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from memkit.formats.instructions.definitions import SKILL_FILE, STYLES, is_definition, place_of
from memkit.formats.instructions.imports import claude_imports, copilot_imports, gemini_imports
from memkit.formats.instructions.places import NEAR_MISSES, RULE_ENDINGS, SETTINGS_FILES, TOOLS, owner_of
from memkit.formats.instructions.settings import nested_value, parse_settings, style_name
from memkit.formats.instructions.trees import Tree
from memkit.formats.shared.reader import Reader
from memkit.markdown.references import file_part, find_references, mentioned_files
from memkit.model.contents import File
from memkit.model.record import SKILL
from memkit.model.store import Store
from memkit.privacy.decision import why_private
from memkit.privacy.reasons import Privacy, privacy_of
from memkit.text.encoding import printable
from memkit.text.fields import as_items

_MOST_HOPS = 8
_MOST_LINKS = 20


def _as_in_a_project(store: Store, path: str) -> str:
    """Put a tool's own folder before a path in a personal store, so that it looks like a project's."""
    if store.scope in TOOLS:
        return f"{TOOLS[store.scope].home}/{path}"
    return path


def definition_kind(store: Store, path: str) -> str | None:
    """Return the kind of a definition, or of a file that a skill points to."""
    if owner_of(path) or not path.lower().endswith((".md", ".toml")):
        return None
    place = place_of(_as_in_a_project(store, path))
    if place:
        return place.kind
    return store.linked_kinds.get(path)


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


class Gathering:
    """Reads each file once, under its real path."""

    def __init__(self, reader: Reader, store: Store, tree: Tree) -> None:
        self.reader = reader
        self.store = store
        self.tree = tree
        self.links: dict[str, str] = {}
        self._link = cache(self._read_link)
        read = tree.read([] if store.scope else SETTINGS_FILES)
        self.settings = {path: data for path, data in read.items() if isinstance(data, bytes)}
        self.named = self._named_for_a_tool()
        self._leads: dict[str, list[str]] = {}

    def files(self) -> dict[str, File]:
        files: dict[str, File] = {}
        wanted = self.named
        for name in wanted:
            self._note_kind(name)
        for _ in range(_MOST_HOPS + 1):
            real = {path for name in wanted if (path := followed(name, self._link))} - files.keys()
            new = self.reader.read_files(self.store, self.tree.read(sorted(real)))
            files |= {file.path: file for file in new}
            self._leads |= {file.path: self._led_to_by(file) for file in new}
            wanted = [name for file in new for name in self._leads[file.path]]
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
                pending += self._leads[file.path]
        return found

    def _read_link(self, path: str) -> str | None:
        target = self.tree.link(path)
        if target is not None:
            inside = os.path.isabs(target) and target.startswith(f"{self.store.root}/")
            folder = self.store.root / posixpath.dirname(path)
            self.links[path] = target = os.path.relpath(target, folder) if inside else target
        return target

    def _note_kind(self, name: str) -> None:
        """Remember what a symlink makes of a file that lies in no folder of definitions."""
        kind = definition_kind(self.store, name)
        real = followed(name, self._link)
        if kind and real and real != name:
            self.store.linked_kinds[real] = kind

    def _led_to_by(self, file: File) -> list[str]:
        if file.document:
            text = file.text
            imports = (*claude_imports(text), *gemini_imports(text), *copilot_imports(text))
            targets = (found.target for found in imports if not found.target.startswith(("/", "~")))
            return [posixpath.join(posixpath.dirname(file.path), target) for target in targets]
        if definition_kind(self.store, file.path) != SKILL:
            return []
        pointed_to = list(self._pointed_to_by(file))
        self.store.linked_kinds.update((path, SKILL) for path in pointed_to if not place_of(path))
        return pointed_to

    def _pointed_to_by(self, file: File) -> Iterator[str]:
        """Yield the markdown that a skill may be naming, among its own files and those of the skills beside it."""
        folder = posixpath.dirname(file.path)
        own = folder
        while own and own not in self._skill_folders:
            own = posixpath.dirname(own)
        if not own:
            return
        beside = posixpath.dirname(own)
        top = beside if posixpath.basename(beside) == "skills" else own
        names = [file_part(reference.target) for reference in find_references(file.text)]
        for name in dict.fromkeys([*names, *mentioned_files(file.text)]):
            # A leading slash is what is left of a variable for the skill's folder.
            for path in {
                posixpath.normpath(posixpath.join(base, name.lstrip("/"))) for base in (folder, own, "")
            }:
                if path.endswith(".md") and path.startswith(f"{top}/"):
                    yield path

    @cached_property
    def _skill_folders(self) -> set[str]:
        skills = (followed(name, self._link) for name in self.named if name.endswith(f"/{SKILL_FILE}"))
        return {posixpath.dirname(path) for path in skills if path}

    def _named_for_a_tool(self) -> list[str]:
        paths = list(self.tree.candidates())
        paths += [inner for path in paths for inner in self._behind_link(path, path)]
        styles = self._chosen_styles(paths)
        defined = [path for path in paths if is_definition(_as_in_a_project(self.store, path))]
        if self.store.scope:
            rules = (path for path in paths if not self._is_in_a_listed_folder(path))
            return [*(path for path in rules if path.endswith(RULE_ENDINGS)), *defined, *styles]
        owned = {path: owner[1] for path in paths if (owner := owner_of(path))}
        names = self._configured_names()
        configured = [posixpath.join(folder, name) for folder in {"", *owned.values()} for name in names]
        misnamed = [path for path in paths if path in NEAR_MISSES and NEAR_MISSES[path] not in owned]
        return [*owned, *configured, *defined, *styles, *misnamed]

    def _is_in_a_listed_folder(self, path: str) -> bool:
        full = _as_in_a_project(self.store, path)
        return place_of(full) is not None or full.startswith(f"{STYLES}/")

    def _behind_link(self, name: str, path: str, depth: int = 2) -> Iterator[str]:
        """Yield what lies behind a link to a folder, by the `name` under which a tool meets the link.

        Tools often share a folder of rules or skills in this way, and that may hold a link to each skill.
        """
        if not depth or path.endswith(RULE_ENDINGS) or self.tree.link(path) is None:
            return
        real = followed(path, self._link)
        if not real:
            return
        for inner in self.tree.below(real):
            inner_name = name + inner.removeprefix(real)
            yield inner_name
            yield from self._behind_link(inner_name, inner, depth - 1)

    def _chosen_styles(self, paths: list[str]) -> list[str]:
        """List the output styles that Claude Code's settings name. The others reach no agent."""
        styles = [path for path in paths if _as_in_a_project(self.store, path).startswith(f"{STYLES}/")]
        if not styles:
            return []
        settings = self.tree.read(["settings.json"]) if self.store.scope else self.settings
        tables = (parse_settings(path, data) for path, data in settings.items() if isinstance(data, bytes))
        chosen = [table.get("outputStyle") for table in tables]
        real = {path: followed(path, self._link) or path for path in styles}
        read = self.tree.read(real.values())
        files = dict(zip(read, self.reader.read_files(self.store, read), strict=True))
        present = (path for path in styles if real[path] in files)
        return [path for path in present if style_name(path, files[real[path]].text) in chosen]

    def _configured_names(self) -> list[str]:
        def setting(path: str, *keys: str) -> list[str]:
            return as_items(nested_value(parse_settings(path, self.settings.get(path, b"")), *keys))

        return [
            "GEMINI.local.md",  # People set Gemini CLI to load this one in their own settings.
            *setting(".gemini/settings.json", "context", "fileName"),
            *setting(".codex/config.toml", "project_doc_fallback_filenames"),
        ]
