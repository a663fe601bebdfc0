"""What Copilot loads, as its command-line client does. Where VS Code differs, the reason says so."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from memkit.formats.instructions.imports import copilot_imports
from memkit.formats.instructions.workspace import (
    Given,
    Loss,
    Scope,
    Session,
    Stage,
    Workspace,
    once,
    path_from,
    stretch,
)
from memkit.formats.shared.agents import ALWAYS, CONDITIONAL, NEVER
from memkit.markdown import frontmatter
from memkit.model.contents import File
from memkit.text.fields import as_items
from memkit.text.globs import glob_matches, split_patterns

_OWN_NAME = ".github/copilot-instructions.md"
_SHARED_NAMES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_NESTED_NAMES = (_OWN_NAME, "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md")
_FOR_EVERY_FILE: tuple[list[str], ...] = ([], ["**"], ["**/*"], ["*"])
_THIS_CLIENT = ("coding-agent", "cloud-agent")
_MOST_HOPS = 8
# Reach asks about each rule once for every folder.
_parsed = lru_cache(maxsize=256)(frontmatter.parse)


def load(workspace: Workspace, session: Session) -> list[Given]:
    # The start is the same whichever file is read later.
    key = (load, session.folder)
    if key not in workspace.known:
        workspace.known[key] = _at_start(workspace, session)
    files, rules, givens = workspace.known[key]
    if not session.touched:
        return list(givens)
    loaded = {given.file for given in (*files, *rules) if given.reach == ALWAYS}
    late = list(_on_read(workspace, session, rules, loaded))
    arrived = {given.file for given in late if given.reach == ALWAYS}
    return [
        *(given for given in givens if given.reach == ALWAYS or given.file not in arrived),
        *(replace(given, stage=Stage.ON_READ) for given in late),
    ]


def _at_start(workspace: Workspace, session: Session) -> tuple[list[Given], list[Given], list[Given]]:
    """Return the instruction files, the rules, and both together with the files' imports."""
    files = _without_copies(once(_files_at_start(workspace, session)))
    rules = once(rules_at_start(workspace, session))
    return files, rules, [*(part for given in files for part in _with_imports(workspace, given)), *rules]


def _files_at_start(workspace: Workspace, session: Session) -> Iterator[Given]:
    """Yield the files of the root and of the working folder, and then those of the folders between."""
    home = workspace.home("copilot")
    if home:
        yield from workspace.given(home / "copilot-instructions.md", "your own file, for every project")
    ends = dict.fromkeys([workspace.root, session.folder])
    between = workspace.down_to(session.folder, from_root=True)[1:-1]
    paths = [
        *(folder / _OWN_NAME for folder in ends),
        *(folder / name for folder in ends for name in _SHARED_NAMES),
        *(folder / name for folder in reversed(between) for name in _NESTED_NAMES),
    ]
    for path in paths:
        yield from workspace.given(path, "in the working folder or above it")


def _without_copies(givens: list[Given]) -> list[Given]:
    first = {given.file.data: given for given in reversed(givens)}
    reason = "it is a copy of a file that Copilot has already loaded"
    return [given if first[given.file.data] is given else given.withheld(NEVER, reason) for given in givens]


def rules_at_start(workspace: Workspace, session: Session) -> Iterator[Given]:
    home = workspace.home("copilot")
    if home:
        yield from _own_rules(workspace, home / "instructions")
    for folder in dict.fromkeys([workspace.root, session.folder]):
        yield from _rules_of(workspace, folder)


def _on_read(
    workspace: Workspace, session: Session, rules: list[Given], loaded: set[File]
) -> Iterator[Given]:
    """Yield the rules that match the file, and then all that each folder above it has, the deepest first."""
    for given in rules:
        if given.scope and _applies(given.scope, session):
            yield _in_force(workspace, given)
    for folder in reversed(session.deeper):
        for name in _NESTED_NAMES:
            for given in workspace.given(folder / name, f"a file in {workspace.name(folder)}/ was read"):
                if given.file not in loaded:
                    loaded.add(given.file)
                    yield from _with_imports(workspace, given)
        for given in _rules_of(workspace, folder):
            if given.file not in loaded:
                yield _in_force(workspace, given) if given.scope and _applies(given.scope, session) else given


def _applies(scope: Scope, session: Session) -> bool:
    return session.touched is not None and scope.holds(session.touched)


def _in_force(workspace: Workspace, rule: Given) -> Given:
    assert rule.scope
    return replace(
        workspace.given(rule.path, f"a rule for {', '.join(rule.scope.patterns)}")[0], loss=rule.loss
    )


def _rules_of(workspace: Workspace, folder: Path) -> Iterator[Given]:
    yield from _own_rules(workspace, folder / ".github/instructions")
    for path in workspace.below(folder / ".claude/rules"):
        if path.suffix == ".md":
            yield from (_rule(given, workspace.root) for given in workspace.given(path, ""))


def _own_rules(workspace: Workspace, rules: Path) -> Iterator[Given]:
    for path in workspace.below(rules):
        if path.name.endswith(".instructions.md"):
            yield from (_rule(given, workspace.root) for given in workspace.given(path, ""))
        elif path.suffix == ".md":
            fix = None if path.stem.isupper() else "Rename it so that it ends in `.instructions.md`."
            yield from workspace.never(path, "Copilot reads only `*.instructions.md` there", fix)


def _rule(given: Given, base: Path) -> Given:
    fields = _parsed(given.file.text).fields
    is_own = given.path.name.endswith(".instructions.md")
    written = fields.get("applyTo") or fields.get("paths")
    patterns = split_patterns(written) if isinstance(written, str) else as_items(written)
    if any(name in _THIS_CLIENT for name in as_items(fields.get("excludeAgent"))):
        return replace(given.withheld(NEVER, "`excludeAgent` keeps it for code review"), is_turned_off=True)
    if patterns in _FOR_EVERY_FILE:
        differs = ", though VS Code applies it to no path" if is_own and not patterns else ""
        given = replace(given, reason=f"a rule for every file{differs}")
    else:
        given = replace(given, scope=Scope(patterns, base, partial(_matches, patterns, base)))
        given = given.withheld(CONDITIONAL, f"once a file matching {', '.join(patterns)} is worked on")
    if is_own and isinstance(fields.get("applyTo"), list) and written:
        loss = Loss("Write `applyTo` as one string, with commas between the patterns.")
        return replace(given, reason="`applyTo` is a list, which VS Code discards", loss=loss)
    return given


def _matches(patterns: Sequence[str], base: Path, touched: Path) -> bool:
    """Match a file's whole path, or its name alone if the pattern has no slash."""
    path = path_from(base, touched)
    return path is not None and any(
        glob_matches(pattern.removeprefix("./"), path if "/" in pattern else touched.name)
        for pattern in patterns
    )


def _with_imports(workspace: Workspace, given: Given) -> list[Given]:
    if given.reach != ALWAYS or given.path.name == "GEMINI.md":
        return [given]
    return list(_expanded(workspace, given, set(), _MOST_HOPS))


def _expanded(workspace: Workspace, given: Given, seen: set[File], hops: int) -> Iterator[Given]:
    """Yield a file in stretches, with each import that Copilot can follow and has not `seen` between them."""
    seen.add(given.file)
    position = (1, 0)
    for found in copilot_imports(given.file.text):
        path = Path(os.path.normpath(workspace.real(given.path).parent / found.target))
        is_inside = not found.target.startswith(("/", "~")) and path.is_relative_to(workspace.root)
        imported = workspace.given(path, f"imported by {workspace.name(given.path)}") if is_inside else []
        if imported and imported[0].file not in seen and hops:
            yield stretch(given, position, found)
            opening = f'@{found.target}\n\n<imported_custom_instruction source="{workspace.name(path)}">\n'
            yield from _expanded(workspace, replace(imported[0], opening=opening), seen, hops - 1)
            given = replace(given, opening="</imported_custom_instruction>")
            position = (found.line, found.end)
    yield stretch(given, position, None)
