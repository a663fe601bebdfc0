"""What Claude Code loads."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from memkit.formats.agents import ALWAYS, CONDITIONAL, NEVER
from memkit.formats.contents import File
from memkit.formats.instructions.imports import claude_imports
from memkit.formats.instructions.workspace import (
    Given,
    Loss,
    Session,
    Workspace,
    body_lines,
    matches,
    nested_value,
    once,
)
from memkit.text import frontmatter, strict_yaml
from memkit.text.blocks import split_blocks
from memkit.text.fields import as_items
from memkit.text.globs import split_patterns

_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode", r"C:\Program Files\ClaudeCode")
_OWN_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_AGENTS_NAMES = ("AGENTS.md", ".claude/AGENTS.md")
_PLUGINS = ("agents-md@builtin", "cc-plugin-agents-md@builtin")
_UNREAD = {".claude/CLAUDE.local.md": "Move it beside the `.claude` folder, where it is read."}
_MOST_HOPS, _MOST_BYTES = 4, 4 * 1024 * 1024


def load(workspace: Workspace, session: Session) -> list[Given]:
    givens = once(_Loader(workspace, session).all())
    if session.subagent in ("Explore", "Plan"):
        return [
            given.withheld(NEVER, f"the {session.subagent} subagent gets no such files") for given in givens
        ]
    return [
        replace(
            given,
            lines=_without_comments(given.file),
            opening=f"\n\nContents of {workspace.name(given.path)}:\n\n",
        )
        if given.reach == ALWAYS
        else given
        for given in givens
    ]


def _without_comments(file: File) -> list[tuple[int, str]]:
    lines = body_lines(file)
    text = "\n".join(line for _, line in lines)
    blocks = split_blocks(text, lines[0][0]) if "<!--" in text else []
    gone = {n for block in blocks if block.kind == "comment" for n in range(block.line, block.end_line + 1)}
    return [(number, line) for number, line in lines if number not in gone]


def _scope(file: File) -> tuple[list[str], str | None]:
    """The patterns that a rule waits for, and why it has none if its author meant it to."""
    note = frontmatter.parse(file.text)
    if note.head is None:
        return [], None
    if re.search(r"(?m)^\s*- \*", note.head) and strict_yaml.fault(note.head):
        return [], "an item of `paths` starts with `*` and has no quotes"
    written = note.fields.get("paths")
    patterns = split_patterns(written) if isinstance(written, str) else as_items(written)
    patterns = [pattern.removesuffix("/**") for pattern in patterns]
    if all(pattern == "**" for pattern in patterns):
        return [], "it says `globs`, not `paths`" if not patterns and note.fields.get("globs") else None
    return patterns, None


class _Loader:
    def __init__(self, workspace: Workspace, session: Session) -> None:
        self.workspace, self.session, self.home = workspace, session, workspace.home("claude")
        self.managed = [Path(folder) for folder in _MANAGED if workspace.on_disk and os.path.isabs(folder)]
        own = [
            self.home and self.home / "settings.json",
            *(f / "managed-settings.json" for f in self.managed),
        ]
        project = [session.folder / ".claude" / name for name in ("settings.json", "settings.local.json")]
        self.trusted_settings = list(map(workspace.settings, own))
        self.excluded = [
            pattern
            for settings in (*self.trusted_settings, *map(workspace.settings, project))
            for pattern in as_items(settings.get("claudeMdExcludes"))
        ]
        self.walk = workspace.down_to(session.folder)

    @property
    def mode(self) -> Any:
        options = (
            nested_value(settings, "pluginConfigs", plugin, "options", "instructionFiles")
            for settings in reversed(self.trusted_settings)
            for plugin in _PLUGINS
        )
        return next(filter(None, options), "claude-md-or-agents-md")

    def all(self) -> Iterator[Given]:
        for folder in self.managed:
            yield from self._file(folder / "CLAUDE.md", "the machine's managed file", personal=True)
        if self.mode == "managed-only":
            return
        if self.home:
            yield from self._file(self.home / "CLAUDE.md", "your own file, for every project", personal=True)
            yield from self._rules(self.home / "rules", self.session.folder, personal=True)
        for folder in self.walk:
            yield from self._folder(folder, "in the working folder or above it")
        for folder in self.session.deeper:
            yield from self._folder(folder, f"a file in {self.workspace.name(folder)}/ was read")

    def _folder(self, folder: Path, reason: str) -> Iterator[Given]:
        for name in _OWN_NAMES[:2]:
            yield from self._file(folder / name, reason)
        yield from self._agents_files(folder, reason)
        yield from self._rules(folder / ".claude/rules", folder)
        yield from self._file(folder / _OWN_NAMES[2], reason)
        for name, fix in _UNREAD.items():
            yield from self.workspace.never(folder / name, "Claude Code does not look for it there", fix)

    def _agents_files(self, folder: Path, reason: str) -> Iterator[Given]:
        users = self.home and self.home / "CLAUDE.md"
        rivals = [f / name for f in (*self.walk, folder) for name in _OWN_NAMES if f / name != users]
        rival = (
            next(filter(self.workspace.file, rivals), None) if self.mode == "claude-md-or-agents-md" else None
        )
        for path in (folder / name for name in _AGENTS_NAMES):
            if self.mode == "claude-md":
                yield from self.workspace.never(path, "the setting `instructionFiles` turns AGENTS.md off")
            elif rival:
                fix = (
                    "Put a CLAUDE.md beside it that is a symlink to it, or that holds the line `@AGENTS.md`."
                )
                yield from self.workspace.never(
                    path, f"{self.workspace.name(rival)} turns off every AGENTS.md", fix
                )
            else:
                yield from self._file(path, f"{reason}, and there is no CLAUDE.md")

    def _rules(self, rules: Path, base: Path, personal: bool = False) -> Iterator[Given]:
        for path in self.workspace.below(rules):
            if path.suffix == ".mdc":
                yield from self.workspace.never(
                    path, "Claude Code reads only `.md` rules", "Rename it to `.md`."
                )
            elif path.suffix == ".md" and (file := self.workspace.file(path)):
                is_outside = not self.workspace.real(path).is_relative_to(self.workspace.real(base))
                if is_outside and not personal:
                    fix = "Copy the rule into the project."
                    yield from self.workspace.never(
                        path, "it is a symlink to a file outside the project", fix
                    )
                else:
                    yield from self._rule(path, file, base, personal)

    def _rule(self, path: Path, file: File, base: Path, personal: bool) -> Iterator[Given]:
        patterns, slip = _scope(file)
        reason = f"a rule that is not scoped, because {slip}" if slip else "a rule without `paths`"
        rule, *imported = self._file(
            path, f"a rule for {', '.join(patterns)}" if patterns else reason, personal
        )
        usable = [pattern for pattern in patterns if not pattern.startswith("./")]
        if patterns and not usable:
            loss = Loss("Take `./` off the start of each pattern.")
            rule = rule.withheld(NEVER, "a pattern that starts with `./` never matches", loss)
        elif patterns and not matches(usable, base, self.session.touched, anchored=False):
            rule = rule.withheld(CONDITIONAL, f"once a file matching {', '.join(usable)} is read")
        # A scoped rule's imports load at start all the same.
        yield from (rule, *imported)

    def _file(
        self, path: Path, reason: str, personal: bool = False, trail: tuple[File, ...] = ()
    ) -> Iterator[Given]:
        for given in self.workspace.given(path, reason):
            if (
                matches(self.excluded, Path(path.anchor), path, anchored=False)
                and path.parent not in self.managed
            ):
                yield given.withheld(NEVER, "the setting `claudeMdExcludes` names it")
            elif len(given.file.data) > _MOST_BYTES:
                yield given.withheld(NEVER, "Claude Code skips a file of over 4 MiB", Loss("Split it."))
            elif given.file not in trail:
                yield given
                yield from self._imports(given, personal, (*trail, given.file))

    def _imports(self, importer: Given, personal: bool, trail: tuple[File, ...]) -> Iterator[Given]:
        workspace, name = self.workspace, self.workspace.name(importer.path)
        for found in claude_imports(importer.file.text):
            path = Path(
                os.path.normpath(workspace.real(importer.path).parent / os.path.expanduser(found.target))
            )
            if len(trail) > _MOST_HOPS:
                fix = "Import it from a file nearer to the start of the chain."
                yield from workspace.never(path, f"it is the fifth import in a chain, from {name}", fix)
            elif not personal and not workspace.real(path).is_relative_to(self.session.folder):
                reason = (
                    f"{name} imports it from outside the working folder, which needs each user's approval"
                )
                yield from (given.withheld(CONDITIONAL, reason) for given in workspace.given(path, reason))
            else:
                yield from self._file(path, f"imported by {name}", personal, trail)
