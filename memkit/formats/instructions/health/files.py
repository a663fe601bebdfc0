"""Checks on instruction files: what a tool drops or cuts, and copies that have drifted apart."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import combinations

from memkit.formats.instructions import codex, cursor
from memkit.formats.instructions.health.projects import (
    claude_project,
    is_others,
    is_own_loss,
    own_files,
    projects_of,
)
from memkit.formats.instructions.imports import claude_imports
from memkit.formats.instructions.places import TOOLS, owner_of
from memkit.formats.instructions.reach import LOADERS, Project
from memkit.formats.instructions.workspace import ANY_FILE, Session, lines_after_frontmatter
from memkit.formats.shared.agents import ALWAYS, NEVER
from memkit.formats.shared.checker import Checker, Inspection, quoted
from memkit.language.likeness import overlap
from memkit.markdown import frontmatter
from memkit.markdown.blocks import blocks_of
from memkit.markdown.document import Kind, parse, pieces_among
from memkit.model.checks import Findings, broken_link, over_budget
from memkit.model.contents import File
from memkit.privacy.reasons import Privacy
from memkit.storage.cache import remembered
from memkit.text.words import count, listing, one_line

CHECKER = Checker(applies=lambda inspection: inspection.store.among_code)
_MOSTLY_TOLD = 0.75
"""The share of a file's lines that other files must give for its loss not to matter."""
_NEAR_COPY = 0.6
"""The share of all their lines that two copies of one file have in common."""
_BANNER = re.compile(
    r"\b(?:auto-?generated|generated (?:by|from|file)|do not edit\W*(?:$|this|by hand|direct))", re.I
)
_BANNER_BLOCKS = 3
_SHORTEST_COPY = 5
_Lines = dict[str, int]


@remembered
def _telling_lines(text: str) -> _Lines:
    """Return each line that says something, with its number. Titles, frontmatter and banners are each tool's own."""
    document = parse(text)
    code_blocks = (block for block in pieces_among(text, Kind.CODE_BLOCK) if block.detail)
    own = {document.line_at(block.start) for block in code_blocks}
    comments = (piece for piece in pieces_among(text, Kind.COMMENT) if "\n" in piece.text)
    own.update(line for comment in comments for line in document.lines_of(comment))
    for block in blocks_of(text)[:_BANNER_BLOCKS]:
        if _BANNER.search(block.text):
            own.update(range(block.line, block.end_line + 1))
    lines = ((one_line(line), number) for number, line in lines_after_frontmatter(text) if number not in own)
    return {line: number for line, number in lines if len(line) > 3 and not line.startswith(("# ", "<!--"))}


@CHECKER.store(
    "note",
    "an `AGENTS.md` that a `CLAUDE.md` turns off; a `.md` file in `.cursor/rules`",
    fix="Put the text where the tool reads it.",
    varies="warning for a misnamed file, an import that fails on a space, or a rule for a folder that is gone",
)
def never_loaded(inspection: Inspection) -> Findings:
    """A tool drops an instruction file, or misreads when it applies, without a word."""
    for project in inspection.once(projects_of):
        label = TOOLS[project.tool].label
        told = cache(lambda project=project: _lines_given(project))
        # Several names or imports may lead to one file.
        for given in {(g.file, g.reason, g.loss): g for g in own_files(inspection, project)}.values():
            loss = given.loss
            if loss is None or is_others(given.file.path):
                continue
            if label in given.reason:
                message = given.reason
            else:
                message = f"in {label}, {given.reason}"
            if given.reach == NEVER:
                lines = _telling_lines(given.file.text)
                is_told_anyway = len(lines.keys() & told()) >= _MOSTLY_TOLD * len(lines)
                if project.best[given.file].reach != NEVER or is_told_anyway:
                    continue
                message = f"{label} never loads this file: {given.reason}"
            yield never_loaded.at(
                given.file,
                message,
                fix=loss.fix,
                line=loss.line,
                uid=None,
                subject=message,
                personal=is_own_loss(inspection, project.tool, given),
            )
    yield from _lost_in_subfolders(inspection)
    for file in inspection.contents.files.values():
        cause = _lost_on_other_tools(file, inspection)
        if cause:
            yield never_loaded.at(file, cause[0], fix=cause[1], line=1, uid=None, subject=cause[0])


def _lines_given(project: Project) -> set[str]:
    """Return the lines that a tool is given. Nothing is lost if they come through another file."""
    return {
        line
        for file, given in project.best.items()
        if given.reach != NEVER
        for line in _telling_lines(file.text)
    }


def _lost_in_subfolders(inspection: Inspection) -> Findings:
    project = claude_project(inspection)
    workspace = project.workspace
    loaded = {given.file for given in project.at_start if given.reach == ALWAYS}
    below = {
        g.file for g in LOADERS["claude"](workspace, Session(workspace.root / ANY_FILE)) if g.reach == ALWAYS
    }
    agents = inspection.contents.files.get("AGENTS.md")
    if agents in loaded - below and agents:
        message = "started in a subfolder, Claude Code loads this file only if the user approves the import"
        fix = "If people start there, make CLAUDE.md a symlink to AGENTS.md."
        yield never_loaded.at(agents, message, fix=fix, line=1, uid=None, subject="subfolder")


def _lost_on_other_tools(file: File, inspection: Inspection) -> tuple[str, str] | None:
    """Return the cause and the fix for a known trap of a tool whose whole text memkit cannot work out."""
    path = file.path
    paths = inspection.contents.files
    if path.startswith(".clinerules/") and frontmatter.parse(file.text).fields.get("paths") == []:
        return "Cline never loads a rule with `paths: []`", "Remove `paths`, or give it a pattern."
    if path == ".roorules" and any(other.startswith(".roo/rules/") for other in paths):
        return "Roo never loads this file: .roo/rules/ takes its place", "Move it into .roo/rules/."
    if path.startswith((".kilo/", ".kilocode/")) and path.count("/") > 2:
        return "Kilo never loads a rule in a subfolder", "Move it up into the rules folder."
    if path.startswith(".kilocode/") and path.replace(".kilocode/", ".kilo/", 1) in paths:
        return "Kilo never loads this file: its namesake in .kilo/ takes its place", "Merge the two."
    if (
        path.startswith(".claude/rules/")
        and "paths" not in (fields := frontmatter.parse(file.text).fields)
        and fields.get("globs")
    ):
        return "Claude Code ignores `globs`, and loads this rule at every start", "Call the key `paths`."
    return None


@CHECKER.store.adds_to(over_budget)
def _past_a_cap(inspection: Inspection) -> Findings:
    for project in inspection.once(projects_of):
        for given in {g.file: g for g in own_files(inspection, project) if g.cut_at}.values():
            lost = [record for record in given.file.records if record.end_line >= (given.cut_at or 0)]
            if not lost:
                continue
            cap, fix = _cap_and_fix(project)
            titles = listing([f'"{record.title}"' for record in lost], 20)
            message = (
                f"{TOOLS[project.tool].label} reads {cap}, "
                f"so from line {given.cut_at} it is never shown {count(len(lost), 'section')}: {titles}"
            )
            yield over_budget.at(
                lost[0],
                message,
                line=given.cut_at,
                fix=fix,
                others=tuple(record.uid for record in lost[1:]),
                subject=project.tool,
                personal=is_own_loss(inspection, project.tool, given),
            )


def _cap_and_fix(project: Project) -> tuple[str, str]:
    """Describe a tool's cap, and what to do about a file that passes it."""
    fix = "Move detail into files that it names"
    if project.tool != "codex":
        return f"{cursor.CAP:,} bytes", f"{fix}."
    cap = codex.cap_of(codex.settings_for(project.workspace))
    return f"{cap:,} bytes of all AGENTS.md files together", f"{fix}, or raise `project_doc_max_bytes`."


@CHECKER.store.adds_to(broken_link)
def _missing_imports(inspection: Inspection) -> Findings:
    importing = [p for p in inspection.once(projects_of) if p.tool in ("claude", "gemini")]
    files = {
        g.file
        for project in importing
        for g in own_files(inspection, project)
        if g.reach != NEVER and g.file.document
    }
    workspace = importing[0].workspace
    for file in sorted(files, key=lambda file: file.path):
        for found in claude_imports(file.text):
            place = workspace.root / posixpath.dirname(file.path) / found.target
            is_ours = not found.target.startswith(("~", "/")) and workspace.real(place).is_relative_to(
                workspace.root
            )
            if (
                found.names_a_file
                and is_ours
                and not workspace.file(place)
                and not _is_ignored(inspection, workspace.name(workspace.real(place)))
            ):
                from_root = workspace.file(workspace.root / found.target)
                fix = "An import is relative to the file that has it."
                if not from_root:
                    fix = broken_link.fix
                message = f"the import {quoted(f'@{found.target}')} leads to no file"
                yield broken_link.at(file, message, line=found.line, fix=fix, subject=found.target)


def _is_ignored(inspection: Inspection, path: str) -> bool:
    """Tell whether git ignores a path, so that each person may have their own."""
    repository = inspection.store.repository
    return path.endswith(".local.md") or bool(repository and repository.ignored([path]))


@CHECKER.store(
    "note",
    "`.cursor/rules/style.mdc` is `AGENTS.md` but for two lines",
    fix="Bring them into line, or make one a symlink to the other, or an import of it.",
)
def diverged_copies(inspection: Inspection) -> Findings:
    """One tool's file is a near copy of another's, so the tools are told different things."""
    for first, second, only_first, only_second in _near_copies(inspection):
        if only_second:
            shown = min(only_second, key=only_second.__getitem__)
        else:
            shown = next(iter(only_first))
        sides = {f"lacks {count(len(only_first), 'line')}": only_first}
        sides[f"adds {count(len(only_second), 'line')}"] = only_second
        differs = " and ".join(words for words, lines in sides.items() if lines)
        message = f"it is nearly a copy of {first.path}, but {differs}, such as {quoted(shown)}"
        others = tuple(record.uid for record in first.records[:1])
        yield diverged_copies.at(
            second, message, line=only_second.get(shown, 1), others=others, subject=first.path
        )


def _near_copies(inspection: Inspection) -> Iterator[tuple[File, File, _Lines, _Lines]]:
    """Yield the files that have drifted apart.

    Identical files stand for each other, so one that has drifted from five is reported once.
    """
    versions: dict[tuple[str, frozenset[str]], list[File]] = defaultdict(list)
    for path, file in inspection.contents.files.items():
        owner = owner_of(path)
        if (
            owner
            and file.privacy < Privacy.PRIVATE
            and len(own := _telling_lines(file.text)) >= _SHORTEST_COPY
        ):
            versions[owner[1], frozenset(own)].append(file)
    groups = sorted(versions.items(), key=lambda item: (-len(item[1]), item[1][0].name != "AGENTS.md"))
    lines = {key: _telling_lines(files[0].text) for key, files in groups}
    reported: set[File] = set()
    for (key, files), (other_key, others) in combinations(groups, 2):
        tools = {(owner_of(file.path) or ("",))[0] for file in (*files, *others)}
        first = lines[key]
        second = lines[other_key]
        if (
            key[0] == other_key[0]
            and len(tools) > 1
            and others[0] not in reported
            and overlap(first.keys(), second.keys()) >= _NEAR_COPY
        ):
            only_first, only_second = (
                {k: n for k, n in a.items() if k not in b} for a, b in ((first, second), (second, first))
            )
            # The same words, wrapped at another width, are no difference.
            if " ".join(only_first) != " ".join(only_second):
                reported.add(others[0])
                yield files[0], others[0], only_first, only_second
