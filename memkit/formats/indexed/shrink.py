"""Bring an index under its budget without losing a word."""

from memkit.formats import documents
from memkit.formats.draft import Draft
from memkit.formats.indexed.index import index_view, pointer_line, with_note
from memkit.formats.indexed.layout import INDEX
from memkit.formats.indexed.rules import section_opened_by
from memkit.formats.model import Record, Store
from memkit.text.encoding import rewrite
from memkit.text.frontmatter_edit import compose
from memkit.text.references import find_references
from memkit.text.words import count, listing

# Room is left, so that the next few notes still fit.
_TARGET_SHARE = 0.9


def budget_share(store: Store, data: bytes) -> float:
    return max(budget.share for budget in index_view(store, data).budgets)


def shrink_index(draft: Draft, store: Store) -> None:
    """Long notes go to a topic file first, then pointers from the end to a second index. Rules stay."""
    index, text = draft.file(store, INDEX), draft.text(store, INDEX)
    assert index is not None
    starts = {block.line for block in documents.blocks_of(text)}
    movable = [
        r for r in index.records if r.line in starts and not section_opened_by(documents.heading_of(r))
    ]
    movable = [record for record in movable if record.category != "rule"]
    # A line that names a file may be private through it, and only an index keeps that so.
    loaded = draft.stores[store.name].records_in(INDEX)
    hidden = set() if index.private else {record.id for record in loaded if record.private}
    notes = [
        r
        for r in movable
        if r.id not in hidden and all(ref.kind == "path" for ref in find_references(r.body))
    ]
    plain = set(notes)
    order = sorted(notes, key=lambda r: (-len(r.body) // 200, -r.line)) + [
        r for r in reversed(movable) if r not in plain
    ]
    topic, second = draft.free_path(store, "index-notes"), draft.free_path(store, "MEMORY-more")

    def split(moving: int) -> dict[str, str]:
        files = {INDEX: documents.moved_out(text, _spans(order[:moving]))[0]}
        for path, title, group in (
            (topic, "More notes", order[: min(moving, len(notes))]),
            (second, "More topics", order[len(notes) : moving]),
        ):
            if group:
                headings = list(dict.fromkeys(filter(None, (r.heading for r in group if path == topic))))
                hook = listing(headings) or f"{count(len(group), 'entry')} moved from this index"
                body = f"# {title}\n\n{documents.moved_out(text, _spans(group))[1]}\n"
                files[path] = (
                    compose({"private": True}, body) if index.private and not store.private else body
                )
                files[INDEX] = with_note(files[INDEX], pointer_line(path, title, hook))
        return files

    def share(moving: int) -> float:
        return budget_share(store, rewrite(index.data, split(moving)[INDEX]))

    target = max(_TARGET_SHARE, min(1, share(len(order))))
    for path, new in split(documents.fewest(len(order), lambda n: share(n) <= target, store, INDEX)).items():
        draft.write(store, path, new)


def _spans(records: list[Record]) -> list[tuple[int, int]]:
    return [(record.line, record.end_line) for record in records]
