import posixpath
import tomllib
from collections.abc import Iterator
from itertools import pairwise

import msgspec

from memkit.formats.instructions.definitions import is_definition, name_by_path, place_of
from memkit.formats.instructions.gathering import Gathering, definition_kind
from memkit.formats.instructions.places import NEAR_MISSES, PLACES, RULE_ENDINGS, owner_of
from memkit.formats.instructions.trees import tree_of
from memkit.formats.shared.reader import Listed, Reader
from memkit.formats.shared.records import first_line, heading_field, heading_slug
from memkit.markdown import frontmatter
from memkit.markdown.blocks import Block, split_blocks
from memkit.markdown.plain_text import plain
from memkit.model.contents import Contents, File
from memkit.model.record import INSTRUCTION, Record
from memkit.model.store import Store
from memkit.privacy.ignored import note_ignored
from memkit.privacy.reasons import PERSONAL_IMPORT, Privacy
from memkit.text.fields import Fields
from memkit.text.limits import UnreadableError
from memkit.text.words import one_line

_DEEPEST_SECTION = 3


class InstructionsReader(Reader):
    def wants(self, store: Store, path: str) -> bool:
        return owner_of(path) is not None or is_definition(path)

    def ignores(self, name: str) -> bool:
        return name in ("", ".git", "node_modules")

    def paths(self, store: Store, prefix: str = "") -> Iterator[Listed]:
        contents = self.read_store(store)
        return ((path, None) for path in (*contents.files, *contents.links, *contents.settings))

    def history_paths(self, contents: Contents) -> list[str]:
        # The usual places too, since a file that was removed is part of the history.
        return list(dict.fromkeys([*contents.files, *(place.rstrip("/") for place in PLACES)]))

    def read_store(self, store: Store, blobs: dict[str, bytes] | None = None) -> Contents:
        gathering = Gathering(self, store, tree_of(store))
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
        """Yield one record for a definition, or else for each section. An imported file that is not prose has none."""
        kind = definition_kind(file.store, file.path)
        if kind:
            yield _definition(file, kind)
            return
        is_named = owner_of(file.path) or file.path in NEAR_MISSES
        if not (is_named or file.path.endswith(RULE_ENDINGS)):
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


def _definition(file: File, kind: str) -> Record:
    """Make the one record of a skill, a subagent, a command, or a file that a skill points to."""
    if file.path.endswith(".toml"):
        note = _toml_note(file.text)
    else:
        note = frontmatter.parse(file.text)
    fields = Fields(note.fields)
    name = name_by_path(file.path)
    return file.record(
        posixpath.splitext(file.path)[0],
        kind,
        category="rule",
        title=one_line(fields.text("name")) or _title_by_path(file.path, name),
        titled=True,
        summary=one_line(fields.text("description")),
        body=note.body.strip("\n"),
        body_line=note.body_line and first_line(note.body, note.body_line),
        shape="file",
        end_line=file.text.rstrip("\n").count("\n") + 1,
        meta=note.fields,
    )


def _title_by_path(path: str, name: str) -> str:
    """Put its skill's name before that of a file which a skill points to, since many are called alike."""
    place = place_of(path)
    if place and not place.is_definition:
        return posixpath.splitext(place.inner)[0]
    return name


def _toml_note(text: str) -> frontmatter.Note:
    """Read a subagent of Codex or a command of Gemini CLI. Its prompt is the body."""
    try:
        fields = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UnreadableError(f"the file is not valid TOML: {error}", "Correct it there.") from None
    body = str(fields.pop("developer_instructions", "") or fields.pop("prompt", ""))
    start = text.find(body)
    body_line = text.count("\n", 0, start) + 1 if start >= 0 else 0
    return frontmatter.Note(msgspec.to_builtins(fields), body, body_line=body_line)


READER = InstructionsReader()
