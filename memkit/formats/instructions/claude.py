"""What Claude Code loads."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from memkit.formats.instructions.claude_prompts import output_style, subagent_prompt
from memkit.formats.instructions.claude_rules import in_scope, is_excluded, scope_of
from memkit.formats.instructions.claude_settings import ClaudeSettings
from memkit.formats.instructions.imports import claude_imports
from memkit.formats.instructions.settings import nested_value
from memkit.formats.instructions.workspace import (
    ANY_FILE,
    Given,
    Lines,
    Loss,
    Scope,
    Session,
    Stage,
    Workspace,
)
from memkit.formats.shared.agents import ALWAYS, CONDITIONAL, NEVER
from memkit.markdown.claude_stripping import stripped_lines
from memkit.model.contents import File
from memkit.text.fields import as_items

_OWN_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_AGENTS_NAMES = ("AGENTS.md", ".claude/AGENTS.md")
_PLUGINS = ("agents-md@builtin", "cc-plugin-agents-md@builtin")
_UNREAD = {".claude/CLAUDE.local.md": "Move it beside the `.claude` folder, where it is read."}
_MOST_HOPS = 4
_MOST_BYTES = 4 * 1024 * 1024
_TEXT_ENDINGS = frozenset(
    """md txt text json yaml yml toml xml csv html htm css scss sass less js ts tsx jsx mjs cjs mts cts
    py pyi pyw rb erb rake go rs java kt kts scala c cpp cc cxx h hpp hxx cs swift sh bash zsh fish
    ps1 bat cmd env ini cfg conf config properties sql graphql gql proto vue svelte astro ejs hbs pug
    jade php pl pm lua r dart ex exs erl hrl clj cljs cljc edn hs lhs elm ml mli f f90 f95 for cmake
    make makefile gradle sbt rst adoc asciidoc org tex latex lock log diff patch""".split()
)


def load(workspace: Workspace, session: Session) -> list[Given]:
    loader = _Loader(workspace, session)
    # The start is the same whichever file is read later.
    key = (load, session.folder)
    first, personal = workspace.known.get(key) or (loader.at_start(), loader.personal)
    workspace.known[key] = (first, personal)
    loader.personal = set(personal)
    givens = [*first, *(replace(given, stage=Stage.ON_READ) for given in loader.on_read(first))]
    loaded = {given.file for given in givens if given.reach == ALWAYS}
    givens = [given for given in givens if given.reach == ALWAYS or given.file not in loaded]
    if session.subagent in ("Explore", "Plan"):
        return [
            given.withheld(NEVER, f"the {session.subagent} subagent gets no such files") for given in givens
        ]
    if session.subagent:
        givens += subagent_prompt(workspace, loader.settings, session.subagent)
    else:
        givens += output_style(workspace, loader.settings)
    return [
        replace(given, opening=f"\n\nContents of {workspace.name(given.path)}:\n\n")
        if given.reach == ALWAYS
        else given
        for given in givens
    ]


@lru_cache(maxsize=256)
def _sent_lines(text: str) -> Lines:
    lines = stripped_lines(text)
    if any(line.strip() for _, line in lines):
        return lines
    return []


def _text_given(given: Given) -> str:
    return "\n".join(map(itemgetter(1), given.lines)).strip()


class _Loader:
    def __init__(self, workspace: Workspace, session: Session) -> None:
        self.workspace = workspace
        self.session = session
        self.settings = ClaudeSettings(workspace, session.folder)
        self.home = self.settings.home
        self.managed = self.settings.managed
        self.excluded = [
            pattern
            for table in self.settings.files.values()
            for pattern in as_items(table.get("claudeMdExcludes"))
        ]
        self.walk = workspace.down_to(session.folder)
        self.seen: set[File] = set()
        self.personal: set[Path] = set()

    @property
    def mode(self) -> Any:
        options = (
            nested_value(settings, "pluginConfigs", plugin, "options", "instructionFiles")
            for settings in reversed(self.settings.trusted)
            for plugin in _PLUGINS
        )
        return next(filter(None, options), "claude-md-or-agents-md")

    def at_start(self) -> list[Given]:
        reason = "in the working folder or above it"
        givens: list[Given] = []
        for folder in self.managed:
            givens += self._file(folder / "CLAUDE.md", "the machine's managed file", personal=True)
        if self.mode == "managed-only":
            return givens
        if self.home:
            givens += self._file(self.home / "CLAUDE.md", "your own file, for every project", personal=True)
            givens += self._rules(self.home / "rules", personal=True)
        own = {folder: list(self._walked(folder, reason)) for folder in self.walk}
        everything = [*givens, *(given for found in own.values() for given in found)]
        self.seen = set()
        for folder, found in own.items():
            givens += [*found, *self._new_agents_files(folder, reason, everything)]
        return givens

    def on_read(self, before: list[Given]) -> list[Given]:
        """List what reading a file brings.

        Only names are compared with what came at start, so a file comes again through a symlink.
        """
        folder = self.session.folder
        touched = self.session.touched
        givens: list[Given] = []
        if touched is None or not touched.is_relative_to(folder):
            return []
        self.seen = set()
        if self.home:
            givens += self._matching_rules(self.home / "rules", folder, personal=True)
        reasons = {
            inner: f"a file in {self.workspace.name(inner)}/ was read" for inner in self.session.deeper
        }
        for inner, reason in reasons.items():
            for name in _OWN_NAMES:
                givens += self._file(inner / name, reason)
            seen = set(self.seen)
            givens += [*self._rules(inner / ".claude/rules"), *self._unread(inner)]
            seen, self.seen = self.seen, seen
            givens += self._matching_rules(inner / ".claude/rules", inner)
            self.seen |= seen
        # The start has already said for which files its own rules load.
        for above in self.walk:
            if touched.name != ANY_FILE and not self._is_other_checkout(above):
                givens += self._matching_rules(above / ".claude/rules", above)
        names = {given.path for given in before if given.reach == ALWAYS}
        givens = [given for given in givens if given.path not in names]
        self.seen = set()
        for inner, reason in reasons.items():
            givens += self._new_agents_files(inner, reason, [*before, *givens])
        return givens

    def _is_other_checkout(self, folder: Path) -> bool:
        """Tell whether a folder belongs to another checkout than the session's.

        A worktree that lies inside its main checkout gets only its own copy of the committed files.
        """
        checkouts = self.workspace.checkouts(self.session.folder)
        if not checkouts:
            return False
        own, main = checkouts
        return folder in own.parents and folder.is_relative_to(main)

    def _own_names(self, folder: Path) -> tuple[str, ...]:
        if not self._is_other_checkout(folder):
            return _OWN_NAMES
        return _OWN_NAMES[2:]

    def _walked(self, folder: Path, reason: str) -> Iterator[Given]:
        if not self._is_other_checkout(folder):
            for name in _OWN_NAMES[:2]:
                yield from self._file(folder / name, reason)
            yield from self._rules(folder / ".claude/rules")
        yield from self._file(folder / _OWN_NAMES[2], reason)
        yield from self._unread(folder)

    def _unread(self, folder: Path) -> Iterator[Given]:
        for name, fix in _UNREAD.items():
            yield from self.workspace.never(folder / name, "Claude Code does not look for it there", fix)

    def _rival(self, folder: Path) -> Path | None:
        """Return the file that turns this folder's AGENTS.md off. One that gives no text does not."""
        users = self.home and self.home / "CLAUDE.md"
        for path in (above / name for above in (*self.walk, folder) for name in self._own_names(above)):
            file = self.workspace.file(path)
            if file and path != users and not self._refusal(path, file) and _sent_lines(file.text):
                return path
        return None

    def _new_agents_files(self, folder: Path, reason: str, others: list[Given]) -> Iterator[Given]:
        """Yield the AGENTS.md files that add something.

        An AGENTS.md, or an import of one, is left out if a project's file has the same text.
        """
        names = {given.path for given in others if given.lines}
        told = {
            _text_given(given): given for given in others if given.lines and given.path not in self.personal
        }
        for given in self._agents_files(folder, reason):
            twin = told.get(_text_given(given))
            if twin:
                yield given.withheld(NEVER, f"it says the same as {self.workspace.name(twin.path)}")
            elif given.path not in names:
                yield given

    def _agents_files(self, folder: Path, reason: str) -> Iterator[Given]:
        if self.mode == "managed-only" or self._is_other_checkout(folder):
            return
        for path in filter(self.workspace.file, (folder / name for name in _AGENTS_NAMES)):
            if self.mode == "claude-md":
                for given in self.workspace.never(path, "the setting `instructionFiles` turns AGENTS.md off"):
                    yield replace(given, is_turned_off=True)
            elif self.mode == "claude-md-and-agents-md":
                yield from self._file(path, reason)
            elif rival := self._rival(folder):
                fix = (
                    "Put a CLAUDE.md beside it that is a symlink to it, or that holds the line `@AGENTS.md`."
                )
                if self.workspace.file(beside := path.with_name("CLAUDE.md")):
                    fix = f"Add the line `@AGENTS.md` to {self.workspace.name(beside)}."
                yield from self.workspace.never(
                    path, f"{self.workspace.name(rival)} turns off every AGENTS.md", fix
                )
            else:
                yield from self._file(path, f"{reason}, and there is no CLAUDE.md")

    def _rule_files(self, rules: Path, personal: bool) -> Iterator[Given]:
        """Yield each rule with its imports, whatever their `paths`."""
        workspace = self.workspace
        folder = self.workspace.real(self.session.folder)
        for path in workspace.below(rules):
            real = workspace.real(path)
            if path.suffix == ".mdc":
                yield from workspace.never(path, "Claude Code reads only `.md` rules", "Rename it to `.md`.")
            elif path.suffix != ".md" or not (file := workspace.file(path)):
                continue
            elif (
                personal
                or real == path
                or real.is_relative_to(folder)
                or real == workspace.real(rules.parents[1]) / path.relative_to(rules.parents[1])
            ):
                slip = scope_of(file.text).slip
                reason = "a rule without `paths`"
                if slip:
                    reason = f"a rule that is not scoped, because {slip}"
                yield from self._file(path, reason, personal)
            elif real.is_relative_to(workspace.root):
                yield from workspace.never(path, "it is a symlink to a file outside the working folder")
            else:
                fix = "Copy the rule into the project."
                yield from workspace.never(path, "it is a symlink to a file outside the project", fix)

    def _rules(self, rules: Path, personal: bool = False) -> Iterator[Given]:
        """Yield the rules as they are at start.

        Each file goes by its own `paths`, so a scoped rule's imports load at start all the same.
        """
        for given in self._rule_files(rules, personal):
            patterns = scope_of(given.file.text).patterns if given.reach == ALWAYS else ()
            usable = [pattern for pattern in patterns if not pattern.startswith("./")]
            if usable:
                scope = Scope(usable, rules.parents[1], partial(in_scope, usable, rules.parents[1]))
                given = replace(given, scope=None if personal else scope)
                yield given.withheld(CONDITIONAL, f"once a file matching {', '.join(usable)} is read")
            elif patterns:
                loss = Loss("Take `./` off the start of each pattern.")
                yield given.withheld(NEVER, "a pattern that starts with `./` never matches", loss)
            else:
                yield given

    def _matching_rules(self, rules: Path, base: Path, personal: bool = False) -> Iterator[Given]:
        for given in self._rule_files(rules, personal):
            patterns = scope_of(given.file.text).patterns if given.reach == ALWAYS else ()
            usable = [pattern for pattern in patterns if not pattern.startswith("./")]
            if usable and in_scope(usable, base, self.session.touched):
                yield replace(given, reason=f"a rule for {', '.join(patterns)}")

    def _is_excluded(self, path: Path) -> bool:
        return is_excluded(self.excluded, path) and path.parent not in self.managed

    def _refusal(self, path: Path, file: File) -> tuple[str, Loss | None] | None:
        if self._is_excluded(path):
            return "the setting `claudeMdExcludes` names it", None
        if len(file.data) > _MOST_BYTES:
            return "Claude Code skips a file of over 4 MiB", Loss("Split it.")
        ending = os.path.splitext(path)[1]
        if ending and ending[1:].lower() not in _TEXT_ENDINGS:
            return f"an import of a `{ending}` file gives nothing", Loss("Import a `.md` file instead.")
        return None

    def _file(self, path: Path, reason: str, personal: bool = False, hops: int = 0) -> Iterator[Given]:
        file = self.workspace.file(path)
        if file is None or file in self.seen:
            return
        given = Given(path, file, reason, lines=_sent_lines(file.text))
        refusal = self._refusal(path, file)
        if refusal:
            yield replace(given.withheld(NEVER, *refusal), is_turned_off=self._is_excluded(path))
        else:
            self.seen.add(file)
            if personal:
                self.personal.add(path)
            yield given
            yield from self._imports(given, personal, hops + 1)

    def _imports(self, importer: Given, personal: bool, hops: int) -> Iterator[Given]:
        workspace = self.workspace
        name = self.workspace.name(importer.path)
        for found in claude_imports(importer.file.text):
            path = Path(
                os.path.normpath(
                    workspace.real(importer.path).parent / workspace.around.expanded(found.target)
                )
            )
            if hops > _MOST_HOPS:
                fix = "Import it from a file nearer to the start of the chain."
                yield from workspace.never(path, f"it is the fifth import in a chain, from {name}", fix)
            elif not personal and not workspace.real(path).is_relative_to(self.session.folder):
                reason = (
                    f"{name} imports it from outside the working folder, which needs each user's approval"
                )
                yield from (given.withheld(CONDITIONAL, reason) for given in workspace.given(path, reason))
            else:
                yield from self._file(path, f"imported by {name}", personal, hops)
