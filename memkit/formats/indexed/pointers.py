"""Change the index lines that lead to topic files. Each index is rewritten once, however many change."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from memkit.formats.indexed.layout import INDEX, is_index
from memkit.formats.indexed.rules import RULE_KINDS
from memkit.formats.shared import documents
from memkit.formats.shared.draft import Draft
from memkit.markdown.references import file_part, find_references
from memkit.model.record import Record
from memkit.model.store import Store


def targets_of(pointer: Record) -> set[str]:
    return {file_part(ref.target).removeprefix("./") for ref in find_references(pointer.body)}


def change_pointers(
    draft: Draft, store: Store, paths: Collection[str], change: Callable[[str, Record], str | None]
) -> bool:
    """Rewrite the entries that point to these paths.

    `change` is given each entry that names one of the paths, with its source, and None removes it.
    Returns whether there was any.
    """
    indexes = {
        INDEX,
        *draft.stores[store.name].files,
        *(path for name, path in draft.edits if name == store.name),
    }
    found = False
    for file in filter(None, (draft.file(store, path) for path in sorted(filter(is_index, indexes)))):
        pointers = [
            r for r in file.records if r.kind not in RULE_KINDS and any(t in paths for t in targets_of(r))
        ]
        if not pointers:
            continue
        found = True
        lines = draft.text(store, file.path).split("\n")
        gone = []
        for pointer in pointers:
            new = change("\n".join(lines[pointer.line - 1 : pointer.end_line]), pointer)
            if new is None:
                gone.append((pointer.line, pointer.end_line))
            else:
                lines[pointer.line - 1 : pointer.end_line] = new.split("\n")
        draft.write(store, file.path, documents.without("\n".join(lines), gone))
    return found


def remove_pointers(
    draft: Draft, store: Store, moves: Mapping[str, str]
) -> dict[str, list[tuple[str, Record]]]:
    """Remove the entries that point to files which move.

    An entry that also points elsewhere, or has lines of its own, stays and follows the file.
    Returns the lines that were removed, by the path that they named.
    """
    removed = defaultdict(list)

    def change(line: str, pointer: Record) -> str | None:
        named = {target for target in targets_of(pointer) if target.endswith(".md") or target in moves}
        if len(named) == 1 and pointer.line == pointer.end_line:
            removed[named.pop()].append((line, pointer))
            return None
        for old in named & moves.keys():
            line = re.sub(rf"(?<![\w.-]){re.escape(old)}", moves[old].replace("\\", r"\\"), line)
        return line

    if moves:
        change_pointers(draft, store, moves, change)
    return removed
