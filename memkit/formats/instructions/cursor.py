"""What Cursor loads. Its frontmatter is not YAML: the text is split at `---`, and each line at its first colon."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from memkit.formats.instructions.workspace import (
    Given,
    Loss,
    Scope,
    Session,
    Workspace,
    cut_to,
    matches,
    once,
)
from memkit.formats.shared.agents import CONDITIONAL, NEVER, ON_DEMAND
from memkit.text.globs import split_patterns

CAP = 102_400
_NAMES = ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md")
LONGEST_DESCRIPTION = 1536


def load(workspace: Workspace, session: Session) -> list[Given]:
    ignored = workspace.text(workspace.root / ".cursorignore").split("\n")
    givens = workspace.given(workspace.root / ".cursorrules", "always on, at the repository's root")
    texts: set[bytes] = set()
    for folder in (*workspace.down_to(session.folder), *session.deeper):
        reason = "in the folder being worked in"
        if folder not in session.deeper:
            reason = "in the workspace or above it"
        for given in (given for name in _NAMES for given in workspace.given(folder / name, reason)):
            if matches(ignored, workspace.root, given.path, anchored=False):
                loss = None
                if given.path.name == _NAMES[0]:
                    loss = Loss("Take it out of .cursorignore.")
                givens.append(given.withheld(NEVER, ".cursorignore names it", loss))
            elif given.file.data in texts:
                givens.append(given.withheld(NEVER, "it is a copy of a file that Cursor has already loaded"))
            else:
                texts.add(given.file.data)
                givens.append(cut_to(given, CAP))
        for path in workspace.below(folder / ".cursor/rules"):
            if matches(ignored, workspace.root, path, anchored=False):
                givens += workspace.never(path, ".cursorignore names it", "Take it out of .cursorignore.")
            else:
                givens += _rule(workspace, path, folder, session.touched)
    return once(givens)


def _rule(workspace: Workspace, path: Path, base: Path, touched: Path | None) -> Iterator[Given]:
    if path.suffix == ".md":
        # Such files often only explain the folder, or are meant for another tool.
        fix = None if path.stem.isupper() else "Rename it to `.mdc`, and give it frontmatter."
        yield from workspace.never(path, "Cursor reads only `.mdc` rules", fix)
    if path.suffix != ".mdc":
        return
    for given in workspace.given(path, ""):
        before, *parts = given.file.text.split("---", 2)
        if before.strip() or len(parts) < 2:
            yield given.withheld(
                NEVER, "it has no frontmatter", Loss("Start it with `alwaysApply: true` between `---` lines.")
            )
            continue
        fields = _fields(parts[0])
        first = f"{before}---{parts[0]}".count("\n") + 1
        given = replace(given, lines=list(enumerate(parts[1].split("\n"), first)))
        slip, loss = _slip(fields, parts[0])
        if fields.get("globs", "").startswith("["):
            globs = []
        else:
            globs = split_patterns(fields.get("globs", ""))
        if fields.get("alwaysApply") == "true":
            yield replace(given, reason="`alwaysApply: true`")
        elif matches(globs, base, touched):
            yield replace(given, reason=f"a rule for {', '.join(globs)}")
        elif slip:
            yield given.withheld(CONDITIONAL if globs else ON_DEMAND, slip, loss)
        elif globs:
            given = replace(given, scope=Scope(globs, base, partial(matches, globs, base)))
            yield given.withheld(CONDITIONAL, f"once a file matching {', '.join(globs)} is in context")
        elif description := _unquoted(fields.get("description", ""))[:LONGEST_DESCRIPTION]:
            yield given.withheld(
                ON_DEMAND, f"the agent may ask for it, by its description: {description[:120]}"
            )
        else:
            yield given.withheld(ON_DEMAND, "only when the user mentions it")


def _fields(head: str) -> dict[str, str]:
    fields: dict[str, str] = {}
    key = ""
    for line in head.split("\n"):
        if key and (item := re.match(r"\s+- (.*)", line)):
            fields[key] = ", ".join(filter(None, [fields[key], _unquoted(item[1].strip())]))
        elif ":" in line:
            key, _, value = (part.strip() for part in line.partition(":"))
            if key == "description":
                fields[key] = value
            else:
                fields[key] = value.partition(" #")[0].strip()
    return fields | {"globs": _unquoted(fields.get("globs", "")).replace("[]", "")}


def _unquoted(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        return value[1:-1]
    return value


def _slip(fields: dict[str, str], head: str) -> tuple[str, Loss | None]:
    """Describe where the author wrote YAML, and Cursor reads something else."""
    if not head.endswith("\n"):
        return "`---` inside a value ends its frontmatter", Loss("Take the dashes out of the value.")
    if _unquoted(fields.get("alwaysApply", "")) == "true":
        return '`alwaysApply: "true"` is not true to Cursor', Loss("Remove the quotes.")
    if fields["globs"].startswith("["):
        return "Cursor keeps the brackets of `globs: [...]`, so nothing matches", Loss("Write `globs: a, b`.")
    if re.fullmatch(r"[>|][-+]?", fields.get("description", "")) and not fields["globs"]:
        return "Cursor loses the text of `description: >`", Loss("Write the description on one line.")
    return "", None
