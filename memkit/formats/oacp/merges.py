"""The approved "Durable Memory Updates" of a merge decision."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from memkit.errors import RefusedError
from memkit.formats.oacp.documents import OPENED, PROVENANCE
from memkit.formats.oacp.layout import DECISIONS, PROJECT_FILES
from memkit.formats.shared.draft import Draft
from memkit.formats.shared.writer import Entry
from memkit.language.sameness import comparable
from memkit.markdown.blocks import split_blocks
from memkit.model.store import Store
from memkit.storage.files import read_small
from memkit.text.encoding import decode
from memkit.text.words import one_line


def approved_updates(path: Path) -> list[tuple[str, str]]:
    """Return each entry's file and text."""
    items = [block for block in split_blocks(decode(read_small(path))) if block.kind == "item"]

    def under(heading: str) -> list[str]:
        return [block.text for block in items if heading in map(str.lower, block.headings)]

    if not any(comparable(item).replace(" ", "") == "verdict:approved" for item in under("qa signoff")):
        raise RefusedError(
            f"{path} is not approved. Its `QA Signoff` section needs the line `- verdict: approved`."
        )
    updates = []
    for item in under("durable memory updates"):
        first, _, rest = item.partition("\n")
        label, _, inline = first.partition(":")
        target = re.sub(r"[`*]", "", label).strip().lower().partition(" ")[0].removesuffix(".md") + ".md"
        nested = split_blocks(textwrap.dedent(rest))
        inline = " ".join([inline, *(block.text for block in nested if block.kind == "paragraph")])
        for text in map(one_line, [inline, *(block.text for block in nested if block.kind == "item")]):
            if target in PROJECT_FILES and comparable(text) not in ("", "none", "n/a"):
                updates.append((target, text))
    return updates


def missing_entries(draft: Draft, store: Store, path: Path) -> Iterator[Entry]:
    for target, text in approved_updates(path):
        if entry_key(text) not in {entry_key(record.body) for record in draft.records(store, target)}:
            meta = {"source": f"merges/{path.name}"} if target == DECISIONS else {}
            yield Entry(re.sub(r"^\*\*([^*]*)\*\*$", r"\1", text), PROJECT_FILES[target], meta=meta)


def entry_key(text: str) -> str:
    """Return an entry without case, spacing, emphasis, provenance and a table row's other cells."""
    text = text.partition("\n\n- **")[0]
    opened = OPENED.search(text)
    if opened:
        if len(text[opened.end() :].strip()) > opened.start() - 4:
            text = text[opened.end() :]
        else:
            text = text[: opened.start()]
    return comparable(PROVENANCE.sub("", one_line(text)))
