"""The one decision on whether something is shared. It is the same for every format."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from memkit.formats import FORMATS, INSTRUCTIONS
from memkit.privacy import reasons
from memkit.privacy.patterns import matching
from memkit.privacy.reasons import Privacy, Reason

if TYPE_CHECKING:
    from memkit.model.store import Store

_LOCAL = ".local.md"
_FOLDERS_THAT_NAME_A_FILE = 4
"""How many of the folders above a store may show that its files are rules, as `.cursor/rules` does."""


def why_private(store: Store, path: str | None = None, *stated: Reason | None) -> Reason | None:
    """Return the strongest reason not to publish a store, or one of its files or lines. None if it is shared.

    `stated` is what the text itself gives: a private mark, a format's own rule, or a pointer to a private note.
    """
    if store.is_admitted and path is None:
        return None
    of_file = () if path is None else _of_file(store, path)
    return reasons.strongest(*_of_store(store), *of_file, *stated)


def _of_store(store: Store) -> Iterator[Reason | None]:
    yield store.withheld
    yield reasons.of_tier(store.tier)
    if store.personal:
        yield reasons.IN_A_TOOLS_HOME
    if FORMATS[store.format].finder.serves_one_person and not store.published:
        yield reasons.ASSISTANT
    if store.among_code and not store.publishes_instructions:
        yield reasons.INSTRUCTION_FILE


def _of_file(store: Store, path: str) -> Iterator[Reason | None]:
    yield store.withheld_files.get(path)
    if path.lower().endswith(_LOCAL):
        # `publish = true` speaks for a source's memory, and never for one person's instructions.
        if store.among_code or not store.published or is_instruction_file(store, path):
            yield reasons.LOCAL_NAME
    pattern = matching(store.private_globs, path)
    if pattern:
        yield of_pattern(pattern)
    if not store.publishes_instructions and is_instruction_file(store, path):
        yield reasons.INSTRUCTION_FILE


def of_pattern(pattern: str) -> Reason:
    return Reason(Privacy.PRIVATE, f"it matches the private pattern `{pattern}`")


def is_instruction_file(store: Store, path: str) -> bool:
    """Tell whether a coding tool loads a file of this name, or one person's variant of it, such as GEMINI.local.md."""
    if FORMATS[store.format].finder.serves_one_person:
        return False  # Its AGENTS.md is the assistant's own.
    if path.lower().endswith(_LOCAL):
        shared_name = f"{path[: -len(_LOCAL)]}.md"
    else:
        shared_name = path
    above = store.root.parts[-_FOLDERS_THAT_NAME_A_FILE:]
    return bool(FORMATS[INSTRUCTIONS].finder.claims(["/".join((*above, shared_name))]))
